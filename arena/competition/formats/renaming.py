"""Lots are drawn from bots' names. This keeps an ended tournament's lots when a name changes."""

from collections.abc import Iterator, Sequence

from arena.competition.formats.plan import Format, Plan
from arena.competition.formats.stages import group_plan
from arena.competition.formats.tournament import Tournament

_BYTES = 32


def lots_after_renaming(tournament: Tournament, bot: str, new_name: str) -> dict[str, str]:
    """The plan's new `kept_lots`. They keep the bot's rank in each lot, and nothing else."""
    kept = dict(tournament.plan.kept_lots)
    for plan, about, bots in _lots_with(tournament, bot):
        own, lots = plan.lot(*about, bot), [plan.lot(*about, other) for other in bots]
        below = max((lot for lot in lots if lot < own), default=bytes(_BYTES))
        above = min((lot for lot in lots if lot > own), default=b"\xff" * _BYTES)
        between = (int.from_bytes(below) + int.from_bytes(above)) // 2
        kept[plan.lot(*about, new_name).hex()] = between.to_bytes(_BYTES).hex()
    return kept


def _lots_with(
    tournament: Tournament, bot: str
) -> Iterator[tuple[Plan, tuple[str, ...], Sequence[str]]]:
    """Each lot that is drawn again to show a result: its plan, what it is about, and its bots."""
    whole, everyone = tournament.plan, [entrant.bot for entrant in tournament.entrants]
    own = [fixture for fixture in tournament.fixtures if bot in fixture.bots]
    parts = {(f.stage, f.group): group_plan(whole, f.stage, f.group) for f in own if f.stage}
    for plan in (whole, *parts.values()):
        for about in ((), ("cut",), ("seed",)):
            yield plan, about, everyone
    for fixture in own:
        plan = parts.get((fixture.stage, fixture.group), whole)
        if plan.format in (Format.KNOCKOUT, Format.DOUBLE_ELIMINATION):
            yield plan, (fixture.key,), fixture.bots
