"""Links, keys, searches and small windows in the HTML viewer, in both browsers."""

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from viewer_page import ViewerPage

PROFILE = """\
main;JS:^handle;leaf 20
main;fmt.(*pp).doPrintf;leaf 30
main;render;leaf 40
main;render 10
"""


@pytest.fixture(params=["chromium", "firefox"])
def engine(request):
    return request.param


def reloaded(page):
    page.driver.refresh()
    return ViewerPage(page.driver)


@pytest.mark.parametrize(("name", "share"), [("JS:^handle", "20"), ("fmt.(*pp).doPrintf", "30")])
def test_a_copied_name_is_found(view, name, share):
    page = view()
    page.press("/", name)
    assert page.text("#matched").startswith(f"{share}.00%")


def test_a_reload_keeps_the_current_match_and_a_deep_zoom_in_sight(view):
    deep = ";".join(f"f{depth}" for depth in range(150))
    page = view(profile=f"{deep};hit 2\n{deep};last;hit 1\nrest 9000\n")
    page.press("/", "hit", Keys.ENTER, Keys.ENTER)
    before = page.rows(), page.text("#position"), page.selected()
    assert "last" in before[0][1]
    assert before[1:] == ("2 of 2", "hit")
    page = reloaded(page)
    assert (page.rows(), page.text("#position"), page.selected()) == before


def test_back_passes_over_half_typed_searches(view):
    page = view()
    page.click("render")
    page.press("/", "leaf")
    page.driver.back()
    page.wait_until(lambda: page.find("#search").get_property("value") == "")
    assert page.trail()[-1] == "render"


def test_enter_zooms_and_does_not_press_the_last_clicked_button(view):
    page = view()
    page.find("[data-set='reversed=1']").click()
    page.press(Keys.UP, Keys.UP, Keys.ENTER)
    assert page.trail() == ["all", "leaf"]
    assert page.find("[data-set='reversed=1']").get_attribute("aria-pressed") == "true"


def test_a_menu_takes_arrows_and_space_and_gives_the_focus_back(view):
    page = view()
    page.point_at("render").context_click().perform()
    page.press(Keys.DOWN, Keys.DOWN, Keys.DOWN)
    assert page.driver.switch_to.active_element.text.startswith("Hide")
    page.press(Keys.SPACE)
    assert page.texts("#filters b") == ["Hidden"]
    assert page.driver.switch_to.active_element.get_attribute("id") == "graph"


def test_a_resting_pointer_leaves_the_selection_to_the_keys(view):
    page = view()
    page.point_at("render").perform()
    page.press(Keys.UP, Keys.UP, Keys.ENTER, "i")
    page.labels()
    assert page.selected() == "main"


def test_figures_are_not_rounded_into_false_ones(view):
    assert view("--unit=bytes", profile="a 1023\n").text("#summary") == "1,023 B"


def test_on_a_phone_a_diff_names_what_changed_and_no_figure_is_clipped(flame, show):
    text = flame("--to=html", stdin="m;slower 100 237\nm;same 9763 9763\n")
    show(text, "p.html")
    driver = show("<iframe src=p.html width=360 height=640></iframe>", "phone.html")
    driver.switch_to.frame(0)
    page = ViewerPage(driver)
    assert page.text("#largest button") == "slower +1.37%"
    page.find("[data-set='view=functions']").click()
    clipped = """return [...document.querySelectorAll("#rows .line > :not(.function)")]
        .filter((cell) => cell.scrollWidth > cell.clientWidth).map((cell) => cell.textContent)"""
    assert "slower" in page.text("#rows")
    assert driver.execute_script(clipped) == []
    assert driver.execute_script("return document.body.scrollWidth") == 360
    driver.switch_to.default_content()
