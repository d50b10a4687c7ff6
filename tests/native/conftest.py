"""Building and recording real programs."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
COMPILERS = {
    ".c": ["cc", "-D_GNU_SOURCE", "-O2", "-pthread"],
    ".cpp": ["c++", "-O2"],
    ".rs": ["rustc", "-O"],
}


def stacks(folded):
    """The weight of each stack of folded text."""
    lines = (line.rpartition(" ") for line in folded.splitlines())
    return Counter({stack: int(weight) for stack, _, weight in lines})


def share(weights, part):
    return sum(weight for stack, weight in weights.items() if part in stack) / weights.total()


def installed(name):
    """The path of a program that `make test` does not install. Without it the test is skipped."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Compiles a source of programs/ with some flags, once."""
    built = {}

    def compile_once(source, *flags):
        if (source, flags) not in built:
            path = tmp_path_factory.mktemp("program") / Path(source).stem
            compiler, *usual = COMPILERS[Path(source).suffix]
            command = [installed(compiler), *usual, *flags, PROGRAMS / source, "-o", path]
            subprocess.run(command, check=True)
            built[source, flags] = path
        return built[source, flags]

    return compile_once


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """perf keeps a cache of binaries in the home folder. Compilers need theirs."""
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["perf", "ptrace"])
def method(request):
    if request.param == "perf":
        request.getfixturevalue("can_sample")
    return f"--method={request.param}"


@pytest.fixture
def perf_record(has_perf, tmp_path):
    def record(flags, *command, event="cpu-clock"):
        path = tmp_path / "perf.data"
        # perf's usual buffers overflow when a busy machine holds it up. Only root may have more.
        room = ["--mmap-pages=16M"] if os.geteuid() == 0 else []
        arguments = ["-e", event, "-F", "1999", *room, *flags.split(), "-o", path, "--", *command]
        subprocess.run(["perf", "record", *map(str, arguments)], check=True, capture_output=True)
        return path

    return record
