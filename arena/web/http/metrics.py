"""`/metrics`, for Prometheus. It answers even when the referee is too busy to."""

import asyncio
from contextlib import suppress
from time import monotonic

from fastapi import Request, Response

from arena.protocol.errors import Refusal
from arena.v1.operations_pb2 import GetMetricsRequest
from arena.web.backend import Backend

FRESH_FOR = 1.0
"""Seconds after one call to the referee has ended, in which no other is made."""
_AGE = """\
# HELP arena_metrics_age_seconds How long ago the referee gave these figures.
# TYPE arena_metrics_age_seconds gauge
arena_metrics_age_seconds {:.3f}
"""


class Metrics:
    """It shares no cache and no thread with the pages, so neither waits for the other."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._asking = asyncio.Lock()
        self._figures, self._given_at, self._fresh_until = "", monotonic(), 0.0

    async def answer(self, request: Request) -> Response:
        async with self._asking:
            if monotonic() >= self._fresh_until:
                await asyncio.to_thread(self._refresh)
        text = self._figures + _AGE.format(monotonic() - self._given_at)
        return Response(text, media_type="text/plain; version=0.0.4")

    def _refresh(self) -> None:
        # On the site's open connection: a new one would queue behind every bot that is connecting.
        with suppress(Refusal):
            reply = self._backend.ask(self._backend.operations.GetMetrics, GetMetricsRequest())
            self._figures, self._given_at = reply.text, monotonic()
        self._fresh_until = monotonic() + FRESH_FOR
