"""The frames of a deal show what the rules say, to those who may see it."""

import json
from dataclasses import asdict, replace

import pytest

from arena.referee.sights import Sight
from arena.web.replay.frames import frames
from arena.web.replay.pages import read_replay
from arena.web.table.frame import frame
from engine import Record
from engine.records import steps
from tests.web.matches import NAMES, WORKED_EXAMPLE, played


def merged(old, changes):
    if old is None or not isinstance(changes, dict):
        return changes
    if isinstance(old, list):
        return [merged(v, changes[str(i)]) if str(i) in changes else v for i, v in enumerate(old)]
    return old | {key: merged(old[key], change) for key, change in changes.items()}


def unrolled(deal):
    """Each step with its whole frame, as a browser has it."""
    whole, result = None, []
    for step in json.loads(json.dumps(deal))["steps"]:
        whole = merged(whole, step["changes"])
        result.append(step | whole)
    return result


def notes(holder):
    return [note["text"] for note in holder["notes"]]


@pytest.mark.parametrize(
    "game, seats, options",
    [("handmaiden", 2, None), ("handmaiden", 5, {"stakes": "rising"}), ("farmer-henry", 4, None)],
)
def test_the_changes_add_up_to_the_frame_of_every_move(game, seats, options):
    names = NAMES[:seats]
    record = Record.from_json(played(game, names, 1, options)["deals"][0])
    shown, state = unrolled(frames(record, names)), record.start()
    assert len(shown) == len(record.moves) + 1
    for step, _ in zip(shown[1:-1], steps(state, record.moves), strict=False):
        hands = dict(enumerate(state.hands))
        sight = Sight(0, state.table(), hands, (), state.to_move, state.legal)
        direct = frame(record.setup.game, sight, names, 0, {})
        expected = json.loads(json.dumps(asdict(direct)))
        assert {key: step[key] for key in expected} == expected
    assert shown[-1]["to_move"] is None


def test_the_direction_and_a_force_follow_the_worked_example():
    shown = unrolled(read_replay("r", WORKED_EXAMPLE).deal_json(1, None))
    assert [step["to_move"] for step in shown] == [0, 2, 1, 2, 0, 0]
    assert [step["direction"] for step in shown[1:5]] == [-1, -1, 1, 1]
    forced = [step["notes"] == [{"text": "Force of Sixes", "urgent": True}] for step in shown]
    assert forced == [False, False, True, False, True, False]
    assert [choice["move"] for choice in shown[2]["legal"]] == ["AS", "take"]
    assert shown[-1]["sentence"].endswith("The record stops here.")


def test_clubs_are_trumps_for_the_holder_of_their_ace_and_spades_to_its_right():
    seats = unrolled(read_replay("r", played("farmer-henry", deals=1)).deal_json(1, None))[0][
        "seats"
    ]
    [holder] = [number for number, seat in enumerate(seats) if "AC" in seat["hand"]]
    assert notes(seats[holder]) == ["Trumps: ♣ clubs"]
    assert notes(seats[holder - 1]) == ["Trumps: ♠ spades"]


def test_deals_that_differ_only_in_what_a_seat_cannot_see_look_the_same_to_it():
    record = Record.from_json({**WORKED_EXAMPLE, "moves": ["6H", "draw"]})
    deck = list(record.deck)
    # The card that seat 2 draws changes places with one that it was dealt, and with the last.
    deck[20], deck[21], deck[51] = deck[21], deck[51], deck[20]
    other = replace(record, deck=tuple(deck))
    same = [
        frames(record, NAMES[:3], viewer) == frames(other, NAMES[:3], viewer)
        for viewer in (0, 1, 2, None)
    ]
    assert same == [True, True, False, False]


def test_a_bots_view_follows_it_from_seat_to_seat():
    replay = read_replay("r", played("farmer-henry", deals=4))
    openings = [unrolled(replay.deal_json(deal, 1))[0] for deal in (1, 2, 3, 4)]
    assert len({opening["bottom"] for opening in openings}) > 1
    for opening in openings:
        assert [seat["name"] for seat in opening["seats"] if seat["hand"]] == ["daring"]
        assert opening["seats"][opening["bottom"]]["name"] == "daring"


def test_a_forfeit_shows_its_cause_then_the_stand_in_and_last_place():
    replay = read_replay("r", played("farmer-henry", deals=1, clumsy=1))
    shown = unrolled(replay.deal_json(1, None))
    [at] = [number for number, step in enumerate(shown) if "incidents" in step]
    assert "pay:7 is illegal" in shown[at]["incidents"][0]
    assert shown[at + 1]["stand_in"] and "time_ms" not in shown[at + 1]
    assert shown[at + 1]["sentence"].startswith("daring's stand-in ")
    assert {step["time_ms"] for step in shown[1:] if "stand_in" not in step} == {125}
    [seat] = [seat for seat in shown[-1]["seats"] if seat["name"] == "daring"]
    assert notes(seat)[:2] == ["4th place", "Forfeited"]
    assert unrolled(replay.deal_json(1, 0))[at]["incidents"] == [
        "daring (illegal)",
        "daring (error)",
    ]


def test_a_broken_record_plays_as_far_as_it_is_legal():
    deal = read_replay("r", {**WORKED_EXAMPLE, "moves": ["6H", "AS", "6D"]}).deal_json(1, None)
    assert len(deal["steps"]) == 2
    assert "move 2 (seat 2): AS is illegal" in deal["fault"]


def test_a_stalled_deal_says_why_and_where_its_progress_ended():
    match = played("farmer-henry", deals=12, options={"stall_limit": 6})
    replay, endings = read_replay("r", match), set()
    for number in range(1, 13):
        deal = replay.deal_json(number, None)
        last, start = unrolled(deal)[-1], deal["stalls_from"]
        stalled = sum(seat["size"] > 0 for seat in last["seats"]) > 1
        assert ("It stalled" in last["situation"]) == stalled
        assert start == (len(match["deals"][number - 1]["moves"]) - 6 if stalled else None)
        endings.add(stalled)
    assert True in endings
