"""Stages, seeds and qualifying, through a running arena."""

import json

import pytest

from arena.protocol.errors import Refusal
from arena.storage.ratings.leaderboard import leaderboard
from tests.waiting import soon

DUELS = '[pools.duel]\ngame = "handmaiden"\nseats = 2\n'
STAGES = [
    {"name": "Groups", "format": "round-robin", "groups": 2, "advance": 2},
    {"name": "Final", "format": "knockout", "deals": 3, "options": {"move_limit": 7}},
]


async def rate(office, names):
    """Put these bots on the leaderboard, and return them in its order."""
    await office.create(names, name="Rated", format="swiss", rounds=2, rated=True, pool="duel")
    await office.end("Rated")
    return leaderboard(office.rig.arena.store.reader, "duel")


@pytest.mark.slow
async def test_the_ladders_top_eight_play_groups_and_a_seeded_final_through_a_restart(open_office):
    office = await open_office(DUELS)
    tokens = [(await office.rig.enter(name, "duel"))[1] for name in "abcdefghij"]
    for token in tokens:
        office.rig.dial(token)
    board = await rate(office, "abcdefghij")
    await office.create([], format=None, pool="duel", qualify={"ladder": 8}, stages=STAGES)
    await soon(lambda: office.summary().matches_played >= 2)
    await office.rig.arena.open_matches.close()
    await office.rig.close()

    office = await open_office(DUELS)
    assert not office.summary().state.ended
    for token in tokens:
        office.rig.dial(token)
    whole = await office.end()
    ratings = {row.bot: row.rating for row in board[:8]}
    by_seed = sorted(whole.standings, key=lambda row: row.seed)
    assert [ratings[row.bot] for row in by_seed] == list(ratings.values())
    assert not any(row.forfeits for row in whole.standings)
    groups, final = whole.stages
    (a1, a2), (b1, b2) = (group.through for group in groups.groups)
    semi_finals = {frozenset(table.bots) for table in final.groups[0].bracket[0].tables}
    assert semi_finals == {frozenset((a1, b2)), frozenset((b1, a2))}
    matches = {match.id: match for match in office.rig.matches()}
    for fixture in whole.fixtures:
        terms = matches[fixture.match_id].terms
        assert (terms.deals, terms.setup.options["move_limit"] == 7) == (
            (3, True) if fixture.stage == 2 else (1, False)
        )
    seen = await office.call("GetTournament", token=None)
    assert all(row.owner for row in groups.groups[0].standings)
    assert not any(row.owner for s in seen.stages for g in s.groups for row in g.standings)


async def test_qualifying_passes_over_an_owners_further_bots_and_says_so(open_office):
    office = await open_office(DUELS)
    await office.bots("ab", pool="duel", owner="Ada")
    await office.bots("cd", pool="duel")
    best, second = (row.bot for row in await rate(office, "abcd") if row.bot in "ab")
    await office.create(["d"], pool="duel", qualify={"ladder": 3, "per_owner": 1})
    whole = await office.end()
    assert {row.bot for row in whole.standings} == {best, "c", "d"}
    assert f'"{second}" (per_owner)' in whole.tournament.note
    assert "The ladder gave 2 bots for 3 places" in whole.tournament.note


async def test_with_an_empty_ladder_it_waits_for_the_organiser(office):
    await office.create([], qualify={"ladder": 4})
    await soon(lambda: "The ladder gave 0 bots" in office.summary().note)
    with pytest.raises(Refusal, match="too few entrants"):
        await office.steer("START")
    assert office.summary().entrants == 0


async def test_a_replay_in_a_group_voids_the_final_and_has_it_played_again(office):
    await office.bots("abcd")
    await office.create("abcd", format=None, stages=[STAGES[0] | {"advance": 1}, STAGES[1]])
    before = {f.key: f.match_id for f in (await office.end()).fixtures}
    reply = await office.call("ReplayFixture", fixture="S1-G1-R1-T1", reason="lag")
    assert "s2-r1-t1" in reply.discarded
    after = {f.key: f.match_id for f in (await office.end()).fixtures}
    kept = [key for key in after if after[key] == before.get(key)]
    assert kept == [key for key in before if key.startswith("s1-g2")]


async def test_a_race_says_whether_it_is_sure_and_other_formats_do_not(office):
    await office.bots("ab")
    await office.create("ab", format="race", max_deals=3)
    whole = await office.end()
    assert (whole.HasField("sure"), whole.sure, whole.race.deals) == (True, False, 3)
    await office.create("ab", name="League")
    league = await office.end("League")
    assert not league.HasField("sure")
    assert league.crosstable[0].cells[1].score == league.standings[0].score


async def test_a_preview_covers_every_stage(office):
    asked = {"name": "Cup", "game": "handmaiden", "seats": 2, "qualify": {"ladder": 8}}
    reply = await office.call(
        "PreviewTournament", settings_json=json.dumps(asked | {"stages": STAGES})
    )
    assert [(s.entrants, s.matches, s.deals) for s in reply.stages] == [(8, 12, 144), (4, 3, 9)]
    assert 1 / 8 < reply.chance_of_best < 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"format": "swiss"}, "both a format and stages"),
        ({"rounds": 2}, "rounds belongs to a stage"),
        ({"seeding": "previous"}, "needs a stage before"),
        ({"stages": STAGES[:1]}, "nobody can go on"),
        ({"stages": STAGES[::-1]}, 'stage "Final": advance is missing'),
        ({"stages": [STAGES[0], STAGES[1] | {"name": "groups"}]}, "given twice"),
        ({"stages": [STAGES[0], STAGES[1] | {"seats": 9}]}, 'stage "Final": '),
        ({"stages": [STAGES[0], STAGES[1] | {"max_deals": 9}]}, "no meaning in a knockout"),
        ({"stages": [STAGES[0] | {"groups": 3}, STAGES[1]]}, "it needs 6 and would have 4"),
        ({"rated": True, "seats": None, "deals": None, "move_time": None}, "options and deals"),
    ],
)
async def test_a_mistake_in_the_stages_is_named(office, settings, words):
    with pytest.raises(Refusal, match=words):
        await office.create("abcd", **{"format": None, "stages": STAGES} | settings)
