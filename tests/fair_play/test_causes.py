"""Results that stand, and causes that are true."""

import asyncio
import time
from datetime import UTC, datetime

import pytest

from engine import InputError
from tests.simulation.programs import Deed
from tests.simulation.world import POOL


def causes(shown):
    return {seat.bot: seat.cause for f in shown.fixtures for seat in f.seats if seat.forfeited}


@pytest.mark.parametrize(
    ("change", "way_out"),
    [
        ({"game": "farmer-henry", "seats": 4, "options": {}}, "give the pool a new name"),
        ({"seats": 3}, "seats = 2.*close-season"),
        ({"deals": 6}, "deals = 4.*close-season"),
        ({"options": {"move_limit": 13}}, "move_limit = 12.*close-season"),
    ],
)
def test_a_pool_cannot_change_what_it_rates_by(play, change, way_out):
    @play()
    async def story(stage):
        await stage.bots("ann", "bob")
        await stage.until(lambda: stage.rated("ann"))
        pools = stage.world.settings["pools"]
        before, pools[POOL] = pools[POOL], pools[POOL] | change
        with pytest.raises(InputError, match=way_out):
            await stage.restart()
        pools[POOL] = before | {"move_time": 9}
        await stage.world.start()
        if "game" not in change:
            await stage.call("CloseSeason", pool=POOL, name="old terms")
            pools[POOL] |= change
            await stage.restart()


def test_a_tournament_whose_pool_is_renamed_pauses_and_says_why(play):
    @play(ladder=False)
    async def story(stage):
        online = await stage.bots("ann", "bob")
        await stage.cup(["ann", "bob"], absent_wait=5)
        pools = stage.world.settings["pools"]
        pools["renamed"] = pools.pop(POOL)
        await stage.restart()
        await asyncio.sleep(100)
        assert "no longer have its pool, ladder" in (await stage.shown()).tournament.note
        pools[POOL] = pools.pop("renamed")
        await stage.restart(online)
        await stage.call("SteerTournament", tournament="cup", steer="STEER_RESUME")
        assert causes(await stage.ending()) == {}


def test_a_walkover_stands_when_its_winner_is_withdrawn_later(play):
    @play(ladder=False, move_time=60)
    async def story(stage):
        for name in "abcd":
            await stage.bot(name, habit=Deed.DAWDLE)
        await stage.cup(list("abcd"), "swiss", rounds=2)
        await asyncio.sleep(1)
        winner, loser = (seat.bot for seat in (await stage.shown()).fixtures[0].seats)
        for bot in (loser, winner):
            await stage.call("WithdrawEntrant", tournament="cup", bot=bot)
            [row] = [row for row in (await stage.shown()).standings if row.bot == winner]
            assert (row.walkovers, row.forfeits) == (1, 0)
        assert causes(await stage.shown()) == {
            loser: "It was withdrawn from the tournament, so it forfeits the match."
        }


def test_the_bot_of_a_banned_owner_is_left_out_of_the_draw_and_the_organiser_is_told(play):
    @play(ladder=False)
    async def story(stage):
        await stage.bots("ann", "bob", "cy")
        await stage.cup(["ann", "bob"], sign_up=True)
        await stage.call("SignUp", "cy", tournament="cup", bot="cy")
        await stage.call("SetBan", owner="cy", banned=True)
        started = await stage.call("SteerTournament", tournament="cup", steer="STEER_START")
        assert 'Left out, being retired or a banned owner\'s: "cy"' in started.tournament.note
        assert {s.bot for f in (await stage.ending()).fixtures for s in f.seats} == {"ann", "bob"}


def test_a_start_time_in_the_past_is_refused(play):
    @play()
    async def story(stage):
        past = datetime.fromtimestamp(time.time() - 5, UTC).isoformat()
        with pytest.raises(InputError, match="which has passed"):
            await stage.cup([], sign_up=True, starts_at=past)


def test_a_bot_that_fails_to_start_after_its_trial_has_an_incident_with_the_error(play):
    @play()
    async def story(stage):
        await stage.bot("bob", habit=Deed.FAIL_TO_START)
        await stage.bot("ann")
        await asyncio.sleep(5)
        assert stage.incidents("bob")[0].detail == "It failed to start: KeyError."
        assert stage.incidents("ann") == []


def test_a_match_lost_to_a_replaced_token_says_so(play):
    @play()
    async def story(stage):
        ann, _ = await stage.bots("ann", "bob")
        await stage.until(lambda: any(t.match.deal for t, _ in ann.player.seats.values()))
        await stage.call("RotateToken", "ann", bot="ann")
        await stage.until(lambda: stage.rated("ann"))
        details = [incident.detail for incident in stage.incidents("ann")]
        assert all("token has been replaced" in d and "network" not in d for d in details)
        assert len(details) == 4


def test_a_time_out_is_the_slowest_move_and_has_its_own_time_deal_and_move(play):
    @play(ladder=False)
    async def story(stage):
        ann, _ = await stage.bots("ann", "bob")
        await stage.cup(["ann", "bob"], "round-robin", rounds=1)
        await stage.until(
            lambda: any(
                t.match.deals and t.match.deal.moves[2:] for t, _ in ann.player.seats.values()
            )
        )
        ann.habit = Deed.STALL
        await stage.until(lambda: stage.world.deeds)
        ann.habit, stalled_at = None, time.time()
        await stage.ending()
        [incident] = stage.incidents("ann")
        assert (incident.deal, incident.at) == (1, pytest.approx(stalled_at + 11, abs=0.5))
        assert incident.at_move > 2
        assert (await stage.own("ann")).slowest_move_ms >= 11_000


def test_an_incident_in_a_private_tournament_is_listed_without_its_match(play):
    @play(ladder=False)
    async def story(stage):
        await stage.bot("ann", habit=Deed.CRASH)
        await stage.bot("bob")
        await stage.cup(["ann", "bob"], private=True)
        await stage.ending()
        own = await stage.call("ListIncidents", "ann", bot="ann")
        organisers = await stage.call("ListIncidents", bot="ann")
        assert {incident.match_id for incident in own.incidents} == {""}
        assert all(incident.match_id for incident in organisers.incidents)
