"""What must hold after every step. The arena's stored rows are set against what the bots did."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from arena.competition.formats.tournament import TournamentState
from arena.competition.formats.views import standings
from arena.storage import tournaments
from arena.storage.matches.match_log import Purpose
from arena.storage.tournaments import Stored
from tests.simulation.audit import Audit, require
from tests.simulation.programs import Program
from tests.simulation.world import POOL, World

_MOMENT = 2.0
"""Seconds that the arena may take to notice a change."""


class Inspector:
    def __init__(self, world: World, saints: Sequence[str], errors: Sequence[str]) -> None:
        self._world, self._errors = world, errors
        self._saints = [*saints]
        self._audit = Audit(world, saints)
        self.seen = self._audit.seen
        """How often each kind of thing has been checked."""
        self._challenges: list[Sequence[str]] = []
        self._suspected_since: dict[str, float] = {}
        self._cups: dict[int, Stored] = {}
        self._marks: dict[int, object] = {}
        self._tallies: dict[int, tuple[int, dict[str, tuple[int, int, int, int]]]] = {}
        self._version: object = None

    @contextmanager
    def challenging(self, bots: Sequence[str]) -> Iterator[None]:
        self._challenges.append(bots)
        try:
            yield
        finally:
            self._challenges.remove(bots)

    def check(self) -> None:
        require(not self._errors, f"the arena logged an error: {self._errors[:1]}")
        world = self._world
        version = world.starts, world.arena.store.reader.execute("pragma data_version").fetchone()
        if version != self._version:
            self._version = version
            self._audit.check_log()
            self._check_tournaments()
            self._audit.check(self._cups)
        self._check_nobody_is_kept_waiting()

    def check_at_rest(self) -> None:
        """When every tournament has ended, and every bot has left."""
        arena = self._world.arena
        gc.collect(1)
        players = list(arena.lobby._players.values())
        if any(arena.lobby.objection(player) for player in players):
            del players
            gc.collect()
            players = list(arena.lobby._players.values())
        matchmaker = arena.ladder.matchmakers[POOL]
        left = {
            "tables": arena.open_matches.by_id,
            "bookings": arena.scheduler._waits,
            "pairings": arena.ladder._open or matchmaker._at_table,
            "tournaments": arena.tournaments.runners,
            "trials": arena.trials._on_trial,
            "reservations": [p for p in players if p.due or p.tournaments_due or p.pins or p.seats],
            "versions that have ended": [p for p in players if arena.lobby.objection(p)],
            "histories": matchmaker.histories.keys() - {p.version.bot_id for p in players},
        }
        require(not any(left.values()), f"left in memory: {[k for k, v in left.items() if v]}")
        self._audit.check_ratings_in_memory(players)

    def _check_tournaments(self) -> None:
        """A result stands, in the fixtures and in the table, until a replay is logged."""
        db = self._world.arena.store.reader
        marks = db.execute(
            """select id, state,
                (select group_concat(key || ifnull(result, '') || ifnull(match_seq, ''))
                    from fixtures where tournament_id = t.id),
                (select group_concat(version_id || '-' || withdrawn)
                    from tournament_members where tournament_id = t.id),
                (select count(*) from acts where act = 'replay' and subject like '% of ' || t.name)
            from tournaments t"""
        ).fetchall()
        for id, *mark, replays in marks:
            if self._marks.get(id) == (mark, replays):
                continue
            before, now = self._cups.get(id), tournaments.load(db, id)
            self._marks[id], self._cups[id] = (mark, replays), now
            tally = {
                row.bot: (row.matches, row.wins, row.byes, row.walkovers)
                for row in standings(now.tournament)
            }
            old_replays, old_tally = self._tallies.get(id, (0, {}))
            self._tallies[id] = replays, tally
            old = before.tournament.results if before and replays == old_replays else None
            for key, result in (old or {}).items():
                require(now.tournament.results.get(key) == result, f"the result of {key} changed")
            for bot, counts in old_tally.items() if old is not None else ():
                kept = all(a <= b for a, b in zip(counts, tally.get(bot, counts), strict=True))
                require(kept, f"{bot} lost a result in {now.summary.name}: {counts}, {tally[bot]}")
            for fixture in now.tournament.fixtures:
                new = now.tournament.results.get(fixture.key)
                is_new = not before or before.tournament.results.get(fixture.key) != new
                if new and is_new and fixture.key not in now.match_ids:
                    self._audit.check_unplayed(now, new)

    def _check_nobody_is_kept_waiting(self) -> None:
        world, arena = self._world, self._world.arena
        idle = [
            player
            for saint in self._saints
            if (player := world.programs[saint, 1].player) and not player.seats
        ]
        held = [player for player in idle if player.due or player.tournaments_due]
        suspicions = {
            f"{player.version.bot} is held for a table that cannot start": _MOMENT
            for player in held
            if not any(self._could_start(table) for table in self._tables_of(player.version.bot))
        }
        ready = [p for p in idle if p not in held and p.version.plays_on_ladder]
        tables = arena.open_matches.by_id.values()
        is_quiet = not any(table.request.purpose is Purpose.LADDER for table in tables)
        is_open = arena.open_matches.room() > 0 and not arena.ladder.stopped
        if len(ready) == len(self._saints) and is_quiet and is_open:
            longest = 2 * arena.config.ladder.settled_every + _MOMENT
            suspicions["prompt bots are free, and get no ladder match"] = longest
        self._suspected_since = {s: self._suspected_since.get(s, world.now) for s in suspicions}
        for suspicion, allowed in suspicions.items():
            require(world.now - self._suspected_since[suspicion] <= allowed, suspicion)
        self.seen["holds"] += len(held)

    def _tables_of(self, saint: str) -> Iterator[list[list[Program]]]:
        """For each table that is wanted, the programs that could take each seat that matters."""
        programs = self._world.programs
        for bots in self._challenges:
            if saint in bots:
                yield [[p for p in programs.values() if p.bot == bot] for bot in bots]
        for cup in self._cups.values():
            for fixture in (
                cup.tournament.due if cup.summary.state is TournamentState.RUNNING else ()
            ):
                if saint in fixture.bots:
                    coming = (bot for bot in fixture.bots if not self._audit.is_given_up(cup, bot))
                    yield [[programs[bot, cup.members[bot].version.number]] for bot in coming]

    def _could_start(self, seats: list[list[Program]]) -> bool:
        return all(any(map(_is_coming, choices)) for choices in seats)


def _is_coming(program: Program) -> bool:
    """Whether it is here, and has a seat that no challenge takes up."""
    if not (program.player and program.present):
        return False
    purposes = [table.request.purpose for table, _ in program.player.seats.values()]
    return len(purposes) < program.capacity or set(purposes) != {Purpose.FRIENDLY}
