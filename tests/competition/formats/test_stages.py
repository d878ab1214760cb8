from dataclasses import replace
from itertools import product
from random import Random

import pytest

from arena.competition.formats.plan import Format, Plan, Seeding, Stage
from arena.competition.formats.previews import preview
from arena.competition.formats.progress import draw_fixtures, is_over, replay, withdraw
from arena.competition.formats.views import standings, view_of
from engine import InputError
from tests.competition.formats.playing import (
    ANY_SIZE,
    OPPONENTS,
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

FORMATS = [format for format in Format if format is not Format.STAGES]


def staged(bots, groups=2, advance=2, first="round-robin", last="knockout", seats=2):
    def plan(format, seeding):
        opponents = OPPONENTS if format == "gauntlet" else ()
        return Plan(Format(format), seats, ANY_SIZE, 1, "", None, None, opponents, 12, seeding)

    stages = (
        Stage("Groups", plan(first, Seeding.LISTED), groups, advance),
        Stage("Final", plan(last, Seeding.PREVIOUS)),
    )
    return create("stages", bots, seats, stages=stages, opponents=OPPONENTS)


def members(tournament, stage=0):
    return [
        sorted(row.bot for row in g.standings) for g in view_of(tournament).stages[stage].groups
    ]


def test_seeded_groups_are_dealt_in_a_snake():
    assert members(draw_fixtures(staged(8))) == [["b0", "b3", "b4", "b7"], ["b1", "b2", "b5", "b6"]]


def test_the_standings_go_by_stage_reached_and_then_by_place_in_it():
    table = standings(play_out(staged(8)))
    assert [row.bot for row in table] == [f"b{n}" for n in range(8)]
    assert [row.place for row in table] == [1, 2, 3, 3, 5, 5, 7, 7]
    assert [row.matches for row in table] == [5, 5, 4, 4, 3, 3, 3, 3]


def test_a_group_gains_no_places_by_finishing_sooner():
    event = draw_fixtures(staged(8))
    [*played, _] = sorted(event.due, key=lambda fixture: (fixture.group, "b6" in fixture.bots))
    for fixture in played:
        event = with_result(event, fixture, result_of(fixture, by_number))
    assert [rows(event)[bot].place for bot in ("b0", "b1", "b3")] == [1, 1, 3]


@pytest.mark.parametrize(("groups", "seats"), [(2, 2), (3, 2), (4, 2), (8, 2), (4, 4)])
def test_two_from_one_group_are_in_different_halves(groups, seats):
    for seed in range(8):
        end = play_out(staged(4 * groups, groups, seats=seats), by_luck(seed))
        first, last = view_of(end).stages
        tables = last.groups[0].rounds[0].tables
        top = {bot for table in tables[: len(tables) // 2] for bot in table.bots}
        assert [len(top.intersection(group.through)) for group in first.groups] == [1] * groups
        winners = {group.through[0] for group in first.groups}
        assert len(top & winners) in (groups // 2, (groups + 1) // 2)


def test_a_tie_for_the_last_place_that_goes_on_is_played_off():
    tied = play_due(draw_fixtures(staged(4, groups=1)), lambda bot: {"b0": 2, "b3": 0}.get(bot, 1))
    assert [(f.key, set(f.bots)) for f in tied.due] == [("s1-d1-r1-t1", {"b1", "b2"})]
    (group,) = view_of(play_due(tied, lambda bot: bot == "b2")).stages[0].groups
    assert (group.through, group.by_lot) == (("b0", "b2"), False)
    assert [(row.bot, row.place) for row in group.standings][1:3] == [("b2", 2), ("b1", 3)]


def test_a_tie_elsewhere_is_not_played_off():
    end = play_due(draw_fixtures(staged(4, groups=1)), lambda bot: bot in ("b0", "b1"))
    assert [f.key for f in end.due] == ["s2-r1-t1"]


def test_after_three_level_play_offs_a_lot_decides_and_is_shown():
    end = play_out(staged(5, groups=1), level)
    assert {f.decider for f in end.fixtures} == {0, 1, 2, 3}
    (group,) = view_of(end).stages[0].groups
    assert (len(group.through), group.by_lot) == (2, True)


def test_a_bot_withdrawn_before_the_next_draw_gives_way_and_one_withdrawn_after_does_not():
    start = draw_fixtures(staged(8))
    assert members(play_out(withdraw(start, "b0")), 1) == [["b1", "b2", "b3", "b4"]]
    groups_over = play_due(start)
    end = play_out(withdraw(groups_over, "b0"))
    assert view_of(end).stages[0] == view_of(groups_over).stages[0]
    assert (rows(end)["b1"].place, rows(end)["b0"].place) == (1, 8)


def test_it_ends_early_if_only_one_bot_is_left_to_go_on():
    end = play_out(withdraw(withdraw(draw_fixtures(staged(4, advance=1)), "b1"), "b2"))
    assert is_over(end)
    assert (members(end, 1), standings(end)[0].bot) == ([], "b0")


def test_a_replay_in_a_group_discards_the_later_stages_and_keeps_the_other_results():
    end = play_out(staged(8))
    again = replay(end, "s1-g1-r1-t1")
    assert {f.stage for f in again.fixtures} == {1}
    assert len(again.results) == 11
    assert standings(play_out(again)) == standings(end)


@pytest.mark.parametrize(("first", "last"), list(product(FORMATS, FORMATS)))
def test_any_format_can_follow_any_other(first, last):
    seats = Random(first + last).choice(ANY_SIZE)
    end = play_out(staged(9, 2, 3, first, last, seats), by_number)
    assert is_over(end)
    assert len(members(end, 1)[0]) == 6
    assert rows(end)["b0"].place == 1


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (staged(5, groups=3), 'stage "Groups": too few entrants; it needs 6 and would have 5'),
        (staged(8, advance=5), "advance is 5, but its largest group would have only 4 bots"),
        (staged(8, 1, 1), 'stage "Final": too few entrants; it needs 2 and would have 1'),
        (staged(26, 13, last="race"), 'stage "Final": max_deals 12 is too few for 26 entrants'),
    ],
)
def test_a_stage_that_could_not_be_played_is_refused_before_the_start(event, words):
    with pytest.raises(InputError, match=words):
        preview(event.plan, event.entrants)


def test_groups_by_lot_keep_an_owners_bots_apart():
    start = create("stages", 8, owners=4)
    for seed in range(5):
        groups = members(draw_fixtures(replace(start, plan=replace(start.plan, seed=str(seed)))))
        assert [len({start.owners[bot] for bot in group}) for group in groups] == [4, 4]
