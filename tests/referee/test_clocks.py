import pytest

from arena.referee.clock import BEAT, ArenaTime, Clock
from arena.referee.entrant_state import Contestant
from arena.referee.messages import Move, Ready
from tests.referee.sitting import Sitting

approx = pytest.approx


def test_a_move_within_the_allowance_leaves_the_bank_alone():
    assert Clock(1, 10).start(0, 0).finish(0.99).bank == 10


def test_the_bank_pays_for_an_overrun_and_is_not_refilled_by_quick_moves():
    clock = Clock(1, 10).start(0, 0).finish(3.5).start(4, 0).finish(4.1)
    assert clock.bank == approx(7.5)
    assert clock.start(10, 0).deadline == approx(18.5)


@pytest.mark.parametrize(("round_trip", "credit"), [(0, 0), (0.2, 0.2), (0.25, 0.25), (9, 0.25)])
def test_the_round_trip_is_credited_up_to_a_cap(round_trip, credit):
    match = Sitting().match
    match.measured(0, round_trip)
    assert Clock(1, 10).start(0, match.states[0].credit).finish(2).bank == approx(9 + credit)


def test_a_stopped_clock_waits_thirty_seconds_a_match_in_all():
    clock = Clock(1, 10).start(0, 0).stop(0).resume(20).finish(20)
    assert clock.bank == 10
    assert clock.start(50, 0).stop(50).deadline == approx(50 + 10 + 11)


@pytest.mark.parametrize("stall", [0.5, 15, 3600])
def test_arena_time_stands_still_in_a_stall_whether_or_not_the_heartbeat_has_run(stall):
    pulse = ArenaTime(100)
    assert pulse.now(100 + stall) - pulse.now(100) < 2 * BEAT
    assert pulse.beat(100 + stall).now(100 + stall) == approx(pulse.now(100 + stall))


def test_arena_time_keeps_pace_while_beats_are_prompt():
    pulse = ArenaTime(0)
    for beat in range(1, 401):
        pulse = pulse.beat(beat * BEAT)
    assert pulse.now(400 * BEAT) == approx(400 * BEAT)


def test_a_silent_bot_cannot_hang_the_match():
    sitting = Sitting(deals=12).ready()
    began = sitting.now
    result = sitting.finish(bot0=lambda: sitting.wait(sitting.match.deadline - sitting.now))
    assert sitting.now - began == approx(10 + 3 * 1)
    assert [(e.place, e.forfeits, e.left) for e in result.entrants] == [
        (2, 12, True),
        (1, 0, False),
    ]


def test_nothing_is_forfeited_until_allowance_and_bank_have_both_run_out():
    sitting = Sitting().ready()
    assert not sitting.wait(10.99)
    sitting.move()
    assert not sitting.incidents()


def test_a_timeout_shows_its_cause_with_the_measured_times():
    sitting = Sitting().ready()
    sitting.wait(11.2)
    [incident] = sitting.incidents()
    assert incident.kind == "timeout"
    assert "1 s for the move and 10.00 s in the bank" in incident.detail
    assert "11.2" in incident.detail


def test_an_answer_after_the_deadline_is_late_even_if_no_timer_has_fired():
    sitting = Sitting().ready()
    sitting.now += 11.01
    sitting.move()
    assert [incident.kind for incident in sitting.incidents()] == ["timeout"]


def test_a_late_answer_is_not_taken_for_the_next_move():
    sitting = Sitting().ready()
    slow, stale = sitting.asked, sitting.turn
    sitting.wait(12)
    sitting.until_asked(slow)
    made = len(sitting.match.deal.moves)
    assert not sitting.say(slow, Move("m", stale.turn_id, sitting.turn.legal[0]))
    assert len(sitting.match.deal.moves) == made


def test_a_retry_does_not_restart_the_clock():
    sitting = Sitting().ready()
    sitting.wait(4)
    sitting.move("nonsense")
    assert sitting.turn.time_left_ms == 7000
    sitting.wait(7)
    assert sitting.incidents()[-1].kind == "timeout"


def test_a_reconnection_stops_the_clock_and_does_not_restart_it():
    sitting = Sitting().ready()
    sitting.wait(4)
    sitting.drop(sitting.asked)
    sitting.wait(25)
    sitting.come_back(sitting.asked)
    assert sitting.turn.time_left_ms == 7000


def test_a_second_stream_with_no_drop_wins_no_time():
    sitting = Sitting().ready()
    sitting.wait(4)
    sitting.come_back(sitting.asked)
    assert sitting.turn.time_left_ms == 7000


def test_a_bot_that_never_returns_forfeits_after_the_grace_and_its_clock():
    sitting = Sitting().ready()
    sitting.drop(sitting.asked)
    assert not sitting.wait(40.9)
    sitting.wait(0.2)
    assert sitting.match.states[0].forfeits + sitting.match.states[1].forfeits == 1
    assert {incident.kind for incident in sitting.incidents()} == {"disconnect"}


def test_start_up_time_is_charged_to_nothing():
    sitting = Sitting(contestants=[Contestant("quick"), Contestant("loading")])
    sitting.say(0, Ready("m", "0" * 64))
    sitting.wait(9.9)
    sitting.say(1, Ready("m", "1" * 64))
    assert sitting.until_asked(1).turn.time_left_ms == 11_000
