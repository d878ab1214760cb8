"""A class list's way to the referee. A command and a form each show the answer, and then ask."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from arena.client.arena_client import ArenaClient
from arena.competition.people import Person
from arena.files.roster import ClassList, token_sheet
from arena.files.text import plain_words
from arena.protocol.plain_values import from_proto
from arena.v1 import admin_pb2 as pb
from engine.text import counted, listed, quote


def import_request(
    client: ArenaClient,
    read: ClassList,
    divisions: Sequence[str],
    overwrite: bool,
    note: Callable[[str], None],
) -> pb.ImportRosterRequest:
    """Of the list's other columns, only `divisions` leave this machine: by default, as before."""
    request = pb.ImportRosterRequest(people=people_of(read), overwrite=overwrite)
    request.has_teams = read.has_teams
    kept = client.admin.ListOwners(pb.ListOwnersRequest(page_size=1)).divisions
    if not divisions and (missing := [h for h in kept if not read.has_column(h)]):
        note(f"The list has no column {listed(map(quote, missing))}, so no division changes.")
    elif divisions or kept:
        headings = list(filter(None, divisions or kept))
        rows = zip(*map(read.column, headings), strict=True)
        request.divisions.SetInParent()
        request.divisions.headings.extend(headings)
        request.divisions.rows.extend(pb.Divisions.Row(cells=cells) for cells in rows)
        note(f"Public, as divisions: {listed(map(quote, headings), 'and') or 'no column'}.")
    public = set(map(plain_words, request.divisions.headings))
    if unused := [heading for heading in read.unused if plain_words(heading) not in public]:
        note(f"Columns not used: {listed(map(quote, unused[:20]), 'and')}. See --column.")
    if read.has_teams and (alone := [str(e.person) for e in read.people if not e.person.team]):
        note(f"In no team, and so alone: {len(alone):,}, such as {listed(alone[:5], 'and')}.")
    if read.group_heading and not read.has_teams:
        # It may hold tutorial groups of thirty, who must not get each other's code.
        note(f"To make teams, add --column {quote(f'team={read.group_heading}')}.")
    return request


def moves_of(client: ArenaClient, request: pb.ImportRosterRequest) -> Sequence[str]:
    """What the organiser must agree to, before the request may have `allow_moves`."""
    if not request.has_teams:
        return []
    trial = pb.ImportRosterRequest(dry_run=True)
    trial.MergeFrom(request)
    return client.admin.ImportRoster(trial, timeout=None).moves


def people_of(read: ClassList) -> list[pb.Person]:
    return [pb.Person(**asdict(each.person)) for each in read.people]


def new_tokens(enrolments: Sequence[pb.Enrolment]) -> str:
    return token_sheet((from_proto(Person, e.person), e.token) for e in enrolments if e.is_new)


def made(enrolments: Sequence[pb.Enrolment]) -> str:
    """Such as `3 owners`, or with teams `7 members of 3 owners`."""
    new = [each.person for each in enrolments if each.is_new]
    owners = counted(len({person.team or person.owner for person in new}), "owner")
    return f"{counted(len(new), 'member')} of {owners}" if any(p.team for p in new) else owners


def erased(reply: pb.EraseRosterResponse) -> str:
    """Such as `3 people and 1 team`."""
    people = "1 person" if len(reply.people) == 1 else f"{len(reply.people):,} people"
    return people + f" and {counted(len(reply.teams), 'team')}" * bool(reply.teams)
