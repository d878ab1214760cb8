"""Named tokens, from the command line and the site: what each does, and how it ends."""

import pytest

from arena.protocol.errors import Reason
from arena.storage.accounts import registry
from arena.storage.accounts.owners import token_hash
from arena.v1.tournaments_pb2 import WatchTournamentRequest
from tests.rig import refused
from tests.uploads.conftest import CODE
from tests.web.organiser import Organiser, post, token_in

GAME = "--game", "handmaiden"
LATER = "2999-01-01T00:00Z"


@pytest.fixture
def grace(course, ask):
    return ask("admin", "staff", "add", "Grace", "--role", "assistant", *course.as_admin)["token"]


def test_an_assistant_helps_and_the_log_says_who_did_what(course, ada, grace, arena, ask, tmp_path):
    course.upload(ada)
    arena("admin", "deadline", "now", *GAME, *course.as_admin)
    assert ask("login", *course.flags(grace))["role"] == "assistant"
    assert [each["owner"] for each in ask("admin", "owners")] == ["ada"]
    arena("code", "mine", "--out", "theirs")
    assert (tmp_path / "theirs" / "bot.py").read_bytes() == CODE
    arena("admin", "deadline", LATER, "--owner", "ada", *GAME)
    for words in (("deadline", LATER), ("lift-deadline",)):
        assert "not change the pool's deadline" in arena("admin", *words, *GAME, code=2).err
    for name in ("Grace", "lab", "organiser", "low"):
        arena("admin", "reset-token", name, code=2)
    course.upload(token_in(post(course.contest, "/organise/acts/reset-token", grace, owner="ada")))
    assert [(act["by"], act["act"]) for act in ask("admin", "log")][:5] == [
        ("owner ada", "upload"),
        ("Grace", "reset-token"),
        ("Grace", "extension"),
        ("organiser", "deadline"),
        ("organiser", "add-staff"),
    ]
    assert "by <bdi>Grace" in course.contest.get("/organise/log", grace).text
    said = arena("admin", "staff", "revoke", "grace", *course.as_admin).out
    assert 'reset the tokens of "ada"' in said


def test_revoking_ends_a_tokens_streams_and_sessions_and_no_others(course, grace, ask):
    contest, organiser = course.contest, Organiser(course.contest)
    other = token_in(organiser.post("/organise/acts/add-staff?role=assistant", name="Alan"))
    organiser.create("Cup", sign_up="on")
    contest.http.post("/sign-in", data={"token": grace})
    assert contest.get("/organise").status_code == 200
    with course.client(grace) as hers, course.client(other) as his:
        asked = WatchTournamentRequest(tournament="Cup")
        streams = [client.tournaments.WatchTournament(asked) for client in (hers, his)]
        assert all(next(stream).progress.tournament.name for stream in streams)
        ask("admin", "staff", "revoke", "Grace", *course.as_admin)
        with refused(Reason.BAD_TOKEN, "revoked"):
            next(streams[0])
        assert contest.get("/organise").headers["location"].startswith("/sign-in")
        organiser.act("cancel", tournament="Cup")
        assert next(streams[1]).progress.tournament.ended_at
    listed = ask("admin", "staff", "list", *course.as_admin)
    assert [(one["name"], one["role"]) for one in listed] == [
        ("lab", "runner"),
        ("Alan", "assistant"),
    ]
    assert "acts/revoke-staff?name=Alan" in organiser.get("/organise/staff").text
    organiser.act("revoke-staff", name="Alan")
    assert contest.get("/organise", other).status_code == 401


def test_revoking_the_last_runner_says_that_uploads_end(course, ada, arena):
    assert "last runner" in arena("admin", "staff", "revoke", "lab", *course.as_admin).out
    with refused(Reason.WRONG_STATE, "takes no uploads"):
        course.upload(ada)
    assert (
        "no token named" in arena("admin", "staff", "revoke", "lab", *course.as_admin, code=2).err
    )


@pytest.mark.parametrize("name", ["Organiser", "schedule", "local", "owner ada", "LAB"])
def test_no_token_takes_a_name_that_means_another_in_the_log(course, arena, name):
    words = "admin", "staff", "add", name, "--role", "assistant", *course.as_admin
    assert "choose another name" in arena(*words, code=2).err


def test_missed_matches_are_listed_in_a_terminal_and_in_full_on_the_site(course, grace, arena):
    contest, organiser = course.contest, Organiser(course.contest)
    rivals = [f"rival-{number}" for number in range(6)]
    for name in ("away", *rivals):
        contest.do(contest.rig.enter(name))
    organiser.create("Cup", "away", *rivals, absent_wait=0)
    organiser.wait_for("Cup")
    words = "tournament", "replay-missed", "away", "--reason", "ill", *course.flags(grace)
    assert "no match in any tournament that has not ended" in arena(*words).out
    assert "will be played again" in arena(*words, "--tournament", "cup").out
    organiser.wait_for("Cup")
    arena("retire", "away", *course.as_admin)
    fields = {"tournament": "Cup", "bot": "away", "reason": "ill"}
    assert post(contest, "/organise/acts/replay-missed", grace, **fields).text.count("stands") == 6


def test_a_token_that_an_assistant_has_seen_does_nothing_for_good(course, ada, grace, arena, ask):
    for _ in range(2):
        course.passes(course.upload(ada))
    code = ask("invite", *course.flags(ada))["code"]
    arena("register", "bob", "--invite", code, "--server", course.address)
    acts = ("prune", "mine"), ("invite",), ("uninvite", "bob")
    seen = ask("admin", "reset-token", "ada", *course.flags(grace))["token"]
    changed = ask("rotate", *course.flags(seen))["token"]
    for words in acts:
        assert "an assistant has reset" in arena(*words, *course.flags(changed), code=2).err
    own = ask("admin", "reset-token", "ada", *course.as_admin)["token"]
    for words in acts:
        arena(*words, *course.flags(own))


def test_the_log_has_each_change_by_a_token_that_an_assistant_has_seen(
    course, ada, grace, arena, ask
):
    course.passes(course.upload(ada))
    Organiser(course.contest).create("Cup", sign_up="on")
    seen = course.flags(ask("admin", "reset-token", "ada", *course.flags(grace))["token"])
    course.upload(seen[-1])
    for words in "rollback mine", "tournament sign-up Cup mine", "retire mine":
        arena(*words.split(), *seen)
    assert "an assistant has" in arena("tournament", "withdraw", "Cup", "mine", *seen, code=2).err
    acts = [act for act in ask("admin", "log", *course.as_admin) if act["by"] == "owner ada"]
    assert [act["act"] for act in acts] == ["update-bot", "sign-up", "rollback", "upload"]
    assert all('"Grace" has seen' in act["reason"] for act in acts)


@pytest.mark.parametrize("words", [("submit", "hosted", *GAME), ("token", "hosted")])
def test_no_bot_token_that_an_assistant_could_have_outlasts_the_organisers_reset(
    course, ada, grace, ask, words
):
    def reset(flags):
        return course.flags(ask("admin", "reset-token", "ada", *flags)["token"])

    def works(token):
        return bool(course.read(registry.version_with_token, token_hash(token)))

    own = ask("submit", "hosted", *GAME, *course.flags(ada))["token"]
    reset(course.flags(grace))
    reset(course.as_admin)
    assert works(own)
    taken = ask(*words, *reset(course.flags(grace)))["token"]
    assert works(taken)
    theirs = reset(course.as_admin)
    assert not works(taken)
    anew = ask("token", "hosted", *theirs)["token"]
    reset(course.as_admin)
    assert works(anew)


@pytest.mark.long
def test_an_assistant_marks(course, ada, grace, arena, tmp_path):
    course.passes(course.upload(ada))
    arena("mark", *GAME, "--out", "marks", "--deals", 4, *course.flags(grace))
    assert "ada" in (tmp_path / "marks" / "marks.csv").read_text("utf-8")
