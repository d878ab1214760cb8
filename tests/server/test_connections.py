import asyncio

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from arena.protocol.errors import Reason, Refusal
from arena.server.matches import connection
from tests.rig import Peer
from tests.waiting import soon


async def test_the_newer_stream_wins_and_is_untouched_when_the_older_ends(rig):
    ann, token = await rig.enter("ann")
    old = await rig.peer(token)
    table = rig.table(ann, None)
    await old.accept()
    turn = await old.expect("turn")

    new = await rig.peer(token)
    closing = await old.expect("closing")
    assert (Reason(closing.reason), closing.retry) == (Reason.REPLACED, False)
    assert await old.call.code() is grpc.StatusCode.ABORTED

    assert new.welcome.open_match_ids == [table.match.id]
    again = await new.expect("turn")
    assert again.turn_id == turn.turn_id
    await new.answer(again)
    assert (await new.expect("turn")).turn_id == turn.turn_id + 1
    assert not table.match.deal.incidents


async def test_an_sdk_bot_that_is_replaced_stops_retrying(rig):
    ann, token = await rig.enter("ann")
    _, older = rig.dial(token)
    await soon(lambda: ann.transport)
    await rig.peer(token)
    with pytest.raises(Refusal, match="the newer connection wins"):
        await older


async def test_every_open_match_resumes_after_a_reconnection(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token, matches_at_once=4)
    tables = []
    for _ in range(3):
        tables.append(rig.table(ann, None))
        await peer.accept()
        await peer.expect("turn")
    tables.append(rig.table(ann, None))
    peer.call.cancel()
    await soon(lambda: not ann.transport)

    rig.dial(token, matches_at_once=4)
    records = [await table.result() for table in tables]
    assert [(r.void_reason, r.entrants[0].forfeits) for r in records] == [(None, 0)] * 4
    assert [i.kind for i in records[0].deals[0].incidents] == ["disconnect"]


async def test_a_result_that_came_while_a_bot_was_away_is_delivered_on_its_return(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token)
    table = rig.table(ann, None, deals=3)
    await peer.accept()
    await peer.send(goodbye={})
    record = await table.result()
    assert record.entrants[0].left

    back = Peer(rig.channel, token)
    await back.send(hello={})
    assert (await back.expect("match_end")).secret == record.secret


async def test_a_result_is_stored_before_it_is_announced(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token)
    rig.table(ann, None, deals=1)
    await peer.accept()
    while (heard := await peer.next())[0] != "match_end":
        if heard[0] == "turn":
            await peer.answer(heard[1])
    assert [match.id for match in rig.matches()] == [heard[1].match_id]


async def test_a_bot_cannot_speak_in_a_match_that_is_not_its_own(rig):
    ann, anns_token = await rig.enter("ann")
    eve, eves_token = await rig.enter("eve")
    seated, outsider = await rig.peer(anns_token), await rig.peer(eves_token)
    table = rig.table(ann, None)
    await seated.accept()
    turn, made = await seated.expect("turn"), len(table.match.deal.moves)

    await outsider.answer(turn)
    await outsider.send(capacity={"matches_at_once": 5})
    await soon(lambda: eve.capacity == 5)
    assert len(table.match.deal.moves) == made


async def test_the_round_trip_is_what_the_arena_measures(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token)
    ping, pinged = await peer.expect("ping"), rig.arena.open_matches.now()
    await soon(lambda: rig.arena.open_matches.now() > pinged + 0.1)
    await peer.send(pong={"id": ping.id})
    assert await soon(lambda: ann.transport.round_trip) > 0.1

    rig.table(ann, None, move_time=1, bank=0)
    assert next(iter(ann.seats.values()))[0].match.states[0].credit == min(
        ann.transport.round_trip, 0.25
    )


async def test_a_stream_must_begin_with_hello(rig):
    peer = Peer(rig.channel, (await rig.enter("ann"))[1])
    await peer.send(pong={"id": 1})
    assert "must be Hello" in (await peer.expect("closing")).message
    assert await peer.call.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert (await peer.call.trailing_metadata())["arena-error-reason"] == "ERROR_REASON_BAD_REQUEST"


async def test_a_stream_that_says_nothing_is_ended(rig, monkeypatch):
    monkeypatch.setattr(connection, "HELLO_TIME", 0.05)
    peer = Peer(rig.channel, (await rig.enter("ann"))[1])
    assert "no Hello came" in (await peer.expect("closing")).message


async def test_an_old_version_plays_out_its_match_and_is_then_sent_away(rig):
    first, token = await rig.enter("ann")
    peer = await rig.peer(token)
    table = rig.table(first, None)
    await peer.accept()
    await rig.enter("ann")

    _, dialling = rig.dial(token)
    record = await table.result()
    assert (record.entrants[0].version, record.entrants[0].forfeits) == (1, 0)
    with pytest.raises(Refusal, match="version 1 has been replaced"):
        await dialling


async def test_a_stopping_arena_voids_open_matches_and_tells_bots_to_come_back(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token)
    rig.table(ann, None, rated=True)
    await peer.accept()
    await peer.expect("turn")
    await rig.arena.stop()

    assert "the arena stopped" in (await peer.expect("match_end")).void_reason
    assert (await peer.expect("closing")).retry
    assert [(match.rated, bool(match.void_reason)) for match in rig.matches()] == [(False, True)]


async def test_a_fault_in_a_game_voids_its_match_and_no_other(rig, caplog):
    caplog.set_level("INFO", "arena")  # at which a friendly match's fault is told
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token)
    table = rig.table(ann, None)
    await peer.accept()
    turn = await peer.expect("turn")
    table.match.deal.state.apply = lambda seat, move: 1 / 0
    await peer.answer(turn)

    assert "the game's own code failed" in (await table.result()).void_reason
    assert "ZeroDivisionError" in caplog.text
    assert not (await rig.table(await rig.bot("bob"), None).result()).void_reason


async def test_health_checks_and_reflection_are_on(rig):
    health = await health_pb2_grpc.HealthStub(rig.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING

    asked = [
        reflection_pb2.ServerReflectionRequest(list_services=""),
        reflection_pb2.ServerReflectionRequest(file_containing_symbol="arena.v1.HandmaidenView"),
    ]
    call = reflection_pb2_grpc.ServerReflectionStub(rig.channel).ServerReflectionInfo(iter(asked))
    listing, view = await asyncio.wait_for(collect(call), 60)
    assert "arena.v1.PlayService" in {s.name for s in listing.list_services_response.service}
    assert view.file_descriptor_response.file_descriptor_proto


async def collect(replies):
    return [reply async for reply in replies]


async def test_a_crowded_bot_gets_its_next_list_when_it_answers_and_is_credited_the_wait(
    rig, monkeypatch
):
    monkeypatch.setattr(connection, "LONGEST_HOLD", 600)
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token, matches_at_once=33)
    tables = [rig.table(ann, None) for _ in range(32)]
    await peer.accept()
    turn = await peer.expect("turn")
    assert tables[0].match.states[0].credit == 0.05

    late, later = rig.table(ann, None), rig.arena.open_matches.now() + 0.1
    await soon(lambda: rig.arena.open_matches.now() > later)
    assert len(ann.transport._outbox.waiting) == 1
    await peer.answer(turn)
    assert (await peer.expect("offer")).match_id == late.match.id


async def test_a_crowded_bot_that_says_nothing_still_gets_its_next_list(rig):
    ann, token = await rig.enter("ann")
    peer = await rig.peer(token, matches_at_once=33)
    for _ in range(32):
        rig.table(ann, None)
    await peer.accept()
    await peer.expect("turn")
    late = rig.table(ann, None)
    assert (await peer.expect("offer")).match_id == late.match.id
