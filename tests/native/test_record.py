"""flame record, held against programs whose use of time is known."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from conftest import PROGRAMS, installed, share, stacks

RELEASE = ("-fomit-frame-pointer",)


def recorded(flame, *arguments):
    return stacks(flame("record", "--to", "folded", *arguments))


@pytest.mark.parametrize("how", ["threads", "children"])
def test_a_split_of_three_to_one_is_recovered(flame, program, can_sample, how):
    found = recorded(flame, "--metric=samples", "--", program("split.c", *RELEASE), "400", how)
    assert share(found, "work;heavy;burn") == pytest.approx(0.75, abs=0.03)
    assert share(found, "work;light;burn") == pytest.approx(0.25, abs=0.03)
    assert found.total() == pytest.approx(800, rel=0.15)


FROM_PYTHON = """
import sys, libflame
print(libflame.record(sys.argv[1:], duration=0.8, off_cpu=True).emit("folded"), end="")
"""


@pytest.mark.parametrize("caller", ["command", "python"])
def test_a_slow_binary_neither_loses_samples_nor_prolongs_the_recording(
    build, root, program, caller
):
    record = [build / "bin" / "flame", "record", "--duration=800ms", "--off-cpu", "--to=folded"]
    variables = {
        "LD_PRELOAD": program("slow_disk.c", "-shared", "-fPIC"),
        "PYTHONPATH": root / "bindings" / "python",
        "FLAME_BUILD": build,
    }
    command = [*record, "--"] if caller == "command" else [sys.executable, "-c", FROM_PYTHON]
    app = [program("split.c", *RELEASE), "60000"]
    found = stacks(subprocess.check_output([*command, *app], env=os.environ | variables, text=True))
    assert "[lost]" not in found
    # To ptrace, the time that a hypervisor takes away is a wait somewhere in heavy().
    assert share(found, "work;heavy;burn") + share(found, "work;heavy;[off-cpu]") > 0.9
    assert share(found, "work;heavy;burn") > 0.5
    assert found.total() == pytest.approx(800e6, rel=0.15)


def test_the_default_frequency_yields_to_the_kernels_limit(build, program, can_sample, tmp_path):
    private = ["unshare", "--mount"]
    if subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("mounts cannot be made here")
    (tmp_path / "limit").write_text("250\n")
    script = 'mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate && exec "$@"'
    record = [build / "bin" / "flame", "record", "--metric=samples", "--to=folded", "--"]
    app = [program("split.c", *RELEASE), "400"]
    folded = subprocess.check_output(
        [*private, "sh", "-c", script, "-", *record, *app], cwd=tmp_path, text=True
    )
    assert stacks(folded).total() == pytest.approx(100, rel=0.15)


def test_a_sleep_weighs_what_it_lasts(flame, program):
    found = recorded(flame, "--off-cpu", "--", program("split.c", *RELEASE), "100", "nap")
    assert share(found, "main;nap") * found.total() == pytest.approx(400e6, rel=0.1)
    assert found.total() >= 0.9 * 600e6


def test_an_unprivileged_user_records_too(build, program):
    if os.geteuid() == 0:
        as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    else:
        as_nobody = []
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(
            build / "lib",
            folder / "lib",
            ignore=lambda _, names: [n for n in names if ".so." not in n],
        )
        (folder / "bin").mkdir()
        command = [shutil.copy(build / "bin" / "flame", folder / "bin"), "record", "--off-cpu"]
        app = shutil.copy(program("split.c", *RELEASE), folder)
        folded = subprocess.check_output(
            [*as_nobody, *command, "--to", "folded", "--", app, "100", "nap"], cwd=folder, text=True
        )
    found = stacks(folded)
    assert share(found, "main;nap") * found.total() == pytest.approx(400e6, rel=0.1)
    assert share(found, "work;heavy;burn") > 0.1


def test_rust_and_node_show_their_hot_functions(flame, program):
    assert share(recorded(flame, "--", program("words.rs")), "words::scramble") > 0.4
    node = installed("node")
    found = recorded(flame, "--", node, "--perf-basic-prof", PROGRAMS / "primes.js", "1000")
    assert share(found, "countPrimes") > 0.5
    assert share(found, "node::Start") > 0.8


def test_frame_pointers_carry_a_stack_past_its_copy(flame, program):
    deep = [program("split.c", "-fno-omit-frame-pointer"), "100", "deep", "100"]
    found = recorded(flame, "--stack-bytes", "1K", "--", *deep)
    assert share(found, "main;" + "descend;" * 101) > 0.9


def test_the_program_keeps_its_streams_and_its_status(flame, tmp_path):
    done = flame.run("record", "sh", "-c", "cat; echo oops >&2; exit 7", stdin="hello")
    assert (done.returncode, done.stdout) == (7, b"hello")
    assert done.stderr.startswith(b"oops\n")
    assert b"wrote flame.html" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["flame.html"]
    assert flame.run("record", "--", "sh", "-c", "kill -SEGV $$").returncode == 128 + signal.SIGSEGV


def test_the_default_is_a_page_with_labels_and_a_summary(flame, program):
    done = flame.run("record", "--", program("split.c", *RELEASE), "200", "threads")
    assert b"  burn\n" in done.stderr
    first = flame("flame.html", "--label=thread=first", "--group-by=thread", "--to=folded")
    assert share(stacks(first), "first;") == 1


def test_threads_merge_under_their_process_unless_they_are_asked_for(flame, program):
    def roots(*flags):
        found = recorded(flame, *flags, "--", program("split.c", *RELEASE), "100", "threads")
        return {stack.split(";")[0].split("-")[0] for stack in found if ";burn" in stack}

    assert roots() == {"split"}
    assert roots("--group-by=thread") == roots("--tid") == {"first", "second"}


def test_one_recording_gives_several_outputs(flame, program, tmp_path):
    outputs = ["-o", "a.svg", "--also", "b.pb.gz", "--also", "top", "--also", "tree=c.txt"]
    assert "heavy" in flame("record", "--focus", "heavy", *outputs, "--", program("split.c"))
    assert flame("a.svg", "--to", "folded") == flame("b.pb.gz", "--to", "folded")
    assert "light" not in (tmp_path / "c.txt").read_text()
    done = flame.run("a.svg", "-o", "x.svg", "-o", "y.svg")
    assert b"replaces x.svg" in done.stderr
    assert flame.run("a.svg", "--strict", "-o", "x.svg", "-o", "y.svg").returncode == 2


@pytest.mark.parametrize("to_whole_group", [True, False])
def test_an_interrupt_still_writes_the_profile(flame, program, tmp_path, to_whole_group):
    script = f"touch started; exec {program('split.c')} 60000"
    command = [flame.path, "record", "-o", "out.folded", "--", "sh", "-c", script]
    with subprocess.Popen(command, start_new_session=True) as running:
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        (os.killpg if to_whole_group else os.kill)(running.pid, signal.SIGINT)
        assert running.wait(30) == 128 + signal.SIGINT
    assert "heavy;burn" in (tmp_path / "out.folded").read_text()


def test_attaching_sees_threads_that_run_and_threads_that_wait(flame, program):
    with subprocess.Popen([program("split.c", *RELEASE), "60000", "threads"]) as running:
        try:
            time.sleep(0.1)
            found = recorded(
                flame,
                "--attach",
                running.pid,
                "--duration",
                "500ms",
                "--off-cpu",
                "--group-by=thread",
            )
            assert running.poll() is None
        finally:
            running.kill()
    for part in ("first;", "second;", ";main;"):
        assert share(found, part) * found.total() == pytest.approx(500e6, rel=0.2)


def test_a_file_named_record_does_not_get_in_the_way(flame, tmp_path):
    (tmp_path / "record").write_text("main;work 3\n")
    assert flame("./record", "--to", "folded") == "main;work 3\n"
    assert flame("record", "--to", "info", "--", "true")
    assert flame("--record", "--to", "info", "--", "true")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--attach", "2147483647"], 1, b"there is no process 2147483647"),
        (["--", "/absent/program"], 127, b"cannot run /absent/program"),
        ([], 2, b"either a program"),
        (["--duration", "soon", "true"], 2, b"such as 10s"),
        (["-o", "/absent/x.svg", "touch", "ran"], 1, b"cannot write"),
    ],
)
def test_refusals_name_their_cause_and_leave_nothing(flame, tmp_path, arguments, status, words):
    done = flame.run("record", *arguments)
    assert (done.returncode, list(tmp_path.iterdir())) == (status, [])
    assert words in done.stderr
