"""`arena mark` with an arena in place of HAND_INS."""

import csv
import json
import time
from pathlib import Path

import pytest

from arena.competition.people import Person
from arena.protocol.wire import terms_from_proto
from arena.queries.reader import ORGANISER, Reader
from arena.queries.replies import list_hand_ins
from arena.settings.config import Config
from arena.storage.accounts import roster, teams
from arena.storage.accounts.owners import find_owner
from arena.storage.ratings import snapshots
from arena.storage.store import open_reader
from arena.v1.uploads_pb2 import ListHandInsRequest
from tests.games.samples import game
from tests.programs import need_bubblewrap
from tests.uploads.conftest import CODE

MARK = "mark", "--game", "handmaiden", "--out", "out"
NIM = '''from engine import Rules
class Nim(Rules):
    """Take the last stone."""
    name, seats, open_information = "nim", range(2, 3), True
    def __init__(self, players, options, dice):
        self.stones, self.to_move, self.legal = 9 + dice.roll(6), 0, ["1", "2"]
    def apply(self, seat, move):
        self.stones -= int(move)
        if self.stones == 0:
            self.finish((1, 2) if seat == 0 else (2, 1))
        else:
            self.to_move, self.legal = 1 - seat, ["1", "2"][: self.stones]
    def observe(self, seat):
        return self.stones
'''


def enrol(course, *names):
    """Each has an id of their own, and all have the same name."""
    people = [Person(name, "Sam Lee", id=f"id-{name}") for name in names]
    return {each.person.owner: each.token for each in course.write(roster.enrol, people)}


def found(ask, *more):
    rows = ask(*MARK, "--dry-run", *more)["found"]
    return {row["id"] or row["student"]: (bool(row["bot"]), row["note"]) for row in rows}


def test_the_upload_that_counts_is_the_one_that_plays_and_a_doubt_is_said(course, ask, arena):
    tokens = enrol(
        course, "new", "back", "failed", "waits", "two", "hosts", "none", "unsure", "twin"
    )
    upload = lambda name: course.upload(tokens[name], name)  # noqa: E731
    for name in ("back", "failed", "waits", "two", "hosts"):
        course.passes(upload(name))
    upload("new")
    course.upload(tokens["twin"], "twin", CODE + CODE.replace(b"Mine", b"Other"))
    course.passes(upload("back"))
    arena("rollback", "back", *course.flags(tokens["back"]))
    course.fails(upload("failed"))
    upload("waits")
    course.upload(tokens["two"], "second")
    arena("submit", "hosts", "--game", "handmaiden", *course.flags(tokens["hosts"]))
    upload("unsure")
    course.fails(upload("unsure"))

    rows = found(ask, "--data", course.contest.folder)
    assert rows == found(ask, *course.as_admin)
    for name, (has_bot, words) in {
        "new": (True, "It is version 1"),
        "back": (True, "It is version 1"),
        "failed": (True, 'It is version 1 of "failed". Version 2 failed'),
        "waits": (False, 'Version 2 of "waits" has not had its trial. To say which'),
        "two": (False, 'They uploaded "two" and "second"'),
        "hosts": (False, 'Version 2 of "hosts" is not an upload'),
        "twin": (False, "It has 2 bots"),
        "none": (False, "Nothing was handed in"),
        "unsure": (False, 'Version 1 of "unsure" has not had its trial'),
    }.items():
        assert rows[f"id-{name}"][0] == has_bot
        assert rows[f"id-{name}"][1].startswith(words)
    assert "--pick BOT:VERSION" in rows["id-two"][1]  # and so favours neither
    assert "--choose" in rows["id-twin"][1]
    assert found(ask, *course.as_admin, "--choose", "twin=bot.py:Other")["id-twin"][0]
    assert found(ask, *course.as_admin, "--pick", "second:1")["id-two"][0]
    for pick in ("second", "nobody:1", "second:7"):
        arena(*MARK, "--dry-run", *course.as_admin, "--pick", pick, code=2)
    assert "admin token" in arena(*MARK, *course.flags(tokens["new"]), code=2).err
    assert "either HAND_INS" in arena(*MARK, code=2).err


def test_rows_are_joined_by_identity_and_never_by_name(course, ask):
    tokens = enrol(course, "ann", "bo")
    course.upload(tokens["ann"])
    Path("sheet.csv").write_text("Name,Student ID\nSam Lee,id-bo\nAnn Married,id-ann\n")
    rows = found(ask, *course.as_admin, "--roster", "sheet.csv")
    assert (rows["id-ann"][0], rows["id-bo"]) == (True, (False, "Nothing was handed in."))
    course.upload(course.contest.owner("Sam Lee"), "stray")
    rows = found(ask, *course.as_admin)
    assert rows["id-bo"] == (False, 'No upload is surely theirs, but that of "Sam Lee" may be.')
    assert rows["Sam Lee"][0]


@pytest.mark.long
def test_marks_follow_the_arena_from_run_to_run_in_a_game_of_its_own(tmp_path, shell, monkeypatch):
    need_bubblewrap()
    monkeypatch.chdir(tmp_path)
    shell.write("nim.py", NIM)
    shell.write("bot.py", CODE.decode())
    served = shell.serve("--no-house-bots", toml='[pools.nim]\ngame = "../nim.py"\nmove_time = 7')
    data = "--data", served.data
    shell.run("admin", "staff", "add", "lab", "--role", "runner", *data)
    shell.write("class.csv", "owner,name,id\nann,Ann,1\nbo,Bo,2\ncy,Cy,3\n")
    shell.run("admin", "roster", "class.csv", "--out", "tokens.csv", *data)
    tokens = {row["owner"]: row["token"] for row in sheet("tokens.csv")}

    def upload(owner, bot):
        there = "--server", served.address, "--token", tokens[owner]
        return shell.json("submit", bot, "--game", "nim", "--upload", "bot.py", *there)["file_hash"]

    def mark(*flags):
        few = "--deals", 4, "--baseline", "random", "--opponent", "random"
        shell.run("mark", "--out", "out", *few, *flags)
        return {row["owner"]: row for row in sheet("out/marks.csv")}

    first = upload("ann", "a")
    upload("bo", "b"), upload("bo", "b2")
    marks = mark("--game", "nim", *data)
    assert (marks["ann"]["file_hash"], marks["ann"]["forfeited_deals"]) == (first, "0")
    assert (marks["bo"]["score"], marks["cy"]["score"]) == ("", "0.0")
    assert '"move_time": 7.0' in Path("out/marking.json").read_text()
    remote = "--game", "nim.py", "--server", served.address, "--token", served.admin_token
    assert "--game" in shell.refused("mark", "--out", "out", "--game", "nim", *remote[2:])
    shell.write("bot.py", CODE.decode() + "# mended\n")
    assert upload("ann", "a") == mark(*remote)["ann"]["file_hash"] != first
    shell.write("bot.py", CODE.decode())
    assert upload("ann", "a") == mark(*remote)["ann"]["file_hash"] == first
    assert "a new folder" in shell.refused("mark", "bot.py", "--game", "nim.py", "--out", "out")


def test_uploads_are_marked_by_the_rules_that_they_last_played_under(open_course):
    old, new = (game(NIM, "9 +", f"{stones} +") for stones in (10, 11))
    course = open_course(f'[pools.nim]\ngame = "{old.id}"')
    contest = course.contest

    def marked_by(snapshot=""):
        edited = Config(pools={"nim": {"game": new.id}})
        with open_reader(contest.folder) as db:
            request = ListHandInsRequest(pool="nim", snapshot=snapshot)
            terms = list_hand_ins(Reader(db, edited, ORGANISER), request).terms
        return terms_from_proto(terms).setup.game

    assert marked_by() is new
    contest.play(None, None, game=old.id, rated=False)
    course.write(snapshots.take, "nim", "Week 1", time.time())
    assert marked_by() is old
    contest.play(None, None, game=old.id, setup=new.setup(), rated=False)
    assert (marked_by(), marked_by("Week 1")) == (new, old)


@pytest.mark.long
def test_an_option_for_marking_leaves_the_pools_others_in_force(open_course, shell):
    need_bubblewrap()
    course = open_course('[pools.handmaiden]\ngame = "handmaiden"\noptions = {purse = 7}')
    course.upload(course.contest.owner("ada"))
    few = "--deals", 2, "--players", 2, "--baseline", "low", "--opponent", "low", "--jobs", 1
    shell.run(*MARK, *few, "--option", "bid=2", *course.as_admin)
    options = json.loads((shell.folder / "out/marking.json").read_text())["play"]["option"]
    assert (options["purse"], options["bid"]) == (7, 2)


def sheet(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("gradebook", [None, "name,id\nAnn,s-a\nBob,s-b\nCy,s-c\n"])
def test_each_member_of_a_team_has_a_row_with_its_upload(course, ask, gradebook):
    Path("class.csv").write_text("name,id,Team\nAnn,s-a,Red\nBob,s-b,red\nCy,s-c,Blue\n")
    data = "--data", course.contest.folder
    ann, bob, _ = ask("admin", "roster", "class.csv", *data)["people"]
    assert ann["owner"] == bob["owner"] == "Red"
    course.passes(course.upload(bob["token"], "ace"))
    if gradebook:
        Path("book.csv").write_text(gradebook)
    rows = found(ask, *data, *["--roster", "book.csv"] * bool(gradebook))
    assert {id: has_bot for id, (has_bot, _) in rows.items()} == {"s-a": 1, "s-b": 1, "s-c": 0}
    assert '"Bob" uploaded it.' in rows["s-a"][1]


def test_a_sheets_teams_count_only_if_the_arena_has_made_none(course, ask):
    tokens, data = enrol(course, "ann", "bo", "cy"), ("--data", course.contest.folder)
    course.passes(course.upload(tokens["ann"], "ace"))
    Path("old.csv").write_text("id,Team\nid-ann,Red\nid-bo,Red\nid-cy,\n")
    Path("new.csv").write_text("id,Team\nid-ann,Red\nid-bo,\nid-cy,Red\n")

    def marked(*flags):
        return [id for id, (has_bot, _) in found(ask, *data, *flags).items() if has_bot]

    ask("admin", "snapshot", "--name", "Alone", "--game", "handmaiden", *data)
    then = "--snapshot", "Alone"
    assert marked("--roster", "old.csv", *then) == ["id-ann", "id-bo"]
    ask("admin", "roster", "new.csv", "--yes", *data)
    assert marked("--roster", "old.csv") == ["id-ann", "id-cy"]
    assert marked("--roster", "new.csv", *then) == ["id-ann"]


def test_nobody_gets_0_for_a_week_whose_upload_was_erased_with_a_team_mate(course, ask):
    tokens, data = enrol(course, "ann", "bo", "cy"), ("--data", course.contest.folder)
    course.upload(tokens["bo"], "ace"), course.upload(tokens["cy"], "other")
    for name, team in ("then", "Red"), ("now", ""):
        Path("class.csv").write_text(f"id,Team\nid-ann,Red\nid-bo,{team}\n")
        ask("admin", "roster", "class.csv", "--yes", *data)
        ask("admin", "snapshot", "--name", name, "--game", "handmaiden", *data)
    ask("admin", "erase", "ann", *data)
    assert found(ask, *data, "--snapshot", "now")["id-bo"] == (False, "Nothing was handed in.")
    rows = found(ask, *data, "--snapshot", "then")
    assert set(rows) == {"id-bo", "id-cy"} and "erased" in rows["id-bo"][1]


def test_the_members_of_an_invited_team_have_rows_until_there_is_a_roster(course, ask):
    ann = course.contest.owner("ann")
    course.upload(ann)
    course.write(lambda db: teams.join(db, teams.invite(db, find_owner(db, "ann"), 2), "bo", 2))
    assert set(found(ask, *course.as_admin)) == {"ann", "bo"}
    ask("uninvite", "bo", *course.flags(ann))
    assert set(found(ask, *course.as_admin)) == {"ann"}
    enrol(course, "cy")  # who may be the same person
    assert found(ask, *course.as_admin)["id-cy"][1].startswith("No upload is surely theirs")


def test_someone_enrolled_since_a_snapshot_gets_no_0_and_costs_nobody_a_mark(course, ask):
    tokens, data = enrol(course, "ann", "bo"), ("--data", course.contest.folder)
    course.upload(tokens["ann"], "ace")
    ask("admin", "snapshot", "--name", "one", "--game", "handmaiden", *data)
    course.upload(enrol(course, "cy", "di")["cy"], "late")
    then = *data, "--snapshot", "one"
    rows = found(ask, *then)
    assert rows["id-cy"][1].startswith("They were enrolled after the snapshot")
    assert rows["id-bo"] == (False, "Nothing was handed in.")
    assert found(ask, *then, "--pick", "late:1")["id-cy"][0]
    Path("sheet.csv").write_text("id,Team\nid-ann,Red\nid-bo,\nid-cy,Red\n")
    rows = found(ask, *then, "--roster", "sheet.csv")
    assert rows["id-ann"] == rows["id-cy"] and rows["id-ann"][1].startswith("It is version 1")
    assert rows["id-bo"] == (False, "Nothing was handed in.")


def test_a_team_that_broke_up_holds_back_the_zeros_and_says_what_frees_them(course, ask, arena):
    tokens, data = enrol(course, "ann", "bo"), ("--data", course.contest.folder)
    course.upload(tokens["ann"], "ace")
    for team in "Red", "":
        Path("class.csv").write_text(f"id,Team\nid-ann,{team}\nid-bo,{team}\n")
        ask("admin", "roster", "class.csv", "--yes", *data)
    rows = found(ask, *data)
    assert rows["id-bo"][1] == 'No upload is surely theirs, but that of "Red" may be.'
    assert rows["Red"][1].startswith("The team has broken up")
    assert "`owner` column" in arena(*MARK, "--dry-run", *data).err
    Path("sheet.csv").write_text("id,owner\nid-ann,\nid-bo,\n,Red\n")
    assert found(ask, *data, "--roster", "sheet.csv")["id-bo"][1] == "Nothing was handed in."
