"""Tokens are shown once, and only their hashes are kept."""

import secrets
from hashlib import sha256


def new_token(kind: str) -> tuple[str, bytes]:
    """A token such as `owner_…`, and its hash."""
    token = f"{kind}_{secrets.token_hex(20)}"
    return token, token_hash(token)


def token_hash(token: str) -> bytes:
    """A plain hash is enough: 160 random bits cannot be guessed at any speed."""
    return sha256(token.encode(errors="replace")).digest()
