"""Node.js, whose functions are read from its memory."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from conftest import PROGRAMS, installed, share, stacks

INSTALLED = Path(__file__).resolve().parents[2] / "build-nodes"
SHOP, SHAPES = PROGRAMS / "node" / "shop.js", PROGRAMS / "node" / "shapes.cjs"
PRICE, PACK = ";get price;(anonymous);spin", ";größe𠀋;spin"


@pytest.fixture(autouse=True)
def has_node(can_sample):
    installed("node")


def node_of(version):
    path = Path(installed("node")) if version == "system" else INSTALLED / version / "bin/node"
    if not path.exists():
        pytest.skip("the other versions of Node.js are not installed; .ci/run setup does that")
    return path


@pytest.fixture(params=["system", "22", "24", "newest"])
def node(request):
    return node_of(request.param)


def recorded(flame, *arguments):
    """The samples that have a stack."""
    flame("record", "--to=folded", "-o", "out", *arguments)
    found = stacks(Path("out").read_text())
    return Counter({stack: weight for stack, weight in found.items() if "[unsampled" not in stack})


def assert_split(found, least=0.5):
    price, pack = share(found, PRICE), share(found, PACK)
    assert price + pack > least
    assert price / (price + pack) == pytest.approx(0.75, abs=0.06)


def test_functions_are_named_as_written_with_default_flags(flame, node):
    found = recorded(flame, "--", node, SHOP, "2500")  # long beside the time that it takes to start
    assert_split(found, least=0.75)
    assert share(found, "Builtins_") + share(found, "[perf-") < 0.02


@pytest.mark.parametrize(
    "flags", ["--jitless", "--no-opt", "--no-opt --no-sparkplug --interpreted-frames-native-stack"]
)
def test_every_tier_has_the_same_names(flame, flags):
    assert_split(recorded(flame, "--", "node", *flags.split(), SHOP, "500"))


def test_file_and_line_are_in_the_frame(flame, node, tmp_path):
    module = shutil.copy(SHOP, tmp_path / "my shop.mjs")
    flame("record", "-o", "out.json", "--", node, module, "300")
    places = stacks(flame("out.json", "--granularity=line", "--to=folded"))
    pattern = r"get price \(.*?:20\);\(anonymous\) \(.*?:21\);spin \([^;]*my shop\.mjs:7\)"
    assert any(re.search(pattern, stack) for stack in places)
    assert json.dumps(str(module)) in Path("out.json").read_text()


def test_a_short_program_is_named_to_its_end(flame):
    found = recorded(flame, "--", "sh", "-c", f"node {SHOP} 120; true")
    assert share(found, PRICE) > 0.15
    assert share(found, PACK) > 0.03


def test_through_npm_with_the_users_options(flame, tmp_path, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--max-old-space-size=200")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    (tmp_path / "package.json").write_text(json.dumps({"scripts": {"start": f"node {SHOP} 600"}}))
    assert_split(recorded(flame, "--", installed("npm"), "start"), least=0.3)


def test_a_program_of_another_name(flame, tmp_path):
    renamed = shutil.copy(node_of("system"), tmp_path / "shopd")
    assert_split(recorded(flame, "--", renamed, SHOP, "400"))
    Path(renamed).unlink()


def test_a_worker(flame):
    assert share(recorded(flame, "--", "node", SHAPES, "worker"), ";repeat;middle") > 0.5


@pytest.mark.parametrize("version", ["24", "newest"])
def test_inlined_functions_keep_their_time(flame, version):
    found = recorded(flame, "--", node_of(version), SHAPES, "calls")
    assert share(found, ";middle;leaf") > 0.3 * share(found, ";repeat;middle") > 0.1


def test_a_function_on_its_way_in_or_out_keeps_its_caller(flame):
    command = [node_of("newest"), "--no-turbo-inlining", "--no-maglev-inlining", SHAPES, "calls"]
    found = recorded(flame, "--", *command)
    assert share(found, ";repeat;middle;leaf") > 0.97 * share(found, ";leaf") > 0.1


@pytest.mark.parametrize("flags", [[], ["--no-opt", "--no-sparkplug"]])
def test_closures_that_die_young_are_told_apart(flame, flags):
    found = recorded(flame, "--", "node", "--no-turbo-inlining", *flags, SHAPES, "closures")
    wrap, keep = share(found, ";churn;wrap"), share(found, ";churn;keep")
    assert wrap + keep > 0.7 * share(found, ";churn")
    assert wrap / (wrap + keep) == pytest.approx(0.5, abs=0.15)


def test_code_that_is_replaced_keeps_its_name(flame, node):
    found = recorded(flame, "--", node, "--expose-gc", SHAPES, "replaced")
    turns = [share(found, f";turn{turn}") / share(found, ";turn") for turn in range(8)]
    assert turns == pytest.approx([1 / 8] * 8, abs=0.07)


def test_a_wait_has_its_function(flame):
    found = recorded(flame, "--off-cpu", "--", "node", SHAPES, "nap")
    assert share(found, ";nap;") * found.total() == pytest.approx(1e9, rel=0.3)


def test_a_regular_expression(flame):
    found = recorded(flame, "--", node_of("newest"), SHAPES, "pattern")
    assert share(found, ";match;(regular expression)") > 0.5


def test_the_program_sees_no_change_and_nothing_is_left(flame, node, tmp_path):
    script = "console.log(process.pid, JSON.stringify([process.env, process.execArgv]))"
    plain = subprocess.run([node, "-e", script], capture_output=True, text=True, check=True).stdout
    pid, seen = (
        flame("record", "-o", "out.json", "--", node, "-e", script).split("\n")[0].split(" ", 1)
    )
    assert seen == plain.split(" ", 1)[1].strip()
    assert [path.name for path in tmp_path.iterdir()] == ["out.json"]
    left = Path(f"/tmp/perf-{pid}.map")
    assert not left.exists() or left.stat().st_mtime < tmp_path.stat().st_ctime - 1


@pytest.fixture
def running():
    started = []

    def start(*flags):
        started.append(
            subprocess.Popen(["node", *flags, SHAPES, "endless"], stdout=subprocess.PIPE)
        )
        started[-1].stdout.readline()
        return started[-1].pid

    yield start
    for process in started:
        process.kill()
        process.communicate()
        Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)


def test_attaching_needs_no_flags(flame, running):
    found = recorded(flame, "--attach", running(), "--duration=500ms")
    assert share(found, ";endless;repeat") > 0.75


def test_where_memory_may_not_be_read_a_note_says_how_to_start_it(flame, program, running):
    def attach(pid):
        command = [
            program("without_perf.c", "-DREFUSED=SYS_process_vm_readv"),
            flame.path,
            "record",
            f"--attach={pid}",
        ]
        command += ["--duration=500ms", "--to=folded"]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    flags = re.search(r"start it as `node (.*?) \.\.\.`", attach(running()).stderr)[1].split()
    pid = running(*flags)
    done = attach(pid)
    assert "start it as" not in done.stderr
    assert share(stacks(done.stdout), ";endless;repeat") > 0.5
    assert os.path.exists(f"/tmp/perf-{pid}.map")


@pytest.mark.parametrize("version", ["system", "newest"])
def test_by_ptrace(flame, version):
    assert_split(recorded(flame, "--method=ptrace", "--", node_of(version), SHOP, "600"))


def test_sampling_does_not_pause_while_a_large_program_starts(flame):
    recording = ["record", "--method=ptrace", "--frequency=200", "-o", "out.json"]
    flame(*recording, "--", "node", SHOP, "200")
    weights = [row[4] for row in json.loads(Path("out.json").read_text())["libflame"]["samples"]]
    assert sum(weight for weight in weights if weight > 25e6) < 0.3 * sum(weights)


@pytest.mark.parametrize("after", ["slower", ""])
def test_a_planted_slowdown_is_named_where_perf_is_refused(flame, program, after):
    commands = [f"node {SHOP} 200", f"node {SHOP} 200 {after}"]
    command = [program("without_perf.c"), flame.path, "diff", "--record", *commands]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == (3 if after else 0), done.stdout + done.stderr
    assert ("audit" in done.stdout) == bool(after), done.stdout
