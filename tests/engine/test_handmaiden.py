"""Each rule and ruling of Handmaiden: the moves before, one move, and what holds after it."""

from hashlib import sha256

import pytest

from engine import Collected, Dealt, Drew, Killed, Passed, Played, Reshuffled, Took, WentOut
from tests.engine.positions import facts, position, rows

# The deck starts 2D 2H 2S, and has 31 cards.
THREE = ("2C 6H 6S 9C JC KC AC", "3D 6C 9S JS QC KS AH", "4S 6D 9H TC QD KD AS")
NO_ACES = ("2C 5C 6H 6S 9C JC KC", "3D 5H 6C 9S JS QC KS", "4S 5S 6D 9H TC QD KD")
RACE = ("2C 3C 4C 5C 6C 7C 8C", "2S 3S 4S 5S 6S 8D 8H")


def play(hands, moves="", **options):
    return position("handmaiden", hands, moves, **options)


# fmt: off
PLAY = {
    "a black card sends the turn left":
        ("", "2C", {"seat": 1, "direction": 1}),
    "a red card sends the turn right":
        ("", "6H", {"seat": 2, "direction": -1}),
    "a higher card becomes the standing rank":
        ("2C", "9S", {"standing_rank": "9", "force": False, "stack": "2C 9S"}),
    "a number allows that rank or higher, no Ace, and a draw even so":
        ("", "6S", {"legal": "6C 9S JS KS QC draw"}),
    "a Ten is still a number":
        ("2C draw", "TC", {"legal": "JC KC draw"}),
    "a draw takes the top card and goes left after black":
        ("2C", "draw", {"seat": 2, "hand1": "2D 3D 6C 9S AH JS KS QC", "deck_size": 30}),
    "a draw goes right after red":
        ("6H", "draw", {"seat": 1, "stack": "6H", "standing_rank": "6"}),
    "with no deck and nothing set aside, take replaces draw":
        ("2C" + " draw" * 30, "draw", {"seat": 2, "deck_size": 0, "last_legal": "take"}),
    "with no deck but cards set aside, draw is still offered":
        ("KC pass 6C" + " draw" * 30, "draw", {"deck_size": 0, "last_legal": "draw"}),
    "the same rank makes a Force, which allows that rank, an Ace, or take even so":
        ("6H", "6D", {"seat": 1, "force": True, "legal": "6C AH take"}),
    "the same rank again passes the Force on":
        ("6H 6D", "6C", {"seat": 2, "force": True, "legal": "AS take"}),
    "a card of the standing rank makes a Force after draws too":
        ("6H draw", "6C", {"seat": 2, "force": True}),
    "take picks up the stack, and the taker leads":
        ("6H 6D", "take", {"seat": 1, "stack": "", "legal": "3D 6C 6D 6H 9S AH JS KS QC"}),
    "a seat with one legal move is still asked":
        ("KC KS", "AS", {"seat": 0, "legal": "pass"}),
    "a Jack allows that rank or higher, or take even so":
        ("", "JC", {"legal": "JS KS QC take"}),
    "a Queen allows that rank or higher, or take even so":
        ("2C", "QC", {"legal": "KD QD take"}),
    "Jacks can be Forced":
        ("JC", "JS", {"force": True, "legal": "AS take"}),
    "Queens can be Forced":
        ("2C QC", "QD", {"force": True, "legal": "AH take"}),
    "a King allows a King, or pass even so":
        ("", "KC", {"seat": 1, "legal": "KS pass"}),
    "a Force of Kings cannot be passed":
        ("KC", "KS", {"force": True, "legal": "AS KD take"}),
    "pass kills the stack, and the passer leads":
        ("2C KS", "pass", {"seat": 2, "stack": "", "set_aside": "2C KS", "standing_rank": None}),
    "an Ace ends a Force, leaves the standing rank and sets the direction":
        ("6H 6D", "AH", {"seat": 0, "force": False, "legal": "6S 9C JC KC draw"}),
    "the same rank after an Ace is a new Force":
        ("6H 6D AH", "6S", {"seat": 1, "force": True, "legal": "6C take"}),
    "a led Ace leaves no rank standing":
        ("", "AC", {"standing_rank": None, "legal": "3D 6C 9S AH JS KS QC"}),
    "an Ace on an Ace makes no Force":
        ("AC", "AH", {"force": False, "legal": "2C 6H 6S 9C JC KC"}),
    "a black fourth card kills the stack, and the left seat leads":
        ("6H 6D AH 6S", "6C", {"seat": 2, "force": False, "set_aside": "6H 6D AH 6S 6C"}),
    "a red fourth card kills the stack, and the right seat leads":
        ("6S 6C 6D AH", "6H", {"seat": 2, "stack": "", "legal": "4S 9H AS KD QD TC"}),
    "cards of an earlier stack do not count towards four":
        ("6S 6C 6D take 6S draw", "6H", {"stack": "6S 6H", "force": True}),
}

STAKES = {
    "there are no Aces, and each seat has a purse":
        ({"stakes": "fixed", "purse": 7}, "", "2C", {"deck_size": 27, "chips": (7, 7, 7)}),
    "only a Force can be paid for":
        ({"stakes": "fixed"}, "", "JC", {"legal": "JS KS QC take"}),
    "a fixed payment is the bid":
        ({"stakes": "fixed", "bid": 3}, "6H", "6D", {"legal": "6C pay:3 take"}),
    "a payment ends the Force and the turn, and the stack stays":
        ({"stakes": "fixed", "bid": 3}, "6H 6D", "pay:3",
         {"seat": 0, "stack": "6H 6D", "legal": "6S 9C JC KC draw", "chips": (10, 7, 10)}),
    "a payment goes left after black":
        ({"stakes": "fixed"}, "6S 6C", "pay:1", {"seat": 0, "pot": 1}),
    "a fixed payment does not rise":
        ({"stakes": "fixed"}, "6H 6D pay:1", "6S", {"legal": "6C pay:1 take"}),
    "a seat may pay its last chip":
        ({"stakes": "fixed", "bid": 3, "purse": 3}, "6H", "6D", {"legal": "6C pay:3 take"}),
    "a seat cannot pay more than it has":
        ({"stakes": "fixed", "bid": 3, "purse": 2}, "6H", "6D", {"legal": "6C take"}),
    "an empty purse pays nothing":
        ({"stakes": "rising", "purse": 0}, "6H", "6D", {"legal": "6C take"}),
    "a rising payment runs from the bid to the purse, sorted as text":
        ({"stakes": "rising", "bid": 8}, "6H", "6D", {"legal": "6C pay:10 pay:8 pay:9 take"}),
    "a rising payment tops what any seat paid, on any stack":
        ({"stakes": "rising"}, "6H 6D pay:8 KC pass JS take 9H", "9S",
         {"seat": 2, "legal": "pay:10 pay:9 take"}),
    "a seat that has paid has less to bid":
        ({"stakes": "rising"}, "6H 6D pay:5", "6S", {"seat": 1, "legal": "6C take"}),
    "a deal stopped by the limit gives payments back":
        ({"stakes": "rising", "move_limit": 3}, "6H 6D", "pay:4",
         {"chips": (10, 10, 10), "pot": 0, "places": (1, 3, 1)}),
}

LEADERS = {
    "the lowest rank leads, whatever its suit":
        ("3C 4C 5C 6C 7C 8C 9C", "2S KC KD KH KS QC QD"),
    "an Ace is not low":
        ("AC AD AH AS KC KD KH", "9S TC TD TH TS QC QD"),
    "clubs are below diamonds":
        ("3D 4C 5C 6C 7C 8C 9C", "3C KC KD KH KS QC QD"),
    "diamonds are below hearts":
        ("3H 4C 5C 6C 7C 8C 9C", "3D KC KD KH KS QC QD"),
    "hearts are below spades":
        ("3S 4C 5C 6C 7C 8C 9C", "3H KC KD KH KS QC QD"),
}
# fmt: on


@rows("before, move, after", PLAY)
def test_play(before, move, after):
    assert facts(play(THREE, f"{before} {move}"), after) == after


@rows("options, before, move, after", STAKES)
def test_stakes(options, before, move, after):
    assert facts(play(NO_ACES, f"{before} {move}", **options), after) == after


@rows("follower, leader", LEADERS)
def test_the_lead(follower, leader):
    assert play((leader, follower)).to_move == 0
    assert play((follower, leader)).to_move == 1


def test_the_lead_may_be_any_card():
    assert play(THREE).legal == sorted(THREE[0].split())


def test_four_aces_kill_nothing():
    state = play(("2C 3C 4C 5C 6C AC AD", "2S 3S 4S 5S 6S AH AS"), "AC AH AD AS")
    assert state.table().stack == ("AC", "AH", "AD", "AS")


def test_an_empty_deck_is_made_anew_from_shuffle_one_of_the_set_aside_cards():
    killed = ["6H", "6D", "AH", "6S", "6C"]
    order = sorted(killed, key=lambda card: sha256(f"{'0' * 64}:1:{card}".encode()).digest())
    state = play(THREE, " ".join([*killed, "4S"]) + " draw" * 31)
    for card in order:
        seat = state.to_move
        state.play("draw")
        assert state.events(seat)[-1] == Drew(seat, card)
    assert Reshuffled(tuple(sorted(killed))) in state.events(None)


def test_a_last_card_wins_even_if_it_makes_a_force():
    state = play(RACE, "2C draw 3C draw 4C draw 5C draw 6C draw 7C 8D 8C")
    assert (state.to_move, state.legal, state.places) == (None, [], (1, 2))


def test_the_losers_tie_whatever_they_hold():
    moves = " draw draw ".join(["2C", "3C", "4C", "5C", "6C", "7C"]) + " 8D 8C"
    state = play((*RACE, "9C 9D 9H 9S TC TD TH"), moves)
    assert (state.table().hand_sizes, state.places) == ((0, 11, 12), (1, 2, 2))


@pytest.mark.parametrize("limit", [15, 500], ids=["on the last allowed move", "earlier"])
def test_the_winner_collects_the_pot(limit):
    hands = ("2C 3C 4C 5C 6C 8C 8S", RACE[1])
    moves = "2C 2S pay:1 draw 3C draw 4C draw 5C draw 6C 8D 8S pay:6 8C"
    state = play(hands, moves, stakes="rising", move_limit=limit)
    assert state.chips() == (16, 4, 0)
    assert state.events(None)[-2:] == [WentOut(0), Collected(0, 7)]


def test_chips_never_affect_places():
    moves = "2C 2S pay:9 draw 3C"
    assert play(RACE, moves, stakes="rising", move_limit=5).places == (1, 2)


@pytest.mark.parametrize(
    "moves, places",
    [
        ("2C", (1, 2, 2)),
        ("2C draw", (1, 3, 2)),
        ("2C 9S 9H", (1, 1, 1)),
        ("KC pass", (1, 2, 2)),
        ("JC take 3D", (1, 2, 2)),
    ],
)
def test_the_limit_counts_moves_of_every_kind_and_places_by_fewest_cards(moves, places):
    limit = len(moves.split())
    assert play(THREE, moves, move_limit=limit).places == places
    assert play(THREE, moves, move_limit=limit + 1).places is None


def test_a_seat_sees_every_move_but_only_its_own_dealt_and_drawn_cards():
    state = play(THREE, "2C draw KD pass JS take")
    public = [
        Played(2, "KD"),
        Passed(1),
        Killed(("2C", "KD")),
        Played(1, "JS"),
        Took(2, ("JS",)),
    ]
    hands = [tuple(sorted(hand.split())) for hand in THREE]
    assert state.events(1) == [Dealt(1, hands[1]), Played(0, "2C"), Drew(1, "2D"), *public]
    assert state.events(2) == [Dealt(2, hands[2]), Played(0, "2C"), Drew(1, None), *public]
    assert state.events(None) == [Played(0, "2C"), Drew(1, None), *public]
