"""Brings a database up to date, and refuses one from a newer release.

A released migration never changes. To change a table, add a migration to its module.
"""

from sqlite_utils import Database, Migrations

from arena.storage import audit_log, notices, tournaments
from arena.storage.accounts import presence, registry, rests, roster
from arena.storage.matches import head_to_head, match_log, move_notes
from arena.storage.ratings import rating_log, seasons
from engine import InputError

MIGRATIONS: tuple[Migrations, ...] = (
    registry.migrations,
    audit_log.migrations,
    match_log.migrations,
    head_to_head.migrations,
    presence.migrations,
    rating_log.migrations,
    roster.migrations,
    tournaments.migrations,
    seasons.migrations,
    rests.migrations,
    notices.migrations,
    move_notes.migrations,
)


def check_known(db: Database, where: str) -> None:
    """Raise `InputError` unless this release can read the database. Writes nothing."""
    tables = db.table_names()
    if Migrations.migrations_table not in tables:
        if tables:
            raise InputError(f"{where}: this database is not an arena's; choose another folder")
        return
    with Database(memory=True, execute_plugins=False) as empty:
        known = {(own.name, step.name) for own in MIGRATIONS for step in own.pending(empty)}
    applied = db.execute(f"select migration_set, name from {Migrations.migrations_table}")
    if unknown := sorted(set(applied) - known):
        raise InputError(
            f"{where}: a newer release of card-arena wrote this data (it has the migration"
            f" {'.'.join(unknown[0])}), so it was left untouched; upgrade card-arena"
        )


def is_current(db: Database) -> bool:
    return not any(own.pending(db) for own in MIGRATIONS)


def migrate(db: Database) -> None:
    """Apply all that is pending, or nothing."""
    with db.atomic():
        for own in MIGRATIONS:
            own.apply(db)
