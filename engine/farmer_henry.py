"""Farmer Henry, a traditional German game. docs/farmer-henry.md has the rules."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from engine.base import Setup, View
from engine.cards import SUIT_NAMES, SUITS, Card, among, show
from engine.events import Event, Played, Took, TrickWon, WentOut, plays, took, trick_won
from engine.frozen import quick_maker
from engine.game import Game, State, Table
from engine.options import Choice, Options, Whole
from engine.sampling import CardCount
from engine.text import listed

PLAYERS = 4
HAND_SIZE = 8
TRICK_SIZE = 4
JACKS = ("JD", "JH", "JS", "JC")  # low to high; they belong to no suit
IN_SUIT = {suit: tuple(rank + suit for rank in "789TQKA") for suit in SUITS}  # low to high
TRUMPS_TO_THE_RIGHT = "CSHD"  # from the holder of the Ace of clubs

_LADDERS = (*IN_SUIT.values(), JACKS)
_PACK = tuple(card for ladder in _LADDERS for card in ladder)
_HEIGHT = {card: i for ladder in _LADDERS for i, card in enumerate(ladder)}
_PLAYED = plays(_PACK, PLAYERS)

HIGHER = {card: frozenset(ladder[i + 1 :]) for ladder in _LADDERS for i, card in enumerate(ladder)}
"""For each card, the higher ones of its suit; for a Jack, the higher Jacks."""


def _trumping(card: Card, trump: str) -> frozenset[Card]:
    if card in JACKS:
        return frozenset()
    return frozenset(JACKS if card[1] == trump else JACKS + IN_SUIT[trump])


TRUMPING = {trump: {card: _trumping(card, trump) for card in _PACK} for trump in SUITS}
"""By own trump suit and card to beat: what a seat may play when it holds nothing in `HIGHER`."""


@dataclass(frozen=True, slots=True)
class FarmerHenryTable(Table):
    """What everyone sees of a deal of Farmer Henry."""

    trumps: tuple[str, ...]
    """Each seat's own trump suit."""
    trick: tuple[Card, ...]
    """Oldest card first; the last is the one to beat."""
    trick_seats: tuple[int, ...]
    """Who played each card of the trick."""
    gone: tuple[Card, ...]
    """The cards of won tricks, which have left the game."""
    out: tuple[int, ...]
    """Seats with no cards, in the order in which they went out."""
    stall_moves_left: int
    """Moves without progress until the deal is stopped by `stall_limit`."""

    def situation(self) -> str:
        if not self.trick:
            return "a new trick starts, so any card may be led"
        return f"{show(self.trick[-1:])} must be beaten if it can be, and in suit if possible"


_table = quick_maker(FarmerHenryTable)


class FarmerHenryState(State):
    """A deal of Farmer Henry."""

    def __init__(self, options: Options, deck: list[Card]) -> None:
        super().__init__(deck[s * HAND_SIZE : (s + 1) * HAND_SIZE] for s in range(PLAYERS))
        leader = deck.index("AC") // HAND_SIZE
        self.trumps = tuple(TRUMPS_TO_THE_RIGHT[(leader - s) % PLAYERS] for s in range(PLAYERS))
        self.trick: list[Card] = []
        self.trick_seats: list[int] = []
        self.gone: list[Card] = []
        self.out: list[int] = []
        self.unbeaten_leads = options["after_pickup"] == "unbeaten"
        self.stall_limit = int(options["stall_limit"])
        self.stall_moves_left = self.stall_limit
        self.ask(leader)

    def ask(self, seat: int) -> None:
        """Give the turn to `seat`, or to the first on its left with cards."""
        while not (hand := self.hands[seat]):
            seat = (seat + 1) % PLAYERS
        self.to_move = seat
        if not self.trick:
            self.legal = hand[:]
            return
        to_beat = self.trick[-1]
        beats = HIGHER[to_beat]
        if beats.isdisjoint(hand):
            beats = TRUMPING[self.trumps[seat]][to_beat]
        self.legal = among(hand, beats) or ["take"]

    def apply(self, seat: int, move: str) -> None:
        self.stall_moves_left -= 1
        next_seat = self._take(seat) if move == "take" else self._play_card(seat, move)
        if self.stall_moves_left and len(self.out) < PLAYERS - 1:
            self.ask(next_seat)
        else:
            self.finish(self._places())

    def table(self) -> FarmerHenryTable:
        return _table(
            hand_sizes=tuple(map(len, self.hands)),
            trumps=self.trumps,
            trick=tuple(self.trick),
            trick_seats=tuple(self.trick_seats),
            gone=tuple(self.gone),
            out=tuple(self.out),
            stall_moves_left=self.stall_moves_left,
        )

    def resume(self, table: FarmerHenryTable) -> None:
        """The reverse of `table`: take up a deal from what everyone sees of it."""
        self.log = []
        self.trumps, self.stall_moves_left = table.trumps, table.stall_moves_left
        self.trick, self.trick_seats = list(table.trick), list(table.trick_seats)
        self.gone, self.out = list(table.gone), list(table.out)

    def cards_out_of_hand(self) -> Iterable[Card]:
        return self.trick + self.gone

    def _play_card(self, seat: int, card: Card) -> int:
        hand = self.hands[seat]
        hand.remove(card)
        self.trick.append(card)
        self.trick_seats.append(seat)
        self.log.append(_PLAYED[seat][card])
        if not hand:
            self.out.append(seat)
            self.log.append(WentOut(seat))
            self.stall_moves_left = self.stall_limit
        if len(self.trick) < TRICK_SIZE:
            return (seat + 1) % PLAYERS
        self.gone += self.trick
        self.log.append(trick_won(seat, self._clear_trick()))
        self.stall_moves_left = self.stall_limit
        return seat

    def _take(self, seat: int) -> int:
        unbeaten = self.trick_seats[-1]
        hand = self.hands[seat]
        hand += self.trick
        hand.sort()
        self.log.append(took(seat, self._clear_trick()))
        return unbeaten if self.unbeaten_leads else (seat + 1) % PLAYERS

    def _places(self) -> tuple[int, ...]:
        """In the order of going out; the seats still in are level, after those."""
        places = [len(self.out) + 1] * PLAYERS
        for place, seat in enumerate(self.out, 1):
            places[seat] = place
        return tuple(places)

    def _clear_trick(self) -> tuple[Card, ...]:
        cards = tuple(self.trick)
        self.trick, self.trick_seats = [], []
        return cards


class FarmerHenry(Game):
    """The first to empty their hand wins, and the rest play on for places."""

    name = "farmer-henry"
    title = "Farmer Henry"
    seats = range(PLAYERS, PLAYERS + 1)
    default_seats = PLAYERS
    options = (
        Choice("after_pickup", ("unbeaten", "next"), "unbeaten", "who leads after a pick-up"),
        Whole("stall_limit", 4, 10_000, 100, "moves without progress after which the deal stops"),
    )

    def pack(self, options: Options) -> Sequence[Card]:
        return _PACK

    def deal(self, players: int, options: Options, deck: list[Card], seed: str) -> State:
        return FarmerHenryState(options, deck)

    def cost(self, card: Card, view: View[FarmerHenryTable]) -> int:
        """Plain cards, then the seat's own trumps, then Jacks."""
        tier = 2 if card in JACKS else int(card[1] == view.table.trumps[view.seat])
        return 10 * tier + _HEIGHT[card]

    def turn_kind(self, view: View[FarmerHenryTable]) -> str:
        kinds = "leading", "second to a trick", "third to a trick", "closing a trick"
        return kinds[len(view.table.trick)]

    def rules_now(self, setup: Setup, view: View[FarmerHenryTable]) -> list[str]:
        leader = "whose card was not beaten"
        if setup.options["after_pickup"] == "next":
            leader = "after them"
        return [
            "The sooner you empty your hand, the better your place. The next seat up plays next.",
            "A suit rises 7 8 9 T Q K A. Jacks have no suit, are above all, and rise JD JH JS JC.",
            "Each card must beat the last: with a higher one of its suit if you hold one, or else"
            " with a Jack or one of your own trumps. To the next seat, a trump is a plain card.",
            f'Whoever cannot beat it must "take" the whole trick. The seat {leader} leads.',
            "The fourth card wins the trick. Those cards leave the game, and the winner leads.",
        ]

    def position(self, view: View[FarmerHenryTable]) -> list[str]:
        table = view.table
        trumps = (f"seat {seat} has {SUIT_NAMES[suit]}" for seat, suit in enumerate(table.trumps))
        return [
            f"Trumps: {', '.join(trumps)}. Yours are {SUIT_NAMES[table.trumps[view.seat]]}.",
            f"The trick, oldest card first: {show(table.trick) or 'empty'}.",
            f"Cards that have left the game: {show(table.gone) or 'none'}.",
        ]

    def introduce(self, table: FarmerHenryTable, names: Sequence[str]) -> list[str]:
        trumps = (f"{SUIT_NAMES[t]} for {n}" for n, t in zip(names, table.trumps, strict=True))
        return [f"Trumps are {listed(trumps, 'and')}.", "The holder of A♣ leads."]

    def narrate(
        self, event: Event, before: FarmerHenryTable, after: FarmerHenryTable, names: Sequence[str]
    ) -> str:
        match event:
            case Played(seat, card) if not before.trick:
                return f"{names[seat]} leads {show([card])}."
            case Played(seat, card):
                verb = "beats" if card in JACKS or card in HIGHER[before.trick[-1]] else "trumps"
                return f"{names[seat]} {verb} {show(before.trick[-1:])} with {show([card])}."
            case Took(seat, cards):
                return f"{names[seat]} cannot beat {show(cards[-1:])} and picks up {show(cards)}."
        return event.tell(names)

    def samples(
        self, setup: Setup, view: View[FarmerHenryTable], history: Sequence[Event], rng: Random
    ) -> Iterator[State]:
        blank = FarmerHenryState(setup.options, list(_PACK))
        blank.resume(view.table)
        for hands, _ in _count_cards(view.table.trumps, history).layouts(view, rng):
            state = blank.copy()
            state.hands = hands
            state.ask(view.seat)
            yield state


def _count_cards(trumps: Sequence[str], history: Sequence[Event]) -> CardCount:
    """Trumps show who was dealt the Ace of clubs; trumping or picking up shows what is missing."""
    count = CardCount(_PACK, PLAYERS, HAND_SIZE)
    for seat, trump in enumerate(trumps):
        if trump != "C":
            count.lacks(seat, {"AC"})
    to_beat = None
    for event in history:
        count.note(event)
        match event:
            case Played(seat, card):
                if to_beat and card not in HIGHER[to_beat]:
                    count.lacks(seat, HIGHER[to_beat])
                to_beat = card
            case Took(seat, cards):
                count.lacks(seat, HIGHER[cards[-1]] | TRUMPING[trumps[seat]][cards[-1]])
                to_beat = None
            case TrickWon():
                to_beat = None
    return count


GAME = FarmerHenry()
