"""Signatures as in the Standard Webhooks specification, and the bot's proof of its secret."""

import hmac
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping

from arena.protocol.network.handshake import key_of
from engine import InputError

TOLERANCE = 300
"""Seconds by which a request's time may differ from ours. An older one may be a recording."""
SECRET_VARIABLE = "ARENA_WEBHOOK_SECRET"
_PREFIX = "whsec_"


def secret_of(token: str) -> str:
    """A bot's key, in the form that the specification's libraries take."""
    return _PREFIX + b64encode(key_of(token)).decode()


def secret_setting(token: str) -> str:
    """What an author sets on the bot's host."""
    return f"{SECRET_VARIABLE}={secret_of(token)}"


def webhook_key(secret: str) -> bytes:
    """From a `whsec_…` secret, or from the bot's token."""
    if not (secret := secret.strip()).startswith(_PREFIX):
        return key_of(secret)
    try:
        return b64decode(secret.removeprefix(_PREFIX), validate=True)
    except ValueError:
        raise InputError("that is not a webhook secret; paste it whole, with its final =") from None


def signed_headers(key: bytes, message_id: str, now: float, body: bytes) -> dict[str, str]:
    stamp = str(int(now))
    return {
        "webhook-id": message_id,
        "webhook-timestamp": stamp,
        "webhook-signature": _signature(key, message_id, stamp, body),
    }


def is_signed(key: bytes, headers: Mapping[str, str], now: float, body: bytes) -> bool:
    stamp = headers.get("webhook-timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", stamp) or abs(now - int(stamp)) > TOLERANCE:
        return False
    right = _signature(key, headers.get("webhook-id", ""), stamp, body)
    return any(same(given, right) for given in headers.get("webhook-signature", "").split())


def proof_for(key: bytes, challenge: str) -> str:
    """No header holds a line break, so no challenge can turn a proof into a signature."""
    return hmac.new(key, f"webhook\n{challenge}".encode(errors="replace"), "sha256").hexdigest()


def same(given: object, right: str) -> bool:
    return hmac.compare_digest(str(given).encode(errors="replace"), right.encode())


def _signature(key: bytes, message_id: str, stamp: str, body: bytes) -> str:
    signed = f"{message_id}.{stamp}.".encode() + body
    return "v1," + b64encode(hmac.digest(key, signed, "sha256")).decode()
