"""The rules. Each seat antes a chip, gets one of three cards, and may bet one chip more."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from engine import (
    Card,
    Event,
    Game,
    Options,
    Paid,
    Passed,
    Revealed,
    Setup,
    State,
    Table,
    View,
    places_by,
)

PACK = ("JS", "QS", "KS")  # low to high


@dataclass(frozen=True, slots=True)
class KuhnTable(Table):
    """What everyone sees. `Table` in view.proto must have the same fields."""

    stakes: tuple[int, ...]
    """The chips that each seat has put in."""

    @property
    def facing_bet(self) -> bool:
        return self.stakes[0] != self.stakes[1]

    def situation(self) -> str:
        return "a bet stands, so bet calls and pass folds" if self.facing_bet else "nobody has bet"


class KuhnState(State):
    def __init__(self, deck: Sequence[Card]) -> None:
        super().__init__([deck[:1], deck[1:2]])
        self.spare = deck[2]
        self.stakes = [1, 1]
        self.to_move, self.legal = 0, ["bet", "pass"]

    def apply(self, seat: int, move: str) -> None:
        other = 1 - seat
        facing_bet = self.stakes[seat] < self.stakes[other]
        self.stakes[seat] += move == "bet"
        self.log.append(Paid(seat, 1) if move == "bet" else Passed(seat))
        if facing_bet and move == "pass":
            self.pay(winner=other)
        elif facing_bet or (seat, move) == (1, "pass"):
            self.show_down()
        else:
            self.to_move = other

    def show_down(self) -> None:
        self.log += [Revealed(seat, tuple(hand)) for seat, hand in enumerate(self.hands)]
        self.pay(winner=max((0, 1), key=lambda seat: PACK.index(self.hands[seat][0])))

    def pay(self, winner: int) -> None:
        won = self.stakes[1 - winner]
        chips = [won if seat == winner else -won for seat in (0, 1)]
        self.finish(places_by([-own for own in chips]), points=chips)

    def table(self) -> KuhnTable:
        return KuhnTable(hand_sizes=(1, 1), stakes=tuple(self.stakes))

    def cards_out_of_hand(self) -> Iterable[Card]:
        return [self.spare]

    def is_well_formed(self, move: str) -> bool:
        return move in ("bet", "pass")


class KuhnPoker(Game):
    name = "kuhn-poker"
    title = "Kuhn poker"
    seats = range(2, 3)
    default_seats = 2

    def pack(self, options: Options) -> Sequence[Card]:
        return PACK

    def deal(self, players: int, options: Options, deck: list[Card], seed: str) -> State:
        return KuhnState(deck)

    def cost(self, card: Card, view: View[KuhnTable]) -> int:
        return PACK.index(card)

    def widest_gap(self, setup: Setup) -> float:
        return 4  # one seat wins two chips, and the other loses two

    def turn_kind(self, view: View[KuhnTable]) -> str:
        return "facing a bet" if view.table.facing_bet else "free to bet"

    def samples(
        self, setup: Setup, view: View[KuhnTable], history: Sequence[Event], rng: Random
    ) -> Iterator[State]:
        while True:
            deck = rng.sample([card for card in PACK if card not in view.hand], 2)
            deck.insert(view.seat, view.hand[0])
            state = KuhnState(deck)
            state.stakes, state.to_move = list(view.table.stakes), view.seat
            yield state


GAME = KuhnPoker()
