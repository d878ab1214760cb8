"""How an upload has fared, and which of an owner's uploads counts for marks."""

from collections.abc import Sequence

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.queries.lookups import find_own_bot
from arena.queries.reader import Reader
from arena.storage.accounts import deadlines, registry, rests, roster, uploads
from arena.storage.accounts.registry import Version
from arena.storage.ratings.snapshots import Held, Snapshot, held_by
from arena.v1 import uploads_pb2 as pb
from engine.text import listed, quote


def find_upload(reader: Reader, pool: str, name: str, number: int) -> Version:
    """Of a bot that the viewer manages. With no number, the latest, or else the newest."""
    bot = find_own_bot(reader, pool, name)
    kept = {version.number: version for version in _uploads(reader.db, "b.id = ?", bot.bot_id)}
    latest = registry.latest_version(reader.db, bot.bot_id).number
    if found := kept.get(number or (latest if latest in kept else max(kept, default=0))):
        return found
    which = f" as version {number}" if number else ""
    raise Refusal(
        Reason.NOT_FOUND, f"nothing has been uploaded for {quote(bot.bot)}{which}, or it is pruned"
    )


def report(db: Database, version: Version) -> pb.GetUploadResponse:
    build = uploads.build_of(db, version.id) or uploads.Build("", "", "")
    problem = build.problem or rests.get(db, version.pool, rests.Scope.TRIAL, version.id).cause
    state = pb.UPLOAD_STATE_FAILED if problem else pb.UPLOAD_STATE_UNTRIED
    if version.passed_trial:
        state, problem = pb.UPLOAD_STATE_PASSED, build.problem
    name, size = uploads.name_and_size(db, version.id)
    return pb.GetUploadResponse(
        version=version.number,
        file_name=name,
        size=size,
        time=version.created_at,
        state=state,
        problem=problem,
        file_hash=build.file_hash,
        build_output=build.output,
        made_by=roster.maker_of(db, version),
    )


def awaiting_trial(db: Database, pool: str) -> list[Version]:
    """The uploads that will take over from another version, if they pass."""
    found = _uploads(db, "b.pool = ? and b.state != 'retired' and v.id = b.next_version_id", pool)
    return [each for each in found if report(db, each).state == pb.UPLOAD_STATE_UNTRIED]


def counted_upload(
    db: Database, pool: str, owner_id: int, snapshot: Snapshot | None = None
) -> pb.HandIn:
    """Now, or at a snapshot. A ban counts as it stands now, and so does a trial that has ended."""
    held = held_by(db, pool, owner_id, snapshot)
    kept = {bot: _uploads(db, "b.id = ? and v.id <= ?", bot.bot_id, bot.newest) for bot in held}
    names = {bot: versions[0].bot for bot, versions in kept.items() if versions}
    in_use = [bot for bot in names if not bot.retired]
    if not names:
        own = (registry.get_version(db, bot.latest_id) for bot in held if not bot.retired)
        hosted = [quote(v.bot) for v in own if not (v.uploaded or v.owner.banned)]
        doubt = f"They host {listed(hosted, 'and')}, so the arena has no code to mark."
        return pb.HandIn(doubt=doubt if hosted else "")
    if registry.get_version(db, held[0].version_id).owner.banned:
        counted = pb.HandIn(doubt="The owner is banned.")
    elif not in_use:
        counted = pb.HandIn(doubt="Every bot that they uploaded is retired.")
    elif len(in_use) > 1:
        uploaded = listed([quote(names[bot]) for bot in in_use], "and")
        counted = pb.HandIn(doubt=f"They uploaded {uploaded}.")
    else:
        counted = _of_bot(db, in_use[0], kept[in_use[0]])
    counted.bots.extend(names.values())
    return counted


def had_upload(db: Database, pool: str, owner_id: int, snapshot: Snapshot | None) -> bool:
    in_use = (bot for bot in held_by(db, pool, owner_id, snapshot) if not bot.retired)
    return any(registry.get_version(db, bot.latest_id).uploaded for bot in in_use)


def _of_bot(db: Database, held: Held, kept: Sequence[Version]) -> pb.HandIn:
    """As on the ladder: the version last chosen, unless it has failed and another has passed."""
    latest = registry.get_version(db, held.latest_id)
    current = latest if latest.passed_trial else registry.get_version(db, held.version_id)
    if current.uploaded and current not in kept:  # it was pruned while the bot was retired
        current = latest
    name, is_next = quote(latest.bot), latest.id != current.id
    if not (latest.uploaded and current.uploaded):
        own = current if latest.uploaded else latest
        return pb.HandIn(doubt=f"Version {own.number} of {name} is not an upload.")
    # Any of these might have taken the place of the last to pass, had it been tried.
    since = max((version.number for version in kept if version.passed_trial), default=0)
    later = (version for version in kept if version.number > since)
    untried = [each for each in later if report(db, each).state == pb.UPLOAD_STATE_UNTRIED]
    if untried and (is_next or report(db, latest).state == pb.UPLOAD_STATE_FAILED):
        return pb.HandIn(doubt=f"Version {untried[-1].number} of {name} has not had its trial.")
    notes = [f"It is version {current.number} of {name}."]
    if maker := roster.maker_of(db, current):
        notes.append(f"{quote(maker)} uploaded it.")
    if is_next:
        notes.append(f"Version {latest.number} failed its build or its trial.")
    if current.created_at > deadlines.in_force(db, current.owner).get(current.pool, float("inf")):
        notes.append("The arena took it, but its deadline has since been set earlier than that.")
    return pb.HandIn(bot=current.bot, version=current.number, notes=notes)


def _uploads(db: Database, where: str, *values: object) -> list[Version]:
    """Oldest first. An erased owner's versions have none, nor have pruned ones."""
    is_kept = "exists (select 1 from uploads where version_id = v.id)"
    return registry.versions_where(db, f"{where} and {is_kept}", *values)
