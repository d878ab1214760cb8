"""Long reads for callers, shared out so that one who asks for much slows only itself."""

import asyncio
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from time import thread_time
from typing import TypeVar

from sqlite_utils import Database

from arena.queries.reader import Caller
from arena.server.tasks import steady_time, to_its_end
from arena.storage.store import Store

T = TypeVar("T")

SHARE = 0.05
AT_ONCE = 1.0
"""One caller's reads may use this share of a core, or so many CPU seconds after a quiet spell."""


@dataclass
class _Queue:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    callers: int = 0
    paid_at: float = 0.0
    """When the time that its reads have taken will have been earned back."""


class FairReads:
    """Each caller's reads run one at a time. Their threads share the referee's interpreter."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queues: dict[Hashable, _Queue] = {}

    async def run(self, caller: Caller, kind: str, query: Callable[[Database], T]) -> T:
        """`Store.read`, when it is the caller's turn."""
        if caller.is_staff:
            return await self._store.read(query)
        # Visitors may share an address, so one kind of call does not hold up their others.
        key = caller.owner.id if caller.owner else (caller.network, kind)
        queue = self._queues.setdefault(key, _Queue())

        def timed(db: Database) -> T:
            # Charged on the thread, so that hanging up does not make a read free.
            began = thread_time()
            try:
                return query(db)
            finally:
                queue.paid_at += (thread_time() - began) / SHARE

        queue.callers += 1
        try:
            async with queue.turn:
                await asyncio.sleep(queue.paid_at - AT_ONCE / SHARE - steady_time())
                queue.paid_at = max(queue.paid_at, steady_time())
                # A thread cannot be stopped, so a caller that hangs up keeps its turn until it has.
                return await to_its_end(self._store.read(timed))
        finally:
            queue.callers -= 1
            self._forget_the_idle()

    def _forget_the_idle(self) -> None:
        now = steady_time()
        for key in [k for k, q in self._queues.items() if not q.callers and q.paid_at <= now]:
            del self._queues[key]
