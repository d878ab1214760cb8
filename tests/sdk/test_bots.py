import asyncio
import sys
import threading

import pytest

from arena.protocol.errors import Reason, Refusal
from arena.referee import messages as m
from arena.referee.terms import Terms
from arena.sdk import Bot, Dealt, runners, seat
from arena.storage.matches import incidents
from engine import find_game
from tests.waiting import PATIENCE, soon


async def test_a_bot_hears_its_match_in_order_from_a_fresh_instance(rig):
    instances = []

    class Diarist(Bot):
        def on_match_start(self, match):
            self.heard, self.turns = ["start"], []
            instances.append(self)

        def move(self, turn):
            self.turns.append(turn)
            return turn.legal[0]

        async def on_deal_end(self, result):
            self.heard.append((result.deal, result.place))

        def on_match_end(self, result):
            self.heard.append(result.points[result.me])

    ann = await rig.bot("ann", Diarist)
    records = [await rig.table(ann, None).result() for _ in range(2)]
    await soon(lambda: len(instances[-1].heard) == 4)

    for bot, record in zip(instances, records, strict=True):
        places = [(n, deal.places[deal.seats.index(0)]) for n, deal in enumerate(record.deals)]
        assert bot.heard == ["start", *places, record.entrants[0].points]
        for number in range(2):
            turns = [turn for turn in bot.turns if turn.deal == number]
            assert sum((turn.events for turn in turns), ()) == turns[-1].history
            assert isinstance(turns[0].events[0], Dealt)
        for turn in bot.turns:
            assert turn.players[turn.seat] == "ann"
            assert turn.legal == sorted(turn.legal)
            assert set(turn.playable) <= set(turn.hand)
            assert len(turn.hand) == turn.table.hand_sizes[turn.seat]
            assert 0 < turn.time_left <= 60.25


async def test_a_blocking_move_does_not_block_the_connection(rig):
    thinking, may_answer = threading.Event(), threading.Event()

    class Thinker(Bot):
        def move(self, turn):
            thinking.set()
            may_answer.wait(PATIENCE)
            return turn.legal[0]

    ann = await rig.bot("ann", Thinker, matches_at_once=2)
    first = rig.table(ann, None)
    await soon(thinking.is_set)
    second = rig.table(ann, None)
    await soon(lambda: rig.sessions["ann"].open_matches == 2)
    may_answer.set()
    assert not (await first.result()).entrants[0].forfeits
    assert not (await second.result()).entrants[0].forfeits


async def test_async_moves_of_different_matches_wait_side_by_side(rig):
    both = asyncio.Barrier(2)

    class Waiter(Bot):
        met = False

        async def move(self, turn):
            if not self.met:
                await both.wait()
                self.met = True
            return turn.legal[0]

    ann = await rig.bot("ann", Waiter, matches_at_once=2)
    for table in [rig.table(ann, None), rig.table(ann, None)]:
        assert not (await table.result()).entrants[0].forfeits


@pytest.mark.parametrize("fault", [lambda: {}["my secret plan"], sys.exit])
@pytest.mark.parametrize("blocking", [True, False])
async def test_an_exception_costs_that_deal_and_shows_only_its_author_the_traceback(
    rig, caplog, fault, blocking
):
    class Shaky(Bot):
        def move(self, turn):
            return fault() if turn.deal == 0 else turn.legal[0]

    class AsyncShaky(Shaky):
        async def move(self, turn):
            return super().move(turn)

    ann = await rig.bot("ann", Shaky if blocking else AsyncShaky)
    record = await rig.table(ann, None).result()
    assert [len(deal.forfeits) for deal in record.deals] == [1, 0]
    [incident] = record.deals[0].incidents
    assert (incident.kind, "test_bots.py" in incident.detail) == ("error", True)
    assert "secret" not in incident.detail
    assert "Traceback" in caplog.text
    assert "return fault() if" in caplog.text


@pytest.mark.parametrize("answer", [None, 7, ["2C"], "x" * 1_000_000, "\ud800"], ids=range(5))
async def test_an_answer_that_is_no_move_is_refused_and_the_bot_may_try_again(rig, answer):
    class Careless(Bot):
        def move(self, turn):
            is_first_try = turn.events == turn.history and not turn.refusal
            return answer if is_first_try else turn.legal[0]

    record = await rig.table(await rig.bot("ann", Careless), None, deals=1).result()
    assert not record.entrants[0].forfeits
    assert "is not a move" in record.deals[0].incidents[0].detail


async def test_a_bot_that_fails_to_start_voids_the_match_and_has_an_incident(rig, caplog):
    class Broken(Bot):
        def __init__(self):
            raise FileNotFoundError("model.bin")

        def move(self, turn):
            return turn.legal[0]

    record = await rig.table(await rig.bot("ann", Broken), None).result()
    assert "ann failed to start: FileNotFoundError" in record.void_reason
    assert "model.bin" in caplog.text
    [incident] = incidents.newest_first(rig.arena.store.reader, 1, False, 9)
    assert (incident.kind, incident.match_id) == ("error", record.id)
    assert "FileNotFoundError" in incident.detail


async def test_a_move_that_never_returns_costs_its_own_match_and_no_later_one(rig, monkeypatch):
    monkeypatch.setattr(runners, "STUCK", 0.1)
    released = threading.Event()

    class Sticky(Bot):
        def move(self, turn):
            if turn.match.bank == 0:
                released.wait()
            return turn.legal[0]

    ann = await rig.bot("ann", Sticky)
    try:
        stuck = await rig.table(ann, None, deals=3, move_time=0.5, bank=0).result()
        later = await rig.table(ann, None).result()
    finally:
        released.set()
    assert stuck.entrants[0].left
    assert (later.void_reason, later.entrants[0].forfeits) == (None, 0)


async def test_leaving_finishes_the_open_matches_and_takes_no_more(rig):
    ann, token = await rig.enter("ann")
    bob, bobs_token = await rig.enter("bob")
    session, dialling = rig.dial(token)
    slow = await rig.peer(bobs_token)
    await soon(lambda: ann.transport)
    table = rig.table(ann, bob)
    await soon(lambda: session.open_matches)

    session.leave()
    await soon(lambda: ann.capacity == 0)
    await slow.accept()
    rig.dial(bobs_token)
    await dialling
    assert not (await table.result()).entrants[0].forfeits


async def test_a_bot_with_a_bad_token_stops_at_once(rig):
    _, dialling = rig.dial("bot_unknown")
    with pytest.raises(Refusal, match="does not know that token") as raised:
        await dialling
    assert raised.value.reason is Reason.BAD_TOKEN


async def test_awaiting_a_cancelled_task_is_an_error_and_not_silence(rig):
    class Hasty(Bot):
        async def move(self, turn):
            (task := asyncio.create_task(asyncio.sleep(1))).cancel()
            await task

    record = await rig.table(await rig.bot("ann", Hasty), None, deals=1).result()
    [incident] = record.deals[0].incidents
    assert (incident.kind, "CancelledError" in incident.detail) == ("error", True)


@pytest.mark.parametrize(("waited", "left"), [(4, 7), (12, 0)])
def test_time_left_counts_the_wait_in_the_queue(monkeypatch, waited, left):
    class Teller(Bot):
        def move(self, turn):
            return f"{turn.time_left:g}"

    setup, own = find_game("handmaiden").setup(2), seat.Seat(Teller)
    turn = m.Turn("id", 1, 0, ["draw"], setup.start("0" * 64).view(0), [], 0, 11_000)
    own.hear(m.Offer("id", Terms(setup, 1), False, ""))
    monkeypatch.setattr(seat, "monotonic", iter([100, 100 + waited]).__next__)
    own.foresee(turn)
    assert own.hear(turn).move == str(left)
