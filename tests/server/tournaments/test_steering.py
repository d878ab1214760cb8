"""What organisers and owners can do to a tournament, and what they cannot."""

import asyncio
import csv
import io
from contextlib import suppress
from random import Random

import grpc
import pytest

from arena.competition.people import Person
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import bearer
from arena.records.sheets import write_gradebook
from arena.storage import audit_log
from arena.storage.accounts import roster
from arena.storage.matches import voids
from arena.storage.ratings import rebuilds
from arena.storage.ratings.leaderboard import leaderboard
from arena.v1 import tournaments_pb2 as pb
from tests.rig import First
from tests.waiting import soon

METHODS = pb.DESCRIPTOR.services_by_name["TournamentService"].methods
FOR_EVERYONE = {"ListTournaments", "GetTournament", "WatchTournament"}


def log(office):
    return [
        (a.act, a.subject, a.reason)
        for a in audit_log.newest_first(office.rig.arena.store.reader, 9)
    ]


def play_offs(whole):
    """A deal can be tied, so any table of a knockout may have had some."""
    return [fixture for fixture in whole.fixtures if "-p" in fixture.key]


async def answer(office, method, token, name="Cup"):
    """The reason and words with which any RPC about a tournament is refused."""
    request = getattr(pb, method.input_type.name)()
    if hasattr(request, "tournament"):
        request.tournament = name
    call = getattr(office.stub, method.name)(request, metadata=bearer(token))
    with pytest.raises(grpc.RpcError) as raised:
        await (call.read() if method.server_streaming else call)
    refusal = Refusal.from_rpc(raised.value, "the arena")
    return refusal.reason, str(refusal).replace(name, "NAME")


async def test_a_pause_lets_the_open_match_finish_and_starts_no_other(office, gate):
    [a, _] = await office.bots("ab", gate.bot)
    await office.create("ab", rounds=3)
    await gate.reached.wait()
    assert (await office.steer("PAUSE", reason="lunch")).note == "lunch"
    gate.opened.set()
    await soon(lambda: not office.contest().bookings.open and not a.due)
    assert office.summary().matches_played == 1
    await office.steer("RESUME")
    assert (await office.rows())["a"].matches == 3
    assert ("pause tournament", "Cup", "lunch") in log(office)


async def test_an_order_that_is_refused_for_its_reason_changes_nothing(office, gate):
    await office.bots("ab", gate.bot)
    await office.create("ab", sign_up=True)
    too_long = "x" * (audit_log.REASON_LIMIT + 1)
    with pytest.raises(Refusal, match="the reason is too long"):
        await office.steer("START", reason=too_long)
    assert office.summary().started_at is None

    await office.steer("START")
    await gate.reached.wait()
    with pytest.raises(Refusal, match="the reason is too long"):
        await office.call("WithdrawEntrant", bot="a", reason=too_long)
    gate.opened.set()
    await office.end()
    assert [match.void_reason for match in office.rig.matches()] == [None]


async def test_cancelling_voids_the_open_match_and_is_final(office, gate):
    [a, _] = await office.bots("ab", gate.bot)
    await office.create("ab")
    await gate.reached.wait()
    assert (await office.steer("CANCEL")).state == pb.TOURNAMENT_STATE_CANCELLED
    assert [bool(match.void_reason) for match in office.rig.matches()] == [True]
    assert not a.pins
    for order in ("START", "PAUSE", "RESUME", "CANCEL"):
        with pytest.raises(Refusal, match='"Cup" is cancelled'):
            await office.steer(order)


@pytest.mark.parametrize("seats", [2, 3])
async def test_a_withdrawn_bot_forfeits_without_being_waited_for(office, gate, seats):
    await office.bots("abc")
    await office.bots("w", gate.bot)
    await office.create("abcw", seats=seats, rated=True, pool="handmaiden")
    await gate.reached.wait()
    await office.call("WithdrawEntrant", bot="W", reason="copied")
    row = (await office.rows())["w"]
    assert (row.withdrawn, row.place, row.forfeits) == (True, 4, 3)
    assert ("withdraw", "w from Cup", "copied") in log(office)
    assert "w" not in [row.bot for row in leaderboard(office.rig.arena.store.reader, "handmaiden")]


async def test_a_late_entrant_plays_everyone_but_none_is_admitted_after_the_end(office, gate):
    await office.bots("abcd", gate.bot)
    await office.create("ab")
    await gate.reached.wait()
    await office.call("AdmitEntrant", bot="c")
    with pytest.raises(Refusal, match="already in this tournament"):
        await office.call("AdmitEntrant", bot="C")
    gate.opened.set()
    assert [row.matches for row in (await office.rows()).values()] == [2, 2, 2]
    with pytest.raises(Refusal, match='is finished, so it cannot admit "d"'):
        await office.call("AdmitEntrant", bot="d")


async def test_a_knockout_admits_nobody_once_it_is_drawn(office, gate):
    await office.bots("abc", gate.bot)
    await office.create("ab", format="knockout")
    await gate.reached.wait()
    with pytest.raises(Refusal, match="its bracket is drawn"):
        await office.call("AdmitEntrant", bot="c")


async def test_a_replay_voids_the_match_and_what_rests_on_it_in_the_ratings_too(office):
    await office.bots("abcd")
    await office.create("abcd", format="knockout", rated=True, pool="handmaiden")
    before = {f.key: f.match_id for f in (await office.end()).fixtures}
    store = office.rig.arena.store
    await store.write(voids.void_match, before["r2-t1"], "voided first, by hand")
    with pytest.raises(Refusal, match="give the reason"):
        await office.call("ReplayFixture", fixture="r1-t1")

    reply = await office.call("ReplayFixture", fixture=before["r1-t1"], reason="lag")
    assert reply.discarded == [key for key in before if key.startswith(("r1-t1-p", "r2-t1"))]
    whole = await office.end()
    kept = [f.key for f in whole.fixtures if f.match_id == before.get(f.key)]
    assert kept == [key for key in before if key.startswith("r1-t2")]
    assert ("replay", "r1-t1 of Cup", "lag") in log(office)
    await soon(lambda: not rebuilds.is_pending(store.reader, "handmaiden"))
    in_play_offs = [seat.bot for fixture in play_offs(whole) for seat in fixture.seats]
    rows = leaderboard(store.reader, "handmaiden")
    assert sorted(row.matches - in_play_offs.count(row.bot) for row in rows) == [1, 1, 2, 2]


async def test_a_replay_stops_a_later_match_that_is_being_played(office, gate):
    tokens = {name: (await office.rig.enter(name))[1] for name in "abc"}
    await office.create("abc", format="knockout")
    await soon(lambda: office.summary().started_at)
    for fixture in (await office.call("GetTournament", with_fixtures=True)).fixtures:
        for seat in fixture.seats:
            office.rig.dial(tokens[seat.bot], First if fixture.deals else gate.bot)
    await gate.reached.wait()  # the bot with the bye is in the final
    begun = 2 + len(play_offs(await office.call("GetTournament", with_fixtures=True)))
    await office.call("ReplayFixture", fixture=office.rig.matches()[0].id, reason="lag")
    assert [bool(match.void_reason) for match in office.rig.matches()[:begun]] == [True] * begun
    gate.opened.set()
    whole = await office.end()
    assert whole.tournament.matches_played == 2 + len(play_offs(whole))


async def test_an_owner_signs_up_one_bot_of_their_own_until_the_start(office):
    rig = office.rig
    ada, bob = await rig.register("Ada"), await rig.register("Bob")
    for owner, bot in ((ada, "a"), (ada, "a2"), (bob, "b")):
        await rig.submit(owner, bot)
    assert (await office.create([], sign_up=True)).sign_up_open
    await office.call("SignUp", ada, bot="a")
    for rpc, token, bot, why in (
        ("SignUp", ada, "a2", "an owner has one entry"),
        ("SignUp", ada, "b", "another owner's bot"),
        ("SignUp", bob, "nobody", "has been submitted"),
        ("WithdrawEntrant", bob, "a", "another owner's bot"),
    ):
        with pytest.raises(Refusal, match=why):
            await office.call(rpc, token, bot=bot)
    with pytest.raises(Refusal, match="too few entrants"):
        await office.steer("START")
    await office.call("WithdrawEntrant", ada, bot="a")
    await office.call("SignUp", ada, bot="a2")
    await office.call("SignUp", bob, bot="b")
    assert (await office.steer("START")).entrants == 2
    for rpc in ("SignUp", "WithdrawEntrant"):
        with pytest.raises(Refusal, match="not open for sign-up"):
            await office.call(rpc, bob, bot="b")


async def test_a_private_tournament_is_refused_like_one_that_does_not_exist(office):
    owner = await office.rig.register("Ada")
    bot = await office.rig.submit(owner, "a")
    await office.rig.enter("b")
    await office.create("ab", private=True)
    for token in (None, owner, bot):
        assert not (await office.call("ListTournaments", token)).tournaments
        methods = [method for method in METHODS if method.name != "ListTournaments"]
        private = await asyncio.gather(*(answer(office, m, token) for m in methods))
        missing = await asyncio.gather(*(answer(office, m, token, "Other") for m in methods))
        assert private == missing
    assert (await office.call("ListTournaments")).tournaments[0].private


async def test_only_an_admin_can_steer(office):
    owner = await office.rig.register("Ada")
    await office.create([], sign_up=True)
    for method in METHODS:
        if method.name not in FOR_EVERYONE:
            assert (await answer(office, method, None))[0] is Reason.BAD_TOKEN
        if method.name not in FOR_EVERYONE | {"SignUp", "WithdrawEntrant"}:
            assert (await answer(office, method, owner))[0] is Reason.NOT_ALLOWED


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"entrants": ["a", {"bot": "b", "run": "cmd:true"}]}, "runs no bot"),
        ({"roster": "class.csv"}, "opens no roster"),
        ({"entrants": ["a", "typo"]}, 'no bot named "typo" has been submitted'),
        ({"entrants": ["a"]}, "too few entrants"),
        ({"pool": "farmer-henry"}, "plays farmer-henry, not handmaiden"),
        ({"private": True, "sign_up": True}, "nobody could sign up"),
        ({"format": "swis"}, "is not known; choose"),
    ],
)
async def test_bad_settings_are_refused_and_leave_nothing(office, settings, why):
    for name in "ab":
        await office.rig.enter(name)
    with pytest.raises(Refusal, match=why):
        await office.create(**({"entrants": "ab"} | settings))
    assert office.summary() is None


async def test_a_name_is_used_again_only_to_go_on_with_the_same_settings(office):
    for name in "abc":
        await office.rig.enter(name)
    first = await office.create("ab")
    with pytest.raises(Refusal, match="exists; choose another name"):
        await office.create("ab", name="CUP")
    with pytest.raises(Refusal, match="differs in its deals"):
        await office.create("ab", or_continue=True, deals=2)
    again = await office.create("abc", or_continue=True)
    assert (again.id, again.entrants) == (first.id, 3)


async def test_the_list_is_paged_newest_first(office):
    for name in "xyz":
        await office.create([], name=name, sign_up=True)
    first = await office.call("ListTournaments", page_size=2)
    last = await office.call("ListTournaments", page_size=2, page_token=first.next_page_token)
    assert [t.name for t in (*first.tournaments, *last.tournaments)] == ["z", "y", "x"]
    assert not last.next_page_token


@pytest.mark.parametrize("format", ["round-robin", "swiss", "knockout", "gauntlet"])
async def test_whatever_the_organiser_does_meanwhile_each_match_counts_once(office, format):
    random, bots = Random(format), "abcdef"
    await office.bots(bots + "x", matches_at_once=2)
    more = {"swiss": {"rounds": 2}, "gauntlet": {"opponents": ["x"], "rounds": 2}}.get(format, {})
    await office.create(bots[:5], format=format, seats=3, options={"move_limit": 30}, **more)
    for _ in range(8):
        await soon(lambda: (now := office.summary()).matches_played or now.state.ended)
        fixtures = (await office.call("GetTournament", with_fixtures=True)).fixtures
        played = [fixture.key for fixture in fixtures if fixture.match_id] or ["none"]
        rpc, fields = random.choice(
            [
                *[("ReplayFixture", {"fixture": random.choice(played), "reason": "test"})] * 3,
                ("WithdrawEntrant", {"bot": random.choice("ab")}),
                ("AdmitEntrant", {"bot": "f"}),
            ]
        )
        try:
            if random.random() < 0.3:
                await office.steer("PAUSE")
            await office.call(rpc, **fields)
        except Refusal as refusal:
            assert refusal.reason is not Reason.INTERNAL
        with suppress(Refusal):
            await office.steer("RESUME")
    whole = await office.end()
    assert whole.tournament.state == pb.TOURNAMENT_STATE_FINISHED
    assert not any(row.forfeits for row in whole.standings if not row.withdrawn)


async def test_only_an_organiser_is_told_who_is_behind_an_entrant(office):
    await office.rig.arena.store.write(roster.enrol, [Person("kite", "Ada King", "ak@example.org")])
    await office.rig.enter("a", owner="kite")
    await office.create(["a", {"bot": "b", "owner": "Alan Turing"}], {"b": "low"})

    async def shown(token):
        rows = (await office.call("GetTournament", token)).standings
        return {row.bot: (row.owner, row.name, row.email) for row in rows}

    assert await shown(office.token) == {
        "a": ("kite", "Ada King", "ak@example.org"),
        "b": ("Alan Turing", "", ""),
    }
    for token in (None, await office.rig.register("Bo")):
        assert await shown(token) == dict.fromkeys("ab", ("", "", ""))


@pytest.mark.parametrize("how", ["withdrawn", "banned"])
async def test_a_match_whose_loser_has_gone_is_not_played_again_and_stands(office, how):
    await office.bots("ab")
    await office.rig.enter("away")
    await office.create(["a", "b", "away"])
    await soon(lambda: office.summary().matches_played)
    [match] = office.rig.matches()
    if how == "withdrawn":
        await office.call("WithdrawEntrant", bot="b")
    else:
        await (await office.rig.organiser()).SetBan(owner="b", banned=True)
    with pytest.raises(Refusal, match='cannot be played again without "b"'):
        await office.call("ReplayFixture", fixture=match.id, reason="lag")
    assert office.rig.matches() == [match]


@pytest.mark.parametrize("seats", [2, 3])
async def test_each_forfeit_of_a_bot_that_stays_offline_is_an_incident(office, seats):
    await office.bots("abc")
    await office.rig.enter("away")
    await office.create([*"abc", "away"], absent_wait=0, seats=seats)
    forfeits = (await office.rows())["away"].forfeits
    found = (await office.rig.account(office.token).ListIncidents(bot="away")).incidents
    assert forfeits == 3
    assert len([i for i in found if i.kind == "absent" and "forfeits" in i.detail]) == 3


async def test_a_gradebook_has_a_row_for_each_member_of_a_team(office):
    organiser = await office.rig.organiser()
    people = [{"owner": name, "id": f"id-{name}"} for name in ("ann", "bob", "cy")]
    await organiser.ImportRoster(people=people)
    for name in ("ann", "bob"):
        await office.rig.enter(f"{name}bot", owner=name)
    await office.create(["annbot", "bobbot"], sign_up=True)
    in_team = [person | {"team": "Red"} for person in people]
    reply = await organiser.ImportRoster(people=in_team, has_teams=True, allow_moves=True)
    assert reply.moves[-1].startswith('"Red" has 2 bots in')
    write_gradebook(sheet := io.StringIO(), await office.call("GetTournament"))
    rows = csv.DictReader(sheet.getvalue().splitlines())
    assert sorted((row["bot"], row["owner"], row["id"]) for row in rows) == [
        (bot, "Red", person["id"]) for bot in ("annbot", "bobbot") for person in people
    ]


async def test_a_gradebook_keeps_the_teams_of_its_start(office):
    organiser = await office.rig.organiser()

    async def regroup(**teams):
        people = [{"owner": name, "id": name, "team": team} for name, team in teams.items()]
        await organiser.ImportRoster(people=people, has_teams=True, allow_moves=True)

    await regroup(ann="", bob="", cy="")
    for name in ("ann", "bob"):
        await office.rig.enter(f"{name}bot", owner=name)
    await regroup(ann="Red", bob="", cy="Red")
    await office.create(["annbot", "bobbot"])
    await soon(lambda: office.summary().started_at)
    await regroup(ann="Red", bob="Blue", cy="Blue")
    standings = (await office.call("GetTournament")).standings
    people = {row.bot: [person.id for person in row.people] for row in standings}
    assert people == {"annbot": ["ann", "cy"], "bobbot": ["bob"]}
