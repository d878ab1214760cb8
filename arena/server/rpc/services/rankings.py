"""Who is best, and the matches that show it. `queries.replies` has the other answers."""

import asyncio

from sqlite_utils import Database

from arena.queries import replies
from arena.queries.callers import Caller, Role
from arena.queries.lookups import find_pool
from arena.queries.reader import Reader
from arena.server.app import Arena
from arena.server.rpc.service import Service, rpc
from arena.v1 import rankings_pb2 as pb


class RankingService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RankingService"]

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self._listing = asyncio.Lock()

    @rpc(Role.READER)
    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        """Held to a small share of the referee's time, however many ask."""
        pool = find_pool(self.reader(caller), request.pool)

        def read(db: Database) -> pb.GetLeaderboardResponse:
            reader, key = Reader(db, self.arena.config), (pool.name, request.season)
            return self.arena.leaderboards.get(
                key, lambda: replies.get_leaderboard(reader, request)
            )

        async with self._listing:
            return await self.arena.store.read(read)
