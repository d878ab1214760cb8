"""Refusals with a machine-readable reason, and the gRPC status that carries each."""

from enum import Enum
from typing import Any
from urllib.parse import quote, unquote

import grpc

from arena.protocol.network.channels import proxy_name
from arena.v1.errors_pb2 import ErrorReason
from engine import InputError
from engine.text import printable

_REASON_KEY = "arena-error-reason"
_ADVICE_KEY = "arena-error-advice"
_PREFIX = "ERROR_REASON_"
_Code = grpc.StatusCode


class Reason(Enum):
    """The `ErrorReason`s of errors.proto, each with the gRPC status that carries it."""

    code: grpc.StatusCode

    BAD_REQUEST = ErrorReason.ERROR_REASON_BAD_REQUEST, _Code.INVALID_ARGUMENT
    BAD_TOKEN = ErrorReason.ERROR_REASON_BAD_TOKEN, _Code.UNAUTHENTICATED
    NOT_ALLOWED = ErrorReason.ERROR_REASON_NOT_ALLOWED, _Code.PERMISSION_DENIED
    BANNED = ErrorReason.ERROR_REASON_BANNED, _Code.PERMISSION_DENIED
    REGISTRATION_CLOSED = ErrorReason.ERROR_REASON_REGISTRATION_CLOSED, _Code.PERMISSION_DENIED
    NOT_FOUND = ErrorReason.ERROR_REASON_NOT_FOUND, _Code.NOT_FOUND
    NAME_TAKEN = ErrorReason.ERROR_REASON_NAME_TAKEN, _Code.ALREADY_EXISTS
    LIMIT_REACHED = ErrorReason.ERROR_REASON_LIMIT_REACHED, _Code.RESOURCE_EXHAUSTED
    WRONG_STATE = ErrorReason.ERROR_REASON_WRONG_STATE, _Code.FAILED_PRECONDITION
    REPLACED = ErrorReason.ERROR_REASON_REPLACED, _Code.ABORTED
    RETIRED = ErrorReason.ERROR_REASON_RETIRED, _Code.FAILED_PRECONDITION
    NOT_READING = ErrorReason.ERROR_REASON_NOT_READING, _Code.RESOURCE_EXHAUSTED
    ENDPOINT_REFUSED = ErrorReason.ERROR_REASON_ENDPOINT_REFUSED, _Code.INVALID_ARGUMENT
    UNAVAILABLE = ErrorReason.ERROR_REASON_UNAVAILABLE, _Code.UNAVAILABLE
    INTERNAL = ErrorReason.ERROR_REASON_INTERNAL, _Code.INTERNAL

    def __new__(cls, number: int, code: grpc.StatusCode = _Code.INTERNAL) -> "Reason":
        reason = object.__new__(cls)
        reason._value_, reason.code = number, code
        return reason

    @classmethod
    def _missing_(cls, value: object) -> "Reason":
        return cls.INTERNAL  # a reason from a newer arena


_RETRYABLE = {Reason.LIMIT_REACHED, Reason.NOT_READING, Reason.UNAVAILABLE, Reason.INTERNAL}


class Refusal(InputError):
    """The arena says no. The text is for people, and `reason` for programs."""

    def __init__(self, reason: Reason, message: str, advice: str = "") -> None:
        """`advice` is a clause for someone at a terminal. A page leaves it out."""
        super().__init__(f"{message}; {advice}" if advice else message)
        self.reason, self.message, self.advice = reason, message, advice

    @property
    def code(self) -> grpc.StatusCode:
        return self.reason.code

    @property
    def retryable(self) -> bool:
        """Whether the same call may succeed later."""
        return self.reason in _RETRYABLE

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (_REASON_KEY, _PREFIX + self.reason.name), (_ADVICE_KEY, quote(self.advice))

    @classmethod
    def from_peer(cls, reason: Reason, message: str, advice: str = "") -> "Refusal":
        """A refusal whose text came over the network, and so may hold anything."""
        return cls(reason, printable(message), printable(advice))

    @classmethod
    def from_rpc(cls, error: Any, server: object) -> "Refusal":
        """What a failed call (a `grpc.RpcError`) to `server` means."""
        metadata = dict(iter(error.trailing_metadata() or ()))
        name, advice = metadata.get(_REASON_KEY, ""), unquote(metadata.get(_ADVICE_KEY, ""))
        detail = error.details() or error.code().name
        if reason := Reason.__members__.get(name.removeprefix(_PREFIX)):
            return cls.from_peer(reason, detail.removesuffix(f"; {advice}"), advice)
        if error.code() is _Code.RESOURCE_EXHAUSTED:
            return cls.from_peer(Reason.LIMIT_REACHED, detail)
        cause = connection_advice(
            detail,
            refused="nothing listens there; is `arena serve` running?",
            untrusted="its certificate is not trusted; give its CA with --ca",
        )
        where = f"{server}{proxy_name(getattr(server, 'proxy', None))}"
        return cls.from_peer(Reason.UNAVAILABLE, f"no arena answers at {where}: {cause or detail}")


def is_refusal(error: Any) -> bool:
    """Whether a failed call (a `grpc.RpcError`) was answered, and did not just break."""
    return _REASON_KEY in dict(iter(error.trailing_metadata() or ()))


def connection_advice(detail: str, refused: str, untrusted: str) -> str | None:
    """gRPC's account of a failed connection, as advice. Two cases depend on who was called."""
    for sign, advice in (
        ("refused", refused),
        ("WRONG_VERSION_NUMBER", "it does not use TLS; put grpc:// before the address"),
        ("has expired", "its certificate has expired"),
        ("CERTIFICATE_VERIFY_FAILED", untrusted),
        ("certificate signature failure", untrusted),
        ("BAD_SIGNATURE", untrusted),  # as an older grpcio says it
        ("verification", "its certificate is for another host name"),
        ("not in peer certificate", "its certificate is for another host name"),  # likewise
        ("resolving", "that host name is not known"),
        ("Deadline Exceeded", "it did not reply in time"),
        ("Socket closed", "it hung up; if it uses TLS, put grpcs:// before the address"),
        ("http1", "that is a web server's port, not the port for bots; give its URL, with http://"),
        ("ping timeout", "it gives no gRPC answer; for a web server, give its URL, with http://"),
    ):
        if sign.lower() in detail.lower():
            return advice
    return None
