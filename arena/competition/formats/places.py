"""The table of places. Nothing but results orders it: level is level."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from arena.competition.formats import elimination
from arena.competition.formats.plan import Format
from arena.competition.formats.race import race_state
from arena.competition.formats.seeding import seed_numbers
from arena.competition.formats.tally import tallies
from arena.competition.formats.tournament import Tournament


@dataclass(frozen=True)
class Standing:
    """One entrant's row, flat so that it can be a row of a sheet."""

    place: int
    bot: str
    owner: str | None
    points: float
    """The sum of its match scores. In a bracket or in stages, the rounds or stages that it has come
    through. In a race, its `score`."""
    score: float | None
    """Its mean match score, from 0 to 1, where ½ is par. None before it has a match.

    A race corrects it for the strength of the bots that it met."""
    score_low: float
    score_high: float
    """With `score_low`, a 90% interval on the score, for the luck of the cards."""
    matches: int
    """Played or forfeited. Byes and walkovers are not among them."""
    forfeits: int
    """Whole matches. The first tie-break: fewer is better."""
    wins: int
    """Matches won outright. The second tie-break."""
    opposition: float | None
    """The mean points of the entrants that it has played. The third tie-break."""
    byes: int
    walkovers: int
    withdrawn: bool
    seed: int | None = None
    """Its place in the order of the draw, from 1. None if by lot, and in a stage's rows."""
    reached: str = ""
    """In a view of a bracket or of stages, how far it came, such as "Semi-finals"."""


Merit = Mapping[str, tuple[float | Fraction, ...]]
"""By bot: its points, and then its tie-breaks, in which lower is better."""


def format_standings(tournament: Tournament) -> list[Standing]:
    """Every entrant of one format, best first, in 1, 2, 2, 4 style. Level ones go by name."""
    format = tournament.plan.format
    if format.has_bracket:
        return rows_by(tournament, elimination.order(tournament))
    if format is not Format.RACE:
        return rows_by(tournament, None)
    runners = {runner.bot: runner for runner in race_state(tournament).runners}
    merit = {bot: (own.score or 0, -own.strength) for bot, own in runners.items()}
    return [
        replace(row, score=own.score, score_low=own.score_low, score_high=own.score_high)
        for row in rows_by(tournament, merit)
        for own in [runners[row.bot]]
    ]


def rows_by(tournament: Tournament, merit: Merit | None) -> list[Standing]:
    """In the order of `merit`, or else of the match scores."""
    tally = tallies(tournament)
    points = {bot: own.points() for bot, own in tally.items()}
    opposition = {}
    for bot, own in tally.items():
        met = [points[other] for other in own.met if other in points]
        if met:
            opposition[bot] = sum(met, Fraction()) / len(met)
    merit = merit or {
        bot: (points[bot], own.forfeits, -own.wins, -opposition.get(bot, 0))
        for bot, own in tally.items()
    }
    keys = {bot: (bot in tournament.withdrawn, -merit[bot][0], *merit[bot][1:]) for bot in tally}
    seeds = seed_numbers(tournament)
    ordered = sorted(keys.values())
    rows = []
    for bot, own in tally.items():
        low, high = own.interval()
        rows.append(
            Standing(
                place=bisect_left(ordered, keys[bot]) + 1,
                bot=bot,
                owner=tournament.owners.get(bot),
                points=float(merit[bot][0]),
                score=float(own.score()) if own.scores else None,
                score_low=low,
                score_high=high,
                matches=len(own.scores),
                forfeits=own.forfeits,
                wins=own.wins,
                opposition=float(opposition[bot]) if bot in opposition else None,
                byes=own.byes,
                walkovers=own.walkovers,
                withdrawn=bot in tournament.withdrawn,
                seed=seeds.get(bot),
            )
        )
    return sorted(rows, key=lambda row: (row.place, row.bot))
