"""A control group for one sandbox, in which the kernel itself holds the total memory.

It is made under this process's own group, and no other is written to. Version 1 allows that to
whoever owns the group. Version 2 allows it only where the group hands the memory controller down.
"""

import re
import shlex
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from time import sleep

from arena.processes.usage import read_small

_TOP = Path("/sys/fs/cgroup")
_HAS_KILLED = re.compile(rb"^oom_kill [1-9]", re.M)
_EMPTYING_TIME, _POLL_INTERVAL = 5.0, 0.002


class MemoryGroup:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._is_old = (folder / "tasks").exists()
        self.members = str(folder / ("tasks" if self._is_old else "cgroup.procs"))
        """A process joins by writing 0 to this file, if the kernel lets it in."""

    @classmethod
    def make(cls, name: str, memory: int) -> "MemoryGroup | None":
        """None where this process may not."""
        if not (own := _own_group()):
            return None
        with suppress(OSError), ExitStack() as undo:
            (own / name).mkdir()
            undo.callback((group := cls(own / name)).remove)
            group._limit(memory)
            undo.pop_all()
            return group
        return None

    @property
    def removal(self) -> str:
        """A shell command, for when this process has died and the sandbox is dying with it."""
        return f"sleep 1; rmdir {shlex.quote(str(self.folder))}"

    def has_overflowed(self) -> bool:
        """Whether the kernel has killed a process to keep the limit."""
        events = "memory.oom_control" if self._is_old else "memory.events"
        return bool(_HAS_KILLED.search(read_small(f"{self.folder}/{events}")))

    def remove(self) -> None:
        """Once its processes have been killed. They take a moment to go."""
        for _ in range(int(_EMPTYING_TIME / _POLL_INTERVAL)):
            with suppress(OSError):
                self.folder.rmdir()
            if not self.folder.exists():
                return
            sleep(_POLL_INTERVAL)

    def _limit(self, memory: int) -> None:
        limit, swap, swapped = "memory.max", "memory.swap.max", 0
        if self._is_old:
            limit, swap, swapped = "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", memory
        (self.folder / limit).write_text(str(memory), "ascii")
        with suppress(OSError):  # not every kernel counts swap
            (self.folder / swap).write_text(str(swapped), "ascii")


@cache
def _own_group() -> Path | None:
    with suppress(OSError):
        groups = Path("/proc/self/cgroup").read_text("utf-8")
        for controller, top in (("memory", _TOP / "memory"), ("", _TOP)):
            if found := re.search(rf"^\d+:{controller}:/(.*)", groups, re.M):
                return own if ((own := top / found[1]) / "cgroup.procs").exists() else None
    return None
