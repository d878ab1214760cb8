"""The options of `arena run --listen`, which serves a bot for an arena to call."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from arena.cli.support.output import say
from arena.protocol.network.channels import Address, bearer, host_port, is_loopback
from arena.sdk.hosting import Host
from arena.sdk.seat import BotFactory
from arena.sdk.transport.listening import Listener, ListenSettings
from engine import InputError
from engine.text import quote

_LISTEN = re.compile(r"(?:\[?(?P<host>[\w.:-]{1,253}?)\]?:)?(?P<port>[0-9]{1,5})", re.ASCII)


@dataclass(frozen=True)
class ListenOptions:
    listen: Annotated[
        str | None,
        Option(
            metavar="[HOST:]PORT",
            help="Wait to be called, and do not dial in. On loopback unless a host is given.",
        ),
    ] = None
    endpoint: Annotated[
        str | None, Option(metavar="ADDRESS", help="With --listen: the one that was submitted.")
    ] = None
    cert: Annotated[
        Path | None, Option(metavar="FILE", help="With --listen: the TLS certificate chain.")
    ] = None
    key: Annotated[Path | None, Option(metavar="FILE", help="With --listen: its key.")] = None
    insecure: Annotated[
        bool, Option("--insecure", help="With --listen: allow other machines in without TLS.")
    ] = False

    def settings(self, token: str | None) -> ListenSettings | None:
        """What the options mean. None if the bot is to dial in."""
        if self.listen is None:
            if self.endpoint or self.cert or self.key or self.insecure:
                raise InputError("--endpoint, --cert, --key and --insecure go only with --listen")
            return None
        found = _LISTEN.fullmatch(self.listen.strip())
        if not found or int(found["port"]) > 65_535:
            raise InputError(
                f"--listen {quote(self.listen)} is not PORT or HOST:PORT, such as 0.0.0.0:7000"
            )
        if bool(self.cert) != bool(self.key):
            raise InputError("--cert and --key go together; give both")
        bearer(token)  # refuses what cannot be a token
        public = Address.parse(self.endpoint) if self.endpoint else None
        settings = ListenSettings(
            host=(found["host"] or "127.0.0.1").lower(),
            port=int(found["port"]),
            token=token,
            endpoint=host_port(public.host, public.port) if public else None,
            certificate=(self.cert, self.key) if self.cert and self.key else None,
        )
        if not (settings.certificate or self.insecure or is_loopback(settings.host)):
            raise InputError(
                "without TLS, anyone on the way can see the bot's cards and change its moves; give"
                " --cert and --key, or --insecure if the network is trusted or a proxy adds TLS"
            )
        return settings


def listener_for(bot: BotFactory, settings: ListenSettings, matches_at_once: int) -> Host:
    """Take the port, and say who can play the bot there. Call it on the event loop."""
    listener = Listener(bot, settings, matches_at_once)
    scheme = "grpcs" if settings.certificate else "grpc"
    address = f"{scheme}://{host_port(settings.host, listener.port)}"
    if settings.token:
        say(f"Listening at {address}, for a caller that proves the bot's token.")
    else:
        say(
            f"Listening at {address}. With no token, any program on this machine can play the bot,"
            " as `arena play` and `arena check` do, and no arena will accept it."
        )
    return listener
