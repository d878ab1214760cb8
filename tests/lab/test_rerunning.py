"""A stored match, shown again to a bot."""

from dataclasses import replace

import pytest

from arena import lab
from arena.referee import messages as m
from arena.referee.entrant_state import Contestant, Presence
from arena.referee.match import Match
from arena.sdk import Bot
from engine import InputError, game_names, replay
from engine.cards import ZERO_SEED

SHORT = lab.terms("handmaiden", 3, {"move_limit": 40}, deals=5)


def recorder(heard, fails_in=()):
    class Mine(Bot):
        def move(self, turn):
            heard.append(turn)
            if turn.deal in fails_in:
                raise KeyError("no plan")
            return turn.legal[-1]

        on_match_start = on_deal_end = on_match_end = heard.append

    return Mine


@pytest.mark.parametrize("game", game_names())
def test_the_bot_is_shown_exactly_what_the_entrant_was(game):
    then, now = [], []
    match = lab.play(["random", recorder(then), "low", "high"], lab.terms(game, deals=3), seed=1)
    result = lab.rerun(recorder(now), match)
    assert now == then
    assert (result.entrant, result.differences) == (1, ())


def test_an_entrant_is_found_however_its_accents_are_encoded():
    match = lab.play(["low", "high", "random"], SHORT, seed=1)
    low, high, other = match.entrants
    match = replace(match, entrants=(low, replace(high, bot="Zo\u00eb"), other))
    assert lab.rerun("high", match, "Zoe\u0308").entrant == 1


def test_each_difference_names_a_real_move_of_the_entrant():
    match = lab.play(["high", "low", "random"], SHORT, seed=1)
    result = lab.rerun("low", match, "HIGH")
    assert 0 < len(result.differences) < result.turns
    for difference in result.differences:
        deal = match.deals[difference.deal]
        step = replay(match.record(deal))[0][difference.at_move]
        assert (deal.seats[step.seat], step.move, step.legal) == (
            0,
            difference.then,
            difference.legal,
        )
        assert difference.now in set(step.legal) - {step.move}


def test_a_mended_bot_is_asked_the_turns_that_were_forfeited():
    match = lab.play([recorder([], fails_in={0, 1, 2}), "low", "low"], SHORT, seed=1)
    mended, unmended = (lab.rerun(recorder([], fails), match) for fails in ((), {0}))
    assert [(d.deal, d.then) for d in mended.differences] == [(0, None), (1, None), (2, None)]
    assert all(d.now == d.legal[-1] for d in mended.differences)
    assert unmended.differences[0].now is None
    assert "KeyError: 'no plan'" in unmended.traceback
    with pytest.raises(KeyError):
        lab.rerun(recorder([], {0}), match, strict=True)


def test_the_clock_runs_down_as_it_did_with_a_timeout_and_an_absent_opponent():
    who = [Contestant("Mine"), Contestant("away", 1, Presence.ABSENT), Contestant("other")]
    referee, now, left = Match("m", SHORT, who, ZERO_SEED, rated=False), 0.0, []
    post = referee.open(now)
    while post:
        entrant, message = post.pop(0)
        if isinstance(message, m.Offer):
            post += referee.hear(entrant, m.Ready("m", ZERO_SEED), now)
        elif isinstance(message, m.Turn):
            left += [message.time_left_ms / 1000] * (entrant == 0)
            now += {2: 3, 5: 60}.get(len(left), 0) * (entrant == 0)
            post += referee.hear(entrant, m.Move("m", message.turn_id, message.legal[-1]), now)
    heard = []
    result = lab.rerun(recorder(heard), referee.result)
    assert [turn.time_left for turn in heard if hasattr(turn, "legal")] == left
    assert left[:6] == [11, 11, 9, 9, 9, 1]
    assert [difference.then for difference in result.differences] == [None]


def test_a_name_that_did_not_play_and_a_match_with_no_deals_are_refused():
    match = lab.play(["high", "low", "random"], SHORT, seed=1)
    with pytest.raises(InputError, match=r'"counter" did not play .* "high", "low" or "random"'):
        lab.rerun("counter", match)
    with pytest.raises(InputError, match="has no deals"):
        lab.rerun("low", replace(match, deals=(), void_reason="nobody came"))


def test_a_match_that_was_called_off_is_shown_as_far_as_it_went():
    match, heard = lab.play([recorder([]), "low", "random"], SHORT, seed=1), []
    lab.rerun(recorder(heard), replace(match, deals=match.deals[:2], void_reason="stopped"))
    assert {item.deal for item in heard if hasattr(item, "deal")} == {0, 1}
    assert heard[-1].void_reason == "stopped"
