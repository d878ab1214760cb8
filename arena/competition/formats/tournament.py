"""A tournament as it stands: its state, plan and entrants, and its fixtures and their results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Self

from arena.competition.formats.plan import ENTRANT_LIMIT, Competitor, Plan
from arena.referee.results import MatchRecord, deal_points, means_of
from engine.errors import InputError
from engine.scoring import places_by, points
from engine.text import quote

_GAP_STEPS = 720_720_000  # most whole gaps divide it, which keeps their scores exact


class Order(StrEnum):
    START = "start"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"


class TournamentState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self in (TournamentState.FINISHED, TournamentState.CANCELLED)

    def after(self, order: Order, is_drawn: bool) -> "TournamentState | None":
        """None if the order cannot be given in this state."""
        match order, self:
            case Order.START, TournamentState.WAITING:
                return TournamentState.RUNNING
            case Order.PAUSE, TournamentState.WAITING | TournamentState.RUNNING:
                return TournamentState.PAUSED
            case Order.RESUME, TournamentState.PAUSED:
                return TournamentState.RUNNING if is_drawn else TournamentState.WAITING
            case Order.CANCEL, _ if not self.ended:
                return TournamentState.CANCELLED
        return None


@dataclass(frozen=True)
class Fixture:
    """One match to play, or a bye. It never changes once created."""

    round: int
    table: int
    """Counts from 1 within the round, as rounds do."""
    bots: tuple[str, ...]
    """The order means nothing: the referee rotates the seats."""
    deals: int
    """0 for a bye."""
    stand_ins: int = 0
    """Seats to fill with unscored stand-ins, because the game has no table this small."""
    play_off: int = 0
    """1, 2, … for the extra matches of a level table in a bracket."""
    stage: int = 0
    """Counts from 1 in a tournament in stages, and is 0 in any other."""
    group: int = 0
    """Counts from 1 in a stage that has groups, and is 0 in any other."""
    decider: int = 0
    """1, 2, … for the play-offs for a group's last place that goes on."""

    @cached_property
    def key(self) -> str:
        """Such as `r2-t5`, `r2-t5-p1` or `s1-g2-r3-t1`. Unique within the tournament."""
        numbers = (self.stage, self.group, self.decider, self.round, self.table, self.play_off)
        return "-".join(f"{letter}{n}" for letter, n in zip("sgdrtp", numbers, strict=True) if n)

    @property
    def turn(self) -> tuple[int, ...]:
        """Sorts fixtures into playing order, in which groups play side by side."""
        return self.stage, self.decider, self.round, self.group, self.table, self.play_off

    @property
    def is_bye(self) -> bool:
        return self.deals == 0


@dataclass(frozen=True)
class Outcome:
    """How one bot did in one match, as the referee reports it."""

    points: tuple[float, ...]
    """Deal by deal. Empty if no match was played."""
    place: int
    forfeited: bool = False
    """It forfeited the whole match, by its play or by being absent."""
    still_a_rival: bool = False
    """It finished a deal before it forfeited, so the others are scored against it all the same."""
    cause: str = ""
    """Why it forfeited, as a sentence."""
    widest_gap: float | None = None
    """The match's, in a game that gives its own points."""
    repeats: int = 1
    """So many deals in a row had the same start."""


@dataclass(frozen=True)
class Result:
    """An outcome for each of a fixture's bots, and none for stand-ins."""

    outcomes: Mapping[str, Outcome]

    @classmethod
    def of(cls, fixture: Fixture, match: MatchRecord) -> Self:
        """From a match whose entrants are the fixture's bots, in order, and then any stand-ins."""
        deals = [deal_points(deal) for deal in match.deals]
        outcomes = {}
        for i, bot in enumerate(fixture.bots):
            entrant = match.entrants[i]
            if entrant.place is None:
                raise ValueError(f"match {match.id} is void; play fixture {fixture.key} again")
            outcomes[bot] = Outcome(
                points=tuple(deal[i] for deal in deals),
                place=entrant.place,
                forfeited=entrant.left,
                still_a_rival=entrant.left and entrant.forfeits < len(deals),
                cause=match.last_incident(i).detail if entrant.left else "",
                widest_gap=match.widest_gap,
                repeats=match.terms.setup.repeats,
            )
        return cls(outcomes)

    @classmethod
    def unplayed(cls, fixture: Fixture, causes: Mapping[str, str]) -> Self:
        """The result when too few came to play. `causes` has a sentence for each absent bot."""
        present = {bot: Outcome((), 1) for bot in fixture.bots if bot not in causes}
        if len(present) > 1:
            raise ValueError(f"fixture {fixture.key} has enough bots to be played")
        last = len(present) + 1
        absent = {bot: Outcome((), last, forfeited=True, cause=why) for bot, why in causes.items()}
        return cls(present | absent)

    @cached_property
    def finishers(self) -> tuple[str, ...]:
        return tuple(bot for bot, outcome in self.outcomes.items() if not outcome.forfeited)

    @cached_property
    def rivals(self) -> tuple[str, ...]:
        """The finishers, and those that played before they forfeited, who are last from then on."""
        return tuple(bot for bot, o in self.outcomes.items() if o.still_a_rival or not o.forfeited)

    @cached_property
    def shares(self) -> Mapping[str, tuple[float, ...]]:
        """Deal by deal, the share of its rivals that each finisher beat.

        Beating a stand-in, or a bot that never played, earns nothing. With no rival there are no
        shares. In a game that gives its own points, a share is ½ for the rivals' mean, and goes
        to 1 or 0 for the widest gap above or below it.
        """
        others = len(self.rivals) - 1
        if others < 1:
            return {}
        deals = zip(*(self.outcomes[bot].points for bot in self.rivals), strict=True)
        if gap := self._widest_gap:
            rescored = [
                tuple((others + (len(deal) * won - sum(deal)) / gap) / 2 for won in deal)
                for deal in deals
            ]
        else:
            rescored = [points(places_by([-p for p in deal])) for deal in deals]
        return {
            bot: tuple(deal[i] / others for deal in rescored)
            for i, bot in enumerate(self.rivals)
            if bot in self.finishers
        }

    def samples(self, bot: str) -> list[float]:
        """A finisher's shares, with one for all the deals that had the same start."""
        return means_of(self.shares.get(bot, ()), self.outcomes[bot].repeats)

    @cached_property
    def scores(self) -> Mapping[str, Fraction]:
        """The mean of each bot's shares, exact so that level totals compare as level."""
        steps = 2 * (len(self.rivals) - 1) * (_GAP_STEPS if self._widest_gap else 1)
        return {
            bot: Fraction(round(sum(shares) * steps), steps * len(shares))
            for bot, shares in self.shares.items()
        }

    @property
    def _widest_gap(self) -> float | None:
        return next((outcome.widest_gap for outcome in self.outcomes.values()), None)


@dataclass(frozen=True)
class Tournament:
    """All that has to be stored. The order of entrants and of fixtures never matters."""

    plan: Plan
    entrants: tuple[Competitor, ...]
    fixtures: tuple[Fixture, ...] = ()
    results: Mapping[str, Result] = field(default_factory=dict)
    """By fixture key. A bye has none, and nor has a void match."""

    def __post_init__(self) -> None:
        if len(self.entrants) > ENTRANT_LIMIT:
            raise InputError(f"{len(self.entrants):,} entrants; the limit is {ENTRANT_LIMIT:,}")
        seen = set()
        for entrant in (*self.entrants, *self.plan.opponents):
            if entrant.bot in seen:
                raise InputError(f"{quote(entrant.bot)} is already in this tournament")
            seen.add(entrant.bot)

    @cached_property
    def withdrawn(self) -> frozenset[str]:
        return frozenset(entrant.bot for entrant in self.entrants if entrant.withdrawn)

    @cached_property
    def active(self) -> tuple[str, ...]:
        """The entrants that have not withdrawn, in an order drawn by lot."""
        return tuple(sorted((e.bot for e in self.entrants if not e.withdrawn), key=self.plan.lot))

    @cached_property
    def owners(self) -> Mapping[str, str]:
        """The owner of each bot that has a named one."""
        everyone = (*self.entrants, *self.plan.opponents)
        return {entrant.bot: entrant.owner for entrant in everyone if entrant.owner is not None}

    @cached_property
    def due(self) -> tuple[Fixture, ...]:
        """The fixtures still to play, earliest first. Any with no bot in common may run at once.

        A withdrawn bot in one of them forfeits it without being waited for.
        """
        waiting = (fixture for fixture in self.fixtures if self.is_due(fixture))
        return tuple(sorted(waiting, key=lambda fixture: fixture.turn))

    @cached_property
    def last_round(self) -> int:
        """The highest round that has fixtures, or 0 before the start."""
        return max((fixture.round for fixture in self.fixtures), default=0)

    @cached_property
    def newcomers(self) -> tuple[str, ...]:
        """The active entrants that have no fixture yet."""
        seated = {bot for fixture in self.fixtures for bot in fixture.bots}
        return tuple(bot for bot in self.active if bot not in seated)

    def is_due(self, fixture: Fixture) -> bool:
        """False for a bye, a played match, and a match that withdrawals have left pointless."""
        if fixture.is_bye or fixture.key in self.results:
            return False
        return self.withdrawn.isdisjoint(fixture.bots) or self.can_be_played(
            fixture, self.withdrawn
        )

    def can_be_played(self, fixture: Fixture, without: Iterable[str]) -> bool:
        left = set(fixture.bots).difference(without)
        return len(left) > 1 and bool(left - {opponent.bot for opponent in self.plan.opponents})

    def match(self, round: int, table: int, bots: Sequence[str], play_off: int = 0) -> Fixture:
        """A new fixture that seats these bots."""
        size = self.plan.table_for(len(bots))
        return Fixture(
            round,
            table,
            tuple(bots),
            deals=self.plan.deals_at(size),
            stand_ins=size - len(bots),
            play_off=play_off,
            stage=self.plan.stage,
            group=self.plan.group,
            decider=self.plan.decider,
        )

    def bye(self, round: int, table: int, bots: Sequence[str]) -> Fixture:
        return Fixture(round, table, tuple(bots), 0, stage=self.plan.stage, group=self.plan.group)
