import asyncio
import re
import signal

from arena.protocol.network.channels import Address
from arena.server.sources.ladder import SLOW_TO_ANSWER
from benchmarks.misbehaviour import SIDE_BY_SIDE, WAYS, BadBot
from tests.waiting import soon

TOML = """
[house]
bots = ["low", "high"]
[ladder]
settled_every = 1
house_alone = true
[pools.handmaiden]
game = "handmaiden"
seats = 2
deals = 2
options = { move_limit = 20 }
"""


async def test_bots_that_misbehave_in_every_way_at_once_cost_the_others_no_deal(shell):
    """The arena and the house bots each have a process of their own."""
    served = shell.serve(toml=TOML)
    bad = {way: BadBot(way, Address.parse(served.address), served.enter(way)) for way in WAYS}
    # The others are on trial. This one is on the ladder, where the house has to sit with it.
    token = served.enter("turncoat")
    honest = shell.start("run", "low", "--server", served.address, "--token", token)
    honest.expect("Trial passed")
    honest.signal(signal.SIGINT)
    assert honest.wait() == 0
    bad["turncoat"] = BadBot("floods", Address.parse(served.address), token)

    def rated():
        return sum(match.rated for match in served.matches())

    running = [asyncio.create_task(bot.run()) for bot in bad.values()]
    try:
        cut_off = [bot for way, bot in bad.items() if way != "never reads"]
        await soon(lambda: all(bot.connections > SIDE_BY_SIDE for bot in cut_off))
        await soon(lambda: re.search("never reads .* connected", served.output))
        for _ in range(4):
            before = rated()
            while rated() == before:  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        assert not any(task.done() for task in running)
    finally:
        for task in running:
            task.cancel()
        await asyncio.wait(running)

    house = [e for match in served.matches() for e in match.entrants if e.bot in ("low", "high")]
    assert len(house) >= 8
    assert not any(entrant.forfeits for entrant in house)
    assert "Traceback" not in served.output


async def test_a_bot_that_leaves_an_offer_unanswered_ties_up_no_more_seats(open_rig):
    rig = await open_rig(TOML)
    ladder, open_matches = rig.arena.ladder, rig.arena.open_matches
    ladder.paused = True
    (deaf, token), ann = await rig.enter("deaf"), await rig.bot("ann", matches_at_once=2)
    peer = await rig.peer(token, matches_at_once=256)
    table, offered_at = rig.table(deaf, ann), open_matches.now()
    await soon(lambda: open_matches.now() > offered_at + SLOW_TO_ANSWER and open_matches.room())
    ladder.paused = False
    ladder.start_matches()
    assert list(open_matches.by_id.values()) == [table]

    await peer.accept()
    await soon(lambda: len(ann.seats) == 2)
