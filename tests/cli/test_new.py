"""`arena new`: each kind of project works as it comes."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest

from arena.client.arena_client import ArenaClient
from arena.lab import projects
from arena.protocol.network.channels import Address
from arena.v1.rankings_pb2 import GetLeaderboardRequest as Request
from engine import InputError, find_game
from tests.processes import python
from tests.programs import JAVASCRIPT, need_javascript_bot
from tests.waiting import eventually

MANUAL = Path(__file__).parents[2] / "docs" / "games.md"
GAME = find_game("handmaiden")
TWO_HOUSE_BOTS = """
[house]
bots = ["low", "high"]

[ladder]
house_alone = true

[pools.duo]
game = "oh-hell"
seats = 2
"""


def test_a_python_project_passes_its_own_test(tmp_path):
    projects.new_bot(tmp_path / "Zoë's bot", "python", GAME)
    assert "2 passed" in python(tmp_path / "Zoë's bot", "pytest")
    readme = (tmp_path / "Zoë's bot" / "README.md").read_text("utf-8")
    assert "arena play bot.py low high random --game handmaiden" in readme
    assert "arena submit 'Zoë'\"'\"'s bot' --game handmaiden" in readme


def test_a_node_project_passes_its_own_test_and_plays(shell):
    need_javascript_bot()
    projects.new_bot(shell.folder, "node", GAME)
    (shell.folder / "node_modules").symlink_to(
        JAVASCRIPT / "node_modules", target_is_directory=True
    )
    tests = ["node", "--test", "--test-reporter=tap"]
    assert b"# pass 2\n" in subprocess.check_output(tests, cwd=shell.folder)
    match = shell.json("play", "cmd:node main.js", "low", "--game", "handmaiden", "--deals", 1)
    assert (match["status"], match["entrants"][0]["forfeits"]) == ("finished", 0)


@pytest.mark.long
def test_a_new_game_is_played_rated_replayed_and_verified_with_no_change_to_the_arena(shell):
    assert "--game oh-hell" in shell.run("new", "Oh_Hell", "--game-plugin").stdout
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    python(shell.folder, "pip", *install, "./Oh_Hell")
    env = {"PYTHONPATH": str(shell.folder / "site")}
    assert "9 passed" in python(shell.folder, "pytest", "Oh_Hell/tests", env=env)
    example = re.search(r"^arena (play .* oh-hell)", MANUAL.read_text("utf-8"), re.MULTILINE)[1]
    assert "Oh Hell, 12 deals" in shell.run(*example.split(), env=env).stdout

    shell.write("data/arena.toml", TWO_HOUSE_BOTS)
    served = shell.start("serve", "--data", "data", "--port", 0, "--http-port", 0, env=env)
    address = served.expect(r"Bots connect to (\S+)\n")[1]
    with ArenaClient(Address.parse(address)) as client:
        method, request = client.rankings.GetLeaderboard, Request(pool="duo")
        rows = eventually(lambda: [row for row in method(request).rows if row.matches])
    assert {row.bot for row in rows} == {"low", "high"}
    served.signal(signal.SIGINT)
    assert served.wait() == 0

    exported = map(json.loads, shell.run("export", "--data", "data", env=env).stdout.splitlines())
    match = next(match for match in exported if match["pool"] == "duo" and match["rated"])
    assert (match["game"], [e["forfeits"] for e in match["entrants"]]) == ("oh-hell", [0, 0])
    shell.write("match.json", json.dumps(match))
    assert "1 match verifies" in shell.run("verify", "match.json", env=env).stdout
    story = shell.run("replay", "match.json", "--deal", 1, env=env).stdout
    assert story.count("wins the trick") == 5


@pytest.mark.parametrize("name", ["9lives", "a--b", "game!", "Скат", "x" * 33])
def test_a_name_that_cannot_be_a_games_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="Latin letters"):
        projects.new_game(tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_an_installed_games_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="installed already"):
        projects.new_game(tmp_path / "Handmaiden")


def test_nothing_is_overwritten_or_half_written(tmp_path):
    (tmp_path / "bot.py").write_text("mine")
    with pytest.raises(InputError, match=r"bot\.py exists already"):
        projects.new_bot(tmp_path, "python", GAME)
    with pytest.raises(InputError, match="cannot write there"):
        projects.new_bot(tmp_path / "bot.py", "python", GAME)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
