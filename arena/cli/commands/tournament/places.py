"""Where a tournament is: in a data folder, or in a running arena."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument

from engine import InputError

if TYPE_CHECKING:
    from arena.lab.organising import Desk

T = TypeVar("T")

ADMIN_OR_OWNER = ("admin", "owner")

Name = Annotated[str, Argument(metavar="NAME", help="The tournament's name.")]


@dataclass(frozen=True)
class Place:
    """The options that say so."""

    data: Path | None
    server: str | None
    token: str | None
    ca: Path | None

    def __post_init__(self) -> None:
        if self.data and self.server:
            raise InputError("give --data or --server, not both")

    @property
    def is_own(self) -> bool:
        """Whether the command has to open an arena itself, which no other bot can then reach."""
        from arena.storage.store import DATABASE, in_use

        return self.data is not None and not (
            (self.data / DATABASE).is_file() and in_use(self.data)
        )

    def visit(
        self,
        errand: Callable[["Desk"], Awaitable[T]],
        holders: Sequence[str] = ("admin",),
        may_be_new: bool = False,
    ) -> T:
        """Do something at the arena's desk. With no token given, use that saved for a holder."""
        from arena.cli.support import interrupts

        opening = self._in_folder(self.data, may_be_new) if self.data else self._remote(holders)

        async def go() -> T:
            async with opening as desk:
                return await errand(desk)

        return interrupts.run(go())

    def _in_folder(self, folder: Path, may_be_new: bool) -> AbstractAsyncContextManager["Desk"]:
        from arena.lab.organising import own_desk, remote_desk
        from arena.settings.config import Config
        from arena.storage.accounts.admin_token import arena_in
        from arena.storage.store import open_reader

        if not self.is_own:
            return remote_desk(*arena_in(folder))
        if not may_be_new:
            open_reader(folder).close()
        return own_desk(folder, Config.of_folder(folder))

    def _remote(self, holders: Sequence[str]) -> AbstractAsyncContextManager["Desk"]:
        from arena.client.logins import Holder, saved_for
        from arena.client.target import chosen_token, server_address
        from arena.lab.organising import remote_desk

        try:
            address = server_address(self.server, self.ca)
        except InputError as error:
            raise InputError(f"{error}{'' if self.server else '; or give --data DIR'}") from None
        saved = (one.token for who in holders for one in saved_for(address, Holder(who))[::-1])
        return remote_desk(address, chosen_token(self.token) or next(saved, None))
