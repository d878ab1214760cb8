"""Gauntlet: each entrant plays the same line-ups of fixed opponents, and never another entrant."""

from math import gcd

from arena.competition.formats.plan import Plan, check_match_count
from arena.competition.formats.tournament import Fixture, Tournament


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """Every fixture of each entrant that has none. A round is a line-up; a table is an entrant."""
    if not tournament.newcomers:
        return []
    line_ups = _line_ups(tournament.plan)
    check_match_count(len(line_ups) * len(tournament.entrants))
    first_table = max((fixture.table for fixture in tournament.fixtures), default=0) + 1
    return [
        tournament.match(number, table, (bot, *line_up))
        for number, line_up in enumerate(line_ups, 1)
        for table, bot in enumerate(tournament.newcomers, first_table)
    ]


def why_closed(tournament: Tournament) -> str | None:
    check_match_count(len(_line_ups(tournament.plan)) * (len(tournament.entrants) + 1))
    return None


def _line_ups(plan: Plan) -> list[list[str]]:
    """Go round the list of opponents until each has sat equally often."""
    names = [opponent.bot for opponent in plan.opponents]
    size = min(plan.seats - 1, len(names))
    once = [
        [names[(turn * size + seat) % len(names)] for seat in range(size)]
        for turn in range(len(names) // gcd(len(names), size))
    ]
    return once * (plan.rounds or 1)
