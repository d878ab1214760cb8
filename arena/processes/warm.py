"""Sandboxes forked from a Python that has already started, which is most of a short match's cost.

`forking.py` is that Python.
"""

import json
import os
import socket
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from threading import Thread
from typing import Any

from arena.processes.programs import SET_UP_TIME

_KILLED = -9


class WarmPython:
    """It ends with this process, or soon after its last fork."""

    def __init__(self, words: Sequence[str], pipes: Sequence[int]) -> None:
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        weakref.finalize(self, self.requests.close)
        with theirs:  # its `sys.stdout` must be made for a pipe, since each fork's is one
            ends: dict[str, Any] = {"stdin": theirs, "stdout": PIPE, "stderr": STDOUT}
            self.process = Popen(words, pass_fds=pipes, env={}, process_group=0, **ends)
        Thread(target=self.process.communicate, name="warm Python", daemon=True).start()


class Fork:
    """As much of `Popen` as a `Program` needs. Raises `OSError` unless the sandbox stands."""

    def __init__(
        self, python: WarmPython, folder: Path, cgroup: str, plan: Mapping[str, object], group: int
    ) -> None:
        self.returncode: int | None = None
        self._line, line = socket.socketpair(type=socket.SOCK_SEQPACKET)
        weakref.finalize(self, self._line.close)
        with ExitStack() as ours:
            with line, ExitStack() as theirs:

                def lent(descriptor: int) -> int:
                    theirs.callback(os.close, descriptor)
                    return descriptor

                sent, pipes = [lent(os.open(folder, os.O_RDONLY))], []
                sent.append(lent(os.open(cgroup or os.devnull, os.O_WRONLY)))
                for mode in ("wb", "rb", "rb"):
                    own, other = os.pipe() if mode == "rb" else reversed(os.pipe())
                    sent.append(lent(other))
                    pipes.append(ours.enter_context(os.fdopen(own, mode)))
                socket.send_fds(python.requests, [b"%d" % group], [line.fileno(), *sent])
            self.stdin, self.stdout, self.stderr = pipes
            self._line.settimeout(SET_UP_TIME)
            self.pid = int(self._line.recv(16) or 0)
            self._line.send(json.dumps(plan).encode())
            if not self._line.recv(1):
                raise OSError("the fork could not make its sandbox")
            self._line.settimeout(None)
            ours.pop_all()

    def poll(self) -> int | None:
        try:
            return self.wait(socket.MSG_DONTWAIT)
        except BlockingIOError:
            return None

    def wait(self, flags: int = 0) -> int:
        """The code stays in the socket, since two threads may ask."""
        self.returncode = int(self._line.recv(16, socket.MSG_PEEK | flags) or _KILLED)
        return self.returncode
