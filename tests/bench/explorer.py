"""How soon the explorer answers a key, and what `--live` costs beside the recording."""

from __future__ import annotations

import fcntl
import os
import pty
import select
import statistics
import struct
import sys
import termios
import time
from pathlib import Path

from measure import Command, against, print_table

LINES, COLUMNS = 60, 200
UP, DOWN, ESCAPE = "\x1bOA", "\x1bOB", "\x1b"
# A title, the keys that lead up to it, and the key that is timed.
ACTIONS = (
    ("Move", UP * 4, UP),
    ("Zoom", "", "\r"),
    ("Zoom out", "", ESCAPE),
    ("Type a letter of a search", "/loc", "k"),
    ("Next match", "\r", "n"),
    ("Open the table", ESCAPE + "\0" + ESCAPE + "\0", "t"),
    ("Move in the table, with callers and callees", "", DOWN),
    ("Focus", "t", "f"),
    ("Undo the filters", "", "u"),
    ("Hide", "", "h"),
    ("Order by weight", "u", "s"),
    ("Reverse", "s", "r"),
)
LIVE_SECONDS = 10
BUSY = """
import json, re, threading, time
def work():
    while True:
        re.findall(r"\\d+", json.dumps([{"id": str(i)} for i in range(999)]))
for _ in range(4):
    threading.Thread(target=work, daemon=True).start()
time.sleep(999)
"""


class Screen:
    """A command on a terminal of its own."""

    def __init__(self, command: Command) -> None:
        self.pid, self.device = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
            words = [str(word) for word in command]
            os.execve(words[0], words, {**os.environ, "TERM": "xterm-256color"})

    def is_running(self) -> bool:
        return Path(f"/proc/{self.pid}/stat").read_text().rsplit(") ", 1)[1][0] != "S"

    def press(self, keys: str) -> list[float]:
        """The milliseconds after which each piece of the answer came."""
        start = time.perf_counter()
        os.write(self.device, keys.encode())
        times = []
        while True:
            if select.select([self.device], [], [], 0.1)[0]:
                os.read(self.device, 1 << 20)
                times.append(1000 * (time.perf_counter() - start))
            elif not self.is_running():
                return times

    def cpu_at_end(self) -> float:
        try:
            while os.read(self.device, 1 << 20):
                pass
        except OSError:  # the terminal's last user has gone
            pass
        os.close(self.device)
        os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        own = Path(f"/proc/{self.pid}/stat").read_text().rsplit(") ", 1)[1].split()[11:13]
        os.waitpid(self.pid, 0)
        return sum(map(int, own)) / os.sysconf("SC_CLK_TCK")


def time_keys(flame: Path, profile: Path) -> list[list[float]]:
    screen = Screen([flame, "--explore", profile])
    while not screen.press(""):
        pass
    answers = []
    for _, before, key in ACTIONS:
        for keys in before.split("\0"):
            screen.press(keys)
        answers.append(screen.press(key))
    os.write(screen.device, b"q")
    screen.cpu_at_end()
    return answers


def live_share(flame: Path, results: Path, flags: Command) -> float:
    record: Command = [flame, "record", "-q", "-o", results / "live.html", *flags]
    screen = Screen([*record, f"--duration={LIVE_SECONDS}s", "--", sys.executable, "-c", BUSY])
    return 100 * screen.cpu_at_end() / LIVE_SECONDS


def run(flame: Path, profile: Path, results: Path, rounds: int) -> None:
    trials = [time_keys(flame, profile) for _ in range(rounds)]
    rows = []
    for (title, _, _), answers in zip(ACTIONS, zip(*trials)):
        first, last = (statistics.median(times[end] for times in answers) for end in (0, -1))
        rows.append([title, against(first, 50, digits=0), against(last, 50, digits=0)])
    print_table([f"{profile.name} at {COLUMNS}x{LINES}, ms", "Answered", "Finished"], rows)

    rows = []
    for method in ("ptrace", "perf"):
        plain, live = (
            live_share(flame, results, [f"--method={method}", *more]) for more in ([], ["--live"])
        )
        rows.append([method, f"{plain:.1f}", against(live - plain, 3, digits=1)])
    print_table(["% of a core", "The recording", "--live beside it"], rows)
