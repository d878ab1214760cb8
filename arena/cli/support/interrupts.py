"""Runs a command's `async` work, so that Ctrl-C and SIGTERM end it cleanly."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")

INTERRUPTED = 130
STUCK = 2.0
"""Seconds that an interrupt may go unheeded before the next ends the process on the spot."""
_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    _SIGNALS.append(signal.SIGBREAK)  # Ctrl-Break, which is how one program asks another to finish


def run(work: Coroutine[Any, Any, T]) -> T:
    """An interrupt cancels the work, which cleans up undisturbed, and the command exits 130."""

    async def guarded() -> T:
        task = asyncio.current_task()
        assert task
        if sys.platform == "win32":
            # The loop's socket may refuse a signal's wake-up byte. `_stay_awake` makes up for it.
            signal.set_wakeup_fd(signal.set_wakeup_fd(-1), warn_on_full_buffer=False)
        with _interrupts_call(lambda: task.cancelling() or task.cancel()):
            return await work

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise SystemExit(INTERRUPTED) from None


@contextmanager
def first_interrupt(action: Callable[[], object]) -> Iterator[None]:
    """Inside `run`: the first interrupt calls `action`, and only the second cancels."""
    usual = {number: signal.getsignal(number) for number in _SIGNALS}

    def once() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)
        action()

    with _interrupts_call(once):
        yield


@contextmanager
def _interrupts_call(action: Callable[[], object]) -> Iterator[None]:
    # Not `loop.add_signal_handler`, which Windows lacks.
    loop = asyncio.get_running_loop()
    unheeded: list[float] = []

    def heed() -> None:
        unheeded.clear()
        action()

    def interrupted(*_: object) -> None:
        unheeded.append(now := monotonic())
        if now - unheeded[0] > STUCK:  # as when an `async` bot holds the loop and never awaits
            os._exit(INTERRUPTED)
        loop.call_soon_threadsafe(heed)

    before = {number: signal.signal(number, interrupted) for number in _SIGNALS}
    # A signal may land on one of gRPC's threads, which would leave the loop asleep.
    waking = loop.create_task(_stay_awake())
    try:
        yield
    finally:
        waking.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)


async def _stay_awake() -> None:
    while True:  # noqa: ASYNC110
        await asyncio.sleep(0.25)
