"""Real recordings by perf read as their text does."""

import json
import subprocess
import sys

import pytest
from conftest import PROGRAMS, share, stacks

POINTERS = ("-fno-omit-frame-pointer", "-g")
DWARF = "--call-graph dwarf"


def assert_as_perf_script(flame, path, *flags):
    text = subprocess.check_output(
        ["perf", "script", "-i", path, *flags], stderr=subprocess.DEVNULL
    )
    theirs = stacks(flame("--to", "folded", stdin=text))
    ours = stacks(flame("--to", "folded", path, *flags, env={"PATH": "/absent"}))
    assert ours.total() == theirs.total()
    assert (ours & theirs).total() >= 0.99 * ours.total(), (ours - theirs, theirs - ours)
    return ours


@pytest.mark.parametrize(
    ("built", "recorded", "how"),
    [
        (POINTERS, "-g", "threads"),
        ((*POINTERS, "-no-pie"), "-g", "children"),
        (POINTERS, "-g --threads", "threads"),
        (("-g",), DWARF, "threads"),
        (("-g", "-no-pie"), f"-z {DWARF}", "threads"),
        (("-g",), DWARF, "signal"),
    ],
)
def test_c(flame, program, perf_record, built, recorded, how):
    path = perf_record(recorded, program("split.c", *built), "400", how)
    ours = assert_as_perf_script(flame, path)
    assert share(ours, ";work;") > 0.95


def test_children_are_unwound_where_perf_6_1_gives_up(flame, program, perf_record):
    path = perf_record(DWARF, program("split.c", "-g"), "200", "children")
    ours = stacks(flame("--to", "folded", path))
    periods = subprocess.check_output(["perf", "script", "-i", path, "-F", "period"])
    assert ours.total() == sum(map(int, periods.split()))
    assert share(ours, "main;in_children;work") == pytest.approx(0.5, abs=0.03)
    assert share(ours, "main;work") == pytest.approx(0.5, abs=0.03)


def test_cpp_and_rust(flame, program, perf_record):
    path = perf_record(DWARF, program("orders.cpp", "-g"), "100")
    assert share(assert_as_perf_script(flame, path, "--no-inline"), "main;shop::settle") > 0.9
    assert share(stacks(flame("--to", "folded", path)), ";std::map<") > 0.1
    path = perf_record(DWARF, program("words.rs", "-g"), "500000")
    assert share(assert_as_perf_script(flame, path, "--no-inline"), "words::scramble") > 0.4


def test_node_and_python(flame, perf_record):
    path = perf_record("-g", "node", "--perf-basic-prof", PROGRAMS / "primes.js", "1000")
    assert share(assert_as_perf_script(flame, path), "countPrimes") > 0.5
    path = perf_record(f"{DWARF},32768", sys.executable, PROGRAMS / "records.py", "0.7")
    assert share(assert_as_perf_script(flame, path, "--no-inline"), "_PyEval_EvalFrame") > 0.9


def test_a_pipe_reads_like_a_file(flame, program, has_perf):
    command = ["perf", "record", "-e", "cpu-clock", *DWARF.split(), "-o", "-", program("split.c")]
    piped = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    assert share(stacks(flame("--to", "folded", stdin=piped)), "work;heavy") == pytest.approx(
        0.75, abs=0.05
    )


@pytest.mark.parametrize("build_id", ["--build-id", "--build-id=none"])
def test_a_stripped_program_has_its_names_in_a_debug_file(flame, program, perf_record, build_id):
    whole = program("split.c", "-g", f"-Wl,{build_id}")
    subprocess.run(["objcopy", "--only-keep-debug", whole, "app.debug"], check=True)
    subprocess.run(["objcopy", "-S", "--add-gnu-debuglink=app.debug", whole, "app"], check=True)
    path = perf_record(f"-N {DWARF}", "./app")
    assert share(stacks(flame("--to", "folded", path)), "heavy;burn;mix") > 0.6

    subprocess.run(["mkdir", "elsewhere"], check=True)
    subprocess.run(["mv", "app.debug", "elsewhere"], check=True)
    assert b"app (stripped, " in flame.run(path).stderr
    assert "heavy;burn;mix" in flame("--to", "folded", path, "--debug-dir", "elsewhere")


def test_perf_s_cache_serves_for_a_program_that_was_rebuilt(flame, program, perf_record):
    subprocess.run(["cp", program("split.c", "-g"), "app"], check=True)
    path = perf_record(DWARF, "./app")
    subprocess.run(["cp", "--remove-destination", program("orders.cpp", "-g"), "app"], check=True)
    assert "heavy;burn" in flame("--to", "folded", path)


def test_deep_stacks_are_whole_or_said_not_to_be(flame, program, perf_record):
    deep = [program("split.c", "-g"), "100", "deep", "300"]
    folded = flame("--to", "folded", perf_record(f"{DWARF},65528", *deep))
    assert share(stacks(folded), "main;" + "descend;" * 301) > 0.9
    said = flame.run(perf_record(DWARF, *deep)).stderr
    assert b"stacks are cut short in " in said
    assert b"dwarf,65528" in said


def test_lines_labels_and_later_names(flame, program, perf_record):
    path = perf_record(DWARF, program("split.c", "-g"), "200", "threads")
    source = (PROGRAMS / "split.c").read_text().splitlines()
    hot = next(number for number, line in enumerate(source, 1) if "the hot line" in line)
    assert f";mix (split.c:{hot}) " in flame(path, "--granularity", "line", "--to", "folded")
    assert f";mix:split.c:{hot} " in flame(path, "--srcline", "--granularity=line", "--to=folded")
    assert flame(path, "--inline", "--to", "folded").count("mix;mix") == 0

    second = stacks(flame(path, "--label=thread=second", "--label=process=split", "--to=folded"))
    assert second.total() == pytest.approx(200e6, rel=0.1)
    assert share(stacks(flame(path, "--time", "..30%", "--to", "folded")), ";light") == 0

    bare = flame(path, "--keep-addresses", "--keep=all", "--no-inline", "--to", "json")
    nameless = flame("--rename", "^(heavy|burn)$=>[split]", "--keep=all", "--to=json", stdin=bare)
    assert "heavy" not in json.dumps(json.loads(nameless))
    named = flame("--symbolize", "--keep=all", "--to", "json", stdin=nameless)
    assert "heavy;burn;mix" in flame("--label=thread=first", "--to", "folded", stdin=named)


def test_waits_weigh_what_they_last(flame, program, perf_record):
    napping = [program("split.c", "-g"), "50", "nap"]
    path = perf_record(f"--switch-events {DWARF}", *napping)
    waits = stacks(flame(path, "--metric", "off-cpu", "--to", "folded"))
    longest, length = waits.most_common(1)[0]
    assert ";main;" in longest
    assert length == pytest.approx(400e6, rel=0.1)
    wall = stacks(flame(path, "--metric", "wall", "--to", "folded")).total()
    assert wall == waits.total() + stacks(flame(path, "--to", "folded")).total()
