"""How the pages and the API come by a `Reader`, and by the leaderboards that they share."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends

from arena.queries.bots import Board, board
from arena.queries.lookups import find_pool
from arena.queries.reader import Reader
from arena.web.backend import Backend, TheArena
from arena.web.http.visitors import TheVisitor


def _reader(backend: TheArena, visitor: TheVisitor) -> Iterator[Reader]:
    with backend.reading(visitor.caller) as reader:
        yield reader


TheReader = Annotated[Reader, Depends(_reader, scope="function")]
"""For a route's parameter. Its snapshot begins at the first query, and ends with the route."""


def find_board(backend: Backend, reader: Reader, name: str, season: int | None = None) -> Board:
    pool = find_pool(reader, name)
    return backend.recent.get(("board", pool.name, season), lambda: board(reader, pool, season))
