"""A view becomes numbers by the types of its table's fields, in games known and unknown."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
import pytest

from arena.lab.encoding import Encoding
from engine import PACK, Card, Game, InputError, State, Table, View, find_game


class Phase(Enum):
    BIDDING = 1
    PLAY = 2


@dataclass(frozen=True)
class OddTable(Table):
    phase: Phase = Phase.PLAY
    doubled: bool = True
    debt: int = -8
    turned_up: Card | None = "2D"
    contract: str = "solo"
    layout: tuple[Card, ...] = ("2H", "2S")
    melds: tuple[tuple[Card, ...], ...] = (("2C",), ())
    bids: tuple[int | None, ...] = (None, 24)
    passed: tuple[int, ...] = (0,)

    def situation(self):
        return "anything goes"


class OddState(State):
    apply = cards_out_of_hand = None

    def table(self):
        return self.shown


class OddGame(Game):
    name, seats, default_seats, cost = "odd", range(2, 3), 2, None

    def __init__(self, shown):
        self.shown = shown

    def pack(self, options):
        return PACK[:4]

    def deal(self, players, options, deck, seed):
        state = OddState([deck[:1], deck[1:2]])
        state.shown = self.shown
        return state


TABLE = OddTable(hand_sizes=(8, 0))


def lit(field, table=TABLE):
    """The numbers of one field that are not zero, by position, as seat 1 sees them."""
    encoding = Encoding(OddGame(TABLE).setup())
    numbers = encoding.observe(View(1, ("2S",), table), [])["observation"][encoding.layout[field]]
    return {at: round(float(numbers[at]), 2) for at in np.flatnonzero(numbers)}


# A text takes 25 numbers: 13 ranks, 4 suits and 8 for words. A pile here takes 4 + 1 + 25.
@pytest.mark.parametrize(
    "field, numbers",
    [
        ("hand", {3: 1}),
        ("table.hand_sizes", {1: 0.5}),
        ("table.phase", {1: 1}),
        ("table.doubled", {0: 1}),
        ("table.debt", {0: -0.5}),
        ("table.turned_up", {0: 1, 14: 1}),
        ("table.layout", {2: 1, 3: 1, 4: 0.2, 5: 1, 21: 1}),
        ("table.melds", {30: 1, 34: 0.11, 35: 1, 48: 1}),
        ("table.bids", {0: 0.75}),
        ("table.passed", {1: 1, 2: 0.11}),
    ],
)
def test_a_field_of_a_new_game_is_encoded_by_its_type(field, numbers):
    assert lit(field) == numbers


def test_none_is_all_zeros():
    assert lit("table.turned_up", replace(TABLE, turned_up=None)) == {}


def test_a_word_is_not_taken_for_a_rank_or_a_suit():
    (slot,) = lit("table.contract")
    assert slot >= 17
    assert lit("table.contract", replace(TABLE, contract="null")) != {slot: 1}


def test_a_field_that_cannot_be_encoded_is_named():
    @dataclass(frozen=True)
    class Scored(OddTable):
        scores: dict[str, int] | None = None

    with pytest.raises(InputError, match=r"table\.scores: dict\[str, int\] cannot be encoded"):
        Encoding(OddGame(Scored((1, 1))).setup())


def test_a_games_own_word_needs_listing():
    setup, view = OddGame(TABLE).setup(), View(0, (), TABLE)
    with pytest.raises(InputError, match=r'"knock" has no action; .* extra_moves'):
        Encoding(setup).observe(view, ["knock"])
    assert list(Encoding(setup, ["knock"]).observe(view, ["knock"])["action_mask"]) == [0] * 7 + [1]


@pytest.mark.parametrize(
    "game, options", [("handmaiden", {"stakes": "rising"}), ("farmer-henry", {})]
)
def test_a_position_looks_the_same_from_whichever_seat_has_it(game, options):
    setup = find_game(game).setup(4, options)
    encoding, one = Encoding(setup), setup.start()
    hands = [card for hand in one.hands for card in hand]
    size, rest = len(one.hands[0]), list(one.cards_out_of_hand())
    other = setup.start(deck=hands[-size:] + hands[:-size] + rest)
    while one.legal and len(one.log) < 60:
        for seat in range(4):
            mine, moved = one.view(seat), other.view((seat + 1) % 4)
            assert np.array_equal(*(encoding.observe(v, [])["observation"] for v in (mine, moved)))
        move = one.legal[len(one.log) % len(one.legal)]
        one.play(move)
        other.play(move)
