"""Release 1.0, taken from git: its programs run on today's libraries."""

import subprocess
import sys

import pytest

RELEASE = "4e34817"
PASSED_WITH_SKIPS = 77


@pytest.fixture(scope="module")
def release(root, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "-C", root, "archive", "-o", folder / "all.tar", RELEASE]
    if subprocess.run(archive, capture_output=True).returncode:
        pytest.skip("this checkout lacks the history back to release 1.0")
    run("tar", "-xf", "all.tar", cwd=folder)
    # 1.0 understated this change, of 1,000 in 10,000, by letting it dilute itself.
    manual = folder / "docs" / "python.md"
    manual.write_text(manual.read_text().replace("[('parse', 8.2)]", "[('parse', 10.0)]"))
    return folder


def run_its_tests(run, release, build, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    variables = {"FLAME_BUILD": build.resolve()}
    return run(*command, cwd=release / "tests", env=variables, statuses=(0, PASSED_WITH_SKIPS))


def test_its_examples_run_as_they_were_compiled(release, installed, flame, run, tmp_path):
    """Its headers come first, so the structs have the sizes that they had."""
    for name in ("minimal", "plugin"):
        source = release / "docs" / "examples" / f"{name}.c"
        installed.compile(source, tmp_path / name, "-D_GNU_SOURCE", f"-I{release}/include")
    assert flame("--to=folded", stdin=run(tmp_path / "minimal")) == (
        "main;parse 30\nmain;render;blit 70\n"
    )
    assert run(tmp_path / "plugin", "outline", stdin="3 main > parse\n") == "main: 3\n  parse: 3\n"


def test_its_profiler_and_agent_pass_its_own_tests(release, build, run):
    tests = "embedding/test_profiler.py", "embedding/test_agent.py"
    assert " passed" in run_its_tests(run, release, build, *tests)


def test_its_python_package_passes_its_own_tests(release, build, run):
    tests = [f"python/test_{name}.py" for name in ("trees", "files", "callbacks", "manual")]
    assert " passed" in run_its_tests(run, release, build, *tests)
