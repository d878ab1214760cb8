"""A whole game for Card Arena. Change it into yours, and test it: arena check --game my_game.py"""

from engine import Board, Cell, Rules, Whole, places_by

MARKS = "XO"


class MyGame(Rules):
    """# My Game

    This text is the game's manual, in Markdown.

    Two squares are blocked at random. Take turns to mark an empty square. When all are full, the
    seat with more pairs of its marks side by side, across or down, wins.

    A **move** is a square, from `a1` at the top left. The **observation** is `{"board": [...]}`:
    rows of `X` for seat 0, `O` for seat 1, `#` for blocked and `.` for empty.
    """

    name = "my-game"
    seats = range(2, 3)  # exactly two. range(2, 5) is two to four
    open_information = True  # False if there are secrets: a seat then gets only `observe(seat)`
    options = (Whole("size", low=3, high=9, default=4, help="Squares along a side"),)

    def __init__(self, players, options, dice):
        """Set up a deal. Take all chance from `dice.roll(sides)` and `dice.shuffle(items)`."""
        size = options["size"]
        self.board = [["."] * size for _ in range(size)]
        self.empty = {square(r, c): (r, c) for r in range(size) for c in range(size)}
        for blocked in dice.shuffle(self.empty)[:2]:
            self.fill(blocked, "#")
        self.to_move, self.legal = 0, list(self.empty)

    def apply(self, seat, move):
        """Make a legal move. Then say who may do what next, or finish."""
        self.fill(move, MARKS[seat])
        if self.empty:
            self.to_move, self.legal = 1 - seat, list(self.empty)
        else:
            self.finish(places_by([-self.pairs(mark) for mark in MARKS]))  # lower is ahead

    def fill(self, name, mark):
        row, column = self.empty.pop(name)
        self.board[row][column] = mark

    def pairs(self, mark):
        lines = [*self.board, *zip(*self.board, strict=True)]
        return sum(line[i - 1] == line[i] == mark for line in lines for i in range(1, len(line)))

    def observe(self, seat):
        """What a seat may see, as any JSON value. A spectator's seat is None."""
        return {"board": ["".join(row) for row in self.board]}

    @staticmethod
    def picture(observation):
        """Optional: the board that the site draws, and that a person clicks on."""
        cells = {"X": Cell(seat=0), "O": Cell(seat=1), "#": Cell("✕")}
        rows = [
            [cells.get(mark, Cell(move=square(r, c))) for c, mark in enumerate(row)]
            for r, row in enumerate(observation["board"])
        ]
        return Board(rows, style="squares")


def square(row, column):
    return f"{'abcdefghi'[column]}{row + 1}"
