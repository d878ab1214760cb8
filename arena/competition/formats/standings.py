"""The table of places. Nothing but results orders it: level is level."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from arena.competition.formats.knockout import shape_of, tables_of
from arena.competition.formats.plan import Format
from arena.competition.formats.tally import tallies
from arena.competition.formats.tournament import Tournament


@dataclass(frozen=True)
class Standing:
    """One entrant's row, flat so that it can be a row of a sheet."""

    place: int
    bot: str
    owner: str | None
    points: float
    """The sum of its match scores; in a knockout, the rounds that it has come through."""
    score: float | None
    """Its mean match score, from 0 to 1, where ½ is par. None before it has a match."""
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


def standings(tournament: Tournament) -> list[Standing]:
    """Every entrant, best first, in 1, 2, 2, 4 style. Level entrants are listed by name."""
    tally = tallies(tournament)
    points = {bot: own.points() for bot, own in tally.items()}
    opposition = {}
    for bot, own in tally.items():
        met = [points[other] for other in own.met if other in points]
        if met:
            opposition[bot] = sum(met, Fraction()) / len(met)
    tie_breaks: Mapping[str, tuple[int | Fraction, ...]] = {
        bot: (own.forfeits, -own.wins, -opposition.get(bot, 0)) for bot, own in tally.items()
    }
    if tournament.plan.format == Format.KNOCKOUT:
        points, tie_breaks = _knockout_order(tournament)
    keys = {bot: (bot in tournament.withdrawn, -points[bot], *tie_breaks[bot]) for bot in tally}
    ordered = sorted(keys.values())
    rows = []
    for bot, own in tally.items():
        low, high = own.interval()
        rows.append(
            Standing(
                place=bisect_left(ordered, keys[bot]) + 1,
                bot=bot,
                owner=tournament.owners.get(bot),
                points=float(points[bot]),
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
            )
        )
    return sorted(rows, key=lambda row: (row.place, row.bot))


def _knockout_order(tournament: Tournament) -> tuple[dict[str, Fraction], dict[str, tuple[int]]]:
    """Rounds come through, then the place at the final table. Others who left together tie."""
    points = {entrant.bot: Fraction() for entrant in tournament.entrants}
    finish = dict.fromkeys(points, (0,))
    final = shape_of(tournament).rounds
    for (round, _), table in tables_of(tournament).items():
        for bot in table.through:
            points[bot] += 1
        for rank, tier in enumerate(table.tiers, 1):
            for bot in set(tier) - set(table.through):
                finish[bot] = (rank if round == final else 1,)
    return points, finish
