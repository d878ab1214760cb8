"""Teams on the site, over HTTP."""

import re

from tests.web.organiser import Organiser, refusal_in


def value_of(reply, name):
    return re.search(f'name="{name}" value="(\\w+)"', reply.text)[1]


def test_the_form_shows_moves_first_and_only_the_team_and_staff_see_names(contest):
    organiser, roster = Organiser(contest), "name,team\nAnn Lee,Red\nBob Ray,{}"
    sheet = organiser.post("/organise/owners", roster=roster.format("Red")).text
    ann, bob = re.findall(r"owner_[0-9a-f]{40}", sheet)
    bots = contest.do(contest.rig.submit(ann, "ace"))
    assert "by <bdi>Ann Lee" in contest.get("/enter/bots/handmaiden/ace", bob).text
    assert "by <bdi>Ann Lee" in contest.get("/bots/handmaiden/ace", contest.admin_token).text
    for path in ("/bots/handmaiden/ace", "/api/v1/bots/handmaiden/ace"):
        assert "Lee" not in contest.get(path).text + contest.get(path, bots).text

    asked = organiser.post("/organise/owners", roster=roster.format("Blue"))
    agreed = value_of(asked, "agreed")
    other = organiser.post("/organise/owners", roster=roster.format(""), agreed=agreed)
    assert "Nothing is stored yet" in other.text
    assert contest.get("/enter/bots/handmaiden/ace", bob).status_code == 200
    organiser.post("/organise/owners", roster=roster.format("Blue"), agreed=agreed)
    assert contest.get("/enter/bots/handmaiden/ace", bob).status_code == 404

    shown = contest.get("/organise/owners/erase", contest.admin_token)
    assert "Erase 2 people and 2 teams?" in shown.text
    assert "look again" in refusal_in(organiser.post("/organise/owners/erase"))
    organiser.post("/organise/owners/erase", whom=value_of(shown, "whom"))
    assert "Lee" not in contest.get("/organise/owners", contest.admin_token).text


def test_an_owner_invites_a_team_mate_and_removes_them(contest):
    ada = {"Authorization": f"Bearer {contest.owner('ada')}"}
    code = re.search(r"team_\w{40}", contest.http.post("/enter/team/invite", headers=ada).text)[0]
    welcome = contest.http.post("/enter", data={"owner": "bob", "invite": code})
    contest.http.cookies.clear()
    assert "Your team is" in welcome.text and "uninvite" not in welcome.text
    link = re.search(r'"(/enter/team/uninvite[^"]*)', contest.http.get("/enter", headers=ada).text)
    assert contest.http.post(link[1], headers=ada).status_code == 303
    assert "<bdi>bob" not in contest.http.get("/enter", headers=ada).text
