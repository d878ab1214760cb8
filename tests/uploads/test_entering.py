"""Code goes in by command, over the site's URL and by form, and only its owner gets it back."""

import html
import json
import os
import shutil
import tarfile
from pathlib import Path
from random import Random

import pytest

from arena.client.uploads import fetch
from arena.marking.intake.unpacking import unpack_hand_in
from arena.marking.marking import Marking, MarkingRequest
from arena.marking.state import OtherOptions, PlayOptions
from arena.processes.sandbox import Isolation
from arena.protocol.errors import Reason
from arena.storage.accounts import registry, uploads
from arena.storage.store import open_reader
from arena.v1 import accounts_pb2, admin_pb2
from arena.v1 import uploads_pb2 as pb
from tests.rig import refused
from tests.uploads.conftest import CODE
from tests.waiting import soon
from tests.web.organiser import post, refusal_in

SUBMIT = "submit", "mine", "--game", "handmaiden", "--upload"
ASKED = accounts_pb2.SubmitRequest(pool="handmaiden", bot="mine")
OWN = "/enter/bots/handmaiden/mine"


def kept(course):
    return course.read(lambda db: (db.table("uploads").count, db.table("bots").count))


def write_hand_ins():
    (folder := Path("work/inner")).mkdir(parents=True)
    (folder / "bot.py").write_bytes(CODE)
    (folder / "run.sh").write_bytes(b"#!/bin/sh\r\n")
    (folder / ".git").mkdir()
    (folder / ".git" / "HEAD").write_text("litter")
    if os.name == "posix":
        Path("work/link").symlink_to("inner/bot.py")
    cells = [{"cell_type": "code", "source": ["%time 1\n", CODE.decode()]}]
    Path("lab.ipynb").write_text(json.dumps({"cells": cells}))
    with tarfile.open("work.tgz", "w:gz") as archive:
        archive.add("work")
    shutil.make_archive("work", "zip", "work/inner")


@pytest.mark.parametrize("kind", ["work/inner/bot.py", "work", "work.zip", "work.tgz", "lab.ipynb"])
def test_what_is_stored_has_the_hash_that_marking_gives_the_original(kind, course, ada, ask):
    write_hand_ins()
    said = ask(*SUBMIT, kind, *course.flags(ada))
    assert (said["version"], said["token"]) == (1, None)
    options = PlayOptions("handmaiden"), OtherOptions(), Isolation.NONE
    [student] = Marking(MarkingRequest(Path(kind), Path("out"), *options, one=True), print).look()
    stored = course.read(uploads.get, course.version("mine", 1).id)
    file_hash = unpack_hand_in([stored.file], Path("stored"), [])
    assert said["file_hash"] == student.hand_in.file_hash == file_hash
    assert b"HEAD" not in stored.data


def test_a_large_upload_goes_through_the_sites_url_and_comes_back_whole(open_course, arena, ask):
    course = open_course("[limits]\nupload_mb = 3\nstored_mb_an_owner = 4")
    there = "--server", course.contest.url, "--token", course.contest.owner("ada")
    Path("big.py").write_bytes(data := Random(1).randbytes(2_500_000))
    arena(*SUBMIT, "big.py", *there)
    assert Path(ask("code", "mine", "--out", "back", *there)["path"]).read_bytes() == data
    assert "give another --out" in arena("code", "mine", "--out", "back", *there, code=2).err
    assert "4 MB for all of an owner's" in arena(*SUBMIT, "big.py", *there, code=2).err
    Path("big.py").write_bytes(data * 8)
    assert "the limit is 3 MB" in arena(*SUBMIT, "big.py", *there, code=2).err
    assert kept(course) == (1, 1)


def test_an_arena_with_no_runner_says_how_uploads_are_turned_on(open_contest, arena, ask):
    contest = open_contest()
    there = "--server", contest.arena.address, "--token"
    Path("bot.py").write_bytes(CODE)
    submit = *SUBMIT, "bot.py", *there, contest.owner("ada")
    assert "--run-uploads" in arena(*submit, code=2).err
    assert "nothing installed" not in contest.get("/enter").text
    add = "admin", "staff", "add", "lab", "--role"
    assert (
        "choose assistant or runner" in arena(*add, "king", *there, contest.admin_token, code=2).err
    )
    assert set(ask(*add, "runner", *there, contest.admin_token)) == {"token"}
    assert "already" in arena(*add, "runner", *there, contest.admin_token, code=2).err
    assert ask(*submit)["version"] == 1
    assert "nothing installed" in contest.get("/enter").text


@pytest.mark.parametrize(
    ("first", "pieces", "words"),
    [
        ({"size": 9}, [b"half"], "broken off"),
        ({"size": 3}, [b"more"], "more than the stated"),
        ({"size": 0}, [], "is empty"),
        ({"size": 1 << 60}, [], "the limit is 20 MB"),
        ({"size": 1, "file_name": "../bot.py"}, [b"x"], "not a file's name"),
        ({"size": 1, "file_name": ".."}, [b"x"], "not a file's name"),
        ({"size": 1, "submit": {"pool": "handmaiden", "bot": "low"}}, [], "the house keeps"),
        ({"size": 1, "submit": {"pool": "handmaiden", "bot": "b", "endpoint": "x"}}, [], "both"),
    ],
)
def test_a_refused_or_broken_upload_leaves_nothing(first, pieces, words, course, ada):
    before = set(course.contest.folder.iterdir())
    requests = [pb.UploadRequest(**{"submit": ASKED, "file_name": "bot.py"} | first)]
    with course.client(ada) as client, pytest.raises(ValueError, match=words):
        client.uploads.Upload(iter(requests + [pb.UploadRequest(data=piece) for piece in pieces]))
    assert kept(course) == (0, 0)
    assert set(course.contest.folder.iterdir()) == before


def test_the_daily_limit_is_met_before_any_code_is_sent(open_course):
    course = open_course("[limits]\nsubmissions_a_day = 1")
    course.upload(ada := course.contest.owner("ada"))
    with course.client(ada) as client, refused(Reason.LIMIT_REACHED, "1 submission a day"):
        client.uploads.Upload(iter([pb.UploadRequest(submit=ASKED, file_name="b.py", size=9)]))


def test_uploads_that_are_broken_off_count_towards_a_limit_of_their_own(open_course):
    course = open_course("[limits]\nsubmissions_a_day = 1")
    with course.client(course.contest.owner("ada")) as client:
        for words in ("broken off", "broken off", "2 uploads a day, finished or not"):
            with pytest.raises(ValueError, match=words):
                client.uploads.Upload(iter([pb.UploadRequest(submit=ASKED, file_name="b", size=9)]))


def test_a_broken_upload_stops_nothing_and_no_upload_ever_has_a_token(course, ada, arena, ask):
    flags = course.flags(ada)
    first = course.online(course.upload(ada))
    course.fails(course.upload(ada, data=b"broken"))
    [bot] = ask("bots", *flags)
    assert (bot["current_version"], bot["versions_in_use"]) == (1, [])
    assert "Its build failed" in bot["status_detail"]
    assert first.transport
    printed = arena("logs", "mine", *flags).out
    assert "Version 2 cannot play. Its build failed.\n  cc: <b>no</b>\\x1b[2J" in printed
    for which in ((), ("--version", 1), ("--version", 2)):
        assert "no token" in arena("rotate", "mine", *which, *flags, code=2).err
    arena("submit", "mine", "--game", "handmaiden", *flags)
    assert [new["version"] for new in ask("rotate", "mine", *flags)["tokens"]] == [3]
    assert "token" not in arena("rollback", "mine", *flags).out
    with course.client(ada) as client:
        assert fetch(client, "", "mine")[1] == CODE


def test_code_and_logs_are_the_owners_and_the_staffs_until_they_are_erased(course, ada, arena, ask):
    contest, version = course.contest, course.upload(ada)
    player, [rival] = course.online(version), contest.bots("rival")
    public, private = contest.play(player, rival), contest.play(player, rival, private=True)
    for match in (public, private):
        course.write(uploads.keep_log, version.id, match.id, "<i>private-words</i>")

    def logs(*flags):
        return [log["match_id"] for log in ask("logs", "mine", *flags)["logs"]]

    assert logs(*course.flags(ada)) == [public.id]
    assert logs(*course.as_admin) == logs("--data", contest.folder) == [private.id, public.id]
    for token in (ada, contest.admin_token):
        assert "&lt;i&gt;private-words" in contest.get(f"{OWN}/logs", token).text
        assert contest.get(f"{OWN}/code", token).content == CODE
    for token in (contest.owner("bob"), course.runner):
        for command in ("logs", "code"):
            arena(command, "mine", *course.flags(token), code=2)
            assert contest.get(f"{OWN}/{command}", token).status_code in (401, 403, 404)
    assert contest.get(f"{OWN}/code").status_code == 303
    arena("export", "--data", contest.folder, "--site", "site")
    pages = [path for path in Path("site").rglob("*") if path.is_file()]
    assert pages
    assert not any(b"private-words" in path.read_bytes() for path in pages)
    for path in ("/api/v1/bots/handmaiden/mine", f"/api/v1/matches/{public.id}"):
        assert "private-words" not in contest.get(path, ada).raise_for_status().text

    arena("backup", "copy", "--data", contest.folder)
    with open_reader(Path("copy")) as db:
        assert uploads.get(db, version.id).data == CODE
    arena("admin", "erase", "ada", *course.as_admin)
    course.write(uploads.keep_log, version.id, public.id, "private-words, from a slow runner")
    assert not any(b"private-words" in p.read_bytes() for p in contest.folder.glob("arena.db*"))


def test_an_upload_under_way_when_its_owner_is_erased_is_not_kept(course, ada):
    def requests():
        yield pb.UploadRequest(submit=ASKED, file_name="bot.py", size=1)
        course.contest.do(soon(lambda: len(course.contest.arena.quotas.open_uploads)))
        with course.client(course.contest.admin_token) as admin:
            admin.admin.EraseOwner(admin_pb2.EraseOwnerRequest(owner="ada"))
        yield pb.UploadRequest(data=b"x")

    with course.client(ada) as client, refused(Reason.BAD_TOKEN):
        client.uploads.Upload(requests())
    assert kept(course) == (0, 0)


def test_logs_are_bounded(course, ada):
    version = course.upload(ada)

    def flood(db):
        for number in range(uploads.LOGS_KEPT + 5):
            uploads.keep_log(db, version.id, f"m{number}", "x" * 50_000)
        return db.execute("select count(*), max(length(text)), min(id) from logs").fetchone()

    assert course.write(flood) == (uploads.LOGS_KEPT, uploads.TEXT_LIMIT, 6)


def test_the_text_box_holds_the_starter_and_then_the_owners_code(course, ada):
    contest, form = course.contest, "/enter/upload?pool=handmaiden"
    assert form in contest.get("/enter", ada).text
    assert "class MyBot" in contest.get("/enter/upload", ada, pool="handmaiden").text
    code = "print('</textarea>é')\n"
    taken = post(contest, form, ada, name="low", file_name="bot.py", code=code)
    assert "The house keeps" in refusal_in(taken)
    assert code in html.unescape(taken.text)
    sent = post(
        contest, form, ada, name="mine", file_name="bot.py", code=code.replace("\n", "\r\n")
    )
    assert sent.headers["location"] == OWN
    assert "Version 1 has not had its trial" in contest.get(OWN, ada).text
    again = contest.get("/enter/upload", ada, pool="handmaiden", bot="mine").text
    assert code in html.unescape(again)
    assert again.count("</textarea>") == 1

    def send_file(size, token=ada):
        headers, files = {"Authorization": f"Bearer {token}"}, {"file": ("b.zip", bytes(size))}
        return contest.http.post(f"{form}&bot=mine", files=files, headers=headers).status_code

    assert send_file(2 << 20) == 303
    assert "<textarea" not in contest.get("/enter/upload", ada, pool="handmaiden", bot="mine").text
    assert (send_file(21 << 20), send_file(2 << 20, contest.admin_token)) == (413, 413)
    assert contest.get(f"{OWN}/code", ada, version=1).text == code
    assert course.read(registry.latest_version, course.version("mine", 1).bot_id).number == 2
