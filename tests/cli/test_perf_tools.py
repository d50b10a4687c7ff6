"""--inline on perf's text, and perf itself for the recordings that only it can read."""

import gzip
import re
import shutil
import subprocess

import pytest

SOURCE = """\
namespace maths {
inline __attribute__((always_inline)) int inner(int x) { asm volatile("nop;hot:nop"); return x; }
inline __attribute__((always_inline)) int middle(int x) { return inner(x) + 1; }
}
extern "C" __attribute__((noinline)) int outer(int x) { return maths::middle(x); }
int main(int count, char **) { asm volatile("nop;cold:nop"); return outer(count); }
"""
# One function takes all the time, whichever of its instructions a processor charges for it.
BUSY_SOURCE = """\
extern "C" __attribute__((noinline)) void spin() { for (volatile int i = 0; i < 1e8;) i = i + 1; }
int main() { spin(); }
"""
TEXT = "app 7/8 1.0: 5 cpu-clock:\n\t1f work (/bin/app)\n\n"


def compile_program(folder, source, *flags):
    for tool in ("c++", "objdump"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    (folder / "app.cpp").write_text(source)
    subprocess.run(["c++", "-O1", "-g", *flags, "app.cpp", "-o", "my app"], cwd=folder, check=True)
    return folder / "my app"


def file_offset(program, label):
    listing = subprocess.check_output(["objdump", "-dF", program], text=True)
    return re.search(rf"<{label}> \(File Offset: 0x(\w+)\):", listing)[1]


def sample(program, *frames):
    lines = [f"\t{file_offset(program, label)} {name} ({program})\n" for label, name in frames]
    return f"app 7 1.0: 1 cpu-clock:\n{''.join(lines)}\n"


@pytest.fixture(scope="module", params=["-pie", "-no-pie"])
def program(request, tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("program"), SOURCE, "-fPIE", request.param)


def test_inline_shows_inlined_functions(flame, program):
    text = sample(program, ("hot", "outer"), ("cold", "main"))
    assert flame("--inline", "--to", "folded", stdin=text) == (
        "app;main;outer;maths::middle;maths::inner 1\n"
    )
    assert flame("--inline", "--context", "--to", "folded", stdin=text) == (
        "app;main:app.cpp:6;outer:app.cpp:5;maths::middle:app.cpp:3;maths::inner:app.cpp:2 1\n"
    )


def test_inline_keeps_time_order(flame, program):
    hot = sample(program, ("hot", "outer"), ("cold", "main"))
    cold = sample(program, ("cold", "main"))
    deep = "app;main;outer;maths::middle;maths::inner"
    text = flame("--inline", "--order", "time", "--to", "folded", stdin=cold + hot * 2 + cold + hot)
    assert text.splitlines() == ["app;main 1", f"{deep} 2", "app;main 1", f"{deep} 1"]


def test_inline_leaves_what_perf_has_expanded(flame, program):
    text = sample(program, ("hot", "inner"), ("hot", "outer")).replace(str(program), "inlined", 1)
    assert flame("--inline", "--to", "folded", stdin=text) == flame("--to", "folded", stdin=text)


def test_inline_leaves_modules_that_are_not_here(flame):
    assert flame("--inline", "--to", "folded", stdin=TEXT) == "app;work 5\n"


def test_inline_runs_no_program_and_expands_only_once(flame, program):
    text = sample(program, ("hot", "outer"))
    folded = flame("--inline", "--inline", "--to", "folded", stdin=text, env={"PATH": "/absent"})
    assert folded == "app;outer;maths::middle;maths::inner 1\n"


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "runs" / "a; $(b).data"
    path.parent.mkdir()
    path.write_bytes(b"PERFILE2" + bytes(100))
    return path


def fake_perf(folder, body):
    (folder / "perf").write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >'{folder}/args'\n{body}\n")
    (folder / "perf").chmod(0o755)
    return {"PATH": str(folder)}


def test_perf_gets_the_path_as_it_is_and_the_fields_that_flags_need(flame, recording, tmp_path):
    env = fake_perf(tmp_path, f"printf '{TEXT}'")
    assert flame(recording, "--tid", "--to", "folded", env=env) == "app-7/8;work 5\n"
    args = (tmp_path / "args").read_text().splitlines()
    assert args == ["script", "-i", str(recording), "-F", "+pid"]
    assert flame(recording.parent, "--tid", "--to", "folded", env=env) == "app-7/8;work 5\n"


def test_a_failure_of_perf_is_never_taken_for_the_end(flame, recording, tmp_path):
    env = fake_perf(tmp_path, f"printf '{TEXT}'; exit 9")
    for path in (recording, recording.parent):
        done = flame.run(path, env=env)
        assert (done.returncode, done.stdout) == (1, b"")
        assert recording.name.encode() in done.stderr
        assert b"`perf script` failed with status 9" in done.stderr


def test_a_missing_perf_is_explained(flame, recording):
    for path in (recording, recording.parent):
        done = flame.run(path, env={"PATH": "/absent"})
        assert done.returncode == 1
        assert b"install perf" in done.stderr


def test_a_real_recording_reads_like_its_text(flame, has_perf, tmp_path):
    path = tmp_path / "perf.data"
    program = compile_program(tmp_path, BUSY_SOURCE)
    record = ["perf", "record", "-e", "cpu-clock", "-g", "-N", "-o", path, program]
    subprocess.run(record, check=True, capture_output=True)

    text = subprocess.check_output(["perf", "script", "-i", path])
    expected = flame("--to", "folded", stdin=text)
    assert ";spin " in expected
    assert flame("--to", "folded", path) == expected
    assert flame("--to", "folded", stdin=gzip.compress(path.read_bytes())) == expected


def test_the_demo_recording_reads_cleanly(flame, root):
    drawn = flame(root / "docs" / "examples" / "demo.perf.txt.gz", "--strict")
    assert "handleRequest" in drawn
