"""The flame command: this process becomes the program that comes with the package."""

from __future__ import annotations

import os
import signal
import sys

from ._library import PREFIX


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(PREFIX, "bin", "flame")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
