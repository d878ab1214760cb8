"""An author's matches against real rivals: listed, by version, and summed up."""

from random import Random

import pytest

from arena.competition.leads import leads
from arena.protocol.errors import Reason
from arena.v1 import rankings_pb2
from tests.rig import Calls, refused

RANKINGS = rankings_pb2.DESCRIPTOR.services_by_name["RankingService"]
PAIR = {"pool": "handmaiden", "bot": "ann", "other": "bob"}


async def test_matches_are_listed_and_counted_by_version_without_the_private_ones(rig):
    bob, first = await rig.bot("bob"), await rig.bot("ann")
    played = [await rig.table(first, bob, deals=1).result() for _ in range(2)]
    await rig.table(first, bob, deals=1, private=True).result()
    played.append(await rig.table(await rig.bot("ann"), bob, deals=1).result())
    rig.arena.site_is_at("http://127.0.0.1:80/")
    anyone = Calls(rig, RANKINGS)

    page = await anyone.ListMatches(pool="handmaiden", bot="ANN", page_size=2)
    rest = await anyone.ListMatches(pool="handmaiden", bot="ann", page_token=page.next_page_token)
    assert [m.id for m in (*page.matches, *rest.matches)] == [m.id for m in reversed(played)]
    assert rest.matches[0].replay_url == f"http://127.0.0.1:80/matches/{played[0].id}"
    with refused(Reason.BAD_REQUEST, "name the bot's pool"):
        await anyone.ListMatches(bot="ann")

    def record(matches):
        places = [(m.entrants[0].place, m.entrants[1].place) for m in matches]
        return [sum(wanted == got for got in places) for wanted in ((1, 2), (1, 1), (2, 1))]

    versions = (await anyone.GetHeadToHead(**PAIR, by_version=True)).versions
    assert [[v.version, v.other_version, v.ahead, v.level, v.behind] for v in versions] == [
        [2, 1, *record(played[2:])],
        [1, 1, *record(played[:2])],
    ]


@pytest.mark.parametrize(
    "setting, expected",
    [
        ('site_url = "https://cards.example.org"', "https://cards.example.org/matches/"),
        ('public_address = "cards.example.org:1"', "http://cards.example.org:8080/matches/"),
        ('public_address = "https://cards.example.org"', "https://cards.example.org/matches/"),
    ],
)
async def test_a_bot_is_told_where_its_replays_are(open_rig, setting, expected):
    rig = await open_rig(f"[server]\n{setting}")
    rig.arena.site_is_at("http://127.0.0.1:8080/")
    _, token = await rig.enter("ann")
    assert (await rig.peer(token)).welcome.replays_url == expected


@pytest.mark.parametrize("count", [2, 3, 9, 40])
def test_the_interval_of_a_lead_holds_the_truth_nineteen_times_in_twenty(count):
    rng, held = Random(count), 0
    for _ in range(600):
        [lead] = leads("a", [{"a": rng.gauss(12, 4), "b": 10} for _ in range(count)])
        held += lead.low <= 2 <= lead.high
    assert 0.93 < held / 600 < 0.985
