"""Two bots: one that no bot can beat in the long run, and one that wins more deals than it."""

import random

from arena.sdk import Bot, Turn

# The chance of a bet with a Jack, a Queen and a King, by seat and whether a bet stands.
BETS = {
    (0, False): (1 / 3, 0, 1),
    (0, True): (0, 2 / 3, 1),
    (1, False): (1 / 3, 0, 1),
    (1, True): (0, 1 / 3, 1),
}


class Equilibrium(Bot):
    def move(self, turn: Turn) -> str:
        chance = BETS[turn.seat, turn.table.facing_bet][turn.cost(turn.hand[0])]
        return "bet" if random.random() < chance else "pass"


class AlwaysBets(Bot):
    def move(self, turn: Turn) -> str:
        return "bet"
