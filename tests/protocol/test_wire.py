import random
from pathlib import Path

import pytest

from arena.protocol import wire
from arena.protocol.codec import find_codec
from arena.protocol.errors import Reason
from arena.protocol.network.channels import Address, bearer
from arena.referee import messages as m
from arena.v1 import errors_pb2, play_pb2
from engine import InputError
from tests.referee.sitting import Sitting


def bodies(lists, kind):
    for data in lists:
        for message in kind.FromString(data).messages:
            yield getattr(message, message.WhichOneof("kind"))


@pytest.mark.parametrize(
    ("game", "players", "options"),
    [
        ("farmer-henry", 4, {}),
        *(("handmaiden", players, {}) for players in (2, 3, 5)),
        ("handmaiden", 4, {"stakes": "fixed"}),
        ("handmaiden", 3, {"stakes": "rising"}),
    ],
)
def test_all_that_the_referee_says_arrives_unchanged(game, players, options):
    sitting, rng = Sitting(players, 6, game, options=options).ready(), random.Random(1)
    sitting.move("nonsense")
    habits = {f"bot{n}": lambda: sitting.move(rng.choice(sitting.turn.legal)) for n in range(5)}
    ending = sitting.finish(**habits).ending()
    for heard in sitting.heard.values():
        sent, codec = [*heard, ending], find_codec(game)
        offer, *rest = bodies(wire.pack_for_bot((s, codec) for s in sent), play_pb2.PlayResponse)
        assert [wire.read_offer(offer)[0], *(wire.read_for_bot(b, codec) for b in rest)] == sent


def test_all_that_a_bot_says_arrives_unchanged_in_lists_that_the_arena_accepts():
    said = [m.Ready("m", "a" * 64), m.Decline("m", "no"), m.Move("m", 1, "2C")]
    said += [m.Failure("m", n, "😀" * 200) for n in range(1000)]
    lists = list(wire.pack_for_arena(said))
    assert max(map(len, lists)) < 256 * 1024
    assert [wire.read_for_arena(body) for body in bodies(lists, play_pb2.PlayRequest)] == said


def test_every_error_reason_of_the_protocol_has_a_name_here():
    assert {reason.value for reason in Reason} == set(errors_pb2.ErrorReason.values()) - {0}


@pytest.mark.parametrize(
    ("text", "host", "tls"),
    [
        ("localhost:1", "localhost", False),
        (" 127.0.0.1:1 ", "127.0.0.1", False),
        ("[::1]:1", "::1", False),
        ("Arena.Example:1", "arena.example", True),
        ("grpc://arena.example:1/", "arena.example", False),
        ("grpcs://localhost:1", "localhost", True),
    ],
)
def test_an_address_means_tls_unless_it_is_this_machine_or_says_otherwise(text, host, tls):
    address = Address.parse(text)
    assert address == Address(host, 1, tls)
    assert Address.parse(str(address)) == address


def test_a_private_ca_means_tls_on_this_machine_too():
    assert Address.parse("localhost:1", Path("ca.pem")).tls


@pytest.mark.parametrize(
    "text", ["", "host", "host:0", "host:65536", "unix:/tmp/x", "http://host:1", "a b:1", "::1:1"]
)
def test_anything_else_is_not_an_address(text):
    with pytest.raises(InputError, match="is not HOST:PORT"):
        Address.parse(text)


@pytest.mark.parametrize("token", ["two words", "line\nbreak", "é", "x" * 201])
def test_what_cannot_be_a_token_is_refused_without_being_shown(token):
    with pytest.raises(InputError, match="not a token") as raised:
        bearer(token)
    assert token not in str(raised.value)
