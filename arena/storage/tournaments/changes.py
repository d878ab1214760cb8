"""Every write to a tournament and its members. Each function runs inside one transaction."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, astuple

from sqlite_utils import Database

from arena.competition.formats import Fixture, Result, Tournament, TournamentState
from arena.competition.formats.progress import add_result
from arena.competition.names import name_key
from arena.referee.terms import Terms
from arena.settings.drafts import Draft
from arena.storage.accounts.registry import Version
from arena.storage.matches import incidents
from arena.storage.rows import insert
from arena.storage.tournaments.reading import fixtures_where

_ONE = "tournament_id = ? and key = ?"
_MEMBER = "where tournament_id = ? and bot_id = ?"


def create(db: Database, draft: Draft) -> int:
    """Store a tournament with no members yet, and return its id."""
    now, settings, terms = time.time(), draft.settings, draft.terms
    unless_told = None if settings.sign_up else now
    row = {
        "name": settings.name,
        "key": name_key(settings.name),
        "pool": draft.pool,
        "private": settings.private,
        "settings": settings.model_dump_json(exclude={"entrants"}),
        "game": terms.setup.game.name,
        **_terms_row(terms),
        "stage_terms": json.dumps([_terms_row(own) for own in draft.stage_terms]),
        "seed": draft.seed,
        "created_at": now,
        "starts_at": settings.starts_at.timestamp() if settings.starts_at else unless_told,
    }
    return insert(db, "tournaments", [row])


def _terms_row(terms: Terms) -> dict[str, object]:
    return {
        "seats": terms.setup.players,
        "options": json.dumps(dict(terms.setup.options)),
        "deals": terms.deals,
        "move_time": terms.move_time,
        "bank": terms.bank,
    }


def start(db: Database, id: int, fixtures: Sequence[Fixture], planned: int, note: str) -> None:
    """Store the draw, and pin the current version of each bot that is not started locally."""
    db.execute(
        """update tournament_members set version_id = b.version_id from bots b
        where tournament_id = ? and b.id = bot_id and b.kind != 'local'""",
        [id],
    )
    db.table("tournaments").update(id, {"started_at": time.time(), "planned": planned})
    set_state(db, id, TournamentState.RUNNING, note)
    add_fixtures(db, id, fixtures)


def put_off(db: Database, id: int, note: str) -> None:
    """Leave the start to the organiser."""
    db.table("tournaments").update(id, {"starts_at": None, "note": note})


def set_state(db: Database, id: int, state: TournamentState, note: str = "") -> None:
    ended_at = time.time() if state.ended else None
    db.table("tournaments").update(id, {"state": state.value, "note": note, "ended_at": ended_at})


def add_fixtures(db: Database, id: int, fixtures: Sequence[Fixture]) -> None:
    rows = [
        {"tournament_id": id, "key": f.key} | asdict(f) | {"bots": json.dumps(f.bots)}
        for f in fixtures
    ]
    insert(db, "fixtures", rows)


def count_result(
    db: Database, id: int, fixture: Fixture, result: Result, match_seq: int | None = None
) -> None:
    """Store a fixture's one result. A second fails, and takes its match's transaction with it."""
    fixtures, results, _ = fixtures_where(db, _ONE, id, fixture.key)
    outcomes = add_result(fixtures, results, fixture, result)[fixture.key].outcomes
    stored = json.dumps([astuple(outcomes[bot]) for bot in fixture.bots])
    sql = f"update fixtures set result = ?, match_seq = ? where {_ONE}"
    db.execute(sql, [stored, match_seq, id, fixture.key])
    for bot, outcome in outcomes.items():
        if outcome.forfeited and match_seq is None:
            incidents.note_absence(db, id, bot, outcome.cause)


def apply(db: Database, id: int, before: Tournament, after: Tournament) -> None:
    """Store what a function of `formats` did to the results and to the fixtures that there were."""
    kept = {f.key for f in after.fixtures}
    for fixture in before.fixtures:
        key = fixture.key
        old, new = before.results.get(key), after.results.get(key)
        if key not in kept:
            db.execute(f"delete from fixtures where {_ONE}", [id, key])
        elif old and not new:
            db.execute(
                f"update fixtures set result = null, match_seq = null where {_ONE}", [id, key]
            )
        elif new and not old:
            count_result(db, id, fixture, new)


def add_member(
    db: Database, id: int, version: Version, owner: str | None, opponent: bool = False
) -> None:
    row = {"tournament_id": id, "bot_id": version.bot_id, "version_id": version.id}
    insert(db, "tournament_members", [row | {"owner": owner, "opponent": opponent}])


def pin_member(db: Database, id: int, version: Version) -> None:
    sql = f"update tournament_members set version_id = ? {_MEMBER}"
    db.execute(sql, [version.id, id, version.bot_id])


def set_rank(db: Database, id: int, version: Version, rank: int) -> None:
    """Its rank on the leaderboard at the start, which seeds it."""
    db.execute(f"update tournament_members set rated = ? {_MEMBER}", [rank, id, version.bot_id])


def withdraw_member(db: Database, id: int, version: Version) -> None:
    db.execute(f"update tournament_members set withdrawn = 1 {_MEMBER}", [id, version.bot_id])


def remove_member(db: Database, id: int, version: Version) -> None:
    """Leave no trace of an entrant that has no fixtures."""
    db.execute(f"delete from tournament_members {_MEMBER}", [id, version.bot_id])
