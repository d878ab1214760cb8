"""How the arena itself is doing."""

from arena.queries.callers import Caller, Role
from arena.server.app import Arena
from arena.server.ops.metrics import Metrics
from arena.server.rpc.service import Service, rpc
from arena.v1 import operations_pb2 as pb


class OperationsService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["OperationsService"]

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self._metrics = Metrics(arena)

    @rpc(Role.READER | Role.SITE)
    async def get_metrics(
        self, request: pb.GetMetricsRequest, caller: Caller
    ) -> pb.GetMetricsResponse:
        return pb.GetMetricsResponse(text=self._metrics.text())
