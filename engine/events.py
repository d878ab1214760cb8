"""What happens in a deal. Games share these words, and a new game may add its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from engine.cards import Card, by_rank, show
from engine.frozen import quick_maker


@dataclass(frozen=True, slots=True)
class Event(ABC):
    """One thing that happened, as some seat saw it."""

    @abstractmethod
    def tell(self, names: Sequence[str]) -> str:
        """The event as a sentence, given a name for each seat."""


@dataclass(frozen=True, slots=True)
class Private:
    """A log entry with two faces: `own` for `seat`, and `public` (if any) for everyone else."""

    seat: int
    own: Event
    public: Event | None = None


@dataclass(frozen=True, slots=True)
class Dealt(Event):
    """A seat's first hand. Only that seat is told."""

    seat: int
    cards: tuple[Card, ...]

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} is dealt {show(by_rank(self.cards))}."


@dataclass(frozen=True, slots=True)
class Played(Event):
    """A seat played a card."""

    seat: int
    card: Card

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} plays {show([self.card])}."


@dataclass(frozen=True, slots=True)
class Drew(Event):
    """A seat drew from the deck. `card` is None for everyone but that seat."""

    seat: int
    card: Card | None

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} draws {show([self.card]) if self.card else 'a card'}."


@dataclass(frozen=True, slots=True)
class Took(Event):
    """A seat picked up the cards on the table."""

    seat: int
    cards: tuple[Card, ...]

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} picks up {show(self.cards)}."


@dataclass(frozen=True, slots=True)
class Passed(Event):
    """A seat passed."""

    seat: int

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} passes."


@dataclass(frozen=True, slots=True)
class Paid(Event):
    """A seat put chips into the pot."""

    seat: int
    chips: int

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} pays {_chips(self.chips)}."


@dataclass(frozen=True, slots=True)
class Collected(Event):
    """A seat got chips from the pot: its winnings, or its own payments back."""

    seat: int
    chips: int

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} collects {_chips(self.chips)} from the pot."


@dataclass(frozen=True, slots=True)
class Killed(Event):
    """The cards on the table were set aside."""

    cards: tuple[Card, ...]

    def tell(self, names: Sequence[str]) -> str:
        return "The stack is killed and set aside."


@dataclass(frozen=True, slots=True)
class Reshuffled(Event):
    """The set-aside cards became the deck. `cards` is sorted, and says nothing of their order."""

    cards: tuple[Card, ...]

    def tell(self, names: Sequence[str]) -> str:
        return "The set-aside cards are shuffled into a new deck."


@dataclass(frozen=True, slots=True)
class TrickWon(Event):
    """A seat won a trick, whose cards leave the game."""

    seat: int
    cards: tuple[Card, ...]

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} wins the trick."


@dataclass(frozen=True, slots=True)
class WentOut(Event):
    """A seat played its last card."""

    seat: int

    def tell(self, names: Sequence[str]) -> str:
        return f"{names[self.seat]} is out of cards."


@dataclass(frozen=True, slots=True)
class Revealed(Event):
    """Hidden cards were shown: those of `seat`, or with None, cards that no seat holds."""

    seat: int | None
    cards: tuple[Card, ...]

    def tell(self, names: Sequence[str]) -> str:
        if self.seat is None:
            return f"Turned face up: {show(self.cards)}."
        return f"{names[self.seat]} shows {show(self.cards)}."


def plays(pack: Sequence[Card], players: int) -> list[dict[Card, Played]]:
    """Every `Played` that a game can log, by seat and card.

    Building a frozen value costs as much as the rest of a move, so the common ones are shared.
    """
    return [{card: Played(seat, card) for card in pack} for seat in range(players)]


@cache
def drew(seat: int, card: Card) -> Private:
    """The log entry for a draw: all see that it happened, and one seat sees the card."""
    return Private(seat, Drew(seat, card), Drew(seat, None))


took, trick_won = quick_maker(Took), quick_maker(TrickWon)
"""There are too many of these to share."""


def _chips(count: int) -> str:
    return "1 chip" if count == 1 else f"{count} chips"
