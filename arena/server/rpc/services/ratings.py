"""Who is best, and what the organiser can do to ratings. `queries.replies` has the other reads."""

import asyncio
import time
from dataclasses import asdict

from arena.queries.lookups import find_pool
from arena.queries.messages import as_message
from arena.queries.reader import Reader, Role
from arena.queries.replies import get_leaderboard
from arena.server.app import Arena
from arena.server.ratings import background_job
from arena.server.rpc.service import Service, rpc
from arena.storage.matches import voids
from arena.storage.ratings import rebuilds, seasons, snapshots
from arena.v1 import rankings_pb2
from arena.v1 import rating_admin_pb2 as pb
from arena.v1.rankings_pb2 import GetLeaderboardRequest, GetLeaderboardResponse


class RankingService(Service):
    descriptor = rankings_pb2.DESCRIPTOR.services_by_name["RankingService"]

    @rpc(Role.READER, ends_with_call=True)
    async def get_leaderboard(self, request: GetLeaderboardRequest) -> GetLeaderboardResponse:
        """A list that is slow to make is shared by all who ask for it."""
        request.pool = find_pool(self.reader, request.pool).name
        request.DiscardUnknownFields()
        asked = request.SerializeToString(), request.with_authors and self.caller.is_staff

        def shared(reader: Reader) -> GetLeaderboardResponse:
            return self.arena.leaderboards.get(asked, lambda: get_leaderboard(reader, request))

        return await self.read("GetLeaderboard", shared)


class RatingAdminService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RatingAdminService"]

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self._reporting = asyncio.Lock()

    @rpc(Role.ADMIN, ends_with_call=True)
    async def void_match(self, request: pb.VoidMatchRequest) -> pb.VoidMatchResponse:
        voided = await self.arena.store.write(voids.void_match, request.match_id, request.reason)
        if voided.rated and request.wait:
            await self.arena.rebuilder.done(voided.pool)
        return pb.VoidMatchResponse(**asdict(voided))

    @rpc(Role.ADMIN, ends_with_call=True)
    async def rebuild_ratings(self, request: pb.RebuildRatingsRequest) -> pb.RebuildRatingsResponse:
        pool = find_pool(self.reader, request.pool).name
        await self.arena.store.write(rebuilds.order, pool)
        if request.wait:
            await self.arena.rebuilder.done(pool)
        return pb.RebuildRatingsResponse()

    @rpc(Role.ADMIN)
    async def close_season(self, request: pb.CloseSeasonRequest) -> pb.CloseSeasonResponse:
        pool = find_pool(self.reader, request.pool).name
        season = await self.arena.store.write(seasons.close, self.arena.rater, pool, request.name)
        self.arena.ratings_replaced()
        return as_message(pb.CloseSeasonResponse, season=season)

    @rpc(Role.ADMIN)
    async def take_snapshot(self, request: pb.TakeSnapshotRequest) -> pb.TakeSnapshotResponse:
        pool = find_pool(self.reader, request.pool).name
        taken = await self.arena.store.write(snapshots.take, pool, request.name, time.time())
        return as_message(pb.TakeSnapshotResponse, snapshot=taken)

    @rpc(Role.STAFF, ends_with_call=True)
    async def get_collusion_report(
        self, request: pb.GetCollusionReportRequest
    ) -> pb.GetCollusionReportResponse:
        pool = find_pool(self.reader, request.pool).name
        async with self._reporting:
            job = background_job.answers(self.arena.store.folder, collusion=pool)
            [report] = [answer async for answer in job]
        return pb.GetCollusionReportResponse(**report)
