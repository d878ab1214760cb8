"""Many deals among the same bots."""

from collections.abc import Callable, Sequence
from contextlib import closing

from arena.lab.entries import BotLike, entries
from arena.lab.playing import Seed, Series, Workers, here, seed_text, terms
from arena.lab.tallies import Summary
from arena.referee.results import MatchRecord
from arena.referee.terms import Terms


def simulate(
    bots: Sequence[BotLike],
    game: str | Terms,
    deals: int,
    *,
    seed: Seed | None = None,
    workers: Workers | None = None,
    on_match: Callable[[MatchRecord], object] = lambda match: None,
) -> Summary:
    """Play `deals` deals, in matches of the usual length, and hand each match to `on_match`."""
    agreed = terms(game, len(bots)) if isinstance(game, str) else game
    series = Series((entries(bots),), agreed, deals, seed_text(seed))
    summary = Summary(series.seed)
    with closing((workers or here())(series)) as outcomes:
        for outcome in outcomes:
            summary.add(outcome)
            on_match(outcome.match)
    return summary
