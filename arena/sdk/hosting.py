"""Plays any form of `BOT` in an arena, from this process."""

import asyncio
import os
import signal
import sys
from functools import partial
from subprocess import DEVNULL
from typing import Protocol

from arena.processes.groups import ProcessGroup
from arena.processes.programs import exit_phrase
from arena.protocol.network.channels import Address
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Form, Source, command_words
from arena.sdk.seat import BotFactory
from arena.sdk.session import Session
from arena.sdk.transport.dial import PATIENCE, dial
from arena.sdk.transport.relay import Relay
from engine import InputError
from engine.text import quote


class Host(Protocol):
    """A bot that is being played."""

    async def run(self) -> None:
        """Play until it has left or quit. Raises `InputError` if it cannot go on."""

    def leave(self) -> None:
        """Finish the open matches, and take no more."""

    def quit(self) -> None:
        """Stop now."""


def loaded(source: Source) -> BotFactory | Source:
    """A bot for `host_for`. One that speaks gRPC itself is left as it is.

    Call it before the event loop starts, so that Ctrl-C can stop a slow import, and the bot's
    module can use `asyncio.run`.
    """
    return source if source.speaks_grpc else load_bot(source)


def host_for(
    bot: BotFactory | Source,
    server: Address,
    token: str,
    matches_at_once: int = 1,
    patience: float = PATIENCE,
) -> Host:
    """Make a `loaded` bot ready to dial in. Call it on the event loop."""
    if not isinstance(bot, Source):
        return _DiallingHost(Session(bot, matches_at_once), server, token, patience)
    if bot.form is Form.COMMAND:
        return _CommandHost(bot, server, token, matches_at_once)
    return _DiallingHost(Relay(bot), server, token, patience)


class _DiallingHost:
    def __init__(
        self, session: Session | Relay, server: Address, token: str, patience: float
    ) -> None:
        self.run = partial(dial, session, server, token, patience)
        self.leave, self.quit = session.leave, session.quit


class _CommandHost:
    """A program with a gRPC client of its own."""

    def __init__(self, source: Source, server: Address, token: str, matches_at_once: int) -> None:
        self._source, self._server = source, server
        self._environment = os.environ | {
            "ARENA_TOKEN": token,
            "ARENA_MATCHES_AT_ONCE": str(matches_at_once),
        }
        self._environment.pop("ARENA_CA", None)
        self._process: asyncio.subprocess.Process | None = None
        self._stopped = False

    async def run(self) -> None:
        from arena.sdk.transport.bridge import grpc_port_for

        async with grpc_port_for(self._server) as server:
            self._environment["ARENA_SERVER"] = str(server)
            if server.ca:
                self._environment["ARENA_CA"] = str(server.ca.absolute())
            await self._run_program()

    async def _run_program(self) -> None:
        where, words = f"bot {quote(self._source.text)}", command_words(self._source)
        self._group = group = ProcessGroup()  # so Ctrl-C misses it, and all that it starts ends
        options = {"cwd": self._source.folder, "env": self._environment, **group.options}
        try:
            self._process = await asyncio.create_subprocess_exec(*words, stdin=DEVNULL, **options)
            group.adopt(self._process.pid)
            if not self._stopped:
                await self._process.wait()
        except OSError as error:
            raise InputError(f"{where} cannot be run: {error.strerror}") from None
        finally:
            group.kill()
            if self._process:
                await self._process.wait()
        if self._process.returncode and not self._stopped:
            raise InputError(f"{where} {exit_phrase(self._process.returncode)}")

    def leave(self) -> None:
        self._stopped = True
        if not self._process or self._process.returncode is not None:
            return
        try:
            if sys.platform == "win32":
                os.kill(self._process.pid, signal.CTRL_BREAK_EVENT)
            else:
                self._process.terminate()
        except (OSError, SystemError):  # on Windows with no console, there is no way to ask
            self.quit()

    def quit(self) -> None:
        self._stopped = True
        if self._process:
            self._group.kill()
