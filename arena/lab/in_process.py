"""A bot that plays in this process, with no connection between it and the referee."""

import asyncio
import random
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from time import perf_counter
from zlib import crc32

from arena.lab.entries import NEIGHBOURS, LocalBot
from arena.lab.notebook.loop_thread import LoopThread, loop_for_this_thread
from arena.lab.watchdog import Hung, Watchdog
from arena.referee import messages as m
from arena.sdk.seat import BotFactory, Fault, Reply, Seat


@dataclass(slots=True)
class Conduct:
    """What a record leaves out because it differs from run to run, or is private."""

    moves: int = 0
    seconds: float = 0.0
    slowest: float = 0.0
    traceback: str | None = None
    """Of the first exception that the bot raised."""

    def add(self, other: "Conduct") -> None:
        self.moves += other.moves
        self.seconds += other.seconds
        self.slowest = max(self.slowest, other.slowest)
        self.traceback = self.traceback or other.traceback


class InProcessSeat:
    """A `Seat` whose answer is waited for on the caller's own stack, where a debugger sees it."""

    def __init__(
        self,
        entry: LocalBot,
        factory: BotFactory,
        contribution: str,
        strict: bool = False,
        watchdog: Watchdog | None = None,
    ) -> None:
        self.hung = ""
        """Once it is set, the bot is not called again, and this is why it forfeits."""
        self._watchdog, self._contribution = watchdog, contribution
        self.conduct = Conduct()
        self.name, self._folder, self._strict = entry.name, entry.folder, strict
        self._seat = Seat(factory, contribution, self._report)
        self._runner: asyncio.Runner | LoopThread | None = None  # until an `async` method needs it

    def hear(self, message: m.ToBot) -> Reply:
        if not self.hung:
            try:
                if self._watchdog:
                    return self._watchdog.call(self._ask, message)
                return self._ask(message)
            except Hung as error:
                self.hung = f"it hung, with {error}"
                self._report(error)
        if isinstance(message, m.Turn):
            return m.Failure(message.match_id, message.turn_id, self.hung)
        if isinstance(message, m.Offer):
            return m.Ready(message.match_id, self._contribution)
        return None

    def _ask(self, message: m.ToBot) -> Reply:
        NEIGHBOURS.enter(self._folder)
        began = perf_counter()
        reply = self._seat.hear(message)
        if type(reply) is not m.Move and isinstance(reply, Coroutine):
            self._runner = self._runner or loop_for_this_thread()
            reply = self._runner.run(reply)
        if type(message) is m.Turn:
            seconds, conduct = perf_counter() - began, self.conduct
            conduct.moves += 1
            conduct.seconds += seconds
            if seconds > conduct.slowest:
                conduct.slowest = seconds
        return reply

    def close(self) -> None:
        if self._runner:
            self._runner.close()

    def _report(self, error: BaseException) -> None:
        if self._strict or isinstance(error, BdbQuit):
            raise error
        # A program's fault has no Python frames worth showing, and its incident says it all.
        if not self.conduct.traceback and not isinstance(error, Fault):
            own = error.__traceback__.tb_next if error.__traceback__ else None
            self.conduct.traceback = "".join(traceback.format_exception(type(error), error, own))


def seed_chance(seed: str) -> None:
    """Seed the shared generators that bots draw from: `random`, and numpy's if it is in use."""
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(crc32(seed.encode()))
    random.seed(seed)


@contextmanager
def chance_restored() -> Iterator[None]:
    """Leave the shared generators as the caller had them."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        if numpy := sys.modules.get("numpy"):
            undo.callback(numpy.random.set_state, numpy.random.get_state())
        yield
