"""What a match is played under: the game, how many deals, and the clock."""

from dataclasses import dataclass

from arena.referee.seating import balanced_deals
from engine import InputError, Setup
from engine.text import quote

MOVE_TIME = 1.0
BANK = 10.0
MAX_DEALS = 10_000
MIN_MOVE_TIME = 0.001
MAX_SECONDS = 86_400


@dataclass(frozen=True)
class Terms:
    """A checked setup, deal count and clock. Times are in seconds."""

    setup: Setup
    deals: int
    move_time: float = MOVE_TIME
    bank: float = BANK

    def __post_init__(self) -> None:
        for name, value, low, high in (
            ("deals", self.deals, 1, MAX_DEALS),
            ("move time", self.move_time, MIN_MOVE_TIME, MAX_SECONDS),
            ("bank", self.bank, 0, MAX_SECONDS),
        ):
            if not low <= value <= high:
                raise InputError(f"{name}: {quote(value)} is not from {low} to {high:,}")

    @classmethod
    def of(
        cls,
        setup: Setup,
        deals: int | None = None,
        move_time: float | None = None,
        bank: float | None = None,
    ) -> "Terms":
        """Terms with the usual value for whatever is None."""
        return cls(
            setup,
            balanced_deals(setup.players) if deals is None else deals,
            MOVE_TIME if move_time is None else move_time,
            BANK if bank is None else bank,
        )
