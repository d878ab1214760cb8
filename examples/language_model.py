"""Asks a language model for each move, at any address that speaks OpenAI's chat API.

Set OPENAI_BASE_URL and OPENAI_MODEL, and OPENAI_API_KEY if the address needs one.
"""

import asyncio
import logging
import os
import re

import httpx

from arena.sdk import Bot, MatchResult, Turn

URL = os.environ["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions"
MODEL, KEY = os.environ["OPENAI_MODEL"], os.environ.get("OPENAI_API_KEY")
TASK = "Choose the best of the legal moves. Be brief, and end with that move."


class LanguageModel(Bot):
    skip_forced_moves = True  # nothing to ask, so nothing to pay for

    def __init__(self) -> None:
        headers = {"Authorization": f"Bearer {KEY}"} if KEY else {}
        self.http = httpx.AsyncClient(headers=headers, timeout=None)

    async def move(self, turn: Turn) -> str:
        try:
            return await asyncio.wait_for(self.ask(turn), 0.8 * turn.time_left)
        except (TimeoutError, httpx.HTTPError, LookupError, TypeError, ValueError) as error:
            logging.warning("The model gave no move, so the cheapest is played: %r", error)
            return min(turn.playable, key=turn.cost, default=turn.legal[0])

    async def ask(self, turn: Turn) -> str:
        question = {"role": "user", "content": f"{turn.describe()}\n\n{TASK}"}
        reply = await self.http.post(URL, json={"model": MODEL, "messages": [question]})
        text = reply.raise_for_status().json()["choices"][0]["message"]["content"]
        for word in reversed(re.findall(r"\w+(?::\d+)?", text)):
            for move in turn.legal:
                if word.lower() == move.lower():
                    return move
        raise ValueError(f"it named no legal move in {text[-100:]!r}")

    async def on_match_end(self, result: MatchResult) -> None:
        await self.http.aclose()
