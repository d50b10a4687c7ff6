"""The example agent, started on a loopback port of its own."""

import gzip
import http.client
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

CLIENTS = 4
BAD_UPLOADS = [
    b"",
    b"\x00\x01\x02\x03 not a profile",
    b"poison;a 1\npoison;b 2\nthis line has no count\n",
    b"poison;a 1\npoison;b 9223372036854775806\n",  # would make sums overflow
    gzip.compress(b"poison;a 1\n" * 1000)[:-10],
]


class Agent:
    def __init__(self, process):
        self.pid = process.pid
        self.port = int(process.stdout.readline().rsplit(":", 1)[1])

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120))

    def ask(self, path, body=None):
        with self.connect() as connection:
            return exchange(connection, path, body)

    def get(self, path):
        status, body = self.ask(path)
        assert status == 200, body
        return body

    def post(self, body, query=""):
        assert self.ask(f"/profiles?{query}", body) == (200, b"stored\n")

    def memory_kb(self, key="VmHWM"):
        return int(re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1])


def exchange(connection, path, body):
    connection.request("GET" if body is None else "POST", path, body)
    response = connection.getresponse()
    return response.status, response.read()


@pytest.fixture
def agent(example, tmp_path_factory):
    command = [example("agent"), "0", tmp_path_factory.mktemp("agent") / "history.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Agent(process)
        finally:
            process.terminate()
        assert process.wait() == 0


@pytest.fixture
def minute():
    """The start of a minute well within the last hour."""
    return int(time.time()) // 60 * 60 - 600


def test_it_listens_on_loopback_only(agent):
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    listening = [fields[1] for fields in sockets if fields[3] == "0A"]
    assert f"0100007F:{agent.port:04X}" in listening


def test_it_serves_ranges_and_diffs_in_any_format(agent, flame, minute):
    agent.post(b"main;a 1\n", f"time={minute}")
    agent.post(gzip.compress(b"main;a 2\nmain;b 4\n"), f"time={minute + 60}")
    agent.post(flame.run("--to", "pprof", stdin="main;b 8\n").stdout, f"time={minute + 119}")

    assert agent.get("/graph?format=folded") == b"main;a 3\nmain;b 12\n"
    assert agent.get(f"/graph?format=folded&to={minute + 60}") == b"main;a 1\n"
    assert agent.ask("/graph?format=folded&from=-60")[1].startswith(b"store: no sample lies in")
    diff = f"/diff?base-to={minute + 60}&from={minute + 60}"
    assert agent.get(f"{diff}&format=folded") == b"main;a 1 2\nmain;b 0 12\n"
    assert b"<svg" in agent.get(diff)
    assert b"<svg" in agent.get("/graph?from=-900")
    for name in ("pprof", "otlp-dev1", "json", "html"):
        served = agent.get(f"/graph?format={name}")
        assert flame("--to", "folded", stdin=served) == "main;a 3\nmain;b 12\n"


def test_it_compares_one_services_last_five_minutes_with_the_five_before(agent, flame):
    for service, ago, weight in [("shop", 420, 1), ("shop", 120, 2), ("mail", 120, 4)]:
        agent.post(f"main {weight}\n", f"service={service}&pod=7&time=-{ago}")
    query = "service=shop&base-from=-600&base-to=-300&from=-300"
    assert agent.get(f"/diff?{query}&format=folded") == b"main 1 2\n"
    assert b"labels: pod, service" in agent.ask("/graph?servce=shop")[1]
    for name in ("pprof", "otlp-dev1"):
        served = agent.get(f"/graph?format={name}")
        grouped = flame("--group-by", "service", "--time", "1min..", "--to", "folded", stdin=served)
        assert grouped == "mail;main 4\nshop;main 2\n"


def test_uploads_outlast_the_agent(example, tmp_path):
    for total in (1, 2):
        command = [example("agent"), "0", tmp_path / "history.db"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                running = Agent(process)
                running.post(b"main 1\n")
                assert running.get("/graph?format=folded") == f"main {total}\n".encode()
            finally:
                process.kill()


def test_a_slow_upload_holds_up_no_other_request(agent):
    long_to_read = gzip.compress(b"main;a 1\n" * 10**7) * 30
    with agent.connect() as trickle, agent.connect() as heavy:
        trickle.putrequest("POST", "/profiles")
        trickle.putheader("Content-Length", "100")
        trickle.endheaders(b"main")
        heavy.request("POST", "/profiles?service=heavy", long_to_read)
        agent.post(b"main 1\n", "service=quick")
        assert agent.get("/graph?format=folded") == b"main 1\n"  # the heavy one is not in yet


def test_a_bad_request_gets_the_cause_and_changes_nothing(agent, minute):
    agent.post(b"main 1\n", f"time={minute}")
    before = agent.get("/graph?format=json")
    here = f"/profiles?time={minute}"

    for path, body, status, words in [
        *((here, upload, 400, b"") for upload in BAD_UPLOADS),
        (here, BAD_UPLOADS[2], 400, b"upload:3: "),
        ("/profiles", b"main;a 1 2\nmain;b 3 4\n", 400, b"diff"),
        (here, b"main 1\n" * 1_200_000, 413, b"8 MiB"),
        ("/profiles?time=-4000000", b"main 1\n", 400, b"older"),
        (f"/profiles?time={minute + 86400}", b"main 1\n", 400, b"future"),
        ("/profiles?service", b"main 1\n", 400, b"KEY=VALUE"),
        ("/graph?from=noon", None, 400, b"whole number"),
        ("/graph?format=foldd", None, 400, b"folded"),
        ("/profiles", None, 404, b"POST"),
    ]:
        got_status, message = agent.ask(path, body)
        assert (got_status, words in message) == (status, True), (path, message)
    assert agent.get("/graph?format=json") == before


def upload_many(agent, minute, seed, count, heavy, costly):
    """Sends stacks never seen before, one heavy stack, and a bad upload one time in ten."""
    rng = random.Random(seed)
    sent = Counter()
    with agent.connect() as connection:
        for i in range(count):
            service = f"service{rng.randrange(5)}"
            path = f"/profiles?time={minute + 60 * (i % 3)}&service={service}&pod={i % 2}"
            if i < len(costly):
                assert exchange(connection, "/profiles?service=costly", costly[i])[0] in (
                    200,
                    400,
                    413,
                )
            if i % 10 == 9:
                assert exchange(connection, path, rng.choice(BAD_UPLOADS))[0] == 400
                continue
            stacks = {f"main;job{k};request_{seed}_{i}_{k}": rng.randint(1, 3) for k in range(40)}
            stacks[heavy] = rng.randint(50, 100)
            body = "".join(f"{stack} {weight}\n" for stack, weight in stacks.items())
            assert exchange(connection, path, body.encode())[0] == 200
            sent.update({service: sum(stacks.values()), heavy: stacks[heavy]})
    return sent


def test_ten_thousand_uploads_leave_memory_flat_and_totals_exact(agent, minute, root, tmp_path):
    subprocess.run([sys.executable, root / "tests/bench/make_costly.py", tmp_path], check=True)
    costly = [path.read_bytes() for path in sorted(tmp_path.iterdir()) if path.is_file()]
    costly *= 2  # the peak is highest while the store still has one's stacks at hand

    def from_all_clients(first_seed, count, heavy):
        with ThreadPoolExecutor(CLIENTS) as pool:
            jobs = [
                pool.submit(
                    upload_many,
                    agent,
                    minute,
                    first_seed + i,
                    count // CLIENTS,
                    heavy,
                    costly * (i == 0),
                )
                for i in range(CLIENTS)
            ]
        return sum((job.result() for job in jobs), Counter())

    def stacks(query):
        lines = agent.get(f"/graph?format=folded&{query}").decode().splitlines()
        return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}

    agent.post(b"main 1\n", f"time={minute}")  # so that there is something to overflow
    sent = from_all_clients(0, 2000, "main;early")
    warm_kb = agent.memory_kb()
    sent += from_all_clients(100, 8000, "main;late;arrival")
    assert agent.memory_kb() < 1.05 * warm_kb < 128 * 1024  # the peak is one costly upload's
    assert agent.memory_kb("VmRSS") < 16 * 1024

    for service in (f"service{n}" for n in range(5)):
        assert sum(stacks(f"service={service}").values()) == sent[service]
    kept = stacks(f"to={minute + 300}")
    assert kept["main;early"] == sent["main;early"]
    assert kept["main;late;arrival"] == sent["main;late;arrival"]
    assert kept["main;job0;request_0_0_0"] in (1, 2, 3)
    assert "poison" not in "".join(kept)
