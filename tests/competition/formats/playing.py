"""A tournament runner for tests, whose matches are random deals in place of cards."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from random import Random

from arena.competition.formats.plan import Competitor, Format, Plan, Seeding, Stage
from arena.competition.formats.progress import add_result, draw_fixtures
from arena.competition.formats.tournament import Outcome, Result, Tournament
from arena.competition.formats.views import standings
from engine.scoring import places_by, points

ANY_SIZE = (2, 3, 4, 5)
OPPONENTS = tuple(Competitor(f"house{i}") for i in range(4))


def create(format, bots, seats=2, owners=None, **changes):
    """`bots` entrants, b0 and up, shared out among so many `owners`."""
    usual = {"table_sizes": ANY_SIZE, "deals": 1, "seed": f"{bots} at {seats}"}
    if format == Format.GAUNTLET:
        usual["opponents"] = OPPONENTS
    if format == Format.STAGES and "stages" not in changes:
        usual["stages"] = groups_and_final(bots, seats, usual | changes)
    entrants = (
        Competitor(f"b{i}", owners and f"owner{i % owners}", listed=i + 1) for i in range(bots)
    )
    return Tournament(Plan(Format(format), seats, **usual | changes), tuple(entrants))


def groups_and_final(bots, seats, terms):
    groups = Plan(Format.ROUND_ROBIN, seats, **terms)
    final = Plan(Format.KNOCKOUT, seats, **terms | {"seeding": Seeding.PREVIOUS})
    return Stage("Groups", groups, max(1, bots // 4), 2), Stage("Final", final)


def result_of(fixture, merit, absent=()):
    """Each deal is won by the highest `merit(bot)`. Stand-ins come last."""
    present = [bot for bot in fixture.bots if bot not in absent]
    if len(present) < 2:
        return Result.unplayed(fixture, {b: "It was away." for b in fixture.bots if b in absent})
    deals = [points(places_by([-merit(bot) for bot in present])) for _ in range(fixture.deals)]
    by_bot = [tuple(p + fixture.stand_ins for p in own) for own in zip(*deals, strict=True)]
    places = places_by([-sum(own) for own in by_bot])
    outcomes = dict.fromkeys(fixture.bots, Outcome((), len(present) + 1, forfeited=True))
    return Result(outcomes | dict(zip(present, map(Outcome, by_bot, places), strict=True)))


def by_number(bot):
    """b0 beats b1, which beats b2."""
    return -int(bot.lstrip("bhouse"))


def by_luck(seed):
    random = Random(seed)
    return lambda bot: random.random()


def level(bot):
    return 0


def with_result(tournament, fixture, result):
    results = add_result(tournament.fixtures, tournament.results, fixture, result)
    return replace(tournament, results=results)


def play_due(tournament, merit=by_number, absent=()):
    """Play all that is due now, and draw what follows."""
    absent = {*absent, *tournament.withdrawn}
    results = {fixture.key: result_of(fixture, merit, absent) for fixture in tournament.due}
    results |= tournament.results
    return draw_fixtures(
        Tournament(tournament.plan, tournament.entrants, tournament.fixtures, results)
    )


def play_out(tournament, merit=by_number, absent=()):
    tournament = draw_fixtures(tournament)
    while tournament.due:
        tournament = play_due(tournament, merit, absent)
    return tournament


def rows(tournament):
    return {row.bot: row for row in standings(tournament)}


def meetings(fixtures):
    return Counter(pair for f in fixtures if f.deals for pair in combinations(sorted(f.bots), 2))
