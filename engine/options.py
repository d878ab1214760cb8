"""A game declares its options as data; one function checks them for every game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from engine.errors import InputError
from engine.text import listed, quote

Options: TypeAlias = Mapping[str, int | str]
TEXT_LENGTH = 2_000


@dataclass(frozen=True)
class Choice:
    """An option that is one of a few words."""

    name: str
    values: tuple[str, ...]
    default: str
    help: str

    def check(self, value: object) -> str:
        if isinstance(value, str) and value in self.values:
            return value
        raise InputError(
            f"option {self.name}: {quote(value)} is not known; choose {listed(self.values)}"
        )


@dataclass(frozen=True)
class Whole:
    """An option that is a whole number from `low` to `high`."""

    name: str
    low: int
    high: int
    default: int
    help: str

    def check(self, value: object) -> int:
        if type(value) is int and self.low <= value <= self.high:
            return value
        raise InputError(
            f"option {self.name}: {quote(value)} is not a whole number"
            f" from {self.low} to {self.high}"
        )


@dataclass(frozen=True)
class Text:
    """An option that the game itself must make sense of."""

    name: str
    default: str
    help: str

    def check(self, value: object) -> str:
        text = str(value)
        if len(text) <= TEXT_LENGTH and text.replace("\n", "").isprintable():
            return text
        raise InputError(
            f"option {self.name}: {quote(value)} is not text of up to {TEXT_LENGTH:,} characters"
        )


Option: TypeAlias = Choice | Whole | Text


def check_options(declared: Sequence[Option], given: Mapping[str, object]) -> Options:
    """Every declared option with its checked value, or its default where none is given."""
    names = [option.name for option in declared]
    for name in given:
        if name not in names:
            raise InputError(f"option {quote(name)} is not known; choose {listed(names)}")
    return {o.name: o.check(given.get(o.name, o.default)) for o in declared}
