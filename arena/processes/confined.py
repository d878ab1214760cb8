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
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any

from arena.processes.programs import TICK, MachineFault, Program, fault_of
from arena.processes.sandbox import MB, Isolation, Sandbox
from arena.processes.usage import Usage, UsageMeter
from engine.text import printable

LOG_LIMIT = 16_000
"""Bytes kept of what it prints: half from the start and half from the end."""
SET_UP_TIME = 120.0
"""Seconds that the sandbox itself has to start, which no program pays for."""
_OVERLOAD = 50  # a tick costs at least this share of itself, so that every wait ends
_KILLED = 137  # as a container reports it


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

    def last_words(self) -> str:
        """Its end, on one line."""
        return printable(" ".join(self.text().split())[-300:], 300)


class Confined(Program):
    """Raises `MachineFault` if the sandbox does not start.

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
        self._sandbox, self._log, self._copy = sandbox, log, ExitStack()
        self._meter, self._used = UsageMeter(), Usage(0.0, 0, 0)
        if sandbox.isolation is Isolation.NONE and not in_place:
            copy = TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
            folder = Path(
                shutil.copytree(folder, self._copy.enter_context(copy), dirs_exist_ok=True)
            )
        name = f"card-arena-{secrets.token_hex(8)}"
        # A container would outlive the command that started it.
        self._removal = [sandbox.isolation, "rm", "--force", name] if sandbox.is_container else []

        def start(**options: Any) -> Popen[bytes]:
            process = sandbox.start(words, folder, name, start_in, **options)
            self._meter.members.add(process.pid)
            return process

        try:
            super().__init__(start, shlex.join(self._removal) or ":")
        except OSError as error:
            self._copy.close()
            raise MachineFault(f"this machine cannot start a bot: {error}") from None
        self._start_thread(self._keep_log)
        self.start_clock(SET_UP_TIME)
        if sandbox.isolation is not Isolation.NONE and not os.read(self.output.fileno(), 1):
            self.close()
            raise MachineFault(
                f"the sandbox ({sandbox.isolation}) did not start: {log.last_words()}"
            )
        self.stop_clock()

    def wait_until_read(self, seconds: float) -> None:
        if not self._sandbox.is_container:  # whose engine takes it all at once
            super().wait_until_read(seconds)

    def ending(self, code: int) -> str:
        is_killed = self._sandbox.is_container and code == _KILLED and not self.timed_out
        return self._too_much_memory if is_killed and not self.stopped_for else super().ending(code)

    def kill(self) -> None:
        if self._removal and self._process.returncode is None:
            fault_of(self._removal)
        super().kill()

    def close(self) -> None:
        with self._copy:
            super().close()

    @property
    def _too_much_memory(self) -> str:
        return f"used more than {self._sandbox.limits.memory // MB:,} MB of memory"

    def _keep_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while data := os.read(stream.fileno(), 1 << 16):
                self._log.add(data)
                if len(data) < 1 << 15:
                    sleep(0.002)  # lets small writes gather, which costs far less

    def _tick(self) -> None:
        before, limits = self._used, self._sandbox.limits
        if self._sandbox.is_container or not (now := self._meter.usage(limits.memory)):
            super()._tick()
            return
        self._used = now

        def cost() -> float:
            return max(
                now.cpu - before.cpu, TICK / _OVERLOAD if self._meter.wants_to_run() else TICK
            )

        # One reading can count pages twice, while processes that share them start or end.
        if min(before.memory, now.memory) > limits.memory:
            self.stopped_for = self._too_much_memory
        elif now.threads > limits.processes:
            self.stopped_for = f"started more than {limits.processes} processes and threads"
        elif self._charge(cost):
            self.timed_out = True
            self._ask_where_it_is()

    def _ask_where_it_is(self) -> None:
        """A Python bot answers this signal with its stack. Other programs ignore it."""
        if sys.platform == "linux":
            for pid in self._meter.members:
                with suppress(OSError):
                    os.kill(pid, signal.SIGWINCH)
            sleep(TICK)
