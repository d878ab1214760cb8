"""A program that plays a game in one file at random, and watches its code as it runs."""

import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from hashlib import sha256
from random import Random, SystemRandom, random
from time import process_time
from types import FrameType
from typing import Any

from arena.lab.watchdog import Hung, Watchdog
from engine import Board, GameFault, Options, Rules
from engine.rules_file import game_from_source
from engine.rules_state import MOST_MOVES, RulesState

HUNG_AFTER = 5.0
"""Seconds for one move, with its observations."""
_FEWEST_DEALS = 2
_OUTSIDE = re.compile(
    r"time\.(?!sleep).*|(posix|nt)\.(urandom|getpid)|date(time)?\.(now|utcnow|today)"
)
_NOT_THE_GAME = ("importlib", "logging", Watchdog.__module__)
"""These may read a clock while the game is running."""
_SHARED_RANDOM = random.__self__  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Job:
    source: str
    file: str
    options: Options
    deals: list[tuple[int, int]]
    """Each is a table size, and a number that decides the seed and the moves."""
    seconds: float = float("inf")
    """Of CPU for each table size, after which its other deals are left out."""
    traced: tuple[tuple[int, int], int] | None = None
    """A deal and a step of it, to follow line by line. The trial stops after that deal."""


@dataclass
class Report:
    deals: dict[tuple[int, int], list[bytes]] = field(default_factory=dict)
    """A digest of all that could be seen, at the start and after each move."""
    lines: list[tuple[int, str]] = field(default_factory=list)
    """In the traced step: each line that was reached, with the values that it met."""
    kept: list[str] = field(default_factory=list)
    """The variables of the module and the class that play has changed."""
    fault: GameFault | None = None


class _Trial:
    def __init__(self, job: Job) -> None:
        self.job, self.report, self.watchdog = job, Report(), Watchdog(HUNG_AFTER)

    def run(self) -> None:
        self.rules = game_from_source(self.job.source, self.job.file).rules
        before, began = _shared(self.rules), dict[int, float]()
        for deal in self.job.deals:
            spent = process_time() - began.setdefault(deal[0], process_time())
            if spent > self.job.seconds and deal[1] >= _FEWEST_DEALS:
                continue
            digests, steps = self.report.deals.setdefault(deal, []), self._steps(*deal)
            while True:
                sys.settrace(self._follow if self.job.traced == (deal, len(digests)) else None)
                if not (digest := self.watchdog.call(lambda rest: next(rest, b""), steps)):
                    break
                digests.append(digest)
            if self.job.traced and self.job.traced[0] == deal:
                break
        self.report.kept = [
            name for name, now in _shared(self.rules).items() if now != before.get(name)
        ]

    def _steps(self, players: int, number: int) -> Iterator[bytes]:
        rng = Random(f"{players}:{number}")
        state = RulesState(self.rules, players, self.job.options, rng.randbytes(32).hex())
        while True:
            rolls, viewers = state.dice.made, [*range(players), None]
            seen = [state.observed(viewer) for viewer in viewers]
            if seen != [state.observed(viewer) for viewer in viewers] or rolls != state.dice.made:
                raise state.fault("observe", "changes the deal, but it may only look")
            for each in dict.fromkeys(seen):
                if not isinstance(self.rules.picture(each.observation), Board | None):
                    raise state.fault("picture", "must give a Board or None")
            result = state.to_move, state.legal, state.places, state.given_points
            yield sha256(repr((seen, result)).encode()).digest()
            if state.places:
                return
            state.play(rng.choice(state.legal))
            if state.made == MOST_MOVES:
                why = f"did not call `finish` in {MOST_MOVES:,} random moves, so a deal never ends"
                raise state.fault("apply", why)

    def watch(self, frame: FrameType, event: str, called: Any) -> None:
        """Notices chance from a clock or the machine, even if it seldom makes a difference."""
        if event != "c_call":
            return
        owner = called.__self__
        name = f"{getattr(owner, '__name__', '')}.{called.__name__}"
        unseeded = isinstance(owner, Random) and name == ".seed" and frame.f_locals.get("a") is None
        if owner is _SHARED_RANDOM or isinstance(owner, SystemRandom) or unseeded:
            name = "random"
        elif not _OUTSIDE.fullmatch(name):
            return
        while frame.f_code.co_filename != self.job.file:
            if not frame.f_back or frame.f_globals["__name__"].startswith(_NOT_THE_GAME):
                return
            frame = frame.f_back
        why = f"it uses `{name}`; take all chance from `dice`, or a deal cannot be played again"
        self.report.fault = self.report.fault or GameFault(self.job.file, frame.f_lineno, why)

    def _follow(self, frame: FrameType, event: str, returned: object) -> Any:
        if frame.f_code.co_filename != self.job.file:
            return None
        if event != "call":
            self.report.lines.append((frame.f_lineno, str(_plain([frame.f_locals, returned]))))
        return self._follow


def _shared(rules: type[Rules]) -> dict[str, object]:
    variables = vars(sys.modules[rules.__module__]) | dict(vars(rules))
    return {name: _plain(value) for name, value in variables.items() if not name.startswith("__")}


def _plain(value: Any, depth: int = 5) -> object:
    """A value without its address, or an order that means nothing."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Rules):
        value = vars(value) | {"legal": sorted(map(str, vars(value).get("legal") or ()))}
    elif type(value).__module__.startswith("rules_"):
        value = getattr(value, "__dict__", value)
    if not (depth and isinstance(value, dict | list | tuple | set | frozenset)):
        return None
    items = [
        _plain(item, depth - 1) for item in (value.items() if isinstance(value, dict) else value)
    ]
    return items if isinstance(value, list | tuple) else sorted(map(str, items))


def main() -> None:
    trial = _Trial(pickle.load(sys.stdin.buffer))
    with redirect_stdout(sys.stderr), trial.watchdog.watching():
        sys.setprofile(trial.watch)
        try:
            trial.run()
        except (Exception, SystemExit, Hung) as error:
            trial.report.fault = trial.report.fault or fault_of(error, trial.job.file)
    pickle.dump(trial.report, sys.stdout.buffer)


def fault_of(error: BaseException, file: str) -> GameFault:
    fault = GameFault.of(error, file)
    if isinstance(error, Hung):
        file, line, _ = fault.args
        return GameFault(file, line, f"it never ends: it was still here after {HUNG_AFTER:g} s")
    return fault
