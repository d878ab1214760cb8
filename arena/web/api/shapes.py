"""What the API answers with. Keys may be added, and none is taken away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from arena.settings import config
from arena.storage.matches.match_lists import EntrantScore, MatchSummary
from arena.storage.matches.match_log import Purpose
from arena.storage.ratings.leaderboard import Row
from arena.storage.ratings.seasons import Season
from arena.v1.site_pb2 import OpenTable
from engine.text import iso_time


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
        terms, setup = pool.terms, pool.terms.setup
        return cls(
            name=pool.name,
            game=setup.game.name,
            players=setup.players,
            options=dict(setup.options),
            deals=terms.deals,
            move_time=terms.move_time,
            bank=terms.bank,
            closed_seasons=closed,
        )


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
        return cls(
            id=match.id,
            pool=match.pool,
            purpose=match.purpose,
            tournament=match.tournament,
            status="void" if match.void_reason else "finished",
            rated=match.rated,
            finished_at=iso_time(match.finished_at),
            entrants=match.entrants,
        )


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
