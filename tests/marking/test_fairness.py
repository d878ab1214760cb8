"""What a bot can take from others. Every hog here stops by itself."""

import os
import signal
import time
from contextlib import closing, suppress

import pytest

from arena.processes.cgroups import MemoryGroup
from arena.processes.confined import CappedLog, Confined
from arena.processes.programs import MachineFault
from arena.processes.sandbox import MB, Isolation, Sandbox
from arena.sandboxed.languages import fit_for
from arena.sandboxed.launch import Launch
from tests.marking.playing import SMALL, USUAL, played

STATE, NICENESS = 0, 16  # fields of /proc/PID/stat, after the name
PRELUDE = """
import os, sys, time
def spin():
    end = time.monotonic() + 30
    while time.monotonic() < end:
        pass
    os._exit(0)
def spinners(count):
    for _ in range(count):
        if not os.fork():
            os.setsid()
            spin()
"""


def program(folder, text):
    words = [USUAL.python, "-c", PRELUDE + text]
    return closing(Confined(USUAL, words, folder, ".", CappedLog()))


def turn(running):
    running.start_clock(30)
    running.write(b"go\n")
    answer = running.next_line()
    running.stop_clock()
    return answer


def until(condition):
    end = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def stat(running, field):
    """For each of its processes. One that helped it to start may have gone since the last tick."""
    return [row[field].decode() for row in running._meter._rows().values()]


def test_it_is_stopped_between_its_turns_and_goes_on_in_them(folder):
    text = "spinners(2)\nfor n, _ in enumerate(sys.stdin): print(n)"
    with program(folder, text) as running:
        for number in range(3):
            assert turn(running) == b"%d" % number
            until(lambda: (states := stat(running, STATE)).count("T") >= 3 and "R" not in states)
        assert not running.stopped_for


@pytest.mark.long
def test_one_that_wakes_itself_out_of_turn_is_ended(folder):
    """The test sends the signal, as a timer of its own could."""

    def wake():
        for group in running._meter.groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGCONT)
        return running.stopped_for

    with program(folder, "print(input())\nspin()") as running:
        assert turn(running) == b"go"
        until(wake)
        assert "out of turn" in running.stopped_for


def test_many_busy_processes_give_way_to_others(folder):
    least = min(19, os.nice(0) + 6)
    with program(folder, "spinners(6)\ninput()") as running:
        running.start_clock(30)
        until(lambda: sum(int(nice) >= least for nice in stat(running, NICENESS)) >= 6)


def test_it_cannot_put_itself_at_the_back_of_the_queue(folder):
    text = "os.nice(9); os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))\n"
    with program(folder, f"{text}input(); print(os.nice(0), os.sched_getscheduler(0))") as running:
        assert turn(running) == b"%d %d" % (os.nice(0), os.sched_getscheduler(0))


def test_a_bot_with_a_busy_thread_and_a_pool_still_hears_and_plays(folder, bot):
    start = (
        "import multiprocessing, threading; self.pool = multiprocessing.Pool(2);"
        " threading.Thread(target=lambda: [sum(range(999)) for _ in range(10**6)]).start()"
    )
    text = bot("assert self.pool.map(abs, [-1]) == [1]", start=start)
    text += "    def on_deal_end(self, result):\n        print('heard')\n"
    incidents, output, _ = played(folder, {"bot.py": text}, deals=2)
    assert (incidents, output.log.count("heard")) == ("", 2)


def test_the_kernel_holds_memory_that_no_process_shows(folder, bot):
    if not (trial := MemoryGroup.make(f"card-arena-test-{os.getpid()}", MB)):
        pytest.skip("no cgroup may be made here")
    trial.remove()
    hog = (
        "import mmap; kept = mmap.mmap(-1, 200 << 20)",
        "for at in range(0, len(kept), 1 << 20):",
        "    kept.write(bytes(1 << 20)); kept.madvise(mmap.MADV_DONTNEED, at, 1 << 20)",
    )
    assert "more than 64 MB of memory" in played(folder, {"bot.py": bot(*hog)}, sandbox=SMALL)[0]


def test_its_cgroup_goes_with_it(folder):
    with program(folder, "spinners(2)\nprint(input())\ninput()") as running:
        if not running._cgroup:
            pytest.skip("no cgroup may be made here")
        turn(running)
        assert len((running._cgroup.folder / "cgroup.procs").read_text().split()) >= 3
    assert not running._cgroup.folder.exists()


def test_a_flood_of_blank_lines_is_not_read_to_its_end(folder):
    launch = Launch(command="read line; yes '' | head -n 50000; read line")
    assert "over 1,000 lines" in played(folder, {}, launch)[0]


@pytest.mark.parametrize("whom", ["-1", "0"])
def test_killing_all_that_it_can_reach_is_its_own_loss(folder, bot, whom):
    shut_in = "assert os.uname().nodename == 'sandbox' and os.getpid() < 10"
    text = bot(shut_in, "os.fork() or time.sleep(5)", f"os.kill({whom}, 9)", "os.abort()")
    incidents, output, _ = played(folder, {"bot.py": text}, deals=2)
    assert incidents.count("it ended with exit code") == 2
    assert not output.tracebacks


@pytest.mark.parametrize(
    ("tool", "build", "own", "named"),
    [
        ("g++", "g++ -I. *.cpp", "nlohmann/json.hpp", "nlohmann-json3-dev"),
        ("jar", "javac -cp gson.jar:/usr/share/java/gson.jar *.java", "gson.jar", "Gson"),
    ],
)
def test_a_starters_missing_library_is_the_machines_fault(folder, tool, build, own, named):
    (tools := folder.parent / "tools").mkdir()
    for name in (tool, "javac"):  # they work, but find no library
        (tools / name).write_text('#!/bin/sh\ncase "$*" in *-version) ;; *) exit 1;; esac')
        (tools / name).chmod(0o755)
    (folder / "bot.cpp").write_text("#include <nlohmann/json.hpp>\n")
    asked = Sandbox(Isolation.BUBBLEWRAP, allowed=(str(tools),)), folder, Launch(command="./bot")
    with pytest.raises(MachineFault, match=named):
        fit_for(*asked, build)
    (folder / own).parent.mkdir(exist_ok=True)
    (folder / own).touch()
    assert fit_for(*asked, build)
