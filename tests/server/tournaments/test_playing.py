"""Tournaments played to their end by bots that dial in."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from arena.competition.formats.tournament import Result, TournamentState
from arena.protocol.errors import Refusal
from arena.server.tournaments import bookings, runner
from arena.storage import tournaments
from arena.storage.accounts import registry
from arena.storage.ratings.leaderboard import leaderboard
from arena.v1 import tournaments_pb2 as pb
from tests.rig import First
from tests.waiting import soon

DUELS = '[pools.duel]\ngame = "handmaiden"\nseats = 2\n'


@pytest.mark.parametrize(
    ("settings", "each"),
    [
        ({"format": "round-robin"}, {3}),
        ({"format": "swiss", "rounds": 2}, {2}),
        ({"format": "gauntlet", "opponents": ["x", "y"]}, {2}),
        ({"format": "knockout"}, {1, 2}),
    ],
)
async def test_every_format_is_played_to_its_end(office, settings, each):
    await office.bots("abcdxy")
    await office.create("abcd", **settings)
    whole = await office.end()
    assert whole.tournament.state == pb.TOURNAMENT_STATE_FINISHED
    assert sorted(row.bot for row in whole.standings) == list("abcd")
    play_offs = [seat.bot for f in whole.fixtures if "-p" in f.key for seat in f.seats]
    assert {row.matches - play_offs.count(row.bot) for row in whole.standings} == each
    assert bool(whole.bracket) == (settings["format"] == "knockout")
    assert whole.tournament.matches_played == whole.tournament.matches_planned


async def test_a_short_table_is_filled_with_stand_ins(office):
    await office.bots("ab", pool="farmer-henry")
    await office.create("ab", game="farmer-henry", seats=4)
    assert sum(row.points for row in (await office.rows()).values()) == 1
    [match] = office.rig.matches()
    assert [entrant.bot for entrant in match.entrants][2:] == ["stand-in"] * 2


async def test_an_absent_bot_is_waited_for_and_plays_when_it_comes(office):
    a, _ = await office.bots("ab")
    _, token = await office.rig.enter("late")
    await office.create(["a", "b", "late"])
    await soon(lambda: office.summary().matches_played == 1)
    assert office.contest().attendance.waiting_for == ["late"]
    await soon(lambda: not a.due)  # it is free for the ladder meanwhile
    office.rig.dial(token)
    assert (await office.rows())["late"].forfeits == 0


@pytest.mark.parametrize(("seats", "forfeits"), [(2, 3), (3, 3), (4, 1)])
async def test_a_bot_that_stays_away_forfeits_alone(office, seats, forfeits):
    await office.bots("abc")
    await office.rig.enter("away")
    await office.create(["a", "b", "c", "away"], seats=seats, absent_wait=0)
    rows = await office.rows()
    assert {bot: row.forfeits for bot, row in rows.items() if row.forfeits} == {"away": forfeits}
    assert (rows["away"].place, rows["away"].points) == (4, 0)


async def test_the_version_at_the_start_plays_to_the_end_and_is_then_let_go(office, gate):
    old, _ = await office.bots("ab", gate.bot)
    await office.create("ab", rounds=3)
    await gate.reached.wait()
    await office.rig.enter("a")
    gate.opened.set()
    row = (await office.rows())["a"]
    assert (row.version, row.matches, row.forfeits) == (1, 3, 0)
    await soon(lambda: not old.transport and not old.pins and not old.due)


async def test_a_bot_that_is_due_gets_no_ladder_match(open_office, gate):
    office = await open_office(DUELS)
    await office.bots("ab", gate.bot, pool="duel")
    await office.create("ab", pool="duel", rounds=4)
    await gate.reached.wait()
    office.rig.arena.ladder.paused = False
    gate.opened.set()
    await office.end()
    assert [match.tournament for match in office.rig.matches()[:4]] == ["Cup"] * 4


async def test_a_restart_keeps_results_and_pins_and_plays_the_rest(open_office, gate):
    office = await open_office()
    tokens = [(await office.rig.enter(name))[1] for name in "abc"]
    for token in tokens[:2]:
        office.rig.dial(token)
    await office.create("abc")
    await soon(lambda: office.summary().matches_played == 1)
    office.rig.dial(tokens[2], gate.bot)
    await gate.reached.wait()
    await office.rig.enter("a")
    await office.rig.arena.open_matches.close()
    await office.rig.close()

    office = await open_office()
    for token in tokens:
        office.rig.dial(token)
    rows = await office.rows()
    assert {(row.matches, row.forfeits, row.version) for row in rows.values()} == {(2, 0, 1)}
    assert sum(bool(match.void_reason) for match in office.rig.matches()) == 1


async def test_a_fixture_refuses_a_second_result(office):
    await office.bots("ab")
    await office.create("ab")
    id, store = (await office.end()).tournament.id, office.rig.arena.store
    [fixture] = tournaments.load(store.reader, id).tournament.fixtures
    with pytest.raises(ValueError, match="not waiting for a result"):
        await store.write(
            tournaments.count_result, id, fixture, Result.unplayed(fixture, {"a": "-"})
        )


async def test_only_a_window_of_fixtures_is_booked(office, gate, monkeypatch):
    monkeypatch.setattr("arena.server.tournaments.runner.WINDOW", 3)
    await office.bots("ab", gate.bot, matches_at_once=50)
    await office.create("ab", rounds=8)
    await gate.reached.wait()
    assert len(office.contest().bookings.open) == 3
    gate.opened.set()
    assert (await office.rows())["a"].matches == 8


@pytest.mark.parametrize("opponents", [["away"], ["x", "away"]])
async def test_a_gauntlet_counts_no_match_without_its_opponents(office, monkeypatch, opponents):
    monkeypatch.setattr(bookings, "ASK_AGAIN", 0)
    await office.bots("ax")
    _, token = await office.rig.enter("away")
    seats = len(opponents) + 1
    await office.create("a", format="gauntlet", opponents=opponents, seats=seats, absent_wait=1)
    await soon(lambda: office.summary().state is not TournamentState.WAITING)
    await soon(lambda: office.summary().state is not TournamentState.RUNNING)
    assert 'was void 5 times: the opponent "away"' in office.summary().note
    assert not office.summary().matches_played
    assert all(match.void_reason and not match.entrants[0].place for match in office.rig.matches())
    office.rig.dial(token, First, 1)
    await soon(lambda: office.contest().attendance.players["away"].present)
    await office.steer("RESUME")
    assert (await office.rows())["a"].matches == 1


async def test_a_fixture_that_is_always_void_pauses_the_tournament(office, gate, monkeypatch):
    monkeypatch.setattr(bookings, "ASK_AGAIN", 0)
    monkeypatch.setattr(runner, "VOID_LIMIT", 2)
    open_matches = office.rig.arena.open_matches
    await office.bots("ab", gate.bot)
    await office.create("ab")
    for _ in range(2):
        [table] = await soon(lambda: [*open_matches.by_id.values()])
        open_matches.abort(table, "the game is broken")
        await table.result()
    await soon(lambda: office.summary().state is TournamentState.PAUSED)
    assert "the game is broken" in office.summary().note
    gate.opened.set()
    await office.steer("RESUME")
    assert (await office.rows())["a"].matches == 1


async def test_it_starts_at_its_time_with_the_newest_versions(office):
    await office.rig.enter("a")
    await office.bots("b")
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    made = await office.create("ab", starts_at=tomorrow.isoformat())
    await office.bots("a")
    assert office.summary().state is TournamentState.WAITING
    await office.rig.arena.store.write(
        lambda db: db["tournaments"].update(made.id, {"starts_at": 1})
    )
    office.contest().nudge()
    assert (await office.rows())["a"].version == 2


async def test_too_few_at_the_start_time_leaves_the_start_to_the_organiser(office):
    await office.create([], sign_up=True, starts_at=in_a_moment())
    assert "too few entrants" in await soon(lambda: office.summary().note)
    assert office.summary().sign_up_open


async def test_a_rated_tournament_rates_all_but_one_owner_s_own_table(open_office):
    office = await open_office(DUELS)
    await office.bots("ab", pool="duel", owner="Ada")
    await office.bots("c", pool="duel")
    await office.create(["a", {"bot": "b", "owner": "Eve"}, "c"], pool="duel", rated=True)
    assert {bot: row.owner for bot, row in (await office.rows()).items()} == {
        "a": "Ada",
        "b": "Ada",
        "c": "c",
    }
    board = leaderboard(office.rig.arena.store.reader, "duel")
    assert {row.bot: row.matches for row in board} == {"a": 1, "b": 1, "c": 2}


@pytest.mark.parametrize(("named", "rated"), [("ada", False), ("Eve", True)])
async def test_an_owner_that_only_the_file_names_keeps_a_table_unrated(open_office, named, rated):
    office = await open_office(DUELS)
    _, token = await office.rig.arena.enter_own("duel", "low", registry.BotKind.HOUSE, "low")
    office.rig.dial(token)
    await office.bots("a", pool="duel", owner="Ada")
    entrants = ["a", {"bot": "low", "owner": named}]
    await office.create(entrants, {"low": "low"}, pool="duel", rated=True)
    await office.end()
    assert [match.rated for match in office.rig.matches()] == [rated]


async def test_other_terms_move_a_pool_s_ratings_only_if_the_pool_is_named(office):
    await office.bots("ab")
    with pytest.raises(Refusal, match="in its seats, deals and clock; remove rated, or add pool"):
        await office.create("ab", rated=True)
    await office.create("ab")
    await office.end()
    assert not leaderboard(office.rig.arena.store.reader, "handmaiden")
    await office.create("ab", name="Rated", rated=True, pool="handmaiden")
    await office.end("Rated")
    assert len(leaderboard(office.rig.arena.store.reader, "handmaiden")) == 2


async def test_watching_reports_open_matches_and_ends_with_the_tournament(office, gate):
    await office.bots("ab", gate.bot)
    await office.create("ab")
    request, seen = pb.WatchTournamentRequest(tournament="cup"), []
    async for reply in office.stub.WatchTournament(request):
        seen += reply.progress.playing
        if seen:
            gate.opened.set()
    assert reply.progress.tournament.state == pb.TOURNAMENT_STATE_FINISHED
    assert set(seen) == {match.id for match in office.rig.matches()}


async def test_local_entrants_play_only_while_they_are_hosted(office, gate):
    sources, tournament_commands = (
        {"a": "a.py sha256:11", "b": "low"},
        office.rig.arena.tournaments,
    )
    id = (await office.create("ab", sources, absent_wait=0)).id
    assert office.contest().needs_host
    async with tournament_commands.hosting(id, sources) as tokens:
        dialling = [office.rig.dial(token, gate.bot)[1] for token in tokens.values()]
        await gate.reached.wait()
        with pytest.raises(Refusal, match="another command is running"):
            await tournament_commands.hosting(id, sources).__aenter__()
    await soon(office.rig.matches)
    assert [bool(match.void_reason) for match in office.rig.matches()] == [True]
    for task in dialling:
        task.cancel()
    await asyncio.wait(dialling)

    with pytest.raises(Refusal, match='"a" has changed since the tournament started'):
        await tournament_commands.hosting(id, sources | {"a": "a.py sha256:22"}).__aenter__()
    async with tournament_commands.hosting(id, sources) as tokens:
        for token in tokens.values():
            office.rig.dial(token)
        rows = await office.rows()
    assert (rows["a"].file_hash, rows["a"].forfeits, rows["b"].forfeits) == ("11", 0, 0)


async def test_a_local_entrant_cannot_displace_a_house_bot_or_a_submitted_one(office):
    rig = office.rig
    house, token = await rig.arena.enter_own("handmaiden", "low", registry.BotKind.HOUSE, "low")
    await office.bots("a")
    for name in ("low", "a"):
        with pytest.raises(Refusal, match="choose another"):
            await office.create([name, "b"], {name: "mine.py", "b": "b.py"})
    await office.create(["low", "a"], {"low": "low"})
    rig.dial(token)
    assert (await office.rows())["low"].matches == 1
    assert house.version.kind is registry.BotKind.HOUSE


def in_a_moment():
    return (datetime.now(UTC) + timedelta(seconds=2)).isoformat()


async def test_an_entrant_that_was_recorded_by_its_main_file_alone_can_be_resumed(office):
    commands = office.rig.arena.tournaments
    recorded = {"a": "a.py sha256:11", "b": "b.py sha256:22 sha256:33"}
    id = (await office.create("ab", recorded)).id
    async with commands.hosting(id, recorded):
        await soon(lambda: office.summary().started_at)
    async with commands.hosting(id, recorded | {"a": "a.py sha256:11 sha256:44"}) as tokens:
        assert set(tokens) == {"a", "b"}
    for changed in ({"a": "a.py sha256:12 sha256:44"}, {"b": "b.py sha256:22 sha256:34"}):
        with pytest.raises(Refusal, match="has changed since"):
            await commands.hosting(id, recorded | changed).__aenter__()
