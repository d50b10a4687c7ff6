"""Our frames against flamegraph.pl's, where that script is on the PATH."""

import gzip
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
    "--total {twice}",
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
        # A name that is one blank is read as no name.
        found.append((group.findtext(f"{SVG}title").lstrip(), y, height, x, x + width))
    return sorted(found)


def split_by_script(stacks):
    """Sorting lines as text, the script draws `f` twice if `f32` comes between `f` and `f;g`."""
    ordered = sorted(stacks)
    return {
        stack
        for stack, following in zip(ordered, ordered[1:])
        if stack < following < stack + b";" and any(s.startswith(stack + b";") for s in ordered)
    }


def comparable(data):
    """UTF-8 with whole weights: the script cannot read UTF-16, and rounds fractions."""
    if data.startswith(b"\xff\xfe"):
        data = data.decode("utf-16").encode()
    pairs = [line.rpartition(b" ")[::2] for line in data.splitlines() if len(line.split()) > 1]
    scale = 10**4 if any(b"." in weight for _, weight in pairs) else 1
    split = split_by_script({stack for stack, _ in pairs})
    return [(stack, round(float(weight) * scale)) for stack, weight in pairs if stack not in split]


def assert_same_frames(flame, stacks, layout):
    data = b"".join(b"%s %d\n" % pair for pair in stacks)
    flags = layout.format(twice=2 * sum(weight for _, weight in stacks)).split()
    ours = frames(flame(*flags, stdin=data).encode())
    done = subprocess.run([SCRIPT, *flags], input=data, capture_output=True, check=True)
    theirs = frames(done.stdout)
    assert [frame[:3] for frame in ours] == [frame[:3] for frame in theirs]
    for our, their in zip(ours, theirs):
        assert our[3:] == pytest.approx(their[3:], abs=0.1001), our


@pytest.mark.parametrize("layout", LAYOUTS)
def test_own_profile(flame, layout):
    assert_same_frames(flame, comparable(OWN_PROFILE), layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_public_profiles(flame, shared, layout):
    paths = sorted((shared / "corpus" / "folded").glob("*.txt*"))
    assert paths
    for path in paths:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert_same_frames(flame, comparable(data), layout)
