"""How often a plan crowns the best bot of a typical field.

The formats themselves are too slow to play hundreds of times for a preview. So this plays a quick
model of each, with the same brackets and laps, in which a score is strength plus normal luck.
"""

from collections.abc import Mapping, Sequence
from math import sqrt
from random import Random

from arena.competition.formats.brackets.first_round import first_tables
from arena.competition.formats.brackets.wiring import At, wiring
from arena.competition.formats.leagues import race
from arena.competition.formats.leagues.strengths import luck_variance
from arena.competition.formats.plan import Competitor, Format, Plan, Seeding
from arena.competition.formats.seeding import deal_out, even_sizes
from arena.competition.formats.showing.preview import preview

TYPICAL_SPREAD = 0.05
"""The standard deviation of the bots' true scores in a typical field."""
_SEASONS = (60, 1_000)
_BOT_SEASONS = 16_000
"""A larger field gets fewer seasons, between the two numbers above."""


def chance_of_best(plan: Plan, bots: int) -> float:
    """For a field that `preview` accepts. The first draw is taken to be by lot."""
    model = _Model(Random(0))
    seasons = min(max(_SEASONS[0], _BOT_SEASONS // bots), _SEASONS[1])
    return sum(model.crowns_best(plan, bots) for _ in range(seasons)) / seasons


class _Model:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._strength: Mapping[str, float] = {}
        self._deals_each: dict[tuple[Plan, int], int] = {}

    def crowns_best(self, plan: Plan, bots: int) -> bool:
        self._strength = {f"#{n}": self._random.gauss(0, TYPICAL_SPREAD) for n in range(bots)}
        field = list(self._strength)
        best = max(field, key=self._strength.__getitem__)
        if not plan.stages:
            return self._play(plan, field)[0] == best
        for stage in plan.stages:
            if stage.plan.seeding is not Seeding.PREVIOUS:
                self._random.shuffle(field)
            groups = deal_out(field, [even_sizes(len(field), stage.groups)[::-1]])
            orders = [self._play(stage.plan, group)[: stage.advance or 1] for group in groups]
            field = [own[i] for i in range(stage.advance or 1) for own in orders if i < len(own)]
        return field[0] == best

    def _play(self, plan: Plan, field: Sequence[str]) -> list[str]:
        """The field, best first."""
        if plan.format.has_bracket:
            return self._bracket(plan, field)
        if plan.format is Format.RACE:
            return self._race(plan, field)
        if (plan, len(field)) not in self._deals_each:
            entrants = [Competitor(f"#{n}") for n in range(len(field))]
            self._deals_each[plan, len(field)] = preview(plan, entrants).deals_each
        deals = self._deals_each[plan, len(field)]
        if plan.format is Format.GAUNTLET:
            return self._order(
                field, luck_variance(min(plan.seats, len(plan.opponents) + 1)) / deals
            )
        return self._order(field, _variance(plan.seats, len(field)) / deals)

    def _order(self, bots: Sequence[str], variance: float) -> list[str]:
        luck = sqrt(variance)
        return sorted(bots, key=lambda bot: -self._random.gauss(self._strength[bot], luck))

    def _match(self, plan: Plan, bots: Sequence[str]) -> list[str]:
        size = max(2, len(bots))
        return self._order(bots, _variance(size, size) / plan.deals_at(plan.table_for(size)))

    def _bracket(self, plan: Plan, field: Sequence[str]) -> list[str]:
        first = first_tables(plan, field)
        ranked: dict[At, list[str]] = {}
        for node in wiring(plan, [len(table) for table in first]):
            bots = [ranked[at][position] for at, position in node.sources]
            ranked[node.at] = self._match(plan, bots or first[node.at[1] - 1])
        tables = [*reversed(ranked.values())]
        if plan.format is Format.DOUBLE_ELIMINATION and tables[0][0] != bots[0]:
            tables.insert(0, self._match(plan, [tables[0][0], bots[0]]))
        return list(dict.fromkeys(bot for table in tables for bot in table))

    def _race(self, plan: Plan, field: Sequence[str]) -> list[str]:
        totals, deals = dict.fromkeys(field, 0.0), dict.fromkeys(field, 0)
        variance = luck_variance(min(plan.seats, len(field)))
        order, most = list(field), race.max_deals(plan, len(field))
        bots, rounds, spent = len(field), 1, 0
        while rounds:
            spent += rounds * race.round_deals(plan, bots)
            more, luck = rounds * plan.deals, _variance(plan.seats, bots)
            for bot in order[:bots]:
                totals[bot] += self._random.gauss(self._strength[bot] * more, sqrt(luck * more))
                deals[bot] += more
            scores = {bot: totals[bot] / deals[bot] for bot in field}
            leader = max(field, key=scores.__getitem__)
            behind = {
                bot: race.standard_errors(
                    plan, scores[leader] - score, variance, len(field), (deals[leader], deals[bot])
                )
                for bot, score in scores.items()
            }
            order.sort(key=behind.__getitem__)
            bots, rounds = race.next_lap(plan, [behind[bot] for bot in order], spent, most)
        return sorted(field, key=lambda bot: -scores[bot])


def _variance(seats: int, bots: int) -> float:
    """Of one deal's luck, on the scale of strength. One bot's gain is its rivals' loss."""
    return luck_variance(min(seats, bots)) * (bots - 1) / bots
