"""What the modules of tables share: quick inserts, unused names, dry runs and the largest key."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from sqlite_utils import Database

from arena.competition.names import name_key

LAST_SEQ = 2**63 - 1
_ROWS_A_STATEMENT = 500


def insert(
    db: Database, table: str, rows: Sequence[Mapping[str, object]], replace: bool = False
) -> int:
    """Insert rows that have the same keys, and return the last one's rowid.

    `Table.insert` looks at the schema first, which costs four queries.
    """
    last = 0
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        columns = ", ".join(f'"{column}"' for column in some[0])
        marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        sql = f"insert {'or replace ' * replace}into {table} ({columns}) values {marks}"
        last = db.execute(sql, [value for row in some for value in row.values()]).lastrowid or 0
    return last


def first_unused(db: Database, table: str, names: Iterable[str]) -> str:
    """The first name whose key the table does not have."""
    sql = f"select 1 from {table} where key = ?"
    return next(name for name in names if not db.execute(sql, [name_key(name)]).fetchone())


class _RollBack(Exception):
    pass


@contextmanager
def rolled_back(db: Database, when: bool = True) -> Iterator[None]:
    """A dry run: the block's writes are seen inside it, and then undone."""
    with suppress(_RollBack), db.atomic():
        yield
        if when:
            raise _RollBack
