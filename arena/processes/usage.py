"""What a process and all its descendants are using, read from Linux's /proc."""

import os
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

# Fields of /proc/PID/stat, counted from the one after the name.
_STATE, _PARENT, _GROUP, _TIMES, _THREADS, _PAGES = 0, 1, 2, slice(11, 15), 17, 21
_BUSY = b"R", b"D"
_LIST_EVERY = 10  # looks, since a process has its number a moment before it is listed


@dataclass(frozen=True)
class Usage:
    cpu: float
    """Seconds, since it started."""
    memory: int
    threads: int
    running: int = 0


class UsageMeter:
    """Make it before the process starts, and then have it `follow` that."""

    def __init__(self) -> None:
        self.members: set[int] = set()
        self.groups: set[int] = set()
        """Their process groups at the last `usage`, less the one that they were started in."""
        self._others = _alive()
        self._relays: set[int] = set()
        self._looks, self._clocks = 0, list[int]()
        self._outer_group, self._newest = 0, b""

    def follow(self, pid: int, relay: int | None = None) -> None:
        """A container's input and output pass through `relay`, and through its own parent."""
        if row := _stat(f"/proc/{pid}"):
            self.members, self._newest = {pid}, b""
            self._relays = {relay, int(row[_PARENT])} if relay else set()
            self._outer_group = int(row[_GROUP]) if int(row[_GROUP]) != pid else 0

    def usage(self, memory_limit: int) -> Usage | None:
        """None if there is none to read. Memory is exact only where it passes the limit."""
        if sys.platform != "linux" or not self.members:
            return None
        rows = self._rows()
        if self._may_have_grown() or len(rows) < len(self.members):
            self._find_members()
            rows = self._rows()
        self.groups = {int(row[_GROUP]) for row in rows.values()} - {0, self._outer_group}
        resident = {pid: int(row[_PAGES]) * os.sysconf("SC_PAGE_SIZE") for pid, row in rows.items()}
        if (memory := sum(resident.values())) > memory_limit:
            memory = sum(_own_share(pid, size) for pid, size in resident.items())
        ticks = sum(int(ticks) for row in rows.values() for ticks in row[_TIMES])
        threads = sum(int(row[_THREADS]) for row in rows.values())
        running = sum(
            row[_STATE] in _BUSY if row[_THREADS] == b"1" else _running(pid)
            for pid, row in rows.items()
        )
        return Usage(ticks / os.sysconf("SC_CLK_TCK"), memory, threads, running)

    def has_rested(self) -> bool:
        """Whether none has run since this was last asked, and no full look is due.

        It is far quicker than `usage`, and must be asked before each.
        """
        before, self._clocks = self._clocks, []
        self._looks += 1
        if sys.platform == "linux":
            with suppress(OSError):  # each number is that of a process's CPU clock
                self._clocks = [time.clock_gettime_ns(~pid << 3 | 2) for pid in self.members]
        return bool(before) and before == self._clocks and self._looks % _LIST_EVERY != 0

    def running(self) -> int:
        """How many threads are running, or are waiting for a core or for the disk."""
        return sum(map(_running, self.members))

    def is_relaying(self) -> bool:
        return any(map(_running, self._relays))

    def _rows(self) -> dict[int, list[bytes]]:
        return {pid: row for pid in self.members if (row := _stat(f"/proc/{pid}"))}

    def _may_have_grown(self) -> bool:
        """Listing every process is slow, and needless if the system has started none."""
        before, self._newest = self._newest, read_small("/proc/loadavg").rpartition(b" ")[2]
        return before != self._newest or self._looks % _LIST_EVERY == 0

    def _find_members(self) -> None:
        alive = _alive()
        new = alive - self.members - self._others
        parents = {pid: int(row[_PARENT]) for pid in new if (row := _stat(f"/proc/{pid}"))}
        members = self.members & alive
        while children := {pid for pid in parents.keys() - members if parents[pid] in members}:
            members |= children
        self.members, self._others = members, alive - members


def _running(pid: int) -> int:
    try:
        threads = os.listdir(f"/proc/{pid}/task")  # noqa: PTH208 (Path is slower)
    except OSError:
        return 0
    rows = (_stat(f"/proc/{pid}/task/{thread}") for thread in threads)
    return sum(row[_STATE] in _BUSY for row in rows if row)


def _own_share(pid: int, resident: int) -> int:
    """Its memory, with each page divided among the processes that share it. It is slow to read."""
    found = re.search(rb"^Pss: +(\d+)", read_small(f"/proc/{pid}/smaps_rollup"), re.M)
    # A process may hide its share, and gains nothing by that.
    return int(found[1]) * 1024 if found else resident


def _alive() -> set[int]:
    names = os.listdir("/proc") if sys.platform == "linux" else []  # noqa: PTH208
    return {int(name) for name in names if name.isdigit()}


def _stat(folder: str) -> list[bytes]:
    """Empty if the process has gone."""
    return read_small(f"{folder}/stat").rpartition(b")")[2].split()


def read_small(path: str) -> bytes:
    """One of the kernel's files. Empty if it has gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY)  # `open` takes twice as long, in every tick
        try:
            return os.read(descriptor, 2048)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
