"""Places and points, the same for every game."""

from collections.abc import Sequence
from typing import Any


def places_by(keys: Sequence[Any]) -> tuple[int, ...]:
    """Places in 1, 2, 2, 4 style, where a lower key is ahead and equal keys are level."""
    return tuple([1 + sum([other < key for other in keys]) for key in keys])


def points(places: Sequence[int]) -> tuple[float, ...]:
    """For each seat, 1 for every opponent behind it and ½ for every one level with it."""
    return tuple([len(places) - place - (places.count(place) - 1) / 2 for place in places])
