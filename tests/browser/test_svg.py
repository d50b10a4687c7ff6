"""Using the SVG in a browser."""

import shutil
import subprocess

import pytest

pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
from selenium.webdriver import Keys
from svg_page import Graph

PROFILE = """\
main 10
main;parse 20
main;parse;lex 15
main;parse;parse 5
main;render;Paint 30
main;render;layout 20
"""
DEEP = ";".join(f"f{depth}" for depth in range(200)) + " 1\n"
HOSTILE = '"><script>window.hacked=1</script><img src=x onerror="window.hacked=1">]]>-->'


def test_click_zooms_and_reset_returns(draw):
    graph = draw()
    assert not graph.part("#unzoom").is_displayed()
    graph.click("parse")
    assert [graph.width(name) for name in ("main", "parse", "lex", "render")] == [
        1180,
        1180,
        442,
        0,
    ]
    graph.part("#unzoom").click()
    assert [graph.width(name) for name in ("main", "parse", "lex", "render")] == [
        1180,
        472,
        177,
        590,
    ]
    assert not graph.part("#unzoom").is_displayed()


def test_a_large_graph_zooms_searches_and_resets_alike(draw):
    filler = "".join(f"tiny;f{number} 0.01\n" for number in range(10_000))
    graph = draw("--minwidth", "0", profile=PROFILE + filler)
    whole = graph.box("layout")
    at = "return document.elementFromPoint(arguments[1], arguments[2]).parentNode.textContent"
    graph.click("render")
    assert graph.run(at, 20, whole["y"] + 2).startswith("Paint (30 samples")
    assert graph.run(at, 1150, whole["y"] + 2).startswith("layout (20 samples")
    graph.search("layout")
    assert set(graph.marked()) == {"layout"}
    assert graph.text("#matched") == "Matched: 10.00% (40.00% of the zoomed frame)"
    graph.part("#unzoom").click()
    assert (graph.box("layout"), graph.marked()) == (whole, ["layout"])


def test_hover_gives_self_weight_and_the_share_of_the_zoomed_frame(draw):
    graph = draw()
    graph.hover("parse")
    assert graph.text("#details") == "Function: parse (40 samples, 40.00%), self 20 samples"
    graph.click("parse")
    graph.hover("lex")
    assert graph.text("#details").endswith("self 15 samples, 37.50% of the zoomed frame")


def test_details_shorten_only_a_name_that_would_hide_the_numbers(draw):
    fits, too_long = "a" * 70, "b" * 300
    graph = draw(profile=f"{fits};{too_long} 1\n")
    graph.hover(fits)
    assert fits in graph.text("#details")
    graph.hover(too_long)
    assert graph.text("#details").endswith("bb.. (1 samples, 100.00%), self 1 samples")
    assert graph.run("return svg.querySelector('#details').getBBox().width") < 1190


def test_self_weight_leaves_out_children_too_narrow_to_draw(draw):
    graph = draw("--minwidth", "5%", "--countname", "us", profile="a 2000000\na;b 1000\n")
    graph.hover("a")
    assert graph.text("#details").endswith("self 2,000,000 us (2.00 s of 2.00 s)")
    assert "1 narrow frame was left out" in graph.text("#omitted")


def test_search_counts_nested_matches_once(draw):
    graph = draw()
    graph.search("^(parse|layout)$")
    assert graph.marked() == ["parse", "parse", "layout"]
    assert graph.text("#matched") == "Matched: 60.00%"
    graph.click("render")
    assert graph.text("#matched") == "Matched: 60.00% (40.00% of the zoomed frame)"
    graph.part("#search").click()
    assert (graph.marked(), graph.text("#matched")) == ([], "")


def test_search_share_is_exact_where_widths_are_rounded(draw):
    profile = "rest 97000\n" + "".join(f"hit{number} 10\n" for number in range(300))
    graph = draw(profile=profile, suffix="?s=hit")
    assert graph.text("#matched") == "Matched: 3.00%"


def test_ignore_case(draw):
    graph = draw()
    graph.search("paint")
    assert graph.text("#matched") == "No matches"
    graph.part("#ignorecase").click()
    assert graph.marked() == ["Paint"]
    graph.control("i")
    assert graph.marked() == []


def test_a_bad_pattern_gives_a_message(draw):
    graph = draw()
    graph.search("parse(")
    assert graph.text("#matched") == "Bad pattern: Unterminated group"
    assert graph.marked() == []


def test_zoom_and_search_follow_the_url_and_the_back_button(draw):
    graph = draw()
    graph.click("render")
    graph.search("lay")
    graph.driver.refresh()
    graph = Graph(graph.driver)
    assert (graph.width("render"), graph.marked()) == (1180, ["layout"])
    graph.driver.back()
    graph.wait(lambda: Graph(graph.driver).marked() == [])
    assert Graph(graph.driver).width("render") == 1180
    graph.driver.back()
    graph.wait(lambda: Graph(graph.driver).width("render") == 590)


@pytest.mark.parametrize("fragment", ["#zoom=999", "#zoom=length&search=%", "#zoom=-1"])
def test_a_stale_url_shows_the_whole_graph(draw, fragment):
    assert draw(suffix=fragment).width("render") == 590


@pytest.mark.parametrize(("flags", "deeper"), [((), Keys.UP), (("--inverted",), Keys.DOWN)])
def test_keys(draw, flags, deeper):
    graph = draw(*flags)
    graph.press(deeper, deeper, deeper)
    assert graph.text("#details").startswith("Function: render ")
    graph.press(Keys.LEFT, Keys.ENTER)
    assert graph.width("parse") == 1180
    graph.control("f")
    graph.press("lex")
    assert graph.marked() == ["lex"]
    graph.press(Keys.ESCAPE)
    assert (graph.marked(), graph.width("parse")) == ([], 1180)
    graph.press(Keys.ESCAPE)
    assert graph.width("parse") == 472


def test_a_name_can_be_copied(draw):
    graph = draw()
    graph.hover("layout")
    graph.control("c")
    graph.wait(lambda: graph.text("#details") == "Copied: layout")
    graph.control("f")
    graph.control("v")
    assert graph.marked() == ["layout"]


def test_a_deep_graph_opens_at_its_root_with_its_controls_in_sight(draw):
    graph = draw(profile=DEEP)
    height = graph.run("return innerHeight")
    top = "return svg.querySelector('#search').getBoundingClientRect().top"
    graph.wait(lambda: 0 < graph.run(top) < 30)
    assert height / 2 < graph.box("all")["bottom"] < height


def test_a_deep_icicle_graph_keeps_its_details_in_sight(draw):
    graph = draw("--inverted", profile=DEEP)
    graph.hover("f3")
    bottom = graph.run("return svg.querySelector('#details').getBoundingClientRect().bottom")
    assert graph.box("all")["top"] == 36
    assert bottom < graph.run("return innerHeight")


def test_a_fluid_graph_follows_the_window(draw):
    name = "a_name_of_some_length_" * 3
    graph = draw("--fluid", profile=f"{name} 1\nother 1\n")
    assert graph.width("all") > 1220
    assert graph.label(name) == name
    graph.driver.set_window_size(600, 600)
    graph.wait(lambda: graph.label(name).endswith(".."))
    graph.click(name)
    assert 550 < graph.width(name) == graph.width("all") < 600


@pytest.mark.parametrize("flags", [(), ("--keep-tail",)])
def test_the_script_fits_labels_as_the_library_does(draw, flags):
    names = [
        "std::__detail::_Executor<__gnu_cxx::it<char const*>, true>::_M_dfs(_Match_mode, long)",
        "<alloc::vec::Vec<T> as core::ops::Drop>::drop",
        "io/netty/channel/AbstractChannelHandlerContext.fireChannelRead",
        "(anonymous namespace)::operator<<(std::ostream&, Thing const&)",
        "Thread::RunThread(void*)",
        "日本語の関数名とe\u0301e\u0301e\u0301のテストです",
    ]
    stack = ";".join(names)
    profile = "".join(f"w{width};{stack} {width}\n" for width in (2, 3, 5, 9, 14, 22, 33, 45))
    graph = draw(*flags, profile=profile)
    labels = "return [...svg.querySelectorAll('#frames text')].map((text) => text.textContent)"
    written = graph.run(labels)
    for name in ("w2", "w3", "w5", "w9", "w14", "w22", "w33", "w45"):
        graph.run(
            "arguments[1].dispatchEvent(new Event('click', {bubbles: true}))", graph.frame(name)
        )
    assert graph.run(labels) != written
    graph.press(Keys.ESCAPE)
    assert graph.run(labels) == written


def test_a_diff_keeps_its_cues_when_zoomed(draw):
    graph = draw(profile="main;old 30 0\nmain;new 0 40\nmain;slow 10 30\nidle 500 500\n")
    graph.click("main")
    labels = [graph.label(name) for name in ("old", "new", "slow")]
    assert labels == ["\u2212 old", "+ new", "\u25b2 slow"]
    graph.search("slow")
    assert graph.text("#matched").startswith("Matched: 5.26%, before 1.85%")


@pytest.mark.parametrize(
    ("theme", "system", "ink"),
    [("auto", "light", 0), ("auto", "dark", 232), ("light", "dark", 0), ("dark", "light", 232)],
)
def test_themes(draw, theme, system, ink):
    graph = draw("--theme", theme)
    wish = {"name": "prefers-color-scheme", "value": system}
    graph.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [wish]})
    color = graph.part("#title").value_of_css_property("color")
    graph.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert color == f"rgba({ink}, {ink}, {ink}, 1)"


def test_two_graphs_in_one_page_keep_to_themselves(flame, show):
    pictures = [flame("--theme", theme, stdin=PROFILE) for theme in ("light", "dark")]
    driver = show(f"<!doctype html><meta charset=utf-8>{''.join(pictures)}<input>", "page.html")
    first, second = Graph(driver, 0), Graph(driver, 1)
    second.click("parse")
    first.search("lex")
    assert (first.width("parse"), second.width("parse")) == (472, 1180)
    assert (first.marked(), second.marked()) == (["lex"], [])
    first.press(Keys.ESCAPE)
    assert (first.marked(), second.width("parse")) == ([], 1180)
    assert driver.current_url.endswith("page.html")
    assert first.part("#title").value_of_css_property("color") == "rgba(0, 0, 0, 1)"


@pytest.mark.parametrize("page", ["graph.svg", "page.html"])
def test_hostile_text_stays_text(flame, show, tmp_path, page):
    attributes = tmp_path / "attributes"
    attributes.write_text(
        f"plain\ttitle={HOSTILE}\tclass={HOSTILE}\thref= JavaScript:window.hacked=1"
        '\tg_extra=onclick="window.hacked=1" onmouseover=window.hacked=1\n'
    )
    keys = ("title", "subtitle", "notes", "countname", "nametype", "fonttype")
    flags = [f"--{key}={HOSTILE}" for key in keys]
    picture = flame(*flags, "--nameattr", attributes, stdin=f"{HOSTILE};plain 1\n")
    graph = Graph(show(picture, page))
    graph.click(HOSTILE)
    graph.part("[data-name=plain]").click()
    assert graph.run("return window.hacked") is None
    assert graph.run("return document.querySelectorAll('script, img, a').length") == 1
    assert graph.text("#title") == graph.label(HOSTILE) == HOSTILE


def test_it_draws_without_a_browser(flame):
    if not shutil.which("rsvg-convert"):
        pytest.skip("rsvg-convert is not on the PATH")
    picture = flame(stdin=PROFILE).encode()
    done = subprocess.run(["rsvg-convert"], input=picture, capture_output=True, check=True)
    assert done.stderr == b""
    assert [int.from_bytes(done.stdout[at : at + 4], "big") for at in (16, 20)] == [1200, 134]
