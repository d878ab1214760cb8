"""Each rule and ruling of Farmer Henry: the moves before, one move, and what holds after it."""

import pytest

from engine import Dealt, Played, Took, TrickWon, WentOut
from tests.engine.positions import facts, position, rows

# In both deals the trumps are clubs, diamonds, hearts and spades, by seat.
MIXED = (
    "7C 8C AC 9D QD 7H 7S JS",
    "9C KC 7D TD 8H TH 8S JD",
    "TC KD 9H QH 9S TS QS JH",
    "QC 8D AD KH AH KS AS JC",
)
ONE_SUIT_EACH = tuple(" ".join(rank + suit for rank in "789TJQKA") for suit in "CDHS")
# After five tricks each seat holds its King, Ace and Jack, and seat 3 leads. After six, seat 2.
FIVE = "7C 7D 7H 7S  8S 8C 8D 8H  9H 9S 9C 9D  TD TH TS TC  QC QD QH QS"
SIX = f"{FIVE}  KS KC KD KH"


def play(hands, moves="", **options):
    return position("farmer-henry", hands, moves, **options)


# fmt: off
TRICKS = {
    "the turn goes left, and any higher card of the suit will do":
        ("", "7C", {"seat": 1, "legal": "9C KC"}),
    "a higher card of the suit rules out Jacks, trumps and take":
        ("", "7S", {"legal": "8S"}),
    "a Ten is above a Nine":
        ("", "9D", {"legal": "TD"}),
    "a Queen is above a Ten, and a Jack is of no suit":
        ("7H", "TH", {"legal": "QH"}),
    "an Ace is above a King":
        ("9D TD", "KD", {"legal": "AD"}),
    "with no higher card of the suit, a Jack or an own trump, though the suit is held":
        ("", "AC", {"legal": "7D JD TD"}),
    "a lower trump does not beat a card of the seat's own trump suit":
        ("", "QD", {"legal": "JD"}),
    "only the last card counts, and another seat's trump is a plain card":
        ("7C KC", "9H", {"seat": 3, "legal": "AH KH"}),
    "hearts trump clubs, though clubs rank higher among Jacks":
        ("7C", "KC", {"legal": "9H JH QH"}),
    "only a higher Jack beats a Jack":
        ("QD", "JD", {"legal": "JH"}),
    "a seat that cannot beat must take":
        ("", "JS", {"seat": 1, "legal": "take"}),
    "the fourth card wins, the trick leaves the game, and the winner leads":
        ("QD JD JH", "JC", {"seat": 3, "gone": "QD JD JH JC", "legal": "8D AD AH AS KH KS QC"}),
}

ENDINGS = {
    "take picks up the whole trick, and the unbeaten seat leads":
        ({}, "7C JD JH JS 7S JC", "take", {"seat": 0, "trick": "", "hand_sizes": (6, 9, 7, 6)}),
    "with after_pickup next, the taker's left leads":
        ({"after_pickup": "next"}, "JC", "take", {"seat": 2}),
    "a seat is out the moment it plays its last card":
        ({}, f"{SIX} JH JS JC take", "AC", {"out": (0,), "trick": "AC", "places": None}),
    "the turn skips a seat that is out":
        ({}, f"{SIX} JH JS JC take AC JD take JC take AD AH", "AS",
         {"seat": 1, "trick": "AD AH AS", "trick_seats": (1, 2, 3)}),
    "a trick takes four cards, so a seat may play twice":
        ({}, f"{SIX} JH JS JC take AC JD take JC take AD AH AS", "JH",
         {"seat": 1, "trick": "", "legal": "JS"}),
    "a winner that is out passes the lead left":
        ({}, f"{FIVE} JS JC take KC JC take KD KH KS", "AC", {"seat": 1, "trick": "", "out": (0,)}),
    "an unbeaten seat that is out passes the lead left, even to the taker":
        ({}, f"{SIX} AH JS JC take AC JD JH", "take", {"seat": 3, "legal": "AC AS JD JH"}),
    "with after_pickup next, the lead skips a seat that is out":
        ({"after_pickup": "next"}, f"{SIX} AH JS JC take JH take AC JC", "take", {"seat": 1}),
    "the third seat out ends the deal in mid-trick, and places follow the order":
        ({}, f"{SIX} AH AS AC AD JD JH", "JS", {"seat": None, "legal": "", "places": (4, 1, 2, 3)}),
    "one move short of the stall limit the deal goes on":
        ({"stall_limit": 4}, "JC take", "7C", {"places": None, "stall_moves_left": 1}),
    "at the stall limit seats tie, whatever they hold":
        ({"stall_limit": 4}, "JC take 7C", "JC", {"places": (1, 1, 1, 1)}),
    "a won trick resets the count, even on the last allowed move":
        ({"stall_limit": 4}, "7C 7D 7H", "7S", {"places": None, "stall_moves_left": 4}),
    "going out resets the count, even on the last allowed move":
        ({"stall_limit": 5}, f"{SIX} JH JS JC take", "AC", {"places": None, "stall_moves_left": 5}),
    "at the stall limit seats that are out stay ahead":
        ({"stall_limit": 5}, f"{SIX} JH JS JC take AC JD take JC take", "AD",
         {"places": (1, 2, 2, 2)}),
}
# fmt: on


@rows("before, move, after", TRICKS)
def test_a_trick(before, move, after):
    assert facts(play(MIXED, f"{before} {move}"), after) == after


@rows("options, before, move, after", ENDINGS)
def test_leads_and_endings(options, before, move, after):
    assert facts(play(ONE_SUIT_EACH, f"{before} {move}", **options), after) == after


@pytest.mark.parametrize("holder, trumps", [(0, "CDHS"), (1, "SCDH"), (2, "HSCD"), (3, "DHSC")])
def test_the_ace_of_clubs_leads_any_card_and_fixes_the_trumps(holder, trumps):
    state = play(MIXED[-holder:] + MIXED[:-holder])
    assert (state.to_move, state.legal) == (holder, sorted(MIXED[0].split()))
    assert state.table().trumps == tuple(trumps)


def test_jacks_rise_from_diamonds_through_hearts_and_spades_to_clubs():
    hands = ("7C 8C 9C TC QC KC AC JH", "JC JD JS 7D 8D 9D TD QD")
    rest = ("KD AD 7H 8H 9H TH QH KH", "AH 7S 8S 9S TS QS KS AS")
    assert play((*hands, *rest), "JH").legal == ["JC", "JS"]
    assert play(ONE_SUIT_EACH, "JC").legal == ["take"]
    assert play(ONE_SUIT_EACH, "7C 7D 7H 7S JS").legal == ["JC"]


def test_a_seat_sees_every_move_but_only_its_own_dealt_cards():
    state = play(MIXED, "JS take")
    public = [Played(0, "JS"), Took(1, ("JS",))]
    assert state.events(None) == public
    assert state.events(2) == [Dealt(2, tuple(sorted(MIXED[2].split()))), *public]


def test_all_are_told_of_a_seat_going_out_and_a_trick_won():
    state = play(ONE_SUIT_EACH, f"{FIVE} JS JC take KC JC take KD KH KS AC")
    won = TrickWon(0, ("KD", "KH", "KS", "AC"))
    assert state.events(None)[-3:] == [Played(0, "AC"), WentOut(0), won]
