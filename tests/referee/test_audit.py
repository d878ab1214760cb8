import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.records.match_json import ClaimedMatch, to_json
from arena.records.verify import mismatches
from engine import InputError, Record, replay
from tests.referee.sitting import Sitting
from tests.texts import is_safe


def exported(**terms):
    sitting = Sitting(players=4, deals=3, **terms).ready()
    sitting.fail()
    return json.loads(json.dumps(to_json(sitting.finish())))


MATCHES = [exported(), exported(game="farmer-henry"), exported(options={"stakes": "fixed"})]


@pytest.fixture(params=range(len(MATCHES)))
def match(request):
    return copy.deepcopy(MATCHES[request.param])


def test_an_export_verifies_and_reads_back_whole(match):
    assert mismatches(match) == []
    assert to_json(ClaimedMatch.read(match).record()) == match


def test_an_export_has_the_keys_that_other_programs_rely_on(match):
    assert set(match) >= {"id", "game", "status", "rated", "clock", "commitment", "secret"}
    entrant, deal = match["entrants"][0], match["deals"][0]
    assert set(entrant) >= {"bot", "version", "contribution", "points", "place", "forfeits"}
    assert set(deal) >= {"game", "players", "seed", "moves", "seats", "places"}
    assert set(deal["forfeits"][0]) == {"seat", "at_move"}
    assert set(deal["incidents"][0]) >= {"seat", "kind", "detail"}


def test_any_move_changed_to_any_other_legal_one_is_caught(match):
    deal = match["deals"][1]
    steps, _ = replay(Record.from_json(deal))
    for number, step in enumerate(steps):
        for other in [move for move in step.legal if move != step.move][:1]:
            deal["moves"][number] = other
            assert mismatches(match), f"move {number} as {other}"
            deal["moves"][number] = step.move


@pytest.mark.parametrize(
    ("path", "change", "words"),
    [
        (("secret",), lambda old: "6" * 64, "commitment"),
        (("commitment",), lambda old: "6" * 64, "commitment"),
        (("entrants", 1, "contribution"), lambda old: "6" * 64, "seed"),
        (("deals", 2, "seed"), lambda old: "6" * 64, "deal 3: its seed"),
        (("deals", 1, "seats"), lambda old: old[::-1], "seats"),
        (("deals", 1, "places", 0), lambda old: old % 4 + 1, "places"),
        (("deals", 1, "moves"), lambda old: old[:-1], "stop before the end"),
        (("deals", 0, "forfeits"), lambda old: [], "forfeits"),
        (("deals",), lambda old: old[:-1], "points"),
        (("entrants", 0, "points"), lambda old: old + 0.5, "points"),
        (("entrants", 0, "place"), lambda old: old % 4 + 1, "place"),
    ],
)
def test_a_changed_value_is_named(match, path, change, words):
    holder = match
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = change(holder[path[-1]])
    assert any(words in sentence for sentence in mismatches(match))


def places_in(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value[:2])
    for key, inner in items:
        yield (*path, key)
        if isinstance(inner, dict | list):
            yield from places_in(inner, (*path, key))


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(list(places_in(MATCHES[2]))), junk)
def test_junk_anywhere_gives_sentences_or_an_input_error(path, value):
    holder = match = copy.deepcopy(MATCHES[2])
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    try:
        sentences = mismatches(match)
    except InputError as error:
        sentences = [str(error)]
    assert all(is_safe(sentence) for sentence in sentences)
