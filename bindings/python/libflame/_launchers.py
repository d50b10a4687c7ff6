"""Running a script, a module or a notebook's cell under the profiler.

The profiler leaves out this file's frames, and all from the root to the user's first.
"""

from __future__ import annotations

import argparse
import atexit
import os
import runpy
import shlex
import sys
import threading
from typing import Any

from . import _children
from ._errors import Error
from ._sampler import Profiler, profile
from ._tree import Tree


def _parser(name: str, output: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(name, description="Profile Python code by sampling.")
    parser.add_argument("-o", "--output", default=output, help="its suffix tells the format")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    parser.add_argument("--interval", type=float, default=0.005, help="in seconds")
    return parser


def _profiler(parser: argparse.ArgumentParser, args: argparse.Namespace) -> Profiler:
    try:
        return profile(args.interval, clock=args.clock, output=args.output)
    except (Error, OSError, ValueError) as error:
        parser.error(str(error))


def run_program(arguments: list[str]) -> None:
    parser = _parser("python -m libflame run", "flame.html")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="MODULE ARGS...")
    parser.add_argument("script", nargs=argparse.REMAINDER, help="SCRIPT ARGS...")
    args = parser.parse_args(arguments)
    command = (args.module or []) + args.script
    command = command[1:] if command[:1] == ["--"] else command
    if not command:
        parser.error("name a script, or a module with -m")
    if not args.module and not os.path.exists(command[0]):
        parser.error(f"there is no file {command[0]}")
    profiler, pid = _profiler(parser, args), os.getpid()
    output, profiler._output = profiler._output or args.output, None  # it waits for the children
    family = _children.follow(args.interval, args.clock)

    @atexit.register  # which runs once the program's other threads have ended too
    def finish() -> None:
        if os.getpid() == pid:
            profiler.stop()
            family.gather(profiler.tree)
            profiler.tree.save(output)
            print(f"libflame: wrote {args.output}", file=sys.stderr)

    sys.argv = command
    try:
        profiler.start()
    except Error as error:
        atexit.unregister(finish)
        family.gather(profiler.tree)
        parser.error(str(error))
    if args.module:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(command[0]))
        runpy.run_path(command[0], run_name="__main__")


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext libflame` calls. It adds the cell magic `%%flame`."""

    def flame(line: str, cell: str) -> Tree:
        """Run the cell and show its graph. Takes -o FILE, --clock cpu and --interval SECONDS."""
        parser = _parser("%%flame", None)
        profiler = _profiler(parser, parser.parse_args(shlex.split(line)))
        kernels = set(threading.enumerate()) - {threading.current_thread()}
        profiler._ignored.update(thread.native_id or 0 for thread in kernels)
        with profiler:
            shell.run_cell(cell)
        return profiler.tree

    shell.register_magic_function(flame, "cell")
