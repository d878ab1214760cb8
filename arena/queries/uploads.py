"""How an upload has fared, and which of an owner's uploads counts for marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sqlite_utils import Database

from arena.protocol.errors import Reason, Refusal
from arena.queries.lookups import find_own_bot
from arena.queries.reader import Reader
from arena.storage.accounts import deadlines, registry, rests, roster, uploads
from arena.storage.accounts.registry import BotState, Version
from engine.text import listed, quote


class UploadState(Enum):
    UNTRIED = auto()
    FAILED = auto()
    PASSED = auto()


@dataclass(frozen=True)
class UploadReport:
    """`GetUploadResponse` in uploads.proto."""

    version: int
    file_name: str
    size: int
    time: float
    state: UploadState
    problem: str
    file_hash: str
    build_output: str
    made_by: str


def find_upload(reader: Reader, pool: str, name: str, number: int) -> Version:
    """Of a bot that the viewer manages. With no number, the latest, or else the newest."""
    bot = find_own_bot(reader, pool, name)
    kept = {version.number: version for version in _uploads(reader.db, "b.id = ?", bot.bot_id)}
    latest = registry.latest_version(reader.db, bot.bot_id).number
    if found := kept.get(number or (latest if latest in kept else max(kept, default=0))):
        return found
    which = f" as version {number}" if number else ""
    raise Refusal(Reason.NOT_FOUND, f"nothing has been uploaded for {quote(bot.bot)}{which}")


def report(db: Database, version: Version) -> UploadReport:
    build = uploads.build_of(db, version.id) or uploads.Build("", "", "")
    problem = build.problem or rests.get(db, version.pool, rests.Scope.TRIAL, version.id).cause
    state = UploadState.FAILED if problem else UploadState.UNTRIED
    if version.passed_trial:
        state, problem = UploadState.PASSED, build.problem
    name, size = uploads.name_and_size(db, version.id)
    return UploadReport(
        version.number,
        name,
        size,
        version.created_at,
        state,
        problem,
        build.file_hash,
        build.output,
        roster.maker_of(db, version),
    )


def awaiting_trial(db: Database, pool: str) -> list[Version]:
    """The uploads that will take over from another version, if they pass."""
    found = _uploads(db, "b.pool = ? and b.state != 'retired' and v.id = b.next_version_id", pool)
    return [version for version in found if report(db, version).state is UploadState.UNTRIED]


@dataclass(frozen=True)
class Counted:
    """What an owner has handed in: a version, or a doubt, or neither."""

    bots: Sequence[str] = ()
    bot: str = ""
    version: int = 0
    doubt: str = ""
    notes: tuple[str, ...] = ()


def counted_upload(db: Database, pool: str, owner_id: int) -> Counted:
    kept = _uploads(db, "b.pool = ? and b.owner_id = ?", pool, owner_id)
    if not kept:
        return Counted()
    in_use = {v.bot_id: v.bot for v in kept if v.state is not BotState.RETIRED}
    if kept[0].owner.banned:
        counted = Counted(doubt="The owner is banned.")
    elif not in_use:
        counted = Counted(doubt="Every bot that they uploaded is retired.")
    elif len(in_use) > 1:
        counted = Counted(doubt=f"They uploaded {listed(map(quote, in_use.values()), 'and')}.")
    else:
        counted = _of_bot(db, [version for version in kept if version.bot_id in in_use])
    return replace(counted, bots=list(dict.fromkeys(version.bot for version in kept)))


def _of_bot(db: Database, kept: Sequence[Version]) -> Counted:
    """As on the ladder: the version last chosen, unless it has failed and another has passed."""
    latest = registry.latest_version(db, kept[0].bot_id)
    current, name = registry.current_version(db, latest.bot_id), quote(latest.bot)
    if not (latest.uploaded and current.uploaded):
        own = current if latest.uploaded else latest
        return Counted(doubt=f"Version {own.number} of {name} is not an upload.")
    # Any of these might have taken the place of the last to pass, had it been tried.
    since = max((version.number for version in kept if version.passed_trial), default=0)
    untried = [v for v in kept if v.number > since and report(db, v).state is UploadState.UNTRIED]
    if untried and (latest.is_next or report(db, latest).state is UploadState.FAILED):
        return Counted(doubt=f"Version {untried[-1].number} of {name} has not had its trial.")
    notes = [f"It is version {current.number} of {name}."]
    if maker := roster.maker_of(db, current):
        notes.append(f"{quote(maker)} uploaded it.")
    if latest.is_next:
        notes.append(f"Version {latest.number} failed its build or its trial.")
    if current.created_at > deadlines.in_force(db, current.owner).get(current.pool, float("inf")):
        notes.append("The arena took it, but its deadline has since been set earlier than that.")
    return Counted((), current.bot, current.number, notes=tuple(notes))


def _uploads(db: Database, where: str, *values: object) -> list[Version]:
    """Oldest first. An erased owner's versions have none."""
    is_kept = "exists (select 1 from uploads where version_id = v.id)"
    return registry.versions_where(db, f"{where} and {is_kept}", *values)
