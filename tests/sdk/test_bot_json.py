"""A turn comes back from its JSON as it was, with no help from protobuf."""

import json
from dataclasses import dataclass, replace
from random import Random

import pytest

from arena.sdk import MatchInfo, Turn
from arena.sdk.bot_json import read_match, read_turn, turn_json
from engine import Event, find_game


@dataclass(frozen=True, slots=True)
class OwnBid(Event):
    seat: int
    cards: tuple[str, ...]

    def tell(self, names):
        return "A bid."


def turns(game, options):
    setup, chance = find_game(game).setup(4, options), Random(1)
    state, match = setup.start(), MatchInfo("m", setup, 2, 1.0, 10.0, False)
    while (seat := state.to_move) is not None:
        events = tuple(state.events(seat))
        yield Turn(match, 1, tuple("abcd"), state.view(seat), state.legal, events, events, 1.5)
        state.play(chance.choice(state.legal))


def read(said):
    said = json.loads(json.dumps(said))
    return read_turn(read_match(said), said)


@pytest.mark.parametrize(
    ("game", "options"), [("handmaiden", {"move_limit": 100}), ("farmer-henry", {})]
)
def test_every_turn_of_a_deal(game, options):
    for turn in turns(game, options):
        assert read(turn_json(turn, turn.history)) == turn


def test_a_games_own_event_is_read_and_what_a_later_release_adds_is_left_out():
    events = (OwnBid(2, ("7H",)),)
    turn = replace(next(turns("handmaiden", {})), events=events, history=events)
    said = turn_json(turn, events)
    said["events"].append({"kind": "from_the_future"})
    said["table"]["weather"] = "fine"
    assert read(said) == turn
