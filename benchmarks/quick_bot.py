"""`low`, but it asks to skip forced moves, so that the arena's own speed is what is measured."""

from arena.sdk import Bot, Turn


class Quick(Bot):
    skip_forced_moves = True
    never_blocks = True

    def move(self, turn: Turn) -> str:
        return min(turn.playable, key=turn.cost, default=turn.legal[0])
