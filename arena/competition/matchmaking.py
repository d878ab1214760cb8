"""The ladder's pairing: who is due, and whom they should meet. The time is always handed in."""

import math
import random
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from arena.competition.ratings.rater import SETTLED_SIGMA, Rating
from arena.competition.rests import Rest

NEIGHBOURS = 3
"""Opponents are chosen from this many near bots for each seat."""
ROAMING = 0.15
"""The share of tables whose opponents come from anywhere in the list."""
REMATCH = 0.1
"""How much of its claim to a seat a bot keeps at a table with one of its last opponents."""
RECENT = 40
"""A bot's share of each rival is counted over this many of its matches."""
SHARE_SLACK = 1.25
"""How far beyond an even share of a bot's matches one rival may go."""
SLOW_TO_ANSWER = 1.0
"""Seconds that an offer may wait for an answer before the bot is said to hold up its table."""
SLOW_SHARE = 0.1
SLOW_AT_ONCE = 10.0
"""The share of the other bots' time that one owner's slow play may take, and for how many seconds
it may run ahead of that."""
_SLOW = "Your bots' moves have kept quicker bots from their matches, and those now catch up."


@dataclass(frozen=True, slots=True)
class Candidate:
    """A bot that is online."""

    bot: int
    owner: int
    rating: Rating
    house: bool
    free: int
    """How many more matches it can take now."""
    version: int = 1
    uploaded: bool = False
    """A table with one takes a runner's job, which may leave other uploads with no free seat."""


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
    """The first rest of a bot that declined an offer."""
    after_fault: float = 10.0
    """The first rest of a bot that failed to start, ignored an offer or forfeited."""
    longest_rest: float = 900.0
    """Rests double up to this."""
    house_alone: bool = False
    """Whether house bots play when no other bot is at the table."""


@dataclass(frozen=True, slots=True)
class Blame:
    """What a bot did to spoil a table."""

    cause: str
    """A phrase that follows "It"."""
    is_fault: bool = True
    """False if it only declined."""


@dataclass(frozen=True, slots=True)
class _Turn:
    """What a seat took from a bot, to give back if another spoils the table."""

    wait: float
    burst: int
    last_table: int


@dataclass(frozen=True, eq=False)
class Pairing:
    """The bots for one match. Hand it back to `played` or `called_off`."""

    seated: tuple[Candidate, ...]
    number: int
    turns: Mapping[int, _Turn]

    @property
    def bots(self) -> tuple[int, ...]:
        return tuple(seated.bot for seated in self.seated)

    @property
    def has_upload(self) -> bool:
        return any(seated.uploaded for seated in self.seated)

    def rivals_of(self, seated: Candidate) -> frozenset[int]:
        return frozenset(other.owner for other in self.seated if other is not seated)


@dataclass(slots=True)
class LadderMemory:
    """What the ladder remembers of one bot, whatever its version."""

    version: int
    waits_from: float = -math.inf
    """When its settled wait began. A match played early moves this into the future."""
    rest: Rest = field(default_factory=Rest)
    rivals: deque[frozenset[int]] = field(default_factory=deque)
    """The other owners at each of its recent and open tables, oldest first."""
    started: float = -math.inf
    burst_spent: float = 0.0
    last_table: int = 0
    proven: bool = False
    """Whether it took up its last offer."""

    def has_had_enough_of(self, owner: int, share: float) -> bool:
        return sum(owner in table for table in self.rivals) >= 1 + share * len(self.rivals)


class _FreeBots:
    """Bots with a free seat, in order of strength."""

    def __init__(self, bots: Iterable[Candidate]) -> None:
        self._bots = sorted(bots, key=_strength)
        self.free = {one.bot: one.free for one in self._bots}
        self.owners: dict[int, dict[int, Candidate]] = defaultdict(dict)
        for one in self._bots:
            self.owners[one.owner][one.bot] = one

    def near(self, mu: float, count: int) -> list[Candidate]:
        """`count` bots around a strength."""
        middle = bisect_left(self._bots, (mu, 0), key=_strength)
        start = max(0, min(middle - count // 2, len(self._bots) - count))
        return self._bots[start : start + count]

    def any(self, count: int, rng: random.Random) -> list[Candidate]:
        """`count` bots of any strength."""
        return rng.sample(self._bots, min(count, len(self._bots)))

    def one_an_owner(self) -> Iterator[Candidate]:
        return (next(iter(bots.values())) for bots in self.owners.values())

    def seat(self, one: Candidate) -> None:
        """Use up one of a bot's free seats."""
        self.free[one.bot] -= 1
        if not self.free[one.bot]:
            del self._bots[bisect_left(self._bots, _strength(one), key=_strength)]
            del self.owners[one.owner][one.bot]
            if not self.owners[one.owner]:
                del self.owners[one.owner]


def _strength(one: Candidate) -> tuple[float, int]:
    return one.rating.mu, one.bot


class Matchmaker:
    """Pairs one pool. Each table is built round a bot that is due; the rest need only be free."""

    def __init__(self, seats: int, pace: Pace, rng: random.Random) -> None:
        self.seats, self.pace, self._rng = seats, pace, rng
        self.histories: dict[int, LadderMemory] = {}
        """By bot. The caller may fill one in before the bot's first table, or drop one."""
        self.owner_rests: dict[int, Rest] = {}
        """For holding up tables. They apply to the owner's bots that are not `proven`."""
        self.slow_until: dict[int, float] = {}
        """When each owner will have made up for slow play."""
        self._submitted: Counter[int] = Counter()  # the bots online of each owner, less the house
        self._at_table: Counter[int] = Counter()  # the open tables of each owner
        self._tables_started = 0
        self._wait = pace.settled_every

    def tables(self, candidates: Sequence[Candidate], now: float, limit: int) -> list[Pairing]:
        """At most `limit` matches, which are remembered as started now.

        Only the last can have an upload.
        """
        self._wait = self.pace.settled_every * max(1, len(candidates) / self.pace.crowd)
        self._submitted = Counter(one.owner for one in candidates if not one.house)
        ready = [c for c in candidates if c.free > 0 and self.rest_of(c).until <= now]
        due = [one for one in ready if self.due_at(one) <= now]
        owners = {one.owner for one in ready}
        if limit <= 0 or not due or len(owners) < self.seats:
            return []
        choice = min(len(owners.union(self._at_table)), NEIGHBOURS * self.seats)
        share = SHARE_SLACK * (self.seats - 1) / (choice - 1)
        submitted = _FreeBots(one for one in ready if not one.house)
        house = _FreeBots(one for one in ready if one.house)
        self._rng.shuffle(due)
        due.sort(key=lambda one: (one.house, -self._claim(one)))
        tables: list[Pairing] = []
        # The list grows as it is walked: flat out, a bot with seats to spare comes round again.
        for first in due:
            if len(tables) == limit or len(submitted.owners) + len(house.owners) < self.seats:
                break
            free = (house if first.house else submitted).free[first.bot]
            if not free or self.due_at(first) > now:
                continue
            table = [first]
            # With no table open nobody else will come free, so waiting for them cannot help.
            for cannot_wait in (False,) if self._at_table else (False, True):
                for bots in (submitted, house):
                    self._fill(table, bots, share, cannot_wait, now)
            if len(table) == self.seats:
                for seated in table:
                    (house if seated.house else submitted).seat(seated)
                tables.append(self._start(table, now))
                if tables[-1].has_upload:
                    break
                due.append(first)
        return tables

    def played(self, table: Pairing, now: float, blamed: Mapping[int, Blame]) -> None:
        """A match that began is over."""
        for one, history in self._close(table):
            history.proven = True
            if blame := blamed.get(one.bot):
                history.rest = self._next_rest(history.rest, blame, now)
            else:
                history.rest = history.rest.eased()
            while len(history.rivals) > RECENT:
                history.rivals.popleft()

    def took_time(self, table: Pairing, now: float, seconds: Mapping[int, float]) -> None:
        """Charge each owner for the matches that quicker bots missed while they waited for it."""
        if len(self._submitted) <= self.seats:
            return  # they had nobody else to play
        self.slow_until = {o: at for o, at in self.slow_until.items() if at > now - SLOW_AT_ONCE}
        submitted = [one for one in table.seated if not one.house and one.bot in self.histories]
        kept = [seconds[one.bot] for one in submitted if self._due_again(one, now)]
        for one in submitted:
            lost = sum(max(0.0, seconds[one.bot] - theirs) for theirs in kept)
            others = self._submitted.total() - self._submitted[one.owner]
            since = self.slow_until.get(one.owner, now - SLOW_AT_ONCE)
            self.slow_until[one.owner] = since + lost / (SLOW_SHARE * others)

    def called_off(
        self, table: Pairing, now: float, blamed: Mapping[int, Blame], waited: float
    ) -> None:
        """An offer failed after `waited` seconds. Only the `blamed` lose their turn."""
        for one, history in self._close(table):
            _remove_last(history.rivals, table.rivals_of(one))
            if blame := blamed.get(one.bot):
                history.rest, history.proven = self._next_rest(history.rest, blame, now), False
                if waited > SLOW_TO_ANSWER:
                    # Or else an owner's twenty bots could hold up twenty tables in turn.
                    self.owner_rests[one.owner] = self.owner_rests.get(one.owner, Rest()).again(
                        f"One of your bots kept a table waiting, and {blame.cause}.",
                        now,
                        self.pace.after_fault,
                        self.pace.longest_rest,
                    )
            else:
                turn = table.turns[one.bot]
                history.waits_from -= turn.wait
                history.burst_spent = max(0.0, history.burst_spent - turn.burst)
                if history.last_table == table.number:
                    history.last_table = turn.last_table

    def rest_of(self, one: Candidate) -> Rest:
        """Whichever rest keeps a bot out the longest: its own, or its owner's."""
        history = self._history(one)
        rest = history.rest
        owners = None if history.proven else self.owner_rests.get(one.owner)
        if owners and owners.until > rest.until:
            rest = owners
        if (until := self.slow_until.get(one.owner, -math.inf)) > rest.until:
            rest = Rest(until, cause=_SLOW) if len(self._submitted) > self.seats else rest
        return rest

    def due_at(self, one: Candidate) -> float:
        """When a table is next built round a bot."""
        if one.house and not self.pace.house_alone:
            return math.inf
        history = self._history(one)
        settled = history.waits_from + self._wait
        if one.rating.provisional and history.burst_spent < self.pace.burst:
            return min(settled, history.started + self.pace.provisional_every)
        return settled

    def _due_again(self, one: Candidate, now: float) -> bool:
        """Of a bot as it was when it was seated, which may be as an earlier version."""
        return self.due_at(replace(one, version=self.histories[one.bot].version)) < now

    def _history(self, one: Candidate) -> LadderMemory:
        history = self.histories.get(one.bot)
        if history is None:
            history = self.histories[one.bot] = LadderMemory(one.version)
        elif history.version != one.version:
            # It may be mended, so its rest ends. The next is as long as it would have been.
            history.rest = replace(history.rest, until=min(history.rest.until, history.started))
            history.version, history.burst_spent = one.version, 0.0
        return history

    def _next_rest(self, rest: Rest, blame: Blame, now: float) -> Rest:
        shortest = self.pace.after_fault if blame.is_fault else self.pace.after_decline
        return rest.again(f"It {blame.cause}.", now, shortest, self.pace.longest_rest)

    def _claim(self, one: Candidate) -> float:
        """A bot's claim to a seat. Doubt multiplies it; waiting raises it without limit."""
        doubt = min(1.0, max(0.25, one.rating.sigma / SETTLED_SIGMA))
        return doubt**4 * (1 + self._tables_started - self.histories[one.bot].last_table)

    def _fill(
        self, table: list[Candidate], bots: _FreeBots, share: float, cannot_wait: bool, now: float
    ) -> None:
        """Add opponents, as many as fit."""
        if len(table) == self.seats:
            return
        first, rng, count = table[0], self._rng, NEIGHBOURS * self.seats
        if rng.random() < ROAMING:
            choice = bots.any(count, rng)
        else:
            choice = bots.near(rng.gauss(first.rating.mu, first.rating.sigma), count)
        rivals = self.histories[first.bot].rivals
        met: Collection[int] = rivals[-1] if rivals else ()
        choice.sort(
            key=lambda one: -self._claim(one) * rng.random() * (REMATCH if one.owner in met else 1)
        )

        def objects(one: Candidate, other: Candidate) -> bool:
            history = self.histories[one.bot]
            # A newcomer plays far more than the settled bots, so it is at most of their tables.
            is_called_in = other is first and first.rating.provisional > one.rating.provisional
            is_clean = history.rest.remembered(now) < 1
            if one.house or (is_clean and (cannot_wait or is_called_in)):
                return False
            return history.has_had_enough_of(other.owner, share)

        # The near bots may belong to too few owners.
        for one in chain(choice, bots.one_an_owner()):
            if not any(o.owner == one.owner or objects(o, one) or objects(one, o) for o in table):
                table.append(one)
                if len(table) == self.seats:
                    return

    def _start(self, seated: Sequence[Candidate], now: float) -> Pairing:
        self._tables_started += 1
        self._at_table.update(one.owner for one in seated)
        turns: dict[int, _Turn] = {}
        table = Pairing(tuple(self._rng.sample(seated, len(seated))), self._tables_started, turns)
        for one in seated:
            history, wait = self.histories[one.bot], self._wait
            earned = (now - history.started) / wait if wait else math.inf
            waits_from = max(now, min(history.waits_from + wait, now + wait))
            turns[one.bot] = turn = _Turn(
                wait=min(wait, waits_from - history.waits_from),
                burst=one.rating.provisional,
                last_table=history.last_table,
            )
            history.burst_spent = max(0.0, history.burst_spent - earned) + turn.burst
            history.waits_from, history.started, history.last_table = waits_from, now, table.number
            history.rivals.append(table.rivals_of(one))
        return table

    def _close(self, table: Pairing) -> list[tuple[Candidate, LadderMemory]]:
        """Its bots, less any that have been dropped since it began."""
        for one in table.seated:
            self._at_table[one.owner] -= 1
            if not self._at_table[one.owner]:
                del self._at_table[one.owner]
        return [(one, self.histories[one.bot]) for one in table.seated if one.bot in self.histories]


def _remove_last(tables: deque[frozenset[int]], owners: frozenset[int]) -> None:
    for index in reversed(range(len(tables))):
        if tables[index] == owners:
            del tables[index]
            return
