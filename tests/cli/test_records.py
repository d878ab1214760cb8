import csv
import io
import json
from pathlib import Path

import pytest

from arena.files import json_values
from arena.records.match_json import to_json
from arena.records.sheets import write_matches
from arena.referee.entrant_state import Contestant
from tests.referee.sitting import Sitting

VECTORS = Path(__file__).parents[1] / "engine" / "vectors.jsonl"
RECORD = json.loads(VECTORS.read_text().splitlines()[0])


def match_of(*names):
    sitting = Sitting(contestants=[Contestant(name) for name in names]).ready()
    sitting.fail()
    return sitting.finish()


def write(value, name="file.json"):
    Path(name).write_text(value if isinstance(value, str) else json.dumps(value))
    return name


def test_replay_prints_the_expected_line_for_every_vector(arena):
    printed = arena("replay", VECTORS, "--json").out.splitlines()
    expected = [json.loads(line)["expect"] for line in VECTORS.read_text().splitlines()]
    assert [json.loads(line) for line in printed] == expected


def test_replay_tells_a_match_by_its_bots_names_with_its_incidents(arena):
    story = arena("replay", write(to_json(match_of("ann", "bob"))), "--deal", 1).out
    assert story.startswith("Match m, deal 1 of 2\nann is dealt")
    assert "Its own code failed" in story
    assert "After forfeits: 1st" in story
    assert "deal 2 of 2" not in story


def test_names_in_a_file_cannot_steer_the_terminal(arena):
    story = arena("replay", write(to_json(match_of("\x1b[2Jann", "[red]bob")))).out
    assert "\x1b" not in story
    assert "[red]bob" in story


LINE = json.dumps(RECORD)


@pytest.mark.parametrize(
    "data",
    [
        f"{LINE}\n{LINE}".encode(),
        f"\r\n{LINE}\r\n\r\n{LINE}\r\n".encode("utf-8-sig"),
        f"{LINE}\r\n{LINE}\r\n".encode("utf-16"),
        json.dumps([RECORD, RECORD]).encode(),
        json.dumps([RECORD, RECORD], indent=2).encode(),
        2 * (json.dumps(RECORD, indent=2) + "\n").encode(),
        f"```json\n{LINE}\n{LINE}\n```\n".encode(),
    ],
    ids=range(7),
)
def test_records_read_alike_however_they_were_saved(arena, data):
    Path("saved.json").write_bytes(data)
    lines = arena("replay", "saved.json", "--json").out.splitlines()
    assert [json.loads(line) for line in lines] == [RECORD["expect"]] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "file.json: it is empty"),
        (f"{LINE}\n\n{{oops}}\n{LINE}", "file.json, line 3, column 2: not valid JSON"),
        ("[" * 100_000, "line 1: it is nested too deeply"),
        ("9" * 10_000, "holds a number that is too long"),
        ("PK\x03\x04", "a spreadsheet workbook"),
        (7, "a record is a JSON object"),
        (RECORD | {"moves": ["banana"]}, 'line 1: move 1 (seat 0): "banana" is not a move'),
        (RECORD | {"players": 9}, "players, not 9"),
        (RECORD | {"options": {"steaks": 1}}, 'option "steaks" is not known'),
        ({"deals": []}, "this is not a match: id is missing"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(arena, content, message):
    assert message in arena("replay", write(content), code=2).err


def test_a_value_past_the_limit_is_refused_but_a_long_file_is_not(arena, monkeypatch):
    monkeypatch.setattr(json_values, "VALUE_LIMIT", len(LINE) + 10)
    assert len(arena("replay", write(f"{LINE}\n" * 5), "--json").out.splitlines()) == 5
    for large in (json.dumps(RECORD | {"note": "x" * 99}), json.dumps(RECORD, indent=9)):
        assert "too large; the limit is" in arena("replay", write(large), code=2).err


def test_verify_exits_1_and_names_the_line_of_a_changed_match(arena):
    good, bad = to_json(match_of("ann", "bob")), to_json(match_of("ann", "bob"))
    assert arena("verify", write(good)).out == "1 match verifies.\n"

    bad["entrants"][0]["place"] += 1
    name = write(f"{json.dumps(good)}\n{json.dumps(bad)}\n")
    assert 'line 2: "ann" has place' in arena("verify", name, code=1).out
    report = json.loads(arena("verify", name, "--json", code=1).out)
    assert (report["ok"], report["matches"], len(report["mismatches"])) == (False, 2, 1)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1"])
def test_a_name_stays_text_in_a_spreadsheet(name):
    write_matches(sheet := io.StringIO(), [match_of(name, 'a,"b"')])
    rows = list(csv.DictReader(io.StringIO(sheet.getvalue())))
    assert [row["bot"] for row in rows] == ["'" + name, 'a,"b"']
