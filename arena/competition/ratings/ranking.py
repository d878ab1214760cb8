"""Ratings in order, each with the range in which its true rank probably lies."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from statistics import NormalDist
from typing import Generic, TypeVar

from arena.competition.ratings.rater import Rater, Rating

K = TypeVar("K")

CONFIDENCE = 0.9
_SHUFFLES = 101


@dataclass(frozen=True, slots=True)
class Ranked(Generic[K]):
    """One row of a list. `rank_low <= rank <= rank_high`, and 1 is best."""

    key: K
    rank: int
    rating: Rating
    rank_low: int
    rank_high: int


def rank(ratings: Mapping[K, Rating]) -> list[Ranked[K]]:
    """Best first by `Rating.value`. Level ratings share a rank and keep the mapping's order."""
    keys = sorted(ratings, key=lambda key: (-ratings[key].value, ratings[key].sigma))
    drawn = _draw_ranks([ratings[key] for key in keys])
    rows: list[Ranked[K]] = []
    for _, group in groupby(keys, key=lambda key: (ratings[key].mu, ratings[key].sigma)):
        alike, start = list(group), len(rows)
        level = rows and rows[-1].rating.value == ratings[alike[0]].value
        shown = rows[-1].rank if level else start + 1
        # Equal ratings pool their draws, so that they get equal ranges.
        low, high = _shortest_range([r for own in drawn[start : start + len(alike)] for r in own])
        rows += [
            Ranked(key, shown, ratings[key], min(low, shown), max(high, shown)) for key in alike
        ]
    return rows


def rate_results(rater: Rater, matches: Iterable[Sequence[tuple[str, int]]]) -> dict[str, Rating]:
    """Rate matches of (bot, place) pairs, as `read_results` gives them, in that order."""
    ratings: dict[str, Rating] = {}
    for results in matches:
        bots = [bot for bot, _ in results]
        before = [ratings.get(bot, rater.fresh()) for bot in bots]
        after = rater.rate(before, [place for _, place in results], [False] * len(bots))
        ratings.update(zip(bots, after, strict=True))
    return ratings


def _draw_ranks(ratings: Sequence[Rating]) -> list[list[int]]:
    """For each rating, its rank in many worlds where every strength is drawn from its rating."""
    # In a long list the others' luck averages out, so fewer worlds do as well.
    worlds = 1000 if len(ratings) <= 50 else 250 if len(ratings) <= 500 else 60
    strengths = []
    for index, rating in enumerate(ratings):
        shift, number = divmod(index, _SHUFFLES)
        zs, mu, sigma = _quantiles(worlds, number), rating.mu, rating.sigma
        strengths.append([mu + sigma * z for z in zs[shift % worlds :] + zs[: shift % worlds]])
    ranks: list[list[int]] = [[] for _ in ratings]
    for world in zip(*strengths, strict=True):
        best_first = sorted(range(len(world)), key=world.__getitem__, reverse=True)
        for place, index in enumerate(best_first, 1):
            ranks[index].append(place)
    return ranks


@cache
def _quantiles(size: int, number: int) -> list[float]:
    """Evenly spaced quantiles of the normal distribution, in a fixed shuffled order."""
    zs = [NormalDist().inv_cdf((index + 0.5) / size) for index in range(size)]
    random.Random(number).shuffle(zs)
    return zs


def _shortest_range(ranks: list[int]) -> tuple[int, int]:
    """The narrowest range that holds `CONFIDENCE` of the ranks; of several, the most central."""
    ranks.sort()
    spare = len(ranks) - math.ceil(CONFIDENCE * len(ranks))
    ranges = list(zip(ranks, ranks[-spare - 1 :], strict=False))
    best = min(range(spare + 1), key=lambda i: (ranges[i][1] - ranges[i][0], abs(2 * i - spare)))
    return ranges[best]
