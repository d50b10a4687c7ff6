"""The first picture of a recording: its title, its colours and its long names."""

import json
import re

import pytest

pytest.importorskip("selenium")

from test_html_time import perf_text

TEMPLATE = f"std::map<{'std::basic_string<char, std::char_traits<char> >, ' * 12}int>::find(int)"


@pytest.fixture
def recording(flame):
    """Stored JSON with the metadata that `flame record` sets."""
    frames = [
        ("schedule", "[kernel.kallsyms]"),
        ("write", "/usr/lib/libc.so.6"),
        ("main", "/bin/shop"),
    ]
    text = "shop 7 1.0: 1000000 cpu-clock:\n"
    text += "".join(f"\t1000 {name}+0x1 ({module})\n" for name, module in frames)
    stored = json.loads(flame("--to=json", stdin=text))
    meta = {
        "program": "/bin/shop",
        "duration-ns": "4020000000",
        "period": "1003009",
        "period-unit": "nanoseconds",
    }
    stored["libflame"]["meta"] = [{"key": key, "value": value} for key, value in meta.items()]
    return json.dumps(stored)


def test_the_viewer_names_the_program_and_explains_its_colours(view, recording):
    page = view(profile=recording)
    assert page.text("h1") == page.driver.title == "shop, 4.02 s at 997 Hz"
    assert page.text("#origins") == "program libraries kernel other"
    swatches = page.driver.execute_script("""return [...document.querySelectorAll("#origins i")]
        .map((swatch) => swatch.style.background.match(/\\d+/g).map(Number))""")
    for at, name in enumerate(["main", "write", "schedule", "shop"]):
        color = page.color(name)
        distances = [sum(abs(a - b) for a, b in zip(color, each, strict=True)) for each in swatches]
        assert distances.index(min(distances)) == at, name


def test_the_svg_does_too_unless_it_is_told_otherwise(draw, recording):
    graph = draw(profile=recording)
    assert graph.text("#title") == "shop, 4.02 s at 997 Hz"
    assert graph.text("#legend").split() == ["program", "libraries", "kernel", "other"]
    graph = draw("--colors=hot", "--title=Mine", profile=recording)
    assert (graph.text("#title"), graph.part("#legend")) == ("Mine", None)


def test_other_profiles_have_no_legend(view):
    page = view(profile=perf_text([("web", 7, 0, "main")]))
    assert (page.text("h1"), page.find("#origins").is_displayed()) == ("Flame Graph", False)


@pytest.mark.parametrize(
    ("name", "short"),
    [
        (TEMPLATE, "std::map<..>::find(int)"),
        (
            f"core::ptr::drop_in_place::<{'Option<Vec<u8>>, ' * 30}u8>",
            "core::ptr::drop_in_place::<..>",
        ),
    ],
    ids=["c++", "rust"],
)
def test_long_names_lose_their_templates_first(flame, view, name, short):
    profile = f"{name} 1\n"
    page = view(profile=profile)
    page.click(short)
    assert page.selected() == short
    page.press("t")
    assert page.cells()[0][-1] == short
    for report in ("top", "tree", "callers", "term"):
        assert short in flame("--to", report, stdin=profile)
    assert name in flame("--to=top", "--columns=0", stdin=profile)


@pytest.mark.parametrize(
    ("name", "file", "origin"),
    [
        ("work", "/src/a.py", "Python"),
        ("shop.Cart.total", "Cart.java", "Java"),
        ("shop.Cart$$Lambda.run", "", "Java"),
        ("handle", "node:events", "JavaScript"),
        ("work", "a.lua", "JIT or script"),
    ],
)
def test_each_language_has_its_colour(flame, name, file, origin):
    stored = json.loads(flame("--to=json", stdin="work_[j] 1\n"))
    stored["children"][0] |= {"name": name, "frame": {"kind": "jit", "file": file}}
    picture = flame("--color-by=origin", stdin=json.dumps(stored))
    assert re.findall('class="sample origin".*>(.+)</text>', picture) == [origin]
