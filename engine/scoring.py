"""Places, and the points that follow from them unless a game gives its own."""

from collections.abc import Sequence
from typing import Any

MAX_POINTS = 1e9


def places_by(keys: Sequence[Any]) -> tuple[int, ...]:
    """Places in 1, 2, 2, 4 style, where a lower key is ahead and equal keys are level."""
    return tuple([1 + sum([other < key for other in keys]) for key in keys])


def points(places: Sequence[int]) -> tuple[float, ...]:
    """For each seat, 1 for every opponent behind it and ½ for every one level with it."""
    return tuple([len(places) - place - (places.count(place) - 1) / 2 for place in places])


def checked_points(given: Sequence[float], players: int) -> tuple[float, ...]:
    """A game's own points as floats. A wrong count or a wild value is a bug in the game."""
    if len(given) != players or not all(abs(won) <= MAX_POINTS for won in given):
        raise ValueError(
            f"points must be {players} numbers from {-MAX_POINTS:,.0f} to {MAX_POINTS:,.0f},"
            f" one for each seat, not {given!r}"
        )
    return tuple([float(won) for won in given])
