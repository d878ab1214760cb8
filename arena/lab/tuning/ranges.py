"""The values that a search may try for one setting."""

from dataclasses import dataclass
from math import floor, log10
from typing import TYPE_CHECKING

from arena.sdk.loading.bot_settings import MAX_LENGTH, SettingValue, read_value
from engine import InputError
from engine.text import quote

if TYPE_CHECKING:
    from optuna import Trial

_LARGEST = 1e15
_FORMS = "write LOW..HIGH, LOW..HIGH:log or A,B,C"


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

    def suggest(self, trial: "Trial", name: str) -> SettingValue:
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

    def suggest(self, trial: "Trial", name: str) -> SettingValue:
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
