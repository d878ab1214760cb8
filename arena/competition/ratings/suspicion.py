"""Pairs of bots whose results at a shared table are too good for one of them to be chance."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

from arena.competition import least_squares

K = TypeVar("K", bound=Hashable)

FALSE_ALARMS = 0.01
"""The most that the chance may be of a report naming any pair in an honest pool."""
STYLE = 0.02
"""The gain that is put down to one honest style of play suiting another."""
LEAST_MATCHES = 5
"""A pair is tested once the gainer has this many matches with the other, and as many without."""
PAIR_LIMIT = 25
"""The most pairs in a report. Each costs another pass over the matches."""
_DEALS_AT_PAR = 0.01
_WIDE = 0.4
"""Shares follow a curve, which is fitted when strengths lie further apart than this."""
_REFITS, _SETTLED = 30, 0.01
_STRETCHES = 1, 1.5, 3, 10
"""With hardly any luck the true gaps are endless, and the fit's steps only creep towards them."""


@dataclass(frozen=True, slots=True)
class MatchPoints(Generic[K]):
    """One match of a pool. Leave out any with a forfeit: a crash is not the luck of the cards."""

    bots: tuple[K, ...]
    points: tuple[float, ...]
    deals: int

    def __post_init__(self) -> None:
        if not 2 <= len(set(self.bots)) == len(self.bots) == len(self.points):
            raise ValueError(f"the match of {self.bots} needs 2 or more bots, with one total each")
        if self.deals < 1 or not all(0 <= total <= self.most for total in self.points):
            raise ValueError(f"{self.points} cannot be the points of {self.deals} deals")

    @property
    def most(self) -> int:
        """The points of a bot that wins every deal."""
        return self.deals * (len(self.bots) - 1)

    @property
    def above_par(self) -> dict[K, float]:
        return {bot: won / self.most - 0.5 for bot, won in zip(self.bots, self.points, strict=True)}


@dataclass(frozen=True, slots=True)
class Suspicion(Generic[K]):
    """`gainer` does too well beside `partner`. Shares are of the most points that it could win."""

    gainer: K
    partner: K
    matches: int
    """How many they played together."""
    share: float
    """What the gainer won in those."""
    expected_share: float
    """What its other matches predict against the same opponents."""
    chance: float
    """A bound on the probability that luck gives any of the tested pairs so clear a gain."""


@dataclass(slots=True)
class _Tally:
    """One bot's sums over some of its matches, each weighted by its deals."""

    matches: int = 0
    deals: int = 0
    share: float = 0.0
    excess: float = 0.0
    """The share beyond what the strengths at the table predict."""
    squares: float = 0.0

    def add(self, deals: int, share: float, excess: float) -> None:
        self.matches += 1
        self.deals += deals
        self.share += deals * share
        self.excess += deals * excess
        self.squares += deals * excess**2


def suspicious_pairs(
    matches: Iterable[MatchPoints[K]], false_alarms: float = FALSE_ALARMS
) -> list[Suspicion[K]]:
    """The pairs to look into, clearest first. The order of the matches does not matter."""
    remaining = list(matches)
    found: list[Suspicion[K]] = []
    while len(found) < PAIR_LIMIT:
        pair = _clearest(remaining)
        if pair is None or pair.chance > false_alarms:
            break
        found.append(pair)
        # A rigged table skews the results of all who sat at it, and would make them suspects too.
        remaining = [
            m for m in remaining if pair.gainer not in m.bots or pair.partner not in m.bots
        ]
    return found


def _clearest(matches: Sequence[MatchPoints[K]]) -> Suspicion[K] | None:
    """The pair whose gain is the most standard errors above `STYLE`."""
    overall, beside = _tallies(matches)
    tested = [
        (gainer, partner)
        for (gainer, partner), shared in beside.items()
        if LEAST_MATCHES <= shared.matches <= overall[gainer].matches - LEAST_MATCHES
    ]
    if not tested:
        return None
    freedom = sum(own.matches - 1 for own in overall.values())
    pool_luck = sum(own.squares for own in overall.values()) / freedom

    def gain(pair: tuple[K, K]) -> float:
        own, shared = overall[pair[0]], beside[pair]
        apart = (own.excess - shared.excess) / (own.deals - shared.deals)
        return shared.excess / shared.deals - apart

    def standard_errors(pair: tuple[K, K]) -> float:
        own, shared = overall[pair[0]], beside[pair]
        # An erratic bot is held to its own spread; a few steady results earn no narrower one.
        luck = max(pool_luck, own.squares / (own.matches - 1))
        error = math.sqrt(luck / shared.deals + luck / (own.deals - shared.deals))
        return (gain(pair) - STYLE) / error if error else -math.inf

    gainer, partner = pair = max(tested, key=standard_errors)
    shared = beside[pair]
    share = shared.share / shared.deals
    by_luck = math.erfc(standard_errors(pair) / math.sqrt(2)) / 2
    expected = min(1.0, max(0.0, share - gain(pair)))
    return Suspicion(
        gainer, partner, shared.matches, share, expected, min(1.0, by_luck * len(tested))
    )


def _fit(matches: Sequence[MatchPoints[K]]) -> tuple[Mapping[K, float], Callable[[float], float]]:
    """The strengths, and how far above par a gap between two of them puts a share.

    With little luck, a straight line gives the weakest less than nothing, so any win looks odd.
    """
    strengths = least_squares.strengths(((m.deals, m.above_par) for m in matches), _DEALS_AT_PAR)
    if max(strengths.values(), default=0) - min(strengths.values(), default=0) < _WIDE:
        return strengths, _straight

    def straightened(match: MatchPoints[K]) -> tuple[float, dict[K, float]]:
        """For a step of Newton's method. It takes the steepest slope, so as not to overshoot."""
        closest = min(abs(strengths[a] - strengths[b]) for a, b in combinations(match.bots, 2))
        slope = max(1 - 4 * _logistic(closest) ** 2, 0.01)
        line, curve = (_expected(match, strengths, shape) for shape in (_straight, _logistic))
        gaps = {bot: line[bot] + (won - curve[bot]) / slope for bot, won in match.above_par.items()}
        return match.deals * slope, gaps

    for _ in range(_REFITS):
        before = strengths
        strengths = least_squares.strengths(map(straightened, matches), _DEALS_AT_PAR)
        if all(abs(strengths[bot] - before[bot]) < _SETTLED for bot in before):
            break

    def misfit(trial: Mapping[K, float]) -> float:
        curves = ((match.above_par, _expected(match, trial, _logistic)) for match in matches)
        return sum((won[bot] - curve[bot]) ** 2 for won, curve in curves for bot in won)

    stretched = ({bot: by * own for bot, own in strengths.items()} for by in _STRETCHES)
    return min(stretched, key=misfit), _logistic


def _expected(
    match: MatchPoints[K], strengths: Mapping[K, float], shape: Callable[[float], float]
) -> dict[K, float]:
    """How far above par each bot should be: its mean against each of the others."""
    table = {bot: strengths[bot] for bot in match.bots}
    return {
        bot: sum([shape(own - other) for other in table.values()]) / (len(table) - 1)
        for bot, own in table.items()
    }


def _straight(gap: float) -> float:
    return gap


def _logistic(gap: float) -> float:
    return math.tanh(2 * gap) / 2


def _tallies(
    matches: Sequence[MatchPoints[K]],
) -> tuple[dict[K, _Tally], dict[tuple[K, K], _Tally]]:
    """Each bot's results over all its matches, and over those beside each other bot."""
    strengths, shape = _fit(matches)
    overall: dict[K, _Tally] = defaultdict(_Tally)
    beside: dict[tuple[K, K], _Tally] = defaultdict(_Tally)
    for match in matches:
        expected = _expected(match, strengths, shape)
        for bot, above in match.above_par.items():
            share, excess = 0.5 + above, above - expected[bot]
            for other in match.bots:
                tally = overall[bot] if other == bot else beside[bot, other]
                tally.add(match.deals, share, excess)
    return overall, beside
