"""How many decisions a second the whole arena makes, with its ladder flat out."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from time import monotonic, process_time

from arena.lab.arenas.local_arena import local_arena, start_local_bot, wait_for_bots
from arena.sdk.loading.sources import Source
from arena.server.matches.participants import OpenMatch
from arena.settings.config import Config, LadderSettings, Limits
from arena.storage.accounts.registry import BotKind
from engine import InputError
from engine.text import quote
from sample_bots.random_play import RandomPlay

WARM_UP = 2.0
SHORTEST, LONGEST = 15.0, 120.0
"""Seconds, if no length is given. Between them it counts until the first matches are all stored."""


class QuickRandom(RandomPlay):
    """The usual load. It is spared forced moves, so each decision that is counted is a choice."""

    skip_forced_moves = True


USUAL_BOT = f"{__name__}:{QuickRandom.__name__}"


@dataclass(frozen=True)
class Load:
    pool: str
    bot: Source
    connections: int
    """Each is a bot in a process of its own."""
    matches: int
    """At once."""


@dataclass(frozen=True)
class Speed:
    decisions_per_second: float
    decisions: int
    seconds: float
    matches_stored: int
    deals_forfeited: int
    arena_cpu_us: float
    """Microseconds of the referee process's CPU time for each decision."""
    deals_per_second: float


def _counts(table: OpenMatch) -> Counter[str]:
    match = table.match
    return Counter(decisions=match.decisions, deals=len(match.deals), forfeits=match.forfeits)


async def measure(
    load: Load, seconds: float | None, progress: Callable[[float], None] = lambda elapsed: None
) -> Speed:
    """Play rated matches under the pool's usual clock, and count for `seconds` after a warm-up."""
    config = Config(
        ladder=LadderSettings(settled_every=0, house_alone=True),
        limits=Limits(matches=load.matches, matches_a_bot=load.matches),
    ).with_opened_games()
    pool = config.pool(load.pool)
    seats = pool.terms.setup.players
    if load.connections < seats:
        raise InputError(f"{load.pool} has {seats} seats; give at least that many connections")
    async with local_arena(config=config) as arena:
        capacity = ceil(load.matches * seats / load.connections)
        players = [
            await start_local_bot(arena, pool.name, f"bench-{n}", load.bot, capacity, BotKind.HOUSE)
            for n in range(1, load.connections + 1)
        ]
        if await wait_for_bots(arena, players):
            raise InputError(f"bot {quote(load.bot.text)} did not connect")
        arena.ladder.paused = False
        shortest, longest = seconds or SHORTEST, seconds or LONGEST
        await asyncio.sleep(min(WARM_UP, shortest))
        stored, playing = Counter[str](), arena.open_matches.by_id.values()
        arena.open_matches.on_result.append(lambda t, _: stored.update(_counts(t), matches=1))
        began, cpu, before = monotonic(), process_time(), sum(map(_counts, playing), Counter[str]())
        while (elapsed := monotonic() - began) < (
            shortest if stored["matches"] >= load.matches else longest
        ):
            progress(elapsed)
            await asyncio.sleep(min(0.25, longest - elapsed))
        cpu, after = process_time() - cpu, sum(map(_counts, playing), stored)
        made = after["decisions"] - before["decisions"]
        return Speed(
            decisions_per_second=made / elapsed,
            decisions=made,
            seconds=elapsed,
            matches_stored=stored["matches"],
            deals_forfeited=after["forfeits"],
            arena_cpu_us=cpu / max(made, 1) * 1e6,
            deals_per_second=(after["deals"] - before["deals"]) / elapsed,
        )
