"""How often a race crowns the best of 32 bots, against a round robin with 2.5 times the deals.

A graded bot plays each deal as `low`, with its own chance, or else as `random`. So a table has
only 16 possible line-ups, and real deals of each are played once, into a bank. The real formats
then play seasons whose deals are drawn from that bank.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean

from arena.competition.formats.plan import Competitor, Format, Plan
from arena.competition.formats.progress import next_fixtures
from arena.competition.formats.tournament import Fixture, Outcome, Result, Tournament
from arena.competition.formats.views import standings, view_of
from arena.referee.seating import seating
from benchmarks.ratings_deals import DEALS, SEATS, play
from engine import find_game, points
from engine.scoring import places_by

BOTS = 32
RATIO = 2.5
FIELDS = {
    "graded": [1 - n / (BOTS - 1) for n in range(BOTS)],
    "leader": [1.0, *(0.8 - 0.8 * n / (BOTS - 2) for n in range(BOTS - 1))],
    "equal": [0.5] * BOTS,
}
"""Each bot's chance of playing a deal as `low`. The first is the best."""

Bank = Sequence[Sequence[Sequence[float]]]
"""By line-up, whose bits say which seats play as `low`: each deal's points by seat."""


def bank_of(game: str, deals: int, cache: Path | None) -> Bank:
    file = cache / f"{game}-{deals}.json" if cache else None
    if file and file.exists():
        return list(json.loads(file.read_text()))
    setup, random = find_game(game).setup(SEATS), Random(game)
    bank = [
        [points(play(setup, shares, random).places or ()) for _ in range(deals)]
        for shares in product((1000, 0), repeat=SEATS)
    ]
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(bank))
    return bank


def result(fixture: Fixture, chances: Mapping[str, float], bank: Bank, random: Random) -> Result:
    own, won = [chances[bot] for bot in fixture.bots], [list[float]() for _ in fixture.bots]
    for deal in range(fixture.deals):
        seated, line_up = seating(SEATS, deal), 0
        for bot in seated:
            line_up = 2 * line_up + (random.random() < own[bot])
        for bot, scored in zip(seated, random.choice(bank[line_up]), strict=True):
            won[bot].append(scored)
    places = places_by([-sum(deals) for deals in won])
    return Result(dict(zip(fixture.bots, map(Outcome, map(tuple, won), places), strict=True)))


def season(plan: Plan, field: Sequence[float], bank: Bank, number: int) -> Tournament:
    random = Random(f"{plan.format}:{number}")
    # Shuffled names, so that the best bot gains nothing by being listed first among level ones.
    names = [f"b{n}" for n in random.sample(range(len(field)), len(field))]
    chances = dict(zip(names, field, strict=True))
    event = Tournament(replace(plan, seed=str(number)), tuple(map(Competitor, names)))
    while drawn := next_fixtures(event):
        results = {f.key: result(f, chances, bank, random) for f in drawn}
        fixtures = (*event.fixtures, *drawn)
        event = replace(event, fixtures=fixtures, results={**event.results, **results})
    return event


def measure(plan: Plan, field: Sequence[float], bank: Bank, seasons: int) -> str:
    right, sure, deals = [], [], []
    for number in range(seasons):
        event = season(plan, field, bank, number)
        right.append(standings(event)[0].bot == event.entrants[0].bot)
        sure.append(bool((race := view_of(event).race) and race.sure))
        deals.append(sum(fixture.deals for fixture in event.fixtures))
    both = sum(a and b for a, b in zip(right, sure, strict=True))
    return (
        f"{plan.format}: {fmean(deals):,.0f} deals a season; crowned the first bot in {sum(right)}"
        f" of {seasons}; sure in {sum(sure)}, of which {both} crowned it"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", action="append", help="default: both")
    parser.add_argument("--field", action="append", choices=list(FIELDS), help="default: all")
    parser.add_argument("--seasons", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=2, help="of a 480-match round robin")
    parser.add_argument("--bank", type=int, default=1_000, help="real deals of each line-up")
    parser.add_argument("--cache", type=Path, help="a folder to keep the bank in")
    asked = parser.parse_args()
    even = Plan(Format.ROUND_ROBIN, SEATS, (SEATS,), DEALS, "", asked.rounds, max_matches=480)
    most = round(480 * DEALS * asked.rounds / RATIO)
    race = Plan(Format.RACE, SEATS, (SEATS,), DEALS, "", max_deals=most)
    for game in asked.game or ("handmaiden", "farmer-henry"):
        bank = bank_of(game, asked.bank, asked.cache)
        lone = fmean(deal[seat] for seat in range(SEATS) for deal in bank[8 >> seat]) / (SEATS - 1)
        print(f"{game}: one low among three random scores {lone:.3f}")
        for field in asked.field or FIELDS:
            for plan in (race, even) if field == "graded" else (race,):
                print(f"  {field}, {measure(plan, FIELDS[field], bank, asked.seasons)}", flush=True)


if __name__ == "__main__":
    main()
