"""`go tool pprof` and libflame read each other's profiles, and agree on every stack."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest

FOLDED = "main 2\nmain;parse 30\nmain;parse;std::get<0>(tuple&) 5\nmain;read_[k] 7\n"


@pytest.fixture(scope="module")
def go():
    path = shutil.which("go")
    if not path:
        pytest.skip("go is not on the PATH")
    offline = {**os.environ, "GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0"}

    def run(*args):
        done = subprocess.run(
            [path, *map(str, args)], capture_output=True, text=True, env=offline, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def recorded(go, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    go("run", root / "tests/peers/pprof/record.go", folder / "cpu.pb.gz", folder / "heap.pb.gz")
    return folder


def pprof_stacks(go, path, metric, unit, *flags):
    """Every stack that pprof lists, with its weight in `unit`."""
    report = go(
        "tool", "pprof", "-traces", f"-sample_index={metric}", f"-unit={unit}", *flags, path
    )
    stacks = Counter()
    for block in re.split(r"^-+\+-+\n", report, flags=re.MULTILINE)[1:-1]:
        lines = [line for line in block.splitlines() if not re.match(r"\s*\w+:  ", line)]
        weight, lines[0] = re.match(r"\s*(-?\d+)\S*   (.*)", lines[0]).groups()
        names = [line.strip().removesuffix(" (inline)") for line in reversed(lines)]
        stacks[";".join(names)] += int(weight)
    return {stack: weight for stack, weight in stacks.items() if weight}


def flame_stacks(flame, *args):
    lines = flame("--to", "folded", *args).splitlines()
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}


@pytest.mark.parametrize(
    ("name", "metric", "unit"),
    [
        ("cpu", "cpu", "ns"),
        ("cpu", "samples", "count"),
        ("heap", "alloc_space", "B"),
        ("heap", "inuse_objects", "count"),
    ],
)
def test_a_go_recording_reads_as_in_pprof_also_after_rewriting(
    go, flame, recorded, tmp_path, name, metric, unit
):
    original = recorded / f"{name}.pb.gz"
    expected = pprof_stacks(go, original, metric, unit)
    assert any("main.main;" in stack for stack in expected)
    assert flame_stacks(flame, "--metric", metric, original) == expected

    flame(original, "-o", tmp_path / "ours.pb.gz")
    assert pprof_stacks(go, tmp_path / "ours.pb.gz", metric, unit) == expected


def test_the_default_metric_is_the_one_that_go_names(flame, recorded):
    heap = recorded / "heap.pb.gz"
    assert flame_stacks(flame, heap) == flame_stacks(flame, "--metric", "alloc_space", heap)


def test_labels_choose_and_group_as_tagfocus_does(go, flame, recorded):
    cpu = recorded / "cpu.pb.gz"
    north = pprof_stacks(go, cpu, "cpu", "ns", "-tagfocus=tenant=north")
    assert north
    assert flame_stacks(flame, "--label", "tenant=north", cpu) == north
    grouped = flame_stacks(flame, "--group-by", "tenant", cpu)
    assert {s.removeprefix("north;"): w for s, w in grouped.items() if s[:6] == "north;"} == north


def test_pprof_reads_and_merges_what_we_make_of_folded_text(go, flame, tmp_path):
    ours, twice = tmp_path / "ours.pprof", tmp_path / "twice.pb.gz"
    flame("-o", ours, stdin=FOLDED)
    expected = {
        "main": 2,
        "main;parse": 30,
        "main;parse;std::get<0>(tuple&)": 5,
        "main;read": 7,
    }
    assert pprof_stacks(go, ours, "samples", "count") == expected
    go("tool", "pprof", "-proto", f"-output={twice}", ours, ours)
    assert flame_stacks(flame, twice) == {stack: 2 * n for stack, n in expected.items()}


def test_weight_on_the_root_counts_in_the_total(go, flame, tmp_path):
    flame("-o", tmp_path / "ours.pb", stdin=" 56\n" + FOLDED)
    assert "of 100 total" in go("tool", "pprof", "-top", tmp_path / "ours.pb")


def test_both_sides_of_a_diff_are_sample_types(go, flame, tmp_path):
    diff = tmp_path / "diff.pb.gz"
    flame("-o", diff, stdin="main;gone 4 0\nmain;grown 3 9\n")
    assert pprof_stacks(go, diff, "samples", "count") == {"main;grown": 9}
    assert pprof_stacks(go, diff, "samples.before", "count") == {"main;gone": 4, "main;grown": 3}


def test_fractions_of_a_second_keep_their_size(go, flame, tmp_path):
    vtune = "Function Stack,CPU Time:Self,Module\nTotal,0.0,\n main,1.25,app\n"
    flame("-o", tmp_path / "ours.pb", stdin=vtune)
    assert list(pprof_stacks(go, tmp_path / "ours.pb", "0", "us").values()) == [1_250_000]


def test_our_copy_gives_what_the_original_gives(go, flame, recorded, tmp_path):
    for name in ("heap", "cpu"):
        original, copy = recorded / f"{name}.pb.gz", tmp_path / f"{name}.pb.gz"
        flame(original, "-o", copy)
        for flags in (["-tags"], ["-top", "-lines"], ["-top", "-tagfocus=tenant=south"]):
            assert go("tool", "pprof", *flags, copy) == go("tool", "pprof", *flags, original)
        merged = go("tool", "pprof", "-top", original, copy)
        assert merged == go("tool", "pprof", "-top", original, original)
    edges = go("tool", "preprofile", "-i", original)
    assert "main.spin" in edges
    assert go("tool", "preprofile", "-i", copy) == edges


def test_pprof_can_name_what_we_could_not(go, flame, root, tmp_path):
    program = tmp_path / "program"
    go("build", "-o", program, root / "tests/peers/pprof/record.go")
    address = int(re.search(r"(\w+) T main.hoard\n", go("tool", "nm", program))[1], 16)
    place = {"module": str(program), "address": hex(address - 0x400000)}
    header = {"format": 1, "metrics": [{"name": "samples"}]}
    tree = {"libflame": header, "children": [{"name": "[program]", "frame": place, "self": [3]}]}
    flame("-o", tmp_path / "raw.pb", stdin=json.dumps(tree))
    assert pprof_stacks(go, tmp_path / "raw.pb", "samples", "count") == {"main.hoard": 3}


def test_plain_names_have_no_hyphens(go, flame, tmp_path):
    flame("--unit", "cpu-clock", "--plain-names", "-o", tmp_path / "ours.pb", stdin=FOLDED)
    assert "cpu_clock/cpu_clock" in go("tool", "pprof", "-raw", tmp_path / "ours.pb")
    assert "cpu-clock" in flame("--to", "info", tmp_path / "ours.pb")


def perf_text_that_starts_in_libc(program):
    """Three samples of 2 ms, 100 ms apart, most of whose frames are not the program's."""
    frames = [("read", "[kernel.kallsyms]"), ("work", program), ("start", "/lib/libc.so.6")]
    stack = "".join(f"\t1000 {name} ({module})\n" for name, module in frames)
    idle = "\t1000 abort (/lib/libc.so.6)\n\t1000 a (/lib/libc.so.6)\n"
    return "".join(
        f"kiln 7 50.{tenth}00000: 2000000 cpu-clock:\n{stack if tenth else idle}\n"
        for tenth in range(3)
    )


def test_pprof_heads_our_file_with_the_program_and_its_times(go, flame, tmp_path):
    path = tmp_path / "kiln.pb.gz"
    flame("-o", path, stdin=perf_text_that_starts_in_libc("/opt/kiln"))
    top = go("tool", "pprof", "-symbolize=none", "-top", path)
    assert top.startswith("File: kiln\n")
    assert "Duration: 200ms" in top
    raw = go("tool", "pprof", "-symbolize=none", "-raw", path)
    assert "PeriodType: cpu-clock nanoseconds\nPeriod: 2000000\n" in raw
    assert re.findall(r"^(\d+): 0x", raw.split("Mappings")[1], re.MULTILINE) == ["1", "2", "3"]
    assert "Time:" not in raw  # perf's text counts from boot

    flame(path, "--set-time=2026-03-01T12:00:00Z", "-o", tmp_path / "dated.pb.gz")
    assert "Time: 2026-03-0" in go("tool", "pprof", "-raw", tmp_path / "dated.pb.gz")


@pytest.mark.parametrize("program", ["/opt/libkiln.so", "/opt/launcher"])
def test_a_program_that_the_profile_names_comes_first(go, flame, tmp_path, program):
    profile = json.loads(flame("--to=json", stdin=perf_text_that_starts_in_libc("/opt/libkiln.so")))
    profile["libflame"]["meta"] = [{"key": "program", "value": program}]
    flame("-o", tmp_path / "named.pb.gz", stdin=json.dumps(profile))
    top = go("tool", "pprof", "-symbolize=none", "-top", tmp_path / "named.pb.gz")
    assert top.startswith(f"File: {os.path.basename(program)}\n")
