"""A pool of graded bots that plays real matches and is rated as an arena would rate it."""

import random
from collections.abc import Iterator, Sequence
from itertools import count
from statistics import fmean

from arena.competition.matchmaking import Candidate, Matchmaker, Pace
from arena.competition.ratings.ledger import Ledger, MatchPlayed
from arena.competition.ratings.suspicion import MatchPoints
from benchmarks.ratings_deals import DEALS, Dealer
from engine import places_by


class Season:
    """Bots numbered by their index in `shares`, with their ratings and points so far."""

    def __init__(self, ledger: Ledger, dealer: Dealer, shares: Sequence[int], name: str) -> None:
        self.ledger, self.dealer, self.shares, self.name = ledger, dealer, list(shares), name
        self.log: list[MatchPoints[int]] = []
        self.reopened = 0
        """How often a settled rating became provisional again."""
        self._rng = random.Random(f"{dealer.game}:{dealer.seed}:{name}")

    def random_table(self) -> Sequence[int]:
        return self._rng.sample(range(len(self.shares)), self.dealer.seats)

    def ladder_tables(self, pace: Pace, limit: int) -> Iterator[Sequence[int]]:
        """The ladder's tables once the last bot has joined, where a match takes a second."""
        matchmaker, ratings = Matchmaker(self.dealer.seats, pace, self._rng), self.ledger.ratings
        field = len(self.shares) - 1
        # The ladder is already running, so that the others are not all due at once.
        for now in count(-2 * round(pace.settled_every) - field):
            online = range(field + (now >= 0))
            candidates = [Candidate(bot, bot, ratings[bot], False, 1) for bot in online]
            for table in matchmaker.tables(candidates, now, limit):
                if now >= 0:
                    yield table.bots
                matchmaker.played(table, now + 1, {})

    def play(self, table: Sequence[int]) -> None:
        shares = [self.shares[bot] for bot in table]
        totals = self.dealer.match(f"{self.name}:{len(self.log) + 1}", shares)
        self.record(MatchPoints(tuple(table), tuple(totals), DEALS))

    def play_at_random(self, matches: int) -> None:
        for _ in range(matches):
            self.play(self.random_table())

    def record(self, match: MatchPoints[int]) -> None:
        self.log.append(match)
        settled = list(filter(self._settled, match.bots))
        places = places_by([-total for total in match.points])
        self.ledger.apply(MatchPlayed(match.bots, places, (False,) * len(places)))
        self.reopened += sum(not self._settled(bot) for bot in settled)

    def listed_at(self, bot: int) -> int:
        ratings = self.ledger.ratings
        return 1 + sum(other.value > ratings[bot].value for other in ratings.values())

    def mean_points(self, bot: int) -> float:
        return fmean(m.points[m.bots.index(bot)] for m in self.log if bot in m.bots)

    def _settled(self, bot: int) -> bool:
        return bot in self.ledger.ratings and not self.ledger.ratings[bot].provisional
