"""Entering a bot: `register` and `submit`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from arena.cli.support.option_groups import Commands, OnePool, OnServer
from arena.cli.support.options import Ca, Endpoint, Json, Server
from arena.cli.support.output import print_json
from arena.cli.support.tokens import remember
from arena.client.target import Target
from engine.text import quote, shell_word

if TYPE_CHECKING:
    pass

app = Commands()


@app.command(epilog="Example: arena register ada --server localhost:50051")
def register(
    owner: Annotated[str, Argument(metavar="OWNER", help="Your name in the arena.")],
    server: Server = None,
    invite: Annotated[str, Option(metavar="CODE", help="If the arena asks for one.")] = "",
    ca: Ca = None,
    as_json: Json = False,
) -> None:
    """Become an owner, and get the token that submits bots."""
    from arena.client.arena_client import ArenaClient
    from arena.client.logins import Holder, save
    from arena.v1.accounts_pb2 import RegisterRequest

    with ArenaClient(Target(server=server, ca=ca).address()) as client:
        request = RegisterRequest(owner=owner, invite_code=invite)
        token = client.accounts.Register(request).token
    saved = remember(lambda: save(client.address, Holder.OWNER, token, owner))
    if as_json:
        print_json({"token": token})
        return
    print(f"Registered {quote(owner)}. Keep this token, which is shown only once:\n\n  {token}\n")
    if saved:
        print("You are logged in. Next:\n\n  arena submit NAME --game GAME")
    else:
        print(f"Next:\n\n  arena submit NAME --game GAME --server {client.address} --token {token}")


@app.command(epilog="Example: arena submit first --game GAME --server localhost:50051 --token T")
def submit(
    name: Annotated[str, Argument(metavar="NAME", help="The bot's name.")],
    description: Annotated[str | None, Option(metavar="TEXT", help="Shown on its page.")] = None,
    endpoint: Endpoint = None,
    *,
    pool: OnePool,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Enter a bot or its next version, and get the token that it plays with."""
    from arena.client.logins import Holder, save
    from arena.protocol.network.web import is_url
    from arena.sdk.transport.listening import serving_command
    from arena.sdk.webhooks.signing import secret_of
    from arena.v1.accounts_pb2 import SubmitRequest

    request = SubmitRequest(pool=pool, bot=name, endpoint=endpoint or "", description=description)
    with target.connect("owner") as client:
        reply = client.accounts.Submit(request)
    saved = remember(
        lambda: save(
            client.address, Holder.BOT, reply.token, name, reply.pool, reply.owner, reply.version
        )
    )
    is_webhook = is_url(endpoint or "")
    if as_json:
        secret = {"webhook_secret": secret_of(reply.token)} if is_webhook else {}
        print_json({"token": reply.token, "version": reply.version, **secret})
        return
    print(f"Entered version {reply.version} of {quote(name)}.", end=" ")
    if reply.HasField("playing_version"):
        print(f"Version {reply.playing_version} keeps its place until this one passes its trial.")
        if endpoint:
            print("If both have one endpoint, the old one goes offline once this one is there.")
    print("Set this variable on its host:\n" if is_webhook else "Start it with:\n")
    if endpoint:
        print(f"  {serving_command(endpoint, reply.token)}")
        print("\nThe arena calls it until it answers. `arena bots` shows how that goes.")
        return
    if saved:
        where = f" --server {client.address}" if target.server else ""
        print(f"  arena run BOT.py --name {shell_word(name)}{where}")
        print("\nor, on another machine:\n")
    print(f"  arena run BOT.py --server {client.address} --token {reply.token}")
