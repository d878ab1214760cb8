"""One entrant's place in a match, as the referee keeps it from deal to deal."""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from arena.referee.clock import Clock
from arena.referee.messages import DealEnd
from arena.referee.results import TimeUse

# While a bot is away, the deals that end are those it forfeits, and few besides.
DEAL_ENDS_RESENT = 4


class Presence(Enum):
    """Who plays for an entrant."""

    BOT = auto()
    ABSENT = auto()
    """A bot that did not come. It forfeits the match."""
    STAND_IN = auto()
    """Nobody: the stand-in fills the seat, and is placed like any bot."""


@dataclass(frozen=True, slots=True)
class Contestant:
    """Who is asked to play."""

    bot: str
    version: int = 1
    presence: Presence = Presence.BOT
    absence: str = "was not online and ready in time"
    """Why it is `ABSENT`, as a phrase that follows "It"."""


STAND_IN = Contestant("stand-in", 0, Presence.STAND_IN)


class LinkState(Enum):
    UP = auto()
    DOWN = auto()
    GONE = auto()
    """It will not be back, so nobody waits for it."""


@dataclass(slots=True)
class EntrantState:
    who: Contestant
    clock: Clock
    playing: bool
    """False for the stand-in's seat, and once the bot has forfeited the match."""
    contribution: str | None = None
    skips_forced_moves: bool = False
    link: LinkState = LinkState.UP
    cut_off: str | None = None
    """Why the arena hung up on it, if that is why its link is not up."""
    credit: float = 0.0
    """The free seconds of each move, for its round trip."""
    turn_id: int = 0
    """Counted for each entrant apart, so that it tells nothing of the others' retries."""
    forfeits: int = 0
    moves: int = 0
    total_ms: int = 0
    slowest_ms: int = 0
    credited: float = 0.0
    deal_ends: deque[DealEnd] = field(default_factory=lambda: deque(maxlen=DEAL_ENDS_RESENT))

    def charge(self, time_ms: int) -> None:
        self.moves += 1
        self.total_ms += time_ms
        self.credited += self.credit
        if time_ms > self.slowest_ms:
            self.slowest_ms = time_ms

    def time_use(self, grace: float) -> TimeUse:
        """`grace` is what its clock had at the start."""
        return TimeUse(
            moves=self.moves,
            total_ms=self.total_ms,
            slowest_ms=self.slowest_ms,
            credited_ms=round(self.credited * 1000),
            away_ms=round((grace - self.clock.grace) * 1000),
        )
