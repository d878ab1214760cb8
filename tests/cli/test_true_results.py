"""Commands say what is true, and exit with an error when there is no result."""

import json
import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from arena.client import logins
from arena.files import json_values
from arena.protocol.network.channels import Address
from engine import InputError
from tests.processes import Shell
from tests.waiting import eventually

TOML = '[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\ndeals = 2\nmove_time = 600'
CUP = 'name = "Cup"\ngame = "handmaiden"\nformat = "round-robin"\nseats = 2\ndeals = 1\n'
BOT = "from arena.sdk import Bot\nclass B(Bot):\n    def move(self, turn): return turn.legal[0]\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Shell(tmp_path_factory.mktemp("arena")) as shell:
        yield shell.serve("--no-house-bots", toml=TOML)


def cup(*entrants, more=""):
    Path("cup.toml").write_text(f"{CUP}{more}entrants = [{', '.join(entrants)}]")
    return "cup.toml"


def test_run_plays_as_the_bot_that_it_is_or_asks(served, arena, monkeypatch, tmp_path):
    def plays_as(folder):
        monkeypatch.chdir(tmp_path / folder)
        return logins.saved_bot(Address.parse(served.address), None, None, "bot.py").name

    arena("register", "one", "--server", served.address)
    for name in ("alpha", "beta"):
        arena("new", name)
    arena("submit", "beta", "--game", "handmaiden")
    with pytest.raises(InputError, match="say which bot"):
        plays_as("alpha")
    arena("submit", "alpha", "--game", "handmaiden")
    assert [plays_as(name) for name in ("alpha", "beta")] == ["alpha", "beta"]
    arena("register", "two", "--server", served.address)
    assert '--name "alpha"' in arena("run", "bot.py", code=2).err


@pytest.mark.long
def test_a_broken_release_is_rolled_back_and_run_takes_the_earlier_token(served, arena, shell):
    arena("register", "ada", "--server", served.address)
    arena("submit", "steady", "--game", "handmaiden")
    first = shell.start("run", "low")
    first.expect("Trial passed")
    assert "Version 1 keeps its place" in arena("submit", "steady", "--game", "handmaiden").out
    assert "1, next 2" in arena("bots").out
    shell.start("run", "low").expect("Trial passed")
    first.expect("version 1 has been replaced")

    assert "back at version 1" in arena("rollback", "steady").out
    shell.start("run", "low").expect(r"Connected as steady\W+version 1")
    [bot] = json.loads(arena("bots", "--json").out)
    assert (bot["version"], bot["status"]) == (1, "waiting_for_opponents")


def test_replacing_the_token_of_a_bot_in_a_match_warns_first(served, arena, shell):
    arena("register", "bo", "--server", served.address)
    arena("submit", "thinker", "--game", "handmaiden")
    shell.start("run", shell.write("t.py", BOT.replace("return", "__import__('time').sleep(600);")))
    eventually(lambda: json.loads(arena("bots", "--json").out)[0]["open_matches"])
    assert "A new token cuts it off" in arena("rotate", "thinker").err


@pytest.mark.long
def test_a_duel_of_programs_that_never_start_is_an_error(shell):
    never = f"stdio:{Path(sys.executable).as_posix()} -c pass"
    # With this seed, one deal is over before the program's turn, and so is not forfeited.
    terms = "--game", "handmaiden", "--seed", "8e40ff04"
    assert "made no move" in shell.refused("duel", never, never, *terms)


def test_a_void_match_is_an_error(shell):
    bot = shell.write("b.py", BOT + "    def on_match_start(self, match): raise KeyError")
    assert "the match is void" in shell.run("play", bot, "low", "--game=handmaiden", code=2).stderr


@pytest.mark.parametrize(
    ("entrant", "words"),
    [
        ('{bot = "a", run = "missing.py"}', "cannot read"),
        ('"cuonter"', "did you mean counter"),
        ("""{bot = "a", run = "stdio:node 'bot.js"}""", "no closing quotation"),
        ('{bot = "a", run = "cmd:no-such-program"}', "there is no such program"),
    ],
)
def test_a_preview_refuses_an_entrant_that_could_not_start(arena, entrant, words):
    assert words in arena("tournament", "preview", cup('"low"', entrant), code=2).err


def test_a_preview_refuses_a_name_that_the_arena_would(served, arena):
    served.enter("taken")
    for entrant in ('{bot = "taken", run = "high"}', '"nobody"'):
        file = cup('"low"', entrant)
        refusals = [
            arena("tournament", command, file, "--data", served.data, code=2).err
            for command in ("preview", "run")
        ]
        assert refusals[0] == refusals[1]


def test_a_preview_shows_the_start_time_and_makes_no_folder(arena):
    file = cup('"low"', '"high"', more="starts_at = 2999-06-15T12:00:00Z\n")
    assert "It starts at 2999-06-1" in arena("tournament", "preview", file, "--data", "new").out
    assert not Path("new").exists()


@pytest.mark.parametrize("item", ["[],", "{},", "1,"])
@pytest.mark.parametrize("start", ["[", "[\n", '{"deals": ['])
def test_verify_refuses_a_value_of_too_many_items_before_it_is_parsed(arena, start, item):
    most = json_values.ITEM_LIMIT if item == "1," else json_values.NESTED_LIMIT
    Path("big.json").write_text(start + item * (most + 1))
    assert "too large; the limit is 10,000,000 items" in arena("verify", "big.json", code=2).err


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_a_backup_is_as_private_as_the_data(served, arena):
    arena("backup", "copy", "--data", served.data)
    for path in (Path("copy"), *Path("copy").iterdir()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


def test_every_read_only_command_works_on_a_stopped_arenas_folder(arena):
    release = Path(__file__).parents[1] / "compatibility" / "releases" / "0.1.0"
    shutil.copytree(release / "data", "d")
    for words, shown in {
        "admin log": "close",
        "admin owners": "ada",
        "admin collusion --game handmaiden": "No pair stands out",
        "incidents first": "first",
        "leaderboard --game handmaiden --season 1": "season 1",
        "seasons --game handmaiden": "Closed",
        "history first --game handmaiden": "Version",
        "tournament list": "Entrants",
    }.items():
        assert shown in arena(*words.split(), "--data", "d").out, words
    assert not Path("d/admin-token").exists()
