"""Closing, threads and signals. What could crash runs in an interpreter of its own."""

import gzip
import importlib.util
import os
import threading

import pytest

import libflame

NO_WEIGHT = "the profile has no weight: it holds no sample, or only zeros"


def test_every_use_of_a_closed_tree_is_an_error(tmp_path):
    other = libflame.read(b"a 1")
    with other.copy() as tree:
        pass
    tree.close()
    arguments = {
        "add": [["a"]],
        "add_many": [[]],
        "add_metric": ["m"],
        "compare": ["tid=1"],
        "emit": ["svg"],
        "merge": [other],
        "save": [tmp_path / "a.svg"],
        "set_meta": ["k", "v"],
        "transform": ["reverse"],
    }
    untried = {"close"} if importlib.util.find_spec("pandas") else {"close", "to_pandas"}
    for name in {name for name in dir(tree) if not name.startswith("_")} - untried:
        with pytest.raises(ValueError, match="closed"):
            getattr(tree, name)(*arguments.get(name, []))
    for use in (other.merge, other.__add__, lambda closed: libflame.diff(other, closed)):
        with pytest.raises(ValueError, match="closed"):
            use(tree)
    assert (repr(tree), tree._repr_html_()) == ("<libflame.Tree, closed>", None)


def test_a_cleared_tree_reads_back_with_one_warning():
    tree = libflame.read(b"x 1")
    tree.clear()
    with pytest.warns(libflame.ReadWarning) as caught:
        assert libflame.read(tree.emit("pprof")).total == 0
    assert [str(warning.message) for warning in caught] == [NO_WEIGHT]


def test_threads_lose_no_weight_and_survive_a_close(python):
    script = """
        import pickle, sys, warnings, libflame
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        a, b = libflame.read(b"x 1"), libflame.read(b"y 1")
        jobs = [
            lambda n: a.add(["add", str(n)]),
            lambda n: a.add_many([(["add", str(n), str(i)], 1) for i in range(9)]),
            lambda n: a.merge(b),
            lambda n: (libflame.diff(a, b), libflame.diff(b, a)),
            lambda n: (a.emit("svg"), a.top(), list(a.nodes()), a.reverse(), pickle.dumps(a)),
            lambda n: libflame.register_emitter("own", lambda tree: str(tree.total)),
            lambda n: libflame.read(a.emit("pprof")),
        ]
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda n: jobs[n % 7](n), range(7 * 30)))
            print(a.total)
            with warnings.catch_warnings(record=True) as caught:
                late = [pool.submit(jobs[n % 7], n) for n in range(70)]
                late[20].result()
                a.clear()
                a.close()
                errors = {str(job.exception()) for job in late if job.exception()}
            assert errors <= {"the tree is closed"}, errors
            # A job may come between the clearing and the closing.
            remarks = {str(warning.message) for warning in caught}
            assert remarks <= {sys.argv[1]}, remarks
    """
    assert python(script, NO_WEIGHT) == f"{1 + 30 * 11}\n"


def test_the_gil_is_released_during_c_work(tmp_path):
    """Each end of the pipe waits for the other, so this would hang if C kept the GIL."""
    os.mkfifo(tmp_path / "pipe")
    tree = libflame.Tree()
    tree.add(["f"] * 100_000)
    saver = threading.Thread(target=tree.save, args=[tmp_path / "pipe", "folded"])
    saver.start()
    assert len((tmp_path / "pipe").read_bytes()) == 200_002
    saver.join()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["SIGINT", "SIGALRM"])
def test_a_signal_stops_a_long_read(python, tmp_path, threads, name):
    """Over 100 GB of text, which only the signal can end. It comes while C is at work."""
    (tmp_path / "long.gz").write_bytes(gzip.compress(b"main;work 1\n" * 100_000) * 1000)
    script = """
        import os, signal, sys, threading, libflame
        number = getattr(signal, sys.argv[1])
        signal.signal(number, signal.default_int_handler)
        for _ in range(3):
            try:
                threading.Timer(0.1, os.kill, [os.getpid(), number]).start()
                libflame.read(["long.gz"] * 1000, threads=sys.argv[2])
            except KeyboardInterrupt:
                print("stopped")
        assert signal.getsignal(number) is signal.default_int_handler
    """
    assert python(script, name, threads) == "stopped\n" * 3


def test_ctrl_c_stops_a_silent_pipe_and_an_endless_reader(python):
    script = """
        import os, signal, threading, libflame
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def endless(source, tree):
            while True:
                tree.add(["a"])
        libflame.register_reader("endless", endless)
        silent, _ = os.pipe()
        for arguments in ([f"/dev/fd/{silent}"], [b"x", "endless"]):
            try:
                main = threading.get_ident()
                threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
                libflame.read(*arguments)
            except KeyboardInterrupt:
                print("stopped")
    """
    assert python(script) == "stopped\n" * 2


def test_a_tree_works_after_an_interruption_at_any_point(python):
    script = """
        import signal, libflame
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        libflame.register_emitter("own", lambda tree: str(tree.total))
        tree, kept = libflame.Tree(), []
        for step in range(1, 300):
            try:
                signal.setitimer(signal.ITIMER_REAL, step * 3e-6)
                for _ in range(20):
                    tree.add(["a", "b"])
                    assert tree.emit("own") == str(tree.total)
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt as error:
                kept.append(error)  # as a notebook keeps the traceback
        tree.close()
        print(bool(kept))
    """
    assert python(script) == "True\n"


def test_exit_with_threads_still_at_work(python):
    script = """
        import threading, libflame
        tree = libflame.read(b"".join(b"m;f%d 1\\n" % n for n in range(5000)))
        started = threading.Barrier(3)
        def work():
            started.wait()
            while True:
                libflame.read(tree.emit("json").encode())
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
        print(tree.total)
    """
    assert python(script) == "5000\n"
