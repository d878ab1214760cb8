"""Stages: each group of each stage is a tournament of its own, and the best of it go on.

Nothing is stored but the fixtures. They say who is in which group.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from arena.competition.formats import elimination, rules
from arena.competition.formats.places import Merit, Standing, format_standings
from arena.competition.formats.plan import Competitor, Format, Plan, Qualified, Seeding
from arena.competition.formats.seeding import (
    deal_out,
    even_sizes,
    in_draw_order,
    in_seed_order,
    origins,
    part_mates,
)
from arena.competition.formats.tally import PLAY_OFF_LIMIT, Tier, order_by_lot, split, tier_across
from arena.competition.formats.tournament import Fixture, Tournament

DECIDER_MATCHES = 30
"""A play-off with more possible tables than this plays a balanced subset of them."""


@dataclass(frozen=True)
class GroupState:
    play: Tournament
    """Without its play-offs for the last place that goes on."""
    standings: list[Standing]
    """With the places that those play-offs gave."""
    to_draw: list[Fixture]
    settled: bool
    through: tuple[str, ...] = ()
    """Best first. Empty until it is settled."""
    by_lot: bool = False


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """A stage is drawn when every group of the one before is settled."""
    if not tournament.fixtures:
        return _draw(tournament, 1, tournament.entrants)
    number = current_stage(tournament)
    groups = groups_of(tournament, number)
    if not all(group.settled for group in groups):
        return [fixture for group in groups for fixture in group.to_draw]
    if number == len(tournament.plan.stages):
        return []
    return _draw(tournament, number + 1, _qualifiers(tournament, groups))


def why_closed(tournament: Tournament) -> str | None:
    return "its first stage is drawn"


def resting_on(tournament: Tournament, disputed: Fixture) -> list[Fixture]:
    """What rests on it in its own group, that group's later play-offs, and all later stages."""
    own = [f for f in tournament.fixtures if (f.stage, f.group) == (disputed.stage, disputed.group)]
    inside = []
    if not disputed.decider:
        plan = group_plan(tournament.plan, disputed.stage, disputed.group)
        inside = elimination.resting_on(_part(tournament, plan, own), disputed)
    deciders = [fixture for fixture in own if fixture.decider > disputed.decider]
    return inside + deciders + [f for f in tournament.fixtures if f.stage > disputed.stage]


def current_stage(tournament: Tournament) -> int:
    """The last that is drawn, or 0 before the start."""
    return max((fixture.stage for fixture in tournament.fixtures), default=0)


def groups_of(tournament: Tournament, stage: int) -> list[GroupState]:
    """Empty if the stage is not drawn."""
    fixtures = defaultdict(list)
    for fixture in tournament.fixtures:
        if fixture.stage == stage:
            fixtures[fixture.group].append(fixture)
    went_on = {bot for f in tournament.fixtures if f.stage == stage + 1 for bot in f.bots}
    return [
        _group(tournament, group_plan(tournament.plan, stage, group), own, went_on)
        for group, own in sorted(fixtures.items())
    ]


def order(tournament: Tournament) -> Merit:
    """For each entrant, the stages that it came through, and then its place in its last group."""
    found: dict[str, tuple[int, int]] = {e.bot: (0, 0) for e in tournament.entrants}
    for stage in range(1, current_stage(tournament) + 1):
        groups = groups_of(tournament, stage)
        is_over = all(group.settled for group in groups)  # or finishing sooner would gain places
        through = {bot for group in groups for bot in group.through if is_over}
        for row in (row for group in groups for row in group.standings):
            found[row.bot] = (stage, 0) if row.bot in through else (stage - 1, row.place)
    return found


def group_plan(plan: Plan, stage: int, group: int) -> Plan:
    seed = f"{plan.seed}/{stage}/{group}"
    own = plan.stages[stage - 1].plan
    kept = replace(own, kept_lots=plan.kept_lots, first_rules_until=plan.first_rules_until)
    return replace(kept, seed=seed, stage=stage, group=group)


def split_field(plan: Plan, stage: int, field: Sequence[Competitor]) -> list[Tournament]:
    """The stage's groups, before any fixture. A field that withdrawals have thinned makes fewer."""
    whole = Tournament(group_plan(plan, stage, 0), tuple(field))
    asked = plan.stages[stage - 1].groups
    count = min(asked, len(whole.active) // whole.plan.format.least_entrants)
    if not count:
        return []
    hands: Sequence[Sequence[str]]
    if whole.plan.seeding is Seeding.LOT:
        drawn = in_draw_order(whole)
        hands = [drawn[i::count] for i in range(count)]
    else:
        sizes = even_sizes(len(whole.active), count)[::-1]
        hands = part_mates(deal_out(in_seed_order(whole), [sizes]), origins(whole))
    by_name = {entrant.bot: entrant for entrant in field}
    return [
        Tournament(group_plan(plan, stage, n if asked > 1 else 0), tuple(by_name[b] for b in hand))
        for n, hand in enumerate(hands, 1)
    ]


def _draw(tournament: Tournament, stage: int, field: Sequence[Competitor]) -> list[Fixture]:
    groups = split_field(tournament.plan, stage, field)
    return [f for group in groups for f in rules.RULES[group.plan.format].next_fixtures(group)]


def _part(
    tournament: Tournament, plan: Plan, fixtures: Sequence[Fixture], went_on: set[str] | None = None
) -> Tournament:
    """A bot that `went_on` withdrew only later, so here it keeps its place."""
    own = tuple(fixture for fixture in fixtures if fixture.decider == plan.decider)
    bots = {bot for fixture in own for bot in fixture.bots}
    entrants = tuple(
        replace(e, withdrawn=False) if went_on and e.bot in went_on else e
        for e in tournament.entrants
        if e.bot in bots
    )
    results = {f.key: tournament.results[f.key] for f in own if f.key in tournament.results}
    return Tournament(plan, entrants, own, results)


def _group(
    tournament: Tournament, plan: Plan, fixtures: Sequence[Fixture], went_on: set[str]
) -> GroupState:
    play = _part(tournament, plan, fixtures, went_on)
    rows = format_standings(play)
    to_draw = [] if went_on else rules.RULES[plan.format].next_fixtures(play)
    if to_draw or any(map(tournament.is_due, fixtures)):
        return GroupState(play, rows, to_draw, settled=False)
    places = {row.bot: row.place for row in rows if not row.withdrawn}
    tiers, gave_up = split(list(places), places.__getitem__), set[str]()
    held = max(fixture.decider for fixture in fixtures)
    for number in range(1, held + 1):
        decider = format_standings(_part(tournament, _decider(plan, number), fixtures, went_on))
        won = {row.bot: row.place for row in decider}
        tiers = [p for t in tiers for p in (split(t, won.__getitem__) if {*t} <= {*won} else [t])]
        gave_up = {row.bot for row in decider if row.matches and row.forfeits == row.matches}
    advance = tournament.plan.stages[plan.stage - 1].advance
    level = tier_across(tiers, advance)
    if not went_on and not gave_up.issuperset(level) and held < PLAY_OFF_LIMIT:
        tied = tuple(entrant for entrant in play.entrants if entrant.bot in level)
        to_play = Tournament(_decider(plan, held + 1, len(tied)), tied)
        to_draw = rules.RULES[Format.ROUND_ROBIN].next_fixtures(to_play)
        return GroupState(play, _placed(rows, tiers), to_draw, settled=False)
    ranked = order_by_lot(tiers, plan, "cut")
    through = [bot for bot in ranked if bot in went_on] if went_on else ranked[:advance]
    return GroupState(
        play, _placed(rows, tiers), [], settled=True, through=tuple(through), by_lot=bool(level)
    )


def _decider(plan: Plan, number: int, bots: int = 0) -> Plan:
    """A round robin among the level bots, on the stage's terms."""
    return replace(
        plan,
        format=Format.ROUND_ROBIN,
        rounds=None,
        max_matches=max(DECIDER_MATCHES, bots),
        opponents=(),
        decider=number,
    )


def _placed(rows: Sequence[Standing], tiers: Sequence[Tier]) -> list[Standing]:
    places: dict[str, int] = {}
    for tier in tiers:
        places |= dict.fromkeys(tier, len(places) + 1)
    placed = (replace(row, place=places.get(row.bot, row.place)) for row in rows)
    return sorted(placed, key=lambda row: (row.place, row.bot))


def _qualifiers(tournament: Tournament, groups: Sequence[GroupState]) -> list[Competitor]:
    """Group winners first, then those that came second. A better score orders each such set."""
    found = []
    for number, group in enumerate(groups):
        scores = {row.bot: row.score or 0 for row in group.standings}
        for place, bot in enumerate(group.through, 1):
            found.append((place, -scores[bot], tournament.plan.lot("seed", bot), number, bot))
    by_name = {entrant.bot: entrant for entrant in tournament.entrants}
    return [
        replace(by_name[bot], qualified=Qualified(rank, group, place))
        for rank, (place, _, _, group, bot) in enumerate(sorted(found), 1)
    ]
