"""What is found in a delivery, before any of its code runs."""

import io
import json
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest

from arena.files.archives import Allowance, Packed, unpack
from arena.marking.intake.admitting import Wishes
from arena.marking.intake.unpacking import unpack_hand_in
from engine import InputError

SCRIPT = "require('readline').createInterface({input: process.stdin})"


def test_moodle_keeps_two_students_of_one_name_apart(look, bot, zipped):
    inner = zipped({"work/bot.py": bot(), "__MACOSX/work/._bot.py": "x", "work/test_a.py": bot()})
    assert look(
        {
            "Ann Lee_1_assignsubmission_file/my bot (1).py": bot(),
            "Ann Lee_2_assignsubmission_file_/final.zip": inner,
            "Zoë_3_assignsubmission_file_bot.js": SCRIPT,
            "__MACOSX/._x": "",
        }
    ) == [("Ann Lee", "1", "my bot (1).py:B"), ("Ann Lee", "2", "bot.py:B"), ("Zoë", "3", "bot.js")]


@pytest.mark.parametrize(
    ("rival", "own"),
    [
        ("ann_1_70_bot.py", "eve_2_71_ann_1_assignsubmission_file_x.py"),
        ("ann_1_70_bot.py", "eve_2_71_ann_attempt_2030-03-01-10-00-00_x.py"),
        ("ann_1_70_bot.py", "eve_2_71_ann_1_assignsubmission_file_\\x.py"),
        ("ann_1_assignsubmission_file_bot.py", "eve_2_assignsubmission_file_ann_1_70_x.py"),
        (
            "ann_1_assignsubmission_file_bot.py",
            "eve_2_assignsubmission_file_ann_1_assignsubmission_file_x.py",
        ),
    ],
)
def test_no_name_that_a_student_gives_a_file_puts_it_in_a_rivals_hand_in(look, bot, rival, own):
    ann, eve = look({rival: bot(), own: bot()})
    assert ann == ("ann", "1", "bot.py:B")
    assert eve[:2] == ("eve", "2")


def test_plain_files_are_a_student_each_and_strays_are_reported(look, bot):
    found = look({"class/ada.py": bot(), "class/alan.py": bot(), "class/notes.pdf": ""})
    assert found == [("ada", "", "ada.py:B"), ("alan", "", "alan.py:B")]
    assert '"notes.pdf"' in look.notes[0]
    assert "very same files" not in "".join(look.notes)


def test_two_bots_are_never_guessed_between_but_one_can_be_chosen(look, bot):
    files = {"ada/bot.py": bot(), "ada/old.py": bot(name="Old"), "bob/bot.py": bot()}
    assert 'It has 2 bots, "bot.py:B" and "old.py:Old"' in look(files)[0][2]
    assert 'bot.toml with a line such as python = "bot.py:B"' in look(files)[0][2]
    assert '--choose "ada=FILE"' in look.students[0].doubt  # which gets no mark, and no 0
    assert look(files, wishes=Wishes({"Ada": "old.py"}))[0][2] == "old.py"
    assert look(files | {"ada/bot.toml": 'python = "bot.py"'})[0][2] == "bot.py"


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"bot.toml": '\ufeffBuild = "make"\r\nrun = "./bot"'}, "./bot"),
        ({"bot.toml": 'build = "make"'}, "give either run"),
        ({"bot.py": "class A(Bot):\n  def move(:"}, "bot.py:A"),
        ({"base.py": "class A(Bot): pass", "mine.py": "class C(A): pass"}, "mine.py:C"),
        ({"bot.js": "export const move = () => 1", "main.js": "env.ARENA_SERVER"}, "bot.js"),
        ({"bot.js": "export function move() {}", "main.js": SCRIPT}, "main.js"),
        ({"main.js": "env.ARENA_SERVER"}, "hand in a bot.js with `export function move"),
        ({"bot.py": "class A(Bot): pass", ".history/b.py": "class A(Bot): pass"}, "bot.py:A"),
        ({"bot.py": "class A(Bot): pass", ".old/b.py": "class A(Bot): pass"}, "bot.py:A"),
        ({"bot.py": "class A(Bot): pass", "trials.ipynb": "{"}, "bot.py:A"),
        ({"test_bot.py": "class A(Bot): pass", "tables.py": ""}, "test_bot.py:A"),
        ({"bot.py": "from sample_bots import low\nclass A(low.Low): pass"}, "bot.py:A"),
        ({"code/all.zip": "", "essay.pdf": ""}, 'may be in "code/all.zip"'),
        ({"bot.ipynb": "{"}, 'The notebook "bot.ipynb" is damaged'),
        ({"essay.pdf": ""}, 'No bot was found in "essay.pdf"'),
        ({"work.zip": "not a zip"}, "is damaged"),
        ({"big": bytes(51 << 20)}, "more than the limit of 50 MB"),
        ({"../../escaped.py": "", "bot.py": ""}, "leads outside its folder"),
    ],
    ids=range(18),
)
def test_each_hand_in_has_its_bot_or_its_own_reason(look, bot, files, found):
    ada, bob = look({f"ada/{name}": data for name, data in files.items()} | {"bob/bot.py": bot()})
    assert ada[2] == found if found.endswith((".js", ":A")) else found in ada[2]
    assert bob[2] == "bot.py:B"


def test_archives_cannot_nest_without_end(look, bot, zipped):
    data = zipped({"bot.py": bot()})
    for _ in range(3):
        data = zipped({"again.zip": data})
    assert "nested more than 3 deep" in look({"ada.zip": data})[0][2]


def test_an_archives_own_name_cannot_lead_out_of_the_folder(look, bot, zipped):
    files = {"ada/...zip": zipped({"bot.py": bot()}), "ada/notes.txt": "", "bob/bot.py": bot()}
    assert look(files)[0] == ("ada", "", "archive/bot.py:B")


def test_a_link_is_left_out(look, bot):
    link = zipfile.ZipInfo("ada/other.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert look({"ada/bot.py": bot(), link: bot(name="Other")}) == [("ada", "", "bot.py:B")]


def test_a_delivery_with_no_hand_in_is_refused(look):
    with pytest.raises(InputError, match="holds no hand-ins"):
        look({"list.txt": "", "bot.toml": "", "main.cpp": ""})


def test_a_tar_that_ends_with_a_zip_is_a_tar(look, bot, zipped):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name in ("ann", "bob", "cy"):
            member, inner = tarfile.TarInfo(f"{name}.zip"), zipped({"bot.py": bot()})
            member.size = len(inner)
            archive.addfile(member, io.BytesIO(inner))
    assert [name for name, _, _ in look(data.getvalue())] == ["ann", "bob", "cy"]


def test_a_decompressors_own_error_is_only_that_hand_ins_problem(tmp_path):
    class ZstdError(Exception):
        """As in Python 3.14, where it is derived from nothing else."""

    def damaged():
        raise ZstdError("Data corruption detected")

    with pytest.raises(InputError, match=r"cannot be unpacked \(Data corruption"):
        unpack(Packed(("bot.py",), damaged), tmp_path, Allowance(10, 1))
    assert Packed(("bot.py",), damaged).text(10) == ""


@pytest.mark.parametrize(
    ("sign", "many"),
    [
        ("env/pyvenv.cfg", "env/Lib/site-packages"),
        ("pyvenv.cfg", "lib/python3.12"),
        ("ai/conda-meta/history", "ai/lib"),
        ("package.json", "node_modules/x"),
    ],
)
def test_installed_packages_do_not_count_against_a_hand_in(look, bot, zipped, sign, many):
    files = {"bot.py": bot(), sign: ""} | {f"{many}/{n}": "" for n in range(2_001)}
    assert look({"ada.zip": zipped(files)}) == [("ada", "", "bot.py:B")]


@pytest.fixture
def unpacked(tmp_path):
    def unpacked(files):
        packed = [
            Packed(tuple(name.split("/")), lambda text=text: io.BytesIO(text.encode()))
            for name, text in files.items()
        ]
        unpack_hand_in(packed, tmp_path / "files", [])
        return tmp_path / "files"

    return unpacked


def test_a_small_node_modules_is_kept(unpacked):
    assert (unpacked({"bot.js": "", "node_modules/a.js": ""}) / "node_modules/a.js").exists()


@pytest.mark.parametrize("text", ["\ufeff#!/bin/sh\r\necho hi\r\n", "echo hi\r\n"])
def test_a_script_from_windows_runs(unpacked, text):
    folder = unpacked({"run.sh": text})
    assert subprocess.check_output(["sh", "-c", "./run.sh"], cwd=folder) == b"hi\n"


CELLS = [
    "%pip install card-arena\nfrom arena.lab import duel\nfrom arena.sdk import Bot\nMOST = 7",
    "%%bash\nls -l /tmp &> x",
    "class Mine(Bot):\n    def move(self, turn):\n        return (MOST\n          % 4)",
    "result = duel(Mine,\n  'low')\nprint(result.score)\nprint(Mine().move(None))",
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bot.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": c} for c in CELLS]})),
        ("bot.py", "\n".join(["get_ipython().system('ls')", CELLS[0], *CELLS[2:]])),
    ],
    ids=["notebook", "saved as a script"],
)
def test_a_notebook_runs_without_its_magics_and_trials(unpacked, look, name, text):
    [script] = unpacked({name: text}).glob("*.py")
    assert subprocess.check_output([sys.executable, script], text=True) == "3\n"
    assert look({f"ada/{name}": text})[0][2] == f"{script.name}:Mine"
