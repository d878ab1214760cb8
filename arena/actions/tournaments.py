"""Steering a tournament: who is in it, whether it plays, and which results stand."""

from typing import Annotated

from typer import Argument, Option

from arena.actions.action import Actions, Done, Label, Reason, ShownReason
from arena.client.arena_client import ArenaClient
from arena.v1 import tournaments_pb2 as pb
from engine.text import listed, quote

ACTIONS = Actions("admin")

Name = Annotated[str, Argument(metavar="NAME", help="The tournament's name.")]
Bot = Annotated[str, Argument(metavar="BOT", help="The bot's name.")]


@ACTIONS.add("Start {name}?", "Start it", "Cup", final=True)
def start(client: ArenaClient, name: Name, reason: Reason = "") -> Done:
    """Start a tournament now.

    Sign-up closes, each entrant's newest version is pinned, and the draw is made.
    """
    return _steer(client, name, pb.STEER_START, reason, "Started")


@ACTIONS.add("Pause {name}?", "Pause it", "Cup")
def pause(client: ArenaClient, name: Name, reason: ShownReason = "") -> Done:
    """Let the open matches finish, and start no more until it is resumed."""
    return _steer(client, name, pb.STEER_PAUSE, reason, "Paused")


@ACTIONS.add("Resume {name}?", "Resume it", "Cup")
def resume(client: ArenaClient, name: Name, reason: Reason = "") -> Done:
    """Go on with a paused tournament, from where it stopped."""
    return _steer(client, name, pb.STEER_RESUME, reason, "Resumed")


@ACTIONS.add("Cancel {name}?", "Cancel the tournament", "Cup", final=True)
def cancel(client: ArenaClient, name: Name, reason: ShownReason = "") -> Done:
    """End a tournament for good.

    Open matches are void and nothing more is played. The results so far stay readable.
    """
    return _steer(client, name, pb.STEER_CANCEL, reason, "Cancelled")


@ACTIONS.add("Sign {bot} up for {name}?", "Sign up", "Cup first", who=("owner",))
def sign_up(client: ArenaClient, name: Name, bot: Bot) -> Done:
    """Enter one of your submitted bots, with your owner's token."""
    reply = client.tournaments.SignUp(pb.SignUpRequest(tournament=name, bot=bot))
    return Done(f"Signed up {quote(bot)}. Have it online at the start.", reply.tournament)


@ACTIONS.add("Admit a bot to {name}", "Admit it", "Cup latecomer")
def admit(
    client: ArenaClient,
    name: Name,
    bot: Annotated[Bot, Label("Bot", "A submitted bot or a house bot of this pool.")],
    reason: Reason = "",
) -> Done:
    """Add a submitted bot, even late if the format allows.

    After the start, only a round robin, a Swiss or a gauntlet can take another bot. A local
    entrant is added by putting it in the tournament's file, and running that again.
    """
    asked = pb.AdmitEntrantRequest(tournament=name, bot=bot, reason=reason)
    return Done(f"Admitted {quote(bot)}.", client.tournaments.AdmitEntrant(asked).tournament)


@ACTIONS.add(
    "Withdraw {bot} from {name}?", "Withdraw it", "Cup careful", who=("admin", "owner"), final=True
)
def withdraw(client: ArenaClient, name: Name, bot: Bot, reason: Reason = "") -> Done:
    """Take an entrant out. While sign-up is open, an owner can withdraw their own bot.

    Its results stand, and it forfeits the rest. After the start it cannot come back.
    """
    asked = pb.WithdrawEntrantRequest(tournament=name, bot=bot, reason=reason)
    return Done(f"Withdrew {quote(bot)}.", client.tournaments.WithdrawEntrant(asked).tournament)


@ACTIONS.add(
    "Play {table} of {name} again?",
    "Play it again",
    'Cup r2-t5 --reason "power cut"',
    final=True,
    assistants=True,
    rebuilds=True,
)
def replay(
    client: ArenaClient,
    name: Name,
    fixture: Annotated[
        str, Argument(metavar="MATCH", help="A key or a match id, from `standings --fixtures`.")
    ],
    reason: ShownReason,
) -> Done:
    """Have a disputed match played again.

    The match is void, and it is played with new deals. In a bracket or in stages, the later matches
    that rest on it are void too, which an assistant is refused. A finished tournament opens again.
    """
    asked = pb.ReplayFixtureRequest(tournament=name, fixture=fixture, reason=reason)
    reply = client.tournaments.ReplayFixture(asked)
    advice = "Local entrants play only under `arena tournament run`."
    if reply.discarded:
        advice = f"So will what rested on it: {listed(reply.discarded, 'and')}. {advice}"
    return Done("The match is void, and will be played again.", reply, advice)


@ACTIONS.add(
    "Play again all that a bot missed?",
    "Play them again",
    'first --reason "it was ill"',
    final=True,
    assistants=True,
    rebuilds=True,
)
def replay_missed(
    client: ArenaClient,
    bot: Annotated[Bot, Label("Bot")],
    reason: ShownReason,
    name: Annotated[
        str,
        Option("--tournament", metavar="NAME", help="Default: all that have not ended."),
        Label("Tournament"),
    ] = "",
    pool: str = "",
) -> Done:
    """Have every match that a bot missed played again.

    Each match that it forfeited by not coming is void, as are any later matches that rest on one.
    Have the bot online, or it misses them again.
    """
    asked = pb.ReplayMissedRequest(bot=bot, tournament=name, pool=pool, reason=reason)
    reply, lines = client.tournaments.ReplayMissed(asked, timeout=None), []
    for each in reply.replays:
        where = f"In {quote(each.tournament)},"
        if each.fixtures:
            lines.append(f"{where} {listed(each.fixtures, 'and')} will be played again.")
        if each.discarded:
            lines.append(f"So will what rested on that: {listed(each.discarded, 'and')}.")
        lines += (f"{where} {key} stands: {why}." for key, why in sorted(each.left.items()))
    where = quote(name) if name else "any tournament that has not ended"
    return Done("\n".join(lines) or f"{quote(bot)} has forfeited no match in {where}.", reply)


def _steer(
    client: ArenaClient, name: str, steer: pb.Steer.ValueType, reason: str, verb: str
) -> Done:
    asked = pb.SteerTournamentRequest(tournament=name, steer=steer, reason=reason)
    steered = client.tournaments.SteerTournament(asked).tournament
    return Done(f"{verb} {quote(steered.name)}.", steered)
