"""Each format's own rules, on small events whose outcome can be worked out by hand."""

from collections import Counter
from dataclasses import replace
from statistics import mean

import pytest

from arena.competition.formats.plan import Competitor
from arena.competition.formats.previews import preview
from arena.competition.formats.progress import (
    admit,
    check_replay,
    draw_fixtures,
    is_over,
    replay,
    resting_on,
    withdraw,
)
from arena.competition.formats.tournament import Fixture, Outcome, Result
from arena.competition.formats.views import standings, view_of
from engine import InputError
from tests.competition.formats.playing import (
    by_luck,
    by_number,
    create,
    level,
    meetings,
    play_due,
    play_out,
    rows,
)


def test_a_round_robin_of_seven_at_tables_of_four_plays_all_35_tables():
    end = play_out(create("round-robin", 7, 4))
    assert len({frozenset(f.bots) for f in end.fixtures}) == len(end.fixtures) == 35
    assert [row.bot for row in standings(end)] == [f"b{i}" for i in range(7)]


def test_a_balanced_subset_is_exact_where_a_known_design_fits():
    fixtures = draw_fixtures(create("round-robin", 13, 4, max_matches=13)).fixtures
    assert Counter(meetings(fixtures).values()) == {1: 78}


@pytest.mark.parametrize(("bots", "seats"), [(64, 2), (30, 3), (60, 4), (64, 5)])
def test_by_default_every_pair_of_a_class_meets(bots, seats):
    start = create("round-robin", bots, seats)
    fewest, most = preview(start.plan, start.entrants).meetings
    assert 1 <= fewest <= most <= fewest + 2


def test_a_late_entrant_to_a_round_robin_meets_everyone_as_often():
    end = play_out(admit(play_due(draw_fixtures(create("round-robin", 5, 3))), Competitor("b5")))
    assert Counter(meetings(end.fixtures).values()) == {4: 15}


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_nobody_has_a_second_bye_before_all_have_had_one(seats):
    bots = 2 * seats + 1
    end = play_out(create("swiss", bots, seats, rounds=2 * bots))
    byes = [fixture.bots[0] for fixture in end.fixtures if fixture.is_bye]
    assert sorted(byes[:bots]) == sorted(byes[bots:]) == sorted(end.active)


def test_short_tables_go_round_and_are_filled_where_the_game_needs_four():
    end = play_out(create("swiss", 7, 4, table_sizes=(4,), rounds=7), by_luck(1))
    assert Counter((len(f.bots), f.stand_ins) for f in end.fixtures) == {(4, 0): 7, (3, 1): 7}
    turns = Counter(bot for f in end.fixtures if f.stand_ins for bot in f.bots)
    assert len(turns) == 7
    assert max(turns.values()) - min(turns.values()) <= 2
    assert mean(row.score for row in standings(end)) == pytest.approx(0.5)


def test_a_short_table_plays_enough_deals_for_its_seatings_to_come_round():
    fixtures = draw_fixtures(create("swiss", 9, 5, deals=20)).fixtures
    assert [(len(f.bots), f.deals) for f in fixtures] == [(5, 20), (4, 24)]


def test_a_swiss_seats_winners_together():
    second = play_due(draw_fixtures(create("swiss", 16)))
    table = rows(second)
    assert len(second.due) == 8
    assert all(table[a].points == table[b].points for a, b in (f.bots for f in second.due))


def owners_are_apart(tournament, fixture):
    return len({tournament.owners[bot] for bot in fixture.bots}) == len(fixture.bots)


def test_a_swiss_keeps_an_owners_bots_apart():
    end = play_out(create("swiss", 16, 4, owners=4), by_luck(1))
    assert all(owners_are_apart(end, fixture) for fixture in end.fixtures)


def test_a_late_entrant_to_a_swiss_earns_nothing_for_rounds_that_it_missed():
    start = create("swiss", 6, rounds=3)
    late = draw_fixtures(replace(start, entrants=start.entrants[1:]))
    row = rows(play_out(admit(late, Competitor("b0"))))["b0"]
    assert (row.matches, row.points) == (2, 2)


def test_a_bye_is_worth_the_entrants_own_average():
    table = rows(play_out(create("swiss", 3, rounds=3)))
    assert [(table[b].byes, table[b].points) for b in sorted(table)] == [(1, 3), (1, 1.5), (1, 0)]


def test_a_withdrawn_bot_is_last_and_hands_nobody_a_win():
    end = play_out(withdraw(draw_fixtures(create("round-robin", 3)), "b0"))
    found = [(r.bot, r.points, r.walkovers, r.forfeits) for r in standings(end)]
    assert found == [("b1", 2, 1, 0), ("b2", 0, 1, 0), ("b0", 0, 0, 2)]


def test_a_forfeit_breaks_a_tie_with_a_plain_loss():
    end = play_out(create("gauntlet", 2), lambda bot: bot.startswith("house"), absent={"b0"})
    assert [(r.bot, r.place, r.points) for r in standings(end)] == [("b1", 1, 0), ("b0", 2, 0)]


def test_beating_stand_ins_earns_nothing():
    result = Result({"a": Outcome((3, 1), 1), "b": Outcome((0, 2), 2)})
    assert result.scores == {"a": 0.5, "b": 0.5}


def test_a_match_with_two_bots_present_cannot_go_unplayed():
    with pytest.raises(ValueError, match="enough bots"):
        Result.unplayed(Fixture(1, 1, ("a", "b", "c"), 6), {"c": "It was away."})


def test_a_gauntlet_mark_does_not_hang_on_classmates():
    alone, among = (rows(play_out(create("gauntlet", n, 3)))["b1"] for n in (2, 30))
    assert alone == among


def test_a_level_knockout_table_plays_on_among_the_level_bots_only():
    merits = {"b0": 1, "b1": 1, "b2": 0, "b3": 0}
    tied = play_due(draw_fixtures(create("knockout", 4, 4, table_sizes=(4,))), merits.get)
    (play_off,) = tied.due
    assert (sorted(play_off.bots), play_off.stand_ins, play_off.play_off) == (["b0", "b1"], 2, 1)
    end = play_out(tied, lambda bot: -by_number(bot))
    assert [(r.bot, r.place) for r in standings(end)] == [
        ("b1", 1),
        ("b0", 2),
        ("b2", 3),
        ("b3", 3),
    ]


def test_tables_that_stay_level_go_to_a_lot_but_a_final_is_shared():
    winners = Counter()
    for seed in range(60):
        end = play_out(create("knockout", 4, seed=str(seed)), level)
        assert len(end.results) == 3 * 4
        assert [t.by_lot for t in view_of(end).bracket] == [
            True,
            True,
            False,
        ]
        winners.update(row.bot for row in standings(end) if row.place == 1)
    assert winners.total() == 120
    assert all(18 <= winners[f"b{i}"] <= 42 for i in range(4))


def test_the_winner_of_a_lot_is_listed_above_the_loser():
    for seed in range(10):
        semi_finals, _ = view_of(play_out(create("knockout", 4, seed=str(seed)), level)).rounds
        assert [t.through for t in semi_finals.tables] == [[t.bots[0]] for t in semi_finals.tables]


def test_a_final_that_nobody_comes_to_has_no_winner():
    (final,) = view_of(play_out(create("knockout", 2), absent={"b0", "b1"})).rounds
    assert (len(final.tables[0].bots), final.tables[0].through) == (2, [])


def test_an_owners_two_bots_start_in_different_halves_of_a_knockout():
    end = play_out(create("knockout", 16, owners=8), by_luck(1))
    assert all(owners_are_apart(end, f) for f in end.fixtures if f.round < end.last_round)


def test_replaying_a_knockout_match_discards_only_the_way_from_it_to_the_final():
    end = play_out(create("knockout", 8))
    assert [fixture.key for fixture in resting_on(end, "r1-t3")] == ["r2-t2", "r3-t1"]
    again = replay(end, "r1-t3")
    (disputed,) = again.due
    assert (len(again.results), is_over(again)) == (4, False)
    loser = min(disputed.bots, key=by_number)
    assert standings(play_out(again, lambda bot: bot == loser))[0].bot == loser


def test_replaying_a_swiss_match_keeps_later_rounds_and_counts_only_the_new_result():
    end = play_out(create("swiss", 2, rounds=3))
    again = play_out(replay(end, "r1-t1"), lambda bot: bot == "b1")
    assert again.fixtures == end.fixtures
    assert [(row.bot, row.points) for row in standings(again)] == [("b0", 2), ("b1", 1)]


def test_nine_intervals_in_ten_hold_the_true_score_and_the_preview_foretells_their_width():
    start = create("gauntlet", 400, 4, deals=12)
    table = standings(play_out(start, by_luck(1)))
    assert 0.86 <= mean(row.score_low <= 0.5 <= row.score_high for row in table) <= 0.95
    margin = mean(row.score_high - row.score_low for row in table) / 2
    assert preview(start.plan, start.entrants).margin == pytest.approx(margin, rel=0.1)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: draw_fixtures(create("swiss", 1)), "a swiss needs 2 and this one has 1"),
        (lambda: create("swiss", 1001), "the limit is 1,000"),
        (lambda: create("swiss", 4, 3, table_sizes=(4,)), "takes 4 seats, not 3"),
        (lambda: create("gauntlet", 4, opponents=()), "needs opponents"),
        (lambda: draw_fixtures(create("round-robin", 64, rounds=100)), "the limit is 50,000"),
        (lambda: draw_fixtures(create("round-robin", 9, max_matches=8)), "the least is 9"),
        (lambda: admit(create("swiss", 4), Competitor("b0")), "already in"),
        (
            lambda: admit(draw_fixtures(create("knockout", 4)), Competitor("x")),
            "its bracket is drawn",
        ),
        (
            lambda: admit(draw_fixtures(create("swiss", 4, rounds=1)), Competitor("x")),
            "last round is drawn",
        ),
        (
            lambda: admit(draw_fixtures(create("round-robin", 20, 4)), Competitor("x")),
            "started with",
        ),
        (lambda: withdraw(create("swiss", 4), "x"), "not an entrant"),
        (lambda: replay(draw_fixtures(create("swiss", 4)), "r1-t1"), "no result to replay"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(action, message):
    with pytest.raises(InputError, match=message):
        action()


@pytest.mark.parametrize("format", ["round-robin", "swiss", "knockout", "race"])
def test_a_match_that_could_not_be_played_again_keeps_its_result(format):
    end = withdraw(play_out(create(format, 2)), "b1")
    with pytest.raises(InputError, match='cannot be played again without "b1"'):
        check_replay(end, "r1-t1")
