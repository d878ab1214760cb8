"""Each thing that an organiser can do with one form: what is asked first, and the call it makes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response

from arena.client.arena_client import ArenaClient
from arena.protocol.errors import Refusal
from arena.v1 import admin_pb2 as admin
from arena.v1 import rating_admin_pb2 as ratings
from arena.v1 import tournaments_pb2 as events
from arena.web.acting import TheClient
from arena.web.forms import Field, FormData, Question, TheForm, go_to, show_form
from arena.web.site import Page
from arena.web.tournaments.overview import path_of
from engine import InputError
from engine.text import printable, quote

router = APIRouter(prefix="/acts/{name}")

_LOGGED = Field("reason", "Reason", "It goes in the log.")
_SHOWN = Field("reason", "Reason", "It goes in the log, and spectators see it.")
_NEEDED = replace(_SHOWN, required=True)


@dataclass(frozen=True)
class ActForm:
    question: Question
    """Its title names the fields that say what it is done to, as in `{owner}`."""
    do: Callable[[ArenaClient, FormData], Page | None]
    """It returns a page only if it has something to show once."""
    home: Callable[[FormData], str]
    done: str = ""
    """What the next page says. It names fields as the title does."""

    def page(self, name: str, typed: FormData) -> Page:
        question = replace(self.question, title=_filled(self.question.title, typed))
        return question.page(f"organise/acts/{name}", back=self.home(typed))


def _filled(text: str, typed: FormData) -> str:
    shown = {key: printable(value, 100) for key, value in typed.fields.items()}
    return text.format_map(FormData({"table": "this table", **shown}))


def _steer(steer: events.Steer.ValueType, client: ArenaClient, t: FormData) -> None:
    asked = events.SteerTournamentRequest(
        tournament=t["tournament"], steer=steer, reason=t["reason"]
    )
    client.tournaments.SteerTournament(asked)


def _admit(client: ArenaClient, t: FormData) -> None:
    asked = events.AdmitEntrantRequest(tournament=t["tournament"], bot=t["bot"], reason=t["reason"])
    client.tournaments.AdmitEntrant(asked)


def _withdraw(client: ArenaClient, t: FormData) -> None:
    asked = events.WithdrawEntrantRequest(
        tournament=t["tournament"], bot=t["bot"], reason=t["reason"]
    )
    client.tournaments.WithdrawEntrant(asked)


def _replay(client: ArenaClient, t: FormData) -> None:
    asked = events.ReplayFixtureRequest(
        tournament=t["tournament"], fixture=t["fixture"], reason=t["reason"]
    )
    try:
        client.tournaments.ReplayFixture(asked)
    except Refusal as refusal:
        if quote(t["fixture"]) not in refusal.message:
            raise
        why = "that table has no result; it may already be waiting to be played again"
        raise Refusal(refusal.reason, why) from None


def _ban(banned: bool, client: ArenaClient, t: FormData) -> None:
    asked = admin.SetBanRequest(owner=t["owner"], banned=banned, reason=t["reason"])
    client.admin.SetBan(asked)


def _reset_token(client: ArenaClient, t: FormData) -> Page:
    asked = admin.ResetTokenRequest(owner=t["owner"], reason=t["reason"])
    context = {"owner": t["owner"], "token": client.admin.ResetToken(asked).token}
    return Page(_owners(t), "organising/token.html", context)


def _ladder(paused: bool, client: ArenaClient, t: FormData) -> None:
    client.admin.SetLadder(admin.SetLadderRequest(paused=paused, reason=t["reason"]))


def _void(client: ArenaClient, t: FormData) -> None:
    asked = ratings.VoidMatchRequest(match_id=_match_id(t["match"]), reason=t["reason"])
    client.rating_admin.VoidMatch(asked)


def _match_id(typed: str) -> str:
    """An id, or the one in a link to a match or a live table."""
    link = re.search(r"/(?:matches|live)/([^/?#\s]+)", typed)
    return link[1] if link else typed.strip()


def _close_season(client: ArenaClient, t: FormData) -> None:
    asked = ratings.CloseSeasonRequest(pool=t["pool"], name=t["season"].strip())
    client.rating_admin.CloseSeason(asked)


def _tournament(typed: FormData) -> str:
    return f"organise/{path_of(typed['tournament'])}"


def _owners(typed: FormData) -> str:
    return "organise/owners"


def _desk(typed: FormData) -> str:
    return "organise"


ACTS = {
    "start": ActForm(
        Question(
            "Start {tournament}?",
            "Sign-up closes, each entrant's newest version is pinned, and the draw is made.",
            "Start it",
            final=True,
        ),
        partial(_steer, events.STEER_START),
        _tournament,
        "{tournament} has started.",
    ),
    "pause": ActForm(
        Question(
            "Pause {tournament}?",
            "Open matches finish, and no more start until you resume it.",
            "Pause it",
            (_SHOWN,),
        ),
        partial(_steer, events.STEER_PAUSE),
        _tournament,
        "{tournament} is paused.",
    ),
    "resume": ActForm(
        Question("Resume {tournament}?", "It goes on from where it stopped.", "Resume it"),
        partial(_steer, events.STEER_RESUME),
        _tournament,
        "{tournament} goes on.",
    ),
    "cancel": ActForm(
        Question(
            "Cancel {tournament}?",
            "Open matches are void and nothing more is played. The results so far stay readable.",
            "Cancel the tournament",
            (_SHOWN,),
            final=True,
        ),
        partial(_steer, events.STEER_CANCEL),
        _tournament,
        "{tournament} is cancelled.",
    ),
    "admit": ActForm(
        Question(
            "Admit a bot to {tournament}",
            "After the start, only a round robin, a Swiss or a gauntlet can take another bot.",
            "Admit it",
            (Field("bot", "Bot", "A submitted bot or a house bot of this pool.", True), _LOGGED),
        ),
        _admit,
        _tournament,
        "{bot} is admitted.",
    ),
    "withdraw": ActForm(
        Question(
            "Withdraw {bot} from {tournament}?",
            "Its results stand, and it forfeits the rest. After the start it cannot come back.",
            "Withdraw it",
            (_LOGGED,),
            final=True,
        ),
        _withdraw,
        _tournament,
        "{bot} is withdrawn.",
    ),
    "replay": ActForm(
        Question(
            "Play {table} of {tournament} again?",
            "Its match is void, and it is played with new cards. In a bracket or in stages, the"
            " later matches that rest on it are void too. A finished tournament opens again.",
            "Play it again",
            (_NEEDED,),
            final=True,
        ),
        _replay,
        _tournament,
        "The match is void, and will be played again.",
    ),
    "ban": ActForm(
        Question(
            "Ban {owner}?",
            "Their bots are disconnected and leave the leaderboard. The results stay, and you can"
            " lift the ban.",
            "Ban",
            (_LOGGED,),
        ),
        partial(_ban, True),
        _owners,
        "{owner} is banned.",
    ),
    "unban": ActForm(
        Question(
            "Lift the ban on {owner}?",
            "They come back with the same tokens, bots and ratings.",
            "Lift the ban",
            (_LOGGED,),
        ),
        partial(_ban, False),
        _owners,
        "The ban on {owner} is lifted.",
    ),
    "reset-token": ActForm(
        Question(
            "Reset the token of {owner}?",
            "The old one stops working at once, and you are shown the new one. Their bots play on.",
            "Reset it",
            (_LOGGED,),
            final=True,
        ),
        _reset_token,
        _owners,
    ),
    "pause-ladder": ActForm(
        Question(
            "Pause the ladder?",
            "No ladder match starts in any pool, even after a restart. Open matches, trials and"
            " tournaments go on.",
            "Pause it",
            (_LOGGED,),
        ),
        partial(_ladder, True),
        _desk,
        "The ladder is paused.",
    ),
    "resume-ladder": ActForm(
        Question("Resume the ladder?", "Ladder matches start again in every pool.", "Resume it"),
        partial(_ladder, False),
        _desk,
        "The ladder is on.",
    ),
    "void": ActForm(
        Question(
            "Void a match?",
            "It leaves the ratings and the head-to-head records, and its deals are kept. A"
            " tournament's standings change only if you have the table played again.",
            "Void it",
            (Field("match", "Match", "A link to its page, or its id.", True), _NEEDED),
            final=True,
        ),
        _void,
        _desk,
        "The match is void.",
    ),
    "close-season": ActForm(
        Question(
            "Close the season of {pool}?",
            "The leaderboard is kept as it stands, and every bot starts again as if new.",
            "Close the season",
            (Field("season", "Name of the season", "If empty, it is numbered."),),
            final=True,
        ),
        _close_season,
        _desk,
        "The season of {pool} is closed.",
    ),
}


@router.get("")
def ask(request: Request, typed: TheForm, name: str) -> Response:
    return show_form(request, _act(name).page(name, typed), typed)


@router.post("")
def carry_out(request: Request, client: TheClient, typed: TheForm, name: str) -> Response:
    act = _act(name)
    try:
        page = act.do(client, typed)
    except InputError as error:
        return show_form(request, act.page(name, typed), typed, error)
    return show_form(request, page) if page else go_to(act.home(typed), _filled(act.done, typed))


def _act(name: str) -> ActForm:
    if name not in ACTS:
        raise HTTPException(404)
    return ACTS[name]
