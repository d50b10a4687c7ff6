"""Small windows, searches, links and flame charts in the SVG, in both browsers."""

import pytest

pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
from selenium.webdriver import Keys
from svg_page import Graph
from test_html_time import MARKUP, SAMPLES, perf_text

PROFILE = "main;JS:^handle;leaf 20\nmain;fmt.(*pp).doPrintf;leaf 30\nmain;render;leaf 50\n"


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    return request.param


def edges(graph, selector):
    script = "return svg.querySelector(arguments[1]).getBoundingClientRect().toJSON()"
    box = graph.run(script, selector)
    return box["left"], box["right"]


def test_in_a_narrow_window_controls_status_and_cursor_stay_on_screen(draw, browser):
    browser.set_window_size(800, 600)
    graph = draw(profile=f"main;{'wide' * 30} 90\nmain;z{'end' * 40} 10\n")
    graph.search("end")
    graph.press(Keys.UP, Keys.UP, Keys.UP, Keys.RIGHT)
    width = graph.run("return innerWidth")
    graph.wait(lambda: edges(graph, "#search")[0] > width / 2)
    for part in ("#search", "#ignorecase", "#details", "#matched", ".marker"):
        left, right = edges(graph, part)
        assert 0 <= left < right <= width, part
    assert edges(graph, "#details")[1] < edges(graph, "#matched")[0]


def test_captions_stay_within_their_boxes(draw):
    graph = draw(profile="".join(f"{'W' * 60}{width} {width}\n" for width in range(5, 20)))
    overruns = """return [...svg.querySelectorAll("#frames text")].filter((text) => {
        const { x, width } = text.previousSibling.getBBox();
        return text.getEndPositionOfChar(text.getNumberOfChars() - 1).x > x + width + 0.5;
    }).length"""
    assert graph.run(overruns) == 0


def test_search_steps_through_matches_and_a_reload_keeps_the_place(draw):
    graph = draw()
    graph.search("leaf")
    graph.press("n", "n")
    assert graph.text("#matched") == "2 of 3. Matched: 100.00%"
    assert "leaf (30 samples" in graph.text("#details")
    graph.driver.refresh()
    graph = Graph(graph.driver)
    assert graph.text("#matched") == "2 of 3. Matched: 100.00%"
    assert "leaf (30 samples" in graph.text("#details")


@pytest.mark.parametrize(("name", "share"), [("JS:^handle", "20"), ("fmt.(*pp).doPrintf", "30")])
def test_a_copied_name_is_found(draw, name, share):
    graph = draw()
    graph.search(name)
    assert graph.text("#matched") == f"Matched: {share}.00%"


def test_search_does_not_deny_frames_that_are_too_narrow_to_draw(draw):
    graph = draw(profile="wide 1000000\nthin 1\n")
    graph.search("thin")
    assert graph.text("#matched") == "No match among the frames wide enough to draw"


def test_a_resting_pointer_leaves_the_cursor_to_the_keys(draw):
    graph = draw()
    graph.hover("render")
    graph.press(Keys.LEFT, Keys.ENTER)
    graph.wait(lambda: graph.width("fmt.(*pp).doPrintf") == 1180)
    assert "doPrintf" in graph.text("#details")


def test_a_chart_has_an_axis_and_lanes_whose_names_stay_text(draw):
    samples = [(MARKUP[:15] if tid == 8 else name, tid, *rest) for name, tid, *rest in SAMPLES]
    graph = draw("--flamechart", profile=perf_text(sorted(samples, key=lambda each: each[2])))
    assert graph.box("rehash")["left"] == pytest.approx(10 + 1180 / 2, abs=4)
    assert graph.width("flush") == pytest.approx(1180 / 4, abs=4)
    text = graph.run("return [...svg.querySelectorAll('text')].map((text) => text.textContent)")
    assert "2 s" in text
    assert any(MARKUP[:15] in each for each in text)
    assert graph.part("img") is None
