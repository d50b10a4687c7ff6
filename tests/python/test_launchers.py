"""The ways to start the profiler, its labels, and forks."""

import asyncio
import cProfile
import io
import subprocess
import sys
import time

import pytest

import libflame

SPIN = """
import sys, time
def spin():
    end = time.monotonic() + 0.1
    while time.monotonic() < end: pass
"""


def spin(seconds=0.1):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def heaviest(tree):
    """Of the stacks without their native frames."""
    tree = tree.hide(lambda frame: frame.kind == libflame.Kind.NATIVE)
    return max(tree.stacks(), key=lambda pair: pair[1])[0]


@pytest.fixture
def module(environment, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )

    return run


@pytest.mark.parametrize("program", [["job.py"], ["-m", "job"]])
def test_run_keeps_arguments_and_status_and_shows_only_the_program(module, tmp_path, program):
    (tmp_path / "job.py").write_text(SPIN + "spin(); print(__name__, *sys.argv[1:]); sys.exit(3)")
    done = module("libflame", "run", "-o", "out.html", *program, "-o", "x")
    assert (done.returncode, done.stdout) == (3, "__main__ -o x\n")
    tree = libflame.read(tmp_path / "out.html", keep="all")
    assert heaviest(tree) == ("MainThread", "<module>", "spin")
    assert list(tree.labels["thread"]) == ["MainThread"]


CHILDREN = """
import multiprocessing, os, subprocess, sys, time
def burn(seconds=0.2):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(500))
def in_pool(_): burn()
def in_fork(): burn()
def in_program(): burn()
if sys.argv[1] == "program":
    in_program()
elif __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:  # which ends them by SIGTERM
        pool.map(in_pool, range(2))
    if not os.fork():
        in_fork()
        os._exit(0)
    os.wait()
    subprocess.run([sys.executable, __file__, "program"], check=True)
"""


@pytest.mark.parametrize(("start", "clock"), [("fork", "cpu"), ("spawn", "wall")])
def test_run_follows_forked_and_spawned_children(module, tmp_path, start, clock):
    (tmp_path / "job.py").write_text(CHILDREN)
    done = module("libflame", "run", "-o", "out.json", "--clock", clock, "job.py", start)
    assert (done.returncode, done.stderr) == (0, "libflame: wrote out.json\n")
    tree = libflame.read(tmp_path / "out.json", keep="all")
    if clock == "wall":
        tree = tree.label(state="running")
    for name, seconds in [("in_pool", 0.4), ("in_fork", 0.2), ("in_program", 0.2)]:
        assert tree.focus(f"^{name}$").total / 1e9 == pytest.approx(seconds, rel=0.3), name
    assert len(tree.focus("^burn$").labels["pid"]) >= 3


def test_run_refuses_a_bad_output_before_it_starts(module, tmp_path):
    (tmp_path / "job.py").write_text("print('ran')")
    for output, words in [("out.what", "suffix"), ("absent/out.svg", "no such folder")]:
        done = module("libflame", "run", "-o", output, "job.py")
        assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True)


def test_a_file_named_run_is_still_an_input(module, tmp_path):
    (tmp_path / "run").write_text("main 1\n")
    assert module("libflame", "run", "--to", "folded").stdout == "main 1\n"


def test_the_pytest_flag_is_inert_unless_given(module, tmp_path):
    (tmp_path / "test_a.py").write_text(
        SPIN + "def test_a(): spin(); print('libflame' in sys.modules)"
    )
    command = "pytest", "-p", "pytest_libflame", "-qs"
    assert module(*command).stdout.startswith("False")
    assert not (tmp_path / "flame.html").exists()
    assert "wrote flame.html" in module(*command, "--flame", "test_a.py").stdout
    tree = libflame.read(tmp_path / "flame.html", label={"test": "test_a.py::test_a"})
    assert heaviest(tree)[-2:] == ("test_a", "spin")


def test_the_cell_magic_gives_the_cells_graph(python):
    pytest.importorskip("IPython", reason="IPython is not installed")
    script = """
        import sys, warnings
        warnings.simplefilter("ignore")
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_line_magic("load_ext", "libflame")
        tree = shell.run_cell_magic("flame", "--clock cpu", sys.argv[1] + "spin()")
        tree = tree.hide(lambda frame: frame.kind.name == "NATIVE")
        stack = max(tree.stacks(), key=lambda pair: pair[1])[0]
        print(len(stack), stack[-1], "spin" in shell.user_ns, *tree.labels["thread"])
    """
    assert python(script, SPIN, IPYTHONDIR=".") == "3 spin True MainThread\n"


def test_the_decorator_covers_recursion_and_coroutines(tmp_path):
    profiler = libflame.profile(0.001, output=tmp_path / "out.json")

    @profiler
    def descend(depth):
        return descend(depth - 1) if depth else spin() or "done"

    @profiler
    async def later():
        spin()

    assert descend(2) == "done"
    asyncio.run(later())
    tree = libflame.read(tmp_path / "out.json").rename(r".*\.=>")
    assert heaviest(tree.focus("descend"))[-4:] == ("descend", "descend", "descend", "spin")
    assert heaviest(tree.focus("later"))[-2:] == ("later", "spin")
    with pytest.raises(TypeError, match="brackets"):
        libflame.profile(spin)


def test_labels_nest_and_follow_tasks():
    async def handle(endpoint):
        with libflame.labels(endpoint=endpoint):
            for _ in range(10):
                spin(0.01)
                await asyncio.sleep(0.002)

    async def serve():
        await asyncio.gather(*(asyncio.create_task(handle(f"/{n}"), name=n) for n in "ab"))

    interval, start = sys.getswitchinterval(), time.time_ns()
    with libflame.profile(0.001) as profiler, libflame.labels(shard=7):
        asyncio.run(serve())
    tree = profiler.tree.focus("^spin$")
    found = {tuple(s.labels[k] for k in ("task", "endpoint", "shard")) for s in tree.kept_samples()}
    assert found == {("a", "/a", 7), ("b", "/b", 7)}
    assert all(start <= sample.time <= time.time_ns() for sample in tree.kept_samples())
    assert sys.getswitchinterval() == interval


def test_a_forked_child_never_hangs(python):
    script = """
        import os, signal, sys, threading, warnings, libflame
        warnings.simplefilter("ignore", DeprecationWarning)
        emitted, changed, done = libflame.Tree(), libflame.Tree(), threading.Event()
        stacks = [(["main", f"f{n}"], 1) for n in range(5000)]
        emitted.add_many(stacks)
        def repeat(work, argument):
            while not done.is_set():
                work(argument)
        jobs = [(emitted.emit, "svg"), (changed.add_many, stacks)]
        threads = [threading.Thread(target=repeat, args=job) for job in jobs]
        with libflame.profile(0.0005, output="parent.json") as profiler:
            for thread in threads:
                thread.start()
            for _ in range(30):
                if (pid := os.fork()) == 0:
                    signal.alarm(30)
                    profiler.stop()
                    profiler.tree.emit("folded")
                    libflame.register_emitter("mine", repr)
                    try:
                        is_whole = changed.total % 5000 == 0
                    except ValueError as error:
                        is_whole = "forked" in str(error)
                    is_clean = sys.getswitchinterval() == 0.005 and not os.listdir()
                    os._exit(not (is_whole and is_clean and emitted.total == 5000))
                assert os.waitpid(pid, 0)[1] == 0
            done.set()
        print(libflame.read("parent.json").total > 0)
    """
    assert python(script) == "True\n"


def test_read_takes_cprofile_files(tmp_path):
    with cProfile.Profile() as recorded:
        spin(0.01)
    path = tmp_path / "out.prof"
    recorded.dump_stats(path)
    expected = libflame.from_cprofile(path).emit("folded")
    for source in (path, path.read_bytes(), io.BytesIO(path.read_bytes())):
        assert libflame.read(source).emit("folded") == expected
    assert libflame.read([path, path]).total == 2 * libflame.read(path).total
    with pytest.raises(libflame.FormatError, match="no whole file"):
        libflame.read(path.read_bytes()[:-9])
