"""A bot that plays outside the sandbox plays inside. A fault of the machine's is nobody's 0."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from arena import lab
from arena.marking import matches
from arena.processes.programs import MachineFault
from arena.processes.sandbox import MB, Isolation, Sandbox, SandboxLimits
from arena.sandboxed.languages import fit_for
from arena.sandboxed.launch import Launch
from engine import InputError
from tests.marking.playing import USUAL, played
from tests.programs import need

QUICK = ("--game", "handmaiden", "--out", "marks", "--players", 2, "--deals", 2, "--jobs", 1)
FIRST = "export const move = (turn) => turn.legal[0]"
RECORDING = """
from arena.sdk import Bot

class Recording(Bot):
    def move(self, turn):
        if turn.deal == 0 and not turn.refusal and turn.events == turn.history:
            return "no move"
        turn.time_left = 0
        return self.tell(turn) or turn.legal[0]

    def on_deal_end(self, result):
        self.tell(result)

    def tell(self, value):
        import dataclasses, zlib
        fields = dataclasses.fields(value)
        text = repr([getattr(value, f.name) for f in fields if f.name not in ("match", "players")])
        print(zlib.crc32(text.encode()))
"""


@pytest.mark.parametrize(
    "line",
    [
        "import getpass; getpass.getuser()",
        "import pwd; pwd.getpwuid(os.getuid())",
        "import socket; socket.gethostbyname('localhost')",
        "quit, exit, help",
        "from arena.lab import play",
        "from arena.sdk import webhook_app; webhook_app(B)",
        "assert os.system('python -c pass') == 0",
    ],
)
def test_what_it_has_outside_is_there(folder, bot, line):
    assert played(folder, {"bot.py": bot(start=line)})[0] == ""


@pytest.mark.parametrize("name", ["bot.py", "mybot/bot.py"])
def test_a_spawned_process_can_run_the_bots_own_function(folder, bot, name):
    start = "assert multiprocessing.get_context('spawn').Pool(1).apply(twice, [2]) == 4"
    code = "import multiprocessing\ndef twice(n): return 2 * n\n" + bot(start=start)
    code = "from . import util\n" * ("/" in name) + code
    assert played(folder, {name: code, "mybot/util.py": ""}, Launch(name))[0] == ""


def test_memory_that_processes_share_counts_once(folder, bot):
    sandbox = Sandbox(Isolation.BUBBLEWRAP, SandboxLimits(memory=128 * MB))
    pool = "self.pool = multiprocessing.get_context('fork').Pool(4); self.pool.map({}, [0.3] * 4)"
    head = "import multiprocessing, time\ntable = b'x' * (40 << 20)\n"
    head += "def copy(_): own = bytearray(table); time.sleep(5)\n"
    shared, copied = (head + bot(start=pool.format(task)) for task in ("time.sleep", "copy"))
    assert played(folder, {"bot.py": shared}, sandbox=sandbox)[0] == ""
    assert "more than 128 MB" in played(folder, {"bot.py": copied}, sandbox=sandbox)[0]


def test_a_python_bot_is_handed_the_same_values_as_outside(folder, capsys):
    _, output, record = played(folder, {"bot.py": RECORDING}, deals=2)
    job = matches.MarkingJob("k", 1, "s", record.terms, (), folder, Launch(), USUAL)
    lineup = lab.entries.entries([folder / "bot.py", "low"])
    zeros = ("0" * 64,) * 2
    lab.playing.JobRunner().run(
        lab.playing.MatchJob("k", lineup, job.terms, job.secret("cards"), zeros)
    )
    assert output.log.split() == capsys.readouterr().out.split() != []


@pytest.mark.parametrize(
    ("launch", "code"),
    [
        (Launch("bot.py"), None),
        (
            Launch(script="bot.py"),
            "import json, sys\nfor t in sys.stdin: print(json.loads(t)['legal'][0], '# why')",
        ),
        (
            Launch(javascript="bot.mjs"),
            "export function move(turn) { turn.note = 'why'; return turn.legal[0] }",
        ),
    ],
    ids=["class", "stdio", "javascript"],
)
def test_its_notes_are_kept(folder, bot, launch, code):
    need(not launch.javascript or shutil.which("node"), "install Node.js")
    incidents, _, record = played(folder, {str(launch): code or bot("turn.note = 'why'")}, launch)
    assert (incidents, {(note.entrant, note.text) for note in record.notes}) == ("", {(0, "why")})


@pytest.mark.parametrize("skips", [False, True])
def test_javascript_skips_forced_moves_only_if_it_asks_and_outlives_an_error(folder, skips):
    need(shutil.which("node"), "install Node.js")
    code = f"""export const skipForcedMoves = {str(skips).lower()}; let turns = 0;
        export function move(turn) {{
          if (!turns++) null.field;
          if (turn.legal.length === 1) console.log("forced");
          return turn.legal[0];
        }}"""
    incidents, output, _ = played(folder, {"b.mjs": code}, Launch(javascript="b.mjs"), deals=3)
    assert incidents.count("TypeError at b.mjs:3") == 1
    assert ("forced" in output.log) is not skips


@pytest.mark.slow
def test_node_in_a_home_folder_with_libraries_of_its_own_plays(shell, folder):
    """As from conda. Here `node` is a script, and the real one needs a library beside it."""
    need(shutil.which("node") and shutil.which("gcc"), "install Node.js and gcc")
    home, node = shell.folder / "conda", shutil.which("node")
    shell.write("conda/lib/lib.c", "int execv(); int run(char **a) { return execv(a[0], a); }")
    shell.write(
        "conda/bin/main.c",
        f'int run(); int main(int n, char **a) {{ *a = "{node}"; return run(a); }}',
    )
    for command in (
        "gcc -w -shared -fPIC -o lib/libnode.so lib/lib.c",
        "gcc -w -o bin/real bin/main.c -Llib -lnode -Wl,-rpath,$ORIGIN/../lib",
    ):
        subprocess.run(command.split(), cwd=home, check=True)
    shell.write("conda/shims/node", f"#!/bin/sh\necho {home}/bin/real")
    (home / "shims/node").chmod(0o755)
    shell.write("in/ada/bot.js", FIRST)
    path = {"PATH": f"{home}/shims:{os.environ['PATH']}"}
    done = shell.run("mark", "in", *QUICK, "--baseline", "low", "--json", env=path)
    assert '"problem": null' in done.stdout


@pytest.mark.parametrize(
    ("files", "launch"),
    [
        ({}, Launch(javascript="bot.js")),
        ({}, Launch(command="cd src && DEBUG=0 node bot.js")),
        ({"run": "#!/bin/sh\nexec node bot.js"}, Launch(command="./run")),
        ({"run": "#!/usr/bin/env node\n"}, Launch(command="./run")),
    ],
)
def test_a_language_that_does_not_work_is_the_machines_fault(folder, tmp_path, files, launch):
    (tools := tmp_path / "tools").mkdir()
    (tools / "node").write_text("#!/bin/sh\necho libnode.so is missing >&2; exit 127")
    (tools / "node").chmod(0o755)
    sandbox = Sandbox(Isolation.BUBBLEWRAP, allowed=(str(tools),))
    with pytest.raises(MachineFault, match=r"node is needed.*libnode.so is missing.*--allow"):
        played(folder, files, launch, sandbox)


def test_a_slip_in_a_command_is_the_students_own(folder):
    assert "a program was not found" in played(folder, {}, Launch(command="pyhton bot.py"))[0]


def test_a_missing_compiler_stops_the_marking_before_anyone_is_marked(shell, folder):
    shell.write("tools/g++", "#!/bin/sh\nexit 127")
    (shell.folder / "tools/g++").chmod(0o755)
    shell.write("in/ada/bot.toml", 'build = "g++ -o bot bot.cpp"\nrun = "./bot"')
    said = shell.refused(
        "mark", "in", *QUICK, "--baseline", "low", "--allow", shell.folder / "tools"
    )
    assert '"ada" cannot be marked here: g++ is needed' in said
    assert not (shell.folder / "marks/marks.csv").exists()


def test_a_sandbox_that_fails_in_the_middle_of_a_marking_stops_it(folder, bot, monkeypatch):
    own = replace(
        USUAL, limits=SandboxLimits(processes=99)
    )  # so that no warm Python is there from another test
    fit_for(own, folder, Launch("bot.py"))
    (broken := folder.parent / "bwrap").write_text("#!/bin/sh\necho No space left >&2; exit 1")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder.parent))
    with pytest.raises(MachineFault, match="did not start: No space left"):
        played(folder, {"bot.py": bot()}, sandbox=own)


@pytest.mark.skipif(sys.platform != "linux", reason="AppArmor is Linux's")
@pytest.mark.parametrize(
    "said",
    [
        "setting up uid map: Permission denied",
        "loopback: Failed RTM_NEWADDR: Operation not permitted",
    ],
)
def test_apparmor_is_named_with_its_cure(shell, bot, said):
    shell.write("bin/bwrap", f"#!/bin/sh\necho 'bwrap: {said}' >&2; exit 1")
    (shell.folder / "bin/bwrap").chmod(0o755)
    shell.write("in/ada.py", bot())
    refusal = shell.refused("mark", "in", *QUICK, env={"PATH": str(shell.folder / "bin")})
    assert "/etc/apparmor.d/bwrap" in refusal
    assert "install bubblewrap" not in refusal.lower()


@pytest.mark.parametrize("method", ["move", "on_match_end"])
def test_a_hung_opponent_stops_the_marking(folder, bot, monkeypatch, method):
    monkeypatch.setattr(matches, "READY_TIME", 0.2)
    (rival := folder.parent / "stuck.py").write_text(f"{bot()}    def {method}(*_): time.sleep(20)")
    with pytest.raises(InputError, match=r'the opponent "stuck" failed.*It hung'):
        played(folder, {"bot.py": bot()}, seconds=0.5, opponent=rival)
