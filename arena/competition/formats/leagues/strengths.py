"""A tournament's scores corrected for who met whom, and how much luck is in them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from arena.competition.formats.tournament import Result, Tournament
from arena.competition.least_squares import strengths

_DEALS_AT_PAR = 1.0
_ASSUMED_MATCHES = 8
"""Luck is taken to be the most that it can be, until more scores than this have shown it."""


@dataclass(frozen=True)
class StrengthFit:
    strength: Mapping[str, float]
    """0 is the field's average."""
    deals: Mapping[str, int]
    """Played against at least one rival."""
    variance: float
    """Of one deal's score."""


def luck_variance(seats: int) -> float:
    """The variance of one deal's share when every order is as likely. Ties only lower it."""
    return (seats + 1) / (12 * (seats - 1))


def fit(tournament: Tournament) -> StrengthFit:
    bots = sorted(entrant.bot for entrant in tournament.entrants)
    played = [
        (fixture.deals, result if tournament.plan.has_first_rules else _of_finishers(result))
        for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.turn)
        if (result := tournament.results.get(fixture.key))
    ]
    matches = [(deals, _above_par(result)) for deals, result in played if result.scores]
    strength, deals = strengths(matches, _DEALS_AT_PAR), Counter[str]()
    squares, freedom = 0.0, 1 - len(strength)
    for count, seats in matches:
        size, together = len(seats), sum(strength[bot] for bot in seats)
        errors = (seats[bot] - (size * strength[bot] - together) / (size - 1) for bot in seats)
        squares += count * sum(error**2 for error in errors) * (size - 1) / size
        freedom += size - 1
        deals.update(dict.fromkeys(seats, count))
    most = luck_variance(min(tournament.plan.seats, max(2, len(bots))))
    variance = (squares + _ASSUMED_MATCHES * most) / (max(0, freedom) + _ASSUMED_MATCHES)
    if freedom > 0 and not tournament.plan.has_first_rules:
        variance = max(variance, squares / freedom)  # a fault can make deals go together
    return StrengthFit(
        {bot: round(strength[bot], 6) for bot in bots}, {bot: deals[bot] for bot in bots}, variance
    )


def _of_finishers(result: Result) -> Result:
    """A forfeit says nothing of anyone's strength. The race charges it apart."""
    if result.rivals == result.finishers:
        return result
    return Result({bot: result.outcomes[bot] for bot in result.finishers})


def _above_par(result: Result) -> dict[str, float]:
    """Those that left part of the way through share what the others did not win."""
    above = {bot: float(score) - 0.5 for bot, score in result.scores.items()}
    left = -sum(above.values()) / max(1, len(result.rivals) - len(above))
    return {bot: above.get(bot, left) for bot in sorted(result.rivals)}
