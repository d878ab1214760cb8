"""A game that the site has never heard of: six seats, a joker, a word move and no drawing."""

from dataclasses import dataclass

from engine import PACK, Game, State, Table, places_by
from engine.events import Played


@dataclass(frozen=True)
class SnapTable(Table):
    pile: tuple[str, ...]
    knocked: bool

    def situation(self):
        return "any card will do"


class SnapState(State):
    def __init__(self, hands):
        super().__init__(hands)
        self.pile, self.knocked = [], False
        self._ask(0)

    def _ask(self, seat):
        self.to_move, self.legal = seat, sorted({*self.hands[seat], "knock"})

    def apply(self, seat, move):
        self.knocked = move == "knock"
        if not self.knocked:
            self.hands[seat].remove(move)
            self.pile.append(move)
            self.log.append(Played(seat, move))
        if self.hands[seat]:
            self._ask((seat + 1) % len(self.hands))
        else:
            self.finish(places_by([len(hand) for hand in self.hands]))

    def table(self):
        return SnapTable(tuple(map(len, self.hands)), tuple(self.pile), self.knocked)

    def cards_out_of_hand(self):
        return self.pile


class Snap(Game):
    name, title, seats, default_seats = "snap", "Snap", range(6, 7), 6

    def pack(self, options):
        return (*PACK[:11], "Joker")

    def deal(self, players, options, deck, seed):
        return SnapState([deck[2 * seat : 2 * seat + 2] for seat in range(players)])

    def cost(self, card, view):
        return 0


GAME = Snap()
RECORD = {"game": "snap", "players": 6, "deck": list(GAME.pack({})), "moves": ["2C", "knock"]}
