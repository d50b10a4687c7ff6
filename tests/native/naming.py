"""What the tests of names share."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from conftest import PROGRAMS, stacks

WHOLE = "main;shift;tray;bake;knead"
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def shell(script):
    """Runs commands in the test's folder, with the source of oven.c in $OVEN."""
    subprocess.run(
        ["sh", "-ec", script], check=True, env=os.environ | {"OVEN": PROGRAMS / "oven.c"}
    )


def build_id(path):
    return re.search(
        r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", path], text=True)
    )[1]


def hot_line(source):
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if "the hot line" in line)


def folded(flame, *arguments, **settings):
    """The stacks and the notes."""
    done = flame.run("--to=folded", *arguments, **settings)
    assert done.returncode == 0, done.stderr
    return stacks(done.stdout.decode()), done.stderr.decode()


def record(flame, *arguments, **settings):
    return folded(flame, "--record", *arguments, **settings)


@contextmanager
def unprivileged(build):
    """A folder that is open to all, the words to run a program as a mere user, and their flame."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o777)
        for part in ("bin", "lib"):
            (folder / part).mkdir()
        for library in (build / "lib").glob("*.so.*"):
            shutil.copy(library, folder / "lib")
        flame = shutil.copy(build / "bin" / "flame", folder / "bin")
        yield folder, AS_NOBODY if os.geteuid() == 0 else [], flame
