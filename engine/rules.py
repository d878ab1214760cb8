"""A whole game in one class, and all that it may use: dice, and a board to draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, ClassVar, Literal, TypeVar, get_args

from engine.options import Option, Options

T = TypeVar("T")

MOST_SIDES = 2**53
BOARD_SIDE, PIECE_LENGTH, CAPTION_LENGTH = 40, 8, 500
Style = Literal["squares", "holes", "chequered", "lines"]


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

    def __post_init__(self) -> None:
        if not (isinstance(self.piece, str) and isinstance(self.move, str)):
            raise ValueError("a cell's `piece` and `move` are text")
        if len(self.piece) > PIECE_LENGTH:
            raise ValueError(f"a cell's `piece` has at most {PIECE_LENGTH} characters")
        if self.seat is not None and (type(self.seat) is not int or not 0 <= self.seat < 8):
            raise ValueError(f"a cell's `seat` is None or from 0 to 7, not {self.seat!r}")


@dataclass(frozen=True)
class Board:
    """A picture of a position. The first row is at the top."""

    rows: Sequence[Sequence[Cell]]
    style: Style = "squares"
    caption: str = ""

    def __post_init__(self) -> None:
        if not any(self.rows) or max(len(self.rows), *map(len, self.rows)) > BOARD_SIDE:
            raise ValueError(f"a board has 1 to {BOARD_SIDE} rows, and as many columns")
        if not all(isinstance(cell, Cell) for row in self.rows for cell in row):
            raise ValueError("each of a board's rows is a list of `Cell`s")
        if self.style not in get_args(Style):
            raise ValueError(f"a board's `style` is one of {', '.join(get_args(Style))}")
        if not isinstance(self.caption, str) or len(self.caption) > CAPTION_LENGTH:
            raise ValueError(f"a board's `caption` is text of up to {CAPTION_LENGTH} characters")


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
    bots: ClassVar[Mapping[str, type]] = {}
    """Subclasses of `arena.sdk.Bot`, by name."""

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

    def skip_ahead(self, random: Callable[[], float], goes_on: Callable[[int], bool]) -> None:
        """For search: random moves, while the deal lasts and `goes_on(number of legal moves)`."""
        while not self._outcome and goes_on(len(legal := sorted(self.legal))):
            self.apply(self.to_move or 0, legal[int(random() * len(legal))])

    def finish(self, places: Sequence[int], points: Sequence[float] | None = None) -> None:
        """End the deal. Both go by seat. Without `points`, they follow from the places."""
        if min(places) != 1:  # (1, 0) may be scores, or places from 0: their winners differ
            raise ValueError(f"`finish` takes each seat's place, and the best is 1, not {places}")
        self.to_move, self.legal, self._outcome = None, [], (places, points)
