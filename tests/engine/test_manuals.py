"""The tables in the players' manuals say what the engine does."""

import re
from dataclasses import fields
from pathlib import Path
from random import Random

import pytest

from engine import Choice, find_game, replay, suite
from tests.engine.positions import position

DOCS = Path(__file__).parents[2] / "docs"
pytestmark = pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])


def table(game, header):
    """The rows under a header, as lists of cells without their code marks."""
    page = (DOCS / f"{game}.md").read_text(encoding="utf-8").replace("`", "")
    body = re.search(rf"^\| {re.escape(header)} .*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    return [line.strip("| ").split(" | ") for line in body.splitlines()]


def test_the_example_plays_as_written(game):
    state = position(game, [hand for _, hand in table(game, "Seat | Hand")])
    for seat, legal, move, _ in table(game, "Seat | Could choose"):
        assert (state.to_move, state.legal) == (int(seat), sorted(legal.split()))
        state.play(move)


def test_every_option_is_listed_with_its_values_and_default(game):
    def values(o):
        return ", ".join(o.values) if isinstance(o, Choice) else f"{o.low} to {o.high:,}"

    declared = [[o.name, values(o), str(o.default)] for o in find_game(game).options]
    assert [row[:3] for row in table(game, "Option")] == declared


def test_every_field_of_the_table_is_listed(game):
    shown = fields(find_game(game).setup().start().table())
    assert [name for name, _ in table(game, "Field")] == [field.name for field in shown]


def test_the_events_listed_are_those_that_happen(game):
    seen = set()
    for seed in range(20):
        rng = Random(seed)
        _, state = replay(suite.random_record(suite.random_setup(find_game(game), rng), rng))
        seen |= {type(event) for event in state.events(0)}
    happen = {kind.__name__: ", ".join(field.name for field in fields(kind)) for kind in seen}
    assert {name: names for name, names, _ in table(game, "Event")} == happen
