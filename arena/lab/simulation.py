"""Many deals among the same bots, and their running totals by bot and by seat."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from math import sqrt

from arena.lab.entries import BotLike, entries
from arena.lab.in_process import Conduct
from arena.lab.playing import JobResult, Seed, Series, Workers, here, seed_text, terms
from arena.referee.results import MatchRecord, deal_points, means_of
from arena.referee.terms import Terms

_Z_95 = 1.96


@dataclass(slots=True)
class Score:
    """The deals of one bot, in one seat or in all."""

    deals: int = 0
    total: float = 0.0
    squares: float = 0.0
    wins: int = 0
    """Deals in which it was first, alone or not."""
    starts: "Score | None" = None
    """If deals repeat a start: its mean for each start, from which the interval then comes."""

    @property
    def mean(self) -> float:
        """Points a deal."""
        return self.total / self.deals if self.deals else 0.0

    @property
    def error(self) -> float | None:
        """Half the width of the mean's 95% interval. One deal gives none."""
        if self.starts:
            return self.starts.error
        return _Z_95 * self.standard_error if self.deals > 1 else None

    @property
    def standard_error(self) -> float:
        """Of the mean of two or more deals."""
        variance = max(0.0, self.squares - self.total * self.mean) / (self.deals - 1)
        return sqrt(variance / self.deals)

    def add(self, won: float, place: int | None = None) -> None:
        self.deals += 1
        self.total += won
        self.squares += won * won
        self.wins += place == 1


@dataclass(slots=True)
class Tally:
    """All that one bot has done."""

    by_seat: list[Score]
    overall: Score = field(default_factory=Score)
    forfeits: int = 0
    incidents: int = 0
    first_incident: str | None = None
    conduct: Conduct = field(default_factory=Conduct)


@dataclass
class Summary:
    """A tally for each bot, by name, and the seed that repeats the run."""

    seed: str
    bots: dict[str, Tally] = field(default_factory=dict)

    def add(self, outcome: JobResult) -> None:
        match, tallies = outcome.match, list[Tally]()
        for entrant, conduct in zip(match.entrants, outcome.conduct, strict=True):
            if entrant.bot not in self.bots:
                self.bots[entrant.bot] = Tally([Score() for _ in match.entrants])
            tallies.append(tally := self.bots[entrant.bot])
            tally.forfeits += entrant.forfeits
            tally.conduct.add(conduct)
        if (repeats := match.terms.setup.repeats) > 1:
            by_entrant = zip(*map(deal_points, match.deals), strict=True)
            for tally, points in zip(tallies, by_entrant, strict=True):
                starts = tally.overall.starts = tally.overall.starts or Score()
                for mean in means_of(points, repeats):
                    starts.add(mean)
        for deal in match.deals:
            for seat, won in enumerate(deal.points):
                tally = tallies[deal.seats[seat]]
                tally.overall.add(won, deal.places[seat])
                tally.by_seat[seat].add(won, deal.places[seat])
            for incident in deal.incidents:
                tally = tallies[deal.seats[incident.seat]]
                tally.incidents += 1
                tally.first_incident = tally.first_incident or incident.detail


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
