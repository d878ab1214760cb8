"""Deals whose every step was worked out by another referee."""

import json
from pathlib import Path

import pytest

from engine import Record, replay

LINES = Path(__file__).with_name("vectors.jsonl").read_text().splitlines()


@pytest.mark.parametrize("line", LINES, ids=range(1, len(LINES) + 1))
def test_a_vector_replays_step_for_step(line):
    vector = json.loads(line)
    steps, state = replay(Record.from_json(vector))
    assert vector["expect"] == {
        "steps": [{"seat": s.seat, "legal": list(s.legal), "move": s.move} for s in steps],
        "to_move": state.to_move,
        "legal": state.legal,
        "places": state.places and list(state.places),
    }
