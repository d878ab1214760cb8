"""What is settled before a tournament starts: its plan and its entrants."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from engine.errors import InputError
from engine.text import listed

ENTRANT_LIMIT = 1_000
MATCH_LIMIT = 50_000


class Format(StrEnum):
    ROUND_ROBIN = "round-robin"
    SWISS = "swiss"
    KNOCKOUT = "knockout"
    GAUNTLET = "gauntlet"

    @property
    def least_entrants(self) -> int:
        return 1 if self is Format.GAUNTLET else 2


@dataclass(frozen=True)
class Competitor:
    """A bot in a tournament. `bot` is any label that no other entrant has."""

    bot: str
    owner: str | None = None
    """None for a bot that has an owner to itself."""
    withdrawn: bool = False
    """Once set, it stays set."""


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

    def __post_init__(self) -> None:
        if self.seats < 2 or self.seats not in self.table_sizes:
            raise InputError(f"the game takes {listed(self.table_sizes)} seats, not {self.seats}")
        for name in ("deals", "rounds", "max_matches"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"{name} is {getattr(self, name)}; the least is 1")
        if (self.format == Format.GAUNTLET) != bool(self.opponents):
            raise InputError("a gauntlet needs opponents, and no other format takes them")

    def lot(self, *about: object) -> bytes:
        """A random sort key that is always the same for the same plan and arguments."""
        return hashlib.sha256("\0".join(map(str, (self.seed, *about))).encode()).digest()

    def table_for(self, bots: int) -> int:
        """The smallest table of the game that seats so many bots."""
        return min(size for size in self.table_sizes if size >= bots)

    def deals_at(self, table: int) -> int:
        """If the seatings of a full table come round evenly, so do those of a short one."""
        if self.deals % (self.seats * (self.seats - 1)):
            return self.deals
        return self.deals + -self.deals % (table * (table - 1))


def check_match_count(matches: int) -> None:
    """Refuse a tournament that is too long, before its fixtures are built."""
    if matches > MATCH_LIMIT:
        raise InputError(
            f"this tournament would have {matches:,} matches; the limit is {MATCH_LIMIT:,}."
            " Lower its rounds, or split its entrants"
        )
