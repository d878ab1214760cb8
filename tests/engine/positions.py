"""Positions for table tests, reached as a player would: from stacked hands, by legal moves."""

from dataclasses import asdict

import pytest

from engine import find_game


def position(game, hands, moves="", **options):
    """The cards that are not in `hands` form the deck, in the pack's order."""
    setup = find_game(game).setup(len(hands), options)
    dealt = " ".join(hands).split()
    rest = [card for card in setup.game.pack(setup.options) if card not in dealt]
    state = setup.start(deck=dealt + rest)
    for move in moves.split():
        state.play(move)
    return state


def facts(state, wanted):
    """The named facts of a position. Lists of cards or moves read as one text."""
    known = {"seat": state.to_move, "legal": state.legal, "places": state.places}
    known |= {f"hand{seat}": hand for seat, hand in enumerate(state.hands)}
    known |= {"last_legal": max(state.legal, default=None), **asdict(state.table())}
    return {name: _written_like(wanted[name], known[name]) for name in wanted}


def rows(names, table):
    """Parametrize a test by a table whose keys state the rules."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


def _written_like(wanted, value):
    return " ".join(value) if isinstance(wanted, str) and isinstance(value, list | tuple) else value
