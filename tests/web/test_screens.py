"""What a person needs is on the screen and not cut off, on a phone, a laptop and a projector.

Each test leaves its screenshots in its `tmp_path`.
"""

import re

import pytest
from playwright.sync_api import expect

from tests.waiting import soon
from tests.web.championship import FORM, SHORT_DEALS, ladder_of
from tests.web.contest import Broken, Cheap, gated
from tests.web.organiser import Organiser

pytestmark = pytest.mark.slow

SIZES = ((390, 720), (1280, 800), (1920, 1080))
NAMES = [f"deep-thought-minimax-with-more-memory-v{number}" for number in range(1, 10)]
HURRY = "const wait = setTimeout; setTimeout = (act, ms) => wait(act, ms / 10);"
MOVES = ".card-table button:enabled"

# The text of each element that is missing, outside the window, or cut off by a box around it.
CUT_OFF = """([selector, onScreen]) => {
  const found = [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const within = (a, b, upright) => a.left >= b.left - 1 && a.right <= b.right + 1
    && (!upright || (a.top >= b.top - 1 && a.bottom <= b.bottom + 1));
  const whole = (element) => {
    const box = element.getBoundingClientRect();
    for (let around = element; around !== document.body; around = around.parentElement) {
      const { overflowX, display } = getComputedStyle(around);
      if (overflowX === "visible" || display === "inline") continue;
      if (!within(box, around.getBoundingClientRect(), true)) return false;
      if (around === element && element.scrollWidth > element.clientWidth + 1) return false;
    }
    return within(box, { left: 0, top: 0, right: innerWidth, bottom: innerHeight }, onScreen);
  };
  return found.length ? found.filter((e) => !whole(e)).map((e) => e.textContent) : ["nothing"];
}"""


@pytest.fixture
def sizes(page, tmp_path):
    """`for _ in sizes(name)` goes through the screens, and takes a picture of each."""
    page.add_init_script(HURRY)
    page.emulate_media(reduced_motion="reduce")

    def each(name, whole_page=False):
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            page.screenshot(path=tmp_path / f"{name}-{width}.png", full_page=whole_page)
            assert page.evaluate("document.documentElement.scrollWidth") == width, name
            yield width

    return each


def assert_whole(page, *selectors, on_screen=False):
    for selector in selectors:
        assert page.evaluate(CUT_OFF, [selector, on_screen]) == [], (selector, page.viewport_size)


def test_a_championship_made_in_the_form_can_be_read_on_its_page_and_in_the_room(
    page, sizes, open_contest
):
    assert {len(name) for name in NAMES} == {40}
    contest = open_contest(SHORT_DEALS)
    ladder_of(contest, NAMES)
    room = page.context.new_page()
    room.goto(f"{contest.url}/room")
    expect(room.get_by_role("heading", name="Leaderboard")).to_be_visible()

    page.goto(f"{contest.url}/organise/acts/notice")
    page.get_by_label("Token").fill(contest.admin_token)
    page.keyboard.press("Enter")
    page.get_by_label("Title", exact=True).fill("Winter hack day")
    page.get_by_label("Notice").fill("Write a bot that plays Handmaiden. The best eight go on.")
    page.get_by_label("Closing time").fill("2031-01-17T16:00")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The title and the notice are saved.")).to_be_visible()
    page.goto(contest.url)
    expect(page.get_by_text("Closing time: Jan 17, 2031, 4:00")).to_be_visible()
    for _ in sizes("home"):
        assert_whole(page, ".announcement", ".board .who bdi")

    page.goto(f"{contest.url}/organise/new")
    page.get_by_label("Name", exact=True).fill("Winter open")
    page.get_by_label("Game", exact=True).select_option("handmaiden")
    page.get_by_label("In stages").check()
    page.get_by_label("Top of the ladder", exact=True).fill("8")
    for stage in (1, 2):
        page.locator(f"#field-stage{stage}-deals").fill("1")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("8 entrants in 2 groups")).to_be_visible()
    for _ in sizes("form", whole_page=True):
        assert_whole(page, ".field input", ".preview button")
    page.get_by_role("button", name="Create the tournament").click()
    expect(page.get_by_text("The tournament is created.")).to_be_visible()
    Organiser(contest).wait_for("Winter open")
    expect(room.locator(".champion")).to_contain_text("deep-thought")
    room.close()

    page.get_by_role("link", name="Spectators' page").click()
    for _ in sizes("stages", whole_page=True):
        assert_whole(page, ".champion bdi", ".bracket bdi", ".board bdi", ".cross td")
    page.get_by_role("link", name="Every match").click()
    for _ in sizes("tables"):
        assert_whole(page, ".fixture bdi", ".fixture .scored")
    page.add_init_script("setInterval = (act) => (window.turnSlide = act);")
    page.goto(f"{contest.url}/room")
    expect(page.locator(".felt")).to_be_visible()
    for width in sizes("room"):
        parts = ".champion bdi", ".seat .name", ".prompt", ".tally bdi", ".announcement"
        assert_whole(page, *parts, on_screen=width > 390)
        for slide in (1, 2, 3):
            assert_whole(page, f"article:nth-child({slide}) bdi", on_screen=width > 390)
            page.evaluate("turnSlide()")


def test_the_room_shows_both_groups_and_a_table_in_play(page, sizes, open_contest):
    contest, gate = open_contest(SHORT_DEALS), gated(3)
    contest.bots(*NAMES[:8], bot=gate)
    Organiser(contest).create("Winter open", *NAMES[:8], **FORM | {"ladder": ""})
    page.goto(f"{contest.url}/room")
    expect(page.locator(".hidden-hand")).to_have_count(2)
    expect(page.locator("article bdi", has_text="deep")).to_have_count(8)
    for width in sizes("groups"):
        assert_whole(page, "article bdi", ".seat .name", on_screen=width > 390)


def test_the_room_drops_a_ladder_match_when_a_tournament_begins(page, open_contest):
    contest = open_contest(SHORT_DEALS)
    contest.play(*contest.bots("early", "earlier", bot=Cheap), deals=1)
    page.add_init_script("performance.now = () => 0;")  # so that no table has had its time
    page.goto(f"{contest.url}/room")
    expect(page.locator(".tally")).to_contain_text("earlier")
    for name in "ab":
        contest.do(contest.rig.enter(name))
    Organiser(contest).create("Cup", "a", "b", absent_wait=900)
    expect(page.get_by_role("heading", name="Cup")).to_be_visible()
    expect(page.locator(".tally")).to_be_hidden()
    expect(page.get_by_text("A table appears here")).to_be_visible()
    contest.bots("c", "d", bot=gated(3))
    Organiser(contest).create("Next", "c", "d")
    expect(page.locator("#watching")).to_have_text("Round 1, table 1")


@pytest.mark.parametrize("format", ["knockout", "double-elimination", "swiss", "race"])
def test_every_name_of_a_format_can_be_read(page, sizes, open_contest, format):
    contest = open_contest(SHORT_DEALS)
    contest.bots(*NAMES, bot=Cheap)
    organiser, more = Organiser(contest), {"max_deals": 60} if format == "race" else {}
    path = organiser.create("Cup", *NAMES, format=format, **more)
    organiser.wait_for("Cup")
    page.goto(contest.url + path)
    for _ in sizes(format, whole_page=True):
        assert_whole(page, ".fixture bdi", ".board bdi")


def test_a_finished_tournament_left_open_follows_a_match_that_is_played_again(page, open_contest):
    contest, gate = open_contest(SHORT_DEALS), gated(10**6)
    contest.bots("a", "b", bot=gate)
    organiser = Organiser(contest)
    path = organiser.create("Cup", "a", "b", deals=1)
    organiser.wait_for("Cup")
    page.goto(contest.url + path)
    expect(page.locator(".champion")).to_be_visible()
    gate.allowed = 0
    organiser.act("replay", tournament="Cup", fixture="r1-t1", reason="a power cut")
    expect(page.locator(".champion")).to_have_count(0)
    gate.allowed = 10**6
    expect(page.locator(".champion")).to_be_visible()


@pytest.mark.parametrize("game", ["handmaiden", "farmer-henry"])
def test_a_person_sees_hand_prompt_clock_and_result_without_scrolling(
    page, sizes, open_contest, game
):
    contest = open_contest(
        '[pools.handmaiden]\ngame = "handmaiden"\nseats = 5\noptions = { move_limit = 40 }\n'
        '[pools.farmer-henry]\ngame = "farmer-henry"\noptions = { stall_limit = 4 }'
    )
    contest.house(*NAMES[:4], bot=Cheap, pool=game)
    page.goto(f"{contest.url}/play?pool={game}")
    page.get_by_role("button", name="Deal the cards").click()
    move, ending = page.locator(MOVES).last, page.get_by_text(re.compile("^You finished in"))
    needed = '[data-place="s"] .card', ".prompt", "#clock", MOVES, ".pile", ".seat .name"
    expect(move).to_be_visible()
    for _ in sizes("turn"):
        assert_whole(page, *needed, on_screen=True)
    page.set_viewport_size({"width": 390, "height": 720})
    while not ending.is_visible():
        move.press("Enter")
        expect(move.or_(ending)).to_be_visible()
        assert_whole(page, ".prompt", '[data-place="s"]', on_screen=True)
    for _ in sizes("result"):
        assert_whole(page, ".ending", ".prompt", on_screen=True)


def test_a_replay_shares_the_screen_with_its_controls_and_hides_no_forfeit(page, sizes, contest):
    players = contest.bots(*NAMES[:3], bot=Cheap) + contest.bots(NAMES[3], bot=Broken)
    match = contest.play(*players, deals=4)
    page.goto(f"{contest.url}/matches")
    for _ in sizes("matches"):
        assert_whole(page, ".finishers bdi")
    page.goto(f"{contest.url}/matches/{match.id}#deal=1&move=9")
    expect(page.locator(".felt")).to_be_visible()
    for _ in sizes("match", whole_page=True):
        assert_whole(page, ".scores .badge", ".scores bdi")
        page.locator("#replay").evaluate("replay => replay.scrollIntoView()")
        assert_whole(page, ".transport", ".seat .card", ".seat .name", ".prompt", on_screen=True)


def test_outside_organise_the_staff_see_a_name_only_once_they_ask(contest, page):
    organiser = Organiser(contest)
    sheet = organiser.post("/organise/owners", roster="name,team\nAnn Lee,Red\nBob Ray,Red").text

    async def enter():
        token = await contest.rig.submit(re.search(r"owner_[0-9a-f]{40}", sheet)[0], "ace")
        contest.rig.dial(token, Cheap)
        await soon(lambda: contest.rig.player(token).transport)
        return contest.rig.player(token)

    contest.play(contest.do(enter()), *contest.bots("rival", bot=Cheap), deals=1)
    organiser.act("snapshot", pool="handmaiden", snapshot="one")
    page.set_extra_http_headers({"Authorization": f"Bearer {contest.admin_token}"})
    for path in ("/bots/handmaiden/ace", "/leaderboard/handmaiden/snapshots/one"):
        page.goto(contest.url + path)
        assert not re.search("Ann Lee|Red", page.inner_text("main"))
        page.locator("summary", has_text="Who is behind").click()
        assert "Ann Lee" in page.inner_text("main")
