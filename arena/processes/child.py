"""Child processes that cannot outlive their parent, however it ends. Both ends are here.

A child is handed its job as a line of JSON on standard input, which keeps tokens out of the process
list. It ends, with all that it has started, when that pipe closes.
"""

import asyncio
import gc
import json
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from itertools import starmap
from time import monotonic
from typing import Any, NoReturn

from arena.processes.groups import ProcessGroup
from engine.registry import OPENED
from engine.rules_file import FileGame, game_from_source

log = logging.getLogger("arena.server")

_STDERR = 2
_EXIT_WAIT = 2.0
_YOUNG_OBJECTS = 20_000
_MOST_FILES = 1 << 16
_ANSWER_LIMIT = 64 << 20
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0


class Child:
    """The parent's end."""

    def __init__(self, process: asyncio.subprocess.Process, group: ProcessGroup) -> None:
        self._process, self._group = process, group

    @classmethod
    async def start(
        cls,
        module: str,
        job: Mapping[str, object],
        listener: socket.socket | None = None,
        answers: bool = False,
    ) -> "Child":
        """Run a module that calls `receive_job`. What it prints goes to standard error.

        It may also be lent a listening socket, which it takes with `receive_listener`.
        With `answers`, what it prints goes to `answer` instead.
        """
        games = [(game.source, game.file) for game in OPENED.values() if isinstance(game, FileGame)]
        job = {**job, "games": games}  # as text, since a file may have changed
        group = ProcessGroup(guarded=False)
        command = [sys.executable, "-P", "-u", "-m", module]  # -P: no imports from the cwd
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE if answers else _STDERR,
            limit=_ANSWER_LIMIT,
            **group.options | _start_options(listener),
        )
        group.adopt(process.pid)
        if listener:
            if sys.platform == "win32":
                job["listener"] = listener.share(process.pid).hex()
            else:
                job["listener"] = listener.fileno()
        assert process.stdin
        process.stdin.write(json.dumps(job).encode() + b"\n")
        return cls(process, group)

    async def answer(self) -> bytes:
        """The next line that it prints; empty once it has ended."""
        assert self._process.stdout
        return await self._process.stdout.readline()

    async def wait(self) -> int:
        """Its exit code, once it has ended."""
        return await self._process.wait()

    async def stop(self) -> None:
        """End it, and anything that it left behind."""
        assert self._process.stdin
        self._process.stdin.close()
        self._group.kill()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _EXIT_WAIT)


async def keep_running(
    name: str, start: Callable[[], Awaitable[Child]], on_exit: Callable[[], None] = lambda: None
) -> None:
    """Start a child again whenever it ends, more slowly if it keeps ending. Cancel to stop it."""
    wait = _FIRST_WAIT
    while True:
        began, child = monotonic(), await start()
        try:
            code = await child.wait()
        finally:
            await child.stop()
        on_exit()
        wait = _FIRST_WAIT if monotonic() - began > _LONGEST_WAIT else min(2 * wait, _LONGEST_WAIT)
        log.warning("%s ended with exit code %d; it starts again in %g s", name, code, wait)
        await asyncio.sleep(wait)


def receive_job() -> dict[str, Any]:
    """The child's end: read the job, and from now on end when the parent does."""
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.SIG_IGN)  # Ctrl-Break reaches every group
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that a bot's input() cannot read it
    line = b""
    while not line.endswith(b"\n"):
        line += os.read(lifeline, 1 << 16) or _end_group()

    def watch() -> None:
        os.read(lifeline, 1)
        _end_group()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
    job: dict[str, Any] = json.loads(line)
    for game in starmap(game_from_source, job["games"]):
        OPENED[game.id] = game
    return job


def receive_listener(job: Mapping[str, Any]) -> socket.socket:
    """The child's end: the socket that came with its job."""
    if sys.platform == "win32":
        return socket.fromshare(bytes.fromhex(job["listener"]))
    return socket.socket(fileno=job["listener"])


def _start_options(listener: socket.socket | None) -> dict[str, Any]:
    if sys.platform == "win32":
        # A venv's python.exe only launches the real one, and a socket is lent to one process id.
        # So start the real one, and tell it of the venv as the launcher would.
        return {
            "executable": getattr(sys, "_base_executable", sys.executable),
            "env": os.environ | {"__PYVENV_LAUNCHER__": sys.executable},
        }
    return {"pass_fds": [listener.fileno()] if listener else []}


def collect_garbage_seldom() -> None:
    """For a process that makes a great many short-lived objects, and hardly any cycles."""
    gc.set_threshold(_YOUNG_OBJECTS)


def allow_many_files() -> None:
    """Raise this process's limit on open files. It is often 1,024, and each connection is one."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _end_group() -> NoReturn:
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
