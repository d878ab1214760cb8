"""Which arena a command talks to, and as whom: flags, then the environment, then what is saved.

Commands that may need no arena load this, so it imports gRPC and storage only where it needs them.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from engine import InputError

if TYPE_CHECKING:
    from arena.client.arena_client import ArenaClient
    from arena.protocol.network.channels import Address

Who = Literal["owner", "admin"]
_SAVED = "it is the one that was saved, so use `arena login` again, or `arena logout`"


@dataclass(frozen=True)
class Target:
    """What `--data`, `--server`, `--token` and `--ca` say."""

    data: Path | None = None
    server: str | None = None
    token: str | None = None
    ca: Path | None = None
    takes_data: bool = False
    """Whether the command has `--data`, so that an error can suggest it."""

    def __post_init__(self) -> None:
        if self.data and self.server:
            raise InputError("give --data or --server, not both")

    @property
    def is_stopped(self) -> bool:
        """Whether it is a folder on which no arena is running."""
        if not self.data:
            return False
        from arena.storage.store import DATABASE, in_use

        return not ((self.data / DATABASE).is_file() and in_use(self.data))

    @property
    def given_token(self) -> str | None:
        """The flag, or else the environment."""
        return self.token or os.environ.get("ARENA_TOKEN")

    def address(self) -> "Address":
        from arena.client import logins
        from arena.protocol.network.web import server_address

        if text := self.server or os.environ.get("ARENA_SERVER"):
            return logins.with_saved_trust(text, self.ca)
        if latest := logins.latest():
            return server_address(latest.server, self.ca or latest.ca)
        why = "name the arena with --server URL or HOST:PORT, set ARENA_SERVER, or `arena login`"
        raise InputError(why + "; or give --data DIR" * self.takes_data)

    def connect(self, *who: Who) -> "ArenaClient":
        """Unless a token is given, it takes the latest saved for the first of `who` that has one.

        With no `who`, it takes the latest that is not a bot's.
        """
        from arena.client.arena_client import ArenaClient
        from arena.client.logins import Holder, saved_for

        if self.data:
            from arena.client.folder_channel import FolderChannel

            return ArenaClient(FolderChannel(self.data), self.token)
        address = self.address()
        if self.given_token:
            return ArenaClient(address, self.given_token)
        choices = [[Holder(one)] for one in who] or [[Holder.OWNER, Holder.ADMIN]]
        saved = next((found for them in choices if (found := saved_for(address, *them))), None)
        if not saved:
            return ArenaClient(address)
        return ArenaClient(address, saved[-1].token, bad_token_advice=_SAVED)
