"""Functions of one name, long names, source lines, and what sets the height of a graph."""

import json
import re

import pytest


def speedscope(*weighted):
    """Each stack is a list of (name, file, line)."""
    frames = sorted({frame for stack, _ in weighted for frame in stack})
    profile = {
        "type": "sampled",
        "name": "main",
        "unit": "none",
        "samples": [[frames.index(frame) for frame in stack] for stack, _ in weighted],
        "weights": [weight for _, weight in weighted],
    }
    shared = {"frames": [{"name": name, "file": file, "line": line} for name, file, line in frames]}
    return json.dumps({"shared": shared, "profiles": [profile]})


RUNS = speedscope(([("run", "app/db.py", 3)], 1), ([("run", "app/web.py", 9)], 99))


@pytest.mark.parametrize("report", ["top", "markdown", "callers", "tree"])
def test_a_report_never_charges_two_functions_to_one_file(flame, report):
    assert not re.search(r"(db|web)\\?\.py", flame("--to", report, stdin=RUNS))


def test_qualified_names_tell_functions_apart_by_as_little_as_it_takes(flame):
    qualified = ["--granularity=qualified", "--to=folded"]
    assert flame(*qualified, stdin=RUNS) == "run (db.py) 1\nrun (web.py) 99\n"
    twins = speedscope(([("run", "/a/x/u.py", 3)], 1), ([("run", "/a/y/u.py", 9)], 2))
    assert flame(*qualified, stdin=twins) == "run (x/u.py) 1\nrun (y/u.py) 2\n"


def test_a_qualified_diff_matches_across_checkouts(flame, tmp_path):
    (tmp_path / "before").write_text(RUNS.replace("app/", "/old/app/").replace("99", "50"))
    diff = flame("diff", "--match=qualified", "--to=folded", tmp_path / "before", "-", stdin=RUNS)
    assert diff == "run (db.py) 1 1\nrun (web.py) 50 99\n"


def test_anonymous_functions_have_a_row_each(flame):
    closures = speedscope(*(([("(anonymous)", "a.js", line)], line) for line in (4, 8)))
    rows = flame("--to=top", stdin=closures).splitlines()[-2:]
    assert [re.search(r"a\.js:\d", row)[0] for row in rows] == ["a.js:8", "a.js:4"]


def test_short_names_join_tiers_and_instances_of_templates(flame):
    text = "JS:*f a.js 1\nJS:^f a.js 2\nJS:~f a.js 3\nv<a<b>>::at 4\nv<c>::at 5\noperator<< 6\n"
    shortened = flame("--short-names", "--to=folded", stdin=text)
    assert sorted(shortened.splitlines()) == ["f a.js 6", "operator<< 6", "v::at 9"]


@pytest.mark.parametrize("report", ["top", "tree", "callers"])
def test_reports_fit_their_columns_and_keep_rows_distinct(flame, report):
    text = "".join(f"ns::map<{'key, ' * 60}{kind}>::find {n + 1}\n" for n, kind in enumerate("ABC"))
    lines = flame("--to", report, "--columns=80", stdin=text).splitlines()
    assert max(map(len, lines)) <= 80
    assert len({line.split("  ")[-1] for line in lines if "ns::" in line or "find" in line}) == 3


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--focus web --by file", "run 99\n"),
        ("--exclude web --by file --focus run", "run 1\n"),
        ("--hide db --by file", " 1\nrun 99\n"),
    ],
)
def test_a_pattern_can_be_tried_on_the_file(flame, flags, expected):
    assert flame(*flags.split(), "--to=folded", stdin=RUNS) == expected


def test_source_lists_lines_from_where_the_files_are_now(flame, tmp_path):
    (tmp_path / "web.py").write_text("\n" * 7 + "def run():\n    serve()  # \x1b[2J\n")
    listing = flame("--to=source", "--source-path", f"app={tmp_path}", stdin=RUNS)
    assert re.search(r"99 +99 +9 +serve\(\)  # \ufffd\[2J\n", listing)
    assert "def run():" in listing
    assert "def run" not in flame("--to=source", stdin=RUNS)


def height(svg):
    return int(re.search(r'height="(\d+)"', svg)[1])


def test_a_hairline_does_not_set_the_height_but_through_flamegraph_pl(flame, build):
    text = "main;work 5000\n" + ";".join(["main", *["deep"] * 120]) + " 1\n"
    svg = flame(stdin=text)
    assert height(svg) < 400
    assert "Thin towers" in svg
    assert flame("--to=folded", stdin=svg) == flame("--to=folded", stdin=text)
    link = type(flame)(build / "libexec" / "flame" / "flamegraph.pl")
    assert height(link(stdin=text)) > 1900
