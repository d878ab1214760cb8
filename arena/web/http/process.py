"""The site's own process, so that no page can stall a clock. Both ends are here.

The referee's process imports this, so it loads nothing of the site until it is the child.
"""

import asyncio
import os
import select
import socket
import sys
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.processes.child import (
    Child,
    allow_many_files,
    keep_running,
    receive_job,
    receive_listener,
)
from arena.processes.pulse import Heart, Pulse
from engine import InputError
from engine.text import printable

if TYPE_CHECKING:
    from arena.protocol.network.channels import Address
    from arena.settings.config import Config

_NICENESS = 5
_SWITCH_INTERVAL = 0.0005
"""Seconds. The event loop carries bots' moves, so it must not wait long for a page's thread."""
_HEAD_START = 5.0
"""Seconds that the child leaves the processor to the arena's bots, unless a visitor comes first."""


def start_site(
    config: "Config", folder: Path, referee: "Address", for_bots: "Address", key: str, pulse: Pulse
) -> tuple[str, Coroutine[Any, Any, None]]:
    """Take the site's port. Returns its URL, and the work that keeps its process running.

    The port stays open here, so a visitor who comes while the site starts or restarts just waits.
    """
    from arena.protocol.network.channels import host_port
    from arena.protocol.network.servers import name_for_others

    settings = config.server
    listener = _listen(settings.host, settings.http_port)
    job = {
        "folder": str(folder.absolute()),
        "config": config.model_dump(mode="json"),
        "referee": str(referee),
        "for_bots": [for_bots.host, for_bots.port, for_bots.tls],
        "key": key,
    }

    async def start() -> Child:
        return pulse.follow(await Child.start(__name__, job, listener, answers=True))

    async def run() -> None:
        with listener:
            await keep_running("the site", start)

    host = name_for_others(settings.host)
    scheme = "https" if settings.certificate else "http"
    return f"{scheme}://{host_port(host, listener.getsockname()[1])}/", run()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise InputError(
            f"the site cannot listen on port {port} of {printable(host, 300)} ({cause});"
            " choose another with --http-port, where 0 takes any free one"
        ) from None


def _main() -> None:
    job = receive_job()
    listener = receive_listener(job)
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(_NICENESS)
    select.select([listener], [], [], _HEAD_START)  # before the imports, which are the heavy part

    import uvicorn

    from arena.protocol.network.channels import Address
    from arena.settings.config import Config
    from arena.web.backend import Backend
    from arena.web.routes import server_settings

    config = Config.model_validate(job["config"])
    referee, for_bots = Address.parse(job["referee"]), Address(*job["for_bots"])
    backend = Backend(config, Path(job["folder"]), referee, job["key"], for_bots)
    allow_many_files()  # each WebSocket takes two
    sys.setswitchinterval(_SWITCH_INTERVAL)

    async def serve() -> None:
        Heart()
        await uvicorn.Server(server_settings(backend)).serve([listener])

    # Windows' usual loop would tie the socket to this process, and no restart could use it.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(serve())


if __name__ == "__main__":
    _main()
