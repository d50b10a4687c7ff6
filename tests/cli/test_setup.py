""".ci/setup, against a mock of Debian's tools."""

import shutil
import subprocess

import pytest


@pytest.fixture
def setup(root, tmp_path):
    def run(*groups, **programs):
        for name in ("env", "grep", "uname"):
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in programs.items():
            path = tmp_path / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{body}\n")
            path.chmod(0o755)
        command = [root / ".ci" / "setup", *groups]
        return subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)

    return run


LACKS_ZLIB = '[ "$3" != zlib1g-dev ] && echo install ok installed'


def test_only_what_is_missing_is_announced_and_installed(setup):
    done = setup(
        "build", id="echo 1000", sudo='echo sudo; "$@"', apt_get='echo "$@"', dpkg_query=LACKS_ZLIB
    )
    announcement, _, update, sudo, install = done.stdout.splitlines()
    assert announcement.endswith(": zlib1g-dev")
    assert update.endswith(" update")
    assert sudo == "sudo"
    assert install.endswith("install --yes --no-install-recommends zlib1g-dev")


def test_nothing_happens_when_nothing_is_missing(setup):
    done = setup("build", "test", apt_get="exit 1", dpkg_query="echo install ok installed")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_without_sudo_it_gives_the_command(setup):
    done = setup("build", id="echo 1000", apt_get="exit 1", dpkg_query=LACKS_ZLIB)
    assert done.returncode == 1
    assert "apt-get install zlib1g-dev" in done.stderr


def test_other_systems_are_told_the_names(setup):
    done = setup("build", cmake="")
    assert done.returncode == 0
    assert "libpcre2-dev" in done.stdout
    assert "cmake" not in done.stdout
