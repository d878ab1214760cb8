"""The options of `arena run --listen`, which serves a bot for an arena to call."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from arena.cli.support.output import say
from engine import InputError
from engine.text import quote

if TYPE_CHECKING:
    from arena.sdk.hosting import Host
    from arena.sdk.seat import BotFactory
    from arena.sdk.transport.listening import ListenSettings

Listen = Annotated[
    str | None,
    Option(
        "--listen",
        metavar="[HOST:]PORT",
        help="Wait to be called, and do not dial in. On loopback unless a host is given.",
    ),
]
Endpoint = Annotated[
    str | None,
    Option(
        "--endpoint",
        metavar="ADDRESS",
        help="Where the arena calls the bot: HOST:PORT, or a webhook's URL.",
    ),
]
Cert = Annotated[
    Path | None, Option("--cert", metavar="FILE", help="With --listen: the TLS certificate chain.")
]
Key = Annotated[Path | None, Option("--key", metavar="FILE", help="With --listen: its key.")]
Insecure = Annotated[
    bool, Option("--insecure", help="With --listen: allow other machines in without TLS.")
]

_LISTEN = re.compile(r"(?:\[?(?P<host>[\w.:-]{1,253}?)\]?:)?(?P<port>[0-9]{1,5})", re.ASCII)


def door_for(
    listen: str,
    token: str | None,
    endpoint: str | None,
    cert: Path | None,
    key: Path | None,
    insecure: bool,
) -> "ListenSettings":
    """What the options mean. Raises `InputError`."""
    from arena.protocol.network.channels import Address, bearer, host_port, is_loopback
    from arena.sdk.transport.listening import ListenSettings

    found = _LISTEN.fullmatch(listen.strip())
    if not found or int(found["port"]) > 65_535:
        raise InputError(f"--listen {quote(listen)} is not PORT or HOST:PORT, such as 0.0.0.0:7000")
    if bool(cert) != bool(key):
        raise InputError("--cert and --key go together; give both")
    bearer(token := token or os.environ.get("ARENA_TOKEN"))
    public = Address.parse(endpoint) if endpoint else None
    door = ListenSettings(
        (found["host"] or "127.0.0.1").lower(),
        int(found["port"]),
        token,
        host_port(public.host, public.port) if public else None,
        (cert, key) if cert and key else None,
    )
    if not (door.certificate or insecure or is_loopback(door.host)):
        raise InputError(
            "without TLS, anyone on the way can see the bot's cards and change its moves; give"
            " --cert and --key, or --insecure if the network is trusted or a proxy adds TLS"
        )
    return door


def listener_for(bot: "BotFactory", door: "ListenSettings", matches_at_once: int) -> "Host":
    """Take the port, and say who can play the bot there. Call it on the event loop."""
    from arena.protocol.network.channels import host_port
    from arena.sdk.transport.listening import Listener

    listener = Listener(bot, door, matches_at_once)
    address = f"grpc{'s' if door.certificate else ''}://{host_port(door.host, listener.port)}"
    if door.token:
        say(f"Listening at {address}, for a caller that proves the bot's token.")
    else:
        say(
            f"Listening at {address}. With no token, any program on this machine can play the bot,"
            " as `arena play` and `arena check` do, and no arena will accept it."
        )
    return listener
