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

_KILLED = -9


class WarmPython:
    """It has one fork at a time, and ends when this object or this process does."""

    def __init__(self, words: Sequence[str], pipes: Sequence[int]) -> None:
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:  # its `sys.stdout` must be made for a pipe, since each fork's is one
            ends = {"stdin": theirs.fileno(), "stdout": PIPE, "stderr": STDOUT}
            process = Popen(words, pass_fds=pipes, env={}, process_group=0, **ends)  # type: ignore[call-overload]
        ending = ExitStack()
        ending.enter_context(process)
        ending.callback(process.kill)
        ending.enter_context(self.requests)
        weakref.finalize(self, ending.close)


class Fork:
    """As much of `Popen` as a `Program` needs. Raises `OSError` unless the sandbox stands.

    It joins the cgroup whose list of members is `cgroup`, and has a copy of `folder`.
    """

    def __init__(
        self, python: WarmPython, folder: Path, cgroup: str, plan: Mapping[str, object], group: int
    ) -> None:
        self.returncode: int | None = None
        self._line, line = socket.socketpair(type=socket.SOCK_SEQPACKET)
        weakref.finalize(self, self._line.close)
        with ExitStack() as ours:
            with line, ExitStack() as theirs:
                sent = [os.open(folder, os.O_RDONLY)]
                theirs.callback(os.close, sent[0])
                sent.append(theirs.enter_context(Path(cgroup).open("wb")).fileno())
                pipes = []
                for mode in ("wb", "rb", "rb"):
                    own, other = os.pipe()[:: 1 if mode == "rb" else -1]
                    theirs.callback(os.close, other)
                    sent.append(other)
                    pipes.append(ours.enter_context(os.fdopen(own, mode)))
                socket.send_fds(python.requests, [b"%d" % group], [line.fileno(), *sent])
            self.stdin, self.stdout, self.stderr = pipes
            self.pid = int(self._line.recv(16) or 0)
            self._line.send(json.dumps(plan).encode())
            if not self._line.recv(1):
                raise OSError("the fork could not make its sandbox")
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
