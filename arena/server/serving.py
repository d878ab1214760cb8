"""Starts an arena on a data folder and a port, and stops it again."""

import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from arena.protocol.channels import (
    MAX_REQUEST_BYTES,
    SERVER_OPTIONS,
    Address,
    host_port,
    is_loopback,
)
from arena.server.arena import Arena
from arena.server.config import Config
from arena.server.rpc import Service
from arena.server.services.accounts import AccountService
from arena.server.services.play import PlayService
from arena.server.services.rankings import RankingService
from arena.server.services.rating_admin import RatingAdminService
from arena.server.services.site import SiteService
from arena.server.services.tournaments import TournamentService
from arena.storage.store import Store
from engine import InputError
from engine.errors import printable

SERVICES: tuple[type[Service], ...] = (
    PlayService,
    AccountService,
    RankingService,
    RatingAdminService,
    SiteService,
    TournamentService,
)

LOOPBACK = "127.0.0.1"
_LAST_WORDS = 1.0
# While the writer thread rates a match, the event loop waits for the GIL no longer than this.
_SWITCH_INTERVAL = 0.001


@asynccontextmanager
async def running(folder: Path, config: Config, hosted_only: bool = False) -> AsyncIterator[Arena]:
    """An arena that takes calls until the block ends. Matches still open then are void.

    With `hosted_only`, the folder's unfinished tournaments stand still unless they are hosted.
    """
    sys.setswitchinterval(_SWITCH_INTERVAL)
    async with AsyncExitStack() as started:
        store = Store(folder)
        started.callback(store.close)
        arena = Arena(config, store, hosted_only)
        options = [*SERVER_OPTIONS, ("grpc.max_receive_message_length", MAX_REQUEST_BYTES)]
        server = grpc.aio.server(options=options)
        _listen(server, arena)
        checks = await _add_services(server, arena)
        started.push_async_callback(server.stop, _LAST_WORDS)
        started.push_async_callback(arena.stop)
        await arena.start()
        await server.start()
        started.push_async_callback(checks.enter_graceful_shutdown)
        yield arena


def _listen(server: grpc.aio.Server, arena: Arena) -> None:
    host, port = arena.config.server.host, arena.config.server.port
    try:
        arena.address = Address(host, server.add_insecure_port(host_port(host, port)), tls=False)
    except RuntimeError:
        raise InputError(
            f"cannot listen on {printable(host_port(host, port), 300)}: the port is in use, or the"
            " host is not this machine's; choose another with --port or --host"
        ) from None
    arena.local_address = arena.address
    if not is_loopback(host):
        arena.local_address = Address(LOOPBACK, server.add_insecure_port(f"{LOOPBACK}:0"), False)


async def _add_services(server: grpc.aio.Server, arena: Arena) -> health.aio.HealthServicer:
    server.add_generic_rpc_handlers([service(arena).handler() for service in SERVICES])
    names = [service.descriptor.full_name for service in SERVICES]
    checks = health.aio.HealthServicer()
    for name in ("", *names):
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    return checks
