"""Between fixed bots in a game with no luck, 90% intervals hold the truth about that often."""

from dataclasses import replace
from itertools import product
from random import Random
from statistics import fmean

import pytest

from arena import lab
from arena.competition.formats.tally import FixtureTotals
from arena.competition.formats.tournament import Fixture, Result
from arena.lab.duels import Evidence
from arena.lab.playing import JobResult
from arena.lab.simulation import Summary
from arena.marking.reports.marks import gap
from arena.sdk import Bot
from engine import open_game
from tests.games.samples import EXAMPLES

TRIALS, MATCHES = 400, 10


def fixed(name):
    """A bot whose move follows from the moves so far."""

    def move(self, turn):
        return Random(f"{name}{turn.moves}").choice(turn.legal[: 2 if name == "left" else 7])

    return type(name, (Bot,), {"move": move})


@pytest.fixture(scope="module")
def seasons():
    """For each trial, the matches of two bots against one rival. The truth is the mean of all."""
    terms = lab.terms(open_game(str(EXAMPLES / "connect_four.py")).id, deals=600)
    both = [lab.play([fixed(name), fixed("rival")], terms, seed=1) for name in ("left", "any")]
    rng = Random(1)

    def drawn():
        starts = rng.choices(range(0, 600, 2), k=6)
        picked = [start + again for start, again in product(starts, (0, 1))]
        return [replace(m, deals=tuple(m.deals[n] for n in picked)) for m in both]

    truths = [match.entrants[0].points / 600 for match in both]
    return truths, [[drawn() for _ in range(MATCHES)] for _ in range(TRIALS)]


def result(match):
    return Result.of(FIXTURE, match)


FIXTURE = Fixture(1, 1, ("ann", "bob"), 12)


@pytest.mark.long
def test_each_kind_of_interval_holds_as_often_as_it_claims(seasons):
    (truth, other_truth), trials = seasons
    held = {"standings": [], "gap": [], "simulation": [], "duel": []}
    for pairs in trials:
        totals, summary, evidence = FixtureTotals(), Summary(""), Evidence(1.0)
        for one, other in pairs:
            totals.add("ann", FIXTURE, result(one))
            summary.add(JobResult(one, (lab.playing.Conduct(),) * 2))
            evidence = evidence.add(float(result(one).scores["ann"] - result(other).scores["ann"]))
        low, high = totals.interval()
        assert len(totals.shares) == 6 * MATCHES
        held["standings"].append(low <= truth <= high)
        found = gap(*([result(pair[side]).samples("ann") for pair in pairs] for side in (0, 1)))
        held["gap"].append(found.low <= truth - other_truth <= found.high)
        overall = summary.bots["left"].overall
        held["simulation"].append(abs(overall.mean - truth) <= overall.error * 1.645 / 1.96)
        low, high = evidence.interval()
        held["duel"].append(low <= truth - other_truth <= high)
    shares = {kind: fmean(times) for kind, times in held.items()}
    print(shares)
    assert shares.pop("duel") >= 0.9  # it is wider, since it may be looked at after every match
    assert all(0.86 <= share <= 0.95 for share in shares.values()), shares
