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
        request.pool = find_pool(self.reader(caller), request.pool).name
        request.DiscardUnknownFields()
        asked = request.SerializeToString(), request.with_authors and caller.is_staff

        def read(db: Database) -> pb.GetLeaderboardResponse:
            reader = Reader(db, self.arena.config, caller)
            return self.arena.leaderboards.get(
                asked, lambda: replies.get_leaderboard(reader, request)
            )

        return await self.arena.reads.run(caller, "GetLeaderboard", read)
