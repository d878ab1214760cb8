"""A bot for Card Arena. A new instance plays each match."""

import random

from arena.sdk import Bot, Turn


class MyBot(Bot):
    def move(self, turn: Turn) -> str:
        """Return one of `turn.legal`.

        `turn.observation` is what your seat sees: the game's manual says what it holds. In a game
        with no secrets, `turn.moves` has all the moves so far.
        """
        # This plays at random. Try an idea, and ask `arena duel` whether it is better.
        return random.choice(turn.legal)
