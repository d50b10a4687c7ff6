"""What the command does differently on a terminal."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pytest

PROFILE = b"main;parse 3\nmain;draw 2\n"


class Terminal:
    def __init__(self, columns):
        self.screen, self.device = pty.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def close(self):
        """Returns all that was shown."""
        os.close(self.device)
        shown = b""
        with contextlib.suppress(OSError):
            while block := os.read(self.screen, 65536):
                shown += block
        os.close(self.screen)
        return shown.decode()


def on_terminal(flame, *args, columns=60, **env):
    terminal = Terminal(columns)
    done = subprocess.run(
        [flame.path, *args],
        input=PROFILE,
        stdout=terminal.device,
        stderr=subprocess.PIPE,
        env={"TERM": "xterm-256color", **env},
    )
    return done, terminal.close()


def test_the_default_is_a_coloured_graph_in_the_terminal(flame):
    _, shown = on_terminal(flame)
    assert "parse" in shown
    assert "\x1b[" in shown
    assert "<svg" not in shown


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_refused(flame, env):
    assert "\x1b" not in on_terminal(flame, **env)[1]
    assert "\x1b" in on_terminal(flame, "--ansi", **env)[1]


def test_there_is_no_colour_in_a_pipe(flame):
    assert "\x1b" not in flame("--to", "term", stdin=PROFILE)


def test_the_graph_fits_the_width(flame):
    def width(*args, **options):
        return max(map(len, on_terminal(flame, *args, NO_COLOR="1", **options)[1].splitlines()))

    assert width(columns=73) == 73
    assert width(columns=73, COLUMNS="91") == 91
    assert width("--columns", "50", columns=73) == 50


@pytest.mark.parametrize("args", [["--to", "pprof"], ["--to", "folded", "--gzip"]])
def test_binary_output_is_kept_off_the_terminal(flame, args):
    done, shown = on_terminal(flame, *args)
    assert (done.returncode, shown) == (2, "")
    assert b"-o FILE" in done.stderr


def test_it_does_not_wait_for_a_profile_to_be_typed(flame):
    terminal = Terminal(80)
    done = subprocess.run([flame.path], stdin=terminal.device, capture_output=True, timeout=60)
    terminal.close()
    assert done.returncode == 2
    assert b"no input" in done.stderr


def test_a_long_read_shows_progress_and_clears_it(flame):
    terminal = Terminal(80)
    command = [flame.path, "--to", "folded"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal.device
    ) as process:
        for _ in range(300):
            process.stdin.write(PROFILE * 10000)
            if select.select([terminal.screen], [], [], 0.2)[0]:
                break
        process.communicate()
    shown = terminal.close()
    assert shown.startswith("\rflame: read ")
    assert shown.endswith("\r\x1b[K")


def test_folded_text_sends_no_control_bytes(flame, tmp_path):
    (tmp_path / "odd.folded").write_text("main;\x1b]0;title\x07 3\n")
    assert "\x1b" in flame("--to", "folded", tmp_path / "odd.folded")
    shown = on_terminal(flame, "--to", "folded", tmp_path / "odd.folded")[1]
    assert "title" in shown
    assert not {"\x1b", "\x07"} & set(shown)
