"""Who is best, and the matches that show it. `queries.replies` has the other answers."""

from sqlite_utils import Database

from arena.queries import replies
from arena.queries.lookups import find_pool
from arena.queries.reader import Caller, Reader, Role
from arena.server.rpc.service import Service, rpc
from arena.v1 import rankings_pb2 as pb


class RankingService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RankingService"]

    @rpc(Role.READER, ends_with_call=True)
    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        """A list that is slow to make is shared by all who ask for it."""
        pool = find_pool(self.reader(caller), request.pool)

        def read(db: Database) -> pb.GetLeaderboardResponse:
            reader, key = (
                Reader(db, self.arena.config),
                (pool.name, request.season, request.snapshot),
            )
            return self.arena.leaderboards.get(
                key, lambda: replies.get_leaderboard(reader, request)
            )

        return await self.arena.reads.run(caller, "GetLeaderboard", read)
