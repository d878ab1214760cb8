"""Webhook bots. Every URL here is a server of the test's own, on loopback."""

import asyncio
import gzip
import hmac
import json
import re
import time
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import anyio
import httpx
import pytest
import standardwebhooks
from starlette.responses import JSONResponse, RedirectResponse, Response

from arena import lab
from arena.protocol.errors import Reason
from arena.protocol.network.web import WebAddress, tls_context
from arena.sdk import Bot, webhook_app
from arena.sdk.seat import Fault
from arena.sdk.webhooks import calling
from arena.sdk.webhooks.calling import Webhook, WebhookLink
from arena.sdk.webhooks.connecting import GuardedNetwork, ReadPace
from arena.sdk.webhooks.signing import secret_of
from arena.server.matches.endpoint_policy import EndpointPolicy
from arena.server.matches.endpoint_webhooks import play_webhook
from arena.settings.config import Endpoints
from tests.private_ca import issue
from tests.processes import descendants, held_port, kill
from tests.rig import Peer, refused
from tests.waiting import soon

RELAY = "endpoint_webhooks"
SECRET = secret_of("bot_token")
KEY = b64decode(SECRET.removeprefix("whsec_"))


class Low(Bot):
    def move(self, turn):
        return min(turn.playable, key=turn.cost, default=turn.legal[0])


def recorder():
    class Recorder(Low):
        skip_forced_moves = True
        seen = []  # noqa: RUF012

        def on_match_start(self, match):
            self.seen.append((match.game, dict(match.setup.options), match.deals, match.bank))

        def move(self, turn):
            self.seen.append((turn.deal, turn.view, turn.legal, turn.events, turn.history))
            return super().move(turn)

        async def on_deal_end(self, result):
            self.seen.append((result.view, result.events, result.places, result.points))

        def on_match_end(self, result):
            self.seen.append((result.me, result.points, result.places))

    return Recorder


async def play(bot, game="handmaiden"):
    bots = [bot, Low, Low, Low]
    return await asyncio.to_thread(lab.play, bots, lab.terms(game, deals=2, move_time=60), seed=7)


async def wake(url, key=KEY, hosts=("127.0.0.1",), trust=None):
    async def checked():
        return hosts

    link = WebhookLink(
        Webhook(WebAddress.parse(url), key, trust, GuardedNetwork(checked, ReadPace()))
    )
    try:
        return await link.wake({})
    finally:
        await link.aclose()


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
async def test_a_served_bot_is_handed_just_what_it_is_handed_directly(host, game):
    direct, served = recorder(), recorder()
    host.app = webhook_app(served)
    await play(direct, game)
    await play(host.url, game)
    assert len(direct.seen) > 6
    assert served.seen == direct.seen


async def test_a_served_bot_plays_the_same_if_every_request_meets_a_new_process(host):
    host.app = lambda *request: webhook_app(Low)(*request)
    direct, served = await play(Low), await play(host.url)
    assert [deal.moves for deal in served.deals] == [deal.moves for deal in direct.deals]


async def test_a_local_webhook_needs_only_to_answer_turns_which_are_signed(host, monkeypatch):
    monkeypatch.setenv("ARENA_ENDPOINT_TOKEN", "bot_token")
    record = await play(host.url, "farmer-henry")
    assert [deal.incidents for deal in record.deals] == [(), ()]
    verify = standardwebhooks.Webhook(SECRET).verify
    first, *turns = [verify(body, dict(headers)) for headers, body in host.requests]
    assert (first["type"], "legal" in first) == ("wake", False)
    assert turns
    assert all(turn["events"][0]["kind"] == "dealt" for turn in turns)


async def test_a_turn_is_sent_again_under_one_id_if_the_host_is_briefly_away(host, monkeypatch):
    monkeypatch.setenv("ARENA_ENDPOINT_TOKEN", SECRET)
    usual, away = host.answer, [Response(status_code=503)] * 2

    async def answer(said):
        return away.pop() if away and "legal" in said else await usual(said)

    host.answer = answer
    assert [deal.incidents for deal in (await play(host.url)).deals] == [(), ()]
    ids = [headers["webhook-id"] for headers, _ in host.requests[1:5]]
    assert ids[0] == ids[1] == ids[2] != ids[3]


@pytest.mark.parametrize("asked", [None, "1", "date", "soon", "9" * 5000])
async def test_a_host_that_asks_for_fewer_requests_is_asked_again_in_time(host, asked):
    usual, times = host.answer, []
    busy = 1 if asked in ("1", "date") else 3

    async def answer(said):
        if "legal" in said:
            times.append(time.time())
        if "legal" not in said or len(times) > busy:
            return await usual(said)
        wait = formatdate(time.time() + 2, usegmt=True) if asked == "date" else asked
        return Response(status_code=429, headers={"retry-after": wait} if wait else {})

    host.answer = answer
    assert [deal.incidents for deal in (await play(host.url)).deals] == [(), ()]
    assert busy > 1 or times[1] - times[0] > 0.9


async def test_a_webhook_is_asked_for_forced_moves_unless_it_skips_them(host):
    await play(host.url)
    assert any(len(json.loads(body).get("legal", ())) == 1 for _, body in host.requests)
    host.requests, usual = [], host.answer

    async def answer(said):
        return await usual(said) if "legal" in said else JSONResponse({"skip_forced_moves": True})

    host.answer = answer
    await play(host.url)
    assert min(len(json.loads(body)["legal"]) for _, body in host.requests[1:]) == 2


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (Response("Traceback: hidden", 500), "answered 500 Internal Server Error"),
        (Response("", 429, {"retry-after": "600"}), "429 Too Many Requests; it asks for a wait of"),
        (Response("", 503), "The webhook answered 503 Service Unavailable, so it forfeits"),
        (JSONResponse(["7H"]), '{"move": "7H"}'),
        (Response("[" * 10_000), '{"move": "7H"}'),
        (Response(" " * 20_000), "over 16 KiB"),
        (Response(gzip.compress(bytes(10**6)), headers={"content-encoding": "gzip"}), "not JSON"),
    ],
)
async def test_a_bad_answer_forfeits_the_deal_and_says_why(host, response, words):
    async def answer(said):
        return response if "legal" in said else JSONResponse({})

    host.answer = answer
    [incident] = (await play(host.url)).deals[0].incidents
    assert words in incident.detail
    assert "hidden" not in incident.detail
    assert "own code" not in incident.detail


async def test_only_the_holder_of_the_secret_passes_the_proof(host):
    async def echo(said):
        return JSONResponse(said | {"proof": said["challenge"]})

    async def as_documented(said):
        text = f"webhook\n{said['challenge']}".encode()
        return JSONResponse({"proof": hmac.new(KEY, text, "sha256").hexdigest()})

    with pytest.raises(Fault, match="gave no `proof`"):
        await wake(host.url)
    host.answer = echo
    with pytest.raises(Fault, match="`proof` is wrong"):
        await wake(host.url)
    host.answer = as_documented
    await wake(host.url)
    host.app = webhook_app(Low, secret_of("another author's token"))
    with pytest.raises(Fault, match="401 Unauthorized"):
        await wake(host.url)


async def test_a_redirect_is_not_followed(host, open_host):
    other = await open_host()
    host.always(RedirectResponse(other.url))
    with pytest.raises(Fault, match="redirects are not followed"):
        await wake(host.url)
    assert other.requests == []


async def test_a_dead_or_silent_host_is_named(host, monkeypatch):
    with held_port() as port, pytest.raises(Fault, match="nothing listens there"):
        await wake(f"http://127.0.0.1:{port}/")
    monkeypatch.setattr(calling, "WAKE_TIME", 0.1)
    host.answer = lambda said: asyncio.Event().wait()
    with pytest.raises(Fault, match="did not answer in"):
        await wake(host.url)


async def test_the_checked_address_is_called_and_the_certificate_is_for_the_name(
    open_host, tmp_path, monkeypatch
):
    files = issue(tmp_path / "tls", "bot.example")
    host = await open_host(ssl_certfile=files.cert, ssl_keyfile=files.key)
    host.app = webhook_app(Low, SECRET)
    with held_port() as unused:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{unused}")
        await wake(f"https://bot.example:{host.port}", trust=tls_context(files.ca))
    for name, ca, words in [("other", files.ca, "another host name"), ("bot", None, "trusted CA")]:
        with pytest.raises(Fault, match=words):
            await wake(f"https://{name}.example:{host.port}", trust=tls_context(ca))


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://10.0.0.1/", "not a public address"),
        ("https://[::ffff:127.0.0.1]:8080/", "not a public address"),
        ("https://inner.example/", "not a public address"),
        ("https://2130706433/", "neither a host name nor"),
        ("http://outer.example/", "begins with https://"),
    ],
)
async def test_the_guard_refuses_a_url_before_any_connection(open_rig, monkeypatch, url, words):
    async def resolver(name):
        return {"inner.example": ["8.8.8.8", "192.168.0.1"], "outer.example": ["8.8.8.8"]}[name]

    monkeypatch.delattr(WebhookLink, "_send")
    dialer = (await open_rig()).arena.dialer
    dialer.policy.resolver = resolver
    with refused(Reason.ENDPOINT_REFUSED, words):
        await dialer.vet(url)
    guard = EndpointPolicy([], resolver=resolver)
    with refused(Reason.ENDPOINT_REFUSED, words):
        await play_webhook(None, WebAddress.parse(url), KEY, guard, Endpoints(), ReadPace())


async def test_the_app_takes_only_fresh_signed_requests_and_moves_once_for_each(host):
    await play(host.url)
    body, bot = host.requests[1][1].decode(), recorder()

    async def status(app, text=body, age=0, secret=SECRET, client="192.0.2.1"):
        then = datetime.now(UTC) - timedelta(seconds=age)
        headers = {
            "webhook-id": f"msg_{len(text)}",
            "webhook-timestamp": str(int(then.timestamp())),
            "webhook-signature": "v1,old "
            + standardwebhooks.Webhook(secret).sign(f"msg_{len(text)}", then, text),
        }
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(client, 1))) as web:
            return (await web.post("http://bot/", content=text, headers=headers)).status_code

    app = webhook_app(bot, SECRET)
    assert [await status(app), await status(app)] == [200, 200]
    assert len(bot.seen) == 2  # its start, and one move
    assert await status(app, age=400) == await status(app, secret=secret_of("other")) == 401
    for text in ("", "[]", "7", '{"legal": []}', body.replace("handmaiden", "chess")):
        assert await status(app, text) == 400
    assert await status(webhook_app(Low)) == 403
    assert await status(webhook_app(Low), client="127.0.0.1") == 200


async def test_a_submitted_webhook_plays_and_is_offline_while_its_host_is_down(rig, host):
    token = await rig.submit(await rig.register("ada"), "hook", endpoint=host.url)
    player, app = rig.player(token), webhook_app(Low, secret_of(token), matches_at_once=99)
    await soon(lambda: "gave no `proof`" in player.notice)
    assert all(json.loads(body).keys() == {"type", "challenge"} for _, body in host.requests)
    host.app = app
    await soon(lambda: player.version.passed_trial)
    assert player.capacity == 16

    host.always(Response(status_code=502))
    assert "502 Bad Gateway" in (await rig.table(player, None, None, None).result()).void_reason
    await soon(lambda: not player.transport and "502 Bad Gateway" in player.notice)
    host.app = app
    first = await soon(lambda: player.transport)

    async def app_that_ends_the_relay(*request):
        if table.match.deal and player.transport is first:
            kill(descendants(RELAY))
        await app(*request)

    host.app = app_that_ends_the_relay
    table = rig.table(player, None, None, None)
    record = await table.result()
    assert player.transport is not first
    assert not (record.void_reason or any(deal.forfeits for deal in record.deals))


async def test_a_cold_start_is_off_the_clock_and_holds_up_no_other_webhook(rig, open_host):
    players, hosts, owner = [], [await open_host(), await open_host()], await rig.register("ada")
    for name, host in zip(("cold", "warm"), hosts, strict=True):
        token = await rig.submit(owner, name, endpoint=host.url)
        host.app = webhook_app(Low, secret_of(token))
        players.append(rig.player(token))
    await soon(lambda: all(player.version.passed_trial for player in players))
    app, started = hosts[0].app, asyncio.Event()

    async def cold(*request):
        await started.wait()
        await app(*request)

    hosts[0].app = cold
    waiting, other = (rig.table(player, None, None, None) for player in players)
    await soon(lambda: other.match.deals)
    assert not (waiting.match.deal or waiting.match.result)
    started.set()
    for table in (waiting, other):
        assert [deal.incidents for deal in (await table.result()).deals] == [(), ()]


@pytest.mark.slow
async def test_arena_check_takes_a_url(host, shell):
    host.app = webhook_app(Low)
    checked = await asyncio.to_thread(shell.run, "check", host.url, "--game", "farmer-henry")
    assert "resumes after a dropped connection" in checked.stdout
    assert "hidden" not in checked.stdout
    host.app = webhook_app(Low, SECRET)
    failed = await asyncio.to_thread(shell.run, "check", host.url, "--game", "handmaiden", code=1)
    assert "401" in failed.stdout
    assert "ARENA_ENDPOINT_TOKEN" in failed.stdout


async def test_a_note_travels_with_a_move(host):
    class Noting(Low):
        def move(self, turn):
            turn.note = "cheapest"
            return super().move(turn)

    host.app = webhook_app(Noting)
    assert {(note.entrant, note.text) for note in (await play(host.url)).notes} == {(0, "cheapest")}


async def test_the_site_shows_a_webhooks_secret_once_and_it_is_the_right_one(rig, host):
    headers = {"authorization": f"Bearer {await rig.register('ada')}"}
    form = {"pool": "handmaiden", "bot": "hook", "endpoint": host.url, "description": ""}
    async with httpx.AsyncClient(base_url=str(rig.site), headers=headers, timeout=60) as web:
        page = await web.post("/enter/bots", data=form)
        secret = re.search(r"ARENA_WEBHOOK_SECRET=([\w+/=]+)", page.text)[1]
        later = await web.get("/enter/bots/handmaiden/hook")
    assert (later.status_code, "whsec_" in later.text) == (200, False)
    sent_headers, body = (await soon(lambda: host.requests))[0]
    standardwebhooks.Webhook(secret).verify(body, dict(sent_headers))


@pytest.mark.usefixtures("real_time")
async def test_the_time_to_connect_is_credited_as_the_round_trip(rig, host, monkeypatch):
    connect = anyio.connect_tcp

    async def far_connect(*address, **more):
        await asyncio.sleep(0.05)
        return await connect(*address, **more)

    monkeypatch.setattr(anyio, "connect_tcp", far_connect)
    host.app, (player, token) = webhook_app(Low, SECRET), await rig.enter("far")
    stream, guard = Peer(rig.new_channel(), token).call, rig.arena.dialer.policy
    url = WebAddress.parse(host.url)
    playing = asyncio.create_task(play_webhook(stream, url, KEY, guard, Endpoints(), ReadPace()))
    await soon(lambda: player.transport and player.transport.round_trip)
    assert player.delay >= 0.05
    playing.cancel()
    await asyncio.wait([playing])


@pytest.mark.slow
async def test_a_url_can_be_duelled_and_entered_in_a_tournament(host, shell):
    host.app = webhook_app(Low)
    words = "duel", host.url, "high", "--game", "farmer-henry", "--max-deals", 24, "--json"
    assert json.loads((await asyncio.to_thread(shell.run, *words)).stdout)
    entrants = f'[{{ bot = "hook", run = "{host.url}" }}, "low", "high", "random"]'
    cup = f'name = "Cup"\ngame = "farmer-henry"\nformat = "round-robin"\nentrants = {entrants}'
    await asyncio.to_thread(
        shell.run, "tournament", "run", shell.write("c.toml", cup), "--data", "d"
    )
    exported = (await asyncio.to_thread(shell.run, "export", "--data", "d")).stdout
    assert '"hook"' in exported
    assert "hidden" not in exported
    assert "the webhook" not in exported  # as any incident of its would say
