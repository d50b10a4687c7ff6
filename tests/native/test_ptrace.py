"""Recording where perf_event_open is refused, as in a container."""

import ctypes
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import PROGRAMS, installed, share, stacks
from naming import unprivileged

OFTEN = ("--method=ptrace", "--frequency=4000")


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize("kind", ["dynamic", "static", "go"])
def test_a_split_and_a_sleep_are_recovered_by_a_mere_user(build, program, kind):
    with unprivileged(build) as (folder, as_user, flame):
        refusing = shutil.copy(program("without_perf.c"), folder)
        if kind == "go":
            command = [installed("go"), "build", "-o", folder / "split", PROGRAMS / "split.go"]
            variables = {"CGO_ENABLED": "0", "GOCACHE": str(build / "go-cache")}
            subprocess.run(command, check=True, env=os.environ | variables)
        else:
            shutil.copy(program("split.c", *["-static"] * (kind == "static")), folder)
        command = [*as_user, refusing, flame, "record", "--off-cpu", "-o", "out.json"]
        done = subprocess.run(
            [*command, "./split", "400", "nap"], cwd=folder, check=True, capture_output=True
        )
        read = [flame, folder / "out.json", "--to=folded", "--metric"]
        cpu = stacks(subprocess.check_output([*read, "cpu-clock"], text=True))
        waits = stacks(subprocess.check_output([*read, "off-cpu"], text=True))
    assert done.stderr.count(b"sampled by ptrace") == 1
    assert cpu.total() == pytest.approx(800e6, rel=0.1)
    assert share(cpu, "heavy") == pytest.approx(0.75, abs=0.07)
    assert share(cpu, "light") == pytest.approx(0.25, abs=0.07)
    assert share(waits, "nap") * waits.total() == pytest.approx(400e6, rel=0.1)


def test_the_program_does_not_notice(flame, program):
    done = flame.run("record", *OFTEN, "--metric=samples", "--to=folded", program("touchy.c"))
    assert done.returncode == 7, done.stderr
    assert stacks(done.stdout.decode()).total() > 100


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this is no x86-64 machine")
@pytest.mark.parametrize("how", ["write", "writev", "send", "sendmsg", "write interrupted"])
def test_only_a_handler_cuts_a_long_write_short(flame, program, how):
    command = [program("long_writes.c"), *how.split()]
    found = stacks(flame("record", *OFTEN, "--metric=samples", "--to=folded", *command))
    assert found.total() > 20


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this is no x86-64 machine")
def test_a_write_that_outlasts_the_recording_tells_how_far_it_came(flame):
    script = "import os, sys; input(); print(os.write(1, bytes(10**9)), file=sys.stderr)"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], bufsize=0, **pipes) as target:
        command = [flame.path, "record", *OFTEN, "--to=folded", "--attach", str(target.pid)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as recorder:
            time.sleep(0.2)
            target.stdin.write(b"\n")
            taken = 0
            while taken < 10**8:
                piece = target.stdout.read(1 << 20)
                assert piece
                taken += len(piece)
            recorder.send_signal(signal.SIGINT)
        rest, told = target.communicate()
    assert int(told) == taken + len(rest)


def test_job_control_works(flame, program):
    with subprocess.Popen([program("split.c"), "60000", "threads"]) as target:
        command = [flame.path, "record", *OFTEN, "--to=folded", "--attach", str(target.pid)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as recorder:
            try:
                for _ in range(10):
                    time.sleep(0.05)
                    target.send_signal(signal.SIGSTOP)
                    assert os.WIFSTOPPED(os.waitpid(target.pid, os.WUNTRACED)[1])
                    time.sleep(0.02)
                    assert state_of(target.pid) in "Tt"
                    target.send_signal(signal.SIGCONT)
            finally:
                target.kill()
            assert "heavy" in recorder.communicate()[0]
        assert target.wait() == -signal.SIGKILL


def test_the_program_runs_on_if_flame_is_killed(flame, program):
    with subprocess.Popen([program("split.c"), "1500"]) as target:
        command = [flame.path, "record", *OFTEN, "--to=folded", "--attach", str(target.pid)]
        for _ in range(10):
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
                time.sleep(0.08)
                recorder.kill()
        assert target.wait(60) == 0


def test_execs_by_busy_threads_are_survived(flame, program):
    found = stacks(flame("record", *OFTEN, "--to=folded", program("loads.c"), "execs", 30))
    assert share(found, "steady") * found.total() == pytest.approx(300e6, rel=0.2)


def test_a_process_that_a_debugger_holds_is_refused(flame):
    seize = 0x4206
    with subprocess.Popen(["sleep", "60"]) as target:
        assert ctypes.CDLL(None).ptrace(seize, target.pid, None, None) == 0
        done = flame.run("record", "--method=ptrace", "--attach", target.pid)
        target.kill()
    assert done.returncode == 1
    assert b"held by a debugger" in done.stderr


def test_perf_is_not_replaced_when_it_is_asked_for(flame, program):
    command = [program("without_perf.c"), flame.path, "record", "--method=perf", "touch", "ran"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, Path("ran").exists()) == (1, False)
    assert b"perf_event_" in done.stderr


def test_a_planted_slowdown_is_named(flame, program):
    old, new = program("stages.c"), program("stages.c", "-DSLOWER=1")
    compare = [program("without_perf.c"), flame.path, "diff", "--record", "--frequency=1500"]
    done = subprocess.run([*compare, old, new], capture_output=True, text=True, check=False)
    assert done.returncode == 3, done.stdout
    assert "regression: rank grew" in done.stderr


def test_on_one_processor_a_call_that_wakes_another_gets_its_own_time(flame, program):
    alone = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    record = [flame.path, "record", "--method=ptrace", "--to=folded"]
    folded = subprocess.check_output([*alone, *record, program("loads.c"), "wakes", "20000"])
    found = stacks(folded.decode())
    truth = int(Path("waking").read_text()) / found.total()
    assert share(found, "wake_reader") == pytest.approx(truth, abs=0.07)
