"""Bots' strengths from the shares that they won, corrected for who met whom.

The model: a bot's share of a match is ½, plus its strength, less the mean strength of its rivals.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

K = TypeVar("K")

_PRECISION = 1e-14
_STEP_LIMIT = 200


def strengths(
    matches: Iterable[tuple[float, Mapping[K, float]]], deals_at_par: float
) -> defaultdict[K, float]:
    """Each match is its deals, and each bot's share less ½.

    Every bot counts as having also played `deals_at_par`, which fixes the scale's zero.
    """
    index: dict[K, int] = defaultdict(lambda: len(index))
    totals, met = defaultdict[int, float](float), defaultdict[int, dict[int, float]](dict)
    for deals, above_par in matches:
        seats = [index[bot] for bot in above_par]
        for i, above in zip(seats, above_par.values(), strict=True):
            totals[i] += deals * above
            row = met[i]
            for j in seats:
                weight = deals if i == j else -deals / (len(seats) - 1)
                row[j] = row.get(j, deals_at_par * (i == j)) + weight
    return defaultdict(float, zip(index, _solve([*met.values()], [*totals.values()]), strict=True))


def _solve(rows: Sequence[Mapping[int, float]], totals: Sequence[float]) -> list[float]:
    """The x for which rows · x = totals, by conjugate gradients."""
    answer, rest, direction = [0.0] * len(totals), list(totals), list(totals)
    error = first_error = _dot(rest, rest)
    for _ in range(_STEP_LIMIT):
        if error <= _PRECISION * first_error:
            break
        image = [sum([weight * direction[j] for j, weight in row.items()]) for row in rows]
        step = error / _dot(direction, image)
        answer = [x + step * d for x, d in zip(answer, direction, strict=True)]
        rest = [r - step * i for r, i in zip(rest, image, strict=True)]
        error, before = _dot(rest, rest), error
        direction = [r + error / before * d for r, d in zip(rest, direction, strict=True)]
    return answer


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum([x * y for x, y in zip(a, b, strict=True)])
