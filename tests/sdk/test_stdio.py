import json
import shlex
import shutil
import sys

import psutil
import pytest

from arena import lab
from arena.referee.results import IncidentKind
from arena.sdk.loading.python_bots import load_bot
from arena.sdk.loading.sources import Source
from engine import InputError
from tests.processes import all_ended
from tests.programs import PYTHON, ROOT, need
from tests.waiting import soon

EXAMPLES = ROOT / "examples" / "stdio"
HEAD = "import json, os, sys, time\n"
LOOP = "for line in sys.stdin:\n    turn = json.loads(line); move = turn['legal'][0]\n"


@pytest.fixture
def program(tmp_path):
    def program(each_turn, before=""):
        (tmp_path / "bot.py").write_text(f"{HEAD}{before}\n{LOOP}    {each_turn}\n")
        return load_bot(Source.parse(f"stdio:{PYTHON} bot.py", tmp_path))

    return program


def incidents(record):
    return [(deal.seats[i.seat], i.kind, i.detail) for deal in record.deals for i in deal.incidents]


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
@pytest.mark.parametrize("command", [f"{PYTHON} lowest.py", "node highest.mjs", "sh first.sh"])
async def test_each_ten_line_example_plays_a_clean_match(rig, command, game):
    interpreter, *_, file = shlex.split(command)
    need(shutil.which(interpreter), f"install {interpreter}")
    assert len((EXAMPLES / file).read_text().splitlines()) <= 10
    player = await rig.bot("example", load_bot(Source.parse(f"stdio:{command}", EXAMPLES)), game)
    record = await rig.table(player, None, None, None, game=game).result()
    assert (len(record.deals), incidents(record)) == (2, [])


def test_a_program_reads_what_a_python_bot_is_handed(program, tmp_path):
    bot = program("print(line, file=open('turns', 'a'), end=''); print(move)")
    record = lab.play([bot, "low"], lab.terms("handmaiden", 2, deals=1), seed=1)
    first, second = map(json.loads, (tmp_path / "turns").read_text().splitlines()[:2])
    dealt = record.terms.setup.start(record.deals[0].seed).view(first["seat"]).hand
    assert first["events"][0] == {"kind": "dealt", "seat": first["seat"], "cards": list(dealt)}
    assert first["players"][first["seat"]] == "bot"
    assert (first["game"], first["options"]["stakes"]) == ("handmaiden", "none")
    assert first["table"]["hand_sizes"][first["seat"]] == len(first["hand"])
    assert second["events"][0] == {
        "kind": "played",
        "seat": first["seat"],
        "card": first["legal"][0],
    }


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("sys.exit(3)", IncidentKind.ERROR, "ended with exit code 3"),
        ("os.kill(os.getpid(), 9)", IncidentKind.ERROR, "killed by signal 9"),
        (
            "print('thinking hard'); print(move)",
            IncidentKind.ILLEGAL,
            '"thinking hard" is not a move',
        ),
        ("os.write(1, b'\\xff\\x1b[2J\\n')", IncidentKind.ILLEGAL, "is not a move"),
        ("os.write(1, f'{move}\\n{move}\\n'.encode())", IncidentKind.ERROR, "out of turn"),
        ("[print('x' * 9999, end='') for _ in iter(int, 1)]", IncidentKind.ERROR, "over 64 KiB"),
    ],
)
async def test_a_fault_costs_one_deal_and_only_its_own_program(rig, program, fault, kind, words):
    once = "turn['deal'] == 0 and not turn['refusal'] and not os.path.exists('done')"
    bot = program(f"(open('done', 'w'), exec({fault!r})) if {once} else print(move)")
    record = await rig.table(await rig.bot("faulty", bot), await rig.bot("sound")).result()
    [(entrant, found, detail)] = incidents(record)
    assert (entrant, found) == (0, kind)
    assert words in detail
    assert detail.isprintable()
    assert not record.deals[1].forfeits


async def test_a_late_line_is_never_taken_for_the_next_move(rig, program):
    # It holds back its first answer until it is sent the next turn: as late as can be.
    hold = "sys.stdin.readline(); print('LATE'); print(move)"
    bot = program(f"exec({hold!r}) if turn['deal'] == 0 else print(move)")
    table = rig.table(await rig.bot("late", bot), None, move_time=1.5, bank=0)
    record = await table.result()
    [late] = record.deals[0].incidents
    # The referee calls time first, unless it is stalled.
    assert late.kind is IncidentKind.TIMEOUT or "printed no whole line" in late.detail
    assert record.deals[0].forfeits
    assert IncidentKind.ILLEGAL not in [kind for _, kind, _ in incidents(record)]


async def test_a_program_that_never_flushes_is_told_to(rig, program, caplog):
    bot = program("print(move, file=out)", before="out = open(1, 'w')")
    table = rig.table(await rig.bot("mute", bot), None, deals=1, move_time=0.2, bank=0)
    assert (await table.result()).entrants[0].forfeits == 1
    await soon(lambda: "flush standard output" in caplog.text)


async def test_after_an_illegal_move_the_same_process_tries_again(rig, program):
    bot = program("print(wrong.pop() if wrong else move)", before="wrong = ['pay:999']")
    record = await rig.table(await rig.bot("wrong", bot), None).result()
    assert [kind for _, kind, _ in incidents(record)] == [IncidentKind.ILLEGAL]


async def test_line_ends_blank_lines_and_a_byte_order_mark_do_no_harm(rig, program):
    bot = program("os.write(1, f'\\ufeff {move}\\r\\n\\r\\n'.encode())")
    assert incidents(await rig.table(await rig.bot("windows", bot), None).result()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells when a pipe has been read")
async def test_a_match_does_not_begin_until_the_program_has_loaded(rig, program, tmp_path):
    bot = program("print(move)", before="time.sleep(0.5); open('loaded', 'w')")
    table = rig.table(await rig.bot("heavy", bot), None)
    await soon(lambda: table.match.deal)
    assert (tmp_path / "loaded").exists()
    await table.result()


async def test_nothing_that_a_program_started_outlives_its_match(rig, program, tmp_path):
    start = "if not os.fork(): open(f'{os.getpid()}.pid', 'w'); time.sleep(600)"
    bot = program("while not os.path.exists('go'): time.sleep(0.01)\n    print(move)", start)
    table = rig.table(await rig.bot("parent", bot), None)
    [pid_file] = await soon(lambda: list(tmp_path.glob("*.pid")))
    child = psutil.Process(int(pid_file.stem))
    (tmp_path / "go").touch()
    await table.result()
    await soon(lambda: all_ended([child]))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-program", "there is no such program"),
        ("bot.py", "put its interpreter first"),
        ("./bot.py", "put its interpreter first"),
        ("sh 'open", "no closing quotation"),
        ("''", "there is no such program"),
        ("x" * 5000, "there is no such program"),
    ],
    ids=lambda text: text[:20],
)
def test_a_command_that_cannot_run_is_refused_before_any_match(tmp_path, command, words):
    (tmp_path / "bot.py").touch()
    with pytest.raises(InputError, match=words):
        load_bot(Source.parse(f"stdio:{command}", tmp_path))


def test_the_manuals_program_plays_a_clean_match(tmp_path):
    manual = (ROOT / "docs" / "other-languages.md").read_text("utf-8")
    (tmp_path / "bot.py").write_text(manual.split("```python\n")[1].partition("```")[0])
    bot = load_bot(Source.parse(f"stdio:{PYTHON} bot.py", tmp_path))
    assert incidents(lab.play([bot, "low"], lab.terms("handmaiden", 2, deals=2))) == []


def test_a_program_that_asks_for_results_gets_them_and_its_lines_are_as_documented(tmp_path):
    (tmp_path / "bot.py").write_text(
        f"{HEAD}print('send-results'); print('skip-forced-moves')\n"
        "for line in sys.stdin:\n"
        "    print(line.strip(), file=open('lines', 'a'))\n"
        "    if legal := json.loads(line).get('legal'): print(legal[0])\n"
    )
    bot = load_bot(Source.parse(f"stdio:{PYTHON} bot.py", tmp_path))
    record = lab.play([bot, "low"], lab.terms("handmaiden", 2, deals=2, move_time=30), seed=1)
    *lines, last = map(json.loads, (tmp_path / "lines").read_text().splitlines())
    assert incidents(record) == []
    ends = [line for line in lines if line.get("type") == "deal_end"]
    assert [end["places"] for end in ends] == [list(deal.places) for deal in record.deals]
    assert (last["type"], last["points"][last["me"]]) == ("match_end", record.entrants[0].points)
    page = (ROOT / "docs" / "other-languages.md").read_text("utf-8")
    shown = json.loads(page.split("```json")[1].split("```")[0])
    turn = next(line for line in lines if "legal" in line)
    assert (shown.keys(), shown["table"].keys()) == (turn.keys(), turn["table"].keys())
    assert (turn["deals"], turn["move_time"]) == (2, 30)


def test_the_result_of_a_deal_in_which_a_program_crashed_goes_to_the_next_process(
    program, tmp_path
):
    listens = """
print("send-results")
def turns(lines=sys.stdin):
    for line in lines:
        if '"legal"' in line: yield line
        else: print(line, file=open("results", "a"), end="", flush=True)
sys.stdin = turns()"""
    bot = program("print(move) if turn['deal'] else sys.exit(3)", listens)
    lab.play([bot, "low"], lab.terms("handmaiden", 2, deals=2, move_time=30), seed=1)
    crashed, played, *_ = map(json.loads, (tmp_path / "results").read_text().splitlines())
    assert (crashed["deal"], played["deal"]) == (0, 1)
    assert "exit code 3" in crashed["incidents"][0]
