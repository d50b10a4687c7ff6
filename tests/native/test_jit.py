"""Perf maps and jitdump, and the notes on interpreters whose frames are not read."""

import os
import re
import struct
from pathlib import Path

import pytest
from conftest import installed, share, stacks
from recording import CODE, Recording, words

LOAD, MOVE, LINES = range(3)
DUMP_HEADER = struct.pack("6IQQ", 0x4A695444, 1, 40, 0, 0, 7, 0, 0)


@pytest.fixture
def record_jit(flame, program, can_sample):
    def record(steps, *flags):
        compiler = program("jit.c", "-O0", "-fno-stack-protector")
        done = flame.run("record", "--to=folded", "-o", "out", *flags, "--", compiler, *steps)
        Path(f"/tmp/perf-{int(done.stdout)}.map").unlink(missing_ok=True)
        assert done.returncode == 0, done.stderr
        return Path("out").read_text(), done.stderr.decode()

    return record


def part_of(text, name):
    """Of the time in the compiler's code."""
    return share(stacks(text), f";run;{name}") / share(stacks(text), ";run;")


@pytest.mark.parametrize(
    "steps", ["map=bake run=300", "run=300 map=bake run=50", "run=300 map=bake", "run=20 map=bake"]
)
def test_a_map_names_code_whenever_it_is_written(record_jit, steps):
    text, notes = record_jit(steps.split())
    assert part_of(text, "bake") > 0.8
    assert "[perf-" not in text
    assert "symbols are missing" not in notes


@pytest.mark.parametrize(
    "steps",
    [
        "map=first run=600 map=second run=200",
        "map=first run=600 rewrite=second run=200",
        "dump=first run=600 dump=second run=200",
        "dump=first flush run=600 dump=second run=200",
        "dump=first run=300 move run=300 dump=second run=200",
    ],
)
def test_code_has_the_name_that_it_had_at_the_time(record_jit, steps):
    text, _ = record_jit(steps.split())
    first, second = part_of(text, "first"), part_of(text, "second")
    assert first + second > 0.9
    assert first / (first + second) == pytest.approx(0.75, abs=0.06)


def test_samples_that_wait_for_names_keep_their_order(record_jit):
    text, _ = record_jit(["dump=first", "run=150", "dump=second", "run=150"], "--flamechart")
    names = re.findall(r";run;(first|second)", text)
    assert set(names) == {"first", "second"}
    assert names in (sorted(names), sorted(names, reverse=True))


def test_a_dump_gives_files_and_lines(record_jit):
    text, _ = record_jit(["dump=bake", "run=100"], "--granularity=line")
    assert re.search(r"bake [^;]*oven\.toy:41", text)


@pytest.mark.parametrize(
    ("listed", "shown"),
    [
        ("JS:*get size /my app/cart.js:3:19", r"get size [^;]*cart\.js:3\b"),
        ("JS:o+GET /items file:///srv/a%20b.mjs:7:1", r"GET /items [^;]*a b\.mjs:7\b"),
        ("LazyCompile:~total node:fs:12", r"total [^;]*fs:12\b"),
        ("JS:^ /srv/app.js:1:1", r"\(anonymous\) [^;]*app\.js:1\b"),
    ],
)
def test_names_from_v8_are_taken_apart(record_jit, listed, shown):
    text, _ = record_jit([f"map={listed}", "run=50"], "--granularity=line")
    assert re.search(";" + shown, text)


def test_a_map_that_is_older_than_its_process_is_not_believed(record_jit):
    text, notes = record_jit(["map=stale", "age", "run=200"])
    assert "stale" not in text
    assert part_of(text, "[perf-") > 0.8
    assert "JIT code" in notes


def test_another_users_map_is_not_believed(record_jit):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    text, notes = record_jit(["map=planted", "owner=65534", "run=200"])
    assert "planted" not in text
    assert "its owner is not the user of its process" in notes


def entry(kind, time, body):
    return struct.pack("IIQ", kind, 16 + len(body), time) + body


def load(time, address, name, index, code=b""):
    return entry(LOAD, time, words(0, address, address, 0x100, index) + name + b"\0" + code)


def read_with(flame, tmp_path, samples, *flags, dump=None, listing=None):
    made = Recording()
    made.event("cycles")
    made.comm("toy")
    made.mmap("//anon")
    if dump is not None:
        (tmp_path / "jit-7.dump").write_bytes(dump)
        made.mmap(tmp_path / "jit-7.dump", start=2 * CODE)
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / "perf-7.map").write_bytes(listing or b"")
    for time, address in samples:
        made.sample([address], time)
    done = flame.run("--to=folded", f"--symfs={tmp_path}", *flags, stdin=made.as_pipe())
    assert done.returncode == 0, done.stderr
    return dict(stacks(done.stdout.decode())), done.stderr.decode()


def test_perf_data_is_named_by_a_dump_as_perf_names_it(flame, tmp_path):
    moved = entry(MOVE, 30, words(0, CODE + 0x200, CODE, CODE + 0x200, 0x100, 1))
    long = load(10, CODE, b"JS:*a /a.js:1:1", 1, bytes(600_000))
    dump = DUMP_HEADER + long + entry(9, 20, b"unknown") + moved + load(40, CODE, b"b", 2)
    samples = [(15, CODE), (35, CODE + 0x210), (45, CODE), (46, CODE), (47, CODE + 0x100)]
    found, _ = read_with(flame, tmp_path, samples, dump=dump)
    assert found == {"toy;JS:*a /a.js:1:1": 2, "toy;b": 2, "toy;[perf-7.map]": 1}


def test_each_address_gets_its_line(flame, tmp_path):
    lines = words(CODE, 2, CODE, 5) + b"a.toy\0" + words(CODE + 0x20, 9) + b"\xff\0"
    dump = DUMP_HEADER + entry(LINES, 1, lines) + load(1, CODE, b"f", 1)
    samples = [(5, CODE + 0x1F), (6, CODE + 0x20), (7, CODE + 0xFF)]
    found, _ = read_with(flame, tmp_path, samples, "--granularity=line", dump=dump)
    assert found == {"toy;f (a.toy:5)": 1, "toy;f (a.toy:9)": 2}


def test_a_damaged_dump_is_read_up_to_the_damage(flame, tmp_path):
    whole = DUMP_HEADER + load(1, CODE, b"f", 1)
    found, notes = read_with(flame, tmp_path, [(5, CODE)], dump=whole + bytes(64))
    assert found == {"toy;f": 1}
    assert f"jit-7.dump is read only up to byte {len(whole)}: a record is too short" in notes


def test_a_map_is_read_however_it_was_saved(flame, tmp_path):
    long_line = b"1 1 " + b"400200 10 inner" * 40_000
    listing = b"\xef\xbb\xbf400000 10 a\r\nnoise\n\n" + long_line + b"\n0x400100\t0x10\tb"
    samples = [(1, CODE), (2, CODE + 0x100), (3, CODE + 0x200)]
    found, _ = read_with(flame, tmp_path, samples, listing=listing)
    assert found == {"toy;a": 1, "toy;b": 1, "toy;[perf-7.map]": 1}


@pytest.mark.parametrize(
    ("command", "profiler"),
    [
        (["perl", "-e", "$x += $_ for 1..5e6"], "nytprofcalls"),
        (["php", "-n", "-r", "for ($i = 0; $i < 3e7; $i++);"], "Excimer"),
    ],
)
def test_a_note_names_a_profiler_for_other_interpreters(flame, can_sample, command, profiler):
    installed(command[0])
    notes = flame.run("record", "-o", "out.json", "--", *command).stderr.decode()
    assert notes.count(profiler) == 1


def test_an_interpreter_that_hardly_runs_gets_no_note(flame, program, can_sample):
    script = f"perl -e '$x += $_ for 1..1e5'; {program('split.c')} 400"
    done = flame.run("record", "-o", "out.json", "--", "sh", "-c", script)
    assert done.returncode == 0
    assert b"Perl" not in done.stderr
