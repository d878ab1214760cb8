"""The reverse of `bot_json`: a webhook's request as the values that a `Bot` is handed."""

from typing import Any

from google.protobuf import json_format
from google.protobuf.any_pb2 import Any as Packed

from arena.protocol.codec import find_codec
from arena.sdk.bot import DealResult, MatchInfo, MatchResult, Turn
from engine import Event, View, find_game

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, json_format.ParseError)
"""What these functions raise for JSON of another shape."""


def read_match(said: dict[str, Any]) -> MatchInfo:
    setup = find_game(said["game"]).setup(said["table_size"], said["options"])
    terms = {key: said[key] for key in ("deals", "move_time", "bank", "rated")}
    return MatchInfo(said["match"], setup, **terms)


def read_turn(said: dict[str, Any], told: int) -> Turn:
    """`told` is how many of the deal's events the bot has been shown before."""
    view, history = _read_view(said)
    return Turn(
        read_match(said),
        said["deal"],
        tuple(said["players"]),
        view,
        list(said["legal"]),
        history[told:],
        history,
        said["time_left"],
        said["refusal"],
    )


def read_deal_end(said: dict[str, Any]) -> DealResult:
    view, events = _read_view(said)
    lists = {key: tuple(said[key]) for key in ("players", "places", "points", "incidents")}
    return DealResult(deal=said["deal"], view=view, events=events, **lists)


def read_match_end(said: dict[str, Any]) -> MatchResult:
    players, points, places = (tuple(said[key]) for key in ("players", "points", "places"))
    return MatchResult(said["match"], said["void_reason"], players, said["me"], points, places)


def _read_view(said: dict[str, Any]) -> tuple[View[Any], tuple[Event, ...]]:
    """By way of the game's protobuf message, which has the same names and knows their types."""
    codec = find_codec(said["game"])
    fields = {key: said[key] for key in ("seat", "hand", "table")}
    fields["events"] = [{event["kind"]: event} for event in said["events"]]
    packed = json_format.ParseDict(
        {"@type": codec.type_url, **fields}, Packed(), ignore_unknown_fields=True
    )
    view, events = codec.decode(packed.value)
    return view, tuple(events)
