import asyncio
import threading

import pytest

from arena.protocol.errors import Reason
from arena.sdk import Bot
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind
from arena.storage.ratings.leaderboard import leaderboard
from arena.v1.accounts_pb2 import BOT_STATE_ACTIVE, BOT_STATE_PAUSED, BOT_STATE_RETIRED
from tests.rig import refused
from tests.waiting import PATIENCE, soon

DUELS = """
[ladder]
settled_every = 0
provisional_every = 0
[pools.handmaiden]
game = "handmaiden"
seats = 2
deals = 2
"""
SHORT = '[pools.handmaiden]\ngame = "handmaiden"\ndeals = 2'


class Crashing(Bot):
    async def move(self, turn):
        raise ValueError


class Thoughtful(Bot):
    async def move(self, turn):
        await asyncio.sleep(0.02)
        return turn.legal[0]


def played(rig, name):
    return sum(m.rated and name in {e.bot for e in m.entrants} for m in rig.matches())


@pytest.fixture
async def quiet(open_rig):
    rig = await open_rig(SHORT)
    rig.arena.ladder.paused = True
    return rig


async def test_a_name_that_could_pass_for_another_is_taken(rig):
    ann, bob = await rig.owner("Ann"), await rig.owner("bob")
    await ann.Submit(pool="handmaiden", bot="Ace")
    with refused(Reason.NAME_TAKEN):
        await rig.register("A\u200dNN")
    for name in ("ａｃｅ", "Counter", "STAND-IN"):
        with refused(Reason.NAME_TAKEN):
            await bob.Submit(pool="handmaiden", bot=name)


async def test_an_invite_code_is_needed_and_may_be_typed_in_any_case(open_rig):
    rig = await open_rig('[access]\nregistration = "invite"\ninvite_codes = ["maple-otter"]')
    with refused(Reason.REGISTRATION_CLOSED, "needs an invite code"):
        await rig.register("ann")
    with refused(Reason.REGISTRATION_CLOSED, "is wrong"):
        await rig.register("ann", invite_code="maple")
    assert await rig.register("ann", invite_code=" Maple-Otter ")


@pytest.mark.long
@pytest.mark.usefixtures("real_time")
async def test_an_owner_sees_their_own_bots_with_latency_and_time_use(rig):
    ann, bob = await rig.owner("ann"), await rig.owner("bob")
    await ann.Submit(pool="farmer-henry", bot="idle", description=" Does\nnothing ")
    ace = await rig.bot("ace", Thoughtful, owner="ann")
    await soon(lambda: ace.transport.round_trip)
    ace.transport.round_trip = 0.0
    await rig.table(ace, None).result()
    ace.transport.round_trip = 0.125

    idle, shown = (await ann.ListBots()).bots
    assert (idle.description, idle.online, idle.passed_trial) == ("Does nothing", False, False)
    assert not idle.HasField("round_trip_ms")
    assert not idle.HasField("mean_move_ms")
    assert (shown.name, shown.online, shown.round_trip_ms) == ("ace", True, 125)
    assert 19 <= shown.mean_move_ms <= shown.slowest_move_ms
    assert not (await bob.ListBots()).bots


async def test_nobody_can_touch_or_read_anothers_bot(rig):
    ann, bob = await rig.owner("ann"), await rig.owner("bob")
    await ann.Submit(pool="handmaiden", bot="ace")
    for call in (bob.UpdateBot, bob.RotateToken, bob.ListIncidents, bob.Challenge):
        with refused(Reason.NOT_FOUND, 'you have no bot named "ace"'):
            await call(pool="handmaiden", bot="ace")


async def test_a_name_in_two_pools_needs_its_pool(rig):
    ann = await rig.owner("ann")
    for pool in ("handmaiden", "farmer-henry"):
        await ann.Submit(pool=pool, bot="ace", description="old")
    with refused(Reason.BAD_REQUEST, "name one: handmaiden or farmer-henry"):
        await ann.UpdateBot(bot="ace", description="new")
    with refused(Reason.BAD_REQUEST, "limit is 500"):
        await ann.UpdateBot(pool="handmaiden", bot="ace", description="x" * 501)
    with refused(Reason.BAD_REQUEST, "not a BotState"):
        await ann.UpdateBot(pool="handmaiden", bot="ace", state=9)
    await ann.UpdateBot(pool="Farmer Henry", bot="ACE", description="new")
    await ann.UpdateBot(pool="handmaiden", bot="ace", state=BOT_STATE_PAUSED)
    assert [(bot.description, bot.state) for bot in (await ann.ListBots()).bots] == [
        ("old", BOT_STATE_PAUSED),
        ("new", BOT_STATE_ACTIVE),
    ]


async def test_a_bot_is_off_the_ladder_while_paused_and_off_the_list_when_retired(open_rig):
    rig = await open_rig(DUELS)
    ann, (ace, token) = await rig.owner("ann"), await rig.enter("ace", owner="ann")
    await ann.UpdateBot(bot="ace", state=BOT_STATE_PAUSED)
    _, playing = rig.dial(token)
    await soon(lambda: ace.transport)
    for name in ("bob", "cy"):
        await rig.bot(name)
    await soon(lambda: played(rig, "bob") >= 3)
    assert not played(rig, "ace")

    await ann.UpdateBot(bot="ace", state=BOT_STATE_ACTIVE)
    await soon(lambda: played(rig, "ace"))
    await ann.UpdateBot(bot="ace", state=BOT_STATE_RETIRED)
    with refused(Reason.RETIRED):
        await playing
    assert {row.bot for row in leaderboard(rig.arena.store.reader, "handmaiden")} == {"bob", "cy"}
    assert not any(entrant.forfeits for match in rig.matches() for entrant in match.entrants)


async def test_a_rotated_token_stops_working_at_once(rig):
    old, (ace, token) = await rig.owner("ann"), await rig.enter("ace", owner="ann")
    _, playing = rig.dial(token)
    await soon(lambda: ace.transport)
    new = rig.account((await old.RotateToken()).token)
    with refused(Reason.BAD_TOKEN):
        await old.ListBots()
    assert ace.transport

    rotated = await new.RotateToken(bot="ace")
    with refused(Reason.BAD_TOKEN):
        await playing
    with refused(Reason.BAD_TOKEN):
        await rig.account(token).GetArena()
    assert (await rig.peer(rotated.token)).welcome.version == 1


async def test_incidents_come_newest_first_in_pages(rig):
    ann, ace = await rig.owner("ann"), await rig.bot("ace", Crashing, owner="ann")
    rival = await rig.bot("rival", Crashing)
    first, second = [
        await rig.table(ace, rival, None, None, game="farmer-henry").result() for _ in range(2)
    ]

    page = await ann.ListIncidents(bot="ace", page_size=2)
    rest = await ann.ListIncidents(bot="ace", page_size=2, page_token=page.next_page_token)
    found = [*page.incidents, *rest.incidents]
    assert [(i.match_id, i.deal) for i in found] == [
        (match.id, deal) for match in (second, first) for deal in (1, 0)
    ]
    assert all(i.kind == "error" and "ValueError" in i.detail for i in found)
    assert not rest.next_page_token
    with refused(Reason.BAD_REQUEST, "page token"):
        await ann.ListIncidents(bot="ace", page_token="9" * 30)


async def test_a_challenge_is_unrated_and_house_bots_then_the_stand_in_fill_the_table(quiet):
    ann = await quiet.owner("ann")
    await quiet.bot("ace", owner="ann")
    await quiet.bot("rival")
    await quiet.bot("bystander")
    house, token = await quiet.arena.enter_own("handmaiden", "low", BotKind.HOUSE, "low")
    quiet.dial(token)
    await soon(lambda: house.transport)

    reply = await ann.Challenge(bot="ace", opponents=["Rival"])
    [match] = quiet.matches()
    assert [score.bot for score in reply.scores] == ["ace", "rival", "low", "stand-in"]
    assert [score.points for score in reply.scores] == [e.points for e in match.entrants]
    assert (match.id, match.rated) == (reply.match_id, False)


async def test_a_challenge_that_cannot_be_played_is_refused_with_the_reason(quiet):
    ann, bob = await quiet.owner("ann"), await quiet.owner("bob")
    await quiet.bot("ace", owner="ann")
    await quiet.bot("resting", owner="bob")
    await bob.UpdateBot(bot="resting", state=BOT_STATE_PAUSED)
    await quiet.enter("away")
    await quiet.enter("new", trial=True)
    for opponents, reason, words in (
        (["nobody"], Reason.NOT_FOUND, "no bot named"),
        (["away"], Reason.WRONG_STATE, "not online"),
        (["resting"], Reason.WRONG_STATE, "is paused"),
        (["new"], Reason.WRONG_STATE, "its trial"),
        (["ACE"], Reason.BAD_REQUEST, "named twice"),
        (["away"] * 4, Reason.BAD_REQUEST, "room for 3 opponents"),
    ):
        with refused(reason, words):
            await ann.Challenge(bot="ace", opponents=opponents)


async def test_challenges_are_limited_and_one_that_is_called_off_frees_its_place(open_rig):
    rig = await open_rig("[limits]\nchallenges_at_once = 1\nchallenges_an_hour = 2\n" + SHORT)
    ann, (ace, token) = await rig.owner("ann"), await rig.enter("ace", owner="ann")
    peer = await rig.peer(token)
    waiting = asyncio.create_task(ann.Challenge(bot="ace"))
    await peer.expect("offer")
    with refused(Reason.LIMIT_REACHED, "1 challenge at once"):
        await ann.Challenge(bot="ace")

    waiting.cancel()
    assert "called off" in (await peer.expect("match_end")).void_reason
    line = ace.transport
    rig.dial(token)
    await soon(lambda: ace.transport is not line)
    assert (await ann.Challenge(bot="ace")).scores
    with refused(Reason.LIMIT_REACHED, r"2 challenges an hour; try again in \d+ min"):
        await ann.Challenge(bot="ace")


async def test_an_owner_who_hangs_up_while_a_bot_is_retired_cannot_keep_it_playing(
    rig, monkeypatch
):
    ann = await rig.owner("ann")
    player = await rig.bot("ace", owner="ann")
    writing, hung_up, update = threading.Event(), threading.Event(), registry.update_bot

    def on_a_slow_disk(*change):
        writing.set()
        hung_up.wait(PATIENCE)
        update(*change)

    monkeypatch.setattr(registry, "update_bot", on_a_slow_disk)
    call = asyncio.create_task(ann.UpdateBot(bot="ace", state=BOT_STATE_RETIRED))
    await soon(writing.is_set)
    call.cancel()
    await asyncio.wait([call])
    await ann.ListBots()  # on the same connection, so the arena has seen the hang-up
    hung_up.set()
    await soon(lambda: not player.version.plays_on_ladder)
