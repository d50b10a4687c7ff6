"""pip installs from a wheel, an sdist and git, into clean environments outside the checkout."""

import base64
import gzip
import hashlib
import os
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile

import pytest
from test_manual import RUNNER

import libflame

BACKEND = (
    "import sys; sys.path.insert(0, 'bindings/python/backend'); import flame_backend as backend; "
    "getattr(backend, sys.argv[1])(sys.argv[2])"
)
READ = "import libflame, sys; print(libflame.__file__); print(libflame.read(sys.argv[1]).total)"
HEAP = "import libflame; print(libflame.record(['sh', '-c', 'x=1'], heap=True).total)"
PIP_FLAGS = ["--no-index", "--no-cache-dir", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("packaging")


@pytest.fixture(scope="module")
def run(work):
    """Runs a command that knows nothing of the checkout. Builds are unoptimised, and cached."""
    hidden = ("PYTHONPATH", "FLAME_BUILD", "LD_LIBRARY_PATH")
    clean = {key: value for key, value in os.environ.items() if key not in hidden}
    clean.update(CMAKE_ARGS="-DCMAKE_BUILD_TYPE=None", TMPDIR=str(work))
    if shutil.which("ccache"):
        clean.update(CMAKE_C_COMPILER_LAUNCHER="ccache", CCACHE_BASEDIR=str(work))

    def run_command(*command, cwd=work, fails=False, **variables):
        done = subprocess.run(
            command, cwd=cwd, env={**clean, **variables}, capture_output=True, text=True
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stderr if fails else done.stdout

    return run_command


@pytest.fixture(scope="module")
def repository(root, work, run):
    """The working files, committed or not, as a repository of their own."""
    folder = work / "repository"
    unwanted = shutil.ignore_patterns(".*", "build", "build-*", "node_modules", "__pycache__")
    shutil.copytree(root, folder, ignore=unwanted)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run("git", *identity, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sdist(repository, work, run):
    run(sys.executable, "-c", BACKEND, "build_sdist", work, cwd=repository)
    return work / f"libflame-{libflame.__version__}.tar.gz"


@pytest.fixture(scope="module")
def wheel(repository, work, run):
    run(sys.executable, "-c", BACKEND, "build_wheel", work, cwd=repository)
    [found] = work.glob(f"libflame-{libflame.__version__}-py3-none-linux_*.whl")
    return found


@pytest.mark.parametrize("origin", ["wheel", "sdist", "repository"])
def test_pip_installs_a_working_package_and_command(origin, request, run, root, data, tmp_path):
    pytest.importorskip("ensurepip", reason="python3-venv is not installed")
    path = request.getfixturevalue(origin)
    programs = tmp_path / "an environment" / "bin"
    run(sys.executable, "-m", "venv", programs.parent)
    requirement = f"git+{path.as_uri()}" if origin == "repository" else path
    run(programs / "python", "-m", "pip", "install", *PIP_FLAGS, requirement)

    (tmp_path / "cpu.pb.gz").write_bytes(gzip.compress((data / "pprof" / "go-cpu.pb").read_bytes()))
    examples = textwrap.dedent(RUNNER), root / "docs" / "python.md"
    assert int(run(programs / "python", "-c", *examples, cwd=tmp_path)) > 10
    recording = data / "perf-data" / "file.data"
    file, total = run(programs / "python", "-c", READ, recording, PATH="").splitlines()
    assert file.startswith(str(programs.parent))
    assert int(total) == libflame.read(recording, no_files=True).total
    assert run(programs / "flame", "diff.svg", "--to", "folded", cwd=tmp_path) == "main;work 3 6\n"
    assert libflame.__version__ in run(programs / "flame", "--version")
    assert int(run(programs / "python", "-c", HEAP)) > 0


def test_the_wheel_is_whole_and_needs_few_libraries(wheel, run, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
        names = set(archive.namelist())
    [record] = tmp_path.glob("*.dist-info/RECORD")
    rows = [line.split(",") for line in record.read_text().splitlines()]
    assert {name for name, _, _ in rows} == names >= {"libflame/py.typed"}
    for name, digest, _ in rows[:-1]:
        actual = hashlib.sha256((tmp_path / name).read_bytes()).digest()
        assert digest == "sha256=" + base64.urlsafe_b64encode(actual).decode().rstrip("=")

    for binary in ("bin/flame", "lib/libflamegraph.so.1"):
        dynamic = run("readelf", "--dynamic", tmp_path / "libflame" / binary, LC_ALL="C")
        needed = set(re.findall(r"Shared library: \[lib([^.]+)", dynamic))
        assert needed - {"c", "m", "dl", "pthread"} == {"z", "pcre2-8"}
        assert str(wheel.parent) not in dynamic


def test_without_elfutils_the_wheel_loses_only_its_features(wheel, run, data, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    native = tmp_path / "libflame" / "lib" / "libflamegraph-native.so.1"
    native.write_bytes(native.read_bytes().replace(b"libdw.so.1", b"libdw.so.0"))
    read = sys.executable, "-c", READ
    assert run(*read, data / "svg" / "exact.svg", cwd=tmp_path).startswith(str(tmp_path))
    refusal = run(*read, data / "perf-data" / "file.data", cwd=tmp_path, fails=True)
    assert "install libdw1" in refusal


def test_a_missing_package_is_named(repository, run, tmp_path):
    command = sys.executable, "-c", BACKEND, "build_wheel", tmp_path
    assert "install cmake, gcc, make" in run(*command, cwd=repository, fails=True, PATH="")
    no_zlib = "-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON"
    assert "zlib1g-dev" in run(*command, cwd=repository, fails=True, CMAKE_ARGS=no_zlib)
