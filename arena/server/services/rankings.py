"""Who is best."""

from dataclasses import asdict

from arena.server.callers import Caller, Role
from arena.server.rpc import Service, rpc
from arena.storage.leaderboard import leaderboard
from arena.v1 import rankings_pb2 as pb


class RankingService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RankingService"]

    @rpc(Role.READER)
    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        rows = await self.arena.store.read(leaderboard, self.arena.config.pool(request.pool).name)
        return pb.GetLeaderboardResponse(rows=[pb.Row(**asdict(row)) for row in rows])
