"""The program of a `cmd:` or `stdio:` bot, which cannot outlive this process."""

import asyncio
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from arena.processes.groups import ProcessGroup
from arena.sdk.loading.sources import Source
from engine import InputError
from engine.text import quote

OUTPUT_LIMIT = 64 * 1024
"""Bytes of unread output that are kept. Past that, the program blocks."""

_STDIN, _STDOUT = 0, 1


def command_words(source: Source) -> list[str]:
    """The program, as found, and its arguments. No shell is involved. Raises `InputError`."""
    where = f"bot {quote(source.text)}"
    try:
        name, *arguments = shlex.split(source.target, posix=sys.platform != "win32")
    except ValueError as error:
        raise InputError(f"{where}: {str(error).lower()}") from None
    if sys.platform == "win32":
        name, *arguments = (word.strip('"') for word in (name, *arguments))
    beside = source.locate(name)
    wanted = name if Path(name).name == name else str(beside)
    # Before Python 3.12, `which` adds .exe only to a bare name.
    for suffix in (".exe", "") if sys.platform == "win32" else ("",):
        if found := shutil.which(wanted + suffix):
            return [os.path.abspath(found), *arguments]  # noqa: PTH100 (a link must stay a link)
    if os.path.isfile(beside):  # noqa: PTH113 (Path.is_file raises if a name is too long)
        raise InputError(
            f"{where}: cannot run {quote(name)}; put its interpreter first (python3, node),"
            " or make it executable and give its path (./NAME)"
        )
    raise InputError(f"{where}: cannot run {quote(name)}: there is no such program")


class Program(asyncio.SubprocessProtocol):
    """It has a process group of its own, so Ctrl-C misses it and `stop` ends all that it began."""

    _transport: asyncio.SubprocessTransport

    def __init__(self) -> None:
        self.output = bytearray()
        """What it has printed, if it is piped. Take from the front."""
        self.output_ended = False
        self.news = asyncio.Event()
        """Set whenever it prints, closes its output or ends."""
        self.ended = asyncio.Event()
        self._group = ProcessGroup()

    @classmethod
    async def start(cls, source: Source, environment: Mapping[str, str], piped: bool) -> Self:
        """Raises `InputError` if it cannot be run."""
        words, program = command_words(source), cls()
        try:
            await asyncio.get_running_loop().subprocess_exec(
                lambda: program,
                *words,
                cwd=source.folder,
                env=environment,
                stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
                stdout=subprocess.PIPE if piped else None,
                stderr=None,
                **program._group.options,
            )
            program._group.adopt(program._transport.get_pid())
        except OSError as error:
            raise InputError(f"bot {quote(source.text)} cannot be run: {error.strerror}") from None
        finally:
            if not hasattr(program, "_transport"):
                program._group.kill()
        return program

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode()

    @property
    def ending(self) -> str:
        """How it ended, to follow "it"."""
        code = self.exit_code or 0
        return f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"

    def write(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    def has_unread_input(self) -> bool:
        """Only Linux tells. Elsewhere it is always False."""
        if sys.platform != "linux" or self._input.is_closing():
            return False
        import fcntl
        import termios

        return any(fcntl.ioctl(self._input.get_extra_info("pipe"), termios.FIONREAD, bytes(4)))

    def close_input(self) -> None:
        self._input.close()

    def terminate(self) -> None:
        """Ask it to finish."""
        if sys.platform != "win32":
            with suppress(ProcessLookupError):
                self._transport.terminate()
        elif self.exit_code is None:
            try:
                os.kill(self._transport.get_pid(), signal.CTRL_BREAK_EVENT)
            except (OSError, SystemError):  # with no console there is no way to ask
                self.kill()

    def kill(self) -> None:
        self._group.kill()

    async def stop(self) -> None:
        """Kill it, and release its pipes."""
        self.kill()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), 2)
        finally:
            self._transport.close()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data
        if len(self.output) > OUTPUT_LIMIT:
            pipe: Any = self._transport.get_pipe_transport(_STDOUT)
            pipe.pause_reading()
        self.news.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.output_ended |= fd == _STDOUT
        self.news.set()

    def process_exited(self) -> None:
        self.ended.set()
        self.kill()  # or a process that it left behind would hold its output open
        self.news.set()

    @property
    def _input(self) -> asyncio.WriteTransport:
        pipe: Any = self._transport.get_pipe_transport(_STDIN)
        return pipe  # type: ignore[no-any-return]
