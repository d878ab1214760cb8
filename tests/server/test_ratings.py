"""Ratings as the running arena keeps them: real matches, real calls and real child processes."""

import asyncio
import random

import psutil
import pytest

from arena.competition.ratings.ranking import rate_results
from arena.competition.ratings.rater import REOPENED_SIGMA, Rater
from arena.protocol.errors import Reason, Refusal
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.sdk import Bot
from arena.server import app
from arena.storage import audit_log
from arena.storage.accounts import presence
from arena.storage.ratings import rebuilds
from arena.storage.store import Store, open_reader
from arena.v1 import rankings_pb2 as pb
from arena.v1 import rating_admin_pb2 as admin_pb
from arena.v1.rankings_pb2_grpc import RankingServiceStub
from arena.v1.rating_admin_pb2_grpc import RatingAdminServiceStub
from tests.seasoned import POOL, enter, folded_log, store_duels, store_result, stored_ratings
from tests.waiting import PATIENCE, soon

RATER = Rater()
DUELS = '[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\n'
NAMES = ["ann", "bob", "cy"]


class Crashing(Bot):
    async def move(self, turn):
        raise ValueError


async def read(rig, method, token=None, **fields):
    request = getattr(pb, f"{method}Request")(**{"pool": POOL} | fields)
    return await rig.call(getattr(RankingServiceStub(rig.channel), method), request, token)


async def order(rig, method, token=None, **fields):
    call = getattr(RatingAdminServiceStub(rig.channel), method)
    request = getattr(admin_pb, f"{method}Request")(**fields)
    return await rig.call(call, request, token or await rig.admin_token())


async def with_a_past(rig, matches):
    await rig.arena.store.write(enter, RATER, *NAMES)
    return await rig.arena.store.write(store_duels, RATER, NAMES, matches)


async def play(rig, *players, **terms):
    return await rig.table(*players, **{"rated": True} | terms).result()


def stored(rig):
    return stored_ratings(rig.arena.store.reader)


def from_records(rig):
    """By bot: the ratings that the exported matches give."""
    rated = [match.entrants for match in rig.matches() if match.rated]
    return rate_results(RATER, [[(e.bot, e.place) for e in entrants] for entrants in rated])


async def test_overlapping_matches_give_the_ratings_of_a_rebuild(rig):
    players = [await rig.bot(name, matches_at_once=12) for name in NAMES]
    await asyncio.gather(*(play(rig, *players) for _ in range(12)))
    live = stored(rig)
    assert {player.version.bot: live[player.version.id] for player in players} == from_records(rig)
    assert {rating.matches for rating in live.values()} == {12}

    await order(rig, "RebuildRatings", pool=POOL, wait=True)
    assert stored(rig) == live


async def test_a_match_begun_by_an_old_version_goes_to_the_rating_that_is_listed(rig):
    resubmitted = asyncio.Event()

    class Waiting(Bot):
        async def move(self, turn):
            await resubmitted.wait()
            return turn.legal[0]

    old, bob = await rig.bot("ann", Waiting), await rig.bot("bob")
    table = rig.table(old, bob, rated=True)
    new, _ = await rig.enter("ann")
    resubmitted.set()
    await table.result()

    assert stored(rig)[old.version.id] == RATER.fresh()
    assert stored(rig)[new.version.id] == new.rating
    assert new.rating.matches == 1


async def test_a_new_version_keeps_mu_and_reopens_sigma(rig):
    await with_a_past(rig, 30)
    old = next(row for row in (await read(rig, "GetLeaderboard")).rows if row.bot == "ann")
    await rig.enter("ann")
    new = next(row for row in (await read(rig, "GetLeaderboard")).rows if row.bot == "ann")
    assert (new.version, new.mu, new.sigma) == (2, old.mu, REOPENED_SIGMA)
    assert new.rating < old.rating


async def test_a_bot_that_leaves_is_rated_as_behind_all_the_others(rig):
    ann, bob, leaver = await rig.bot("ann"), await rig.bot("bob"), await rig.bot("cy", Crashing)
    record = await play(rig, ann, bob, leaver, deals=6)
    right = rate_results(RATER, [[*((e.bot, e.place) for e in record.entrants[:2]), ("cy", 3)]])

    assert record.entrants[2].left
    assert {p.version.bot: stored(rig)[p.version.id] for p in (ann, bob, leaver)} == right


async def test_a_match_that_ends_void_counts_for_nothing(rig):
    ann, (silent, token) = await rig.bot("ann"), await rig.enter("bob")
    await rig.peer(token)
    table = rig.table(ann, silent, rated=True)
    rig.arena.open_matches.abort(table, "it never started")
    await table.result()

    assert set(stored(rig).values()) == {RATER.fresh()}
    met = (await read(rig, "GetHeadToHead", bot="ann", other="bob")).head_to_head
    assert (met.ahead, met.level, met.behind) == (0, 0, 0)


async def test_a_voided_match_leaves_the_ratings_is_logged_and_still_verifies(rig):
    ann, bob = await rig.bot("ann"), await rig.bot("bob")
    first, *_ = [await play(rig, ann, bob) for _ in range(3)]
    reply = await order(rig, "VoidMatch", match_id=first.id, reason="a power cut", wait=True)

    assert (reply.pool, reply.rated) == (POOL, True)
    assert {"ann": ann.rating, "bob": bob.rating} == from_records(rig)
    assert ann.rating == stored(rig)[ann.version.id]
    assert ann.rating.matches == 2
    exported = to_json(rig.matches()[0])
    assert (exported["status"], exported["rated"], len(exported["deals"])) == ("void", False, 2)
    assert mismatches(exported) == []
    [act] = audit_log.newest_first(rig.arena.store.reader, 5)
    assert (act.act, act.subject, act.reason) == ("void", first.id, "a power cut")

    for match_id, reason in ((first.id, Reason.WRONG_STATE), ("m0", Reason.NOT_FOUND)):
        with pytest.raises(Refusal) as refused:
            await order(rig, "VoidMatch", match_id=match_id, reason="again")
        assert refused.value.reason is reason


@pytest.mark.parametrize(
    "method", [m.name for m in admin_pb.DESCRIPTOR.services_by_name["RatingAdminService"].methods]
)
async def test_only_the_organiser_may_touch_the_ratings(rig, method):
    with pytest.raises(Refusal, match="needs the admin token"):
        await order(rig, method, await rig.register("ann"))


async def test_private_matches_show_head_to_head_only_to_the_organiser(rig):
    ann, bob = await rig.bot("ann"), await rig.bot("bob")
    await play(rig, ann, bob)
    await play(rig, ann, bob, private=True)
    for token, shown in ((None, 1), (await rig.register("cy"), 1), (await rig.admin_token(), 2)):
        met = (await read(rig, "GetHeadToHead", token, bot="ANN", other="bob")).head_to_head
        assert (met.bot, met.ahead + met.level + met.behind) == ("ann", shown)


@pytest.mark.parametrize(
    ("method", "fields", "reason"),
    [
        ("GetHeadToHead", {"bot": "ann", "other": "nobody"}, Reason.NOT_FOUND),
        ("GetHeadToHead", {"bot": "ann", "other": "Ann"}, Reason.BAD_REQUEST),
        ("GetRatingHistory", {"bot": "ann", "points": 2**32 - 1}, Reason.BAD_REQUEST),
        ("GetLeaderboard", {"season": 1}, Reason.NOT_FOUND),
        ("ListSeasons", {"pool": "snap"}, Reason.NOT_FOUND),
    ],
)
async def test_a_question_with_no_answer_is_refused(rig, method, fields, reason):
    await rig.enter("ann")
    with pytest.raises(Refusal) as refused:
        await read(rig, method, **fields)
    assert refused.value.reason is reason


async def test_a_rebuild_catches_up_with_results_stored_meanwhile_and_swaps_in_at_once(rig):
    store = rig.arena.store
    first, *_ = await with_a_past(rig, 2 * rebuilds.TAIL)
    await order(rig, "VoidMatch", match_id=first, reason="rigged")
    played = 2 * rebuilds.TAIL

    def look(db):
        seats = sum(rating.matches for rating in stored_ratings(db).values())
        return rebuilds.is_pending(db, POOL), seats // 2

    while (seen := await store.read(look))[0]:
        assert seen[1] == played
        await store.write(store_duels, RATER, NAMES, 1, seed=played)
        played += 1
        await asyncio.sleep(0.05)  # a ladder's pace, and not a wait
    assert seen[1] == played - 1
    assert stored(rig) == folded_log(store.reader, RATER)
    await soon(lambda: not rebuilds.has_stale(store.reader))


async def test_a_rebuild_goes_on_from_where_it_was_when_the_arena_died(open_rig, tmp_path):
    def die_in_mid_rebuild(db):
        enter(db, RATER, *NAMES)
        store_duels(db, RATER, NAMES, rebuilds.STEP + 2 * rebuilds.TAIL)
        db.execute("update edition_ratings set mu = 0")
        rebuilds.request(db, POOL)
        [rebuild] = rebuilds.pending(db)
        rebuilds.advance(db, rebuild.edition, *next(rebuilds.steps(db, RATER, rebuild)))
        right = folded_log(db, RATER)
        db.execute("delete from rating_log where seq < 100")  # so that starting over would show
        return right

    store = Store(tmp_path / "data")
    right = await store.write(die_in_mid_rebuild)
    store.close()

    rig = await open_rig(DUELS)
    await asyncio.wait_for(rig.arena.rebuilder.done(POOL), PATIENCE)
    assert stored(rig) == right


async def test_stopping_in_mid_rebuild_ends_its_process_and_keeps_the_request(rig, tmp_path):
    def children():
        return {child.pid for child in psutil.Process().children()}

    before = children()
    await with_a_past(rig, 2 * rebuilds.TAIL)
    await order(rig, "RebuildRatings", pool=POOL)
    [pid] = await soon(lambda: children() - before)
    psutil.Process(pid).suspend()
    assert (await read(rig, "GetLeaderboard")).rebuilding
    await rig.close()

    assert pid not in children()
    with open_reader(tmp_path / "data") as db:
        assert rebuilds.is_pending(db, POOL)


async def test_a_change_of_rating_system_rebuilds_at_start(open_rig):
    rig = await open_rig()
    await with_a_past(rig, 10)
    before = stored(rig)
    await rig.close()

    rig = await open_rig(DUELS + '[ratings]\nsystem = "openskill"')
    await asyncio.wait_for(rig.arena.rebuilder.done(POOL), PATIENCE)
    assert before != stored(rig) == folded_log(rig.arena.store.reader, Rater("openskill"))


async def test_closing_a_season_keeps_its_list_and_reopens_the_ladder(rig):
    await with_a_past(rig, 30)
    player = rig.arena.lobby.player(1)
    final = await read(rig, "GetLeaderboard")
    season = (await order(rig, "CloseSeason", pool=POOL, name="Autumn")).season

    assert (season.number, season.name, player.rating.sigma) == (1, "Autumn", REOPENED_SIGMA)
    assert list((await read(rig, "ListSeasons")).seasons) == [season]
    assert not (await read(rig, "GetLeaderboard")).rows
    assert await read(rig, "GetLeaderboard", season=1) == final


async def test_a_bot_that_stays_offline_is_marked_away_until_it_is_back(open_rig):
    rig = await open_rig("[ratings]\naway_after_days = 0.000002")
    rig.arena.ladder.paused = True
    ann, (bob, token) = await rig.bot("ann"), await rig.enter("bob")
    _, running = rig.dial(token)
    await soon(lambda: bob.transport)
    await play(rig, ann, bob)

    async def until_away_are(names):
        async with asyncio.timeout(PATIENCE):
            while True:
                rows = (await read(rig, "GetLeaderboard")).rows
                if names == [row.bot for row in rows if row.away]:
                    return
                await asyncio.sleep(0.02)

    running.cancel()
    await until_away_are(["bob"])
    rig.dial(token)
    await until_away_are([])


async def test_opening_an_old_arena_for_a_moment_marks_nobody_away(rig, tmp_path):
    await with_a_past(rig, 3)
    await rig.arena.store.write(presence.mark_seen, [1], 0.0, None)
    await rig.close()
    with open_reader(tmp_path / "data") as db:
        assert presence.is_here(db, 1)


async def test_a_costly_leaderboard_is_kept_until_the_ratings_are_replaced(rig, monkeypatch):
    async def seats():
        return sum(row.matches for row in (await read(rig, "GetLeaderboard")).rows)

    await with_a_past(rig, 2)
    monkeypatch.setattr(app, "CHEAP_LEADERBOARD", 0)
    monkeypatch.setattr(app, "LEADERBOARD_KEPT_FOR", 1e12)
    rig.arena.ratings_replaced()
    assert await seats() == 4
    await rig.arena.store.write(store_duels, RATER, NAMES, 1)
    assert await seats() == 4
    await order(rig, "RebuildRatings", pool=POOL, wait=True)
    assert await seats() == 6


async def test_the_collusion_report_names_a_bot_that_is_fed(rig):
    def rigged_pool(db):
        rng, names = random.Random(1), [*NAMES, "dee", "eve", "fay"]
        enter(db, RATER, *names)
        for _ in range(120):
            table, swing = rng.sample(names, 3), rng.randint(-2, 2)
            points = dict(zip(table, (12 + swing, 12 - swing, 12), strict=True))
            if {"ann", "bob"} <= points.keys():
                points |= {"ann": points["ann"] + 8, "bob": points["bob"] - 8}
            store_result(db, RATER, points)

    await rig.arena.store.write(rigged_pool)
    report = await order(rig, "GetCollusionReport", pool=POOL)
    assert report.matches == 120
    assert [(pair.gainer, pair.partner) for pair in report.pairs] == [("ann", "bob")]
