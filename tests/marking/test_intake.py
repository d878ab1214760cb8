"""What is found in a delivery, before any of its code runs."""

import stat
import zipfile

import pytest

from arena.marking.marking import Marking, MarkingRequest
from arena.marking.state import OtherOptions, PlayOptions
from arena.processes.sandbox import Isolation
from engine import InputError

SCRIPT = "require('readline').createInterface({input: process.stdin})"


@pytest.fixture
def look(tmp_path, zipped):
    def look(files, people=None, **more):
        (tmp_path / "in.zip").write_bytes(zipped(files))
        options = PlayOptions("handmaiden"), OtherOptions(class_list=people)
        paths = tmp_path / "in.zip", tmp_path / "out"
        request = MarkingRequest(*paths, *options, Isolation.NONE, **more)
        return [
            (s.name, s.id, str(h.launch or h.problem) if (h := s.hand_in) else s.doubt)
            for s in Marking(request, look.notes.append).look()
        ]

    look.notes = []
    return look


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


def test_canvas_files_are_joined_to_the_gradebook_by_id(look, bot):
    people = 'Student,ID,SIS User ID\n"Lee, Ann",1001,S1\n"Lee, Ann",1002,S2\n"Ray, Bob",1003,S3\n'
    files = {"leeann_LATE_1002_77_bot-1.py": bot(), "leeann_1002_78_plan-1.py": "x = 1"}
    assert look(files | {"raybob_2000_79_bot.py": bot()}, people) == [
        ("Lee, Ann", "S1", None),
        ("Lee, Ann", "S2", "bot.py:B"),
        ("Ray, Bob", "S3", None),
        ("raybob", "2000", "bot.py:B"),
    ]


@pytest.mark.parametrize(
    ("rival", "own"),
    [
        ("ann_1_70_bot.py", "eve_2_71_ann_1_assignsubmission_file_x.py"),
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


@pytest.mark.parametrize("id", ["123456.0", "123,456", "123 456"])
def test_an_id_that_a_spreadsheet_took_for_a_number_still_finds_its_hand_in(look, bot, id):
    files = {f"Ann Lee_{n}_assignsubmission_file/{n}.py": bot() for n in (123456, 123457)}
    assert look(files, f'Student number,Name\n"{id}",Ann Lee\n')[0][2] == "123456.py:B"


def test_github_classroom_is_joined_by_login(look, bot):
    files = {f"lab-2-submissions/lab-2-{who}/src/bot.py": bot() for who in ("pia-dev", "dev")}
    people = "identifier,github_username,name\ns1,pia-dev,Pia\ns2,dev,\n"
    assert look(files, people) == [("Pia", "s1", "bot.py:B"), ("dev", "s2", "bot.py:B")]


def test_plain_files_are_a_student_each_and_strays_are_reported(look, bot):
    found = look({"class/ada.py": bot(), "class/alan.py": bot(), "class/notes.pdf": ""})
    assert found == [("ada", "", "ada.py:B"), ("alan", "", "alan.py:B")]
    assert '"notes.pdf"' in look.notes[0]
    assert "very same files" not in "".join(look.notes)


def test_a_name_that_two_hand_ins_fit_is_never_guessed(look, bot):
    files = {f"Ann Lee_{id}_assignsubmission_file/bot.py": bot() for id in (1, 2)}
    row, *extra = look(files, 'name\n"Lee, Ann"\n')
    assert "unclear whether" in row[2]
    assert [id for _, id, _ in extra] == ["1", "2"]


def test_two_bots_are_never_guessed_between_but_one_can_be_chosen(look, bot):
    files = {"ada/bot.py": bot(), "ada/old.py": bot(name="Old"), "bob/bot.py": bot()}
    assert 'It has 2 bots, "bot.py:B" and "old.py:Old"' in look(files)[0][2]
    assert 'bot.toml with a line such as python = "bot.py:B"' in look(files)[0][2]
    assert look(files, choices={"Ada": "old.py"})[0][2] == "old.py"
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
        ({"essay.pdf": ""}, 'No bot was found in "essay.pdf"'),
        ({"work.zip": "not a zip"}, "is damaged"),
        ({"big": bytes(51 << 20)}, "more than the limit of 50 MB"),
        ({"../../escaped.py": "", "bot.py": ""}, "leads outside its folder"),
    ],
    ids=range(11),
)
def test_each_hand_in_has_its_bot_or_its_own_reason(look, bot, files, found):
    ada, bob = look({f"ada/{name}": data for name, data in files.items()} | {"bob/bot.py": bot()})
    assert ada[2] == found if found.endswith(".js") else found in ada[2]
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
        look({"list.txt": ""})
