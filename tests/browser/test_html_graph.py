"""Zooming, searching, keys and views in the HTML viewer's graph."""

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from viewer_page import ROW_HEIGHT, ViewerPage

PROFILE = """\
main;parse;lex 20
main;parse;alloc 10
main;render;Draw;alloc 15
main;render;Draw 35
main;render 10
main 10
"""
WHOLE = ["alloc", "alloc lex Draw", "parse render", "main", "all"]


def test_opens_with_the_whole_graph(view):
    page = view("--title", "Checkout", "--subtitle", "Tuesday", "--countname", "hits")
    assert page.rows() == WHOLE
    assert page.driver.title == page.text("h1") == "Checkout"
    assert page.text("#summary") == "Tuesday · 100 hits"
    width = page.find("#graph canvas").size["width"]
    assert page.spot("render")[0] - page.spot("parse")[0] == pytest.approx(0.3 * width, abs=1)


def test_click_zooms_and_the_trail_leads_back(view):
    page = view()
    page.click("Draw")
    assert page.rows() == ["alloc", "Draw", "render", "main", "all"]
    assert page.trail() == ["all", "main", "render", "Draw"]
    page.find("#trail div button").click()
    assert page.rows() == WHOLE
    assert page.trail() == ["all", "main"]


def test_tooltip_gives_weights_and_the_share_of_the_zoomed_frame(view):
    page = view()
    page.click("render")
    page.point_at("Draw").perform()
    assert page.text("#tooltip") == (
        "Draw Total 50 samples 50.00% Self 35 samples 35.00% Of zoomed 83.33%"
    )


def test_wheel_zooms_at_the_pointer_and_dragging_pans(view):
    page = view()
    canvas = page.find("#graph canvas")
    at_right_edge = ScrollOrigin.from_element(canvas, canvas.size["width"] // 2 - 5, 0)
    for _ in range(2):
        turn = page.actions().key_down(Keys.CONTROL).scroll_from_origin(at_right_edge, 0, -120)
        turn.key_up(Keys.CONTROL).perform()
    page.wait_until(lambda: page.rows() == ["Draw", "render", "main", "all"])
    page.point_at("main").click_and_hold().move_by_offset(900, 0).release().perform()
    assert page.rows()[-3] == "parse render"
    assert page.trail() == ["all"], "a drag is not a click"


def test_keys_zoom_and_pan(view):
    page = view()
    page.press("++")
    assert "parse render" not in page.rows()
    page.press("aaaaaaaaa")
    assert page.rows() == ["alloc lex", "parse", "main", "all"]
    page.press("ddddddddddddddddd")
    assert page.rows()[-3] == "render"
    page.press("--")
    assert page.rows() == WHOLE


def test_arrows_select_and_enter_zooms(view):
    page = view()
    page.press(Keys.UP, Keys.UP, Keys.UP)
    assert page.selected() == "render"
    page.press(Keys.LEFT, Keys.ENTER)
    assert page.trail() == ["all", "main", "parse"]
    page.press(Keys.RIGHT)
    assert (page.rows(), page.selected()) == (WHOLE, "render")
    page.press(Keys.ENTER, Keys.BACKSPACE, Keys.DOWN)
    assert (page.trail(), page.selected()) == (["all", "main"], "main")
    page.press(Keys.ESCAPE)
    assert (page.trail(), page.selected()) == (["all"], "")


def test_search_as_you_type(view):
    page = view()
    colors = page.color("lex"), page.color("Draw")
    page.press("/", "dra")
    assert page.text("#matched") == "50.00% · 50 samples"
    assert page.color("lex") != colors[0]
    assert page.color("Draw") == colors[1]
    page.press("w|alloc")
    assert page.text("#matched") == "60.00% · 60 samples", "nested matches count once"
    page.find("[data-set='case=1']").click()
    assert page.text("#matched") == "25.00% · 25 samples"
    page.actions().key_down(Keys.CONTROL).send_keys("f").key_up(Keys.CONTROL).perform()
    page.press("^all$")
    assert page.text("#matched") == "No match"
    page.press("(")
    assert page.texts("#matched")[0].startswith("Bad pattern")
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert (page.color("lex"), page.text("#matched")) == (colors[0], "")


def test_matches_are_stepped_through_from_the_widest(view):
    page = view()
    page.press("/", "alloc|lex")
    seen = []
    for _ in range(4):
        page.press(Keys.ENTER)
        seen.append(page.texts("#selected td")[0])
    assert seen == ["20 samples", "15 samples", "10 samples", "20 samples"]
    page.press(Keys.ESCAPE, "nnN")
    assert page.texts("#selected td")[0] == "15 samples"


def test_slivers_are_drawn_searched_and_reached(view):
    slivers = "".join(f"main;f{i:05};leaf{i:05} 1\n" for i in range(20000))
    page = view("--inverted", profile=slivers)
    assert page.rows() == ["all", "main"]
    paper = page.pixel(300, 4.5 * ROW_HEIGHT)
    assert all(page.pixel(x, 3.5 * ROW_HEIGHT) != paper for x in range(300, 310))
    page.press("/", "leaf0000[01]")
    assert page.text("#matched") == "0.01% · 2 samples"
    page.labels()
    assert page.pixel(0, 3.5 * ROW_HEIGHT) != page.pixel(5, 3.5 * ROW_HEIGHT)
    page.press(Keys.ENTER)
    assert page.rows() == ["all", "main", "f00000", "leaf00000"]


def test_order_direction_and_reversal(view):
    page = view()
    page.press("i")
    assert page.rows() == WHOLE[::-1]
    page.find("[data-set='sort=weight']").click()
    assert page.rows()[2:4] == ["render parse", "Draw lex alloc"]
    page.press("r")
    assert page.rows()[1:3] == ["Draw alloc lex main render", "render Draw parse parse main"]
    assert view("--inverted", "--sort", "weight").rows()[2] == "render parse"


def test_zoom_survives_a_new_order(view):
    page = view()
    page.click("parse")
    page.press("s")
    assert page.rows() == ["lex alloc", "parse", "main", "all"]


def test_time_order_keeps_calls_apart_with_their_gaps(view):
    page = view("--order", "time", profile="m;b 1\nm 2\nm;b 1\nm;a;c 1\nm;c 3\n")
    assert page.rows() == ["c", "b b a c", "m", "all"]
    starts = sorted(x for text, x, _ in page.labels() if text == "b")
    width = page.find("#graph canvas").size["width"]
    assert starts[1] - starts[0] == pytest.approx(3 / 8 * width, abs=1)
    page.click("a")
    page.press("h")
    assert page.rows() == ["b b c", "m", "all"]
    page.press("s")
    assert page.rows() == ["b c", "m", "all"]


def test_hide_focus_and_undo(view):
    page = view()
    page.point_at("render").context_click().perform()
    page.find("#menu [title^=Hide]").click()
    assert page.rows() == ["alloc alloc lex", "Draw parse", "main", "all"]
    page.click("alloc")
    page.find("#actions [title^=Focus]").click()
    page.press(Keys.ESCAPE)
    assert page.rows() == ["alloc alloc", "Draw parse", "main", "all"]
    assert page.text("#summary") == "25 samples"
    page.find("#filters button").click()
    assert page.text("#summary") == "100 samples"
    page.press("u")
    assert page.rows() == WHOLE


def test_state_lives_in_the_url(view):
    page = view()
    page.press("is")
    page.click("parse")
    page.press("/", "lex")
    page.wait_until(lambda: "search=lex" in page.driver.current_url)
    shown = page.rows()

    page.driver.refresh()
    page = ViewerPage(page.driver)
    assert page.rows() == shown == ["all", "main", "parse", "lex alloc"]
    assert page.text("#matched") == "20.00% · 20 samples"
    page.driver.back()
    page.wait_until(lambda: page.text("#matched") == "")
    page.driver.back()
    page.wait_until(lambda: page.trail() == ["all"])


def test_a_nonsensical_url_still_opens(view):
    state = "#zoom=9_x&range=5_1&sort=up&metric=no&hide=nobody&order=z&function=q"
    assert view(state=state).rows() == WHOLE


@pytest.mark.parametrize("flags", [(), ("--inverted",)])
def test_a_deep_graph_opens_at_its_root_and_scrolls(view, flags):
    page = view(*flags, profile=";".join(f"f{i}" for i in range(50000)) + " 1\n")
    assert "all" in page.rows()
    origin = ScrollOrigin.from_element(page.find("#graph"))
    page.actions().scroll_from_origin(origin, 0, 2000 if flags else -2000).perform()
    page.wait_until(lambda: "f110" in page.rows())
    page.click("f110")
    assert page.selected() == "f110"
    page.press("/", "f49999", Keys.ENTER)
    assert "f49999" in page.rows()


def test_labels_shrink_to_what_tells_them_apart(view):
    name = "std::__detail::_Executor<char const*, std::allocator<int>, true>::_M_dfs(int, long)"
    page = view(profile=f"{name} 16\nrest 84\n")
    label = page.rows()[0].removeprefix("rest ")
    assert label == ".._Executor<..>::_M_dfs(..)"


def test_the_sheet_lists_the_keys(view):
    page = view()
    page.press("?")
    assert "Copy stack C" in page.text("#help")
    page.press(Keys.ESCAPE)
    assert not page.find("#help").is_displayed()
