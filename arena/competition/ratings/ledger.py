"""One pool's ratings as a fold over its log, so that a rebuild gives what is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import assert_never

from arena.competition.ratings.rater import Rater, Rating


@dataclass(frozen=True, slots=True)
class MatchPlayed:
    """A finished, rated match. A void one has no entry."""

    versions: tuple[int, ...]
    """Each bot's listed version when the match ended, which need not be the one that played."""
    places: tuple[int, ...]
    left: tuple[bool, ...]
    """Which entrants forfeited the whole match."""
    leavers_count: bool = True
    """Whether the others gain from beating those. False in entries that release 0.1.0 wrote."""


@dataclass(frozen=True, slots=True)
class VersionAdded:
    """A bot's first version, or one that takes over from `previous`, as a rollback does too."""

    version: int
    previous: int | None


@dataclass(frozen=True, slots=True)
class SeasonClosed:
    """Every version starts again as if newly submitted: mu stays, sigma reopens."""


LogEntry = MatchPlayed | VersionAdded | SeasonClosed


class Ledger:
    """The ratings after the entries applied so far. A version it has not met starts fresh."""

    def __init__(self, rater: Rater, ratings: Mapping[int, Rating] | None = None) -> None:
        self.rater = rater
        self.ratings: dict[int, Rating] = dict(ratings or {})

    def apply(self, entry: LogEntry) -> dict[int, Rating]:
        """Take the log's next entry, and return the ratings that it changed or created."""
        changed = {
            version: rating
            for version, rating in self._after(entry).items()
            if rating != self.ratings.get(version)
        }
        self.ratings.update(changed)
        return changed

    def _after(self, entry: LogEntry) -> dict[int, Rating]:
        match entry:
            case MatchPlayed(versions, places, left, leavers_count):
                if len(set(versions)) < len(versions):
                    raise ValueError(f"a version holds two seats in the match of {versions}")
                before = [self.ratings.get(version, self.rater.fresh()) for version in versions]
                after = self.rater.rate(before, places, left, leavers_count)
                return dict(zip(versions, after, strict=True))
            case VersionAdded(version, previous):
                if previous in self.ratings:
                    return {version: self.rater.succeed(self.ratings[previous])}
                return {version: self.rater.fresh()}
            case SeasonClosed():
                return {version: self.rater.succeed(old) for version, old in self.ratings.items()}
            case _:
                assert_never(entry)
