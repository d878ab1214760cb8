"""The one answer to an author's question: why is my bot not playing?"""

import time
from dataclasses import dataclass, replace
from math import inf

from arena.queries.uploads import report
from arena.referee.causes import WEBHOOK
from arena.server.app import Arena
from arena.server.matches.participants import Player
from arena.storage.accounts import registry, rests
from arena.storage.accounts.registry import BotState
from arena.storage.accounts.rests import Scope
from arena.storage.matches import incidents
from arena.v1 import accounts_pb2 as pb
from engine.text import counted

_MEND = "Its own output has the details. Mend it, and start it again."


@dataclass(frozen=True)
class Status:
    """The status fields of `OwnBot` in accounts.proto."""

    kind: pb.BotStatus.ValueType
    detail: str
    ends_at: float | None = None

    def adding(self, sentence: str) -> "Status":
        return replace(self, detail=f"{self.detail} {sentence}")


def status_of(arena: Arena, bot_id: int) -> Status:
    """A bot has two versions to speak of while its latest has yet to pass its trial."""
    current = arena.lobby.player(registry.current_version(arena.store.reader, bot_id).id)
    latest = arena.lobby.player(registry.latest_version(arena.store.reader, bot_id).id)
    if current.version.state is BotState.RETIRED:
        return Status(pb.BOT_STATUS_RETIRED, "It plays no more, unless you resume it.")
    if current.version.pool not in arena.config.all_pools:
        return Status(pb.BOT_STATUS_LADDER_STOPPED, "Its pool is closed. Submit it to another.")
    if latest is current:
        return _of_version(arena, current)
    old, new = current.version.number, latest.version.number
    if latest.version.endpoint and latest.version.endpoint == current.version.endpoint:
        return _of_version(arena, latest).adding(
            f"Version {old} has the same endpoint, so it goes offline when version {new} takes that"
            f" over. It keeps its place until version {new} has passed its trial."
        )
    if latest.transport or latest.version.uploaded or not current.transport:
        meanwhile = "plays on" if current.transport else "keeps its place"
        return _of_version(arena, latest).adding(
            f"Version {old} {meanwhile} until version {new} has passed its trial."
        )
    return _of_version(arena, current).adding(
        f"That is version {old}. Start version {new}, and it takes over once it passes its trial."
    )


def _of_version(arena: Arena, player: Player) -> Status:
    version = player.version
    if any(table.match.deal for table, _ in player.seats.values()) and player.transport:
        if not version.passed_trial:
            return Status(pb.BOT_STATUS_ON_TRIAL, "It is playing a short match, with no rating.")
        return Status(pb.BOT_STATUS_PLAYING, f"It is in {counted(len(player.seats), 'match')}.")
    if objection := arena.lobby.for_uploads_only(version):
        return Status(pb.BOT_STATUS_OFFLINE, f"It cannot play: {objection.message}.")
    if version.uploaded and (problem := report(arena.store.reader, version).problem):
        detail = f"Version {version.number} cannot play. {problem} Mend it, and upload it again."
        return Status(pb.BOT_STATUS_FAILING_TO_START, detail)
    if version.state is BotState.PAUSED and version.passed_trial:
        then = "" if player.transport or version.uploaded else ", and start it"
        return Status(pb.BOT_STATUS_PAUSED, f"To put it back on the ladder, resume it{then}.")
    if version.uploaded and not player.present:
        return Status(pb.BOT_STATUS_OFFLINE, f"Version {version.number} is waiting for a runner.")
    if not player.transport:
        return Status(pb.BOT_STATUS_OFFLINE, _why_offline(player))
    if not player.present:
        why = "It has asked for 0 matches at once, as a bot does when it stops. Start it again."
        return Status(pb.BOT_STATUS_TAKING_NO_MATCHES, why)
    status = _on_ladder(arena, player) if version.passed_trial else _on_trial(arena, player)
    if error := incidents.start_failure(arena.store.reader, version):
        waits = status.kind in (pb.BOT_STATUS_RESTING, pb.BOT_STATUS_ON_TRIAL)
        mend = "Its log has the details." if version.uploaded else _MEND
        detail = error if WEBHOOK in error else f"{error} {mend}"
        return Status(pb.BOT_STATUS_FAILING_TO_START, detail, status.ends_at if waits else None)
    return status


def _why_offline(player: Player) -> str:
    version = player.version
    if version.endpoint:
        return f"Start version {version.number} at {version.endpoint}, where the arena calls it."
    cause = f"It was cut off ({player.cut_off}). " if player.cut_off else ""
    return f"{cause}Start version {version.number} with `arena run`."


def _on_trial(arena: Arena, player: Player) -> Status:
    rest = rests.get(arena.store.reader, player.version.pool, Scope.TRIAL, player.version.id)
    if rest.until <= time.time():
        return Status(pb.BOT_STATUS_ON_TRIAL, "It must get through a short match with no forfeit.")
    advice = "Mend it and start it again, or submit a new version."
    why = f"Its last trial failed. {rest.cause} {advice}"
    return Status(pb.BOT_STATUS_ON_TRIAL, why, rest.until)


def _on_ladder(arena: Arena, player: Player) -> Status:
    stay = "" if player.version.uploaded else " Leave it running."
    if player.tournaments_due or player.due:
        what = "a tournament" if player.tournaments_due else "a challenge"
        return Status(pb.BOT_STATUS_RESERVED, f"It is kept free for {what}.{stay}")
    if why := arena.ladder.stopped:
        return Status(pb.BOT_STATUS_LADDER_STOPPED, f"No match starts: {why}.{stay}")
    (rest, due_at), now = arena.ladder.outlook(player), time.time()
    if rest.until > now:
        advice = " The rest doubles each time, so mend that." if rest.seconds else stay
        return Status(pb.BOT_STATUS_RESTING, f"{rest.cause}{advice}", rest.until)
    pool = arena.config.pool(player.version.pool)
    online = [other for other in arena.lobby.online[pool.name].values() if other.present]
    owners = {other.version.owner.id for other in online if other.version.plays_on_ladder}
    if (missing := pool.terms.setup.players - len(owners)) > 0:
        why = f"A table needs the bots of {counted(missing, 'more owner')}.{stay}"
        return Status(pb.BOT_STATUS_WAITING_FOR_OPPONENTS, why)
    if now < due_at < inf:  # a house bot is never due: it only fills tables
        why = f"It has had its turn, but may be called earlier to fill a table.{stay}"
        return Status(pb.BOT_STATUS_NOT_DUE, why, due_at)
    why = f"The other bots are busy or resting, or it has met them too often.{stay}"
    return Status(pb.BOT_STATUS_WAITING_FOR_OPPONENTS, why)
