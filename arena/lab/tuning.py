"""A search for a bot's best settings, with Optuna.

Every candidate plays the same deals. The best then meets the starting values on fresh ones.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from math import floor, log10
from typing import TYPE_CHECKING
from zlib import crc32

from arena.files.text import explained
from arena.lab.duels import MARGIN, MOST_DEALS, Duel, check_duel, check_started, duel, seated
from arena.lab.entries import BotLike, LocalBot, entries
from arena.lab.playing import Seed, Series, Workers, here, load_in_time, seed_text, terms
from arena.lab.simulation import Summary
from arena.referee.terms import Terms
from arena.sdk.loading.bot_settings import (
    MAX_LENGTH,
    SettingValue,
    check_settings,
    defaults,
    read_value,
    write_settings,
)
from arena.sdk.loading.sources import Form, Source
from engine import InputError
from engine.text import quote

if TYPE_CHECKING:
    import optuna

_LARGEST = 1e15
_FORMS = "write LOW..HIGH, LOW..HIGH:log or A,B,C"
MAX_TRIALS = 10_000
BATCH = 8
"""Candidates that play at once. It is fixed, so that a seed gives one result on any machine."""
_PYTHON_FORMS = (Form.SAMPLE, Form.FILE, Form.MODULE)


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`."""

    low: float
    high: float
    whole: bool
    log: bool

    @property
    def examples(self) -> tuple[SettingValue, ...]:
        return self.low, self.high

    def suggest(self, trial: "optuna.Trial", name: str) -> SettingValue:
        if self.whole:
            return trial.suggest_int(name, int(self.low), int(self.high), log=self.log)
        value = trial.suggest_float(name, self.low, self.high, log=self.log)
        # Three digits keep a name short, and luck hides any finer difference.
        rounded = round(value, 2 - floor(log10(value if self.log else self.high - self.low)))
        return float(min(max(rounded, self.low), self.high)) + 0.0


@dataclass(frozen=True)
class OneOf:
    """A few values, in no order."""

    examples: tuple[SettingValue, ...]

    def suggest(self, trial: "optuna.Trial", name: str) -> SettingValue:
        return self.examples[trial.suggest_categorical(name, range(len(self.examples)))]


def read_range(text: str, start: object = None) -> Span | OneOf:
    """A span is of whole numbers if both its ends are, unless the starting value is a float."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is too long; the limit is {MAX_LENGTH:,} characters")
    if ".." not in text:
        words = [word.strip() for word in text.split(",")]
        if len(set(words)) < 2 or not all(words):
            raise InputError(f"{quote(text)} is not a range; {_FORMS}")
        return OneOf(tuple(map(read_value, dict.fromkeys(words))))
    ends = text.strip().casefold().removesuffix(":log")
    log = ends != text.strip().casefold()
    low, high = map(read_value, ends.split("..", 1))
    if "..." in ends or not (isinstance(low, int | float) and isinstance(high, int | float)):
        raise InputError(f"{quote(text)} is not a range of numbers, such as -1..0.5; {_FORMS}")
    if not -_LARGEST <= low < high <= _LARGEST:
        raise InputError(f"in {quote(text)}, LOW must be below HIGH, and both within ±{_LARGEST:g}")
    if log and low <= 0:
        raise InputError(f"in {quote(text)}, LOW must be above 0 for :log")
    return Span(low, high, float not in (type(low), type(high), type(start)), log)


@dataclass(frozen=True)
class Trial:
    """Settings that were tried. The best `mean` is partly luck, because it is the best."""

    name: str
    settings: Mapping[str, SettingValue]
    """Those that were searched. Empty for the starting values."""
    mean: float
    """Points a deal."""
    forfeits: int


@dataclass(frozen=True)
class Tuning:
    """How a search stands."""

    trials: tuple[Trial, ...]
    """The starting values come first."""
    summary: Summary
    duel: Duel | None = None
    """The best against the starting values; None until then, or if those are the best."""

    @property
    def best(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.mean)


def tune(
    bot: BotLike,
    ranges: Mapping[str, str],
    game: str | Terms,
    *,
    field: Sequence[BotLike] | None = None,
    trials: int = 32,
    deals: int = 600,
    margin: float = MARGIN,
    max_deals: int = MOST_DEALS,
    seed: Seed | None = None,
    workers: Workers | None = None,
    on_progress: Callable[[Tuning], object] = lambda tuning: None,
) -> Tuning:
    """Search `ranges`, such as `{"weight": "-1..1"}`. Each of `trials` candidates plays `deals`."""
    agreed, seed = terms(game) if isinstance(game, str) else game, seed_text(seed)
    if not 1 <= trials <= MAX_TRIALS:
        raise InputError(f"trials: {quote(trials)} is not from 1 to {MAX_TRIALS:,}")
    check_duel(agreed, field, margin, max_deals)
    start, *rest = entries([bot, *seated(field, agreed)])
    plan = Series(((start, *rest),), agreed, deals, seed)
    with _study(seed) as study:
        spans = _read_ranges(start, ranges)
        tried: dict[str, Trial] = {}
        summary, waiting = Summary(seed), {"": dict[str, SettingValue]()}
        for first in range(0, trials, BATCH):
            asked = []
            for _ in range(min(BATCH, trials - first)):
                trial = study.ask()
                settings = {name: span.suggest(trial, name) for name, span in spans.items()}
                asked.append((trial, key := write_settings(settings)))
                if key not in tried:
                    waiting[key] = settings
            for done in _play(plan, [*waiting.values()], summary, workers or here()):
                tried[write_settings(done.settings)] = done
                on_progress(Tuning(tuple(tried.values()), summary))
            for trial, key in asked:
                study.tell(trial, tried[key].mean)
            waiting = {}
    found = Tuning(tuple(tried.values()), summary)
    if not found.best.settings:
        return found
    final = duel(
        _candidate(start, found.best.settings).bot,
        start.bot,
        agreed,
        field=field,
        margin=margin,
        min_deals=2 * deals,  # a duel that stops at its first chance flatters the winner
        max_deals=max_deals,
        seed=f"{seed}-duel",
        workers=workers,
        on_progress=lambda standing: on_progress(replace(found, duel=standing)),
    )
    return replace(found, duel=final)


def _play(
    plan: Series, batch: Sequence[Mapping[str, SettingValue]], summary: Summary, workers: Workers
) -> Iterator[Trial]:
    if not batch:
        return
    [(start, *rest)] = plan.lineups
    candidates = [_candidate(start, settings) for settings in batch]
    with closing(workers(replace(plan, lineups=tuple((c, *rest) for c in candidates)))) as outcomes:
        for outcome in outcomes:
            summary.add(outcome)
    check_started(summary, [entry.name for entry in rest])
    for candidate, settings in zip(candidates, batch, strict=True):
        tally = summary.bots[candidate.name]
        yield Trial(candidate.name, settings, tally.overall.mean, tally.forfeits)


def _candidate(start: LocalBot, settings: Mapping[str, SettingValue]) -> LocalBot:
    if not settings:
        return start
    if isinstance(start.bot, Source):
        source = start.bot.with_settings(settings)
        # A summary goes by name, and the same values may be spelt like the starting ones.
        return LocalBot(source.name + "-2" * (source.name == start.name), source)
    factory = partial(start.bot, **settings)
    vars(factory)["__name__"] = name = start.name + write_settings(settings)
    return LocalBot(name, factory)


def _read_ranges(start: LocalBot, ranges: Mapping[str, str]) -> dict[str, Span | OneOf]:
    if isinstance(start.bot, Source) and start.bot.form not in _PYTHON_FORMS:
        raise InputError(
            f"{quote(start.name)} is a program; only a Python bot has settings to tune"
        )
    if not ranges:
        raise InputError("give a range for at least one setting, such as weight=-1..1")
    factory, spans = load_in_time(start), {}
    for name, text in ranges.items():
        with explained(f"{quote(start.name)}, range of {quote(name)}"):
            check_settings(factory, {name: None})
            spans[name] = read_range(text, defaults(factory).get(name))
            for value in spans[name].examples:
                check_settings(factory, {name: value})
    return spans


@contextmanager
def _study(seed: str) -> Iterator["optuna.Study"]:
    try:
        import optuna
    except ImportError:
        raise InputError("Optuna is not installed; run: pip install optuna") from None
    usual = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        number = crc32(seed.encode(errors="replace"))
        sampler = optuna.samplers.TPESampler(n_startup_trials=BATCH, seed=number)
        yield optuna.create_study(direction="maximize", sampler=sampler)
    finally:
        optuna.logging.set_verbosity(usual)
