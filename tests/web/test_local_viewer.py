"""The viewer of local records, over HTTP: its pages, its errors and its headers."""

import copy
import json
import random
import signal
import subprocess
import sys

import httpx
import pytest

from arena.records.verify import mismatches
from arena.web.http.app import base_app
from arena.web.local import records_app, serve_records
from arena.web.site import Site
from engine import InputError
from tests.web.matches import WORKED_EXAMPLE, played

MATCH = played("farmer-henry", deals=2, clumsy=1, options={"stall_limit": 4})


def client(app):
    transport = httpx.ASGITransport(app, raise_app_exceptions=False)
    return httpx.AsyncClient(transport=transport, base_url="http://localhost")


async def get(records, path):
    return await client(records_app(records)).get(path)


async def test_one_record_opens_at_once_and_many_are_listed_by_the_hundred():
    assert (await get([MATCH], "/")).headers["location"] == "/records/1"
    viewer = client(records_app([WORKED_EXAMPLE] * 100 + [MATCH]))
    first, second = (await viewer.get("/")).text, (await viewer.get("/?first=101")).text
    assert first.count('href="/records/') == 100 and 'href="?first=101"' in first
    assert second.count('href="/records/') == 1 and "Won by" in second


async def test_the_download_is_one_line_that_verifies():
    [line] = (await get([MATCH], "/records/1/record.json")).text.splitlines()
    assert json.loads(line) == MATCH
    assert mismatches(json.loads(line)) == []


async def test_a_changed_result_is_shown_as_not_verifying():
    forged = copy.deepcopy(MATCH)
    forged["entrants"][1]["points"] = 99
    honest, page = (await get([MATCH], "/records/1")).text, (await get([forged], "/records/1")).text
    assert "Verified" in honest and "not verify" not in honest
    assert "Verified" not in page and "has points 99.0, but the deals give" in page


async def test_a_match_that_was_void_before_any_deal_says_why():
    page = (await get([played("handmaiden", void_after=0)], "/records/1")).text
    assert "the arena was stopped" in page and "nothing to play back" in page
    assert 'id="replay"' not in page


async def test_bots_of_one_name_are_told_apart():
    page = (await get([played("farmer-henry", ["low", "a", "low", "b"], 1)], "/records/1")).text
    assert "What low (1) saw" in page and "What low (2) saw" in page


@pytest.mark.parametrize(
    "path, status, words",
    [
        ("/nowhere", 404, "Check the address"),
        ("/docs", 404, "Check the address"),
        ("/records/0", 404, "The records go from 1 to 2."),
        ("/?first=3", 404, "The records go from 1 to 2."),
        ("/records/one", 400, "number: Input should be a valid integer"),
        ("/records/1/deals/3/all.json", 404, '{"error":"There is no such deal or seat."}'),
        ("/records/1/deals/1/4.json", 404, '{"error":"There is no such deal or seat."}'),
    ],
)
async def test_a_wrong_address_says_what_was_wrong(path, status, words):
    response = await get([MATCH, MATCH], path)
    assert response.status_code == status
    assert words in response.text


@pytest.mark.parametrize("path", ["/records/1", "/static/table.js", "/nowhere"])
async def test_every_answer_carries_the_policy(path):
    headers = (await get([MATCH], path)).headers
    assert headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


async def test_an_unexpected_error_gets_a_page_that_keeps_its_text_private():
    app = base_app(Site())
    app.get("/")(lambda: {}["a secret"])
    response = await client(app).get("/")
    assert response.status_code == 500 and "content-security-policy" in response.headers
    assert "Something broke" in response.text and "a secret" not in response.text


async def test_the_records_are_served_only_under_this_machines_name():
    response = await client(records_app([MATCH])).get("/", headers={"host": "other.test"})
    assert response.status_code == 400


@pytest.mark.parametrize(
    "records, words",
    [
        ([], "there is nothing to show"),
        ([MATCH, 7], "record 2: a record is a JSON object"),
        ([{**WORKED_EXAMPLE, "deck": ["2C"]}], "record 1: deck: it has 1 cards of 52"),
        ([{**MATCH, "game": "chess"}], 'record 1: game "chess" is not known'),
        ([{**MATCH, "finished_at": "0001-01-01T00:00:00+14:00"}], "record 1: finished_at: give"),
        ([{"deals": []}], "record 1: this is not a match: id is missing"),
    ],
)
def test_a_bad_record_is_refused_before_anything_is_served(records, words):
    with pytest.raises(InputError, match=words):
        serve_records(records, pytest.fail)


def places_in(value):
    """Each container in parsed JSON with each of its keys; of a list, only the first two."""
    for key in value if isinstance(value, dict) else range(min(2, len(value))):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


ODD_TEXTS = ["", "<script>", "\ud800", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00"]
ODD_NUMBERS = [-1, 0, 7, 10**30, float("nan"), float("inf")]


@pytest.mark.parametrize("original", [MATCH, {**WORKED_EXAMPLE, "expect": None}])
async def test_a_record_with_any_value_changed_is_refused_or_shown(original):
    rng, record, statuses = random.Random(5), copy.deepcopy(original), set()
    for holder, key in list(places_in(record)):
        right = holder[key]
        holder[key] = rng.choice([None, [], *ODD_TEXTS, *ODD_NUMBERS])
        try:
            viewer = client(records_app([record]))
        except InputError:
            statuses.add("refused")
        else:
            for path in ("", "/deals/1/0.json"):
                status = (await viewer.get(f"/records/1{path}")).status_code
                assert status < 500, (key, holder[key], path)
                statuses.add(status)
        holder[key] = right
    assert statuses >= {"refused", 200}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_the_viewer_answers_at_the_address_it_gives_and_stops_quietly_on_ctrl_c():
    program = (
        "import json, signal, sys; from arena.web.local import serve_records;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "serve_records([json.loads(sys.argv[1])], print)"
    )
    command = [sys.executable, "-u", "-c", program, json.dumps(WORKED_EXAMPLE)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as viewer:
        try:
            address = viewer.stdout.readline().strip()
            page = httpx.get(address, follow_redirects=True, trust_env=False, timeout=60)
        finally:
            viewer.send_signal(signal.SIGINT)
        assert viewer.communicate() == ("", "")
    assert viewer.returncode == 0
    assert "Handmaiden deal" in page.text
