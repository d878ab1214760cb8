"""How a call to a bot begins: each end proves that it knows the token. See called.proto.

Once it is over, the stream's bytes are the same as those of a bot that dialled in.
"""

import hmac
import secrets
from hashlib import sha256
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError

from arena.protocol.errors import Reason, Refusal, connection_advice, is_refusal
from arena.protocol.network.streams import Stream
from arena.v1 import called_pb2 as pb
from engine.cards import is_seed
from engine.text import printable, quote

SERVICE = "arena.v1.BotService"
CALL = f"/{SERVICE}/Call"
HANDSHAKE_TIME = 10.0
_FIELD_LIMIT = 300

M = TypeVar("M", pb.CallRequest, pb.CallResponse)


def key_of(token: str) -> bytes:
    """What both ends know: the arena keeps only this hash of a token."""
    return sha256(token.strip().encode(errors="replace")).digest()


def proof(key: bytes, prover: str, knock: pb.Knock, bot_nonce: str) -> str:
    lines = (prover, knock.endpoint, knock.caller, knock.nonce, bot_nonce)
    return hmac.new(key, "\n".join(lines).encode(), sha256).hexdigest()


def call_on(channel: grpc.aio.Channel) -> "grpc.aio.StreamStreamCall[bytes, bytes]":
    return channel.stream_stream(CALL)()


async def open_call(stream: Stream, key: bytes | None, endpoint: str, caller: str) -> None:
    """The caller's end. Raises `Refusal`, or the call's own error."""
    knock = pb.Knock(endpoint=endpoint, caller=caller, nonce=secrets.token_hex(32))
    try:
        await stream.write(pb.CallRequest(knock=knock).SerializeToString())
    except Exception:
        await stream.read()  # which raises the true cause
    answer = (await _read(stream, pb.CallResponse)).answer
    if not is_seed(answer.nonce):
        raise Refusal(Reason.BAD_REQUEST, "its first message is not an Answer with a nonce")
    if key is None and answer.proof:
        raise Refusal(Reason.BAD_TOKEN, "it has a token; put the same in ARENA_ENDPOINT_TOKEN")
    if key and not answer.proof:
        raise Refusal(Reason.BAD_TOKEN, "it runs with no token; start it with this version's")
    if key and not same_proof(answer.proof, proof(key, "bot", knock, answer.nonce)):
        raise Refusal(Reason.BAD_TOKEN, "its proof is wrong; start it with this version's token")
    own = proof(key, "arena", knock, answer.nonce) if key else "none"
    await stream.write(pb.CallRequest(proof=own).SerializeToString())


async def answer_call(stream: Stream, key: bytes | None, endpoint: str | None) -> str:
    """The bot's end. Returns the caller's word for itself, or raises `Refusal`."""
    knock = (await _read(stream, pb.CallRequest)).knock
    named = (knock.endpoint, knock.caller)
    if not is_seed(knock.nonce) or any(len(n) > _FIELD_LIMIT or "\n" in n for n in named):
        raise Refusal(Reason.BAD_REQUEST, "the first message is not a Knock with a nonce")
    if endpoint and knock.endpoint != endpoint:
        raise Refusal(
            Reason.NOT_ALLOWED,
            f"the call is for {quote(knock.endpoint)}, which is not the bot's --endpoint",
        )
    nonce = secrets.token_hex(32)
    answer = pb.Answer(nonce=nonce, proof=proof(key, "bot", knock, nonce) if key else "")
    await stream.write(pb.CallResponse(answer=answer).SerializeToString())
    given = (await _read(stream, pb.CallRequest)).proof
    if not given or (key and not same_proof(given, proof(key, "arena", knock, nonce))):
        raise Refusal(
            Reason.BAD_TOKEN,
            "the caller does not share the bot's token; if it is the arena, use the newest token",
        )
    return knock.caller


def why_unanswered(error: Any) -> str:
    """What a failed call to a bot (a `grpc.RpcError`) means, for its author."""
    detail = error.details() or error.code().name
    if is_refusal(error):
        return f"it refused the call: {printable(detail, _FIELD_LIMIT)}"
    if error.code() is grpc.StatusCode.UNIMPLEMENTED:
        return f"what listens there does not serve {SERVICE}"
    advice = connection_advice(
        detail,
        refused="nothing listens there; start the bot with --listen",
        untrusted="its certificate is not from a CA that the caller trusts",
    )
    return advice or f"the call failed with {error.code().name}"


async def _read(stream: Stream, kind: type[M]) -> M:
    """The next message; an empty one if the stream has ended or holds something else."""
    data = await stream.read()
    try:
        return kind() if data is grpc.aio.EOF else kind.FromString(data)
    except DecodeError:
        return kind()


def same_proof(given: object, right: str) -> bool:
    return hmac.compare_digest(str(given).encode(errors="replace"), right.encode())
