"""An installation of the build, and ways to build programs against it outside the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


def run_tool(*args, stdin=None, env=None, cwd=None, statuses=(0,)):
    """Returns the output of a command that must succeed. `env` adds to the environment."""
    done = subprocess.run(
        [str(arg) for arg in args],
        input=stdin or "",
        env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=800,
        check=False,
    )
    assert done.returncode in statuses, f"{args}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


class Installation:
    def __init__(self, prefix):
        self.prefix = prefix
        self.lib = next(prefix.rglob("libflamegraph.a")).parent

    def flags(self, *args):
        return run_tool(
            "pkg-config", *args, env={"PKG_CONFIG_PATH": self.lib / "pkgconfig"}
        ).split()

    def compile(self, source, program, *flags, packages=("libflame",)):
        """Links a program to the shared libraries, through pkg-config."""
        compiler = "c++" if source.suffix == ".cpp" else "cc"
        found = self.flags("--cflags", "--libs", *packages)
        run_tool(compiler, source, "-o", program, *flags, *found, f"-Wl,-rpath,{self.lib}")
        return program


@pytest.fixture(scope="session")
def run():
    return run_tool


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS


@pytest.fixture(scope="session")
def installed(build, tmp_path_factory):
    """Moved after installing, so that every test shows it to be relocatable."""
    folder = tmp_path_factory.mktemp("installed")
    run_tool("cmake", "--install", build, "--prefix", folder / "first")
    return Installation((folder / "first").rename(folder / "moved"))


@pytest.fixture(scope="session")
def example(installed, root, tmp_path_factory):
    """Builds one of docs/examples from a copy, through find_package."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(root / "docs" / "examples", folder / "source")
    settings = [f"-DCMAKE_PREFIX_PATH={installed.prefix}", "-DCMAKE_BUILD_TYPE=Release"]
    run_tool("cmake", "-S", folder / "source", "-B", folder, *settings)

    def build_example(target):
        run_tool("cmake", "--build", folder, "--target", target)
        return folder / (f"lib{target}.so" if target == "profiler" else target)

    return build_example
