"""A second referee for both games, written apart from `engine` and sharing no code with it.

It is slow on purpose: whatever can be worked out afresh from the cards is, at every move.
"""

from hashlib import sha256


def shuffle(cards, seed, number):
    return sorted(cards, key=lambda card: sha256(f"{seed}:{number}:{card}".encode()).digest())


def places_by(scores):
    """Lower scores are ahead."""
    return [1 + sum(other < score for other in scores) for score in scores]


class Handmaiden:
    RANKS = "23456789TJQKA"

    def __init__(self, players, seed, stakes="none", bid=1, purse=10, move_limit=500):
        self.players, self.seed = players, seed
        self.stakes, self.bid, self.move_limit = stakes, bid, move_limit
        ranks = self.RANKS if stakes == "none" else self.RANKS[:-1]
        pack = [rank + suit for rank in ranks for suit in "CDHS"]
        cards = shuffle(pack, seed, 0)
        self.hands = [cards[7 * seat : 7 * seat + 7] for seat in range(players)]
        self.deck = cards[7 * players :]
        self.stack, self.aside, self.payments, self.moves = [], [], [], []
        self.chips = [purse] * players
        self.reshuffles = 0
        self.places = None
        lowest = min(cards[: 7 * players], key=pack.index)
        self.seat = cards.index(lowest) // 7

    def ranks_in_stack(self):
        return [card[0] for card in self.stack if card[0] != "A"]

    def faces_force(self):
        ranks = self.ranks_in_stack()
        if len(ranks) < 2 or ranks[-1] != ranks[-2]:
            return False
        return self.moves[-1] == self.stack[-1] and self.stack[-1][0] != "A"

    def legal(self):
        if self.places:
            return []
        hand, ranks = self.hands[self.seat], self.ranks_in_stack()
        if not ranks:
            return sorted(hand)
        standing = ranks[-1]
        if self.faces_force():
            cards = [card for card in hand if card[0] in (standing, "A")]
            return sorted([*cards, "take", *(f"pay:{amount}" for amount in self.amounts())])
        allowed = self.RANKS[self.RANKS.index(standing) : -1]
        cards = [card for card in hand if card[0] in allowed]
        if standing == "K":
            return sorted([*cards, "pass"])
        if standing in "JQ" or not (self.deck or self.aside):
            return sorted([*cards, "take"])
        return sorted([*cards, "draw"])

    def amounts(self):
        affordable = range(1, self.chips[self.seat] + 1)
        if self.stakes == "fixed":
            return [amount for amount in affordable if amount == self.bid]
        if self.stakes == "rising":
            return [
                amount
                for amount in affordable
                if amount >= self.bid and all(amount > paid for _, paid in self.payments)
            ]
        return []

    def play(self, move):
        self.moves.append(move)
        mover, hand = self.seat, self.hands[self.seat]
        if move == "take":
            hand += self.stack
            self.stack = []
        elif move == "pass":
            self.kill()
        else:
            if move == "draw":
                self.draw(hand)
            elif move.startswith("pay:"):
                self.payments.append((mover, int(move[4:])))
                self.chips[mover] -= int(move[4:])
            else:
                hand.remove(move)
                self.stack.append(move)
                if self.ranks_in_stack().count(move[0]) == 4:
                    self.kill()
            last_card = next(move for move in reversed(self.moves) if len(move) == 2)
            self.seat = (mover + (1 if last_card[1] in "CS" else -1)) % self.players

        if not hand:
            self.places = [1 if seat == mover else 2 for seat in range(self.players)]
            self.chips[mover] += sum(paid for _, paid in self.payments)
        elif len(self.moves) == self.move_limit:
            self.places = places_by([len(hand) for hand in self.hands])
            for seat, paid in self.payments:
                self.chips[seat] += paid
        if self.places:
            self.seat = None

    def draw(self, hand):
        if not self.deck:
            self.reshuffles += 1
            self.deck, self.aside = shuffle(self.aside, self.seed, self.reshuffles), []
        hand.append(self.deck.pop(0))

    def kill(self):
        self.aside += self.stack
        self.stack = []


class FarmerHenry:
    RANKS = "789TQKA"
    JACKS = ("JD", "JH", "JS", "JC")

    def __init__(self, players, seed, after_pickup="unbeaten", stall_limit=100):
        assert players == 4
        self.after_pickup, self.stall_limit = after_pickup, stall_limit
        cards = shuffle([rank + suit for rank in "789TJQKA" for suit in "CDHS"], seed, 0)
        self.hands = [cards[8 * seat : 8 * seat + 8] for seat in range(4)]
        self.seat = cards.index("AC") // 8
        self.trumps = {(self.seat - right) % 4: suit for right, suit in enumerate("CSHD")}
        self.trick, self.out = [], []
        self.last_to_play = self.places = None
        self.stalled = 0

    def legal(self):
        if self.places:
            return []
        hand = self.hands[self.seat]
        if not self.trick:
            return sorted(hand)
        top, trump = self.trick[-1], self.trumps[self.seat]
        jacks = [card for card in hand if card in self.JACKS]
        plain = [card for card in hand if card not in self.JACKS]
        if top in self.JACKS:
            cards = [card for card in jacks if self.JACKS.index(card) > self.JACKS.index(top)]
        else:
            higher = self.RANKS[self.RANKS.index(top[0]) + 1 :]
            cards = [card for card in plain if card[1] == top[1] and card[0] in higher]
            if not cards:
                cards = jacks + [card for card in plain if card[1] == trump and top[1] != trump]
        return sorted(cards) or ["take"]

    def play(self, move):
        mover, hand = self.seat, self.hands[self.seat]
        self.stalled += 1
        following = mover + 1
        if move == "take":
            hand += self.trick
            self.trick = []
            if self.after_pickup == "unbeaten":
                following = self.last_to_play
        else:
            hand.remove(move)
            self.trick.append(move)
            self.last_to_play = mover
            if not hand:
                self.out.append(mover)
                self.stalled = 0
            if len(self.trick) == 4:
                self.trick, self.stalled, following = [], 0, mover

        if len(self.out) == 3 or self.stalled == self.stall_limit:
            order = [self.out.index(seat) if seat in self.out else 4 for seat in range(4)]
            self.seat, self.places = None, places_by(order)
            return
        while following % 4 in self.out:
            following += 1
        self.seat = following % 4


REFEREES = {"handmaiden": Handmaiden, "farmer-henry": FarmerHenry}
