"""Called bots. Every endpoint here is a listener of the test's own, on loopback."""

import asyncio
import hmac
import socket
from hashlib import sha256

import grpc
import pytest

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network import handshake
from arena.protocol.network.channels import Address
from arena.sdk.hosting import host_for
from arena.sdk.loading.sources import Source
from arena.sdk.transport.listening import Listener, ListenSettings
from arena.server.matches.endpoint_dialer import wait_before_calling
from arena.storage.accounts import registry
from arena.v1 import called_pb2 as pb
from tests.private_ca import issue
from tests.processes import held_port
from tests.rig import First
from tests.server.bad_network import BadNetwork
from tests.waiting import soon

ALLOW = '[endpoints]\nallow = ["127.0.0.1/32"]\n'
HOST = "127.0.0.1"


@pytest.fixture
def port():
    with held_port() as port:
        yield port


@pytest.fixture
async def listen():
    running = []

    def listen(port, token, bot=First, at_once=1, **door):
        listener = Listener(bot, ListenSettings(HOST, port, token, **door), at_once)
        listener.task = asyncio.create_task(listener.run())
        running.append(listener.task)
        return listener

    yield listen
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


@pytest.fixture
async def rig(open_rig):
    rig = await open_rig(ALLOW)
    rig.arena.ladder.paused = True
    return rig


async def submit(rig, endpoint, owner=None):
    token = await rig.submit(owner or await rig.register("ada"), "called", endpoint=endpoint)
    return rig.player(token), token


def resolve(rig, names):
    async def resolver(host):
        return names[host]

    rig.arena.dialer.policy.resolver = resolver


async def test_a_submitted_endpoint_is_called_tried_and_then_plays(rig, listen, port):
    player, token = await submit(rig, f"{HOST}:{port}")
    await soon(lambda: "nothing listens there" in player.notice)
    listen(port, token)
    await soon(lambda: player.version.passed_trial)
    assert [match.rated for match in rig.matches()] == [False]
    record = await rig.table(player, await rig.bot("dialled")).result()
    assert [entrant.forfeits for entrant in record.entrants] == [0, 0]


@pytest.mark.parametrize(("token", "why"), [("bot_other", "proof is wrong"), (None, "no token")])
async def test_someone_elses_endpoint_cannot_be_entered(rig, listen, token, why):
    player, _ = await submit(rig, f"{HOST}:{listen(0, token).port}")
    await soon(lambda: why in player.notice)
    assert not player.transport
    assert not rig.matches()


async def test_a_server_that_is_not_a_bot_is_named_as_such(rig):
    player, _ = await submit(rig, str(rig.arena.address))
    await soon(lambda: "does not serve arena.v1.BotService" in player.notice)


@pytest.mark.parametrize("prover", ["arena", "echo", "guess", "replay"])
async def test_the_bot_plays_only_for_a_caller_with_a_fresh_proof_of_its_token(listen, prover):
    """The proofs are made here from called.proto's words, and not by the arena's code."""
    knock = pb.Knock(endpoint="bot.example:1", caller="arena", nonce="a" * 64)

    def mac(who, nonce, token=b"bot_secret"):
        text = f"{who}\nbot.example:1\narena\n{knock.nonce}\n{nonce}"
        return hmac.new(sha256(token).digest(), text.encode(), sha256).hexdigest()

    async def knocked(channel):
        call = channel.stream_stream("/arena.v1.BotService/Call")(wait_for_ready=True)
        await call.write(pb.CallRequest(knock=knock).SerializeToString())
        return call, pb.CallResponse.FromString(await call.read()).answer

    async with Address(HOST, listen(0, "bot_secret").port, False).aio_channel() as channel:
        _, earlier = await knocked(channel)
        call, answer = await knocked(channel)
        assert answer.proof == mac("bot", answer.nonce)
        proof = {
            "arena": mac("arena", answer.nonce),
            "echo": answer.proof,
            "guess": mac("arena", answer.nonce, b"bot_guess"),
            "replay": mac("arena", earlier.nonce),
        }[prover]
        await call.write(pb.CallRequest(proof=proof).SerializeToString())
        if prover == "arena":
            assert pb.CallResponse.FromString(await call.read()).messages[0].HasField("hello")
        else:
            assert await call.code() is grpc.StatusCode.UNAUTHENTICATED


async def test_a_call_that_is_passed_on_to_another_endpoint_is_refused(rig, listen, port):
    async with BadNetwork(port, 0) as between:
        player, token = await submit(rig, str(between.address))
        listen(port, token, endpoint=f"{HOST}:{port}")
        await soon(lambda: "not the bot's --endpoint" in player.notice)
        assert not player.transport


def test_a_proof_holds_only_for_the_endpoint_that_was_called():
    knocks = [pb.Knock(endpoint=name, caller="arena", nonce="a" * 64) for name in ("a:1", "b:1")]
    assert len({handshake.proof(b"key", "bot", knock, "b" * 64) for knock in knocks}) == 2


async def test_open_matches_resume_when_the_call_is_cut(rig, listen, port):
    go, instances = asyncio.Event(), set()

    class Waiting(First):
        async def move(self, turn):
            if turn.match.deals == 3:
                instances.add(self)
                await go.wait()
            return turn.legal[0]

    async with BadNetwork(port, 0) as network:
        player, token = await submit(rig, str(network.address))
        listen(port, token, Waiting, at_once=2)
        await soon(lambda: player.version.passed_trial)
        tables, line = [rig.table(player, None, deals=3) for _ in range(2)], player.transport
        await soon(lambda: len(instances) == 2)
        await network.cut(0)
        await soon(lambda: player.transport not in (None, line))
        go.set()
        assert [(await table.result()).entrants[0].forfeits for table in tables] == [0, 0]
    assert len(instances) == 2


async def test_calls_resume_after_the_arena_restarts(open_rig, listen, port):
    first = await open_rig(ALLOW)
    player, token = await submit(first, f"{HOST}:{port}")
    listen(port, token)
    await soon(lambda: player.version.passed_trial)
    await first.close()
    second = await open_rig(ALLOW)
    await soon(second.arena.lobby.everyone_online)
    assert (await second.table(second.player(token), None).result()).entrants[0].forfeits == 0


async def test_a_bot_that_leaves_finishes_its_match_and_is_called_when_back(rig, listen, port):
    player, token = await submit(rig, f"{HOST}:{port}")
    listener = listen(port, token)
    await soon(lambda: player.version.passed_trial)
    table = rig.table(player, None, deals=6)
    await soon(lambda: table.match.deal)
    listener.leave()
    assert (await table.result()).entrants[0].forfeits == 0
    await listener.task
    await soon(lambda: "calls again" in player.notice)
    listen(port, token)
    await soon(lambda: player.present)
    assert "reached" in player.notice


async def test_a_retired_bot_is_no_longer_called(rig, port):
    looked_up = []

    async def resolver(host):
        looked_up.append(host)
        return [HOST]

    rig.arena.dialer.policy.resolver = resolver
    before = len(rig.arena.tasks)
    player, _ = await submit(rig, f"grpc://bot.example:{port}")
    await soon(lambda: len(looked_up) > 2)
    state = {"state": registry.BotState.RETIRED.value}
    await rig.arena.store.write(lambda db: db.table("bots").update(player.version.bot_id, state))
    rig.arena.lobby.refresh(lambda version: True)
    await soon(lambda: len(rig.arena.tasks) == before)


async def test_an_address_in_the_arenas_own_network_is_refused_and_never_called(open_rig):
    rig = await open_rig()
    owner = await rig.register("ada")
    with socket.create_server((HOST, 0)) as own:
        own.setblocking(False)
        port = own.getsockname()[1]
        resolve(rig, {"bot.example": [HOST]})
        for endpoint in (f"{HOST}:{port}", f"bot.example:{port}", f"dns:///{HOST}:{port}", "x"):
            with pytest.raises(Refusal) as refused:
                await submit(rig, endpoint, owner)
            assert refused.value.reason is Reason.ENDPOINT_REFUSED
        with pytest.raises(BlockingIOError):
            own.accept()
    assert not registry.find_bot(rig.arena.store.reader, "handmaiden", "called")


async def test_a_name_is_checked_again_on_every_call(rig, listen, port):
    resolve(rig, names := {"bot.example": [HOST]})
    player, token = await submit(rig, f"grpc://bot.example:{port}")
    listener = listen(port, token)
    await soon(
        lambda: player.transport
    )  # only the fake knows that name, so the checked address was used
    with socket.create_server(("127.0.0.2", port)) as outside_the_range:
        outside_the_range.setblocking(False)
        names["bot.example"] = ["127.0.0.2"]
        listener.quit()
        await soon(lambda: "is not a public address" in player.notice)
        with pytest.raises(BlockingIOError):
            outside_the_range.accept()


@pytest.mark.parametrize(
    ("name", "trusted", "news"),
    [
        ("bot.example", True, "Trial passed"),
        ("other.example", True, "for another host name"),
        ("bot.example", False, "not from a CA"),
    ],
)
async def test_tls_needs_a_certificate_for_the_name_from_the_organisers_ca(
    open_rig, listen, port, tmp_path, name, trusted, news
):
    own, other = issue(tmp_path / "own", name), issue(tmp_path / "other", name)
    rig = await open_rig(ALLOW + f"ca = '{own.ca}'")
    resolve(rig, {"bot.example": [HOST]})
    player, token = await submit(rig, f"bot.example:{port}")
    shown = own if trusted else other
    listen(port, token, certificate=(shown.cert, shown.key), endpoint=f"bot.example:{port}")
    await soon(lambda: news in player.notice)
    assert bool(player.transport) == (news == "Trial passed")


def test_the_wait_between_calls_grows_to_a_limit_but_stays_short_in_a_match():
    assert [wait_before_calling(away, False) for away in (0, 60, 86_400)] == [0.25, 6, 120]
    assert wait_before_calling(60, True) == 1


@pytest.mark.parametrize(
    ("reply", "news"),
    [
        ("silence", "did not answer"),
        ("nothing", "not an Answer"),
        (b"\xff" * 9, "not an Answer"),
        (bytes(300_000), "RESOURCE_EXHAUSTED"),
        (grpc.StatusCode.CANCELLED, "CANCELLED"),
    ],
    ids=["silent", "hangs up", "garbled", "oversized", "cancels"],
)
async def test_a_broken_endpoint_gets_a_notice_and_another_call(rig, monkeypatch, reply, news):
    calls = []

    async def serve(_, context):
        calls.append(await context.read())
        if isinstance(reply, bytes):
            await context.write(reply)
        elif isinstance(reply, grpc.StatusCode):
            await context.abort(reply, "its own words")
        elif reply == "silence":
            await asyncio.Event().wait()

    monkeypatch.setattr(handshake, "HANDSHAKE_TIME", 0.5)
    server, call = grpc.aio.server(), {"Call": grpc.stream_stream_rpc_method_handler(serve)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(handshake.SERVICE, call)])
    port = server.add_insecure_port(f"{HOST}:0")
    await server.start()
    try:
        player, _ = await submit(rig, f"{HOST}:{port}")
        await soon(lambda: news in player.notice and len(set(calls)) > 1)
    finally:
        await server.stop(None)
    assert "its own words" not in player.notice


async def test_a_replaced_token_ends_the_call_until_the_bot_has_the_new_one(rig, listen, port):
    player, token = await submit(rig, f"{HOST}:{port}")
    listener = listen(port, token)
    await soon(lambda: player.version.passed_trial)
    token = await rig.arena.store.write(registry.replace_version_token, player.version.id)
    rig.arena.lobby.refresh(lambda version: True)
    await soon(lambda: "proof is wrong" in player.notice)
    listener.quit()
    await listener.task
    listen(port, token)
    await soon(lambda: player.present)


async def test_a_local_run_does_not_displace_the_arena(rig, listen, port, monkeypatch):
    called, token = await submit(rig, f"{HOST}:{port}")
    listen(port, token)
    await soon(lambda: called.version.passed_trial)
    monkeypatch.setenv("ARENA_ENDPOINT_TOKEN", token)
    line, (twin, own) = called.transport, await rig.enter("twin")
    host = host_for(Source.parse(f"grpc://{HOST}:{port}"), rig.arena.local_address, own)
    relaying = asyncio.create_task(host.run())
    await soon(lambda: twin.present)
    record = await rig.table(called, twin).result()
    assert ([entrant.forfeits for entrant in record.entrants], called.transport) == ([0, 0], line)
    host.quit()
    await relaying
