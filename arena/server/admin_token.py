"""The admin token, which is kept in a file beside the database for the organiser to read."""

from pathlib import Path

from arena.files.private import write_private
from arena.storage import accounts
from arena.storage.store import Store
from arena.storage.tokens import token_hash

FILE = "admin-token"


async def ensure_admin_token(store: Store) -> Path:
    """Make a token on first start, or if its file has been deleted. Returns the file."""
    path = store.folder / FILE
    kept = path.read_text("ascii", "replace").strip() if path.is_file() else ""
    if not accounts.is_admin_token(store.reader, token_hash(kept)):
        write_private(path, await store.write(accounts.replace_admin_token) + "\n")
    return path
