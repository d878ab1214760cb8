"""A snapshot keeps a leaderboard and each owner's upload, whatever happens afterwards."""

import csv
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from arena.storage.accounts import registry
from tests.programs import need_bubblewrap
from tests.seasoned import enter, store_duels, store_result
from tests.uploads.test_marking import MARK, enrol, found, sheet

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
    assert found(ask, "--snapshot", "one", "--pick", "late:1", *course.as_admin)["id-late"][0]


@pytest.mark.long
def test_a_second_week_does_not_replace_the_marks_of_the_first(course, ask, arena):
    need_bubblewrap()
    tokens = enrol(course, "ann", "bo")
    course.upload(tokens["ann"])
    arena("submit", "own", *GAME, *course.flags(tokens["bo"]))
    for name in ("one", "two"):
        arena("admin", "snapshot", "--name", name, *GAME, *course.as_admin)
    terms = "--deals", 12, "--opponent", "low", "--baseline", "low", "--seed", 1
    mark = *MARK, *terms, *course.as_admin
    ann, bo = sorted(ask(*mark, "--snapshot", "one")["marks"], key=lambda mark: mark["id"])
    assert ann["score"] > 0
    assert bo["score"] is None
    for other in (("--snapshot", "two"), ()):
        assert 'began with --snapshot "one"' in arena(*mark, *other, code=2).err
    arena(*mark, "--snapshot", "ONE")


CLASS = """owner,name,id,team,section,diet
ann,Ann Private,s1,,A,vegan
bo,=Bo Private,s2,,B,halal
cy,Cy Private,s3,pair,a,
di,Di Private,s4,pair,B,
"""


@pytest.fixture
def divided(open_course, arena):
    """Three rated bots with uploads, one of them a team's, and a snapshot."""
    course = open_course(DUELS)
    rater = course.contest.arena.rater
    Path("class.csv").write_text(CLASS)
    arena("admin", "roster", "class.csv", "--division", "section", *course.as_admin)
    tokens = {row["name"][:2]: row["token"] for row in sheet("class-tokens.csv")}
    course.student = tokens["An"]
    for bot, who in {"first": "An", "second": "'=", "third": "Cy"}.items():
        course.passes(course.upload(tokens[who], bot))
    for winner, loser in [("first", "second"), ("second", "third"), ("first", "third")] * 30:
        course.write(store_result, rater, {winner: 12, loser: 0})
    arena("admin", "snapshot", "--name", "Wöche <1>", *GAME, *course.as_admin)
    return course


def test_a_division_is_ranked_by_itself_and_a_team_is_in_each_of_its_members(divided, ask, arena):
    def ranks(division, *more):
        rows = ask("leaderboard", *GAME, "--division", division, *more, *divided.as_admin)
        api = divided.contest.get("/api/v1/leaderboard", game="handmaiden", division=division)
        assert [row["rank"] for row in api.json()["rows"]] == [row["rank"] for row in rows]
        return [(row["bot"], row["rank"], row["rank_high"]) for row in rows]

    assert ranks("Section=a") == [("first", 1, 1), ("third", 2, 2)]
    assert ranks("B") == ranks("B", "--snapshot", "wöche <1>")
    assert [row[:2] for row in ranks("B")] == [("second", 1), ("third", 2)]
    for hidden in ("diet=vegan", "name=Ann Private", "id=s1", "team=pair"):
        refused = arena("leaderboard", *GAME, "--division", hidden, *divided.as_admin, code=2)
        assert 'choose "section=A" or "section=B"' in refused.err


def test_only_the_staff_see_people_and_they_see_the_teams_of_that_moment(divided, ask, arena):
    Path("class.csv").write_text(CLASS.replace("s4,pair", "s4,other"))
    arena("admin", "roster", "class.csv", "--yes", *divided.as_admin)
    assert not found(ask, *divided.as_admin)["s4"][0]
    assert found(ask, "--snapshot", "Wöche <1>", *divided.as_admin)["s4"][0]

    asked = "leaderboard", *GAME, "--snapshot", "Wöche <1>", "--csv"
    printed = arena(*asked, *divided.as_admin).out
    assert [(row["bot"], row["name"]) for row in csv.DictReader(printed.splitlines())] == [
        ("first", "Ann Private"),
        ("second", "'=Bo Private"),
        ("third", "Cy Private"),
        ("third", "Di Private"),
    ]
    assert "Private" not in arena(*asked, *divided.flags(divided.student)).out
    contest, query = divided.contest, {"game": "handmaiden", "snapshot": "Wöche <1>"}
    assert contest.get("/api/v1/leaderboard.csv", contest.admin_token, **query).text == printed
    for path in ("/leaderboard", "/api/v1/leaderboard", "/api/v1/leaderboard.csv"):
        for token in (contest.admin_token, divided.student, None):
            reply = contest.get(path, token, **query)
            assert "third" in reply.text
            assert ("Di Private" in reply.text) == (token == contest.admin_token)


def test_a_static_site_has_each_snapshot_and_division_and_names_nobody(divided, arena):
    arena("export", "--site", "site", "--replays", "0", "--data", divided.contest.folder)
    [page] = Path("site").glob("leaderboard/handmaiden/snapshots/*/divisions/section=b.html")
    assert [row["bot"] for row in sheet(page.with_suffix(".csv"))] == ["second", "third"]
    for link in re.findall(r'href="([^"#]+)"', page.read_text("utf-8")):
        assert (page.parent / unquote(link)).resolve().is_file()
    for file in Path("site/leaderboard").rglob("*.*"):
        assert not re.search("Private|vegan|<1>", file.read_text("utf-8"))


@pytest.mark.parametrize("heading", ["Surname", "E-mail", "ID", "Kürzel", "Contact", "Badge"])
def test_a_column_that_says_who_someone_is_cannot_be_made_public(course, arena, heading):
    Path("class.csv").write_text(
        "ID,First name,Surname,E-mail,Kürzel,Contact,Badge\n"
        "1,Ann,Lee,a@x.org,al,ann@home.org,Ann Lee\n2,Bo,Ray,b@x.org,br,,Bo Ray\n",
        "utf-8",
    )
    asked = "admin", "roster", "class.csv", "--column", "login=Kürzel", "--division", heading
    assert "cannot be made public" in arena(*asked, *course.as_admin, code=2).err


def test_the_site_says_when_the_next_snapshot_is(open_course):
    entry = 'cron = "0 18 29 2 *"\nzone = "UTC"\nsnapshot = "<Leap>"\npool = "handmaiden"'
    contest = open_course(f"[[schedule]]\n{entry}").contest
    [run] = contest.get("/api/v1/schedule").json()["runs"]
    assert run["at"].endswith("-02-29T18:00:00Z")
    assert "Next: <bdi>&lt;Leap&gt;, a snapshot of handmaiden" in contest.get("/").text
