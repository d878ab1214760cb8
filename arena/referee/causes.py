"""The sentences that tell an author what went wrong, and what to do about it."""

from dataclasses import dataclass

from arena.referee.clock import Clock
from arena.referee.results import IncidentKind
from engine.text import printable

TEXT_LIMIT = 200
"""Characters kept of anything that a bot writes."""
FAILED_TO_START = "it failed to start"
"""A `Decline` whose reason begins so reports an error, and is kept as an incident."""
WEBHOOK = "the webhook"
"""A `Failure` whose detail begins so is about a call to a host, and not about the bot's code."""
GAME_FAILED = "the game's own code failed"
RUNNER_FAILED = "the arena's runner failed during the match"
DROPPED = "Its connection dropped"
_ABSENT = ", so it forfeits the match."
_CHECK_NETWORK = "Check its network, and that it reconnects"


@dataclass(frozen=True, slots=True)
class OfferFailure:
    """An entrant that kept a match from starting. With no `kind` it declined, which is no fault."""

    entrant: int
    kind: IncidentKind | None
    detail: str
    """A phrase that follows the bot's name."""


def declined(entrant: int, reason: str) -> OfferFailure:
    reason = printable(reason, TEXT_LIMIT)
    if reason.startswith(FAILED_TO_START):
        return OfferFailure(entrant, IncidentKind.ERROR, reason.removeprefix("it "))
    return OfferFailure(
        entrant, None, f"declined the match ({reason})" if reason else "declined the match"
    )


def silent(entrant: int, seconds: float) -> OfferFailure:
    return OfferFailure(
        entrant, IncidentKind.TIMEOUT, f"did not answer the offer within {seconds:g} s"
    )


def left_early(entrant: int, for_good: bool, cut_off: str | None) -> OfferFailure:
    if cut_off:
        return OfferFailure(
            entrant, IncidentKind.DISCONNECT, f"was cut off before the match began ({cut_off})"
        )
    what = "quit" if for_good else "lost its connection"
    return OfferFailure(entrant, IncidentKind.DISCONNECT, f"{what} before the match began")


def bad_contribution(entrant: int) -> OfferFailure:
    return OfferFailure(
        entrant, IncidentKind.ERROR, "sent a contribution that is not 64 lower-case hex digits"
    )


def absent(why: str) -> str:
    return f"It {why}{_ABSENT}"


def was_absent(cause: str) -> bool:
    """Whether a forfeit was for not coming. Any other begins with the forfeit of a deal."""
    return cause.endswith(_ABSENT) and "forfeits the deal" not in cause


def dropped(grace: float, cut_off: str | None) -> str:
    what = f"It was cut off ({cut_off})" if cut_off else DROPPED
    return f"{what}. Its clock waits for it, for {grace:g} s a match in all."


def gone(cut_off: str | None) -> str:
    if cut_off:
        return f"It was cut off ({cut_off}), so it forfeits the deal."
    return "It quit, or its process ended, so it forfeits the deal. Look at the bot's own output."


def failed(detail: str) -> str:
    if detail.startswith(WEBHOOK):
        return f"T{printable(detail, TEXT_LIMIT)[1:]}, so it forfeits the deal."
    what = f" ({printable(detail, TEXT_LIMIT)})" if detail else ""
    return f"Its own code failed{what}, so it forfeits the deal. Look at the bot's own output."


def refused(refusal: str, tries_left: int) -> str:
    then = "It may try again." if tries_left else "That was its last try, so it forfeits the deal."
    return f"{refusal}. {then}"


def out_of_time(
    clock: Clock, now: float, grace: float, cut_off: str | None
) -> tuple[IncidentKind, str]:
    had = f"{clock.allowance:g} s for the move and {clock.bank:.2f} s in the bank"
    if clock.stopped:
        advice = f"It had been cut off ({cut_off})" if cut_off else _CHECK_NETWORK
        return IncidentKind.DISCONNECT, (
            f"It stayed disconnected past the {grace:g} s that a match waits, then past its"
            f" {had}, so it forfeits the deal. {advice}."
        )
    return IncidentKind.TIMEOUT, (
        f"It had not moved after {clock.spent(now):.2f} s, with {had}, so it forfeits the deal."
        " Answer before the turn's time left runs out."
    )
