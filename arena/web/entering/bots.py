"""One of an owner's bots: how it is doing, and all that can be done to it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from enum import StrEnum

from fastapi import APIRouter, HTTPException, Request, Response

from arena.client.arena_client import ArenaClient
from arena.protocol.network.web import is_url
from arena.queries.bots import in_pool
from arena.queries.callers import Role
from arena.queries.lookups import slug, version_number
from arena.v1 import accounts_pb2 as pb
from arena.web.acting import TheClient, only_for
from arena.web.backend import Backend, TheArena
from arena.web.entering.commands import address_for_bots, starting_command
from arena.web.forms import Field, FormData, Question, TheForm, go_to, show_form
from arena.web.site import Page
from engine import InputError

CHALLENGE_TIME = 900.0
# A challenge waits for its match, so it must not hold one of the threads that serve pages.
_CHALLENGES = ThreadPoolExecutor(200, "challenge")


class Confirmed(StrEnum):
    """What is asked about before it is done."""

    VERSION = "version"
    ROLLBACK = "rollback"
    TOKEN = "token"
    RETIRE = "retire"


_STATES = {"pause": pb.BOT_STATE_PAUSED, "resume": pb.BOT_STATE_ACTIVE}
_UNRETIRES = (
    "The bot is retired, and a new version brings it out of retirement. It gets a token of its own,"
    " and plays on the ladder once it has passed its trial."
)
_SHARES_ITS_ENDPOINT = (
    "It gets a token of its own and plays a trial. The present version keeps its place until the"
    " new one has passed, but plays on only if the new one has another endpoint. At the same one it"
    " goes offline, and forfeits its open matches, once you give the host the new token or secret."
    " To avoid forfeits, pause the bot first."
)
_QUESTIONS = {
    Confirmed.VERSION: Question(
        "Enter a new version of {}?",
        "It gets a token of its own and plays a trial. The present version plays on, and keeps its"
        " place, until the new one has passed.",
        "Enter the new version",
        (Field("endpoint", "Endpoint", "A URL or HOST:PORT, if the arena is to call it."),),
    ),
    Confirmed.ROLLBACK: Question(
        "Bring back an earlier version of {}?",
        "Its token works again, and it carries on from the rating that is listed now. Any version"
        " that is on trial is given up.",
        "Roll back",
        (Field("version", "Version", "One that has passed its trial.", required=True),),
    ),
    Confirmed.TOKEN: Question(
        "Replace the token of {}?",
        "The old one stops working at once, so a running bot is cut off and forfeits its open"
        " matches. Stop it first with one Ctrl-C, and start it again with the new token.",
        "Replace it",
        final=True,
    ),
    Confirmed.RETIRE: Question(
        "Retire {}?",
        "It is disconnected after its open matches, and leaves the leaderboard. Its results and"
        " name stay, and you can bring it back.",
        "Retire it",
    ),
}


OWNERS_ONLY = [only_for(Role.OWNER)]

router = APIRouter(
    prefix="/enter/bots/{pool}/{name}", dependencies=OWNERS_ONLY, include_in_schema=False
)


def own_bots(client: ArenaClient) -> list[pb.OwnBot]:
    return list(client.accounts.ListBots(pb.ListBotsRequest()).bots)


def bot_page(
    request: Request,
    backend: Backend,
    client: ArenaClient,
    pool: str,
    name: str,
    tokens: Sequence[pb.VersionToken] = (),
) -> Page:
    """With `tokens`, which are there only when just made, it shows the commands that use them."""
    bot, address = _find(client, pool, name), address_for_bots(request, backend)
    older = request.query_params.get("before", "")
    asked = pb.ListIncidentsRequest(pool=bot.pool, bot=bot.name, page_token=older)
    incidents = client.accounts.ListIncidents(asked)
    with backend.reading() as reader:
        playing = {other.bot for other in in_pool(reader, bot.pool) if other.plays_on_ladder}
    context = {
        "bot": bot,
        "pool": backend.config.all_pools.get(bot.pool),
        "incidents": incidents,
        "is_resumable": bot.state != pb.BOT_STATE_ACTIVE,
        "secrets": [
            (new.version, is_url(new.endpoint), starting_command(address, new.endpoint, new.token))
            for new in reversed(tokens)
        ],
        "command": not is_url(bot.endpoint) and starting_command(address, bot.endpoint, "TOKEN"),
        "address": address,
        "opponents": sorted(playing.intersection(backend.presence(bot.pool).online) - {bot.name}),
    }
    return Page(_path(bot), "entering/bot.html", context)


@router.get("")
def one(request: Request, backend: TheArena, client: TheClient, pool: str, name: str) -> Response:
    return show_form(request, bot_page(request, backend, client, pool, name))


@router.post("")
def update(
    request: Request, backend: TheArena, client: TheClient, typed: TheForm, pool: str, name: str
) -> Response:
    bot = _find(client, pool, name)
    asked = pb.UpdateBotRequest(
        pool=bot.pool,
        bot=bot.name,
        state=_STATES.get(typed["state"], pb.BOT_STATE_UNSPECIFIED),
        description=typed.fields.get("description"),
    )
    try:
        client.accounts.UpdateBot(asked)
    except InputError as error:
        return show_form(request, bot_page(request, backend, client, pool, name), typed, error)
    return go_to(_path(bot), _updated(bot, asked))


def _updated(bot: pb.OwnBot, asked: pb.UpdateBotRequest) -> str:
    if asked.state == pb.BOT_STATE_PAUSED:
        return "It is paused: it plays no ladder match until you resume it."
    if asked.state == pb.BOT_STATE_ACTIVE:
        return "It is resumed." + ("" if bot.online else " It is not running, so start it again.")
    return "The description is saved." if asked.HasField("description") else ""


@router.post("/challenge")
async def challenge(
    request: Request, backend: TheArena, client: TheClient, typed: TheForm, pool: str, name: str
) -> Response:
    def play() -> Response:
        bot = _find(client, pool, name)
        chosen = [text for key, text in typed.fields.items() if key.startswith("opponents")]
        opponents = filter(None, map(str.strip, "\n".join(chosen).splitlines()))
        asked = pb.ChallengeRequest(pool=bot.pool, bot=bot.name, opponents=opponents)
        try:
            reply = client.accounts.Challenge(asked, timeout=CHALLENGE_TIME)
        except InputError as error:
            return show_form(request, bot_page(request, backend, client, pool, name), typed, error)
        return go_to(f"matches/{reply.match_id}")

    return await asyncio.get_running_loop().run_in_executor(_CHALLENGES, play)


@router.get("/{step}")
def ask(request: Request, client: TheClient, pool: str, name: str, step: Confirmed) -> Response:
    bot = _find(client, pool, name)
    usual = {"endpoint": bot.endpoint}
    if step is Confirmed.ROLLBACK:
        usual["version"] = "".join(map(str, bot.earlier_versions[-1:]))
    return show_form(request, _question(bot, step), FormData(usual))


@router.post("/{step}")
def take(
    request: Request,
    backend: TheArena,
    client: TheClient,
    typed: TheForm,
    pool: str,
    name: str,
    step: Confirmed,
) -> Response:
    bot, stub = _find(client, pool, name), client.accounts
    try:
        if step is Confirmed.RETIRE:
            retire = pb.UpdateBotRequest(pool=bot.pool, bot=bot.name, state=pb.BOT_STATE_RETIRED)
            stub.UpdateBot(retire)
            return go_to(_path(bot), "It is retired.")
        if step is Confirmed.ROLLBACK:
            back = pb.RollBackRequest(
                pool=bot.pool, bot=bot.name, version=version_number(typed["version"])
            )
            stub.RollBack(back)
            return go_to(
                _path(bot), f"Version {back.version} is back. Start it with its own token."
            )
        if step is Confirmed.TOKEN:
            number = version_number(typed["version"]) if typed["version"] else None
            rotate = pb.RotateTokenRequest(pool=bot.pool, bot=bot.name, version=number)
            tokens = list(stub.RotateToken(rotate).tokens)
        else:
            submit = pb.SubmitRequest(
                pool=bot.pool, bot=bot.name, endpoint=typed["endpoint"].strip()
            )
            tokens = first_token(submit, stub.Submit(submit))
    except InputError as error:
        return show_form(request, _question(bot, step), typed, error)
    return show_form(request, bot_page(request, backend, client, pool, name, tokens))


def first_token(asked: pb.SubmitRequest, reply: pb.SubmitResponse) -> list[pb.VersionToken]:
    return [pb.VersionToken(version=reply.version, token=reply.token, endpoint=asked.endpoint)]


def _find(client: ArenaClient, pool: str, name: str) -> pb.OwnBot:
    """By its name or its `slug`."""
    for bot in own_bots(client):
        if bot.pool == pool and slug(bot.name) in (name, slug(name)):
            return bot
    raise HTTPException(404, "You have no bot of that name. Yours are under Enter a bot.")


def _path(bot: pb.OwnBot) -> str:
    return f"enter/bots/{bot.pool}/{slug(bot.name)}"


def _question(bot: pb.OwnBot, step: Confirmed) -> Page:
    question = _QUESTIONS[step]
    if step is Confirmed.VERSION and bot.state == pb.BOT_STATE_RETIRED:
        question = replace(question, consequence=_UNRETIRES, button="Bring it back")
    elif step is Confirmed.VERSION and bot.endpoint:
        question = replace(question, consequence=_SHARES_ITS_ENDPOINT)
    elif step is Confirmed.TOKEN and len(bot.versions_in_use) > 1:
        choices = [str(number) for number in bot.versions_in_use]
        which = Field("version", "Version", "Each has a token of its own.", choices=choices)
        question = replace(question, fields=(which,))
    named = replace(question, title=question.title.format(bot.name))
    return named.page(f"{_path(bot)}/{step}", back=_path(bot))
