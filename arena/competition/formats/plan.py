"""What is settled before a tournament starts: its plan and its entrants."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from engine.errors import InputError
from engine.text import listed

ENTRANT_LIMIT = 1_000
MATCH_LIMIT = 50_000
STAGE_LIMIT = 8
GROUP_LIMIT = 64


class Format(StrEnum):
    ROUND_ROBIN = "round-robin"
    SWISS = "swiss"
    KNOCKOUT = "knockout"
    GAUNTLET = "gauntlet"
    DOUBLE_ELIMINATION = "double-elimination"
    RACE = "race"
    STAGES = "stages"
    """A row of the other formats, each of which sends its best on to the next."""

    @property
    def noun(self) -> str:
        """For a sentence, after "a"."""
        return "tournament in stages" if self is Format.STAGES else self.value

    @property
    def has_bracket(self) -> bool:
        return self in (Format.KNOCKOUT, Format.DOUBLE_ELIMINATION)

    @property
    def least_entrants(self) -> int:
        return 1 if self is Format.GAUNTLET else 2


class Seeding(StrEnum):
    """What puts the entrants in order for the draw."""

    LOT = "lot"
    RATING = "rating"
    LISTED = "listed"
    PREVIOUS = "previous"
    """The results of the stage before."""


@dataclass(frozen=True)
class Qualified:
    """How a bot came out of the stage before."""

    rank: int
    """Among all that went on, from 1."""
    group: int
    place: int
    """In its group."""


@dataclass(frozen=True)
class Competitor:
    """A bot in a tournament. `bot` is any label that no other entrant has."""

    bot: str
    owner: str | None = None
    """None for a bot that has an owner to itself."""
    withdrawn: bool = False
    """Once set, it stays set."""
    listed: int | None = None
    """Its place in the list of entrants, from 1."""
    rated: int | None = None
    """Its rank on the pool's leaderboard at the start. None if it was not on it."""
    qualified: Qualified | None = None


@dataclass(frozen=True)
class Plan:
    """The rules of one tournament. Store it at creation and never change it."""

    format: Format
    seats: int
    table_sizes: tuple[int, ...]
    """Every table size that the game takes."""
    deals: int
    seed: str
    """Decides every draw and lot, and has nothing to do with the cards."""
    rounds: int | None = None
    """Swiss rounds, or times through a round robin or a gauntlet. None takes the default."""
    max_matches: int | None = None
    """The most matches in one time through a round robin. None takes the default."""
    opponents: tuple[Competitor, ...] = ()
    """A gauntlet's fixed opponents. They are not entrants and have no standing."""
    max_deals: int | None = None
    """The most deals in all the matches of a race. None takes the default."""
    seeding: Seeding = Seeding.LOT
    stages: tuple["Stage", ...] = ()
    stage: int = 0
    group: int = 0
    decider: int = 0
    """These three say which part of a tournament in stages this plan is for. See `Fixture`."""
    kept_lots: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Lots that stand in for others, in hexadecimal. See `lots_after_renaming`."""
    first_rules_until: int = -1
    """The last stage that release 0.2.0 or an earlier one drew, or 0 if it has no stages."""

    def __post_init__(self) -> None:
        if self.seats < 2 or self.seats not in self.table_sizes:
            raise InputError(f"the game takes {listed(self.table_sizes)} seats, not {self.seats}")
        for name in ("deals", "rounds", "max_matches", "max_deals"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"{name} is {getattr(self, name)}; the least is 1")
        if (self.format == Format.STAGES) != bool(self.stages):
            raise InputError("give either one format or stages")
        if not self.stages and (self.format == Format.GAUNTLET) != bool(self.opponents):
            raise InputError("a gauntlet needs opponents, and no other format takes them")

    @property
    def has_first_rules(self) -> bool:
        """Whether it keeps the losers' side, or the race's scores, that it was started with."""
        return self.stage <= self.first_rules_until

    def lot(self, *about: object) -> bytes:
        """A random sort key that is always the same for the same plan and arguments."""
        drawn = hashlib.sha256("\0".join(map(str, (self.seed, *about))).encode()).hexdigest()
        return bytes.fromhex(self.kept_lots.get(drawn, drawn))

    def table_for(self, bots: int) -> int:
        """The smallest table of the game that seats so many bots."""
        return min(size for size in self.table_sizes if size >= bots)

    def deals_at(self, table: int) -> int:
        """If the seatings of a full table come round evenly, so do those of a short one."""
        if self.deals % (self.seats * (self.seats - 1)):
            return self.deals
        return self.deals + -self.deals % (table * (table - 1))


@dataclass(frozen=True)
class Stage:
    name: str
    plan: Plan
    """Each group plays by it."""
    groups: int = 1
    advance: int = 0
    """How many go on from each group. 0 in the last stage."""


def check_match_count(matches: int) -> None:
    """Refuse a tournament that is too long, before its fixtures are built."""
    if matches > MATCH_LIMIT:
        raise InputError(
            f"this tournament would have {matches:,} matches; the limit is {MATCH_LIMIT:,}."
            " Lower its rounds, or split its entrants"
        )
