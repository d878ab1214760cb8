"""`challenge` and `matches`: a bot's play against others in an arena."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

from typer import Argument, Exit, Option

from arena.actions.bots import Name
from arena.cli.support.interrupts import INTERRUPTED
from arena.cli.support.option_groups import AnyPool, Anywhere, Commands, OnServer
from arena.cli.support.options import Json
from arena.cli.support.output import local_time, print_json, print_table, print_untrusted, say
from arena.client.downloads import download_match, list_matches
from arena.competition.leads import leads
from arena.competition.names import name_key
from arena.v1.accounts_pb2 import ChallengeRequest, ChallengeResponse
from arena.v1.rankings_pb2 import ListedMatch
from engine.text import counted, listed, ordinal, printable, quote

app = Commands()

_LINE_LIMIT = 1000


@app.command(epilog="Example: arena challenge first counter --matches 10")
def challenge(
    name: Name,
    opponents: Annotated[
        list[str] | None, Argument(metavar="[OPPONENT]...", help="Bots of the same pool.")
    ] = None,
    matches: Annotated[
        int | None,
        Option(metavar="N", min=1, max=1000, help="Play this many, and sum them up. Default: 1."),
    ] = None,
    *,
    pool: AnyPool,
    target: OnServer,
    as_json: Json = False,
) -> None:
    """Play unrated matches against bots that are online. House bots fill the other seats."""
    request = ChallengeRequest(pool=pool, bot=name, opponents=opponents)
    played: list[ChallengeResponse] = []
    with target.connect("owner") as client:
        say("Waiting for the match. Ctrl-C calls it off.")
        try:
            while len(played) < (matches or 1):
                played.append(reply := client.accounts.Challenge(request, timeout=None))
                if matches:
                    own = reply.scores[0]
                    result = f"{ordinal(own.place)} with {own.points:g} points"
                    line = f"{len(played)}. Match {reply.match_id}: {result}. {reply.replay_url}"
                    (say if as_json else print)(printable(line.rstrip(), _LINE_LIMIT))
        except KeyboardInterrupt:
            raise Exit(INTERRUPTED) from None
        finally:
            if played and matches:
                if len(played) < matches:
                    say(f"It stopped after {len(played):,} of {counted(matches, 'match')}.")
                _print_series(played, as_json)
    if not matches:
        _print_one(played[0], as_json)


@app.command(epilog="Example: arena matches first --records > matches.jsonl")
def matches(
    name: Name,
    limit: Annotated[int, Option(metavar="N", min=1, max=10_000, help="The newest N.")] = 20,
    records: Annotated[
        bool, Option("--records", help="Download them: print each as a line of JSON, oldest first.")
    ] = False,
    *,
    pool: AnyPool,
    target: Anywhere,
    as_json: Json = False,
) -> None:
    """List a bot's matches, newest first. For another owner's bot, give --game or --pool."""
    with target.connect() as client:
        listing = list_matches(client, pool, name)
        found, more = list(islice(listing, limit)), next(listing, None)
        if records:
            for match in reversed(found):
                print_json(download_match(client, match.id))
        elif as_json:
            print_json(found)
        elif found:
            print_untrusted(*(_line(match, name) for match in found))
        else:
            print(f"{quote(name)} has played no match yet.")
    if more:
        say(f"There are more than {limit:,}; --limit sets how many are taken.")


def _line(match: ListedMatch, name: str) -> str:
    own = next((e for e in match.entrants if name_key(e.bot) == name_key(name)), None)
    if match.HasField("void_reason") or own is None:
        result = match.void_reason and f"void: {match.void_reason}"
    else:
        others = listed([entrant.bot for entrant in match.entrants if entrant is not own], "and")
        how = f"{ordinal(own.place)} with {own.points:g}"
        result = f"version {own.version} was {how}, against {others}"
    parts = local_time(match.finished_at), match.id, match.purpose, result, match.replay_url
    return "  ".join(filter(None, parts))


def _json(reply: ChallengeResponse) -> dict[str, Any]:
    return {"id": reply.match_id, "entrants": [*reply.scores], "replay_url": reply.replay_url}


def _print_one(reply: ChallengeResponse, as_json: bool) -> None:
    if as_json:
        print_json(_json(reply))
        return
    scores = sorted(reply.scores, key=lambda score: score.place)
    print_table(
        f"Match {reply.match_id}, unrated",
        (">Place", "Bot", ">Points", ">Forfeits"),
        [(score.place, score.bot, f"{score.points:g}", score.forfeits) for score in scores],
    )
    if reply.replay_url:
        print_untrusted(f"Replay: {reply.replay_url}")


def _print_series(played: Sequence[ChallengeResponse], as_json: bool) -> None:
    bot = played[0].scores[0].bot
    found = leads(bot, [{score.bot: score.points for score in one.scores} for one in played])
    if as_json:
        print_json({"matches": [*map(_json, played)], "leads": found})
        return
    rows = []
    for one in found:
        interval, verdict = "", "too few matches to tell"
        if one.low is not None and one.high is not None:
            interval = f"{one.low:+.1f} to {one.high:+.1f}"
            verdict = "ahead" if one.low > 0 else "behind" if one.high < 0 else verdict
        rows.append((one.other, one.matches, f"{one.lead:+.1f}", interval, verdict))
    print()
    headings = "Over", ">Matches", ">Lead", ">95% interval", "It is"
    print_table(f"The lead of {bot}, in points a match", headings, rows)
