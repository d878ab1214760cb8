"""`random`: any legal move. Every other bot should beat this one."""

import random

from arena.sdk import Bot, Turn


class RandomPlay(Bot):
    never_blocks = True

    def move(self, turn: Turn) -> str:
        return random.choice(turn.legal) if len(turn.legal) > 1 else turn.legal[0]
