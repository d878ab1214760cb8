"""What a process and all its descendants are using, read from Linux's /proc."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Fields of /proc/PID/stat, counted from the one after the name.
_STATE, _PARENT, _TIMES, _THREADS, _PAGES = 0, 1, slice(11, 15), 17, 21


@dataclass(frozen=True)
class Usage:
    cpu: float
    """Seconds, since it started."""
    memory: int
    threads: int


class UsageMeter:
    """Make it before the process starts, and then add that to `members`."""

    def __init__(self) -> None:
        self.members: set[int] = set()
        self._others = _alive()

    def usage(self, memory_limit: int) -> Usage | None:
        """None on a system that does not tell. Memory is exact only where it passes the limit."""
        if sys.platform != "linux":
            return None
        self._find_members()
        rows = {pid: row for pid in self.members if (row := _stat(f"/proc/{pid}"))}
        resident = {pid: int(row[_PAGES]) * os.sysconf("SC_PAGE_SIZE") for pid, row in rows.items()}
        if (memory := sum(resident.values())) > memory_limit:
            memory = sum(_own_share(pid, size) for pid, size in resident.items())
        ticks = sum(int(ticks) for row in rows.values() for ticks in row[_TIMES])
        threads = sum(int(row[_THREADS]) for row in rows.values())
        return Usage(ticks / os.sysconf("SC_CLK_TCK"), memory, threads)

    def wants_to_run(self) -> bool:
        """Whether any thread is running, or is waiting for a core or for the disk."""
        for pid in self.members:
            with suppress(OSError):
                for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208 (Path is slower)
                    if _stat(f"/proc/{pid}/task/{thread}")[:1] in ([b"R"], [b"D"]):
                        return True
        return False

    def _find_members(self) -> None:
        alive = _alive()
        new = alive - self.members - self._others
        parents = {pid: int(row[_PARENT]) for pid in new if (row := _stat(f"/proc/{pid}"))}
        members = self.members & alive
        while children := {pid for pid in parents.keys() - members if parents[pid] in members}:
            members |= children
        self.members, self._others = members, alive - members


def _own_share(pid: int, resident: int) -> int:
    """Its memory, with each page divided among the processes that share it. It is slow to read."""
    try:
        found = re.search(rb"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_bytes(), re.M)
    except OSError:
        found = None
    # A process may hide its share, and gains nothing by that.
    return int(found[1]) * 1024 if found else resident


def _alive() -> set[int]:
    names = os.listdir("/proc") if sys.platform == "linux" else []  # noqa: PTH208
    return {int(name) for name in names if name.isdigit()}


def _stat(folder: str) -> list[bytes]:
    """Empty if the process has gone."""
    try:
        with open(f"{folder}/stat", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(2048).rpartition(b")")[2].split()
    except OSError:
        return []
