"""Other languages and called bots, through the commands."""

import signal
from importlib.resources import files

import pytest
from grpc_tools import protoc

from arena.cli.commands.enter.run import ListenOptions
from engine import InputError
from tests.private_ca import issue
from tests.processes import all_ended, held_port
from tests.programs import PYTHON, ROOT
from tests.waiting import eventually

LOWEST = f"stdio:{PYTHON} '{ROOT / 'examples' / 'stdio' / 'lowest.py'}'"


def test_the_proto_files_compile_alone_and_have_the_options_of_go_and_java(shell, arena, ask):
    written = [shell.folder / path for path in ask("proto", "out")["files"]]
    assert {path.name for path in written} == {p.name for p in ROOT.glob("proto/arena/v1/*.proto")}
    includes = [f"-I{shell.folder / 'out'}", f"-I{files('grpc_tools') / '_proto'}"]
    assert not protoc.main(["protoc", *includes, f"-o{shell.folder}/set", *map(str, written)])
    for path in written:
        assert "option go_package" in path.read_text("utf-8")
        assert "option java_package" in path.read_text("utf-8")
    assert "cannot write" in arena("proto", "set", code=2).err


def test_a_failed_check_exits_1_and_says_how_to_mend_it(shell):
    shell.write("bot.py", "for line in open(0): print('hello')")
    done = shell.run("check", f"stdio:{PYTHON} bot.py", "--game", "farmer-henry", code=1)
    assert "failed   plays every kind of turn" in done.stdout
    assert "To mend it: Answer with one of the turn's `legal` moves" in done.stdout


@pytest.mark.long
def test_a_bot_that_listens_with_no_token_serves_local_play_and_checks(shell):
    bot = shell.start("run", LOWEST, "--listen", 0, "--matches-at-once", 2)
    address = bot.expect(r"Listening at (\S+)\. With no token")[1]
    match = shell.json("play", address, address, "--game", "handmaiden", "--deals", 2)
    assert (match["status"], [e["forfeits"] for e in match["entrants"]]) == ("finished", [0, 0])
    report = shell.json("check", address, "--game", "farmer-henry")
    assert {check["verdict"] for check in report["checks"]} == {"passed"}
    started = bot.descendants()
    bot.signal(signal.SIGKILL)
    eventually(lambda: all_ended(started))


def test_a_bot_is_submitted_with_an_endpoint_and_called_over_tls(shell, arena, ask):
    files = issue(shell.folder / "data", "localhost")
    settings = '[endpoints]\nallow = ["127.0.0.1", "::1"]\nca = "ca.crt"'
    served = shell.serve("--no-house-bots", toml=settings)
    arena("register", "ada", "--server", served.address)
    with held_port() as port:
        endpoint = f"grpcs://localhost:{port}"
        told = arena("submit", "far", "--game", "handmaiden", "--endpoint", endpoint).out
        command = next(line for line in told.splitlines() if "arena run" in line)
        fill = {"bot.py": "low", "CERT.pem": files.cert, "KEY.pem": files.key}
        bot = shell.start(*(fill.get(word, word) for word in command.split()[1:]))
        bot.expect("Trial passed")
    [listed] = ask("bots")
    assert (listed["endpoint"], listed["online"]) == (endpoint, True)
    bot.signal(signal.SIGINT)
    assert bot.wait() == 0


def test_a_program_does_not_outlive_a_killed_arena_run(shell):
    shell.write("stubborn.py", "import time\nprint('started', flush=True)\ntime.sleep(600)")
    with held_port() as port:
        server = ("--server", f"127.0.0.1:{port}", "--token", "t")
        run = shell.start("run", f"cmd:{PYTHON} stubborn.py", *server)
        run.expect("started")
    started = run.descendants()
    run.signal(signal.SIGKILL)
    eventually(lambda: all_ended(started))


@pytest.mark.parametrize(
    ("listen", "more", "words"),
    [
        ("seven", {}, "is not PORT or HOST:PORT"),
        ("70000", {}, "is not PORT or HOST:PORT"),
        ("0.0.0.0:7000", {"insecure": True}, "give the token"),
        ("[::]:7000", {"token": "t"}, "--cert and --key, or --insecure"),
        ("7000", {"cert": "c"}, "go together"),
        ("7000", {"token": "two words"}, "not a token"),
    ],
)
def test_a_bot_listens_beyond_loopback_only_with_a_token_and_tls(listen, more, words):
    options = {key: value for key, value in more.items() if key != "token"}
    with pytest.raises(InputError, match=words):
        ListenOptions(listen, **options).settings(more.get("token"))
