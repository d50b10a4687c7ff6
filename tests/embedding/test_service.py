"""The example service, confined as in a container. FLAME_SERVICE_SECONDS makes the load longer."""

import math
import os
import re
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

SECONDS = int(os.environ.get("FLAME_SERVICE_SECONDS", "6"))
BATCH = 100
REQUESTS = b"GET /search HTTP/1.1\r\nHost: a\r\n\r\nGET /cart HTTP/1.1\r\nHost: a\r\n\r\n"


@pytest.fixture
def service(example, programs, run):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)  # so that nobody can read the program's symbols
        run("cc", "-shared", "-fPIC", programs / "confined.c", "-o", folder / "confined.so")
        command = [shutil.copy(example("service"), folder), "0"]
        environment = {**os.environ, "LD_PRELOAD": str(folder / "confined.so")}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            try:
                yield process.pid, int(process.stdout.readline().rsplit(b":", 1)[1])
            finally:
                process.kill()


def resident_kb(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def send_batch(connection):
    connection.sendall(REQUESTS * (BATCH // 2))
    replies = b""
    while replies.count(b"\r\n\r\n") < BATCH:
        received = connection.recv(1 << 16)
        assert received
        replies += received


def test_pprof_fetches_a_profile_that_tells_the_endpoints_apart(service, run, tmp_path):
    if not shutil.which("go"):
        pytest.skip("go is not installed; .ci/run setup does that")
    pid, port = service
    path = tmp_path / "cpu.pb.gz"

    def pprof(*arguments):
        return run("go", "tool", "pprof", *arguments, env={"PPROF_TMPDIR": tmp_path})

    url = f"http://127.0.0.1:{port}/debug/pprof/profile?seconds={SECONDS}"
    memory = []
    with ThreadPoolExecutor(1) as pool, socket.create_connection(("127.0.0.1", port)) as client:
        fetching = pool.submit(pprof, "-proto", f"-output={path}", url)
        while not fetching.done():
            send_batch(client)
            memory.append(resident_kb(pid))
        fetching.result()

    tags = pprof("-tags", "-unit=ms", path)
    spent = {name: float(ms) for ms, name in re.findall(r"([\d.]+)ms .*: /(\w+)$", tags, re.M)}
    search, cart = spent["search"], spent["cart"]
    share, samples = search / (search + cart), (search + cart) * 99 / 1000
    half, last = memory[len(memory) // 2], memory[-2]
    print(f"{BATCH * len(memory)} requests, {share:.3f} of {samples:.0f} samples, kB {half} {last}")
    assert share == pytest.approx(0.75, abs=max(0.03, 4 * math.sqrt(0.75 * 0.25 / samples)))
    assert len(set(re.findall(r": ([0-9a-f]{16})$", tags, re.M))) > samples / 2
    assert last - half < 8 * 1024

    top = pprof("-top", "-lines", path)
    assert "File: service" in top
    assert float(re.search(r"Duration: ([\d.]+)s", top)[1]) == pytest.approx(SECONDS, rel=0.3)
    assert re.search(r"serve \S*service\.c:\d+", top)
    assert "Period: 10101010" in pprof("-raw", path)


def test_the_service_is_short(root):
    assert len((root / "docs" / "examples" / "service.c").read_text().splitlines()) < 80
