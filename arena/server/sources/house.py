"""House bots: the samples, each in a process of its own, entered in every pool."""

from functools import partial

from arena.processes.child import keep_running
from arena.sdk.bot_process import start_bot
from arena.sdk.loading.sources import Source
from arena.server.app import Arena
from arena.server.matches.participants import Player
from arena.server.tasks import log
from arena.storage.accounts.registry import BotKind, NameTaken


async def start_house_bots(arena: Arena) -> None:
    """Enter and start those that the settings name. They stop with the arena."""
    house = arena.config.house
    for name in house.bots:
        tokens: dict[Player, str] = {}
        for pool in arena.config.all_pools:
            try:
                player, token = await arena.enter_own(pool, name, BotKind.HOUSE, name)
                tokens[player] = token
            except NameTaken:
                log.warning("house bot %s stays out of %s, where its name is taken", name, pool)
        source, own = Source.parse(name), [*tokens.values()]
        start = partial(start_bot, name, source, arena.local_address, own, house.matches_at_once)
        if tokens:
            lose = partial(_lose, arena, [*tokens])
            arena.tasks.start(keep_running(f"house bot {name}", start, lose))


def _lose(arena: Arena, players: list[Player]) -> None:
    for player in players:
        arena.lobby.exited(player)
