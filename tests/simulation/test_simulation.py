"""The short form of `python -m tests.simulation`."""

import os
import subprocess
import sys

import pytest

from tests.simulation.audit import Broken
from tests.simulation.chaos import run_seed
from tests.simulation.faults import FAULTS

SIGNS = {
    "a_wait_runs_on_after_one_decline": ("forfeited in", 7),
    "a_challenge_holds_bots_while_its_own_is_busy": ("is held for a table that cannot start", 7),
    "a_tournament_holds_bots_for_an_absent_rival": ("is held for a table that cannot start", 0),
    "a_result_goes_to_the_version_that_played": ("has not taken all its matches", 25),
    "a_withdrawal_turns_walkovers_into_forfeits": ("lost a result", 4),
    "a_tournament_plays_on_without_its_pool": ("saint", 54),
    "a_replaced_token_is_blamed_on_the_network": ("be cut off", 0),
    "an_ended_tournament_stays_in_memory": ("left in memory", 0),
    "a_removed_member_keeps_a_token": ("a dead token works", 0),
    "a_reset_cuts_off_team_mates": ("the token of person", 0),
    "each_member_is_an_owner_to_the_ladder": ("who have one owner", 0),
    "a_rollback_ignores_the_deadline": ("after its deadline", 0),
    "an_extension_counts_for_nothing": ("was not late", 6),
    "an_assistant_is_taken_for_the_organiser": ("got past the gate", 7),
    "a_refusal_comes_after_the_change": ("was refused, and changed something", 7),
    "the_writer_forgets_who_is_acting": ("the log has organiser", 0),
    "a_revoked_token_keeps_its_streams": ("a revoked runner keeps its link", 7),
}
"""How each fault shows, and a seed from which the search for it is short."""


@pytest.mark.parametrize("first", [0, pytest.param(10, marks=pytest.mark.long)])
def test_the_invariants_hold_whatever_entrants_and_the_organiser_do(first):
    assert sum(run_seed(seed)["matches"] for seed in range(first, first + 10)) > 100


def test_bots_that_become_one_teams_after_the_draw_are_not_rated_together():
    assert run_seed(99)["tables of team-mates"]


def test_a_runners_fault_at_one_table_is_no_dropped_connection_at_another():
    assert run_seed(1077)["matches"]


def test_a_bot_is_not_charged_as_absent_while_it_is_back_and_no_table_needs_it():
    assert run_seed(4915)["unplayed seats"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught_when_it_is_put_in(fault):
    sign, first = SIGNS[fault]
    with FAULTS[fault](), pytest.raises(Broken, match=rf"^seed \d+: .*{sign}"):
        for seed in range(first, first + 300):
            run_seed(seed)


def test_a_seed_repeats_in_another_process():
    command = [sys.executable, "-m", "tests.simulation", "--seed", "5"]
    elsewhere = subprocess.check_output(
        command, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    assert elsewhere.strip() == str(dict(run_seed(5)))
