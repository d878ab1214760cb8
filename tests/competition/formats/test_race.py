from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from arena.competition.formats.previews import TYPICAL_SPREAD, chance_of_best
from arena.competition.formats.progress import draw_fixtures, is_over, replay, withdraw
from arena.competition.formats.tournament import Outcome, Result
from arena.competition.formats.views import standings, view_of
from engine import InputError
from tests.competition.formats.playing import (
    by_luck,
    by_number,
    create,
    level,
    play_due,
    play_out,
    result_of,
    rows,
    with_result,
)


def with_luck(strengths, seed):
    random = Random(seed)
    return lambda bot: random.gauss(strengths[int(bot[1:])], 1)


def test_a_clear_leader_is_crowned_early_and_surely():
    end = play_out(create("race", 8, 4, deals=12, max_deals=5_000), with_luck([2] + [0] * 7, 1))
    race = view_of(end).race
    assert (race.sure, standings(end)[0].bot) == (True, "b0")
    assert race.deals < 500


def test_the_deals_go_to_those_in_doubt():
    strengths = [1] * 4 + [-1] * 12
    end = play_out(create("race", 16, 4, deals=12, max_deals=600), with_luck(strengths, 1))
    runners = view_of(end).race.runners
    assert {r.bot for r in runners if r.running} == {"b0", "b1", "b2", "b3"}
    assert min(r.deals for r in runners[:4]) > 4 * max(r.deals for r in runners[4:])


def test_a_score_is_corrected_for_the_bots_that_were_met():
    strengths = [1, 1, 0, 0, 0, -1, -1, -1]
    end = play_out(create("race", 8, 2, deals=12, max_deals=900), with_luck(strengths, 2))
    # The two best play mostly each other, and so win only half their deals.
    assert min(rows(end)[bot].score for bot in ("b0", "b1")) > 0.65


def test_a_stopped_bot_comes_back_if_the_leaders_withdraw():
    race = draw_fixtures(create("race", 6, 2, deals=12, max_deals=900))
    merit = with_luck([3, 3, 0, 0, 0, 0], 3)
    while sum(runner.running for runner in view_of(race).race.runners) > 2:
        race = play_due(race, merit)
    later = draw_fixtures(withdraw(withdraw(race, "b0"), "b1"))
    assert later.due
    assert not {"b0", "b1"} & {bot for fixture in later.due for bot in fixture.bots}


def test_among_level_bots_a_name_does_not_decide_who_plays_on():
    kept = Counter()
    for seed in range(12):
        end = play_out(create("race", 6, max_deals=9, seed=str(seed)), level)
        kept.update(runner.bot for runner in view_of(end).race.runners if runner.running)
    assert len(kept) == 6


def test_it_is_not_sure_while_a_match_is_played_again():
    end = play_out(create("race", 2, deals=12))
    assert view_of(end).race.sure
    again = replay(end, "r1-t1")
    assert (view_of(again).race.sure, is_over(again)) == (False, False)


def test_a_limit_that_is_too_low_for_one_round_is_refused():
    with pytest.raises(InputError, match=r"max_deals 23 is too few .* the least is 24"):
        draw_fixtures(create("race", 8, 4, deals=12, max_deals=23))


@pytest.mark.slow
@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (4, 4)])
def test_among_equal_bots_it_is_seldom_sure(bots, seats):
    """The fewer the bots, the easier it is to lead them all by luck."""
    start = create("race", bots, seats, deals=12, max_deals=600)
    assert sum(view_of(play_out(start, by_luck(seed))).race.sure for seed in range(200)) <= 10


@pytest.mark.slow
@pytest.mark.parametrize(
    "format", ["round-robin", "swiss", "knockout", "double-elimination", "race", "stages"]
)
def test_the_previews_chance_is_near_that_of_the_format_itself(format):
    start, crowned, seasons = create(format, 8, 2, deals=12, max_deals=360), Counter(), 250
    for seed in range(seasons):
        random = Random(seed)
        # With luck of 1, a bot's score rises by 1/(2√π) for each unit of strength.
        strengths = [random.gauss(0, TYPICAL_SPREAD / 0.282) for _ in range(8)]
        winner = standings(play_out(start, with_luck(strengths, -seed - 1)))[0].bot
        crowned[winner == f"b{strengths.index(max(strengths))}"] += 1
    assert crowned[True] / seasons == pytest.approx(chance_of_best(start.plan, 8), abs=0.09)


def test_more_deals_and_a_second_chance_raise_the_previews_chance():
    def chance(format, deals):
        return chance_of_best(create(format, 16, deals=deals).plan, 16)

    assert 1 / 16 < chance("knockout", 2) < chance("knockout", 48) < chance("round-robin", 48)


def test_a_crosstable_gives_each_pair_its_share_of_their_own_deals():
    end = play_out(create("round-robin", 4, 3, deals=2), lambda b: max(by_number(b), -2), {"b1"})
    table = view_of(end).crosstable
    assert table.bots == ["b0", "b2", "b3", "b1"]
    assert [[cell and cell.score for cell in row] for row in table.cells] == [
        [None, 1, 1, None],
        [0, None, 0.5, None],
        [0, 0.5, None, None],
        [None, None, None, None],
    ]
    assert (table.cells[0][2].matches, table.cells[0][2].deals) == (2, 4)


def spoiled(fixture, bot, how):
    """A match of two that `bot` loses whole, by one mishap."""
    (other,) = set(fixture.bots) - {bot}
    if how == "absent":
        return result_of(fixture, level, {bot})
    lost = Outcome((0,) * fixture.deals, 2)
    if how == "leaves":
        lost = replace(lost, forfeited=True, still_a_rival=True)
    return Result({bot: lost, other: Outcome((1,) * fixture.deals, 1)})


@pytest.mark.parametrize(
    ("how", "one_in", "most"),
    [("absent", 20, 1), ("leaves", 20, 1), ("fails", 20, 1), ("fails", 5, 3)],
)
def test_one_mishap_is_not_taken_for_the_evidence_of_all_its_deals(how, one_in, most):
    """Two copies of one bot, each of which loses some matches so. It claims one error in twenty."""
    sure = 0
    for seed in range(60):
        random, luck = Random(seed), by_luck(-seed)
        race = draw_fixtures(create("race", 2, deals=24, max_deals=240))
        while race.due:
            fixture, roll = race.due[0], random.randrange(one_in)
            result = spoiled(fixture, f"b{roll}", how) if roll < 2 else result_of(fixture, luck)
            race = draw_fixtures(with_result(race, fixture, result))
        state = view_of(race).race
        assert max(runner.deals for runner in state.runners) <= state.deals
        sure += state.sure
    assert sure <= most


def test_a_bot_that_never_comes_does_not_keep_the_others_from_a_sure_end():
    end = play_out(create("race", 4, 4, deals=12), absent={"b3"})
    assert (view_of(end).race.sure, standings(end)[0].bot) == (True, "b0")
