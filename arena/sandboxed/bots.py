"""The driver over the sandbox."""

import json
import re
import secrets
from collections.abc import Callable
from pathlib import Path

from arena.processes.confined import CappedLog, Confined
from arena.processes.programs import Program
from arena.processes.sandbox import Sandbox
from arena.referee.match import READY_TIME
from arena.sandboxed import inside
from arena.sandboxed.languages import fit_for, with_imports_of
from arena.sandboxed.launch import Launch
from arena.sdk.bot import Turn
from arena.sdk.bot_json import Json, bare_turn_json, match_json
from arena.sdk.loading.driver import ProgramBot
from arena.sdk.loading.sources import file_and_class
from arena.sdk.seat import Fault
from engine.observed import UnrunGame
from engine.registry import GAMES_GROUP, installed
from engine.rules_file import FileGame
from engine.text import printable

TRACEBACKS_KEPT = 3
_OUR_FILES = r".*sandboxed.inside\.py|.*processes.forking\.py|<string>"
_OUR_FRAMES = re.compile(rf'^  File "({_OUR_FILES})", line \d+ in .*\n', re.M)


class SandboxedBot(ProgramBot):
    """A `stdio:` program. `dice` seeds its own chance. Any call may raise `MachineFault`."""

    grace = 5.0  # it is not always known when a program has loaded

    def __init__(self, sandbox: Sandbox, folder: Path, launch: Launch, dice: str = "") -> None:
        super().__init__()
        self.log = CappedLog()
        self.tracebacks: list[str] = []
        self.on_close: Callable[[str], None] | None = None
        """If set, it is handed the output of each process, which is then not kept."""
        self._sandbox, self._folder, self._how = sandbox, folder, launch
        self._dice = dice or secrets.token_hex(16)

    @property
    def printed(self) -> str:
        """Its log. A bot that ran out of time has its stack there, less our own frames."""
        return _OUR_FRAMES.sub("", self.log.text())

    def close(self) -> None:
        was_running = self._program
        super().close()
        if was_running and self.on_close:
            self.on_close("\n".join([self.printed, *self.tracebacks]).strip())
            self.log, self.tracebacks = CappedLog(), []

    def _launch(self) -> Program:
        sandbox, game, how = self._sandbox, self._match.setup.game, self._how
        rules = game.source if isinstance(game, FileGame | UnrunGame) else ""  # the fork loads them
        if (wider := with_imports_of(rules, sandbox)) != sandbox:
            sandbox = fit_for(wider, self._folder, how)
        warm = (inside.__name__, type(game).__module__) if how.python else ()
        words = how.words(sandbox, self._dice)
        return Confined(sandbox, words, self._folder, how.folder, self.log, warm=warm)

    def _tell_author(self, text: str) -> None:
        self.log.add(f"[{text}]\n".encode())


class _WrappedBot(SandboxedBot):
    """A Python class or a JavaScript function, behind `inside.py` or `inside.mjs`.

    Those are first sent the match, and answer in JSON. So an exception need not end the process.
    """

    grace = 0.0
    _turn_json = staticmethod(bare_turn_json)

    def _start(self) -> Program:
        program, (file, name) = super()._start(), file_and_class(self._how.file.name)
        start: Json = {"file": file, "class": name, "dice": self._dice}
        if isinstance(game := self._match.setup.game, FileGame | UnrunGame):
            start["game_source"] = game.source, game.file
        elif not game.edition:
            start["game_is_at"] = installed(GAMES_GROUP)[game.name].value
        charged = self.charged  # loading is off the clock
        try:
            wishes = self._read(self._ask(program, [match_json(self._match) | start], READY_TIME))
        except Fault as fault:
            self._fail(str(fault))
        finally:
            self.charged = charged
        self.skip_forced_moves = bool(wishes.get("skip"))
        self._wants_results = bool(wishes.get("results"))
        return program

    def _wait_until_loaded(self, program: Program) -> None:
        """It has said so."""

    def _hear_unasked(self, program: Program) -> None:
        """What the bot prints goes to its log, and `_read` refuses anything else."""

    def _move_in(self, answer: str, turn: Turn) -> str:
        said = self._read(answer)
        turn.note = str(said.get("note", ""))
        return str(said.get("move"))

    def _why_late(self, seconds: float) -> str:
        return f"it gave no answer in {seconds:g} s"

    def _read(self, answer: str) -> Json:
        try:
            said = dict(json.loads(answer))
        except (ValueError, TypeError, RecursionError):
            self._fail("it wrote to the arena's own pipe")
        if "error" not in said:
            return said
        trace = str(said.get("traceback"))[-inside.TRACEBACK_LIMIT :]
        trace = trace.encode(errors="replace").decode()  # a lone surrogate could not be stored
        if trace not in self.tracebacks and len(self.tracebacks) < TRACEBACKS_KEPT:
            self.tracebacks.append(trace)
        raise Fault(printable(str(said["error"]), 500))


def sandboxed_bot(sandbox: Sandbox, folder: Path, launch: Launch, dice: str = "") -> SandboxedBot:
    """`sandbox` is one that `fit_for` has given."""
    is_wrapped = launch.python or launch.javascript
    return (_WrappedBot if is_wrapped else SandboxedBot)(sandbox, folder, launch, dice)
