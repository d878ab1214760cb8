"""The sentences that tell an author what went wrong, and what to do about it."""

from dataclasses import dataclass

from arena.referee.clock import GRACE, Clock
from arena.referee.results import Kind
from engine.errors import printable

TEXT_LIMIT = 200
"""Characters kept of anything that a bot writes."""

ABSENT = "It was not online and ready in time, so it forfeits the match."
DROPPED = f"Its connection dropped. Its clock waits for it, for {GRACE:.0f} s a match in all."
QUIT = "It quit, or its process ended, so it forfeits the deal. Look at the bot's own output."


@dataclass(frozen=True, slots=True)
class Holdout:
    """An entrant that kept a match from starting. With no `kind` it declined, which is no fault."""

    entrant: int
    kind: Kind | None
    detail: str


def declined(entrant: int, reason: str) -> Holdout:
    why = f" ({printable(reason, TEXT_LIMIT)})" if reason else ""
    return Holdout(entrant, None, f"declined the match{why}")


def silent(entrant: int, seconds: float) -> Holdout:
    return Holdout(entrant, Kind.TIMEOUT, f"did not answer the offer within {seconds:g} s")


def quit_early(entrant: int) -> Holdout:
    return Holdout(entrant, Kind.DISCONNECT, "quit before the match began")


def bad_contribution(entrant: int) -> Holdout:
    return Holdout(entrant, Kind.ERROR, "sent a contribution that is not 64 lower-case hex digits")


def failed(detail: str) -> str:
    what = f" ({printable(detail, TEXT_LIMIT)})" if detail else ""
    return f"Its own code failed{what}, so it forfeits the deal. Look at the bot's own output."


def refused(refusal: str, tries_left: int) -> str:
    then = "It may try again." if tries_left else "That was its last try, so it forfeits the deal."
    return f"{refusal}. {then}"


def out_of_time(clock: Clock, now: float) -> tuple[Kind, str]:
    had = f"{clock.allowance:g} s for the move and {clock.bank:.2f} s in the bank"
    if clock.stopped:
        return Kind.DISCONNECT, (
            f"It stayed disconnected past the {GRACE:.0f} s that a match waits, then past its"
            f" {had}, so it forfeits the deal. Check its network, and that it reconnects."
        )
    return Kind.TIMEOUT, (
        f"It had not moved after {clock.spent(now):.2f} s, with {had}, so it forfeits the deal."
        " Answer before the turn's time left runs out."
    )
