"""The one driver of a bot in another process: a line of JSON for each turn, and a line back.

A line carries no turn id. So a program that may be out of step is replaced, and nothing that it
prints later can be taken for the next move.
"""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import NoReturn

from arena.processes.programs import Program
from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.bot_json import Json, deal_end_json, match_end_json, turn_json
from arena.sdk.seat import Fault
from engine import Game, Setup
from engine.cards import ZERO_SEED
from engine.text import quote

START_TIME = 8.0
"""Seconds, of the 10 that an offer allows, that a program has to begin reading, off the clock."""
END_TIME = 1.0
"""Seconds that it has to end by itself, once its input is closed."""
SKIP_FORCED_MOVES = "skip-forced-moves"
"""The line that a program prints first, to be spared the turns that have one legal move."""
SEND_RESULTS = "send-results"
"""The same, to be sent a line at the end of each deal and match."""
_ONLY_MOVES = "print one move a turn, and all else to standard error"
_encode = json.JSONEncoder(check_circular=False).encode
_ROUNDING = 0.001  # a turn tells its time in milliseconds, and the referee must call time too


class ProgramBot(Bot):
    """A new process plays each match. Its methods block. Call `close` if it may not have ended."""

    grace = 0.0
    """Seconds more for each process's first move, which are not charged."""
    _turn_json = staticmethod(turn_json)

    def __init__(self) -> None:
        self.charged = 0.0
        """Seconds that it has been charged for its moves so far."""
        self._program: Program | None = None
        self._wants_results = False
        self._results: list[Callable[[], Json]] = []  # they go with the next turn, on its clock
        self._unasked = ""
        self._deal = self._told = 0  # how many events of that deal this process has been sent
        self._free = 0.0

    @abstractmethod
    def _launch(self) -> Program: ...

    @abstractmethod
    def _tell_author(self, text: str) -> None: ...

    def on_match_start(self, match: MatchInfo) -> None:
        self._match = match
        self._wait_until_loaded(self._start())

    def move(self, turn: Turn) -> str:
        program = self._program or self._start()
        self._hear_unasked(program)
        if self._unasked:
            self._fail(f"it printed {quote(self._unasked)} out of turn; {_ONLY_MOVES}")
        events = turn.history[self._told if turn.deal == self._deal else 0 :]
        self._deal, self._told = turn.deal, len(turn.history)
        lines = [*self._take_results(), self._turn_json(turn, events)]
        return self._move_in(self._ask(program, lines, turn.time_left), turn)

    def on_deal_end(self, result: DealResult) -> None:
        self._results.append(partial(deal_end_json, self._match, result))

    def on_match_end(self, result: MatchResult) -> None:
        self._results.append(partial(match_end_json, self._match, result))
        if program := self._program:
            self._hear_unasked(program)
            program.start_clock(END_TIME)
            program.write(_encoded(self._take_results()))
            program.finish(END_TIME)
        self.close()

    def interrupt(self) -> None:
        """From another thread: make the call that is under way fail now."""
        if program := self._program:
            program.kill()

    def close(self) -> None:
        program, self._program = self._program, None
        if program:
            program.close()

    def _start(self) -> Program:
        self._told, self._unasked, self._free = 0, "", self.grace
        self._program = self._launch()
        return self._program

    def _wait_until_loaded(self, program: Program) -> None:
        program.write(b" ")  # JSON may begin with a space. Once it is read, the program has loaded
        program.wait_until_read(START_TIME)
        self._hear_unasked(program)

    def _ask(self, program: Program, lines: Iterable[Json], seconds: float) -> str:
        """Send lines, and wait for an answer. If none comes, the program is ended."""
        free, self._free, answer = self._free, 0.0, ""
        program.start_clock(seconds + free)
        program.write(_encoded(lines))
        while not answer and (line := program.next_line()) is not None:
            answer = self._hear(line)
        self.charged += max(0.0, program.stop_clock() - free)
        if program.timed_out:
            self.charged += _ROUNDING
            self._fail(self._why_late(seconds))
        if program.stopped_for:
            self._fail(f"it {program.stopped_for}")
        if not answer:
            self._fail(f"it {program.ending(program.finish(END_TIME))}")
        return answer

    def _move_in(self, answer: str, turn: Turn) -> str:
        if answer in turn.legal:
            return answer
        move, _, turn.note = (part.strip() for part in answer.partition(" # "))
        if move not in turn.legal and not _is_well_formed(move, turn.match.setup):
            self.close()
            self._tell_author(
                f"The program printed {quote(move)}, which is no move; {_ONLY_MOVES}."
            )
        return move

    def _why_late(self, seconds: float) -> str:
        return (
            f"it printed no whole line in {seconds:.1f} s; if it is not just slow, end each move"
            " with a newline and flush standard output"
        )

    def _hear(self, line: bytes) -> str:
        """Its text; empty if it is blank, or only makes a choice."""
        text = line.decode("utf-8-sig", "replace").strip()
        if text == SKIP_FORCED_MOVES:
            self.skip_forced_moves = True
        elif text == SEND_RESULTS:
            self._wants_results = True
        else:
            return text
        return ""

    def _hear_unasked(self, program: Program) -> None:
        for line in program.lines_so_far():
            self._unasked = self._unasked or self._hear(line)

    def _take_results(self) -> list[Json]:
        results, self._results = self._results, []
        return [result() for result in results if self._wants_results]

    def _fail(self, why: str) -> NoReturn:
        self.close()
        raise Fault(why)


def _encoded(lines: Iterable[Json]) -> bytes:
    return "".join([f"{_encode(line)}\n" for line in lines]).encode()


def _is_well_formed(move: str, setup: Setup) -> bool:
    """Only a card game can tell a stray line from an illegal move. In doubt, it is stray."""
    return isinstance(game := setup.game, Game) and game.start(
        setup, ZERO_SEED, None
    ).is_well_formed(move)
