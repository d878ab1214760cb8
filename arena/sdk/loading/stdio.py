"""`stdio:COMMAND`: a program that reads a line of JSON for each turn, and prints its move.

A line carries no turn id. So a program that may be out of step is replaced, and nothing that it
prints later can be taken for the next move.
"""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.bot_json import deal_end_json, match_end_json, turn_json
from arena.sdk.loading.programs import OUTPUT_LIMIT, Program, command_words
from arena.sdk.loading.sources import Source
from arena.sdk.seat import Fault, log
from engine import InputError
from engine.text import quote

START_TIME = 8.0
"""Seconds, of the 10 that an offer allows, that a program has to begin reading, off the clock."""
END_TIME = 1.0
"""Seconds that it has to end by itself, once its input is closed."""
SKIP_FORCED_MOVES = b"skip-forced-moves"
"""The line that a program prints first, to be spared the turns that have one legal move."""
SEND_RESULTS = b"send-results"
"""The same, to be sent a line at the end of each deal and match."""
_MARGIN = 0.05  # seconds, so that the referee is the one to call time, unless it is stalled
_POLL_INTERVAL = 0.005
ONLY_MOVES = "print one move a turn, and all else to standard error"


def stdio_bot(source: Source) -> type[Bot]:
    """A bot that has a new process play each match. Raises `InputError` if there is no program."""
    command_words(source)
    return type(source.name, (_StdioBot,), {"source": source})


class _StdioBot(Bot):
    source: ClassVar[Source]

    def __init__(self) -> None:
        self._program: Program | None = None
        self._wants_results = False
        self._unsent = b""  # results that came while there was no process
        self._deal = self._told = 0  # how many events of that deal this process has been sent

    async def on_match_start(self, match: MatchInfo) -> None:
        self._match = match
        program = await self._running()
        # JSON may begin with a space. Once that has been read, the program has loaded.
        program.write(b" ")
        with suppress(TimeoutError):
            async with asyncio.timeout(START_TIME):
                while program.has_unread_input() and len(program.output) <= OUTPUT_LIMIT:  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_INTERVAL)
        self._hear_choice(program)

    async def move(self, turn: Turn) -> str:
        in_step = False
        try:
            async with asyncio.timeout(turn.time_left + _MARGIN):
                move = await self._ask(await self._running(), turn)
            if " # " in move:
                move, turn.note = (part.strip() for part in move.split(" # ", 1))
            in_step = move in turn.legal or turn.match.setup.start().is_well_formed(move)
            if not in_step:
                log.error("The program printed %s, which is no move; %s.", quote(move), ONLY_MOVES)
            return move
        except TimeoutError:
            raise Fault(
                f"the program printed no whole line in {turn.time_left:.1f} s; if it is not just"
                " slow, end each move with a newline and flush standard output"
            ) from None
        finally:
            if not in_step:
                await self._stop()

    async def on_deal_end(self, result: DealResult) -> None:
        self._tell(lambda: deal_end_json(self._match, result))

    async def on_match_end(self, result: MatchResult) -> None:
        self._tell(lambda: match_end_json(self._match, result))
        try:
            if program := self._program:
                program.close_input()
                with suppress(TimeoutError):
                    await asyncio.wait_for(program.ended.wait(), END_TIME)
        finally:
            await self._stop()

    async def _running(self) -> Program:
        if self._program is None:
            environment = os.environ | {"PYTHONUNBUFFERED": "1"}
            environment.pop("ARENA_TOKEN", None)
            try:
                self._program = await Program.start(self.source, environment, piped=True)
            except InputError as error:
                raise Fault(str(error)) from None
            self._told = 0
            self._send_results()
        return self._program

    async def _stop(self) -> None:
        program, self._program = self._program, None
        if program:
            await program.stop()

    def _hear_choice(self, program: Program) -> None:
        while (end := program.output.find(b"\n", 0, 100)) >= 0:
            line = program.output[:end].strip()
            if line == SKIP_FORCED_MOVES:
                self.skip_forced_moves = True
            elif line == SEND_RESULTS:
                self._wants_results = True
            else:
                return
            del program.output[: end + 1]

    def _tell(self, result: Callable[[], object]) -> None:
        if program := self._program:
            self._hear_choice(program)
        if self._wants_results:
            self._unsent += json.dumps(result()).encode() + b"\n"
            self._send_results()

    def _send_results(self) -> None:
        if self._program and self._unsent:
            self._program.write(self._unsent)
            self._unsent = b""

    async def _ask(self, program: Program, turn: Turn) -> str:
        await asyncio.sleep(0)  # in a local run the loop sleeps between turns, and reads nothing
        self._hear_choice(program)
        if unasked := _take_line(program):
            raise Fault(f"the program printed {quote(unasked)} out of turn; {ONLY_MOVES}")
        events = turn.history[self._told if turn.deal == self._deal else 0 :]
        self._deal, self._told = turn.deal, len(turn.history)
        program.write(json.dumps(turn_json(turn, events)).encode() + b"\n")
        while not (line := _take_line(program)):
            if program.output_ended:
                await program.ended.wait()
                raise Fault(f"the program {program.ending}; it must answer until its input ends")
            program.news.clear()
            await program.news.wait()
            self._hear_choice(program)
        return line


def _take_line(program: Program) -> str | None:
    """The next whole line that is not blank."""
    output = program.output
    flooded = len(output) > OUTPUT_LIMIT
    while (end := output.find(b"\n")) >= 0 and not flooded:
        line = output[:end].decode("utf-8-sig", "replace").strip()
        del output[: end + 1]
        if line:
            return line
    if flooded:
        raise Fault(f"the program printed over {OUTPUT_LIMIT // 1024} KiB at once; {ONLY_MOVES}")
    return None
