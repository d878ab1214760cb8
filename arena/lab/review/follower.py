"""A bot that plays on from a position, in playout after playout."""

from functools import cache
from typing import TypeVar

from arena.lab.entries import LocalBot
from arena.lab.in_process import InProcessSeat
from arena.lab.review.positions import Position
from arena.referee import messages as m
from arena.referee.terms import MAX_DEALS, Terms
from engine import BaseState, InputError
from engine.cards import ZERO_SEED
from engine.text import quote

Answer = TypeVar("Answer")

_MATCH = "playouts"
_load = cache(LocalBot.load)


class Follower:
    """To the bot, each playout is another deal of one match, with the position's history."""

    def __init__(self, bot: LocalBot, position: Position) -> None:
        self._position, self._terms = position, Terms(position.setup, MAX_DEALS)
        self._seats = tuple(range(position.setup.players))
        self._seat = InProcessSeat(bot, _load(bot), ZERO_SEED)
        self._deal = self._turn = self._told = self._logged = 0
        self._ask(m.Offer(_MATCH, self._terms, False, ZERO_SEED), m.Ready)
        names = tuple(f"Seat {seat}" for seat in self._seats)
        self._seat.hear(m.MatchStart(_MATCH, names, position.view.seat))

    def begin(self, guess: BaseState) -> None:
        self._deal, self._told, self._logged = self._deal + 1, 0, len(guess.log)
        self._seat.hear(m.DealStart(_MATCH, self._deal, self._seats))

    def move(self, state: BaseState) -> str:
        seat, first = self._position.view.seat, self._told
        events = [*self._position.history[first:], *state.events(seat, self._logged)]
        self._turn, self._told, self._logged = self._turn + 1, first + len(events), len(state.log)
        time_ms = round(1000 * self._terms.move_time)
        view = state.view(seat)
        turn = m.Turn(_MATCH, self._turn, self._deal, state.legal, view, events, first, time_ms)
        if (move := self._ask(turn, m.Move).move) not in state.legal:
            raise InputError(f"{quote(self._seat.name)} made an illegal move in a playout")
        return move

    def close(self) -> None:
        self._seat.hear(m.MatchEnd(_MATCH, "the playouts are over"))
        self._seat.close()

    def _ask(self, message: m.ToBot, wanted: type[Answer]) -> Answer:
        if isinstance(reply := self._seat.hear(message), wanted):
            return reply
        why = self._seat.conduct.traceback or "It gave no answer."
        raise InputError(f"{quote(self._seat.name)} failed in a playout.\n{why}")
