"""Who is best: `leaderboard`, `seasons`, `snapshots`, `versus` and `history`."""

import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

from google.protobuf.message import Message
from typer import Argument, Option

from arena.cli.support.option_groups import Anywhere, Commands, OnePool
from arena.cli.support.options import Json, SnapshotName
from arena.cli.support.output import (
    local_time,
    print_json,
    print_listing,
    print_rows,
    print_table,
    say,
)
from arena.protocol.plain_values import as_json_value
from arena.records.sheets import write_leaderboard
from arena.v1 import rankings_pb2 as pb
from engine import InputError
from engine.text import counted, printable

app = Commands()

_NUMBER_LIMIT = 1_000_000
_NAME_LIMIT = 200
_FIGURES = (">Rating", ">μ", ">σ", ">Matches")

BotName = Annotated[str, Argument(metavar="BOT", help="A bot's name in the pool.")]


@app.command(epilog="Example: arena leaderboard --game GAME --server localhost:50051")
def leaderboard(
    season: Annotated[
        int | None, Option(metavar="N", min=1, max=_NUMBER_LIMIT, help="A closed season, from 1.")
    ] = None,
    snapshot: SnapshotName = "",
    division: Annotated[
        str, Option(metavar="COLUMN=VALUE", help="Only this division, such as section=A.")
    ] = "",
    as_csv: Annotated[
        bool, Option("--csv", help="Print a sheet. The staff's has a row for each person.")
    ] = False,
    *,
    pool: OnePool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """List a pool's bots, best first, from a data folder or a running arena."""
    if as_csv and as_json:
        raise InputError("give --json or --csv, not both")
    request = pb.GetLeaderboardRequest(
        pool=pool, season=season or 0, snapshot=snapshot, division=division, with_authors=as_csv
    )
    with target.connect() as client:
        reply = client.rankings.GetLeaderboard(request)
    if as_json:
        print_json(in_seconds(reply.rows))
    elif as_csv:
        write_leaderboard(sys.stdout, reply)
    else:
        title = pool, f"season {season}" if season else "", reply.snapshot.name, division
        print_leaderboard(", ".join(filter(None, title)), reply.rows)
    if reply.snapshot.due_at:
        say(f"This snapshot was taken {_when_taken(reply.snapshot)}.")
    if reply.rebuilding:
        say("A rebuild of these ratings has not finished, so they may change.")


@app.command(epilog="Example: arena seasons --game GAME --data arena-data")
def seasons(*, pool: OnePool, target: Anywhere, as_json: Json = False) -> None:
    """List a pool's closed seasons. `arena leaderboard --season N` shows one."""
    with target.connect() as client:
        found = client.rankings.ListSeasons(pb.ListSeasonsRequest(pool=pool)).seasons
    rows = [{">Season": s.number, "Name": s.name, "Closed": local_time(s.closed_at)} for s in found]
    none = "No season has been closed in this pool yet."
    print_listing(as_json, in_seconds(found), pool, rows, none)


@app.command(epilog="Example: arena snapshots --game GAME --data arena-data")
def snapshots(*, pool: OnePool, target: Anywhere, as_json: Json = False) -> None:
    """List a pool's snapshots. `arena leaderboard --snapshot NAME` shows one."""
    with target.connect() as client:
        taken = client.rankings.ListSeasons(pb.ListSeasonsRequest(pool=pool)).snapshots
    rows = [{"Snapshot": one.name, "Taken": _when_taken(one)} for one in taken]
    none = "No snapshot has been taken of this pool yet."
    print_listing(as_json, in_seconds(taken), pool, rows, none)


@app.command(epilog="Example: arena versus counter low --game GAME --server localhost:50051")
def versus(
    bot: BotName,
    other: Annotated[str, Argument(metavar="OTHER", help="The bot to compare it with.")],
    by_version: Annotated[bool, Option("--by-version", help="Also for each two versions.")] = False,
    *,
    pool: OnePool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Show how likely one bot is to be stronger than another, and their record head to head."""
    request = pb.GetHeadToHeadRequest(pool=pool, bot=bot, other=other, by_version=by_version)
    with target.connect() as client:
        reply = client.rankings.GetHeadToHead(request)
    found, versions = reply.head_to_head, list(reply.versions)
    matches = found.ahead + found.level + found.behind
    if as_json:
        more = {"versions": versions} if by_version else {}
        print_json(as_json_value(found) | {"matches": matches} | more)
        return
    bot, other = (printable(name, _NAME_LIMIT) for name in (found.bot, found.other))
    print(f"The probability that {bot} is stronger than {other} is {_percent(found.stronger)}.")
    if matches:
        print(
            f"In {counted(matches, 'match')} together, {bot} finished"
            f" ahead in {found.ahead:,}, level in {found.level:,} and behind in {found.behind:,}."
        )
    else:
        print("They have not met.")
    if versions:
        headings = (f">{bot}", f">{other}", ">Ahead", ">Level", ">Behind")
        rows = [(v.version, v.other_version, v.ahead, v.level, v.behind) for v in versions]
        print_table("By version", headings, rows)
        if older := matches - sum(v.ahead + v.level + v.behind for v in versions):
            print(f"The table leaves out {counted(older, 'older match')}.")


@app.command(epilog="Example: arena history counter --game GAME --data arena-data")
def history(
    bot: BotName,
    version: Annotated[
        int | None, Option(metavar="N", min=1, max=_NUMBER_LIMIT, help="Only this version.")
    ] = None,
    points: Annotated[
        int, Option(metavar="N", min=2, max=_NUMBER_LIMIT, help="The most lines for a version.")
    ] = 20,
    *,
    pool: OnePool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """Show how a bot's rating has moved, version by version."""
    request = pb.GetRatingHistoryRequest(pool=pool, bot=bot, version=version or 0, points=points)
    with target.connect() as client:
        versions = client.rankings.GetRatingHistory(request).versions
    if as_json:
        print_json(in_seconds(versions))
        return
    rows = [(own.version, local_time(p.at), *_figures(p)) for own in versions for p in own.points]
    print_table(bot, (">Version", "When", *_FIGURES), rows)


def in_seconds(messages: Iterable[Message]) -> list[dict[str, object]]:
    """For `--json`. Ratings give their times as seconds since 1970."""
    return [as_json_value(message, iso=False) for message in messages]


def print_leaderboard(title: str, rows: Sequence[pb.Row]) -> None:
    if not rows:
        print("No rated match has been played in this pool this season.")
    if here := [row for row in rows if not row.away]:
        trends = any(row.HasField("trend") for row in here)
        print_rows(title, [_ranked_row(row, trends) for row in here])
    if away := [row for row in rows if row.away]:
        cells = [(row.bot, *_figures(row), local_time(row.seen_at)) for row in away]
        print_table("Away" if here else f"{title}: away", ("Bot", *_FIGURES, "Last online"), cells)


def _when_taken(snapshot: pb.Snapshot) -> str:
    late = f", late: it was due at {local_time(snapshot.due_at)}" if snapshot.due_at else ""
    return f"at {local_time(snapshot.taken_at)}{late}"


def _ranked_row(row: pb.Row, trends: bool) -> dict[str, object]:
    trend = {">Trend": f"{row.trend:+z.1f}" * row.HasField("trend")}
    return {
        ">Rank": row.rank,
        "Bot": row.bot,
        **dict(zip(_FIGURES, _figures(row), strict=True)),
        ">90% range": "–".join(map(str, sorted({row.rank_low, row.rank_high}))),
        **(trend if trends else {}),
        "": "provisional" * row.provisional,
    }


def _figures(of: pb.Row | pb.RatingPoint) -> tuple[str, ...]:
    return f"{of.rating:z.1f}", f"{of.mu:z.1f}", f"{of.sigma:.2f}", f"{of.matches:,}"


def _percent(probability: float) -> str:
    """Never 0% or 100%, which no rating can show."""
    if 0.01 <= probability <= 0.99:
        return f"{probability:.0%}"
    return "over 99%" if probability > 0.5 else "under 1%"
