"""Matches in this process: the arena's referee and the SDK's seats, with no wire between them.

The referee's clock stands still. So a seed always gives the same record, and a bot may wait at a
breakpoint for as long as its author likes.
"""

import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from typing import TypeAlias

from arena.lab.entries import BotLike, LocalBot, entries
from arena.lab.in_process import Conduct, InProcessSeat, chance_restored, seed_chance
from arena.referee import messages as m
from arena.referee.entrant_state import Contestant
from arena.referee.match import Match
from arena.referee.results import MatchRecord
from arena.referee.terms import Terms
from arena.sdk.seat import BotFactory, log
from arena.settings.terms import resolve_terms
from engine import IllegalMove, InputError, find_game
from engine.cards import ZERO_SEED
from engine.text import quote

MAX_DEALS = 1_000_000_000

Seed: TypeAlias = int | str
Loader: TypeAlias = Callable[[LocalBot], BotFactory]


@dataclass(frozen=True)
class Job:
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

    @property
    def entries(self) -> list[LocalBot]:
        return list({entry.name: entry for lineup in self.lineups for entry in lineup}.values())

    def jobs(self) -> Iterator[Job]:
        for number, first in enumerate(range(0, self.deals, self.terms.deals)):
            terms = replace(self.terms, deals=min(self.terms.deals, self.deals - first))
            secret = _digest(f"{self.seed}:{number}")
            for lineup in self.lineups:
                name = _digest(":".join([secret, *(entry.name for entry in lineup)]))[:12]
                yield Job(name, lineup, terms, secret, (ZERO_SEED,) * len(lineup))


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
        find_game(game), seats=players, options=options, deals=deals, move_time=move_time, bank=bank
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
        load = cache(LocalBot.load)
        for job in series.jobs():
            yield run(job, load, strict)

    return workers


def run(
    job: Job,
    load: Loader = LocalBot.load,
    strict: bool = False,
    calling: Callable[[LocalBot], object] = lambda entry: None,
) -> JobResult:
    """Play a job. `calling` is told whose code is about to run."""
    names = [Contestant(entry.name) for entry in job.lineup]
    match = Match(job.id, job.terms, names, job.secret, rated=False)
    with chance_restored(), ExitStack() as stack:
        seats = [
            stack.enter_context(closing(InProcessSeat(entry, load(entry), contribution, strict)))
            for entry, contribution in zip(job.lineup, job.contributions, strict=True)
        ]
        seed_chance(job.secret)
        post, deal = deque(match.open(0)), None
        while post or not match.result:
            if not post:
                post += match.check(0)  # the stand-in is playing for everyone
                continue
            entrant, message = post.popleft()
            if type(message) is m.DealStart and message.deal != deal:
                # Afresh for each deal, so that paired deals start alike however the last one went.
                deal = message.deal
                seed_chance(f"{job.secret}:{deal}")
            elif strict and type(message) is m.Turn and message.refusal:
                raise IllegalMove(
                    f"{names[entrant].bot}, deal {message.deal + 1}: {message.refusal}"
                )
            calling(job.lineup[entrant])
            if reply := seats[entrant].hear(message):
                post += match.hear(entrant, reply, 0)
        for entry, seat in zip(job.lineup, seats, strict=True):
            calling(entry)
            seat.hear(match.result.ending())
    if match.result.void_reason:
        for traceback in filter(None, (seat.conduct.traceback for seat in seats)):
            log.error("%s", traceback.rstrip())
        raise InputError(match.result.void_reason)
    return JobResult(match.result, tuple(seat.conduct for seat in seats))


def seed_text(seed: Seed | None) -> str:
    """A seed as it is shown and hashed; a fresh one for None. It guards nothing, so it is short."""
    return secrets.token_hex(4) if seed is None else str(seed)


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
