"""The rehearsal's game, written as a teacher would from docs/games.md."""

from engine import Board, Cell, Rules

FILES, SIZE = "abcdef", 6


class Domineering(Rules):
    """Take turns to lay a domino: seat 0 upright, and seat 1 flat. Whoever has no room loses.

    A move is the domino's top or left square, such as `b3`.
    """

    name = "domineering"
    seats = range(2, 3)
    open_information = True

    def __init__(self, players, options, dice):
        self.board = [[None] * SIZE for _ in range(SIZE)]
        self.ask(0)

    def apply(self, seat, move):
        row, column = int(move[1]) - 1, FILES.index(move[0])
        self.board[row][column] = self.board[row + 1 - seat][column + seat] = seat
        self.ask(1 - seat)

    def ask(self, seat):
        self.to_move = seat
        self.legal = [
            f"{FILES[column]}{row + 1}"
            for row in range(SIZE - 1 + seat)
            for column in range(SIZE - seat)
            if self.board[row][column] is None and self.board[row + 1 - seat][column + seat] is None
        ]
        if not self.legal:
            self.finish((2, 1) if seat == 0 else (1, 2))

    def observe(self, seat):
        return self.board

    @staticmethod
    def picture(observation):
        return Board(
            [
                [
                    Cell(seat=seat, move=f"{file}{row}")
                    for file, seat in zip(FILES, seats, strict=True)
                ]
                for row, seats in enumerate(observation, 1)
            ]
        )
