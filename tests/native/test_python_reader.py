"""The reader of CPython's memory by itself: its offsets, and what it does with garbage."""

import subprocess

import pytest
from conftest import PROGRAMS
from pythons import VERSIONS, python_of

PUBLISHED = """
import ctypes, sys
start = (ctypes.c_char * (96 * 8)).in_dll(ctypes.pythonapi, "_PyRuntime")
sys.stdout.buffer.write(bytes(start) + sys.hexversion.to_bytes(4, sys.byteorder))
"""


def output(*command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=300)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout


@pytest.mark.parametrize("version", VERSIONS)
def test_offsets_are_those_of_the_headers(version, tmp_path):
    python = python_of(version)
    ask = "import sysconfig; print(sysconfig.get_path('include'), end='')"
    include = output(python, "-c", ask).decode()
    flags = ["-w", f"-I{include}", f"-I{include}/internal/mimalloc"]
    output("cc", *flags, PROGRAMS / "python_layout.c", "-o", tmp_path / "check")
    assert output(tmp_path / "check", stdin=output(python, "-c", PUBLISHED)) == b"checked\n"


@pytest.fixture(scope="module")
def garbage(root, build, tmp_path_factory):
    path = tmp_path_factory.mktemp("garbage") / "garbage"
    native = root / "lib" / "native"
    sources = [each for each in native.glob("runtimes/python/*.c") if each.name != "weave.c"]
    output(
        *("cc", "-w", "-g", "-D_GNU_SOURCE", "-fsanitize=address,undefined"),
        *("-fno-sanitize-recover=all", "-Wl,--wrap=process_vm_readv", "-o", path),
        *(f"-I{folder}" for folder in (root / "include", root / "lib", native)),
        *(PROGRAMS / "python_garbage.c", *sources),
        *(build / "lib" / f"libflamegraph{part}.a" for part in ("-native", "")),
        *("-lelf", "-lm", "-lz", "-Wl,--gc-sections"),
    )
    return path


@pytest.mark.parametrize("version", VERSIONS)
def test_sound_memory_is_read_in_few_calls_and_garbage_does_no_harm(version, garbage):
    assert output(garbage, stdin=output(python_of(version), "-c", PUBLISHED)) == b"survived\n"
