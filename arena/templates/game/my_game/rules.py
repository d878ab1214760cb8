"""The rules. Follow suit; the highest card of the suit led wins; most tricks is first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from engine import (
    RANKS,
    SUITS,
    Card,
    Game,
    Options,
    Played,
    State,
    Table,
    TrickWon,
    View,
    Whole,
    card_name,
    places_by,
    rank,
    suit,
)

PACK = tuple(r + s for r in "9TJQKA" for s in SUITS)


@dataclass(frozen=True, slots=True)
class TricksTable(Table):
    """What everyone sees. `Table` in view.proto must have the same fields."""

    trick: tuple[Card, ...]
    tricks_won: tuple[int, ...]

    def situation(self) -> str:
        if not self.trick:
            return "any card may be led"
        return f"the {card_name(self.trick[0])} was led, and its suit must be followed"


class TricksState(State):
    """A deal in progress. Flat lists and immutable values are copied for you by `State.copy`."""

    def __init__(self, players: int, hand_size: int, deck: list[Card]) -> None:
        super().__init__(deck[s * hand_size : (s + 1) * hand_size] for s in range(players))
        self.out_of_play = deck[players * hand_size :]
        self.trick: list[Card] = []
        self.tricks_won = [0] * players
        self.ask(0)

    def ask(self, seat: int) -> None:
        hand = self.hands[seat]  # sorted as text, as `legal` must be
        following = [card for card in hand if self.trick and suit(card) == suit(self.trick[0])]
        self.to_move, self.legal = seat, following or hand[:]

    def apply(self, seat: int, move: str) -> None:
        self.hands[seat].remove(move)
        self.trick.append(move)
        self.log.append(Played(seat, move))
        players = len(self.hands)
        if len(self.trick) < players:
            self.ask((seat + 1) % players)
            return
        best = max((card for card in self.trick if suit(card) == suit(self.trick[0])), key=height)
        winner = (seat + 1 + self.trick.index(best)) % players  # the leader is on the last's left
        self.tricks_won[winner] += 1
        self.log.append(TrickWon(winner, tuple(self.trick)))
        self.out_of_play += self.trick
        self.trick = []
        if self.hands[winner]:
            self.ask(winner)
        else:
            self.finish(places_by([-won for won in self.tricks_won]))

    def table(self) -> TricksTable:
        return TricksTable(
            hand_sizes=tuple(map(len, self.hands)),
            trick=tuple(self.trick),
            tricks_won=tuple(self.tricks_won),
        )

    def cards_out_of_hand(self) -> Iterable[Card]:
        return self.trick + self.out_of_play


class Tricks(Game):
    name = "my-game"
    title = "My Game"
    seats = range(2, 5)
    default_seats = 4
    options = (Whole("hand_size", 1, 6, 5, "cards dealt to each seat"),)

    def pack(self, options: Options) -> Sequence[Card]:
        return PACK

    def deal(self, players: int, options: Options, deck: list[Card], seed: str) -> State:
        return TricksState(players, int(options["hand_size"]), deck)

    def cost(self, card: Card, view: View[TricksTable]) -> int:
        """The sample bots `low` and `high` play by this."""
        return height(card)


def height(card: Card) -> int:
    return RANKS.index(rank(card))


GAME = Tricks()
