"""Breaks into an endless loop in a game's file, which runs on the event loop and would stop it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType

from engine import GameFault
from engine.rules_file import LOADED

LONGEST_CALL = 5.0
"""Seconds of CPU time between looks, so a call may last up to twice as long."""


@contextmanager
def endless_loops_broken() -> Iterator[None]:
    """A call that is under way at two looks in a row raises `GameFault`. Not on Windows."""
    seen: list[FrameType] = []

    def look(_: int, frame: FrameType | None) -> None:
        files = {game.file for game in LOADED.values()}
        own = [each for each, _ in walk_stack(frame) if each.f_code.co_filename in files]
        is_stuck, seen[:] = own and own[-1:] == seen, own[-1:]
        if is_stuck:
            why = f"it has run for over {LONGEST_CALL:g} s; is there an endless loop?"
            raise GameFault(own[0].f_code.co_filename, own[0].f_lineno, why)

    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGPROF, look)
    signal.setitimer(signal.ITIMER_PROF, LONGEST_CALL, LONGEST_CALL)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
