"""`grpc://HOST:PORT` as a `BOT`."""

import asyncio

import pytest

from arena.sdk.hosting import host_for
from arena.sdk.loading.sources import Source
from arena.sdk.transport import relay
from arena.sdk.transport.listening import Listener, ListenSettings
from engine import InputError
from tests.processes import held_port
from tests.rig import First
from tests.waiting import soon


@pytest.fixture
async def address():
    listener = Listener(First, ListenSettings("127.0.0.1", 0, "bot_own"))
    listening = asyncio.create_task(listener.run())
    yield f"grpc://127.0.0.1:{listener.port}"
    listening.cancel()
    await asyncio.gather(listening, return_exceptions=True)


async def relayed(rig, address):
    player, token = await rig.enter("far")
    return player, host_for(Source.parse(address), rig.arena.local_address, token)


async def test_a_bot_with_a_token_plays_and_leaves_without_a_loss(rig, address, monkeypatch):
    monkeypatch.setenv("ARENA_ENDPOINT_TOKEN", "bot_own")
    player, host = await relayed(rig, address)
    running = asyncio.create_task(host.run())
    await soon(lambda: player.present)
    table = rig.table(player, None, deals=4)
    await soon(lambda: table.match.deal)
    host.leave()
    assert (await table.result()).entrants[0].forfeits == 0
    await running
    await soon(lambda: not player.transport)


@pytest.mark.parametrize(
    ("token", "words"), [("", "ARENA_ENDPOINT_TOKEN"), ("x", "proof is wrong")]
)
async def test_without_its_token_the_cause_is_named(rig, address, monkeypatch, token, words):
    monkeypatch.setenv("ARENA_ENDPOINT_TOKEN", token)
    _, host = await relayed(rig, address)
    with pytest.raises(InputError, match=words):
        await host.run()


async def test_a_bot_that_never_answers_is_given_up(rig, monkeypatch):
    monkeypatch.setattr(relay, "PATIENCE", 0)
    with held_port() as port:
        _, host = await relayed(rig, f"grpc://127.0.0.1:{port}")
        with pytest.raises(InputError, match="nothing listens there"):
            await host.run()
