"""Plays the policy that train_policy.py saved beside this file."""

from pathlib import Path

import numpy as np

from arena.lab.encoding import Encoding
from arena.sdk import Bot, MatchInfo, Turn


class Policy(Bot):
    def on_match_start(self, match: MatchInfo) -> None:
        self.encoding = Encoding(match.setup)
        self.weights = np.load(Path(__file__).with_name(f"{self.encoding.name}.npy"))

    def move(self, turn: Turn) -> str:
        scores = self.weights[0] + self.encoding.of_turn(turn)["observation"] @ self.weights[1:]
        return max(turn.legal, key=lambda move: scores[self.encoding.action(move)])
