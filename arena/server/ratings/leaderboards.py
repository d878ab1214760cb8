"""Leaderboards to serve, held to a small share of the referee's time however many ask."""

import asyncio
from time import monotonic, thread_time

from sqlite_utils import Database

from arena.storage.ratings import rebuilds, seasons
from arena.storage.ratings.leaderboard import leaderboard
from arena.storage.store import Store
from arena.v1 import rankings_pb2 as pb

CHEAP = 0.05
"""A list that takes fewer CPU seconds than this is made afresh for every caller."""
KEPT_FOR = 20
"""Any other is kept for this many times as long as it took."""


class Leaderboards:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[tuple[str, int], tuple[float, pb.GetLeaderboardResponse]] = {}
        self._making = asyncio.Lock()

    async def get(self, pool: str, season: int = 0) -> pb.GetLeaderboardResponse:
        """A closed season's list, or for 0 the present one."""
        # Shielded, or callers who hang up could start list after list and have none kept.
        return await asyncio.shield(self._get(pool, season))

    def forget(self) -> None:
        # A new dictionary, so that a list being made now goes into the old one.
        self._kept = {}

    async def _get(self, pool: str, season: int) -> pb.GetLeaderboardResponse:
        async with self._making:
            kept, now = self._kept, monotonic()
            for key in [key for key, (until, _) in kept.items() if until < now]:
                del kept[key]
            if (pool, season) in kept:
                return kept[pool, season][1]
            cost, reply = await self._store.read(_make, pool, season)
            if cost >= CHEAP:
                kept[pool, season] = monotonic() + KEPT_FOR * cost, reply
            return reply


def _make(db: Database, pool: str, season: int) -> tuple[float, pb.GetLeaderboardResponse]:
    began = thread_time()
    reply = pb.GetLeaderboardResponse(rebuilding=rebuilds.is_pending(db, pool))
    for row in seasons.final_leaderboard(db, pool, season) if season else leaderboard(db, pool):
        reply.rows.add(**{name: getattr(row, name) for name in row.__slots__})
    return thread_time() - began, reply
