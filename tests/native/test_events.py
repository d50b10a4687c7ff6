"""flame record --event, held against a program whose events are known."""

import os
import subprocess

import pytest
from conftest import installed, stacks

pytestmark = pytest.mark.usefixtures("can_sample")
TRACEPOINT = "syscalls:sys_enter_getppid"


@pytest.fixture(scope="module")
def app(program):
    return program("events.c", "-fno-optimize-sibling-calls")


def under(found, function):
    return sum(weight for stack, weight in found.items() if f";{function};" in f"{stack};")


def needs(event):
    probe = [installed("perf"), "record", "-e", event, "-N", "-o", "-", "true"]
    if subprocess.run(probe, capture_output=True, check=False).returncode:
        pytest.skip("perf cannot record here")


@pytest.mark.parametrize("event", ["page-faults", "faults:u"])
def test_page_faults_are_counted(flame, app, event):
    flame("record", "--event", event, "-o", "faults.json", "--", app)
    found = stacks(flame("faults.json", "--to=folded"))
    lost = found["[lost]"]
    assert 29_800 - lost <= under(found, "heavy") <= 30_200
    assert 9_800 - lost <= under(found, "light") <= 10_200
    assert 40_000 <= found.total() <= 40_300
    report = flame("faults.json", "--to=top")
    assert report.startswith("page-faults: 40,")
    assert "cpu-clock" not in flame("faults.json", "--to=info")


def test_a_frequency_keeps_the_total(flame, app):
    found = stacks(flame("record", "--event=page-faults", "--frequency=99", "--to=folded", app))
    assert found.total() == pytest.approx(40_000, rel=0.1)


def test_each_context_switch_has_its_stack(flame, app):
    needs("context-switches:k")
    found = stacks(flame("record", "--event=cs", "--to=folded", "--", app))
    assert 40 <= under(found, "nap") <= 80  # it may also be preempted


@pytest.mark.parametrize("calls", [100, 50_000])
def test_a_tracepoint_adds_up_even_in_a_burst(flame, app, calls):
    needs(TRACEPOINT)
    found = stacks(flame("record", "--event", TRACEPOINT, "--to=folded", "--", app, calls))
    assert under(found, "ask") >= 100
    assert under(found, "ask") + found["[lost]"] == found.total() == calls


def test_cycles_are_sampled_or_refused_before_the_program_runs(flame, app):
    done = flame.run("record", "--event=cycles", "--to=top", "sh", "-c", f"touch ran; {app}")
    assert os.path.exists("ran") == (done.returncode == 0)
    if done.returncode:
        assert b'lacks the event "cycles"; it has cpu-clock, page-faults, ' in done.stderr
    else:
        assert done.stdout.startswith(b"cycles: ")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--event=page-fault"], 'no event "page-fault"; it has cpu-clock, page-faults'),
        (["--event=sched:../sched/sched_switch"], "tracepoint"),
        (["--event=faults", "--method=ptrace"], "needs --method perf"),
        (["--event=faults", "--off-cpu"], "does not go with --event"),
        (["--event=faults", "--heap"], "either --heap or --event"),
    ],
)
def test_what_cannot_work_is_refused_before_the_program_runs(flame, flags, message):
    done = flame.run("record", *flags, "touch", "ran")
    assert done.returncode != 0
    assert message in done.stderr.decode()
    assert not os.path.exists("ran")


def test_an_event_is_refused_where_perf_is(flame, program):
    command = [program("without_perf.c"), flame.path, "record", "--event=faults", "touch", "ran"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "forbids perf_event_open" in done.stderr
    assert not os.path.exists("ran")
