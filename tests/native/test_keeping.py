"""A recording cannot be had again: it ends on time, and is written whatever happens."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import share, stacks
from naming import hot_line, unprivileged


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM])
def test_a_signal_still_writes_the_profile(flame, program, tmp_path, number):
    script = f"ulimit -c 0; {program('split.c')} 100; touch done; exec sleep 60"
    command = ["env", "--default-signal", flame.path, "record", "-o", "out.folded"]
    with subprocess.Popen([*command, "--", "sh", "-c", script]) as recorder:
        while not (tmp_path / "done").exists():
            time.sleep(0.01)
        recorder.send_signal(number)
        assert recorder.wait(30) == 128 + number
    assert "heavy;burn" in (tmp_path / "out.folded").read_text()


def test_nohup_is_respected(flame, program):
    script = f"kill -HUP $PPID $$; exec {program('split.c')} 200"
    command = ["nohup", flame.path, "record", "--to=folded", "sh", "-c", script]
    assert share(stacks(subprocess.check_output(command, text=True)), "light") > 0.1


def test_the_duration_ends_a_stubborn_program_and_its_descendants(flame, tmp_path, method):
    script = """
        trap '' TERM
        (setsid sleep 60 & echo $! >>pids) >/dev/null 2>&1
        sh -c 'echo $$ >>pids; while :; do :; done' &
        while :; do sleep 60 & echo $! >>pids; sleep 0.02; done"""
    flame("record", method, "--duration=500000us", "-o", "out.json", "--", "sh", "-c", script)
    assert not list(filter(is_alive, (tmp_path / "pids").read_text().split()))
    length = re.search(r'"duration-ns","value":"(\d+)"', (tmp_path / "out.json").read_text())[1]
    assert int(length) == pytest.approx(500e6, rel=0.2)


def test_a_server_that_is_left_resting_does_not_hold_the_recording(flame, tmp_path, method):
    script = "sleep 100 >/dev/null 2>&1 & echo $! >pid; exit 5"
    done = flame.run("record", method, "--to=folded", "sh", "-c", script)
    pid = int((tmp_path / "pid").read_text())
    assert is_alive(pid)
    os.kill(pid, signal.SIGKILL)
    assert done.returncode == 5
    assert b"left 1 process running" in done.stderr


@pytest.mark.parametrize(
    "request_", [["--metric=cpu-clok"], ["-o", "sticky/taken.html"], ["-o", "closed/open.html"]]
)
def test_a_bad_request_is_refused_before_the_program_runs(build, request_):
    with unprivileged(build) as (folder, as_user, flame):
        for name, mode in (("sticky/taken.html", 0o1777), ("closed/open.html", 0o555)):
            (folder / name).parent.mkdir()
            (folder / name).write_text("old")
            (folder / name).chmod(0o666 if as_user else 0o444)
            (folder / name).parent.chmod(mode)
        command = [*as_user, flame, "record", *request_, "touch", "ran"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        assert done.returncode in (1, 2)
        assert re.search(rb"cpu-clock|cannot write", done.stderr)
        assert not (folder / "ran").exists()


@pytest.mark.parametrize("output", ["/dev/full", "gone/out.html"])
def test_a_profile_that_cannot_be_written_is_saved_elsewhere(flame, program, tmp_path, output):
    (tmp_path / "gone").mkdir()
    script = f"rmdir gone; exec {program('split.c')} 100"
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    done = flame.run("record", "-o", output, "sh", "-c", script, env=variables)
    assert done.returncode == 1
    saved = re.search(r"saved in (\S+)", done.stderr.decode())[1]
    assert "heavy;burn" in flame(saved, "--to=folded")


def test_an_empty_recording_does_not_replace_a_good_file(flame, program, tmp_path):
    flame("record", program("split.c"), "100")
    good = (tmp_path / "flame.html").read_bytes()
    with subprocess.Popen(["sleep", "60"]) as idle:
        time.sleep(0.1)
        done = flame.run("record", "--attach", idle.pid, "--duration=200ms")
        idle.kill()
    assert b"flame.html is left as it was" in done.stderr
    assert (tmp_path / "flame.html").read_bytes() == good


@pytest.mark.parametrize("output", ["out.html", "out.json", "out.pb.gz"])
def test_lines_are_kept_by_default(flame, program, output):
    flame("record", "-o", output, program("split.c", "-g"), "200")
    by_line = stacks(flame(output, "--granularity=line", "--to=folded"))
    assert share(by_line, f":{hot_line('split.c')}") > 0.1
