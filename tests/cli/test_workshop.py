"""`duel`, `simulate` and `rerun`. Most run in the test's process, which is quicker."""

import asyncio
import json
import shlex
import signal
import sys
from importlib.metadata import EntryPoint

import pytest
from typer.testing import CliRunner

from arena import lab
from arena.cli.main import app
from arena.records.match_json import to_json
from engine import InputError
from engine.registry import GAMES_GROUP, installed
from tests.processes import ARENA, all_ended
from tests.programs import PYTHON
from tests.waiting import eventually

SHORT = "--game handmaiden --option move_limit=20"
CRASHES = """\
from arena.sdk import Bot
class Crashes(Bot):
    def move(self, turn):
        print("thinking")
        return {}["plan"]
"""


@pytest.fixture
def arena(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    return lambda line: CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def matches(tmp_path):
    """Two exported matches in m.jsonl. `high` played only in the first."""
    terms = lab.terms("handmaiden", 2, {"move_limit": 20}, deals=2)
    played = [to_json(lab.play([bot, "low"], terms, seed=1)) for bot in ("high", "counter")]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, played)))
    return played


def test_a_crashing_bot_is_explained_once_and_the_output_is_still_only_json(shell):
    bot = shell.write("crashes.py", CRASHES)
    done = shell.run("duel", bot, "low", *SHORT.split(), "--seed", 1, "--json")
    result = json.loads(done.stdout)
    assert (result["verdict"], result["high"] < 0) == ("not-stronger", True)
    assert result["bots"][0]["forfeits"] == result["deals"]
    assert done.stderr.count("KeyError: 'plan'") == 1
    assert "Its own code failed (KeyError at crashes.py:5)" in done.stderr


def test_an_interrupted_duel_shows_how_it_stood_and_leaves_nothing_running(shell):
    words = ["duel", "low", "low", *SHORT.split(), "--seats", 2, "--margin", "1e-9", "--jobs", 1]
    duel = shell.start(*words, "--max-deals", 10**8)
    duel.expect(r"After 192 deals: \+0.000 points a deal \(90% interval -0.\d+ to \+0.\d+\)")
    children = duel.descendants()
    duel.signal(signal.SIGINT)
    assert duel.wait() == 130
    assert "Undecided" in duel.output
    assert "Traceback" not in duel.output
    eventually(lambda: all_ended(children))


@pytest.mark.long
def test_a_bot_that_is_a_command_duels_through_a_local_arena(shell):
    command = "cmd:" + shlex.join([*ARENA, "run", "low"])
    words = ["--game", "handmaiden", "--option", "move_limit=4", "--seats", 2, "--max-deals", 24]
    result = shell.json("duel", command, "high", *words)
    assert (result["verdict"], result["deals"], result["seed"]) == ("undecided", 24, None)
    assert [(bot["deals"], bot["forfeits"]) for bot in result["bots"]] == [
        (24, 0),
        (48, 0),
        (24, 0),
    ]


def test_a_stdio_program_gets_the_deals_that_its_python_twin_gets(arena, tmp_path):
    (tmp_path / "twin.py").write_text(CRASHES.replace('{}["plan"]', "turn.legal[0]"))
    (tmp_path / "first.py").write_text(
        "import json, sys\nfor line in sys.stdin: print(json.loads(line)['legal'][0])"
    )
    program = shlex.quote(f"stdio:{PYTHON} first.py")
    done = arena(f"duel {program} twin.py {SHORT} --max-deals 24 --seed 1 --debug --json")
    first, *_, twin = json.loads(done.stdout)["bots"]
    assert first == twin | {"bot": "first"}


def test_debug_stops_at_the_first_exception(arena, tmp_path):
    (tmp_path / "crashes.py").write_text(CRASHES)
    done = arena(f"simulate crashes.py low {SHORT} --debug")
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr.count("thinking") == 1
    assert done.stderr.endswith("KeyError: 'plan'\n")


def test_a_move_that_an_arena_would_charge_for_is_pointed_out(arena, tmp_path):
    slow = CRASHES.replace('return {}["plan"]', "time.sleep(0.002); return turn.legal[0]")
    (tmp_path / "slow.py").write_text("import time\n" + slow)
    done = arena(f"simulate slow.py low {SHORT} --deals 1 --move-time 0.001 --debug")
    assert "An arena allows 0.001 s" in done.stderr.partition("slow took")[2]


def test_the_summary_adds_up(arena):
    summary = json.loads(arena(f"simulate low high random {SHORT} --deals 9 --debug --json").stdout)
    assert [bot["bot"] for bot in summary["bots"]] == ["low", "high", "random"]
    assert sum(bot["mean"] for bot in summary["bots"]) == pytest.approx(3)
    assert {seat["deals"] for bot in summary["bots"] for seat in bot["seats"]} == {3}


def test_rerun_takes_the_entrants_last_match_or_the_one_named(arena, matches):
    first, second = (match["id"] for match in matches)
    for words, wanted in (("low", second), ("high", first), (f"low --match {first}", first)):
        result = json.loads(arena(f"rerun {words} m.jsonl --json").stdout)
        assert (result["match"], result["differences"]) == (wanted, [])
    # A name is compared as the arena compares it, in which wide letters are plain ones.
    assert json.loads(arena("rerun low m.jsonl --as \uff28igh --json").stdout)["match"] == first
    shown = json.loads(arena("rerun low m.jsonl --as high --deal 2 --json").stdout)["differences"]
    assert {difference["deal"] for difference in shown} == {2}
    assert all(d["then"] == matches[0]["deals"][1]["moves"][d["move"] - 1] for d in shown)
    text = arena("rerun low m.jsonl --as high --deal 2").stdout
    assert all(f"Move {d['move']}: then {d['then']}, now {d['now']}" in text for d in shown)


def test_rerun_shows_a_hand_that_holds_a_plug_ins_own_card(arena, tmp_path, monkeypatch):
    entry = EntryPoint("snap", "tests.web.plug_in:GAME", GAMES_GROUP)
    monkeypatch.setitem(installed(GAMES_GROUP), "snap", entry)
    (tmp_path / "knocks.py").write_text(CRASHES.replace('{}["plan"]', '"knock"'))
    (tmp_path / "sheds.py").write_text(CRASHES.replace('{}["plan"]', "turn.legal[0]"))
    match = lab.play(["sheds.py"] * 6, lab.terms("snap", deals=1), seed=1)
    (tmp_path / "m.json").write_text(json.dumps(to_json(match)))
    told = [arena(f"rerun knocks.py m.json --as {e.bot}").stdout for e in match.entrants]
    assert any(" Joker; " in text for text in told)


def test_rerun_refuses_a_match_that_has_been_changed(arena, matches, tmp_path):
    matches[0]["deals"][0]["moves"][0] = "pass"
    (tmp_path / "m.json").write_text(json.dumps(matches[0], indent=2))
    with pytest.raises(InputError, match=r"m\.json, line 1: the match does not verify: deal 1"):
        arena("rerun low m.json")


async def test_rerun_fetches_a_match_from_a_server(arena, rig):
    match = await rig.table(await rig.bot("ada"), None, deals=1).result()
    line = f"rerun high --as ada --server {rig.arena.local_address} --match {match.id} --json"
    result = json.loads((await asyncio.to_thread(arena, line)).stdout)
    assert (result["match"], result["bot"]) == (match.id, "ada")
    assert result["turns"] > 0


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("duel low high", "name a game"),
        ("duel low high --game farmer-henry --seats 3", "takes 4 players"),
        (f"duel low high {SHORT} --jobs 0", "jobs: 0 is not from 1 to 256"),
        (f"duel low high {SHORT} --jobs 1 --debug", "--jobs or --debug, not both"),
        (f"duel low cmd:x {SHORT} --ray auto", "speaks gRPC.*leave out --ray"),
        (f"simulate low cmd:x {SHORT} --seed 1", "speaks gRPC.*leave out --seed"),
        (f"simulate low low {SHORT} --deals 0", "deals: 0 is not from 1"),
        (f"simulate low {SHORT}", "not 1"),
        ("rerun low", "give a FILE"),
        ("rerun low m.jsonl --server 127.0.0.1:1", "not both"),
        ("rerun low m.jsonl --match nothing", 'there is no match "nothing"'),
        ("rerun low m.jsonl --deal 3", "there is no deal 3"),
        ("rerun random m.jsonl", 'with --as: "counter" or "low"'),
        ("rerun cmd:x m.jsonl --as low", "speaks gRPC itself"),
    ],
)
def test_bad_input_is_named(arena, matches, line, says):
    with pytest.raises(InputError, match=says):
        arena(line)
