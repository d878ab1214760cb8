"""A game with secrets, options and a bot: `arena play honest random --game liars_dice.py`."""

from typing import Any

from arena.sdk import Bot, Turn
from engine import Dice, Options, Rules, Whole, places_by


class Honest(Bot):
    """Makes the lowest bid that it expects to be true, or else calls."""

    def move(self, turn: Turn) -> str:
        own, hidden = turn.observation["your_dice"], turn.observation["dice_each"]
        for bid in sorted(set(turn.legal) - {"liar"}, key=numbers):
            count, face = numbers(bid)
            if count <= own.count(face) + hidden * (len(turn.players) - 1) / 6:
                return bid
        return "liar" if "liar" in turn.legal else turn.legal[0]


class LiarsDice(Rules):
    """# Liar's dice

    Everyone rolls their dice in secret. In turn, bid on all the dice at the table: `3x5` claims at
    least three fives. A bid must have a higher count than the last, or the same count of a higher
    face. Or call `liar`, and the dice are shown. Of the bidder and the caller, the one who was
    right is first and the other is last.

    The **observation** has `your_dice`, `dice_each`, the `bids` so far and, at the end, `all_dice`.
    """

    name = "liars-dice"
    title = "Liar's dice"
    seats = range(2, 7)
    options = (Whole("dice", low=1, high=6, default=5, help="Dice for each seat"),)
    bots = {"honest": Honest}

    def __init__(self, players: int, options: Options, dice: Dice) -> None:
        each = int(options["dice"])
        self.cups = [sorted(1 + dice.roll(6) for _ in range(each)) for _ in range(players)]
        self.bids: list[str] = []
        self.to_move = 0
        self.legal = [f"{n}x{face}" for n in range(1, each * players + 1) for face in range(1, 7)]

    def apply(self, seat: int, move: str) -> None:
        players = len(self.cups)
        if move == "liar":
            count, face = numbers(self.bids[-1])
            bid_won = 1 if sum(cup.count(face) for cup in self.cups) >= count else -1
            losses = {seat: bid_won, (seat - 1) % players: -bid_won}
            self.finish(places_by([losses.get(other, 0) for other in range(players)]))
        else:
            self.bids.append(move)
            higher = [bid for bid in self.legal if bid != "liar" and numbers(bid) > numbers(move)]
            self.to_move, self.legal = (seat + 1) % players, [*higher, "liar"]

    def observe(self, seat: int | None) -> dict[str, Any]:
        seen: dict[str, Any] = {"dice_each": len(self.cups[0]), "bids": self.bids}
        if seat is not None:
            seen["your_dice"] = self.cups[seat]
        if self.to_move is None:
            seen["all_dice"] = self.cups
        return seen


def numbers(bid: str) -> tuple[int, int]:
    count, face = bid.split("x")
    return int(count), int(face)
