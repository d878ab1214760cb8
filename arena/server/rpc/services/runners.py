"""Where a runner dials in."""

import asyncio

from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.streams import Stream, abandon, until_one_ends
from arena.queries.reader import Caller, Role
from arena.server.matches.connection import turn_away
from arena.server.rpc.service import Service, next_request, rpc
from arena.server.uploads.link import RunnerLink
from arena.v1 import runner_pb2 as pb
from arena.v1.play_pb2 import ArenaMessage, Welcome


class RunnerService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["RunnerService"]

    @rpc(Role.RUNNER)
    async def run(self, stream: Stream, caller: Caller) -> None:
        arena = self.arena
        first = await next_request(self.descriptor.methods_by_name["Run"], stream, arena)
        if not (isinstance(first, pb.RunRequest) and first.jobs):
            raise Refusal(Reason.BAD_REQUEST, "a runner's first message must give its jobs")
        link = RunnerLink(caller.name, first.jobs, arena.open_matches.now())
        link.outbox.put((0, "", ArenaMessage(welcome=Welcome())))
        work = arena.fleet.attend(link), self._read(stream, link), link.outbox.write_to(stream)
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await until_one_ends(*tasks)
        finally:
            abandon(*tasks)

    async def turn_away(self, stream: Stream, why: Refusal) -> None:
        await turn_away(stream, why)

    async def _read(self, stream: Stream, link: RunnerLink) -> None:
        try:
            while isinstance(data := await stream.read(), bytes):
                self.arena.fleet.hear(link, pb.RunRequest.FromString(data))
        except DecodeError:
            raise Refusal(Reason.BAD_REQUEST, "that is not a RunRequest") from None
