"""The site's replay, for records on this machine."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arena.web.replay.pages import MoveMark


def open_viewer(records: Sequence[object], marks: Sequence["MoveMark"] = ()) -> None:
    """Serve them until Ctrl-C. At a terminal, also open a browser."""
    import threading
    import webbrowser

    from arena.web.local import serve_records

    def ready(url: str) -> None:
        print(f"The viewer is at {url} until you press Ctrl-C.", flush=True)
        if sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve_records(records, ready, marks=marks)
