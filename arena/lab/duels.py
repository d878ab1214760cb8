"""Is the new bot stronger than the old? Both play the same deals against the same field.

The test may be looked at after every result, and stopped as soon as it is sure.

For differences d that are symmetric about m, with S = Σ(d − m) and V = Σ(d − m)², the value
exp(λS − λ²V/2) is a supermartingale for every λ (de la Peña). So is its mean over a normal λ,

    √(ρ / (V + ρ)) · exp(S² / 2(V + ρ)),

and by Ville's inequality that ever reaches 1/α with probability at most α. The interval holds each
m for which it has not. Between equal bots d is symmetric about 0 whatever the game, so they leave
the interval upwards with probability at most α/2. No variance has to be known or estimated.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import cycle, islice
from math import log

from arena.lab.entries import BotLike, entries
from arena.lab.playing import Seed, Series, Workers, here, seed_text, terms
from arena.lab.simulation import Summary
from arena.referee.terms import Terms
from arena.settings.samples import usual
from engine import InputError
from engine.text import printable, quote

ALPHA = 0.10
RHO = 0.5
"""Sets where the interval is tightest: after some tens of matches. Any value is valid."""
_HALVINGS = 30
MARGIN = 0.05
MOST_DEALS = 24_000


class Verdict(StrEnum):
    STRONGER = "stronger"
    NOT_STRONGER = "not-stronger"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Evidence:
    """The differences seen so far, each from −`most` to `most`."""

    most: float
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    """Summed about the mean."""

    def add(self, difference: float) -> "Evidence":
        mean = self.mean + (difference - self.mean) / (self.count + 1)
        squares = self.squares + (difference - self.mean) * (difference - mean)
        return Evidence(self.most, self.count + 1, mean, squares)

    def verdict(self, margin: float) -> Verdict:
        """Stronger once the interval lies above 0; not stronger once it lies below `margin`."""
        if self._rules_out(self.mean):
            return Verdict.STRONGER
        return Verdict.NOT_STRONGER if self._rules_out(margin - self.mean) else Verdict.UNDECIDED

    def interval(self) -> tuple[float, float]:
        """Holds the true mean, at every count at once, with probability 1 − `ALPHA`."""
        near, far = 0.0, 2 * self.most
        for _ in range(_HALVINGS):
            middle = (near + far) / 2
            near, far = (near, middle) if self._rules_out(middle) else (middle, far)
        return max(-self.most, self.mean - far), min(self.most, self.mean + far)

    def _rules_out(self, distance: float) -> bool:
        """Whether the true mean is surely nearer than `distance` to the one seen."""
        # The surprise rises with the distance and at last falls, so both ends must be checked.
        least = min(self._surprise(distance), self._surprise(2 * self.most))
        return distance > 0 and least >= -log(ALPHA)

    def _surprise(self, distance: float) -> float:
        spread = self.squares + self.count * distance**2 + RHO
        return ((self.count * distance) ** 2 / spread - log(spread / RHO)) / 2


@dataclass(frozen=True)
class Duel:
    """How a duel stands. Gains are the new bot's points a deal less the old one's."""

    new: str
    old: str
    verdict: Verdict
    deals: int
    """Played by each of the two."""
    gain: float
    low: float
    high: float
    """With `low`, a 90% interval that holds however often it is looked at."""
    summary: Summary


def duel(
    new: BotLike,
    old: BotLike,
    game: str | Terms,
    *,
    field: Sequence[BotLike] | None = None,
    margin: float = MARGIN,
    min_deals: int = 0,
    max_deals: int = MOST_DEALS,
    seed: Seed | None = None,
    workers: Workers | None = None,
    on_progress: Callable[[Duel], object] = lambda duel: None,
) -> Duel:
    """Play until `new` is surely stronger, or surely gains less than `margin`.

    `field` is repeated to fill the other seats. A whole match is one observation, since a bot may
    carry what it learns from deal to deal.
    """
    agreed = terms(game) if isinstance(game, str) else game
    check_duel(agreed, field, margin, max_deals)
    first, second, *rest = entries([new, old, *seated(field, agreed)])
    most = _widest_gap(agreed)
    whole_matches = max_deals - max_deals % agreed.deals
    series = Series(((first, *rest), (second, *rest)), agreed, whole_matches, seed_text(seed))
    evidence, summary = Evidence(most), Summary(series.seed)
    with closing((workers or here())(series)) as outcomes:
        for pair in zip(outcomes, outcomes, strict=True):
            for outcome in pair:
                summary.add(outcome)
                given = (won for deal in outcome.match.deals for won in deal.given_points)
                most = max(most, 2 * max(map(abs, given), default=0))
            check_started(summary, summary.bots)
            with_new, with_old = (outcome.match.entrants[0].points for outcome in pair)
            evidence = replace(evidence, most=most).add((with_new - with_old) / agreed.deals)
            low, high = evidence.interval()
            standing = Duel(
                new=first.name,
                old=second.name,
                verdict=evidence.verdict(margin),
                deals=evidence.count * agreed.deals,
                gain=evidence.mean,
                low=low,
                high=high,
                summary=summary,
            )
            on_progress(standing)
            if standing.verdict is not Verdict.UNDECIDED and standing.deals >= min_deals:
                break
    return standing


def check_duel(
    terms: Terms, field: Sequence[BotLike] | None, margin: float, max_deals: int
) -> None:
    """Raise `InputError` unless a duel can be played with these."""
    others, most = terms.setup.players - 1, _widest_gap(terms)
    if field is not None and not 1 <= len(field) <= others:
        raise InputError(f"field: give from 1 to {others} bots for this table, not {len(field)}")
    if not 0 < margin <= most:
        raise InputError(f"margin: {quote(margin)} is not above 0 and at most {most:g}")
    if max_deals < terms.deals:
        raise InputError(f"max deals: {max_deals} is less than one match, of {terms.deals}")


def seated(field: Sequence[BotLike] | None, terms: Terms) -> list[BotLike]:
    """The field, or else the game's usual one, repeated to fill all seats but one."""
    field = field or usual(terms.setup).rivals[:1]
    return list(islice(cycle(field), terms.setup.players - 1))


def _widest_gap(terms: Terms) -> float:
    return max(terms.setup.players - 1, terms.setup.game.widest_gap(terms.setup))


def check_started(summary: Summary, names: Iterable[str]) -> None:
    """A verdict on a program that does not start, or against one, would mean nothing."""
    for name in names:
        tally = summary.bots[name]
        never_moved = tally.forfeits >= max(1, tally.conduct.moves)  # some deals never ask it
        if never_moved and not tally.conduct.traceback:
            cause = printable(tally.first_incident or "")
            raise InputError(f"bot {quote(name)} made no move. {cause}")
