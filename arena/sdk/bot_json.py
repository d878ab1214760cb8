"""What a bot is handed, to and from the JSON that a program or a webhook reads."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar

from arena.sdk.bot import DealResult, MatchInfo, MatchResult, Turn
from engine import BaseGame, Event, View, find_game
from engine.observed import Moved, Observed, Rolled, to_json
from engine.text import snake_case

Json: TypeAlias = dict[str, Any]
T = TypeVar("T")

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading raises for JSON of another shape."""

_kind = cache(snake_case)


def match_json(match: MatchInfo) -> Json:
    return {
        "match": match.id,
        "game": match.game,
        **({"rules": edition} if (edition := match.setup.game.edition) else {}),
        "options": dict(match.setup.options),
        "table_size": match.setup.players,
        "deals": match.deals,
        "move_time": match.move_time,
        "bank": match.bank,
        "rated": match.rated,
    }


def turn_json(turn: Turn, events: Sequence[Event]) -> Json:
    return match_json(turn.match) | bare_turn_json(turn, events)


def bare_turn_json(turn: Turn, events: Sequence[Event]) -> Json:
    """For a reader that has been sent the match."""
    return {
        "deal": turn.deal,
        "players": turn.players,
        **_view_json(turn.view, events),
        **({"moves": turn.moves} if isinstance(turn.table, Observed) else {}),
        "legal": turn.legal,
        "time_left": turn.time_left,
        "refusal": turn.refusal,
    }


def deal_end_json(match: MatchInfo, result: DealResult) -> Json:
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


def match_end_json(match: MatchInfo, result: MatchResult) -> Json:
    fields = _fields(result)
    del fields["id"]
    return {"type": "match_end", **match_json(match), **fields}


def read_match(said: Json, game: BaseGame | None = None) -> MatchInfo:
    """`game` saves looking it up, which is slow."""
    game = game or find_game(said["game"], said.get("rules"))
    setup = game.setup(said["table_size"], said["options"])
    return _read(MatchInfo, said | {"id": said["match"], "setup": setup})


def read_turn(match: MatchInfo, said: Json) -> Turn:
    """Its `history` is only the events that came with it."""
    view, events = _read_view(match, said)
    legal, left, refusal = list(said["legal"]), said["time_left"], said["refusal"]
    return Turn(
        match, said["deal"], tuple(said["players"]), view, legal, events, events, left, refusal
    )


def read_deal_end(match: MatchInfo, said: Json) -> DealResult:
    view, events = _read_view(match, said)
    return _read(DealResult, said | {"view": view, "events": events})


def read_match_end(said: Json) -> MatchResult:
    return _read(MatchResult, said | {"id": said["match"]})


def _view_json(view: View[Any], events: Sequence[Event]) -> Json:
    if isinstance(view.table, Observed):
        seen = {"table": {}, "observation": view.table.observation}
    else:
        seen = {"table": _fields(view.table)}
    return {
        "seat": view.seat,
        "hand": view.hand,
        **seen,
        "events": [{"kind": _kind(type(e).__name__), **_fields(e)} for e in events],
    }


def _fields(value: Any) -> Json:
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _read_view(match: MatchInfo, said: Json) -> tuple[View[Any], tuple[Event, ...]]:
    """Events of a kind that is not known are left out."""
    table, kinds = _classes(match.setup.game)
    shown = {"text": to_json(said["observation"])} if table is Observed else said["table"]
    view = View(said["seat"], tuple(said["hand"]), _read(table, shown))
    return view, tuple([_read(kinds[e["kind"]], e) for e in said["events"] if e["kind"] in kinds])


def _read(cls: type[T], said: Json) -> T:
    """A dataclass from the keys that it has fields for. Later releases may add others."""
    values = map(said.__getitem__, cls.__dataclass_fields__)  # type: ignore[attr-defined]
    return cls(*[tuple(value) if type(value) is list else value for value in values])


@cache
def _classes(game: BaseGame) -> tuple[type[Any], dict[str, type[Event]]]:
    """Its table, and every event by kind. Where two games use one name, its own comes last."""
    if game.edition:
        return Observed, {"moved": Moved, "rolled": Rolled}
    events = [Event]
    for event in events:
        events += event.__subclasses__()
    # A dataclass with slots leaves its first draft among the subclasses.
    events = [e for e in events if e.__module__ != Moved.__module__]
    events = [e for e in events if getattr(sys.modules.get(e.__module__), e.__name__, None) is e]
    home = type(game).__module__.partition(".")[0]
    events.sort(
        key=lambda e: (e.__module__.partition(".")[0] == home, e.__module__ == Event.__module__)
    )
    return type(game.setup().start().table()), {_kind(e.__name__): e for e in events}
