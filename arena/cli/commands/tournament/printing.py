"""Tournaments in the terminal."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from arena.cli.support.output import print_result, print_table, print_untrusted, progress_bar, say
from arena.competition.formats.plan import Format
from arena.settings.tournament_file import TournamentSettings
from arena.v1 import tournaments_pb2 as pb
from engine.text import counted, listed, printable, quote

_LINE_LIMIT = 2000
_NAMES_SHOWN = 3
_ROUNDS_SHOWN = 12
CROSSTABLE_COLUMNS = 16
"""A wider crosstable would not fit. `--json` has it all the same."""


def print_state(tournament: pb.Tournament, as_json: bool, news: str = "") -> None:
    print_result(as_json, tournament, *filter(None, (news, state_sentence(tournament))))


def state_sentence(tournament: pb.Tournament) -> str:
    return f"{quote(tournament.name)} is {_state(tournament)}."


def print_list(tournaments: Sequence[pb.Tournament]) -> None:
    if not tournaments:
        print("There are no tournaments yet.")
        return
    print_table(
        "Tournaments",
        ("Name", "Pool", "Format", ">Entrants", "State"),
        [(t.name, t.pool, _kind(t), t.entrants, _state(t)) for t in tournaments],
    )


def print_standings(reply: pb.GetTournamentResponse) -> None:
    tournament = reply.tournament
    if not reply.standings:
        print_state(tournament, False, "It has no entrants.")
        return
    for stage in reply.stages:
        print_stage(stage)
    title = f"{tournament.name} ({_kind(tournament)}), {_state(tournament)}"
    print_results(title, reply, is_over=tournament.state == pb.TOURNAMENT_STATE_FINISHED)


def print_hold_up(progress: pb.Progress) -> None:
    if progress.needs_host:
        print("It is waiting for `arena tournament run`, which starts its local entrants.")
    elif progress.waiting_for:
        print_untrusted(f"It is waiting for {_some(progress.waiting_for)} to come online.")
    for line in _stuck(progress):
        print_untrusted(line)


def _stuck(progress: pb.Progress) -> list[str]:
    """A line for each cause."""
    causes = sorted(set(progress.stuck.values()))
    return [
        f"No runner can play {_some(sorted(b for b in progress.stuck if progress.stuck[b] == why))}"
        f" ({why}). It waits until you mend that, or withdraw the bot."
        for why in causes
    ]


def print_fixtures(fixtures: Sequence[pb.Fixture]) -> None:
    if fixtures:
        rows = [(f.key, _match(f), ", ".join(map(_seat, f.seats))) for f in fixtures]
        print_table("Fixtures", ("Key", "Match", "Bots"), rows)
        for key, seat in ((f.key, seat) for f in fixtures for seat in f.seats if seat.cause):
            print_untrusted(f"{key}, {seat.bot}: {seat.cause}")
        print()


def print_preview(
    settings: TournamentSettings, reply: pb.PreviewTournamentResponse, with_fixtures: bool
) -> None:
    terms, rounds = reply.terms, reply.rounds
    title = (
        f"{settings.name} ({settings.format}): {counted(reply.entrants, 'entrant')}, {terms.game}"
    )
    rows: list[Sequence[object]]
    if stages := reply.stages:
        headings = ["Stage", "Format", ">Bots", ">Groups", ">Go on from each", ">Matches", ">Deals"]
        rows = [
            (s.name, s.format, s.entrants, s.groups, s.advance or "", s.matches, s.deals)
            for s in stages
        ]
    else:
        title += f" at tables of {terms.players}"
        headings = [">Round", ">Matches", ">Deals", ">Short tables", ">Byes"]
        rows = [(r.number, r.matches, r.deals, r.short_tables, r.byes) for r in rounds]
        if len(rows) > _ROUNDS_SHOWN:
            rows[_ROUNDS_SHOWN - 2 : -1] = [("…",)]
    print_table(title, headings, rows)
    print()
    if with_fixtures:
        print_fixtures(reply.fixtures)
        if not settings.seed:
            print("The file has no seed, so the real draw will differ.")
    formats = [stage.format for stage in settings.stages] or [settings.format]
    if Format.RACE in formats:
        print(
            "A race plays until one bot is surely the best. It is shown as if it ran to its limit."
        )
    print(
        f"In all: {counted(len(rounds), 'round')}, {counted(reply.matches, 'match')}"
        f" and {counted(reply.deals, 'deal')}."
    )
    if reply.HasField("starts_at"):
        print(f"It starts at {_with_zone(reply.starts_at)}.")
    if reply.HasField("most_meetings"):
        times = " to ".join(map(str, sorted({reply.fewest_meetings, reply.most_meetings})))
        print(f"Each pair meets {'once' if times == '1' else f'{times} times'}.")
    span = "in the first stage" if settings.stages else "in all"
    span = "in each match" if formats[0].has_bracket else span
    print(f"An entrant plays about {counted(reply.deals_each, 'deal')} {span}.")
    print(
        f"Luck moves a score (0 to 1) by up to ±{reply.margin:.3f}, nine times in ten."
        " Four times the deals halve that."
    )
    chance = f"{reply.chance_of_best:.0%}"
    print(f"It would crown the best bot of a typical field about {chance} of the time.")


@contextmanager
def reporting() -> Iterator[Callable[[pb.Progress], None]]:
    """Shows progress on standard error: a bar, and a line whenever play is held up."""
    said = set()
    with progress_bar() as bars:
        bar = bars.add_task("Matches", total=None)

        def report(progress: pb.Progress) -> None:
            tournament, absent = progress.tournament, progress.waiting_for
            bars.update(
                bar,
                description=f"Waiting for {_some(absent)}" if absent else "Matches",
                completed=tournament.matches_played,
                total=tournament.matches_planned or None,
            )
            is_due = tournament.HasField("starts_at") and tournament.starts_at <= time.time()
            held = tournament.state == pb.TOURNAMENT_STATE_PAUSED or (
                tournament.state == pb.TOURNAMENT_STATE_WAITING and not is_due
            )
            for line in _stuck(progress) + [state_sentence(tournament)] * held:
                if line not in said:
                    said.add(line)
                    say(line)

        yield report


def _state(tournament: pb.Tournament) -> str:
    state = pb.TournamentState.Name(tournament.state).rpartition("_")[2].lower()
    if tournament.state == pb.TOURNAMENT_STATE_WAITING:
        if not tournament.HasField("starts_at"):
            state = "waiting for `arena tournament start`"
        elif tournament.starts_at <= time.time():
            state = "about to start"
        else:
            state = f"waiting until {_with_zone(tournament.starts_at)}"
    elif tournament.state == pb.TOURNAMENT_STATE_FINISHED:
        state += f" after {counted(tournament.matches_played, 'match')}"
    elif tournament.matches_planned:
        state += (
            f" at {tournament.matches_played:,} of {counted(tournament.matches_planned, 'match')}"
        )
    if tournament.sign_up_open:
        state += ", and open for sign-up"
    note = printable(tournament.note.removesuffix("."), _LINE_LIMIT)
    return f"{state} ({note})" if note else state


def _with_zone(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%Y-%m-%d %H:%M:%S %Z}"


def _kind(tournament: pb.Tournament) -> str:
    return tournament.format + ", rated" * tournament.rated + ", private" * tournament.private


def _match(fixture: pb.Fixture) -> str:
    if not fixture.deals:
        return "bye"
    return fixture.match_id or ("to play" if fixture.due else "not played")


def _seat(seat: pb.FixtureSeat) -> str:
    points = f" {seat.points:g}" if seat.HasField("points") else ""
    return seat.bot + (" forfeits" if seat.forfeited else points)


def _some(names: Sequence[str]) -> str:
    return listed(names, "and") if len(names) <= _NAMES_SHOWN else counted(len(names), "bot")


def print_stage(stage: pb.Stage) -> None:
    if not stage.groups:
        print_untrusted(f"{stage.name} ({stage.format}) is not drawn.", "")
    for group in stage.groups:
        name = ", ".join(filter(None, (stage.name, group.name)))
        is_over = stage.state == pb.TOURNAMENT_STATE_FINISHED or bool(group.through)
        print_results(f"{name} ({stage.format})", group, is_over)
        if group.through:
            lot = " A lot gave the last place." * group.by_lot
            print_untrusted(f"Going on: {listed(group.through, 'and')}.{lot}")
        print()


def print_results(title: str, part: pb.GetTournamentResponse | pb.Group, is_over: bool) -> None:
    _print_bracket(part.bracket)
    rows, runners = part.standings, {runner.bot: runner for runner in part.race.runners}
    by_points = not (runners or any(row.reached for row in rows))
    columns: dict[str, list[object]] = {
        ">Place": [row.place for row in rows],
        "Bot": [row.bot + " (withdrawn)" * row.withdrawn for row in rows],
        "Owner": [row.name or row.owner for row in rows],
        ">Seed": [row.seed or "" for row in rows],
        ">Points": [f"{row.points:.2f}" * by_points for row in rows],
        "Reached": [row.reached for row in rows],
        ">Score": [f"{row.score:.3f}" * row.HasField("score") for row in rows],
        "90% range": [f"{r.score_low:.2f}–{r.score_high:.2f}" * r.HasField("score") for r in rows],
        ">Matches": [f"{row.matches:,}" for row in rows],
        ">Wins": [f"{row.wins:,}" for row in rows],
        ">Forfeits": [row.forfeits or "" for row in rows],
        ">Byes": [row.byes or "" for row in rows],
        ">Walkovers": [row.walkovers or "" for row in rows],
        "Stopped": [_stopped(runners[row.bot]) for row in rows if runners],
    }
    shown = {heading: cells for heading, cells in columns.items() if any(cells)}
    print_table(title, list(shown), zip(*shown.values(), strict=True))
    if runners:
        print_untrusted(_verdict(part, is_over))
    _print_crosstable(part.crosstable)


def _stopped(runner: pb.RaceRunner) -> str:
    return "" if runner.running or not runner.last_round else f"after round {runner.last_round}"


def _verdict(part: pb.GetTournamentResponse | pb.Group, is_over: bool) -> str:
    race, leader = part.race, part.race.runners[0].bot
    used = f"{race.deals:,} of {counted(race.max_deals, 'deal')}"
    if race.sure:
        return f"{leader} is surely the best, after {used}."
    if not is_over:
        return f"Nobody is surely the best yet, after {used}."
    if sum(not row.withdrawn for row in part.standings) < 2:
        return f"The race ended after {used}, because too few bots were left in it."
    return f"The race ended at its limit, after {used}. Nobody is surely the best."


def _print_crosstable(rows: Sequence[pb.CrossRow]) -> None:
    if len(rows) > CROSSTABLE_COLUMNS or not any(c.deals for row in rows for c in row.cells):
        return
    print()
    print_table(
        "Crosstable: in what % of their deals each row beat each column",
        (">", "Bot", *(f">{number}" for number in range(1, len(rows) + 1))),
        [
            (number, row.bot, *(f"{100 * c.score:.0f}" if c.deals else "·" for c in row.cells))
            for number, row in enumerate(rows, 1)
        ],
    )


def _print_bracket(rounds: Sequence[pb.BracketRound]) -> None:
    is_double = any(round.side == "final" for round in rounds)

    def name(round: int, table: int) -> str:
        return f"r{round}-t{table}" if is_double else f"table {table}"

    rows = []
    for round in rounds:
        for i, table in enumerate(round.tables):
            winners = listed(table.through, "and") if table.through else ""
            row = [
                "" if i else round.title,
                name(round.number, table.number).removeprefix("table "),
                ", ".join(table.bots) or "to be decided",
                winners + " (by lot)" * table.by_lot,
                *(
                    ", ".join(name(at.round, at.table) for at in to)
                    for to in (table.feeds, table.drops)
                ),
            ]
            rows.append(row if is_double else row[:-1])
    if rows:
        headings = ("Round", ">Table", "Bots", "Through", "To", "Others to")
        print_table("Bracket", headings[: len(rows[0])], rows)
        print()
