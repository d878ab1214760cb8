"""`/metrics`, for Prometheus."""

from fastapi import APIRouter, Response

from arena.client.arena_client import ArenaClient
from arena.v1.operations_pb2 import GetMetricsRequest
from arena.web.backend import CALL_TIME, TheArena
from arena.web.http.visitors import TheVisitor

router = APIRouter()


@router.get("/metrics", include_in_schema=False)
def metrics(backend: TheArena, visitor: TheVisitor) -> Response:
    def ask() -> str:
        with ArenaClient(backend.address, visitor.token) as client:
            method = client.operations.GetMetrics
            return method(GetMetricsRequest(), CALL_TIME).text

    return Response(backend.recent.get("metrics", ask), media_type="text/plain; version=0.0.4")
