"""`arena admin`: an organiser's actions, and the reports that they rest on."""

from itertools import islice
from typing import Annotated

from typer import Option

from arena.actions.organising import ACTIONS, STAFF_ACTIONS
from arena.cli.support.actions import add_actions
from arena.cli.support.option_groups import Anywhere, Commands, OnePool
from arena.cli.support.options import Json
from arena.cli.support.output import local_time, print_json, print_listing, print_rows, print_table
from arena.client.arena_client import paged
from arena.v1.admin_pb2 import ListActsRequest, ListOwnersRequest, ListStaffRequest, Person
from arena.v1.rating_admin_pb2 import GetCollusionReportRequest, Habits, Suspicion
from engine.text import counted

app = Commands()

add_actions(app, "arena admin", ACTIONS)
staff = Commands(help="Named tokens, each with a role.")
add_actions(staff, "arena admin staff", STAFF_ACTIONS)
app.add_typer(staff, name="staff")


@staff.command("list", epilog="Example: arena admin staff list --data arena-data")
def list_staff(*, target: Anywhere, as_json: Json = False) -> None:
    """List the named tokens."""
    with target.connect("admin") as client:
        found = list(client.admin.ListStaff(ListStaffRequest()).staff)
    rows = [{"Name": s.name, "Role": s.role, "Made": local_time(s.created_at)} for s in found]
    advice = "There is no named token. Make one with `arena admin staff add`."
    print_listing(as_json, found, counted(len(found), "named token"), rows, advice)


@app.command(epilog="Example: arena admin owners --data arena-data")
def owners(*, target: Anywhere, as_json: Json = False) -> None:
    """List the owners, their bots, and who is behind each name on the roster."""
    with target.connect("admin") as client:
        found = list(paged(client.admin.ListOwners, ListOwnersRequest(), "owners"))
    rows = [
        {
            "Owner": owner.owner,
            "Name": person.name or person.owner * bool(person.team),
            "Email": person.email,
            "Id": person.id or person.login,
            "Bots": ", ".join(owner.bots),
            "": "banned" * owner.banned,
        }
        for owner in found
        for person in owner.members or [Person()]
    ]
    nobody = "Nobody has registered, and no roster has been imported."
    print_listing(as_json, found, counted(len(found), "owner"), rows, nobody)


@app.command(epilog="Example: arena admin log --data arena-data")
def log(
    limit: Annotated[int, Option(metavar="N", min=1, max=10**9, help="How many to show.")] = 50,
    *,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """List what the staff have done, newest first."""
    with target.connect("admin") as client:
        found = list(islice(paged(client.admin.ListActs, ListActsRequest(), "acts"), limit))
    if as_json:
        print_json(found)
    elif found:
        rows = [(local_time(act.time), act.by, act.act, act.subject, act.reason) for act in found]
        print_table("The log", ("When", "Who", "Act", "Subject", "Reason"), rows)
    else:
        print("No organiser has done anything yet.")


@app.command(epilog="Example: arena admin collusion --game GAME --data arena-data")
def collusion(*, pool: OnePool, target: Anywhere, as_json: Json = False) -> None:
    """List pairs that do too well together, and bots that often decline or lean on the clock."""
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


def _pair_row(pair: Suspicion) -> dict[str, str]:
    odds = f"1 in {1 / pair.chance:,.0f}" if pair.chance > 1e-6 else "under 1 in a million"
    return {
        "Gainer": pair.gainer,
        "Beside": pair.partner,
        ">Matches": f"{pair.matches:,}",
        ">Share of points": f"{pair.share:.0%}",
        ">Expected": f"{pair.expected_share:.0%}",
        ">By chance": odds,
    }


def _habit_row(habit: Habits) -> dict[str, str]:
    return {
        "Bot": habit.bot,
        ">Matches": f"{habit.matches:,}",
        ">Declines": f"{habit.declines:,}",
        "Met most": habit.partner and f"{habit.partner} ({habit.with_partner:,})",
        ">Credit a move": f"{habit.credit_ms:,.0f} ms",
        ">Away a match": f"{habit.away_ms / 1000:.1f} s",
    }
