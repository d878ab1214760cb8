"""What an organiser does to owners, to the ladder and to ratings."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

from typer import Argument, BadParameter, Option

from arena.actions.action import Actions, Done, Label, Reason, ShownReason
from arena.client.arena_client import ArenaClient
from arena.competition.people import EXACTLY
from arena.protocol.plain_values import as_json_value
from arena.v1 import admin_pb2 as pb
from arena.v1.accounts_pb2 import VersionToken
from arena.v1.rating_admin_pb2 import (
    CloseSeasonRequest,
    RebuildRatingsRequest,
    TakeSnapshotRequest,
    VoidMatchRequest,
)
from engine import InputError
from engine.text import counted, listed, printable, quote

ACTIONS, STAFF_ACTIONS = Actions("admin"), Actions("admin")

NOT_ERASED = "Backups, exports, sheets of tokens and the server's own log are not changed."

Owner = Annotated[
    str, Argument(metavar="OWNER", help="An owner's name, or a person's id, email, login or name.")
]
Wait = Annotated[
    bool, Option("--wait/--no-wait", help="Whether to return only once the ratings are rebuilt.")
]
OneOwner = Annotated[
    str,
    Option("--owner", metavar="OWNER", help="For an extension: the one owner that it is for."),
    Label("Owner"),
]
_NAME_LIMIT = 200


def _time(text: str) -> datetime:
    """A day alone is refused, since it may mean its start or its end."""
    with suppress(ValueError):
        if text == "now" or ":" in text:
            iso = text.replace(" UTC", "Z")  # as the arena itself writes one
            return datetime.now(UTC) if text == "now" else datetime.fromisoformat(iso)
    raise BadParameter(f"{quote(text)} is not a time such as 2030-05-17T18:00, or now")


@ACTIONS.add("Ban {owner}?", "Ban", "ada")
def ban(client: ArenaClient, owner: Owner, reason: Reason = "") -> Done:
    """Shut an owner out: a person who is alone, or a whole team.

    Their bots are disconnected and leave the leaderboard. The results stay, and you can lift the
    ban.
    """
    owner = client.admin.SetBan(pb.SetBanRequest(owner=owner, banned=True, reason=reason)).owner
    return Done(f"{quote(owner)} is banned.", {"owner": owner, "banned": True})


@ACTIONS.add("Lift the ban on {owner}?", "Lift the ban", "ada")
def unban(client: ArenaClient, owner: Owner, reason: Reason = "") -> Done:
    """Let an owner back in, with the same tokens, bots and ratings."""
    owner = client.admin.SetBan(pb.SetBanRequest(owner=owner, banned=False, reason=reason)).owner
    return Done(f"{quote(owner)} is not banned.", {"owner": owner, "banned": False})


@ACTIONS.add("Reset the token of {owner}?", "Reset it", "ada", final=True, assistants=True)
def reset_token(client: ArenaClient, owner: Owner, reason: Reason = "") -> Done:
    """Replace one person's lost or leaked token.

    The old one stops working at once, and you are shown the new one. Their bots play on, unless
    an assistant may know those bots' tokens.
    """
    reply = client.admin.ResetToken(pb.ResetTokenRequest(owner=owner, reason=reason))
    said = f"The new token of {_named(owner)}, which is shown only once:"
    if reply.bot_tokens_revoked:
        said = f"An assistant may know their bots' tokens, so those are revoked too. {said}"
    return Done(said, reply, tokens=[VersionToken(token=reply.token)])


@ACTIONS.add("Take {owner} out of their team?", "Remove", "ada")
def remove(client: ArenaClient, owner: Owner, reason: Reason = "") -> Done:
    """Take a person out of their team.

    Their token stops working, and so does each bot's token that they were given. The team keeps
    its bots. To let them play alone, reset their token.
    """
    reply = client.admin.RemoveMember(pb.RemoveMemberRequest(owner=owner, reason=reason))
    return Done(f"{_named(owner)} is out of {quote(reply.team)}, and has no token.", reply)


@ACTIONS.add("Erase {owner}?", "Erase", "ada", final=True)
def erase(client: ArenaClient, owner: Owner, reason: Reason = "") -> Done:
    """Remove a person's details for good.

    The owner and its bots get made-up names, their tokens stop working, and their uploads and logs
    are deleted. Their matches stay, so nobody else's results or ratings change. A team keeps its
    bots until its last member is erased.
    """
    erased = client.admin.EraseOwner(pb.EraseOwnerRequest(owner=owner, reason=reason))
    bots = counted(len(erased.bots), "bot")
    said = f"{_named(owner)} is erased, with {bots}. What is left has the name {erased.owner}."
    return Done(f"{said} {NOT_ERASED}", erased)


@ACTIONS.add("Pause the ladder?", "Pause it", "", command="pause")
def pause_ladder(client: ArenaClient, reason: Reason = "") -> Done:
    """Pause the ladder.

    No ladder match starts in any pool, even after a restart. Open matches, trials and tournaments
    go on.
    """
    client.admin.SetLadder(pb.SetLadderRequest(paused=True, reason=reason))
    return Done("The ladder is paused. Open matches go on.", {"paused": True})


@ACTIONS.add("Resume the ladder?", "Resume it", "", command="resume")
def resume_ladder(client: ArenaClient, reason: Reason = "") -> Done:
    """Start ladder matches again, in every pool."""
    client.admin.SetLadder(pb.SetLadderRequest(paused=False, reason=reason))
    return Done("The ladder is on.", {"paused": False})


@ACTIONS.add("Title and notice", "Save", '"The final is on Friday"')
def notice(
    client: ArenaClient,
    text: Annotated[
        str,
        Argument(metavar="TEXT", help="Plain text, up to 500 characters. Empty for none."),
        Label("Notice", lines=5),
    ],
    title: Annotated[
        str, Option(metavar="TEXT", help="Default: the name in arena.toml."), Label("Title")
    ] = "",
    closes_at: Annotated[
        datetime | None,
        Option(
            metavar="TIME",
            parser=_time,
            help="A closing time to show, such as 2030-05-17T18:00, by this machine's clock.",
        ),
        Label("Closing time", "In your own time zone. It is only shown: a deadline is what binds."),
    ] = None,
) -> Done:
    """Set the site's notice, title and closing time. All three are replaced each time."""
    seconds = _seconds(closes_at, "closing time") if closes_at else None
    client.admin.SetNotice(asked := pb.SetNoticeRequest(title=title, text=text, closes_at=seconds))
    return Done("The title and the notice are saved.", asked)


@ACTIONS.add("The deadline of {pool}", "Set it", "2030-05-17T18:00 --game GAME", assistants=True)
def deadline(
    client: ArenaClient,
    time: Annotated[
        datetime,
        Argument(
            metavar="TIME",
            parser=_time,
            help="In this machine's zone, unless it ends in Z or +HH:MM.",
        ),
        Label("Time", "In your own time zone."),
    ],
    owner: OneOwner = "",
    *,
    pool: str,
) -> Done:
    """Set a pool's deadline, or give one owner an extension.

    After it, by the arena's clock, no version is added or brought back. Bots play on, and an upload
    that arrived in time still has its trial.
    """
    asked = pb.SetDeadlineRequest(pool=pool, owner=owner, time=_seconds(time, "deadline"))
    return _set_deadline(client, asked)


@ACTIONS.add("Lift the deadline of {pool}?", "Lift it", "--game GAME", assistants=True)
def lift_deadline(client: ArenaClient, owner: OneOwner = "", *, pool: str) -> Done:
    """Take a pool's deadline away, or one owner's extension."""
    return _set_deadline(client, pb.SetDeadlineRequest(pool=pool, owner=owner))


@ACTIONS.add("Void a match?", "Void it", 'm3f9c0d1e2a4b57 --reason "a power cut"', final=True)
def void(
    client: ArenaClient,
    match: Annotated[
        str, Argument(metavar="MATCH", help="Its id, or a link to its page."), Label("Match")
    ],
    reason: ShownReason,
    wait: Wait = True,
) -> Done:
    """Take a match out of the ratings.

    It leaves the ratings and the head-to-head records, and its deals are kept. A tournament's
    standings change only if you have the table played again.
    """
    link = re.search(r"/(?:matches|live)/([^/?#\s]+)", match)
    asked = VoidMatchRequest(match_id=link[1] if link else match.strip(), reason=reason, wait=wait)
    voided = client.rating_admin.VoidMatch(asked, timeout=None)
    said, advice = f"Match {quote(asked.match_id)} is void.", ""
    if voided.rated:
        said += f" {_rebuilt(voided.pool, wait)}"
    if voided.tournament:
        said += f" It still counts in the standings of {quote(voided.tournament)}."
        advice = "To change those, use `arena tournament replay`."
    return Done(said, voided, advice)


@ACTIONS.add("Rebuild the ratings of {pool}?", "Rebuild them", "--game GAME")
def rebuild(client: ArenaClient, wait: Wait = True, *, pool: str) -> Done:
    """Work out a pool's ratings again from its log, while play goes on."""
    client.rating_admin.RebuildRatings(RebuildRatingsRequest(pool=pool, wait=wait), timeout=None)
    return Done(_rebuilt(pool, wait), {"pool": pool, "done": wait})


@ACTIONS.add(
    "Close the season of {pool}?",
    "Close the season",
    '--game GAME --name "Autumn term"',
    final=True,
    rebuilds=True,
)
def close_season(
    client: ArenaClient,
    season: Annotated[
        str,
        Option("--name", metavar="TEXT", help='Default: "Season 1" and so on.'),
        Label("Name of the season"),
    ] = "",
    *,
    pool: str,
) -> Done:
    """End a pool's season, and start a new one.

    The leaderboard is kept as it stands. Each bot keeps its strength, but that counts as less sure
    until it has played again.
    """
    closed = client.rating_admin.CloseSeason(CloseSeasonRequest(pool=pool, name=season)).season
    command = f"arena leaderboard --pool {printable(pool, _NAME_LIMIT)} --season {closed.number}"
    value = as_json_value(closed, iso=False)  # as `arena seasons` gives it
    return Done(f"{quote(closed.name)} is closed.", value, f"Read it with: {command}")


@ACTIONS.add("Take a snapshot of {pool}", "Take it", '--game GAME --name "Week 3"')
def snapshot(
    client: ArenaClient,
    snapshot: Annotated[
        str, Option("--name", metavar="NAME", help="A new one, such as Week 3."), Label("Name")
    ],
    *,
    pool: str,
) -> Done:
    """Keep a copy of a pool's leaderboard and its versions.

    Nothing is reset, and play goes on. Each owner's upload of this moment can be marked later.
    """
    taken = client.rating_admin.TakeSnapshot(TakeSnapshotRequest(pool=pool, name=snapshot)).snapshot
    said, value = f"The snapshot {quote(taken.name)} is kept.", as_json_value(taken, iso=False)
    return Done(said, value, "Give that name to --snapshot in `arena leaderboard` or `arena mark`.")


@STAFF_ACTIONS.add("A token for a new {role}", "Make it", "grace --role assistant", command="add")
def add_staff(
    client: ArenaClient,
    name: Annotated[str, Argument(metavar="NAME", help="Whose it is."), Label("Name")],
    role: Annotated[str, Option("--role", metavar="ROLE", help="assistant or runner.")],
) -> Done:
    """Make a named token.

    An assistant can see people and uploads, reset a student's token, give an extension, mark, and
    have a match played again. A runner plays uploaded bots, so its holder can read their code, but
    can do nothing else. An arena that has a runner takes uploads.
    """
    reply = client.admin.AddStaff(pb.AddStaffRequest(name=name, role=role))
    said = f"The token of {quote(name)}, which is shown only once:"
    return Done(said, reply, tokens=[VersionToken(token=reply.token)])


@STAFF_ACTIONS.add("Revoke the token of {name}?", "Revoke", "grace", command="revoke", final=True)
def revoke_staff(
    client: ArenaClient,
    name: Annotated[str, Argument(metavar="NAME", help="As `arena admin staff list` gives it.")],
    reason: Reason = "",
) -> Done:
    """End a named token.

    It stops working at once, on the site too. A runner's open matches are void, and nobody
    forfeits.
    """
    reply = client.admin.RevokeStaff(pb.RevokeStaffRequest(name=name, reason=reason))
    said = f"The token of {quote(name)} is revoked."
    if reply.uploads_ended:
        said += " It was the last runner, so the arena takes and plays no uploads."
    if reply.owners:
        owners = listed(map(quote, reply.owners), "and")
        said += f" Its holder reset the tokens of {owners}, and may know them until you reset them."
    return Done(said, reply)


def _set_deadline(client: ArenaClient, asked: pb.SetDeadlineRequest) -> Done:
    reply = client.admin.SetDeadline(asked)
    pool, whose = printable(reply.pool, _NAME_LIMIT), asked.owner and f" for {quote(reply.owner)}"
    if not reply.deadline:
        return Done(f"The pool {pool} has no deadline{whose and ' for anyone'}.", reply)
    when = datetime.fromtimestamp(reply.deadline).astimezone()
    return Done(f"The deadline of {pool}{whose} is {when:%Y-%m-%d %H:%M:%S %Z}.", reply)


def _named(owner: str) -> str:
    return quote(owner.removeprefix(EXACTLY))


def _seconds(time: datetime, what: str) -> float:
    if not 1970 < time.year < 9999:  # which `timestamp` may not take
        raise InputError(f"the {what} must be in the years 1971 to 9998")
    return time.timestamp()


def _rebuilt(pool: str, done: bool) -> str:
    state = "have been rebuilt" if done else "will be rebuilt while the arena runs"
    return f"The ratings of {printable(pool, _NAME_LIMIT)} {state}."
