"""`arena admin void`, `rebuild`, `close-season` and `collusion`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli.support.option_groups import Anywhere, Commands, OnePool
from arena.cli.support.options import Json
from arena.cli.support.output import print_json, print_result, print_rows, say
from engine.text import counted, printable, quote

if TYPE_CHECKING:
    from arena.v1.rating_admin_pb2 import Habits, Suspicion

app = Commands()

_NAME_LIMIT = 200

Wait = Annotated[
    bool, Option("--wait/--no-wait", help="Whether to return only once the ratings are rebuilt.")
]


@app.command(epilog='Example: arena admin void m3f9c0d1e2a4b57 --reason "a power cut" --data DIR')
def void(
    match: Annotated[str, Argument(metavar="MATCH", help="The match's id.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why. It is shown with the match.")],
    wait: Wait = True,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Take a match out of the ratings, for good. Its deals are kept."""
    from arena.lab.arenas.organising import running_arena
    from arena.v1.rating_admin_pb2 import VoidMatchRequest

    request = VoidMatchRequest(match_id=match.strip(), reason=reason, wait=wait)
    with running_arena(target) as client:
        voided = client.rating_admin.VoidMatch(request, timeout=None)
    if as_json:
        print_json(voided)
        return
    print(f"Match {quote(match)} is void.")
    if voided.rated:
        print(_rebuilt(voided.pool, wait))
    if voided.tournament:
        say(
            f"It still counts in the standings of {quote(voided.tournament)}."
            " To change those, use `arena tournament replay`."
        )


@app.command(epilog="Example: arena admin rebuild --game GAME --data arena-data")
def rebuild(wait: Wait = True, *, pool: OnePool, target: Anywhere, as_json: Json = False) -> None:
    """Work out a pool's ratings again from its log, while play goes on."""
    from arena.lab.arenas.organising import running_arena
    from arena.v1.rating_admin_pb2 import RebuildRatingsRequest

    with running_arena(target) as client:  # a rebuild takes as long as its log is
        client.rating_admin.RebuildRatings(
            RebuildRatingsRequest(pool=pool, wait=wait), timeout=None
        )
    print_result(as_json, {"pool": pool, "done": wait}, _rebuilt(pool, wait))


@app.command(epilog='Example: arena admin close-season --game GAME --name "Autumn term" --data DIR')
def close_season(
    name: Annotated[str, Option(metavar="TEXT", help='Default: "Season 1" and so on.')] = "",
    *,
    pool: OnePool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Keep a pool's leaderboard as it stands, and start a new one. This cannot be undone."""
    from arena.lab.arenas.organising import running_arena
    from arena.protocol.plain_values import from_proto
    from arena.storage.ratings.seasons import Season
    from arena.v1.rating_admin_pb2 import CloseSeasonRequest

    with running_arena(target, then_rebuild=True) as client:
        reply = client.rating_admin.CloseSeason(CloseSeasonRequest(pool=pool, name=name))
    season = from_proto(Season, reply.season)
    command = f"arena leaderboard --pool {printable(pool, _NAME_LIMIT)} --season {season.number}"
    print_result(as_json, season, f"{quote(season.name)} is closed. Read it with: {command}")


@app.command(epilog="Example: arena admin collusion --game GAME --data arena-data")
def collusion(*, pool: OnePool, target: Anywhere, as_json: Json = False) -> None:
    """List pairs that do too well together, and bots that often decline or lean on the clock."""
    from arena.v1.rating_admin_pb2 import GetCollusionReportRequest

    request = GetCollusionReportRequest(pool=pool)
    with target.connect("admin") as client:
        report = client.rating_admin.GetCollusionReport(request, timeout=None)
    examined = counted(report.matches, "match")
    if as_json:
        print_json(report)
        return
    if report.pairs:
        title = f"{counted(len(report.pairs), 'pair')} to look into, from {examined}"
        print_rows(title, [*map(_pair_row, report.pairs)])
        print("This is not proof. Watch replays of their matches before you act.")
    else:
        print(f"No pair stands out in {examined}.")
    if report.habits:
        print()
        title = "Bots that decline offers, or use much of the time allowed for their network"
        print_rows(title, [*map(_habit_row, report.habits)])


def _rebuilt(pool: str, done: bool) -> str:
    state = "have been rebuilt" if done else "will be rebuilt while the arena runs"
    return f"The ratings of {printable(pool, _NAME_LIMIT)} {state}."


def _pair_row(pair: "Suspicion") -> dict[str, str]:
    odds = f"1 in {1 / pair.chance:,.0f}" if pair.chance > 1e-6 else "under 1 in a million"
    return {
        "Gainer": pair.gainer,
        "Beside": pair.partner,
        ">Matches": f"{pair.matches:,}",
        ">Share of points": f"{pair.share:.0%}",
        ">Expected": f"{pair.expected_share:.0%}",
        ">By chance": odds,
    }


def _habit_row(habit: "Habits") -> dict[str, str]:
    return {
        "Bot": habit.bot,
        ">Matches": f"{habit.matches:,}",
        ">Declines": f"{habit.declines:,}",
        "Met most": habit.partner and f"{habit.partner} ({habit.with_partner:,})",
        ">Credit a move": f"{habit.credit_ms:,.0f} ms",
        ">Away a match": f"{habit.away_ms / 1000:.1f} s",
    }
