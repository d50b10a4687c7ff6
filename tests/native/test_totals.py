"""A recording's time agrees with the kernel's account, whatever the program does with it."""

import json
import os
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from conftest import share, stacks
from naming import record, unprivileged


def truth(folder=Path()):
    return [int(number) for number in (folder / "truth").read_text().split()]


def weight(found, part):
    return share(found, part) * found.total()


@contextmanager
def running(*command):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            while not Path("ready").exists():
                assert process.poll() is None
                time.sleep(0.002)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("load", ["threads", "processes", "calls", "daemon"])
def test_the_total_is_the_kernels_for_a_mere_user(build, program, method, load):
    with unprivileged(build) as (folder, as_user, flame):
        app = shutil.copy(program("loads.c"), folder)
        command = [*as_user, flame, "record", method, "--to=folded", "--", app, load]
        found = stacks(subprocess.check_output(command, cwd=folder, text=True))
        total, steady = truth(folder)
    assert found.total() == pytest.approx(total, rel=0.07)
    assert weight(found, ";steady") == pytest.approx(steady, rel=0.15)
    if load == "calls" and (as_user or method.endswith("ptrace")):
        assert weight(found, "[kernel]") > 0.8 * (total - steady)


@pytest.mark.parametrize("load", ["threads", "processes"])
def test_what_no_sample_saw_stands_under_its_thread(flame, program, can_sample, load):
    found, notes = record(flame, "--", program("loads.c"), load)
    assert found.total() == pytest.approx(truth()[0], rel=0.07)
    assert share(found, "loads;[unsampled") + share(found, ";brief") > 0.3
    assert ("[unsampled]" in notes) == (share(found, "[unsampled") >= 0.1)


def test_lost_switches_weigh_only_their_cpu_time(flame, program, can_sample):
    flame("record", "--off-cpu", "-o", "out.json", "--", program("loads.c"), "switches")
    found = stacks(flame("out.json", "--metric=cpu-clock", "--to=folded"))
    assert found.total() == pytest.approx(truth()[0], rel=0.1)
    assert share(found, "[lost]") > 0.02


@pytest.mark.parametrize(("frequency", "round_ns"), [(999, 1001001), (1000, 1000000)])
def test_a_loop_cannot_keep_step(flame, program, method, frequency, round_ns):
    found, _ = record(
        flame, method, f"--frequency={frequency}", "--", program("loads.c"), "even", round_ns
    )
    assert share(found, "first_half") / share(found, "_half") == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("run", range(3))  # the period is drawn at random
def test_a_sample_weighs_the_time_since_the_one_before(flame, program, can_sample, run):
    """It starts on the recorder's processor, where the kernel may swap the events of the two."""
    first, last = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
    undisturbed = ["taskset", "-c", first, "chrt", "--fifo", "1"]
    if first == last or subprocess.run([*map(str, undisturbed), "true"], check=False).returncode:
        pytest.skip("a program cannot have a processor to itself")
    pin = {"preexec_fn": lambda: os.sched_setaffinity(0, [last])}
    flame("record", "-o", "out.json", "--", *undisturbed, program("loads.c"), **pin)
    rows = json.loads(Path("out.json").read_text())["libflame"]["samples"]
    samples = sorted((start, weight) for _, _, start, length, weight, _ in rows if not length)
    ratios = [(later - start) / weight for (start, _), (later, weight) in pairwise(samples)]
    assert statistics.median(ratios) == pytest.approx(1, abs=0.005)


def test_a_time_namespace_changes_nothing(flame, program, method):
    shifted = ["unshare", "--time", "--monotonic=-20", "--fork"]
    if subprocess.run([*shifted, "true"], check=False).returncode:
        pytest.skip("mounts cannot be made here")
    command = [*shifted, flame.path, "record", method, "--to=folded", program("loads.c")]
    found = stacks(subprocess.check_output(command, text=True))
    assert weight(found, "steady") == pytest.approx(truth()[1], rel=0.15)


def test_the_last_processor_is_sampled_under_taskset(flame, program, method):
    last = max(os.sched_getaffinity(0))
    pin = {"preexec_fn": lambda: os.sched_setaffinity(0, [last])}
    found, _ = record(flame, method, "--", program("loads.c"), **pin)
    assert share(found, "steady") > 0.85


def test_a_compile_has_its_file_as_a_label_and_no_other_argument(flame, root, tmp_path, method):
    source = root / "tests" / "native" / "programs" / "orders.cpp"
    flame("record", method, "-o", "out.json", "--", "c++", "-DKEY=sesame", "-O2", "-c", source)
    grouped = stacks(flame("out.json", "--group-by=source", "--to=folded"))
    assert share(grouped, "orders.cpp;") > 0.8
    assert "sesame" not in (tmp_path / "out.json").read_text()


# ---- Waits ----


def test_threads_that_never_block_are_in_the_run_queue(flame, program, method):
    flame("record", method, "--off-cpu", "-o", "out.json", "--", program("loads.c"), "rivals")
    waits = stacks(flame("out.json", "--metric=off-cpu", "--focus=steady", "--to=folded"))
    assert share(waits, ";[run queue]") > 0.85
    assert waits.total() > 300e6
    queued = stacks(flame("out.json", "--label=state=runnable", "--to=folded"))
    assert share(queued, "[run queue]") == 1


def test_a_wait_for_the_disk_says_so(flame, program, can_sample, build):
    os.chdir(build)  # /tmp may be in memory
    try:
        found, _ = record(flame, "--off-cpu", "--metric=off-cpu", "--", program("loads.c"), "sync")
    finally:
        for name in ("synced", "truth"):
            (build / name).unlink(missing_ok=True)
    assert any("fsync" in stack and stack.endswith("[disk]") for stack in found)


def test_threads_that_only_slept_do_not_head_the_report(flame, program, method):
    arguments = [method, "--off-cpu", "-o", "out.json", "--", program("loads.c"), "sleepers", 8]
    flame("record", *arguments)
    rows = [row for row in flame("out.json", "--to=top").splitlines() if "%" in row]
    assert "[idle]" not in rows[0]
    idle = stacks(flame("out.json", "--label=state=idle", "--to=folded"))
    assert weight(idle, "doze") > 8 * 0.8 * truth()[1]


# ---- Attaching ----


def test_threads_that_start_meanwhile_are_sampled_once_with_few_descriptors(
    flame, program, can_sample
):
    with running(program("loads.c"), "crowd", 700) as process:
        limited = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "-", flame.path]
        command = [*limited, "record", "--tid", "--to=folded", "--attach", str(process.pid)]
        found = stacks(subprocess.check_output(command, text=True))
    assert len({stack.split(";")[0] for stack in found if "latecomer" in stack}) == 60
    assert weight(found, "latecomer") == pytest.approx(60 * 8e6, rel=0.2)


def test_the_last_of_many_children_is_found(flame, program, method):
    with running(program("loads.c"), "brood", 1100) as process:
        command = [flame.path, "record", method, "--to=folded", "--attach", str(process.pid)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as recorder:
            time.sleep(1.5)
            Path("go").touch()
            found = stacks(recorder.communicate()[0])
    assert weight(found, "steady") > 200e6


def test_a_process_whose_main_thread_has_exited_has_names(flame, program, method):
    with running(program("loads.c"), "main-exits") as process:
        found, _ = record(flame, method, "--attach", process.pid, "--duration=600ms")
    assert share(found, "orphaned_worker") > 0.8


@pytest.mark.parametrize("spelling", ["{},{}", "{} {}", "{} --attach {}"])
def test_several_processes_are_attached_to(flame, program, method, spelling):
    command = [program("split.c"), "60000"]
    with subprocess.Popen(command) as one, subprocess.Popen(command) as other:
        try:
            ids = spelling.format(one.pid, other.pid).split()
            found, _ = record(flame, method, "--pid", "--duration=400ms", "--attach", *ids)
        finally:
            one.kill()
            other.kill()
    assert {stack.split(";")[0] for stack in found} == {f"split-{one.pid}", f"split-{other.pid}"}
