"""Calls to the referee in a visitor's name, so that it alone decides what they may do."""

from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request

from arena.client.arena_client import ArenaClient
from arena.queries.callers import Role
from arena.v1.accounts_pb2_grpc import AccountServiceStub
from arena.v1.admin_pb2_grpc import AdminServiceStub
from arena.v1.rating_admin_pb2_grpc import RatingAdminServiceStub
from arena.v1.tournaments_pb2_grpc import TournamentServiceStub
from arena.web.backend import Backend, TheArena
from arena.web.http.visitors import TheVisitor, Visitor


class Agent(ArenaClient):
    """It carries the visitor's token, and its calls count against the visitor's address."""

    def __init__(self, backend: Backend, visitor: Visitor) -> None:
        address = visitor.caller.address
        super().__init__(backend.address, visitor.token, site_key=backend.key, visitor=address)
        self.accounts = AccountServiceStub(self.channel)
        self.admin = AdminServiceStub(self.channel)
        self.ratings = RatingAdminServiceStub(self.channel)
        self.tournaments = TournamentServiceStub(self.channel)


def _agent(backend: TheArena, visitor: TheVisitor) -> Iterator[Agent]:
    with Agent(backend, visitor) as agent:
        yield agent


TheAgent = Annotated[Agent, Depends(_agent)]
"""For a route's parameter."""


def only_for(role: Role) -> Any:
    """A route's dependency. A visitor with no token is sent to sign in, and then comes back."""

    async def check(request: Request, visitor: TheVisitor) -> None:
        if not visitor.token and request.method == "GET":
            then = f"{request.url.path}?{request.url.query}".removesuffix("?")
            raise HTTPException(303, headers={"Location": f"/sign-in?{urlencode({'then': then})}"})
        visitor.caller.require(role)

    return Depends(check)
