"""Sampling for a game in which the holder of the lowest card leads, but need not play that card.

The lead shows that the leader was dealt some card, and nobody a lower one. Which card it was
stays hidden, so each candidate gets a count of its own.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from engine.base import View
from engine.cards import Card
from engine.events import Dealt, Event, Played
from engine.sampling import CardCount, Layout, NoFit


def layouts_after_lowest_leads(
    pack: Sequence[Card], hand_size: int, view: View[Any], history: Sequence[Event], rng: Random
) -> Iterator[Layout]:
    """Without end, layouts that fit the history and its first lead. `pack` runs low to high."""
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
