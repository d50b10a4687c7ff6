"""Earlier releases, taken from git: their programs run on today's libraries."""

import shutil
import subprocess
import sys

import pytest

RELEASES = {"1.0": "4e34817", "1.1": "072ce4f"}
PASSED_WITH_SKIPS = 77


@pytest.fixture(scope="module", params=RELEASES)
def release(request, root, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = ["git", "-C", root, "archive", "-o", folder / "all.tar", RELEASES[request.param]]
    if subprocess.run(archive, capture_output=True).returncode:
        pytest.skip("this checkout lacks the history back to the releases")
    run("tar", "-xf", "all.tar", cwd=folder)
    # 1.0 understated this change, of 1,000 in 10,000, by letting it dilute itself.
    manual = folder / "docs" / "python.md"
    manual.write_text(manual.read_text().replace("[('parse', 8.2)]", "[('parse', 10.0)]"))
    return folder


def run_its_tests(run, release, build, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    variables = {"FLAME_BUILD": build.resolve()}
    return run(*command, cwd=release / "tests", env=variables, statuses=(0, PASSED_WITH_SKIPS))


def python_tests(release, *names):
    tests = [f"python/test_{name}.py" for name in names]
    return [test for test in tests if (release / "tests" / test).exists()]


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


def test_its_python_package_passes_its_own_tests(release, build, run, tmp_path):
    (tmp_path / "bin").symlink_to(build.resolve() / "bin")
    (tmp_path / "lib").mkdir()
    for library in (build / "lib").glob("*.so.1"):
        (tmp_path / "lib" / library.name).symlink_to(library.resolve())
    # 1.1's package has a private library of its own.
    for source in release.glob("bindings/python/tick/tick.c"):
        library = tmp_path / "lib" / "libflamegraph-tick.so.1"
        run("cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library)
    tests = python_tests(release, "trees", "files", "callbacks", "manual", "samples")
    assert " passed" in run_its_tests(run, release, tmp_path, *tests)


def test_its_python_manual_holds_for_today_s_package(release, root, build, run, tmp_path):
    for folder in ("docs", "tests"):
        shutil.copytree(release / folder, tmp_path / folder)
    (tmp_path / "bindings").symlink_to(root / "bindings")
    tests = python_tests(release, "trees", "files", "manual", "samples")
    # One opens a pickle's private state. The other counts on perf's rate for a Python program,
    # which the changelog tells how to keep.
    chosen = "not damaged_pickle and not test_native_code"
    assert " passed" in run_its_tests(run, tmp_path, build, "-k", chosen, *tests)
