"""Race: balanced rounds among the bots that could still be best, until one surely is.

It is played in laps of one or more rounds. After each lap, every bot is measured against the
leader in standard errors. That decides who plays the next lap, and whether the race is over.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from operator import itemgetter

from arena.competition.formats.plan import Plan, check_match_count
from arena.competition.formats.seeding import even_sizes
from arena.competition.formats.tally import Z_90
from arena.competition.formats.tournament import Fixture, Result, Tournament
from arena.competition.least_squares import strengths
from engine.errors import InputError

SURE_LEAD = 3.25
"""Standard errors. A single look would need 2; this allows for a look after every lap."""
STOP_BEHIND = 2.0
"""Standard errors behind the leader at which a bot stops."""
SURE_MATCHES = 4
"""Fewer make no lead sure, however many deals they have: one mishap can lose a whole match."""
USUAL_ROUNDS = 30
"""By default a race may use the deals of so many rounds of its whole field."""
NARROWED_AT = 2 / 3
"""However many are in doubt, the field shrinks to one table by this share of the deals."""
_LAPS = 24
_DEALS_AT_PAR = 1.0
_ASSUMED_MATCHES = 8
"""Luck is taken to be the most that it can be, until more scores than this have shown it."""


@dataclass(frozen=True)
class RaceRunner:
    bot: str
    score: float | None
    """Its score against an average field, from 0 to 1. None before it has a match."""
    score_low: float
    score_high: float
    """With `score_low`, a 90% interval."""
    strength: float
    """The score before it is cut to lie between 0 and 1."""
    deals: int
    behind: float
    """How many standard errors it is behind the leader."""
    last_round: int
    """The last round that it was drawn in."""
    running: bool
    """It is in the latest lap. One that has stopped comes back if it is in doubt again."""


@dataclass(frozen=True)
class RaceState:
    runners: tuple[RaceRunner, ...]
    """Best first, with withdrawn bots last. A lot orders level ones."""
    deals: int
    """In the matches that are settled."""
    max_deals: int
    sure: bool
    """The last lap is complete, and the leader is surely better than every other bot."""
    rival: str | None
    """The bot that the leader is least surely ahead of."""
    sureness: float
    """The lead over it, as a share of the lead that would be sure."""


def max_deals(plan: Plan, bots: int) -> int:
    return plan.max_deals or USUAL_ROUNDS * round_deals(plan, bots)


def table_sizes(plan: Plan, bots: int) -> list[int]:
    """Of one round. At tables of two, an odd bot has a bye."""
    return [size for size in even_sizes(bots, ceil(bots / plan.seats)) if size > 1]


def round_deals(plan: Plan, bots: int) -> int:
    return sum(plan.deals_at(plan.table_for(size)) for size in table_sizes(plan, max(bots, 2)))


def next_lap(plan: Plan, behind: Sequence[float], spent: int, most: int) -> tuple[int, int]:
    """How many bots play, and for how many rounds. `behind` is in rising order, from the leader.

    No rounds means that the race is over.
    """
    if len(behind) < 2 or behind[1] >= SURE_LEAD:
        return 0, 0
    room = len(behind) * (plan.seats / len(behind)) ** min(1, spent / (most * NARROWED_AT))
    in_doubt = max(2, min(round(room), sum(gap < STOP_BEHIND for gap in behind)))
    bots = min(len(behind), ceil(in_doubt / plan.seats) * plan.seats)
    while bots > plan.seats and spent + round_deals(plan, bots) > most:
        bots = (bots - 1) // plan.seats * plan.seats
    cost = round_deals(plan, bots)
    return bots, min(max(1, min(spent // 2, most // _LAPS) // cost), max(0, most - spent) // cost)


def standard_errors(
    plan: Plan, gap: float, variance: float, bots: int, deals: tuple[int, int], mishaps: float = 0
) -> float:
    """A gap between two of so many `bots`, which have played these numbers of deals.

    `variance` is that of one deal's score, and `mishaps` is what forfeits add to that of the gap.
    """
    if not all(deals):
        return 0.0
    errors = gap / sqrt(variance * (bots - 1) / bots * (1 / deals[0] + 1 / deals[1]) + mishaps)
    matches = min(deals) / plan.deals
    if matches < SURE_MATCHES and not plan.has_first_rules:
        return min(errors, SURE_LEAD * sqrt(matches / SURE_MATCHES))
    return errors


def race_state(tournament: Tournament) -> RaceState:
    fitted, played, variance = _fit(tournament)
    last, forfeits = dict[str, int](), defaultdict[str, list[int]](list)
    for fixture in tournament.fixtures:
        result = tournament.results.get(fixture.key)
        for bot in fixture.bots:
            last[bot] = max(last.get(bot, 0), fixture.round)
            if result and result.outcomes[bot].forfeited:
                forfeits[bot].append(fixture.deals)
    deals = {bot: played[bot] + sum(forfeits[bot]) for bot in fitted}
    # A forfeited match scores 0, as in any format.
    strength = {
        bot: (0.5 + own) * (1 - sum(forfeits[bot]) / deals[bot]) if deals[bot] else 0.5
        for bot, own in fitted.items()
    }

    def rank(bot: str) -> tuple[object, ...]:
        shown = _cut(strength[bot]) if deals[bot] else 0
        return bot in tournament.withdrawn, -shown, -strength[bot], tournament.plan.lot(bot)

    order = sorted(deals, key=rank)
    # A forfeit is one event, however many deals it costs, and could have befallen the leader.
    lost = max(0.5, strength[order[0]])
    mishaps = {bot: sum((lost * n / deals[bot]) ** 2 for n in forfeits[bot]) for bot in order}
    runners, field = [], max(2, len(order))
    for bot in order:
        gap, pair = strength[order[0]] - strength[bot], (deals[order[0]], deals[bot])
        doubt = mishaps[order[0]] + mishaps[bot]
        margin = Z_90 * sqrt(variance / deals[bot] + mishaps[bot]) if deals[bot] else 1
        score = _cut(strength[bot])
        runners.append(
            RaceRunner(
                bot,
                score=score if deals[bot] else None,
                score_low=_cut(score - margin),
                score_high=_cut(score + margin),
                strength=strength[bot],
                deals=deals[bot],
                behind=standard_errors(tournament.plan, gap, variance, field, pair, doubt),
                last_round=last.get(bot, 0),
                running=last.get(bot) == tournament.last_round and bot not in tournament.withdrawn,
            )
        )
    rivals = [(r.behind, r.bot) for r in runners[1:] if r.bot not in tournament.withdrawn]
    lead, rival = min(rivals, key=itemgetter(0), default=(0.0, None))
    return RaceState(
        tuple(runners),
        deals=sum(f.deals for f in tournament.fixtures if not tournament.is_due(f)),
        max_deals=max_deals(tournament.plan, len(last) or len(tournament.active)),
        sure=not tournament.due and lead >= SURE_LEAD,
        rival=rival,
        sureness=_cut(lead / SURE_LEAD),
    )


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """The next lap, once the last is complete. The first is one round of everybody."""
    plan = tournament.plan
    if not tournament.fixtures:
        if plan.stage < 2:  # a later stage was checked at the start, and must be drawn now
            check_size(plan, len(tournament.active))
        return _rounds(tournament, dict.fromkeys(tournament.active, 0), 1)
    if tournament.due:
        return []
    state = race_state(tournament)
    runners = [runner for runner in state.runners if runner.bot not in tournament.withdrawn]
    runners.sort(key=lambda runner: runner.behind)
    bots, rounds = next_lap(plan, [r.behind for r in runners], state.deals, state.max_deals)
    return _rounds(tournament, {runner.bot: runner.deals for runner in runners[:bots]}, rounds)


def why_closed(tournament: Tournament) -> str | None:
    return "it has started"


def check_size(plan: Plan, bots: int) -> None:
    most = max_deals(plan, bots)
    if most < round_deals(plan, bots):
        raise InputError(
            f"max_deals {most:,} is too few for {bots:,} entrants to play once each;"
            f" the least is {round_deals(plan, bots):,}"
        )
    check_match_count(most // plan.deals)


def _rounds(tournament: Tournament, deals: Mapping[str, int], count: int) -> list[Fixture]:
    """Tables by lot, with an owner's bots apart. Any bye goes to the bot that has played most."""
    plan, played, fixtures = tournament.plan, Counter(deals), []
    for number in range(tournament.last_round + 1, tournament.last_round + 1 + count):
        lots = {
            b: (plan.lot(number, tournament.owners.get(b, b)), plan.lot(number, b)) for b in deals
        }
        bots, tables = sorted(deals, key=lots.__getitem__), table_sizes(plan, len(deals))
        if sum(tables) < len(bots):
            bots.remove(resting := max(bots, key=played.__getitem__))
            fixtures.append(tournament.bye(number, len(tables) + 1, [resting]))
        for i in range(len(tables)):
            fixtures.append(tournament.match(number, i + 1, bots[i :: len(tables)]))
        played.update(dict.fromkeys(bots, plan.deals))
    return sorted(fixtures, key=lambda fixture: fixture.turn)


def _cut(score: float) -> float:
    return min(1.0, max(0.0, score))


def luck_variance(seats: int) -> float:
    """The variance of one deal's share when every order is as likely. Ties only lower it."""
    return (seats + 1) / (12 * (seats - 1))


def _fit(tournament: Tournament) -> tuple[dict[str, float], Counter[str], float]:
    """The scores corrected for who met whom, so that 0 is the field's average.

    With them come each bot's deals against a rival, and the variance of one deal's score.
    """
    bots = sorted(entrant.bot for entrant in tournament.entrants)
    played = [
        (fixture.deals, result if tournament.plan.has_first_rules else _of_finishers(result))
        for fixture in sorted(tournament.fixtures, key=lambda fixture: fixture.turn)
        if (result := tournament.results.get(fixture.key))
    ]
    matches = [(deals, _above_par(result)) for deals, result in played if result.scores]
    strength, deals = strengths(matches, _DEALS_AT_PAR), Counter[str]()
    squares, freedom = 0.0, 1 - len(strength)
    for count, seats in matches:
        size, together = len(seats), sum(strength[bot] for bot in seats)
        errors = (seats[bot] - (size * strength[bot] - together) / (size - 1) for bot in seats)
        squares += count * sum(error**2 for error in errors) * (size - 1) / size
        freedom += size - 1
        deals.update(dict.fromkeys(seats, count))
    most = luck_variance(min(tournament.plan.seats, max(2, len(bots))))
    variance = (squares + _ASSUMED_MATCHES * most) / (max(0, freedom) + _ASSUMED_MATCHES)
    if freedom > 0 and not tournament.plan.has_first_rules:
        variance = max(variance, squares / freedom)  # a fault can make deals go together
    return {bot: round(strength[bot], 6) for bot in bots}, deals, variance


def _of_finishers(result: Result) -> Result:
    """A forfeit says nothing of anyone's strength. The race charges it apart."""
    if result.rivals == result.finishers:
        return result
    return Result({bot: result.outcomes[bot] for bot in result.finishers})


def _above_par(result: Result) -> dict[str, float]:
    """Those that left part of the way through share what the others did not win."""
    above = {bot: float(score) - 0.5 for bot, score in result.scores.items()}
    left = -sum(above.values()) / max(1, len(result.rivals) - len(above))
    return {bot: above.get(bot, left) for bot in sorted(result.rivals)}
