"""Bots share the arena's processes for webhooks and for the site, and never pay for each other."""

import asyncio
import json
import re
import signal
from contextlib import AsyncExitStack, suppress

import httpx
import pytest

from arena.protocol.network.web import server_address
from arena.sdk import webhook_app
from arena.sdk.session import Session
from arena.sdk.transport.dial import dial
from arena.sdk.webhooks.signing import proof_for, secret_of, webhook_key
from tests.processes import descendants
from tests.rig import First
from tests.waiting import soon
from tests.ways_in.test_webhooks import RELAY, Low

HEAD = b"HTTP/1.1 200 OK\r\n"
PADDINGS = {
    "chunks": lambda body: (
        HEAD
        + b"Transfer-Encoding: chunked\r\n\r\n"
        + b"1\r\n \r\n" * 15_900
        + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    ),
    "interim answers": lambda body: b"HTTP/1.1 102 \r\n\r\n" * 15_900 + plain(body),
}


def plain(body):
    return HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


async def padding_host(stack, keys, padded):
    """It answers rightly for the token in `keys` that the path names, but pads each move."""

    async def serve(reader, writer):
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while head := (await reader.readuntil(b"\r\n\r\n")).decode():
                size = int(re.search(r"(?i)content-length: (\d+)", head)[1])
                said, key = json.loads(await reader.readexactly(size)), keys.get(head.split()[1])
                if "legal" in said:
                    writer.write(padded(json.dumps({"move": said["legal"][0]}).encode()))
                else:
                    proof = key and proof_for(key, said["challenge"])
                    writer.write(plain(json.dumps({"proof": proof}).encode()))
        writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1")
    stack.callback(server.close)
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def entered(rig, host):
    token = await rig.submit(await rig.register("ada"), "hook", endpoint=host.url)
    host.app, player = webhook_app(Low, secret_of(token)), rig.player(token)
    await soon(lambda: player.version.passed_trial)
    return player


@pytest.mark.long
@pytest.mark.parametrize("padding", PADDINGS)
async def test_an_owner_whose_webhooks_pad_their_answers_slows_only_itself(rig, host, padding):
    honest, eve, keys = await entered(rig, host), await rig.register("eve"), {}
    async with AsyncExitStack() as stack:
        url, padders = await padding_host(stack, keys, PADDINGS[padding]), []
        for number in range(20):
            token = await rig.submit(eve, f"pad-{number}", endpoint=f"{url}/{number}")
            keys[f"/{number}"] = webhook_key(token)
            padders.append(rig.player(token))
        await soon(lambda: all(padder.transport for padder in padders))
        tables = [rig.table(padder, None, deals=50, move_time=100) for padder in padders]
        await soon(lambda: all(table.match.deal for table in tables))
        record = await rig.table(honest, None, move_time=1, bank=1).result()
    assert [deal.incidents for deal in record.deals] == [(), ()]
    assert sum(table.match.decisions for table in tables) < len(tables)


@pytest.mark.long
async def test_a_webhook_is_not_charged_while_the_process_that_calls_it_stands_still(rig, host):
    player = await entered(rig, host)
    [relay], app = descendants(RELAY), host.app

    async def freezing(*request):
        if table.match.deal:
            host.app = app
            relay.send_signal(signal.SIGSTOP)
            asyncio.get_running_loop().call_later(2, relay.send_signal, signal.SIGCONT)
        await app(*request)

    host.app, table = freezing, rig.table(player, None, move_time=1, bank=0)
    record = await table.result()
    assert host.app is app
    assert [deal.incidents for deal in record.deals] == [(), ()]


@pytest.mark.long
async def test_a_bot_on_a_websocket_is_not_charged_while_the_site_stands_still(shell):
    toml = '[pools.handmaiden]\ngame = "handmaiden"\nmove_time = 1\nbank = 0'
    served = await asyncio.to_thread(shell.serve, "--no-house-bots", toml=toml)
    [site] = served.descendants("http.process")
    frozen = []

    class Freezing(First):
        async def move(self, turn):
            if not frozen:
                frozen.append(site)
                site.send_signal(signal.SIGSTOP)
                asyncio.get_running_loop().call_later(2, site.send_signal, signal.SIGCONT)
            return await super().move(turn)

    session = Session(Freezing)
    playing = asyncio.create_task(
        dial(session, server_address(served.site), served.enter("ada"), 60)
    )
    [trial, *_] = await soon(served.matches)
    session.quit()
    await playing
    assert frozen
    assert [deal.incidents for deal in trial.deals] == [(), ()]


async def test_the_site_takes_no_request_in_very_many_pieces(rig):
    async def status(pieces):
        async def body():
            yield b"{}"
            for _ in range(pieces - 1):
                yield b" "

        async with httpx.AsyncClient(timeout=60) as web:
            url = rig.site.method_url("/arena.v1.AccountService/GetArena")
            with suppress(httpx.TransportError):  # it may hang up before all is sent
                json = {"content-type": "application/json"}
                return (await web.post(url, content=body(), headers=json)).status_code
        return 400

    assert [await status(1_024), await status(1_025)] == [200, 400]
