"""Breaks into a bot that has hung in this process, so that the run can go on without it."""

import _thread
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from types import FrameType
from typing import Any, TypeVar

_TICK = 0.25
_LAST_RESORT = 10.0
"""Seconds after which a bot that cannot be broken into ends its worker."""

if sys.platform == "win32":
    _SIGNAL = signal.SIGBREAK
else:
    _SIGNAL = signal.SIGVTALRM

A = TypeVar("A")
R = TypeVar("R")


class Hung(BaseException):
    """Raised inside a bot. It is no `Exception`, so that the bot's own handlers let it pass."""


class Watchdog:
    """Raises `Hung` in a `call` that lasts `limit` seconds, while it is `watching`.

    It counts ticks, so that a machine that was asleep does not blame the bot. A thread counts those
    of the clock. A timer counts those of the CPU, for code that lets no other thread run.
    """

    def __init__(self, limit: float, may_exit: bool = False) -> None:
        self.limit, self._may_exit = limit, may_exit
        self._calls = 0
        self._overdue = -1  # the call that the thread has found too long
        self._cpu_call, self._cpu_ticks, self._cpu_since = -1, 0, 0.0
        self._raised_in = -1

    def call(self, method: Callable[[A], R], argument: A) -> R:
        self._calls += 1
        try:
            return method(argument)
        except Hung:
            sys.settrace(None)
            raise
        finally:
            self._calls += 1  # so the count is odd only during a call

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Only the main thread takes signals. In any other, this does nothing."""
        with ExitStack() as undo:
            if threading.current_thread() is threading.main_thread():
                usual = signal.signal(_SIGNAL, self._on_signal)
                if usual in (None, signal.SIG_DFL) and sys.platform != "win32":
                    usual = signal.SIG_IGN  # or a tick that is on its way would end the process
                undo.callback(signal.signal, _SIGNAL, usual)
                if sys.platform != "win32":
                    signal.setitimer(signal.ITIMER_VIRTUAL, _TICK, _TICK)
                    undo.callback(signal.setitimer, signal.ITIMER_VIRTUAL, 0)
                done = threading.Event()
                thread = threading.Thread(target=self._watch, args=(done,), daemon=True)
                thread.start()
                undo.callback(thread.join)
                undo.callback(done.set)
            yield

    def _watch(self, done: threading.Event) -> None:
        player, seen, ticks = threading.main_thread().ident or 0, 0, 0
        while not done.wait(_TICK):
            seen, ticks = self._calls, ticks + 1 if self._calls == seen and seen % 2 else 0
            if self._may_exit and ticks * _TICK >= self.limit + _LAST_RESORT:
                print("A bot has hung, and cannot be interrupted. It is at:", file=sys.stderr)
                traceback.print_stack(sys._current_frames()[player], limit=3)
                sys.stderr.flush()
                os._exit(1)
            if ticks * _TICK >= self.limit:
                self._overdue = seen
                if sys.platform == "win32":
                    _thread.interrupt_main(_SIGNAL)
                else:
                    signal.pthread_kill(player, _SIGNAL)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._cpu_call != self._calls:
            self._cpu_call, self._cpu_ticks, self._cpu_since = self._calls, 0, monotonic()
        self._cpu_ticks += 1  # several busy threads make these come faster than the clock
        spent = min(self._cpu_ticks * _TICK, monotonic() - self._cpu_since)
        overdue = self._overdue == self._calls or spent >= self.limit
        if not overdue or sys.gettrace() not in (None, _ignore):  # a debugger may wait for ever
            return
        inside = []
        while frame and frame.f_code is not Watchdog.call.__code__:
            inside.append(frame)
            frame = frame.f_back
        if not (frame and inside):
            return

        def again(frame: FrameType, event: str, argument: object) -> Any:
            """A bot that catches everything gets it once more, inside its `except`."""
            if event == "line":
                raise hung
            return again

        hung = Hung(f"no answer for {self.limit:g} s")
        if self._raised_in == self._calls:
            for own in inside:
                own.f_trace = again
            sys.settrace(_ignore)
        self._raised_in = self._calls
        raise hung


def _ignore(frame: FrameType, event: str, argument: object) -> None:
    return None
