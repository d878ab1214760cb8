"""An arena of one's own, with each bot in a process of its own, over real gRPC."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.competition.names import check_name, distinct_names
from arena.processes.child import Child
from arena.referee.results import MatchRecord
from arena.referee.terms import Terms
from arena.sdk.bot_process import start_bot
from arena.sdk.loading.sources import Source
from arena.server.app import Arena
from arena.server.matches.participants import MatchRequest, OpenMatch, Player
from arena.server.serving import running
from arena.server.sources.house import origin_of
from arena.server.tasks import wait_until
from arena.settings.config import Config, Listening
from arena.storage.accounts.registry import BotKind
from arena.storage.matches.match_log import Purpose
from engine import BaseGame, InputError
from engine.text import quote

START_TIME = 60.0
"""Seconds that a local bot has to load and connect."""

OpenTable = Callable[[Iterable[int], Terms], OpenMatch]
"""Offers an unrated match to the bots at these positions."""


@asynccontextmanager
async def local_arena(
    folder: Path | None = None, config: Config | None = None
) -> AsyncIterator[Arena]:
    """An arena on a free loopback port, its ladder paused. With no folder it keeps nothing."""
    with ExitStack() as temporary:
        folder = folder or Path(temporary.enter_context(TemporaryDirectory(prefix="arena-")))
        config = (config or Config.of_folder(folder)).with_opened_games()
        config = config.model_copy(update={"server": Listening(port=0)})
        async with running(folder, config, hosted_only=True) as arena:
            arena.ladder.paused = True
            yield arena


async def start_local_bot(
    arena: Arena,
    pool: str,
    name: str,
    source: Source,
    matches_at_once: int = 1,
    kind: BotKind = BotKind.LOCAL,
) -> Player:
    """Enter a bot and start its process, which stops with the arena. See `wait_for_bots`."""
    origin = origin_of(source)
    player, token = await arena.enter_own(pool, check_name(name, "bot name"), kind, origin)
    player.gone = False
    child = await start_bot(name, source, arena.local_address, [token], matches_at_once)
    arena.tasks.start(_watch(arena, player, child))
    await asyncio.sleep(0)  # a task that is cancelled before it begins would not clean up
    return player


async def wait_for_bots(arena: Arena, players: Iterable[Player]) -> list[Player]:
    """Wait until each is online or has ended. Returns those that are not online."""
    players, settled = list(players), asyncio.Event()

    def check(_: object = None) -> None:
        if all(player.transport or player.gone for player in players):
            settled.set()

    check()
    arena.lobby.on_change.append(check)
    try:
        await wait_until(settled, START_TIME)
    finally:
        arena.lobby.on_change.remove(check)
    return [player for player in players if not player.transport]


@asynccontextmanager
async def friendly_matches(sources: Sequence[Source], game: BaseGame) -> AsyncIterator[OpenTable]:
    """An arena in which these bots are online under their own names. Raises if one is not."""
    async with local_arena() as arena:
        pool, names = arena.config.pool(game.name).name, distinct_names(s.name for s in sources)
        players = [
            await start_local_bot(arena, pool, name, source)
            for name, source in zip(names, sources, strict=True)
        ]
        for player in await wait_for_bots(arena, players):
            what = "ended before it connected" if player.gone else "did not connect in time"
            raise InputError(f"bot {quote(sources[players.index(player)].text)} {what}")
        yield lambda lineup, terms: arena.open_matches.open(
            MatchRequest(pool, terms, tuple(players[i] for i in lineup), Purpose.FRIENDLY)
        )


async def with_notes(table: OpenMatch) -> MatchRecord:
    """Wait for a match's record. Here all of its bots are the user's own."""
    return replace(await table.result(), notes=tuple(table.match.notes.kept))


async def _watch(arena: Arena, player: Player, child: Child) -> None:
    try:
        await child.wait()
        arena.lobby.exited(player)
    finally:
        await child.stop()
