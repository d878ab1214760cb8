"""Handmaiden's table: the deck, the stack, the standing rank and any Force."""

from collections.abc import Iterator, Sequence

from arena.web.table.drawing import Note, Pile, Scene
from engine.cards import RANK_NAMES, plural
from engine.handmaiden import HandmaidenTable

STACK_SHOWN = 7
NEAR_THE_LIMIT = 30
_AT_THE_LIMIT = "It reached the limit of moves, so the fewest cards win."


def draw(table: HandmaidenTable, names: Sequence[str]) -> Scene:
    return Scene(
        piles=(
            Pile("Deck", table.deck_size),
            Pile("Stack", len(table.stack), table.stack[-STACK_SHOWN:]),
            Pile("Set aside", len(table.set_aside)),
        ),
        notes=tuple(_notes(table)),
        seat_notes=tuple((Note(f"Chips: {chips}"),) for chips in table.chips),
        direction=table.direction,
        ending=_AT_THE_LIMIT if not table.moves_left and all(table.hand_sizes) else "",
    )


def _notes(table: HandmaidenTable) -> Iterator[Note]:
    if table.standing_rank is None:
        yield Note("No rank stands")
    elif table.force:
        yield Note(f"Force of {plural(table.standing_rank)}", urgent=True)
    else:
        yield Note(f"Standing rank: {RANK_NAMES[table.standing_rank]}")
    if table.chips:
        yield Note(f"Pot: {table.pot}")
    if table.moves_left <= NEAR_THE_LIMIT:
        yield Note(f"Moves left: {table.moves_left}", urgent=True)
