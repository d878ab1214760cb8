"""Handmaiden, also called Jack's Cap, by Devin Hanson. docs/handmaiden.md has the rules."""

from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from engine.base import Setup, View
from engine.cards import (
    PACK,
    RANK_NAMES,
    RANKS,
    ZERO_SEED,
    Card,
    among,
    is_red,
    plural,
    show,
    shuffle,
)
from engine.events import (
    Collected,
    Event,
    Killed,
    Paid,
    Passed,
    Played,
    Reshuffled,
    WentOut,
    drew,
    plays,
    took,
)
from engine.frozen import quick_maker
from engine.game import Game, State, Table
from engine.options import Choice, Options, Whole
from engine.sampling import layouts_after_lowest_leads
from engine.scoring import places_by

HAND_SIZE = 7
MOST_PLAYERS = 5
LEFT, RIGHT = 1, -1

_WITHOUT_ACES = tuple(card for card in PACK if card[0] != "A")
_LOWNESS = {card: position for position, card in enumerate(PACK)}
_PLAYED = plays(PACK, MOST_PLAYERS)
_DIRECTION_AFTER = {card: RIGHT if is_red(card) else LEFT for card in PACK}
_ANSWERS_FORCE = {r: frozenset(c for c in PACK if c[0] in (r, "A")) for r in RANKS}
_AT_LEAST = {
    r: frozenset(c for c in _WITHOUT_ACES if c[0] in RANKS[i:]) for i, r in enumerate(RANKS)
}


@dataclass(frozen=True, slots=True)
class HandmaidenTable(Table):
    """What everyone sees of a deal of Handmaiden."""

    stack: tuple[Card, ...]
    """Oldest card first."""
    standing_rank: str | None
    force: bool
    """Whether the seat on turn faces a Force."""
    direction: int
    """+1 (left) after a black card, -1 (right) after a red one."""
    set_aside: tuple[Card, ...]
    deck_size: int
    chips: tuple[int, ...]
    """By seat; empty without stakes."""
    pot: int
    last_payment: int
    moves_left: int
    """Moves until the deal is stopped by `move_limit`."""

    def situation(self) -> str:
        if self.standing_rank is None:
            return "no rank stands, so any card may be played"
        if self.force:
            return f"a Force of {plural(self.standing_rank)} stands"
        return f"the standing rank is {RANK_NAMES[self.standing_rank]}, with no Force"


_table = quick_maker(HandmaidenTable)


class HandmaidenState(State):
    """A deal of Handmaiden."""

    def __init__(self, players: int, options: Options, deck: list[Card], seed: str) -> None:
        super().__init__(deck[s * HAND_SIZE : (s + 1) * HAND_SIZE] for s in range(players))
        self.players = players
        self.seed = seed
        self.deck = deck[players * HAND_SIZE :]
        self.shuffles = 0
        self.stack: list[Card] = []
        self.set_aside: list[Card] = []
        self.standing_rank: str | None = None
        self.of_standing_rank = 0  # how many cards of it lie in the stack
        self.force = False
        self.direction = LEFT
        self.moves_left = int(options["move_limit"])
        self.stakes = options["stakes"]
        self.bid = int(options["bid"])
        self.purse = int(options["purse"])
        self.purses = [] if self.stakes == "none" else [self.purse] * players
        self.pot = 0
        self.last_payment = 0
        lowest = min(deck[: players * HAND_SIZE], key=_LOWNESS.__getitem__)
        self.ask(deck.index(lowest) // HAND_SIZE)

    def ask(self, seat: int) -> None:
        """Give `seat` the turn, and work out what it may do."""
        hand, standing_rank = self.hands[seat], self.standing_rank
        if standing_rank is None:
            legal = hand[:]
        elif self.force:
            legal = among(hand, _ANSWERS_FORCE[standing_rank])
            if self.purses:
                legal += self._payments(seat)
            legal.append("take")
        else:
            legal = among(hand, _AT_LEAST[standing_rank])
            if standing_rank == "K":
                legal.append("pass")
            elif standing_rank in "JQ" or not (self.deck or self.set_aside):
                legal.append("take")
            else:
                legal.append("draw")
        self.to_move, self.legal = seat, legal

    def apply(self, seat: int, move: str) -> None:
        self.moves_left -= 1
        keeps_turn = False
        if move in _DIRECTION_AFTER:
            self._play_card(seat, move)
        elif move == "draw":
            self._draw(seat)
        elif move == "take":
            self._take(seat)
            keeps_turn = True
        elif move == "pass":
            self.log.append(Passed(seat))
            self._kill()
            keeps_turn = True
        else:
            self._pay(seat, int(move.removeprefix("pay:")))

        if not self.hands[seat]:
            self._win(seat)
        elif not self.moves_left:
            self._stop()
        else:
            self.ask(seat if keeps_turn else (seat + self.direction) % self.players)

    def table(self) -> HandmaidenTable:
        return _table(
            hand_sizes=tuple(map(len, self.hands)),
            stack=tuple(self.stack),
            standing_rank=self.standing_rank,
            force=self.force,
            direction=self.direction,
            set_aside=tuple(self.set_aside),
            deck_size=len(self.deck),
            chips=tuple(self.purses),
            pot=self.pot,
            last_payment=self.last_payment,
            moves_left=self.moves_left,
        )

    def resume(self, table: HandmaidenTable) -> None:
        """The reverse of `table`: take up a deal from what everyone sees of it."""
        self.log = []
        self.stack, self.set_aside = list(table.stack), list(table.set_aside)
        self.standing_rank, self.force = table.standing_rank, table.force
        self.of_standing_rank = sum(card[0] == table.standing_rank for card in table.stack)
        self.direction, self.moves_left = table.direction, table.moves_left
        self.purses, self.pot, self.last_payment = list(table.chips), table.pot, table.last_payment

    def cards_out_of_hand(self) -> Iterable[Card]:
        return self.stack + self.set_aside + self.deck

    def chips(self) -> tuple[int, ...]:
        return (*self.purses, self.pot) if self.purses else ()

    def _payments(self, seat: int) -> list[str]:
        if self.stakes == "fixed":
            least, most = self.bid, min(self.bid, self.purses[seat])
        else:
            least, most = max(self.bid, self.last_payment + 1), self.purses[seat]
        return sorted(f"pay:{chips}" for chips in range(least, most + 1))

    def _play_card(self, seat: int, card: Card) -> None:
        self.hands[seat].remove(card)
        self.stack.append(card)
        self.log.append(_PLAYED[seat][card])
        self.direction = _DIRECTION_AFTER[card]
        rank = card[0]
        self.force = rank == self.standing_rank
        if self.force:
            self.of_standing_rank += 1
            if self.of_standing_rank == 4:
                self._kill()
        elif rank != "A":
            self.standing_rank, self.of_standing_rank = rank, 1

    def _draw(self, seat: int) -> None:
        if not self.deck:
            self.shuffles += 1
            self.log.append(Reshuffled(tuple(sorted(self.set_aside))))
            self.deck, self.set_aside = shuffle(self.set_aside, self.seed, self.shuffles), []
        card = self.deck.pop(0)
        insort(self.hands[seat], card)
        self.log.append(drew(seat, card))

    def _take(self, seat: int) -> None:
        cards = self._clear_stack()
        hand = self.hands[seat]
        hand += cards
        hand.sort()
        self.log.append(took(seat, cards))

    def _kill(self) -> None:
        cards = self._clear_stack()
        self.set_aside += cards
        self.log.append(Killed(cards))

    def _clear_stack(self) -> tuple[Card, ...]:
        cards = tuple(self.stack)
        self.stack, self.standing_rank, self.force = [], None, False
        return cards

    def _pay(self, seat: int, chips: int) -> None:
        self.purses[seat] -= chips
        self.pot += chips
        self.last_payment = chips
        self.force = False
        self.log.append(Paid(seat, chips))

    def _collect(self, seat: int, chips: int) -> None:
        if chips:
            self.pot -= chips
            self.purses[seat] += chips
            self.log.append(Collected(seat, chips))

    def _win(self, winner: int) -> None:
        self.log.append(WentOut(winner))
        self._collect(winner, self.pot)
        self.finish(tuple([1 if seat == winner else 2 for seat in range(self.players)]))

    def _stop(self) -> None:
        for seat, chips in enumerate(self.purses):
            self._collect(seat, self.purse - chips)
        self.finish(places_by([len(hand) for hand in self.hands]))


class Handmaiden(Game):
    """The first to empty their hand wins."""

    name = "handmaiden"
    title = "Handmaiden"
    seats = range(2, MOST_PLAYERS + 1)
    default_seats = 4
    options = (
        Choice("stakes", ("none", "fixed", "rising"), "none", "whether chips can break a Force"),
        Whole("bid", 1, 100, 1, "chips to break a Force; with rising stakes, the least first bid"),
        Whole("purse", 0, 100, 10, "chips that each seat starts a deal with"),
        Whole("move_limit", 1, 10_000, 500, "moves after which the deal stops"),
    )

    def pack(self, options: Options) -> Sequence[Card]:
        return PACK if options["stakes"] == "none" else _WITHOUT_ACES

    def deal(self, players: int, options: Options, deck: list[Card], seed: str) -> State:
        return HandmaidenState(players, options, deck, seed)

    def cost(self, card: Card, view: View[HandmaidenTable]) -> int:
        return RANKS.index(card[0])

    def turn_kind(self, view: View[HandmaidenTable]) -> str:
        table = view.table
        if table.standing_rank is None:
            return "leading"
        if table.force:
            return "facing a Force"
        return "on a Jack, Queen or King" if table.standing_rank in "JQK" else "on a Two to Ten"

    def rules_now(self, setup: Setup, view: View[HandmaidenTable]) -> list[str]:
        return [
            "The first to empty their hand wins. Ranks rise 2 3 4 5 6 7 8 9 T J Q K.",
            *_choices(view.table),
            "A card of the standing rank puts a Force on the next player, who must match it, break"
            " it or pick up the stack. The fourth card of a rank sets the stack aside.",
            *([] if view.table.chips else ["An Ace can only break a Force, or be led."]),
            "After a black card (C, S) the next seat up plays; after a red one, the next down.",
        ]

    def position(self, view: View[HandmaidenTable]) -> list[str]:
        table = view.table
        chips = (
            f"You have {table.chips[view.seat]} chips; the pot has {table.pot}."
            if table.chips
            else ""
        )
        return [
            f"The stack, oldest card first: {show(table.stack) or 'empty'}.",
            f"Set aside: {show(table.set_aside) or 'nothing'}.",
            f"Cards in the deck: {table.deck_size}.",
            *([chips] if chips else []),
            f"Moves until the deal stops, and the smallest hand wins: {table.moves_left}.",
        ]

    def introduce(self, table: HandmaidenTable, names: Sequence[str]) -> list[str]:
        stakes = [f"Each seat has {table.chips[0]} chips."] if table.chips else []
        return [*stakes, "The lowest card leads. Black sends the turn left, red sends it right."]

    def narrate(
        self, event: Event, before: HandmaidenTable, after: HandmaidenTable, names: Sequence[str]
    ) -> str:
        match event:
            case Played(seat, card) if not before.stack:
                return f"{names[seat]} leads {show([card])}."
            case Played(seat, card) if before.force and card[0] == "A":
                return f"{names[seat]} breaks the Force with {show([card])}."
            case Played(seat, card) if not after.stack:
                return f"{names[seat]} plays {show([card])}, the fourth {RANK_NAMES[card[0]]}."
            case Played(seat, card) if after.force and after.hand_sizes[seat]:
                forced = names[(seat + after.direction) % len(names)]
                return f"{names[seat]} plays {show([card])}: a Force on {forced}."
            case Paid():
                return event.tell(names).removesuffix(".") + " to end the Force."
        return event.tell(names)

    def samples(
        self, setup: Setup, view: View[HandmaidenTable], history: Sequence[Event], rng: Random
    ) -> Iterator[State]:
        pack = list(self.pack(setup.options))
        blank = HandmaidenState(setup.players, setup.options, pack, ZERO_SEED)
        blank.resume(view.table)
        for hands, deck in layouts_after_lowest_leads(pack, HAND_SIZE, view, history, rng):
            state = blank.copy()
            state.hands, state.deck = hands, deck
            state.seed = rng.randbytes(32).hex()
            state.ask(view.seat)
            yield state


def _choices(table: HandmaidenTable) -> list[str]:
    """What the seat on turn may do, as `HandmaidenState.ask` has it."""
    take = '"take" picks up the whole stack, and you then lead.'
    if table.standing_rank is None:
        return ["You lead. Your card's rank then stands, and the next card must be as high."]
    if table.force and table.chips:
        pay = '"pay:N" puts N chips in the pot, which the winner gets, and ends the Force.'
        return ["You face a Force: only a card of the same rank can be played.", take, pay]
    if table.force:
        return ["You face a Force: only a card of the same rank, or an Ace, can be played.", take]
    if table.standing_rank == "K":
        instead = '"pass" sets the stack aside, and you then lead.'
    elif table.standing_rank in "JQ" or not (table.deck_size or table.set_aside):
        instead = take
    else:
        instead = '"draw" adds a card from the deck to your hand, and ends your turn.'
    return ["You may play a card of the standing rank or higher.", instead]


GAME = Handmaiden()
