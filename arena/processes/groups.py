"""The one way to start a process apart from this one, and to end it with all that it starts."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

if sys.platform == "win32":
    from arena.processes.windows import START_FLAGS, ProcessTree


class ProcessGroup:
    """Start a process with `options`, `adopt` it, and `kill` it in the end. Ctrl-C misses it.

    If `guarded`, it also ends when this process does, however that ends. The shell command
    `last_act` is run first.
    """

    def __init__(self, guarded: bool = True, last_act: str = ":") -> None:
        self.options: dict[str, Any] = {"start_new_session": True}
        self._guard: subprocess.Popen[bytes] | None = None
        self._members: Any = None
        if sys.platform == "win32":
            self.options = {"creationflags": START_FLAGS}
        elif guarded:
            # The group's first member kills it when its input closes.
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", f"trap '' HUP TERM; read line; {last_act}; kill -KILL 0"],
                stdin=subprocess.PIPE,
                process_group=0,
            )
            self.options, self._members = {"process_group": self._guard.pid}, self._guard.pid

    def adopt(self, pid: int) -> None:
        if sys.platform == "win32":
            self._members = ProcessTree(pid)
        elif not self._guard:
            self._members = pid

    def kill(self) -> None:
        members, self._members = self._members, None
        if not members:
            return
        if sys.platform == "win32":
            members.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(members, signal.SIGKILL)
            if self._guard:
                self._guard.communicate()
