"""Starts an arena on a data folder and a port, and stops it again."""

import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import grpc

from arena.files.text import write_private
from arena.processes.child import allow_many_files, collect_garbage_seldom
from arena.protocol.network.channels import LOOPBACK, SERVER_OPTIONS, Address, is_loopback
from arena.protocol.network.servers import bind, grpc_server, name_for_others
from arena.server.app import Arena
from arena.server.endless import endless_loops_broken
from arena.server.rpc.service import Service
from arena.server.rpc.services.accounts import AccountService
from arena.server.rpc.services.admin import AdminService
from arena.server.rpc.services.operations import OperationsService
from arena.server.rpc.services.play import PlayService, RunnerService
from arena.server.rpc.services.ratings import RankingService, RatingAdminService
from arena.server.rpc.services.site import SiteService
from arena.server.rpc.services.standard import standard_services
from arena.server.rpc.services.tournaments import TournamentService
from arena.server.rpc.services.uploads import UploadService
from arena.settings.config import Config, Limits, Listening
from arena.storage.accounts.admin_token import ADDRESS_FILE
from arena.storage.store import Store
from engine import InputError
from engine.text import printable

SERVICES: tuple[type[Service], ...] = (
    PlayService,
    AccountService,
    AdminService,
    RankingService,
    OperationsService,
    RatingAdminService,
    RunnerService,
    SiteService,
    TournamentService,
    UploadService,
)

_CLOSE_TIMEOUT = 1.0
# While the writer thread rates a match, the event loop waits for the GIL no longer than this.
_SWITCH_INTERVAL = 0.001


@asynccontextmanager
async def running(
    folder: Path, config: Config, hosted_only: bool = False, clock: Callable[[], float] = time.time
) -> AsyncIterator[Arena]:
    """An arena that takes calls until the block ends. Matches still open then are void.

    With `hosted_only`, the folder's unfinished tournaments stand still unless they are hosted, and
    so do its schedule and its news.
    """
    sys.setswitchinterval(_SWITCH_INTERVAL)
    allow_many_files()
    collect_garbage_seldom()
    async with AsyncExitStack() as started:
        started.enter_context(endless_loops_broken())
        store = Store(folder)
        started.callback(store.close)
        arena = Arena(config, store, hosted_only, clock)
        server = grpc_server(_server_options(config.limits))
        arena.address, arena.local_address = _listen(server, config.server)
        services = [*(service(arena) for service in SERVICES), *standard_services(arena, SERVICES)]
        server.add_generic_rpc_handlers([service.handler() for service in services])
        started.push_async_callback(server.stop, _CLOSE_TIMEOUT)
        started.push_async_callback(arena.stop)
        await arena.start()
        await server.start()
        # There `arena admin --data` finds the arena.
        write_private(path := store.folder / ADDRESS_FILE, f"{arena.local_address}\n")
        started.callback(path.unlink, missing_ok=True)
        yield arena


def _server_options(limits: Limits) -> list[tuple[str, Any]]:
    silent_ms = round(1000 * limits.silent_seconds)
    return [
        *SERVER_OPTIONS,
        ("grpc.max_receive_message_length", limits.message_bytes),
        ("grpc.max_concurrent_streams", limits.streams_a_connection),
        ("grpc.max_allowed_incoming_connections", limits.connections),
        ("grpc.server_handshake_timeout_ms", silent_ms),
        ("grpc.max_connection_idle_ms", silent_ms),
    ]


def _listen(server: grpc.aio.Server, settings: Listening) -> tuple[Address, Address]:
    """Open the port. Returns its address, and one on loopback without TLS, which may be it."""
    host = settings.host
    files = (settings.certificate, settings.key) if settings.certificate and settings.key else None
    if not (files or is_loopback(host) or settings.insecure):
        raise InputError(
            f"serving on {printable(host, 300)} without TLS would show every token to the network;"
            " set certificate and key under [server] in arena.toml, or add --insecure"
        )
    port = bind(server, host, settings.port, files, "--port or --host")
    public = Address(name_for_others(host), port, tls=bool(files))
    if is_loopback(host) and not public.tls:
        return public, public
    return public, Address(LOOPBACK, server.add_insecure_port(f"{LOOPBACK}:0"), tls=False)
