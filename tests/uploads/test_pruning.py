"""How an owner gets under the limit on stored uploads, and what is never deleted."""

from arena.protocol.errors import Reason
from arena.queries.uploads import counted_upload
from tests.rig import refused
from tests.web.organiser import Organiser, post

GAME = "--game", "handmaiden"
LARGE = b"#" * 400_000


def test_pruning_makes_room_and_a_pruned_version_never_comes_back(open_course, arena, ask):
    course = open_course("[limits]\nstored_mb_an_owner = 1")
    flags = course.flags(ada := course.contest.owner("ada"))
    for _ in range(2):
        course.passes(course.upload(ada, data=LARGE))
    with refused(Reason.LIMIT_REACHED, "prune a bot's old code"):
        course.upload(ada, data=LARGE)
    assert ask("prune", "mine", *flags)["versions"] == [1]
    course.upload(ada, data=LARGE)
    assert ask("prune", "mine", *flags)["versions"] == []
    assert "pruned" in arena("rollback", "mine", "--to", 1, *flags, code=2).err
    assert "pruned" in arena("code", "mine", "--version", 1, "--out", "old", *flags, code=2).err

    arena("retire", "mine", *flags)
    assert post(course.contest, "/enter/bots/handmaiden/mine/prune", ada).status_code == 303
    assert course.contest.get("/enter/bots/handmaiden/mine", ada).status_code == 200
    assert "pruned" in arena("resume", "mine", *flags, code=2).err
    course.fails(last := course.upload(ada, data=LARGE * 2))
    assert course.read(counted_upload, "handmaiden", last.owner.id).version == last.number
    assert ask("admin", "log", *course.as_admin)[0]["by"] == "owner ada"


def test_what_marks_or_results_rest_on_is_kept(course, ada, arena, ask):
    course.passes(course.upload(ada))
    arena("admin", "snapshot", "--name", "Week 1", *GAME, *course.as_admin)
    course.passes(course.upload(ada))
    course.contest.bots("rival")
    Organiser(course.contest).create("Cup", "mine", "rival")
    Organiser(course.contest).wait_for("Cup", "running")
    for _ in range(2):
        course.passes(course.upload(ada))
    arena("admin", "deadline", "now", *GAME, *course.as_admin)
    assert "what was handed in is kept" in arena("prune", "mine", *course.flags(ada), code=2).err
    assert ask("prune", "mine", *course.as_admin)["versions"] == [3]
