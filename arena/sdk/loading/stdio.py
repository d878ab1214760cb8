"""`stdio:COMMAND`: the driver over a plain process, with a thread so that matches can overlap."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen
from typing import Any, ClassVar, TypeVar

from arena.processes.programs import Program
from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.loading.driver import ProgramBot
from arena.sdk.loading.sources import Source, command_words
from arena.sdk.seat import Fault, log
from engine import InputError

A = TypeVar("A")
R = TypeVar("R")


def stdio_bot(source: Source) -> type[Bot]:
    """A bot that has a new process play each match. Raises `InputError` if there is no program."""
    command_words(source)
    return type(source.name, (_StdioBot,), {"source": source})


class _PlainBot(ProgramBot):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def _launch(self) -> Program:
        environment = os.environ | {"PYTHONUNBUFFERED": "1"}
        environment.pop("ARENA_TOKEN", None)

        def start(**options: Any) -> Popen[bytes]:
            words, folder = command_words(self._source), self._source.folder
            return Popen(words, stdin=PIPE, stdout=PIPE, cwd=folder, env=environment, **options)

        try:
            return Program(start)
        except InputError as error:
            raise Fault(str(error)) from None
        except OSError as error:
            raise Fault(f"it cannot be run: {error.strerror}") from None

    def _tell_author(self, text: str) -> None:
        log.error("%s", text)


class _StdioBot(Bot):
    source: ClassVar[Source]

    def __init__(self) -> None:
        self._bot, self._thread = _PlainBot(self.source), ThreadPoolExecutor(1, "stdio")

    async def on_match_start(self, match: MatchInfo) -> None:
        await self._call(self._bot.on_match_start, match)

    async def move(self, turn: Turn) -> str:
        return await self._call(self._bot.move, turn)

    def on_deal_end(self, result: DealResult) -> None:
        self._bot.on_deal_end(result)  # which never blocks

    async def on_match_end(self, result: MatchResult) -> None:
        await self._call(self._bot.on_match_end, result)
        self._thread.shutdown()

    async def _call(self, method: Callable[[A], R], argument: A) -> R:
        try:
            return await asyncio.wrap_future(self._thread.submit(method, argument))
        except asyncio.CancelledError:
            self._bot.interrupt()
            self._thread.submit(self._bot.close)
            raise
        finally:
            self.skip_forced_moves = self._bot.skip_forced_moves
