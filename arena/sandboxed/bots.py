"""A `Bot` that passes each call to a program in a sandbox. The program lasts for one match."""

import compileall
import json
import pickle
import secrets
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path

from arena.processes.confined import CappedLog, Confined
from arena.processes.sandbox import Sandbox
from arena.referee.match import READY_TIME
from arena.sandboxed import inside
from arena.sandboxed.launch import Launch
from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn
from arena.sdk.bot_json import deal_end_json, match_end_json, turn_json
from arena.sdk.loading.programs import OUTPUT_LIMIT
from arena.sdk.loading.sources import file_and_class
from arena.sdk.loading.stdio import END_TIME, ONLY_MOVES, SEND_RESULTS, SKIP_FORCED_MOVES
from arena.sdk.seat import Fault
from engine import Event
from engine.text import printable, quote

START_TIME = 5.0
"""Seconds that a `stdio:` program has to start, on top of the time for its first move."""
TRACEBACKS_KEPT = 3

_ROUNDING = 0.001  # a turn tells its time in milliseconds, and the referee must call time too
_PLAIN_FIELDS = [field.name for field in fields(Turn) if field.name not in ("match", "history")]


class SandboxedBot(Bot):
    """`dice` seeds the bot's own chance. Call `close` if the match may not have ended."""

    def __init__(self, sandbox: Sandbox, folder: Path, launch: Launch, dice: str = "") -> None:
        self.log = CappedLog()
        self.tracebacks: list[str] = []
        self.charged = 0.0
        """Seconds that it has been charged for its moves so far."""
        self.on_close: Callable[[str], None] | None = None
        """If set, it is handed the output of each process, which is then not kept."""
        self._sandbox, self._folder, self._launch = sandbox, folder, launch
        self._dice = dice or secrets.token_hex(16)
        self._program: Confined | None = None
        self._deal = self._told = 0  # how many events of that deal this process has been sent

    def on_match_end(self, result: MatchResult) -> None:
        if self._program:
            self._program.finish(END_TIME)
        self.close()

    def close(self) -> None:
        program, self._program = self._program, None
        if program:
            program.close()
            if self.on_close:
                self.on_close("\n".join([self.log.text(), *self.tracebacks]).strip())
                self.log, self.tracebacks = CappedLog(), []

    @abstractmethod
    def move(self, turn: Turn) -> str: ...

    def _start(self) -> None:
        words, start_in = self._launch.words(self._sandbox, self._dice), self._launch.folder
        self._told = 0
        try:
            self._program = Confined(self._sandbox, words, self._folder, start_in, self.log)
        except FileNotFoundError:
            raise Fault(f"there is no program named {quote(words[0])} on this machine") from None

    def _news(self, turn: Turn) -> tuple[int, Sequence[Event]]:
        told = self._told if turn.deal == self._deal else 0
        self._deal, self._told = turn.deal, len(turn.history)
        return told, turn.history[told:]

    def _ask(self, data: bytes, seconds: float, free: float = 0.0) -> bytes:
        """Send something, and wait for a line that is not blank. If none comes, it is ended."""
        program = self._program
        assert program
        program.start_clock(seconds + free)
        program.write(data)
        while (line := program.output.readline(OUTPUT_LIMIT)) and not self._is_answer(line):
            pass
        self.charged += max(0.0, program.stop_clock() - free)
        if line.endswith(b"\n") and not (program.timed_out or program.stopped_for):
            return line
        if program.timed_out:
            self.charged += _ROUNDING
            why = f"it gave no answer in {seconds:g} s"
        elif len(line) == OUTPUT_LIMIT:
            why = f"it printed over {OUTPUT_LIMIT // 1024} KiB at once; {ONLY_MOVES}"
        else:
            why = f"it {program.ending(program.finish(END_TIME))}"
        self.close()
        raise Fault(why)

    def _is_answer(self, line: bytes) -> bool:
        return bool(line.strip())


class _PythonBot(SandboxedBot):
    _waiting = b""  # calls that need no answer go with the next one that does

    def on_match_start(self, match: MatchInfo) -> None:
        _compile_own_modules()
        self._start()
        self._waiting = b""
        arguments = (*file_and_class(self._launch.file.name), self._dice, match)
        charged = self.charged  # loading is off the clock
        self.skip_forced_moves = bool(self._call("start", arguments, READY_TIME))
        self.charged = charged

    def move(self, turn: Turn) -> str:
        if not self._program:
            self.on_match_start(turn.match)
        plain = {name: getattr(turn, name) for name in _PLAIN_FIELDS} | {"events": len(turn.events)}
        return self._call("move", (*self._news(turn), plain), turn.time_left)

    def on_deal_end(self, result: DealResult) -> None:
        self._waiting += pickle.dumps(("tell", ("on_deal_end", result)))

    def on_match_end(self, result: MatchResult) -> None:
        if program := self._program:
            program.start_clock(END_TIME)
            program.write(self._waiting + pickle.dumps(("tell", ("on_match_end", result))))
        super().on_match_end(result)

    def _call(self, name: str, arguments: object, seconds: float) -> str:
        data, self._waiting = self._waiting + pickle.dumps((name, arguments)), b""
        line = self._ask(data, seconds)
        try:
            text, trace = map(str, json.loads(line))
        except (ValueError, TypeError, RecursionError):
            self.close()
            raise Fault("it wrote to the arena's own pipe") from None
        if not trace:
            return text
        if trace not in self.tracebacks and len(self.tracebacks) < TRACEBACKS_KEPT:
            self.tracebacks.append(trace[-inside.TRACEBACK_LIMIT :])
        if name == "start":
            self.close()
        raise Fault(printable(text, 500))


class _StdioProgram(SandboxedBot):
    _wants_results = False
    _results = b""  # they go with the next turn

    def on_match_start(self, match: MatchInfo) -> None:
        self._match = match

    def on_deal_end(self, result: DealResult) -> None:
        if self._wants_results:
            self._results += _line(deal_end_json(self._match, result))

    def on_match_end(self, result: MatchResult) -> None:
        if self._wants_results and (program := self._program):
            program.start_clock(END_TIME)
            program.write(self._results + _line(match_end_json(self._match, result)))
        super().on_match_end(result)

    def move(self, turn: Turn) -> str:
        free = 0.0 if self._program else START_TIME
        if not self._program:
            self._start()
        data, self._results = self._results + _line(turn_json(turn, self._news(turn)[1])), b""
        move = self._ask(data, turn.time_left, free).decode("utf-8-sig", "replace")
        move = move.partition(" # ")[0].strip()  # a note may follow
        if move not in turn.legal and not turn.match.setup.start().is_well_formed(move):
            self.close()  # nothing that it prints later may be taken for the next move
            self.log.add(f"[It printed {quote(move)}, which is no move; {ONLY_MOVES}.]\n".encode())
        return move

    def _is_answer(self, line: bytes) -> bool:
        self.skip_forced_moves |= line.strip() == SKIP_FORCED_MOVES
        self._wants_results |= line.strip() == SEND_RESULTS
        return line.strip() not in (b"", SKIP_FORCED_MOVES, SEND_RESULTS)


@cache
def _compile_own_modules() -> None:
    """The sandbox cannot keep byte code, and compiling would take most of each match's time."""
    top = Path(inside.__file__).parents[2]
    for folder in ("arena", "sample_bots"):
        compileall.compile_dir(top / folder, maxlevels=0, quiet=2)
    for folder in ("arena/sandboxed", "arena/sdk", "arena/settings", "engine"):
        compileall.compile_dir(top / folder, quiet=2)


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def sandboxed_bot(sandbox: Sandbox, folder: Path, launch: Launch, dice: str = "") -> SandboxedBot:
    return (_PythonBot if launch.python else _StdioProgram)(sandbox, folder, launch, dice)
