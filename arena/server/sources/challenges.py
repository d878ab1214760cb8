"""An unrated match that an owner asks for, against bots of the owner's choosing."""

import random
from collections.abc import Sequence

from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.rate_limits import too_soon
from arena.referee.results import MatchRecord
from arena.server.app import Arena
from arena.server.matches.absence import AbsenceTimeout
from arena.server.matches.participants import MatchRequest, Player
from arena.server.matches.scheduler import LENT_SHARE, lendable_from
from arena.server.tasks import steady_time
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind, BotState, Version
from arena.storage.matches.match_log import Purpose
from engine.text import counted, quote

PATIENCE = 5.0
"""Seconds that a bot which drops out, or is not ready, is waited for."""
LONGEST_QUEUE = 60.0
"""Seconds that a challenge may have to wait for a bot that has lent its share of time."""


def challenger(arena: Arena, bot_id: int) -> Version:
    """The version that plays a bot's own challenges."""
    current = registry.current_version(arena.store.reader, bot_id)
    is_here = arena.lobby.player(current.id).present
    return current if is_here else registry.latest_version(arena.store.reader, bot_id)


async def play_challenge(arena: Arena, own: Version, opponents: Sequence[str]) -> MatchRecord:
    """Play it once all are free. House bots, or else the stand-in, fill the seats left over."""
    pool = arena.config.pool(own.pool)
    seats = pool.terms.setup.players
    if len(opponents) >= seats:
        most = counted(seats - 1, "opponent")
        raise Refusal(Reason.BAD_REQUEST, f"a table in {pool.name} has room for {most}")
    if arena.open_matches.closed:
        raise Refusal(Reason.UNAVAILABLE, arena.open_matches.closed)
    chosen = [own, *(_opponent(arena, own, name) for name in opponents)]
    players = [arena.lobby.player(version.id) for version in chosen]
    for player in players:
        name = quote(player.version.bot)
        if players.count(player) > 1:
            raise Refusal(Reason.BAD_REQUEST, f"{name} is named twice, and can take only one seat")
        if not player.present:
            raise Refusal(Reason.WRONG_STATE, f"{name} is not online and taking matches")
        wait = lendable_from(player) - arena.open_matches.now()
        if wait > LONGEST_QUEUE and player.version.owner.id != own.owner.id:
            raise too_soon(f"{LENT_SHARE:.0%} of the time of {name} for others' challenges", wait)
    participants = [*players, *_house_bots(arena, pool.name, players), *[None] * seats][:seats]
    request = MatchRequest(
        pool.name, pool.terms, tuple(participants), Purpose.FRIENDLY, asked_by=own.owner.id
    )
    with arena.quotas.open_challenges.hold(own.owner.id):
        arena.quotas.challenges.take(own.owner.id, steady_time())
        record = await arena.scheduler.play(request, AbsenceTimeout(PATIENCE))
    if record.void_reason:
        raise Refusal(Reason.WRONG_STATE, f"match {record.id} is void: {record.void_reason}")
    return record


def _opponent(arena: Arena, own: Version, name: str) -> Version:
    version = registry.find_bot(arena.store.reader, own.pool, name)
    if not version or version.kind is BotKind.LOCAL:
        raise Refusal(Reason.NOT_FOUND, f"there is no bot named {quote(name)} in {own.pool}")
    if version.owner.id != own.owner.id:
        if version.state is not BotState.ACTIVE:
            raise Refusal(Reason.WRONG_STATE, f"{quote(version.bot)} is {version.state}")
        if not version.passed_trial:
            raise Refusal(Reason.WRONG_STATE, f"{quote(version.bot)} has yet to pass its trial")
    return version


def _house_bots(arena: Arena, pool: str, seated: Sequence[Player]) -> list[Player]:
    spare = [
        player
        for player in arena.lobby.online[pool].values()
        if player.version.kind is BotKind.HOUSE
        and player.version.state is BotState.ACTIVE
        and player.present
        and player not in seated
    ]
    return random.sample(spare, len(spare))
