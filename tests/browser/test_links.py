"""History, links and searches that must end, in the viewer and the SVG, in both browsers."""

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from svg_page import Graph
from test_html_time import perf_text
from viewer_page import ViewerPage

PROFILE = "".join(f"main;part{each};hit {20 - each}\n" for each in range(8))
TOWER = ";".join(f"f{depth}" for depth in range(100))


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    return request.param


def reopen(driver, width, height):
    link = driver.current_url
    driver.get("about:blank")
    driver.set_window_size(width, height)
    driver.get(link)
    return driver


def test_in_the_viewer_back_undoes_one_match_at_a_time(view):
    page = view()
    page.click("part7")
    page.press("/", "hit", *[Keys.ENTER] * 6)
    for position in ("5 of 8", "4 of 8", "3 of 8", "2 of 8", "1 of 8", ""):
        page.driver.back()
        page.wait_until(lambda position=position: page.text("#position") == position)
    assert (page.trail()[-1], page.find("#search").get_property("value")) == ("part7", "hit")


def test_in_the_svg_back_undoes_one_match_at_a_time(draw):
    graph = draw()
    graph.click("part7")
    graph.search("hit")
    graph.press(*"nnnnnn")
    for start in ("5 of 8", "4 of 8", "3 of 8", "2 of 8", "1 of 8", "Matched"):
        graph.driver.back()
        graph.wait(lambda start=start: graph.text("#matched").startswith(start))
    assert graph.width("part7") == 1180


def test_a_link_to_the_viewer_opens_at_its_frame_in_any_window(view):
    page = view(profile=f"{TOWER} 1\n")
    page.press("/", "f70", Keys.ENTER)
    assert page.rows()[0] == "f70"
    for size in [(1280, 870), (800, 400)]:
        assert "f70" in ViewerPage(reopen(page.driver, *size)).rows()


def is_on_screen(graph, name):
    box = graph.box(name)
    width, height = graph.run("return [innerWidth, innerHeight]")
    return 0 <= box["top"] < box["bottom"] <= height and 0 <= box["left"] < box["right"] <= width


def test_a_link_to_the_svg_opens_at_the_frame_that_was_clicked_last(draw):
    graph = draw(profile=f"main;{TOWER} 5\nmain;other 5\n")
    graph.search("f99")
    graph.press("n")
    graph.run("scrollTo(0, 9999)")
    # Selenium would scroll an element to the window's edge, where the footer floats.
    box = graph.box("other")
    pointer = ActionBuilder(graph.driver, duration=0)
    pointer.pointer_action.move_to_location(int(box["x"]) + 9, int(box["y"]) + 7).click()
    pointer.perform()
    for size in [(1280, 900), (700, 400)]:
        graph = Graph(reopen(graph.driver, *size))
        graph.wait(lambda graph=graph: is_on_screen(graph, "other"))


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_viewer_keeps_its_place_through_every_change(view):
    stacks = [f"main;{TOWER};left", f"main;{TOWER};right", "main;rest"]
    samples = [("web", 7 + ms % 2, ms, stacks[ms % 3]) for ms in range(300)]
    samples += [("web", 7, ms, "main;rest") for ms in range(300, 400)]
    page = view(profile=perf_text(samples))
    page.press("/", "f60", Keys.ENTER, Keys.ESCAPE, Keys.ENTER, Keys.UP, Keys.UP)

    def place():
        page.labels()
        return page.trail()[-1], page.selected(), abs(page.find("#graph").get_property("scrollTop"))

    before = place()
    assert before[:2] == ("f60", "f62")
    assert before[2] > 1000
    # The last tenths of the time lack the zoomed frame, and Hide takes the selected one away.
    for keys in ["f", "u", "m", "]", "v", "v", "tt", "]" * 9 + "[" * 9, "hu"]:
        page.press(*keys)
        assert place() == before, keys


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_zoom_outlasts_the_hiding_of_a_caller(view):
    page = view(profile="main;wrap;work;leaf 5\nmain;rest 5\n")
    page.click("work")
    page.press(Keys.DOWN, "h")
    assert page.trail() == ["all", "main", "work"]
    page.press(Keys.UP, "u")
    assert page.trail() == ["all", "main", "wrap", "work"]


LONG_NAMES = f"main;{'some_namespace::' * 8}run 3\nmain;{'some_namespace::' * 8}Job 1\n"
SLOW_PATTERNS = [
    (r"(\w+:*)+J", "25"),
    (r".*.*.*.*.*.*.*.*J", "25"),
    (r"^([a-z_]{4,}::){8}(?!J)(r|u|n)+$", "75"),
]


@pytest.mark.parametrize("engine", ["chromium"])
def test_a_pattern_that_would_backtrack_for_ever_is_answered(view, draw):
    for pattern, share in SLOW_PATTERNS:
        page = view(profile=LONG_NAMES)
        page.go_to(search=pattern, case="1")
        assert page.text("#matched").startswith(f"{share}.00%")
    graph = draw(profile=LONG_NAMES)
    graph.search(SLOW_PATTERNS[0][0])
    assert graph.text("#matched") == "Matched: 25.00%"


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_last_match_is_reached_without_passing_through_the_others(view):
    profile = "".join(f"m;a{at // 100};hit{at % 100} {2 + at % 7}\n" for at in range(20000))
    page = view(profile=f"{profile}m;a7;hit_last 1\n", state="#search=hit")
    page.labels()
    page.driver.execute_script("""window.sorts = 0;
        const { sort } = Array.prototype;
        Array.prototype.sort = function (by) { sorts++; return sort.call(this, by); }""")
    page.press("N")
    assert (page.selected(), page.text("#position")) == ("hit_last", "20,001 of 20,001")
    assert page.driver.execute_script("return sorts") < 500, "each box sorts its children"


@pytest.mark.parametrize("engine", ["chromium"])
def test_a_name_in_brackets_is_no_class_of_characters(view, draw):
    profile = "main;[unknown] 1\nmain;work 99\n"
    graph = draw(profile=profile)
    graph.search("[unknown]")
    assert graph.text("#matched") == "Matched: 1.00%"
    assert view(profile=profile, state="#search=[unknown]").text("#matched").startswith("1.00%")


@pytest.mark.parametrize("engine", ["chromium"])
def test_a_match_in_a_cut_tower_is_described_itself(draw):
    graph = draw(profile=f"main;wide 999\nmain;{TOWER} 1\n")
    graph.search("f99")
    graph.press("n")
    assert graph.text("#details").startswith("Function: f99 (1 samples")


def test_a_page_opens_at_its_own_fragment_unless_the_link_has_one(view):
    opening = "--fragment=search=%70art&reversed=1&zoom=2_0.1"
    page = view(opening)
    assert page.trail()[-2:] == ["hit", "part0"]
    assert page.find("#search").get_property("value") == "part"
    assert view(opening, state="#sort=weight").find("#search").get_property("value") == ""
