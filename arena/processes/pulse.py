"""Tells a parent when a child's event loop is held up. Both ends are here.

It is for a child that carries bots' moves: time lost in there is the arena's, and no bot's.
"""

import asyncio
from math import inf
from time import monotonic

from arena.processes.child import Child
from arena.referee.clock import BEAT, ArenaTime

LONGEST_STALL = 60.0
"""Seconds of silence that are excused. A child that has hung must not hold matches for ever."""


class Heart:
    """The child's end. Make it on the event loop, in a child that was started with `answers`."""

    def __init__(self) -> None:
        self._time = ArenaTime(monotonic())
        self._beating = asyncio.create_task(self._beat())

    def now(self) -> float:
        """Stands still while the loop is held up."""
        return self._time.now(monotonic())

    async def _beat(self) -> None:
        while True:
            self._time = self._time.beat(monotonic())
            print(flush=True)
            await asyncio.sleep(BEAT)


class Pulse:
    """The parent's end. It outlasts a child that is started again."""

    def __init__(self) -> None:
        self._due = inf
        self._following: asyncio.Task[None] | None = None

    def follow(self, child: Child) -> Child:
        self._following = asyncio.create_task(self._follow(child))
        return child

    def is_overdue(self) -> bool:
        return 0 < monotonic() - self._due < LONGEST_STALL

    async def _follow(self, child: Child) -> None:
        while await child.answer():
            self._due = monotonic() + 2 * BEAT
        self._due = inf
