"""What keeps the site answering, and its memory flat, while the arena is busy."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from arena.protocol.errors import Reason, Refusal
from arena.queries import cache
from arena.server.rpc.services import operations
from arena.web import backend
from arena.web.http import metrics
from tests.waiting import PATIENCE


class Answer:
    pass


def figures(contest):
    families = text_string_to_metric_families(contest.get("/metrics").raise_for_status().text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_an_answer_is_shared_for_its_time_and_then_let_go_unasked(monkeypatch):
    monkeypatch.setattr(cache, "monotonic", lambda: now)
    now, answers = 0.0, cache.TtlCache(1.0)
    first = weakref.ref(answers.get("first", Answer))
    now = 0.9
    assert answers.get("first", Answer) is first()
    now = 1.0
    answers.get("second", Answer)
    assert first() is None


def test_a_slow_answer_holds_up_only_those_who_ask_for_it():
    answers, begun, freed = cache.TtlCache(PATIENCE), threading.Event(), threading.Event()

    def slow():
        begun.set()
        return Answer() if freed.wait(PATIENCE / 2) else None

    with ThreadPoolExecutor() as viewers:
        first = viewers.submit(answers.get, "slow", slow)
        begun.wait(PATIENCE)
        second = viewers.submit(answers.get, "slow", Answer)
        answers.get("other", freed.set)
    assert first.result() is second.result() is not None


def test_a_refusal_is_shared_too():
    def refuse():
        raise Refusal(Reason.NOT_FOUND, "no such table")

    answers = cache.TtlCache(PATIENCE)
    for work_out in (refuse, Answer):
        with pytest.raises(Refusal, match="no such table"):
            answers.get("key", work_out)


def test_metrics_repeat_the_last_figures_with_their_age_while_the_referee_is_stuck(
    contest, monkeypatch
):
    monkeypatch.setattr(metrics, "FRESH_FOR", 0)
    before = figures(contest)
    freed, usual = threading.Event(), operations.generate_latest
    with monkeypatch.context() as stuck:
        stuck.setattr(backend, "CALL_TIME", 0.1)
        stuck.setattr(operations, "generate_latest", lambda of: freed.wait(PATIENCE) and usual(of))
        try:
            during = figures(contest)
        finally:
            freed.set()
    assert during.pop("arena_metrics_age_seconds") > before.pop("arena_metrics_age_seconds") + 0.05
    assert during == before

    contest.play(*contest.bots("ann", "bob"))
    assert figures(contest)["arena_matches_total"] == 1
