"""Each way that an entrant could win without playing better."""

import asyncio
from functools import cache

import pytest

from arena.storage.matches.collusion import collusion_report
from benchmarks.cheats import MOST_TAKEN, play_season
from benchmarks.served import every_match
from tests.simulation.programs import Deed
from tests.simulation.tricks import Chooser, ChoosyThrower, Quitter, Resubmitter
from tests.simulation.world import POOL


def test_a_loss_reaches_the_listed_rating_though_a_new_version_has_taken_over(play):
    @play()
    async def story(stage):
        await stage.bot("ann")
        cheat = await stage.bot("cheat", Resubmitter)
        await stage.until(lambda: cheat.replaced and not cheat.player)
        lost, listed = stage.rated("cheat")[-1], stage.row("cheat")
        assert (listed.version, listed.matches) == (2, 1)
        assert [e.version for e in lost.entrants if e.bot == "cheat"] == [1]


@pytest.mark.long
def test_quitting_when_behind_costs_the_winner_nothing(play):
    @play(deals=8)
    async def story(stage):
        await stage.bot("ann")
        await stage.bot("cheat", Quitter)
        await stage.until(lambda: stage.db["matches"].count > 18, 20_000)
        played = stage.rated("ann")
        assert any(entrant.left for match in played for entrant in match.entrants)
        assert stage.row("ann").matches == len(played)
        assert stage.row("ann").rank == 1


def test_deals_won_in_a_tournament_count_though_the_loser_then_quits(play):
    @play(ladder=False, deals=8)
    async def story(stage):
        ann, bob = await stage.bots("ann", "bob")
        await stage.cup(["ann", "bob"], "round-robin", rounds=1)
        await stage.until(
            lambda: any(len(t.match.deals) == 4 for t, _ in ann.player.seats.values())
        )
        bob.habit = Deed.CRASH
        first, last = (await stage.ending()).standings
        assert (first.bot, first.wins, last.forfeits) == ("ann", 1, 1)
        [match] = [m for m in every_match(stage.db) if m.tournament]
        assert first.score == max(entrant.points for entrant in match.entrants) / 8 >= 0.5


def test_one_decline_does_not_lose_a_knockout_to_a_rival_that_is_offline(play):
    @play(ladder=False)
    async def story(stage):
        ann, bob = await stage.bot("ann", habit=Deed.DECLINE), await stage.bot("bob")
        await stage.cup(["ann", "bob"], absent_wait=20)
        await stage.until(lambda: ann.holdups)
        ann.habit = None
        await asyncio.sleep(1)
        bob.drop()
        [final] = (await stage.ending()).fixtures
        assert {seat.bot: seat.forfeited for seat in final.seats} == {"ann": False, "bob": True}


def test_a_bot_that_was_ready_and_then_restarts_is_not_charged_for_a_slow_rival(play):
    @play(ladder=False)
    async def story(stage):
        ann, bob = await stage.bot("ann"), await stage.bot("bob", habit=Deed.IGNORE_OFFER)
        await stage.cup(["ann", "bob"], absent_wait=5)
        await asyncio.sleep(8)
        ann.drop(for_good=True)
        bob.habit = None
        await asyncio.sleep(1)
        ann.connect()
        assert not any(row.forfeits for row in (await stage.ending()).standings)


def test_friends_cannot_choose_their_tables_and_the_organiser_is_told(play):
    @play()
    async def story(stage):
        await stage.bots(*(f"honest{n}" for n in range(6)))
        await stage.bot("cheat", Chooser)
        await stage.bot("friend", ChoosyThrower)
        await asyncio.sleep(300)
        assert len(stage.rated("cheat")) <= 2 < len(stage.rated("honest0")) / 10
        habits = collusion_report(stage.db, POOL).habits
        assert {one.bot for one in habits if one.declines >= 3} == {"cheat", "friend"}
        assert (await stage.own("cheat")).declines >= 3


@cache
def honest_matches():
    return play_season("honest", 2, 0, 150).matches


@pytest.mark.parametrize(
    "trick", ["20 more bots decline after 8 s", "20 more bots ignore offers", "20 more bots crash"]
)
@pytest.mark.long
def test_a_gang_takes_few_matches_from_the_others(trick):
    assert play_season(trick, 2, 0, 150).matches > (1 - MOST_TAKEN) * honest_matches()


@pytest.mark.long
def test_a_slow_bot_with_many_seats_cannot_keep_the_whole_ladder_waiting():
    usual, slowed = (play_season(t, 4, 0, 400) for t in ("honest", "plays 16 at once, and slowly"))
    assert slowed.matches > (1 - MOST_TAKEN) * usual.matches


def test_a_restart_does_not_end_the_rest_for_slow_play(play):
    @play(move_time=2, deals=2)
    async def story(stage):
        bots = [*await stage.bots("ann", "bob", "cy"), await stage.bot("slow", habit=Deed.DAWDLE)]
        await stage.until(lambda: stage.rated("slow"))
        await asyncio.sleep(1)
        before = await stage.own("slow")
        assert "kept quicker bots from their matches" in before.status_detail
        await stage.restart(online=bots)
        await asyncio.sleep(1)
        after = await stage.own("slow")
        assert after.status_detail == before.status_detail
        assert after.status_ends_at == pytest.approx(before.status_ends_at, abs=0.1)


def test_nobody_is_held_for_a_challenge_whose_own_bot_is_in_a_slow_one(play):
    @play(move_time=30)
    async def story(stage):
        await stage.bots("ann", "bob")
        await stage.bot("pest", habit=Deed.DAWDLE)
        await stage.call("UpdateBot", "pest", bot="pest", state="BOT_STATE_PAUSED")
        calls = [
            asyncio.ensure_future(stage.call("Challenge", "pest", bot="pest", opponents=opponents))
            for opponents in ([], ["ann"])
        ]
        await stage.cup(["ann", "bob"])
        await stage.ending()
        await stage.until(lambda: len(stage.rated("ann")) >= 10, 100)
        assert all(call.cancel() for call in calls)


def test_dialling_again_or_a_restart_does_not_skip_the_wait_between_trials(play):
    @play()
    async def story(stage):
        broken = await stage.world.submit("broken")
        broken.habit = Deed.CRASH
        for second in range(150):
            broken.connect()
            await asyncio.sleep(1)
            broken.drop(for_good=True)
            if second == 100:
                await stage.restart()
        assert 4 <= stage.db["matches"].count <= 6  # waits of 5, 10, 20, 40 and 80 s


def test_a_bot_that_crashes_in_both_deals_of_every_match_is_paired_less(play):
    @play(deals=2)
    async def story(stage):
        await stage.bots("ann", "bob", "cy")
        await stage.bot("crash", habit=Deed.CRASH)
        await asyncio.sleep(200)
        assert len(stage.rated("crash")) < len(stage.rated("ann")) / 5


@pytest.mark.parametrize(("credit", "grace"), [(0.25, 30), (0.02, 2)])
def test_a_pool_caps_the_time_allowed_for_the_network_and_the_organiser_sees_its_use(
    play, credit, grace
):
    @play(ladder=False, round_trip_credit=credit, reconnect_grace=grace)
    async def story(stage):
        _, far = await stage.bots("ann", "far")
        far.round_trip, far.thinking = 5.0, 0.6
        await stage.cup(["ann", "far"], "round-robin", rounds=1)
        await stage.until(lambda: any(t.match.deal for t, _ in far.player.seats.values()))
        far.drop()
        await asyncio.sleep(8)
        far.connect()
        await stage.ending()
        [habits] = collusion_report(stage.db, POOL).habits
        assert (habits.bot, habits.credit_ms) == ("far", pytest.approx(1000 * credit, abs=1))
        assert habits.away_ms == pytest.approx(1000 * min(grace, 8), abs=300)
