"""The timeline of a heap."""

import itertools
import subprocess

import pytest

pytest.importorskip("selenium")

# It holds 1 MiB for 0.2 s, then 3 MiB, and then 1 MiB again.
PROGRAM = """
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    void *kept = malloc(1 << 20);
    usleep(200000);
    void *passing = malloc(2 << 20);
    usleep(200000);
    free(passing);
    usleep(200000);
    free(kept);
}
"""


def test_the_timeline_shows_live_bytes(flame, view, tmp_path):
    build = ["cc", "-xc", "-", "-fno-builtin", "-o", tmp_path / "app"]
    subprocess.run(build, input=PROGRAM, text=True, check=True)
    page = view(profile=flame("record", "--heap", "--to=json", tmp_path / "app"))
    assert page.text("#time-hint").startswith("Live bytes")
    levels = []
    for step in range(1, 20):
        page.on_strips(page.actions(), step / 20).perform()
        levels.append(page.text("#time-hint").rpartition(": ")[2])
    assert [level for level, _ in itertools.groupby(levels)] == ["1.00 MiB", "3.00 MiB", "1.00 MiB"]
