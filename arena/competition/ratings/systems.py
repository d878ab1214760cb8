"""The two rating libraries behind one function type, with their defaults made safe."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import NamedTuple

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


class Belief(NamedTuple):
    """A normal distribution over a bot's strength."""

    mu: float
    sigma: float


System = Callable[[Sequence[Belief], Sequence[int]], list[Belief]]
"""Beliefs before a match and its places, to beliefs after it. Adds no dynamics."""


def _cdf(x: float) -> float:
    # Unlike NormalDist.cdf, this keeps its precision far into the lower tail, where upsets are.
    return math.erfc(-x / math.sqrt(2)) / 2


def _bounded(diff: float) -> float:
    return max(-TAIL, min(TAIL, diff))


class _Environment(trueskill.TrueSkill):  # type: ignore[misc]
    """Continues the library's four curves along their asymptotes, where it would raise."""

    def v_win(self, diff: float, margin: float) -> float:
        return float(super().v_win(_bounded(diff), margin)) + max(0.0, -TAIL - diff)

    def v_draw(self, diff: float, margin: float) -> float:
        return float(super().v_draw(_bounded(diff), margin)) + _bounded(diff) - diff

    def w_win(self, diff: float, margin: float) -> float:
        return float(super().w_win(_bounded(diff), margin))

    def w_draw(self, diff: float, margin: float) -> float:
        return float(super().w_draw(_bounded(diff), margin))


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
