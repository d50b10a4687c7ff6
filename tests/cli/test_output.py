"""Where -o can write, what a failure leaves behind, and that the locale changes no byte."""

import json
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

PROFILE = "main;work 1\n"
LARGE = "".join(f"main;work{n} 1\n" for n in range(200_000))


def write(flame, output):
    return flame("--to", "folded", "-o", output, stdin=PROFILE)


def test_devices(flame):
    assert write(flame, "/dev/stdout") == PROFILE
    assert write(flame, "/dev/null") == ""


def test_a_fifo(flame, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    reader = os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    write(flame, tmp_path / "fifo")
    assert os.read(reader, 100) == PROFILE.encode()
    os.close(reader)


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(flame, tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to("target")
    write(flame, link)
    assert target.read_text() == PROFILE

    target.write_text("old")
    target.chmod(0o604)
    write(flame, link)
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (PROFILE, 0o604)


@pytest.mark.parametrize("name", ["out.folded", "out.json", "out.html", "out.pb.gz"])
def test_a_large_result_that_does_not_fit_leaves_no_file(flame, tmp_path, name):
    def allow_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    done = flame.run("-o", tmp_path / name, stdin=LARGE, preexec_fn=allow_small_files)
    assert done.returncode == 1
    assert name.encode() in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("old", [{}, {"huge.folded": "old"}], ids=["new", "replacing"])
def test_a_kill_while_writing_leaves_the_folder_as_it_was(flame, tmp_path, number, old):
    folder, source = tmp_path / "out", tmp_path / "wide.json"
    folder.mkdir()
    for name, text in old.items():
        (folder / name).write_text(text)
    stem = ";".join(f"function_{level}" for level in range(2000))
    leaves = [{"name": f"leaf{index}", "value": 1} for index in range(100_000)]
    source.write_text(json.dumps({"name": stem, "value": 100_000, "children": leaves}))
    with subprocess.Popen(
        [flame.path, source, "-o", folder / "huge.folded"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        counters = Path(f"/proc/{process.pid}/io")
        while int(re.search(r"wchar: (\d+)", counters.read_text())[1]) < 1 << 20:
            assert process.poll() is None
        process.send_signal(number)
    assert process.returncode == -number
    assert {path.name: path.read_text() for path in folder.iterdir()} == old


DISK = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int open64(const char *path, int flags, ...)
{
    if ((flags & O_TMPFILE) != O_TMPFILE || !getenv("LACKS_TMPFILE"))
        return syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
    errno = EOPNOTSUPP;
    return -1;
}

int fsync(int file)
{
    errno = EIO;
    return getenv("FAILS_TO_SYNC") ? -1 : 0;
}
"""


@pytest.mark.parametrize("disk", [{}, {"LACKS_TMPFILE": "1"}], ids=["unnamed", "named"])
def test_a_file_is_replaced_only_once_it_is_synced(flame, tmp_path, disk):
    library, output = tmp_path / "disk.so", tmp_path / "out" / "a.folded"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=DISK.encode())
    output.parent.mkdir()
    output.write_text("old")
    env = {**os.environ, **disk, "LD_PRELOAD": str(library)}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    for fault, status, text in (({"FAILS_TO_SYNC": "1"}, 1, "old"), ({}, 0, PROFILE)):
        done = subprocess.run([flame.path, "-o", output], input=PROFILE.encode(), env=env | fault)
        assert done.returncode == status
        assert [path.read_text() for path in output.parent.iterdir()] == [text]


HOST = """
import ctypes, locale, sys
locale.setlocale(locale.LC_ALL, sys.argv[2])
assert locale.localeconv()["decimal_point"] == ("." if sys.argv[2] == "C" else ",")
lib = ctypes.CDLL(sys.argv[1])
text = b"main;a 1234.5 2345.25\\nmain;b 0.125 7\\n"
source = (ctypes.c_size_t * 9)(9 * ctypes.sizeof(ctypes.c_size_t))
source[3:5] = ctypes.cast(text, ctypes.c_void_p).value, len(text)
tree = ctypes.c_void_p()
assert lib.flame_read(None, source, None, None, ctypes.byref(tree), None) == 0
options = (ctypes.c_char_p * 5)(b"?function", b"main", b"?fontsize", b"10.5", None)
for name in sys.argv[3:]:
    status = lib.flame_emit_file(tree, name.encode(), options, b"/dev/stdout", None)
    assert status == 0 or name == "speedscope", name  # which has no form for a diff
"""


def test_a_host_with_decimal_commas_gets_the_same_bytes(flame, build, tmp_path):
    define = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    if not shutil.which("localedef") or subprocess.run(define, capture_output=True).returncode:
        pytest.skip("the sources of locales are not installed")
    emitters = re.findall(r"^  ([a-z]\S+) ", flame("help").split("to write")[1], re.MULTILINE)

    def emit_all(locale):
        command = [sys.executable, "-c", HOST, build / "lib" / "libflamegraph.so", locale]
        env = {**os.environ, "LOCPATH": str(tmp_path)}
        return subprocess.check_output(command + emitters, env=env)

    assert "svg" in emitters
    assert emit_all("de_DE") == emit_all("C")
