"""What the arena says of itself."""

from dataclasses import replace

from arena.queries.callers import Role
from arena.queries.reader import Reader
from arena.storage import audit_log, notices
from arena.storage.notices import ArenaNotice


def ladder_paused(reader: Reader) -> bool:
    return audit_log.ladder_paused(reader.db)


def arena_notice(reader: Reader) -> ArenaNotice:
    """It always has a title. An arena that requires sign-in tells a stranger nothing more."""
    stored = notices.get(reader.db)
    title = stored.title or reader.config.name
    return (
        ArenaNotice(title) if reader.viewer.role is Role.STRANGER else replace(stored, title=title)
    )
