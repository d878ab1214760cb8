"""The server's log of comings, goings and results, and its form as JSON lines."""

import json
import logging
from datetime import UTC, datetime

from arena.competition.ratings.rater import Rating
from arena.server.app import Arena
from arena.server.matches.participants import OpenMatch, Player
from arena.server.tasks import log


class EventLog:
    """Logs each bot that comes or goes and, at the debug level, each match that ends."""

    def __init__(self, arena: Arena) -> None:
        self._online: set[Player] = set()
        arena.lobby.on_change.append(self._player_changed)
        arena.open_matches.on_result.append(self._match_ended)

    def _player_changed(self, player: Player) -> None:
        if bool(player.transport) == (player in self._online):
            return
        self._online ^= {player}
        version, event = player.version, "connected" if player.transport else "disconnected"
        fields = {"bot": version.bot, "version": version.number, "pool": version.pool}
        text = "%(bot)s (version %(version)d, %(pool)s) " + event
        log.info(text, fields, extra={"fields": {"event": event, **fields}})

    def _match_ended(self, table: OpenMatch, changed: dict[int, Rating]) -> None:
        record = table.record.result()
        fields = {
            "event": "match",
            "id": record.id,
            "pool": record.pool,
            "purpose": table.request.purpose,
            "void_reason": record.void_reason,
            "bots": [entrant.bot for entrant in record.entrants],
            "places": [entrant.place for entrant in record.entrants],
        }
        log.debug("match %s is over", record.id, extra={"fields": fields})


class JsonLines(logging.Formatter):
    """One object a line, whatever the message or a traceback holds."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_as_json() -> None:
    """Send the whole log, matches too, to standard error as JSON lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("arena").setLevel(logging.DEBUG)
