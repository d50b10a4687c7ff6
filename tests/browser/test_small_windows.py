"""The viewer and the SVG on phones and in short or narrow windows."""

import pytest

pytest.importorskip("selenium")

from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from test_html_time import PROFILE
from viewer_page import ViewerPage


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    return request.param


@pytest.fixture
def view_at(flame, show, browser):
    """Opens the viewer in a frame, as no browser makes its window as small as a phone."""

    def open_framed(width, height, state=""):
        show(flame("--to=html", stdin=PROFILE), "p.html")
        show(f'<iframe src="p.html{state}" width={width} height={height}></iframe>', "frame.html")
        browser.switch_to.frame(0)
        return ViewerPage(browser)

    yield open_framed
    browser.switch_to.default_content()


@pytest.mark.parametrize("engine", ["chromium"])
@pytest.mark.parametrize("size", [(375, 600), (800, 360)])
def test_the_graph_keeps_its_room_and_the_timeline_folds_away(view_at, size):
    page = view_at(*size)
    assert page.find("#timeline").is_displayed() == (size[1] > 400)
    for state in [{"lanes": "thread"}, {"heat": "1"}]:
        page.go_to(time="0_1000000000", compare="1", **state)
        assert page.find("#strips").size["height"] >= 36
        assert page.find("#graph").size["height"] >= 80
        assert page.find("footer").rect["y"] + page.find("footer").rect["height"] <= size[1]
    before = page.find("#graph").size["height"]
    page.find("#fold").click()
    assert not page.find("#timeline").is_displayed()
    assert page.find("#graph").size["height"] > before + 60


def touch(page, *points):
    """Puts a finger on the timeline at the first point, and lifts it at the last."""
    canvas = page.find("#strips canvas")
    width, height = canvas.size["width"], canvas.size["height"]
    actions = ActionBuilder(page.driver, mouse=PointerInput("touch", "finger"), duration=0)
    for at, (across, down) in enumerate(points):
        finger = actions.pointer_action
        finger.move_to(canvas, int((across - 0.5) * width), int((down - 0.5) * height))
        if at == 0:
            finger.pointer_down()
    actions.pointer_action.pointer_up()
    actions.perform()
    page.wait_until(lambda: "time=" in page.driver.current_url)


def chosen_seconds(page):
    ends = page.driver.current_url.partition("time=")[2].split("&")[0].split("_")
    return pytest.approx([int(end) / 1e9 for end in ends], abs=0.045)


def test_a_finger_drags_up_a_column_of_the_heat_map(view):
    page = view(state="#heat=1")
    touch(page, *[(0.52, down / 10) for down in range(9, 0, -1)])
    page.wait_until(lambda: chosen_seconds(page) == [2.1, 2.9])
    assert page.rows()[0] == "rehash"


def test_a_tap_chooses_a_cell_of_the_heat_map_and_reads_it_out(view):
    page = view(state="#heat=1")
    touch(page, (0.52, 0.49))
    assert page.text("#summary") == "20.0 ms"
    assert page.text("#time-hint") == "2.5 s to 2.52 s: 20.0 ms"


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_help_has_the_keys_of_the_timeline(view):
    page = view()
    page.press("?")
    assert {"Move the range←→", "Double, halve the range↑↓"} <= set(page.texts("#help p"))


def span(graph, element):
    box = graph.run("return arguments[1].getBoundingClientRect().toJSON()", element)
    return box["left"], box["right"]


def test_a_narrow_svg_shows_zoomed_names_its_controls_and_its_legend(draw, browser):
    browser.set_window_size(640, 600)
    graph = draw(profile="main;first 80 70\nmain;last;inner 10 20\nmain;last;outer 10 10\n")
    width = graph.run("return innerWidth")
    graph.run("scrollTo(9999, 0)")
    graph.wait(lambda: span(graph, graph.part("#totals"))[1] <= width)
    graph.click("last")
    graph.search("inner")
    for name in ("last", "inner", "outer"):
        left, right = span(graph, graph.frame(name))
        assert 0 <= left < right <= width, name
    parts = ["#unzoom", "#title", "foreignObject", "#search"]
    edges = [edge for part in parts for edge in span(graph, graph.part(part))]
    assert edges == sorted(edges)
    assert graph.text("#title").startswith("Flame")


def test_the_trail_shows_its_end_as_its_room_shrinks(view):
    page = view(profile=";".join(f"function_number_{depth}" for depth in range(8)) + " 1\n")
    page.click("function_number_7")
    page.wait_until(lambda: page.trail()[-1] == "function_number_7")
    page.driver.execute_script("document.getElementById('trail').style.maxWidth = '300px'")
    hidden = """
        const trail = document.querySelector("#trail div");
        return trail.lastChild.getBoundingClientRect().right - trail.getBoundingClientRect().right;
    """
    page.wait_until(lambda: page.driver.execute_script(hidden) < 1)
    assert page.has("#trail .cut")
