"""What a hand-in can and cannot do, tried on marker files and a listener of the test's own."""

import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from arena.processes.confined import LOG_LIMIT
from arena.processes.sandbox import Isolation, Sandbox
from arena.sandboxed.entrants import stage_entrants
from arena.sdk.loading.sources import Source
from tests.marking.playing import SMALL, played

TRYING = """
import importlib, mmap, os, socket, tempfile
def works(action):
    try:
        return action() is not False
    except (OSError, ImportError):
        return False
print([name for name, action in dict({}).items() if works(action)])
"""


@pytest.fixture
def play(folder):
    def play(code, sandbox=SMALL, seconds=30):
        return played(folder, {"bot.py": code}, sandbox=sandbox, seconds=seconds)[:2]

    return play


@pytest.mark.parametrize("own_user", [False, True], ids=["as usual", "in a user namespace"])
def test_it_has_its_own_folder_and_nothing_else(play, bot, folder, monkeypatch, own_user):
    """Even root stays itself, as other users do, if it allows a folder that only it can read."""
    (private := folder.parent / "tools").mkdir(mode=0o700)
    sandbox = replace(SMALL, allowed=(str(private),) * own_user)
    (marker := folder.parent / "classmate.py").write_text("marker")
    (folder / "own.json").write_text("{}")
    monkeypatch.setenv("MARKER", "marker")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = TRYING.format(f"""
            read_own=lambda: open("own.json"),
            kept=lambda: open("note"),
            write_own=lambda: open("note", "w"),
            classmate=lambda: open({str(marker)!r}),
            variable=lambda: "MARKER" in os.environ,
            network=lambda: socket.create_connection({listener.getsockname()}),
            package=lambda: importlib.import_module("psutil"),
            fill_disk=lambda: open("big", "wb").write(bytes(3 << 20)),
            fill_tmp=lambda: tempfile.TemporaryFile().write(bytes(3 << 20)),
        """)
        for _ in range(2):
            assert play(code + bot(), sandbox)[1].log == "['read_own', 'write_own']\n"
        unconfined = play(code + bot(), Sandbox(Isolation.NONE, SMALL.limits))[1].log.split("'")
    assert {"classmate", "variable", "network", "package", "fill_disk"} < set(unconfined)
    assert not (folder / "note").exists()


def test_it_can_hold_no_memory_that_its_limit_would_miss(play, bot):
    code = "import ctypes\nc = ctypes.CDLL(None)" + TRYING.format("""
        memfd=lambda: os.memfd_create("small"),
        system_v=lambda: c.shmctl(c.shmget(0, 4096, 0o600), 0, None) == 0,
        reserve=lambda: mmap.mmap(-1, 300 << 20, mmap.MAP_PRIVATE),
        small=lambda: mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE),
    """)
    assert play(code + bot())[1].log == "['small']\n"
    unconfined = play(code + bot(), Sandbox(Isolation.NONE))[1].log
    assert unconfined == "['memfd', 'system_v', 'reserve', 'small']\n"


def test_the_kernel_itself_caps_its_processes_even_for_root(folder):
    """Nothing polls here. The cap is twice the limit of 12, and the hog stops by itself at 40."""
    hog = "for n in $(seq 40); do sleep 20 >/dev/null 2>&1 & echo $n; done"
    with SMALL.start(["/bin/sh", "-c", hog], folder, "hog", ".") as process:
        started = process.stdout.read().split()
    assert 12 < len(started) < 24


def test_it_reads_private_files_and_its_own_pipes_but_makes_no_namespace(folder):
    (folder / "deep").mkdir(mode=0o700)
    (folder / "deep/own").touch(mode=0o600)
    script = "cat deep/own /dev/stdin >/dev/stdout; unshare --user true || echo refused"
    with SMALL.start(["/bin/sh", "-c", script], folder, "reader", ".") as process:
        assert process.communicate(b"heard\n")[0] == b"\nheard\nrefused\n"


def test_a_package_can_be_allowed(play, bot):
    sandbox = Sandbox(Isolation.BUBBLEWRAP, allowed=("Jinja2",))
    assert play("import markupsafe\n" + bot(), sandbox)[0] == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hog = b'x' * (100 << 20); time.sleep(20)", "used more than 64 MB of memory"),
        ("os.system('sleep 20 & ' * 16 + 'wait')", "started more than 12 processes"),
        ("os._exit(7)", "ended with exit code 7"),
        ("1 / 0", "ZeroDivisionError at bot.py:7"),
    ],
    ids=["memory", "processes", "exit", "exception"],
)
def test_a_hog_or_a_crash_forfeits_with_its_true_cause(play, bot, line, cause):
    assert cause in play(bot(line))[0]


@pytest.mark.parametrize("line", ["while True: pass", "time.sleep(60)"])
def test_a_bot_that_spins_or_sleeps_runs_out_of_time(play, bot, line):
    incidents, output = play(bot(line), seconds=0.2)
    assert "It had not moved" in incidents
    assert "/packages/arena" not in output.log


def test_a_traceback_can_be_stored_whatever_it_holds(play, bot):
    [traceback] = play(bot("raise ValueError(chr(0xD800))"))[1].tracebacks
    assert traceback.encode().endswith(b"ValueError: ?\n")


def test_a_log_is_capped(play, bot):
    incidents, output = play(bot(start="print('first', 'x' * 10**6, 'last')"))
    assert (incidents, output.log[:5], output.log[-5:]) == ("", "first", "last\n")
    assert len(output.log) < LOG_LIMIT + 100


def test_time_spent_waiting_for_a_core_is_not_charged(play, bot):
    """The move takes a second, but the bot has only a quarter of a core."""
    core = min(os.sched_getaffinity(0))
    rival = (
        f"import os, time; os.sched_setaffinity(0, [{core}])\nwhile time.process_time() < 5: pass"
    )
    start = f"os.sched_setaffinity(0, [{core}]); self.until = None"
    wait = ("self.until = self.until or time.time() + 1", "while time.time() < self.until: pass")
    rivals = [
        subprocess.Popen([sys.executable, "-S", "-c", rival], start_new_session=True)
        for _ in range(3)
    ]
    try:
        assert play(bot(*wait, start=start), seconds=0.7)[0] == ""
    finally:
        for process in rivals:
            process.kill()
            process.wait()


def test_a_tournament_entrant_gets_only_its_own_files(tmp_path, folder):
    for name in ("loose/a.py", "loose/b.py", "own/bot.py", "own/weights.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    runs = {"a": "loose/a.py", "b": "stdio:python3 loose/b.py", "c": "own/bot.py", "low": "low"}
    sources = {name: Source.parse(run, tmp_path) for name, run in runs.items()}
    staged = stage_entrants(sources, SMALL, folder, [])
    assert {
        name: sorted(path.name for path in entrant.folder.rglob("*.*"))
        for name, entrant in staged.items()
    } == {"a": ["a.py"], "b": ["b.py"], "c": ["bot.py", "weights.json"]}


def test_a_hash_covers_the_files_that_a_bot_uses_and_not_its_log(folder):
    (folder / "bot.py").write_text("from plans import plan\nopen('log.txt', 'w')")
    (folder / "plans").mkdir()
    (folder / "plans/plan.py").write_text("open('weights.json')")
    source, hashes = Source.parse("bot.py", folder), []
    for name in ("weights.json", "log.txt", "classmate.py", "plans/plan.py"):
        hashes.append(source.file_hash())
        (folder / name).write_text("changed")
    assert hashes[0] != hashes[1] == hashes[2] == hashes[3] != source.file_hash()
