"""The JavaScript bot, started as `cmd:` starts any program with a gRPC client of its own."""

import asyncio

import pytest

from arena.protocol.channels import Address
from arena.sdk.hosting import host_for
from arena.sdk.loading.sources import Source
from engine import RANKS, InputError, is_card
from tests.private_ca import issue
from tests.programs import JAVASCRIPT, need_javascript_bot
from tests.server.bad_network import BadNetwork
from tests.waiting import soon


@pytest.fixture
async def start():
    need_javascript_bot()
    running = []

    def start(address, token, matches_at_once=1):
        source = Source.parse("cmd:node main.js", JAVASCRIPT)
        host = host_for(source, address, token, matches_at_once)
        running.append(asyncio.create_task(host.run()))
        return host, running[-1]

    yield start
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
async def test_it_passes_its_trial_and_plays_its_lowest_card_in_real_matches(rig, start, game):
    player, token = await rig.enter("js", game, trial=True)
    start(rig.arena.local_address, token)
    await soon(lambda: player.version.passed_trial)
    record = await rig.table(player, await rig.bot("py", pool=game), None, None, game=game).result()
    assert [deal.incidents for deal in record.deals] == [(), ()]
    for deal in record.deals:
        state = record.terms.setup.start(deal.seed)
        for move in deal.moves:
            ranks = [RANKS.index(card[0]) for card in state.legal if is_card(card)]
            if deal.seats[state.to_move] == 0 and ranks:
                assert RANKS.index(move[0]) == min(ranks)
            state.play(move)


async def test_it_resumes_every_match_after_a_cut_and_leaves_without_a_loss(rig, start):
    player, token = await rig.enter("js")
    async with BadNetwork(rig.arena.local_address.port, 0) as network:
        host, running = start(network.address, token, matches_at_once=2)
        await soon(lambda: player.capacity == 2)
        tables, line = [rig.table(player, None, deals=6) for _ in range(2)], player.transport
        await soon(lambda: all(table.match.deal for table in tables))
        await network.cut(0.3)
        await soon(lambda: player.transport not in (None, line))
        host.leave()
        assert [(await table.result()).entrants[0].forfeits for table in tables] == [0, 0]
        await running


async def test_it_stops_with_the_arenas_words_when_its_token_is_unknown(rig, start, capfd):
    with pytest.raises(InputError, match="ended with exit code 2"):
        await start(rig.arena.local_address, "bot_unknown")[1]
    assert "does not know that token" in capfd.readouterr().err


async def test_it_reaches_an_arena_over_tls_with_a_private_ca(open_rig, start, tmp_path):
    files = issue(tmp_path, "localhost")
    rig = await open_rig(f"[server]\ncertificate = '{files.cert}'\nkey = '{files.key}'")
    player, token = await rig.enter("js", trial=True)
    start(Address("localhost", rig.arena.address.port, True, files.ca), token)
    await soon(lambda: player.version.passed_trial)
