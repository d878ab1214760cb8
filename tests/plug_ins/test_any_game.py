"""What a plug-in may do that the built-in games do not."""

import re
from hashlib import sha256
from itertools import pairwise
from math import inf, nan
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from arena.referee.results import points_after_forfeits
from engine import PACK, CardCount, Dealt, Private, Revealed, find_game, places_by, shuffle, suite
from engine.handmaiden import Handmaiden, HandmaidenState
from tests.web.plug_in import Snap, SnapState

SEED = "0" * 64


def test_the_twins_of_a_doubled_pack_are_shuffled_apart():
    decks = [shuffle(PACK * 2, SEED, number) for number in range(200)]
    assert all(sorted(deck) == sorted(PACK * 2) for deck in decks)
    side_by_side = sum(a == b for deck in decks for a, b in pairwise(deck))
    assert 150 < side_by_side < 250  # by chance, one pair a deck


def test_a_doubled_pack_is_shuffled_as_the_guide_says():
    texts = sorted(
        ["AS", "AS:2", "AS:3", "2C", "2C:2"], key=lambda text: digest(f"{SEED}:0:{text}")
    )
    assert shuffle(["AS", "2C", "AS", "2C", "AS"], SEED, 0) == [text[:2] for text in texts]


def digest(text):
    return sha256(text.encode()).digest()


class Doubled(Snap):
    def pack(self, options):
        return PACK[:6] * 2


def test_a_doubled_packs_deal_from_before_its_twins_were_parted_still_replays():
    old_deck = sorted(PACK[:6] * 2, key=lambda card: digest(f"{SEED}:0:{card}"))
    for deck in old_deck, shuffle(PACK[:6] * 2, SEED, 0):
        record = engine.Record(Doubled().setup(), SEED, tuple(deck[::2]))
        assert record.start().hands == [sorted(deck[at : at + 2]) for at in range(0, 12, 2)]


def test_a_plug_ins_own_card_can_be_told():
    assert Dealt(0, ("Joker", "TD", "2C")).tell(["Ann"]) == "Ann is dealt 2♣ 10♦ Joker."


def test_the_suite_finds_secret_twins_in_a_doubled_pack():
    for seed in range(30):
        record, twin, _ = suite.secret_twins(Doubled().setup(), Random(seed))
        assert sorted(twin.deck) == sorted(PACK[:6] * 2)
        assert twin.moves == record.moves


def test_card_count_refuses_a_doubled_pack():
    with pytest.raises(ValueError, match="more than once"):
        CardCount(PACK * 2, 2, 5)


def test_card_count_follows_revealed_cards():
    count = CardCount(PACK[:6], 2, 2)
    for event in Dealt(0, PACK[:2]), Revealed(1, PACK[2:3]), Revealed(None, PACK[3:4]):
        count.note(event)
    assert (count.known[1], len(count.slots[1]), count.unseen) == ({PACK[2]}, 1, {*PACK[4:6]})


def check_for_leaks(show):
    class Showing(Handmaiden):
        def deal(self, players, options, deck, seed):
            state = HandmaidenState(players, options, deck, seed)
            state.log += show(state)
            return state

    for seed in range(20):
        suite.nothing_shown_depends_on_a_hidden_card(Showing().setup(), Random(seed))


def test_a_game_may_reveal_cards_to_all_or_to_one_seat():
    check_for_leaks(lambda state: [Revealed(None, tuple(state.deck[:1]))])
    check_for_leaks(lambda state: [Private(0, Revealed(1, tuple(state.hands[1])))])


def test_revealing_one_card_does_not_excuse_showing_another():
    with pytest.raises(AssertionError, match="shows something hidden"):
        check_for_leaks(lambda s: [Revealed(None, (s.deck[0],)), Dealt(0, (s.deck[1],))])


@pytest.mark.parametrize("points", [[1], [1, 2, 3], [nan, 0], [inf, 0], [1e10, 0]])
def test_wild_points_are_refused(points):
    with pytest.raises(ValueError, match="one for each seat"):
        find_game("handmaiden").setup(2).start().finish((1, 2), points)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=6), st.sets(st.integers(0, 5)))
def test_a_forfeit_earns_nothing_and_costs_no_other_seat(won, forfeited):
    after = points_after_forfeits(won, forfeited)
    for seat, (before, now) in enumerate(zip(won, after, strict=True)):
        assert now == min(won) if seat in forfeited else now >= before


GUIDE = (Path(__file__).parents[2] / "docs" / "games.md").read_text("utf-8")


def from_the_guide(heading):
    return re.search(rf"## {heading}\n.*?```python\n(.*?)```", GUIDE, re.DOTALL)[1]


class BlindBids(SnapState):
    """Four seats bid a card each at once, twice. Seats 0 and 2 play against seats 1 and 3."""

    exec(from_the_guide("Simultaneous moves"), vars(engine).copy(), locals())
    side_of_seat = (0, 1, 0, 1)

    def __init__(self, deck):
        super().__init__([deck[2 * seat : 2 * seat + 2] for seat in range(4)])
        self.chosen, self.spare, self.tricks_of_side = [], deck[8:], [0, 0]
        self.ask(0)

    def ask(self, seat):
        self.to_move, self.legal = seat, self.hands[seat][:]

    def score_round(self):
        self.tricks_of_side[self.side_of_seat[self.chosen.index(max(self.chosen))]] += 1
        self.pile, self.chosen = self.pile + self.chosen, []
        if self.hands[0]:
            self.ask(0)
        else:
            exec(from_the_guide("Changing partners"), {"self": self, "places_by": places_by})

    def cards_out_of_hand(self):
        return self.pile + self.chosen + self.spare


@pytest.mark.parametrize("holds", suite.PROPERTIES, ids=lambda holds: holds.__name__)
def test_the_guides_simultaneous_moves_and_partners_pass_the_suite(holds):
    class Bidding(Snap):
        seats, default_seats = range(4, 5), 4

        def deal(self, players, options, deck, seed):
            return BlindBids(deck)

    for seed in range(30):
        holds(Bidding().setup(), Random(seed))
