"""`--ray`, on a real Ray cluster that listens on loopback and talks to nothing else."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import psutil
import pytest

from arena.lab.entries import entries
from arena.lab.workers import ray_workers
from engine import InputError
from tests.programs import PYTHON, need, need_bubblewrap
from tests.uploads.runners import SETTINGS, assert_no_forfeits, plays_on, start_runner, upload
from tests.waiting import eventually

pytestmark = pytest.mark.slow

# `ray start` would report to Ray's makers that reports are off; `ray.init` does not.
CLUSTER = """
import ray, sys
context = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=80_000_000,
                   _temp_dir=sys.argv[1], log_to_driver=False)
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""

FIRST = "import json, sys\nfor t in sys.stdin: print(json.loads(t)['legal'][0])"

BOT = """
import os, pathlib, random
import tactics
from arena.sdk import Bot

class Mine(Bot):
    def move(self, turn):
        here = pathlib.Path(__file__).parent
        if "RAY_JOB_ID" in os.environ:
            assert here != pathlib.Path({home!r}), "this is not the shipped copy"
            assert not (here / ".env").exists()
            if turn.deal == 5 and not os.path.exists({died!r}):
                pathlib.Path({died!r}).touch()
                print("about to die")
                os._exit(1)
        if random.random() < float((here / "data" / "whim.txt").read_text()):
            return set(turn.legal).pop()
        return tactics.choose(turn.legal)
"""


@pytest.fixture(scope="module")
def ray_cluster(tmp_path_factory):
    """Its address, and the environment for its clients."""
    need(find_spec("ray"), "run: make ray")
    home = tmp_path_factory.mktemp("home")
    # Without this file Ray asks the clouds' metadata addresses where it is, even with reports off.
    (home / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    environment = os.environ | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this means loopback only
        "RAY_enable_worker_prestart": "0",
        "RAY_memory_monitor_refresh_ms": "0",
    }
    # Not under `home`: the path of a socket must be short.
    with (
        TemporaryDirectory(prefix="ray") as sessions,
        subprocess.Popen(
            [sys.executable, "-c", CLUSTER, sessions],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
        ) as head,
    ):
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield address, environment


def test_a_runner_plays_uploads_there_and_a_worker_that_dies_costs_no_forfeit(ray_cluster, shell):
    need_bubblewrap()
    address, environment = ray_cluster
    served = shell.serve("--no-house-bots", toml=SETTINGS)
    runner = start_runner(shell, served, "ray", "--ray", address, "--jobs", 1, env=environment)
    for name in ("ada", "bob"):
        upload(served, name)
    plays_on(served)
    assert not runner.descendants("bwrap")

    def jobs():
        """Those of this test's own cluster, which is a child of this process."""
        found = []
        for each in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if "ray::_Job" in " ".join(each.cmdline()) and each.children():
                    found.append(each)
        return found

    eventually(jobs)[0].kill()
    served.expect("runner ray cannot play")
    plays_on(served)
    assert_no_forfeits(served)


def test_a_seed_gives_the_same_duel_there_as_here_though_a_worker_dies(ray_cluster, shell):
    (address, environment), tmp_path = ray_cluster, shell.folder
    died = tmp_path / "died"
    for name, choose in (("new", "min"), ("old", "max")):
        (tmp_path / name / "data").mkdir(parents=True)
        (tmp_path / name / "data" / "whim.txt").write_text("0.2")
        (tmp_path / name / ".env").write_text("SECRET=1")
        (tmp_path / name / "tactics.py").write_text(f"choose = {choose}")
        (tmp_path / name / "bot.py").write_text(
            BOT.format(home=str(tmp_path / name), died=str(died))
        )
    duel = "duel new/bot.py old/bot.py --game handmaiden --seats 2 --option move_limit=30"
    words = [*duel.split(), "--max-deals", "72", "--seed", "9", "--json"]
    there = shell.run(*words, "--ray", address, env=environment)
    assert died.exists()
    assert there.stdout == shell.run(*words, "--jobs", "1").stdout
    assert [bot["forfeits"] for bot in json.loads(there.stdout)["bots"]] == [0, 0, 0]


def test_a_simulation_there_writes_the_records_that_it_writes_here(ray_cluster, shell):
    address, environment = ray_cluster
    shell.write("first.py", FIRST)
    words = ["simulate", "random", "counter", f"stdio:{PYTHON} first.py", "--game", "handmaiden"]
    words += ["--deals", "30", "--seed", "9", "--records"]
    there = shell.run(*words, "--ray", address, env=environment)
    assert len(there.stdout.splitlines()) == 3, there.stderr
    assert there.stdout == shell.run(*words, "--debug").stdout


def test_a_marking_there_gives_the_marks_that_it_gives_here(ray_cluster, shell):
    need_bubblewrap()
    address, environment = ray_cluster
    code = "import random\nfrom arena.sdk import Bot\nclass A(Bot):\n def move(self, t): return {}"
    shell.write("in/ada/bot.py", code.format("random.choice(t.legal)"))
    shell.write("in/bob/first", f"#!/usr/bin/env python3\n{FIRST}")
    shell.write("in/bob/bot.toml", 'build = "chmod +x first"\nrun = "./first"')
    shell.write("own/rival.py", code.format("random.choice(t.legal[-2:])"))
    words = ["mark", "in", "--game", "handmaiden", "--deals", "36", "--seed", "9", "--json"]
    words += ["--opponent", "own/rival.py", "--baseline", "low"]
    there = shell.run(*words, "--out", "there", "--ray", address, env=environment)
    assert [mark["problem"] for mark in json.loads(there.stdout)["marks"]] == [None, None]
    assert there.stdout == shell.run(*words, "--out", "here").stdout


@pytest.mark.parametrize("address", ["", "nowhere", "host:port", ":1", "127.0.0.1:99999"])
def test_an_address_of_the_wrong_form_is_refused(address):
    with pytest.raises(InputError, match="is not HOST:PORT"):
        ray_workers._check_reachable(address)


def test_an_address_where_nothing_listens_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"no Ray cluster answers.*get-auth-token"):
            ray_workers._check_reachable(f"127.0.0.1:{unused.getsockname()[1]}")


def test_a_folder_that_is_too_large_is_not_shipped(tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot" / "mine.py").touch()
    with (tmp_path / "bot" / "weights").open("wb") as weights:
        weights.truncate(ray_workers.MAX_BYTES + 1)
    with pytest.raises(InputError, match="too large to ship"):
        ray_workers._stage(entries([tmp_path / "bot" / "mine.py"])[0], tmp_path / "stage")
    assert not (tmp_path / "stage").exists()


@pytest.mark.slow
def test_a_search_there_finds_what_it_finds_here(ray_cluster, shell):
    address, environment = ray_cluster
    shell.write(
        "mine.py",
        "from arena.sdk import Bot\nclass Mine(Bot):\n"
        "    def __init__(self, weight=1.0): self.weight = weight\n"
        "    def move(self, t):\n"
        "        return max(t.playable, key=lambda c: self.weight * t.cost(c), default=t.legal[0])",
    )
    tune = "tune mine.py --range weight=-1..1 --game handmaiden --seats 2 --option move_limit=30"
    words = [*tune.split(), "--trials", "4", "--deals", "24", "--seed", "9", "--json"]
    there = shell.run(*words, "--ray", address, env=environment).stdout
    assert json.loads(there)["duel"]["verdict"] == "stronger"
    assert there == shell.run(*words, "--jobs", "1").stdout
