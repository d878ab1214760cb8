"""Seeds that no one party chooses, and that anyone can check afterwards."""

import secrets
from collections.abc import Iterable, Sequence
from hashlib import sha256

from engine.rules_state import SHARED


def fresh_secret() -> str:
    """256 bits from the system's secure source: an arena's secret, or a bot's contribution."""
    return secrets.token_hex(32)


def fresh_match_id() -> str:
    return f"m{secrets.token_hex(7)}"  # with no letter, a spreadsheet would read 12e5 as a number


def commitment(secret: str) -> str:
    """What the arena shows before play, so that it cannot change its secret later."""
    return digest(secret)


def deal_seed(secret: str, contributions: Sequence[str], deal: int, repeats: int = 1) -> str:
    """The seed of a deal, counting from 0.

    Deals that repeat a start take the half that decides it from the first of them.
    """
    first, own = (
        digest(":".join([secret, *contributions, str(n)])) for n in (deal - deal % repeats, deal)
    )
    return first[:SHARED] + own[SHARED:]


def checksum(secret: str, deals: Iterable[Sequence[str]]) -> str:
    """A hash of all moves. Without it, a move could be swapped for another that ends alike."""
    return digest("\n".join([secret, *(" ".join(moves) for moves in deals)]))


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
