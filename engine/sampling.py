"""Counting cards from one seat, and dealing the unseen ones in ways that fit the count."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice
from random import Random
from typing import Any, TypeVar

from engine.base import View
from engine.cards import Card
from engine.errors import InputError
from engine.events import Dealt, Drew, Event, Played, Reshuffled, Revealed, Took

T = TypeVar("T")

Slot = frozenset[Card]
"""A face-down card, as the set of cards that it might be."""
Layout = tuple[list[list[Card]], list[Card]]
"""Each seat's hand, sorted as text, and the deck."""


class NoFit(InputError):
    """No deal could have looked like this."""

    def __init__(self) -> None:
        super().__init__("no deal fits this view and history; give every event since the deal")


class CardCount:
    """What one seat can tell of every hand. A game adds what its own rules give away."""

    def __init__(self, pack: Iterable[Card], players: int, hand_size: int) -> None:
        cards = list(pack)
        self.unseen = set(cards)
        if len(self.unseen) < len(cards):
            raise ValueError("CardCount cannot count a pack that has a card more than once")
        self.deck_slot: Slot = frozenset(self.unseen)
        self.known: list[set[Card]] = [set() for _ in range(players)]
        self.slots = [[self.deck_slot] * hand_size for _ in range(players)]
        """By seat, the rest of its hand, oldest first."""

    def note(self, event: Event) -> None:
        """Follow the cards that an event moves."""
        match event:
            case Played(seat, card) if card in self.known[seat]:
                self.known[seat].remove(card)
            case Played(seat, card):
                self._turn_over(seat, card)
            case Drew(seat, None):
                self.slots[seat].append(self.deck_slot)
            case Drew(seat, str(card)):
                self.known[seat].add(card)
                self.unseen.discard(card)
            case Took(seat, cards):
                self.known[seat].update(cards)
            case Dealt(seat, cards):
                self.known[seat], self.slots[seat] = set(cards), []
                self.unseen.difference_update(cards)
            case Revealed(None, cards):
                self.unseen.difference_update(cards)
            case Revealed(int(seat), cards):
                for card in cards:
                    if card not in self.known[seat]:
                        self._turn_over(seat, card)
                        self.known[seat].add(card)
            case Reshuffled(cards):
                self.deck_slot = frozenset(cards)
                self.unseen.update(cards)
                for seat in range(len(self.slots)):
                    self.lacks(seat, self.deck_slot)

    def lacks(self, seat: int, cards: Set[Card]) -> None:
        """None of the cards that `seat` now holds face down is one of `cards`."""
        narrowed = {slot: slot - cards for slot in set(self.slots[seat])}
        self.slots[seat] = [narrowed[slot] for slot in self.slots[seat]]

    def layouts(self, view: View[Any], rng: Random) -> Iterator[Layout]:
        """Without end, random layouts that fit the count; or `NoFit`."""
        seats = list(zip(self.known, self.slots, strict=True))
        sizes = tuple(len(known) + len(slots) for known, slots in seats)
        if sizes != view.table.hand_sizes or self.known[view.seat] != set(view.hand):
            raise NoFit
        cards = sorted(self.unseen)
        every_slot = [slot for slots in self.slots for slot in slots]
        every_slot += [self.deck_slot] * (len(cards) - len(every_slot))
        while True:
            dealt = iter(_fill(every_slot, cards, rng))
            hands = [sorted([*known, *islice(dealt, len(slots))]) for known, slots in seats]
            yield hands, list(dealt)

    def _turn_over(self, seat: int, card: Card) -> None:
        # The oldest slot has had the most ruled out, so spending it keeps every deal possible.
        slot = next((slot for slot in self.slots[seat] if card in slot), None)
        if slot is None:
            raise NoFit
        self.slots[seat].remove(slot)
        self.unseen.discard(card)


def _fill(slots: list[Slot], cards: list[Card], rng: Random) -> list[Card]:
    """A card for each slot: a blind shuffle, mended where it does not fit.

    Shuffling until all fits could take for ever. Mending is bipartite matching, which finds a
    fit whenever there is one.
    """
    if len(slots) != len(cards):
        raise NoFit
    dealt = _shuffled(cards, rng)
    misfits = [i for i, card in enumerate(dealt) if card not in slots[i]]
    if not misfits:
        return dealt
    spare = [dealt[i] for i in misfits]
    filled = _shuffled([i for i, card in enumerate(dealt) if card in slots[i]], rng)

    def mend(gap: int, asked: set[int]) -> bool:
        """Fill a gap with a spare card, or with that of a slot which can be mended in turn."""
        for card in spare:
            if card in slots[gap]:
                spare.remove(card)
                dealt[gap] = card
                return True
        donors = [i for i in filled if dealt[i] in slots[gap] and i not in asked]
        asked.update(donors)
        for donor in donors:
            card = dealt[donor]
            if mend(donor, asked):
                dealt[gap] = card
                return True
        return False

    for gap in _shuffled(misfits, rng):
        if not mend(gap, set()):
            raise NoFit
        filled.append(gap)
    return dealt


def _shuffled(items: list[T], rng: Random) -> list[T]:
    # Three times as fast as `rng.shuffle`.
    return sorted(items, key=lambda _: rng.random())


def layouts_after_lowest_leads(
    pack: Sequence[Card], hand_size: int, view: View[Any], history: Sequence[Event], rng: Random
) -> Iterator[Layout]:
    """Without end, layouts that fit the history and its first lead. `pack` runs low to high.

    It is for a game in which the holder of the lowest card leads, but need not play that card.
    The lead shows that the leader was dealt some card, and nobody a lower one. Which card it was
    stays hidden, so each candidate gets a count of its own.
    """
    players = len(view.table.hand_sizes)
    leader = next((event.seat for event in history if isinstance(event, Played)), view.seat)
    own = {card for event in history if isinstance(event, Dealt) for card in event.cards}
    own_lowest = min(map(pack.index, own), default=0)
    in_a_hand = hand_size / (len(pack) - hand_size)

    cases, rough_odds = list[Iterator[Layout]](), list[float]()
    for lowest in [own_lowest] if leader == view.seat else range(own_lowest):
        count = CardCount(pack, players, hand_size)
        for seat in range(players):
            count.lacks(seat, set(pack[: lowest + 1]))
        count.slots[leader][0] = frozenset([pack[lowest]])
        try:
            for event in history:
                count.note(event)
            layouts = count.layouts(view, rng)
            next(layouts)
        except NoFit:
            continue
        none_lower_dealt = (1 - in_a_hand * (players - 1)) ** len(cases)
        rough_odds.append(none_lower_dealt * (in_a_hand if pack[lowest] in count.unseen else 1))
        cases.append(layouts)
    if not cases:
        raise NoFit
    while True:
        yield next(rng.choices(cases, rough_odds)[0])
