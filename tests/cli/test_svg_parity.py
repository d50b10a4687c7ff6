"""Our frames against those that flamegraph.pl draws of the same stacks.

Its answers are stored. To renew them: python3 test_svg_parity.py PATH/flamegraph.pl
"""

import json
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

SVG = "{http://www.w3.org/2000/svg}"
ANSWERS = Path(__file__).with_name("svg_parity.json")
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
PROFILES = {
    "marks": "main 4\nmain;parse;read_[k] 30\nmain;draw 25\nmain;-;irq_[k] 2\nidle 1200\n",
    "narrow": (
        "serve;route;render<T>;blit 90000\nserve;route;Render 4000\nserve;route;log 9\n"
        "serve;route;render<T>;a & b 640\nserve;accept;tcp_[k];poll_[k] 300\nserve 31\n"
        "gc;mark;mark;mark;scan_[i] 5200\ngc;sweep_[j] 260\ngc;sweep_[j];free 7\n"
    ),
}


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


def flags_of(profile, layout):
    total = sum(int(line.split()[-1]) for line in PROFILES[profile].splitlines())
    return layout.format(twice=2 * total).split()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("profile", PROFILES)
def test_frames_are_where_the_script_puts_them(flame, profile, layout):
    ours = frames(flame(*flags_of(profile, layout), stdin=PROFILES[profile]).encode())
    theirs = json.loads(ANSWERS.read_text())[f"{profile} {layout}"]
    assert [list(frame[:3]) for frame in ours] == [frame[:3] for frame in theirs]
    for our, their in zip(ours, theirs):
        assert our[3:] == pytest.approx(their[3:], abs=0.1001), our


def drawn_by(script, profile, layout):
    command = ["perl", script, *flags_of(profile, layout)]
    drawn = frames(subprocess.check_output(command, input=PROFILES[profile].encode()))
    return [[*frame[:4], round(frame[4], 1)] for frame in drawn]


if __name__ == "__main__":
    entries = (
        f'"{profile} {layout}": {json.dumps(drawn_by(sys.argv[1], profile, layout))}'
        for profile in PROFILES
        for layout in LAYOUTS
    )
    ANSWERS.write_text("{\n" + ",\n".join(entries) + "\n}\n")
