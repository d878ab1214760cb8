"""Is the new bot stronger than the old? Both play the same deals against the same field."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import cycle, islice

from arena.lab.duels.sequential import Evidence, Verdict
from arena.lab.entries import BotLike, entries
from arena.lab.playing import Seed, Series, Workers, here, seed_text, terms
from arena.lab.simulation import Summary, Tally
from arena.referee.terms import Terms
from arena.settings.samples import usual
from engine import InputError
from engine.text import printable, quote

MARGIN = 0.05
MOST_DEALS = 24_000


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
                most = max(
                    most, *(2 * abs(p) for d in outcome.match.deals for p in d.given_points), 0
                )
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
        if _never_moved(tally) and not tally.conduct.traceback:
            cause = printable(tally.first_incident or "", 1_000)
            raise InputError(f"bot {quote(name)} made no move. {cause}")


def _never_moved(tally: Tally) -> bool:
    return tally.forfeits == tally.overall.deals >= tally.conduct.moves
