"""Where bots and runners dial in."""

import asyncio

from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import VISITOR
from arena.protocol.network.servers import Context, metadata_of
from arena.protocol.network.streams import Stream, abandon, until_one_ends
from arena.queries.reader import Role
from arena.server.matches.connection import Connection, turn_away
from arena.server.rpc.service import Service, rpc
from arena.server.tasks import steady_time
from arena.server.uploads.link import RunnerLink
from arena.v1 import play_pb2
from arena.v1 import runner_pb2 as pb
from arena.v1.play_pb2 import ArenaMessage, Welcome


class _Dialled(Service):
    async def turn_away(self, stream: Stream, why: Refusal) -> None:
        await turn_away(stream, why)


class PlayService(_Dialled):
    descriptor = play_pb2.DESCRIPTOR.services_by_name["PlayService"]

    @rpc(Role.BOT)
    async def play(self, stream: Context) -> None:
        arena, version = self.arena, self.caller.version
        assert version
        try:
            if version.pool not in arena.config.all_pools:
                raise Refusal(Reason.NOT_FOUND, f"the pool {version.pool} has been closed")
            arena.quotas.connects.take(version.bot_id, steady_time())
        except Refusal as refusal:
            await turn_away(stream, refusal)
            raise
        player = arena.lobby.player(version.id)
        relay = arena.site_pulse if VISITOR in metadata_of(stream) else None
        await Connection(arena, player, relay, self.caller.token_hash).converse(stream)


class RunnerService(_Dialled):
    descriptor = pb.DESCRIPTOR.services_by_name["RunnerService"]

    @rpc(Role.RUNNER)
    async def run(self, stream: Stream) -> None:
        arena = self.arena
        first = await self.next_request(self.descriptor.methods_by_name["Run"], stream)
        if not (isinstance(first, pb.RunRequest) and first.jobs):
            raise Refusal(Reason.BAD_REQUEST, "a runner's first message must give its jobs")
        link = RunnerLink(self.caller.name, first.jobs, arena.open_matches.now())
        link.outbox.put((0, "", ArenaMessage(welcome=Welcome())))
        work = arena.fleet.attend(link), self._read(stream, link), link.outbox.write_to(stream)
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await until_one_ends(*tasks)
        finally:
            abandon(*tasks)

    async def _read(self, stream: Stream, link: RunnerLink) -> None:
        try:
            while isinstance(data := await stream.read(), bytes):
                self.arena.fleet.hear(link, pb.RunRequest.FromString(data))
        except DecodeError:
            raise Refusal(Reason.BAD_REQUEST, "that is not a RunRequest") from None
