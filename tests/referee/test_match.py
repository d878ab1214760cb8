import json
from collections import Counter
from hashlib import sha256
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.protocol import wire
from arena.protocol.codec import find_codec
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.referee import messages as m
from arena.referee.entrant_state import STAND_IN, Contestant, Presence
from arena.referee.results import places_after_forfeits
from arena.referee.seating import balanced_deals, seating
from arena.referee.seeds import fresh_secret
from tests.referee.sitting import SECRET, Sitting


def digest(text):
    return sha256(text.encode("ascii")).hexdigest()


def test_an_offer_commits_to_the_secret_and_names_no_opponent():
    [offer] = Sitting().heard[0]
    assert offer.commitment == digest(SECRET)
    assert "bot1" not in repr(offer)


def test_each_seed_follows_from_the_secret_every_contribution_and_the_deal():
    result = Sitting(players=3, deals=3).ready().finish()
    given = ":".join(str(entrant) * 64 for entrant in range(3))
    assert [d.seed for d in result.deals] == [digest(f"{SECRET}:{given}:{n}") for n in range(3)]


def test_secrets_are_256_fresh_bits():
    secrets = {fresh_secret() for _ in range(100)}
    assert len(secrets) == 100
    assert {len(bytes.fromhex(secret)) for secret in secrets} == {32}


def test_no_secret_seed_or_contribution_is_sent_before_the_end():
    sitting = Sitting().ready()
    sitting.move("nonsense")
    sitting.come_back(0)
    result = sitting.finish()
    codec = find_codec("handmaiden")
    sent = b"".join(wire.pack_for_bot((message, codec) for message in sitting.heard[0]))
    for hidden in (SECRET, "1" * 64, *(deal.seed for deal in result.deals)):
        assert hidden.encode() not in sent
    assert result.ending().secret == SECRET


@pytest.mark.parametrize(("players", "deals"), [(2, 12), (3, 12), (4, 12), (5, 20)])
def test_every_ordered_pair_of_bots_has_every_ordered_pair_of_seats_equally_often(players, deals):
    assert balanced_deals(players) == deals
    met = Counter(
        (seats[a], seats[b], a, b)
        for seats in (seating(players, deal) for deal in range(deals))
        for a, b in permutations(range(players), 2)
    )
    pairs = players * (players - 1)
    assert len(met) == pairs**2
    assert set(met.values()) == {deals // pairs}


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (None, "timeout", "bot1 did not answer the offer within 10 s"),
        (m.Decline("m", "busy"), None, "bot1 declined the match (busy)"),
        (m.Ready("m", "ABC"), "error", "bot1 sent a contribution that is not"),
    ],
)
def test_a_match_that_never_starts_is_void_and_unrated(reply, kind, words):
    sitting = Sitting()
    sitting.say(0, m.Ready("m", "0" * 64))
    sitting.say(1, reply) if reply else sitting.wait(10)
    result = sitting.match.result
    assert words in result.void_reason
    assert (result.rated, result.deals) == (False, ())
    assert [(h.entrant, h.kind) for h in sitting.match.offer_failures] == [(1, kind)]


def test_a_contribution_cannot_be_changed():
    sitting = Sitting()
    sitting.say(0, m.Ready("m", "a" * 64))
    assert sitting.ready().finish().entrants[0].contribution == "a" * 64


def test_a_refused_move_is_explained_and_may_be_tried_twice_more():
    sitting = Sitting().ready()
    asked = sitting.asked
    sitting.move("banana")
    assert '"banana" is not a move' in sitting.turn.refusal
    sitting.move("pay:7")
    assert "pay:7 is illegal" in sitting.turn.refusal
    assert sitting.asked == asked
    sitting.move()
    assert not any(entrant.forfeits for entrant in sitting.finish().entrants)


def test_the_third_refused_move_of_a_turn_forfeits_the_deal():
    sitting = Sitting().ready()
    asked = sitting.asked
    for _ in range(3):
        sitting.move("banana")
    result = sitting.finish()
    assert [incident.kind for incident in result.deals[0].incidents] == ["illegal"] * 3
    assert result.entrants[asked].forfeits == 1


def test_a_reported_failure_forfeits_at_once_and_its_text_stays_one_short_line():
    sitting = Sitting().ready()
    sitting.fail("\x1b[2J\n" + "x" * 5000)
    [incident] = sitting.incidents()
    assert incident.kind == "error"
    assert incident.detail.isprintable()
    assert len(incident.detail) < 400


@pytest.mark.parametrize(
    ("places", "forfeited", "expected"),
    [
        ((1, 2, 3, 4), {0}, (4, 1, 2, 3)),
        ((1, 2, 3, 4), {0, 2}, (3, 1, 3, 2)),
        ((1, 2, 2, 4), {0}, (4, 1, 1, 3)),
        ((2, 1), {0, 1}, (1, 1)),
    ],
)
def test_forfeited_seats_are_last_and_the_others_keep_their_order(places, forfeited, expected):
    assert places_after_forfeits(places, forfeited) == expected


def test_two_forfeited_deals_cost_only_those_deals():
    sitting = Sitting(deals=4).ready()
    result = sitting.finish(
        bot0=lambda: sitting.fail() if len(sitting.match.deals) < 2 else sitting.move()
    )
    assert (result.entrants[0].forfeits, result.entrants[0].left) == (2, False)


def test_a_third_forfeit_puts_a_bot_last_whatever_its_points():
    def play(leaver):
        sitting = Sitting(players=3, deals=60).ready()
        habit = lambda: sitting.fail() if len(sitting.match.deals) >= 57 else sitting.move()  # noqa: E731
        return sitting.finish(**{f"bot{leaver}": habit}).entrants

    honest = Sitting(players=3, deals=60).ready().finish().entrants
    leader = max(range(3), key=lambda entrant: honest[entrant].points)
    entrants = play(leader)
    assert entrants[leader].points > min(entrant.points for entrant in entrants)
    assert (entrants[leader].place, entrants[leader].left) == (3, True)


def test_a_bot_that_has_quit_is_not_waited_for():
    sitting = Sitting(deals=4).ready()
    began = sitting.now
    sitting.drop(0, for_good=True)
    assert sitting.finish().entrants[0].left
    assert sitting.now == began


def test_an_absent_bot_is_last_and_the_stand_in_is_placed_like_any_bot():
    absent = Contestant("late", presence=Presence.ABSENT)
    result = Sitting(contestants=[Contestant("here"), absent, STAND_IN]).ready().finish()
    assert [(e.left, e.forfeits) for e in result.entrants] == [(False, 0), (True, 2), (False, 0)]
    assert result.entrants[1].place == 3


def test_a_bot_that_returns_is_sent_the_offer_its_whole_history_and_its_open_turn():
    sitting = Sitting().ready()
    for _ in range(6):
        sitting.move()
    asked, turn = sitting.asked, sitting.turn
    history = [e for t in sitting.heard[asked] if isinstance(t, m.Turn) for e in t.events]
    sitting.drop(asked)
    resent = [message for _, message in sitting.come_back(asked)]
    assert [type(message) for message in resent] == [m.Offer, m.MatchStart, m.DealStart, m.Turn]
    again = resent[-1]
    assert (again.turn_id, again.view, again.legal) == (turn.turn_id, turn.view, turn.legal)
    assert (again.first_event, again.events) == (0, history)


def test_a_bot_cannot_move_for_another():
    sitting = Sitting().ready()
    turn = sitting.turn
    for turn_id in range(3):
        assert not sitting.say(1 - sitting.asked, m.Move("m", turn_id, turn.legal[0]))
    assert not sitting.match.deal.moves


def test_a_match_that_the_stand_in_must_finish_is_played_in_slices():
    sitting = Sitting(deals=300).ready()
    for entrant in (0, 1):
        sitting.drop(entrant, for_good=True)
    assert not sitting.match.result
    assert [entrant.place for entrant in sitting.finish().entrants] == [1, 1]


entrants = st.integers(0, 2)
texts = st.sampled_from(["", "draw", "take", "pass", "2C", "pay:1", "0" * 64]) | st.text(max_size=5)
turn_ids = st.integers(0, 6)
said = st.one_of(
    st.builds(m.Move, st.just("m"), turn_ids, texts),
    st.builds(m.Failure, st.just("m"), turn_ids, texts),
    st.builds(m.Ready, st.just("m"), texts),
    st.builds(m.Decline, st.just("m"), texts),
)
happenings = st.one_of(
    st.tuples(st.just("say"), entrants, said),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 3, 12, 45])),
    st.tuples(st.just("drop"), entrants, st.booleans()),
    st.tuples(st.just("come_back"), entrants),
    st.tuples(st.just("move"), st.none() | texts),
    st.tuples(st.just("fail")),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.booleans(), st.lists(happenings, max_size=40))
def test_whatever_bots_do_the_match_ends_within_its_clocks_and_verifies(start, script):
    sitting = Sitting(players=3, deals=4)
    if start:
        sitting.ready()
    for name, *arguments in script:
        if sitting.turn or name not in ("move", "fail"):
            getattr(sitting, name)(*arguments)
    silence_began = sitting.now
    while not sitting.match.result:
        sitting.wait(max(0, sitting.match.deadline - sitting.now))
    assert sitting.now - silence_began <= 3 * (30 + 10 + 3 * 1) + 1e-6
    assert mismatches(json.loads(json.dumps(to_json(sitting.match.result)))) == []
