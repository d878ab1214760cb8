"""The process of the `arena` command, which `python -m arena.cli` also starts."""

import os
import sys
import threading

_LAST_THREADS = 2.0  # seconds that they have to end by themselves


def start() -> None:
    code: object = 1
    try:
        from arena.cli.main import main  # in here, since Ctrl-C may come during the imports

        main()
    except KeyboardInterrupt:
        code = 130
    except SystemExit as ending:
        code = ending.code
    # Python would wait for ever for a thread that a bot has started.
    deadline = threading.Timer(_LAST_THREADS, _leave_threads_behind, [code])
    deadline.daemon = True
    if threading.active_count() > 1:
        deadline.start()
    raise SystemExit(code)


def _leave_threads_behind(code: object) -> None:
    if any(not t.daemon and t is not threading.main_thread() for t in threading.enumerate()):
        try:
            sys.stdout.flush()
        finally:
            os._exit(code if isinstance(code, int) else int(code is not None))


if __name__ == "__main__":
    start()
