"""The JavaScript bot, started as `cmd:` starts any program with a gRPC client of its own."""

import asyncio

import pytest

from arena.lab import projects
from arena.protocol.network.channels import Address
from arena.sdk.hosting import host_for
from arena.sdk.loading.sources import Source
from engine import RANKS, InputError, find_game, is_card
from tests.private_ca import issue
from tests.programs import JAVASCRIPT, need_javascript_bot
from tests.server.bad_network import BadNetwork
from tests.waiting import soon


@pytest.fixture
async def start():
    need_javascript_bot()
    running = []

    def start(address, token, matches_at_once=1, folder=JAVASCRIPT):
        source = Source.parse("cmd:node main.js", folder)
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


def project(folder, body):
    projects.new_bot(folder, "node", find_game("handmaiden"))
    (folder / "node_modules").symlink_to(JAVASCRIPT / "node_modules", target_is_directory=True)
    (folder / "bot.js").write_text(f"export function move(turn, match) {{ {body} }}")
    return folder


@pytest.mark.slow
async def test_it_may_block_for_longer_than_a_keepalive_and_keep_notes(rig, start, tmp_path):
    think = """
    if (!match.thought) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8000);
    match.thought = true;
    return turn.legal[0];"""
    player, token = await rig.enter("js")
    start(rig.arena.local_address, token, folder=project(tmp_path / "js", think))
    line = await soon(lambda: player.transport)
    record = await rig.table(player, None).result()
    assert [deal.incidents for deal in record.deals] == [(), ()]
    assert player.transport is line


@pytest.mark.slow
async def test_a_move_that_never_ends_or_throws_costs_only_its_own_match(rig, start, tmp_path):
    body = """
    while (match.terms.deals === 1);
    return match.terms.deals === 3 ? turn.missing.field : turn.legal[0];"""
    player, token = await rig.enter("js")
    start(rig.arena.local_address, token, folder=project(tmp_path / "js", body))
    await soon(lambda: player.transport)
    stuck = await rig.table(player, None, deals=1, move_time=0.5, bank=0).result()
    assert stuck.entrants[0].forfeits == 1
    assert (await rig.table(player, None).result()).entrants[0].forfeits == 0
    assert "TypeError" in (await rig.table(player, None, deals=3).result()).last_incident(0).detail
