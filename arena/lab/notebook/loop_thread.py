"""An event loop on a thread of its own. A cell runs inside a loop, and loops do not nest."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_CLOSE_TIMEOUT = 3.0  # seconds; a bot that never awaits cannot be cancelled


class LoopThread:
    def __init__(self) -> None:
        # Jupyter's usual kind of loop on Windows cannot start a `cmd:` bot's program.
        if sys.platform == "win32":
            self._loop = asyncio.ProactorEventLoop()
        else:
            self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="bot loop", daemon=True)
        self._thread.start()

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return self.start(work).result()

    def call(self, action: Callable[[], object]) -> None:
        """Have the loop do something, unless it has closed."""
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(action)

    def close(self) -> None:
        """Cancel whatever is still running."""
        self.call(self._closing.set)
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSE_TIMEOUT)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())


def loop_for_this_thread() -> asyncio.Runner | LoopThread:
    """What can run a coroutine to its end from here: on this thread, unless a loop has it."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.Runner()
    return LoopThread()
