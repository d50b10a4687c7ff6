"""A shell in tmux, in which the tests type and read the screen."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PROMPT = "ready>"
PATIENCE = 30


class Terminal:
    def __init__(self, socket, folder, flame, size):
        self.socket, self.folder = socket, folder
        self.columns, self.lines = size
        path = f"{flame.path.parent}:{os.environ['PATH']}"
        shell = ["env", f"PS1={PROMPT} ", f"PATH={path}", "TERM=tmux-256color", "bash", "--norc"]
        place = ["-x", self.columns, "-y", self.lines, "-c", folder]
        self.tmux("-f", os.devnull, "new-session", "-d", *place, shlex.join(shell))
        self.tmux("set-option", "status", "off")
        self.resize(*size)
        self.wait_for(PROMPT)

    def tmux(self, *words):
        command = ["tmux", "-u", "-S", self.socket, *map(str, words)]
        unset = ("NO_COLOR", "COLUMNS", "LINES")
        environment = {key: value for key, value in os.environ.items() if key not in unset}
        return subprocess.check_output(command, env=environment, encoding="utf-8")

    def resize(self, columns, lines):
        self.columns, self.lines = columns, lines
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def run(self, line):
        self.tmux("send-keys", "-l", line)
        self.press("Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def click(self, line, column, button=0):
        """In the encoding that the program has asked for."""
        place = bytes([33 + column, 33 + line])
        press, release = (b"\033[M" + bytes([32 + code]) + place for code in (button, 3))
        if self.ask("mouse_sgr_flag") == "1":
            press, release = (f"\033[<{button};{column + 1};{line + 1}{m}".encode() for m in "Mm")
        self.press("-H", *(press + release if button == 0 else press).hex(" ").split())

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def wait_until(self, is_there):
        """Returns the screen, once that has come true and it has stopped changing."""
        deadline, earlier = time.monotonic() + PATIENCE, None
        while (screen := self.screen()) != earlier or not is_there(screen):
            assert time.monotonic() < deadline, screen
            earlier = screen
            time.sleep(0.02)
        return screen

    def wait_for(self, *texts, without=None):
        def is_there(screen):
            return all(text in screen for text in texts) and not (without and without in screen)

        return self.wait_until(is_there)

    def wait_for_selection(self, name):
        return self.wait_until(lambda screen: screen.splitlines()[-3] == name)

    def find(self, text):
        """The line and column at which a text starts."""
        lines = self.wait_for(text).splitlines()
        return next((index, line.index(text)) for index, line in enumerate(lines) if text in line)

    def command_pid(self):
        shell = self.ask("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[0])

    def assert_restored(self):
        """In a shell that leaves the terminal's settings as it finds them."""
        self.wait_until(lambda screen: self.ask("alternate_on") == "0")
        modes = [self.ask(mode) for mode in ("cursor_flag", "mouse_any_flag", "keypad_cursor_flag")]
        assert modes == ["1", "0", "0"]
        settings = subprocess.check_output(["stty", "-a", "-F", self.ask("pane_tty")], text=True)
        assert {"icanon", "echo", "icrnl"} <= set(settings.split())


@pytest.fixture(params=[(80, 24), (200, 60)], ids=["80x24", "200x60"])
def size(request):
    return request.param


@pytest.fixture
def terminal(flame, tmp_path, size):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        opened = Terminal(f"{folder}/tmux", tmp_path, flame, size)
        yield opened
        opened.tmux("kill-server")
