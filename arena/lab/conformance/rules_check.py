"""Whether a game in one file is fit to host. Its deals must come out alike each time."""

import linecache
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product, zip_longest
from pathlib import Path

from arena.lab.conformance import rules_trial
from arena.lab.conformance.checks import CheckResult, Finding
from arena.lab.conformance.rules_trial import HUNG_AFTER, Job, Report, fault_of
from arena.lab.watchdog import Hung, Watchdog
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from arena.settings.samples import own_bots
from engine import BaseGame, GameFault, InputError, Setup
from engine.options import check_options
from engine.rules_file import FileGame, read_game
from engine.rules_game import OPENING
from engine.text import counted, listed

_DEALS, _SECONDS, _PATIENCE = 200, 3.0, 120
_HASH_SEEDS = (1, 2, 3)
"""Each orders a set of texts in its own way."""


def check_rules(path: Path, options_of: Callable[[BaseGame], Mapping[str, object]]) -> Finding:
    name, watchdog = "keeps its rules under random play", Watchdog(HUNG_AFTER)
    try:
        with watchdog.watching():
            game = watchdog.call(read_game, path)
        return Finding(name, CheckResult.PASSED, " ".join(_check(game, options_of(game))))
    except (GameFault, Hung) as error:
        fault = fault_of(error, path.name)
        line = linecache.getline(*fault.args[:2]).strip()
        return Finding(name, CheckResult.FAILED, str(fault), line and f"Look at `{line}`.")


def _check(game: FileGame, given: Mapping[str, object]) -> list[str]:
    """What was found, in sentences. Raises `GameFault`."""
    for name in own_bots(game):
        load_bot(Source.parse(name, game=game))
    options = check_options(game.rules.options, {k: given[k] for k in given if k != OPENING.name})
    deals = list(product(game.seats, range(_DEALS)))
    job = Job(game.source, game.file, options, deals, _SECONDS / len(game.seats))
    first = _run(job, 0)
    job = Job(game.source, game.file, options, list(first.deals))
    backwards = replace(job, deals=job.deals[::-1])  # so that each deal has another past
    for hash_seed in _HASH_SEEDS:
        other = _run(backwards, hash_seed)
        for deal, digests in first.deals.items():
            if step := _first_difference(digests, other.deals[deal]):
                traced = deal, step - 1
                one = _run(replace(job, traced=traced), 0)
                two = _run(replace(backwards, traced=traced), hash_seed)
                raise _blame(game, one, two, first.kept)
    return [" ".join(_found(game, game.setup(seats, given), first)) for seats in game.seats]


def _run(job: Job, hash_seed: int) -> Report:
    program = f"from {rules_trial.__name__} import main; main()"
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", program],
            input=pickle.dumps(job),
            capture_output=True,
            env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
            timeout=_PATIENCE,
            check=True,
        )
        report: Report = pickle.loads(done.stdout)
    except (subprocess.SubprocessError, pickle.UnpicklingError, EOFError):
        why = f"its deals took over {_PATIENCE} s, or ended the whole process"
        raise InputError(f"{job.file}: {why}") from None
    if report.fault:
        raise report.fault
    return report


def _first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    """Counted from 1; or 0 if they are alike."""
    return next((n for n, (a, b) in enumerate(zip_longest(one, other), 1) if a != b), 0)


def _blame(game: FileGame, one: Report, other: Report, kept: Sequence[str]) -> GameFault:
    why = "the same seed and moves gave another deal"
    for name in kept:
        if made := re.search(rf"(?m)^ {{0,4}}{name}\b", game.source):
            line = game.source.count("\n", 0, made.start()) + 1
            why += f": `{name}` is kept from one deal to the next, so set it in `__init__`"
            return GameFault(game.file, line, why)
    # The line at fault is the one before the first that met other values.
    at = max(0, _first_difference(one.lines, other.lines) - 2)
    why += ", from about here. Take all chance from `dice`, and sort a set before you go through it"
    return GameFault(game.file, one.lines[at][0] if one.lines else 1, why)


def _found(game: FileGame, setup: Setup, report: Report) -> Iterator[str]:
    lengths = [len(steps) - 1 for deal, steps in report.deals.items() if deal[0] == setup.players]
    moves = listed(dict.fromkeys([min(lengths), max(lengths)]), "to")
    yield f"{setup.players} seats: {counted(len(lengths), 'random deal')} ended in {moves} moves."
    if not game.rules.open_information:
        yield "It has secrets, so search cannot look ahead."
    elif not game.luck(setup).shown:
        yield "Its dice hide rolls to come from `observe(None)`, so search cannot look ahead."
    elif OPENING.name in setup.options:
        opening = counted(int(setup.options[OPENING.name]), "move")
        yield f"It has no luck in its play, so each deal has a random opening of {opening}."
    else:
        yield "It has dice in its play, and each roll shows at once."
