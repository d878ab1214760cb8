"""A snapshot keeps a leaderboard and each owner's upload, whatever happens afterwards."""

import pytest

from arena.storage.accounts import registry
from tests.programs import need_bubblewrap
from tests.seasoned import enter, store_duels
from tests.uploads.test_marking import MARK, enrol, found

GAME = "--game", "handmaiden"
DUELS = '[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\n'
NAMES = ["annabel", "bob", "cy"]


def test_it_resets_nothing_and_nothing_changes_it_but_an_erasure(open_course, ask, arena, tmp_path):
    course = open_course(DUELS)
    rater, admin = course.contest.arena.rater, course.as_admin
    course.write(enter, rater, *NAMES)
    matches = course.write(store_duels, rater, NAMES, 60)
    before = ask("leaderboard", *GAME, *admin)
    assert ask("admin", "snapshot", "--name", "Week 1", *GAME, *admin)["name"] == "Week 1"
    assert ask("leaderboard", *GAME, *admin) == before
    again = arena("admin", "snapshot", "--name", "week  1", *GAME, *admin, code=2)
    assert "already" in again.err

    course.write(enter, rater, "bob", "newcomer")
    course.write(store_duels, rater, [*NAMES, "newcomer"], 10, 1)
    arena("admin", "void", matches[-1], "--reason", "a test", *admin)
    arena("admin", "ban", "cy", *admin)
    arena("admin", "close-season", *GAME, *admin)
    arena("backup", tmp_path / "copy", "--data", course.contest.folder)
    week = "leaderboard", *GAME, "--snapshot", "WEEK 1"
    assert ask(*week, *admin) == ask(*week, "--data", tmp_path / "copy") == before

    arena("admin", "erase", "annabel", *admin)
    assert "annabel" not in arena(*week, *admin).out
    assert [row["mu"] for row in ask(*week, *admin)] == [row["mu"] for row in before]
    assert [one["name"] for one in ask("snapshots", *GAME, *admin)] == ["Week 1"]
    assert '"Week 1"' in arena("leaderboard", *GAME, "--snapshot", "2", *admin, code=2).err
    assert "not both" in arena(*week, "--season", "1", *admin, code=2).err


def test_each_owner_is_marked_on_the_upload_of_that_moment(course, ask, arena):
    names = "replaced", "unrated", "in-time", "broken", "retires", "hosts", "late"
    tokens = enrol(course, *names)
    upload = lambda name: course.upload(tokens[name], name)  # noqa: E731
    for name in ("replaced", "in-time", "broken", "retires"):
        course.passes(upload(name))
    upload("unrated")
    in_time, broken = upload("in-time"), upload("broken")
    arena("submit", "hosts", *GAME, *course.flags(tokens["hosts"]))
    arena("admin", "snapshot", "--name", "one", *GAME, *course.as_admin)

    course.passes(in_time)
    course.fails(broken)
    for name in ("replaced", "unrated", "in-time", "broken", "hosts", "late"):
        course.passes(upload(name))
    course.upload(tokens["replaced"], "second")
    arena("retire", "retires", *course.flags(tokens["retires"]))
    assert course.read(registry.find_bot, "handmaiden", "replaced").number == 2

    assert found(ask, "--snapshot", "one", *course.as_admin) == {
        "id-replaced": (True, 'It is version 1 of "replaced".'),
        "id-unrated": (True, 'It is version 1 of "unrated".'),
        "id-in-time": (True, 'It is version 2 of "in-time".'),
        "id-broken": (
            True,
            'It is version 1 of "broken". Version 2 failed its build or its trial.',
        ),
        "id-retires": (True, 'It is version 1 of "retires".'),
        "id-hosts": (False, 'They host "hosts", so the arena has no code to mark.'),
        "id-late": (False, "Nothing was handed in."),
    }


@pytest.mark.long
def test_a_second_week_does_not_replace_the_marks_of_the_first(course, ask, arena):
    need_bubblewrap()
    tokens = enrol(course, "ann", "bo")
    course.upload(tokens["ann"])
    arena("submit", "own", *GAME, *course.flags(tokens["bo"]))
    for name in ("one", "two"):
        arena("admin", "snapshot", "--name", name, *GAME, *course.as_admin)
    mark = *MARK, "--deals", "12", "--opponent", "low", "--baseline", "low", *course.as_admin
    ann, bo = sorted(ask(*mark, "--snapshot", "one")["marks"], key=lambda mark: mark["id"])
    assert ann["score"] > 0
    assert bo["score"] is None
    for other in (("--snapshot", "two"), ()):
        assert 'began with --snapshot "one"' in arena(*mark, *other, code=2).err
    arena(*mark, "--snapshot", "ONE")
