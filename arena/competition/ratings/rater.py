"""A bot's rating, and how one match moves it, by either library with its defaults made safe."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median
from typing import Literal, NamedTuple

import trueskill

from engine import InputError

BETA = 25 / 3
"""The luck in one match, in rating points. Twice the libraries' default, as suits cards."""
DRAW_PROBABILITY = 0.05
"""Must be above 0, or a tie raises sigma."""
TAIL = 20.0
"""Standard deviations. A large table can reach further, and the normal density underflows at 38."""
LOGISTIC_SCALE = 1.7
"""Makes a logistic curve match the normal one, so that a point means the same in both systems."""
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


class Belief(NamedTuple):
    """A normal distribution over a bot's strength."""

    mu: float
    sigma: float


System = Callable[[Sequence[Belief], Sequence[int]], list[Belief]]
"""Beliefs before a match and its places, to beliefs after it. Adds no dynamics."""


def _cdf(x: float) -> float:
    # Unlike NormalDist.cdf, this keeps its precision far into the lower tail, where upsets are.
    return math.erfc(-x / math.sqrt(2)) / 2


class _Environment(trueskill.TrueSkill):  # type: ignore[misc]
    """Continues the library's four curves along their asymptotes, where it would raise."""

    def v_win(self, diff: float, margin: float) -> float:
        return float(super().v_win(_within(diff, TAIL), margin)) + max(0.0, -TAIL - diff)

    def v_draw(self, diff: float, margin: float) -> float:
        return float(super().v_draw(_within(diff, TAIL), margin)) + _within(diff, TAIL) - diff

    def w_win(self, diff: float, margin: float) -> float:
        return float(super().w_win(_within(diff, TAIL), margin))

    def w_draw(self, diff: float, margin: float) -> float:
        return float(super().w_draw(_within(diff, TAIL), margin))


def true_skill() -> System:
    """TrueSkill, in an environment of our own."""
    normal = NormalDist()

    def update(beliefs: Sequence[Belief], places: Sequence[int]) -> list[Belief]:
        environment = _Environment(
            beta=BETA,
            tau=0,
            # Each place is a draw margin ahead of the next, which would stretch a long list.
            draw_probability=DRAW_PROBABILITY * min(1, 5 / len(beliefs)),
            backend=(_cdf, normal.pdf, normal.inv_cdf),
        )
        teams = [(environment.create_rating(*belief),) for belief in beliefs]
        return [Belief(new.mu, new.sigma) for (new,) in environment.rate(teams, places)]

    return update


def _pair_worth(seats: int) -> float:
    """How much of a two-seat match each pair at a table is worth: a bot's pairs share its luck."""
    return 3 / (seats + 1)


def open_skill() -> System:
    """Weng and Lin's Bradley-Terry model, from the optional openskill package."""
    try:
        from openskill.models import BradleyTerryFull
    except ImportError:
        raise InputError(
            'rating system "openskill" needs a package that is not installed; '
            "run: pip install openskill"
        ) from None
    # The default gamma keeps sigma wide for thousands of matches.
    model = BradleyTerryFull(
        beta=BETA / LOGISTIC_SCALE, tau=0, gamma=lambda _, seats, *__: _pair_worth(seats)
    )

    def update(beliefs: Sequence[Belief], places: Sequence[int]) -> list[Belief]:
        teams = [[model.rating(*belief)] for belief in beliefs]
        rated = model.rate(teams, ranks=[float(place) for place in places])
        worth = _pair_worth(len(beliefs))
        return [
            Belief(mu + worth * (new.mu - mu), new.sigma)
            for (mu, sigma), (new,) in zip(beliefs, rated, strict=True)
        ]

    return update


SYSTEMS: dict[str, Callable[[], System]] = {"trueskill": true_skill, "openskill": open_skill}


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
