"""Keeps a child process running."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from time import monotonic

from arena.processes.child import Child

log = logging.getLogger("arena.server")

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60.0


async def keep_running(
    name: str, start: Callable[[], Awaitable[Child]], on_exit: Callable[[], None] = lambda: None
) -> None:
    """Start a child again whenever it ends, more slowly if it keeps ending. Cancel to stop it."""
    wait = _FIRST_WAIT
    while True:
        began, child = monotonic(), await start()
        try:
            code = await child.wait()
        finally:
            await child.stop()
        on_exit()
        wait = _FIRST_WAIT if monotonic() - began > _LONGEST_WAIT else min(2 * wait, _LONGEST_WAIT)
        log.warning("%s ended with exit code %d; it starts again in %g s", name, code, wait)
        await asyncio.sleep(wait)
