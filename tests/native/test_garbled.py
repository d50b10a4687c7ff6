"""Another process's memory is untrusted input: the runtimes' readers get it with damage.

tests/fuzz/campaign.sh runs this for FLAME_GARBLE_SECONDS, on a build with sanitizers.
"""

import itertools
import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from conftest import installed

ROOT = Path(__file__).resolve().parents[2]
SECONDS = float(os.environ.get("FLAME_GARBLE_SECONDS", "0"))
FEWEST_RECORDINGS, RECORDINGS_PER_PROGRAM = 4, 25

# Each goes through much code of its own library, and keeps making more.
PYTHON = """
import asyncio, difflib, threading
async def work():
    await asyncio.sleep(0)
    eval("lambda: list(difflib.ndiff('flame' * 3, 'frame' * 3))")()
def loop():
    while True:
        asyncio.run(work())
threading.Thread(target=loop).start()
print("ready", flush=True)
loop()
"""
NODE = """
const util = require("util");
console.log("ready");
for (let i = 0; ; i++) eval(`() => util.inspect(new URL("x:/${i % 99}"), {showHidden: true})`)();
"""
JAVA = """
public class Churn {
    public static void main(String[] arguments) {
        System.out.println("ready");
        while (true) com.sun.tools.javac.Main.compile(new String[] {"-d", "out", "Churn.java"});
    }
}
"""
LANGUAGES = {
    "python": ("python3", "build-pythons/*/bin/python", ["-c", PYTHON]),
    "node": ("node", "build-nodes/*/bin/node", ["-e", NODE]),
    "java": ("java", "build-jdks/[!8]*/bin/java", ["Churn.java"]),
}


def record_garbled(flame, garble, pid, seed):
    variables = {"LD_PRELOAD": garble, "GARBLE_SEED": str(seed)}
    flags = ["--method=ptrace", "--frequency=3000", "--duration=300ms", "--to=folded"]
    done = flame.run("record", *flags, "--attach", pid, env=os.environ | variables)
    assert done.returncode == 0, f"seed {seed}: {done.stderr.decode(errors='replace')}"
    return sum(int(line.split()[-1]) for line in done.stdout.split(b"\n") if line)


@pytest.mark.parametrize("language", LANGUAGES)
def test_damaged_memory_does_no_harm(flame, program, language):
    system, others, arguments = LANGUAGES[language]
    garble = program("garble.c", "-shared", "-fPIC")
    Path("Churn.java").write_text(JAVA)
    versions = [installed(system), *sorted(ROOT.glob(others))]
    end = time.monotonic() + SECONDS
    seeds = iter(lambda: random.getrandbits(32), None) if SECONDS else itertools.count()
    totals = []

    def goes_on():
        return len(totals) < FEWEST_RECORDINGS or time.monotonic() < end

    for version in itertools.takewhile(lambda _: goes_on(), itertools.cycle(versions)):
        with subprocess.Popen([version, *arguments], stdout=subprocess.PIPE) as target:
            try:
                assert target.stdout.readline() == b"ready\n"
                for seed in itertools.islice(seeds, RECORDINGS_PER_PROGRAM):
                    if goes_on():
                        totals.append(record_garbled(flame, garble, target.pid, seed))
                assert target.poll() is None
            finally:
                target.kill()
    print(len(totals), "recordings")
    assert sum(totals) > 0
