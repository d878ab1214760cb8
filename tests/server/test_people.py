"""An import never merges two people, and an erasure leaves nothing of one."""

import pytest

from arena.protocol.errors import Reason
from arena.records import packing
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.sdk import Bot
from arena.sdk.seat import Fault
from arena.storage.accounts import roster, staff
from sample_bots.low import Low
from tests.rig import refused

ALEX = {"owner": "alex", "name": "Alex Smith", "email": "asmith@example.org"}


async def enrol(organiser, *people, **flags):
    return (await organiser.ImportRoster(people=people, **flags)).enrolments


@pytest.mark.parametrize(
    "other",
    [
        {"owner": "Alex", "name": "Alexandra Jones", "email": "ajones@example.org"},
        {"owner": "alex", "name": "Alex Jones"},
        {"name": "Bea Jones", "email": ALEX["email"]},
    ],
)
async def test_a_row_that_may_be_someone_else_replaces_nobody_unasked(rig, other):
    organiser = await rig.organiser()
    await enrol(organiser, ALEX)
    with refused(Reason.BAD_REQUEST, 'would replace "Alex Smith"'):
        await enrol(organiser, other)
    [changed] = await enrol(organiser, other, overwrite=True)
    assert f'name "Alex Smith" becomes "{other["name"]}"' in changed.changes


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"name": "Ann", "email": "n/a"}, {"name": "Bob", "email": "n/a"}),
        ({"name": "Ann Lee", "id": "S1"}, {"name": "Ann Lee", "id": "S9"}),
        ({"name": "Ann Lee", "login": "alee"}, {"name": "Ann Lee", "login": "alee7"}),
    ],
)
async def test_people_who_share_a_detail_stay_two(rig, first, second):
    organiser = await rig.organiser()
    await enrol(organiser, first)
    assert (await enrol(organiser, second))[0].token


@pytest.mark.parametrize("again", ["100231.0", "100,231", "0100231", "#100231"])
async def test_an_id_that_a_spreadsheet_has_touched_is_the_same_person(rig, again):
    organiser = await rig.organiser()
    await enrol(organiser, ALEX | {"owner": "", "id": "100231"})
    assert not (await enrol(organiser, ALEX | {"owner": "", "id": again}))[0].is_new


async def test_a_dry_run_tells_what_would_change_and_stores_nothing(rig):
    organiser = await rig.organiser()
    await enrol(organiser, {"name": "Ann Lee", "id": "S1"})
    old, new = await enrol(organiser, {"name": "Ann Ray", "id": "S1"}, ALEX, dry_run=True)
    assert (old.is_new, list(old.changes)) == (False, ['name "Ann Lee" becomes "Ann Ray"'])
    assert (new.is_new, new.token) == (True, "")
    assert [(o.name, o.id) for o in (await organiser.ListOwners()).owners] == [("Ann Lee", "S1")]


class Telling(Bot):
    def move(self, turn):
        if turn.deal == 1:
            raise Fault("written by Quillfeather")
        return turn.legal[0]


async def test_an_erased_person_is_nowhere_in_the_files_and_results_stand(rig):
    organiser = await rig.organiser()
    person = {"owner": "quill", "name": "Zed Quillfeather", "email": "quill@x.org", "id": "Q7Z7Q7"}
    await enrol(organiser, person)
    theirs = await rig.bot("quillbot", Telling, owner="quill")
    other = await rig.bot("other", Low)
    before = await rig.table(theirs, other, rated=True).result()
    await organiser.ResetToken(owner="quill", reason="ZED QUILLFEATHER lost it")
    db = rig.arena.store.reader
    ratings = db.execute("select * from edition_ratings").fetchall()

    erased = await organiser.EraseOwner(owner="Quill", reason="asked by quill@x.org")

    for file in rig.arena.store.folder.glob("arena.db*"):
        assert b"quill" not in file.read_bytes().lower()
        assert b"Q7Z7Q7" not in file.read_bytes()
    for (packed,) in db.execute("select packed from match_deals"):
        assert "Quill" not in str(packing.unpack(packed))
    [after] = [match for match in rig.matches() if match.id == before.id]
    assert [e.bot for e in after.entrants] == [*erased.bots, "other"]
    assert [e.points for e in after.entrants] == [e.points for e in before.entrants]
    assert mismatches(to_json(after)) == []
    assert db.execute("select * from edition_ratings").fetchall() == ratings


async def test_an_assistant_is_not_said_to_act_as_someone_who_is_erased(rig):
    organiser, store = await rig.organiser(), rig.arena.store
    await enrol(organiser, ALEX, {"owner": "bea"})
    await organiser.AddStaff(name="grace", role="assistant")
    for member in roster.everyone(store.reader):
        await store.write(staff.note_reset, member.id, "grace")
    await organiser.EraseOwner(owner="alex")
    assert (await organiser.RevokeStaff(name="grace")).owners == ["bea"]
