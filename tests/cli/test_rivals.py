"""An author challenges, downloads, reviews and replays, and reads their bot's notes on the site."""

import json
import re

import httpx
import pytest

from arena.lab import projects
from engine import find_game
from tests.programs import JAVASCRIPT, need_javascript_bot

ARENA = """
[house]
bots = ["low"]
[limits]
challenges_an_hour = 4
[pools.quick]
game = "handmaiden"
seats = 2
deals = 2
options = { move_limit = 40 }
"""
BOT = """
from arena.sdk import Bot
class Mine(Bot):
    def move(self, turn):
        turn.note = "<b>why</b>"
        return max(turn.playable, key=turn.cost, default=turn.legal[0])
"""


@pytest.mark.slow
def test_from_a_challenge_to_its_review_and_its_notes(shell):
    served = shell.serve(toml=ARENA)
    owner = shell.json("register", "ann", "--server", served.address)["token"]
    shell.run("submit", "mine", "--pool", "quick")
    running = shell.start("run", shell.write("mine.py", BOT))
    running.expect(rf"points, against .*\. {served.site}/matches/\w+\n")
    shell.run("pause", "mine")

    series = shell.json("challenge", "mine", "low", "--matches", 2)
    gaps = [m["entrants"][0]["points"] - m["entrants"][1]["points"] for m in series["matches"]]
    assert [(lead["other"], lead["lead"]) for lead in series["leads"]] == [("low", sum(gaps) / 2)]
    cut_short = shell.run("challenge", "mine", "low", "--matches", 5, code=2)
    assert "95% interval" in cut_short.stdout
    assert re.search(
        "stopped after 2 of 5 matches.*4 challenges an hour", cut_short.stderr, re.DOTALL
    )

    id, url = (series["matches"][0][key] for key in ("id", "replay_url"))
    assert re.search(
        f"{id} .*version 1 was .* {url}", shell.run("matches", "mine", "--limit", 500).stdout
    )
    records = shell.run("matches", "mine", "--limit", 3, "--records").stdout
    assert "3 matches verify" in shell.run("verify", "-", input=records).stdout
    assert "mine notes: <b>why</b>" in shell.run("replay", id).stdout
    assert "notes:" not in shell.run("replay", id, "--data", "data").stdout
    assert "there is no file" in shell.refused("replay", "nosuchid")
    assert shell.json("review", "--as", "mine", "--matches", 2, "--samples", 50)["deals"] == 4
    assert (
        "By version" in shell.run("versus", "mine", "low", "--pool", "quick", "--by-version").stdout
    )

    for headers, is_shown in ({"Authorization": f"Bearer {owner}"}, True), ({}, False):
        for file in "deals/1/all.json", "record.json":
            reply = httpx.get(f"{url}/{file}", headers=headers, trust_env=False)
            assert ("<b>why</b>" in json.dumps(reply.raise_for_status().json())) is is_shown


@pytest.mark.slow
def test_a_javascript_bot_attaches_notes(shell):
    need_javascript_bot()
    projects.new_bot(shell.folder, "node", find_game("handmaiden"))
    (shell.folder / "node_modules").symlink_to(JAVASCRIPT / "node_modules", True)
    shell.write(
        "bot.js", 'export function move(t) { t.note = "🂡".repeat(999); return t.legal[0]; }'
    )
    match = shell.json("play", "cmd:node main.js", "low", "--game", "handmaiden", "--deals", 1)
    assert {note["text"] for note in match["notes"]} == {"🂡" * 199 + "…"}
