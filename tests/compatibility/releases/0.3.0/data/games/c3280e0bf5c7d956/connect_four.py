"""Connect Four, as a game in one file: `arena play search random --game connect_four.py`."""

from engine import Board, Cell, Dice, Options, Rules

COLUMNS, ROWS = 7, 6
DISCS = "XO"


class ConnectFour(Rules):
    """# Connect Four

    Take turns to drop a disc into one of seven columns. It falls to the lowest empty hole. Four of
    your discs in a line, across, up or on a diagonal, win. A full board is a tie.

    A **move** is a column, from `1` on the left to `7`.

    The **observation** is `{"board": [...]}`: six rows of text, the top one first. Seat 0 has `X`,
    seat 1 has `O`, and an empty hole is `.`.
    """

    name = "connect-four"
    seats = range(2, 3)
    open_information = True

    def __init__(self, players: int, options: Options, dice: Dice) -> None:
        self.board = ["." * COLUMNS] * ROWS
        self.heights = [0] * COLUMNS
        self.to_move, self.legal = 0, [str(column + 1) for column in range(COLUMNS)]

    def apply(self, seat: int, move: str) -> None:
        column = int(move) - 1
        self.heights[column] += 1
        row = ROWS - self.heights[column]
        self.board[row] = self.board[row][:column] + DISCS[seat] + self.board[row][column + 1 :]
        self.to_move = 1 - seat
        if row == 0:
            self.legal = [other for other in self.legal if other != move]
        if self.makes_four(row, column):
            self.finish((1, 2) if seat == 0 else (2, 1))
        elif not self.legal:
            self.finish((1, 1))

    def makes_four(self, row: int, column: int) -> bool:
        board, disc = self.board, self.board[row][column]
        for down, across in (0, 1), (1, 0), (1, 1), (1, -1):
            length = 1
            for way in 1, -1:
                r, c = row + way * down, column + way * across
                while 0 <= r < ROWS and 0 <= c < COLUMNS and board[r][c] == disc:
                    length, r, c = length + 1, r + way * down, c + way * across
            if length >= 4:
                return True
        return False

    def observe(self, seat: int | None) -> dict[str, list[str]]:
        return {"board": self.board}

    @staticmethod
    def picture(observation: dict[str, list[str]]) -> Board:
        seats = {"X": 0, "O": 1, ".": None}
        rows = [
            [Cell(seat=seats[disc], move=str(column)) for column, disc in enumerate(row, 1)]
            for row in observation["board"]
        ]
        return Board(rows, style="holes")
