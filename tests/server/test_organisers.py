import pytest

from arena.protocol.errors import Reason
from arena.v1.accounts_pb2 import BOT_STATE_RETIRED
from tests.rig import refused
from tests.waiting import soon

ANN = {"name": "Ann Lee", "email": "ann@example.org"}
BOB = {"name": "Bob Ray"}


async def logged(organiser):
    acts = (await organiser.ListActs()).acts
    return [(act.act, act.subject, act.reason) for act in reversed(acts)]


async def enrol(organiser, *people):
    return (await organiser.ImportRoster(people=people)).enrolments


async def people(organiser):
    return [(o.owner, o.name, o.email) for o in (await organiser.ListOwners()).owners]


async def test_a_ban_shuts_out_an_owner_and_their_bots_until_it_is_lifted(rig):
    organiser, ann = await rig.organiser(), await rig.owner("Ann")
    (ace, token), other = await rig.enter("ace", owner="ann"), await rig.bot("bob")
    _, playing = rig.dial(token)
    await soon(lambda: ace.transport)

    await organiser.SetBan(owner="ann", banned=True, reason="rude names")
    with refused(Reason.BANNED):
        await playing
    with refused(Reason.BANNED):
        await ann.ListBots()
    assert other.transport
    listed = (await organiser.ListOwners()).owners
    assert [(o.owner, o.banned, o.bots) for o in listed] == [
        ("Ann", True, ["ace"]),
        ("bob", False, ["bob"]),
    ]

    await organiser.SetBan(owner="ann", banned=False)
    await rig.peer(token)
    assert await logged(organiser) == [("ban", "Ann", "rude names"), ("unban", "Ann", "")]


async def test_an_act_that_is_refused_changes_nothing_and_is_not_logged(rig):
    organiser, ann = await rig.organiser(), await rig.owner("ann")
    with refused(Reason.NOT_FOUND, 'no owner named "anne"'):
        await organiser.SetBan(owner="anne", banned=True)
    with refused(Reason.BAD_REQUEST, "limit is 500"):
        await organiser.ResetToken(owner="ann", reason="x" * 501)
    assert (await ann.GetArena()).caller == "ann"
    assert not await logged(organiser)


async def test_a_reset_replaces_the_owners_token_and_leaves_the_bots_theirs(rig):
    organiser, ann = await rig.organiser(), await rig.owner("ann")
    bot = await rig.submit(ann.token, "ace")
    new = rig.account((await organiser.ResetToken(owner="ann")).token)
    with refused(Reason.BAD_TOKEN):
        await ann.ListBots()
    assert [bot.name for bot in (await new.ListBots()).bots] == ["ace"]
    assert (await rig.account(bot).GetArena()).caller == "ace"
    assert await logged(organiser) == [("reset-token", "ann", "")]


async def test_an_organiser_may_retire_anyones_bot_and_that_is_logged(rig):
    organiser, ann = await rig.organiser(), await rig.owner("ann")
    await ann.Submit(pool="handmaiden", bot="rude")
    await rig.account(organiser.token).UpdateBot(bot="rude", state=BOT_STATE_RETIRED)
    assert (await ann.ListBots()).bots[0].state == BOT_STATE_RETIRED
    assert await logged(organiser) == [("update-bot", "rude in handmaiden", "retired")]


async def test_a_paused_ladder_stays_paused_across_a_restart_until_it_is_resumed(open_rig):
    toml = '[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\ndeals = 2'
    first = await open_rig(toml)
    await (await first.organiser()).SetLadder(paused=True, reason="lunch")
    await first.close()

    rig = await open_rig(toml)
    await rig.bot("ann")
    bob = await rig.bot("bob", trial=True)
    await soon(lambda: bob.version.passed_trial)
    rig.arena.ladder.start_matches()
    assert not rig.arena.open_matches.by_id
    assert "paused" in (await rig.account().GetArena()).ladder_stopped

    await (await rig.organiser()).SetLadder(paused=False)
    await soon(lambda: any(match.rated for match in rig.matches()))


async def test_only_the_roster_gets_in_and_only_organisers_see_who_is_behind_a_name(open_rig):
    rig = await open_rig('[access]\nregistration = "roster"')
    organiser = await rig.organiser()
    with refused(Reason.REGISTRATION_CLOSED, "only its roster"):
        await rig.register("eve")
    ann, bob = await enrol(organiser, ANN, BOB | {"owner": "entrant-1"})
    assert (ann.person.owner, bob.person.owner) == ("entrant-2", "entrant-1")

    await rig.submit(ann.token, "ace")
    seen = rig.account(ann.token)
    shown = f"{await seen.GetArena()} {await seen.ListBots()} {await logged(organiser)}"
    assert "entrant-2" in shown
    assert "Lee" not in shown
    assert "example.org" not in shown
    assert ("entrant-2", "Ann Lee", "ann@example.org") in await people(organiser)


@pytest.mark.parametrize(
    ("again", "known"),
    [
        (ANN, ANN),
        ({"name": "ANN  LEE"}, ANN | {"name": "ANN LEE"}),
        ({"email": "Ann@Example.org"}, ANN | {"email": "Ann@Example.org"}),
        (ANN | {"name": "Ann Li"}, ANN | {"name": "Ann Li"}),
        ({"owner": "Entrant-1"}, ANN),
        (ANN | {"owner": "annie"}, ANN),
    ],
)
async def test_importing_again_loses_no_token_bot_person_or_detail(rig, again, known):
    organiser = await rig.organiser()
    ann, _ = await enrol(organiser, ANN, BOB)
    await rig.submit(ann.token, "ace")

    new, old = await enrol(organiser, {"name": "Cy Young"}, again)
    assert (bool(new.token), old.token) == (True, "")
    assert len((await rig.account(ann.token).ListBots()).bots) == 1
    assert await people(organiser) == [
        ("entrant-1", known["name"], known["email"]),
        ("entrant-2", "Bob Ray", ""),
        ("entrant-3", "Cy Young", ""),
    ]


async def test_namesakes_are_told_apart_by_email_and_never_by_guessing(rig):
    organiser = await rig.organiser()
    both = await enrol(organiser, ANN, ANN | {"email": "lee@example.org"})
    assert len({enrolment.token for enrolment in both}) == 2
    with refused(Reason.BAD_REQUEST, 'several people are named "Ann Lee"'):
        await enrol(organiser, {"name": "Ann Lee"})


@pytest.mark.parametrize(
    ("bad", "reason", "words"),
    [
        ([ANN], Reason.BAD_REQUEST, "cannot be told apart"),
        ([{}], Reason.BAD_REQUEST, "a person needs"),
        ([{"name": "x" * 201}], Reason.BAD_REQUEST, "limit is 200"),
        ([BOB | {"owner": "EVE"}], Reason.NAME_TAKEN, 'registered the owner name "eve"'),
        ([BOB, {"name": "Cy"}], Reason.LIMIT_REACHED, "limit is 3 owners"),
    ],
)
async def test_a_roster_with_a_fault_imports_nobody(open_rig, bad, reason, words):
    rig = await open_rig("[limits]\nowners = 3")
    organiser = await rig.organiser()
    await rig.register("eve")
    with refused(reason, words):
        await enrol(organiser, ANN, *bad)
    assert await people(organiser) == [("eve", "", "")]
