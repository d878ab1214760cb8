"""Reading tournaments. A private one is found only by a caller that asks `as_organiser`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlite_utils import Database

from arena.competition.formats import (
    Competitor,
    Fixture,
    Format,
    Outcome,
    Result,
    Tournament,
    TournamentState,
)
from arena.competition.names import name_key
from arena.referee.terms import Terms
from arena.settings.tournament_file import TournamentSettings
from arena.storage.accounts.registry import BotKind, BotState, Version, versions_where
from arena.storage.rows import LAST_SEQ
from engine import find_game

HASH_MARK = " sha256:"
"""In a local entrant's source, what comes before its file's hash."""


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
    fixtures, results, match_ids = fixtures_where(db, "tournament_id = ?", id)
    opponents = [member.entrant() for member in members if member.opponent]
    plan = summary.settings.plan((summary.terms, *summary.stage_terms), summary.seed, opponents)
    sql = "select kept_lots, first_rules_until from tournaments where id = ?"
    [(kept_lots, until)] = db.execute(sql, [id])
    plan = replace(plan, kept_lots=json.loads(kept_lots), first_rules_until=until)
    entrants = tuple(member.entrant() for member in members if not member.opponent)
    tournament = Tournament(plan, entrants, tuple(fixtures), results)
    return Stored(summary, {member.bot: member for member in members}, tournament, match_ids)


def fixtures_where(
    db: Database, where: str, *values: object
) -> tuple[list[Fixture], dict[str, Result], dict[str, str]]:
    """For this package. Some fixtures and, by their keys, their results and their matches' ids."""
    fixtures, results, match_ids = [], {}, {}
    for row in db.query(
        f"""select round, "table", bots, f.deals, stand_ins, shared_owner,
            play_off, stage, "group", decider, key, result, m.id as match_id
        from fixtures f left join matches m on m.seq = match_seq
        where {where} order by stage, "group", decider, round, "table", play_off""",
        values,
    ):
        key, result, match_id = row.pop("key"), row.pop("result"), row.pop("match_id")
        row |= {"bots": tuple(json.loads(row["bots"])), "shared_owner": bool(row["shared_owner"])}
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
    columns = "version_id, owner, opponent, withdrawn, rated"
    rows = db.execute(f"select {columns} {mine} order by id", [id])
    return [
        Member(versions[version], owner, bool(opponent), bool(withdrawn), listed, rated)
        for listed, (version, owner, opponent, withdrawn, rated) in enumerate(rows, 1)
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
    return TournamentSummary(
        id=row["id"],
        name=row["name"],
        pool=row["pool"],
        state=state,
        note=row["note"],
        settings=(settings := TournamentSettings.model_validate_json(row["settings"])),
        format=settings.format,
        rated=settings.rated,
        private=settings.private,
        terms=_terms(row["game"], row),
        seed=row["seed"],
        created_at=row["created_at"],
        starts_at=row["starts_at"],
        started_at=row["started_at"],
        ended_at=row["ended_at"],
        entrants=row["entrants"],
        matches_played=row["played"],
        matches_planned=row["played"] if state is TournamentState.FINISHED else planned,
        stage_terms=tuple(_terms(row["game"], own) for own in json.loads(row["stage_terms"])),
    )


def _terms(game: str, row: Mapping[str, Any]) -> Terms:
    setup = find_game(game).setup(row["seats"], json.loads(row["options"]))
    return Terms(setup, row["deals"], row["move_time"], row["bank"])
