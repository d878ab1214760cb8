"""Matches in one process: the arena's referee, repeatable, and open to a debugger."""

import asyncio
import random
import sys
import traceback
from bdb import BdbQuit

import numpy as np
import pytest

from arena import lab
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.sdk import Bot
from engine import IllegalMove, InputError, game_names

FOUR = ["random", "low", "high", "counter"]
SHORT = lab.terms("handmaiden", 2, {"move_limit": 30}, deals=4)


class First(Bot):
    def move(self, turn):
        return turn.legal[0]


class Crashes(Bot):
    def move(self, turn):
        raise KeyError("no plan")


class Cheats(Bot):
    def move(self, turn):
        return "ZZ"


def moves(match):
    return [deal.moves for deal in match.deals]


@pytest.mark.parametrize("game", game_names())
def test_a_seed_gives_one_match_and_it_passes_the_audit(game):
    match = lab.play(FOUR, game, seed=7)
    assert to_json(match) == to_json(lab.play(FOUR, game, seed="7"))
    assert mismatches(to_json(match)) == []
    assert sum(entrant.points for entrant in match.entrants) == 12 * 6


def test_other_seeds_and_no_seed_give_other_deals():
    matches = [lab.play(["low", "low"], SHORT, seed=seed) for seed in (1, 2, None, None)]
    assert len({match.deals[0].seed for match in matches}) == 4


def test_numpy_is_seeded_too_and_the_callers_generators_are_left_alone():
    class Numpy(Bot):
        def move(self, turn):
            return turn.legal[np.random.randint(len(turn.legal))]

    before = random.getstate(), np.random.get_state()[1].tolist()
    first = lab.play([Numpy, "random"], SHORT, seed=1)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before
    np.random.random()
    assert moves(lab.play([Numpy, "random"], SHORT, seed=1)) == moves(first)


def test_an_async_bot_plays_like_its_blocking_twin():
    class Waits(Bot):
        async def move(self, turn):
            await asyncio.sleep(0)
            return turn.legal[0]

    waited, blocked = (lab.play([bot, "low"], SHORT, seed=1) for bot in (Waits, First))
    assert moves(waited) == moves(blocked)
    assert waited.entrants[0].forfeits == 0


def test_a_bot_hears_of_every_deal_and_of_the_end():
    heard = []

    class Listens(First):
        def on_deal_end(self, result):
            heard.append(result.deal)

        def on_match_end(self, result):
            heard.append(result.points)

    match = lab.play([Listens, "low"], SHORT)
    assert heard == [0, 1, 2, 3, tuple(entrant.points for entrant in match.entrants)]


def test_the_clock_stands_still_for_a_bot_at_a_breakpoint():
    left = set()

    class Pauses(Bot):
        async def move(self, turn):
            await asyncio.sleep(0 if left else 0.02)
            left.add(turn.time_left)
            return turn.legal[0]

    hurried = lab.terms("handmaiden", 2, deals=1, move_time=0.001, bank=0)
    assert lab.play([Pauses, "low"], hurried).entrants[0].forfeits == 0
    assert left == {0.001}


def test_a_crash_forfeits_as_in_an_arena_and_is_shown_once(caplog):
    match = lab.play([Crashes, "low"], SHORT)
    assert (match.entrants[0].left, match.entrants[0].place) == (True, 2)
    assert caplog.text.count("KeyError: 'no plan'") == 1


def test_the_stand_in_finishes_a_long_match_that_everyone_has_left():
    match = lab.play([Cheats, Cheats], lab.terms("handmaiden", 2, deals=100), seed=1)
    assert sum(len(deal.moves) for deal in match.deals) > 2_000
    assert len(match.deals) == 100


def test_strict_play_raises_from_the_bots_own_frame():
    with pytest.raises(KeyError) as raised:
        lab.play([Crashes, "low"], SHORT, strict=True)
    assert traceback.extract_tb(raised.tb)[-1].name == "move"
    with pytest.raises(IllegalMove, match='Cheats, deal 1: "ZZ" is not a move'):
        lab.play([Cheats, "low"], SHORT, strict=True)


def test_quitting_the_debugger_ends_the_match():
    class Quits(Bot):
        def move(self, turn):
            raise BdbQuit

    with pytest.raises(BdbQuit):
        lab.play([Quits, "low"], SHORT)


def test_a_bot_that_cannot_start_is_an_error(caplog):
    class NoModel(First):
        def on_match_start(self, match):
            raise FileNotFoundError("weights.npy")

    with pytest.raises(InputError, match=r"NoModel failed to start: FileNotFoundError"):
        lab.play([NoModel, "low"], SHORT)
    assert "weights.npy" in caplog.text


@pytest.mark.parametrize(
    ("bots", "game", "says"),
    [
        (["low"] * 3, "farmer-henry", "takes 4 players, not 3"),
        (["low"] * 3, SHORT, "3 bots cannot fill 2 seats"),
        (["low", "lwo"], SHORT, '"lwo" is not known'),
        (["low", "absent.py"], SHORT, "no such file"),
        (["low", "low"], "poker", '"poker" is not known'),
    ],
)
def test_bad_arguments_are_named(bots, game, says):
    with pytest.raises(InputError, match=says):
        lab.play(bots, game)


@pytest.mark.parametrize("module", ["tactics.py", "tactics/__init__.py"])
def test_two_folders_with_one_module_name_each_get_their_own(tmp_path, monkeypatch, module):
    monkeypatch.setattr(sys, "path", sys.path[:])
    for folder, index in (("new", 0), ("old", -1)):
        (tmp_path / folder / module).parent.mkdir(parents=True)
        (tmp_path / folder / module).write_text(f"INDEX = {index}")
        (tmp_path / folder / "late.py").write_text(f"INDEX = {index}")
        (tmp_path / folder / "bot.py").write_text(
            "import tactics\nfrom arena.sdk import Bot\n"
            "class Mine(Bot):\n"
            "    def move(self, turn):\n"
            "        import late\n"
            f"        assert tactics.INDEX == late.INDEX == {index}\n"
            "        return turn.legal[late.INDEX]\n"
        )
    match = lab.play([tmp_path / "new/bot.py", tmp_path / "old/bot.py"], SHORT, strict=True)
    assert [(e.bot, e.forfeits) for e in match.entrants] == [("new/bot", 0), ("old/bot", 0)]


def test_a_simulation_plays_exactly_the_deals_asked_for_and_sums_them_by_bot_and_seat():
    matches = []
    summary = lab.simulate(["low", "low"], SHORT, 10, seed=3, on_match=matches.append)
    assert [len(match.deals) for match in matches] == [4, 4, 2]
    assert list(summary.bots) == ["low", "low-2"]
    tally = summary.bots["low"]
    assert tally.overall.total == sum(match.entrants[0].points for match in matches)
    assert [score.deals for score in tally.by_seat] == [5, 5]
    in_seat_0 = [d for match in matches for d in match.deals if d.seats[0] == 0]
    assert tally.by_seat[0].wins == sum(deal.places[0] == 1 for deal in in_seat_0)
