"""One bot's side of one match: the referee's messages in, calls on a `Bot`, and its answers out."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import isawaitable
from pathlib import Path
from time import monotonic
from typing import Any, TypeAlias

from arena.processes.programs import MachineFault
from arena.referee import messages as m
from arena.referee.causes import FAILED_TO_START, TEXT_LIMIT
from arena.referee.notes import cut
from arena.referee.seeds import fresh_secret
from arena.sdk.bot import Bot, DealResult, MatchInfo, MatchResult, Turn, has_chosen
from engine import Event, points

log = logging.getLogger("arena.sdk")

BotFactory: TypeAlias = Callable[[], Bot]
Reply: TypeAlias = m.FromBot | None
Heard: TypeAlias = Reply | Coroutine[Any, Any, Reply]
"""A reply, or a coroutine for one that waits on one of the bot's `async` methods."""

_BOT_ERRORS = (Exception, SystemExit)


class Fault(Exception):
    """A bot's program has misbehaved. The text says how, and the arena may be told it."""


@contextmanager
def reporting(level: int, heading: str) -> Iterator[None]:
    """Show the SDK's news on standard error. The root logger is left for the bot to set up."""
    handler, usual = logging.StreamHandler(), log.level
    handler.setFormatter(logging.Formatter(f"{heading} %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(level)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(usual)
        log.propagate = True


def show_traceback(error: BaseException) -> None:
    """Show an author what their code raised, without the SDK's own frame."""
    if isinstance(error, Fault):
        log.error("No move: %s.", error)
        return
    own = error.__traceback__.tb_next if error.__traceback__ else None
    log.error("The bot raised an exception:", exc_info=(type(error), error, own))


class Seat:
    """Turns messages into calls, whether they came over the wire or from a referee close by.

    After a reconnection messages come again. The bot hears each thing once, and its answer is
    repeated for it. `report` is handed whatever the bot raises. A `MachineFault` is not its own,
    and passes through.
    """

    def __init__(
        self,
        factory: BotFactory,
        contribution: str | None = None,
        report: Callable[[BaseException], None] = show_traceback,
    ) -> None:
        self._factory = factory
        self._contribution = contribution or fresh_secret()
        self._report = report
        self._bot: Bot | None = None
        self._match: MatchInfo
        self._reply_to_offer: Reply = None
        self._start = m.MatchStart("", (), 0)
        self._players: tuple[str, ...] = ()
        self._deal = -1
        self._deals_ended = 0
        self._history: list[Event] = []
        self._told = 0  # how much of the history the bot has been shown
        self._answer: m.Move | m.Failure | None = None
        self._newest_turn = 0
        self._first_open_turn = 0
        self._queued_at: float | None = None  # when the newest turn came, if it had to queue

    def foresee(self, message: m.ToBot) -> None:
        """Glance at a message that must queue, so that the bot can skip turns that it closes."""
        if isinstance(message, m.Turn):
            self._newest_turn = self._first_open_turn = message.turn_id
            self._queued_at = monotonic()
        elif isinstance(message, m.DealEnd | m.MatchEnd):
            self._first_open_turn = self._newest_turn + 1
        elif isinstance(message, m.MatchStart):
            self._start = message

    def hear(self, message: m.ToBot) -> Heard:
        """Take the match's next message. Finish anything pending before giving it another."""
        match message:
            case m.Turn():
                return self._on_turn(message)
            case m.DealStart():
                self._enter_deal(message.deal, message.seats)
            case m.DealEnd():
                return self._on_deal_end(message)
            case m.Offer():
                return self._reply_to_offer or self._on_offer(message)
            case m.MatchStart():
                self._start = message
            case m.MatchEnd() if self._bot:
                return self._call(self._bot.on_match_end, self.result(message))
        return None

    def result(self, end: m.MatchEnd) -> MatchResult:
        """How the match ended, as the bot is told."""
        players = () if end.void_reason else self._start.entrants
        return MatchResult(
            end.match_id, end.void_reason or None, players, self._start.you, end.points, end.places
        )

    def _on_offer(self, offer: m.Offer) -> Heard:
        terms = offer.terms
        self._match = MatchInfo(
            offer.match_id, terms.setup, terms.deals, terms.move_time, terms.bank, offer.rated
        )

        def begin(match: MatchInfo) -> Awaitable[None] | None:
            self._bot = self._factory()
            return self._bot.on_match_start(match)

        def reply(_: object, error: str | None) -> Reply:
            if error:
                self._reply_to_offer = m.Decline(offer.match_id, f"{FAILED_TO_START}: {error}")
            else:
                skips = has_chosen(self._bot, "skip_forced_moves")
                self._reply_to_offer = m.Ready(offer.match_id, self._contribution, skips)
            return self._reply_to_offer

        return self._call(begin, self._match, reply)

    def _on_turn(self, turn: m.Turn) -> Heard:
        self._history[turn.first_event :] = turn.events
        if self._answer and self._answer.turn_id == turn.turn_id:
            return self._answer
        if turn.turn_id < self._first_open_turn:
            return None
        if self._bot is None:
            return m.Failure(turn.match_id, turn.turn_id, FAILED_TO_START)
        # A rerun asks for a forced move all the same.
        if len(turn.legal) == 1 and has_chosen(self._bot, "skip_forced_moves"):
            return self._answered(turn, None, turn.legal[0], None)
        history = tuple(self._history)
        events, self._told = history[self._told :], len(history)
        left = turn.time_left_ms / 1000
        if self._queued_at is not None:
            left -= monotonic() - self._queued_at
        asked: Turn = Turn(
            self._match,
            turn.deal,
            self._players,
            turn.view,
            turn.legal[:],  # the bot may change its list
            events,
            history,
            left if left > 0 else 0.0,
            turn.refusal or None,
        )
        return self._call(self._bot.move, asked, partial(self._answered, turn, asked))

    def _answered(self, turn: m.Turn, asked: Turn | None, move: object, error: str | None) -> Reply:
        if error:
            self._answer = m.Failure(turn.match_id, turn.turn_id, error)
        else:
            # Anything but a move is sent as text, for the referee to refuse in its usual words.
            text = move if type(move) is str and move in turn.legal else _sendable(move)
            self._answer = m.Move(turn.match_id, turn.turn_id, text)
            if asked and asked.note and text in turn.legal:
                self._answer.note = cut(str(asked.note))
        return self._answer

    def _on_deal_end(self, end: m.DealEnd) -> Heard:
        if end.deal < self._deals_ended or self._bot is None:
            return None
        self._deals_ended = end.deal + 1
        self._enter_deal(end.deal, end.seats)
        self._history[end.first_event :] = end.events
        events = tuple(self._history[self._told :])
        result: DealResult = DealResult(
            end.deal,
            self._players,
            end.view,
            events,
            end.places,
            end.points or points(end.places),
            end.incidents,
        )
        return self._call(self._bot.on_deal_end, result)

    def _enter_deal(self, deal: int, seats: tuple[int, ...]) -> None:
        if deal != self._deal:
            self._deal, self._history, self._told = deal, [], 0
            self._players = tuple(self._start.entrants[entrant] for entrant in seats)

    def _call(
        self,
        method: Callable[[Any], object],
        argument: object,
        then: Callable[[object, str | None], Reply] = lambda value, error: None,
    ) -> Heard:
        """Call into the author's code, and hand `then` what it returned or why it failed."""
        try:
            value = method(argument)
        except _BOT_ERRORS as error:
            return then(None, self._failed(error))
        if type(value) is not str and isawaitable(value):
            return self._finish(value, then)
        return then(value, None)

    async def _finish(
        self, pending: Awaitable[object], then: Callable[[object, str | None], Reply]
    ) -> Reply:
        try:
            value = await pending
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return then(None, self._failed(error))  # it awaited a task that it had cancelled
        except _BOT_ERRORS as error:
            return then(None, self._failed(error))
        return then(value, None)

    def _failed(self, error: BaseException) -> str:
        """What the arena is told. It is public, so it leaves out the error's own text."""
        if isinstance(error, MachineFault):
            raise error
        self._report(error)
        if isinstance(error, Fault):
            return _sendable(error)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return _sendable(f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}")


def _sendable(value: object) -> str:
    return str(value)[:TEXT_LIMIT].encode(errors="replace").decode()
