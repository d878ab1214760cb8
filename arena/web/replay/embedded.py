"""A replay in one piece of HTML that needs no server: a notebook's cell, or a feedback page.

It is the site's own viewer, and holds its scripts, styles and deals.
"""

import gzip
import re
from base64 import b64encode
from collections.abc import Mapping

from arena.records.match_json import to_json
from arena.referee.results import MatchRecord
from arena.web.replay.pages import MatchReplay, compact
from arena.web.site import STATIC, TEMPLATES, Page, Site

MOST_DEALS = 24
"""Each adds to the size of the saved notebook."""
_STYLES = ("site.css", "parts.css", "table.css", "board.css", "replay.css")
_IMPORT = re.compile(r'(?<=from ")\./([\w-]+\.js)(?=")')


def embedded_replay(match: MatchRecord) -> str:
    replay = MatchReplay("match", to_json(match))
    replay.deal_count = min(replay.deal_count, MOST_DEALS)
    frame = standalone_page("embedded/frame.html", replay, {})
    cell = TEMPLATES.get_template("embedded/cell.html")
    return cell.render(replay=replay, match=match, frame=frame)


def standalone_page(
    template: str, replay: MatchReplay | None, context: Mapping[str, object]
) -> str:
    """A template that extends embedded/page.html."""
    every = replay.files() if replay else ()
    files = {f"/{path}": text for path, text in every if "/deals/" in path}
    viewer = {
        "replay": replay,
        "styles": [_data_url("text/css", (STATIC / name).read_text("utf-8")) for name in _STYLES],
        "modules": _modules("embedded.js") | _modules("replay.js"),
        "files": b64encode(gzip.compress(compact(files).encode(), mtime=0)).decode(),
    }
    page = Page(replay.path if replay else "", template, {**context, **viewer})
    return Site(has_contest=False).render(page)


def _modules(name: str) -> dict[str, str]:
    """A script and all that it imports, for an import map. A data URL has no neighbours."""
    text = (STATIC / name).read_text("utf-8")
    found = {name: _data_url("text/javascript", _IMPORT.sub(r"\1", text))}
    for imported in _IMPORT.findall(text):
        found |= _modules(imported)
    return found


def _data_url(kind: str, text: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{b64encode(text.encode()).decode()}"
