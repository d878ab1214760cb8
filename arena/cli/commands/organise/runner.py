"""`runner`: plays an arena's uploaded bots on this machine."""

import logging
from typing import Annotated

from typer import Option

from arena.cli.support import interrupts
from arena.cli.support.option_groups import Commands, OnServer
from arena.cli.support.options import Allowed, Image, MatchJobs, Memory, allowed_names
from arena.runner.running import checked_sandbox, run
from arena.sdk.seat import reporting

app = Commands()


@app.command(epilog="Example: arena runner --server arena.example.org:50051 --token TOKEN")
def runner(
    *,
    target: OnServer,
    jobs: MatchJobs = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on a Ray cluster: HOST:PORT or auto.")
    ] = None,
    allow: Allowed = None,
    memory: Memory = None,
    image: Image = None,
) -> None:
    """Build and play an arena's uploaded bots, each match in a fresh sandbox.

    Its token is from `arena admin staff add NAME --role runner`. Stop it at any moment: its open
    matches are void, and cost no bot anything.
    """
    sandbox = checked_sandbox(allowed_names(allow), memory, image)
    with reporting(logging.INFO, "%(asctime)s"):
        interrupts.run(run(target.address(), target.given_token or "", sandbox, jobs, ray))
