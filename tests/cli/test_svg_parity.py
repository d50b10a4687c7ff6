"""Our frames against flamegraph.pl's, where that script is on the PATH."""

import gzip
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

SVG = "{http://www.w3.org/2000/svg}"
SCRIPT = shutil.which("flamegraph.pl")
pytestmark = pytest.mark.skipif(not SCRIPT, reason="flamegraph.pl is not on the PATH")

LAYOUTS = [
    "",
    "--width 700",
    "--height 24",
    "--fontsize 9 --fontwidth 0.7",
    "--minwidth 0",
    "--minwidth 3",
    "--minwidth 0.5%",
    "--subtitle text",
    "--inverted",
    "--reverse",
    "--flamechart",
    "--total 90000000",
    "--factor 3 --countname bytes",
]
OWN_PROFILE = b"main 4\nmain;parse;read_[k] 30\nmain;draw 25\nmain;-;irq_[k] 2\nidle 1200\n"


def frames(picture):
    """(title, y, height, left, right) of each frame, in order of place."""
    found = []
    for group in ET.fromstring(picture).find(f".//{SVG}g[@id='frames']"):
        x, y, width, height = (
            float(group.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width", "height")
        )
        found.append((group.findtext(f"{SVG}title"), y, height, x, x + width))
    return sorted(found)


def plain_stacks(data):
    """Takes out what docs/migrating.md lists as read differently, and leaves the rest."""
    if data.startswith(b"\xff\xfe"):
        data = data.decode("utf-16").encode()
    lines = []
    for line in data.splitlines():
        stack, _, weight = line.rpartition(b" ")
        if stack.strip():
            # The script rounds fractional weights, so both get them as whole numbers.
            whole = round(float(weight) * 10**4) if re.search(rb" \d+\.\d+$", data[:4096], re.M) else int(weight)
            lines.append(b"%s %d\n" % (stack, whole))
    return lines


def assert_same_frames(flame, lines, flags):
    ours = frames(flame(*flags, stdin=b"".join(lines)).encode())
    done = subprocess.run([SCRIPT, *flags], input=b"".join(lines), capture_output=True, check=True)
    theirs = frames(done.stdout)
    assert [frame[:3] for frame in ours] == [frame[:3] for frame in theirs]
    for our, their in zip(ours, theirs):
        assert our[3:] == pytest.approx(their[3:], abs=0.1001), our


@pytest.mark.parametrize("layout", LAYOUTS)
def test_own_profile(flame, layout):
    assert_same_frames(flame, plain_stacks(OWN_PROFILE), layout.split())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_public_profiles(flame, shared, layout):
    paths = sorted((shared / "corpus" / "folded").glob("*.txt*"))
    assert paths
    for path in paths:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert_same_frames(flame, plain_stacks(data), layout.split())
