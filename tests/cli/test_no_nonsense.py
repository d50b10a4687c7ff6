"""What is no profile is not drawn, and what is no change is not shown as one."""

import json
import os
import re

import pytest

FOREIGN = {
    "<html>\n<head>\n\tface {color: red}\n</head>": "web page",
    "Profiling for 5 seconds\n--- Execution profile ---\nTotal samples : 30\n": "async-profiler",
    '{"frame_records": [], "duration": 0.1}': "pyinstrument",
    '{"start_time": 1.5,"duration": 0.1,"root_frame": {"children": []}}': "pyinstrument",
    "v 10500 3\nx 6 ./loom\nX ./loom\nt 1 0\n+ 0\n": "heaptrack_print",
    "   3 function calls\n\n   ncalls  tottime  percall  cumtime  percall x\n": "cProfile -o",
    '{"version":1.2,"mode":"cpu","missed_samples":0,"frames":{}}': "stackprof",
    "\4\10{\17:\23missed_samplesi\0": "stackprof",
    "MOJ\3\1austin\0": "mojo2austin",
    "SIMPLEPERF\1\0": "simpleperf",
    "jdk.CPULoad {\n  startTime = 10:01:02\n  line: 3\n}\n": "jfr print",
    '{"type": "map", "data": {"@": {"f": 3}}}\n': "bpftrace -f json",
    '[\n  {"ph": "X",\n "dur": Infinity, "ts": 1\n': "JSON",
    "A list\nof words\nthat ends in 3\n": "hardly a profile",
    "a;b 1\n" + "only words\n" * 20: "--from folded",
}


@pytest.mark.parametrize(("text", "words"), FOREIGN.items(), ids=FOREIGN.values())
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_foreign_file_is_refused_by_name(flame, text, words, line_end):
    done = flame.run(stdin=text.replace("\n", line_end))
    assert (done.returncode, done.stdout) == (1, b"")
    assert words in done.stderr.decode()


def test_a_named_format_reads_what_it_can(flame):
    assert flame("--from", "folded", "--to", "folded", stdin="a;b 1\n" + "x\n" * 20) == "a;b 1\n"


def test_a_profile_with_no_weight_says_so(flame):
    done = flame.run("--strict", stdin="main 0\n")
    assert done.returncode == 0
    assert b"has no weight" in done.stderr


def test_none_of_our_sources_or_docs_is_drawn(flame, root):
    suffixes = (
        ".c",
        ".h",
        ".hpp",
        ".py",
        ".js",
        ".css",
        ".md",
        ".txt",
        ".cmake",
        ".map",
        ".go",
        ".sh",
        ".html",
        ".json",
        ".in",
    )
    folders = ("lib", "include", "bindings", "docs", "pkgconfig", "tests")
    files = [
        path
        for path in [*root.glob("*"), *(p for top in folders for p in (root / top).rglob("*"))]
        if path.suffix in suffixes and not {"data", "findings", "node_modules"} & set(path.parts)
    ]
    assert len(files) > 400
    assert [str(path) for path in files if flame.run("--to", "folded", path).returncode != 1] == []


def runs(folder, counts, extra=""):
    folder.mkdir()
    for index, count in enumerate(counts):
        (folder / f"{index}.folded").write_text(f"main;f {count}\n{extra}")
    return folder


def test_a_stray_file_among_runs_is_left_out(flame, tmp_path):
    before = runs(tmp_path / "before", [400, 404, 398, 401], "main;g 400\n")
    after = runs(tmp_path / "after", [600, 603, 597, 601], "main;g 400\n")
    (after / "VERSION").write_text("build 4711\n")
    done = flame.run("diff", "--check", before, after)
    assert done.returncode == 3
    assert done.stderr.count(b"VERSION: it has next to nothing in common") == 1
    assert flame.run("diff", "--check", "--strict", before, after).returncode == 1


def test_a_pipe_and_the_output_in_a_folder_are_passed_over(flame, tmp_path):
    folder = runs(tmp_path / "in", [1, 2])
    os.mkfifo(folder / "pipe")
    for _ in range(2):
        done = flame.run(folder, "-o", folder / "sum.folded")
        assert (folder / "sum.folded").read_text() == "main;f 3\n"
    assert b"pipe: a pipe" in done.stderr
    assert b"sum.folded: this is the output" in done.stderr


def test_unequal_numbers_of_runs_show_no_growth(flame, tmp_path):
    sides = runs(tmp_path / "before", [20] * 3), runs(tmp_path / "after", [20] * 4)
    assert flame("diff", *sides, "--to", "folded") == "main;f 80 80\n"
    assert json.loads(flame("diff", *sides, "--to", "json"))["delta"] == 0
    profiles = json.loads(flame("diff", *sides, "--to", "speedscope"))["profiles"]
    assert [profile["weights"] for profile in profiles] == [[80], [80]]
    for name in ("diff.svg", "diff.json", "diff.html", "diff.pb.gz"):
        flame("diff", *sides, "-o", tmp_path / name)
        assert flame(tmp_path / name, "--to", "folded") == "main;f 80 80\n"


def test_an_option_names_the_inputs_that_cannot_honour_it(flame, data, tmp_path):
    (tmp_path / "plain.folded").write_text("main 1\n")
    done = flame.run(
        "--pid", "--metric", "samples", data / "perf/kiln.txt", tmp_path / "plain.folded"
    )
    assert re.search(
        r"--pid does not apply to folded input: \S*plain.folded\n", done.stderr.decode()
    )
