import json
import signal
import sqlite3
import sys
from contextlib import closing

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from arena.settings.config import Config
from arena.v1.accounts_pb2 import GetArenaRequest
from tests.processes import all_ended
from tests.waiting import PATIENCE, eventually

pytestmark = pytest.mark.long

DUELS = """
[ladder]
settled_every = 0
house_alone = true

[house]
bots = ["low", "high"]
matches_at_once = 1

[pools.handmaiden]
game = "handmaiden"
seats = 2
deals = 2
"""

WAITING = """
import pathlib, time
from arena.sdk import Bot

class Waiting(Bot):
    def move(self, turn):
        print("thinking", flush=True)
        while not pathlib.Path("go").exists():
            time.sleep(0.01)
        return turn.legal[0]
"""


def more_matches(served):
    before = len(served.matches())
    eventually(lambda: len(served.matches()) > before + 1)


def get(url):
    return httpx.get(url, timeout=PATIENCE, trust_env=False)


def test_a_backup_of_a_running_arena_restores(shell):
    served = shell.serve(toml=DUELS)
    token = served.enter("ann")
    more_matches(served)
    before = served.matches()
    copied = shell.json("backup", "--data", "data", "copy")
    assert "this is in use" in shell.refused("backup", "--data", "data", "copy")
    assert {path.name for path in (shell.folder / "copy").iterdir()} == {"arena.db", "arena.toml"}
    served.process.kill()

    restored = shell.serve("--no-house-bots", data="copy")
    assert restored.matches() == served.matches()[: copied["matches"]]
    assert copied["matches"] >= len(before)
    with restored.client(token) as client:
        reply = client.accounts.GetArena(GetArenaRequest())
    assert reply.caller == "ann"


def test_a_backup_has_the_settings_in_force_wherever_they_came_from(shell):
    closed = '[access]\nregistration = "roster"\nsign_in_required = true\n'
    file = shell.write("class.toml", closed)
    shell.serve("--no-house-bots", "--config", file, toml="# not used").process.kill()
    (shell.folder / "class.toml").unlink()
    assert "arena.unused.toml" in shell.run("backup", "--data", "data", "copy").stdout
    assert (shell.folder / "copy/arena.toml").read_text() == closed
    assert (shell.folder / "copy/arena.unused.toml").read_text() == "# not used"


def test_a_folder_keeps_the_settings_that_it_was_served_with_until_told_otherwise(shell):
    file, data = (
        shell.write("class.toml", '[pools.duels]\ngame = "handmaiden"'),
        shell.folder / "data",
    )

    def serve_with(settings):
        served = shell.serve("--no-house-bots", "--config", settings, toml="")
        served.signal(signal.SIGTERM)
        assert served.wait() == 0

    serve_with(file)
    (shell.folder / "class.toml").unlink()
    assert "duels" in Config.of_folder(data).all_pools
    assert "class.toml; give that again" in shell.run("serve", "--data", "data", code=2).stderr
    serve_with("data/arena.toml")
    assert "duels" not in Config.of_folder(data).all_pools


def test_metrics_and_the_json_log_tell_of_each_match(shell):
    served = shell.serve("--log-format", "json", toml=DUELS)
    more_matches(served)
    families = text_string_to_metric_families(get(f"{served.site}/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["arena_bots_online", "handmaiden"] == 2
    assert values["arena_matches_total", "handmaiden", "ladder", "finished"] >= 2
    assert values["arena_decisions_total",] > 0
    assert values["arena_disk_fault",] == 0

    served.signal(signal.SIGTERM)
    assert served.wait() == 0
    lines = [json.loads(line) for line in served.output.splitlines() if line.startswith("{")]
    logged = [line["id"] for line in lines if line.get("event") == "match"]
    assert logged == [match.id for match in served.matches()]
    assert {line["bot"] for line in lines if line.get("event") == "connected"} == {"low", "high"}


@pytest.mark.parametrize(("drain", "void"), [(600, False), (0.1, True)])
def test_sigterm_gives_open_matches_the_stated_time(shell, drain, void):
    toml = f'[server]\ndrain = {drain}\n[pools.handmaiden]\ngame = "handmaiden"\nbank = 600'
    served = shell.serve("--no-house-bots", toml=toml)
    at = ("--server", served.address, "--token", served.enter("ann"))
    shell.start("run", shell.write("waiting.py", WAITING), *at).expect("thinking")
    served.signal(signal.SIGTERM)
    served.expect("Waiting up to")
    if not void:
        shell.write("go", "")
    assert served.wait() == 0
    assert [bool(match.void_reason) for match in served.matches()] == [void]


def test_children_are_restarted_and_none_outlives_a_killed_arena(shell):
    served = shell.serve(toml=DUELS)
    more_matches(served)
    first = served.descendants()
    assert len(first) == 3
    for child in first:
        child.kill()
    eventually(lambda: all_ended(first))

    assert get(f"{served.site}/api/v1/leaderboard?game=handmaiden").json()["rows"]
    more_matches(served)
    second = served.descendants()
    assert len(second) == 3
    served.process.kill()
    eventually(lambda: all_ended(second))


def test_a_second_arena_on_the_same_folder_or_port_is_refused(shell):
    served = shell.serve("--no-house-bots")
    serve = ("serve", "--http-port", 0, "--no-house-bots")
    assert "another arena is using" in shell.refused(*serve, "--data", "data", "--port", 0)
    assert "the port is in use" in shell.refused(*serve, "--data", "other", "--port", served.port)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's file sizes")
def test_a_full_disk_stops_new_matches_says_so_and_loses_nothing(shell):
    served = shell.serve(toml=DUELS)
    more_matches(served)
    process = psutil.Process(served.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (20_000, usual[1]))
    served.expect("the disk is full or failing .*; no match starts until there is room")
    stuck = served.matches()
    with served.client() as client:
        reply = client.accounts.GetArena(GetArenaRequest())
    assert "the disk is full" in reply.ladder_stopped
    assert "cannot store this" in shell.refused("register", "ann", "--server", served.address)
    assert served.matches() == stuck

    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    more_matches(served)
    assert not any(match.void_reason for match in served.matches())
    assert "Traceback" not in served.output
    with closing(sqlite3.connect(served.data / "arena.db")) as db:
        assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
