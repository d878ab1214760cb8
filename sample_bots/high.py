"""`high`: plays its strongest card, to make life hard for the next seat."""

from arena.sdk import Bot, Turn


class High(Bot):
    never_blocks = True

    def move(self, turn: Turn) -> str:
        return max(turn.playable, key=turn.cost, default=turn.legal[0])
