"""Each limit in arena.toml: what is within it works, and what is past it is told the limit."""

import asyncio

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest
from grpc_reflection.v1alpha.reflection_pb2_grpc import ServerReflectionStub

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network import rate_limits
from arena.protocol.network.rate_limits import Rate
from arena.server.rpc import quotas
from arena.v1 import play_pb2
from arena.v1.accounts_pb2 import BOT_STATE_ACTIVE, BOT_STATE_RETIRED, RegisterRequest
from arena.v1.accounts_pb2_grpc import AccountServiceStub
from tests.rig import Peer, refused
from tests.waiting import PATIENCE, soon

LIMIT = Reason.LIMIT_REACHED
CLASS = 60
# As tight as the limits by address can be.
BY_ADDRESS = """
[limits]
registrations_an_address = 1
wrong_codes_an_hour = 1
"""
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


@pytest.fixture
def still_clock(monkeypatch):
    """No rate of calls refills, however slow the machine."""
    monkeypatch.setattr(quotas, "steady_time", lambda: 0.0)


async def outcomes(calls):
    """How many succeeded, and the text of the others' refusals."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    errors = [result for result in results if isinstance(result, Exception)]
    assert all(error.reason is LIMIT for error in errors), errors
    return len(results) - len(errors), " ".join({str(error) for error in errors})


async def ending(call):
    """The refusal with which a stream ends."""
    with pytest.raises(grpc.RpcError) as failed:
        while await asyncio.wait_for(call.read(), PATIENCE) is not grpc.aio.EOF:
            pass
    return Refusal.from_rpc(failed.value, "the arena")


def test_a_rate_refills_and_says_how_long_to_wait():
    rate = Rate(2, 7_200, "two")
    rate.take("ann", 0)
    rate.take("ann", 0)
    rate.take("bob", 0)
    with refused(LIMIT, "the limit is two; try again in 50 min"):
        rate.take("ann", 601)
    rate.take("ann", 3_601)


def test_a_rate_remembers_only_recent_keys_and_only_so_many(monkeypatch):
    monkeypatch.setattr(rate_limits, "KEYS_KEPT", 100)
    rate = Rate(1, 10, "one")
    for key in range(1_000):
        rate.take(key, 0)
    assert len(rate) == 100
    rate.take("later", 11)
    assert len(rate) == 1


async def test_bots_an_owner_counts_neither_versions_nor_the_retired(open_rig):
    ann = await (await open_rig("[limits]\nbots_an_owner = 2")).owner("ann")
    entered, words = await outcomes(ann.Submit(pool="handmaiden", bot=f"b{n}") for n in range(9))
    assert (entered, words) == (2, "the limit is 2 bots an owner; retire one first")
    first = (await ann.ListBots()).bots[0].name
    assert (await ann.Submit(pool="handmaiden", bot=first)).version == 2

    await ann.UpdateBot(bot=first, state=BOT_STATE_RETIRED)
    await ann.Submit(pool="farmer-henry", bot="third")
    with refused(LIMIT):
        await ann.UpdateBot(bot=first, state=BOT_STATE_ACTIVE)
    with refused(LIMIT):
        await ann.Submit(pool="handmaiden", bot=first)


async def test_submissions_a_day_outlast_a_restart_and_come_back_after_a_day(open_rig):
    rig = await open_rig(toml := "[limits]\nsubmissions_a_day = 3")
    ann = await rig.owner("ann")
    assert (await outcomes(ann.Submit(pool="handmaiden", bot="ace") for _ in range(9)))[0] == 3
    await rig.close()

    rig = await open_rig(toml)
    with refused(LIMIT, "3 submissions a day; try again in 24 h"):
        await rig.submit(ann.token, "other")
    await rig.submit(await rig.register("bob"), "bob")
    earlier = "update versions set created_at = created_at - 86400 where id = 1"
    await rig.arena.store.write(lambda db: db.execute(earlier).close())
    await rig.submit(ann.token, "other")


async def test_registrations_an_address_count_only_those_that_succeed(open_rig):
    rig = await open_rig("[limits]\nregistrations_an_address = 3")
    await rig.register("ann")
    for _ in range(4):
        with refused(Reason.NAME_TAKEN):
            await rig.register("ann")
    made, words = await outcomes(rig.register(f"sock {n}") for n in range(9))
    assert made == 2
    assert "3 registrations a day from one address; try again in 8 h" in words


async def test_a_full_arena_takes_no_more_owners(open_rig):
    rig = await open_rig("[limits]\nowners = 2")
    made = await outcomes(rig.register(f"owner {n}") for n in range(5))
    assert made == (2, "this arena is full; the limit is 2 owners")


async def test_guessing_at_invite_codes_is_stopped(open_rig):
    rig = await open_rig(BY_ADDRESS + '[access]\ninvite_codes = ["maple-otter"]')
    with refused(Reason.REGISTRATION_CLOSED):
        await rig.register("eve", invite_code="guess-1")
    with refused(LIMIT, "1 wrong invite code an hour"):
        await rig.register("eve", invite_code="maple-otter")


@pytest.mark.parametrize("registration", ["open", "invite", "roster"])
async def test_a_class_behind_one_address_all_get_in_at_once(open_rig, registration):
    access = f'[access]\nregistration = "{registration}"\ninvite_codes = ["maple-otter"]'
    no_visitors = "visitor_calls_a_second = 1\nvisitor_calls_at_once = 1\n"
    limits = {"open": "", "invite": BY_ADDRESS, "roster": BY_ADDRESS + no_visitors}
    rig = await open_rig(limits[registration] + access)
    rig.arena.ladder.paused = True
    names = [f"pupil {n}" for n in range(CLASS)]
    if registration == "roster":
        reply = await (await rig.organiser()).ImportRoster(people=[{"name": n} for n in names])
        owners = [enrolment.token for enrolment in reply.enrolments]
    else:
        code = "maple-otter" * (registration == "invite")
        owners = await asyncio.gather(*(rig.register(name, invite_code=code) for name in names))
    bots = await asyncio.gather(*map(rig.submit, owners, names))
    await asyncio.gather(*(rig.peer(token, matches_at_once=0) for token in bots))
    assert len(rig.arena.lobby.everyone_online()) == CLASS


async def test_calls_are_counted_by_token_and_only_without_one_by_address(open_rig, still_clock):
    rig = await open_rig("[limits]\ncalls_a_second = 1\nvisitor_calls_a_second = 2")
    ann, (_, bot) = await rig.owner("ann"), await rig.enter("ace", owner="ann")
    for token, allowed, words in (
        (None, 20, "2 calls a second from one address without a token; try again in 1 s"),
        (bot, 10, "1 call a second for one token"),
        (ann.token, 10, "1 call a second for one token"),
        (await rig.register("bob"), 10, "1 call a second for one token"),
        (await rig.admin_token(), 30, ""),
    ):
        answered, refusals = await outcomes(rig.account(token).GetArena() for _ in range(30))
        assert answered == allowed
        assert words in refusals


async def test_streams_with_one_token_are_limited_and_a_place_is_freed_when_one_ends(open_rig):
    rig = await open_rig("[limits]\ncalls_at_once = 2\nsilent_seconds = 600")
    ace, token = await rig.enter("ace")
    metadata = [("authorization", token)]
    watches = [HealthStub(rig.channel).Watch(HealthCheckRequest(), metadata=metadata) for _ in "ab"]
    for watch in watches:
        await watch.read()
    assert "2 calls at once for one token" in str(await ending(Peer(rig.channel, token).call))
    watches[0].cancel()
    rig.dial(token)
    await soon(lambda: ace.transport)


async def test_a_bot_that_reconnects_in_a_loop_is_turned_away_and_keeps_its_line(open_rig):
    rig = await open_rig("[limits]\nconnects_a_minute = 2")
    ace, token = await rig.enter("ace")
    for _ in range(2):
        await rig.peer(token)
    line, refusal = ace.transport, await ending(Peer(rig.channel, token).call)
    assert "2 connections a minute for a bot" in str(refusal)
    assert refusal.retryable
    assert ace.transport is line


async def test_health_checks_and_watches_have_the_visitors_limits(open_rig, still_clock):
    rig = await open_rig("[limits]\nvisitor_calls_a_second = 1\nvisitor_calls_at_once = 10")
    health = HealthStub(rig.channel)
    checks = (rig.call(health.Check, HealthCheckRequest()) for _ in range(15))
    assert (await outcomes(checks))[0] == 10

    rig = await open_rig("[limits]\nvisitor_calls_at_once = 1", rig.arena.store.folder / "other")
    first = HealthStub(rig.channel).Watch(HealthCheckRequest())
    assert (await first.read()).status == HealthCheckResponse.SERVING
    second = HealthStub(rig.channel).Watch(HealthCheckRequest())
    assert "1 call at once from one address" in str(await ending(second))
    await rig.arena.open_matches.drain(0)
    assert (await first.read()).status == HealthCheckResponse.NOT_SERVING


async def test_each_question_on_a_reflection_stream_counts_as_a_call(open_rig, still_clock):
    rig = await open_rig("[limits]\nvisitor_calls_a_second = 1")
    call = ServerReflectionStub(rig.channel).ServerReflectionInfo()
    for _ in range(9):
        await call.write(ServerReflectionRequest(list_services=""))
        assert (await call.read()).list_services_response.service
    await call.write(ServerReflectionRequest(list_services=""))
    assert "1 call a second" in str(await ending(call))


@pytest.mark.parametrize(
    "path",
    [
        "/arena.v1.AccountService/Register",
        "/grpc.health.v1.Health/Watch",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ],
)
async def test_a_call_that_sends_no_request_is_ended(open_rig, path):
    rig = await open_rig("[limits]\nsilent_seconds = 0.5")
    refusal = await ending(rig.channel.stream_stream(path)())
    assert str(refusal) == "no request came within 0.5 s"


@pytest.mark.parametrize("sent", [b"", HTTP2_PREFACE, b"GET / HTTP/1.1\r\n\r\n"], ids=len)
async def test_a_connection_that_never_calls_is_closed(open_rig, sent):
    rig = await open_rig("[limits]\nsilent_seconds = 0.2")
    reader, writer = await asyncio.open_connection(rig.arena.address.host, rig.arena.address.port)
    writer.write(sent)
    await asyncio.wait_for(reader.read(), PATIENCE)
    assert reader.at_eof()
    writer.close()


async def test_a_client_that_was_idle_for_too_long_calls_again_unharmed(open_rig):
    rig = await open_rig("[limits]\nsilent_seconds = 0.5")
    await rig.account().GetArena()
    await soon(lambda: rig.channel.get_state() is not grpc.ChannelConnectivity.READY)
    assert (await rig.account().GetArena()).name


async def test_connections_past_the_limit_are_turned_away(open_rig):
    rig = await open_rig("[limits]\nconnections = 2\nsilent_seconds = 600")
    players = [await rig.bot(name, pool="farmer-henry") for name in ("ann", "bob")]
    with refused(Reason.UNAVAILABLE):
        await rig.account().GetArena()
    assert all(player.transport for player in players)


async def test_streams_past_a_connections_limit_wait_for_a_place(open_rig):
    rig = await open_rig("[limits]\nstreams_a_connection = 1")
    watch = HealthStub(rig.channel).Watch(HealthCheckRequest())
    await watch.read()
    waiting = asyncio.create_task(rig.account().GetArena())
    await rig.call(HealthStub(rig.new_channel()).Check, HealthCheckRequest())
    assert not waiting.done()
    watch.cancel()
    assert (await waiting).name


async def test_a_message_past_the_size_limit_is_refused_with_both_sizes(rig):
    register = AccountServiceStub(rig.channel).Register
    with refused(Reason.BAD_REQUEST, "too long"):
        await rig.call(register, RegisterRequest(owner="x" * 262_000))
    with refused(LIMIT, "300004 vs. 262144"):
        await rig.call(register, RegisterRequest(owner="x" * 300_000))


@pytest.mark.parametrize(
    "data",
    [
        play_pb2.PlayRequest(messages=[{"capacity": {}}] * 20).SerializeToString(),
        play_pb2.PlayRequest(messages=[{"move": {"move": "x" * 30_000}}]).SerializeToString(),
        b"",
    ],
    ids=["many", "large", "empty"],
)
async def test_a_bot_that_floods_is_told_the_rate_and_cut_off(open_rig, data):
    rig = await open_rig("[limits]\nmessages_a_second = 1")
    ace, token = await rig.enter("ace")
    peer = await rig.peer(token)
    closing = asyncio.create_task(peer.expect("closing"))
    while ace.transport:
        await peer.call.write(data)
        await asyncio.wait([closing], timeout=0.01)
    assert "limit is 1 a second besides answers" in (await closing).message


async def test_answers_are_never_too_fast(open_rig):
    rig = await open_rig("[limits]\nmessages_a_second = 1")
    ace = await rig.bot("ace", matches_at_once=8)
    line = ace.transport
    tables = [rig.table(ace, None, None, None, game="farmer-henry") for _ in range(8)]
    for table in tables:
        assert not (await table.result()).entrants[0].forfeits
    assert ace.transport is line


async def test_a_bot_that_never_reads_is_cut_off_before_much_is_queued(rig):
    ace, token = await rig.enter("ace")
    peer, sent = await rig.peer(token), 0
    line = ace.transport
    while ace.transport:
        for _ in range(100):
            ace.tell("x" * 1_000)
        sent += 100
        assert sent < 100_000
        await asyncio.sleep(0.01)
    assert len(line._outbox.waiting) < 200
    assert (await ending(peer.call)).reason is Reason.NOT_READING


async def test_a_bot_gets_no_more_matches_at_once_than_the_limit(open_rig):
    rig = await open_rig("[limits]\nmatches_a_bot = 3")
    ace, token = await rig.enter("ace")
    peer = await rig.peer(token, matches_at_once=4_000_000_000)
    assert ace.capacity == 3
    for asked, given in ((2, 2), (99, 3)):
        await peer.send(capacity={"matches_at_once": asked})
        await soon(lambda given=given: ace.capacity == given)
