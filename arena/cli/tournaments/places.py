"""Where a tournament is: in a data folder, or in a running arena."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument

from engine import InputError

if TYPE_CHECKING:
    from arena.lab.organising import Desk

T = TypeVar("T")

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

    def visit(self, errand: Callable[["Desk"], Awaitable[T]], may_be_new: bool = False) -> T:
        """Do something at the arena's desk. A folder is opened as an arena for that long."""
        from arena.cli import interrupts
        from arena.cli.remote import chosen_token, server_address
        from arena.lab.organising import own_desk, remote_desk
        from arena.server.config import Config
        from arena.storage.store import open_reader

        if self.data:
            if not may_be_new:
                open_reader(self.data).close()
            opening = own_desk(self.data, Config.of_folder(self.data))
        else:
            try:
                address = server_address(self.server, self.ca)
            except InputError as error:
                if self.server:
                    raise
                raise InputError(f"{error}; or give a data folder with --data DIR") from None
            opening = remote_desk(address, chosen_token(self.token))

        async def go() -> T:
            async with opening as desk:
                return await errand(desk)

        return interrupts.run(go())
