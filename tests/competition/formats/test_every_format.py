"""Properties of every format, for 2 to 64 entrants at tables of 2 to 5."""

from collections import Counter
from itertools import pairwise
from math import comb
from random import Random

import pytest
from pydantic import TypeAdapter

from arena.competition.formats.plan import Competitor, Format, Seeding
from arena.competition.formats.previews import preview
from arena.competition.formats.progress import admit, draw_fixtures, is_over, replay, withdraw
from arena.competition.formats.tournament import Order, Tournament, TournamentState
from arena.competition.formats.views import standings, view_of
from arena.competition.formats.wiring import Side
from engine import InputError
from tests.competition.formats.playing import (
    ANY_SIZE,
    by_luck,
    create,
    level,
    meetings,
    play_out,
    result_of,
    rows,
    with_result,
)

STORED = TypeAdapter(Tournament)
QUICK = {
    Format.ROUND_ROBIN: {"max_matches": 130},
    Format.SWISS: {"rounds": 4},
    Format.RACE: {"max_deals": 100},
}
SLOW = (Format.DOUBLE_ELIMINATION, Format.RACE, Format.STAGES)
SOME_FIELDS = (*range(2, 14), 17, 31, 64)


def check_round_robin(tournament, bots, seats):
    assert len({row.matches for row in standings(tournament)}) == 1
    met = meetings(tournament.fixtures)
    fewest = min(met.values()) if len(met) == comb(bots, 2) else 0
    spread = 0 if comb(bots, seats) <= 130 else 2
    assert max(met.values()) - fewest <= spread
    assert len(tournament.fixtures) <= 130


def check_swiss(tournament, bots, seats):
    for number in range(1, 5):
        fixtures = [f for f in tournament.fixtures if f.round == number]
        assert sum(len(f.bots) for f in fixtures) == bots
        sizes = [len(f.bots) for f in fixtures if not f.is_bye]
        assert max(sizes) - min(sizes) <= 1
        assert len(fixtures) - len(sizes) == (bots % seats == 1)
    byes = [row.byes for row in standings(tournament)]
    assert max(byes) - min(byes) <= 1
    if bots >= 2 * seats**2:
        assert max(meetings(tournament.fixtures).values()) == 1


def check_knockout(tournament, bots, seats):
    rounds = view_of(tournament).rounds
    assert sum(len(table.bots) for table in rounds[0].tables) == bots
    for earlier, later in pairwise(rounds):
        for table in later.tables:
            feeders = [t for t in earlier.tables if t.onward == table.table]
            through = {bot for t in feeders for bot in t.through}
            assert set(table.bots) == through
            assert len(through) == seats
    (final,) = rounds[-1].tables
    assert [row.bot for row in standings(tournament) if row.place == 1] == [final.bots[0]]


def check_gauntlet(tournament, bots, seats):
    faced = {bot: [] for bot in tournament.active}
    for fixture in tournament.fixtures:
        (entrant,) = faced.keys() & fixture.bots
        faced[entrant].append(sorted(set(fixture.bots) - {entrant}))
    assert all(line_ups == faced["b0"] for line_ups in faced.values())
    sat = Counter(bot for line_up in faced["b0"] for bot in line_up)
    assert (len(sat), len(set(sat.values()))) == (4, 1)


def check_double_elimination(tournament, bots, seats):
    rounds = view_of(tournament).rounds
    assert sum(len(table.bots) for table in rounds[0].tables) == bots
    tables = {(round.number, table.table): table for round in rounds for table in round.tables}
    losses = Counter(b for table in tables.values() for b in table.bots if b not in table.through)
    (winner,) = [row.bot for row in standings(tournament) if row.place == 1]
    assert losses.pop(winner, 0) <= 1
    assert (len(losses), set(losses.values())) == (bots - 1, {2})
    for table in [table for round in rounds if round.side != Side.FINAL for table in round.tables]:
        for bot in table.bots:
            if onward := table.feeds if bot in table.through else table.drops:
                assert any(bot in tables[at].bots for at in onward)


def check_race(tournament, bots, seats):
    race = view_of(tournament).race
    assert race.deals == sum(fixture.deals for fixture in tournament.fixtures) <= 100
    assert race.sure or race.deals == 100
    assert sum(len(f.bots) for f in tournament.fixtures if f.round == 1) == bots


def check_stages(tournament, bots, seats):
    groups, final = view_of(tournament).stages
    sizes = [len(group.standings) for group in groups.groups]
    assert (sum(sizes), len(sizes)) == (bots, max(1, bots // 4))
    assert max(sizes) - min(sizes) <= 1
    for group in groups.groups:
        assert len(group.through) == 2
        places = {row.bot: row.place for row in group.standings}
        assert sorted(places[bot] for bot in group.through) == sorted(places.values())[:2]
    through = {bot for group in groups.groups for bot in group.through}
    assert {row.bot for row in final.groups[0].standings} == through
    assert {row.bot for row in standings(tournament)[: len(through)]} == through
    assert standings(tournament)[0].bot == final.groups[0].standings[0].bot


CHECKS = {
    Format.DOUBLE_ELIMINATION: check_double_elimination,
    Format.RACE: check_race,
    Format.STAGES: check_stages,
    Format.ROUND_ROBIN: check_round_robin,
    Format.SWISS: check_swiss,
    Format.KNOCKOUT: check_knockout,
    Format.GAUNTLET: check_gauntlet,
}


def fields():
    """Every size from 2 to 64, for each format. Where that takes long, some sizes come first."""
    for format in Format:
        yield pytest.param(format, SOME_FIELDS if format in SLOW else range(2, 65), id=format)
        if format in SLOW:
            rest = sorted(set(range(2, 65)) - set(SOME_FIELDS))
            yield pytest.param(format, rest, id=f"{format}-other-sizes", marks=pytest.mark.slow)


def foreseen(tournament):
    """The matches that a preview counts."""
    second = [r.number for r in view_of(tournament).rounds if r.title == "Second final"]
    return [f for f in tournament.fixtures if f.deals and not f.decider and f.round not in second]


@pytest.mark.parametrize("seats", ANY_SIZE)
@pytest.mark.parametrize(("format", "field"), list(fields()))
def test_any_field_ends_as_previewed_and_keeps_the_promises_of_its_format(format, field, seats):
    for bots in field:
        sizes = (4,) if seats == 4 else ANY_SIZE
        start = create(format, bots, seats, table_sizes=sizes, **QUICK.get(format, {}))
        end = play_out(start, by_luck(bots))
        matches = [f for f in end.fixtures if not f.is_bye]
        assert is_over(end)
        assert sorted(end.results) == sorted(match.key for match in matches)
        assert all(len(m.bots) > 1 and len(m.bots) + m.stand_ins in sizes for m in matches)
        seated = Counter((f.turn[:3], b) for f in end.fixtures for b in f.bots if b in end.active)
        assert set(seated.values()) == {1}
        if format != Format.RACE:
            assert preview(start.plan, start.entrants).matches == len(foreseen(end))
        CHECKS[format](end, bots, seats)


def restarted(tournament, random):
    """As it would come back from a database, with its rows in any order."""
    stored = STORED.validate_json(STORED.dump_json(tournament))
    return Tournament(
        stored.plan,
        tuple(random.sample(stored.entrants, len(stored.entrants))),
        tuple(random.sample(stored.fixtures, len(stored.fixtures))),
        dict(random.sample(list(stored.results.items()), len(stored.results))),
    )


def after_something_happens(tournament, random):
    roll = random.random()
    if roll < 0.06:
        return withdraw(tournament, random.choice(tournament.entrants).bot)
    if roll < 0.12 and tournament.results:
        return replay(tournament, random.choice(sorted(tournament.results)))
    if roll < 0.15:
        try:
            return admit(tournament, Competitor(f"late{len(tournament.entrants)}"))
        except InputError:
            return tournament
    fixture = random.choice(tournament.due)
    absent = tournament.withdrawn | {bot for bot in fixture.bots if random.random() < 0.15}
    return with_result(
        tournament, fixture, result_of(fixture, lambda _: random.randrange(2), absent)
    )


@pytest.mark.parametrize("format", Format)
def test_a_troubled_event_ends_the_same_however_often_it_is_restarted(format):
    for seed in range(30):
        random = Random(seed)
        most = {"max_matches": 20, "max_deals": 16}
        most["seeding"] = Seeding.LISTED if seed % 3 == 2 else Seeding.LOT
        bots, seats = random.randint(2, 11), random.choice(ANY_SIZE)
        tournament = draw_fixtures(create(format, bots, seats, owners=6, seed=str(seed), **most))
        while tournament.due:
            changed = after_something_happens(tournament, random)
            tournament = draw_fixtures(changed)
            assert set(draw_fixtures(restarted(changed, random)).fixtures) == set(
                tournament.fixtures
            )
        assert is_over(tournament)
        assert standings(restarted(tournament, random)) == standings(tournament)
        assert len({f.key for f in tournament.fixtures}) == len(tournament.fixtures)
        for row in standings(tournament):
            own = sum(row.bot in fixture.bots for fixture in tournament.fixtures)
            assert row.matches + row.byes + row.walkovers == own
            assert row.score is None or 0 <= row.score_low <= row.score <= row.score_high <= 1
        if format.has_bracket:
            assert all(
                table.settled for round in view_of(tournament).rounds for table in round.tables
            )


@pytest.mark.parametrize("format", Format)
def test_a_second_result_for_one_match_is_refused(format):
    tournament = draw_fixtures(create(format, 4))
    fixture = tournament.due[0]
    tournament = with_result(tournament, fixture, result_of(fixture, level))
    assert fixture not in tournament.due
    with pytest.raises(ValueError, match="not waiting for a result"):
        with_result(tournament, fixture, result_of(fixture, level))


@pytest.mark.parametrize("is_drawn", [False, True])
def test_no_order_follows_the_end_and_a_resume_undoes_a_pause(is_drawn):
    for state in (TournamentState.FINISHED, TournamentState.CANCELLED):
        assert {state.after(order, is_drawn) for order in Order} == {None}
    state = TournamentState.RUNNING if is_drawn else TournamentState.WAITING
    assert state.after(Order.PAUSE, is_drawn).after(Order.RESUME, is_drawn) is state
    assert state.after(Order.RESUME, is_drawn) is None
    assert TournamentState.PAUSED.after(Order.START, is_drawn) is None


@pytest.mark.parametrize("format", [Format.ROUND_ROBIN, Format.SWISS, Format.GAUNTLET, Format.RACE])
def test_level_bots_share_a_place_whatever_their_seats_and_names(format):
    assert {row.place for row in standings(play_out(create(format, 7, 4), level))} == {1}


@pytest.mark.parametrize("format", Format)
def test_an_absent_bot_forfeits_and_the_event_goes_on(format):
    end = play_out(create(format, 8, 4), absent={"b0"})
    table = rows(end)
    assert is_over(end)
    assert (table["b0"].points, table["b0"].forfeits) == (0, table["b0"].matches)
    assert (table["b1"].place, table["b1"].forfeits) == (1, 0)
