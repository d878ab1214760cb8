"""The ladder's pairing: who is due, and whom they should meet. The time is always handed in."""

import math
import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from arena.competition.ratings import SETTLED_SIGMA, Rating
from engine import InputError
from engine.errors import quote

NEIGHBOURS = 3
"""Opponents are chosen from this many near bots for each seat."""
ROAMING = 0.15
"""The share of tables whose opponents come from anywhere in the list."""
REMATCH = 0.1
"""How much of its claim to a seat a bot keeps at a table with one of its last opponents."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A version that is online."""

    version: int
    owner: int
    rating: Rating
    house: bool
    free: int
    """How many more matches it can take now."""


@dataclass(frozen=True, slots=True)
class Pace:
    """How often a ladder plays. Times are in seconds."""

    settled_every: float = 600.0
    """Between a settled bot's matches. 0 means that everyone plays flat out."""
    provisional_every: float = 1.0
    """Between a provisional bot's matches, while its burst lasts."""
    burst: int = 300
    """Matches that a version may play at the provisional pace. Each settled wait earns one back."""
    crowd: int = 200
    """With more bots online than this, the settled wait grows in proportion."""
    after_decline: float = 2.0
    """Before a bot that declined is asked again."""
    after_fault: float = 10.0
    """Before a bot at fault is asked again. Doubles with each fault, halves with a clean match."""
    longest_rest: float = 900.0
    """The most that those doublings come to."""
    house_alone: bool = False
    """Whether house bots play when no other bot is at the table."""

    def __post_init__(self) -> None:
        for name in self.__slots__:
            value, least = getattr(self, name), int(name == "crowd")
            if not least <= value < math.inf:
                raise InputError(f"pace: {name} is {quote(value)}; give a number from {least} up")


@dataclass(slots=True)
class _History:
    """What the ladder remembers of one version."""

    started: float = -math.inf
    waits_from: float = -math.inf
    """When its settled wait began. A match played early moves this into the future."""
    burst_spent: float = 0.0
    if_declined: tuple[float, float] = (-math.inf, 0.0)
    """What `waits_from` and `burst_spent` go back to if its last table is turned down."""
    last_table: int = 0
    opponents: Collection[int] = ()
    rests_until: float = -math.inf
    fault_rest: float = 0.0


class _Lobby:
    """Bots with a free seat, in order of strength."""

    def __init__(self, bots: Iterable[Candidate]) -> None:
        self._bots = sorted(bots, key=_strength)
        self.free = {bot.version: bot.free for bot in self._bots}
        self.owners: dict[int, dict[int, Candidate]] = defaultdict(dict)
        for bot in self._bots:
            self.owners[bot.owner][bot.version] = bot

    def near(self, mu: float, count: int) -> list[Candidate]:
        """`count` bots around a strength."""
        middle = bisect_left(self._bots, (mu, 0), key=_strength)
        start = max(0, min(middle - count // 2, len(self._bots) - count))
        return self._bots[start : start + count]

    def any(self, count: int, rng: random.Random) -> list[Candidate]:
        """`count` bots of any strength."""
        return rng.sample(self._bots, min(count, len(self._bots)))

    def one_an_owner(self, count: int) -> list[Candidate]:
        """`count` bots of different owners."""
        return [next(iter(bots.values())) for bots in islice(self.owners.values(), count)]

    def seat(self, bot: Candidate) -> None:
        """Use up one of a bot's free seats."""
        self.free[bot.version] -= 1
        if not self.free[bot.version]:
            del self._bots[bisect_left(self._bots, _strength(bot), key=_strength)]
            del self.owners[bot.owner][bot.version]
            if not self.owners[bot.owner]:
                del self.owners[bot.owner]


def _strength(bot: Candidate) -> tuple[float, int]:
    return bot.rating.mu, bot.version


class Matchmaker:
    """Pairs one pool. Each table is built round a bot that is due; the rest need only be free."""

    def __init__(self, seats: int, pace: Pace, rng: random.Random) -> None:
        self.seats, self.pace, self._rng = seats, pace, rng
        self._histories: dict[int, _History] = defaultdict(_History)
        self._tables_started = 0

    def tables(
        self, candidates: Sequence[Candidate], now: float, limit: int
    ) -> list[tuple[int, ...]]:
        """The versions for at most `limit` matches, which are remembered as started now."""
        if limit <= 0:
            return []
        wait = self.pace.settled_every * max(1, len(candidates) / self.pace.crowd)
        histories = self._histories
        ready = [c for c in candidates if c.free > 0 and histories[c.version].rests_until <= now]
        due = [bot for bot in ready if self._is_due(bot, now, wait)]
        if not due or len({bot.owner for bot in ready}) < self.seats:
            return []
        guests = _Lobby(bot for bot in ready if not bot.house)
        house = _Lobby(bot for bot in ready if bot.house)
        self._rng.shuffle(due)
        due.sort(key=lambda bot: (bot.house, -self._claim(bot)))
        tables: list[tuple[int, ...]] = []
        # The list grows as it is walked: flat out, a bot with seats to spare comes round again.
        for bot in due:
            if not (house if bot.house else guests).free[bot.version]:
                continue
            if not self._is_due(bot, now, wait):
                continue
            table = self._fill(self._fill([bot], guests), house)
            if len(table) < self.seats:
                break
            for seated in table:
                (house if seated.house else guests).seat(seated)
            tables.append(self._start(table, now, wait))
            if len(tables) == limit:
                break
            due.append(bot)
        return tables

    def finished(self, versions: Iterable[int], now: float, at_fault: Collection[int]) -> None:
        """A match is over or void. Those `at_fault` ignored its offer or forfeited it."""
        for version in versions:
            if (history := self._histories.get(version)) is None:
                continue
            if version in at_fault:
                rest = max(self.pace.after_fault, 2 * history.fault_rest)
                history.fault_rest = min(rest, self.pace.longest_rest)
                history.rests_until = now + history.fault_rest
            else:
                history.fault_rest /= 2

    def declined(self, version: int, now: float) -> None:
        """A bot turned an offer down. It rests a moment, and its whole table keeps its turn."""
        if (history := self._histories.get(version)) is None:
            return
        history.rests_until = max(history.rests_until, now + self.pace.after_decline)
        # Otherwise a bot that always declines would use up everyone's turns.
        for seated in map(self._histories.get, history.opponents):
            if seated and seated.last_table == history.last_table:
                seated.waits_from, seated.burst_spent = seated.if_declined

    def forget(self, version: int) -> None:
        """Drop a retired version. One that is only offline should keep its history."""
        self._histories.pop(version, None)

    def _is_due(self, bot: Candidate, now: float, wait: float) -> bool:
        if bot.house and not self.pace.house_alone:
            return False
        history = self._histories[bot.version]
        return now >= history.waits_from + wait or (
            bot.rating.provisional
            and now >= history.started + self.pace.provisional_every
            and history.burst_spent < self.pace.burst
        )

    def _claim(self, bot: Candidate) -> float:
        """A bot's claim to a seat. Doubt multiplies it; waiting raises it without limit."""
        doubt = min(1.0, max(0.25, bot.rating.sigma / SETTLED_SIGMA))
        return doubt**4 * (1 + self._tables_started - self._histories[bot.version].last_table)

    def _fill(self, table: list[Candidate], lobby: _Lobby) -> list[Candidate]:
        """Add opponents from a lobby, as many as fit and have owners of their own."""
        if len(table) == self.seats:
            return table
        first, rng, count = table[0], self._rng, NEIGHBOURS * self.seats
        if rng.random() < ROAMING:
            choice = lobby.any(count, rng)
        else:
            choice = lobby.near(rng.gauss(first.rating.mu, first.rating.sigma), count)
        met = self._histories[first.version].opponents
        choice.sort(
            key=lambda bot: (
                -self._claim(bot) * rng.random() * (REMATCH if bot.version in met else 1)
            )
        )
        # The near bots may belong to too few owners.
        for bot in choice + lobby.one_an_owner(self.seats):
            if len(table) < self.seats and all(bot.owner != other.owner for other in table):
                table.append(bot)
        return table

    def _start(self, table: Sequence[Candidate], now: float, wait: float) -> tuple[int, ...]:
        versions = tuple(self._rng.sample([bot.version for bot in table], len(table)))
        self._tables_started += 1
        for bot in table:
            history = self._histories[bot.version]
            earned = (now - history.started) / wait if wait else math.inf
            history.burst_spent = max(0.0, history.burst_spent - earned)
            history.if_declined = history.waits_from, history.burst_spent
            history.burst_spent += bot.rating.provisional
            history.waits_from = max(now, min(history.waits_from + wait, now + wait))
            history.started, history.last_table = now, self._tables_started
            history.opponents = versions
        return versions
