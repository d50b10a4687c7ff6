"""The store: exact answers, limits, and what survives kills, full disks and damage."""

import csv
import gzip
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import warnings
from collections import Counter
from contextlib import closing
from datetime import datetime, timezone

import pytest

import libflame
from libflame import Frame, Metric, Sample, Store, Tree

SECOND = 10**9
HOUR = 3600 * SECOND
MIDNIGHT = 1772323200 * SECOND
METRICS = ["samples", Metric("cpu", "nanoseconds")]

pytestmark = pytest.mark.filterwarnings("ignore::libflame.ReadWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "history.db"


def clock(nanoseconds):
    return f"{datetime.fromtimestamp(nanoseconds // SECOND, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def one(stack, weight, when=None, metrics=(), **labels):
    tree = Tree(metrics, keep="all")
    tree.add(stack.split(";"), weight, labels=labels, time=when)
    return tree


def store_all(path, *trees, **limits):
    with Store(path, **limits) as store:
        for tree in trees:
            store.add(tree)


def weights(tree):
    return dict(tree.samples())


def random_profile(rng, when):
    tree = Tree(METRICS, keep="all")
    service, version = rng.choice(["shop", "pay", "x'); DROP TABLE series;--"]), rng.choice("12")
    duration = rng.choice([0, 0, 10 * SECOND, 1500 * SECOND])
    spread = 0 if duration else rng.choice([0, 30 * SECOND])
    for _ in range(rng.randint(1, 12)):
        names = rng.choices(["main", "parse", "lex", "\udcff;\n"], k=rng.randint(0, 4))
        stack = [Frame(name, "app", "a.c", rng.randint(0, 1), address=2**64 - 1) for name in names]
        count = rng.choice([1, 1, 2, 700, -3])
        labels = {"service": service, "version": version, **rng.choice([{}, {"tid": 7}])}
        values = count, rng.choice([count * 10**7, rng.randrange(2**45), 0])
        tree.add_many([Sample(stack, values, labels, when + rng.randint(0, spread), duration)])
    return tree


@pytest.mark.parametrize("seed", [1, 2])
def test_random_queries_equal_merging_the_inputs(flame, path, seed):
    rng = random.Random(seed)
    times = sorted(MIDNIGHT + int(rng.gauss(0, rng.choice([1, 20])) * HOUR) for _ in range(500))
    times = [when for when in times if when > MIDNIGHT - seed**5 * HOUR // 3]
    for _ in range(40):  # some come late
        times.append(times.pop(rng.randrange(len(times))))
    merged = Tree(METRICS, keep="all")
    with Store(path) as first, Store(path) as second:
        for when in times:
            profile = random_profile(rng, when)
            rng.choice([first, second]).add(profile)
            merged += profile
    with closing(sqlite3.connect(path)) as db:
        assert {level for (level,) in db.execute("SELECT level FROM weights")} >= {0, 1, 2}
    inputs = path.with_name("inputs.json")
    merged.save(inputs)

    def some_range():
        step = rng.choice([1, 600, 3600, 86400]) * SECOND
        ends = sorted(rng.choice(times) // step * step for _ in range(2))
        return f"{rng.choice(['', clock(ends[0])])}..{clock(ends[1] + step)}"

    for _ in range(80):
        query = {
            "time": rng.choice([None, some_range(), some_range(), some_range()]),
            "label": rng.choice([None, "service=shop", ["service!=pay", "tid=7"], "service~DROP"]),
            "group_by": rng.choice([None, "version", "tid"]),
            "keep": rng.choice(["none", "labels", "all"]),
            "?step": rng.choice([None, "1min", "1h"]),
        }
        try:
            expected = libflame.read(inputs, **{**query, "keep": "all"})
        except libflame.MismatchError:
            with pytest.raises(libflame.MismatchError, match="no sample"):
                libflame.read(path, **query)
            continue
        answer = libflame.read(path, **query)
        assert weights(answer) == weights(expected), query
        if query["keep"] != "none":
            assert answer.labels == expected.labels, query
    for _ in range(20):
        sides = [f"--after=time={some_range()}", *rng.choice([[], ["--before=version=1"]])]
        answer, expected = (
            flame.run("diff", source, *sides, "--to=folded", "--metric=cpu", "--no-normalize")
            for source in (path, inputs)
        )
        assert (answer.returncode, answer.stdout) == (expected.returncode, expected.stdout), sides


def test_sums_that_start_before_the_first_sample_count(path):
    store_all(path, *(one("a", 1, MIDNIGHT + (4000 + 170 * i) * SECOND) for i in range(600)))
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM weights WHERE level = 3").fetchone() == (1,)
    for query in ({}, {"keep": "time", "step": "1d"}, {"time": f"{clock(MIDNIGHT)}.."}):
        assert libflame.read(path, **query).total == 600


def test_the_commands_of_the_manual(flame, path):
    for hour, version, parse in [(0, "1.4", 1), (1, "1.4", 1), (3, "1.5", 8)]:
        labels = "--set-label=service=shop", f"--set-label=version={version}"
        when = f"--set-time={clock(MIDNIGHT + hour * HOUR)}"
        text = f"main;parse {parse}\nmain;draw 2\n"
        assert flame(*labels, when, "--store", path, stdin=text) == ""
    assert [file.name for file in path.parent.iterdir()] == ["history.db"]
    last = flame.run(path, "--label=service=shop", "--time", "-1h..", "--to=folded")
    assert (last.stdout, last.stderr) == (b"main;draw 2\nmain;parse 8\n", b"")
    sides = "--before=version=1.4", "--after=version=1.5"
    assert flame("diff", path, *sides, "--to=folded", "--no-normalize").endswith("parse 2 8\n")
    rows = csv.DictReader(flame(path, "--focus=parse", "--to=series", "--step=1h").splitlines())
    assert [(row["time"][11:16], row["weight"]) for row in rows] == [
        *(("00:00", "1"), ("01:00", "1"), ("02:00", "0"), ("03:00", "8"))
    ]
    assert b"shop" in flame.run(path, "--label=service=shpo", "--to=folded").stderr
    assert b"no sample lies in" in flame.run(path, "--time=..2020-01-01T00:00:00Z").stderr
    assert b"twice" in flame.run(path, "--store", path).stderr
    flame(path, "--store", path.with_name("copy.db"))
    assert flame(path.with_name("copy.db"), "--to=json") == flame(path, "--to=json")
    for piped in (path.read_bytes(), gzip.compress(path.read_bytes())):
        assert flame("--to=folded", stdin=piped) == "main;draw 6\nmain;parse 10\n"


def test_a_profile_without_a_clock_gets_the_time_of_adding(path):
    before = time.time_ns()
    store_all(path, one("a", 1), one("b", 1, when=5 * SECOND), libflame.read(b"c 1\n"))
    times = [sample.time for sample in libflame.read(path, keep="all").kept_samples()]
    assert len(times) == 3
    assert before <= min(times) <= max(times) <= time.time_ns()


def test_unlike_metrics_are_all_kept(path):
    store_all(
        path,
        one("a", 1.5, metrics=[Metric("cpu", "milliseconds")]),
        one("a", 7, metrics=[Metric("cpu", "nanoseconds")]),
        one("a", 64, metrics=[Metric("space", "bytes")], kind="heap"),
    )
    with pytest.warns(libflame.ReadWarning, match="do not measure cpu"):
        assert libflame.read(path).totals == {"cpu": 1500007, "space": 64}
    assert libflame.read(path, label="kind=heap").totals["space"] == 64


def test_endless_values_make_few_series_and_can_be_found(path):
    with Store(path) as store:
        for part in range(8):
            tree, when = Tree(keep="all"), MIDNIGHT + part * HOUR // 4
            labels = [{"service": "shop", "trace": f"{part}-{i}"} for i in range(500)]
            tree.add_many(Sample(["main"], 1 + part, each, when) for each in labels)
            store.add(tree)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM series").fetchone() == (1001,)
        assert db.execute("SELECT count(*) FROM weights WHERE level > 0").fetchone()[0] < 10
    assert libflame.read(path, label="service=shop").total == 500 * 36
    assert [libflame.read(path, label=f"trace={name}").total for name in ("0-3", "6-3")] == [1, 7]
    assert libflame.read(path, label="trace!=6-3").total == 500 * 36 - 7
    assert len(libflame.read(path, keep="labels").labels["trace"]) == 4000


def test_only_a_limit_drops_data_and_then_the_oldest(path):
    now = time.time_ns()
    store_all(path, *(one(f"day{age}", 1, now - age * 24 * HOUR) for age in (400, 3, 1)))
    assert libflame.read(path).total == 3
    store_all(path, one("day0", 1), max_age="2d")
    assert libflame.read(path).emit("folded") == "day0 1\nday1 1\n"
    with pytest.raises(libflame.LimitError, match="older"):
        store_all(path, one("late", 1, now - 72 * HOUR), max_age="2d")


def bulky(number, stacks=200):
    rng, tree = random.Random(number), Tree(keep="all")
    when = MIDNIGHT + number * 600 * SECOND
    names = (f"{rng.getrandbits(256):x}" for _ in range(stacks))
    tree.add_many(Sample([str(number), name], 1, None, when) for name in names)
    return tree


def by_upload(path):
    found = Counter()
    for stack, weight in libflame.read(path).stacks():
        found[stack[0]] += weight
    return found


def test_a_limit_on_size_keeps_the_newest(path):
    store_all(path, *map(bulky, range(80)), max_size="400K")
    kept = by_upload(path)
    assert 200 * 1024 < path.stat().st_size <= 400 * 1024
    assert kept == {str(number): 200 for number in range(80 - len(kept), 80)}
    with pytest.raises(libflame.LimitError, match="no room"):
        store_all(path, bulky(80, stacks=8000), max_size="400K")
    assert by_upload(path) == kept


def test_a_long_range_gets_a_fitting_step(path):
    tree = Tree()
    tree.add_many(([f"f{i}"], 1) for i in range(4000))
    with Store(path) as store:
        for tick in range(300):
            tree.set_meta("start-ns", str(MIDNIGHT + tick * 10 * SECOND))
            store.add(tree)
    page = libflame.read(path, keep="time")
    assert (page.total, page.meta["time-step-ns"]) == (300 * 4000, str(30 * SECOND))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert libflame.read(path, keep="time", time="15s..").total == 298 * 4000


KILLER = """
    import os, random, signal, sys, time, libflame
    from libflame import Sample, Store, Tree

    def add_forever(prefix, report):
        with Store("history.db") as store:
            for number in range(10**6):
                tree, name = Tree(keep="all"), f"{prefix}-{number}"
                when = (1772323200 + 400 * prefix + 250 * number) * 10**9
                tree.add_many(Sample([name, str(i)], 1, {"part": i % 5}, when) for i in range(20))
                store.add(tree)
                os.write(report, f"{name}\\n".encode())

    rng = random.Random(33)
    with Store("history.db") as store:
        store.add(libflame.read(b"first 20"))
    for turn in range(100):
        writers = []
        for prefix in (2 * turn, 2 * turn + 1):
            read_end, write_end = os.pipe()
            if not (pid := os.fork()):
                add_forever(prefix, write_end)
            os.close(write_end)
            writers.append((pid, open(read_end)))
        for pid, report in writers:
            if rng.random() < 0.5:  # else the kill may come while it opens and recovers the file
                print(report.readline(), end="")
            time.sleep(rng.random() * 0.01)
            if turn % 10 == 0:
                assert libflame.read("history.db").total % 20 == 0
            os.kill(pid, signal.SIGKILL)
            assert os.waitpid(pid, 0)[1] == signal.SIGKILL
            with report:
                print(report.read(), end="")
"""


def test_200_kills_lose_no_finished_add_and_leave_no_partial_one(python, path):
    finished = python(KILLER).split()
    stored = by_upload(path)
    assert len(finished) > 50
    assert set(finished) <= set(stored)
    assert set(stored.values()) == {20}
    assert len(stored) <= 1 + len(finished) + 200


def test_a_read_in_the_adding_process_does_not_cost_it_its_lock(flame, path):
    with Store(path) as store:
        for total in (1, 2, 3):
            store.add(one("a", 1))
            assert libflame.read(path.parent).total == total
            assert flame(path, "--to=folded") == f"a {total}\n"
            assert path.with_name("history.db-wal").exists()


def test_several_processes_may_make_one_store_at_once(flame, path, tmp_path):
    (tmp_path / "in").write_text("a 1\n")
    adders = [subprocess.Popen([flame.path, tmp_path / "in", "--store", path]) for _ in range(6)]
    assert [adder.wait() for adder in adders] == [0] * 6
    assert libflame.read(path).total == 6


def test_a_failed_write_is_told_and_loses_nothing(flame, path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (128 * 1024, 128 * 1024))

    store_all(path, bulky(0))
    text = bulky(1, stacks=5000).emit("folded")
    done = flame.run("--store", path, stdin=text, preexec_fn=limit_files, restore_signals=False)
    assert (done.returncode, b"history.db: " in done.stderr) == (1, True), done.stderr
    assert by_upload(path) == {"0": 200}
    flame("--store", path, stdin=text)
    assert by_upload(path) == {"0": 200, "1": 5000}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("PRAGMA user_version = 2", "newer libflame"),
        ("PRAGMA application_id = 7", "not a store"),
        ("CREATE TRIGGER t AFTER INSERT ON weights BEGIN DELETE FROM stacks; END", "changed"),
        ("ALTER TABLE stacks RENAME TO s; CREATE VIEW stacks AS SELECT * FROM s", "changed"),
    ],
)
def test_a_foreign_file_is_refused_and_left_alone(path, change, words):
    store_all(path, one("a", 1))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(change)
    before = path.read_bytes()
    for use in (libflame.read, Store):
        with pytest.raises(libflame.FormatError, match=words):
            use(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"x", b"main;a 1\n" * 100])
def test_another_file_is_never_made_a_store(flame, path, content):
    path.write_bytes(content)
    assert b"not a store" in flame.run("--store", path, stdin="a 1\n").stderr
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE weights SET data = zeroblob(9)",
        "UPDATE weights SET length = 1",
        "UPDATE series SET description = 'x'",
        "DELETE FROM stacks WHERE first_node = 1",
        "DELETE FROM stacks WHERE first_node > 1",
        "UPDATE catalogs SET longest = -1",
    ],
)
def test_damage_is_an_error_and_never_a_wrong_answer(path, change):
    store_all(path, one("a", 1, MIDNIGHT), one("b", 1, MIDNIGHT + SECOND))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(change)
    with pytest.raises(libflame.FormatError, match=r"history\.db: the store is damaged"):
        libflame.read(path)


def test_a_diff_is_refused(path):
    with pytest.raises(libflame.MismatchError, match="diff"):
        store_all(path, libflame.diff(one("a", 1), one("a", 2)))


def test_the_store_that_1_2_wrote_opens_whole_and_takes_more(data, path):
    shutil.copy(data / "stored-1.2" / "history.db", path)
    tree = libflame.read(path, keep="all")
    assert tree.totals == {"samples": 24, "cpu": 240000000}
    assert tree.labels == {"service": {"shop": 18, "pay": 6}, "tid": {7: 24}}
    leaf = Frame("parse", "app", "parse.c", 12, address=4096)
    assert Sample((Frame("main"), leaf), (3, 30000000), {"service": "pay", "tid": 7}, MIDNIGHT) in (
        sample._replace(labels=dict(sample.labels)) for sample in tree.kept_samples()
    )
    store_all(path, one("main", (1, 1), MIDNIGHT, METRICS, service="shop", tid=7))
    assert libflame.read(path, label="service=shop").total == 19


BUSY = [sys.executable, "-c", "import time\nwhile time.process_time() < 0.8: pass"]


def test_a_recording_is_stored_in_intervals_that_add_up(flame, path, tmp_path):
    flags = "--every=200ms", "--set-label=service=shop", "--store", path, "-o", "all.json"
    flame("record", *flags, "--", *BUSY, cwd=tmp_path)
    stored = libflame.read(path, label="service=shop")
    assert weights(stored) == weights(libflame.read(tmp_path / "all.json"))
    assert stored.total == pytest.approx(0.8 * SECOND, rel=0.25)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM weights").fetchone()[0] >= 3
    assert b"store" in flame.run("record", "--every=1s", "--", "true", cwd=tmp_path).stderr


def test_python_gets_the_intervals_too():
    parts = []
    libflame.record(BUSY, every=0.2, on_interval=parts.append, set_label="a=b")
    assert len(parts) >= 3
    assert sum(part.total for part in parts) == pytest.approx(0.8 * SECOND, rel=0.25)
    assert all(set(part.labels["a"]) == {"b"} for part in parts if part.total)
    with pytest.raises(ZeroDivisionError):
        libflame.record(["sleep", "100"], every=0.05, on_interval=lambda tree: 1 / 0)
