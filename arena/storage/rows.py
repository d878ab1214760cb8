"""Inserting on the hot path. `Table.insert` looks at the schema first, which costs four queries."""

from collections.abc import Mapping, Sequence

from sqlite_utils import Database

_ROWS_A_STATEMENT = 500


def insert(
    db: Database, table: str, rows: Sequence[Mapping[str, object]], replace: bool = False
) -> int:
    """Insert rows that have the same keys, and return the last one's rowid."""
    last = 0
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[start : start + _ROWS_A_STATEMENT]
        columns = ", ".join(f'"{column}"' for column in some[0])
        marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        sql = f"insert {'or replace ' * replace}into {table} ({columns}) values {marks}"
        last = db.execute(sql, [value for row in some for value in row.values()]).lastrowid or 0
    return last
