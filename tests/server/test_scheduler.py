import asyncio

import pytest

from arena.sdk import Bot
from arena.server.matches import scheduler
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.scheduler import NotSeated
from tests.waiting import soon


def book(rig, *participants, patience=0, forfeit=False):
    playing = rig.arena.scheduler.play(
        rig.booking(*participants), AbsenceTimeout(patience), forfeit
    )
    return asyncio.create_task(playing)


async def test_a_busy_bot_is_not_absent_and_never_holds_more_seats_than_it_asked_for(rig):
    ann, bob = await rig.bot("ann"), await rig.bot("bob")
    seats = []
    plays = [
        rig.arena.scheduler.play(
            rig.booking(ann, bob),
            AbsenceTimeout(0),
            on_offer=lambda _: seats.append(len(ann.seats)),
        )
        for _ in range(3)
    ]
    assert not any(record.void_reason for record in await asyncio.gather(*plays))
    assert seats == [1, 1, 1]


async def test_a_bot_that_comes_in_time_plays(rig):
    ann, token = await rig.enter("ann")
    playing = book(rig, ann, await rig.bot("bob"), patience=600)
    await asyncio.sleep(0.1)
    rig.dial(token)
    assert not (await playing).entrants[0].forfeits
    assert not ann.due


async def test_an_absent_bot_forfeits_and_the_others_play(rig):
    away, _ = await rig.enter("away")
    record = await book(rig, away, await rig.bot("ann"), await rig.bot("bob"), forfeit=True)
    assert (record.entrants[0].left, record.entrants[0].place) == (True, 3)
    assert [incident.kind for incident in record.deals[0].incidents] == ["absent"]


@pytest.mark.parametrize("forfeit", [False, True])
async def test_a_match_that_lacks_an_opponent_is_not_played(rig, forfeit):
    away, _ = await rig.enter("away")
    with pytest.raises(NotSeated, match="away was not online") as raised:
        await book(rig, away, await rig.bot("ann"), forfeit=forfeit)
    assert list(raised.value.absent) == [away]
    assert rig.matches() == []


async def test_a_bot_that_declines_is_asked_again(rig, monkeypatch):
    monkeypatch.setattr(scheduler, "ASK_AGAIN", 0.01)
    offers = []

    class Coy(Bot):
        def on_match_start(self, match):
            offers.append(match.id)
            assert len(offers) > 2

        def move(self, turn):
            return turn.legal[0]

    record = await book(rig, await rig.bot("coy", Coy), None, patience=600)
    assert (record.id, record.void_reason) == (offers[2], None)


async def test_a_bot_whose_table_cannot_start_plays_on_the_ladder_meanwhile(open_rig):
    rig = await open_rig(
        '[ladder]\nsettled_every = 0\n[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\ndeals = 1'
    )
    away, _ = await rig.enter("away")
    waiting = book(rig, await rig.bot("due"), away, patience=600)
    for name in ("ann", "bob"):
        await rig.bot(name)
    await soon(lambda: sum(e.bot == "due" for m in rig.matches() for e in m.entrants) >= 3)
    assert not waiting.done()
    waiting.cancel()


async def test_cancelling_a_booking_voids_its_match_and_frees_its_seats(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token)
    playing = book(rig, ann, None)
    await peer.accept()
    await peer.expect("turn")
    playing.cancel()
    assert (await peer.expect("match_end")).void_reason == "it was called off"
    assert (ann.free, ann.due) == (1, 0)


async def test_a_lagging_arena_starts_no_match_until_it_has_caught_up(rig):
    open_matches, ann = rig.arena.open_matches, await rig.bot("ann")
    open_matches.lag, lags = 1.0, []
    await rig.arena.scheduler.play(
        rig.booking(ann, None), AbsenceTimeout(0), on_offer=lambda _: lags.append(open_matches.lag)
    )
    assert lags[0] < 0.25
