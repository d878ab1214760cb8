"""Plays a series in a local arena, for bots that speak gRPC themselves.

Such a bot is one process that may remember cards, so no deal is repeated: the seed is not used.
"""

import asyncio
from collections.abc import Generator
from contextlib import AsyncExitStack
from dataclasses import replace

from arena.lab.arenas.local_arena import OpenTable, friendly_matches, with_notes
from arena.lab.in_process import Conduct
from arena.lab.playing import JobResult, MatchJob, Series
from arena.sdk.loading.sources import Source
from engine import InputError


def wired(series: Series) -> Generator[JobResult, None, None]:
    """`Workers` for bots that are given as text: one match at a time, on a running clock."""
    sources = {entry.name: entry.bot for entry in series.entries if isinstance(entry.bot, Source)}
    arena = friendly_matches([*sources.values()], series.terms.setup.game)
    started = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            open_table = runner.run(started.enter_async_context(arena))
            for job in series.jobs():
                yield runner.run(_play(job, [*sources], open_table))
        finally:
            runner.run(started.aclose())


async def _play(job: MatchJob, names: list[str], open_table: OpenTable) -> JobResult:
    table = open_table([names.index(entry.name) for entry in job.lineup], job.terms)
    match = await with_notes(table)
    if match.void_reason:
        raise InputError(match.void_reason)
    named = zip(match.entrants, job.lineup, strict=True)
    entrants = tuple(replace(entrant, bot=entry.name) for entrant, entry in named)
    conduct = (Conduct(s.moves, s.total_ms / 1000, s.slowest_ms / 1000) for s in table.match.states)
    return JobResult(replace(match, entrants=entrants), tuple(conduct))
