"""Cards are two letters of text, a rank and a suit: `TD` is the ten of diamonds."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import TypeAlias

Card: TypeAlias = str

RANKS = "23456789TJQKA"
SUITS = "CDHS"
PACK: tuple[Card, ...] = tuple(r + s for r in RANKS for s in SUITS)
ZERO_SEED = "0" * 64

SUIT_NAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
_RANK_WORDS = "Two Three Four Five Six Seven Eight Nine Ten Jack Queen King Ace"
RANK_NAMES = dict(zip(RANKS, _RANK_WORDS.split(), strict=True))

_CARDS = frozenset(PACK)
_SEED = re.compile(r"[0-9a-f]{64}")
_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_SHOWN = {card: card[0].replace("T", "10") + _SYMBOLS[card[1]] for card in PACK}


def is_card(move: str) -> bool:
    """True for a card; false for any other move, such as `draw`."""
    return move in _CARDS


def rank(card: Card) -> str:
    """One of `23456789TJQKA`."""
    return card[0]


def suit(card: Card) -> str:
    """One of `CDHS`."""
    return card[1]


def is_red(card: Card) -> bool:
    """True for diamonds and hearts."""
    return card[1] in "DH"


def among(hand: list[Card], wanted: frozenset[Card]) -> list[Card]:
    """The cards of a hand that are wanted, in the hand's order."""
    # This runs on every move, and in Python 3.11 a loop is quicker than a comprehension.
    cards = []
    for card in hand:
        if card in wanted:
            cards.append(card)
    return cards


def card_name(card: Card) -> str:
    """A card in words: `Ten of diamonds`."""
    return f"{RANK_NAMES[card[0]]} of {SUIT_NAMES[card[1]]}"


def plural(rank: str) -> str:
    """A rank in the plural: `Sixes`."""
    return RANK_NAMES[rank] + ("es" if rank == "6" else "s")


def show(cards: Iterable[Card]) -> str:
    """Cards as a player writes them: `10♦ A♠`."""
    return " ".join(_SHOWN.get(card, card) for card in cards)


def by_rank(cards: Iterable[Card]) -> list[Card]:
    """Low to high. A plug-in's own cards, such as jokers, come last."""
    return sorted(cards, key=lambda card: PACK.index(card) if card in _CARDS else len(PACK))


def is_seed(text: object) -> bool:
    """True for 64 lower-case hex digits."""
    return isinstance(text, str) and _SEED.fullmatch(text) is not None


class OldSeed(str):
    """The seed of a deal from release 0.1.0, whose shuffles left a card's copies side by side."""


def shuffle(cards: Iterable[Card], seed: str, number: int) -> list[Card]:
    """Sort cards by the SHA-256 of `SEED:NUMBER:CARD`, which anyone can redo in any language.

    Where a pack has a card more than once, its second copy is `CARD:2` in that text, and so on.
    """
    cards = list(cards)
    prefix = sha256(f"{seed}:{number}:".encode())

    def digest(card: Card) -> bytes:
        whole = prefix.copy()
        whole.update(card.encode())
        return whole.digest()

    if len(set(cards)) == len(cards) or isinstance(seed, OldSeed):
        return sorted(cards, key=digest)
    copies = {
        card if copy == 1 else f"{card}:{copy}": card
        for card, count in Counter(cards).items()
        for copy in range(1, count + 1)
    }
    return [copies[text] for text in sorted(copies, key=digest)]
