"""One run of `arena mark`: take in the hand-ins, play what is missing, and write the results."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.competition.formats.tournament import Fixture
from arena.files.roster import ClassList, class_list
from arena.files.text import write_private
from arena.lab.entries import LocalBot
from arena.marking import gauntlet, lineup
from arena.marking.gauntlet import TRIAL_ROUNDS, GauntletPlan
from arena.marking.intake.admitting import Wishes, admit, copies
from arena.marking.intake.collecting import ArenaHandIns
from arena.marking.intake.delivery import read_delivery
from arena.marking.joining import Student, join, join_owners
from arena.marking.matches import MarkingJob, play_match
from arena.marking.platforms import Delivered
from arena.marking.practice import practise
from arena.marking.reports.feedback import write_pages
from arena.marking.reports.mark_sheets import GradeColumn, marks_sheet
from arena.marking.reports.marks import Assignment, Bands, Mark, Marker
from arena.marking.state import (
    HAND_INS,
    LOGS,
    MARKS,
    UPLOAD,
    HandIn,
    MarkingState,
    OtherOptions,
    PlayOptions,
)
from arena.marking.workers import workers_for
from arena.processes.sandbox import MB, Isolation, Sandbox, SandboxLimits
from arena.referee.seeds import digest, fresh_match_id, fresh_secret
from arena.referee.terms import Terms
from arena.server.sources.house import origin_of
from arena.settings.game_files import keep_games
from arena.settings.samples import usual
from arena.settings.terms import resolve_terms
from arena.storage.store import Store
from arena.storage.tournaments import HASH_MARK, Stored
from engine import InputError, find_game
from engine.text import counted, listed, quote


@dataclass(frozen=True)
class MarkingRequest:
    hand_ins: Path | ArenaHandIns
    out: Path
    play: PlayOptions
    other: OtherOptions
    isolation: Isolation
    roster_name: str = "the class list"
    wishes: Wishes = field(default_factory=Wishes)
    one: bool = False
    fresh_cards: bool = False


class Marking:
    """Making one checks the request, and writes nothing. Then `look`, or the other steps in order.

    `note` is told whatever the teacher should know.
    """

    def __init__(self, request: MarkingRequest, note: Callable[[str], None]) -> None:
        self._request, self._out, self._note = request, request.out, note
        self._resources = ExitStack()
        self._state = state = _next_state(MarkingState.read(request.out), request)
        self.tournament, play, terms = state.tournament, _filled(state.play), _terms(state.play)
        assert play.opponent and play.deals
        self._opponents = lineup.opponents(play.opponent, terms.setup)
        self._plan = GauntletPlan.of(self.tournament, terms, list(self._opponents), play.deals)
        other, game = state.other, terms.setup.game
        self._bands, self._people = Bands.parse(other.grades), self._class_list()
        self._rows = people.people if (people := self._people) else ()
        self._column = people and GradeColumn.of(people, other.fill, self._bands, other.out_of)
        self._sandbox = Sandbox(
            request.isolation,
            SandboxLimits(other.memory * MB) if other.memory else SandboxLimits(),
            other.allow or (),
            (type(game).__module__,),
            other.image,
        )
        self._sandbox.check()
        if self._plan.deals != play.deals:
            note(f"Each plays {self._plan.deals:,} deals, so that the seats come round evenly.")
        self._baselines: list[HandIn] = []
        self._students: list[Student] = []
        self._store: Store
        self._stored: Stored

    def look(self) -> list[Student]:
        """What `take_in` would find. Nothing is built, run or stored."""
        with TemporaryDirectory(prefix="arena-") as scratch, ExitStack() as stack:
            return self._find(self._delivered(stack), Path(scratch), None)

    def take_in(self) -> list[Student]:
        out, state = self._out, self._state
        download = self._resources.enter_context(ExitStack())
        delivered = self._delivered(download)  # a wrong path is refused before anything is written
        if not state.hand_ins:
            replace(state, play=PlayOptions(), other=OtherOptions(), cards="").write(out)
        self._store = self._resources.enter_context(closing(Store(out)))
        keep_games(out, [self._plan.terms.setup.game])
        setup = self._plan.terms.setup
        texts = state.other.baseline or usual(setup).baselines
        self._baselines = lineup.baselines(texts, setup.game, out, self._sandbox)
        marked = {hand_in.folder for hand_in in state.hand_ins}
        with download:
            self._students = self._find(delivered, out / HAND_INS, self._sandbox)
        late = [h.label for h in state.hand_ins if h.launch and h.folder not in marked]
        if late and state.cards_shown:
            raise InputError(
                f"new or changed: {listed(map(quote, late), 'and')}. This marking's feedback pages"
                " are from 0.2.0, and reveal its cards; add --fresh-cards to mark everyone on new"
                " ones"
            )
        if late and state.reported:
            self._note(f"New or changed, and played now: {listed(map(quote, late), 'and')}.")
        opponents = {name: origin_of(source) for name, source in self._opponents.items()}
        entrants = {bot: self._origin(hand_in) for bot, hand_in in self._entrants().items()}
        self._stored = asyncio.run(
            self._store.write(gauntlet.enter, self._plan, opponents, entrants)
        )
        state.write(out)
        return self._students

    def play(self, cores: int | None, ray_address: str | None) -> Iterator[tuple[int, int]]:
        """Yields the matches played and the matches to play, as each is stored."""
        done, store, entrants = 0, self._store, self._entrants()
        jobs = {f.key: self._job(f, entrants[f.bots[0]]) for f in self._stored.tournament.due}
        practice = self._unpractised()
        workers = workers_for([*jobs.values(), *practice.values()], cores, ray_address)
        with workers as play_all, asyncio.Runner() as loop:
            for is_trial in (True, False):
                stored, due = self._stored, self._stored.tournament.due
                fixtures = {f.key: f for f in due if f.round <= TRIAL_ROUNDS or not is_trial}
                total = done + len(due) + len(practice)
                for played in play_all(play_match, [jobs[key] for key in fixtures]):
                    id, fixture = fresh_match_id(), fixtures[played.key]
                    played.output.keep(self._out / LOGS / f"{id}.json")
                    loop.run(store.write(gauntlet.save, stored, fixture, played, id))
                    yield (done := done + 1), total
                self._stored = loop.run(store.write(gauntlet.settle, stored.summary.id))
                if is_trial:
                    self._check_baselines()
            results = play_all(practise, [*practice.values()])
            for file, result in zip(practice, results, strict=True):
                result.write(file)
                yield (done := done + 1), total

    def report(self) -> tuple[list[Mark], Assignment]:
        self._state.reported = True
        self._state.write(self._out)
        marker = Marker(self._store.reader, self._stored, self._baselines, self._bands)
        marks = write_pages(marker, self._students, self._out, self._practice_file)
        write_private(self._out / MARKS, marks_sheet(marks, self._people))
        if self._column:
            write_private(self._out / UPLOAD, self._column.filled(marks, self._note))
        else:
            (self._out / UPLOAD).unlink(missing_ok=True)
        return marks, marker.assignment

    def close(self) -> None:
        self._resources.close()

    def _class_list(self) -> ClassList | None:
        other, name = self._state.other, self._request.roster_name
        if other.class_list is not None:
            return class_list(other.class_list, name, other.columns, self._note)
        if other.fill:
            raise InputError("--fill needs the platform's grade sheet; give it with --roster")
        source = self._request.hand_ins
        return source.roster() if isinstance(source, ArenaHandIns) else None

    def _delivered(self, stack: ExitStack) -> list[Delivered]:
        if isinstance(source := self._request.hand_ins, ArenaHandIns):
            return [owner for owner in source.owners if owner.files]
        names = [name for r in self._rows for name in (r.person.name, r.person.login, r.person.id)]
        names += [hand_in.name for hand_in in self._state.hand_ins if hand_in.id]
        return read_delivery(source, stack, self._request.one, self._out, self._note, names)

    def _find(
        self, delivered: list[Delivered], store: Path, sandbox: Sandbox | None
    ) -> list[Student]:
        request, state, people = self._request, self._state, self._rows
        state.hand_ins = admit(delivered, state, people, request.wishes, store, sandbox, self._note)
        if kept := len(state.hand_ins) - len(delivered):
            how = "No longer marked" if state.from_arena else "Kept"
            self._note(f"{how} from an earlier run: {counted(kept, 'hand-in')}.")
        for hand_in in state.hand_ins if sandbox else ():
            if hand_in.launch and not (store / hand_in.folder).is_dir():
                raise InputError(
                    f"the files of {quote(hand_in.label)} are gone; deliver them again"
                )
        for sentence in copies(state.hand_ins):
            self._note(sentence)
        if isinstance(source := request.hand_ins, ArenaHandIns):
            return join_owners(people, source.owners, state.hand_ins, source.has_teams, self._note)
        return join(people, state.hand_ins, self._note)

    def _entrants(self) -> dict[str, HandIn]:
        return {h.bot: h for h in (*self._baselines, *self._state.hand_ins) if h.launch}

    def _origin(self, hand_in: HandIn) -> str:
        """All that could change its results."""
        sandbox = self._sandbox
        shown = [*sorted(sandbox.allowed), f"{sandbox.limits.memory // MB} MB", sandbox.image]
        return f"{hand_in.launch} ({', '.join(filter(None, shown))}){HASH_MARK}{hand_in.file_hash}"

    def _job(self, fixture: Fixture, hand_in: HandIn) -> MarkingJob:
        assert hand_in.launch
        return MarkingJob(
            fixture.key,
            fixture.round,
            self._state.cards,
            self._plan.terms,
            tuple(LocalBot(name, self._opponents[name]) for name in fixture.bots[1:]),
            (self._out / HAND_INS / hand_in.folder).absolute(),
            hand_in.launch,
            self._sandbox,
        )

    def _practice_file(self, hand_in: HandIn) -> Path:
        """It serves until the hand-in, or what it plays under, changes."""
        key = digest(f"{self.tournament}:{self._origin(hand_in)}")
        return self._out / LOGS / f"practice-{key[:16]}.json"

    def _unpractised(self) -> dict[Path, MarkingJob]:
        fixtures = gauntlet.fixtures_by_entrant(self._stored.tournament)
        return {
            file: self._job(fixtures[hand_in.bot][-1], hand_in)
            for hand_in in self._state.hand_ins
            if hand_in.launch and not (file := self._practice_file(hand_in)).exists()
        }

    def _check_baselines(self) -> None:
        """If they cannot play, the fault is the machine's, and no student may get a 0 for it."""
        tournament = self._stored.tournament
        by_entrant = gauntlet.fixtures_by_entrant(tournament)
        for baseline in self._baselines:
            results = [tournament.results.get(fixture.key) for fixture in by_entrant[baseline.bot]]
            outcomes = [result.outcomes[baseline.bot] for result in results if result]
            if all(outcome.forfeited for outcome in outcomes):
                asyncio.run(self._store.write(gauntlet.forget_forfeits, self._stored))
                raise InputError(
                    f"the baseline {quote(baseline.name)} cannot play, so nobody was marked."
                    f" {outcomes[0].cause} See {self._out / LOGS}"
                )


def _next_state(state: MarkingState, request: MarkingRequest) -> MarkingState:
    play, other = request.play.over(state.play), request.other.over(state.other)
    arena = request.hand_ins if isinstance(request.hand_ins, ArenaHandIns) else None
    if state.hand_ins and state.from_arena != bool(arena):
        kind = "an arena's uploads" if state.from_arena else "files that were handed in"
        raise InputError(f"this marking is of {kind}; give --out a new folder")
    state = replace(state, from_arena=bool(arena))
    if arena:
        if state.hand_ins and state.snapshot != arena.snapshot:
            began = f"--snapshot {quote(state.snapshot)}" if state.snapshot else "no --snapshot"
            raise InputError(
                f"this marking began with {began}, and its marks would be replaced; go on with"
                " that, or give --out a new folder"
            )
        state, play = replace(state, snapshot=arena.snapshot), play.over(_as_in(arena.terms))
    if request.other.fill not in (None, state.other.fill):
        other = replace(other, out_of=request.other.out_of)  # another column has another maximum
    if not state.cards:
        return replace(state, play=play, other=other, cards=play.seed or fresh_secret())
    was_stopped = (
        state.edition > 1 and not (state.reported or state.cards_shown) and play == state.play
    )
    if request.fresh_cards and not was_stopped:
        play = replace(play, seed=request.play.seed)
        if play.seed == state.cards:
            raise InputError("--fresh-cards needs another --seed, or none")
        state = replace(state, edition=state.edition + 1, cards_shown=False, reported=False)
        return replace(state, play=play, other=other, cards=play.seed or fresh_secret())
    was, now = asdict(_filled(state.play)), asdict(_filled(play))
    if changed := [f"--{key.replace('_', '-')}" for key in was if was[key] != now[key]]:
        raise InputError(
            f"this marking began with another {listed(changed, 'and')}; leave that out, or add"
            " --fresh-cards to mark everyone again"
        )
    return replace(state, play=play, other=other)


def _filled(play: PlayOptions) -> PlayOptions:
    terms = _terms(play)
    return replace(
        _as_in(terms).over(play),
        deals=play.deals or usual(terms.setup).marked_deals,
        opponent=play.opponent or usual(terms.setup).opponents,
    )


def _as_in(terms: Terms) -> PlayOptions:
    return PlayOptions(
        players=terms.setup.players,
        option=dict(terms.setup.options),
        move_time=terms.move_time,
        bank=terms.bank,
    )


def _terms(play: PlayOptions) -> Terms:
    if not play.game:
        raise InputError("name a game with --game")
    game = find_game(play.game)
    return resolve_terms(
        game, seats=play.players, options=play.option, move_time=play.move_time, bank=play.bank
    )
