"""An event loop whose clock jumps to the next timer, and whose threads are make-believe."""

import asyncio
import random
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from typing import Any, TypeVar
from unittest.mock import patch

from arena.competition.ratings import ranking
from arena.server.matches import open_matches
from arena.storage import store
from arena.storage.ratings import rebuilds
from arena.storage.store import Store

T = TypeVar("T")

EPOCH = 1_900_000_000.0
BEAT = 0.25
"""Coarser than the real heartbeat, which would take most of the run."""
_WORK_TIMES = (0.001, 0.001, 0.001, 0.01, 0.1)


class VirtualLoop(asyncio.BaseEventLoop):
    def __init__(self, rng: random.Random) -> None:
        super().__init__()
        self._now, self._rng, self._selector = 0.0, rng, self
        self._free_at: defaultdict[object, float] = defaultdict(float)

    def time(self) -> float:
        return self._now

    def select(self, timeout: float | None) -> list[object]:
        assert timeout is not None, "every task waits, and nothing will wake one"
        self._now += timeout
        return []

    def run_in_executor(
        self, executor: object, work: Callable[..., T], *args: object
    ) -> asyncio.Future[T]:
        """Each executor works in order. As with a thread, the outcome is heard of a bit later."""
        future: asyncio.Future[T] = self.create_future()

        def tell(setter: Callable[[Any], None], outcome: object) -> None:
            if not future.cancelled():
                setter(outcome)

        def begin() -> None:
            if not future.cancelled():
                try:
                    self.call_at(ends, tell, future.set_result, work(*args))
                except Exception as error:
                    self.call_at(ends, tell, future.set_exception, error)

        begins = max(self._now, self._free_at[executor]) + 1e-4
        ends = self._free_at[executor] = begins + self._rng.choice(_WORK_TIMES)
        self.call_at(begins, begin)
        return future

    def _process_events(self, events: object) -> None:
        """There are no sockets to have any."""

    def _write_to_self(self) -> None:
        """No other thread wakes the loop."""


async def _read(opened: Store, query: Callable[..., T], *args: object, **kwargs: object) -> T:
    """On the one connection. A new one must parse the schema, and here no thread needs its own."""

    def run() -> T:
        with opened.reader.atomic():
            return query(opened.reader, *args, **kwargs)

    return await asyncio.get_running_loop().run_in_executor(opened._readers, run)


def simulate(seed: int, main: Callable[[random.Random], Coroutine[Any, Any, T]]) -> T:
    """Run `main` with the clock, and all the arena's chance, fixed by the seed."""
    loop, chance = VirtualLoop(random.Random(f"{seed} threads")), random.Random(f"{seed} arena")
    with ExitStack() as patches:
        for target, name, value in (
            (time, "time", lambda: EPOCH + loop.time()),
            (secrets, "token_hex", lambda size=32: chance.randbytes(size).hex()),
            (open_matches, "BEAT", BEAT),
            (rebuilds, "TAIL", 1_000_000),  # so that no rebuild needs a child process
            (Store, "read", _read),
            (store, "check_known", lambda *_: None),  # every run starts from this release's schema
            (store, "migrate", lambda _: None),
            (
                ranking,
                "_draw_ranks",
                lambda ratings: [[1]] * len(ratings),
            ),  # no check reads a range
        ):
            patches.enter_context(patch.object(target, name, value))
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(main(random.Random(f"{seed} world")))
