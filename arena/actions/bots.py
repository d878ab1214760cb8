"""What an owner does. The organiser may also pause, resume, retire and describe a bot."""

from typing import Annotated, Any

from typer import Argument, Option

from arena.actions.action import Actions, Done, Label
from arena.client.arena_client import ArenaClient
from arena.v1 import accounts_pb2 as pb
from arena.v1.uploads_pb2 import PruneCodeRequest
from engine.text import counted, listed, printable, quote

ACTIONS, TEAM_ACTIONS = Actions("owner"), Actions("owner")

Name = Annotated[str, Argument(metavar="NAME", help="One of your bots.")]
_MOST_VERSIONS = 2**31


@ACTIONS.add(
    "Enter a new version of {name}?",
    "New version",
    "first --game GAME --server localhost:50051 --token T",
)
def submit(
    client: ArenaClient,
    name: Annotated[str, Argument(metavar="NAME", help="The bot's name.")],
    description: Annotated[str | None, Option(metavar="TEXT", help="Shown on its page.")] = None,
    endpoint: Annotated[
        str,
        Option(metavar="ADDRESS", help="Where the arena calls it: HOST:PORT, or a webhook's URL."),
        Label(
            "Endpoint",
            "A URL or HOST:PORT, if the arena is to call it. A version that is called plays on only"
            " if the new one has another endpoint. At the same one it goes offline, and forfeits"
            " its open matches, once you give the host the new token. So pause the bot first.",
            usual=lambda bot: bot.endpoint,
        ),
    ] = "",
    *,
    pool: str,
) -> Done:
    """Enter a bot or its next version, and get the token that it plays with.

    A new version gets a token of its own and plays a trial. The present one keeps its place until
    that has been passed. A new version also brings a bot out of retirement.
    """
    endpoint = endpoint.strip()
    asked = pb.SubmitRequest(pool=pool, bot=name, endpoint=endpoint, description=description)
    reply = client.accounts.Submit(asked)
    token = pb.VersionToken(version=reply.version, token=reply.token, endpoint=endpoint)
    return Done(entered(name, reply), reply, tokens=[token])


def entered(name: str, reply: pb.SubmitResponse) -> str:
    said = f"Entered version {reply.version} of {quote(name)}."
    if reply.HasField("playing_version"):
        said += f" Version {reply.playing_version} keeps its place until this one passes its trial."
    return said


@ACTIONS.add(
    "Pause {name}?",
    "Pause",
    "first",
    who=(),
    asks=False,
    offered=lambda bot: bot.state == pb.BOT_STATE_ACTIVE,
)
def pause(client: ArenaClient, name: Name, pool: str = "") -> Done:
    """Take a bot off the ladder for now. It still plays tournaments."""
    bot = _update(client, name, pool, state=pb.BOT_STATE_PAUSED)
    return Done(f"{_named(bot)} is paused: it plays no ladder match until you resume it.", bot)


@ACTIONS.add(
    "Resume {name}?",
    "Resume",
    "first",
    who=(),
    asks=False,
    offered=lambda bot: bot.state != pb.BOT_STATE_ACTIVE,
)
def resume(client: ArenaClient, name: Name, pool: str = "") -> Done:
    """Put a paused or retired bot back on the ladder."""
    bot = _update(client, name, pool, state=pb.BOT_STATE_ACTIVE)
    then = "" if bot.online or bot.uploaded else " It is not running, so start it again."
    return Done(f"{_named(bot)} is resumed.{then}", bot)


@ACTIONS.add("Describe {name}", "Describe", 'first "Plays its lowest card"', who=())
def describe(
    client: ArenaClient,
    name: Name,
    text: Annotated[
        str,
        Argument(metavar="TEXT", help="Up to 500 characters."),
        Label("Description", lines=4, usual=lambda bot: bot.description),
    ],
    pool: str = "",
) -> Done:
    """Change what a bot's public page says about it."""
    bot = _update(client, name, pool, description=text)
    return Done(f"{_named(bot)} has its new description.", bot)


@ACTIONS.add(
    "Bring back an earlier version of {name}?",
    "Roll back",
    "first",
    offered=lambda bot: bot.earlier_versions,
)
def rollback(
    client: ArenaClient,
    name: Name,
    to: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            max=_MOST_VERSIONS,
            help="Default: the last earlier one that passed.",
        ),
        Label("Version", choices=lambda bot: bot.earlier_versions),
    ] = None,
    pool: str = "",
) -> Done:
    """Bring back an earlier version of a bot.

    Its upload or its token works again, and it carries on from the rating that is listed now. Any
    version that is on trial is given up.
    """
    bot = client.accounts.RollBack(pb.RollBackRequest(pool=pool, bot=name, version=to)).bot
    token = "" if bot.uploaded else ", whose token works again"
    return Done(f"{quote(bot.name)} is back at version {bot.version}{token}.", bot)


@ACTIONS.add(
    "Replace the token of {name}?",
    "Replace token",
    "first",
    final=True,
    offered=lambda bot: bot.versions_in_use,
)
def rotate(
    client: ArenaClient,
    name: Annotated[
        str, Argument(metavar="[NAME]", help="A bot. Without it, your own token is replaced.")
    ] = "",
    version: Annotated[
        int | None,
        Option(metavar="N", min=1, max=_MOST_VERSIONS, help="Default: each that can play."),
        Label("Version", choices=lambda bot: bot.versions_in_use),
    ] = None,
    pool: str = "",
) -> Done:
    """Replace your token, or a bot's.

    The old one stops working at once, so a running bot is cut off and forfeits its open matches.
    Stop it first with one Ctrl-C, and start it again with the new token. In a team, every member's
    token for the bot stops working.
    """
    reply = client.accounts.RotateToken(pb.RotateTokenRequest(pool=pool, bot=name, version=version))
    tokens = reply.tokens or [pb.VersionToken(token=reply.token)]
    return Done("Each new token is shown only once.", reply, tokens=tokens)


@ACTIONS.add(
    "Get a token of your own for {name}?",
    "Own token",
    "first",
    offered=lambda bot: bot.versions_in_use and any(maker.name for maker in bot.makers),
)
def token(client: ArenaClient, name: Name, pool: str = "") -> Done:
    """Get a token with which to run your team's bot.

    Your team-mates' tokens go on working. It replaces only the one that you last got in this way.
    """
    reply = client.accounts.RotateToken(
        pb.RotateTokenRequest(pool=pool, bot=name, keep_others=True)
    )
    versions = listed([new.version for new in reply.tokens], "and")
    return Done(f"For version {versions}, shown only once:", reply, tokens=reply.tokens)


@ACTIONS.add(
    "Retire {name}?",
    "Retire",
    "first",
    who=(),
    offered=lambda bot: bot.state != pb.BOT_STATE_RETIRED,
)
def retire(client: ArenaClient, name: Name, pool: str = "") -> Done:
    """Take a bot off the leaderboard.

    It is disconnected after its open matches, and leaves the leaderboard. Its results and name
    stay, and you can bring it back.
    """
    bot = _update(client, name, pool, state=pb.BOT_STATE_RETIRED)
    return Done(f"{_named(bot)} is retired.", bot)


@ACTIONS.add(
    "Delete the old code of {name}?",
    "Prune old code",
    "first",
    who=(),
    final=True,
    offered=lambda bot: bot.uploaded,
)
def prune(client: ArenaClient, name: Name, pool: str = "") -> Done:
    """Delete a bot's old uploads, to make room for new ones.

    Those versions can then be neither downloaded nor brought back, but their results stay. It keeps
    the versions that a tournament or a snapshot holds, and the present one unless the bot is
    retired.
    """
    reply = client.uploads.PruneCode(PruneCodeRequest(pool=pool, bot=name))
    said = f"Deleted the code of {counted(len(reply.versions), 'version')} of {quote(name)}."
    room = f"Its owner's uploads take {reply.stored / 2**20:,.1f} of {reply.limit >> 20:,} MB."
    return Done(f"{said} {room}", reply)


@TEAM_ACTIONS.add("Invite a team-mate?", "Invite", "")
def invite(client: ArenaClient) -> Done:
    """Get a code with which one person can join your team.

    They sign up with it, and can then read, change and run all your bots. It replaces your last
    code. In an arena that has a roster, only the organiser makes teams.
    """
    reply = client.accounts.Invite(pb.InviteRequest())
    advice = f"\nThey run: arena register NAME --invite CODE --server {client.address}"
    said = "Give this invite code to one team-mate:"
    return Done(said, reply, advice, [pb.VersionToken(token=reply.code)])


@TEAM_ACTIONS.add("Remove {name} from your team?", "Remove", "bob", final=True)
def uninvite(
    client: ArenaClient, name: Annotated[str, Argument(metavar="NAME", help="A team-mate.")]
) -> Done:
    """Remove a team-mate who joined after you.

    Their token stops working, and so does each bot's token that they were given.
    """
    reply = client.accounts.Uninvite(pb.UninviteRequest(name=name))
    return Done(f"{quote(name)} is out of your team.", reply)


def _update(client: ArenaClient, name: str, pool: str, **change: Any) -> pb.OwnBot:
    return client.accounts.UpdateBot(pb.UpdateBotRequest(pool=pool, bot=name, **change)).bot


def _named(bot: pb.OwnBot) -> str:
    return f"{quote(bot.name)} in {printable(bot.pool, 60)}"
