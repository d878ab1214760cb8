"""The services through the site's port."""

import asyncio
import json
import socket
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Reason
from arena.protocol.network.channels import Address
from arena.protocol.network.web import WebAddress, server_address
from arena.referee.results import IncidentKind
from arena.sdk.transport.bridge import grpc_port_for
from arena.sdk.transport.dial import PLAY
from arena.v1 import accounts_pb2, admin_pb2, site_pb2, tournaments_pb2
from engine import InputError
from tests.processes import held_port
from tests.rig import First, refused
from tests.server.bad_network import BadNetwork
from tests.waiting import soon

REGISTER = "/arena.v1.AccountService/Register"
HELLO = json.dumps({"messages": [{"hello": {}}]})


def open_socket(rig, token=None, method=PLAY, **more):
    """As a browser would."""
    offered = ["arena.v1", *([f"bearer.{token}"] if token else [])]
    return connect(rig.site.method_url(method).replace("http", "ws"), subprotocols=offered, **more)


async def post(rig, method, body, **headers):
    async with httpx.AsyncClient(verify=False, timeout=60) as http:
        headers = {"content-type": "application/json"} | headers
        return await http.post(rig.site.method_url(method), content=body, headers=headers)


async def call(address, token, use):
    def blocking():
        with ArenaClient(address, token) as client:
            return use(client)

    return await asyncio.to_thread(blocking)


async def last_words(socket):
    with suppress(ConnectionClosed):
        while True:
            text = await socket.recv()
    return json.loads(text)


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("HTTPS://Arena.Example:443/", "https://arena.example"),
        ("http://arena.example:8080/cards/?a=1", "http://arena.example:8080/cards"),
        (" http://[::1]:80 ", "http://[::1]"),
    ],
)
def test_a_site_has_one_spelling_so_that_its_saved_login_is_found(text, same_as):
    assert str(server_address(text)) == same_as
    assert server_address(same_as) == server_address(text)


@pytest.mark.parametrize(
    "text",
    ["http://", "http://a:0", "http://a:65536", "https://me:pw@a/", "http://a/b c", "http://a/#b"],
)
def test_a_bad_url_is_refused(text):
    with pytest.raises(InputError, match="is not a URL"):
        server_address(text)


def test_a_proxy_is_used_in_either_letter_case_or_named(monkeypatch):
    far, site = Address.parse("arena.example:1"), WebAddress.parse("https://arena.example")
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    assert far.proxy == site.proxy == "http://proxy.example:3128"
    assert WebAddress.parse("http://arena.example").proxy is None
    assert WebAddress.parse("https://localhost").proxy is None
    monkeypatch.setenv("https_proxy", "https://me:hidden@proxy.example:3128")
    assert site.proxy == "https://me:hidden@proxy.example:3128"
    with pytest.raises(InputError, match="the proxy in https_proxy cannot be used") as raised:
        far.channel()
    assert "hidden" not in str(raised.value)
    monkeypatch.setenv("NO_PROXY", "other,arena.example")
    assert far.proxy is site.proxy is None


@pytest.mark.parametrize("timeout", [30, None], ids=["post", "websocket"])
async def test_calls_have_the_same_answers_and_refusals_as_over_grpc(rig, timeout):
    owner = await rig.register("ada")
    attempts = [
        (owner, lambda c: c.accounts.GetArena(accounts_pb2.GetArenaRequest(), timeout)),
        (None, lambda c: c.accounts.Register(accounts_pb2.RegisterRequest(owner="ada"), timeout)),
        (None, lambda c: c.accounts.Submit(accounts_pb2.SubmitRequest(), timeout)),
        ("wrong", lambda c: c.accounts.Submit(accounts_pb2.SubmitRequest(), timeout)),
        (owner, lambda c: c.admin.ListOwners(admin_pb2.ListOwnersRequest(), timeout)),
        (None, lambda c: c.site.GetPresence(site_pb2.GetPresenceRequest(), timeout)),
    ]
    outcomes = []
    for token, use in attempts:
        ways = (call(address, token, use) for address in (rig.site, rig.arena.address))
        by_site, direct = await asyncio.gather(*ways, return_exceptions=True)
        assert str(by_site) == str(direct)
        outcomes.append(getattr(by_site, "reason", None))
    taken, token, role = Reason.NAME_TAKEN, Reason.BAD_TOKEN, Reason.NOT_ALLOWED
    assert outcomes == [None, taken, token, token, role, token]


async def test_a_stream_is_refused_with_its_reason(rig):
    request = tournaments_pb2.WatchTournamentRequest(tournament="none")
    with refused(Reason.NOT_FOUND, "none"):
        await call(rig.site, None, lambda c: list(c.tournaments.WatchTournament(request)))


@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"])
async def test_visitors_behind_a_local_proxy_are_counted_apart(open_site, host):
    if ":" in host and not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    rig = await open_site("[limits]\nregistrations_an_address = 1\n", host)
    statuses = []
    for owner, address in (("ann", "192.0.2.1"), ("bob", "192.0.2.2"), ("cy", "192.0.2.1")):
        body = json.dumps({"owner": owner})
        reply = await post(rig, REGISTER, body, **{"x-forwarded-for": address})
        statuses.append(reply.status_code)
    assert statuses == [200, 200, 429]


async def test_an_arena_that_requires_sign_in_still_refuses_strangers(open_site):
    rig = await open_site("[access]\nsign_in_required = true\n")
    method, body = "/arena.v1.RankingService/GetLeaderboard", '{"pool": "handmaiden"}'
    owner = await rig.register("ada")
    assert (await post(rig, method, body, cookie=f"arena_token={owner}")).status_code == 401
    assert (await post(rig, method, body, authorization=f"Bearer {owner}")).status_code == 200


async def test_a_bad_call_is_refused_with_its_cause(rig):
    for method, body, headers, status, words in [
        (REGISTER, '{"ownr": "a"}', {}, 400, "ownr"),
        (REGISTER, "[" * 30_000, {}, 400, "not a RegisterRequest"),
        (REGISTER, b"\xff", {}, 400, "not a RegisterRequest"),
        (REGISTER, b"\xff", {"content-type": "application/proto"}, 400, "not a RegisterRequest"),
        (REGISTER, " " * 40_000, {}, 429, "32,768 bytes"),
        (REGISTER, '{"owner": "a"}', {"content-type": "text/plain"}, 400, "Content-Type"),
        (REGISTER, "{}", {"authorization": "Bearer a b"}, 401, "not a token"),
        (PLAY, "{}", {}, 400, "use a WebSocket"),
        ("/arena.v1.BotService/Call", "{}", {}, 404, "no method"),
    ]:
        reply = await post(rig, method, body, **headers)
        assert (reply.status_code, words in reply.json()["error"]) == (status, True), reply.text


async def test_a_wrong_url_says_what_is_wrong(rig):
    def ask(client):
        return client.accounts.GetArena(accounts_pb2.GetArenaRequest())

    with held_port() as port:
        for url, words in [
            (f"{rig.site}/leaderboard", "give the URL of the site's top page"),
            (f"https://127.0.0.1:{rig.site.port}", "it does not use TLS"),
            (f"http://127.0.0.1:{port}", "nothing listens there"),
        ]:
            with refused(Reason.UNAVAILABLE, words):
                await call(server_address(url), None, ask)
    with pytest.raises(InputError, match="CA certificate"):
        ArenaClient(server_address("https://localhost", Path("missing.pem")))


async def test_a_bot_plays_in_json_as_a_browser_would(rig):
    player, token = await rig.enter("ada")
    views = []
    async with open_socket(rig, token, origin="https://elsewhere.example") as socket:
        assert socket.subprotocol == "arena.v1"
        await socket.send(HELLO)
        await soon(lambda: player.transport)
        table = rig.table(player, None, None, None)
        while not table.record.done():
            replies = []
            for said in json.loads(await socket.recv())["messages"]:
                if offer := said.get("offer"):
                    ready = {"matchId": offer["matchId"], "contribution": "c" * 64}
                    replies.append({"ready": ready})
                elif turn := said.get("turn"):
                    views.append(turn["view"])
                    ids = {key: turn[key] for key in ("matchId", "turnId")}
                    replies.append({"move": ids | {"move": turn["legal"][0]}})
            await socket.send(json.dumps({"messages": replies}))
        await socket.send(json.dumps({"messages": [{"goodbye": {}}]}))
    assert [deal.incidents for deal in (await table.result()).deals] == [(), ()]
    assert all("seat" in view and view["hand"] and view["table"]["handSizes"] for view in views)
    await soon(lambda: player.gone)


async def test_a_bot_is_told_why_it_is_turned_away(rig):
    _, token = await rig.enter("ada")
    for given, frames, reason, retry in [
        ("wrong", [HELLO], "BAD_TOKEN", False),
        (await rig.register("bob"), [HELLO], "NOT_ALLOWED", False),
        (token, [HELLO, "{nonsense"], "BAD_REQUEST", False),
        (token, [HELLO, bytes(300_000)], "LIMIT_REACHED", True),
        (token, [HELLO, json.dumps({"messages": [{}] * 5_000})], "LIMIT_REACHED", True),
    ]:
        async with open_socket(rig, given) as socket:
            for frame in frames:
                await socket.send(frame)
            closing = (await last_words(socket))["messages"][-1]["closing"]
        assert (closing["reason"], closing["retry"]) == (f"ERROR_REASON_{reason}", retry)
        assert socket.close_code == 4000 + Reason[reason].value


async def test_another_sites_page_cannot_call_as_a_visitor(rig):
    async with open_socket(rig, method=REGISTER, origin="https://elsewhere.example") as socket:
        assert (await last_words(socket))["reason"] == "ERROR_REASON_NOT_ALLOWED"


async def test_one_address_cannot_take_every_socket(open_site, monkeypatch):
    monkeypatch.setattr("arena.web.http.rpc_relay.SOCKETS_AN_ADDRESS", 1)
    rig = await open_site()
    other = {"x-forwarded-for": "192.0.2.1"}
    async with open_socket(rig), open_socket(rig, method=REGISTER) as second:
        assert "1 WebSockets from one address" in (await last_words(second))["error"]
        async with open_socket(rig, method=REGISTER, additional_headers=other) as third:
            await third.send('{"owner": "ada"}')
            assert (await last_words(third))["token"]


async def test_an_sdk_bot_is_refused_for_good_with_a_wrong_token(rig):
    with refused(Reason.BAD_TOKEN, "does not know that token"):
        await rig.dial("wrong", address=rig.site)[1]


@pytest.mark.usefixtures("real_time")
async def test_a_far_bot_is_credited_its_round_trip_and_resumes_after_a_cut(rig):
    player, token = await rig.enter("ada")
    async with BadNetwork(rig.site.port, round_trip=0.04) as network:

        class Cutting(First):
            skip_forced_moves, cuts = True, 1

            async def move(self, turn):
                if self.cuts:
                    self.cuts -= 1
                    await network.cut(0)
                return min(turn.playable, key=turn.cost, default=turn.legal[0])

        rig.dial(token, Cutting, address=replace(rig.site, port=network.address.port))
        await soon(lambda: player.transport and player.transport.round_trip)
        assert player.delay >= 0.04
        record = await rig.table(player, None, None, None, game="farmer-henry").result()
    assert [i.kind for deal in record.deals for i in deal.incidents] == [IncidentKind.DISCONNECT]
    assert not any(deal.forfeits for deal in record.deals)


@pytest.mark.long
async def test_a_websocket_outlives_the_time_that_a_request_may_stall(rig, monkeypatch):
    monkeypatch.setattr("arena.web.http.stalls.STALL_TIME", 3)
    async with open_socket(rig, method=REGISTER) as socket:
        reader, writer = await asyncio.open_connection("127.0.0.1", rig.site.port)
        with suppress(ConnectionError):
            await reader.read()  # which ends when the site hangs up on this younger connection
        writer.close()
        await socket.send('{"owner": "ada"}')
        assert (await last_words(socket))["token"]


async def test_a_grpc_client_of_its_own_is_given_a_port_that_leads_to_the_site(rig):
    player, token = await rig.enter("ada")
    async with grpc_port_for(rig.site) as port:
        assert type(port) is Address
        with refused(Reason.BAD_TOKEN):
            await rig.dial("wrong", address=port)[1]
        session, playing = rig.dial(token, address=port)
        await soon(lambda: player.transport)
        record = await rig.table(player, None, None, None).result()
        session.quit()
        await playing
    assert [deal.incidents for deal in record.deals] == [(), ()]
    await soon(lambda: player.gone)


@pytest.mark.long
async def test_a_connection_that_the_site_will_soon_close_is_not_used_again(rig):
    async with BadNetwork(rig.site.port, round_trip=0) as network:

        def open_links(client):
            for pause in (0, 2.5):
                time.sleep(pause)
                client.accounts.GetArena(accounts_pb2.GetArenaRequest())
                yield set(network._links)

        address = replace(rig.site, port=network.address.port)
        first, second = await call(address, None, lambda client: list(open_links(client)))
    assert second - first
