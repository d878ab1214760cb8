"""A pool's leaderboard, now or at the close of a season."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.queries.reader import Reader
from arena.settings.config import Pool
from arena.storage.ratings import rebuilds, seasons
from arena.storage.ratings.leaderboard import Row, leaderboard
from arena.storage.ratings.seasons import Season


@dataclass(frozen=True)
class Board:
    """It is the same for every viewer."""

    pool: Pool
    rows: list[Row]
    closed: Sequence[Season]
    season: Season | None
    """None for the one under way."""
    rebuilding: bool


def board(reader: Reader, pool: Pool, season: int | None = None) -> Board:
    db, name, closed = reader.db, pool.name, closed_seasons(reader, pool)
    return Board(
        pool=pool,
        rows=seasons.final_leaderboard(db, name, season) if season else leaderboard(db, name),
        closed=closed,
        season=closed[season - 1] if season else None,
        rebuilding=rebuilds.is_pending(db, name),
    )


def closed_seasons(reader: Reader, pool: Pool) -> list[Season]:
    return seasons.closed(reader.db, pool.name)
