"""Signatures as in the Standard Webhooks specification, and the bot's proof of its secret."""

import hmac
from base64 import b64decode, b64encode
from datetime import UTC, datetime

from standardwebhooks import Webhook

from arena.protocol.network.handshake import key_of
from engine import InputError

SECRET_VARIABLE = "ARENA_WEBHOOK_SECRET"
_PREFIX = "whsec_"


def secret_of(token: str) -> str:
    """A bot's key, in the form that the specification's libraries take."""
    return _PREFIX + b64encode(key_of(token)).decode()


def webhook_key(secret: str) -> bytes:
    """From a `whsec_…` secret, or from the bot's token."""
    if not (secret := secret.strip()).startswith(_PREFIX):
        return key_of(secret)
    try:
        return b64decode(secret.removeprefix(_PREFIX), validate=True)
    except ValueError:
        raise InputError("that is not a webhook secret; paste it whole, with its final =") from None


def signed_headers(key: bytes, message_id: str, body: bytes) -> dict[str, str]:
    now = datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(key).sign(message_id, now, body),
    }


def proof_for(key: bytes, challenge: str) -> str:
    """No header holds a line break, so no challenge can turn a proof into a signature."""
    return hmac.new(key, f"webhook\n{challenge}".encode(errors="replace"), "sha256").hexdigest()
