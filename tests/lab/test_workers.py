"""Play on several cores."""

import multiprocessing
import os
import sys
from contextlib import closing
from itertools import count, islice

import pytest

from arena import lab
from arena.lab.arenas import organising
from arena.lab.workers.mapping import ordered_map
from engine import InputError

SHORT = lab.terms("handmaiden", 2, {"move_limit": 30}, deals=2)


def bot_file(folder, body):
    path = folder / "mine.py"
    path.write_text(
        "import os, time\nfrom arena.sdk import Bot\n"
        f"class Mine(Bot):\n    def move(self, turn):\n        {body}\n"
    )
    return path


def matches(bots, workers):
    played = []
    lab.simulate(bots, SHORT, 25, seed=5, workers=workers, on_match=played.append)
    return played


def test_a_seed_gives_the_same_matches_on_several_cores_as_here():
    environment = dict(os.environ)
    assert matches(["random", "counter"], lab.cores(2)) == matches(["random", "counter"], None)
    assert (multiprocessing.active_children(), dict(os.environ)) == ([], environment)


def test_a_bot_that_picks_from_a_set_is_repeatable_and_its_prints_go_to_stderr(tmp_path, capfd):
    bot = bot_file(tmp_path, "print('thinking'); return set(turn.legal).pop()")
    assert matches([bot, "low"], lab.cores(1)) == matches([bot, "low"], lab.cores(2))
    out, err = capfd.readouterr()
    assert (out, "thinking" in err) == ("", True)


def test_a_bot_that_kills_its_process_is_reported(tmp_path):
    with pytest.raises(InputError, match="a worker process died"):
        matches([bot_file(tmp_path, "os._exit(3)"), "low"], lab.cores(1))


def test_a_bot_that_cannot_be_loaded_is_reported_in_its_own_words(tmp_path):
    with pytest.raises(InputError, match=r"mine\.py line 5"):
        matches([bot_file(tmp_path, "return ("), "low"], lab.cores(1))


def test_stopping_early_does_not_wait_for_the_matches_under_way(tmp_path):
    stop = tmp_path / "stop"
    bot = bot_file(tmp_path, f"time.sleep(600 * os.path.exists({str(stop)!r})); return 'draw'")

    def interrupt(match):
        stop.touch()
        raise KeyboardInterrupt

    patient = lab.terms("handmaiden", 2, bank=1000)
    with pytest.raises(KeyboardInterrupt):
        lab.simulate([bot, "low"], patient, 10**6, workers=lab.cores(1), on_match=interrupt)
    assert multiprocessing.active_children() == []


def test_the_map_keeps_its_order_and_takes_an_endless_iterator():
    with closing(ordered_map(abs, count(0, -1), jobs=2)) as answers:
        assert list(islice(answers, 30)) == list(range(30))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which cores are usable")
def test_a_tournament_plays_a_match_for_each_core_that_it_may_use(arena, tmp_path, monkeypatch):
    asked = []

    async def host(client, name, sources, matches_at_once, *_):
        asked.append(matches_at_once)

    monkeypatch.setattr(organising, "host", host)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})
    cup = 'name="C"\ngame="handmaiden"\nformat="round-robin"\nentrants=["low", "high"]'
    (tmp_path / "cup.toml").write_text(cup)
    arena("tournament", "run", "cup.toml", "--data", "data")
    assert asked == [3]
