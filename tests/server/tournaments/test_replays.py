"""Playing again all that a bot missed, and the replays that an assistant is refused."""

import pytest

from arena.protocol.errors import Reason
from arena.storage.accounts import staff
from tests.rig import refused
from tests.waiting import soon
from tests.web.contest import Broken


@pytest.fixture
async def assistant(office):
    return await office.rig.arena.store.write(staff.add, "grace", staff.StaffRole.ASSISTANT)


def keys_of(whole, *bots):
    return [f.key for f in whole.fixtures if set(bots) <= {seat.bot for seat in f.seats}]


async def come_online(office, token):
    office.rig.dial(token)
    await soon(lambda: office.rig.player(token).present)


@pytest.mark.parametrize("seats", [2, 3])
async def test_every_missed_fixture_is_played_again_and_no_other(office, assistant, seats):
    await office.bots("abc")
    _, token = await office.rig.enter("away")
    await office.create([*"abc", "away"], absent_wait=0, seats=seats)
    before = await office.end()
    await come_online(office, token)
    [done] = (await office.call("ReplayMissed", assistant, bot="AWAY", reason="ill")).replays
    assert (done.fixtures, done.discarded, done.left) == (keys_of(before, "away"), [], {})
    after = await office.end()
    assert not any(row.forfeits for row in after.standings)
    changed = [
        old.key for old, new in zip(before.fixtures, after.fixtures, strict=True) if old != new
    ]
    assert changed == done.fixtures
    assert not (await office.call("ReplayMissed", bot="away", reason="again")).replays


async def test_it_says_why_a_forfeit_stands(office):
    await office.bots("a")
    await office.bots(["broken"], Broken)
    for name in ("away", "gone"):
        await office.rig.enter(name)
    await office.create(["a", "broken", "away", "gone"], absent_wait=0, deals=10)
    before = await office.end()
    await office.rig.account(office.token).UpdateBot(bot="gone", state="BOT_STATE_RETIRED")
    for bot, rival, why in (
        ("gone", "a", "it is withdrawn, retired or banned"),
        ("broken", "a", "it came to that match"),
        ("away", "gone", 'cannot be played again without "gone"'),
    ):
        [done] = (await office.call("ReplayMissed", bot=bot, reason="ill")).replays
        assert why in done.left[keys_of(before, bot, rival)[0]]
        assert len(done.fixtures) == (2 if bot == "away" else 0)


async def test_with_no_name_it_takes_every_tournament_that_has_not_ended(office, gate):
    await office.bots("a")
    await office.bots(["slow", "slower"], gate.bot, matches_at_once=4)
    await office.rig.enter("away")
    await office.create(["a", "away"], absent_wait=0, name="Over")
    await office.end("Over")
    for name in ("One", "Two"):
        await office.create(["slow", "slower", "away"], absent_wait=0, name=name)
    await soon(lambda: all(office.summary(name).matches_played == 2 for name in ("One", "Two")))
    reply = await office.call("ReplayMissed", tournament="", bot="away", reason="ill")
    assert {each.tournament: len(each.fixtures) for each in reply.replays} == {"One": 2, "Two": 2}
    gate.opened.set()


async def test_only_the_organiser_discards_later_rounds(office, assistant):
    await office.bots("abc")
    _, token = await office.rig.enter("away")
    await office.create([*"abc", "away"], absent_wait=0, format="double-elimination")
    before = await office.end()
    first, second = keys_of(before, "away")
    with refused(Reason.NOT_ALLOWED, "would discard .* for good"):
        await office.call("ReplayFixture", assistant, fixture=first, reason="ill")
    [done] = (await office.call("ReplayMissed", assistant, bot="away", reason="ill")).replays
    assert (done.fixtures, set(done.left)) == ([], {first, second})
    assert await office.end() == before

    await come_online(office, token)
    [done] = (await office.call("ReplayMissed", bot="away", reason="ill")).replays
    assert (done.fixtures, done.left) == ([first], {})
    assert second in done.discarded
    assert not any(row.forfeits for row in (await office.end()).standings)


async def test_only_the_organiser_discards_the_result_of_a_bot_that_has_left(office, assistant):
    await office.bots("abc")
    await office.create("abc", seats=3)
    [fixture] = (await office.end()).fixtures
    await office.rig.account(office.token).UpdateBot(bot="c", state="BOT_STATE_RETIRED")
    with refused(Reason.NOT_ALLOWED, 'would discard the result of "c"'):
        await office.call("ReplayFixture", assistant, fixture=fixture.key, reason="lag")
