"""The process of the `arena` command, which `python -m arena.cli` also starts."""

import atexit
import os
import signal
import sys
import threading
from typing import NoReturn

_LAST_THREADS = 2.0  # seconds that they have to end by themselves


def start() -> None:
    """Run the command, and end however a bot has left its threads."""
    code = 1
    # A shell script starts its background jobs deaf to SIGINT. Every command still ends on one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Python's own shutdown aborts if a thread is inside `input` or `print`. This runs last.
    atexit.register(lambda: _other_threads() and _exit_now(code))
    try:
        from arena.cli.main import main  # in here, since Ctrl-C may come during the imports

        main()
    except KeyboardInterrupt:
        code = 130
    except SystemExit as ending:
        if isinstance(ending.code, str):
            raise
        code = ending.code or 0

    def stop_waiting() -> None:
        if any(not thread.daemon for thread in _other_threads()):
            _exit_now(code)

    if _other_threads():  # Python would wait for ever for one that is not a daemon
        deadline = threading.Timer(_LAST_THREADS, stop_waiting)
        deadline.daemon = True
        deadline.start()
    sys.exit(code)


def _other_threads() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread is not threading.main_thread()]


def _exit_now(code: int) -> NoReturn:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except (OSError, ValueError):
        code = code or 1
    os._exit(code)


if __name__ == "__main__":
    start()
