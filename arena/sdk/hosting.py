"""Plays any form of `BOT` in an arena, from this process."""

import asyncio
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

from arena.protocol.channels import Address
from arena.sdk.dial import PATIENCE, dial
from arena.sdk.loading import load_bot
from arena.sdk.session import Session
from arena.sdk.sources import Form, Source
from engine import InputError
from engine.errors import quote


class Host(Protocol):
    """A bot that is being played."""

    async def run(self) -> None:
        """Play until it has left or quit. Raises `InputError` if it cannot go on."""

    def leave(self) -> None:
        """Finish the open matches, and take no more."""

    def quit(self) -> None:
        """Stop now."""


def host_for(
    source: Source,
    server: Address,
    token: str,
    matches_at_once: int = 1,
    patience: float = PATIENCE,
) -> Host:
    """Load a bot, ready to dial in. Call it on the event loop."""
    if source.form is Form.COMMAND:
        return _CommandHost(source, server, token)
    return _SessionHost(Session(load_bot(source), matches_at_once), server, token, patience)


def command_words(source: Source) -> Sequence[str]:
    """A `cmd:` or `stdio:` bot's program and arguments. No shell is involved."""
    try:
        return shlex.split(source.target, posix=sys.platform != "win32")
    except ValueError as error:
        raise InputError(f"bot {quote(source.text)}: {str(error).lower()}") from None


class _SessionHost:
    def __init__(self, session: Session, server: Address, token: str, patience: float) -> None:
        self._dial = partial(dial, session, server, token, patience)
        self.leave, self.quit = session.leave, session.quit

    async def run(self) -> None:
        await self._dial()


class _CommandHost:
    """A program with a gRPC client of its own."""

    def __init__(self, source: Source, server: Address, token: str) -> None:
        self._source = source
        self._environment = {"ARENA_SERVER": str(server), "ARENA_TOKEN": token}
        if server.ca:
            self._environment["ARENA_CA"] = str(server.ca.absolute())
        self._process: asyncio.subprocess.Process | None = None
        self._stopped = False

    async def run(self) -> None:
        words, name = command_words(self._source), quote(self._source.text)
        try:
            self._process = await asyncio.create_subprocess_exec(
                *words, cwd=self._source.folder, env=os.environ | self._environment
            )
        except OSError as error:
            raise InputError(
                f"bot {name}: cannot run {quote(words[0])}: {error.strerror}"
            ) from None
        try:
            if (code := await self._process.wait()) and not self._stopped:
                raise InputError(f"bot {name} ended with exit code {code}")
        finally:
            self.quit()

    def leave(self) -> None:
        self._stopped = True
        if self._process:
            with suppress(ProcessLookupError):
                self._process.terminate()

    def quit(self) -> None:
        self._stopped = True
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
