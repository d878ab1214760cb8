"""A bot's rating, and how one match moves it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median
from typing import Literal

from arena.competition.ratings.systems import BETA, SYSTEMS, Belief
from engine import InputError
from engine.text import listed, quote

MU = 25.0
SIGMA = MU / 3
SETTLED_SIGMA = 1.2
"""A rating is provisional above this."""
REOPENED_SIGMA = 5.0
"""Where sigma goes for a new version, or when results stop fitting."""
DYNAMICS = SIGMA / 1000
"""How far a bot's strength is taken to wander from one match to the next."""

DRIFT_SLACK = 0.25
"""The surprise a match, in standard deviations, that is written off as luck."""
DRIFT_LIMIT = 18.0
"""The sum of the remaining surprise, all in one direction, at which sigma reopens."""
SURPRISE_LIMIT = 3.0
"""The most that one match can add to that sum."""
LEAP = 2 * REOPENED_SIGMA
"""How far mu then moves that way, or the results that showed the change would count for nothing.

It is less than the three sigmas that `Rating.value` gives up, so a lucky run lifts no settled bot.
"""

REACH = 10 * BETA
"""A mean further than this from its table's median is rated as if it were just this far.

The result is as good as certain there, and the libraries' arithmetic fails not far beyond.
"""


@dataclass(frozen=True, slots=True)
class Rating:
    """What is believed about one version of a bot."""

    mu: float
    sigma: float
    matches: int
    drift: float
    """Recent results above (positive) or below what the rating predicts, beyond luck."""

    @property
    def value(self) -> float:
        """The strength that the bot almost surely has. Lists are ordered by it."""
        return self.mu - 3 * self.sigma

    @property
    def provisional(self) -> bool:
        """Whether sigma is still so wide that `value` says more about it than about the bot."""
        return self.sigma > SETTLED_SIGMA

    def stronger_than(self, other: "Rating") -> float:
        """The probability that it is truly the stronger; not that it wins their next match."""
        return NormalDist().cdf((self.mu - other.mu) / math.hypot(self.sigma, other.sigma))


class Rater:
    """Turns places into ratings. It holds no state, so one serves every pool."""

    def __init__(self, system: Literal["trueskill", "openskill"] = "trueskill") -> None:
        if system not in SYSTEMS:
            raise InputError(
                f"rating system {quote(system)} is not known; choose {listed(SYSTEMS)}"
            )
        self.system = system
        self._update = SYSTEMS[system]()

    def fresh(self) -> Rating:
        """The rating of a bot that has never played."""
        return Rating(MU, SIGMA, 0, 0.0)

    def succeed(self, old: Rating) -> Rating:
        """The first rating of a new version. It keeps mu, so resubmitting sheds no losses."""
        return Rating(old.mu, max(old.sigma, REOPENED_SIGMA), 0, 0.0)

    def rate(
        self,
        ratings: Sequence[Rating],
        places: Sequence[int],
        left: Sequence[bool],
        leavers_count: bool = True,
    ) -> tuple[Rating, ...]:
        """The ratings after a match, in the order given, which never affects them.

        An entrant that `left` is rated as behind all who stayed, and they as ahead of it. Without
        `leavers_count`, they are rated as if it had not been there. With nobody to be compared to,
        a rating comes back unchanged.
        """
        if not len(ratings) == len(places) == len(left):
            raise ValueError("a match needs one rating, place and left flag for each entrant")
        stayed = [index for index, gone in enumerate(left) if not gone]
        leavers = [index for index, gone in enumerate(left) if gone]

        def table(seated: Sequence[int]) -> list[Rating]:
            order = [max(places) + 1 if left[index] else places[index] for index in seated]
            return self._rate_table([ratings[index] for index in seated], order)

        beaten = leavers if leavers_count and stayed else []
        rated = dict(zip(stayed, table([*stayed, *beaten]), strict=False))
        # One at a time: a tie with a stronger leaver would otherwise be a gain.
        rated |= {index: table([*stayed, index])[-1] for index in leavers}
        return tuple(rated[index] for index in range(len(ratings)))

    def _rate_table(self, ratings: Sequence[Rating], places: Sequence[int]) -> list[Rating]:
        if len(ratings) < 2:
            return list(ratings)
        centre = median(rating.mu for rating in ratings)
        entrants = [
            (place, _prior(rating, centre)) for rating, place in zip(ratings, places, strict=True)
        ]
        # TrueSkill compares only neighbours in its list, so among tied entrants the order
        # matters. Sorting fixes the order, and entrants that sort level share their mean.
        in_order = sorted(entrants)
        updated = self._update([prior for _, prior in in_order], [place for place, _ in in_order])
        posteriors = defaultdict(list)
        for entrant, posterior in zip(in_order, updated, strict=True):
            posteriors[entrant].append(posterior)
        return [
            _moved(rating, entrant[1], Belief(*map(fmean, zip(*posteriors[entrant], strict=True))))
            for rating, entrant in zip(ratings, entrants, strict=True)
        ]


def _prior(rating: Rating, centre: float) -> Belief:
    return Belief(_within(rating.mu - centre, REACH), math.hypot(rating.sigma, DYNAMICS))


def _moved(rating: Rating, prior: Belief, posterior: Belief) -> Rating:
    """Apply one update, and reopen sigma if too many have gone the same way (a two-sided CUSUM)."""
    step = posterior.mu - prior.mu
    # When a rating is right, its step has mean 0 and the variance that the match took away.
    learned = prior.sigma**2 - posterior.sigma**2
    surprise = _within(step / math.sqrt(learned), SURPRISE_LIMIT) if learned > 0 else 0.0
    drift = rating.drift + surprise
    drift -= _within(drift, DRIFT_SLACK)
    sigma = posterior.sigma
    if abs(drift) > DRIFT_LIMIT:
        step += math.copysign(LEAP, drift)
        sigma, drift = max(sigma, REOPENED_SIGMA), 0.0
    return Rating(rating.mu + step, sigma, rating.matches + 1, drift)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
