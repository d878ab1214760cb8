"""The stored matches, causes and ratings, set against what the bots really did."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from arena.competition.formats.tournament import Result
from arena.competition.ratings.ledger import Ledger, SeasonClosed, VersionAdded
from arena.competition.ratings.rater import Rater, Rating
from arena.referee.results import Entrant, IncidentKind, MatchRecord
from arena.server.matches.participants import Player
from arena.storage.matches import match_log
from arena.storage.ratings import rating_log, rebuilds
from arena.storage.ratings.leaderboard import leaderboard
from arena.storage.tournaments import Stored
from tests.simulation.programs import Deed, Program
from tests.simulation.virtual import EPOCH
from tests.simulation.world import POOL, World

_SLACK = 1.0
"""Seconds between the arena's decision and the moment that it is seen here."""
_OFFLINE = {Deed.DROP, Deed.CUT_OFF}
_DEEDS = {
    IncidentKind.ILLEGAL: {Deed.CHEAT},
    IncidentKind.ERROR: {Deed.CRASH, Deed.FAIL_TO_START},
    IncidentKind.TIMEOUT: {Deed.STALL, Deed.IGNORE_OFFER, *_OFFLINE},  # it may come back too late
    IncidentKind.DISCONNECT: _OFFLINE,
}
_WORDS = {
    "cut off": {Deed.CUT_OFF},
    "connection": {Deed.DROP},
    "quit": {Deed.DROP},
    "failed to start": {Deed.FAIL_TO_START},
    "own code failed": {Deed.CRASH},
    "declined": {Deed.DECLINE, Deed.DECLINE_SLOWLY},
    "did not answer": {Deed.IGNORE_OFFER, *_OFFLINE},
}
"""What a bot must have done, for a cause to have these words."""


class Broken(AssertionError):
    """An invariant does not hold."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Broken(otherwise)


class _Rater(Rater):
    """It remembers its answers, since the whole log is folded again after every match."""

    def rate(
        self,
        ratings: Sequence[Rating],
        places: Sequence[int],
        left: Sequence[bool],
        leavers_count: bool = True,
    ) -> tuple[Rating, ...]:
        return _rate(tuple(ratings), tuple(places), tuple(left), leavers_count)


_RATER, _rate = _Rater(), lru_cache(4096)(Rater().rate)


class Audit:
    def __init__(self, world: World, saints: Sequence[str]) -> None:
        self._world, self._saints = world, saints
        self.seen = Counter[str]()
        self._records: dict[int, MatchRecord] = {}
        self._seats: dict[int, list[Entrant]] = {}
        """Each match's bots, less the stand-in and any that had been withdrawn."""
        self._by_bot: dict[str, Rating] = {}
        self._rated: object = None
        self._banned: set[str] = set()
        """The bots that have ever had a banned owner."""

    def check_log(self) -> None:
        world = self._world
        sql = "select id, act, subject, reason, actor from acts"
        for id, act, subject, reason, actor in world.arena.store.reader.execute(sql):
            right = world.actors.get(id, "arena") or "organiser"
            # A timed start leaves out entrants that have gone, perhaps during someone's call.
            is_left_out = act == "withdraw" and reason and actor == "arena"
            require(actor == right or is_left_out, f"the log has {actor} for a {act} by {right}")
            if act == "ban":
                self._banned |= {bot for bot, owner in world.owners.items() if owner == subject}

    def check(self, cups: Mapping[int, Stored]) -> None:
        db = self._world.arena.store.reader
        by_name = {cup.summary.name: cup for cup in cups.values()}
        voided = {id for (id,) in db.execute("select subject from acts where act = 'void'")}
        counted = Counter(id for cup in cups.values() for id in cup.match_ids.values())
        rows = db.execute("select seq, id, void_reason, tournament from matches").fetchall()
        for seq, id, void_reason, tournament in rows:
            if seq not in self._records:
                record = self._records[seq] = match_log.load(db, seq)
                sql = "select position from entrants where match_seq = ? and bot_id not null"
                self._seats[seq] = [record.entrants[at] for (at,) in db.execute(sql, [seq])]
                self._check_causes(seq, record, by_name.get(tournament))
                self._check_mates(record)
            same = void_reason == self._records[seq].void_reason
            require(same or id in voided, f"{id} became void, and no act says so")
            if tournament and not void_reason:
                require(counted[id] == 1, f"{id} counts {counted[id]} times in {tournament}")
            if id not in voided and (told := self._world.announced.get(id)):
                require(told == self._records[seq].ending(), f"{id} is not as it was announced")
        stored = {id for _, id, *_ in rows}
        for id, told in self._world.announced.items():
            require(told.void_reason or id in stored, f"{id} was announced, and is not stored")
        if not rebuilds.pending(db):
            self._check_ratings()

    def check_unplayed(self, cup: Stored, result: Result) -> None:
        for bot, outcome in result.outcomes.items():
            self.seen["unplayed seats"] += 1
            if outcome.forfeited:
                self._check_absence(cup, bot, outcome.cause)
            elif not all(cup.members[o].withdrawn for o in result.outcomes if o != bot):
                now, program = self._world.now, self._program(cup, bot)
                away = any(a <= now - _SLACK and now < b for a, b in program.absences)
                require(not away, f"{bot} was away, and won a walkover in {cup.summary.name}")

    def is_given_up(self, cup: Stored, bot: str) -> bool:
        """Whether a tournament may go on without a bot."""
        if cup.members[bot].withdrawn or bot in self._banned:
            return True
        if bot in self._saints:
            return False
        since = (cup.summary.started_at or EPOCH) - EPOCH
        waited = self._program(cup, bot).kept_waiting(since, self._world.now)
        return waited >= cup.summary.settings.absent_wait - _SLACK

    def check_ratings_in_memory(self, players: Iterable[Player]) -> None:
        for player in players:
            if player.version.current:
                right = self._by_bot[player.version.bot]
                require(player.rating == right, f"{player.version.bot} is paired by a stale rating")

    def _check_mates(self, record: MatchRecord) -> None:
        """A table that was offered before two bots had one owner may still be rated."""
        offered_at = EPOCH + self._world.offered_at.get(record.id, 0)
        db = self._world.arena.store.reader
        seated = """select bot from entrants join matches m on seq = match_seq
            where m.id = ? and bot_id not null"""  # a withdrawn bot's seat is nobody's
        bots = {bot for (bot,) in db.execute(seated, [record.id])}
        for pair, since in self._world.mates_since.items():
            if pair <= bots and since < offered_at - _SLACK:
                self.seen["tables of team-mates"] += 1
                stored = db.table("matches")
                on_ladder = stored.count_where("id = ? and purpose = 'ladder'", [record.id])
                why = f"{record.id} ranked {sorted(pair)}, who have one owner"
                require(not (record.rated or on_ladder), why)

    def _check_causes(self, seq: int, record: MatchRecord, cup: Stored | None) -> None:
        self.seen["matches"] += 1
        found = self._world.arena.store.reader.execute(
            """select b.name, i.kind, detail, at from incidents i join bots b on b.id = bot_id
            where match_seq = ?""",
            [seq],
        ).fetchall()
        for bot, kind, detail, at in found:
            self.seen[f"{kind} incidents"] += 1
            if kind == IncidentKind.ABSENT:
                assert cup
                self._check_absence(cup, bot, detail)
                continue
            done = {d for d, when in self._world.deeds[record.id, bot] if when <= at - EPOCH + 0.01}
            for needed in (_DEEDS[kind], *(d for words, d in _WORDS.items() if words in detail)):
                require(done & needed, f"{bot} did {sorted(done)} in {record.id}, not: {detail}")
        blamed = {bot for bot, *_ in found}
        for entrant in record.entrants:
            excused = cup and entrant.bot in cup.members and cup.members[entrant.bot].withdrawn
            explained = not entrant.forfeits or entrant.bot in blamed or excused
            require(explained, f"{entrant.bot} forfeited in {record.id} with no cause")

    def _check_absence(self, cup: Stored, bot: str, cause: str) -> None:
        where, program = f"{bot} forfeited in {cup.summary.name}", self._program(cup, bot)
        require(self.is_given_up(cup, bot), f"{where}, but kept no table waiting: {cause}")
        if "withdrawn" in cause:
            true = cup.members[bot].withdrawn
        elif "banned" in cause:
            true = bot in self._banned
        elif "not online" in cause or "taking no matches" in cause or "was cut off" in cause:
            true = program.absences[-1][1] > (cup.summary.started_at or EPOCH) - EPOCH
        else:
            done = {d for (_, b), deeds in self._world.deeds.items() if b == bot for d, _ in deeds}
            true = any(done & deeds for words, deeds in _WORDS.items() if words in cause)
        require(true, f"{where} for a false cause: {cause}")

    def _check_ratings(self) -> None:
        """Fold the stored matches by bot, with no regard to the versions that the log names."""
        db = self._world.arena.store.reader
        state = rating_log.live_edition(db, POOL), rating_log.last_seq(db, POOL)
        if state == self._rated:
            return
        self._rated, log = state, rating_log.read_log(db, POOL, 0, 10**9)
        sql = "select v.id, b.name from versions v join bots b on b.id = v.bot_id"
        names = dict(db.execute(sql).fetchall())
        match_of = dict(db.execute("select seq, match_seq from rating_log").fetchall())
        unrated = {seq for (seq,) in db.execute("select seq from matches where rated")}
        by_bot: dict[str, Rating] = {}
        rebuilt = Ledger(_RATER)
        for seq, _, entry in log:
            if isinstance(entry, VersionAdded):
                old = by_bot.get(names[entry.version])
                by_bot[names[entry.version]] = _RATER.succeed(old) if old else _RATER.fresh()
            elif isinstance(entry, SeasonClosed):
                by_bot = {bot: _RATER.succeed(old) for bot, old in by_bot.items()}
            else:
                unrated.remove(match_of[seq])
                seats = self._seats[match_of[seq]]
                places, left = [e.place or 0 for e in seats], [e.left for e in seats]
                after = _RATER.rate([by_bot[e.bot] for e in seats], places, left)
                by_bot.update(zip((e.bot for e in seats), after, strict=True))
            rebuilt.apply(entry)
        require(not unrated, f"rated matches {unrated} have reached no rating")
        require(
            rating_log.current(db, names) == rebuilt.ratings, "the ratings differ from a rebuild"
        )
        for row in leaderboard(db, POOL):
            right = by_bot[row.bot]
            listed = (row.mu, row.sigma, row.matches) == (right.mu, right.sigma, right.matches)
            require(listed, f"the listed rating of {row.bot} has not taken all its matches")
        self._by_bot = by_bot

    def _program(self, cup: Stored, bot: str) -> Program:
        return self._world.programs[bot, cup.members[bot].version.number]
