"""A program that is spoken to over pipes, against a clock. It ends with all that it has started."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from math import inf
from time import monotonic, sleep
from typing import IO

from arena.processes.groups import ProcessGroup
from engine import InputError
from engine.text import printable

if sys.platform == "win32":
    from _winapi import PeekNamedPipe
    from msvcrt import get_osfhandle
else:
    from fcntl import ioctl
    from termios import FIONREAD

OUTPUT_LIMIT = 64 * 1024
"""Bytes in a line that it prints."""
LINE_LIMIT = 1_000
"""Lines in a turn. Even blank ones take time to read, which other bots would wait for."""
SET_UP_TIME = 120.0
"""Seconds that the sandbox itself has to start, which no program pays for."""
TICK = 0.05
_POLL_INTERVAL = 0.003
_END_TIME = 5.0
_NOT_FOUND = 127


class MachineFault(InputError):
    """This machine cannot run a bot. That is never the fault of the bot's author."""


class Program:
    """Read and write with the clock running: a call that blocks too long ends with the program.

    `start` is handed the options of its `ProcessGroup`, and pipes its input and output.
    """

    def __init__(self, start: Callable[..., subprocess.Popen[bytes]], last_act: str = ":") -> None:
        self.stopped_for: str | None = None
        """The limit that it passed, other than time, as a phrase that follows "it"."""
        self.timed_out = False
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._allowed, self._charged, self._ticks = inf, 0.0, 0
        self._printed, self._lines = bytearray(), 0
        self._group = ProcessGroup(last_act=last_act)
        with ExitStack() as undo:
            undo.callback(self._group.kill)
            self._process = process = start(**self._group.options)
            self._group.adopt(process.pid)
            undo.pop_all()
        assert process.stdin
        assert process.stdout
        self._input, self.output = process.stdin, process.stdout
        self._threads: list[threading.Thread] = []
        self._start_thread(self._watch)

    def start_clock(self, seconds: float) -> None:
        with self._lock:
            self._allowed, self._charged, self._ticks = seconds, 0.0, 0
        self._lines = 0

    def stop_clock(self) -> float:
        """The seconds charged since `start_clock`."""
        with self._lock:
            self._allowed = inf
            return self._charged

    def write(self, data: bytes) -> None:
        """If it has ended, the next read shows that."""
        with suppress(OSError):
            self._input.write(data)
            self._input.flush()

    def wait_until_read(self, seconds: float) -> None:
        """For it to take all that was written. Only Linux tells, so elsewhere there is no wait."""
        end = monotonic() + seconds
        while sys.platform == "linux" and _in_pipe(self._input) and monotonic() < end:
            if self._process.returncode is not None or _in_pipe(self.output) >= OUTPUT_LIMIT:
                return
            sleep(_POLL_INTERVAL)

    def next_line(self) -> bytes | None:
        """None if its output has ended, or if it is stopped for printing too much."""
        self._lines += 1
        if self._lines > LINE_LIMIT:
            self.stopped_for = f"printed over {LINE_LIMIT:,} lines in one turn"
            return None
        while (end := self._printed.find(b"\n", 0, OUTPUT_LIMIT)) < 0:
            if len(self._printed) >= OUTPUT_LIMIT:
                self.stopped_for = f"printed over {OUTPUT_LIMIT // 1024} KiB at once"
                return None
            if not (data := os.read(self.output.fileno(), OUTPUT_LIMIT)):
                return None
            self._printed += data
        line = bytes(self._printed[:end])
        del self._printed[: end + 1]
        return line

    def lines_so_far(self) -> list[bytes]:
        """The different whole lines that it has printed, without waiting for more."""
        if len(self._printed) < OUTPUT_LIMIT and _in_pipe(self.output):
            self._printed += os.read(self.output.fileno(), OUTPUT_LIMIT)
        *lines, self._printed[:] = bytes(self._printed).split(b"\n")
        return list(dict.fromkeys(lines))

    def close_input(self) -> None:
        with suppress(OSError):
            self._input.close()

    def finish(self, seconds: float) -> int:
        """Close its input, give it so long to end, and return its exit code."""
        self.start_clock(seconds)
        self.close_input()
        return self._process.wait()

    def ending(self, code: int) -> str:
        """Why it ended with that exit code, as a phrase that follows "it"."""
        return self.stopped_for or exit_phrase(code)

    def kill(self) -> None:
        """From any thread. `close` must follow."""
        self._group.kill()

    def close(self) -> None:
        self._closing.set()
        self.kill()
        self._process.wait()
        for thread in self._threads:
            thread.join(_END_TIME)
        self.output.close()
        self.close_input()

    def _start_thread(self, work: Callable[[], None]) -> None:
        self._threads.append(thread := threading.Thread(target=work, name="program", daemon=True))
        thread.start()

    def _watch(self) -> None:
        while not self._closing.wait(TICK):
            self._tick()
            # Once it has ended, a process that it left behind would hold its output open.
            if self.stopped_for or self.timed_out or self._process.poll() is not None:
                self.kill()
                return

    def _tick(self) -> None:
        self.timed_out = self._charge(TICK)

    def _charge(self, cost: float) -> bool:
        """Count a tick, and say whether time is up. Ticks stand still with this process."""
        with self._lock:
            self._ticks += 1
            if self._allowed < inf and self._ticks > 1:  # the first began before this move
                self._charged += cost
            return self._charged > self._allowed


def exit_phrase(code: int) -> str:
    """How a program ended, to follow "it"."""
    missing = ", which means that a program was not found" * (code == _NOT_FOUND)
    return f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}{missing}"


def fault_of(words: Sequence[str], seconds: float = 60) -> str:
    """What one of our own commands says if it fails; empty if it works."""
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        return printable(str(error), 200)
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return printable(said or f"exit code {done.returncode}", 200) if done.returncode else ""


def output_of(*words: str) -> str:
    """Empty if there is no such program."""
    try:
        return subprocess.run(words, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _in_pipe(pipe: IO[bytes]) -> int:
    """Bytes that have been written to it, and not yet read."""
    count = 0
    with suppress(OSError):
        if sys.platform == "win32":
            count = int(PeekNamedPipe(get_osfhandle(pipe.fileno()))[0])
        else:
            count = int.from_bytes(ioctl(pipe, FIONREAD, bytes(4)), sys.byteorder)
    return count
