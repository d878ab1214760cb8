"""One of an owner's bots: how it is doing, and all that can be done to it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from fastapi import APIRouter, HTTPException, Response

from arena.actions.action import Done
from arena.actions.bots import ACTIONS
from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Reason, Refusal
from arena.protocol.network.channels import Address
from arena.protocol.network.web import is_url, server_address
from arena.queries.bots import in_pool
from arena.queries.lookups import slug
from arena.sdk.transport.starting import starting_command
from arena.v1 import accounts_pb2 as pb
from arena.v1.uploads_pb2 import GetUploadRequest, GetUploadResponse
from arena.web.acting import carry_out, question_page
from arena.web.forms import FormData, go_to
from arena.web.site import Page
from arena.web.visits import OWNERS_ONLY, TheVisit, Visit
from engine import InputError

CHALLENGE_TIME = 900.0
# A challenge waits for its match, so it must not hold one of the threads that serve pages.
_CHALLENGES = ThreadPoolExecutor(200, "challenge")

router = APIRouter(
    prefix="/enter/bots/{pool}/{name}", dependencies=OWNERS_ONLY, include_in_schema=False
)


def address_for_bots(visit: Visit) -> Address:
    """The arena may have many names. The one that reached its site will reach its other port."""
    if stated := visit.config.server.public_address:
        return server_address(stated)
    port = visit.backend.for_bots
    try:
        host = visit.request.headers.get("host", "")
        has_port = ":" in host.rpartition("]")[2]
        return replace(port, host=Address.parse(host if has_port else f"{host}:1").host)
    except InputError:
        return port


def latest_upload(client: ArenaClient, pool: str, name: str) -> GetUploadResponse | None:
    try:
        return client.uploads.GetUpload(GetUploadRequest(pool=pool, bot=name))
    except Refusal as refusal:
        if refusal.reason is not Reason.NOT_FOUND:
            raise
        return None


def bot_page(visit: Visit, pool: str, name: str, tokens: Sequence[pb.VersionToken] = ()) -> Page:
    """With `tokens`, which are there only when just made, it shows the commands that use them."""
    client, address = visit.client, address_for_bots(visit)
    bot = _find(client, pool, name)
    asked = pb.ListIncidentsRequest(pool=bot.pool, bot=bot.name, page_token=visit.typed["before"])
    playing = {other.bot for other in in_pool(visit.reader, bot.pool) if other.plays_on_ladder}
    is_started_by_hand = not (bot.uploaded or is_url(bot.endpoint))
    context = {
        "bot": bot,
        "pool": visit.config.all_pools.get(bot.pool),
        "incidents": client.accounts.ListIncidents(asked),
        "upload": latest_upload(client, bot.pool, bot.name),
        "takes_uploads": client.accounts.GetArena(pb.GetArenaRequest()).takes_uploads,
        "actions": [(key, action) for key, action in ACTIONS.items() if action.offered(bot)],
        "is_resumable": bot.state != pb.BOT_STATE_ACTIVE,
        "secrets": [
            (new.version, is_url(new.endpoint), starting_command(address, new.endpoint, new.token))
            for new in reversed(tokens)
        ],
        "command": is_started_by_hand and starting_command(address, bot.endpoint, "TOKEN"),
        "address": address,
        "opponents": sorted((playing - {bot.name}) & {*visit.backend.presence(bot.pool).online}),
    }
    return Page(_path(bot), "entering/bot.html", context)


@router.get("")
def one(visit: TheVisit, pool: str, name: str) -> Response:
    return visit.form(bot_page(visit, pool, name))


@router.post("/challenge")
async def challenge(visit: TheVisit, pool: str, name: str) -> Response:
    def play() -> Response:
        bot = _find(visit.client, pool, name)
        chosen = [text for key, text in visit.typed.fields.items() if key.startswith("opponents")]
        opponents = filter(None, map(str.strip, "\n".join(chosen).splitlines()))
        asked = pb.ChallengeRequest(pool=bot.pool, bot=bot.name, opponents=opponents)
        try:
            reply = visit.client.accounts.Challenge(asked, timeout=CHALLENGE_TIME)
        except InputError as error:
            return visit.refuse(bot_page(visit, pool, name), error)
        return go_to(f"matches/{reply.match_id}")

    return await asyncio.get_running_loop().run_in_executor(_CHALLENGES, play)


@router.get("/{action}")
def ask(visit: TheVisit, pool: str, name: str, action: str) -> Response:
    return visit.form(_question(_find(visit.client, pool, name), action))


@router.post("/{action}")
def act(visit: TheVisit, pool: str, name: str, action: str) -> Response:
    def with_tokens(done: Done) -> Page:
        return bot_page(visit, pool, name, done.tokens)

    question = _question(bot := _find(visit.client, pool, name), action)
    visit.typed.fields |= {"name": bot.name, "pool": bot.pool}
    return carry_out(visit, ACTIONS[action], question, with_tokens)


def _find(client: ArenaClient, pool: str, name: str) -> pb.OwnBot:
    """By its name or its `slug`."""
    for bot in client.accounts.ListBots(pb.ListBotsRequest()).bots:
        if bot.pool == pool and slug(bot.name) in (name, slug(name)):
            return bot
    raise HTTPException(404, "You have no bot of that name. Yours are under Enter a bot.")


def _path(bot: pb.OwnBot) -> str:
    return f"enter/bots/{bot.pool}/{slug(bot.name)}"


def _question(bot: pb.OwnBot, action: str) -> Page:
    about = FormData({"name": bot.name})
    return question_page(ACTIONS, action, f"{_path(bot)}/{action}", _path(bot), about, bot)
