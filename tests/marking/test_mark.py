"""`arena mark`, as a teacher runs it."""

import csv
import json
import re
import shutil

import pytest

from arena.storage.store import open_reader
from tests.processes import all_ended
from tests.programs import need, need_bubblewrap
from tests.waiting import eventually

QUICK = ("--game", "handmaiden", "--out", "marks", "--players", 2, "--baseline", "base.py")
ONE_WORKER = ("--jobs", 1)  # each worker takes longer to start than these few matches to play
RANDOM = "return random.choice(turn.legal)"
SCRIPT = """require('readline').createInterface({input: process.stdin})
    .on('line', line => console.log(JSON.parse(line).legal[0]))"""
SHELL = 'while read -r line; do l=${line#*\\"legal\\": [\\"}; echo "${l%%\\"*}"; done'


@pytest.fixture(autouse=True)
def course(shell, bot):
    need_bubblewrap()
    shell.write("base.py", bot(RANDOM))


def by_id(shell, *words):
    done = shell.run("mark", *words, "--json")
    return {
        row["id"] or row["student"]: row for row in json.loads(done.stdout)["marks"]
    }, done.stderr


def standing_matches(shell):
    with open_reader(shell.folder / "marks") as db:
        return {id for (id,) in db.execute("select id from matches where void_reason is null")}


@pytest.mark.long
def test_a_class_goes_from_its_zip_to_marks_and_a_mended_hand_in_joins(shell, bot, zipped):
    files = {
        ("Ann Lee", 1, "bot.py"): bot(RANDOM),
        ("Ann Lee", 2, "bot.py"): bot("import plan", "return plan.pick(turn.legal)"),
        ("Ann Lee", 2, "plan.py"): "from random import choice as pick",
        ("Cy Dunn", 3, "bot.py"): "print('<script>alert(1)')\nimport numpyy\n" + bot(),
    }
    files = {"{}_{}_assignsubmission_file/{}".format(*key): text for key, text in files.items()}
    (shell.folder / "in.zip").write_bytes(zipped(files))
    rows = "".join(f"{n},{name},B\n" for n, name in enumerate(["Ann", "Ann", "Cy", "Dee"], 1))
    roster = shell.write("class.csv", f"Student number,Name,Group\n{rows}")
    more = ("--roster", roster, "--deals", 12, "--opponent", "random", "--grades", "P=0.01,F=0")

    marks, _ = by_id(shell, "in.zip", *QUICK, *ONE_WORKER, *more, "--seed", 1)
    assert marks["1"]["score"] == marks["2"]["score"] > 0
    assert [marks["1"][key] for key in ("gap", "gap_low", "problem", "grade")] == [0, 0, None, "P"]
    assert (marks["3"]["score"], marks["3"]["score_high"], marks["3"]["grade"]) == (0, 0, "F")
    assert "No module named 'numpyy'" in marks["3"]["problem"]
    assert (marks["4"]["score"], marks["4"]["problem"]) == (0, "Nothing was handed in.")
    page = (shell.folder / "marks" / marks["3"]["feedback"]).read_text("utf-8")
    assert "import numpyy" in page
    assert "&lt;script&gt;alert" in page
    assert "Ann" not in re.sub(r"[\w+/]{100,}", "", page)  # base64 may spell anything
    before = standing_matches(shell)

    shell.write("late/Cy Dunn/bot.py", bot(RANDOM))
    marks, said = by_id(shell, "late", *QUICK, *ONE_WORKER)
    assert marks["3"]["score"] == marks["1"]["score"]
    assert 'played now: "Cy Dunn (3)"' in said
    after = standing_matches(shell)
    assert (len(before - after), len(after - before)) == (1, 1)
    shell.run("verify", shell.write("all.jsonl", shell.run("export", "--data", "marks").stdout))
    with (shell.folder / "marks/marks.csv").open(encoding="utf-8-sig") as sheet:
        assert [row["Group"] for row in csv.DictReader(sheet)] == ["B"] * 4


def test_with_no_sandbox_on_the_machine_it_refuses(shell, bot):
    shell.write("in/ada.py", bot())
    assert "--no-sandbox" in shell.refused("mark", "in", *QUICK, env={"PATH": str(shell.folder)})
    assert not (shell.folder / "marks").exists()


@pytest.mark.slow
def test_every_language_gets_the_same_mark_for_the_same_moves(shell, bot):
    need(shutil.which("node"), "install Node.js")
    shell.write("in/python/bot.py", bot())
    shell.write("in/node/bot.js", SCRIPT)
    shell.write("in/built/source.txt", SHELL)
    shell.write("in/built/bot.toml", 'build = "cp source.txt bot; chmod +x bot"\nrun = "./bot"')
    shell.write("in/unbuilt/bot.toml", 'build = "echo missing brace; exit 3"\nrun = "./bot"')
    shell.write("in/stuck/bot.py", bot("while True: pass"))
    terms = "--deals", 36, "--move-time", 0.5, "--bank", 0, "--seed", 1
    marks, _ = by_id(shell, "in", *QUICK, *terms)
    assert marks["python"]["score"] == marks["node"]["score"] == marks["built"]["score"] > 0
    assert marks["unbuilt"]["problem"] == "Its build ended with exit code 3."
    assert "missing brace" in (shell.folder / "marks/feedback/unbuilt.html").read_text("utf-8")
    assert "no deal in 2 matches" in marks["stuck"]["problem"]


@pytest.mark.slow
def test_a_killed_marking_leaves_no_process_and_goes_on_to_the_same_marks(shell, bot):
    """The bot sleeps in its third match, unless a folder that it is allowed to see has a file."""
    (gate := shell.folder / "gate").mkdir()
    is_held = f"turn.match.id == 'round-3' and not os.path.exists({str(gate / 'open')!r})"
    shell.write("ada.py", bot(f"if {is_held}: os.system('sleep 150')", RANDOM))
    terms = ("--deals", 48, "--opponent", "low", "--move-time", 150, "--seed", "s", "--allow", gate)
    words = ("ada.py", "--one", *QUICK, *ONE_WORKER, *terms)
    running = shell.start("mark", *words)

    eventually(lambda: running.descendants("sleep 150"))
    left = running.descendants()
    running.signal(9)
    running.wait()
    eventually(lambda: all_ended(left))
    before = standing_matches(shell)

    (gate / "open").touch()
    resumed, _ = by_id(shell, *words)
    assert set() < before < standing_matches(shell)
    assert resumed == by_id(shell, *words, "--out", "whole")[0]


@pytest.mark.slow
def test_other_terms_need_fresh_cards_which_start_another_gauntlet(shell, bot):
    words = (
        "mark",
        shell.write("ada.py", bot()),
        "--one",
        *QUICK,
        *ONE_WORKER,
        "--opponent",
        "low",
    )
    assert shell.json(*words, "--deals", 12)["tournament"] == "Marking"
    assert "--fresh-cards" in shell.refused(*words, "--deals", 24)
    assert shell.json(*words, "--deals", 24, "--fresh-cards")["tournament"] == "Marking 2"


@pytest.mark.slow
def test_a_tournaments_entrants_can_play_in_the_sandbox(shell, bot):
    marker = shell.folder / shell.write("marker", "")
    shell.write("ada/bot.py", bot(start=f"assert not os.path.exists({str(marker)!r})"))
    entrants = 'entrants = [{ bot = "ada", run = "ada/bot.py" }, "low"]'
    cup = shell.write("c.toml", f'name="C"\ngame="handmaiden"\nformat="round-robin"\n{entrants}')
    result = shell.json("tournament", "run", cup, "--data", "data", "--sandbox")
    assert [(row["matches"], row["forfeits"]) for row in result["standings"]] == [(1, 0)] * 2
