"""Whole deals in words, so that a change of rule or wording shows as a readable diff.

After a deliberate change, rewrite them with: python -m tests.engine.test_stories
"""

from pathlib import Path

import pytest

from engine import Record, find_game, is_card, replay, tell

STORIES = Path(__file__).with_name("stories")
DEALS = {
    "handmaiden": ("handmaiden", 3, {}, 6),
    "handmaiden-rising-stakes": ("handmaiden", 3, {"stakes": "rising", "purse": 4}, 1),
    "farmer-henry": ("farmer-henry", 4, {}, 0),
}


def story(game, players, options, seed):
    """Every seat sheds its cheapest card. Moves are chosen anew, so a rule change still plays."""
    setup, seed, moves = find_game(game).setup(players, options), f"{seed:064x}", []
    state = setup.start(seed)
    while state.to_move is not None:
        view, cards = state.view(state.to_move), filter(is_card, state.legal)
        moves.append(min(cards, key=lambda c: setup.game.cost(c, view), default=state.legal[0]))
        state.play(moves[-1])
    record = Record(setup, seed, tuple(moves))
    told, (steps, _) = tell(record), replay(record)
    lines = [f"{line}  [{' '.join(s.legal)}]" for line, s in zip(told.moves, steps, strict=True)]
    return "\n".join([*told.opening, "", *lines, "", told.ending, ""])


@pytest.mark.parametrize("name", DEALS)
def test_a_deal_is_told_as_recorded(name):
    assert story(*DEALS[name]) == (STORIES / f"{name}.txt").read_text(encoding="utf-8")


if __name__ == "__main__":
    for name, deal in DEALS.items():
        (STORIES / f"{name}.txt").write_text(story(*deal), encoding="utf-8", newline="\n")
