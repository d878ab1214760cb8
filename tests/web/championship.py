"""A ladder's top 8, two groups and a seeded final, as the organiser's form asks for them."""

from itertools import pairwise

from tests.web.contest import Cheap

SHORT_DEALS = '[pools.handmaiden]\ngame = "handmaiden"\nseats = 2\noptions = { move_limit = 12 }'
FORM = {
    "format": "stages",
    "ladder": 8,
    "deals": 1,
    "stage1-name": "Groups",
    "stage1-format": "round-robin",
    "stage1-groups": 2,
    "stage1-advance": 2,
    "stage2-name": "Play-offs",
    "stage2-format": "knockout",
}


def ladder_of(contest, names):
    """Rate some bots, and give their names best first."""
    players = contest.bots(*names, bot=Cheap)
    for pair in pairwise(players):
        contest.play(*pair, deals=1)
    contest.rest()
    return [
        row["bot"] for row in contest.get("/api/v1/leaderboard", pool="handmaiden").json()["rows"]
    ]
