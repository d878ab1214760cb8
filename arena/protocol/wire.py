"""The referee's messages to and from the lists that travel on a stream."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter, call
from typing import Any, TypeAlias

from google.protobuf.any_pb2 import Any as Packed

from arena.protocol.codec import ViewCodec, find_codec
from arena.protocol.errors import Refusal
from arena.protocol.pieces import head_of, piece_of
from arena.referee import messages as m
from arena.referee.terms import Terms
from arena.v1 import play_pb2 as pb
from engine import Whole, find_game

WireMessage: TypeAlias = tuple[m.ToBot, ViewCodec] | pb.ArenaMessage
"""A match's message with its game's codec, or a message about the connection itself."""

_LIST_BYTES = 1 << 20  # well inside the 4 MiB that gRPC clients accept by default
_WHOLE = re.compile("-?[0-9]{1,18}")
_LIST_LENGTH = 1000
_REPLIES_IN_LIST = 200  # each is under 1 KiB, and the arena accepts 256 KiB

_MESSAGE_HEAD = head_of(pb.PlayResponse.DESCRIPTOR, "messages")
_TYPE_URL = piece_of(Packed.DESCRIPTOR, "type_url")
_VALUE_HEAD = head_of(Packed.DESCRIPTOR, "value")


class _Envelope:
    """Serialises one kind of `ArenaMessage` from the referee's message with the same fields."""

    def __init__(self, kind: str) -> None:
        body: Any = pb.ArenaMessage.DESCRIPTOR.fields_by_name[kind].message_type
        names = [field.name for field in body.fields if field.name != "view"]
        self._head = head_of(pb.ArenaMessage.DESCRIPTOR, kind)
        self._pieces, self._values = [piece_of(body, name) for name in names], attrgetter(*names)
        self._view_head = head_of(body, "view") if "view" in body.fields_by_name else None

    def serialised(self, message: Any, codec: ViewCodec) -> bytes:
        body = b"".join(map(call, self._pieces, self._values(message)))
        if self._view_head:
            value = codec.encode(message.view, message.events)
            view = _TYPE_URL(codec.type_url) + _VALUE_HEAD(len(value)) + value
            body += self._view_head(len(view)) + view
        return self._head(len(body)) + body


_ENVELOPES: dict[type, _Envelope] = {
    m.Turn: _Envelope("turn"),
    m.DealStart: _Envelope("deal_start"),
    m.DealEnd: _Envelope("deal_end"),
}


def terms_to_proto(terms: Terms) -> pb.Terms:
    return pb.Terms(
        game=terms.setup.game.name,
        rules=terms.setup.game.edition,
        players=terms.setup.players,
        options={name: str(value) for name, value in terms.setup.options.items()},
        deals=terms.deals,
        move_time_ms=round(terms.move_time * 1000),
        bank_ms=round(terms.bank * 1000),
    )


def terms_from_proto(terms: pb.Terms) -> Terms:
    """Raises `InputError` if the game or an option is not known here."""
    game = find_game(terms.game, terms.rules)
    words = {option.name for option in game.options if not isinstance(option, Whole)}
    options = {
        name: int(text) if name not in words and _WHOLE.fullmatch(text) else text
        for name, text in terms.options.items()
    }
    setup = game.setup(terms.players, options)
    return Terms(setup, terms.deals, terms.move_time_ms / 1000, terms.bank_ms / 1000)


def pack_for_bot(outgoing: Iterable[WireMessage]) -> Iterator[bytes]:
    """Serialised `PlayResponse`s that hold these messages: one, unless it would be very large."""
    parts: list[bytes] = []
    size = 0
    for item in outgoing:
        data = _serialised(*item) if isinstance(item, tuple) else item.SerializeToString()
        parts += _MESSAGE_HEAD(len(data)), data
        size += len(data)
        if size > _LIST_BYTES or len(parts) == 2 * _LIST_LENGTH:
            yield b"".join(parts)
            parts, size = [], 0
    if parts:
        yield b"".join(parts)


def _serialised(message: m.ToBot, codec: ViewCodec) -> bytes:
    """As an `ArenaMessage`."""
    if envelope := _ENVELOPES.get(type(message)):
        return envelope.serialised(message, codec)
    match message:
        case m.Offer(match_id, terms, rated, commitment):
            offer = pb.Offer(
                match_id=match_id, terms=terms_to_proto(terms), rated=rated, commitment=commitment
            )
            whole = pb.ArenaMessage(offer=offer)
        case m.MatchStart():
            whole = pb.ArenaMessage(match_start=pb.MatchStart(**_fields(message)))
        case _:
            whole = pb.ArenaMessage(match_end=pb.MatchEnd(**_fields(message)))
    return whole.SerializeToString()


def closing(why: Refusal) -> pb.ArenaMessage:
    """The arena's last message on a stream that it ends."""
    body = pb.Closing(reason=why.reason.value, message=str(why), retry=why.retryable)
    return pb.ArenaMessage(closing=body)


def read_offer(offer: pb.Offer) -> tuple[m.Offer, ViewCodec]:
    """An offer, and the codec for its match. Raises `InputError` for an unknown game."""
    terms = terms_from_proto(offer.terms)
    codec = find_codec(terms.setup.game.id)
    return m.Offer(offer.match_id, terms, offer.rated, offer.commitment), codec


def read_for_bot(body: Any, codec: ViewCodec) -> m.ToBot:
    """The body of any `ArenaMessage` that follows an offer in its match."""
    match body:
        case pb.Turn():
            return m.Turn(
                body.match_id,
                body.turn_id,
                body.deal,
                body.legal[:],
                *codec.decode(body.view.value),
                body.first_event,
                body.time_left_ms,
                body.refusal,
            )
        case pb.DealEnd():
            return m.DealEnd(
                body.match_id,
                body.deal,
                tuple(body.seats),
                *codec.decode(body.view.value),
                body.first_event,
                tuple(body.places),
                tuple(body.incidents),
                tuple(body.points),
            )
        case pb.DealStart():
            return m.DealStart(body.match_id, body.deal, tuple(body.seats))
        case pb.MatchStart():
            return m.MatchStart(body.match_id, tuple(body.entrants), body.you)
    return m.MatchEnd(
        body.match_id,
        body.void_reason,
        tuple(body.points),
        tuple(body.places),
        body.secret,
        tuple(body.contributions),
        body.checksum,
    )


def pack_for_arena(replies: list[m.FromBot | pb.BotMessage]) -> Iterator[bytes]:
    """Serialised `PlayRequest`s that hold these messages."""
    for start in range(0, len(replies), _REPLIES_IN_LIST):
        request = pb.PlayRequest()
        add = request.messages.add
        for reply in replies[start : start + _REPLIES_IN_LIST]:
            match reply:
                case m.Move():
                    move = add().move
                    move.match_id = reply.match_id
                    move.turn_id = reply.turn_id
                    move.move = reply.move
                    if reply.note:
                        move.note = reply.note
                case m.Ready():
                    add(ready=pb.Ready(**_fields(reply)))
                case m.Decline():
                    add(decline=pb.Decline(**_fields(reply)))
                case m.Failure():
                    add(failure=pb.Failure(**_fields(reply)))
                case _:
                    request.messages.append(reply)
        yield request.SerializeToString()


def read_for_arena(body: object) -> m.FromBot | None:
    """The body of a `BotMessage`, if it is about a match."""
    match body:
        case pb.Move():
            return m.Move(body.match_id, body.turn_id, body.move, body.note)
        case pb.Ready():
            return m.Ready(body.match_id, body.contribution, body.skip_forced_moves)
        case pb.Decline():
            return m.Decline(body.match_id, body.reason)
        case pb.Failure():
            return m.Failure(body.match_id, body.turn_id, body.detail)
    return None


def _fields(message: Any) -> dict[str, Any]:
    """`asdict` would copy every value, which takes ten times as long."""
    return {name: getattr(message, name) for name in message.__slots__}
