from arena.sdk import Bot
from arena.storage.ratings.leaderboard import leaderboard
from arena.v1.rankings_pb2 import GetLeaderboardRequest
from arena.v1.rankings_pb2_grpc import RankingServiceStub
from tests.waiting import soon

DUELS = """
[ladder]
settled_every = 0

[pools.handmaiden]
game = "handmaiden"
seats = 2
deals = 4
options = { move_limit = 30 }
"""


class Crashing(Bot):
    async def move(self, turn):
        raise ValueError


class Unwilling(Crashing):
    def on_match_start(self, match):
        raise ValueError


def rated(rig):
    return [match for match in rig.matches() if match.rated]


def names(match):
    return {entrant.bot for entrant in match.entrants}


async def test_bots_that_are_online_are_paired_and_ranked(open_rig):
    rig = await open_rig(DUELS)
    for name in ("ann", "bob"):
        await rig.bot(name)
    await soon(lambda: len(rated(rig)) >= 2)

    stub = RankingServiceStub(rig.channel)
    reply = await rig.call(stub.GetLeaderboard, GetLeaderboardRequest(pool="handmaiden"))
    assert {row.bot for row in reply.rows} == {"ann", "bob"}
    assert all(row.matches >= 2 and row.rating == row.mu - 3 * row.sigma for row in reply.rows)


async def test_two_bots_of_one_owner_never_share_a_rated_table(open_rig):
    rig = await open_rig(DUELS)
    for name in ("left", "right"):
        await rig.bot(name, owner="ann")
    await rig.bot("bob")
    await soon(lambda: len(rated(rig)) >= 6)
    assert all("bob" in names(match) for match in rated(rig))


async def test_a_new_version_plays_an_unrated_trial_before_the_ladder(open_rig):
    rig = await open_rig(DUELS)
    await rig.bot("bob")
    ann = await rig.bot("ann", trial=True)
    await soon(lambda: rated(rig))

    trial = rig.matches()[0]
    assert (names(trial), trial.rated) == ({"ann", "stand-in"}, False)
    assert "Trial passed" in ann.notice


async def test_a_bot_that_fails_its_trial_is_told_why_and_stays_off_the_ladder(open_rig):
    rig = await open_rig(DUELS)
    await rig.bot("bob")
    ann = await rig.bot("ann", Crashing, trial=True)
    await soon(lambda: ann.notice)
    assert "Trial failed: Its own code failed (ValueError" in ann.notice
    assert not rated(rig)


async def test_a_crashing_bot_is_paired_less_while_the_others_play_on(open_rig):
    rig = await open_rig(DUELS + "[limits]\nmatches = 1")
    for name, bot in (("crash", Crashing), ("unwilling", Unwilling)):
        await rig.bot(name, bot)
    for name in ("ann", "bob"):
        await rig.bot(name)
    await soon(lambda: len(rated(rig)) >= 20)

    assert sum("crash" in names(match) for match in rated(rig)[:20]) <= 4
    assert not any("unwilling" in names(match) for match in rated(rig))


async def test_matches_and_ratings_survive_a_restart(open_rig):
    rig = await open_rig(DUELS)
    for name in ("ann", "bob"):
        await rig.bot(name)
    await soon(lambda: len(rated(rig)) >= 2)
    await rig.arena.open_matches.drain(60)
    before = rig.matches(), leaderboard(rig.arena.store.reader, "handmaiden")
    await rig.close()

    again = await open_rig(DUELS)
    assert (again.matches(), leaderboard(again.arena.store.reader, "handmaiden")) == before
