"""Plays a series in a local arena, for bots that speak gRPC themselves.

Such a bot is one process that may remember cards, so no deal is repeated: the seed is not used.
"""

import asyncio
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace

from arena.lab.arenas.local_arena import local_arena, start_local_bots
from arena.lab.in_process import Conduct
from arena.lab.playing import JobResult, Series
from arena.sdk.loading.sources import Source
from arena.server.matches.participants import MatchRequest
from arena.storage.matches.match_log import Purpose
from engine import InputError


def wired(series: Series) -> Generator[JobResult, None, None]:
    """`Workers` for any form of `BOT`: one match at a time, on a running clock."""
    outcomes: asyncio.Queue[JobResult] = asyncio.Queue()

    async def next_outcome() -> JobResult:
        getting = asyncio.create_task(outcomes.get())
        await asyncio.wait([getting, playing], return_when=asyncio.FIRST_COMPLETED)
        if playing.done():
            playing.result()
        return await getting

    async def stop() -> None:
        playing.cancel()
        with suppress(asyncio.CancelledError):
            await playing

    with asyncio.Runner() as runner:
        playing = runner.get_loop().create_task(_play(series, outcomes))
        try:
            for _ in series.jobs():
                yield runner.run(next_outcome())
                outcomes.task_done()
        finally:
            runner.run(stop())


async def _play(series: Series, outcomes: asyncio.Queue[JobResult]) -> None:
    sources = {entry.name: entry.bot for entry in series.entries if isinstance(entry.bot, Source)}
    if len(sources) < len(series.entries):
        raise InputError("a class cannot be started in a process of its own; give its file")
    async with local_arena() as arena:
        pool = arena.config.pool(series.terms.setup.game.name).name
        started = await start_local_bots(arena, pool, list(sources.values()))
        players = dict(zip(sources, started, strict=True))
        for job in series.jobs():
            participants = tuple(players[entry.name] for entry in job.lineup)
            table = arena.open_matches.open(
                MatchRequest(pool, job.terms, participants, Purpose.FRIENDLY)
            )
            match = await table.result()
            if match.void_reason:
                raise InputError(match.void_reason)
            named = zip(match.entrants, job.lineup, strict=True)
            entrants = tuple(replace(entrant, bot=entry.name) for entrant, entry in named)
            conduct = tuple(
                Conduct(state.moves, state.total_ms / 1000, state.slowest_ms / 1000)
                for state in table.match.states
            )
            outcomes.put_nowait(
                JobResult(
                    replace(match, entrants=entrants, notes=tuple(table.match.notes.kept)), conduct
                )
            )
            await outcomes.join()  # the next match may not be wanted
