"""`serve`: the arena itself."""

import asyncio
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from arena.cli.support import interrupts
from arena.cli.support.interrupts import first_interrupt
from arena.cli.support.option_groups import Commands
from arena.cli.support.options import Allowed, Data, Image, MatchJobs, Memory, allowed_names
from arena.cli.support.output import log_to_terminal, say
from arena.files.text import source_name
from arena.runner.running import checked_sandbox, keep_beside
from arena.server.app import Arena
from arena.server.ops.event_log import EventLog, log_as_json
from arena.server.serving import running
from arena.server.sources.house import start_house_bots
from arena.settings.config import CONFIG_FILE, Config, served_from
from arena.storage.accounts.admin_token import ensure_admin_token
from arena.storage.accounts.owners import new_token
from arena.storage.backups import serving_with
from arena.web.http.process import start_site
from engine import InputError
from engine.text import counted

app = Commands()


@dataclass(frozen=True)
class ServerOptions:
    """Each takes the place of the key of its name under `[server]`."""

    host: Annotated[str | None, Option("--host", metavar="HOST", help="Default: 127.0.0.1.")] = None
    port: Annotated[
        int | None, Option(metavar="PORT", min=0, max=65535, help="For bots. Default: 50051.")
    ] = None
    http_port: Annotated[
        int | None, Option(metavar="PORT", min=0, max=65535, help="For the site. Default: 8080.")
    ] = None
    insecure: Annotated[
        bool | None,
        Option("--insecure", help="Serve other machines without TLS, on a network that you trust."),
    ] = None

    def applied_to(self, config: Config) -> Config:
        given = {key: value for key, value in asdict(self).items() if value is not None}
        return config.model_copy(update={"server": config.server.model_copy(update=given)})


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


@app.command(epilog="Example: arena serve --data arena-data")
def serve(
    data: Data,
    config_file: Annotated[
        Path | None, Option("--config", metavar="FILE", help="Default: DIR/arena.toml.")
    ] = None,
    *,
    server: ServerOptions,
    no_house_bots: Annotated[
        bool, Option("--no-house-bots", help="Do not start the house bots.")
    ] = False,
    run_uploads: Annotated[
        bool, Option("--run-uploads", help="Take uploads, and play them on this machine.")
    ] = False,
    jobs: MatchJobs = None,
    allow: Allowed = None,
    memory: Memory = None,
    image: Image = None,
    log_format: Annotated[
        LogFormat, Option(case_sensitive=False, help="json also logs each match.")
    ] = LogFormat.TEXT,
) -> None:
    """Run the arena, with the settings in DIR/arena.toml if there is one.

    The first Ctrl-C, or SIGTERM, gives open matches time to finish. The second stops at once.
    --jobs, --allow, --memory and --image are for the runner that --run-uploads starts.
    """
    if (jobs or allow or memory or image) and not run_uploads:
        raise InputError("--jobs, --allow, --memory and --image need --run-uploads")
    sandbox = checked_sandbox(allowed_names(allow), memory, image) if run_uploads else None
    if not config_file and (origin := served_from(data)):
        raise InputError(
            f"this folder was last served with --config {source_name(origin)}; give that again, or"
            f" --config {source_name(data / CONFIG_FILE)} to change to the folder's own settings"
        )
    config = Config.of_file(config_file) if config_file else Config.of_folder(data)
    config = server.applied_to(config.without_house_bots() if no_house_bots else config)
    (log_as_json if log_format is LogFormat.JSON else log_to_terminal)()

    async def run() -> None:
        async with running(data, config) as arena:
            if sandbox:
                arena.runner_key, _ = new_token("runner")
                arena.tasks.start(keep_beside(arena.local_address, arena.runner_key, sandbox, jobs))
            with serving_with(data, config_file):
                await serve_until_stopped(arena, not no_house_bots, config_file)

    interrupts.run(run())


async def serve_until_stopped(arena: Arena, house_bots: bool, file: Path | None = None) -> None:
    """Start the arena's children, say where it is, and wait for an interrupt."""
    EventLog(arena)
    stop = asyncio.Event()
    with first_interrupt(stop.set):
        referee = arena.local_address, arena.address, arena.site_key, arena.site_pulse
        site, keep_running = start_site(arena.config, arena.store.folder, *referee)
        arena.site_is_at(site)
        arena.tasks.start(keep_running)
        print(f"The admin token is in {await ensure_admin_token(arena.store)}")
        if house_bots:
            await start_house_bots(arena, file and file.parent)
        print(f"The site is at {site}")
        print(f"Bots connect to {arena.address}", flush=True)
        await stop.wait()
        seconds = arena.config.server.drain
        if open_matches := len(arena.open_matches.by_id):
            waited_for = counted(open_matches, "open match")
            say(f"Waiting up to {seconds:g} s for {waited_for}. Ctrl-C again stops now.")
        await arena.open_matches.drain(seconds)
