"""The sampler, and trees from tracemalloc and cProfile."""

import _thread
import asyncio
import cProfile
import os
import pstats
import threading
import time
import tracemalloc
import zlib

import pytest

import libflame


def wait_for_samples(profiler, *names):
    while not all(profiler.tree.focus(f"^{name}$").total for name in names):
        time.sleep(0.002)


def idle(event):
    event.wait()


def test_the_sampler_sees_all_threads_but_its_own():
    done = threading.Event()
    helper = threading.Thread(target=idle, args=[done], name="helper")
    start = time.monotonic_ns()
    with libflame.profile(0.001) as p:
        helper.start()
        wait_for_samples(p, "idle", "wait_for_samples")
    elapsed = time.monotonic_ns() - start
    done.set()
    helper.join()

    assert {stack[0] for stack, _ in p.tree.stacks()} == {"MainThread", "helper"}
    assert 0 < p.tree.focus("^MainThread$").total <= elapsed
    assert [metric.name for metric in p.tree.metrics] == ["wall", "samples"]
    frame = next(node.frame for node in p.tree.nodes() if node.name == "idle")
    assert (frame.file, frame.module) == (__file__, __name__)
    assert frame.line - idle.__code__.co_firstlineno in (0, 1)


def test_a_thread_has_one_name_from_its_start_to_its_end():
    class SlowToStartAndEnd(threading.Thread):
        def _bootstrap_inner(self):
            time.sleep(0.05)
            super()._bootstrap_inner()
            time.sleep(0.05)

    with libflame.profile(0.001) as p:
        helper = SlowToStartAndEnd(target=wait_for_samples, args=[p, "helper"], name="helper")
        helper.start()
        helper.join()
    assert {stack[0] for stack, _ in p.tree.stacks()} == {"MainThread", "helper"}


@pytest.mark.filterwarnings("ignore:.*gives no samples")
def test_a_thread_that_runs_only_between_the_kernels_ticks_keeps_its_time():
    coarse_clock = 6
    tick = time.clock_getres(coarse_clock)

    def keep_step():
        for _ in range(round(1.5 / tick)):
            time.sleep(tick - (time.monotonic() - tick / 8) % tick)
            end = time.monotonic() + tick / 2
            while time.monotonic() < end:
                continue

    with libflame.profile(0.001) as p:
        helper = threading.Thread(target=keep_step, name="helper")
        start = time.monotonic_ns()
        helper.start()
        helper.join()
        elapsed = time.monotonic_ns() - start
    assert p.tree.focus("^helper$").total == pytest.approx(elapsed, rel=0.15)
    assert p.tree.focus("^MainThread$").total == pytest.approx(elapsed, rel=0.15)


def test_a_thread_that_threading_did_not_start_goes_by_its_number():
    done = threading.Event()
    with libflame.profile(0.001) as p:
        _thread.start_new_thread(idle, (done,))
        wait_for_samples(p, "idle")
    done.set()
    tree = p.tree.focus("^idle$")
    [tid] = tree.labels["tid"]
    assert {stack[0] for stack, _ in tree.stacks()} == {f"thread {tid}"}


def test_the_sampler_stops_when_its_block_fails():
    threads = threading.active_count()
    profiler = libflame.profile(by_thread=False, order="time")

    def work():
        with profiler:
            wait_for_samples(profiler, "wait_for_samples")
            raise KeyError

    with pytest.raises(KeyError):
        work()
    assert threading.active_count() == threads
    assert profiler.tree.time_ordered
    assert not profiler.tree.focus("MainThread").total


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(500))


def test_native_frames_stand_under_the_python_that_called_them():
    data = os.urandom(1 << 20)
    with libflame.profile(clock="cpu") as p:
        end = time.thread_time() + 0.3
        while time.thread_time() < end:
            zlib.compress(data)
    stack, _ = max(p.tree.focus("^deflate$").stacks(), key=lambda pair: pair[1])
    assert "test_native_frames_stand_under_the_python_that_called_them" in stack
    assert p.tree.focus("^deflate$").total > 0.2e9


def test_a_running_profiler_hands_over_what_it_has():
    with libflame.profile(clock="cpu") as p:
        with libflame.labels(part="first"):
            burn(0.2)
        first = p.take()
        with libflame.labels(part="second"):
            burn(0.3)
    assert first.labels["part"] == {"first": pytest.approx(0.2e9, rel=0.25)}
    assert p.tree.labels["part"] == {"second": pytest.approx(0.3e9, rel=0.25)}
    end_of_first = int(first.meta["start-ns"]) + int(first.meta["duration-ns"])
    assert end_of_first == int(p.tree.meta["start-ns"])


def test_labels_have_no_limits_and_may_be_older_than_the_profiler():
    many = {f"key{n}": 100 * "é" for n in range(30)}
    done, labelled = threading.Event(), threading.Event()

    def wait():
        with libflame.labels(early=1):
            labelled.set()
            idle(done)

    helper = threading.Thread(target=wait)
    helper.start()
    labelled.wait()
    with libflame.labels(**many), libflame.profile(0.001) as p:
        burn(0.05)
        wait_for_samples(p, "idle")
    done.set()
    helper.join()
    assert list(p.tree.focus("^idle$").labels["early"]) == [1]
    assert list(p.tree.focus("^burn$").labels["key29"]) == [100 * "é"]


def test_time_in_await_stands_under_the_tasks_stack_and_labels():
    async def query():
        await asyncio.sleep(0.5)

    async def request():
        with libflame.labels(endpoint="/pay"):
            start = time.monotonic_ns()
            await query()
            took = time.monotonic_ns() - start
            await asyncio.to_thread(burn, 0.1)
        return took

    async def listen():
        with libflame.labels(endpoint="/events"):
            await asyncio.Event().wait()

    async def serve():
        listener = asyncio.create_task(listen())
        took = await asyncio.create_task(request(), name="payment")
        tree = p.take()
        listener.cancel()
        return took, tree

    plain = asyncio.Handle._run
    with libflame.profile() as p:
        took, tree = asyncio.run(serve())
    assert asyncio.Handle._run is plain
    # A sample may also catch the task while it runs.
    [waited] = tree.focus("query$").focus(r"^\[await\]$").kept_samples()
    names = [frame.name.rpartition(".")[2] for frame in waited.stack]
    assert names == ["MainThread", "request", "query", "sleep", "[await]"]
    assert waited.weights[0] == pytest.approx(took, rel=0.1)
    assert (waited.labels["task"], waited.labels["endpoint"]) == ("payment", "/pay")
    assert tree.labels["endpoint"]["/events"] > 0.5e9
    assert list(tree.focus("^burn$").labels["endpoint"]) == ["/pay"]


def test_tracemalloc_totals_and_order():
    def allocate():
        return bytearray(1_000_000)

    tracemalloc.start(2)
    block = allocate()
    snapshot = tracemalloc.take_snapshot()
    tracemalloc.stop()
    tree = libflame.from_tracemalloc(snapshot)
    size = sum(trace.size for trace in snapshot.traces)
    assert tree.totals == {"inuse_space": size, "inuse_objects": len(snapshot.traces)}
    stack, weight = max(tree.stacks(), key=lambda pair: pair[1])
    line = allocate.__code__.co_firstlineno
    assert stack == (f"test_profiling.py:{line + 4}", f"test_profiling.py:{line + 1}")
    assert weight >= len(block)


def stats_of(calls):
    """Statistics from {name: (own seconds, {caller: (own, cumulative)})}; "" is the outside."""
    stats = pstats.Stats()
    for name, (own, callers) in calls.items():
        edges = {("f.py", 1, key): (1, 1, *times) for key, times in callers.items() if key}
        whole = sum(cumulative for _, cumulative in callers.values())
        stats.stats["f.py", 1, name] = (len(callers), len(callers), own, whole, edges)
    return stats


def test_cprofile_time_is_shared_among_callers():
    calls = {
        "main": (1, {"": (1, 13)}),
        "a": (0, {"main": (0, 9)}),
        "b": (0, {"main": (0, 3)}),
        "shared": (4, {"a": (1, 9), "b": (3, 3)}),
        "leaf": (8, {"shared": (8, 8)}),
    }
    tree = libflame.from_cprofile(stats_of(calls))
    assert "inferred" in tree.meta["title"]
    assert {";".join(stack): ns / 1e9 for stack, ns in tree.stacks()} == {
        "main": 1,
        "main;a;shared": 1,
        "main;b;shared": 3,
        "main;a;shared;leaf": 8,  # all 3 seconds under "b" were shared's own
    }


def test_cprofile_with_countless_paths_stays_small():
    calls = {"0a": (0, {"": (0, 1)}), "0b": (0, {"": (0, 1)})}
    for level in range(1, 31):
        callers = {f"{level - 1}{side}": (0.5, 1) for side in "ab"}
        calls.update({f"{level}{side}": (int(level == 30), callers) for side in "ab"})
    tree = libflame.from_cprofile(stats_of(calls))
    assert tree.total == 2 * 10**9
    assert sum(1 for _ in tree.stacks()) <= 40_000


def ping(n):
    return pong(n - 1) if n else sum(range(1000))


def pong(n):
    return ping(n)


def outer():
    return [ping(20) for _ in range(20)]


def test_cprofile_keeps_own_times_through_recursion(tmp_path):
    with cProfile.Profile() as recorded:
        outer()
    recorded.dump_stats(tmp_path / "out.prof")
    own = {key[2]: round(entry[2] * 1e9) for key, entry in pstats.Stats(recorded).stats.items()}
    for source in (recorded, pstats.Stats(recorded), tmp_path / "out.prof"):
        tree = libflame.from_cprofile(source)
        assert {f["name"]: f["self"] for f in tree.top()} == {k: v for k, v in own.items() if v}
        assert {stack[0] for stack, _ in tree.focus("^p[io]ng$").stacks()} == {"outer"}
