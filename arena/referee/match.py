"""A match, from the offer to the result, as a state machine."""

from collections.abc import Sequence
from math import inf

from arena.referee import causes, seeds
from arena.referee.causes import Holdout
from arena.referee.clock import USUAL_LEEWAY, Clock, Leeway
from arena.referee.deal import Deal, stand_in
from arena.referee.entrant_state import Chair, Contestant, Link, Presence
from arena.referee.messages import (
    DealEnd,
    DealStart,
    Decline,
    Failure,
    FromBot,
    MatchStart,
    Move,
    Offer,
    Post,
    Ready,
    Turn,
)
from arena.referee.results import (
    FORFEITS_TO_LOSE_MATCH,
    DealRecord,
    Entrant,
    Kind,
    MatchRecord,
    TimeUse,
    scored,
)
from arena.referee.terms import Terms
from engine import MoveError
from engine.cards import ZERO_SEED, is_seed

READY_TIME = 10.0
TRIES = 3
STAND_IN_SLICE = 2_000
"""Moves that the stand-in makes in one call, so that a long match does not stall the others."""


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
        self.chairs = [Chair(who, clock, who.presence is Presence.BOT) for who in contestants]
        self.deadline = inf
        self.deal: Deal | None = None
        """The deal under way; None until all are ready."""
        self.deals: list[DealRecord] = []
        self.incident_times: list[float] = []
        """When each incident of `deals` happened, in their order."""
        self.holdouts: tuple[Holdout, ...] = ()
        self.result: MatchRecord | None = None
        self._secret, self._leeway = secret, leeway
        self._offer = Offer(id, terms, rated, seeds.commitment(secret))
        self._asked: int | None = None  # the entrant whose clock is running
        self._refusals: list[str] = []  # of its answers for this move

    @property
    def decisions(self) -> int:
        """The moves that bots have made so far. The stand-in's do not count."""
        return sum(chair.moves for chair in self.chairs)

    @property
    def forfeits(self) -> int:
        """The deals that bots have forfeited at the table so far."""
        return sum(chair.forfeits for chair in self.chairs)

    def time_use(self) -> list[TimeUse]:
        """By entrant."""
        return [chair.time_use(self._leeway.grace) for chair in self.chairs]

    def open(self, now: float) -> Post:
        """Offer the match."""
        self.deadline = now + READY_TIME
        return [(e, self._offer) for e in self._playing()] + self._begin_if_ready(now)

    def hear(self, entrant: int, message: FromBot, now: float) -> Post:
        """Take anything that a bot says. What is stale or out of turn is dropped."""
        if isinstance(message, Ready | Decline):
            return self._hear_reply_to_offer(entrant, message, now)
        if entrant != self._asked or message.turn_id != self.chairs[entrant].turn_id:
            return []
        if now > self.deadline:
            return self.check(now)
        if isinstance(message, Failure):
            return self._forfeit(now, Kind.ERROR, causes.failed(message.detail))
        return self._hear_move(entrant, message, now)

    def check(self, now: float) -> Post:
        """Act on the time."""
        if now < self.deadline:
            return []
        if self.deal is None:
            self._call_off(*map(self._unanswered, self._unready()))
            return []
        if self._asked is None:
            return self._advance(now)
        chair = self.chairs[self._asked]
        cause = causes.out_of_time(chair.clock, now, self._leeway.grace, chair.cut_off)
        return self._forfeit(now, *cause)

    def offer_unanswered_for(self, entrant: int, now: float) -> float:
        """Seconds that an entrant has kept the offer waiting; 0 once it has answered."""
        waiting = not (self.deal or self.result) and entrant in self._unready()
        return now - (self.deadline - READY_TIME) if waiting else 0.0

    def measured(self, entrant: int, round_trip: float) -> None:
        """Learn a connection's round trip, to credit from its next move on."""
        self.chairs[entrant].credit = min(round_trip, self._leeway.round_trip)

    def disconnected(
        self, entrant: int, now: float, for_good: bool = False, cut_off: str | None = None
    ) -> Post:
        """A bot's connection is lost. If the arena hung up on it, `cut_off` says why."""
        chair, was = self.chairs[entrant], self.chairs[entrant].link
        chair.link = Link.GONE if for_good or was is Link.GONE else Link.DOWN
        chair.cut_off = cut_off
        if self.result or not chair.playing:
            return []
        if self.deal is None:
            if for_good:
                self._call_off(causes.left_early(entrant, for_good, cut_off))
            return []
        if entrant == self._asked and for_good:
            return self._forfeit(now, Kind.DISCONNECT, causes.gone(cut_off))
        if was is Link.UP and not for_good:
            detail = causes.dropped(self._leeway.grace, cut_off)
            self.deal.note(self.deal.seats.index(entrant), Kind.DISCONNECT, detail, now)
            if entrant == self._asked:
                self._set_clock(chair, chair.clock.stop(now))
        return []

    def reconnected(self, entrant: int, now: float) -> Post:
        """A bot has a new connection, and may remember nothing."""
        chair, deal = self.chairs[entrant], self.deal
        chair.link, chair.cut_off = Link.UP, None
        post: Post = [(entrant, self._offer)]
        if deal is None:
            return post
        post.append((entrant, self._start(entrant)))
        post += [(entrant, end) for end in chair.deal_ends]
        if chair.playing and not self.result:
            deal.retell(deal.seats.index(entrant))
            post.append((entrant, DealStart(self.id, deal.number, deal.seats)))
        if entrant == self._asked:
            self._set_clock(chair, chair.clock.resume(now))
            post.append(self._turn(entrant, now))
        return post

    def abort(self, reason: str) -> None:
        """End the match as void, unless it is over."""
        if not self.result:
            self._end(self._entrants(), reason)

    def _hear_reply_to_offer(self, entrant: int, message: Ready | Decline, now: float) -> Post:
        if self.result or entrant not in self._unready():
            return []
        if isinstance(message, Decline):
            self._call_off(causes.declined(entrant, message.reason))
        elif not is_seed(message.contribution):
            self._call_off(causes.bad_contribution(entrant))
        else:
            self.chairs[entrant].contribution = message.contribution
            return self._begin_if_ready(now)
        return []

    def _unanswered(self, entrant: int) -> Holdout:
        chair = self.chairs[entrant]
        if chair.link is Link.UP:
            return causes.silent(entrant, READY_TIME)
        return causes.left_early(entrant, for_good=False, cut_off=chair.cut_off)

    def _hear_move(self, entrant: int, message: Move, now: float) -> Post:
        chair, deal = self.chairs[entrant], self.deal
        assert deal
        time_ms = round(chair.clock.spent(now) * 1000)
        try:
            deal.play(message.move, time_ms)
        except MoveError as error:
            self._refusals.append(str(error))
            detail = causes.refused(str(error), TRIES - len(self._refusals))
            if len(self._refusals) == TRIES:
                return self._forfeit(now, Kind.ILLEGAL, detail)
            deal.note(deal.seats.index(entrant), Kind.ILLEGAL, detail, now)
            chair.turn_id += 1
            return [self._turn(entrant, now)]
        chair.charge(time_ms)
        chair.clock = chair.clock.finish(now)
        return self._advance(now)

    def _begin_if_ready(self, now: float) -> Post:
        if self._unready():
            return []
        post: Post = [(entrant, self._start(entrant)) for entrant in self._playing()]
        return post + self._start_deal(now) + self._advance(now)

    def _advance(self, now: float) -> Post:
        """Play on until a bot must be asked, the match is over, or the slice is used up."""
        post: Post = []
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
            chair = self.chairs[deal.seats[seat]]
            if not chair.playing or seat in deal.forfeits:
                deal.play(stand_in(deal.state.legal))
            elif chair.link is Link.GONE:
                self._penalise(deal.seats[seat], Kind.DISCONNECT, causes.gone(chair.cut_off), now)
            else:
                post.append(self._ask(deal.seats[seat], now))
                return post
        self.deadline = now
        return post

    def _ask(self, entrant: int, now: float) -> tuple[int, Turn]:
        chair = self.chairs[entrant]
        clock = chair.clock.start(now, chair.credit)
        self._set_clock(chair, clock if chair.link is Link.UP else clock.stop(now))
        self._asked, self._refusals = entrant, []
        chair.turn_id += 1
        return self._turn(entrant, now)

    def _turn(self, entrant: int, now: float) -> tuple[int, Turn]:
        chair, deal = self.chairs[entrant], self.deal
        assert deal
        return entrant, Turn(
            self.id,
            chair.turn_id,
            deal.number,
            deal.state.legal,
            *deal.show(deal.seats.index(entrant)),
            max(0, round(chair.clock.left(now) * 1000)),
            self._refusals[-1] if self._refusals else "",
        )

    def _forfeit(self, now: float, kind: Kind, detail: str) -> Post:
        assert self._asked is not None
        chair = self.chairs[self._asked]
        chair.slowest_ms = max(chair.slowest_ms, round(chair.clock.spent(now) * 1000))
        chair.clock = chair.clock.finish(now)
        self._penalise(self._asked, kind, detail, now)
        return self._advance(now)

    def _penalise(self, entrant: int, kind: Kind, detail: str, now: float) -> None:
        assert self.deal
        self.chairs[entrant].forfeits += 1
        if self.chairs[entrant].forfeits == FORFEITS_TO_LOSE_MATCH:
            detail += " It is the third, so it forfeits the match."
        self.deal.forfeit(self.deal.seats.index(entrant), (kind, detail), now)

    def _start_deal(self, now: float) -> Post:
        number = len(self.deals)
        seed = seeds.deal_seed(self._secret, self._contributions(), number)
        self.deal = deal = Deal(self.terms.setup, number, seed)
        for seat, entrant in enumerate(deal.seats):
            chair = self.chairs[entrant]
            if chair.who.presence is Presence.ABSENT:
                cause = Kind.ABSENT, causes.absent(chair.who.absence)
                deal.forfeit(seat, None if number else cause, now)
            elif chair.forfeits == FORFEITS_TO_LOSE_MATCH:
                chair.playing = False
                deal.forfeit(seat)
        return [(e, DealStart(self.id, number, deal.seats)) for e in self._playing()]

    def _end_deal(self, deal: Deal) -> Post:
        record = deal.record()
        self.deals.append(record)
        self.incident_times += deal.incident_times
        post: Post = []
        for entrant in self._playing():
            seat = deal.seats.index(entrant)
            own = tuple(incident.detail for incident in record.incidents if incident.seat == seat)
            end = DealEnd(self.id, deal.number, deal.seats, *deal.show(seat), record.places, own)
            self.chairs[entrant].deal_ends.append(end)
            post.append((entrant, end))
        return post

    def _call_off(self, *holdouts: Holdout) -> None:
        self.holdouts = holdouts
        self.abort("; ".join(f"{self.chairs[h.entrant].who.bot} {h.detail}" for h in holdouts))

    def _end(self, entrants: tuple[Entrant, ...], void_reason: str | None = None) -> None:
        rated = self._offer.rated and void_reason is None
        self.deadline, self._asked = inf, None
        self.result = MatchRecord(
            self.id, self.terms, rated, self._secret, entrants, tuple(self.deals), void_reason
        )

    def _set_clock(self, chair: Chair, clock: Clock) -> None:
        chair.clock, self.deadline = clock, clock.deadline

    def _start(self, entrant: int) -> MatchStart:
        return MatchStart(self.id, tuple(chair.who.bot for chair in self.chairs), entrant)

    def _playing(self) -> list[int]:
        return [entrant for entrant, chair in enumerate(self.chairs) if chair.playing]

    def _unready(self) -> list[int]:
        return [e for e in self._playing() if self.chairs[e].contribution is None]

    def _contributions(self) -> list[str]:
        return [chair.contribution or ZERO_SEED for chair in self.chairs]

    def _entrants(self) -> tuple[Entrant, ...]:
        pairs = zip(self.chairs, self._contributions(), strict=True)
        return tuple(Entrant(c.who.bot, c.who.version, given) for c, given in pairs)
