"""The matches that a command is given: from a file, or from an arena."""

from collections import deque
from collections.abc import Iterator
from itertools import islice, starmap
from pathlib import Path

from arena.client.target import Target
from arena.competition.names import name_key
from arena.files.json_values import read_values
from arena.files.text import explained, source_name
from arena.records.match_json import ClaimedMatch
from arena.records.verify import mismatches
from arena.referee.results import MatchRecord
from engine import InputError
from engine.text import printable, quote


def stored_matches(
    file: Path | None,
    target: Target,
    entrant: str,
    match_id: str | None,
    count: int = 1,
    pool: str = "",
) -> list[MatchRecord]:
    """The match with that id, or else the entrant's last `count`, oldest first. All verify."""
    if file and (target.server or target.data):
        raise InputError(f"give a FILE or {'--server' if target.server else '--data'}, not both")
    if file:
        return [*starmap(_verified, _from_file(file, entrant, match_id, count))]
    return [*starmap(_verified, _from_arena(target, entrant, match_id, count, pool))]


def values_to_replay(file_or_id: Path, target: Target) -> Iterator[tuple[str, object]]:
    """What `read_values` gives. A name that is no file and has no suffix is a match's id."""
    word, in_arena = str(file_or_id), target.server or target.data
    if word.isascii() and word.isalnum() and (in_arena or not file_or_id.exists()):
        with explained("" if in_arena else f"there is no file {quote(word)}, and as a match id"):
            return iter(_from_arena(target, "", word, 1, ""))
    if in_arena:
        raise InputError(
            f"{quote(word)} is not a match id; for a file, leave out --server and --data"
        )
    return read_values(file_or_id)


def _from_file(file: Path, name: str, match_id: str | None, count: int) -> list[tuple[str, object]]:
    found, last = deque[tuple[str, object]](maxlen=count), None
    for where, value in read_values(file):
        with explained(where):
            claimed = ClaimedMatch.read(value)
        if match_id in (None, claimed.id):
            last = where, value
            if claimed.deals and name_key(name) in (name_key(e.bot) for e in claimed.entrants):
                found.append(last)
    if not last:
        wanted = "" if match_id is None else f" {quote(match_id)}"
        raise InputError(f"{source_name(file)}: there is no match{wanted} in it")
    # With none that fits, the last is taken, so that the refusal names its entrants.
    return list(found) or [last]


def _from_arena(
    target: Target, name: str, match_id: str | None, count: int, pool: str
) -> list[tuple[str, object]]:
    from arena.client.downloads import download_match, list_matches  # gRPC is slow to import

    with target.connect() as client:
        if match_id:
            ids = [match_id]
        else:
            finished = (m.id for m in list_matches(client, pool, name) if not m.void_reason)
            if not (ids := list(islice(finished, count))):
                raise InputError(f"{quote(name)} has finished no match yet")
        return [(f"match {quote(id)}", download_match(client, id)) for id in reversed(ids)]


def _verified(where: str, data: object) -> MatchRecord:
    with explained(where):
        if wrong := mismatches(data):
            raise InputError(f"the match does not verify: {printable(wrong[0])}")
        return ClaimedMatch.read(data).record()
