"""The states that a tournament passes through, and the organiser's orders that change them."""

from enum import StrEnum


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
