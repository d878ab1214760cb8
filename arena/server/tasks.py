"""Work that goes on in the background."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

from arena.storage import audit_log

T = TypeVar("T")

log = logging.getLogger("arena.server")


class Tasks:
    """Keeps tasks alive and logs their failures. Unlike in a `TaskGroup`, one fails alone."""

    def __init__(self) -> None:
        self._running: dict[asyncio.Task[Any], None] = {}  # in the order of their starts

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """What it does is the arena's own act, whoever's call has led to it."""
        context = copy_context()
        context.run(audit_log.actor.set, audit_log.ARENA)
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None), context=context)
        self._running[task] = None
        task.add_done_callback(self._ended)
        return task

    async def finish(self) -> None:
        """Wait for those that are running now."""
        if self._running:
            await asyncio.wait(self._running)

    async def cancel(self) -> None:
        """End them all, and wait while they clean up."""
        for task in self._running:
            task.cancel()
        await self.finish()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        del self._running[task]
        if not task.cancelled() and (error := task.exception()):
            log.error("%s failed", task.get_name(), exc_info=error)


def steady_time() -> float:
    """The event loop's clock, in seconds. It never goes back."""
    return asyncio.get_running_loop().time()


async def to_its_end(work: Awaitable[T]) -> T:
    """Await `work`. If the caller is cancelled, that takes effect only once the work is done."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    finally:
        if not task.done():
            await task  # an error of its own takes the place of the cancellation, and so is seen


async def wait_until(event: asyncio.Event, timeout: float) -> None:
    """Wait for an event, for at most `timeout` seconds."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await event.wait()
