"""What a route is handed: who has come, what they typed, and the arena as they may use it."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Refusal
from arena.queries.boards import PoolBoard, board
from arena.queries.lookups import find_pool
from arena.queries.reader import Reader, Role
from arena.settings.config import Config
from arena.web.backend import Backend
from arena.web.forms import NOT_STORED, FormData, TheForm
from arena.web.http.app import show, status_of
from arena.web.http.visitors import SignInNeeded, Visitor
from arena.web.site import Page
from engine import InputError


@dataclass
class Visit:
    request: Request
    backend: Backend
    config: Config
    visitor: Visitor
    typed: FormData
    _opened: ExitStack

    @cached_property
    def reader(self) -> Reader:
        """Its snapshot begins at the first query, and ends with the route."""
        return self._opened.enter_context(self.backend.reading(self.visitor))

    @cached_property
    def client(self) -> ArenaClient:
        """It calls in the visitor's name, so the referee alone decides what they may do."""
        backend, who = self.backend, self.visitor
        client = ArenaClient(backend.address, who.token, site_key=backend.key, visitor=who.address)
        return self._opened.enter_context(client)

    def board(
        self, name: str, season: int | None = None, snapshot: str = "", division: str = ""
    ) -> PoolBoard:
        """A pool's leaderboard, which all visitors share."""
        pool, recent = find_pool(self.reader, name), self.backend.recent
        key = "board", pool.name, season, snapshot
        whole = recent.get(key, lambda: board(self.reader, pool, season, snapshot))
        return recent.get((*key, division), lambda: whole.narrowed(division))

    def show(self, page: Page) -> Response:
        return show(self.request, page)

    def form(
        self, page: Page, typed: FormData | None = None, error: InputError | None = None
    ) -> Response:
        """Its template also sees `typed` and `error`. It may hold a token, so no copy is kept."""
        context = {**page.context, "typed": typed or FormData(), "error": error or ""}
        status = status_of(error) if isinstance(error, Refusal) else 400 if error else 200
        return show(self.request, replace(page, context=context), status, NOT_STORED)

    def refuse(self, page: Page, error: InputError) -> Response:
        """The form again, with all that was typed."""
        return self.form(page, self.typed, error)


def _visit(request: Request, typed: TheForm) -> Iterator[Visit]:
    backend = request.app.state.backend
    with ExitStack() as opened:
        yield Visit(request, backend, backend.config, request.state.visitor, typed, opened)


TheVisit = Annotated[Visit, Depends(_visit, scope="function")]
"""For a route's parameter."""


def only_for(role: Role) -> Any:
    """A route's dependency. A visitor with no token is sent to sign in, and then comes back."""

    async def check(request: Request) -> None:
        if not request.state.visitor.token:
            raise SignInNeeded
        request.state.visitor.require(role)

    return Depends(check)


ORGANISER_ONLY, OWNERS_ONLY = [only_for(Role.ADMIN)], [only_for(Role.OWNER)]
