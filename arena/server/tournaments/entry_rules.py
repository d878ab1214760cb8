"""Who may enter and leave a tournament, and who qualifies or is left out at its start.

Each function runs inside one transaction.
"""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlite_utils import Database

from arena.competition.formats import progress
from arena.competition.formats.plan import Competitor, Seeding
from arena.competition.formats.previews import Preview, preview
from arena.competition.names import check_name, name_key
from arena.competition.ratings.rater import Rater
from arena.protocol.errors import Reason, Refusal
from arena.queries.uploads import awaiting_trial
from arena.server.sources.house_list import house_keys
from arena.settings.config import Config
from arena.settings.drafts import Draft
from arena.settings.tournament_file import TournamentSettings
from arena.storage import audit_log, tournaments
from arena.storage.accounts import registry
from arena.storage.accounts.owners import NameTaken, Owner
from arena.storage.accounts.registry import BotKind, BotState, Version
from arena.storage.ratings.leaderboard import Row, leaderboard
from arena.storage.rows import rolled_back
from arena.storage.tournaments import Member, Stored, TournamentSummary
from engine import InputError
from engine.text import counted, listed, printable, quote

SOURCE_LIMIT = 2_100
_JUST_GONE = 60
_NAMES_LIMIT = 1_000
_GONE, _NO_UPLOAD = "retired or a banned owner's", "hosted by its author"


@dataclass(frozen=True)
class EntryRules:
    config: Config
    rater: Rater
    sources: Mapping[str, str] = field(default_factory=dict)
    """What the caller would start each of its local entrants from, by `name_key`."""

    def create(self, db: Database, draft: Draft) -> int:
        settings = draft.settings
        if tournaments.find(db, settings.name, as_organiser=True):
            why = f"a tournament named {quote(settings.name)} exists"
            raise NameTaken(f"{why}; choose another name")
        _check_start_time(settings)
        id = tournaments.create(db, draft)
        owners: dict[str, str] = {}
        for entry in settings.entries:
            version = self._version(db, draft.pool, entry.bot)
            _check_is_taken(settings, version)
            owner = _spelled(version.label(entry.owner), owners)
            tournaments.add_member(db, id, version, owner, opponent=entry in settings.all_opponents)
        audit_log.record(db, "create tournament", settings.name)
        return id

    def rehearse(self, db: Database, draft: Draft, must_be_new: bool) -> None:
        """Refuse what `create`, or `carry_on` if it exists, would refuse, and store nothing."""
        with rolled_back(db):
            name = draft.settings.name
            if old := not must_be_new and tournaments.find(db, name, as_organiser=True):
                self.carry_on(db, tournaments.load(db, old.id), draft.settings)
            stored = tournaments.load(db, old.id if old else self.create(db, draft))
            if not stored.summary.state.ended:
                self.tokens(db, stored)

    def carry_on(self, db: Database, stored: Stored, settings: TournamentSettings) -> None:
        """Check that the settings are the tournament's own, and admit any new entrants."""
        old, new = dict(stored.summary.settings), dict(settings)
        if changed := [
            key for key in old if key not in ("name", "entrants") and old[key] != new[key]
        ]:
            raise NameTaken(
                f"a tournament named {quote(stored.summary.name)} exists, and differs in its"
                f" {listed(changed, 'and')}; change that back, or give this one another name"
            )
        known = {name_key(bot) for bot in stored.members}
        for entry in settings.entrants:
            if name_key(entry.bot) not in known:
                stored = tournaments.load(db, stored.summary.id)
                self.admit(db, stored, entry.bot, "added to the file", entry.owner)

    def admit(
        self, db: Database, stored: Stored, bot: str, reason: str, owner: str | None = None
    ) -> None:
        summary, old = stored.summary, stored.member(bot)
        if summary.state.ended:
            raise wrong_state(summary, f"so it cannot admit {quote(bot)}")
        if old and old.withdrawn and summary.started_at is None:
            tournaments.remove_member(db, summary.id, old.version)
            stored = tournaments.load(db, summary.id)
        self._add(db, stored, self._version(db, summary.pool, bot), owner)
        audit_log.record(db, "admit", f"{bot} to {summary.name}", reason)

    def sign_up(self, db: Database, stored: Stored, owner: Owner, bot: str) -> None:
        summary = stored.summary
        _check_sign_up_is_open(summary)
        version = self._version(db, summary.pool, bot)
        _check_owner(version, owner)
        for member in stored.members.values():
            if member.version.owner.id == owner.id:
                advice = "ask the organiser" if member.withdrawn else "withdraw it to enter another"
                why = f"you have entered {quote(member.bot)}, and an owner has one entry; {advice}"
                raise Refusal(Reason.LIMIT_REACHED, why)
        self._add(db, stored, version)

    def tokens(self, db: Database, stored: Stored) -> dict[str, str]:
        """A fresh token for each member that the caller has to start."""
        summary, tokens = stored.summary, {}
        for member in self.to_start(stored.members.values()):
            source = self.sources[name_key(member.bot)]
            if summary.started_at is None:
                version = self._version(db, summary.pool, member.bot)
                tournaments.pin_member(db, summary.id, version)
            elif member.is_started_by(source):
                version = member.version
                registry.set_kind(db, version.bot_id, BotKind.LOCAL)
            else:
                raise Refusal(
                    Reason.WRONG_STATE,
                    f"{quote(member.bot)} has changed since the tournament started, when it was"
                    f" {printable(member.version.source or '', 300)}; put it back, or withdraw it",
                )
            tokens[member.bot] = registry.replace_version_token(db, version.id)
        return tokens

    def to_start(self, members: Iterable[Member]) -> list[Member]:
        """Those that neither an author nor the house runs. The caller must have them all."""
        own = [
            member
            for member in members
            if not member.withdrawn
            and member.version.kind is not BotKind.SUBMITTED
            and not self._house_runs(member.version)
        ]
        for member in own:
            if name_key(member.bot) not in self.sources:
                raise InputError(
                    f"{quote(member.bot)} is a local entrant of this tournament, but the file has"
                    " no run for it; put that back, or withdraw it"
                )
        return own

    def _add(
        self, db: Database, stored: Stored, version: Version, named: str | None = None
    ) -> None:
        _check_is_taken(stored.summary.settings, version)
        owners = {name_key(owner): owner for owner in stored.tournament.owners.values()}
        owner = _spelled(version.label(named), owners)
        progress.admit(stored.tournament, Competitor(version.bot, owner))
        tournaments.add_member(db, stored.summary.id, version, owner)

    def _version(self, db: Database, pool: str, name: str) -> Version:
        """The bot that a name means. A local entrant is entered in the pool first."""
        name = check_name(name, "bot name")
        found, source = registry.find_bot(db, pool, name), self.sources.get(name_key(name))
        if found and self._house_runs(found):
            if source not in (None, found.source):
                raise NameTaken(f"the house keeps the name {quote(name)}; choose another")
            return found
        if source is not None:
            if len(source) > SOURCE_LIMIT:
                raise InputError(f"{quote(name)}: its run is over {SOURCE_LIMIT:,} characters")
            if found and found.source == source and found.kind is BotKind.LOCAL:
                return found  # another tournament may be playing it, so its token must last
            return registry.enter_own(db, self.rater, pool, name, BotKind.LOCAL, source)[0]
        if found is None or found.kind is not BotKind.SUBMITTED:
            why = f"no bot named {quote(name)} has been submitted to {pool}"
            raise Refusal(Reason.NOT_FOUND, f"{why}; check its name, or submit it first")
        if found.state is BotState.RETIRED or found.owner.banned:
            raise Refusal(Reason.WRONG_STATE, f"{quote(name)} is retired, or its owner is banned")
        return found

    def _house_runs(self, version: Version) -> bool:
        is_house, pool = version.kind is BotKind.HOUSE, version.pool
        return is_house and name_key(version.bot) in house_keys(self.config).get(pool, ())


def leaver(stored: Stored, bot: str, owner: Owner | None) -> Member:
    """The entrant of that name, if its `owner`, or else the organiser, may withdraw it."""
    summary, member = stored.summary, stored.member(bot)
    if member is None or member.opponent:
        raise Refusal(Reason.NOT_FOUND, f"{quote(bot)} is not an entrant of {quote(summary.name)}")
    if summary.state.ended:
        raise wrong_state(summary, "so its entrants stay as they are")
    if member.withdrawn:
        raise Refusal(Reason.WRONG_STATE, f"{quote(member.bot)} has been withdrawn already")
    if owner:
        _check_owner(member.version, owner)
        _check_sign_up_is_open(summary)
    return member


def withdraw(db: Database, stored: Stored, bot: str, owner: Owner | None, reason: str) -> None:
    summary, member = stored.summary, leaver(stored, bot, owner)
    if owner:
        tournaments.remove_member(db, summary.id, member.version)
    else:
        tournaments.withdraw_member(db, summary.id, member.version)
        before = stored.tournament
        tournaments.apply(db, summary.id, before, progress.withdraw(before, member.bot))
        audit_log.record(db, "withdraw", f"{member.bot} from {summary.name}", reason)


def wrong_state(summary: TournamentSummary, consequence: str) -> Refusal:
    return Refusal(Reason.WRONG_STATE, f"{quote(summary.name)} is {summary.state}, {consequence}")


def _spelled(owner: str | None, spellings: dict[str, str]) -> str | None:
    """As it was first spelled in this tournament."""
    return owner and spellings.setdefault(name_key(owner), owner)


def _check_start_time(settings: TournamentSettings) -> None:
    """A time just gone means now, unless it would close sign-up before it had opened."""
    allowed = 0 if settings.sign_up else _JUST_GONE
    if settings.starts_at and settings.starts_at.timestamp() < time.time() - allowed:
        raise InputError(
            f"starts_at is {settings.starts_at.isoformat(timespec='seconds')}, which has passed;"
            " give a later time, or remove it"
        )


def _check_sign_up_is_open(summary: TournamentSummary) -> None:
    if not summary.sign_up_open:
        why = f"{quote(summary.name)} is not open for sign-up; ask the organiser"
        raise Refusal(Reason.WRONG_STATE, why)


def _is_refused(settings: TournamentSettings, version: Version) -> bool:
    return settings.uploads_only and version.is_self_hosted


def _check_is_taken(settings: TournamentSettings, version: Version) -> None:
    if _is_refused(settings, version):
        why = f"{quote(settings.name)} is for uploaded bots only"
        raise Refusal(Reason.WRONG_STATE, f"{why}, and {quote(version.bot)} is not one")


def _check_owner(version: Version, owner: Owner) -> None:
    if version.owner.id != owner.id:
        raise Refusal(Reason.NOT_ALLOWED, f"{quote(version.bot)} is another owner's bot")


@dataclass(frozen=True)
class OpeningDraw:
    qualifiers: Sequence[Version]
    left_out: Mapping[str, str]
    """Why, by bot."""
    ranks: Mapping[str, int]
    """On the leaderboard, by bot."""
    foreseen: Preview
    note: str


def draw(db: Database, id: int, house_bots: Mapping[str, Collection[str]]) -> OpeningDraw:
    """Raises `InputError` if it cannot start. Writes nothing."""
    stored = tournaments.load(db, id)
    tournament, left_out = stored.tournament, {}
    settings, pool = stored.summary.settings, stored.summary.pool
    if gone := [quote(bot) for bot, m in stored.members.items() if m.opponent and m.is_gone]:
        raise InputError(
            f"an opponent is retired, or its owner is banned: {_names(gone)}; bring it back, or"
            " make the tournament again with another"
        )
    for bot, member in sorted(stored.members.items()):
        to_pin = registry.current_version(db, member.version.bot_id)
        if member.opponent:
            _check_is_taken(settings, to_pin)
        elif bot in tournament.active and member.is_gone:
            left_out[bot] = _GONE
        elif bot in tournament.active and _is_refused(settings, to_pin):
            left_out[bot] = _NO_UPLOAD
    for bot in left_out:
        tournament = progress.withdraw(tournament, bot)
    plans = [tournament.plan, *(stage.plan for stage in tournament.plan.stages)]
    by_rating = any(plan.seeding is Seeding.RATING for plan in plans)
    board = leaderboard(db, pool) if by_rating or settings.qualify else []
    qualifiers, notes = _qualifiers(db, stored, board, house_bots.get(pool, ()))
    for reason in dict.fromkeys(left_out.values()):
        names = _names(quote(bot) for bot in left_out if left_out[bot] == reason)
        notes.append(f"Left out, being {reason}: {names}.")
    playing = {*tournament.active, *(version.bot for version in qualifiers)}
    if untried := [v.bot for v in awaiting_trial(db, pool) if v.bot in playing]:
        names = _names(map(quote, untried))
        notes.append(f"Playing the version before, as an upload has not had its trial: {names}.")
    ranks = _ranks(board)
    added = (
        Competitor(version.bot, version.label(), listed=number)
        for number, version in enumerate(qualifiers, len(stored.members) + 1)
    )
    entrants = [replace(e, rated=ranks.get(e.bot)) for e in (*tournament.entrants, *added)]
    if by_rating and (unrated := [e.bot for e in entrants if not (e.rated or e.withdrawn)]):
        notes.append(f"Seeded last and by lot, having no rating: {_names(map(quote, unrated))}.")
    try:
        foreseen = preview(tournament.plan, entrants)
    except InputError as error:
        raise InputError(" ".join([f"{error}.", *notes]).rstrip(".")) from None
    return OpeningDraw(qualifiers, left_out, ranks, foreseen, " ".join(notes))


def store_draw(db: Database, id: int, made: OpeningDraw) -> None:
    for bot, reason in made.left_out.items():
        withdraw(db, tournaments.load(db, id), bot, None, reason)
    for version in made.qualifiers:
        tournaments.add_member(db, id, version, version.label())
    for bot, member in tournaments.load(db, id).members.items():
        if bot in made.ranks:
            tournaments.set_rank(db, id, member.version, made.ranks[bot])
    tournaments.start(db, id, made.foreseen.fixtures, made.foreseen.matches, made.note)
    started = tournaments.load(db, id)
    for member in started.members.values():  # a version may have taken over since the draw
        if not member.withdrawn:
            _check_is_taken(started.summary.settings, member.version)


def _ranks(board: Sequence[Row]) -> dict[str, int]:
    """By rating alone, so that a strong bot cannot get a low seed by staying away."""
    ratings = sorted((row.rating for row in board), reverse=True)
    return {row.bot: ratings.index(row.rating) + 1 for row in board}


def _qualifiers(
    db: Database, stored: Stored, board: Sequence[Row], house_bots: Collection[str]
) -> tuple[list[Version], list[str]]:
    """The top of the leaderboard, less the bots that are in it already, and what to report."""
    if not (rule := stored.summary.settings.qualify):
        return [], []
    found, passed_over = list[Version](), []
    owned = Counter(m.owner for m in stored.members.values() if not (m.withdrawn or m.opponent))
    for row in board:
        if len(found) == rule.ladder:
            break
        version = registry.find_bot(db, stored.summary.pool, row.bot)
        if version is None or row.bot in stored.members:
            continue
        owner = version.label()
        is_house = version.kind is BotKind.HOUSE and name_key(row.bot) in house_bots
        if owner is None and not (is_house and rule.house):
            passed_over.append(f"{quote(row.bot)} ({'a house bot' if is_house else 'not running'})")
        elif _is_refused(stored.summary.settings, version):
            passed_over.append(f"{quote(row.bot)} ({_NO_UPLOAD})")
        elif owner and rule.per_owner and owned[owner] >= rule.per_owner:
            passed_over.append(f"{quote(row.bot)} (per_owner)")
        else:
            found.append(version)
            owned[owner] += 1
    notes = []
    if passed_over:
        notes.append(f"Passed over on the ladder: {_names(passed_over)}.")
    if len(found) < rule.ladder:
        notes.append(f"The ladder gave {counted(len(found), 'bot')} for {rule.ladder:,} places.")
    return found, notes


def _names(bots: Iterable[str]) -> str:
    return printable(listed(bots, "and"), _NAMES_LIMIT)
