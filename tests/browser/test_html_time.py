"""The HTML viewer's timeline, labels, flame chart and source lines, in both browsers."""

import json

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from viewer_page import ViewerPage


def perf_text(samples):
    return "".join(
        f"{thread} 7/{tid} {50 + ms // 1000}.{ms % 1000:03}000: 10000000 cpu-clock:\n"
        + "".join(f"\t1000 {name}+0x1 (/bin/shop)\n" for name in reversed(stack.split(";")))
        + "\n"
        for thread, tid, ms, stack in samples
    )


# For four seconds `web` serves, but for a spike in the third. `store` works in the first and last.
SAMPLES = [
    *(
        ("web", 7, ms, "main;rehash" if 2000 <= ms < 3000 else "main;serve")
        for ms in range(0, 4001, 10)
    ),
    *(("store", 8, ms, "main;flush") for ms in (*range(0, 1000, 10), *range(3000, 4000, 10))),
]
PROFILE = perf_text(sorted(SAMPLES, key=lambda sample: sample[2]))


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    return request.param


def drag(page, start, end):
    actions = page.on_strips(page.actions(), *start).click_and_hold()
    page.on_strips(actions, *end).release().perform()
    page.wait_until(lambda: page.has("#filters button"))


def test_a_profile_without_labels_or_time_stays_calm(view):
    page = view(profile="main;work 1\n")
    parts = (
        "#timeline",
        "#show-labels",
        "#compare",
        "#labels",
        "#source",
        "[data-set='sort=time']",
    )
    assert [part for part in parts if page.find(part).is_displayed()] == []


def test_dragging_a_range_redraws_graph_and_table_as_the_command_selects(flame, view):
    page = view("--metric=samples")
    assert page.rows()[0] == "flush rehash serve"
    drag(page, (0.55,), (0.7,))
    assert page.rows() == ["rehash", "main", "web", "all"]
    start, end = page.driver.current_url.partition("time=")[2].split("&")[0].split("_")
    selected = flame(f"--time={start}ns..{end}ns", "--metric=samples", "--to=folded", stdin=PROFILE)
    assert page.text("#summary") == f"{selected.split()[-1]} samples"
    page.press("t")
    assert page.texts("#rows .function span") == ["rehash", "main", "web"]
    page.press(Keys.ESCAPE)
    assert page.text("#summary") == "601 samples"


def test_keys_move_the_range(view):
    page = view(state="#time=1000000000_2000000000")
    assert page.rows()[0] == "serve"
    page.press("]")
    assert (page.rows()[0], page.text("#filters")) == ("rehash", "Time 2 s to 3 s \u00d7")


def test_lanes_split_the_timeline_and_choose_their_label(view):
    page = view()
    Select(page.find("#lanes")).select_by_value("thread")
    assert [text for text, _, _ in page.labels("strips")] == ["web", "store"]
    page.on_strips(page.actions(), 0.02, 0.75).click().perform()
    assert page.rows() == ["flush", "main", "store", "all"]


def test_the_heat_map_shows_and_selects_a_spike_of_each_second(view):
    spikes = [("web", 7, ms, "gc") for ms in range(6000) if 500 <= ms % 1000 < 560]
    calm = [("web", 7, ms, "serve") for ms in range(0, 6000, 20)]
    page = view(profile=perf_text(sorted(spikes + calm, key=lambda sample: sample[2])))
    page.press("H")
    green = """const canvas = document.querySelector("#strips canvas");
        const [x, y] = [canvas.width * arguments[0], canvas.height * arguments[1]];
        return canvas.getContext("2d").getImageData(x, y, 1, 1).data[1]"""
    for across in (0.15, 0.45, 0.9):
        assert page.driver.execute_script(green, across, 0.47) < 60
        assert page.driver.execute_script(green, across, 0.2) > 200
    drag(page, (0.45, 0.49), (0.45, 0.45))
    assert page.text("#summary") == "630 ms"


def test_the_panel_filters_groups_and_compares(view):
    page = view("--metric=samples")
    page.find("#show-labels button").click()
    assert page.text("[title='thread=store']") == "store 200 33.28%"
    page.find("[title='Group by tid']").click()
    assert page.rows()[-2] == "store (8) web (7)"
    page.find("[title='Group by tid']").click()
    page.find("[title='thread=web']").click()
    assert page.text("#summary") == "401 samples"
    page.find("[title='Compare thread=store with the rest']").click()
    assert page.text("#summary").startswith("200 samples chosen, against 401 in the rest")
    assert page.rows() == ["+ flush \u2212 rehash \u2212 serve", "main", "all"]


def test_one_click_compares_a_range_with_the_rest(view):
    page = view(state="#time=2000000000_3000000000")
    page.find("#compare button").click()
    assert page.text("#largest button") == "rehash +100.00%"


def test_the_chart_has_lanes_and_keeps_gaps(view):
    page = view("--flamechart")
    assert {"serve rehash serve", "flush flush"} <= set(page.rows())
    width = page.find("#graph canvas").size["width"]
    starts = [x / width for text, x, _ in page.labels() if text == "flush"]
    assert sorted(starts) == pytest.approx([0, 0.75], abs=0.01)
    page.point_at("rehash").perform()
    assert "Time 2 s to 3 s" in page.text("#tooltip")


def test_a_call_stays_zoomed_when_the_metric_or_the_focus_changes(view):
    page = view("--order=time", "--keep=none", profile=perf_text(SAMPLES[:401]))
    page.press(*[Keys.UP] * 4, Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    assert (page.trail()[-1], page.text("#selected td")) == ("serve", "1.01 s")
    page.press("m")
    assert (page.trail()[-1], page.text("#selected td")) == ("serve", "101 samples")


def test_a_reload_restores_range_labels_lanes_and_comparison(view):
    page = view()
    Select(page.find("#lanes")).select_by_value("tid")
    drag(page, (0.3,), (0.9,))
    page.find("#show-labels button").click()
    page.find("[title='thread=web']").click()
    page.press("v")

    def on_screen():
        return page.rows(), page.text("body"), page.labels("strips")

    before = on_screen()
    page.driver.refresh()
    page = ViewerPage(page.driver)
    assert on_screen() == before


def test_past_its_size_time_is_coarsened_and_the_page_says_so(view):
    assert view().text("#coarse") == ""
    fine = "".join(f"a 1 {1 + i}.{i * i * 7919:09}: 1 cycles:\n\t1 f (/a)\n\n" for i in range(50))
    assert view("--exact-times=10", profile=fine).text("#coarse").startswith("Times are rounded to")


MARKUP = "</script><img id=x src=x onerror=alert(1)>"


@pytest.fixture
def by_line(tmp_path):
    path = tmp_path / "<b id=x>.py"
    path.write_text(f"def work():\n    light()\n    heavy()  # {MARKUP}\n")
    frames = [{"name": "work", "file": str(path), "line": line} for line in (2, 3)]
    samples = {"samples": [[0], [1]], "weights": [1, 9], "startValue": 0, "endValue": 10}
    profiles = [{"type": "sampled", "name": "main", "unit": "none", **samples}]
    return json.dumps({"shared": {"frames": frames}, "profiles": profiles})


def test_lines_have_their_text_only_under_source(view, by_line):
    page = view(profile=by_line)
    page.click("work")
    page.press("o")
    assert page.texts("#source .heaviest td") == ["9", "9", "3", ""]
    page = view("--source", profile=by_line)
    page.click("work")
    assert page.texts("#source .heaviest td") == ["9", "9", "3", f"    heavy()  # {MARKUP}"]
    assert not page.has("#x")


def test_labels_stay_text(view):
    key = MARKUP.replace("=", "")
    page = view("--set-label", f"{key}={MARKUP}", state="#labels=1")
    assert key in page.texts("#labels h3")
    Select(page.find("#lanes")).select_by_value(key)
    page.on_strips(page.actions(), 0.02).click().perform()
    assert page.texts("#filters b") == [key]
    assert not page.has("#x, img")


def test_anonymous_functions_are_told_apart_by_place(view):
    def node(number, name, url, line, **more):
        return {
            "id": number,
            "callFrame": {"functionName": name, "url": url, "lineNumber": line},
            **more,
        }

    nodes = [
        node(1, "(root)", "", -1, children=[2, 3]),
        node(2, "", "a.js", 4),
        node(3, "", "b.js", 8),
    ]
    page = view(profile=json.dumps({"nodes": nodes, "samples": [2, 3, 3]}))
    assert page.rows()[0] == "(anonymous) (a.js:5) (anonymous) (b.js:9)"
