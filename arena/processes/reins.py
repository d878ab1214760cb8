"""Keeps a sandbox to its share of the processor: one core in its turn, and none out of it.

A program that only waits between its turns is never signalled, so that costs nothing. One that is
once seen working then is stopped at the end of every later turn.
"""

import os
import signal
import sys
from contextlib import suppress
from math import log
from time import monotonic

from arena.processes.usage import UsageMeter

_SLACK = 0.05  # seconds of CPU time, which is read in hundredths for each process
_MOST_STOLEN = 0.5
_FEW_THREADS = 3  # as Java has at work while it compiles
_WEIGHT_OF_A_STEP, _NICEST = 1.25, 19  # of niceness, to Linux's scheduler


class Reins:
    """Not for two threads at once. At first the program may run, since it has to start."""

    def __init__(self, meter: UsageMeter) -> None:
        self._meter, self._stopped = meter, set[int]()
        self.may_run, self._is_restless = True, False
        self._idle_ticks, self._ticked = 0, monotonic()
        self._debt = self._stolen = 0.0

    @property
    def is_holding(self) -> bool:
        return bool(self._stopped)

    @property
    def has_broken_free(self) -> bool:
        """Whether it goes on working though stopped, as it can by having itself sent SIGCONT."""
        return self._stolen > _MOST_STOLEN

    def set_turn(self, may_run: bool) -> None:
        self.may_run, self._idle_ticks = may_run, 0
        self._apply()

    def tick(self, cpu: float, running: int) -> None:
        """`cpu` is the seconds that it has used since the last, and `running` its busy threads."""
        before, self._ticked = self._ticked, monotonic()
        self._debt = max(0.0, self._debt + cpu - (self._ticked - before))
        if not self.may_run:
            out_of_turn = max(0.0, cpu) if self._idle_ticks else 0.0
            self._stolen += out_of_turn * self.is_holding
            self._is_restless |= bool(running or out_of_turn)
            self._idle_ticks += 1
        if running > _FEW_THREADS:
            self._weigh_as_one(running)
        self._apply()

    def _apply(self) -> None:
        if sys.platform == "win32":
            return
        if self._debt > _SLACK or (self._is_restless and not self.may_run):
            self._stopped |= _signal(self._meter.groups, signal.SIGSTOP)
        elif self._stopped:
            _signal(self._stopped, signal.SIGCONT)
            self._stopped = set()

    def _weigh_as_one(self, running: int) -> None:
        """Many threads would crowd out another program's one, even within a tick."""
        if sys.platform == "linux":
            niceness = os.getpriority(os.PRIO_PROCESS, 0) + round(log(running, _WEIGHT_OF_A_STEP))
            for group in self._meter.groups:
                with suppress(OSError):
                    if os.getpriority(os.PRIO_PGRP, group) < min(niceness, _NICEST):
                        os.setpriority(os.PRIO_PGRP, group, niceness)


def _signal(groups: set[int], number: int) -> set[int]:
    """Those that it reached. Docker's processes are another user's."""
    reached = set[int]()
    if sys.platform != "win32":
        for group in groups:
            with suppress(OSError):
                os.killpg(group, number)
                reached.add(group)
    return reached
