"""A program running in a sandbox, and the thread that holds it to its limits.

Its clock counts the CPU time that it uses and the time that it sleeps, but not the time that it
waits for a core. So a busy machine costs it nothing. Where usage cannot be read, as in a
container, the clock counts all time.
"""

import os
import secrets
import shlex
import shutil
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

from arena.processes.groups import ProcessGroup
from arena.processes.sandbox import MB, Isolation, Sandbox
from arena.processes.usage import Usage, UsageMeter

LOG_LIMIT = 16_000
"""Bytes kept of what it prints: half from the start and half from the end."""
TICK = 0.05
_OVERLOAD = 50  # a tick costs at least this share of itself, so that every wait ends
_END_TIME = 5.0
_NOT_FOUND = 127


class CappedLog:
    """The start and the end of a stream of any length."""

    def __init__(self) -> None:
        self._start, self._end, self._size = b"", b"", 0

    def add(self, data: bytes) -> None:
        half, self._size = LOG_LIMIT // 2, self._size + len(data)
        room = half - len(self._start)
        self._start, self._end = self._start + data[:room], (self._end + data[room:])[-half:]

    def text(self) -> str:
        lost = self._size - len(self._start) - len(self._end)
        gap = f"\n[{lost:,} bytes are left out here]\n".encode() if lost else b""
        return (self._start + gap + self._end).decode(errors="replace")


class Confined:
    """Read and write with the clock running: a call that blocks too long ends with the program.

    With no sandbox it still runs in a copy of its folder, unless `in_place`.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        words: Sequence[str],
        folder: Path,
        start_in: str,
        log: CappedLog,
        in_place: bool = False,
    ) -> None:
        self.stopped_for: str | None = None
        """The limit that it passed, other than time, as a phrase that follows "it"."""
        self.timed_out = False
        self._sandbox, self._name = sandbox, f"card-arena-{secrets.token_hex(8)}"
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._allowed, self._charged, self._ticks = inf, 0.0, 0
        self._meter = UsageMeter()
        with ExitStack() as undo:
            if sandbox.isolation is Isolation.NONE and not in_place:
                copy = TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
                folder = Path(shutil.copytree(folder, undo.enter_context(copy), dirs_exist_ok=True))
            self._group = group = ProcessGroup(last_act=shlex.join(sandbox.removal(self._name)))
            undo.callback(group.kill)
            self._process = process = sandbox.start(words, folder, self._name, start_in, group)
            self._undo = undo.pop_all()
        assert process.stdin
        assert process.stdout
        self._input, self.output = process.stdin, process.stdout
        self._meter.members.add(process.pid)
        self._threads = [
            threading.Thread(target=self._keep_log, args=[log], name="log", daemon=True),
            threading.Thread(target=self._watch, name="limits", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def start_clock(self, seconds: float) -> None:
        with self._lock:
            self._allowed, self._charged, self._ticks = seconds, 0.0, 0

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
        missing = ", which means that a program was not found" * (code == _NOT_FOUND)
        return self.stopped_for or f"ended with exit code {code}{missing}"

    def close(self) -> None:
        """End it, and all that it has started."""
        self._closing.set()
        self._kill()
        self._process.wait()
        for thread in self._threads:
            thread.join(_END_TIME)
        with self._undo, self.output, suppress(OSError):
            self._input.close()

    def _keep_log(self, log: CappedLog) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while data := os.read(stream.fileno(), 1 << 16):
                log.add(data)
                if len(data) < 1 << 15:
                    sleep(0.002)  # lets small writes gather, which costs far less

    def _watch(self) -> None:
        before, limits = Usage(0.0, 0, 0), self._sandbox.limits
        while not self._closing.wait(TICK):
            now = None if self._sandbox.is_container else self._meter.usage()
            if now and now.memory > limits.memory:
                self.stopped_for = f"used more than {limits.memory // MB:,} MB of memory"
            elif now and now.threads > limits.processes:
                self.stopped_for = f"started more than {limits.processes} processes and threads"
            elif self._charge(now.cpu - before.cpu if now else None):
                self.timed_out = True
                self._ask_where_it_is()
            before = now or before
            if self.stopped_for or self.timed_out:
                self._kill()
                return

    def _charge(self, cpu: float | None) -> bool:
        """Count a tick, and say whether time is up. Ticks stand still with this process."""
        with self._lock:
            self._ticks += 1
            if self._allowed == inf or self._ticks == 1:  # the first began before this move
                return False
            is_asleep = cpu is None or not self._meter.wants_to_run()
            self._charged += max(cpu or 0.0, TICK if is_asleep else TICK / _OVERLOAD)
            return self._charged > self._allowed

    def _ask_where_it_is(self) -> None:
        """A Python bot answers this signal with its stack. Other programs ignore it."""
        if sys.platform == "linux" and not self._sandbox.is_container:
            for pid in self._meter.members:
                with suppress(OSError):
                    os.kill(pid, signal.SIGWINCH)
            sleep(TICK)

    def _kill(self) -> None:
        if self._process.returncode is None:
            self._sandbox.remove(self._name)
        self._group.kill()
