"""speedscope and d3-flame-graph open what we write. `npm ci` in tests/peers installs them."""

import base64
import json

import pytest

FOLDED = 'main;parse;<b>"read"</b> 300\nmain;draw 500\nmain 100\nmain;parse 40\nidle 60\n'
TOTALS = {"main": 940, "draw": 500, "parse": 340, '<b>"read"</b>': 300, "idle": 60}
SELVES = {"main": 100, "draw": 500, "parse": 40, '<b>"read"</b>': 300, "idle": 60}


@pytest.fixture
def package(root):
    def find(name):
        folder = root / "tests/peers/node_modules" / name
        return folder if folder.exists() else pytest.skip(f"{name} is not installed in tests/peers")

    return find


def wait_for(browser, script):
    from selenium.webdriver.support.wait import WebDriverWait

    return WebDriverWait(browser, 60, 0.1).until(lambda _: browser.execute_script(script))


def test_d3_flame_graph_draws_our_json(flame, package, show):
    script = package("d3-flame-graph") / "dist/d3-flamegraph.umd.min.js"
    d3 = package("d3") / "dist/d3.min.js"
    page = f"""<!doctype html><meta charset="utf-8"><div id="chart"></div>
        <script src="{d3.as_uri()}"></script><script src="{script.as_uri()}"></script>
        <script>
        const chart = (flamegraph.default || flamegraph)().width(1000).transitionDuration(0);
        d3.select("#chart").datum({flame("--to", "json", stdin=FOLDED)}).call(chart);
        </script>"""
    drawn = wait_for(
        show(page, "d3.html"),
        """const frames = [...document.querySelectorAll("#chart g.frame")];
        return frames.length && Object.fromEntries(frames.map(
            (g) => [g.getAttribute("name"), Math.round(g.getAttribute("width"))]));""",
    )
    assert drawn == {"all": 1000, **TOTALS}


@pytest.mark.parametrize("order", ["merged", "time"])
def test_speedscope_shows_our_totals(flame, package, browser, tmp_path, order):
    page = package("speedscope") / "dist/release/index.html"
    written = flame("--order", order, "--to", "speedscope", stdin=FOLDED)
    encoded = base64.b64encode(written.encode()).decode()
    loader = tmp_path / "profile.js"  # as speedscope's own command hands a file over
    loader.write_text(f'speedscope.loadFileFromBase64("profile.json", "{encoded}")')
    browser.get(f"{page.as_uri()}#localProfilePath={loader}&view=sandwich")
    rows = wait_for(
        browser,
        """const rows = [...document.querySelectorAll("tr")].filter((r) => r.querySelector("td"));
        return rows.length && rows.map((r) => [...r.cells].map((cell) => cell.textContent));""",
    )
    assert {name: int(total.split()[0]) for total, _, name in rows} == TOTALS
    assert {name: int(own.split()[0]) for _, own, name in rows} == SELVES


def test_our_speedscope_follows_its_schema(flame, package, data):
    jsonschema = pytest.importorskip("jsonschema")
    schema = (package("speedscope") / "dist/release/file-format-schema.json").read_text()
    for name in ("json/format-1.json", "speedscope/threads.json"):
        written = flame("--order", "time", "--to", "speedscope", data / name)
        jsonschema.validate(json.loads(written), json.loads(schema))
