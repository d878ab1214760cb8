"""What the organiser can do to ratings."""

import asyncio
import time
from dataclasses import asdict

from arena.queries.lookups import find_pool
from arena.queries.messages import as_message
from arena.queries.reader import Caller, Role
from arena.server.app import Arena
from arena.server.ratings import background_job
from arena.server.rpc.service import Service, rpc
from arena.storage.matches import voids
from arena.storage.ratings import rebuilds, seasons, snapshots
from arena.v1 import rating_admin_pb2 as pb


class RatingAdminService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RatingAdminService"]

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self._reporting = asyncio.Lock()

    @rpc(Role.ADMIN, ends_with_call=True)
    async def void_match(
        self, request: pb.VoidMatchRequest, caller: Caller
    ) -> pb.VoidMatchResponse:
        voided = await self.arena.store.write(voids.void_match, request.match_id, request.reason)
        if voided.rated and request.wait:
            await self.arena.rebuilder.done(voided.pool)
        return pb.VoidMatchResponse(**asdict(voided))

    @rpc(Role.ADMIN, ends_with_call=True)
    async def rebuild_ratings(
        self, request: pb.RebuildRatingsRequest, caller: Caller
    ) -> pb.RebuildRatingsResponse:
        pool = find_pool(self.reader(caller), request.pool).name
        await self.arena.store.write(rebuilds.order, pool)
        if request.wait:
            await self.arena.rebuilder.done(pool)
        return pb.RebuildRatingsResponse()

    @rpc(Role.ADMIN)
    async def close_season(
        self, request: pb.CloseSeasonRequest, caller: Caller
    ) -> pb.CloseSeasonResponse:
        pool = find_pool(self.reader(caller), request.pool).name
        season = await self.arena.store.write(seasons.close, self.arena.rater, pool, request.name)
        self.arena.ratings_replaced()
        return as_message(pb.CloseSeasonResponse, season=season)

    @rpc(Role.ADMIN)
    async def take_snapshot(
        self, request: pb.TakeSnapshotRequest, caller: Caller
    ) -> pb.TakeSnapshotResponse:
        pool = find_pool(self.reader(caller), request.pool).name
        taken = await self.arena.store.write(snapshots.take, pool, request.name, time.time())
        return as_message(pb.TakeSnapshotResponse, snapshot=taken)

    @rpc(Role.STAFF, ends_with_call=True)
    async def get_collusion_report(
        self, request: pb.GetCollusionReportRequest, caller: Caller
    ) -> pb.GetCollusionReportResponse:
        pool = find_pool(self.reader(caller), request.pool).name
        async with self._reporting:
            [report] = [
                one async for one in background_job.answers(self.arena.store.folder, collusion=pool)
            ]
        return pb.GetCollusionReportResponse(**report)
