"""Thousands of slow bots, with the site in use: is any deal lost on time, and is memory flat?

    python -m benchmarks.soak [--bots N] [--matches N] [--think S] [--minutes M] [--websockets N]

Each bot has a connection of its own. They all run in one other process, on the same machine.
"""

import argparse
import asyncio
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from arena.client.web_channel import REUSE
from arena.processes.child import Child
from arena.storage.store import open_reader
from benchmarks.served import Served, enter_bots

POOL = "handmaiden"
SETTINGS = "[ladder]\nsettled_every = 0\n[limits]\nmatches = {matches}\n"
PAGES = (
    f"/leaderboard/{POOL}",
    "/matches",
    "/live",
    f"/bots/{POOL}/bot-1",
    f"/api/v1/leaderboard?game={POOL}",
)
PAGES_A_SECOND = 2
SCRAPE_EVERY = 5.0
MIB = 1 << 20


async def soak(
    folder: Path, bots: int, matches: int, think: float, minutes: int, websockets: int
) -> None:
    tokens = await enter_bots(folder, SETTINGS.format(matches=matches), POOL, bots)
    served = await Served.start(folder)
    servers = [served.site if n < websockets else str(served.address) for n in range(bots)]
    job = {"servers": servers, "tokens": tokens, "think": think}
    crowd = await Child.start("benchmarks.crowd", job)
    visits, ages = list[float](), list[float]()
    web = httpx.AsyncClient(base_url=served.site, trust_env=False, timeout=60, limits=REUSE)
    async with web:
        visitor = asyncio.create_task(_visit(web, visits))
        scraper = asyncio.create_task(_scrape(web, ages))
        try:
            async with asyncio.timeout(300):
                while (await _metrics(web))["arena_bots_online"] < bots:  # noqa: ASYNC110
                    await asyncio.sleep(1)
            await _watch(web, psutil.Process(served.process.pid), visits, minutes)
            for task in (visitor, scraper):
                assert not task.done(), task.exception()
        finally:
            visitor.cancel()
            scraper.cancel()
            # Open matches are stored as void, with the incidents of their finished deals.
            for _ in range(2):
                served.process.terminate()
                with suppress(TimeoutError):
                    await asyncio.wait_for(served.process.wait(), 2)
            await served.process.wait()
            await crowd.stop()
    with open_reader(folder) as db:
        (moves,) = db.execute("select sum(moves) from entrants").fetchone()
        incidents = dict(db.execute("select kind, count(*) from incidents group by kind"))
    print(f"\n{moves:,} decisions. Incidents: {incidents or 'none'}.")
    print(f"/metrics answered {len(ages):,} times, with figures at most {max(ages):.1f} s old.")


async def _watch(
    web: httpx.AsyncClient, referee: psutil.Process, visits: list[float], minutes: int
) -> None:
    print(
        "| Minute | Online | Open | Over | Lag | Referee CPU | Referee | Children | Median page |"
    )
    print("|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
    referee.cpu_percent()
    for minute in range(1, minutes + 1):
        visits.clear()
        await asyncio.sleep(60)
        now = await _metrics(web)
        children = " + ".join(f"{c.memory_info().rss / MIB:.0f}" for c in referee.children())
        print(
            f"| {minute} | {now['arena_bots_online']:,.0f} | {now['arena_open_matches']:,.0f}"
            f" | {now['arena_matches_total']:,.0f} | {now['arena_lag_seconds'] * 1000:.0f} ms"
            f" | {referee.cpu_percent():.0f}% | {referee.memory_info().rss / MIB:.0f} MiB"
            f" | {children} MiB | {sorted(visits)[len(visits) // 2] * 1000:.0f} ms |",
            flush=True,
        )


async def _metrics(web: httpx.AsyncClient) -> Counter[str]:
    totals: Counter[str] = Counter()
    while (text := await _get(web, "/metrics")) is None:  # noqa: ASYNC110
        await asyncio.sleep(1)
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            totals[sample.name] += sample.value  # type: ignore[assignment]
    return totals


async def _scrape(web: httpx.AsyncClient, ages: list[float]) -> None:
    """/metrics repeats its last figures if the referee is busy, so their age is what to watch."""
    while True:
        ages.append((await _metrics(web))["arena_metrics_age_seconds"])
        await asyncio.sleep(SCRAPE_EVERY)


async def _visit(web: httpx.AsyncClient, visits: list[float]) -> None:
    while True:
        for page in PAGES:
            began = monotonic()
            await _get(web, page)
            visits.append(monotonic() - began)
            await asyncio.sleep(1 / PAGES_A_SECOND - visits[-1])


async def _get(web: httpx.AsyncClient, path: str) -> str | None:
    """A failure is printed among the figures, and the run goes on."""
    try:
        return (await web.get(path)).raise_for_status().text
    except httpx.HTTPError as error:
        print(f"{path} failed: {error!r}", flush=True)
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=5000)
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--think", type=float, default=0.5)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--websockets", type=int, default=200, help="of the bots")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        asyncio.run(soak(Path(folder), **vars(arguments)))


if __name__ == "__main__":
    main()
