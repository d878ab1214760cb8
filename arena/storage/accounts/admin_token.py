"""The admin token, which is kept in a file beside the database for the organiser to read."""

from pathlib import Path

from arena.files.text import read_bytes, source_name, write_private
from arena.protocol.network.channels import Address
from arena.storage.accounts import staff
from arena.storage.accounts.owners import token_hash
from arena.storage.store import Store, in_use
from engine import InputError

FILE = "admin-token"
ADDRESS_FILE = "address"


async def ensure_admin_token(store: Store) -> Path:
    """Make a token on first start, or if its file has been deleted. Returns the file."""
    path = store.folder / FILE
    kept = path.read_text("ascii", "replace").strip() if path.is_file() else ""
    if not staff.is_admin_token(store.reader, token_hash(kept)):
        write_private(path, await store.write(staff.replace_admin_token) + "\n")
    return path


def arena_in(folder: Path) -> tuple[Address, str]:
    """The address and the admin token of the arena that is running on a data folder."""
    # After a crash the address stays behind, and another program may have that port by now.
    if not ((folder / ADDRESS_FILE).is_file() and in_use(folder)):
        raise InputError(
            f"{source_name(folder)}: no arena is running on this folder; start `arena serve` first"
        )
    files = (read_bytes(folder / name, 1_000) for name in (ADDRESS_FILE, FILE))
    address, token = (data.decode(errors="replace").strip() for data in files)
    return Address.parse(address), token
