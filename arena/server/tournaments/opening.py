"""A tournament's start: who qualifies, who is left out, the seeds and the draw."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlite_utils import Database

from arena.competition.formats import Competitor, Preview, Seeding, preview, withdraw
from arena.competition.names import name_key
from arena.server.tournaments import entry_rules
from arena.storage import tournaments
from arena.storage.accounts import registry
from arena.storage.accounts.registry import BotKind, Version
from arena.storage.ratings.leaderboard import Row, leaderboard
from arena.storage.tournaments import Stored
from engine import InputError
from engine.text import counted, listed, printable, quote

_NAMES_LIMIT = 1_000


@dataclass(frozen=True)
class OpeningDraw:
    qualifiers: Sequence[Version]
    left_out: Sequence[str]
    ranks: Mapping[str, int]
    """On the leaderboard, by bot."""
    foreseen: Preview
    note: str


def draw(db: Database, id: int, house_bots: Collection[str]) -> OpeningDraw:
    """Raises `InputError` if it cannot start. Writes nothing."""
    stored = tournaments.load(db, id)
    tournament, left_out = stored.tournament, []
    if gone := [quote(bot) for bot, m in stored.members.items() if m.opponent and m.is_gone]:
        raise InputError(
            f"an opponent is retired, or its owner is banned: {_names(gone)}; bring it back, or"
            " make the tournament again with another"
        )
    for bot in sorted(tournament.active):
        if stored.members[bot].is_gone:
            tournament = withdraw(tournament, bot)
            left_out.append(bot)
    plans = [tournament.plan, *(stage.plan for stage in tournament.plan.stages)]
    by_rating = any(plan.seeding is Seeding.RATING for plan in plans)
    board = (
        leaderboard(db, stored.summary.pool) if by_rating or stored.summary.settings.qualify else []
    )
    qualifiers, notes = _qualifiers(db, stored, board, house_bots)
    if left_out:
        names = _names(map(quote, left_out))
        notes.append(f"Left out, being retired or a banned owner's: {names}.")
    ranks = _ranks(board)
    added = (
        Competitor(version.bot, entry_rules.owner_of(version), listed=number)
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


def start(db: Database, id: int, made: OpeningDraw) -> None:
    for bot in made.left_out:
        reason = "retired, or its owner is banned"
        entry_rules.withdraw(db, tournaments.load(db, id), bot, None, reason)
    for version in made.qualifiers:
        tournaments.add_member(db, id, version, entry_rules.owner_of(version))
    for bot, member in tournaments.load(db, id).members.items():
        if bot in made.ranks:
            tournaments.set_rank(db, id, member.version, made.ranks[bot])
    tournaments.start(db, id, made.foreseen.fixtures, made.foreseen.matches, made.note)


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
        owner = entry_rules.owner_of(version)
        is_house = version.kind is BotKind.HOUSE and name_key(row.bot) in house_bots
        if owner is None and not (is_house and rule.house):
            passed_over.append(f"{quote(row.bot)} ({'a house bot' if is_house else 'not running'})")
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
