"""The HTML viewer as a file: safety, damage, embedding, themes, copying and saving."""

import html
import re
import struct

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from viewer_page import ROW_HEIGHT, ViewerPage

PROFILE = "main;parse;lex 2.5\nmain;parse 1\nmain;read_[k] 4\n"
ROWS = ["lex", "parse read", "main", "all"]
PAYLOAD = re.compile(r'(?<=id="flame-payload">)[^<]*')


@pytest.fixture
def text(flame):
    return flame("--to", "html", stdin=PROFILE)


@pytest.fixture
def devtools(browser):
    yield browser.execute_cdp_cmd
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})


def test_a_small_profile_makes_a_small_file(flame):
    stacks = "".join(f"main;module{i % 20};function_{i * 7919:x} {i}\n" for i in range(1000))
    assert len(flame("--to", "html", stdin=stacks).encode()) < 80_000


def test_names_stay_text(flame, show):
    names = ["</script><b id=x>", "<!--", "<img src=x onerror=alert(1)>", "${1}{{title}}"]
    profile = ";".join(names).encode() + b";caf\xe9 \xe2\x82\xac;a\xe2\x80\xaeb\x1b 1\n"
    title = "</title><b id=x>"
    made = flame("--to", "html", "--inverted", "--title", title, "--subtitle", title, stdin=profile)
    page = ViewerPage(show(made, "p.html"))
    shown = [*names, "café €", "a\ufffdb\ufffd"]
    assert page.rows() == ["all", *shown]
    page.click(names[0])
    assert page.texts("#tooltip .name") == [names[0]]
    page.press("*")
    assert page.text("#matched") == "100.00% · 1 samples"
    page.press("f", "b")
    assert sorted(row[-1] for row in page.table()) == sorted(shown)
    assert page.driver.title == title
    assert not page.has("#x, img")


def test_the_policy_allows_nothing_else(text, show):
    added = text.replace("</body>", "<script>document.title = 'ran'</script></body>")
    page = ViewerPage(show(added, "p.html"))
    assert page.driver.title == "Flame Graph"
    assert ["Content Security Policy" in e["message"] for e in page.driver.get_log("browser")] == [
        True
    ]
    assert "default-src 'none'" in text
    assert "unsafe-" not in text


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: PAYLOAD.sub(lambda found: found[0][:40] + "AAAA" + found[0][44:], text),
        lambda text: PAYLOAD.sub("not base64!", text),
        lambda text: PAYLOAD.sub("bGliZmxhbWUgcGF5bG9hZAI=", text),
        lambda text: PAYLOAD.sub("bGliZmxhbWUgcGF5bG9hZAEA/////w8=", text),
        lambda text: text[:-100],
        lambda text: text[:-5000],
    ],
    ids=["changed", "garbled", "later version", "huge count", "cut", "cut within the viewer"],
)
def test_damage_gives_a_message(text, show, damage):
    page = ViewerPage(show(damage(text), "p.html"))
    assert page.text("#notice").startswith("This profile cannot be opened It ")


def test_a_file_with_other_line_ends_opens(text, show):
    assert ViewerPage(show(text.replace("\n", "\r\n"), "p.html")).rows() == ROWS


def test_a_browser_without_base64_in_its_arrays_opens_it(text, show, devtools):
    older = devtools(
        "Page.addScriptToEvaluateOnNewDocument", {"source": "delete Uint8Array.fromBase64"}
    )
    driver = show(text, "p.html")
    devtools("Page.removeScriptToEvaluateOnNewDocument", older)
    assert driver.execute_script("return Uint8Array.fromBase64") is None
    assert ViewerPage(driver).rows() == ROWS


def test_a_profile_without_weight_says_so(flame, show):
    page = ViewerPage(show(flame("--to", "html", stdin="main 0\n"), "p.html"))
    page.press("+", Keys.UP, Keys.ENTER, "rt", Keys.DOWN, "n")
    assert page.text("#empty") == "There is no weight to show."


def test_sandboxed_frames_work_and_keep_apart(text, show):
    frame = f'<iframe sandbox="allow-scripts" width=900 height=300 srcdoc="{html.escape(text)}">'
    driver = show(f"<!doctype html>{frame}</iframe>{frame}</iframe>", "host.html")
    driver.switch_to.frame(0)
    page = ViewerPage(driver)
    page.click("parse")
    page.press("/", "lex")
    assert page.rows() == ["lex", "parse", "main", "all"]
    assert page.text("#matched") == "33.33% · 2.5 samples"
    driver.switch_to.default_content()
    driver.switch_to.frame(1)
    assert ViewerPage(driver).rows() == ROWS
    driver.switch_to.default_content()
    assert "#" not in driver.current_url


def test_the_theme_follows_the_system_unless_chosen(flame, text, show, devtools):
    def is_dark(page):
        page.labels()
        return sum(page.pixel(5, 5)) < 100

    page = ViewerPage(show(text, "p.html"))
    for scheme in ("light", "dark"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        devtools("Emulation.setEmulatedMedia", {"features": features})
        assert is_dark(page) == (scheme == "dark")
    page.press("l")
    assert not is_dark(page)
    light = flame("--to", "html", "--theme", "light", stdin=PROFILE)
    assert not is_dark(ViewerPage(show(light, "p.html")))


def test_a_phone_gets_a_sharp_graph_that_pinches(text, show, devtools):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 3, "mobile": True}
    devtools("Emulation.setDeviceMetricsOverride", phone)
    devtools("Emulation.setTouchEmulationEnabled", {"enabled": True})
    page = ViewerPage(show(text, "p.html"))
    assert page.rows() == ROWS
    assert page.driver.execute_script("return document.body.scrollWidth") == 360
    canvas = page.find("#graph canvas")
    assert canvas.get_property("width") == 3 * canvas.size["width"]

    for kind, x in [("touchStart", 50), ("touchMove", 100), ("touchMove", 300)]:
        fingers = [{"x": 20, "y": 400, "id": 0}, {"x": x, "y": 400, "id": 1}]
        devtools("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    devtools("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_until(lambda: page.rows() == ["lex", "parse", "main", "all"])


def test_names_and_stacks_are_copied(text, show):
    page = ViewerPage(show(text, "p.html"))
    page.click("lex")
    for key, pasted in [("c", "lex"), ("C", "main parse lex")]:
        page.driver.execute_script("document.getElementById('toast').textContent = ''")
        page.press(key)
        page.wait_until(lambda: page.texts("#toast") == ["Copied"])
        page.press("/")
        page.actions().key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
        assert page.find("#search").get_property("value") == pasted
        page.press(Keys.ESCAPE)


def test_the_view_is_saved_as_folded_text(flame, text, show, save):
    page = ViewerPage(show(text, "p.html"))
    assert flame("--strict", "--to=folded", stdin=save(page, "e")) == flame(
        "--to=folded", stdin=PROFILE
    )
    page.click("parse")
    totals = b"# samples: 3.5 samples.\n# Of a whole of 7.5 samples.\n"
    heading = b"# Flame Graph.\n" + totals + b"# Zoomed to: parse.\n"
    assert save(page, "e") == heading + b"main;parse 1\nmain;parse;lex 2.5\n"
    page.press("hr")
    page.click("lex")
    assert save(page, "e").endswith(
        b"# Hidden: parse.\n# Zoomed to: lex.\n# Stacks are reversed.\nlex;main 2.5\n"
    )


@pytest.mark.parametrize(
    ("profile", "order"),
    [("m;b 1\nm 2\nm;b;c 1\nm;a 1\nm 5\n", "time"), (" 1 1\nm;a 1 0\nm;b 2 3\n", "merged")],
)
def test_charts_and_diffs_are_saved_whole(flame, show, save, profile, order):
    page = ViewerPage(show(flame("--to", "html", "--order", order, stdin=profile), "p.html"))
    assert save(page, "e").decode().split(".\n", 2)[2] == profile


def test_the_view_is_saved_as_a_picture(text, show, save):
    page = ViewerPage(show(text, "p.html"))
    page.find("#save").click()
    picture = save(page, "p")
    assert picture.startswith(b"\x89PNG")
    width = page.find("#graph canvas").size["width"]
    heading_rows = 2.5
    height = 2 * (heading_rows + len(ROWS)) * ROW_HEIGHT
    assert struct.unpack(">II", picture[16:24]) == (2 * width, height)
