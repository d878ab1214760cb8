"""A team is one owner, and each member has a token that is theirs alone."""

import grpc
import pytest

from arena.competition.people import Person
from arena.protocol.errors import Reason
from arena.protocol.network.channels import bearer
from arena.queries.boards import board
from arena.queries.reader import Reader
from arena.storage.accounts import deadlines, divisions, erasing, registry, roster
from arena.storage.accounts.owners import token_hash
from arena.v1.accounts_pb2 import BOT_STATE_RETIRED, UpdateBotRequest
from tests.rig import refused

LATE, LATER = 4e9, 5e9


async def enrol(rig, teams, **flags):
    """`teams` gives each person's team. Returns the reply."""
    people = [{"name": f"{n} Quill", "id": f"id-{n}", "team": team} for n, team in teams.items()]
    flags = {"has_teams": True, "allow_moves": True} | flags
    return await (await rig.organiser()).ImportRoster(people=people, **flags)


async def members(rig, **teams):
    return [rig.account(each.token) for each in (await enrol(rig, teams)).enrolments]


async def bots_of(member):
    return [bot.name for bot in (await member.ListBots()).bots]


async def own_token(member, bot="ace"):
    return (await member.RotateToken(bot=bot, keep_others=True)).token


async def works(rig, token):
    db = rig.arena.store.reader
    return bool(registry.version_with_token(db, token_hash(token)))


async def test_members_share_bots_and_each_version_says_who_made_it(rig):
    ann, bob, cy = await members(rig, ann="Équipe 3", bob="équipe  3", cy="")
    await rig.submit(ann.token, "ace")
    await rig.submit(bob.token, "ace")
    listed = await bob.ListBots()
    assert (listed.team, listed.members) == ("Équipe 3", ["ann Quill", "bob Quill"])
    assert [maker.name for maker in listed.bots[0].makers] == ["ann Quill", "bob Quill"]
    assert await bots_of(cy) == []
    owners = (await (await rig.organiser()).ListOwners()).owners
    assert {o.owner: o.id for o in owners} == {"Équipe 3": "id-ann; id-bob", "entrant-3": "id-cy"}


async def test_a_members_own_token_for_a_bot_cuts_nobody_off_until_the_bots_are_replaced(rig):
    ann, bob = await members(rig, ann="Red", bob="Red")
    first = await rig.submit(ann.token, "ace")
    await rig.peer(first)
    second, player = await own_token(bob), rig.player(first)
    assert player.transport
    assert (await rig.peer(second)).welcome.bot == "ace"
    await ann.RotateToken(bot="ace")
    assert not (player.transport or await works(rig, first) or await works(rig, second))


@pytest.mark.parametrize("how", ["RemoveMember", "EraseOwner", "moved", "alone"])
@pytest.mark.parametrize("playing", ["leaver", "stayer"])
async def test_one_who_leaves_keeps_no_access_and_the_others_keep_theirs(rig, how, playing):
    ann, bob = await members(rig, ann="Red", bob="Red")
    submitted = await rig.submit(ann.token, "ace")
    tokens = {"leaver": await own_token(ann), "stayer": await own_token(bob)}
    await rig.peer(tokens[playing])
    player = rig.player(submitted)
    if how in ("moved", "alone"):
        await enrol(rig, {"ann": "Blue" * (how == "moved")})
        assert await bots_of(ann) == []
    else:
        await getattr(await rig.organiser(), how)(owner="id-ann")
        with refused(Reason.BAD_TOKEN):
            await ann.ListBots()
    assert not (await works(rig, submitted) or await works(rig, tokens["leaver"]))
    assert await works(rig, tokens["stayer"])
    assert bool(player.transport) == (playing == "stayer")
    [bot] = (await bob.ListBots()).bots
    assert (bot.name, bot.state != BOT_STATE_RETIRED) == ("ace", True)
    assert ("ann" in bot.makers[0].name) == (how != "EraseOwner")


async def test_a_call_that_a_member_held_open_does_nothing_once_they_have_left(rig):
    ann, _ = await members(rig, ann="Red", bob="Red")
    await rig.submit(ann.token, "ace")
    method = rig.channel.stream_unary("/arena.v1.AccountService/UpdateBot")
    held = method(metadata=bearer(ann.token))
    await ann.ListBots()  # by now the first call has passed the gate
    await enrol(rig, {"ann": "Blue"})
    await held.write(UpdateBotRequest(bot="ace", state=BOT_STATE_RETIRED).SerializeToString())
    await held.done_writing()
    with pytest.raises(grpc.RpcError, match="no bot named"):
        await held


async def test_a_reset_is_one_members_and_a_ban_is_the_teams(rig):
    (ann, bob), organiser = await members(rig, ann="Red", bob="Red"), await rig.organiser()
    with refused(Reason.BAD_REQUEST, "any of 2.*ann Quill.*bob Quill"):
        await organiser.ResetToken(owner="red")
    ann = rig.account((await organiser.ResetToken(owner="id-ann")).token)
    assert (await ann.ListBots()).team == (await bob.ListBots()).team == "Red"
    assert (await organiser.SetBan(owner="Quill, Ann", banned=True)).owner == "Red"
    with refused(Reason.BANNED):
        await bob.ListBots()
    with refused(Reason.BAD_REQUEST, "is banned"):
        await enrol(rig, {"bob": ""})


async def test_a_name_that_could_mean_two_is_refused_with_both(rig):
    await rig.register("ID-ANN")
    await members(rig, ann="")
    organiser = await rig.organiser()
    with refused(Reason.BAD_REQUEST, '"owner:ID-ANN".*"owner:entrant-1" for "ann Quill"'):
        await organiser.SetBan(owner="id-ann", banned=True)
    assert (await organiser.SetBan(owner="owner:id-ann", banned=True)).owner == "ID-ANN"


async def test_a_move_is_shown_first_and_not_made_unless_allowed(rig):
    ann, bob = await members(rig, ann="", bob="")
    await rig.submit(ann.token, "ace")
    teams = {"ann": "Red", "bob": "Red"}
    assert (await enrol(rig, teams, dry_run=True)).moves == [
        '"ann Quill" joins "Red".',
        '"bob Quill" joins "Red".',
        '"entrant-1" hands "Red" its bots ("ace") with their uploads and ratings.',
    ]
    with refused(Reason.WRONG_STATE, "moves people"):
        await enrol(rig, teams, allow_moves=False)
    assert await bots_of(bob) == []
    await enrol(rig, teams)
    assert not (await enrol(rig, {"ann": "", "bob": ""}, has_teams=False)).moves
    assert not (await enrol(rig, teams, allow_moves=False)).moves
    assert await bots_of(bob) == ["ace"]


@pytest.mark.parametrize(
    ("after", "bots", "due"),
    [
        (("3", "3", "2"), (["ace"], ["ace"], ["two"]), (LATE, LATE, LATER)),  # renamed
        (("2", "2", "1"), (["ace"], ["ace"], ["two"]), (LATE, LATE, LATER)),  # names swapped
        (("2", "2", "2"), (["ace", "two"],) * 3, (LATER,) * 3),  # merged
        (("1", "1", ""), (["ace"], ["ace"], ["two"]), (LATE, LATE, LATER)),  # a team of one
        (("1", "2", "2"), (["ace"], ["two"], ["two"]), (LATE, LATER, LATER)),  # one moves
    ],
)
async def test_bots_and_extensions_stay_with_a_member_or_go_with_all(rig, after, bots, due):
    people, organiser = await members(rig, ann="1", bob="1", cy="2"), await rig.organiser()
    tokens = await rig.submit(people[0].token, "ace"), await rig.submit(people[2].token, "two")
    for owner, time in ("", 3e9), ("id-bob", LATE), ("id-cy", LATER):
        await organiser.SetDeadline(pool="handmaiden", owner=owner, time=time)
    await enrol(rig, dict(zip(("ann", "bob", "cy"), after, strict=True)))
    for person, own, time in zip(people, bots, due, strict=True):
        assert await bots_of(person) == own
        pools = (await person.GetArena()).pools
        assert [pool.deadline for pool in pools if pool.name == "handmaiden"] == [time]
    owners = {rig.player(token).version.owner.id for token in tokens}
    assert len(owners) == (1 if len(set(after)) == 1 else 2)


async def test_a_team_that_breaks_up_keeps_its_bots_retired_for_when_it_comes_back(rig):
    ann, _ = await members(rig, ann="Red", bob="Red")
    await rig.submit(ann.token, "ace")
    assert "breaks up" in (await enrol(rig, {"ann": "", "bob": ""})).moves[-1]
    with refused(Reason.WRONG_STATE, "nobody is left"):
        await (await rig.organiser()).ResetToken(owner="Red")
    await enrol(rig, {"ann": "Red", "bob": "Red"})
    assert [(b.name, b.state) for b in (await ann.ListBots()).bots] == [("ace", BOT_STATE_RETIRED)]


@pytest.mark.parametrize("between", [{}, {"ann": "Blue", "bob": "Green"}])
async def test_others_who_take_a_broken_up_teams_name_get_nothing_of_it(rig, between):
    ann, _, cy = await members(rig, ann="Red", bob="Red", cy="Blue")
    await rig.submit(ann.token, "ace")
    await enrol(rig, {"cy": "Blue"} | between)
    moves = (await enrol(rig, {"ann": "Blue", "bob": "Green", "cy": "Red"})).moves
    assert '"Red" starts afresh. Its old bots go by "Red (former 1)".' in moves
    assert ((await cy.ListBots()).team, await bots_of(cy)) == ("Red", [])
    await enrol(rig, {"ann": "Red (former 1)"})
    assert await bots_of(ann) == ["ace"]


async def test_nobody_joins_a_team_by_registering_its_name(rig):
    await rig.register("Red")
    with refused(Reason.NAME_TAKEN, "give the team another"):
        await enrol(rig, {"ann": "red"})


async def test_an_invitation_admits_one_team_mate_up_to_the_limit(open_rig):
    rig = await open_rig("[limits]\nteam_size = 2")
    ada = await rig.owner("ada")
    token = await rig.submit(ada.token, "ace")
    code = (await ada.Invite()).code
    bob = rig.account(await rig.register("bob", invite_code=code))
    assert await bots_of(bob) == ["ace"]
    assert rig.player(token).version.owner.name == (await ada.ListBots()).team
    with refused(Reason.BAD_REQUEST, "used or replaced"):
        await rig.register("cy", invite_code=code)
    with refused(Reason.BAD_REQUEST, "the limit is 2"):
        await bob.Invite()
    with refused(Reason.NOT_FOUND, "joined after you"):
        await bob.Uninvite(name="ada")
    await ada.Uninvite(name="Bob")
    act = (await (await rig.organiser()).ListActs()).acts[0]
    assert (act.by, act.act, act.subject) == ("owner ada", "remove-member", "bob")
    with refused(Reason.BAD_TOKEN):
        await bob.ListBots()


async def test_with_a_roster_no_student_changes_a_team(rig):
    code = (await (await rig.owner("early")).Invite()).code
    ann, _ = await members(rig, ann="Red", bob="Red")
    with refused(Reason.NOT_ALLOWED, "only the organiser"):
        await ann.Invite()
    with refused(Reason.NOT_ALLOWED, "only the organiser"):
        await rig.register("late", invite_code=code)
    with refused(Reason.NOT_FOUND):
        await ann.Uninvite(name="entrant-2")


async def test_the_last_member_takes_the_team_with_them(rig):
    ann, _ = await members(rig, ann="Quills", bob="Quills")
    await rig.submit(ann.token, "quillbot")
    organiser = await rig.organiser()
    assert not (await organiser.EraseOwner(owner="id-ann")).bots
    assert (await organiser.EraseOwner(owner="id-bob")).bots
    for file in rig.arena.store.folder.glob("arena.db*"):
        assert b"quill" not in file.read_bytes().lower()


async def test_erasing_a_numbered_team_leaves_its_number_in_other_text(rig):
    await members(rig, ann="3", bob="A team with a name as long as a platform lets it be")
    organiser = await rig.organiser()
    await organiser.SetLadder(paused=True, reason="until round 3")
    await organiser.EraseOwner(owner="3")
    assert "until round 3" in [act.reason for act in (await organiser.ListActs()).acts]


async def test_a_roster_is_erased_only_as_it_was_shown(rig):
    guest, organiser = await rig.owner("guest"), await rig.organiser()
    kept = {"headings": ["Section"], "rows": [{"cells": [c]} for c in ("Quill A", "quill a", "B")]}
    teams, db = {"ann": "Old quills", "bob": "Old quills", "cy": ""}, rig.arena.store.reader
    ann = rig.account((await enrol(rig, teams, divisions=kept)).enrolments[0].token)
    assert sorted(map(sorted, divisions.by_owner(db, "section").values())) == [["B"], ["Quill A"]]
    await rig.submit(ann.token, "quillbot")
    await enrol(rig, {"ann": "Quills", "bob": "Quills"})

    some = [{"id": "id-cy"}, {"id": "id-zed"}]
    shown, everyone = await organiser.EraseRoster(people=some), await organiser.EraseRoster()
    assert ([p.id for p in shown.people], [p.id for p in shown.unknown]) == (["id-cy"], ["id-zed"])
    await organiser.EraseRoster(people=some, whom=shown.whom)
    with refused(Reason.WRONG_STATE, "has changed"):
        await organiser.EraseRoster(whom=everyone.whom)
    assert await bots_of(ann) == ["quillbot"]
    await organiser.EraseRoster(whom=(await organiser.EraseRoster()).whom)

    for file in rig.arena.store.folder.glob("arena.db*"):
        assert b"quill" not in file.read_bytes().lower()
    assert not (await organiser.EraseRoster()).teams
    assert await bots_of(guest) == []


async def test_ten_times_the_class_is_no_more_than_ten_times_the_work(rig):
    def steps(db, size):
        """As SQLite counts them, in hundreds."""
        count = []
        db.conn.set_progress_handler(lambda: count.append(1), 100)
        people = [Person(name=f"P {size} {n}", id=f"s{size}-{n}") for n in range(size)]
        for word in ("", "old", "new"):
            names = [word and f"{word} {size} {n // 3}" for n in range(size)]
            roster.form_teams(db, roster.enrol(db, people), names)
            for owner in [] if word else roster.everyone(db):
                registry.submit(db, rig.arena.rater, owner.id, "handmaiden", f"bot {owner.id}")
                deadlines.put(db, "handmaiden", owner, LATE)
        roster.owner_details(db, size, None)
        erasing.erase(db, erasing.with_their_teams(db, roster.everyone(db)), "")
        db.conn.set_progress_handler(None, 0)
        return len(count)

    small, large = [await rig.arena.store.write(steps, size) for size in (15, 150)]
    assert large < 11 * small  # the small class's rows are still there


@pytest.mark.parametrize(("first", "again"), [("01", "1"), ("1", "001"), ("07", "7.0")])
async def test_a_teams_number_that_a_spreadsheet_has_touched_is_the_same_team(rig, first, again):
    ann, _ = await members(rig, ann=first, bob=first)
    await rig.submit(ann.token, "ace")
    reply = await enrol(rig, {"ann": again, "cy": again}, allow_moves=False)
    assert await bots_of(rig.account(reply.enrolments[1].token)) == ["ace"]
    assert (await (await rig.organiser()).SetBan(owner=again, banned=True)).owner == first


async def test_a_sections_number_that_a_spreadsheet_has_touched_is_the_same_division(rig):
    for name, section in ("ann", "01"), ("bob", "1.0"):
        column = {"headings": ["Section"], "rows": [{"cells": [section]}]}
        await enrol(rig, {name: ""}, divisions=column)
    assert [*divisions.by_owner(rig.arena.store.reader, "section").values()] == [{"01"}, {"01"}]
    whole = board(
        Reader(rig.arena.store.reader, rig.arena.config), rig.arena.config.pool("handmaiden")
    )
    assert {whole.narrowed(text).division.value for text in ("1", "section=1")} == {"01"}


async def test_a_reset_does_not_bring_back_someone_who_is_erased(rig):
    await members(rig, ann="")
    organiser = await rig.organiser()
    alias = (await organiser.EraseOwner(owner="id-ann")).owner
    with refused(Reason.WRONG_STATE, "erased"):
        await organiser.ResetToken(owner=alias)


async def test_an_erasure_that_was_cut_short_takes_the_team_when_it_is_run_again(rig):
    await members(rig, ann="Red", bob="Red")
    store, organiser = rig.arena.store, await rig.organiser()
    going = erasing.with_their_teams(store.reader, roster.everyone(store.reader))
    await store.write(erasing.shut_out, going)
    reply = await organiser.EraseRoster(whom=(await organiser.EraseRoster()).whom)
    assert reply.teams == ["Red"]
    assert not (await organiser.EraseRoster()).teams
