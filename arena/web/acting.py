"""Calls to the referee in a visitor's name, so that it alone decides what they may do."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends

from arena.client.arena_client import ArenaClient
from arena.queries.reader import Role
from arena.web.backend import Backend, TheArena
from arena.web.http.visitors import SignInNeeded, TheVisitor, Visitor


def client_for(backend: Backend, visitor: Visitor) -> ArenaClient:
    """It carries the visitor's token, and its calls count against the visitor's address."""
    address = visitor.caller.address
    return ArenaClient(backend.address, visitor.token, site_key=backend.key, visitor=address)


def _client(backend: TheArena, visitor: TheVisitor) -> Iterator[ArenaClient]:
    with client_for(backend, visitor) as client:
        yield client


TheClient = Annotated[ArenaClient, Depends(_client)]
"""For a route's parameter."""


def only_for(role: Role) -> Any:
    """A route's dependency. A visitor with no token is sent to sign in, and then comes back."""

    async def check(visitor: TheVisitor) -> None:
        if not visitor.token:
            raise SignInNeeded
        visitor.caller.require(role)

    return Depends(check)
