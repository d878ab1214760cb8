"""A bot cannot tell local play from an arena, but for the time that passes."""

import asyncio
from dataclasses import replace

import pytest

from arena.lab.entries import LocalBot
from arena.lab.playing import JobRunner, MatchJob
from arena.referee.terms import Terms
from arena.sdk import Bot, MatchResult, Turn
from engine import find_game
from tests.waiting import soon


def recorder(heard):
    class Records(Bot):
        """Besides legal moves, it makes illegal ones and raises exceptions."""

        async def move(self, turn):
            heard.append(turn)
            if turn.deal == 1 and len(turn.history) > 6:
                raise KeyError
            if len(turn.history) % 11 == 0 and not turn.refusal:
                return "ZZ"
            return turn.legal[len(turn.history) % len(turn.legal)]

        on_match_start = on_deal_end = on_match_end = heard.append

    return Records


def timeless(heard):
    return [replace(item, time_left=0) if isinstance(item, Turn) else item for item in heard]


@pytest.mark.parametrize(
    ("game", "players", "options"),
    [
        ("handmaiden", 3, {"stakes": "rising", "move_limit": 80}),
        ("handmaiden", 5, {"move_limit": 80}),
        ("farmer-henry", 4, {"stall_limit": 12}),
    ],
)
async def test_every_call_on_a_bot_is_the_same_as_over_grpc(rig, game, players, options):
    names = [f"bot{number}" for number in range(players)]
    far, near = ({name: [] for name in names} for _ in range(2))
    participants = [await rig.bot(name, recorder(far[name]), game) for name in names]
    terms = Terms(find_game(game).setup(players, options), deals=4, move_time=30, bank=30)
    match = await rig.arena.open_matches.open(
        replace(rig.booking(*participants, game=game), terms=terms)
    ).result()
    await soon(lambda: all(isinstance(heard[-1], MatchResult) for heard in far.values()))

    lineup = tuple(LocalBot(name, recorder(near[name])) for name in names)
    contributions = tuple(entrant.contribution for entrant in match.entrants)
    job = MatchJob(match.id, lineup, terms, match.secret, contributions)
    outcome = await asyncio.to_thread(JobRunner().run, job)

    for name in names:
        assert timeless(near[name]) == timeless(far[name])
        assert {item.time_left for item in near[name] if isinstance(item, Turn)} == {60}
    assert outcome.match.entrants == match.entrants
    assert {i.kind for deal in match.deals for i in deal.incidents} == {"illegal", "error"}
