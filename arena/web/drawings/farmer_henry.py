"""Farmer Henry's table: the trick, who played each card of it, and each seat's own trumps."""

from collections.abc import Iterator, Sequence

from arena.web.table.drawing import Note, Pile, Scene
from engine.cards import SUIT_NAMES, show
from engine.farmer_henry import IN_SUIT, JACKS, FarmerHenryTable
from engine.text import ordinal

NEAR_THE_LIMIT = 20
_STALLED = (
    "It stalled: for too many moves nobody won a trick or went out."
    " Those who still hold cards share a place."
)

# Black and red suits alternate, and the Jacks, which belong to none, come last.
_HAND_ORDER = (*(card for suit in "CDSH" for card in IN_SUIT[suit]), *JACKS)
_SYMBOLS = {suit: show([f"A{suit}"])[-1] for suit in SUIT_NAMES}


def draw(table: FarmerHenryTable, names: Sequence[str]) -> Scene:
    played_by = tuple(names[seat] for seat in table.trick_seats)
    return Scene(
        piles=(
            Pile("Trick", len(table.trick), table.trick, played_by),
            Pile("Out of play", len(table.gone)),
        ),
        notes=tuple(_notes(table)),
        seat_notes=tuple(tuple(_seat_notes(table, seat)) for seat in range(len(names))),
        direction=1,
        hand_order=_HAND_ORDER,
        stalls_in=table.stall_moves_left,
        ending="" if table.stall_moves_left else _STALLED,
    )


def _notes(table: FarmerHenryTable) -> Iterator[Note]:
    yield Note(f"To beat: {show(table.trick[-1:])}" if table.trick else "New trick")
    if table.stall_moves_left <= NEAR_THE_LIMIT:
        yield Note(f"Moves until a stall: {table.stall_moves_left}", urgent=True)


def _seat_notes(table: FarmerHenryTable, seat: int) -> Iterator[Note]:
    trump = table.trumps[seat]
    yield Note(f"Trumps: {_SYMBOLS[trump]} {SUIT_NAMES[trump]}")
    if seat in table.out:
        yield Note(f"Out {ordinal(table.out.index(seat) + 1)}")
