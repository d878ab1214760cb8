"""What the API answers with. Keys may be added, and none is taken away."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar, cast

from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import TournamentState
from arena.competition.formats.views import TournamentView
from arena.queries.lookups import slug
from arena.queries.tournaments import FixtureRow, TournamentDetail
from arena.settings import config
from arena.storage.matches.match_lists import EntrantScore, MatchSummary
from arena.storage.matches.match_log import Purpose
from arena.storage.ratings.leaderboard import Row
from arena.storage.ratings.seasons import Season
from arena.storage.tournaments import TournamentSummary
from arena.v1.site_pb2 import OpenTable
from engine.text import iso_time

T = TypeVar("T")


@dataclass(frozen=True)
class Error:
    error: str


@dataclass(frozen=True)
class About:
    title: str
    notice: str
    closes_at: str | None


@dataclass(frozen=True)
class PoolInfo:
    name: str
    game: str
    players: int
    options: dict[str, int | str]
    deals: int
    move_time: float
    bank: float
    closed_seasons: Sequence[Season]

    @classmethod
    def of(cls, pool: config.Pool, closed: Sequence[Season]) -> "PoolInfo":
        setup = pool.terms.setup
        game = {"game": setup.game.name, "players": setup.players, "options": dict(setup.options)}
        return _copied(cls, pool.terms, name=pool.name, closed_seasons=closed, **game)


@dataclass(frozen=True)
class Pools:
    pools: list[PoolInfo]


@dataclass(frozen=True)
class Leaderboard:
    rows: list[Row]


@dataclass(frozen=True)
class MatchBrief:
    id: str
    pool: str
    purpose: Purpose
    tournament: str | None
    status: Literal["finished", "void"]
    rated: bool
    finished_at: str
    entrants: Sequence[EntrantScore]

    @classmethod
    def of(cls, match: MatchSummary) -> "MatchBrief":
        status = "void" if match.void_reason else "finished"
        return _copied(cls, match, status=status, finished_at=iso_time(match.finished_at))


@dataclass(frozen=True)
class Matches:
    matches: list[MatchBrief]
    next_page_token: str
    """Empty on the last page."""


@dataclass(frozen=True)
class LiveTable:
    id: str
    pool: str
    purpose: Purpose
    tournament: str | None
    entrants: list[str]
    points: list[float]
    deals_played: int
    deals: int

    @classmethod
    def of(cls, table: OpenTable) -> "LiveTable":
        return cls(
            id=table.match_id,
            pool=table.pool,
            purpose=Purpose(table.purpose),
            tournament=table.tournament or None,
            entrants=table.entrants[:],
            points=table.points[:],
            deals_played=table.deals_played,
            deals=table.terms.deals,
        )


@dataclass(frozen=True)
class LiveTables:
    tables: list[LiveTable]


@dataclass(frozen=True)
class TournamentInfo:
    name: str
    slug: str
    pool: str
    game: str
    players: int
    format: Format
    state: TournamentState
    note: str
    rated: bool
    private: bool
    sign_up_open: bool
    starts_at: str | None
    started_at: str | None
    ended_at: str | None
    entrants: int
    matches_played: int
    matches_planned: int

    @classmethod
    def of(cls, summary: TournamentSummary) -> "TournamentInfo":
        setup, own = summary.terms.setup, vars(summary)
        times = {key: own[key] and iso_time(own[key]) for key in own if key.endswith("_at")}
        more = {"slug": slug(summary.name), "game": setup.game.name, "players": setup.players}
        return _copied(cls, summary, **times, **more)


@dataclass(frozen=True)
class Tournaments:
    tournaments: list[TournamentInfo]
    next_page_token: str


@dataclass(frozen=True)
class Standings(TournamentView):
    tournament: TournamentInfo

    @classmethod
    def of(cls, event: TournamentDetail) -> "Standings":
        return _copied(cls, event, tournament=TournamentInfo.of(event.summary))


@dataclass(frozen=True)
class Fixtures:
    fixtures: Sequence[FixtureRow]
    next_page_token: str


def _copied(shape: type[T], source: object, **given: object) -> T:
    """Only the shape decides which keys there are, so none that the source has is sent unasked."""
    keys = [field.name for field in fields(cast(Any, shape))]
    return shape(**{key: given[key] if key in given else getattr(source, key) for key in keys})
