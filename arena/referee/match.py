"""A match, from the offer to the result, as a state machine."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Concatenate, ParamSpec

from arena.referee import causes, seeds
from arena.referee.causes import OfferFailure
from arena.referee.clock import USUAL_LEEWAY, Clock, Leeway
from arena.referee.deal import Deal, stand_in
from arena.referee.entrant_state import Contestant, EntrantState, LinkState, Presence
from arena.referee.messages import (
    DealEnd,
    DealStart,
    Decline,
    Failure,
    FromBot,
    MatchStart,
    Move,
    Offer,
    Outgoing,
    Ready,
    Turn,
)
from arena.referee.notes import MatchNotes
from arena.referee.results import (
    FORFEITS_TO_LOSE_MATCH,
    DealRecord,
    Entrant,
    IncidentKind,
    MatchRecord,
    TimeUse,
    scored,
)
from arena.referee.terms import Terms
from engine import GameFault, MoveError
from engine.cards import ZERO_SEED, is_seed

P = ParamSpec("P")

READY_TIME = 10.0
TRIES = 3
STAND_IN_SLICE = 2_000
"""Moves made for seats in one call, so that a long match does not stall the others."""


def _void_if_the_game_fails(
    method: Callable[Concatenate["Match", P], Outgoing],
) -> Callable[Concatenate["Match", P], Outgoing]:
    def guarded(match: "Match", /, *args: P.args, **keywords: P.kwargs) -> Outgoing:
        try:
            return method(match, *args, **keywords)
        except GameFault as fault:
            match.fault = fault
            match.abort(f"{causes.GAME_FAILED} ({fault})")
            return []

    return guarded


class Match:
    """Call `open`, then the other methods as things happen, and send what each returns.

    Call `check` once `deadline` has passed. When `result` is set the match is over, and the caller
    sends `result.ending()` to the bots once it has stored it.
    """

    def __init__(
        self,
        id: str,
        terms: Terms,
        contestants: Sequence[Contestant],
        secret: str,
        rated: bool,
        leeway: Leeway = USUAL_LEEWAY,
    ) -> None:
        assert len(contestants) == terms.setup.players
        clock = Clock(terms.move_time, terms.bank, leeway.grace)
        self.id = id
        self.terms = terms
        self.states = [
            EntrantState(who, clock, who.presence is Presence.BOT) for who in contestants
        ]
        self.deadline = inf
        self.deal: Deal | None = None
        """The deal under way; None until all are ready."""
        self.deals: list[DealRecord] = []
        self.incident_times: list[float] = []
        """When each incident of `deals` happened, in their order."""
        self.notes = MatchNotes()
        self.offer_failures: tuple[OfferFailure, ...] = ()
        self.fault: GameFault | None = None
        self.result: MatchRecord | None = None
        self._secret, self._leeway = secret, leeway
        self._offer = Offer(id, terms, rated, seeds.commitment(secret))
        self._asked: int | None = None  # the entrant whose clock is running
        self._refusals: list[str] = []  # of its answers for this move

    @property
    def decisions(self) -> int:
        """The moves that bots have made so far. Those made for them do not count."""
        return sum(state.moves for state in self.states)

    @property
    def forfeits(self) -> int:
        """The deals that bots have forfeited at the table so far."""
        return sum(state.forfeits for state in self.states)

    def time_use(self) -> list[TimeUse]:
        """By entrant."""
        return [state.time_use(self._leeway.grace) for state in self.states]

    @_void_if_the_game_fails
    def open(self, now: float) -> Outgoing:
        """Offer the match."""
        self.deadline = now + READY_TIME
        return [(e, self._offer) for e in self._playing()] + self._begin_if_ready(now)

    @_void_if_the_game_fails
    def hear(
        self, entrant: int, message: FromBot, now: float, took: float | None = None
    ) -> Outgoing:
        """Take anything that a bot says. What is stale or out of turn is dropped.

        A move that a sandbox has timed is charged what it `took`.
        """
        if isinstance(message, (Ready, Decline)):
            return self._hear_reply_to_offer(entrant, message, now)
        if entrant != self._asked or message.turn_id != self.states[entrant].turn_id:
            return []
        if took is not None:
            state = self.states[entrant]
            self._set_clock(state, state.clock.start(now, -took))
        if now > self.deadline:
            return self.check(now)
        if isinstance(message, Failure):
            return self._forfeit(now, IncidentKind.ERROR, causes.failed(message.detail))
        return self._hear_move(entrant, message, now)

    @_void_if_the_game_fails
    def check(self, now: float) -> Outgoing:
        """Act on the time."""
        if now < self.deadline:
            return []
        if self.deal is None:
            self._call_off(*map(self._unanswered, self._unready()))
            return []
        if self._asked is None:
            return self._advance(now)
        state = self.states[self._asked]
        cause = causes.out_of_time(state.clock, now, self._leeway.grace, state.cut_off)
        return self._forfeit(now, *cause)

    def offer_unanswered_for(self, entrant: int, now: float) -> float:
        """Seconds that an entrant has kept the offer waiting; 0 once it has answered."""
        waiting = not (self.deal or self.result) and entrant in self._unready()
        return now - (self.deadline - READY_TIME) if waiting else 0.0

    def measured(self, entrant: int, round_trip: float) -> None:
        """Learn a connection's round trip, to credit from its next move on."""
        self.states[entrant].credit = min(round_trip, self._leeway.round_trip)

    def excuse(self, entrants: Sequence[int], since: float, now: float) -> None:
        """The arena held up these entrants' messages, so they are not charged for that time."""
        if self._asked is not None and self._asked in entrants:
            state = self.states[self._asked]
            lost = now - max(since, state.clock.since)
            self._set_clock(state, state.clock._replace(used=state.clock.used - lost))
        elif not (self.deal or self.result) and set(entrants) & set(self._unready()):
            self.deadline += now - since

    @_void_if_the_game_fails
    def disconnected(
        self, entrant: int, now: float, for_good: bool = False, cut_off: str | None = None
    ) -> Outgoing:
        """A bot's connection is lost. If the arena hung up on it, `cut_off` says why."""
        state, was = self.states[entrant], self.states[entrant].link
        state.link = LinkState.GONE if for_good or was is LinkState.GONE else LinkState.DOWN
        state.cut_off = cut_off
        if self.result or not state.playing:
            return []
        if self.deal is None:
            if for_good:
                self._call_off(causes.left_early(entrant, for_good, cut_off))
            return []
        if entrant == self._asked and for_good:
            return self._forfeit(now, IncidentKind.DISCONNECT, causes.gone(cut_off))
        if was is LinkState.UP and not for_good:
            detail = causes.dropped(self._leeway.grace, cut_off)
            self.deal.note(self.deal.seats.index(entrant), IncidentKind.DISCONNECT, detail, now)
            if entrant == self._asked:
                self._set_clock(state, state.clock.stop(now))
        return []

    @_void_if_the_game_fails
    def reconnected(self, entrant: int, now: float) -> Outgoing:
        """A bot has a new connection, and may remember nothing."""
        state, deal = self.states[entrant], self.deal
        state.link, state.cut_off = LinkState.UP, None
        post: Outgoing = [(entrant, self._offer)]
        if deal is None:
            return post
        post.append((entrant, self._start(entrant)))
        post += [(entrant, end) for end in state.deal_ends]
        if state.playing and not self.result:
            deal.retell(deal.seats.index(entrant))
            post.append((entrant, DealStart(self.id, deal.number, deal.seats)))
        if entrant == self._asked:
            self._set_clock(state, state.clock.resume(now))
            post.append(self._turn(entrant, now))
        return post

    def abort(self, reason: str) -> None:
        """End the match as void, unless it is over."""
        if not self.result:
            self._end(self._entrants(), reason)

    def _hear_reply_to_offer(self, entrant: int, message: Ready | Decline, now: float) -> Outgoing:
        if self.result or entrant not in self._unready():
            return []
        if isinstance(message, Decline):
            self._call_off(causes.declined(entrant, message.reason))
        elif not is_seed(message.contribution):
            self._call_off(causes.bad_contribution(entrant))
        else:
            self.states[entrant].contribution = message.contribution
            self.states[entrant].skips_forced_moves = message.skip_forced_moves
            return self._begin_if_ready(now)
        return []

    def _unanswered(self, entrant: int) -> OfferFailure:
        state = self.states[entrant]
        if state.link is LinkState.UP:
            return causes.silent(entrant, READY_TIME)
        return causes.left_early(entrant, for_good=False, cut_off=state.cut_off)

    def _hear_move(self, entrant: int, message: Move, now: float) -> Outgoing:
        state, deal = self.states[entrant], self.deal
        assert deal
        time_ms = round(state.clock.spent(now) * 1000)
        try:
            deal.play(message.move, time_ms)
        except MoveError as error:
            self._refusals.append(str(error))
            detail = causes.refused(str(error), TRIES - len(self._refusals))
            if len(self._refusals) == TRIES:
                return self._forfeit(now, IncidentKind.ILLEGAL, detail)
            deal.note(deal.seats.index(entrant), IncidentKind.ILLEGAL, detail, now)
            state.turn_id += 1
            return [self._turn(entrant, now)]
        if message.note:
            self.notes.add(entrant, deal.number, len(deal.moves) - 1, message.note)
        state.charge(time_ms)
        state.clock = state.clock.finish(now)
        return self._advance(now)

    def _begin_if_ready(self, now: float) -> Outgoing:
        if self._unready():
            return []
        post: Outgoing = [(entrant, self._start(entrant)) for entrant in self._playing()]
        return post + self._start_deal(now) + self._advance(now)

    def _advance(self, now: float) -> Outgoing:
        """Play on until a bot must be asked, the match is over, or the slice is used up."""
        post: Outgoing = []
        self._asked = None
        for _ in range(STAND_IN_SLICE):
            deal = self.deal
            assert deal
            seat = deal.state.to_move
            if seat is None:
                post += self._end_deal(deal)
                if len(self.deals) == self.terms.deals:
                    self._end(scored(self._entrants(), self.deals))
                    return post
                post += self._start_deal(now)
                continue
            state = self.states[deal.seats[seat]]
            if not state.playing or seat in deal.forfeits:
                deal.play(stand_in(deal.state.legal))
            elif state.link is LinkState.GONE:
                self._penalise(
                    deal.seats[seat], IncidentKind.DISCONNECT, causes.gone(state.cut_off), now
                )
            elif state.skips_forced_moves and len(legal := deal.state.legal) == 1:
                deal.play(legal[0])
            else:
                post.append(self._ask(deal.seats[seat], now))
                return post
        self.deadline = now
        return post

    def _ask(self, entrant: int, now: float) -> tuple[int, Turn]:
        state = self.states[entrant]
        clock = state.clock.start(now, state.credit)
        self._set_clock(state, clock if state.link is LinkState.UP else clock.stop(now))
        self._asked, self._refusals = entrant, []
        state.turn_id += 1
        return self._turn(entrant, now)

    def _turn(self, entrant: int, now: float) -> tuple[int, Turn]:
        state, deal = self.states[entrant], self.deal
        assert deal
        return entrant, Turn(
            self.id,
            state.turn_id,
            deal.number,
            deal.state.legal,
            *deal.show(deal.seats.index(entrant)),
            max(0, round(state.clock.left(now) * 1000)),
            self._refusals[-1] if self._refusals else "",
        )

    def _forfeit(self, now: float, kind: IncidentKind, detail: str) -> Outgoing:
        assert self._asked is not None
        state = self.states[self._asked]
        state.slowest_ms = max(state.slowest_ms, round(state.clock.spent(now) * 1000))
        state.clock = state.clock.finish(now)
        self._penalise(self._asked, kind, detail, now)
        return self._advance(now)

    def _penalise(self, entrant: int, kind: IncidentKind, detail: str, now: float) -> None:
        assert self.deal
        self.states[entrant].forfeits += 1
        if self.states[entrant].forfeits == FORFEITS_TO_LOSE_MATCH:
            detail += " It is the third, so it forfeits the match."
        self.deal.forfeit(self.deal.seats.index(entrant), (kind, detail), now)

    def _start_deal(self, now: float) -> Outgoing:
        number = len(self.deals)
        seed = seeds.deal_seed(
            self._secret, self._contributions(), number, self.terms.setup.repeats
        )
        self.deal = deal = Deal(self.terms.setup, number, seed)
        for seat, entrant in enumerate(deal.seats):
            state = self.states[entrant]
            if state.who.presence is Presence.ABSENT:
                cause = IncidentKind.ABSENT, causes.absent(state.who.absence)
                deal.forfeit(seat, None if number else cause, now)
            elif state.forfeits == FORFEITS_TO_LOSE_MATCH:
                state.playing = False
                deal.forfeit(seat)
        return [(e, DealStart(self.id, number, deal.seats)) for e in self._playing()]

    def _end_deal(self, deal: Deal) -> Outgoing:
        record = deal.record()
        self.deals.append(record)
        self.incident_times += deal.incident_times
        post: Outgoing = []
        for entrant in self._playing():
            seat = deal.seats.index(entrant)
            own = tuple(incident.detail for incident in record.incidents if incident.seat == seat)
            end = DealEnd(
                self.id,
                deal.number,
                deal.seats,
                *deal.show(seat),
                record.places,
                own,
                record.given_points,
            )
            self.states[entrant].deal_ends.append(end)
            post.append((entrant, end))
        return post

    def _call_off(self, *offer_failures: OfferFailure) -> None:
        self.offer_failures = offer_failures
        self.abort(
            "; ".join(
                f"{self.states[failure.entrant].who.bot} {failure.detail}"
                for failure in offer_failures
            )
        )

    def _end(self, entrants: tuple[Entrant, ...], void_reason: str | None = None) -> None:
        rated = self._offer.rated and void_reason is None
        self.deadline, self._asked = inf, None
        self.result = MatchRecord(
            self.id, self.terms, rated, self._secret, entrants, tuple(self.deals), void_reason
        )

    def _set_clock(self, state: EntrantState, clock: Clock) -> None:
        state.clock, self.deadline = clock, clock.deadline

    def _start(self, entrant: int) -> MatchStart:
        return MatchStart(self.id, tuple(state.who.bot for state in self.states), entrant)

    def _playing(self) -> list[int]:
        return [entrant for entrant, state in enumerate(self.states) if state.playing]

    def _unready(self) -> list[int]:
        return [e for e in self._playing() if self.states[e].contribution is None]

    def _contributions(self) -> list[str]:
        return [state.contribution or ZERO_SEED for state in self.states]

    def _entrants(self) -> tuple[Entrant, ...]:
        pairs = zip(self.states, self._contributions(), strict=True)
        return tuple(Entrant(c.who.bot, c.who.version, given) for c, given in pairs)
