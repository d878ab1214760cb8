"""Starts an arena on a data folder and a port, and stops it again."""

import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from arena.processes.child import allow_many_files, collect_garbage_seldom
from arena.protocol.network.servers import grpc_server
from arena.server.app import Arena
from arena.server.endless import endless_loops_broken
from arena.server.rpc.ports import listen, published, server_options
from arena.server.rpc.service import Service
from arena.server.rpc.services.accounts import AccountService
from arena.server.rpc.services.admin import AdminService
from arena.server.rpc.services.operations import OperationsService
from arena.server.rpc.services.play import PlayService
from arena.server.rpc.services.rankings import RankingService
from arena.server.rpc.services.rating_admin import RatingAdminService
from arena.server.rpc.services.runners import RunnerService
from arena.server.rpc.services.site import SiteService
from arena.server.rpc.services.standard import standard_services
from arena.server.rpc.services.tournaments import TournamentService
from arena.server.rpc.services.uploads import UploadService
from arena.settings.config import Config
from arena.storage.store import Store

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
        server = grpc_server(server_options(config.limits))
        arena.address, arena.local_address = listen(server, config.server)
        services = [*(service(arena) for service in SERVICES), *standard_services(arena, SERVICES)]
        server.add_generic_rpc_handlers([service.handler() for service in services])
        started.push_async_callback(server.stop, _CLOSE_TIMEOUT)
        started.push_async_callback(arena.stop)
        await arena.start()
        await server.start()
        started.enter_context(published(arena))
        yield arena
