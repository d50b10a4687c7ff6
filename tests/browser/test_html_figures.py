"""The HTML viewer's table, shares and diffs, against what the command reports."""

import json
import random
import re

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from viewer_page import ViewerPage


def random_profile(seed):
    """Twelve functions that call each other, and themselves."""
    dice = random.Random(seed)
    names = [f"fn_{letter}" for letter in "abcdefghijkl"]
    stacks = (dice.choices(names, k=dice.randint(1, 9)) for _ in range(300))
    return "".join(f"{';'.join(stack)} {dice.randint(1, 40)}\n" for stack in stacks)


def top(flame, profile, *flags):
    """Rows of self, its share, total, its share and name."""
    lines = flame("--to", "top", *flags, stdin=profile).splitlines()
    return [line.split() for line in lines if re.search(r" fn_\w$", line)]


@pytest.fixture
def view(flame, show):
    def open_viewer(*arguments, profile="", state=""):
        return ViewerPage(show(flame(*arguments, "--to", "html", stdin=profile), "p.html", state))

    return open_viewer


@pytest.mark.parametrize(
    ("state", "flags"),
    [
        ("", ()),
        ("&hide=fn_a%0Afn_b", ("--hide", "fn_[ab]")),
        ("&focus=fn_c%0Afn_d&hide=fn_c", ("--focus", "fn_c", "--focus", "fn_d", "--hide", "fn_c")),
    ],
)
@pytest.mark.parametrize("order", ["merged", "time"])
def test_the_table_agrees_with_top(flame, view, state, flags, order):
    profile = random_profile(1)
    page = view("--order", order, profile=profile, state="#view=functions" + state)
    expected = top(flame, profile, *flags)
    assert len(expected) >= 10
    assert page.table() == expected


def test_search_shares_agree_with_top(flame, view):
    profile = random_profile(2)
    page = view(profile=profile)
    rows = top(flame, profile)
    assert len(rows) == 12
    for _, _, total, share, name in rows[::3]:
        page.press("/", name)
        assert page.text("#matched") == f"{share} · {total} samples"
        page.press(Keys.ESCAPE, "r")


def test_the_table_sorts_filters_and_scrolls(view):
    profile = "".join(f"main;f{i:03} {i + 1}\n" for i in range(500))
    page = view(profile=profile)
    page.press("t")
    assert page.table()[0][-1] == "f499"
    assert len(page.table()) < 50
    page.press(*[Keys.DOWN] * 40)
    assert page.texts("[aria-selected=true] .function span") == [page.selected()] == ["f459"]
    for heading, first in [(2, "main"), (2, "f000"), (3, "f000"), (3, "main")]:
        page.find(f"#headings :nth-child({heading}) button").click()
        assert page.table()[0][-1] == first
    page.press("/", "f12[34]")
    assert [row[-1] for row in page.table()] == ["f124", "f123"]


def test_callers_and_callees(view):
    page = view(profile="main;a;work;x 3\nmain;b;work;y 1\nmain;b;work;x 1\nmain;idle 5\n")
    page.click("work")
    page.press("b")
    assert page.rows("callers") == ["main main", "a b", "work"]
    assert page.rows("callees") == ["work", "x y"]
    page.point_at("x", "callees").perform()
    assert page.texts("#tooltip td")[:2] == ["4 samples", "40.00%"]
    page.click("b", "callers")
    assert page.rows("callers") == ["main", "b", "work"]
    page.find("#rows .line").click()
    assert page.rows("callers") == ["main", "idle"]


PERF = """\
app 7 1.0: 3000000 cpu-clock:
\t4011a0 work+0x10 (/opt/app/server)
\t4010f0 main+0x20 (/opt/app/server)

app 7 1.1: 1000000 cpu-clock:
\t4011b0 work+0x20 (/opt/app/server)
\t4010f0 main+0x20 (/opt/app/server)

"""


def test_metrics_switch(view):
    page = view(profile=PERF)
    assert page.rows() == ["work", "main", "app", "all"]
    page.point_at("work").perform()
    assert page.text("#tooltip .place") == "/opt/app/server"
    assert page.text("#summary") == "4.00 ms"
    page.press("m")
    assert page.text("#summary") == "2 samples"
    assert view("--metric", "samples", profile=PERF).text("#summary") == "2 samples"


def test_frames_of_one_name_merge_and_tell_only_of_the_place_that_they_share(view):
    frames = [{"name": "work", "file": "work.py", "line": line} for line in (7, 42, 50)]
    samples = {"samples": [[0], [1], [2]], "weights": [1, 5, 2], "startValue": 0, "endValue": 8}
    profile = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": frames},
        "profiles": [{"type": "sampled", "name": "main", "unit": "bytes", **samples}],
    }
    page = view(profile=json.dumps(profile))
    assert page.rows()[0] == "work"
    page.point_at("work").perform()
    assert page.text("#tooltip").startswith("work work.py Total 8 B")


def hue(color):
    red, _, blue = color
    return "grey" if red == blue else "red" if red > blue else "blue"


DIFF = "m;grew 20 30\nm;lost 10 0\nm;made 0 10\nm;same 40 40\nm;sank 30 20\n"


def test_a_diff_shows_what_changed(view):
    page = view(profile=DIFF)
    assert page.rows()[0] == "▲ grew \u2212 lost + made same ▼ sank"
    hues = [hue(page.color(label)) for label in ("▲ grew", "\u2212 lost", "same")]
    assert hues == ["red", "blue", "grey"]
    assert page.find("#legend").is_displayed()
    page.point_at("▲ grew").perform()
    assert page.texts("#tooltip td")[:3] == ["20 → 30 samples", "+10", "+50%"]
    page.press("/", "grew|lost|made")
    assert page.text("#matched") == "30.00% → 40.00%"
    page.press(Keys.ESCAPE, "t")
    changes = {row[-1]: " ".join(row[:2]) for row in page.table()}
    assert changes == {"grew": "+10 +50%", "lost": "-10 gone", "made": "+10 new"}
    page.find("#largest [title=sank]").click()
    assert page.text("#largest [title=sank]") == "sank -10.00%"
    assert page.text("#matched") == "30.00% → 20.00%"


def test_a_diff_takes_its_options(view):
    assert hue(view("--negate", profile=DIFF).color("▲ grew")) == "blue"
    assert "lost" not in view("--width-from", "after", profile=DIFF).rows()[0]
    doubled = "m;a 10 20\nm;b 30 60\n"
    assert view("--normalize", profile=doubled).rows() == ["a b", "m", "all"]
    page = view(profile=doubled)
    assert page.rows()[1] == "▲ m"
    page.find("[data-set='color=self']").click()
    assert page.rows() == ["▲ a ▲ b", "m", "all"]


def test_repeated_runs_grey_the_noise(view, tmp_path):
    for side, slow, jumpy in [("before", 300, (100, 500, 300)), ("after", 600, (700, 100, 400))]:
        (tmp_path / side).mkdir()
        for run, weight in enumerate(jumpy):
            text = f"m;slow {slow + run}\nm;jumpy {weight}\nm;rest {1500 - slow - weight}\n"
            text += "".join(f"m;steady{each} {200 + run}\n" for each in range(5))
            (tmp_path / side / f"{run}.folded").write_text(text)
    page = view("diff", tmp_path / "before", tmp_path / "after")
    assert (hue(page.color("▲ slow")), hue(page.color("jumpy"))) == ("red", "grey")
    page.point_at("▲ slow").perform()
    assert page.rows()[1] == "m", "it holds a significant change, but its total is the same"
    assert "grew significantly" in page.text("#tooltip")
    page.press("t")
    verdicts = {row[-1]: row[-2] for row in page.table()}
    assert (verdicts["slow"], verdicts["jumpy"]) == ("grew", "noise")


def test_negative_and_decimal_weights(view):
    page = view(profile="a;up 2.5\na;down -1.25\n")
    assert page.rows() == ["down up", "a", "all"]
    assert page.text("#summary") == "1.25 samples"
    assert (
        view(profile="a -4503599627370497\n").text("#summary") == "-4,503,599,627,370,497 samples"
    )
