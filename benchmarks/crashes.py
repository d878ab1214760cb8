"""Kills an arena at random moments of a ladder and a tournament, and looks for anything lost.

    python -m benchmarks.crashes [--kills N] [--seed S]

Six bots stay running throughout, and note each result that is announced to them. Exits 1 on a loss.
"""

import argparse
import asyncio
import json
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from arena.competition.ratings.ledger import Ledger, MatchPlayed
from arena.competition.ratings.rater import Rater
from arena.records.match_json import to_json
from arena.records.verify import mismatches
from arena.sdk import Bot, MatchResult, Turn
from arena.sdk.session import Session
from arena.sdk.transport.dial import dial
from arena.storage.ratings import rating_log
from arena.storage.store import open_reader
from benchmarks.served import Served, command, enter_bots, every_match, until

POOL = "handmaiden"
SETTINGS = f"""
[ladder]
settled_every = 0

[pools.{POOL}]
game = "handmaiden"
seats = 3
deals = 2
"""
# Half of the bots are in the tournament, so that the other half keep the ladder going.
TOURNAMENT = f"""
name = "Cup {{number}}"
pool = "{POOL}"
format = "round-robin"
rounds = 12
rated = true
entrants = ["bot-1", "bot-2", "bot-3"]
"""
LONGEST_LIFE = 1.0
"""Seconds from the first result after a start, within which the kill comes."""


@dataclass
class Report:
    kills: int = 0
    announced: int = 0
    stored: int = 0
    tournaments: int = 0
    tournament_matches: int = 0
    faults: list[str] = field(default_factory=list)


async def crash(folder: Path, kills: int, seed: int) -> Report:
    rng, report, heard = Random(seed), Report(), dict[str, tuple[int, ...]]()

    class Witness(Bot):
        async def move(self, turn: Turn) -> str:
            return turn.legal[0]

        def on_match_end(self, result: MatchResult) -> None:
            if not result.void_reason:
                heard[result.id] = result.places

    tokens = await enter_bots(folder, SETTINGS, POOL, 6)
    served = await Served.start(folder)
    sessions = [Session(Witness, 2) for _ in tokens]
    pairs = zip(sessions, tokens, strict=True)
    bots = [asyncio.create_task(dial(s, served.address, token, inf)) for s, token in pairs]
    try:
        for _ in range(kills):
            if not _unfinished(folder):
                report.tournaments += 1
                await _create(served, folder, report.tournaments)
            await until(_more_than_now(heard))
            await asyncio.sleep(rng.uniform(0, LONGEST_LIFE))
            await served.kill()
            report.kills += 1
            report.faults += _faults(folder, dict(heard))
            served = await Served.start(folder, served.address.port)
        await until(lambda: not _unfinished(folder) and all(s.welcome for s in sessions))
    finally:
        await served.kill()
        for bot in bots:
            bot.cancel()
        await asyncio.gather(*bots, return_exceptions=True)
    report.faults += _faults(folder, heard)
    with open_reader(folder) as db:
        for match in every_match(db):
            report.stored += 1
            report.tournament_matches += bool(match.tournament)
            report.faults += mismatches(to_json(match))
            if any(entrant.forfeits for entrant in match.entrants):
                report.faults.append(f"a bot forfeited in {match.id}")
    report.announced = len(heard)
    return report


def _more_than_now(heard: dict[str, tuple[int, ...]]) -> Callable[[], bool]:
    now = len(heard)
    return lambda: len(heard) > now


async def _create(served: Served, folder: Path, number: int) -> None:
    (file := folder / "cup.toml").write_text(TOURNAMENT.format(number=number))
    token = (folder / "admin-token").read_text().strip()
    await command("tournament", "create", file, "--server", served.address, "--token", token)


def _unfinished(folder: Path) -> bool:
    with open_reader(folder) as db:
        return bool(db.table("tournaments").count_where("ended_at is null"))


def _faults(folder: Path, heard: dict[str, tuple[int, ...]]) -> Iterator[str]:
    with open_reader(folder) as db:
        if db.execute("pragma integrity_check").fetchall() != [("ok",)]:
            yield "the database is not sound"
        matches = list(every_match(db))
        places = {match.id: tuple(e.place for e in match.entrants) for match in matches}
        yield from (
            f"{id} was announced, and is lost" for id in heard if places.get(id) != heard[id]
        )
        if len(places) < len(matches):
            yield "a match is stored twice"

        log, ledger = rating_log.read_log(db, POOL, 0, sys.maxsize), Ledger(Rater())
        for logged in log:
            ledger.apply(logged.entry)
        if rating_log.current(db, ledger.ratings) != ledger.ratings:
            yield "the ratings differ from a rebuild"
        if sum(isinstance(e.entry, MatchPlayed) for e in log) != sum(m.rated for m in matches):
            yield "the rated matches are not each in the log once"

        counted = db.execute("select match_seq from fixtures where result is not null")
        played = db.execute("select seq from matches where tournament is not null")
        if Counter(counted) != Counter(played):
            yield "the tournaments' matches are not each counted once"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.ERROR)
    with TemporaryDirectory() as folder:
        report = asyncio.run(crash(Path(folder), arguments.kills, arguments.seed))
    print(json.dumps(vars(report), indent=2))
    sys.exit(bool(report.faults))


if __name__ == "__main__":
    main()
