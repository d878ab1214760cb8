"""A new version is safe to try, and an author can always tell why a bot is not playing."""

import asyncio
import time

import pytest

from engine import InputError
from tests.simulation.programs import Deed


def test_a_version_that_never_passes_its_trial_costs_nothing(play):
    @play()
    async def story(stage):
        await stage.bots("ann", "bob")
        await stage.until(lambda: len(stage.rated("ann")) >= 3)
        broken = await stage.world.submit("ann")
        broken.habit = Deed.CRASH
        broken.connect()
        await asyncio.sleep(60)
        own, row = await stage.own("ann"), stage.row("ann")
        assert (row.version, row.matches) == (1, len(stage.rated("ann")))
        assert row.matches > 10
        assert (own.version, own.current_version) == (2, 1)
        assert "Version 1 plays on until version 2 has passed its trial" in own.status_detail


def test_a_rollback_sheds_no_losses(play):
    @play()
    async def story(stage):
        first, _ = await stage.bots("ann", "bob")
        with pytest.raises(InputError, match="earlier version"):
            await stage.call("RollBack", "ann", bot="ann")
        second = await stage.bot("ann", habit=Deed.CRASH)
        await stage.until(lambda: sum(e.left for m in stage.rated("ann") for e in m.entrants) >= 3)
        assert not first.player
        fallen = stage.row("ann").mu
        assert fallen < stage.row("bob").mu

        assert (await stage.call("RollBack", "ann", bot="ann")).bot.version == 1
        await stage.restart([first, second])
        assert not second.player
        assert first.player.rating.mu == fallen
        with pytest.raises(InputError, match="no version 9"):
            await stage.call("RollBack", "ann", bot="ann", version=9)


def test_a_rollback_gives_up_a_version_on_trial_and_leaves_the_rating_alone(play):
    @play(ladder=False)
    async def story(stage):
        first = await stage.bot("ann")
        rating, second = first.player.rating, await stage.world.submit("ann")
        await stage.call("RollBack", "ann", bot="ann")
        second.connect()
        assert (second.player, first.player.rating) == (None, rating)


def test_each_reason_for_not_playing_has_its_status(play):
    @play()
    async def story(stage):
        ann = await stage.world.submit("ann")
        assert await stage.status("ann") == "offline"
        ann.connect()
        assert await stage.status("ann") == "on trial"
        await asyncio.sleep(10)
        assert await stage.status("ann") == "waiting for opponents"
        ann.set_capacity(0)
        assert await stage.status("ann") == "taking no matches"
        ann.set_capacity(1)
        await stage.call("UpdateBot", "ann", bot="ann", state="BOT_STATE_PAUSED")
        assert await stage.status("ann") == "paused"
        await stage.call("UpdateBot", "ann", bot="ann", state="BOT_STATE_ACTIVE")
        await stage.bot("bob")
        await asyncio.sleep(2)
        assert await stage.status("ann") == "playing"
        await stage.call("SetLadder", paused=True)
        await asyncio.sleep(10)
        assert await stage.status("ann") == "ladder stopped"


@pytest.mark.parametrize(
    ("habit", "status", "words"),
    [
        (Deed.DECLINE, "resting", "It declined the match"),
        (Deed.CRASH, "resting", "It forfeited 4 of 4 deals"),
        (Deed.FAIL_TO_START, "failing to start", "KeyError"),
    ],
)
def test_a_rest_says_why_and_until_when_and_outlasts_a_restart(play, habit, status, words):
    @play()
    async def story(stage):
        online = [await stage.bot("ann", habit=habit), await stage.bot("bob")]
        await asyncio.sleep(180)
        before = await stage.own("ann")
        await stage.restart(online)
        after = await stage.own("ann")
        assert await stage.status("ann") == status
        assert words in after.status_detail == before.status_detail
        assert time.time() < after.status_ends_at == pytest.approx(before.status_ends_at, abs=0.5)


def test_a_settled_bot_is_told_when_it_is_next_due(play):
    @play(deals=2, options={"move_limit": 6})
    async def story(stage):
        online = await stage.bots("ann", "bob")
        await stage.until(lambda: not any(p.player.rating.provisional for p in online))
        await asyncio.sleep(10)
        for _ in range(2):
            assert await stage.status("ann") == "not due"
            assert 500 < (await stage.own("ann")).status_ends_at - time.time() <= 1200
            await stage.restart(online)
