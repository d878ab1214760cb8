"""Small games in one file, as text."""

from pathlib import Path

from engine.rules_file import game_from_source

EXAMPLES = Path(__file__).parents[2] / "examples" / "games"

NIM = '''\
from engine import Rules


class Nim(Rules):
    """Take one to three stones. Whoever takes the last one wins."""

    name = "nim"
    seats = range(2, 3)
    open_information = True

    def __init__(self, players, options, dice):
        self.stones = 18 + dice.roll(6)
        self.to_move, self.legal = 0, ["1", "2", "3"]

    def apply(self, seat, move):
        self.stones -= int(move)
        if self.stones == 0:
            self.finish((1, 2) if seat == 0 else (2, 1))
        else:
            self.to_move, self.legal = 1 - seat, ["1", "2", "3"][: self.stones]

    def observe(self, seat):
        return {"stones": self.stones}
'''

PIG = '''\
from engine import Rules, places_by


class Pig(Rules):
    """Roll until you hold, or throw a one and lose the turn's sum. The first to 30 wins."""

    name = "pig"
    seats = range(2, 5)
    open_information = True

    def __init__(self, players, options, dice):
        self.dice, self.scores, self.sum = dice, [0] * players, 0
        self.to_move, self.legal = 0, ["hold now", "roll"]

    def throw(self):
        return 1 + self.dice.roll(6)

    def apply(self, seat, move):
        if move == "roll" and (face := self.throw()) > 1:
            self.sum += face
            return
        self.scores[seat] += (move != "roll") * max(self.sum, 1)
        self.sum, self.to_move = 0, (seat + 1) % len(self.scores)
        if self.scores[seat] >= 30:
            self.finish(places_by([-score for score in self.scores]))

    def observe(self, seat):
        return {"scores": self.scores, "sum": self.sum}
'''

BAGGED_PIG = PIG.replace(
    "self.dice, self.scores, self.sum = dice,",
    "self.bag, self.scores, self.sum = dice.shuffle([1, 2, 3, 4, 5, 6] * 50),",
).replace("1 + self.dice.roll(6)", "self.bag.pop(0)")
"""Its rolls to come are all made at the start."""


def game(source, old="", new=""):
    assert old in source
    return game_from_source(source.replace(old, new), "game.py")


WORDS = '''\
from engine import Board, Cell, Rules


class Words(Rules):
    """Say a word each. <script>alert(1)</script> [Run](javascript:alert(1))"""

    name = "words"
    seats = range(2, 3)

    def __init__(self, players, options, dice):
        self.said, self.to_move = [], 0
        self.legal = ["bxc3", "Bxc3", "a  <b>é</b>: ♞", *(f"word {n}" for n in range(500))]

    def apply(self, seat, move):
        self.said.append(move)
        self.to_move = 1 - seat
        if len(self.said) == 6:
            self.finish((1, 1))

    def observe(self, seat):
        return {"said": self.said, "map": "#..\\n.#.", "scores": [[1, 20], [300, 4]]}
'''
"""Its many moves are awkward to show."""


WINDY = (
    NIM.replace("import Rules", "import Choice, Rules, Whole")
    .replace("= True", "= True; options = Choice('wind', ('off', 'on'), 'off', ''), SIZE")
    .replace("class Nim", "SIZE = Whole('size', 9, 200, 18, '')\nclass Nim")
    .replace("self.stones = 18", "self.dice = options['wind'] == 'on' and dice; self.stones = N")
    .replace("= N", "= options['size']")
    .replace("-= int(move)", "-= int(move) * (self.dice.roll(2) if self.dice else 1)")
)
"""Its options decide how long a deal is, and whether dice matter in play."""
