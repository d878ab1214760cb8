"""Standings, brackets, crosstables, races and stages in the terminal."""

from collections.abc import Sequence

from arena.cli.support.output import print_table, print_untrusted
from arena.v1 import tournaments_pb2 as pb
from engine.text import counted, listed

CROSSTABLE_COLUMNS = 16
"""A wider crosstable would not fit. `--json` has it all the same."""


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
