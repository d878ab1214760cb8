"""The one way in which a match's terms follow from what was asked for."""

from collections.abc import Mapping

from arena.referee.terms import Terms
from engine import BaseGame

PERSON_MOVE_TIME, PERSON_BANK = 60.0, 240.0
"""The clock at a table where a person plays."""
TERM_KEYS = {"seats", "options", "deals", "move_time", "bank"}
"""The keys of a settings file that `resolve_terms` takes."""


def resolve_terms(
    base: BaseGame | Terms,
    *,
    seats: int | None = None,
    options: Mapping[str, object] | None = None,
    deals: int | None = None,
    move_time: float | None = None,
    bank: float | None = None,
) -> Terms:
    """What is None comes from `base`: a pool's terms, or a game's usual ones.

    At another size of table, the usual number of deals is the one that balances its seats.
    """
    usual = base if isinstance(base, Terms) else Terms.of(base.setup())
    setup = usual.setup.varied(seats, options or {})
    return Terms.of(
        setup,
        usual.deals if deals is None and setup.players == usual.setup.players else deals,
        usual.move_time if move_time is None else move_time,
        usual.bank if bank is None else bank,
    )
