"""A whole game in one class, and all that it may use: dice, and a board to draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, ClassVar, Literal, TypeVar

from engine.options import Option, Options

T = TypeVar("T")

MOST_SIDES = 2**53


class Dice:
    """A deal's only source of chance. Anyone who learns its seed can roll them again."""

    def __init__(self, seed: str, made: int = 0) -> None:
        self.seed, self.made = seed, made
        self.rolled: list[int] = []
        """Since the last move."""
        self.given: list[int] = []
        """Results that come before any from the seed, to play a deal again without it."""

    def roll(self, sides: int) -> int:
        """From 0 to `sides` - 1. Roll N of a deal is the SHA-256 of `SEED:N`, modulo `sides`."""
        if type(sides) is not int or not 1 <= sides <= MOST_SIDES:
            raise ValueError(f"a die has 1 to 2**53 sides, not {sides!r}")
        if self.given:
            result = self.given.pop(0) % sides
        else:
            result = int.from_bytes(sha256(f"{self.seed}:{self.made}".encode()).digest()) % sides
        self.made += 1
        self.rolled.append(result)
        return result

    def shuffle(self, items: Iterable[T]) -> list[T]:
        """A new list. Each roll takes the next item from among those that are left."""
        left = list(items)
        return [left.pop(self.roll(size)) for size in range(len(left), 0, -1)]


@dataclass(frozen=True)
class Cell:
    """A square of a `Board`."""

    piece: str = ""
    """A letter or a symbol."""
    seat: int | None = None
    """Whose it is. With no `piece`, it is a disc in that seat's colour."""
    move: str = ""
    """What a click on it plays, while that is legal."""


@dataclass(frozen=True)
class Board:
    """A picture of a position. The first row is at the top."""

    rows: Sequence[Sequence[Cell]]
    style: Literal["squares", "holes", "chequered", "lines"] = "squares"
    caption: str = ""


class Rules(ABC):
    """Subclass this to make a game. Its docstring is its manual, and an instance is one deal.

    `__init__` and `apply` must leave `to_move` and `legal` set, or call `finish`.
    """

    name: ClassVar[str]
    seats: range
    open_information: ClassVar[bool] = False
    """Whether nothing is hidden. If not, a seat gets `observe(seat)`, and no moves."""
    options: Sequence[Option] = ()
    widest_gap: ClassVar[float] = 0.0
    """If it gives its own points: the most by which two seats' can differ in a deal."""
    bots: ClassVar[Mapping[str, Callable[[], Any]]] = {}
    """Bots of its own, by name."""

    to_move: int | None
    legal: list[str]
    _outcome: tuple[Sequence[int], Sequence[float] | None] | None = None

    @abstractmethod
    def __init__(self, players: int, options: Options, dice: Dice) -> None:
        """Set up a deal. It may keep `dice`."""

    @abstractmethod
    def apply(self, seat: int, move: str) -> None:
        """Carry out one of the legal moves."""

    @abstractmethod
    def observe(self, seat: int | None) -> Any:
        """What a seat, or with None a spectator, may see now: any JSON value."""

    @staticmethod
    def picture(observation: Any) -> Board | None:
        """An observation as a board. It is given nothing else, so it can show no secret."""
        return None

    def finish(self, places: Sequence[int], points: Sequence[float] | None = None) -> None:
        """End the deal. Both go by seat. Without `points`, they follow from the places."""
        self.to_move, self.legal, self._outcome = None, [], (places, points)
