"""The generic suite fails a game that has been broken on purpose, for the right reason."""

from dataclasses import replace
from random import Random

import pytest

from engine import Drew, IllegalMove, Reshuffled, suite
from engine.handmaiden import Handmaiden, HandmaidenState


class ShowsTheTopOfTheDeck(HandmaidenState):
    def table(self):
        return replace(super().table(), set_aside=tuple(self.deck[:1]))


class ShowsAFactAboutAHand(HandmaidenState):
    def table(self):
        return replace(super().table(), force="9S" in self.hands[0])


class ShowsTheSeed(HandmaidenState):
    def table(self):
        return replace(super().table(), pot=int(self.seed, 16))


class AnnouncesDrawnCards(HandmaidenState):
    def apply(self, seat, move):
        if move == "draw" and self.deck:
            self.log.append(Drew(seat, self.deck[0]))
        super().apply(seat, move)


class AnnouncesTheReshuffledOrder(HandmaidenState):
    def apply(self, seat, move):
        reshuffles = move == "draw" and not self.deck
        super().apply(seat, move)
        if reshuffles:
            self.log.append(Reshuffled(tuple(self.deck)))


class SaysWhereARefusedCardIs(HandmaidenState):
    def play(self, move):
        if move in self.deck:
            raise IllegalMove(f"{move} is in the deck")
        super().play(move)


class LosesACard(HandmaidenState):
    def apply(self, seat, move):
        super().apply(seat, move)
        if move == "pass":
            self.set_aside.pop()


class LosesAChip(HandmaidenState):
    def apply(self, seat, move):
        super().apply(seat, move)
        self.pot -= move.startswith("pay")


class KeepsThePot(HandmaidenState):
    def finish(self, places):
        super().finish(places)
        if any(self.purses):
            self.purses[self.purses.index(max(self.purses))] -= 1
            self.pot += 1


class NeverStops(HandmaidenState):
    def apply(self, seat, move):
        self.moves_left += 1
        super().apply(seat, move)


class NumbersPlacesFromZero(HandmaidenState):
    def finish(self, places):
        super().finish(tuple(place - 1 for place in places))


class SharesHandsWithItsCopy(HandmaidenState):
    def copy(self):
        twin = super().copy()
        twin.hands = self.hands
        return twin


class CountsRefusedMoves(HandmaidenState):
    def play(self, move):
        self.moves_left -= move not in self.legal
        super().play(move)


class Broken(Handmaiden):
    def __init__(self, state):
        self.state = state

    def deal(self, players, options, deck, seed):
        return self.state(players, options, deck, seed)


HIDDEN = suite.nothing_shown_depends_on_a_hidden_card
CONSERVED = suite.cards_and_chips_are_conserved


@pytest.mark.parametrize(
    "state, holds, complaint",
    [
        (ShowsTheTopOfTheDeck, HIDDEN, "a view shows something hidden"),
        (ShowsAFactAboutAHand, HIDDEN, "a view shows something hidden"),
        (ShowsTheSeed, HIDDEN, "a view shows something hidden"),
        (AnnouncesDrawnCards, HIDDEN, "an event shows something hidden"),
        (AnnouncesTheReshuffledOrder, HIDDEN, "an event shows something hidden"),
        (SaysWhereARefusedCardIs, HIDDEN, "an error shows something hidden"),
        (LosesACard, CONSERVED, "cards are not conserved"),
        (LosesAChip, CONSERVED, "chips are not conserved"),
        (KeepsThePot, CONSERVED, "chips are left in the pot"),
        (NeverStops, suite.every_deal_ends, "never ends"),
        (NumbersPlacesFromZero, suite.every_deal_ends, "are not places"),
        (SharesHandsWithItsCopy, suite.a_record_replays_to_the_same_state, "changed the original"),
        (CountsRefusedMoves, suite.a_refused_move_changes_nothing, "changed the state"),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_a_broken_game_is_caught_within_sixty_deals(state, holds, complaint, monkeypatch):
    monkeypatch.setattr(suite, "ENDLESS", 20_000)  # twice the highest move_limit, and quick
    assert holds in suite.PROPERTIES
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(60):
            rng = Random(seed)
            holds(suite.random_setup(Broken(state), rng), rng)
