"""What the referee knows of any game. Card games and games in one file both stand on this."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, Self, TypeVar

from engine.cards import ZERO_SEED, Card, is_seed
from engine.errors import IllegalMove, InputError, MoveError
from engine.events import Event, Private
from engine.frozen import quick_maker
from engine.options import Option, Options, check_options
from engine.scoring import checked_points, points
from engine.text import listed, quote

TableT = TypeVar("TableT", covariant=True)


@dataclass(frozen=True, slots=True)
class View(Generic[TableT]):
    """All that one seat can see: the table and, in a card game, its hand, sorted as text."""

    seat: int
    hand: tuple[Card, ...]
    table: TableT


make_view = quick_maker(View)


class BaseState(ABC):
    """A deal in progress. It is mutable, since search plays millions of moves; see `copy`.

    After every move a game leaves `to_move` and `legal` set, or has called `finish`.
    """

    to_move: int | None
    """The seat on turn; None once the deal is over."""
    legal: list[str]
    """That seat's moves, sorted as text. Replaced after each move, never changed in place."""
    places: tuple[int, ...] | None
    """Places by seat; None until the deal is over."""
    given_points: tuple[float, ...] = ()
    """The points that the game gave `finish`, if any. `final_points` serves for every game."""
    log: list[Event | Private]

    @abstractmethod
    def apply(self, seat: int, move: str) -> None:
        """Carry out a move that is known to be legal."""

    @abstractmethod
    def table(self) -> Any:
        """The public part of the state."""

    @abstractmethod
    def view(self, seat: int) -> View[Any]:
        """What `seat` can see now."""

    @abstractmethod
    def copy(self) -> Self:
        """An independent state."""

    @abstractmethod
    def _why_not(self, move: str) -> MoveError:
        """For a move that is not among the legal ones."""

    def chips(self) -> tuple[int, ...]:
        """Each seat's chips and then the pot; empty in a game without stakes."""
        return ()

    def play(self, move: str) -> None:
        """Make a move for the seat on turn. A `MoveError` leaves the state as it was."""
        if self.to_move is None:
            raise IllegalMove(f"{quote(move)} comes after the end of the deal")
        if move not in self.legal:
            raise self._why_not(move)
        self.apply(self.to_move, move)

    def finish(self, places: tuple[int, ...], points: Sequence[float] | None = None) -> None:
        """End the deal. Without `points`, which go by seat, they follow from the places."""
        if points is not None:
            self.given_points = checked_points(points, len(places))
        self.to_move, self.legal, self.places = None, [], places

    def final_points(self) -> tuple[float, ...]:
        """Each seat's points, once the deal is over."""
        assert self.places is not None, "the deal is not over"
        return self.given_points or points(self.places)

    def events(self, seat: int | None, since: int = 0) -> list[Event]:
        """What `seat` (None: a spectator) saw after the log held `since` entries."""
        seen = []
        for entry in self.log[since:]:
            if not isinstance(entry, Private):
                seen.append(entry)
            elif entry.seat == seat:
                seen.append(entry.own)
            elif entry.public is not None:
                seen.append(entry.public)
        return seen


class BaseGame(ABC):
    """A game's description."""

    name: str
    title: str
    seats: range
    default_seats: int
    options: tuple[Option, ...] = ()
    edition = ""
    """Which rules go by this name: a file's hash, or OpenSpiel's version. A plug-in has none."""
    manual = ""
    """Its rules for people, in Markdown, if it brings them along."""
    file = ""
    """What tracebacks call the file of its rules, if it is a game in one file."""

    @property
    def id(self) -> str:
        """What `find_game` takes, to give these very rules."""
        return f"{self.name}@{self.edition}" if self.edition else self.name

    @abstractmethod
    def start(self, setup: "Setup", seed: str, deck: Sequence[Card] | None) -> BaseState:
        """A deal before its first move."""

    def repeats(self, setup: "Setup") -> int:
        """How many deals in a row have the same start. Together they are one sample."""
        return 1

    def opening(self, setup: "Setup", seed: str) -> Sequence[str]:
        """The first moves of a deal, which the referee makes."""
        return ()

    def pack(self, options: Options) -> Sequence[Card]:
        """The cards in play, if there are any."""
        return ()

    def cost(self, card: Card, view: View[Any]) -> int:
        """A card's rough worth to the seat that holds it; a lower one is cheaper to shed."""
        return 0

    def widest_gap(self, setup: "Setup") -> float:
        """In a game that gives its own points: the most by which two seats' can differ in a deal.

        Tournaments turn points into scores from 0 to 1 with it. Optional: at 0, they take the
        widest gap that came up in each match.
        """
        return 0.0

    def turn_kind(self, view: View[Any]) -> str:
        """What kind of turn a seat has, such as `leading`. A review sums up habits by this."""
        return "any turn"

    def introduce(self, table: Any, names: Sequence[str]) -> list[str]:
        """Sentences on the opening table, such as who has which trumps."""
        return []

    def narrate(self, event: Event, before: Any, after: Any, names: Sequence[str]) -> str:
        """An event as a sentence, given the tables before and after the move that caused it."""
        return event.tell(names)

    def samples(
        self, setup: "Setup", view: View[Any], history: Sequence[Event], rng: Random
    ) -> Iterator[BaseState]:
        """Without end, random states that fit all that the seat on turn has seen.

        Optional: by default there are none. For cards, `engine.CardCount` does most of the work.
        """
        return iter(())

    def setup(
        self, players: int | None = None, options: Mapping[str, object] | None = None
    ) -> "Setup":
        """Check a table size and options, filling in the defaults."""
        if players is None:
            players = self.default_seats
        if type(players) is not int or players not in self.seats:
            raise InputError(
                f"{self.name} takes {listed(self.seats)} players, not {quote(players)}"
            )
        return Setup(self, players, self.checked_options(options or {}))

    def checked_options(self, given: Mapping[str, object]) -> Options:
        return check_options(self.options, given)


@dataclass(frozen=True)
class Setup:
    """A game with a checked table size and options. Made by `Game.setup`."""

    game: BaseGame
    players: int
    options: Options

    @property
    def repeats(self) -> int:
        return self.game.repeats(self)

    @property
    def has_doubled_pack(self) -> bool:
        pack = self.game.pack(self.options)
        return len(set(pack)) < len(pack)

    def varied(self, players: int | None, changes: Mapping[str, object]) -> "Setup":
        """An `opening` of the usual length is worked out anew, since it follows from the rest."""
        rest = {name: value for name, value in self.options.items() if name != "opening"}
        kept = rest if self.game.setup(self.players, rest) == self else self.options
        return self.game.setup(self.players if players is None else players, {**kept, **changes})

    def start(self, seed: str = ZERO_SEED, deck: Sequence[Card] | None = None) -> BaseState:
        """Deal from `seed` or, in a card game, from `deck`: the whole pack in dealing order."""
        if not is_seed(seed):
            raise InputError(f"seed {quote(seed)} is not 64 lower-case hex digits")
        return self.game.start(self, seed, deck)
