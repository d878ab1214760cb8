"""Shows a bot a stored match as one entrant saw it, and notes where it would play otherwise."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from math import inf

from arena.competition.names import name_key
from arena.lab.entries import BotLike, entries
from arena.lab.in_process import InProcessSeat, chance_restored, seed_chance
from arena.referee import messages as m
from arena.referee.entrant_state import Contestant, Presence
from arena.referee.match import Match
from arena.referee.results import DealRecord, Forfeit, IncidentKind, MatchRecord
from engine import InputError, Table, View
from engine.text import listed, quote


@dataclass(frozen=True)
class Difference:
    """A turn on which the bot does not do what was done."""

    deal: int
    """From 0, as in a `Turn`."""
    at_move: int
    """The moves made in the deal before it."""
    view: View[Table]
    legal: tuple[str, ...]
    then: str | None
    """None if the entrant forfeited the deal here."""
    now: str | None
    """None if the bot raises an exception. It need not be legal."""


@dataclass(frozen=True)
class Rerun:
    """What a bot made of a stored match."""

    entrant: int
    turns: int
    differences: tuple[Difference, ...]
    traceback: str | None
    """Of the first exception that the bot raised."""


def rerun(
    bot: BotLike, match: MatchRecord, entrant: str | None = None, *, strict: bool = False
) -> Rerun:
    """Ask `bot` every turn that `entrant` had. Whatever it answers, play goes on as it did.

    `entrant` is a name in the match; by default, the bot's own. With `strict`, the bot's exception
    is raised.
    """
    [entry] = entries([bot])
    me = find_entrant(match, entry.name if entrant is None else entrant)
    if not match.deals:
        raise InputError(f"match {quote(match.id)} has no deals: {quote(match.void_reason)}")
    turns, differences = 0, []
    contribution = match.entrants[me].contribution
    with (
        chance_restored(),
        closing(InProcessSeat(entry, entry.load(), contribution, strict)) as seat,
    ):
        seed_chance(match.secret)
        for message, at_move, then in _as_seen_by(me, match):
            if isinstance(message, m.DealStart):
                seed_chance(f"{match.secret}:{message.deal}")
            reply = seat.hear(message)
            if isinstance(reply, m.Decline):
                raise InputError(f"{entry.name} declined the match ({reply.reason})")
            if isinstance(message, m.Turn):
                turns += 1
                now = reply.move if isinstance(reply, m.Move) else None
                if now is None or now != then:
                    view, legal = message.view, tuple(message.legal)
                    differences.append(Difference(message.deal, at_move, view, legal, then, now))
    return Rerun(me, turns, tuple(differences), seat.conduct.traceback)


def find_entrant(match: MatchRecord, name: str) -> int:
    """The position of the entrant of that name, in any letter case."""
    names = [entrant.bot for entrant in match.entrants]
    for position, found in enumerate(names):
        if name_key(found) == name_key(name):
            return position
    raise InputError(
        f"{quote(name)} did not play in match {quote(match.id)};"
        f" say whose seat to take, with --as: {listed(map(quote, names))}"
    )


def _as_seen_by(me: int, match: MatchRecord) -> Iterator[tuple[m.ToBot, int, str | None]]:
    """Referee the match again. With each of an entrant's turns come its number and its answer."""
    first = match.deals[0]
    absent = {first.seats[i.seat] for i in first.incidents if i.kind is IncidentKind.ABSENT}
    contestants = [
        Contestant(e.bot, e.version, Presence.ABSENT if position in absent else Presence.BOT)
        for position, e in enumerate(match.entrants)
    ]
    referee = Match(match.id, match.terms, contestants, match.secret, match.rated)
    outgoing, now = deque(referee.open(0)), 0.0
    while outgoing or not referee.result:
        if not outgoing:
            outgoing += referee.check(now)
            continue
        entrant, message = outgoing.popleft()
        at_move, move = 0, None
        if isinstance(message, m.Offer):
            ready = m.Ready(match.id, match.entrants[entrant].contribution)
            outgoing += referee.hear(entrant, ready, now)
        elif isinstance(message, m.DealStart) and message.deal == len(match.deals):
            break  # it was called off here
        elif isinstance(message, m.DealEnd):
            deal = match.deals[message.deal]
            own = tuple(i.detail for i in deal.incidents if i.seat == message.view.seat)
            message = replace(message, incidents=own)
        elif isinstance(message, m.Turn):
            assert referee.deal
            at_move = len(referee.deal.moves)
            move, seconds = _answer(match.deals[message.deal], message.view.seat, at_move)
            now = min(now + seconds, referee.deadline)
            answer = (
                m.Failure(match.id, message.turn_id, "")
                if move is None
                else m.Move(match.id, message.turn_id, move)
            )
            if move is not None and move not in message.legal:
                raise InputError(f"deal {message.deal + 1}: move {at_move + 1} is illegal")
            outgoing += referee.hear(entrant, answer, now)
        if entrant == me:
            yield message, at_move, move
    yield match.ending(), 0, None


def _answer(deal: DealRecord, seat: int, at_move: int) -> tuple[str | None, float]:
    """What a seat did, and the seconds that it took; so the bank runs down as it did."""
    if Forfeit(seat, at_move) in deal.forfeits:
        timed_out = any(i.seat == seat and i.kind is IncidentKind.TIMEOUT for i in deal.incidents)
        return None, inf if timed_out else 0.0
    if at_move >= len(deal.moves):
        raise InputError("a deal's moves stop before its end")
    return deal.moves[at_move], deal.times_ms[at_move] / 1000 if at_move < len(deal.times_ms) else 0
