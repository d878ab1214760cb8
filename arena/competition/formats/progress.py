"""Running a tournament. Every function reads only its arguments, so a restart changes nothing.

At the start, after a restart, and after every result, withdrawal, admission or replay, call
`draw_fixtures` and store all that it adds in one transaction. Then play what is in
`Tournament.due` and is not being played already.

Store each result under its fixture's key, in the transaction that stores its match. A void match
stores none, and so stays due. If fewer than two bots come, store `Result.unplayed`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from arena.competition.formats import elimination, rules, stages
from arena.competition.formats.plan import Competitor, Plan
from arena.competition.formats.tournament import Fixture, Result, Tournament
from arena.referee.causes import absent
from engine.errors import InputError
from engine.text import listed, quote

WITHDRAWN = "was withdrawn from the tournament"
_BYTES = 32


def next_fixtures(tournament: Tournament) -> list[Fixture]:
    """The fixtures to create now, byes included. They must be stored all or none.

    The first call makes the draw, and is the only one that raises `InputError`: for too few
    entrants or too many matches.
    """
    least = tournament.plan.format.least_entrants
    if not tournament.fixtures and len(tournament.active) < least:
        raise InputError(
            f"too few entrants; a {tournament.plan.format.noun} needs {least}"
            f" and this one has {len(tournament.active)}"
        )
    return _rules(tournament).next_fixtures(tournament)


def draw_fixtures(tournament: Tournament) -> Tournament:
    """With every fixture that can be created now. One that is a bye may allow another."""
    while fixtures := next_fixtures(tournament):
        tournament = replace(tournament, fixtures=(*tournament.fixtures, *fixtures))
    return tournament


def add_result(
    fixtures: Collection[Fixture], results: Mapping[str, Result], fixture: Fixture, result: Result
) -> dict[str, Result]:
    """The results with one more. A second one, or one for a fixture that was discarded, is refused.

    Only that fixture's key is looked at, so storage need not load the rest of the tournament.
    """
    if fixture.is_bye or fixture.key in results or fixture not in fixtures:
        raise ValueError(f"fixture {fixture.key} is not waiting for a result")
    if set(result.outcomes) != set(fixture.bots):
        raise ValueError(f"the result does not name the bots of fixture {fixture.key}")
    return {**results, fixture.key: result}


def is_over(tournament: Tournament) -> bool:
    """It has started, and nothing is left to play or to create."""
    return bool(tournament.fixtures) and not tournament.due and not next_fixtures(tournament)


def admit(tournament: Tournament, entrant: Competitor) -> Tournament:
    """Add an entrant, or raise `InputError` with the reason why it is too late."""
    admitted = replace(tournament, entrants=(*tournament.entrants, entrant))
    if tournament.fixtures and (reason := _rules(tournament).why_closed(tournament)):
        raise InputError(f"this {tournament.plan.format.noun} takes no more entrants: {reason}")
    return admitted


def withdraw(tournament: Tournament, bot: str) -> Tournament:
    """Take an entrant out for good. Its results stand, and it forfeits its other fixtures."""
    if all(entrant.bot != bot for entrant in tournament.entrants):
        raise InputError(f"{quote(bot)} is not an entrant of this tournament")
    # A walkover over a withdrawn rival has no result, and would be taken for a forfeit from now on.
    walkovers = {
        f.key: Result.unplayed(f, {rival: absent(WITHDRAWN) for rival in f.bots if rival != bot})
        for f in tournament.fixtures
        if set(f.bots) - tournament.withdrawn == {bot} and not f.is_bye
    }
    entrants = (replace(e, withdrawn=True) if e.bot == bot else e for e in tournament.entrants)
    return replace(
        tournament, entrants=tuple(entrants), results={**walkovers, **tournament.results}
    )


def check_replay(tournament: Tournament, key: str, gone: Collection[str] = ()) -> None:
    """Refuse a replay that would drop a result for good. The `gone` can play no more."""
    fixture = _finished(tournament, key)
    missing = [bot for bot in fixture.bots if bot in gone or bot in tournament.withdrawn]
    if not tournament.can_be_played(fixture, missing):
        raise InputError(
            f"{quote(key)} cannot be played again without {listed(map(quote, missing), 'and')}"
            " (withdrawn, retired or banned), so its result stands"
        )


def resting_on(tournament: Tournament, key: str) -> list[Fixture]:
    """The fixtures that a replay of this one discards, with their results.

    Only brackets and stages have any. Stop those being played: their keys will be used again.
    """
    find = stages.resting_on if tournament.plan.stages else elimination.resting_on
    return find(tournament, _finished(tournament, key))


def lost_by_replay(tournament: Tournament, key: str, gone: Collection[str]) -> list[str]:
    """In words, what a replay takes away beyond the result that it replaces."""
    finishers = tournament.results[key].finishers
    results = (f"the result of {quote(bot)}" for bot in finishers if bot in gone)
    return [*(fixture.key for fixture in resting_on(tournament, key)), *results]


def replay(tournament: Tournament, key: str) -> Tournament:
    """Drop a fixture's result, so that it is due again, and discard what is `resting_on` it."""
    discarded = {fixture.key for fixture in resting_on(tournament, key)}
    return replace(
        tournament,
        fixtures=tuple(f for f in tournament.fixtures if f.key not in discarded),
        results={k: r for k, r in tournament.results.items() if k != key and k not in discarded},
    )


def _finished(tournament: Tournament, key: str) -> Fixture:
    if key not in tournament.results:
        raise InputError(
            f"fixture {quote(key)} has no result to replay; it may be waiting to be played already"
        )
    return next(fixture for fixture in tournament.fixtures if fixture.key == key)


def _rules(tournament: Tournament) -> rules.FormatRules:
    return stages if tournament.plan.stages else rules.RULES[tournament.plan.format]


def lots_after_renaming(tournament: Tournament, new_names: Mapping[str, str]) -> dict[str, str]:
    """The plan's new `kept_lots`. Lots are drawn from names; these keep each bot's rank in each."""
    kept = dict(tournament.plan.kept_lots)
    for plan, about, bots in _lots(tournament):
        drawn = sorted((int.from_bytes(plan.lot(*about, bot)), bot) for bot in bots)
        below, renamed = 0, list[str]()
        for above, bot in (*drawn, (256**_BYTES - 1, "")):
            if bot in new_names:
                renamed.append(new_names[bot])
                continue
            for step, name in enumerate(renamed, 1):
                between = below + (above - below) * step // (len(renamed) + 1)
                kept[plan.lot(*about, name).hex()] = between.to_bytes(_BYTES).hex()
            below, renamed = above, []
    return kept


def _lots(tournament: Tournament) -> Iterator[tuple[Plan, tuple[str, ...], Sequence[str]]]:
    """Each lot that is drawn again to show a result: its plan, what it is about, and its bots."""
    whole, everyone = tournament.plan, [entrant.bot for entrant in tournament.entrants]
    groups = {(f.stage, f.group) for f in tournament.fixtures if f.stage}
    parts = {group: stages.group_plan(whole, *group) for group in sorted(groups)}
    for plan in (whole, *parts.values()):
        for about in ((), ("cut",), ("seed",)):
            yield plan, about, everyone
    for fixture in tournament.fixtures:
        plan = parts.get((fixture.stage, fixture.group), whole)
        if plan.format.has_bracket:
            yield plan, (fixture.key,), fixture.bots
