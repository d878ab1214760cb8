"""A prompt bot on the usual clock (1 s a move, 10 s in the bank) loses nothing to the network."""

import asyncio
import signal
import time

import pytest

from tests.processes import held_port
from tests.server.bad_network import BadNetwork
from tests.waiting import eventually, soon

pytestmark = pytest.mark.long

DUEL = """
[ladder]
settled_every = 0

[pools.handmaiden]
game = "handmaiden"
seats = 2
deals = 3
"""

PATIENT = """
import pathlib, time
from arena.sdk import Bot

class Patient(Bot):
    def move(self, turn):
        if turn.match.rated and turn.deal == 1:
            print("thinking", flush=True)
            while not pathlib.Path("go").exists():
                time.sleep(0.01)
        return turn.legal[0]
"""


async def three_cuts(network, player, table):
    for _ in range(3):
        await next_move(table)
        await network.cut(2)
        await soon(lambda: player.transport)


async def a_black_out(network, player, table):
    await next_move(table)
    await network.black_out(15)


async def next_move(table):
    made = table.match.states[0].moves
    await soon(lambda: table.match.states[0].moves > made)


@pytest.mark.parametrize(("trouble", "drops"), [(three_cuts, 3), (a_black_out, 1)])
async def test_a_far_bot_on_a_failing_link_forfeits_nothing(rig, trouble, drops):
    ann, token = await rig.enter("ann")
    async with BadNetwork(rig.arena.address.port, round_trip=0.2) as network:
        rig.dial(token, address=network.address)
        await soon(lambda: ann.transport and ann.transport.round_trip)
        table = rig.table(ann, None, None, None, game="farmer-henry", deals=1, move_time=1, bank=10)
        await trouble(network, ann, table)
        record = await asyncio.wait_for(table.result(), 120)

    assert (record.void_reason, record.entrants[0].forfeits) == (None, 0)
    # A connection that the bot gave up on during the trouble can arrive after it, and drop too.
    assert len(record.deals[0].incidents) >= drops
    assert {incident.kind for incident in record.deals[0].incidents} == {"disconnect"}


def two_bots(shell, served, bot):
    return [
        shell.start("run", source, "--server", served.address, "--token", served.enter(name))
        for name, source in (("ann", bot), ("bob", "low"))
    ]


def rated(served):
    return [match for match in served.matches() if match.rated]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="this system cannot freeze a process")
def test_nobody_is_charged_while_the_arena_is_frozen(shell):
    served = shell.serve("--no-house-bots", toml=DUEL)
    ann, _ = two_bots(shell, served, shell.write("patient.py", PATIENT))
    ann.expect("thinking")
    served.signal(signal.SIGSTOP)
    shell.write("go", "")
    time.sleep(15)
    served.signal(signal.SIGCONT)

    match = eventually(lambda: rated(served))[0]
    assert [entrant.forfeits for entrant in match.entrants] == [0, 0]
    assert not any(stored.void_reason for stored in served.matches())


def test_bots_come_back_unasked_after_the_arena_is_killed_and_started_again(shell):
    with held_port() as port:
        served = shell.serve("--no-house-bots", toml=DUEL, port=port)
        two_bots(shell, served, "low")
        eventually(lambda: rated(served))
        served.process.kill()
        served.wait()
        before = rated(served)
        again = shell.serve("--no-house-bots", port=port)
    eventually(lambda: len(rated(again)) > len(before))
    assert rated(again)[: len(before)] == before
