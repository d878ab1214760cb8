"""A match's deals as one value: JSON, deflated. A match is only ever read or written whole."""

import json
import zlib
from collections.abc import Sequence

from arena.referee.results import DealRecord, Forfeit, Incident, IncidentKind


def pack(deals: Sequence[DealRecord]) -> bytes:
    rows = [
        [
            deal.seed,
            deal.seats,
            deal.moves,
            list(deal.times_ms),
            deal.places,
            deal.winnings,
            [[forfeit.seat, forfeit.at_move] for forfeit in deal.forfeits],
            [[i.seat, i.kind, i.detail, i.at_move] for i in deal.incidents],
            *deal.given_points,
        ]
        for deal in deals
    ]
    return zlib.compress(json.dumps(rows, separators=(",", ":")).encode())


def unpack(data: bytes) -> tuple[DealRecord, ...]:
    rows = json.loads(zlib.decompress(data))
    return tuple(
        DealRecord(
            seed=seed,
            seats=tuple(seats),
            moves=tuple(moves),
            times_ms=times_ms,
            places=tuple(places),
            forfeits=tuple(Forfeit(*forfeit) for forfeit in forfeits),
            incidents=tuple(
                (Incident(seat, IncidentKind(kind), text, at) for seat, kind, text, at in incidents)
            ),
            winnings=tuple(winnings),
            given_points=tuple(given),
        )
        for seed, seats, moves, times_ms, places, winnings, forfeits, incidents, *given in rows
    )
