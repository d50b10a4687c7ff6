"""Profiles that Node and py-spy record on the spot, checked against their own figures."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest

BUSY_JS = "function spin() { for (const end = Date.now() + 300; Date.now() < end; ); } spin();"
BUSY_PY = """
import threading, time
def spin():
    end = time.process_time() + 0.5
    while time.process_time() < end:
        pass
threading.Thread(target=spin).start()
spin()
"""


def peer(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


def leaves(folded):
    weights = Counter()
    for line in folded.splitlines():
        stack, weight = line.rsplit(" ", 1)
        weights[stack.split(";")[-1]] += Decimal(weight)
    return weights


def test_node_cpu_prof(flame, tmp_path):
    command = [peer("node"), "--cpu-prof", "--cpu-prof-name=busy.cpuprofile", "-e", BUSY_JS]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
    path = tmp_path / "busy.cpuprofile"
    profile = json.loads(path.read_text())
    names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}
    expected = Counter(names[sample] or "(anonymous)" for sample in profile["samples"])

    assert expected["spin"] > 0
    assert leaves(flame("--strict", "--to", "folded", path)) == expected
    first = profile["startTime"] + profile["timeDeltas"][0]
    last = max(profile["endTime"], profile["startTime"] + sum(profile["timeDeltas"]))
    assert sum(leaves(flame("--metric", "time", "--to", "folded", path)).values()) == last - first


def test_py_spy(flame, tmp_path):
    path = tmp_path / "busy.json"
    command = [peer("py-spy"), "record", "--format", "speedscope", "--rate", "100", "-o", path]
    done = subprocess.run(
        [*command, "--", sys.executable, "-c", BUSY_PY],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,  # it can fail to reap its child after writing a whole profile
    )
    reported = re.search(r"Samples: (\d+)", done.stdout)
    assert reported, done.stdout + done.stderr

    weights = leaves(flame("--strict", "--metric", "seconds", "--to", "folded", path))
    assert weights["spin"] > 0
    assert sum(weights.values()) == Decimal(reported[1]) / 100
