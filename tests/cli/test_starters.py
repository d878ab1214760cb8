"""`arena new --lang go|java|cpp`: each project builds and plays by the commands that it gives."""

import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from arena.lab import projects
from engine import RANKS, find_game, is_card
from tests.programs import need, need_bubblewrap

NEEDS = {
    "go": (shutil.which("go"), "install golang-go"),
    "java": (Path("/usr/share/java/gson.jar").exists(), "install libgoogle-gson-java and a JDK"),
    "cpp": (Path("/usr/include/nlohmann/json.hpp").exists(), "install nlohmann-json3-dev and g++"),
}


@pytest.mark.slow
@pytest.mark.parametrize("language", NEEDS)
def test_it_builds_plays_its_lowest_card_and_passes_its_check(shell, language):
    need(*NEEDS[language])
    printed = shell.run("new", "my bot", "--lang", language, "--game", "farmer-henry").stdout
    _, *build, play = re.findall(r"^  (.*)", printed, re.MULTILINE)
    shell.folder /= "my bot"
    subprocess.run(" && ".join(build), shell=True, cwd=shell.folder, check=True)
    bot = shlex.split(play)[2]
    settings = tomllib.loads((shell.folder / "bot.toml").read_text())
    assert settings == {"build": " && ".join(build), "run": bot.removeprefix("stdio:")}
    assert "\n".join([*build, play]) in (shell.folder / "README.md").read_text()

    match = shell.json(*shlex.split(play)[1:], "--deals", 2, "--move-time", 30)
    for deal in match["deals"]:
        assert deal["incidents"] == []
        state = find_game("farmer-henry").setup(4).start(deal["seed"])
        for move in deal["moves"]:
            ranks = [RANKS.index(card[0]) for card in state.legal if is_card(card)]
            if deal["seats"][state.to_move] == 0 and ranks:
                assert RANKS.index(move[0]) == min(ranks)
            state.play(move)
    said = subprocess.check_output(shlex.split(settings["run"]), cwd=shell.folder, input=b" ")
    assert said == b""  # it does not ask to skip forced moves, which would hint at its hand
    shell.run("check", bot, "--game", "handmaiden", "--move-time", 30)


@pytest.mark.slow
def test_all_three_are_built_in_the_sandbox_and_get_one_mark_for_the_same_play(shell):
    need_bubblewrap()
    for language, needed in NEEDS.items():
        need(*needed)
        projects.new_bot(shell.folder / "class" / language, language, find_game("handmaiden"))
    terms = ("--game", "handmaiden", "--players", 2, "--deals", 4, "--opponent", "high")
    marks = shell.json("mark", "class", "--out", "marks", *terms)["marks"]
    found = {mark["student"]: (mark["problem"], mark["forfeited_deals"]) for mark in marks}
    assert found == dict.fromkeys(NEEDS, (None, 0))
    assert len({mark["score"] for mark in marks}) == 1


def test_a_game_cannot_be_in_another_language(arena):
    assert "in Python" in arena("new", "g", "--game-plugin", "--lang", "go", code=2).err
