"""Scores corrected for who met whom, by least squares.

The model: a bot's match score is ½, plus its strength, less the mean strength of its rivals.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.competition.formats.tournament import Result, Tournament

_PULL_TO_PAR = 1.0
"""Each bot counts as having played so many deals at par, which fixes the scale's zero."""
_ASSUMED_MATCHES = 8
"""Luck is taken to be the most that it can be, until more scores than this have shown it."""
_PRECISION = 1e-14
_STEP_LIMIT = 200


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
    index = {bot: i for i, bot in enumerate(bots)}
    matches = [
        (fixture.deals, [(index[bot], above) for bot, above in _above_par(result).items()])
        for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.turn)
        if (result := tournament.results.get(fixture.key)) and result.scores
    ]
    met: list[defaultdict[int, float]] = [defaultdict(float) for _ in bots]
    totals, deals = [0.0] * len(bots), Counter[int]()
    for count, seats in matches:
        for i, above in seats:
            totals[i] += count * above
            deals[i] += count
            for j, _ in seats:
                met[i][j] += count if i == j else -count / (len(seats) - 1)
    strength = _solve(met, totals)
    squares, freedom = 0.0, 1 - len(deals)
    for count, seats in matches:
        size, together = len(seats), sum(strength[i] for i, _ in seats)
        errors = (above - (size * strength[i] - together) / (size - 1) for i, above in seats)
        squares += count * sum(error**2 for error in errors) * (size - 1) / size
        freedom += size - 1
    most = luck_variance(min(tournament.plan.seats, max(2, len(bots))))
    return StrengthFit(
        {bot: round(strength[i], 6) for bot, i in index.items()},
        {bot: deals[i] for bot, i in index.items()},
        (squares + _ASSUMED_MATCHES * most) / (max(0, freedom) + _ASSUMED_MATCHES),
    )


def _above_par(result: Result) -> dict[str, float]:
    """Those that left part of the way through share what the others did not win."""
    above = {bot: float(score) - 0.5 for bot, score in result.scores.items()}
    left = -sum(above.values()) / max(1, len(result.rivals) - len(above))
    return {bot: above.get(bot, left) for bot in sorted(result.rivals)}


def _solve(met: Sequence[Mapping[int, float]], totals: Sequence[float]) -> list[float]:
    """The x for which (met + `_PULL_TO_PAR`) x = totals, by conjugate gradients."""
    answer, rest, direction = [0.0] * len(totals), list(totals), list(totals)
    error = first_error = _dot(rest, rest)
    for _ in range(_STEP_LIMIT):
        if error <= _PRECISION * first_error:
            break
        image = [
            _PULL_TO_PAR * own + sum([weight * direction[j] for j, weight in row.items()])
            for own, row in zip(direction, met, strict=True)
        ]
        step = error / _dot(direction, image)
        answer = [x + step * d for x, d in zip(answer, direction, strict=True)]
        rest = [r - step * i for r, i in zip(rest, image, strict=True)]
        error, before = _dot(rest, rest), error
        direction = [r + error / before * d for r, d in zip(rest, direction, strict=True)]
    return answer


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum([x * y for x, y in zip(a, b, strict=True)])
