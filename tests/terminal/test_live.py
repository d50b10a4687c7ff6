"""flame record --live."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

SMALL = pytest.mark.parametrize("size", [(80, 24)])
# Each stage lasts until a file of its name appears.
PROGRAM = """
import os, sys, time
def first():
    while not os.path.exists("first"):
        sum(range(99999))
def second():
    while not os.path.exists("second"):
        sum(range(99999))
print("began on a terminal:", sys.stdout.isatty(), repr(sys.stdin.read()))
first()
print("\\033[31mbetween\\033[0m", file=sys.stderr)
second()
print("used", time.process_time())
sys.exit(7)
"""


@pytest.fixture
def live(terminal, tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    terminal.run(f"flame record --live -- {sys.executable} app.py; echo status $?")
    terminal.wait_for("▏first", "live: last 5 s")
    return terminal


def history(terminal):
    return terminal.screen("-J", "-S", "-")


def test_it_shows_the_last_seconds_or_all_and_writes_the_whole(live, flame, tmp_path):
    live.press("/", "first", "Enter")
    (tmp_path / "first").touch()
    assert "between" not in live.wait_for("▏second", "0 matches")
    live.press("w")
    live.wait_for("live: all", "in 1 match")
    (tmp_path / "second").touch()
    live.wait_for("wrote flame.html", "status 7")

    printed = history(live)
    assert re.search(r"began on a terminal: True ''\nbetween\nused", printed)
    folded = flame(tmp_path / "flame.html", "--to=folded").splitlines()
    total = sum(int(line.split()[-1]) for line in folded)
    assert total / 1e9 == pytest.approx(float(re.findall(r"used (\S+)", printed)[0]), rel=0.05)


def test_a_pause_holds_the_picture(live, tmp_path):
    live.press("Space")
    heading = live.wait_for("paused").splitlines()[0]
    (tmp_path / "first").touch()
    time.sleep(1.5)
    live.press("t")
    assert live.wait_for("Called from", without="second").splitlines()[0] == heading
    live.press("t", "Space")
    live.wait_for("live", "▏second")


@SMALL
def test_the_output_so_far_can_be_looked_at(live):
    live.wait_for("O shows output")
    live.press("O")
    live.wait_for("began on a terminal", "[Enter goes back]")
    live.press("Enter")
    live.wait_for("▏first", without="O shows output")


@SMALL
@pytest.mark.parametrize("key", ["q", "C-c"])
def test_leaving_ends_the_program_and_writes_the_page(live, tmp_path, key):
    live.press(key)
    live.wait_for("wrote flame.html")
    live.wait_until(lambda screen: "KeyboardInterrupt" in history(live))
    assert "began on a terminal" in history(live)
    assert live.ask("alternate_on") == "0"


@SMALL
def test_output_is_not_lost_when_the_command_is_killed(live, tmp_path):
    os.kill(live.command_pid(), signal.SIGUSR1)
    live.wait_for("began on a terminal")
    (tmp_path / "first").touch()
    (tmp_path / "second").touch()
    live.wait_for("between", "used")


@SMALL
def test_much_output_comes_whole_and_a_redirection_is_left_alone(terminal, tmp_path):
    terminal.run("flame record -q --live -- sh -c 'seq 1500 >&2; seq 3' > out; echo status $?")
    terminal.wait_for("status 0")
    assert "".join(f"{number}\n" for number in range(1, 1501)) in history(terminal)
    assert (tmp_path / "out").read_text() == "1\n2\n3\n"


def test_it_attaches_and_leaves_the_program_running(terminal, tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "app.py"], cwd=tmp_path, **streams) as program:
        try:
            terminal.run(f"flame record --live --explore --hide main --attach {program.pid}")
            terminal.wait_for("▏first", "live")
            terminal.press("q")
            terminal.wait_for("▏first", "q quit", without="live")
            terminal.press("q")
            terminal.wait_for("wrote flame.html")
            assert program.poll() is None
        finally:
            program.kill()


@SMALL
def test_a_program_that_cannot_run_is_told_of(terminal):
    terminal.run("flame record --live -- ./missing; echo status $?")
    terminal.wait_for("cannot run ./missing", "status 127")


def test_without_a_terminal_the_program_is_not_started(flame, tmp_path):
    done = flame.run("record", "--live", "--", "touch", tmp_path / "ran", start_new_session=True)
    assert done.returncode == 2
    assert not (tmp_path / "ran").exists()
