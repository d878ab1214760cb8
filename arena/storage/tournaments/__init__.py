"""Tournaments, their entrants and their fixtures. All that a reader needs is listed here;
the writes are in `changes`."""

from arena.competition.formats import TournamentState
from arena.storage.tournaments.reading import (
    Member,
    Stored,
    TournamentSummary,
    find,
    load,
    names,
    newest_first,
)
from arena.storage.tournaments.tables import migrations

__all__ = [
    "Member",
    "Stored",
    "TournamentState",
    "TournamentSummary",
    "find",
    "load",
    "migrations",
    "names",
    "newest_first",
]
