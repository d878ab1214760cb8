"""The calls that are open with each named token, so that revoking it ends them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena.protocol.errors import Reason, Refusal


class StaffCalls:
    def __init__(self) -> None:
        self._names: dict[asyncio.Timeout, str] = {}

    @asynccontextmanager
    async def open(self, name: str) -> AsyncIterator[None]:
        """`end` cancels the block, and a refusal is raised in its place."""
        scope = asyncio.timeout(None)
        try:
            async with scope:
                self._names[scope] = name
                yield
        except TimeoutError:
            if not scope.expired():
                raise
            raise Refusal(Reason.BAD_TOKEN, "the organiser has revoked this token") from None
        finally:
            del self._names[scope]

    def end(self, name: str) -> None:
        for scope, holder in self._names.items():
            if holder == name and not scope.expired():
                scope.reschedule(0)
