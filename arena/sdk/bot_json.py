"""What a bot is handed, as the JSON that a `stdio:` program or a webhook reads."""

from collections.abc import Sequence
from typing import Any

from arena.sdk.bot import DealResult, MatchInfo, MatchResult, Turn
from engine import Event, View
from engine.text import snake_case


def match_json(match: MatchInfo) -> dict[str, Any]:
    return {
        "match": match.id,
        "game": match.game,
        "options": dict(match.setup.options),
        "table_size": match.setup.players,
        "deals": match.deals,
        "move_time": match.move_time,
        "bank": match.bank,
        "rated": match.rated,
    }


def turn_json(turn: Turn, events: Sequence[Event]) -> dict[str, Any]:
    return {
        **match_json(turn.match),
        "deal": turn.deal,
        "players": turn.players,
        **_view_json(turn.view, events),
        "legal": turn.legal,
        "time_left": turn.time_left,
        "refusal": turn.refusal,
    }


def deal_end_json(match: MatchInfo, result: DealResult) -> dict[str, Any]:
    return {
        "type": "deal_end",
        **match_json(match),
        "deal": result.deal,
        "players": result.players,
        **_view_json(result.view, result.events),
        "places": result.places,
        "points": result.points,
        "incidents": result.incidents,
    }


def match_end_json(match: MatchInfo, result: MatchResult) -> dict[str, Any]:
    fields = _fields(result)
    del fields["id"]
    return {"type": "match_end", **match_json(match), **fields}


def _view_json(view: View[Any], events: Sequence[Event]) -> dict[str, Any]:
    return {
        "seat": view.seat,
        "hand": view.hand,
        "table": _fields(view.table),
        "events": [{"kind": snake_case(type(e).__name__), **_fields(e)} for e in events],
    }


def _fields(value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in value.__dataclass_fields__}
