"""Adds a version, whether its author hosts it or uploads it."""

import time
from collections.abc import Callable

from sqlite_utils import Database

from arena.competition.names import check_name, name_key
from arena.protocol.errors import Reason, Refusal
from arena.queries.reader import Caller
from arena.server.app import Arena
from arena.settings.samples import sample_names
from arena.storage import audit_log
from arena.storage.accounts import deadlines, registry, staff, teams, uploads
from arena.storage.accounts.registry import Version
from arena.storage.accounts.uploads import Upload
from arena.storage.rows import rolled_back
from arena.v1 import accounts_pb2 as pb
from engine.text import quote

DESCRIPTION_LIMIT = 500


async def submit(
    arena: Arena,
    caller: Caller,
    request: pb.SubmitRequest,
    read_upload: Callable[[], Upload] | None = None,
    dry_run: bool = False,
) -> pb.SubmitResponse:
    """`read_upload` is called off the event loop. A `dry_run` only refuses what would be."""
    assert caller.owner and caller.member
    owner, member, arrived = caller.owner, caller.member, time.time()
    pool, name = arena.config.pool(request.pool), check_name(request.bot, "bot name")
    if name_key(name) in {*sample_names(), "stand-in"}:
        raise Refusal(Reason.NAME_TAKEN, f"the house keeps the name {quote(name)}; choose another")
    if read_upload and request.endpoint:
        raise Refusal(Reason.BAD_REQUEST, "a version has an upload or an endpoint, not both")
    endpoint = await arena.dialer.vet(request.endpoint) if request.endpoint else None
    description = description_of(request)

    def add(db: Database) -> tuple[Version, str]:
        with rolled_back(db, when=dry_run):
            check_is_member(db, caller)
            arena.quotas.check_submissions(db, owner.id)
            upload = read_upload and read_upload()
            entry = owner.id, pool.name, name, endpoint, description, upload
            added = registry.submit(db, arena.rater, *entry, arrived, member.id)
            check_is_taken(arena, db, added[0], arrived)
            arena.quotas.check_bots(db, owner.id)
            log_change(db, caller, "upload" if upload else staff.BOT_TOKEN, added[0])
            if upload:
                arena.quotas.check_upload(db, owner.id, 0)
        return added

    version, token = await arena.store.write(add)
    if dry_run:
        return pb.SubmitResponse()
    arena.lobby.refresh_owner(owner.id)
    current = registry.current_version(arena.store.reader, version.bot_id)
    return pb.SubmitResponse(
        token="" if version.uploaded else token,
        version=version.number,
        pool=pool.name,
        playing_version=current.number if version.is_next else None,
        owner=member.name,
    )


def check_is_member(db: Database, caller: Caller) -> None:
    """In each transaction that makes a token: the caller may have been moved meanwhile."""
    assert caller.owner and caller.member
    if teams.owner_for(db, caller.member).id != caller.owner.id:
        raise Refusal(Reason.WRONG_STATE, "your team has just changed; see `arena bots`")


def log_change(db: Database, caller: Caller, act: str, bot: Version, what: str = "") -> None:
    """Log a change to a bot, if it is or may be the staff's."""
    what = what or f"version {bot.number}"
    if caller.seen_by:
        what += f", with a token that {quote(caller.seen_by)} has seen"
    if caller.seen_by or caller.is_organiser:
        audit_log.record(db, act, f"{bot.bot} in {bot.pool}", what)


def check_is_taken(arena: Arena, db: Database, version: Version, asked_at: float) -> None:
    """In each transaction that adds a version or brings one back: whether its pool takes it."""
    deadline = deadlines.in_force(db, version.owner).get(version.pool)
    if deadline and asked_at > deadline:
        raise Refusal(
            Reason.WRONG_STATE,
            f"the deadline for {version.pool} was {deadlines.in_words(deadline)}, so no version is"
            " added or brought back; the staff can give an extension",
        )
    if objection := arena.lobby.for_uploads_only(version):
        raise objection
    if version.uploaded and not uploads.is_kept(db, version.id):
        raise Refusal(Reason.WRONG_STATE, "the code of that version is pruned; upload a new one")


def description_of(request: pb.SubmitRequest | pb.UpdateBotRequest) -> str | None:
    if not request.HasField("description"):
        return None
    if len(request.description) > DESCRIPTION_LIMIT:
        why = f"the description is too long; the limit is {DESCRIPTION_LIMIT} characters"
        raise Refusal(Reason.BAD_REQUEST, why)
    return " ".join(request.description.split())
