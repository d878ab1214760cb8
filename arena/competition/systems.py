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


class Belief(NamedTuple):
    """A normal distribution over a bot's strength."""

    mu: float
    sigma: float


System = Callable[[Sequence[Belief], Sequence[int]], list[Belief]]
"""Beliefs before a match and its places, to beliefs after it. Adds no dynamics."""


def _cdf(x: float) -> float:
    # Unlike NormalDist.cdf, this keeps its precision far into the lower tail, where upsets are.
    return math.erfc(-x / math.sqrt(2)) / 2


def true_skill() -> System:
    """TrueSkill, in an environment of our own."""
    normal = NormalDist()
    environment = trueskill.TrueSkill(
        beta=BETA,
        tau=0,
        draw_probability=DRAW_PROBABILITY,
        backend=(_cdf, normal.pdf, normal.inv_cdf),
    )

    def update(beliefs: Sequence[Belief], places: Sequence[int]) -> list[Belief]:
        teams = [(environment.create_rating(*belief),) for belief in beliefs]
        return [Belief(new.mu, new.sigma) for (new,) in environment.rate(teams, places)]

    return update


def open_skill() -> System:
    """Weng and Lin's Bradley-Terry model, from the optional openskill package."""
    try:
        from openskill.models import BradleyTerryFull
    except ImportError:
        raise InputError(
            'rating system "openskill" needs a package that is not installed; '
            'run: pip install "card-arena[openskill]"'
        ) from None
    model = BradleyTerryFull(beta=BETA, tau=0)

    def update(beliefs: Sequence[Belief], places: Sequence[int]) -> list[Belief]:
        teams = [[model.rating(*belief)] for belief in beliefs]
        rated = model.rate(teams, ranks=[float(place) for place in places])
        return [Belief(new.mu, new.sigma) for (new,) in rated]

    return update


SYSTEMS: dict[str, Callable[[], System]] = {"trueskill": true_skill, "openskill": open_skill}
