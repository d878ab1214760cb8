"""A game in one file, in an arena and in the local commands."""

import json
import logging
import signal
import sys

import pytest

from arena.server.serving import running
from arena.settings.config import Config
from arena.settings.drafts import settings_from_json
from engine import InputError, open_game
from tests.games.samples import NIM, PIG
from tests.programs import need_bubblewrap
from tests.waiting import eventually

POOL = '[house]\nbots = ["random"]\n[pools.stones]\ngame = "nim.py"\ndeals = 2\n'
PERFECT = """\
from arena.sdk import Bot

class Perfect(Bot):
    def move(self, turn):
        assert 18 <= turn.observation["stones"] + sum(map(int, turn.moves)) <= 23
        return str(turn.observation["stones"] % 4 or 1)
"""
PROGRAM = """\
import json, sys
for turn in map(json.loads, sys.stdin):
    assert turn["moves"][-1:] != ["roll"] or turn["observation"]["sum"] >= 0
    print("hold now # enough" if turn["observation"]["sum"] > 9 else "roll", flush=True)
"""


@pytest.mark.long
def test_a_ladders_matches_outlive_the_file_and_new_rules_need_a_new_season(shell):
    shell.write("data/nim.py", NIM)
    served = shell.serve(toml=POOL)
    token = served.enter("perfect", pool="nim")
    shell.start("run", shell.write("bot.py", PERFECT), "--server", served.address, "--token", token)
    eventually(lambda: any(match.rated for match in served.matches()))
    played = served.matches()[-1]
    assert [entrant.forfeits for entrant in played.entrants] == [0, 0]
    assert "--game FILE.py" in shell.refused("replay", played.id, "--server", served.address)
    shell.run("backup", "--data", "data", "copy")
    served.signal(signal.SIGTERM)
    served.wait()

    shell.write("all.jsonl", shell.run("export", "--data", "data").stdout)
    shell.run("verify", "all.jsonl", "--game", "data/nim.py")
    shell.write("data/nim.py", NIM.replace("18 +", "40 +"))
    assert "needs the rules" in shell.refused("verify", "all.jsonl", "--game", "data/nim.py")
    assert "close-season" in shell.refused("serve", "--data", "data", "--port", 0)
    cup = 'name = "C"\ngame = "data/nim.py"\nformat = "swiss"\nentrants = ["random", "search"]\n'
    rated = shell.write("cup.toml", f"{cup}rated = true")
    assert "have changed" in shell.refused("tournament", "run", rated, "--data", "data")
    for folder in "data", "copy":
        assert "The deal is over" in shell.run("replay", played.id, "--data", folder).stdout

    shell.write("data/nim.py", "half an edit")
    assert "The deal is over" in shell.run("replay", played.id, "--data", "data").stdout
    assert "nim.py:1: SyntaxError" in shell.refused("serve", "--data", "data", "--port", 0)
    shell.write("data/nim.py", NIM.replace("18 +", "40 +"))
    shell.run("admin", "close-season", "--pool", "stones", "--data", "data")
    for folder in "data", "copy":
        shell.serve("--no-house-bots", data=folder)


@pytest.mark.long
def test_one_export_may_hold_several_games(shell):
    games = [("--game", shell.write(f"{n}.py", rules)) for n, rules in enumerate([NIM, PIG])]
    played = [shell.json("play", "random", "random", *game, "--deals", 2) for game in games]
    file = shell.write("all.jsonl", "\n".join(map(json.dumps, played)))
    assert "needs the rules" in shell.refused("verify", file, *games[0])
    shell.run("verify", file, *games[0], *games[1])


async def test_each_pool_gets_its_own_kept_copy_and_the_log_is_left_for_the_arena_to_set_up(
    tmp_path, monkeypatch, capsys
):
    files = {tmp_path / "old" / "game.py": NIM, tmp_path / "games" / "game.py": PIG}
    for file, rules in files.items():
        file.parent.mkdir()
        file.write_text(f"{rules}# kept\n")  # a text that is loaded already keeps its file's name
    toml = '[server]\nport = 0\n[pools.a]\ngame = "old/game.py"\n[pools.b]\ngame = "games/game.py"'
    (tmp_path / "arena.toml").write_text(toml)
    async with running(tmp_path, served := Config.of_folder(tmp_path)):
        pass
    for file in files:
        file.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(logging.root, "handlers", [])
        assert Config.of_folder(tmp_path).all_pools == served.all_pools
        assert logging.root.handlers == []
    assert "game.py is gone" in capsys.readouterr().err


async def test_a_game_that_raises_voids_its_match_and_the_arena_plays_on(
    open_rig, tmp_path, caplog
):
    caplog.set_level("INFO", "arena.server")
    (file := tmp_path / "nim.py").write_text(
        NIM.replace("-= int(move)", "-= 1 // (self.stones > 7)")
    )
    rig = await open_rig(f'[pools.nim]\ngame = "{open_game(str(file)).id}"')
    players = [await rig.bot(name, pool="nim") for name in ("ann", "bob")]
    for _ in range(2):
        record = await rig.table(*players, game="nim", rated=True).result()
        assert "nim.py:16: ZeroDivisionError" in record.void_reason
        assert (record.rated, [entrant.forfeits for entrant in record.entrants]) == (False, [0, 0])
    assert "1 // (self.stones > 7)" in caplog.text
    assert "Traceback" not in caplog.text


def test_an_arena_runs_no_file_that_a_request_names(tmp_path):
    (file := tmp_path / "nim.py").write_text(NIM)
    with pytest.raises(InputError, match="runs no file"):
        settings_from_json(json.dumps({"name": "C", "format": "swiss", "game": str(file)}))


def test_a_program_plays_moves_with_spaces_in_them(shell):
    program = f'stdio:"{sys.executable}" {shell.write("bot.py", PROGRAM)}'
    match = shell.json(
        "play", program, "random", "--game", shell.write("pig.py", PIG), "--deals", 2
    )
    assert [deal["incidents"] for deal in match["deals"]] == [[], []]
    assert {note["text"] for note in match["notes"]} == {"enough"}


@pytest.mark.long
def test_a_tournament_file_names_its_game_from_its_own_folder(shell):
    shell.write("cup/pig.py", PIG)
    cup = 'name = "C"\ngame = "pig.py"\nformat = "knockout"\nentrants = ["random", "search"]'
    result = shell.json("tournament", "run", shell.write("cup/cup.toml", cup), "--data", "data")
    assert [row["forfeits"] for row in result["standings"]] == [0, 0]


@pytest.mark.long
def test_a_hand_in_is_marked_and_can_look_ahead_in_the_sandbox(shell):
    need_bubblewrap()
    looks = "assert next(turn.samples()).view(turn.seat) == turn.view\n        return"
    shell.write("in/ann.py", PERFECT.replace("return", looks))
    terms = "--opponent", "random", "--baseline", "random", "--deals", 12, "--jobs", 1, "--seed", 1
    marked = shell.json("mark", "in", "--game", shell.write("nim.py", NIM), "--out", "o", *terms)
    assert [(mark["problem"], mark["score"] > 0.8) for mark in marked["marks"]] == [(None, True)]


def test_play_tells_a_games_fault_in_one_line(shell):
    game = shell.write("nim.py", NIM.replace("-= int(move)", "-= 1 // 0"))
    [told] = shell.refused("play", "random", "random", "--game", game).strip().splitlines()
    assert "nim.py:16: ZeroDivisionError" in told


def test_check_does_not_blame_a_bot_for_its_games_fault(shell):
    game = shell.write("nim.py", NIM.replace("-= int(move)", "-= 1 // 0"))
    assert "nim.py:16: ZeroDivisionError" in shell.refused("check", "random", "--game", game)
