"""flame record, with default flags, on Python programs."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from conftest import PROGRAMS, share, stacks
from pythons import VERSIONS, python_of

SHAPES = PROGRAMS / "python_shapes.py"
SPIN = """
import time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(10000): pass
"""


def folded(flame, path, *flags):
    """Each stack starts at its thread, in place of its process."""
    text = flame(path, "--to=folded", "--group-by=thread", *flags)
    return stacks(re.sub(r"(?m)^([^;\n]*);[^;\n]*;", r"\1;", text))


def matching(weights, pattern):
    return Counter({stack: each for stack, each in weights.items() if re.search(pattern, stack)})


def frames_of(path):
    """Each frame's name with its details, once for each node."""
    sys.setrecursionlimit(10000)
    nodes = [json.loads(path.read_text())]
    for node in nodes:
        nodes += node["children"]
    return [(node["name"], node.get("frame", {})) for node in nodes]


def line_of(text):
    return next(n for n, line in enumerate(SHAPES.read_text().splitlines(), 1) if text in line)


@pytest.fixture
def record(flame, program, tmp_path):
    def run(*command, flags=(), has_perf=True):
        start = [flame.path] if has_perf else [program("without_perf.c"), flame.path]
        subprocess.run([*start, "record", *flags, "-o", "cpu.json", "--", *command], check=True)
        return folded(flame, tmp_path / "cpu.json")

    return run


@pytest.fixture(scope="module")
def library(program):
    return program("python_callback.c", "-shared", "-fPIC")


# ---- Stacks ----


class Shapes:
    def __init__(self, flame, version, library, path):
        self.version, self.path, python = version, path, python_of(version)
        self.minor = int(subprocess.check_output([python, "-V"]).split(b".")[1])
        flame("record", "--frequency=999", "-o", path, "--", python, SHAPES, library)
        self.stacks = folded(flame, path)

    def has(self, part, pattern):
        """Whether most of the stacks that have a part look like the pattern."""
        having = matching(self.stacks, part)
        return matching(having, pattern).total() > 0.75 * having.total() > 0


@pytest.fixture(scope="module", params=VERSIONS)
def shapes(request, flame, library, tmp_path_factory):
    return Shapes(flame, request.param, library, tmp_path_factory.mktemp("shapes") / "cpu.json")


def test_callbacks_stand_between_the_native_frames(shapes):
    inner = "relay;.*;outer_callback;.*;relay;.*;inner_callback;repeat"
    assert matching(shapes.stacks, f";calls_back;.*;{inner};.*;grind")
    assert shapes.has(";calls_back;", f"^MainThread;<module>;calls_back;.*;{inner}")
    assert shapes.has(";own_thread;", ";own_thread;relay;.*;inner_callback;repeat")
    assert shapes.has(";calls_from_far;", f"^MainThread;<module>;calls_from_far;[^;]*_far;{inner}")


def test_generators_coroutines_and_deep_stacks_are_whole(shapes):
    assert shapes.has(";generates;", "^MainThread;<module>;generates;pass_on;produce;spin;repeat")
    assert shapes.has(";fetch;", "^MainThread;<module>;awaits;run;.*;handle;fetch;spin;repeat")
    assert shapes.has(";recurses;", "^MainThread;<module>;(recurses;){601}spin;repeat")
    assert shapes.has(";guest", "^MainThread;<module>;enters_interpreter;.*<module>;guest")
    assert shapes.has(";in_child;", "^MainThread;<module>;forks;in_child;spin;repeat")


def test_frames_have_the_names_and_places_that_python_gives_them(shapes):
    owner = "Größe." if shapes.minor >= 11 else ""
    assert shapes.has("計算", f";constructs;{owner}計算;spin;")
    assert shapes.has("constructs;.*__init__", f";constructs;{owner}__init__;spin;")
    frames = frames_of(shapes.path)
    callers = [frame for name, frame in frames if name == "outer_callback"]
    place = {"module": "__main__", "file": str(SHAPES), "kind": "interpreted"}
    start = line_of("def outer_callback")
    assert {**place, "start_line": start, "line": start + 1} in callers
    # Without a GIL, other threads run their own copies of the bytecode.
    lines = {frame["line"] for name, frame in frames if name == "renames"}
    assert {line_of("def renames") + 1, line_of("def renames") + 3} <= lines
    modules = {frame["module"] for name, frame in frames if name.split(".")[-1] == "_run_once"}
    assert modules == {"asyncio.base_events"}


def test_code_at_a_reused_address_gets_its_own_name(shapes):
    assert matching(shapes.stacks, "made0;even")
    assert matching(shapes.stacks, "made1;odd")
    assert not matching(shapes.stacks, "made0;odd|made1;even")
    made = {(name, frame["file"]) for name, frame in frames_of(shapes.path) if name[:4] == "made"}
    assert made == {("made0", "file0"), ("made1", "file1")}


def test_threads_have_pythons_names(shapes):
    roots = {stack.split(";")[0] for stack in matching(shapes.stacks, "run;(renames;)?spin")}
    assert roots == {"a wörker with a long name", "first", "renamed"}


def test_plumbing_is_left_out_but_builtins_and_the_collector_are_not(shapes):
    assert not matching(shapes.stacks, "<module>.*;(_PyEval_Eval|_PyFunction_Vectorcall)")
    if shapes.version != "system":
        assert shapes.has(";sorts;repeat;", "<lambda>;(builtin_sorted|list_sort)")
        assert shapes.has(";collects;repeat", ";collects;repeat;(gc_)?collect")


@pytest.mark.parametrize("version", ["oldest", "system"])
def test_the_interpreter_is_kept_on_request(record, version):
    weights = record(python_of(version), "-c", SPIN + "spin(0.3)", flags=["--keep-interpreter"])
    whole = "^MainThread;_start;.*;Py_RunMain;.*;<module>;(.*;)?spin;_PyEval_EvalFrameDefault"
    assert matching(weights, whole).total() > 0.75 * matching(weights, ";spin").total() > 0


def test_callbacks_keep_their_order_in_an_old_stripped_python(record, library, monkeypatch):
    python = python_of("oldest").resolve()
    subprocess.run(["strip", python, "-o", "python"], check=True)
    monkeypatch.setenv("PYTHONHOME", str(python.parent.parent))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(python.parent.parent / "lib"))
    script = "import python_shapes as shapes; shapes.MOMENT = 0.3; shapes.calls_back()"
    monkeypatch.setenv("PYTHONPATH", str(PROGRAMS))
    grinds = matching(record("./python", "-B", "-c", script, library), "calls_back.*;grind")
    order = ";calls_back;.*;relay;.*;outer_callback;.*;relay;.*;inner_callback;repeat;.*;grind"
    assert matching(grinds, order).total() == grinds.total() > 0


@pytest.mark.parametrize("linking", ["shared", "static"])
def test_a_program_that_has_python_linked_in_keeps_its_own_frames(record, tmp_path, linking):
    ask = "import sysconfig as s; print(*s.get_config_vars('INCLUDEPY', 'LIBPL', 'LDVERSION'))"
    include, folder, version = subprocess.getoutput(f'{python_of("system")} -c "{ask}"').split()
    library = f"{folder}/libpython{version}.{'so' if linking == 'shared' else 'a'}"
    flags = ["-O2", "-no-pie", "-rdynamic", f"-I{include}", library, "-lm", "-lz", "-lexpat"]
    subprocess.run(["cc", PROGRAMS / "python_host.c", *flags, "-o", "host"], check=True)
    works = matching(record("env", "PATH=/usr/bin", tmp_path / "host"), "host_works")
    whole = matching(works, ";main;host_runs_script;<module>;scripted;host_works")
    assert whole.total() > 0.75 * works.total() > 0


def test_an_unknown_version_gets_native_frames_and_a_note(flame, tmp_path):
    (tmp_path / "future.c").write_text("""
        const unsigned long Py_Version = 0x036300F0;
        char _PyRuntime[1024] = "xdebugpy";
        void Py_GetVersion(void) { for (volatile long i = 0; i < 200000000; i++); }
        int main(void) { Py_GetVersion(); }""")
    subprocess.run(["cc", "-rdynamic", "future.c", "-o", "python3.99"], check=True)
    done = flame.run("record", "--to=folded", "--", "./python3.99")
    assert share(stacks(done.stdout.decode()), ";main;Py_GetVersion") > 0.5
    assert b"Python 3.99 is not known, so only its native frames are shown" in done.stderr


# ---- Weights ----


@pytest.mark.parametrize("version", VERSIONS)
def test_shares_are_those_of_the_threads_clocks(flame, tmp_path, version):
    """Each kind of work is one stretch, so chance enters only where two meet."""
    path = tmp_path / "cpu.json"
    command = [python_of(version), PROGRAMS / "python_clocks.py", 4]
    clocks = Counter(json.loads(flame("record", "-o", path, "--", *command)))
    weights = matching(folded(flame, path), ";timed;(" + "|".join(clocks) + ")")
    assert len(clocks) == 4
    for kind, seconds in clocks.items():
        assert share(weights, kind) == pytest.approx(seconds / clocks.total(), abs=0.03), kind

    if version == "free-threaded":  # it does have a GIL while it imports an extension
        assert '"gil"' not in flame(path, "--focus=^timed$", "--to=json")
        return
    held = folded(flame, path, "--label=gil=held")
    released = folded(flame, path, "--label=gil=released")
    for keeps in (";pure_python$", ";keeps_gil(;builtin_sorted|;list_sort\\w*)?$"):
        assert matching(held, keeps).total() > 0.9 * matching(weights, keeps).total()
    for releases in (";releases_gil;.*deflate(;|$)", ";system_calls;(os_read;)?(__libc_)?read"):
        assert matching(released, releases).total() == matching(weights, releases).total() > 0


@pytest.mark.parametrize("version", ["oldest", "system", "newest"])
def test_a_sleep_stands_under_its_function(record, version):
    script = "import time\ndef naps(): time.sleep(0.5)\nnaps()"
    weights = record(python_of(version), "-c", script, flags=["--off-cpu"])
    assert matching(weights, "^MainThread;<module>;naps;").total() > 0.4e9


# ---- Processes ----


@pytest.mark.parametrize("version", ["oldest", "newest"])
def test_a_running_program_can_be_attached_to(flame, version):
    script = SPIN + (
        "import threading\n"
        "threading.Thread(target=spin, args=[100], name='busy').start()\n"
        "print(flush=True)\n"
    )
    with subprocess.Popen([python_of(version), "-c", script], stdout=subprocess.PIPE) as running:
        try:
            running.stdout.readline()
            flags = ["--duration=0.5", "--group-by=thread", "--to=folded"]
            out = flame("record", "--attach", running.pid, *flags)
        finally:
            running.kill()
    weights = stacks(out)
    assert matching(weights, "^busy;.*run;spin").total() > 0.75 * weights.total()


@pytest.mark.parametrize("version", ["oldest", "newest"])
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_workers_of_a_pool_are_recorded(record, tmp_path, version, method):
    (tmp_path / "pool.py").write_text(f"""{SPIN}
import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        pool.map(spin, [0.2, 0.2])
""")
    weights = record(python_of(version), "pool.py")
    assert matching(weights, ";worker;mapstar;spin").total() == pytest.approx(0.4e9, rel=0.25)


def test_each_python_of_a_makefile_is_recorded(record, tmp_path):
    rules = "all:\n"
    for version in ("oldest", "system", "newest"):
        script = f"{SPIN}\ndef in_{version}(): spin(0.4)\nin_{version}()"
        (tmp_path / f"{version}.py").write_text(script)
        rules += f"\t{python_of(version)} {version}.py\n"
    (tmp_path / "Makefile").write_text(rules)
    weights = record("make", "-s", has_perf=False)
    for version in ("oldest", "system", "newest"):
        spun = matching(weights, f"^MainThread;<module>;in_{version};spin").total()
        assert spun == pytest.approx(0.4e9, rel=0.25)


@pytest.mark.parametrize("version", ["oldest", "newest"])
def test_threads_are_found_in_a_container(record, version):
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if not shutil.which("unshare") or subprocess.run([*container, "true"]).returncode:
        pytest.skip("mounts cannot be made here")
    script = SPIN + "from threading import *; Thread(target=spin, args=[0.3], name='busy').start()"
    weights = record(*container, python_of(version), "-c", script, has_perf=False)
    assert matching(weights, "^busy;.*run;spin").total() == pytest.approx(0.3e9, rel=0.25)


@pytest.mark.parametrize("slower", [True, False])
def test_a_planted_slowdown_is_named_without_perf(flame, program, tmp_path, slower):
    (tmp_path / "app.py").write_text("""
import sys
def parse():
    for _ in range(1000000): pass
def rank(rounds):
    for _ in range(rounds * 250000): pass
for request in range(40):
    parse()
    rank(int(sys.argv[1]))
""")
    commands = [f"{python_of('newest')} -S app.py {rounds}" for rounds in (1, 6 if slower else 1)]
    done = subprocess.run(
        [program("without_perf.c"), flame.path, "diff", "--record", *commands],
        capture_output=True,
        text=True,
    )
    assert done.returncode == (3 if slower else 0), done.stdout + done.stderr
    assert ("regression: rank grew" in done.stderr) == slower, done.stdout
