"""debuginfod, against a server of the test's own on loopback."""

import os
import pty
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import share
from naming import WHOLE, build_id, folded, record, shell

pytestmark = pytest.mark.usefixtures("can_sample")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if body:
            time.sleep(self.server.delay)
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves the program ./app, which is stripped, and its debug file."""
    shell("cc -O2 -g -Wl,--build-id $OVEN -o app; objcopy --only-keep-debug app held; strip app")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.asked, serving.delay = [], 0
        serving.debuginfo = f"/buildid/{build_id('app')}/debuginfo"
        serving.files = {
            serving.debuginfo: Path("held").read_bytes(),
            f"/buildid/{build_id('app')}/executable": Path("app").read_bytes(),
        }
        os.remove("held")
        for name in list(os.environ):
            if name.lower().endswith("_proxy") or name.startswith(("DEBUGINFOD_", "XDG_CACHE")):
                monkeypatch.delenv(name)
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{serving.server_port}")
        threading.Thread(target=serving.serve_forever).start()
        yield serving
        serving.shutdown()


def test_nothing_is_asked_or_loaded_without_the_flag(flame, server):
    found, notes = record(
        flame, "--symbolize", "--", "./app", env={**os.environ, "LD_DEBUG": "files"}
    )
    assert share(found, "[app+0x") > 0.9
    assert "--debuginfod" in notes
    assert "libflamegraph-native" in notes
    assert "libdebuginfod" not in notes
    assert server.asked == []


def test_the_flag_fetches_once(flame, server):
    for _ in range(2):
        assert share(record(flame, "--debuginfod", "--", "./app")[0], WHOLE) > 0.9
    assert server.asked.count(server.debuginfo) == 1


def test_a_stored_page_is_named_later(flame, server):
    flame("record", "--", "./app")
    os.remove("app")
    assert share(folded(flame, "flame.html", "--symbolize", "--debuginfod")[0], WHOLE) > 0.9


def test_a_binary_is_fetched_to_unwind_perf_data(flame, server, perf_record):
    urls = os.environ.pop("DEBUGINFOD_URLS")
    path = perf_record("-N --call-graph dwarf", "./app")
    os.environ["DEBUGINFOD_URLS"] = urls
    os.remove("app")
    assert share(folded(flame, path, "--debuginfod")[0], WHOLE) > 0.9


def test_another_build_from_a_server_is_not_used(flame, server, program):
    server.files[server.debuginfo] = program("oven.c", "-g", "-DBAKE=burn").read_bytes()
    found, notes = record(flame, "--debuginfod", "--", "./app")
    assert share(found, "[app+0x") > 0.9
    assert "no server has them" in notes


def test_the_flag_without_a_server_says_so(flame, server, monkeypatch):
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert "DEBUGINFOD_URLS names no server" in record(flame, "--debuginfod", "--", "./app")[1]


def test_a_terminal_shows_progress(flame, server):
    flame("record", "--", "./app")
    server.delay = 1.2
    ours, theirs = pty.openpty()
    command = [flame.path, "flame.html", "--symbolize", "--debuginfod", "-o", "named.html"]
    subprocess.run(command, stderr=theirs, check=True)
    assert b"fetching symbols for app" in os.read(ours, 65536)
