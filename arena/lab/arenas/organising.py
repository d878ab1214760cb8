"""The organiser's end of a tournament: an arena to call, and the local entrants' processes.

An arena of one's own is called over gRPC too, so `--data` and `--server` share all of this.
"""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from arena.client.arena_client import ArenaClient
from arena.client.target import Target
from arena.competition.names import name_key
from arena.lab.arenas.local_arena import local_arena
from arena.processes.programs import MachineFault
from arena.protocol.errors import Refusal
from arena.sdk.bot_process import start_bot, why_ended
from arena.sdk.loading.sources import Source
from arena.sdk.seat import BotFactory
from arena.server.sources.house import origin_of
from arena.server.tasks import Tasks
from arena.settings.config import Config
from arena.settings.drafts import settings_to_json
from arena.settings.tournament_file import TournamentSettings
from arena.storage.accounts.admin_token import ensure_admin_token
from arena.storage.ratings import rebuilds
from arena.storage.store import open_reader
from arena.v1 import tournaments_pb2 as pb


def running_arena(
    target: Target, may_be_new: bool = False, then_rebuild: bool = False
) -> AbstractContextManager[ArenaClient]:
    """For a change. On a stopped folder an arena opens for the block, and plays only if hosted."""
    if not (target.data and target.is_stopped):
        return target.connect("admin")
    if not may_be_new:
        open_reader(target.data).close()
    return own_arena(target.data, Config.of_folder(target.data), then_rebuild)


@contextmanager
def own_arena(
    folder: Path | None, config: Config, then_rebuild: bool = False
) -> Iterator[ArenaClient]:
    """An arena in a thread, with no house bots. It can finish any rebuild before it stops."""
    opened: Future[ArenaClient] = Future()
    rebuild_first: Future[bool] = Future()

    async def serve() -> None:
        async with local_arena(folder, config.without_house_bots()) as arena:
            token = (await ensure_admin_token(arena.store)).read_text().strip()
            opened.set_result(ArenaClient(arena.local_address, token))
            if await asyncio.wrap_future(rebuild_first):
                for rebuild in rebuilds.pending(arena.store.reader):
                    await arena.rebuilder.done(rebuild.pool)

    with ThreadPoolExecutor(1, "arena") as thread:
        served, succeeded = thread.submit(asyncio.run, serve()), False
        try:
            either: list[Future[Any]] = [opened, served]
            wait(either, return_when=FIRST_COMPLETED)
            if opened.done():
                with opened.result() as client:
                    yield client
                succeeded = True
        finally:
            rebuild_first.set_result(then_rebuild and succeeded)
    served.result()


def create(
    client: ArenaClient,
    settings: TournamentSettings,
    sources: Mapping[str, Source],
    or_continue: bool = False,
) -> pb.Tournament:
    request = pb.CreateTournamentRequest(
        settings_json=settings_to_json(settings), sources=origins(sources), or_continue=or_continue
    )
    return client.tournaments.CreateTournament(request).tournament


async def host(
    client: ArenaClient,
    name: str,
    sources: Mapping[str, Source],
    matches_at_once: int,
    on_progress: Callable[[pb.Progress], None],
    sandboxed: Mapping[str, BotFactory] | None = None,
) -> None:
    """Run the local entrants, each in a process of its own, until the tournament has ended.

    If it is cut short, as when a sandbox fails, it closes the client.
    """
    request = pb.HostTournamentRequest(
        tournament=name, sources=origins(sources), matches_at_once=matches_at_once
    )
    by_key = {name_key(bot): source for bot, source in sources.items()}
    factories = {name_key(bot): factory for bot, factory in (sandboxed or {}).items()}
    replies, bots = client.tournaments.HostTournament(request), Tasks()
    fault: asyncio.Future[MachineFault] = asyncio.Future()

    async def run_bot(bot: str, token: str) -> None:
        key = name_key(bot)
        child = await start_bot(bot, by_key[key], client.address, [token], 1, factories.get(key))
        try:
            cause = await why_ended(child)
        except MachineFault as error:
            if not fault.done():
                fault.set_result(error)
            client.close()
            await asyncio.Future()  # it is stopped with the others
        finally:
            await child.stop()
        with suppress(Refusal):  # the arena then waits for it, as for any absent bot
            ended = pb.ReportExitRequest(tournament=name, bot=bot, cause=cause)
            await asyncio.to_thread(client.tournaments.ReportExit, ended)

    try:
        while reply := await asyncio.to_thread(next, replies, None):
            for bot, token in reply.tokens.items():
                bots.start(run_bot(bot, token))
            on_progress(reply.progress)
    except BaseException:
        client.close()  # first, so that the arena voids the open matches
        if fault.done():
            why = f"{fault.result()}. Nobody forfeits, and the same command goes on from there"
            raise MachineFault(why) from None
        raise
    finally:
        await bots.cancel()


def origins(sources: Mapping[str, Source]) -> dict[str, str]:
    return {bot: origin_of(source) for bot, source in sources.items()}
