"""Collects each owner's upload that counts, and the roster, from an arena."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path

from arena.client.arena_client import ArenaClient, paged
from arena.client.uploads import fetch
from arena.competition.people import DETAILS, Person
from arena.files.archives import Packed
from arena.files.roster import ClassList, Listed
from arena.files.sheets import Grid, GridRow
from arena.files.text import opened
from arena.marking.platforms import Delivered
from arena.protocol.plain_values import from_proto
from arena.protocol.wire import terms_from_proto
from arena.referee.terms import Terms
from arena.v1.uploads_pb2 import HandIn, ListHandInsRequest
from engine import InputError
from engine.observed import AbsentGame
from engine.text import quote


@dataclass(frozen=True)
class ArenaHandIns:
    terms: Terms
    """The pool's."""
    owners: Sequence[Delivered]
    """Each by its name, with its people as `members`. One with nothing to mark has no files."""
    snapshot: str
    """Empty if they are the uploads that count now."""
    has_teams: bool
    """Whether it had any at the snapshot, or has now."""

    def roster(self) -> ClassList | None:
        people = [person for owner in self.owners for person in owner.members]
        columns = ("owner", *DETAILS, *["team"] * any(person.team for person in people))
        cells = map(attrgetter(*columns), people)
        rows = tuple(GridRow(line, own) for line, own in enumerate(cells, 2))
        listed = (
            Listed(p, row, frozenset(), frozenset()) for p, row in zip(people, rows, strict=True)
        )
        grid = Grid(1, columns, rows, ",", "")
        return ClassList(grid, tuple(listed), ()) if people else None


def collect(
    client: ArenaClient, pool: str, snapshot: str, picks: Sequence[str], folder: Path
) -> ArenaHandIns:
    """All is fetched into `folder` first, so that a lost connection is nobody's broken hand-in."""
    asked = partial(ListHandInsRequest, pool=pool, snapshot=snapshot)
    first = client.uploads.ListHandIns(asked(page_size=1))
    terms = terms_from_proto(first.terms)
    if isinstance(game := terms.setup.game, AbsentGame):
        raise InputError(
            f"the arena plays {quote(game.id)}, whose rules are not here; give --game the very file"
            " that the arena has"
        )
    hand_ins = list(paged(client.uploads.ListHandIns, asked(), "hand_ins"))
    if not any(hand_in.bots for hand_in in hand_ins):
        where = quote(pool) + (snapshot and f" as of {quote(first.snapshot)}")
        raise InputError(f"nobody has uploaded a bot to {where}, so there is nothing to mark")
    if picks and snapshot:  # after an extension, even a first upload may have come since
        now = paged(client.uploads.ListHandIns, asked(snapshot=""), "hand_ins")
        later = {hand_in.owner: hand_in.bots for hand_in in now}
        for hand_in in hand_ins:
            hand_in.bots.extend(later.get(hand_in.owner, ()))
    for pick in picks:
        _pick(hand_ins, pick)
    owners = []
    for number, hand_in in enumerate(hand_ins):
        people = tuple(from_proto(Person, person) for person in hand_in.people)
        owner = Delivered(hand_in.owner, notes=list(hand_in.notes), members=people)
        if hand_in.bot:
            about, data = fetch(client, pool, hand_in.bot, hand_in.version)
            (path := folder / str(number)).write_bytes(data)
            owner.files.append(Packed((Path(about.file_name).name,), partial(opened, path)))
        elif hand_in.came_later:
            owner.came_later = True
        elif hand_in.doubt:
            advice = " To say which upload counts, add --pick BOT:VERSION." if hand_in.bots else ""
            owner.doubt = hand_in.doubt + advice
        owners.append(owner)
    return ArenaHandIns(terms, owners, first.snapshot, first.has_teams)


def _pick(hand_ins: Sequence[HandIn], pick: str) -> None:
    bot, _, version = pick.rpartition(":")
    own = next((hand_in for hand_in in hand_ins if bot in hand_in.bots), None)
    if not (own and version.isdecimal() and 0 < int(version[:10]) < 10**9):
        raise InputError(f"--pick {quote(pick)} is not BOT:VERSION, with an uploaded bot's name")
    own.bot, own.version = bot, int(version)
    own.notes[:] = [f"It is version {own.version} of {quote(bot)}, which the marker picked."]
