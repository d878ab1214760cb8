"""Games without cards, on the site."""

import asyncio
import json
import re
from html import unescape

import pytest
from fastapi.testclient import TestClient

from arena.protocol.codec import find_codec
from arena.records.match_json import to_json
from arena.server.sources import ladder, trials
from arena.storage.accounts import rests
from arena.v1 import site_pb2
from arena.web.export import export_site
from arena.web.local import records_app
from arena.web.replay.embedded import embedded_replay
from arena.web.replay.frames import frames
from arena.web.table.frame import position
from engine import Board, Cell, InputError, Record
from engine.cards import ZERO_SEED
from engine.observed import Observed
from engine.rules_file import LOADED, read_game
from tests.games.samples import EXAMPLES, NIM, PIG, WORDS, game
from tests.waiting import eventually, soon
from tests.web.contest import gated
from tests.web.organiser import Organiser
from tests.web.test_live import legal_moves, next_turn, sit

FOUR, DICE = (read_game(EXAMPLES / name) for name in ("connect_four.py", "liars_dice.py"))
BROKEN = game(NIM, "-= int(move)", "-= 1 // 0")
CARD_TALK = re.compile(r"\b(cards?(?![ -]arena)|hands?|dealt|deck|tricks?|suits?)\b|[♠♥♣♦]", re.I)


def pool(rules, more=""):
    return f'[pools.{rules.name}]\ngame = "{rules.id}"\ndeals = 2\n{more}\n'


def play(contest, rules):
    bots = contest.bots("ann", "bob", pool=rules.name)
    return contest.play(*bots, game=rules.id)


def facts(step):
    return {fact["label"]: fact["text"] for fact in step["changes"]["position"]["facts"]}


def first_step(rules):
    return frames(Record(rules.setup(), ZERO_SEED, ()), ["a", "b"])["steps"][0]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("x.\n.o", "x.\n.o"),
        (["x .", ".o."], "x .\n.o."),
        ([3, None, True], "3 – true"),
        ([[1, 20], [300, 4]], "  1 20\n300  4"),
        ([["x", "."], [".", "o"]], "x .\n. o"),
        ([{"at": [1, 2], "map": ["ab", "cd"]}], "• at: 1 2\n  map: ab\n       cd"),
        ([], "–"),
    ],
)
def test_an_observation_is_tidy_text(value, text):
    [fact] = position(game(NIM), Observed(json.dumps({"key": value}))).facts
    assert (fact.label, fact.text) == ("key", text)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Board([]),
        lambda: Board([[Cell()] * 41]),
        lambda: Board([[Cell()]] * 41),
        lambda: Board(["xo"]),
        lambda: Board([[Cell()]], style="hexes"),
        lambda: Cell(move=3),
        lambda: Cell(seat=8),
    ],
)
def test_a_board_that_cannot_be_drawn_is_refused(make):
    with pytest.raises(ValueError, match=r"board|cell"):
        make()


@pytest.mark.parametrize("gives", ["1 // 0", "'text'", "Board([[Cell()] * 99])"])
def test_a_picture_that_fails_costs_a_message_and_the_text_is_shown(gives):
    picture = f"    picture = staticmethod(lambda seen: {gives})\n    def apply"
    step = first_step(game(WORDS, "    def apply", picture))
    assert "cannot be drawn" in step["changes"]["position"]["fault"]
    assert facts(step)["map"] == "#..\n.#."


def test_a_watchers_observation_that_raises_costs_a_message_that_tells_no_secret(open_contest):
    rules = game(WORDS, 'return {"said"', 'return {0: 0, 1: 1}.get(seat, "x") * 1.0, {"said"')
    contest = open_contest(pool(rules))
    table = contest.open(*contest.bots("a", "b", bot=gated(1), pool="words"), game=rules.id)
    step = contest.get(f"/live/{table.match.id}/steps.json").json()["steps"][0]
    assert step["changes"]["position"]["fault"].endswith("the observation failed at game.py:21")


def test_a_record_on_which_the_game_fails_is_shown_as_far_as_it_goes():
    viewer = TestClient(
        records_app([Record(BROKEN.setup(), ZERO_SEED, ("1",)).to_json()]), "http://localhost"
    )
    assert "game.py:16: ZeroDivisionError" in viewer.get("/").text
    assert "game.py:16" in viewer.get("/records/1/deals/1/all.json").json()["fault"]


def test_the_opening_is_the_referees_and_the_last_change_is_marked(open_contest):
    contest = open_contest(pool(FOUR))
    bots = contest.bots("a", "b", bot=gated(1), pool=FOUR.name)
    table = contest.open(*bots, game=FOUR.id, setup=FOUR.setup(2, {"opening": 3}))
    eventually(lambda: len(table.match.deal.moves) == 4)
    steps = contest.get(f"/live/{table.match.id}/steps.json").json()["steps"]
    assert ["the referee" in step["sentence"] for step in steps] == [False, True, True, True, False]
    assert steps[1]["changes"]["position"]["changed"] == [34 + int(table.match.deal.moves[0])]


def test_only_its_own_seat_sees_a_secret_until_the_match_ends(open_contest):
    contest = open_contest(pool(DICE, "seats = 3"))
    contest.house("low", "high", bot=gated(10**6), pool=DICE.name)
    sit(contest, pool=DICE.name)
    turn = next_turn(contest)
    contest.http.post("/play/steps.json", json={"turn": turn["turn"]["id"], "move": "2x2"})
    turn = next_turn(contest)
    match = contest.arena.open_matches.by_id[turn["match"]].match
    deal, own = match.deal, match.deal.seats.index(0)
    cups = [" ".join(map(str, cup)) for cup in deal.state.rules.cups]
    assert len(set(cups)) == 3

    seated = contest.get("/play/steps.json", first=0).text
    watched = contest.get(f"/live/{match.id}/steps.json", first=0).text
    assert [cup in seated for cup in cups] == [seat == own for seat in range(3)]
    assert re.findall(r"(\w+) plays (\w+)", seated) == [("Guest", "2x2")]
    assert not any(secret in watched for secret in [*cups, "your_dice", " plays ", '"move"'])
    for path in f"/matches/{match.id}/deals/1/all.json", f"/api/v1/matches/{match.id}":
        assert contest.get(path).status_code == 404

    ask, referee, key = contest.backend.ask, contest.backend.referee, "arena_seat"
    seat = ask(referee.GetSeat, site_pb2.GetSeatRequest(key=contest.http.cookies[key], first=0))
    watcher = ask(referee.GetTable, site_pb2.GetTableRequest(match_id=match.id, first=0))
    for look, dice in (seat.playing, deal.state.rules.cups[own]), (watcher, None):
        assert deal.seed[:32].encode() not in look.SerializeToString()
        for step in look.seen.steps:
            view, events = find_codec(DICE.id).decode(step.view)
            assert (view.table.observation.get("your_dice"), events) == (dice, [])
            assert not step.legal or (dice and step.to_move == own)
            assert step.move in ("", dice and "2x2")

    assert "liar" in legal_moves(contest, turn)
    contest.http.post("/play/steps.json", json={"turn": turn["turn"]["id"], "move": "liar"})
    eventually(lambda: contest.get(f"/matches/{match.id}").status_code == 200)
    deals = f"/matches/{match.id}/deals/1"
    for entrant in range(3):
        start = contest.get(f"{deals}/{entrant}.json").json()["steps"][0]
        assert facts(start)["your_dice"] == cups[deal.seats.index(entrant)]
    start = json.dumps(contest.get(f"{deals}/all.json").json()["steps"][0])
    assert all(cup in start for cup in cups)


@pytest.mark.long
def test_no_page_speaks_of_cards_and_the_arenas_own_game_leads(open_contest):
    contest = open_contest(pool(FOUR))
    assert "Connect Four" in re.search("<title>.*</title>", contest.get("/play").text)[0]
    assert 'href="/leaderboard/connect-four" aria-current' in contest.get("/").text
    match = play(contest, FOUR)
    Organiser(contest).create("Cup", "ann", "bob", pool=FOUR.name)
    Organiser(contest).wait_for("Cup")
    owner = contest.owner("Olive")
    entered = {"bot": "mine", "pool": FOUR.name}
    headers = {"Authorization": f"Bearer {owner}"}
    pages = {"entered": contest.http.post("/enter/bots", data=entered, headers=headers).text}
    pages["notebook"] = unescape(embedded_replay(match))
    sit(contest, pool=FOUR.name)
    next_turn(contest)
    for token in None, owner, contest.admin_token:
        deal = f"/matches/{match.id}/deals/1/all.json"
        left, seen = ["/", "/play/table", "/play/steps.json", f"/live/{match.id}", deal], set()
        while left:
            if (path := left.pop()) in seen or re.search("handmaiden|farmer|static|then=", path):
                continue
            seen.add(path)
            reply = contest.http.get(
                path, headers={"Authorization": f"Bearer {token}"} if token else {}
            )
            assert reply.status_code < 500, path
            pages[path, token] = reply.text
            left += map(unescape, re.findall('href="(/[^"#]*)', reply.text))
    walked = {key[0] for key in pages}
    assert {"/api/v1/openapi.json", "/organise/new", "/tournaments/cup", "/enter"} <= walked
    for key, text in pages.items():
        words = re.sub(r'(class|src|href|data-files)="[^"]*"|"cards.js"|"data:[^"]*"', "", text)
        # The API's schema of a record has this optional key, and serves the card games too.
        assert not CARD_TALK.search(re.sub('"[Dd]eck"', "", words)), key


def test_each_edition_keeps_its_manual_its_file_and_its_replays(open_contest, tmp_path):
    rules = game(WORDS, "== 6", "== 4")
    contest = open_contest(pool(rules))
    match = play(contest, rules)
    text = contest.get("/rules").text
    assert "Say a word each. &lt;script&gt;" in text and 'href="javascript' not in text
    file = f"rules/words/{rules.edition}.py"
    page = contest.get(f"/matches/{match.id}").text
    assert f'href="/{file}"' in page and f".json --game words-{rules.edition}.py" in page
    assert contest.get(f"/rules/words/{'0' * 16}.py").status_code == 404

    del LOADED[rules.edition]  # as after a restart, with the file and the pool gone
    export_site(contest.folder, out := tmp_path / "site", 5)
    assert contest.get(f"/{file}").text == (out / file).read_text("utf-8") == rules.source
    assert "no pool plays" in (out / f"rules/words/{rules.edition}.html").read_text("utf-8")
    assert f'href="../{file}"' in (out / f"matches/{match.id}.html").read_text("utf-8")
    assert len(json.loads((out / f"matches/{match.id}/deals/1/all.json").read_text())["steps"]) == 5

    elsewhere = json.loads(json.dumps(to_json(match)).replace(rules.edition, "0" * 16))
    page = TestClient(records_app([elsewhere]), "http://localhost").get("/").text
    assert "neither checked nor played back" in page and "Verified" not in page


def test_the_desk_names_the_line_at_which_a_game_failed(open_contest):
    contest = open_contest(pool(BROKEN))
    assert "has failed" not in contest.get("/organise", contest.admin_token).text
    bots = contest.bots("ann", "bob", pool="nim")

    async def fail():
        return await contest.rig.table(*bots, game=BROKEN.id).result()

    match = contest.do(fail())
    assert "game.py:16: ZeroDivisionError" in contest.get("/organise", contest.admin_token).text
    assert "game.py:16" in contest.get(f"/matches/{match.id}").text


async def test_the_ladder_waits_after_its_game_fails_and_charges_nobody(open_rig, monkeypatch):
    monkeypatch.setattr(ladder, "FAILED_GAME_REST", (1000, 1000))
    rig = await open_rig(pool(BROKEN))
    ended = []
    rig.arena.open_matches.on_result.append(lambda table, _: ended.append(table))
    players = [await rig.bot(name, pool="nim") for name in ("ann", "bob")]
    rig.arena.ladder.paused = False
    await soon(lambda: ended and not rig.arena.open_matches.by_id)
    rig.arena.ladder.start_matches()
    assert not rig.arena.open_matches.by_id
    assert [rig.arena.ladder.outlook(player)[0].seconds for player in players] == [0, 0]


async def test_a_trial_that_the_game_voids_is_not_held_against_the_bot(open_rig, monkeypatch):
    monkeypatch.setattr(trials, "FIRST_RETRY", 0.01)
    rig = await open_rig(pool(BROKEN))
    ended = asyncio.Queue()
    rig.arena.open_matches.on_result.append(lambda table, _: ended.put_nowait(table))
    player = await rig.bot("ann", pool="nim", trial=True)
    await soon(lambda: ended.qsize() >= 2)
    rest = rests.get(rig.arena.store.reader, "nim", rests.Scope.TRIAL, player.version.id)
    assert (rest.cause, rest.seconds) == ("", 0)


def test_a_person_chooses_a_seat_and_sees_only_its_secrets(open_contest):
    contest = open_contest(pool(DICE, "seats = 3"))
    refused = contest.http.post("/play", data={"pool": DICE.name, "seat": 3})
    assert "no seat 3" in refused.text
    contest.http.post("/play", data={"pool": DICE.name, "seat": 2})
    turn = next_turn(contest)
    deal = contest.arena.open_matches.by_id[turn["match"]].match.deal
    own = " ".join(map(str, deal.state.rules.cups[2]))

    def start():
        return contest.get("/play/steps.json", first=0).json()["steps"][0]

    assert (deal.state.to_move, facts(start())["your_dice"]) == (2, own)
    contest.http.post("/play/steps.json", json={"turn": turn["turn"]["id"], "move": "liar"})
    eventually(lambda: contest.get(f"/matches/{turn['match']}").status_code == 200)
    assert facts(start())["your_dice"] == own


def test_the_rules_page_practises_at_the_pools_own_table(open_contest):
    options = "from engine import Choice; options = [Choice('die', ('d6', 'a d8'), 'd6', '')]"
    rules = game(PIG, 'name = "pig"', f'name = "big_pig"; {options}')
    toml = f'[pools.pig]\ngame = "{rules.id}"\nseats = 3\noptions = {{die = "a d8"}}'
    text = unescape(open_contest(toml).get("/rules").text)
    table = f"random random '--option=die=a d8' --game big_pig-{rules.edition}.py"
    assert f"arena play bot.py {table}" in text
    assert "How to play Big Pig" in text


def test_an_arena_without_default_pools_never_names_a_card_game(open_contest):
    contest = open_contest(f"default_pools = false\n{pool(FOUR)}")
    for path in "/", "/rules", "/enter", "/play", "/matches", "/live", "/api", "/api/v1/pools":
        page = contest.get(path)
        assert page.status_code in (200, 303, 307), path
        assert not re.search("handmaiden|farmer", page.text, re.I), path
    with pytest.raises(InputError, match="no pool"):
        open_contest("default_pools = false")
