"""Tournaments, their members and their fixtures, from which standings and brackets follow.

A private one is found only by a caller that asks `as_organiser`. A write runs in a transaction.
"""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

from sqlite_utils import Database, Migrations

from arena.competition.formats.plan import Competitor, Format
from arena.competition.formats.progress import add_result
from arena.competition.formats.tournament import (
    Fixture,
    Outcome,
    Result,
    Tournament,
    TournamentState,
)
from arena.competition.names import name_key
from arena.referee.terms import Terms
from arena.settings.drafts import Draft
from arena.settings.tournament_file import TournamentSettings
from arena.storage.accounts.registry import BotKind, BotState, Version, versions_where
from arena.storage.matches import incidents
from arena.storage.matches.match_log import terms_from, terms_row
from arena.storage.rows import LAST_SEQ, insert

migrations = Migrations("tournaments")
HASH_MARK = " sha256:"
"""In a local entrant's source, what comes before its file's hash."""
_TIMES = ("created_at", "starts_at", "started_at", "ended_at")
_AS_STORED = ("id", "name", "pool", "note", "seed", "entrants", *_TIMES)
_ONE = "tournament_id = ? and key = ?"
_SET_RESULT = f"update fixtures set result = ?, match_seq = ? where {_ONE}"
_MEMBER = "where tournament_id = ? and bot_id = ?"


@migrations()
def create_tables(db: Database) -> None:
    db.table("tournaments").create(
        {
            "id": int,
            "name": str,
            "key": str,
            "pool": str,
            "state": str,
            "private": int,
            "note": str,
            "settings": str,  # as the organiser gave them, less the entrants
            "game": str,
            "seats": int,
            "options": str,
            "deals": int,
            "move_time": float,
            "bank": float,
            "seed": str,
            "planned": int,  # matches, as foreseen at the start
            "created_at": float,
            "starts_at": float,
            "started_at": float,
            "ended_at": float,
        },
        pk="id",
        defaults={"state": "waiting", "note": "", "planned": 0},
        strict=True,
    )
    db.table("tournaments").create_index(["key"], unique=True)
    db.table("tournament_members").create(
        {
            "id": int,
            "tournament_id": int,
            "bot_id": int,
            "version_id": int,
            "owner": str,
            "opponent": int,
            "withdrawn": int,
        },
        pk="id",
        foreign_keys=[("tournament_id", "tournaments", "id"), ("version_id", "versions", "id")],
        defaults={"withdrawn": 0},
        strict=True,
    )
    db.table("tournament_members").create_index(["tournament_id", "bot_id"], unique=True)
    db.table("fixtures").create(
        {
            "tournament_id": int,
            "key": str,
            "round": int,
            "table": int,
            "play_off": int,
            "bots": str,
            "deals": int,
            "stand_ins": int,
            "shared_owner": int,
            "result": str,
            "match_seq": int,  # null if too few came for a match to be played
        },
        pk=("tournament_id", "key"),
        foreign_keys=[("tournament_id", "tournaments", "id")],
        strict=True,
    )
    # Progress is counted from these two alone.
    db.execute("create index fixtures_to_play on fixtures (tournament_id) where deals > 0")
    db.execute("create index fixtures_played on fixtures (tournament_id) where result not null")


@migrations()
def add_stages_and_seeds(db: Database) -> None:
    db.table("tournaments").add_column("stage_terms", str, not_null_default="[]")
    db.table("tournament_members").add_column("rated", int)  # its rank at the start
    for column in ("stage", "group", "decider"):
        db.execute(f'alter table fixtures add column "{column}" integer not null default 0')


@migrations()
def add_kept_lots(db: Database) -> None:
    db.table("tournaments").add_column("kept_lots", str, not_null_default="{}")


@migrations()
def keep_the_rules_of_what_is_drawn(db: Database) -> None:
    db.execute("alter table tournaments add column first_rules_until integer not null default -1")
    db.execute(
        """update tournaments set first_rules_until
        = (select ifnull(max(stage), -1) from fixtures where tournament_id = tournaments.id)"""
    )


@migrations()
def index_play_offs(db: Database) -> None:
    db.execute("create index play_offs on fixtures (tournament_id) where play_off + decider > 0")


@migrations()
def add_people(db: Database) -> None:
    db.table("tournament_members").add_column("people", str)


@dataclass(frozen=True)
class TournamentSummary:
    """A tournament in brief, which is quick to read however large it is."""

    id: int
    name: str
    """Also the `tournament` of each of its matches."""
    pool: str
    state: TournamentState
    note: str
    """Why it was paused or cancelled, or did not start."""
    settings: TournamentSettings
    """The entrants are left out."""
    format: Format
    rated: bool
    private: bool
    terms: Terms
    seed: str
    created_at: float
    starts_at: float | None
    """None if it waits for the organiser."""
    started_at: float | None
    ended_at: float | None
    entrants: int
    """Not counting those that have withdrawn."""
    matches_played: int
    matches_planned: int
    """For a race, the most that it can take."""
    stage_terms: tuple[Terms, ...] = ()

    def terms_of(self, stage: int) -> Terms:
        """By a fixture's `stage`."""
        return self.stage_terms[stage - 1] if stage else self.terms

    @property
    def has_race(self) -> bool:
        return Format.RACE in (self.format, *(stage.format for stage in self.settings.stages))

    @property
    def sign_up_open(self) -> bool:
        return self.settings.sign_up and self.started_at is None and not self.state.ended


@dataclass(frozen=True)
class Member:
    """An entrant, or one of a gauntlet's opponents."""

    version: Version
    """Pinned from the start on."""
    owner: str | None
    opponent: bool
    withdrawn: bool
    listed: int
    """From 1, in the order of entry."""
    rated: int | None
    """Its rank on the leaderboard at the start, if the tournament uses that."""
    people: Sequence[int]
    """The members of a submitted bot's owner at the start. Empty until then."""

    @property
    def bot(self) -> str:
        return self.version.bot

    @property
    def is_local(self) -> bool:
        return self.version.kind is BotKind.LOCAL

    @property
    def is_gone(self) -> bool:
        return self.version.owner.banned or self.version.state is BotState.RETIRED

    @property
    def file_hash(self) -> str | None:
        _, mark, file_hash = (self.version.source or "").rpartition(HASH_MARK)
        return file_hash if mark else None

    def is_started_by(self, source: str) -> bool:
        """Release 0.1.0 recorded only the first hash of a bot that has several files."""
        before_last_hash = source.rpartition(HASH_MARK)[0] if self.file_hash else None
        return self.version.source in (source, before_last_hash or source)

    def entrant(self) -> Competitor:
        return Competitor(self.bot, self.owner, self.withdrawn, self.listed, self.rated)


@dataclass(frozen=True)
class Stored:
    """A tournament, whole."""

    summary: TournamentSummary
    members: Mapping[str, Member]
    """By bot name."""
    tournament: Tournament
    """What `formats` takes. Fixtures go by stage and round."""
    match_ids: Mapping[str, str]
    """By fixture key, for each fixture that a match has been played for."""

    @property
    def gone(self) -> set[str]:
        """The members that can play no more."""
        return {bot for bot, member in self.members.items() if member.is_gone or member.withdrawn}

    def member(self, name: str) -> Member | None:
        """By a name in any letter case."""
        key = name_key(name)
        return next((m for bot, m in self.members.items() if name_key(bot) == key), None)


def find(db: Database, name: str, as_organiser: bool = False) -> TournamentSummary | None:
    return next(iter(_summaries(db, "key = ?", [name_key(name)], as_organiser)), None)


def newest_first(
    db: Database, limit: int = 50, before: int | None = None, as_organiser: bool = False
) -> list[TournamentSummary]:
    """A page of tournaments. `before` is the id of the previous page's last."""
    return _summaries(db, "id < ?", [min(before or LAST_SEQ, LAST_SEQ)], as_organiser, limit)


def names(db: Database) -> list[str]:
    """Private ones too, so pass each to `find` before showing it."""
    return [name for (name,) in db.execute("select name from tournaments")]


def unfinished(db: Database) -> list[int]:
    return [id for (id,) in db.execute("select id from tournaments where ended_at is null")]


def summary_of(db: Database, id: int) -> TournamentSummary:
    """The summary of a tournament that is known to exist, private or not."""
    return _summaries(db, "id = ?", [id], as_organiser=True)[0]


def load(db: Database, id: int) -> Stored:
    """All of a tournament that `find` or `newest_first` has given."""
    summary, members = summary_of(db, id), _members(db, id)
    fixtures, results, match_ids = _fixtures(db, "tournament_id = ?", id)
    opponents = [member.entrant() for member in members if member.opponent]
    plan = summary.settings.plan((summary.terms, *summary.stage_terms), summary.seed, opponents)
    sql = "select kept_lots, first_rules_until from tournaments where id = ?"
    [(kept_lots, until)] = db.execute(sql, [id])
    plan = replace(plan, kept_lots=json.loads(kept_lots), first_rules_until=until)
    entrants = tuple(member.entrant() for member in members if not member.opponent)
    tournament = Tournament(plan, entrants, tuple(fixtures), results)
    return Stored(summary, {member.bot: member for member in members}, tournament, match_ids)


def _fixtures(
    db: Database, where: str, *values: object
) -> tuple[list[Fixture], dict[str, Result], dict[str, str]]:
    """Some fixtures and, by their keys, their results and their matches' ids."""
    fixtures, results, match_ids = [], {}, {}
    for row in db.query(
        f"""select round, "table", bots, f.deals, stand_ins,
            play_off, stage, "group", decider, key, result, m.id as match_id
        from fixtures f left join matches m on m.seq = match_seq
        where {where} order by stage, "group", decider, round, "table", play_off""",
        values,
    ):
        key, result, match_id = row.pop("key"), row.pop("result"), row.pop("match_id")
        row["bots"] = tuple(json.loads(row["bots"]))
        fixtures.append(Fixture(**row))
        if result:
            outcomes = (Outcome(tuple(points), *rest) for points, *rest in json.loads(result))
            results[key] = Result(dict(zip(row["bots"], outcomes, strict=True)))
        if match_id:
            match_ids[key] = match_id
    return fixtures, results, match_ids


def match_ids_of(db: Database, id: int, keys: Sequence[str]) -> list[str]:
    """The matches of these fixtures, less any that the organiser has voided."""
    rows = db.execute(
        """select m.id from fixtures join matches m on m.seq = match_seq and void_reason is null
        where tournament_id = ? and key in (select value from json_each(?))""",
        [id, json.dumps(keys)],
    )
    return [match_id for (match_id,) in rows]


def _members(db: Database, id: int) -> list[Member]:
    mine = "from tournament_members where tournament_id = ?"
    versions = {v.id: v for v in versions_where(db, f"v.id in (select version_id {mine})", id)}
    columns = "version_id, owner, opponent, withdrawn, rated, ifnull(people, '[]')"
    rows = db.execute(f"select {columns} {mine} order by id", [id])
    return [
        Member(versions[version], owner, bool(opponent), bool(out), listed, rated, json.loads(ids))
        for listed, (version, owner, opponent, out, rated, ids) in enumerate(rows, 1)
    ]


def _summaries(
    db: Database, where: str, values: Sequence[object], as_organiser: bool, limit: int = 1
) -> list[TournamentSummary]:
    rows = db.query(
        f"""select *,
            (select count(*) from tournament_members
                where tournament_id = t.id and not opponent and not withdrawn) as entrants,
            (select count(*) from fixtures
                where tournament_id = t.id and result not null) as played,
            (select count(*) from fixtures where tournament_id = t.id and deals > 0) as drawn,
            (select count(*) from fixtures
                where tournament_id = t.id and play_off + decider > 0) as play_offs
        from tournaments t where {where} and (? or not private) order by id desc limit ?""",
        [*values, as_organiser, limit],
    )
    return [_summary(row) for row in rows]


def _summary(row: Mapping[str, Any]) -> TournamentSummary:
    state = TournamentState(row["state"])
    planned = max(row["planned"] + row["play_offs"], row["drawn"])
    settings = TournamentSettings.model_validate_json(row["settings"])
    stages = json.loads(row["stage_terms"])
    return TournamentSummary(
        **{key: row[key] for key in _AS_STORED},
        state=state,
        settings=settings,
        format=settings.format,
        rated=settings.rated,
        private=settings.private,
        terms=terms_from(row, row["seats"]),
        matches_played=row["played"],
        matches_planned=row["played"] if state is TournamentState.FINISHED else planned,
        stage_terms=tuple(terms_from({**row, **own}, own["seats"]) for own in stages),
    )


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
        **_terms_row(terms),
        "stage_terms": json.dumps([_terms_row(own) for own in draft.stage_terms]),
        "seed": draft.seed,
        "created_at": now,
        "starts_at": settings.starts_at.timestamp() if settings.starts_at else unless_told,
    }
    return insert(db, "tournaments", [row])


def _terms_row(terms: Terms) -> dict[str, object]:
    return {"seats": terms.setup.players, **terms_row(terms)}


def start(db: Database, id: int, fixtures: Sequence[Fixture], planned: int, note: str) -> None:
    """Store the draw, and pin the current version of each bot that is not started locally."""
    db.execute(
        """update tournament_members set version_id = b.version_id from bots b
        where tournament_id = ? and b.id = bot_id and b.kind != 'local'""",
        [id],
    )
    db.table("tournaments").update(id, {"started_at": time.time(), "planned": planned})
    _pin_people(db, id)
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
    fixtures, results, _ = _fixtures(db, _ONE, id, fixture.key)
    outcomes = add_result(fixtures, results, fixture, result)[fixture.key].outcomes
    stored = json.dumps([astuple(outcomes[bot]) for bot in fixture.bots])
    db.execute(_SET_RESULT, [stored, match_seq, id, fixture.key])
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
            db.execute(_SET_RESULT, [None, None, id, key])
        elif new and not old:
            count_result(db, id, fixture, new)


def add_member(
    db: Database, id: int, version: Version, owner: str | None, opponent: bool = False
) -> None:
    row = {"tournament_id": id, "bot_id": version.bot_id, "version_id": version.id}
    insert(db, "tournament_members", [row | {"owner": owner, "opponent": opponent}])
    _pin_people(db, id)


def _pin_people(db: Database, id: int) -> None:
    """From the start on, so that no later change of teams gives a result to someone else."""
    db.execute(
        """update tournament_members set people = (select json_group_array(o.id) from bots b
            join owners o on o.id = b.owner_id or o.team_id = b.owner_id
            where b.id = bot_id and b.kind = 'submitted' and o.token_hash not null)
        where tournament_id = (select id from tournaments where id = ? and started_at not null)
        and people is null""",
        [id],
    )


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
