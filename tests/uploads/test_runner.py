"""Real runners, with real sandboxes, as an organiser starts them."""

import errno
import io
import os
import re
import shutil
import signal
import zipfile

import pytest

from arena.marking.intake import preparing
from arena.processes.confined import CappedLog
from arena.processes.sandbox import Isolation, Sandbox
from arena.v1 import uploads_pb2 as pb
from tests.processes import Served, all_ended, held_port
from tests.programs import need_bubblewrap
from tests.uploads.runners import (
    BOT,
    SETTINGS,
    STEADY,
    assert_no_forfeits,
    plays_on,
    rated,
    start_runner,
    upload,
)
from tests.waiting import eventually

pytestmark = pytest.mark.long

RULES = """import os
from engine import Choice, Rules
open({ran!r}, "a").write(f"{{os.getpid()}} ") if os.path.exists({ran!r}) else None
class Count(Rules):
    name, seats, open_information = "count", range(2, 3), True
    options = (Choice("last", ("3", "5"), "5", "Whoever says it wins."),)
    def __init__(self, players, options, dice):
        self.last, self.said, self.to_move, self.legal = int(options["last"]), 0, 0, ["up"]
    def apply(self, seat, move):
        self.said, self.to_move = self.said + 1, 1 - seat
        if self.said == self.last:
            self.finish((1, 2) if seat == 0 else (2, 1))
    def observe(self, seat):
        return self.said
"""


@pytest.fixture(autouse=True)
def _sandbox():
    need_bubblewrap()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def report(served, name, token):
    with served.client(token) as client:
        return client.uploads.GetUpload(pb.GetUploadRequest(bot=name))


def own_runner(served):
    """The first, since one that it has just forked still has its command."""
    return served.descendants("arena.runner.running")[0]


def test_an_upload_reaches_the_leaderboard_and_outlives_the_runner_and_the_arena(shell):
    flags = "--run-uploads", "--jobs", 1, "--no-house-bots"
    with held_port() as port:
        served = shell.serve(*flags, toml=SETTINGS, port=port)
        ada = upload(served, "ada")
        upload(served, "bob")
        plays_on(served)
        board = shell.json("leaderboard", "--server", served.address, "--pool", "duel")
        assert "ada" in str(board)
        own = "--server", served.address, "--token", ada
        eventually(lambda: "thinking" in shell.run("logs", "ada", *own).stdout)

        runner = own_runner(served)
        sandboxes = eventually(lambda: (found := runner.children(True))[2:] and found)
        runner.kill()
        served.expect("the runner ended")
        eventually(lambda: all_ended(sandboxes))
        plays_on(served)

        runner = own_runner(served)
        served.process.kill()
        eventually(lambda: all_ended([runner]))
        plays_on(served := shell.serve(*flags, port=port))
    assert_no_forfeits(served)


def test_a_revoked_runner_ends_and_costs_no_forfeit(shell):
    served = shell.serve("--no-house-bots", toml=SETTINGS)
    runner = start_runner(shell, served, "lab", "--jobs", 1)
    for name in ("ada", "bob"):
        upload(served, name)
    plays_on(served)
    shell.run("admin", "staff", "revoke", "lab", "--data", "data")
    served.expect("runner lab has gone")
    assert runner.wait() == 2
    assert "revoked" in runner.output
    assert_no_forfeits(served)


def test_two_runners_share_the_work_and_one_that_stalls_costs_no_forfeit(shell):
    served = shell.serve("--no-house-bots", toml=SETTINGS)
    first = start_runner(shell, served, "first", "--jobs", 1)
    second = start_runner(shell, served, "second", "--jobs", 1, server=served.site)
    for name in ("ada", "bob"):
        upload(served, name)
    plays_on(served)
    eventually(lambda: all(runner.descendants()[2:] for runner in (first, second)))
    first.signal(signal.SIGSTOP)
    served.expect("runner first has gone")
    plays_on(served)
    first.signal(signal.SIGCONT)
    second.signal(signal.SIGTERM)
    second.wait()
    plays_on(served)
    assert_no_forfeits(served)
    for server in (served.address, served.site):
        wrong = shell.refused("runner", "--server", server, "--token", served.admin_token)
        assert "this needs a runner's token" in wrong


def test_a_bot_sees_nothing_and_ending_its_own_sandbox_is_its_own_loss(shell):
    served = shell.serve("--no-house-bots", toml=SETTINGS)
    start_runner(shell, served, "lab", "--jobs", 1, env={"ARENA_TOKEN": "secret"})
    looks = f"""assert "secret" not in str(os.environ) and not os.path.exists({str(served.data)!r})
        assert not os.path.exists("left") or open("left").read() == turn.match.id
        open("left", "w").write(turn.match.id)"""
    upload(served, "ada", "import os\n" + BOT.format(looks))
    ends = "turn.match.rated and [os.kill(pid, 9) for pid in (os.getppid(), os.getpid()) if pid]"
    upload(served, "bob", "import os\n" + BOT.format(ends))
    match = eventually(lambda: rated(served))[0]
    assert {each.bot: bool(each.forfeits) for each in match.entrants} == {"ada": False, "bob": True}
    assert not any(match.void_reason for match in served.matches())


def test_a_broken_build_is_the_owners_and_a_missing_language_the_organisers(shell):
    missing = next(name for name in ("ghc", "julia", "kotlinc", "bun") if not shutil.which(name))
    served = shell.serve("--no-house-bots", "--run-uploads", toml=SETTINGS)
    toml = 'build = "{}"\nrun = "./bot"'.format
    ada = upload(served, "ada", zipped({"bot.toml": toml("echo oops; false")}), "ada.zip")
    bob = upload(served, "bob", zipped({"bot.toml": toml(f"{missing} bot")}), "bob.zip")
    served.expect(f"runner local cannot play version 1 of .bob.: {missing} is needed")
    assert report(served, "bob", bob).state == pb.UPLOAD_STATE_UNTRIED
    eventually(lambda: report(served, "ada", ada).state == pb.UPLOAD_STATE_FAILED)
    assert report(served, "ada", ada).build_output == "oops"


def test_a_disk_that_fills_as_a_build_comes_out_is_not_the_authors_fault(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(preparing, "unpack", full)
    (folder := tmp_path / "files").mkdir()
    with pytest.raises(OSError, match="No space"):
        preparing.build(folder, "touch bot", ".", Sandbox(Isolation.BUBBLEWRAP), CappedLog())


def test_a_games_file_runs_in_the_sandbox_and_never_in_the_runner(shell):
    ran = shell.folder / shell.write("ran", "")
    shell.write("data/count.py", RULES.format(ran=str(ran)))
    served = shell.serve("--no-house-bots", toml='[pools.duel]\ngame = "count.py"\ndeals = 2')
    runner = start_runner(shell, served, "lab", "--jobs", 1)
    for name in ("ada", "bob"):
        upload(served, name, BOT.format("assert turn.match.setup.start().legal == ['up']"))
    plays_on(served)
    assert_no_forfeits(served)
    assert str(served.process.pid) in (ran_in := ran.read_text().split())
    assert str(runner.process.pid) not in ran_in


def test_an_upload_can_search_a_game_whose_rules_import_packages(shell):
    """One has packages of its own, and the other is only on the path, as an editable one is."""
    shell.write("lib/course.py", "")
    shell.write("data/count.py", "import course, sqlite_utils\n" + RULES.format(ran="none"))
    path = {"PYTHONPATH": str(shell.folder / "lib")}
    toml = '[pools.duel]\ngame = "count.py"\ndeals = 2'
    shell.write("data/arena.toml", toml)
    ports = "--port", 0, "--http-port", 0
    served = shell.start(
        "serve", "--data", "data", *ports, "--no-house-bots", env=path, kind=Served
    )
    served.await_start(shell.folder / "data")
    start_runner(shell, served, "bare", "--jobs", 1)
    ada = upload(served, "ada", BOT.format("next(turn.samples())"))
    eventually(served.matches)
    assert_no_forfeits(served)
    served.expect("runner bare cannot play .*the package .course. is not installed")
    start_runner(shell, served, "lab", "--jobs", 2, env=path)
    eventually(lambda: report(served, "ada", ada).state == pb.UPLOAD_STATE_PASSED)
    assert_no_forfeits(served)


def test_an_author_is_told_what_the_sandbox_lacks(shell):
    reads = f"open({str(shell.folder / shell.write('words.txt', ''))!r}).close()\n"
    shell.write("data/count.py", reads + RULES.format(ran="none"))
    toml = '[pools.duel]\ngame = "count.py"\ndeals = 2'
    served = shell.serve("--no-house-bots", "--run-uploads", toml=toml)
    ada, bob = upload(served, "ada"), upload(served, "bob", "import trueskill\n" + STEADY)

    def log(name, token):
        with served.client(token) as client:
            request = pb.ListLogsRequest(bot=name)
            return eventually(lambda: client.uploads.ListLogs(request).logs)[0].text

    assert re.search("cannot look ahead.*words.txt", log("ada", ada))
    assert "--allow" in log("bob", bob)


def test_a_runner_without_openspiel_plays_none_of_its_games(shell):
    pytest.importorskip("pyspiel")
    shell.write("lib/pyspiel.py", "raise ImportError")
    served = shell.serve("--no-house-bots", toml='[pools.duel]\ngame = "openspiel:tic_tac_toe"')
    start_runner(shell, served, "bare", env={"PYTHONPATH": str(shell.folder / "lib")})
    upload(served, "ada", BOT.format("next(turn.samples())"))
    assert "pip install open-spiel" in served.expect("cannot play.*|ada .* connected")[0]


def test_nothing_starts_without_a_sandbox(shell):
    for words in (("runner", "--server", "localhost:1"), ("serve", "--data", "d", "--run-uploads")):
        assert "no sandbox works" in shell.refused(*words, env={"PATH": str(shell.folder)})


def test_a_sandbox_that_fails_midway_stops_a_tournament_and_costs_no_forfeit(shell):
    """The sandbox's program works for the command itself, and not for its entrants' processes."""
    script = f"""#!/bin/sh
grep -q bot_process /proc/$PPID/cmdline && echo no room >&2 && exit 1
exec {shutil.which("bwrap")} "$@"
"""
    (shell.folder / shell.write("bin/bwrap", script)).chmod(0o755)
    shell.write("ada/bot.py", STEADY)
    entrants = 'entrants = [{ bot = "ada", run = "ada/bot.py" }, "low"]\ndeals = 2'
    cup = shell.write("c.toml", f'name="C"\ngame="handmaiden"\nformat="round-robin"\n{entrants}')
    words = "tournament", "run", cup, "--data", "data", "--sandbox"
    path = {"PATH": f"{shell.folder / 'bin'}:{os.environ['PATH']}"}
    assert "no room. Nobody forfeits" in shell.refused(*words, env=path)
    rows = shell.json(*words)["standings"]
    assert [(row["matches"], row["forfeits"]) for row in rows] == [(1, 0)] * 2
