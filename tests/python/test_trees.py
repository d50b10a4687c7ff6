"""Building, walking, merging, comparing and transforming."""

import collections
import copy
import decimal
import pickle
from decimal import Decimal
from fractions import Fraction

import pytest

import libflame
from libflame import Frame, Kind, Metric, Tree

RICH = Frame("f", "libm.so", "f.c", 7, 3, 2**64 - 1, "ab12", Kind.KERNEL, True, True, True)


def folded(text, **options):
    return libflame.read(text.encode(), "folded", **options)


def test_weights_are_exact_and_gain_decimals():
    tree = Tree()
    assert (tree.total, tree.metrics, tree.top(), list(tree.stacks())) == (0, (), [], [])
    tree.add(["a"], 2**53 + 1)
    assert (tree.total, type(tree.total)) == (2**53 + 1, int)
    tree.add_many([(["a"], 0.1), (["b"], Decimal("0.25")), ([], Fraction(1, 2)), (["b"], -1)])
    tree.add(["b"], 2)
    with decimal.localcontext(decimal.Context(prec=3)):
        assert tree.total == Decimal("9007199254740994.85")
    assert tree.emit("folded") == " 0.5\na 9007199254740993.1\nb 1.25\n"


def test_each_metric_has_its_own_weights():
    tree = Tree([Metric("cpu", "seconds", 1), "calls"])
    tree.add(["leaf", "main"], (2, 3), leaf_first=True)
    tree.add(["main"], 1)
    tree.add(["main"], [0, 0.5])
    assert tree.totals == {"cpu": 3, "calls": Decimal("3.5")}
    assert dict(tree.stacks(metric="calls")) == {("main",): 0.5, ("main", "leaf"): 3}
    with pytest.raises(libflame.MismatchError, match="3 weights"):
        tree.add(["main"], (1, 2, 3))
    with pytest.raises(libflame.MismatchError, match="cannot add"):
        tree.add_metric(Metric("cpu", "bytes"))


def test_frames_and_names_come_back_whole():
    names = ["", "a\0b", "é;\n", "\udcff", b"\xfe"]
    tree = Tree()
    tree.add([RICH, *names], 4)
    [(frames, weights)] = tree.samples()
    assert frames == (RICH, *map(Frame, names[:-1]), Frame("\udcfe"))
    assert weights == (4,)


@pytest.mark.parametrize(
    ("stack", "weight", "error"),
    [
        ("a;b", 1, TypeError),
        (["a", 5], 1, TypeError),
        (["a"], "1", TypeError),
        (["a"], None, TypeError),
        (["a"], float("nan"), ValueError),
        (["a"], 2**63, libflame.WeightOverflowError),
        (["a"], 2**63 - 1, libflame.WeightOverflowError),
        (["a"], 1e30, libflame.WeightOverflowError),
        ([Frame("a", line=-1)], 1, ValueError),
        ([Frame("a", address=2**64)], 1, ValueError),
    ],
)
def test_a_bad_stack_adds_nothing_of_its_batch(stack, weight, error):
    tree = folded("kept 1")
    with pytest.raises(error):
        tree.add_many([(["new"], 1), (stack, weight)])
    assert tree.emit("folded") == "kept 1\n"


def test_bulk_adds_take_mappings_and_a_list_that_is_reused():
    def growing():
        stack = []
        for name in "ab":
            stack.append(name)
            yield stack, 1

    tree = Tree()
    tree.add_many(growing())
    tree.add_many(collections.Counter([("a",), ("a",)]))
    tree.add_many([])
    assert tree.emit("folded") == "a 3\na;b 1\n"


def test_clear_forgets_frames_and_facts():
    tree = folded("a;b 1")
    tree.add(["x"])
    tree.set_meta("title", "T")
    assert tree.meta == {"title": "T"}
    tree.clear()
    tree.add(["y", "x"])
    assert (tree.emit("folded"), dict(tree.meta)) == ("y;x 1\n", {})


def test_a_budget_keeps_totals():
    tree = Tree(max_bytes="16K")
    tree.add_many(([f"f{n % 50}", f"g{n}"], 1) for n in range(5000))
    assert tree.total == 5000
    assert tree.stats["bytes"] <= 16384
    assert any("[other]" in stack for stack, _ in tree.stacks())


def test_nodes_are_a_snapshot_with_layout():
    tree = folded("m;a 1\nm;b 2\nm 4")
    walk = tree.nodes()
    tree.close()
    assert [(n.name, n.depth, n.parent, n.self, n.total, n.width) for n in walk] == [
        ("all", 0, None, 0, 7, 7),
        ("m", 1, 0, 4, 7, 7),
        ("a", 2, 1, 1, 1, 1),
        ("b", 2, 1, 2, 2, 2),
    ]


def test_samples_rebuild_a_diff():
    change = libflame.diff(folded("a;b 1.5\nc 1"), folded("a;b 2"))
    again = Tree(change.metrics)
    again.add_many(change.samples())
    assert again.emit("folded") == change.emit("folded") == "a;b 1.5 2\nc 1 0\n"


def test_merging():
    a, b = folded("m;a 1"), folded("m;b 2")
    assert (a + b).emit("folded") == sum([Tree(), a, b]).emit("folded") == "m;a 1\nm;b 2\n"
    assert (a.total, b.total) == (1, 2)
    a += a
    a.merge(b, under="host")
    assert a.emit("folded") == "host;m;b 2\nm;a 2\n"
    with pytest.raises(libflame.MismatchError):
        folded("a 1", unit="bytes") + folded("a 1", unit="seconds")
    with pytest.raises(TypeError):
        a + 1


def test_copies_are_apart():
    tree = folded("a 1")
    for twin in (tree.copy(), copy.copy(tree), copy.deepcopy(tree)):
        twin.add(["b"])
        assert (tree.total, twin.total) == (1, 2)


@pytest.mark.parametrize(
    ("method", "values"),
    [
        ("focus", ["b"]),
        ("hide", ["^b$"]),
        ("limit_depth", [1]),
        ("prune", ["30%"]),
        ("rename", ["b=>x"]),
        ("scale", [Fraction(1, 2)]),
        ("fold_recursion", []),
        ("reverse", []),
    ],
)
def test_transforms_match_the_command(flame, method, values):
    text = "a;b;b;c 6\na;d 2\n"
    flag = "--" + method.replace("_", "-")
    result = getattr(folded(text), method)(*values).emit("folded")
    assert result == flame(flag, *values, "--to", "folded", stdin=text) != text


def test_bad_options_are_explained():
    tree = folded("a 1")
    with pytest.raises(libflame.OptionError, match="title"):
        tree.emit("svg", titel="x")
    with pytest.raises(libflame.OptionError, match="one value"):
        tree.focus(["a", "b"])
    with pytest.raises(libflame.OptionError, match="pattern"):
        tree.focus()
    with pytest.raises(TypeError, match="positional"):
        tree.reverse(1)
    with pytest.raises(TypeError, match="title"):
        tree.emit("svg", title=object())
    with pytest.raises(ValueError, match="null"):
        tree.emit("svg", title="a\0b")
    assert tree.emit("svg", title=None) == tree.emit("svg")


def test_the_regression_check(tmp_path):
    for side, weight in (("before", 1000), ("after", 2000)):
        (tmp_path / side).mkdir()
        for run in range(3):
            (tmp_path / side / str(run)).write_text(f"m;slow {weight + run}\nm;same 9000\n")
    before, after = (
        [libflame.read(path) for path in sorted((tmp_path / side).iterdir())]
        for side in ("before", "after")
    )
    [found] = libflame.diff(before, after).regressions()
    assert (found["name"], found["base_self"], found["self"]) == ("slow", 3003, 6003)
    assert found["change_low"] < found["change"] < found["change_high"]
    assert libflame.read_diff(tmp_path / "before", tmp_path / "after").regressions() == [found]
    assert libflame.diff(before, before).regressions() == []

    single = libflame.diff(before[0], after[0])
    assert {(f["verdict"], f["change_low"]) for f in single.top()} == {("untested", None)}
    with pytest.raises(libflame.OptionError, match="runs"):
        single.regressions()


def test_a_total_that_grew_is_a_regression_of_all():
    def runs(weight):
        return [folded(f"m;a {weight + run}\nm;b {weight - run}") for run in range(3)]

    change = libflame.diff(runs(1000), runs(1500))
    [found] = change.regressions()
    assert (found["name"], found["verdict"], found["change"]) == ("all", "grew", 0.5)
    assert (found["base_total"], found["total"]) == (6000, 9000)
    assert change.regressions(normalize=True) == []


def test_pandas_takes_top():
    pandas = pytest.importorskip("pandas", reason="pandas is not installed")
    table = pandas.DataFrame(folded("m;a 1\nm;b 2").top()).set_index("name")
    assert table["total"].to_dict() == {"b": 2, "a": 1, "m": 3}
    assert table["self"].dtype == "int64"


def stored_tree():
    tree = Tree([Metric("cpu", "seconds", 2), "samples"], order="time")
    tree.set_meta("title", "Stored")
    tree.add_many([(["m", RICH], (1.25, 1)), (["m"], (2, 2)), (["m", "\udcff"], (-0.5, 3))])
    return tree


def contents(tree):
    return tree.metrics, dict(tree.meta), tree.time_ordered, list(tree.samples())


def made(*stacks, metrics=(), title=None, **options):
    tree = Tree(metrics, **options)
    tree.set_meta("title", title)
    tree.add_many(stacks)
    return tree


@pytest.mark.parametrize(
    "make",
    [
        stored_tree,
        Tree,
        lambda: made(title="No metrics", order="time"),
        lambda: made(metrics=["unused"]),
        lambda: made((["f"] * 150_000, 1), (["n" * 2_000_000], 2**62)),
        lambda: libflame.diff([folded("a 1"), folded("a 2")], [folded("a 3")]),
    ],
)
def test_pickles_lose_nothing(make):
    tree = make()
    for protocol in (0, pickle.HIGHEST_PROTOCOL):
        assert contents(pickle.loads(pickle.dumps(tree, protocol))) == contents(tree)


def test_a_version_1_pickle_opens(data):
    tree = pickle.loads((data / "pickle" / "v1.pickle").read_bytes())
    assert contents(tree) == contents(stored_tree())
    assert tree.emit("folded") == "m;f_[w] 1.25\nm 2\nm;\udcff -0.5\n"


def test_a_later_or_damaged_pickle_is_refused():
    payload = stored_tree().__getstate__()[1]
    with pytest.raises(libflame.UnsupportedError, match="version 2"):
        Tree().__setstate__((2, payload))
    with pytest.raises(libflame.FormatError):
        Tree().__setstate__((1, payload[:-20]))
