"""`counter`: remembers who picked up what, and plays the card that the next seat likes least.

Each card gets a score from a few rules of thumb, weighed in steps of `turn.cost`.
"""

from math import comb

from arena.sdk import PACK, RANKS, Bot, Card, Played, Took, Turn, is_red, rank, suit

OF_RANK = {r: {card for card in PACK if rank(card) == r} for r in RANKS}

# Farmer Henry's ladders, low to high. Jacks belong to no suit.
JACKS = ["JD", "JH", "JS", "JC"]
IN_SUIT = {s: [r + s for r in "789TQKA"] for s in "CDHS"}
LADDER = {card: ladder for ladder in [JACKS, *IN_SUIT.values()] for card in ladder}
HIGHER = {card: set(ladder[ladder.index(card) + 1 :]) for card, ladder in LADDER.items()}


class Counter(Bot):
    deal: int | None = None

    def move(self, turn: Turn) -> str:
        cards = turn.playable
        if len(cards) < 2:
            # A payment beats a pick-up, and the shortest text is the smallest one.
            return cards[0] if cards else min(turn.legal, key=lambda m: (m == "take", len(m)))
        self.catch_up(turn)
        if turn.game == "handmaiden":
            self.count_unseen(turn, turn.table.stack + turn.table.set_aside)
            return max(cards, key=lambda card: self.handmaiden_score(turn, card))
        if turn.game == "farmer-henry":
            self.count_unseen(turn, turn.table.trick + turn.table.gone)
            return max(cards, key=lambda card: self.farmer_henry_score(turn, card))
        return min(cards, key=turn.cost)

    def catch_up(self, turn: Turn) -> None:
        """Read each event once. A retry repeats `turn.events`, so keep a place in the history."""
        if turn.deal != self.deal:
            self.deal, self.events_read = turn.deal, 0
            self.pack = set(turn.match.setup.game.pack(turn.match.setup.options))
            self.held: list[set[Card]] = [set() for _ in turn.players]
        for event in turn.history[self.events_read :]:
            if type(event) is Played:
                self.held[event.seat].discard(event.card)
            elif type(event) is Took:
                self.held[event.seat].update(event.cards)
        self.events_read = len(turn.history)

    def count_unseen(self, turn: Turn, face_up: tuple[Card, ...]) -> None:
        self.unseen = self.pack.difference(turn.hand, face_up, *self.held)

    def lacks(self, turn: Turn, seat: int, cards: set[Card]) -> float:
        """The chance that `seat` holds none of `cards`."""
        if not cards.isdisjoint(self.held[seat]):
            return 0.0
        hidden = turn.table.hand_sizes[seat] - len(self.held[seat])
        unseen = len(self.unseen)
        return comb(unseen - len(cards & self.unseen), hidden) / comb(unseen, hidden)

    def handmaiden_score(self, turn: Turn, card: Card) -> float:
        table, same_rank = turn.table, OF_RANK[rank(card)]
        seat = (turn.seat + (-1 if is_red(card) else 1)) % len(turn.players)
        picks_up = backfires = 0.0
        if rank(card) == table.standing_rank:
            picks_up = self.lacks(turn, seat, same_rank | OF_RANK["A"])
        elif rank(card) in "JQ":
            picks_up = self.lacks(turn, seat, same_rank | OF_RANK["Q"] | OF_RANK["K"])
        if len(same_rank.intersection(turn.hand)) == 1 and OF_RANK["A"].isdisjoint(turn.hand):
            # The same rank in the other colour would come straight back as a Force.
            other_colour = {other for other in same_rank if is_red(other) != is_red(card)}
            backfires = 1 - self.lacks(turn, seat, other_colour)
        # A seat that is nearly out should get the turn only to pick up the stack.
        threat = 1 / table.hand_sizes[seat]
        return float(threat * (9 * picks_up - 7) - 11 * backfires - turn.cost(card))

    def farmer_henry_score(self, turn: Turn, card: Card) -> float:
        table = turn.table
        left = (seat % 4 for seat in range(turn.seat + 1, turn.seat + 4))
        seat = next(seat for seat in left if table.hand_sizes[seat])
        score = float(-turn.cost(card))
        if card not in JACKS:
            # Keep a card of every suit, and lead the one suit that the next seat cannot trump.
            score += 3 * sum(other in LADDER[card] for other in turn.hand)
            score += 3 * (suit(card) == table.trumps[seat])
        if len(table.trick) < 3:
            # The next seat must spend a trump, or pick up: that matters most near the end.
            score += (4 + 8 / len(turn.hand)) * self.lacks(turn, seat, HIGHER[card])
        return score
