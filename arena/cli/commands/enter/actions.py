"""An owner's actions. Those that make a token or bring one back also see to the saved logins."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option, confirm

from arena.actions import bots
from arena.actions.action import Done
from arena.cli.commands.enter.login import remember
from arena.cli.support.actions import add_actions
from arena.cli.support.option_groups import Commands
from arena.cli.support.output import say
from arena.client.arena_client import ArenaClient
from arena.client.logins import Holder, latest, prefer
from arena.client.uploads import send
from arena.competition.names import name_key
from arena.files.toml import plain_key
from arena.protocol.network.web import is_url
from arena.sdk.transport.starting import starting_command
from arena.sdk.webhooks.signing import secret_of
from arena.v1 import accounts_pb2 as pb
from engine.text import listed, printable, quote, shell_word

_LINE_LIMIT = 2000

Yes = Annotated[bool, Option("--yes", help="Do not ask, even if the bot is playing.")]
Code = Annotated[
    Path | None,
    Option(metavar="PATH", help="A file, folder or archive for the arena to run. It has no token."),
]


def _submit(client: ArenaClient, name: str, *, upload: Code = None, **given: Any) -> Done:
    if upload:
        return _upload(client, upload, pb.SubmitRequest(bot=name, **given))
    done, address = bots.submit(client, name, **given), client.address
    reply, [new] = done.value, done.tokens
    saved = remember(address, Holder.BOT, new.token, name, reply.pool, reply.owner, new.version)
    lines = ["Set this variable on its host:" if is_url(new.endpoint) else "Start it with:"]
    if saved and not new.endpoint:
        login = latest()
        usual = os.environ.get("ARENA_SERVER") or (login and login.server)
        where = "" if usual == str(address) else f" --server {address}"
        lines += f"  arena run bot.py --name {shell_word(name)}{where}", "or, on another machine:"
    lines.append(f"  {starting_command(address, new.endpoint, new.token)}")
    if new.endpoint:
        lines.append("The arena calls it until it answers. `arena bots` shows how that goes.")
        if reply.HasField("playing_version"):
            lines.append(
                "If both have one endpoint, the old version goes offline once this is there."
            )
    return Done(done.said, _json(new), "\n\n".join(lines))


def _upload(client: ArenaClient, path: Path, asked: pb.SubmitRequest) -> Done:
    from arena.marking.intake.packing import pack  # which the other actions would wait for

    upload, file_hash = pack(path, notes := list[str]())
    for note in notes:
        say(note)
    reply = send(client, asked, upload.name, upload.data)
    advice = f"See its build and its trial with: arena logs {shell_word(asked.bot)}"
    value = {"token": None, "version": reply.version, "file_hash": file_hash}
    return Done(bots.entered(asked.bot, reply), value, advice)


def _rollback(client: ArenaClient, **given: Any) -> Done:
    done = bots.rollback(client, **given)
    bot, advice = done.value, printable(done.value.status_detail, _LINE_LIMIT)
    if not (prefer(client.address, bot.name, bot.pool, bot.version) or bot.online or bot.uploaded):
        advice += (
            "\nThat token is not saved here. If you have lost it, `arena rotate` makes another."
        )
    return replace(done, advice=advice)


def _rotate(
    client: ArenaClient, name: str, version: int | None, pool: str, *, yes: Yes = False
) -> Done:
    owner = client.accounts.GetArena(pb.GetArenaRequest()).caller
    if name and not yes:
        _warn_if_playing(client, name, version, pool)
    done, holder = bots.rotate(client, name, version, pool), Holder.BOT if name else Holder.OWNER
    lines, pool = list[str](), done.value.pool
    for new in done.tokens:
        remember(client.address, holder, new.token, name or owner, pool, owner, new.version)
        whose = f"version {new.version} of {quote(name)}" if name else quote(owner)
        lines += f"The new token of {whose}, which is shown only once:", f"  {new.token}"
        if is_url(new.endpoint):
            setting = starting_command(client.address, new.endpoint, new.token)
            lines += "Set this variable on its host:", f"  {setting}"
        elif name:
            lines.append("If it was running, start it again.")
    shown = [_json(new) for new in done.tokens]
    value = shown[-1] | {"tokens": shown} if name else {"token": done.value.token}
    return Done("\n\n".join(lines), value)


def _warn_if_playing(client: ArenaClient, name: str, version: int | None, pool: str) -> None:
    """At a terminal it also asks. A script goes on, since it may be shutting out a thief."""
    for bot in client.accounts.ListBots(pb.ListBotsRequest()).bots:
        if name_key(bot.name) != name_key(name) or plain_key(pool) not in ("", plain_key(bot.pool)):
            continue
        meant = [number for number in bot.versions_in_use if version in (None, number)]
        # Only the latest version's matches are known, so any other that is in use may have some.
        if playing := [number for number in meant if number != bot.version or bot.open_matches]:
            say(
                f"Warning: {quote(bot.name)} may be playing as version {listed(playing)}. A new"
                " token cuts it off, and it forfeits its open matches unless it is back with that"
                " token in time. To avoid that, stop it first with one Ctrl-C."
            )
            if sys.stdin.isatty():
                confirm("Replace the token now?", abort=True, err=True)


def _json(new: pb.VersionToken) -> dict[str, object]:
    secret = {"webhook_secret": secret_of(new.token)} if is_url(new.endpoint) else {}
    return {"token": new.token, "version": new.version, **secret}


app = Commands()
add_actions(
    app, "arena", bots.ACTIONS, {"submit": _submit, "rollback": _rollback, "rotate": _rotate}
)
add_actions(app, "arena", bots.TEAM_ACTIONS)
