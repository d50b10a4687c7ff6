"""`run` profiles Python. For all else, this process becomes the flame command of the package."""

from __future__ import annotations

import os
import signal
import sys

from ._launchers import run_program
from ._library import PREFIX


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(PREFIX, "bin", "flame")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    if sys.argv[1:2] == ["run"] and not os.path.exists("run"):  # which would be an input
        run_program(sys.argv[2:])
    else:
        main()
