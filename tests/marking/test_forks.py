"""A sandbox that is forked from a warm Python is as tight, and as new, as one that is started."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from arena.processes import sandbox
from arena.processes.sandbox import Sandbox
from arena.processes.warm import Fork
from arena.sandboxed.bots import sandboxed_bot
from arena.sandboxed.launch import Launch
from arena.sdk import MatchInfo
from engine import find_game
from tests.marking.playing import PYTHON_BOT, SMALL, played

LOOKING = """
import ctypes, json, os, resource, socket, sys
def works(action, *arguments):
    try:
        return action(*arguments) != -1
    except OSError:
        return False
status = dict(line.split(":") for line in open("/proc/self/status"))
rights = "CapInh CapPrm CapEff CapAmb NoNewPrivs Seccomp SigIgn SigBlk Umask".split()
mounts = [line.split() for line in open("/proc/self/mounts") if "devpts" not in line]
server = socket.create_server(("localhost", 0))
sys.stdout.reconfigure(encoding="utf-8")
print(json.dumps({
    "is_forked": "arena.processes.forking" in sys.modules,
    "rights": [status[name] for name in rights],
    "is_root": os.getuid() == 0,
    "limits": [resource.getrlimit(number) for number in range(16)],
    "killed_first": open("/proc/self/oom_score_adj").read(),
    "processes": sorted(filter(str.isdigit, os.listdir("/proc")))[:-1],
    "open": sorted(os.listdir("/proc/self/fd")),
    "writable": sorted({m[1] for m in mounts if os.path.isdir(m[1]) and os.access(m[1], os.W_OK)}),
    "sizes": [os.statvfs(path).f_blocks for path in ("/work", "/tmp", "/dev/shm")],
    "files": [sorted(os.listdir(path)) for path in (".", "/dev", "/etc", "/packages")],
    "variables": {key: value for key, value in os.environ.items() if key != "OLDPWD"},
    "path": sys.path,
    "network": [socket.gethostname(), socket.if_nameindex()],
    "localhost": works(socket.create_connection, server.getsockname()),
    "terminal": works(open, "/dev/tty"),
    "namespace": works(ctypes.CDLL(None).unshare, 0x10000000),
    "unmount": works(ctypes.CDLL(None).umount2, b"/proc", 2),
}))
"""
LEAVING = """
import ctypes, os, socket, subprocess
import arena.sdk
notes = ["note", "/tmp/note", "/dev/shm/note"]
found = [path for path in notes if os.path.exists(path)]
found += ["memory"] * hasattr(arena.sdk, "note") + ["variable"] * ("NOTE" in os.environ)
found += ["queue"] * (ctypes.CDLL(None).mq_open(b"/note", os.O_CREAT | os.O_EXCL, 0o600, None) < 0)
found += open("/proc/net/tcp").readlines()[1:]
processes = sorted(filter(str.isdigit, os.listdir("/proc")))
print(found, os.ttyname(os.openpty()[1]), os.getpid(), processes)
for path in notes:
    open(path, "w").close()
arena.sdk.note = os.environ["NOTE"] = "seen"
server = socket.create_server(("localhost", 4321))
socket.create_connection(server.getsockname()).close()
subprocess.Popen(["sleep", "20"], start_new_session=True, pass_fds=[server.fileno()])
"""


@pytest.fixture
def log_of(folder, bot, monkeypatch):
    monkeypatch.setattr(sandbox, "_warm", {})  # an earlier test's Python may be just ending
    if not SMALL._can_fork():
        pytest.skip("this machine starts every sandbox afresh")
    return lambda code: played(folder, {"bot.py": code + bot()}, sandbox=SMALL)[1].log


def test_a_fork_has_the_same_rights_and_sights_as_a_started_sandbox(log_of, monkeypatch):
    forked = json.loads(log_of(LOOKING))
    monkeypatch.setattr(Sandbox, "_can_fork", lambda _: False)
    started = json.loads(log_of(LOOKING))
    assert (forked.pop("is_forked"), started.pop("is_forked")) == (True, False)
    assert forked == started
    assert forked["writable"] == ["/dev/shm", "/tmp", "/work"]


def test_nothing_that_one_match_leaves_reaches_the_next(log_of):
    first = log_of(LEAVING)
    assert first.startswith("[] ")
    assert log_of(LEAVING) == first


def test_the_first_process_of_a_fork_cannot_be_looked_into(log_of):
    code = "import os\nprint([os.access(f'/proc/1/{name}', os.R_OK) for name in ('mem', 'fd')])\n"
    assert log_of(code) == "[False, False]\n"


def test_the_warm_python_ends_when_it_is_idle_and_another_follows(log_of):
    log_of("")
    [python] = sandbox._warm.values()
    python.process.wait(60)
    assert json.loads(log_of(LOOKING))["is_forked"]


def test_a_fork_that_cannot_make_its_sandbox_gives_way_to_bubblewrap(log_of, monkeypatch):
    def spoilt(python, folder, cgroup, plan, group):
        return Fork(python, folder, cgroup, plan | {"disks": {"/missing": 1}}, group)

    monkeypatch.setattr(sandbox, "Fork", spoilt)
    assert not json.loads(log_of(LOOKING))["is_forked"]


def test_two_forks_at_once_share_nothing(log_of, folder, bot):
    alone = log_of(LEAVING)
    match = MatchInfo("m", find_game("handmaiden").setup(2), 1, 1, 0, False)
    with closing(sandboxed_bot(SMALL, folder, PYTHON_BOT)) as rival:
        rival.on_match_start(match)
        assert log_of(LEAVING) == alone


def test_a_link_cannot_start_it_in_the_folder_outside(folder, bot):
    (folder / "link").symlink_to("/proc/self/cwd")
    files = {"bot.py": "import os\nprint(os.getcwd())\n" + bot()}
    assert played(folder, files, Launch("link/bot.py"))[1].log == "/work\n"


def test_an_allowed_folder_in_tmp_is_not_hidden_by_the_new_one(folder, bot):
    with TemporaryDirectory(dir="/tmp") as tools:
        Path(tools).chmod(0o755)
        Path(tools, "tool").touch()
        files = {"bot.py": f"import os\nprint(os.listdir({tools!r}))\n" + bot()}
        output = played(folder, files, sandbox=replace(SMALL, allowed=(tools,)))[1]
    assert output.log == "['tool']\n"
