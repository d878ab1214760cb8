"""Matches in this process: the arena's referee and the SDK's seats, with no wire between them.

The referee's clock stands still. So a seed always gives the same record, and a bot may wait at a
breakpoint for as long as its author likes.
"""

import secrets
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from arena.lab.entries import BotLike, LocalBot, entries
from arena.lab.in_process import Conduct, InProcessSeat, chance_restored, seed_chance
from arena.lab.watchdog import Hung, Watchdog
from arena.referee import messages as m
from arena.referee.entrant_state import Contestant
from arena.referee.match import READY_TIME, Match
from arena.referee.results import MatchRecord
from arena.referee.seeds import digest
from arena.referee.terms import Terms
from arena.sdk.loading.sources import Source
from arena.sdk.seat import BotFactory, log
from arena.settings.samples import check_plays
from arena.settings.terms import resolve_terms
from engine import IllegalMove, InputError, open_game
from engine.cards import ZERO_SEED
from engine.text import quote

MAX_DEALS = 1_000_000_000
LOAD_TIME = 120.0
HANGS_TO_GIVE_UP = 3
"""Matches in a row, after which a process stops waiting for a bot, and it forfeits the rest."""

Seed: TypeAlias = int | str


@dataclass(frozen=True)
class MatchJob:
    """One match. With bots that heed only their turns and `random`, it fixes every move."""

    id: str
    lineup: tuple[LocalBot, ...]
    terms: Terms
    secret: str
    contributions: tuple[str, ...]


@dataclass(frozen=True)
class JobResult:
    """A match that was played, and how each entrant behaved in it."""

    match: MatchRecord
    conduct: tuple[Conduct, ...]


@dataclass(frozen=True)
class Series:
    """Matches that follow from one seed. Each lineup in turn gets the same deals and seats."""

    lineups: tuple[tuple[LocalBot, ...], ...]
    terms: Terms
    deals: int
    """For each lineup. The last match is cut short to fit."""
    seed: str

    def __post_init__(self) -> None:
        if not 1 <= self.deals <= MAX_DEALS:
            raise InputError(f"deals: {quote(self.deals)} is not from 1 to {MAX_DEALS:,}")
        for lineup in self.lineups:
            if len(lineup) != self.terms.setup.players:
                raise InputError(f"{len(lineup)} bots cannot fill {self.terms.setup.players} seats")
        for entry in self.entries:
            if isinstance(entry.bot, Source):
                check_plays(entry.bot.target, self.terms.setup.game)

    @property
    def entries(self) -> list[LocalBot]:
        return list({entry.name: entry for lineup in self.lineups for entry in lineup}.values())

    def jobs(self) -> Iterator[MatchJob]:
        for number, first in enumerate(range(0, self.deals, self.terms.deals)):
            terms = replace(self.terms, deals=min(self.terms.deals, self.deals - first))
            secret = digest(f"{self.seed}:{number}")
            for lineup in self.lineups:
                name = digest(":".join([secret, *(entry.name for entry in lineup)]))[:12]
                yield MatchJob(name, lineup, terms, secret, (ZERO_SEED,) * len(lineup))


Workers: TypeAlias = Callable[[Series], Generator[JobResult, None, None]]
"""Plays a series somewhere, and yields the outcomes in the order of its jobs."""


def terms(
    game: str,
    players: int | None = None,
    options: Mapping[str, object] | None = None,
    *,
    deals: int | None = None,
    move_time: float | None = None,
    bank: float | None = None,
) -> Terms:
    """What a match is played under. Whatever is left out has the arena's usual value."""
    return resolve_terms(
        open_game(game), seats=players, options=options, deals=deals, move_time=move_time, bank=bank
    )


def play(
    bots: Sequence[BotLike], game: str | Terms, *, seed: Seed | None = None, strict: bool = False
) -> MatchRecord:
    """Play one match in this process.

    A bot's exception or illegal move is treated as in an arena or, if `strict`, raised.
    """
    agreed = terms(game, len(bots)) if isinstance(game, str) else game
    [outcome] = here(strict)(Series((entries(bots),), agreed, agreed.deals, seed_text(seed)))
    for entrant, conduct in zip(outcome.match.entrants, outcome.conduct, strict=True):
        if conduct.traceback:
            log.error("%s raised an exception:\n%s", entrant.bot, conduct.traceback)
    return outcome.match


def here(strict: bool = False) -> Workers:
    """Play in this process. With `strict`, a bot's exception or illegal move is raised."""

    def workers(series: Series) -> Generator[JobResult, None, None]:
        yield from map(JobRunner(strict).run, series.jobs())

    return workers


@dataclass
class JobRunner:
    """Plays the jobs of one run in this process. It loads each bot once, and minds its hangs."""

    strict: bool = False
    in_worker: bool = False
    slack: float = READY_TIME
    """A bot has hung when one call outlasts the allowance and the bank by this many seconds."""
    _loaded: dict[LocalBot, BotFactory] = field(default_factory=dict)
    _hangs_in_a_row: Counter[LocalBot] = field(default_factory=Counter)

    def run(self, job: MatchJob) -> JobResult:
        factories = [self._load(entry) for entry in job.lineup]
        watchdog = Watchdog(job.terms.move_time + job.terms.bank + self.slack, self.in_worker)
        with chance_restored(), ExitStack() as stack:
            seats = []
            for entry, factory, given in zip(job.lineup, factories, job.contributions, strict=True):
                seat = InProcessSeat(entry, factory, given, self.strict, watchdog)
                seats.append(stack.enter_context(closing(seat)))
                if self._hangs_in_a_row[entry] >= HANGS_TO_GIVE_UP:
                    seat.hung = f"it hung in {HANGS_TO_GIVE_UP} matches in a row, and is not asked"
            if not self.strict:
                stack.enter_context(watchdog.watching())
            names = [Contestant(entry.name) for entry in job.lineup]
            referee = Match(job.id, job.terms, names, job.secret, rated=False)
            match = play_out(referee, seats, job.secret, self.strict)
        for entry, seat in zip(job.lineup, seats, strict=True):
            self._hangs_in_a_row[entry] = self._hangs_in_a_row[entry] + 1 if seat.hung else 0
        if match.void_reason:
            for traceback in filter(None, (seat.conduct.traceback for seat in seats)):
                log.error("%s", traceback.rstrip())
            raise InputError(match.void_reason)
        return JobResult(match, tuple(seat.conduct for seat in seats))

    def _load(self, entry: LocalBot) -> BotFactory:
        if entry not in self._loaded:
            self._loaded[entry] = load_in_time(entry)
        return self._loaded[entry]


def load_in_time(entry: LocalBot) -> BotFactory:
    """Run a bot's module, or raise `InputError`, also if it does not end."""
    watchdog = Watchdog(LOAD_TIME)
    try:
        with watchdog.watching():
            return watchdog.call(LocalBot.load, entry)
    except Hung:
        raise InputError(f"bot {quote(entry.name)} did not load within {LOAD_TIME:g} s") from None


def play_out(
    match: Match,
    seats: Sequence[InProcessSeat],
    secret: str,
    strict: bool = False,
    now: Callable[[], float] = lambda: 0,
) -> MatchRecord:
    """Carry a match's messages until it ends. `secret` seeds the bots' own chance."""
    seed_chance(secret)
    post, deal = deque(match.open(0)), None
    while post or not match.result:
        if not post:
            post += match.check(now())  # the stand-in is playing for everyone
            continue
        entrant, message = post.popleft()
        if type(message) is m.DealStart and message.deal != deal:
            # Afresh for each deal, so that paired deals start alike however the last one went.
            deal = message.deal
            seed_chance(f"{secret}:{deal}")
        elif strict and type(message) is m.Turn and message.refusal:
            raise IllegalMove(f"{seats[entrant].name}, deal {message.deal + 1}: {message.refusal}")
        if reply := seats[entrant].hear(message):
            post += match.hear(entrant, reply, now())
    for seat in seats:
        seat.hear(match.result.ending())
    return replace(match.result, notes=tuple(match.notes.kept))


def seed_text(seed: Seed | None) -> str:
    """A seed as it is shown and hashed; a fresh one for None. It guards nothing, so it is short."""
    return secrets.token_hex(4) if seed is None else str(seed)
