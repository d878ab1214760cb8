"""The interface that a card game fills in: a `Game`, its `State` and its public `Table`."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from engine.base import BaseGame, BaseState, Setup, View, make_view
from engine.cards import Card, is_card, shuffle
from engine.errors import IllegalMove, InputError, MalformedMove, MoveError
from engine.events import Dealt, Private
from engine.options import Options
from engine.text import listed, quote

_WORD_MOVE = re.compile(r"draw|take|pass|pay:(0|[1-9][0-9]{0,8})")


@dataclass(frozen=True, slots=True)
class Table(ABC):
    """All that everyone can see. Each game adds its own fields."""

    hand_sizes: tuple[int, ...]

    @abstractmethod
    def situation(self) -> str:
        """What the seat on turn faces, as a clause: `a Force of Sixes stands`."""


class State(BaseState):
    """A deal of cards in progress."""

    def __init__(self, hands: Iterable[Iterable[Card]]) -> None:
        self.hands = [sorted(hand) for hand in hands]
        self.log = [Private(seat, Dealt(seat, tuple(hand))) for seat, hand in enumerate(self.hands)]
        self.places = None

    @abstractmethod
    def table(self) -> Table:
        """The public part of the state."""

    @abstractmethod
    def cards_out_of_hand(self) -> Iterable[Card]:
        """Every card that no seat holds, hidden or not."""

    def view(self, seat: int) -> View[Table]:
        """What `seat` can see now."""
        return make_view(seat, tuple(self.hands[seat]), self.table())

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

    def _why_not(self, move: str) -> MoveError:
        assert self.to_move is not None
        advice = f"choose {listed(self.legal)}"
        if not self.is_well_formed(move):
            return MalformedMove(f"{quote(move)} is not a move; {advice}")
        if is_card(move) and move not in self.hands[self.to_move]:
            return IllegalMove(f"{move} is illegal: the seat does not hold it; {advice}")
        return IllegalMove(f"{move} is illegal: {self.table().situation()}; {advice}")


class Game(BaseGame):
    """A card game. One instance is listed in the `card_arena.games` entry points."""

    @abstractmethod
    def pack(self, options: Options) -> Sequence[Card]:
        """The cards in play."""

    @abstractmethod
    def deal(self, players: int, options: Options, deck: list[Card], seed: str) -> State:
        """The opening state, from checked arguments. `seed` serves any reshuffles."""

    @abstractmethod
    def cost(self, card: Card, view: View[Any]) -> int:
        """A card's rough worth to the seat that holds it; a lower one is cheaper to shed."""

    def start(self, setup: Setup, seed: str, deck: Sequence[Card] | None) -> State:
        pack = self.pack(setup.options)
        if deck is None:
            deck = shuffle(pack, seed, 0)
        else:
            _check_deck(deck, pack)
        return self.deal(setup.players, setup.options, list(deck), seed)

    def rules_now(self, setup: Setup, view: View[Any]) -> list[str]:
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
