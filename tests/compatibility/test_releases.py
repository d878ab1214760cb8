"""What each release promised still holds. `make lint` checks the protocol, with `buf breaking`."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from arena.storage.accounts import owners, teams
from arena.storage.ratings.leaderboard import leaderboard
from arena.v1.accounts_pb2 import ListBotsRequest
from arena.v1.accounts_pb2_grpc import AccountServiceStub
from tests.compatibility.record import FIRST, MARK, OWNER_TOKEN, RELEASES
from tests.compatibility.surface import surface
from tests.processes import python
from tests.waiting import soon

MADE_OPTIONAL = {
    "arena check needs ['bot']": "arena check needs []",
    "arena mark needs ['hand_ins', '--game', '--out']": "arena mark needs ['--game', '--out']",
}
"""An old call still works, since each is still taken."""

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda p: p.name)


def cut_to(old, new):
    """`new`, less the keys that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return pytest.approx(new) if isinstance(new, float) else new


@each_release
def test_every_function_flag_route_and_setting_is_still_there(release):
    lines = (release / "surface.txt").read_text().splitlines()
    promised = {MADE_OPTIONAL.get(line, line) for line in lines}
    assert sorted(promised - set(surface())) == []


@each_release
def test_its_data_reads_the_same_and_verifies(release, arena, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    asked = [json.loads(line) for line in (release / "answers.jsonl").read_text().splitlines()]
    for question in asked:
        old, printed = question["printed"], arena(*question["words"], "--data", "data", "--json")
        new = [json.loads(line) for line in printed.out.splitlines()]
        assert old == cut_to(old, new), question["words"]
    (tmp_path / "matches.jsonl").write_text("\n".join(map(json.dumps, asked[0]["printed"])))
    rules = [word for file in release.glob("data/games/*.py") for word in ("--game", file)]
    arena("verify", "matches.jsonl", *rules)


@each_release
async def test_an_arena_carries_on_from_its_data(release, open_rig, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    rig = await open_rig((release / "data" / "arena.toml").read_text())
    stub, before = AccountServiceStub(rig.channel), rig.matches()
    [bot] = (await rig.call(stub.ListBots, ListBotsRequest(), OWNER_TOKEN)).bots
    assert (bot.name, bot.version) == ("first", 2)

    rig.dial(await rig.submit(OWNER_TOKEN, "first"))
    for name in ("ann", "bob"):
        await rig.bot(name)
    await soon(lambda: any(match.rated for match in rig.matches()[len(before) :]))
    rows = {row.bot: row for row in leaderboard(rig.arena.store.reader, "handmaiden")}
    assert (rows["first"].version, rows["first"].matches > 0) == (3, True)


@each_release
async def test_its_owner_takes_its_bots_into_a_team(release, open_rig, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    rig = await open_rig((release / "data" / "arena.toml").read_text())
    db = rig.arena.store.reader
    ada = owners.find_owner(db, "ada")
    await rig.arena.store.write(lambda db: teams.move(db, {ada: teams.named(db, "Red")}))
    reply = await rig.account(OWNER_TOKEN).ListBots()
    assert (reply.team, [maker.name for maker in reply.bots[0].makers]) == ("Red", ["ada", "ada"])


@each_release
def test_its_ratings_are_unchanged_and_equal_to_a_rebuild(release, arena, tmp_path):
    data = shutil.copytree(release / "data", tmp_path / "data")

    def stored():
        with closing(sqlite3.connect(data / "arena.db")) as db:
            columns = "version_id, mu, sigma, matches, drift"
            return db.execute(f"select {columns} from ratings order by version_id").fetchall()

    released = stored()
    for pool in ("handmaiden", "farmer-henry"):
        arena("admin", "rebuild", "--pool", pool, "--data", data)
    assert any(matches for *_, matches, _ in released)
    assert stored() == released


@pytest.mark.long
@each_release
def test_a_bot_and_a_game_from_its_arena_new_still_work(release, shell):
    shutil.unpack_archive(release / "projects.zip", shell.folder)
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    python(shell.folder, "pip", *install, "./oh-hell")
    env = {"PYTHONPATH": str(shell.folder / "site")}
    assert " passed" in python(shell.folder / "bot", "pytest")
    assert " passed" in python(shell.folder, "pytest", "oh-hell/tests", env=env)
    for rules in shell.folder.glob("*.py"):
        shell.run("play", "random", "random", "--game", rules)
    played = shell.run("play", "bot/bot.py", "low", "--game", "oh-hell", "--json", env=env)
    assert [entrant["forfeits"] for entrant in json.loads(played.stdout)["entrants"]] == [0, 0]


@pytest.mark.long
@pytest.mark.parametrize(
    "kept", sorted(RELEASES.glob("*/marking.zip")), ids=lambda p: p.parent.name
)
def test_its_marking_gives_the_same_marks_with_no_more_play(kept, shell):
    shutil.unpack_archive(kept, shell.folder)
    played = shell.run("export", "--data", "marks").stdout
    old = json.loads((shell.folder / "marks.json").read_text())
    assert old == cut_to(old, shell.json(*MARK))
    assert shell.run("export", "--data", "marks").stdout == played


@pytest.mark.long
def test_a_marking_whose_pages_revealed_its_cards_takes_a_late_hand_in_only_on_fresh_ones(shell):
    shutil.unpack_archive(RELEASES / "0.2.0" / "marking.zip", shell.folder)
    shell.write("hand-ins/Cy_3_assignsubmission_file_/bot.py", FIRST + "# late\n")
    for _ in range(2):
        assert "--fresh-cards" in shell.refused(*MARK)
    marked = shell.json(*MARK, "--fresh-cards")
    assert (marked["tournament"], len(marked["marks"])) == ("Marking 2", 3)


@pytest.mark.long
def test_a_hand_in_that_is_now_unpacked_in_another_way_keeps_its_mark(shell):
    shutil.unpack_archive(RELEASES / "0.2.0" / "marking.zip", shell.folder)
    delivered = shell.folder / "hand-ins/Ann_1_assignsubmission_file_"
    for folder in delivered, *shell.folder.glob("marks/hand-ins/hand-in-1-*"):
        (folder / "try.sh").write_bytes(b"#!/bin/sh\r\narena check bot.py\r\n")
        shell.write(folder / ".mypy_cache/CACHEDIR.TAG", "0.2.0 kept this too")
    old = json.loads((shell.folder / "marks.json").read_text())
    for _ in range(2):
        assert old == cut_to(old, shell.json(*MARK))
    shell.write(delivered / "bot.py", FIRST + "# mended\n")
    assert "--fresh-cards" in shell.refused(*MARK)
