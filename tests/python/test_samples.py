"""Labels, time, callables, pandas and native code, in Python's own manner."""

import pickle
import re
import sys
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest

import libflame
from libflame import Frame, Metric, Sample, Tree

START = datetime(2026, 3, 1, 9, 30, tzinfo=timezone.utc)
DB, WEB = Frame("run", "db", "db.py"), Frame("run", "web", "web.py")


@pytest.fixture
def tree():
    made = Tree([Metric("cpu", "nanoseconds"), "calls"], keep="all")
    made.add_many(
        Sample(["main", frame], (10**second, 1), labels, START + timedelta(seconds=second))
        for second, (frame, labels) in enumerate(
            [(DB, {"thread": "a", "tid": 7}), (WEB, {"thread": "B"}), (WEB, {"thread": "c"})]
        )
    )
    made.add(["idle"], 1000)
    made.set_meta("title", "Shop")
    return made


@pytest.mark.filterwarnings("ignore::libflame.ReadWarning")
def test_selections(tree):
    assert tree.labels == {"thread": {"c": 100, "B": 10, "a": 1}, "tid": {7: 1}}
    assert tree.label(tid=7).total == tree.label("thread=a").total == 1
    assert tree.label(thread=["a", "c"]).total == 101
    assert tree.label(thread=re.compile("b|c", re.IGNORECASE)).total == 110
    assert tree.time(1, 2).total == tree.time("1s..2s").total == 10
    assert (
        tree.time(START + timedelta(seconds=1)).total == tree.time(timedelta(0, 0.5)).total == 110
    )
    assert tree.set_label(pod=3).labels["pod"] == {"3": 1111}
    assert tree.set_time(START).time(START, START + timedelta(seconds=1)).total == 1111
    stored = tree.emit("json").encode()
    assert libflame.read(stored, label={"thread": "c"}, time=(None, 5)).total == 100
    assert tree.compare({"time": (2, None)}, {"tid": 7}).emit("folded") == "main;run 1 100\n"


def test_what_cannot_be_answered_is_said_in_option_keys(tree):
    with pytest.warns(libflame.ReadWarning, match="no label"):
        tree.label(tid=7)
    with pytest.raises(libflame.MismatchError, match="made without `keep`"):
        libflame.read(b"a 1\n").label(tid=7)
    with pytest.raises(libflame.OptionError, match="`width`") as caught:
        tree.emit("svg", width="wide")
    assert "--" not in str(caught.value)


def test_samples_come_back_whole(tree):
    samples = list(pickle.loads(pickle.dumps(tree)).kept_samples())
    first = (Frame("main"), DB), (1, 1), {"thread": "a", "tid": 7}, 1772357400 * 10**9, 0
    assert first in samples
    assert Sample((Frame("idle"),), (1000, 0), {}) in samples
    again = Tree(tree.metrics, keep="all")
    again.add_many(samples)
    assert sorted(map(repr, again.kept_samples())) == sorted(map(repr, samples))
    assert [len(pair) for pair in tree.samples()] == [2, 2, 2]


def test_callables_and_patterns_are_asked_once_for_each_frame(tree):
    asked = []
    focused = tree.focus(lambda frame: asked.append(frame) or frame.module == "web")
    assert sorted(asked, key=repr) == sorted([Frame("main"), Frame("idle"), DB, WEB], key=repr)
    assert list(focused.samples()) == [((Frame("main"), WEB), (110, 2))]
    assert (focused.labels["thread"], focused.meta["title"]) == ({"c": 100, "B": 10}, "Shop")
    for name in ("focus", "exclude", "hide", "base", "callers"):
        ours = tree.transform(name, pattern=re.compile("^DB", re.IGNORECASE), by="file")
        assert ours.emit("json") == tree.transform(name, pattern="^db", by="file").emit("json")
    renamed = tree.rename(lambda frame: f"{frame.module}.{frame.name}".lstrip("."))
    assert renamed.emit("folded") == "idle 1000\nmain;db.run 1\nmain;web.run 110\n"
    for rule in (re.compile("(?<=r)un"), "(?<=r)un"):
        assert tree.rename(rule, to="an").emit("folded") == "idle 1000\nmain;ran 111\n"
    with pytest.raises(ZeroDivisionError):
        tree.hide(lambda frame: 1 / 0)


def test_a_transform_can_be_registered(python):
    script = """
        import libflame
        def shout(tree, *, mark="!"):
            return tree.rename(lambda frame: frame.name.upper() + mark)
        libflame.register_transform("say-loud", shout)
        tree = libflame.Tree(keep="all")
        tree.add(["a"], 2.5, labels={"k": "v"})
        tree.set_meta("duration-ns", "5")
        loud = tree.say_loud(mark="?")
        print(loud.emit("folded"), loud.labels, dict(loud.meta))
    """
    assert python(script) == "A? 2.5\n {'k': {'v': Decimal('2.5')}} {'duration-ns': '5'}\n"


@pytest.mark.parametrize("weights", [(12e9, 1000 / 3), (1000 / 3, 12e9), (1000 / 3, 12 * 10**9)])
def test_floats_are_rounded_to_fit(weights):
    together, apart = Tree(), Tree()
    together.add_many((["a"], weight) for weight in weights)
    for weight in weights:
        apart.add(["a"], weight)
    assert together.total == apart.total == Decimal("12000000333.33333333")
    with pytest.raises(libflame.WeightOverflowError):
        apart.add(["a"], 9.22e18)
    assert apart.total == together.total


def test_pandas_both_ways(tree):
    pandas = pytest.importorskip("pandas", reason="pandas is not installed")
    tree.add(["main"], (0, 0.5), labels={"thread": "a"}, time=START)
    table = tree.to_pandas()
    kinds = {name: table[name].dtype.kind for name in ("cpu", "calls", "time", "duration")}
    assert kinds == {"cpu": "i", "calls": "f", "time": "M", "duration": "m"}
    assert table.groupby("thread", observed=True).cpu.sum().to_dict() == {"B": 10, "a": 1, "c": 100}
    assert table.time.min() == START
    back = libflame.from_pandas(table)
    assert (back.metrics, back.labels, back.totals) == (tree.metrics, tree.labels, tree.totals)
    assert {s.time for s in back.kept_samples()} == {s.time for s in tree.kept_samples()}
    assert tree.to_pandas("functions", metric="calls").self.dtype == float

    plain = pandas.DataFrame({"stack": ["a;b", "a"], "ms": [1.5, 2], "host": ["x", None]})
    assert libflame.from_pandas(plain).labels == {"host": {"x": Decimal("1.5")}}
    for series in (
        plain.groupby("stack").ms.sum(),
        pandas.Series([1.5, 2], pandas.Index([("a", "b"), ("a",)], tupleize_cols=False)),
    ):
        added = Tree()
        added.add_many(series)
        assert added.emit("folded") == "a 2\na;b 1.5\n"


def test_a_function_in_several_files_has_no_place(tree):
    assert [(f["module"], f["file"]) for f in tree.top() if f["name"] == "run"] == [("", "")]


@pytest.mark.filterwarnings("ignore::libflame.ReadWarning")
def test_native_code(data, flame):
    path = data / "perf-data" / "file.data"
    assert libflame.read(path).emit("folded") == flame(path, "--to", "folded")
    assert libflame.read(b"_ZN4shop3payEv 1\n").demangle().emit("folded").startswith("shop::pay")
    with pytest.warns(libflame.ReadWarning, match="status 3"):
        tree = libflame.record([sys.executable, "-c", "sum(range(3 * 10**7)); exit(3)"])
    assert tree.totals["samples"] > 20
    assert len(tree.labels["pid"]) == 1
    waited = libflame.record(["sleep", "60"], duration=0.3, off_cpu=True)
    assert waited.totals["wall"] == pytest.approx(3e8, rel=0.5)


@pytest.mark.filterwarnings("ignore::libflame.ReadWarning")
def test_a_recording_takes_the_options_of_reading():
    busy = ["sh", "-c", "timeout 5 yes >/dev/null & while :; do :; done"]
    tree = libflame.record(busy, duration="300000us", label={"thread": "yes"}, metric="samples")
    assert list(tree.labels["thread"]) == ["yes"]
    assert list(tree.totals) == ["samples"]
    with pytest.raises(FileNotFoundError):
        libflame.record(["/absent/program"])


def test_reading_keeps_what_an_output_can_use(data, flame):
    path = data / "perf-data" / "file.data"
    tree = libflame.read(path, keep_for="html", no_files=True)
    assert tree.emit("html") == flame(path, "--no-files", "--to=html")
    with pytest.raises(libflame.OptionError, match="nonsense"):
        libflame.read(path, keep_for="nonsense")
