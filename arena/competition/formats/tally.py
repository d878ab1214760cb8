"""What results add up to: each entrant's totals, and tiers of level bots in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby
from math import inf, sqrt
from statistics import NormalDist

from arena.competition.formats.plan import Plan
from arena.competition.formats.tournament import Fixture, Result, Tournament

Z_90 = NormalDist().inv_cdf(0.95)
PLAY_OFF_LIMIT = 3

Tier = tuple[str, ...]


@dataclass
class FixtureTotals:
    scores: list[Fraction] = field(default_factory=list)
    """One for each match played or forfeited."""
    shares: list[float] = field(default_factory=list)
    """One for each deal of those matches, or for each start that is repeated."""
    met: list[str] = field(default_factory=list)
    wins: int = 0
    forfeits: int = 0
    byes: int = 0
    walkovers: int = 0

    def score(self) -> Fraction:
        return sum(self.scores, Fraction()) / len(self.scores) if self.scores else Fraction(1, 2)

    def points(self) -> Fraction:
        """A bye or a walkover is worth the entrant's own average, so it is no gain and no loss."""
        return self.score() * (len(self.scores) + self.byes + self.walkovers)

    def interval(self) -> tuple[float, float]:
        """A 90% interval on the score: Wilson's, for as many coin tosses as have this spread."""
        if not self.shares:
            return 0.0, 1.0
        # One lost and one won deal are added, so that a few equal deals don't look like certainty.
        padded = [0.0, 1.0, *self.shares]
        mean = sum(padded) / len(padded)
        variance = sum((share - mean) ** 2 for share in padded) / len(padded)
        k = Z_90**2 * variance / (len(self.shares) * mean * (1 - mean))
        score = float(self.score())
        centre = (score + k / 2) / (1 + k)
        margin = sqrt(k * score * (1 - score) + k * k / 4) / (1 + k)
        return min(score, max(0.0, centre - margin)), max(score, min(1.0, centre + margin))

    def forfeit(self, fixture: Fixture) -> None:
        self.forfeits += 1
        self.scores.append(Fraction())
        self.shares += [0.0] * fixture.deals

    def add(self, bot: str, fixture: Fixture, result: Result) -> None:
        outcome = result.outcomes[bot]
        if outcome.forfeited:
            self.forfeit(fixture)
        elif bot not in result.scores:
            self.walkovers += 1
        else:
            rivals = [other for other in result.rivals if other != bot]
            self.scores.append(result.scores[bot])
            self.shares += result.samples(bot)
            self.met += rivals
            self.wins += all(outcome.place < result.outcomes[other].place for other in rivals)


def tallies(tournament: Tournament) -> dict[str, FixtureTotals]:
    """A tally for every entrant. Each fixture is counted once, by its key."""
    found = {entrant.bot: FixtureTotals() for entrant in tournament.entrants}
    for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.key):
        if tournament.is_due(fixture):
            continue
        result = tournament.results.get(fixture.key)
        for bot in found.keys() & fixture.bots:
            if result is not None:
                found[bot].add(bot, fixture, result)
            elif fixture.is_bye:
                found[bot].byes += 1
            elif bot in tournament.withdrawn:
                found[bot].forfeit(fixture)
            else:
                found[bot].walkovers += 1
    return found


def split(tier: Sequence[str], key: Callable[[str], float]) -> list[Tier]:
    """Lowest key first."""
    return [tuple(part) for _, part in groupby(sorted(tier, key=key), key)]


def by_result(tier: Tier, result: Result) -> list[Tier]:
    """Split by a match's places, if all of them were in it."""
    if not all(bot in result.outcomes for bot in tier):
        return [tier]
    return split(tier, lambda bot: result.outcomes[bot].place if bot in result.finishers else inf)


def tier_across(tiers: Sequence[Tier], places: int) -> Tier:
    """The level bots of which some but not all fit in the first so many places."""
    for tier in tiers:
        if 0 < places < len(tier):
            return tier
        places -= len(tier)
    return ()


def order_by_lot(tiers: Sequence[Tier], plan: Plan, about: str) -> list[str]:
    """The bots in one row, with a lot to order each tier."""
    return [bot for tier in tiers for bot in sorted(tier, key=lambda bot: plan.lot(about, bot))]
