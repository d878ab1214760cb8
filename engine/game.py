"""The interface that every game fills in: a `Game`, its `State` and its public `Table`."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from random import Random
from typing import Any, Generic, Self, TypeVar

from engine.cards import ZERO_SEED, Card, is_card, is_seed, shuffle
from engine.errors import IllegalMove, InputError, MalformedMove, MoveError
from engine.events import Dealt, Event, Private
from engine.frozen import quick_maker
from engine.options import Option, Options, check_options
from engine.scoring import checked_points, points
from engine.text import listed, quote

_WORD_MOVE = re.compile(r"draw|take|pass|pay:(0|[1-9][0-9]{0,8})")


@dataclass(frozen=True, slots=True)
class Table(ABC):
    """All that everyone can see. Each game adds its own fields."""

    hand_sizes: tuple[int, ...]

    @abstractmethod
    def situation(self) -> str:
        """What the seat on turn faces, as a clause: `a Force of Sixes stands`."""


TableT = TypeVar("TableT", bound=Table, covariant=True)


@dataclass(frozen=True, slots=True)
class View(Generic[TableT]):
    """All that one seat can see: its own hand, sorted as text, and the table."""

    seat: int
    hand: tuple[Card, ...]
    table: TableT


make_view = quick_maker(View)


class State(ABC):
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

    def __init__(self, hands: Iterable[Iterable[Card]]) -> None:
        self.hands = [sorted(hand) for hand in hands]
        self.log: list[Event | Private] = [
            Private(seat, Dealt(seat, tuple(hand))) for seat, hand in enumerate(self.hands)
        ]
        self.places = None

    @abstractmethod
    def apply(self, seat: int, move: str) -> None:
        """Carry out a move that is known to be legal."""

    @abstractmethod
    def table(self) -> Table:
        """The public part of the state."""

    @abstractmethod
    def cards_out_of_hand(self) -> Iterable[Card]:
        """Every card that no seat holds, hidden or not."""

    def chips(self) -> tuple[int, ...]:
        """Each seat's chips and then the pot; empty in a game without stakes."""
        return ()

    def play(self, move: str) -> None:
        """Make a move for the seat on turn. A `MoveError` leaves the state as it was."""
        if self.to_move is None or move not in self.legal:
            raise self._refusal(move)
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

    def view(self, seat: int) -> View[Table]:
        """What `seat` can see now."""
        return make_view(seat, tuple(self.hands[seat]), self.table())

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

    def copy(self) -> Self:
        """An independent state. A game that nests other containers must extend this."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, value[:] if type(value) is list else value)
        twin.hands = [hand[:] for hand in self.hands]
        return twin

    def is_well_formed(self, move: str) -> bool:
        """Whether the text is a move at all. A game with other words must extend this."""
        return is_card(move) or _WORD_MOVE.fullmatch(move) is not None

    def _refusal(self, move: str) -> MoveError:
        if self.to_move is None:
            return IllegalMove(f"{quote(move)} comes after the end of the deal")
        advice = f"choose {listed(self.legal)}"
        if not self.is_well_formed(move):
            return MalformedMove(f"{quote(move)} is not a move; {advice}")
        if is_card(move) and move not in self.hands[self.to_move]:
            return IllegalMove(f"{move} is illegal: the seat does not hold it; {advice}")
        return IllegalMove(f"{move} is illegal: {self.table().situation()}; {advice}")


class Game(ABC):
    """A game's description. One instance is listed in the `card_arena.games` entry points."""

    name: str
    title: str
    seats: range
    default_seats: int
    options: tuple[Option, ...] = ()

    @abstractmethod
    def pack(self, options: Options) -> Sequence[Card]:
        """The cards in play."""

    @abstractmethod
    def deal(self, players: int, options: Options, deck: list[Card], seed: str) -> State:
        """The opening state, from checked arguments. `seed` serves any reshuffles."""

    @abstractmethod
    def cost(self, card: Card, view: View[Any]) -> int:
        """A card's rough worth to the seat that holds it; a lower one is cheaper to shed."""

    def widest_gap(self, setup: "Setup") -> float:
        """In a game that gives its own points: the most by which two seats' can differ in a deal.

        Tournaments turn points into scores from 0 to 1 with it. Optional: at 0, they take the
        widest gap that came up in each match.
        """
        return 0.0

    def turn_kind(self, view: View[Any]) -> str:
        """What kind of turn a seat has, such as `leading`. A review sums up habits by this."""
        return "any turn"

    def rules_now(self, setup: "Setup", view: View[Any]) -> list[str]:
        """The aim, and the rules that bear on this seat's choice, for `Turn.describe`."""
        return []

    def position(self, view: View[Any]) -> list[str]:
        """The table in sentences, for `Turn.describe`. By default, each field with its value."""
        lines = []
        for field in fields(view.table)[1:]:  # after the sizes of the hands
            value = getattr(view.table, field.name)
            text = " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
            lines.append(f"{field.name.replace('_', ' ')}: {text or 'none'}")
        return lines

    def introduce(self, table: Any, names: Sequence[str]) -> list[str]:
        """Sentences on the opening table, such as who has which trumps."""
        return []

    def narrate(self, event: Event, before: Any, after: Any, names: Sequence[str]) -> str:
        """An event as a sentence, given the tables before and after the move that caused it."""
        return event.tell(names)

    def samples(
        self, setup: "Setup", view: View[Any], history: Sequence[Event], rng: Random
    ) -> Iterator[State]:
        """Without end, random states that fit all that the seat on turn has seen.

        Optional: by default there are none. `engine.CardCount` does most of the work.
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
        return Setup(self, players, check_options(self.options, options or {}))


@dataclass(frozen=True)
class Setup:
    """A game with a checked table size and options. Made by `Game.setup`."""

    game: Game
    players: int
    options: Options

    @property
    def has_doubled_pack(self) -> bool:
        pack = self.game.pack(self.options)
        return len(set(pack)) < len(pack)

    def start(self, seed: str = ZERO_SEED, deck: Sequence[Card] | None = None) -> State:
        """Deal from shuffle 0 of `seed`, or from `deck`, the whole pack in dealing order."""
        if not is_seed(seed):
            raise InputError(f"seed {quote(seed)} is not 64 lower-case hex digits")
        pack = self.game.pack(self.options)
        if deck is None:
            deck = shuffle(pack, seed, 0)
        else:
            _check_deck(deck, pack)
        return self.game.deal(self.players, self.options, list(deck), seed)


def _check_deck(deck: Sequence[Card], pack: Sequence[Card]) -> None:
    left = Counter(pack)
    for position, card in enumerate(deck, 1):
        if not left[card]:
            fault = "is there twice" if card in pack else "is not in this game's pack"
            raise InputError(f"deck: card {position}, {quote(card)}, {fault}")
        left[card] -= 1
    if missing := list(left.elements()):
        raise InputError(
            f"deck: it has {len(deck)} cards of {len(pack)}; it lacks {listed(missing, 'and')}"
        )
