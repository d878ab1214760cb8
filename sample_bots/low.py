"""`low`: sheds its cheapest card, and keeps the strong ones for later."""

from arena.sdk import Bot, Turn


class Low(Bot):
    never_blocks = True

    def move(self, turn: Turn) -> str:
        return min(turn.playable, key=turn.cost, default=turn.legal[0])
