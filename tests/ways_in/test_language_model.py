"""`turn.describe()`, and the example that shows it to a stand-in for a language model."""

import asyncio
import re

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from arena import lab
from arena.sdk import Bot
from engine import Game, View, find_game
from engine.description import describe
from engine.handmaiden import HandmaidenTable
from tests.programs import ROOT
from tests.ways_in.servers import serving

EXAMPLE = ROOT / "examples" / "language_model.py"


def handmaiden_view(rank, force=False, chips=(), deck=9):
    table = HandmaidenTable((2, 5), (f"{rank}C",), rank, force, 1, (), deck, chips, 0, 0, 400)
    return View(0, ("2H", "TD"), table)


@pytest.mark.parametrize(
    ("view", "offered"),
    [
        (handmaiden_view("5"), {"draw"}),
        (handmaiden_view("5", deck=0), {"take"}),
        (handmaiden_view("Q"), {"take"}),
        (handmaiden_view("K"), {"pass"}),
        (handmaiden_view("5", force=True), {"take"}),
        (handmaiden_view("5", force=True, chips=(3, 3)), {"take", "pay:N"}),
    ],
)
def test_it_explains_only_the_words_that_can_be_played_now(view, offered):
    text = describe(find_game("handmaiden").setup(2), view, (), ["TD"], "2H is illegal")
    assert set(re.findall(r'"(\S+)"', text)) == offered
    assert text.endswith("refused: 2H is illegal\n\nLegal moves: TD")


def test_a_game_with_no_words_of_its_own_lists_its_table():
    lines = Game.position(find_game("handmaiden"), handmaiden_view("5"))
    assert {"stack: 5C", "deck size: 9", "set aside: none"} <= set(lines)


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
def test_it_writes_cards_as_moves_and_leaves_out_the_names_that_opponents_chose(game):
    texts = []

    class IgnoreTheRules(Bot):
        def move(self, turn):
            texts.append(text := turn.describe())
            assert set(re.search("Your hand: (.*)\\.", text)[1].split()) == set(turn.hand)
            assert all(card in text for card in getattr(turn.table, "trick", None) or ())
            return min(turn.playable, key=turn.cost, default=turn.legal[0])

    lab.play([IgnoreTheRules] * 4, lab.terms(game, deals=1), seed=3, strict=True)
    assert texts
    assert all(text.isascii() and "Ignore" not in text and len(text) < 2_500 for text in texts)


async def test_the_example_plays_the_models_move_or_else_its_own(monkeypatch, caplog):
    asked, chosen = [], []
    faults = [Response(status_code=429), Response("<html>"), JSONResponse({"choices": []})]

    async def chat(request):
        body = await request.json()
        assert (request.headers["authorization"], body["model"]) == ("Bearer key", "small")
        asked.append(re.search("Legal moves: (.*)", body["messages"][0]["content"])[1].split())
        if faults:
            return faults.pop()
        chosen.append(asked[-1][-1])
        content = f"Not {asked[-1][0]}, I think. My move is: **{chosen[-1].lower()}**."
        return JSONResponse({"choices": [{"message": {"role": "assistant", "content": content}}]})

    app = Starlette(routes=[Route("/v1/chat/completions", chat, methods=["POST"])])
    async with serving(uvicorn.Config(app, log_config=None)) as port:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1/")
        monkeypatch.setenv("OPENAI_MODEL", "small")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        terms = lab.terms("farmer-henry", deals=3, move_time=60)
        bots = [EXAMPLE, "low", "low", "low"]
        record = await asyncio.to_thread(lab.play, bots, terms, seed=1, strict=True)
    assert caplog.text.count("The model gave no move") == 3
    assert all(len(legal) > 1 for legal in asked)
    played = []
    for deal in record.deals:
        state = terms.setup.start(deal.seed)
        for move in deal.moves:
            if deal.seats[state.to_move] == 0 and len(state.legal) > 1:
                played.append(move)
            state.play(move)
    assert played[3:] == chosen != []
