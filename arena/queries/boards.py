"""A pool's leaderboard: now, at the end of a season or at a snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.queries.lookups import find_snapshot
from arena.queries.reader import Reader
from arena.settings.config import Pool
from arena.storage.ratings import rebuilds, seasons, snapshots
from arena.storage.ratings.leaderboard import Row, leaderboard
from arena.storage.ratings.seasons import Season
from arena.storage.ratings.snapshots import Snapshot
from engine import InputError


@dataclass(frozen=True)
class PoolBoard:
    """It is the same for every viewer."""

    pool: Pool
    rows: list[Row]
    closed: Sequence[Season]
    season: Season | None
    """None for the one under way."""
    snapshots: Sequence[Snapshot]
    snapshot: Snapshot | None
    rebuilding: bool


def board(reader: Reader, pool: Pool, season: int | None = None, snapshot: str = "") -> PoolBoard:
    db, name, closed = reader.db, pool.name, seasons.closed(reader.db, pool.name)
    if season and snapshot:
        raise InputError("give a season or a snapshot, not both")
    if kept := find_snapshot(reader, name, snapshot) if snapshot else None:
        rows = snapshots.rows_of(db, kept)
    else:
        rows = seasons.final_leaderboard(db, name, season) if season else leaderboard(db, name)
    return PoolBoard(
        pool=pool,
        rows=rows,
        closed=closed,
        season=closed[season - 1] if season else None,
        snapshots=snapshots.of_pool(db, name),
        snapshot=kept,
        rebuilding=not kept and rebuilds.is_pending(db, name),
    )
