"""A bad record, option, deck or move is refused with its cause and its position."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine import (
    PACK,
    IllegalMove,
    InputError,
    MalformedMove,
    MoveError,
    Record,
    find_game,
    game_names,
    replay,
    tell,
)
from tests.engine.positions import rows
from tests.texts import is_safe

# Seat 0 holds the Twos and 3C 3D 3H, and leads. Seat 1 holds 3S, the Fours, 5C and 5D.
GOOD = {"game": "handmaiden", "players": 2, "deck": list(PACK), "moves": []}
HENRY = {"game": "farmer-henry", "players": 4, "deck": list(PACK[20:])}

# fmt: off
FAULTS = {
    "no game": ({"game": None}, '"game" is missing'),
    "no players": ({"players": None}, '"players" is missing'),
    "no moves": ({"moves": None}, '"moves" is missing'),
    "no seed and no deck": ({"deck": None}, 'needs a "seed" or a "deck"'),
    "unknown game": ({"game": "whist"}, 'game "whist" is not known; choose .*handmaiden'),
    "game not text": ({"game": ["whist"]}, r"game: \['whist'\] is not a name"),
    "too few players": ({"players": 1}, "takes 2, 3, 4 or 5 players, not 1"),
    "too many players": ({"players": 6}, "takes 2, 3, 4 or 5 players, not 6"),
    "players as text": ({"players": "2"}, 'players, not "2"'),
    "players as a fraction": ({"players": 2.5}, "players, not 2.5"),
    "three for a game of four": (HENRY | {"players": 3}, "takes 4 players, not 3"),
    "short seed": ({"seed": "ab"}, 'seed "ab" is not 64 lower-case hex digits'),
    "upper-case seed": ({"seed": "A" * 64}, 'seed "AAA.* is not 64 lower-case'),
    "seed with a line end": ({"seed": "a" * 64 + "\n"}, "is not 64 lower-case"),
    "seed as a number": ({"seed": 0}, "seed 0 is not 64"),
    "options as a list": ({"options": []}, r"options: \[\] is not an object"),
    "unknown option": ({"options": {"stake": 1}}, '"stake" is not known; choose stakes, bid'),
    "another game's option": (HENRY | {"options": {"bid": 1}}, 'option "bid" is not known'),
    "unknown choice": ({"options": {"stakes": "up"}}, 'stakes: "up" .* none, fixed or rising'),
    "choice as a list": ({"options": {"stakes": ["none"]}}, "option stakes: .* is not known"),
    "null option": ({"options": {"bid": None}}, "option bid: None is not a whole number"),
    "number as text": ({"options": {"bid": "1"}}, 'option bid: "1" is not a whole number'),
    "number as true": ({"options": {"bid": True}}, "option bid: True is not a whole number"),
    "number as a fraction": ({"options": {"bid": 1.5}}, "option bid: 1.5 is not a whole number"),
    "deck as text": ({"deck": "2C 2D"}, 'deck: "2C 2D" is not a list'),
    "deck with a number": ({"deck": ["2C", 7]}, "deck: item 2, 7, is not text"),
    "deck with no such card": ({"deck": ["2C", "10C"]}, 'card 2, "10C", is not in this game'),
    "deck with a double": ({"deck": [*PACK[:9], "2D"]}, 'card 10, "2D", is there twice'),
    "deck too long": ({"deck": [*PACK, "AS"]}, 'card 53, "AS", is there twice'),
    "deck too short": ({"deck": list(PACK[:50])}, "50 cards of 52; it lacks AH and AS"),
    "empty deck": ({"deck": []}, "0 cards of 52"),
    "Aces with stakes": ({"options": {"stakes": "fixed"}}, 'card 49, "AC", is not in this game'),
    "a Six in a short pack": (HENRY | {"deck": ["6S"]}, 'card 1, "6S", is not in this game'),
    "moves as text": ({"moves": "2C"}, 'moves: "2C" is not a list'),
    "a move that is not text": ({"moves": ["2C", None]}, "moves: item 2, None, is not text"),
    "another seat's card": ({"moves": ["4C"]}, r"move 1 \(seat 0\): 4C .* does not hold it"),
    "too low a card":
        ({"moves": ["2C", "5C", "2D"]}, r"move 3 \(seat 0\): 2D .* rank is Five.*; choose draw$"),
    "a draw under a Force":
        ({"moves": ["3C", "3S", "draw"]}, "move 3 .* Force of Threes .* choose 3D, 3H or take"),
    "a payment without stakes": ({"moves": ["3C", "3S", "pay:1"]}, "move 3 .* pay:1 is illegal"),
    "a move after the end":
        ({"options": {"move_limit": 1}, "moves": ["2C", "4C"]}, 'move 2: "4C" comes after the end'),
}
# fmt: on


def refusal(data):
    with pytest.raises(InputError) as caught:
        replay(Record.from_json(data))
    return caught


@rows("change, message", FAULTS)
def test_a_fault_is_named(change, message):
    refusal(GOOD | change).match(message)


@pytest.mark.parametrize("data", [None, 3, "{}", [GOOD]])
def test_a_record_is_an_object(data):
    refusal(data).match("a record is a JSON object")


@pytest.mark.parametrize(
    "game, name, low, high",
    [
        ("handmaiden", "bid", 1, 100),
        ("handmaiden", "purse", 0, 100),
        ("handmaiden", "move_limit", 1, 10_000),
        ("farmer-henry", "stall_limit", 4, 10_000),
    ],
)
def test_a_number_is_taken_up_to_its_bounds_and_refused_past_them(game, name, low, high):
    for value in (low, high):
        assert find_game(game).setup(4, {name: value}).options[name] == value
    for value in (low - 1, high + 1):
        with pytest.raises(InputError, match=f"option {name}: {value} .* from {low} to {high}"):
            find_game(game).setup(4, {name: value})


@pytest.mark.parametrize(
    "move", ["", "2c", " 2C", "10C", "Draw", "pay", "pay:01", "pay:-1", "pay:١"]
)
def test_text_that_is_no_move_is_malformed(move):
    assert refusal(GOOD | {"moves": [move]}).type is MalformedMove


@pytest.mark.parametrize("move", ["AS", "draw", "take", "pass", "pay:1"])
def test_a_move_at_the_wrong_time_is_illegal(move):
    assert refusal(GOOD | {"moves": [move]}).type is IllegalMove


def test_unknown_keys_are_ignored_and_a_deck_brings_a_seed_of_zeros():
    assert Record.from_json(GOOD | {"name": "x"}) == Record.from_json(GOOD | {"seed": "0" * 64})


def test_a_message_is_one_short_printable_line_whatever_was_sent():
    nasty = "\x1b[2J\n\ud800" * 100_000
    for change in [{"game": nasty}, {"seed": nasty}, {"deck": [nasty]}, {"moves": [nasty]}]:
        message = str(refusal(GOOD | change).value)
        assert message.isprintable()
        assert len(message) < 400


MOVES = st.sampled_from([*PACK[:16], "draw", "take", "pass", "pay:1"]) | st.text(max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | MOVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(MOVES, inner, max_size=3),
    max_leaves=4,
)
OPTIONS = st.sampled_from([o.name for name in game_names() for o in find_game(name).options])
CHANGES = st.one_of(
    st.dictionaries(st.sampled_from([*GOOD, "seed", "options"]), JSON, min_size=1, max_size=2),
    st.fixed_dictionaries({"options": st.dictionaries(OPTIONS, JSON | st.integers(0, 9))}),
    st.fixed_dictionaries({"moves": st.lists(MOVES, max_size=4)}),
)
FUZZ = settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)


@FUZZ
@given(st.sampled_from([GOOD, GOOD | HENRY]), CHANGES)
def test_any_json_is_refused_as_bad_input_or_replays_and_round_trips(good, change):
    try:
        record = Record.from_json(good | change)
        steps, _ = replay(record)
    except InputError as error:
        assert is_safe(str(error))
    else:
        assert len(steps) == len(tell(record).moves) == len(record.moves)
        assert Record.from_json(json.loads(json.dumps(record.to_json()))) == record


@FUZZ
@given(st.sampled_from(game_names()), st.lists(st.integers(0, 60) | MOVES, max_size=30))
def test_any_text_is_played_if_legal_and_otherwise_refused_without_a_trace(game, tries):
    state = find_game(game).setup().start()
    for attempt in tries:
        legal, events = state.legal, state.events(None)
        move = legal[attempt % len(legal)] if legal and isinstance(attempt, int) else str(attempt)
        try:
            state.play(move)
        except MoveError:
            assert move not in legal
            assert (state.legal, state.events(None)) == (legal, events)
        else:
            assert move in legal
