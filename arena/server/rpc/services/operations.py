"""The arena's figures for Prometheus. They are counted once a match, so a move pays nothing."""

from collections.abc import Callable
from shutil import disk_usage

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest

from arena.competition.ratings.rater import Rating
from arena.queries.reader import Role
from arena.server.app import Arena
from arena.server.matches.participants import OpenMatch
from arena.server.rpc.service import Service, rpc
from arena.v1 import operations_pb2 as pb


class OperationsService(Service):
    descriptor = pb.DESCRIPTOR.services_by_name["OperationsService"]

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena)
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"arena_{name}", about, labels, registry=registry)

        def gauge(name: str, about: str, read: Callable[[], float]) -> None:
            Gauge(f"arena_{name}", about, registry=registry).set_function(read)

        self._matches = counter("matches", "Matches that are over.", "pool", "purpose", "status")
        self._decisions = counter("decisions", "Moves by bots, in matches that are over.")
        self._forfeits = counter("deals_forfeited", "Deals forfeited, in matches that are over.")
        self._incidents = counter("incidents", "Incidents, in matches that are over.", "kind")
        matches, folder = arena.open_matches, arena.store.folder
        gauge("open_matches", "Matches under way.", lambda: len(matches.by_id))
        about = "How late heartbeats are. Above 0.1 no match starts."
        gauge("lag_seconds", about, lambda: matches.lag)
        gauge("disk_fault", "1 while results cannot be stored.", lambda: bool(matches.disk_fault))
        gauge("disk_free_bytes", "Room for the data folder.", lambda: disk_usage(folder).free)
        online = Gauge(
            "arena_bots_online", "Versions that are connected.", ["pool"], registry=registry
        )
        for pool in arena.config.all_pools:
            online.labels(pool).set_function(arena.lobby.online[pool].__len__)
        matches.on_result.append(self._count)

    @rpc(Role.READER | Role.SITE)
    async def get_metrics(self, request: pb.GetMetricsRequest) -> pb.GetMetricsResponse:
        return pb.GetMetricsResponse(text=generate_latest(self._registry).decode())

    def _count(self, table: OpenMatch, changed: dict[int, Rating]) -> None:
        request, record = table.request, table.record.result()
        status = "void" if record.void_reason else "finished"
        self._matches.labels(request.pool, request.purpose, status).inc()
        self._decisions.inc(table.match.decisions)
        self._forfeits.inc(table.match.forfeits)
        for deal in record.deals:
            for incident in deal.incidents:
                self._incidents.labels(incident.kind).inc()
