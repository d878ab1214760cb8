"""gRPC's health and reflection services. They have the same checks and limits as the others."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any, ClassVar

from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.streams import Stream
from arena.queries.reader import Role
from arena.server.app import Arena
from arena.server.rpc.service import Service, rpc
from engine.text import quote

_Request = health_pb2.HealthCheckRequest
_Health = health_pb2.HealthCheckResponse
_POLL_INTERVAL = 0.5


class _Directory(Service):
    """A service that tells of the services with these full `names`."""

    def __init__(self, arena: Arena, names: Sequence[str]) -> None:
        super().__init__(arena)
        self.names = names


class HealthService(_Directory):
    descriptor: ClassVar[Any] = health_pb2.DESCRIPTOR.services_by_name["Health"]

    @rpc(Role.ANYONE)
    async def check(self, request: _Request) -> _Health:
        health = self._health(request.service)
        if health.status == _Health.SERVICE_UNKNOWN:
            raise Refusal(Reason.NOT_FOUND, f"there is no service {quote(request.service)}")
        return health

    @rpc(Role.ANYONE)
    async def watch(self, request: _Request) -> AsyncIterator[_Health]:
        yield (first := self._health(request.service))
        while not self.arena.open_matches.stopping:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_INTERVAL)
        if (last := self._health(request.service)) != first:
            yield last

    @rpc(Role.ANYONE)
    async def list(self, request: object) -> object:
        statuses = {name: self._health(name) for name in self.names}
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]

    def _health(self, service: str) -> _Health:
        if service and service not in self.names:
            return _Health(status=_Health.SERVICE_UNKNOWN)
        stopping = self.arena.open_matches.stopping
        return _Health(status=_Health.NOT_SERVING if stopping else _Health.SERVING)


class ReflectionService(_Directory):
    descriptor: ClassVar[Any] = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]

    @rpc(Role.ANYONE)
    async def server_reflection_info(self, stream: Stream) -> None:
        [method] = self.descriptor.methods

        async def requests() -> AsyncIterator[object]:
            while (request := await self.next_request(method, stream)) is not None:
                self.arena.quotas.charge(self.caller, method.full_name)
                yield request

        library: Any = reflection.aio.ReflectionServicer(self.names)
        async for reply in library.ServerReflectionInfo(requests(), None):
            await stream.write(reply.SerializeToString())


def standard_services(arena: Arena, own: Sequence[type[Service]]) -> list[Service]:
    kinds: list[type[_Directory]] = [HealthService, ReflectionService]
    names = [service.descriptor.full_name for service in [*own, *kinds]]
    return [kind(arena, names) for kind in kinds]
