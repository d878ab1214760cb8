"""What the API answers with. Keys may be added, and none is taken away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from arena.records.match_json import iso_time
from arena.settings import config
from arena.storage.matches.match_lists import EntrantScore, MatchSummary
from arena.storage.matches.match_log import Purpose
from arena.storage.ratings.leaderboard import Row
from arena.storage.ratings.seasons import Season
from arena.v1.site_pb2 import OpenTable


@dataclass(frozen=True)
class Error:
    error: str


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
            *(pool.name, setup.game.name, setup.players, dict(setup.options)),
            *(terms.deals, terms.move_time, terms.bank, closed),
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
            *(match.id, match.pool, match.purpose, match.tournament),
            "void" if match.void_reason else "finished",
            *(match.rated, iso_time(match.finished_at), match.entrants),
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
            *(table.match_id, table.pool, Purpose(table.purpose), table.tournament or None),
            *(table.entrants[:], table.points[:], table.deals_played, table.terms.deals),
        )


@dataclass(frozen=True)
class LiveTables:
    tables: list[LiveTable]
