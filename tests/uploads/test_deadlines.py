"""What a deadline stops, and what takes only uploads."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from arena.protocol.errors import Reason
from arena.storage import tournaments
from arena.storage.accounts import deadlines, owners
from arena.storage.store import open_reader
from arena.v1 import tournaments_pb2
from arena.v1 import uploads_pb2 as pb
from tests.rig import refused
from tests.uploads.conftest import CODE, Course
from tests.waiting import soon
from tests.web.contest import Contest
from tests.web.organiser import post

GAME = "--game", "handmaiden"


def test_after_the_deadline_nothing_is_added_or_brought_back_without_an_extension(
    course, ada, arena
):
    course.passes(course.upload(ada))
    in_time, bob = course.upload(ada), course.contest.owner("bob")
    course.upload(ada, "old")
    arena("retire", "old", *course.flags(ada))
    arena("admin", "deadline", "now", *GAME, *course.as_admin)
    Path("bot.py").write_bytes(CODE)
    ways = [
        ("submit", "mine", *GAME, "--upload", "bot.py"),
        ("submit", "mine", *GAME),
        ("submit", "other", *GAME),
        ("rollback", "mine", "--to", 1),
        ("resume", "old"),
    ]
    for way in (*ways, ("pause", "old")):
        assert "the deadline for handmaiden was" in arena(*way, *course.flags(ada), code=2).err
    assert course.online(in_time).version.current
    arena("pause", "mine", *course.flags(ada))
    arena("resume", "mine", *course.flags(ada))
    arena("submit", "elsewhere", "--game", "farmer-henry", *course.flags(ada))

    arena("admin", "deadline", "2999-01-01T00:00Z", "--owner", "ADA", *GAME, *course.as_admin)
    for way in ways:
        arena(*way, *course.flags(ada))
    arena("submit", "late", *GAME, *course.flags(bob), code=2)
    assert " h left)" in course.contest.get("/enter", ada).text
    assert "(passed)" in course.contest.get("/enter", bob).text
    for token, is_offered in ((ada, True), (bob, False)):
        editor = course.contest.get("/enter/upload", token, pool="handmaiden").text
        assert ("Upload</button>" in editor) is is_offered
    with open_reader(course.contest.folder) as db:
        assert deadlines.in_force(db, owners.find_owner(db, "ada")) == {"handmaiden": 32472144000}
    arena("admin", "lift-deadline", *GAME, *course.as_admin)
    arena("submit", "late", *GAME, *course.flags(bob))
    assert "Deadline" not in course.contest.get("/enter", ada).text


def test_a_deadline_an_extension_and_an_upload_in_time_outlast_a_restart(
    tmp_path, serve, open_contest, arena
):
    with closing(Contest(tmp_path / "data", "", serve)) as before:
        course, ada, bob = Course(before), before.owner("ada"), before.owner("bob")
        in_time = course.upload(bob, "punctual")
        arena("admin", "deadline", "now", *GAME, *course.as_admin)
        arena("admin", "deadline", "2999-01-01T00:00Z", "--owner", "ada", *GAME, *course.as_admin)
    course = Course(open_contest(), runner="another")
    with refused(Reason.WRONG_STATE, "the deadline"):
        course.upload(bob, "punctual")
    assert course.upload(ada).number == 1
    assert course.online(in_time).version.current


def test_an_upload_has_arrived_only_when_its_last_byte_has(course, ada):
    def requests():
        asked = {"pool": "handmaiden", "bot": "mine"}
        yield pb.UploadRequest(submit=asked, file_name="bot.py", size=2, data=b"x")
        course.contest.do(soon(lambda: len(course.contest.arena.quotas.open_uploads)))
        course.write(deadlines.put, "handmaiden", None, time.time() - 1)
        yield pb.UploadRequest(data=b"y")

    with course.client(ada) as client, refused(Reason.WRONG_STATE, "the deadline"):
        client.uploads.Upload(requests())


@pytest.mark.parametrize("text", ["2030-05-17", "soon", "0001-01-01T00:00", "2030-13-01T00:00"])
def test_a_time_that_is_unclear_is_refused(text, course, arena):
    arena("admin", "deadline", text, *GAME, *course.as_admin, code=2)
    assert course.read(deadlines.in_force, None) == {}


def test_a_time_is_read_as_the_arena_writes_it(course, arena):
    arena("admin", "deadline", deadlines.in_words(4e9), *GAME, *course.as_admin)
    assert course.read(deadlines.in_force, None) == {"handmaiden": 4e9}


def test_the_organiser_sets_one_on_the_site_in_their_own_zone(course):
    fields = {"pool": "handmaiden", "time": "2999-01-01T02:00", "offset": "+02:00"}
    post(course.contest, "/organise/acts/deadline", course.contest.admin_token, **fields)
    assert course.read(deadlines.in_force, None) == {"handmaiden": 32472144000}


def test_a_pool_for_uploads_only_shuts_out_even_a_bot_from_before(open_course, arena):
    course = open_course('[pools.handmaiden]\ngame = "handmaiden"\nuploads_only = true')
    ada = course.contest.owner("ada")
    player, _ = course.contest.do(course.contest.rig.enter("mine", owner="ada"))
    assert "uploaded bots only" in str(course.contest.arena.lobby.objection(player))
    course.online(course.upload(ada))
    for way in (("submit", "mine", *GAME), ("rollback", "mine")):
        assert "uploaded bots only" in arena(*way, *course.flags(ada), code=2).err


def test_a_tournament_for_uploads_only_never_pins_another_kind(course, arena):
    tokens = {name: course.contest.owner(name) for name in ("a", "b", "sly")}
    for name, token in tokens.items():
        course.passes(course.upload(token, name))
    course.contest.do(course.contest.rig.enter("hosted"))
    settings = {"name": "Cup", "format": "round-robin", "game": "handmaiden", "seats": 2}
    settings |= {"uploads_only": True, "sign_up": True}

    def create(*entrants):
        text = json.dumps(settings | {"entrants": entrants})
        with course.client(course.contest.admin_token) as admin:
            asked = tournaments_pb2.CreateTournamentRequest(settings_json=text)
            admin.tournaments.CreateTournament(asked)

    with refused(Reason.WRONG_STATE, "uploaded bots only"):
        create("a", "hosted")
    create(*tokens)
    refusal = arena("tournament", "admit", "Cup", "hosted", *course.as_admin, code=2).err
    assert "uploaded bots only" in refusal
    course.contest.do(course.contest.rig.enter("sly", owner="sly"))
    started = arena("tournament", "start", "Cup", "--json", *course.as_admin).out
    assert json.loads(started)["note"] == 'Left out, being hosted by its author: "sly".'


def test_a_tournament_waits_for_the_trial_of_an_upload_that_came_before_its_start(course, ada):
    course.passes(course.upload(course.contest.owner("bob"), "other"))
    course.passes(course.upload(ada))
    second = course.upload(ada)
    settings = {"name": "Cup", "format": "round-robin", "game": "handmaiden", "seats": 2}
    settings |= {"entrants": ["mine", "other"], "starts_at": datetime.now(UTC).isoformat()}
    with course.client(course.contest.admin_token) as admin:
        asked = tournaments_pb2.CreateTournamentRequest(settings_json=json.dumps(settings))
        admin.tournaments.CreateTournament(asked)
    [runner] = course.contest.arena.tournaments.runners.values()
    assert "has not had its trial" in course.contest.do(runner.draw()).note
    course.online(second)
    course.contest.do(soon(lambda: runner.summary.started_at))
    assert course.read(tournaments.load, runner.id).members["mine"].version.number == 2
