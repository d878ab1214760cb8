"""The container sandbox, on real Podman. It has its own settings and storage, and pulls nothing."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from arena.processes import containers
from arena.processes.packages import base_python
from arena.processes.programs import MachineFault
from arena.processes.sandbox import MB, Isolation, Sandbox, SandboxLimits
from arena.sandboxed.languages import fit_for
from arena.sandboxed.launch import Launch
from tests.marking.playing import played
from tests.programs import need

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("podman")]

IMAGE = "localhost/card-arena-test"
PODMAN = Sandbox(Isolation.PODMAN, image=IMAGE)
CONTAINERS_CONF = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=256:256"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "{top}/tmp"
[network]
network_config_dir = "{top}/networks"
"""
STORAGE_CONF = """
[storage]
driver = "overlay"
graphroot = "{top}/images"
rootless_storage_path = "{top}/images"
runroot = "{top}/run"
[storage.options.overlay]
skip_mount_home = "true"
"""
FIRST_IN_C = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        puts(strtok(strstr(line, "\"legal\": [") + 11, "\""));
        fflush(stdout);
    }
}
"""


def write_image(path):
    """This machine's Python with its standard library, `sh`, `cp` and `tar`. /lib leads to /usr."""
    library = Path(sysconfig.get_path("stdlib"))
    programs = {f"usr/bin/{name}": shutil.which(name) for name in ("sh", "cp", "tar")}
    loaded = [base_python(), *programs.values(), *library.glob("lib-dynload/*.so")]
    needs = subprocess.run(["ldd", *loaded], capture_output=True, text=True).stdout
    files = {*re.findall(r"(/\S+) \(0x", needs), str(base_python())}
    left_out = re.compile(r"/(test|idlelib|\w+-packages|config-[^/]*)$|\.opt-\d\.pyc$")
    with tarfile.open(path, "w", dereference=True) as image:
        for file in map(Path, files):
            image.add(file, file.parent.resolve() / file.name)
        for name, file in programs.items():
            image.add(file, name)
        image.add(library, filter=lambda member: None if left_out.search(member.name) else member)
        links = {name: f"usr/{name}" for name in ("bin", "lib", "lib64")}
        if base_python().parent != Path("/usr/local/bin"):
            links["usr/local/bin/python3"] = str(base_python())
        for name, target in links.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            image.addfile(link)


@pytest.fixture(scope="module")
def podman():
    """Only Podman is on the path, so it is the sandbox that a command finds."""
    need(sys.platform == "linux" and shutil.which("podman"), "install podman and runc")
    # Not under pytest's folder: the path of Podman's sockets must be short.
    with TemporaryDirectory(prefix="podman") as top, pytest.MonkeyPatch.context() as patch:
        for name, text in {
            "CONTAINERS_CONF": CONTAINERS_CONF,
            "CONTAINERS_STORAGE_CONF": STORAGE_CONF,
            "CONTAINERS_REGISTRIES_CONF": "unqualified-search-registries = []",
        }.items():
            Path(top, name).write_text(text.format(top=top))
            patch.setenv(name, f"{top}/{name}")
        write_image(f"{top}/image.tar")
        imported = ["podman", "import", "-q", "--change", "ENV PATH=/usr/local/bin:/usr/bin"]
        subprocess.run([*imported, f"{top}/image.tar", IMAGE], check=True)
        Path(top, "bin").mkdir()
        Path(top, "bin/podman").symlink_to(shutil.which("podman"))
        patch.setenv("PATH", f"{top}/bin")
        yield
        left = subprocess.check_output(["podman", "ps", "--quiet"])
        subprocess.run(["podman", "rm", "--all", "--force"], check=True)
        subprocess.run(["podman", "rmi", "--all", "--force"], check=True)
        assert left == b""


def test_python_javascript_and_c_get_the_same_mark_for_the_same_moves(shell, bot):
    """Node.js and the compiler come from an allowed folder."""
    need(Path("/usr/bin/node").exists() and Path("/usr/bin/gcc").exists(), "install nodejs and gcc")
    shell.write("in/python/bot.py", bot())
    shell.write("in/node/bot.mjs", "export const move = (turn) => turn.legal[0]")
    shell.write("in/c/bot.c", FIRST_IN_C)
    shell.write("in/c/bot.toml", 'build = "gcc -o bot bot.c"\nrun = "./bot"')
    words = ["mark", "in", "--game", "handmaiden", "--out", "marks", "--players", 2, "--deals", 2]
    words += ["--baseline", "low", "--opponent", "random", "--move-time", 30, "--image", IMAGE]
    refusal = shell.refused(*words)
    assert re.search(r"gcc is needed, but does not work in the image.*--image", refusal)

    allowed = ["--allow", "/usr", "--allow", base_python().parent]
    marks = json.loads(shell.run(*words, *allowed, "--json").stdout)["marks"]
    assert [(mark["problem"], mark["forfeited_deals"]) for mark in marks] == [(None, 0)] * 3
    assert len({mark["score"] for mark in marks}) == 1


def test_it_sees_its_own_files_and_allowed_programs_but_no_proxy(tmp_path, bot, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://teacher:secret@proxy.invalid")
    (tools := tmp_path / "tools").mkdir()
    (tools / "greet").write_text("#!/bin/sh\necho hello")
    (tools / "greet").chmod(0o755)
    (marker := tmp_path / "classmate.py").touch()
    code = f"""import getpass, defusedxml, os, socket
os.system("greet"); open("note", "w"); getpass.getuser()
print("secret" in str(os.environ), os.path.exists({str(marker)!r}), socket.if_nameindex())
"""
    sandbox = replace(PODMAN, allowed=(str(tools), "defusedxml"))
    incidents, output, _ = played(tmp_path / "ada", {"bot.py": code + bot()}, sandbox=sandbox)
    assert (incidents, output.log) == ("", "hello\nFalse False [(1, 'lo')]\n")


def test_a_compiled_package_must_be_in_the_image(tmp_path):
    with pytest.raises(MachineFault, match=r"No module named 'numpy'.*--image"):
        fit_for(replace(PODMAN, allowed=("numpy",)), tmp_path, Launch("bot.py"))


@pytest.mark.parametrize(
    ("line", "seconds", "cause"),
    [("b'x' * (200 << 20)", 30, "more than 64 MB of memory"), ("time.sleep(60)", 1, "not moved")],
    ids=["memory", "time"],
)
def test_a_hog_forfeits_with_its_true_cause(tmp_path, bot, line, seconds, cause):
    sandbox = replace(PODMAN, limits=SandboxLimits(memory=64 * MB, disk=2 * MB))
    files = {"bot.py": bot(line)}
    assert cause in played(tmp_path / "ada", files, sandbox=sandbox, seconds=seconds)[0]


def test_it_plays_where_podman_may_not_limit_cores(tmp_path, bot, monkeypatch):
    (refusing := tmp_path / "podman").write_text(
        f'#!/bin/sh\ncase "$*" in *--cpus*) exit 126;; esac\nexec {shutil.which("podman")} "$@"'
    )
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    containers._one_core.cache_clear()
    assert played(tmp_path / "ada", {"bot.py": bot()}, sandbox=PODMAN)[0] == ""


def test_time_spent_waiting_for_a_core_is_not_charged(tmp_path, bot):
    """The move takes two seconds, but the bot has only a sixth of a core."""
    pin = f"os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    rival = [sys.executable, "-c", f"import os, time; {pin}\nwhile time.process_time() < 4: pass"]
    wait = ("self.until = self.until or time.time() + 2", "while time.time() < self.until: pass")
    files = {"bot.py": bot(*wait, start=f"{pin}; self.until = None")}
    fit_for(PODMAN, tmp_path, Launch("bot.py"))
    rivals = [subprocess.Popen(rival, start_new_session=True) for _ in range(5)]
    try:
        assert played(tmp_path / "ada", files, sandbox=PODMAN, seconds=1.4)[0] == ""
    finally:
        for process in rivals:
            process.kill()
            process.wait()
