"""flame diff --record, and the CI job of docs/comparing.md."""

import os
import re
import shutil
import subprocess
import textwrap

from conftest import PROGRAMS


def test_the_ci_job_of_the_manual_names_a_planted_slowdown(flame, root, can_sample, tmp_path):
    manual = (root / "docs" / "comparing.md").read_text()
    script = textwrap.dedent(re.search(r"name: Compare\n +run: \|\n((?: {10}.*\n)+)", manual)[1])
    for side, slower in (("before", 0), ("after", 1)):
        (tmp_path / side).mkdir()
        shutil.copy(PROGRAMS / "stages.c", tmp_path / side / "app.c")
        (tmp_path / side / "Makefile").write_text(f"CFLAGS = -O2 -DSLOWER={slower}\napp: app.c\n")
    path = f"{flame.path.parent}:{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    done = subprocess.run(["bash", "-ec", script], env=variables, capture_output=True, text=True)
    assert done.returncode == 3, done.stderr
    assert (tmp_path / "summary").read_text().startswith("**Regression:** `rank` (+")
    assert "means of 5 and 5 runs" in flame("diff.html", "--to=top")


def test_runs_take_turns_after_a_warm_up_and_can_be_kept(flame, program, tmp_path):
    work = program("split.c")
    commands = [f"echo {side} >> order; echo noise; {work} 50" for side in "ab"]
    report = flame("diff", "--record", "--runs=3", "--keep-runs=kept", "--min-change=50", *commands)
    assert "noise" not in report
    assert "".join((tmp_path / "order").read_text().split()) == "baabbaab"
    again = flame("diff", "--check", "--min-change=50", "kept/before", "kept/after")
    assert again == report


def test_a_run_that_fails_stops_it_with_its_errors(flame):
    done = flame.run("diff", "--record", "true", "echo no such input >&2; exit 4")
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"no such input\n" in done.stderr
    assert b"failed with status 4" in done.stderr
