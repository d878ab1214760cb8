"""One match of a marking. The referee and the opponents are here, and the hand-in in a sandbox.

The referee's clock moves only by what the hand-in is charged. All that the hand-in can see follows
from the round, so it is the same for every student.
"""

import json
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from arena.files.text import write_private
from arena.lab.entries import LocalBot
from arena.lab.in_process import InProcessSeat
from arena.lab.playing import load_in_time, play_out
from arena.lab.watchdog import Watchdog
from arena.processes.sandbox import Sandbox
from arena.referee.entrant_state import Contestant, Presence
from arena.referee.match import READY_TIME, Match
from arena.referee.results import MatchRecord, TimeUse
from arena.referee.seeds import digest
from arena.referee.terms import Terms
from arena.sandboxed.bots import SandboxedBot, sandboxed_bot
from arena.sandboxed.languages import fit_for
from arena.sandboxed.launch import Launch
from arena.sdk.bot import Bot
from arena.sdk.seat import BotFactory
from engine import Game, InputError
from engine.cards import ZERO_SEED
from engine.text import printable, quote

OWN_NAME = "hand-in"
"""What every hand-in is called while it plays."""


@dataclass(frozen=True)
class MarkingJob:
    key: str
    """The fixture's."""
    round: int
    cards: str
    terms: Terms
    opponents: tuple[LocalBot, ...]
    folder: Path
    launch: Launch
    sandbox: Sandbox

    def secret(self, purpose: str) -> str:
        return digest(f"{self.cards}:{self.round}:{purpose}")


@dataclass(frozen=True)
class BotOutput:
    log: str
    tracebacks: tuple[str, ...]

    def keep(self, file: Path) -> None:
        """For the teacher alone, since a bot can print its cards."""
        if self.log or self.tracebacks:
            text = json.dumps(asdict(self), ensure_ascii=False)
            write_private(file, text.encode(errors="replace").decode())


@dataclass(frozen=True)
class MarkedMatch:
    key: str
    record: MatchRecord
    """The hand-in is its first entrant, and the only one whose notes are kept."""
    time_use: tuple[TimeUse, ...]
    output: BotOutput


def play_match(job: MarkingJob) -> MarkedMatch:
    """Raises `InputError` if an opponent or the machine fails: marks would then mean nothing."""
    sandbox = fit_for(job.sandbox, job.folder, job.launch)
    with closing(sandboxed_bot(sandbox, job.folder, job.launch, job.secret("dice"))) as bot:
        match = _play(job, bot, Contestant(OWN_NAME))
        if match.offer_failures:
            why = match.offer_failures[0].detail.removeprefix("failed to start: it ")
            match = _play(job, bot, Contestant(OWN_NAME, 1, Presence.ABSENT, why))
    assert match.result
    output = BotOutput(bot.printed, tuple(bot.tracebacks))
    record = replace(
        match.result, notes=tuple(note for note in match.notes.kept if not note.entrant)
    )
    return MarkedMatch(job.key, record, tuple(match.time_use()), output)


def _play(job: MarkingJob, bot: SandboxedBot, who: Contestant) -> Match:
    secret, names = job.secret("cards"), [Contestant(entry.name) for entry in job.opponents]
    match = Match(f"round-{job.round}", job.terms, [who, *names], secret, rated=False)
    watchdog = Watchdog(job.terms.move_time + job.terms.bank + READY_TIME, may_exit=True)
    seats = [InProcessSeat(LocalBot(OWN_NAME, type(bot)), lambda: bot, ZERO_SEED)]
    has_cards = isinstance(job.terms.setup.game, Game)
    seats += [
        InProcessSeat(e, _load(e, has_cards), ZERO_SEED, watchdog=watchdog) for e in job.opponents
    ]
    with ExitStack() as stack:
        for seat in seats:
            stack.callback(seat.close)
        stack.enter_context(watchdog.watching())
        record = play_out(match, seats, secret, now=lambda: bot.charged)
    _check_opponents(match, record, seats)
    return match


@cache
def _load(opponent: LocalBot, has_cards: bool) -> BotFactory:
    """Our samples skip their forced moves. No clock is seen here, so that gives nothing away.

    Without cards `search` may draw on chance even then, so skipping would change its later moves.
    """
    factory = load_in_time(opponent)

    def make() -> Bot:
        bot = factory()
        if has_cards and type(bot).__module__.startswith("sample_bots."):
            bot.skip_forced_moves = True
        return bot

    return make


def _check_opponents(match: Match, record: MatchRecord, seats: list[InProcessSeat]) -> None:
    faults = [(i, f"{seat.hung.capitalize()}.") for i, seat in enumerate(seats) if seat.hung]
    faults += [(f.entrant, f"It {f.detail}.") for f in match.offer_failures if f.entrant]
    faults += [
        (i, record.last_incident(i).detail)
        for i, e in enumerate(record.entrants)
        if i and e.forfeits
    ]
    for entrant, detail in faults:
        raise InputError(
            f"the opponent {quote(record.entrants[entrant].bot)} failed, so marking has stopped."
            f" {printable(detail, 300)}"
        )
