"""A bot for Card Arena. A new instance plays each match."""

from arena.sdk import Bot, Turn


class MyBot(Bot):
    def move(self, turn: Turn) -> str:
        """Return one of `turn.legal`.

        `turn.hand` holds your cards, `turn.table` what everyone sees, and `turn.history` all that
        has happened in this deal.
        """
        if not turn.playable:
            return turn.legal[0]
        # This plays the strongest card first. Is that wise? Try `min`, and ask `arena duel`.
        return max(turn.playable, key=turn.cost)
