"""A program running in a sandbox, and the thread that holds it to its limits.

Its clock counts the CPU time that it uses and the time that it sleeps, but not the time that it
waits for a core. So a busy machine costs it nothing. Where usage cannot be read, as off Linux or in
a virtual machine's container, the clock counts all time. Off the clock it is kept from working.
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
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep

from arena.processes.cgroups import MemoryGroup
from arena.processes.containers import first_process
from arena.processes.programs import SET_UP_TIME, TICK, MachineFault, Program, fault_of
from arena.processes.reins import Reins
from arena.processes.sandbox import MB, Isolation, Sandbox
from arena.processes.usage import Usage, UsageMeter
from engine.text import printable

LOG_LIMIT = 16_000
"""Bytes kept of what it prints: half from the start and half from the end."""
_OVERLOAD = 50  # a tick costs at least this share of itself, so that every wait ends
_KILLED = 137  # as a container reports it
_SETTLING_TIME = 1.0
_HEADROOM = 32 * MB  # for /dev/shm, and the kernel's own records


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

    With no sandbox it still runs in a copy of its folder, unless `in_place`. If the words
    only call `main` of a Python module, `warm` may name that and others, as for `Sandbox.start`.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        words: Sequence[str],
        folder: Path,
        start_in: str,
        log: CappedLog,
        in_place: bool = False,
        warm: tuple[str, ...] = (),
    ) -> None:
        self._sandbox, self._log, self._undo = sandbox, log, ExitStack()
        self._meter, self._used = UsageMeter(), Usage(0.0, 0, 0)
        self._reins, self._measuring = Reins(self._meter), threading.Lock()
        if sandbox.isolation is Isolation.NONE and not in_place:
            copy = TemporaryDirectory(prefix="arena-", ignore_cleanup_errors=True)
            folder = Path(
                shutil.copytree(folder, self._undo.enter_context(copy), dirs_exist_ok=True)
            )
        name = f"card-arena-{secrets.token_hex(8)}"
        # A container would outlive the command that started it.
        self._removal = [sandbox.isolation, "rm", "--force", name] if sandbox.is_container else []
        last_act, cgroup, self._cgroup = shlex.join(self._removal) or ":", "", None
        if sandbox.isolation is Isolation.BUBBLEWRAP:
            total = sandbox.limits.memory + sum(sandbox.disks(folder).values()) + _HEADROOM
            self._cgroup = MemoryGroup.make(name, total)
        if self._cgroup:
            last_act, cgroup = self._cgroup.removal, self._cgroup.members
            self._undo.callback(self._cgroup.remove)
        try:
            super().__init__(
                partial(sandbox.start, words, folder, name, start_in, cgroup, warm), last_act
            )
        except OSError as error:
            self._undo.close()
            raise MachineFault(f"this machine cannot start a bot: {error}") from None
        self._start_thread(self._keep_log)
        if not sandbox.is_container:
            self._follow(self._process.pid)
        self.start_clock(SET_UP_TIME)
        # None of the program's code runs before this newline, so it cannot bring this fault about.
        if sandbox.isolation is not Isolation.NONE and not os.read(self.output.fileno(), 1):
            self.close()
            raise MachineFault(
                f"the sandbox ({sandbox.isolation}) did not start: {log.last_words()}"
            )
        super().stop_clock()
        if sandbox.is_container and (pid := first_process(sandbox.isolation, name)):
            self._follow(pid, relay=self._process.pid)

    def start_clock(self, seconds: float) -> None:
        self._set_turn(True)
        super().start_clock(seconds)

    def stop_clock(self) -> float:
        self._set_turn(False)
        return super().stop_clock()

    def wait_until_read(self, seconds: float) -> None:
        """Its start-up ends there, or a moment later if it is still at work."""
        if self._sandbox.is_container:  # whose engine takes it all at once
            return
        end = monotonic() + seconds
        super().wait_until_read(seconds)
        end = min(end, monotonic() + _SETTLING_TIME)
        while self._meter.running() and monotonic() < end:
            sleep(TICK / 10)
        self._set_turn(False)

    def ending(self, code: int) -> str:
        is_killed = self._sandbox.is_container and code == _KILLED and not self.timed_out
        is_too_big = is_killed or self._has_overflowed()
        return (
            self._too_much_memory if is_too_big and not self.stopped_for else super().ending(code)
        )

    def kill(self) -> None:
        if self._removal and self._process.returncode is None:
            fault_of(self._removal)
        super().kill()

    def close(self) -> None:
        with self._undo:
            if self._has_overflowed():
                self.stopped_for = self.stopped_for or self._too_much_memory
            super().close()

    @property
    def _too_much_memory(self) -> str:
        return f"used more than {self._sandbox.limits.memory // MB:,} MB of memory"

    def _has_overflowed(self) -> bool:
        return bool(self._cgroup and self._cgroup.has_overflowed())

    def _follow(self, pid: int, relay: int | None = None) -> None:
        with self._measuring:
            self._meter.follow(pid, relay)

    def _set_turn(self, may_run: bool) -> None:
        with self._measuring:
            self._reins.set_turn(may_run)

    def _keep_log(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while data := os.read(stream.fileno(), 1 << 16):
                self._log.add(data)
                sleep(0.002)  # small writes gather, and a flood takes little of this process

    def _tick(self) -> None:
        before, limits = self._used, self._sandbox.limits
        with self._measuring:
            is_waiting_its_turn = self._meter.has_rested() and not self._reins.may_run
            if is_waiting_its_turn and before.memory <= limits.memory:
                self._reins.tick(0.0, 0)  # nothing has changed, as for most of a runner's seats
                return
            if not (now := self._meter.usage(limits.memory)):
                super()._tick()
                return
            self._used, cpu, running = now, now.cpu - before.cpu, now.running
            is_waiting = running or self._reins.is_holding or self._meter.is_relaying()
            if self._sandbox.isolation is not Isolation.NONE:
                self._reins.tick(cpu, running)
        # One reading can count pages twice, while processes that share them start or end.
        if min(before.memory, now.memory) > limits.memory or self._has_overflowed():
            self.stopped_for = self._too_much_memory
        elif now.threads > limits.processes:
            self.stopped_for = f"started more than {limits.processes} processes and threads"
        elif self._reins.has_broken_free:
            self.stopped_for = "went on computing out of turn, though it had been stopped"
        elif self._charge(max(cpu, TICK / _OVERLOAD if is_waiting else TICK)):
            self.timed_out = True
            self._ask_where_it_is()

    def _ask_where_it_is(self) -> None:
        """A Python bot answers this signal with its stack. Other programs ignore it."""
        if sys.platform == "linux":
            for pid in self._meter.members:
                with suppress(OSError):
                    os.kill(pid, signal.SIGWINCH)
                    os.kill(pid, signal.SIGCONT)
            sleep(TICK)
