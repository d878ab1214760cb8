"""The demo: the house bots play a rated round robin in each game's own pool.
An arena that is served goes on with a small championship."""

import asyncio
from collections.abc import Callable
from itertools import count

from arena.competition.formats.plan import Format
from arena.competition.formats.tournament import Order, TournamentState
from arena.server.app import Arena
from arena.server.sources.house import start_house_bots
from arena.settings.config import Config, Pool
from arena.settings.tournament_file import Entry, TournamentSettings
from arena.storage import tournaments
from arena.storage.tournaments import TournamentSummary, summary_of
from engine import game_names

BOTS = ("random", "high", "low", "counter")
ROUNDS = 16
"""Enough that luck all but never puts `random` above `low` or `counter`."""
_POLL_INTERVAL = 0.1
CHAMPIONSHIP = {
    "name": "Demo championship",
    "game": "handmaiden",
    "seats": 2,
    "deals": 6,
    "seeding": "rating",
    "entrants": BOTS,
    "stages": [
        {"name": "League", "format": "round-robin", "advance": 4},
        {"name": "Play-offs", "format": "double-elimination", "advance": 2},
        {"name": "Final", "format": "race", "max_deals": 120},
    ],
}


def demo_config(config: Config) -> Config:
    """The settings, with the demo's bots in the house, and a ladder that they play on alone."""
    house = config.house.model_copy(
        update={"bots": (*dict.fromkeys(BOTS + (config.house.bots or ())),)}
    )
    ladder = config.ladder.model_copy(update={"house_alone": True})
    return config.model_copy(update={"house": house, "ladder": ladder})


async def play_demo(
    arena: Arena, on_progress: Callable[[TournamentSummary], None]
) -> list[TournamentSummary]:
    """Start the house bots, and play until each game's tournament has ended."""
    await start_house_bots(arena)
    pools = [arena.config.pool(game) for game in game_names()]
    return await asyncio.gather(*(_play(arena, pool, on_progress) for pool in pools))


async def begin_championship(arena: Arena) -> None:
    """Have the house bots start it, unless this folder has it already."""
    settings = TournamentSettings.model_validate(CHAMPIONSHIP)
    if not tournaments.find(arena.store.reader, settings.name, as_organiser=True):
        await arena.tournaments.create(settings)


async def _play(
    arena: Arena, pool: Pool, on_progress: Callable[[TournamentSummary], None]
) -> TournamentSummary:
    settings = TournamentSettings.model_validate(
        {
            "name": _name(arena, pool),
            "pool": pool.name,
            "format": Format.ROUND_ROBIN,
            "rounds": ROUNDS,
            "rated": True,
            "entrants": [Entry(bot=bot) for bot in BOTS],
        }
    )
    id = await arena.tournaments.create(settings, or_continue=True)
    if summary_of(arena.store.reader, id).state is TournamentState.PAUSED:
        await arena.tournaments.steer(id, Order.RESUME)
    async with arena.tournaments.hosting(id):
        while not (summary := summary_of(arena.store.reader, id)).state.ended:
            on_progress(summary)
            await asyncio.sleep(_POLL_INTERVAL)
    on_progress(summary)
    return summary


def _name(arena: Arena, pool: Pool) -> str:
    """That of a demo that was cut short, or else the first that is free."""
    for number in count(1):
        name = f"{pool.terms.setup.game.title} demo {number}"
        found = tournaments.find(arena.store.reader, name, as_organiser=True)
        if found is None or not found.state.ended:
            break
    return name
