"""`register`, `login` and `logout`."""

import sys
from getpass import getpass
from typing import Annotated, Any

from typer import Argument, Option

from arena.cli.support.option_groups import Commands, OnServer
from arena.cli.support.options import Ca, Json, Server
from arena.cli.support.output import print_result, say
from arena.client.arena_client import ArenaClient
from arena.client.logins import Holder, forget, latest, logins_file, save, saved_for
from arena.client.target import Target
from arena.competition.names import name_key
from arena.protocol.network.channels import Address
from arena.v1 import accounts_pb2 as pb
from engine import InputError
from engine.text import counted, quote

app = Commands()


@app.command(epilog="Example: arena register ada --server localhost:50051")
def register(
    owner: Annotated[str, Argument(metavar="OWNER", help="Your name in the arena.")],
    server: Server = None,
    invite: Annotated[str, Option(metavar="CODE", help="The organiser's, or a team-mate's.")] = "",
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Become an owner, and get the token that submits bots."""
    with ArenaClient(Target(server=server, ca=ca).address()) as client:
        request = pb.RegisterRequest(owner=owner, invite_code=invite)
        reply = client.accounts.Register(request)
    token, team = reply.token, reply.team and f" in {quote(reply.team)}"
    saved = remember(client.address, Holder.OWNER, token, owner)
    then = "You are logged in. Next:" if saved else "Next:"
    options = "" if saved else f" --server {client.address} --token {token}"
    said = f"Registered {quote(owner)}{team}. Keep this token, which is shown only once:"
    command = f"\n  arena submit NAME --game GAME{options}"
    print_result(as_json, {"token": token}, said, f"\n  {token}\n", then, command)


@app.command(epilog="Example: arena login --server arena.example.org:50051")
def login(
    owner: Annotated[
        str | None, Argument(metavar="[OWNER]", help="Go back to an owner whose token is saved.")
    ] = None,
    *,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Save an arena and your token, so that other commands need neither.

    It asks for the token unless one is given. Only your user can read the file.
    """
    address = target.address()
    token = target.token or (
        _saved_token(address, owner) if owner else target.given_token or _ask()
    )
    with ArenaClient(address, token) as client:
        arena = client.accounts.GetArena(pb.GetArenaRequest())
    if arena.role in (pb.ROLE_UNSPECIFIED, pb.ROLE_BOT):
        raise InputError("that is a bot's token, which goes to `arena run`; give your owner's")
    holder = Holder.OWNER if arena.role == pb.ROLE_OWNER else Holder.ADMIN
    role = pb.Role.Name(arena.role).removeprefix("ROLE_").lower()
    save(address, holder, token.strip(), arena.caller)
    who = quote(arena.caller) if arena.caller else "the organiser"
    print_result(
        as_json,
        {"server": str(address), "role": role, "owner": arena.caller or None},
        f"Logged in to {quote(arena.name)} at {address} as {who}.",
        f"The token is saved in {logins_file()}",
    )


@app.command(epilog="Example: arena logout")
def logout(server: Server = None) -> None:
    """Forget every token that is saved for an arena. The tokens themselves stay good."""
    if not latest():
        print("No token is saved.")
        return
    address = Target(server=server).address()
    print(f"Forgot {counted(forget(address), 'token')} for {address}.")


def remember(server: Address, holder: Holder, token: str, *about: Any) -> bool:
    """`save`, for a token that is shown only once: a failure must not keep it from being shown."""
    try:
        save(server, holder, token, *about)
    except InputError as error:
        say(f"The token was not saved. {error}")
        return False
    return True


def _saved_token(address: Address, owner: str) -> str:
    for saved in saved_for(address, Holder.OWNER):
        if name_key(saved.name) == name_key(owner):
            return saved.token
    raise InputError(f"no token is saved for that owner at {address}; give it with --token")


def _ask() -> str:
    token = getpass("Token (it is not shown): ") if sys.stdin.isatty() else sys.stdin.readline(999)
    if not token.strip():
        raise InputError("no token was given; paste the one from `arena register` or the organiser")
    return token
