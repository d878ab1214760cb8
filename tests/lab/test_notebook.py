"""What a notebook needs, without a kernel: a loop that is running, and bots with no module."""

import asyncio
import threading
from functools import partial

import pytest

from arena import lab
from arena.sdk import Bot
from engine import InputError
from tests.programs import PYTHON, ROOT
from tests.waiting import soon

SHORT = lab.terms("handmaiden", 2, {"move_limit": 30}, deals=2)


def bot_in_a_cell(body, kind="def", **values):
    cell = {"__name__": "__main__", "Bot": Bot, "asyncio": asyncio, **values}
    exec(f"class Mine(Bot):\n    {kind} move(self, turn):\n        {body}", cell)
    return cell["Mine"]


def moves(bot, **more):
    played = []
    lab.simulate([bot, "low"], SHORT, 2, seed=1, on_match=played.append, **more)
    assert not any(deal.incidents for deal in played[0].deals)
    return [deal.moves for deal in played[0].deals]


async def test_async_and_stdio_bots_play_inside_a_running_loop_and_leave_no_thread():
    waiting = bot_in_a_cell("return await asyncio.sleep(0, turn.legal[-1])", "async def")
    assert moves(waiting) == moves(bot_in_a_cell("return turn.legal[-1]"))
    assert moves(f"stdio:{PYTHON} {ROOT / 'examples/stdio/lowest.py'}")
    assert "bot loop" not in [thread.name for thread in threading.enumerate()]


async def test_a_strict_match_raises_an_async_bots_error_inside_a_running_loop():
    with pytest.raises(ZeroDivisionError):
        lab.play([bot_in_a_cell("1 / 0", "async def"), "low"], SHORT, strict=True)


def test_a_bot_with_no_module_takes_the_values_that_it_uses_to_other_cores():
    bot = bot_in_a_cell("return pick(turn.legal)", pick=lambda legal: legal[-1])
    assert moves(bot, workers=lab.cores(1)) == moves(bot)


def test_a_bot_that_cannot_be_copied_is_named_with_the_cause():
    bot = bot_in_a_cell("return lock and turn.legal[0]", lock=threading.Lock())
    with pytest.raises(InputError, match=r"Mine.* cannot be sent .*lock.*on_match_start"):
        moves(bot, workers=lab.cores(1))


@pytest.fixture
def enter(rig):
    """The arena is on this test's loop, so the blocking call must be off it."""
    server = str(rig.arena.local_address)
    return partial(asyncio.to_thread, lab.enter, game="handmaiden", server=server)


async def test_entering_again_makes_a_version_that_takes_over_and_stop_ends_them_all(rig, enter):
    first = await enter(bot_in_a_cell("return turn.legal[0]"), owner="ada")
    online = rig.arena.lobby.online["handmaiden"]
    await soon(lambda: any(player.version.passed_trial for player in online.values()))
    second = await enter(bot_in_a_cell("return turn.legal[-1]", "async def"), owner="Ada")
    await soon(lambda: not first.running)
    assert (second.name, second.version, second.running) == ("Mine", 2, True)
    assert "version 1 has been replaced" in first.status()

    broken = await enter(bot_in_a_cell("1 / 0"), token=first.owner_token)
    await soon(lambda: len(rig.matches()) == 3)
    assert "ZeroDivisionError" in await asyncio.to_thread(broken.status)
    assert second.running
    await asyncio.to_thread(broken.stop)
    assert not second.running
    await soon(lambda: not online)


async def test_a_bot_has_a_status_though_the_arena_tidies_its_name(enter):
    bot = await enter("low", owner="ada", name="my  bot ")
    status = await asyncio.to_thread(bot.status)
    await asyncio.to_thread(bot.stop, now=True)
    assert status.startswith("It is ")


async def test_a_mistake_in_entering_is_named_and_submits_nothing(rig, enter):
    with pytest.raises(InputError, match='give owner="NAME"'):
        await enter("low")
    with pytest.raises(InputError, match="no such file"):
        await enter("missing.py", owner="ada")
    ada = await rig.owner("ada")
    with pytest.raises(InputError, match="taken"):
        await enter("low", owner="ada")
    assert not (await ada.ListBots()).bots
