"""cProfile, callgrind and Xdebug: exact costs, bounded inference, and the note that tells of it."""

import marshal
import pstats
import random
import re
from collections import Counter

import pytest


def weights(folded):
    """The self and the total weight of each name."""
    own, total = Counter(), Counter()
    for line in folded.splitlines():
        stack, weight = line.rsplit(" ", 1)
        own[stack.split(";")[-1]] += int(weight)
        for name in set(stack.split(";")):
            total[name] += int(weight)
    return own, total


def callgrind(own, calls):
    lines = ["events: Ir"]
    for name, cost in own.items():
        lines += [f"fn={name}", f"1 {cost}"]
    for (caller, callee), cost in calls.items():
        lines += [f"fn={caller}", f"cfn={callee}", "calls=1 1", f"1 {cost}"]
    return "\n".join(lines) + "\n"


def graph_of(stacks):
    own, calls = Counter(), Counter()
    for stack, weight in stacks:
        own[stack[-1]] += weight
        for call in zip(stack, stack[1:]):
            calls[call] += weight
    return own, calls


def as_folded(stacks):
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks)


@pytest.mark.parametrize("seed", range(8))
def test_totals_are_exact_outside_cycles(flame, seed):
    """The functions "c..." call each other at will. The others come before or after them."""
    rng = random.Random(seed)

    def some(prefix):
        return [f"{prefix}{n}" for n in sorted(rng.sample(range(40), rng.randint(1, 6)))]

    def stack():
        cycle = [f"c{rng.randrange(12)}" for _ in range(rng.randrange(9) * (seed % 2))]
        return some("a") + cycle + some("z")[: rng.randrange(6)]

    stacks = [(stack(), int(10 ** rng.uniform(0, 9))) for _ in range(400)]
    true_own, calls = graph_of(stacks)
    folded = flame("--strict", "--to=folded", stdin=callgrind(true_own, calls))
    own, total = weights(folded)
    assert own == true_own
    true_total = weights(as_folded(stacks))[1]
    for name in true_total:
        assert name[0] == "c" or total[name] == true_total[name], name
    for line in folded.splitlines():
        names = line.split(" ")[0].split(";")
        assert set(zip(names, names[1:])) <= set(calls)


def test_a_function_is_shared_among_its_callers_in_proportion(flame):
    stacks = [(["a", "shared"], 300), (["b", "shared", "leaf"], 100)]
    assert flame("--to=folded", stdin=callgrind(*graph_of(stacks))) == (
        "a;shared 225\na;shared;leaf 75\nb;shared 75\nb;shared;leaf 25\n"
    )


def clique(size):
    return {(f"f{a}", f"f{b}"): 10**12 for a in range(size) for b in range(size)}


def ladder(size):
    rungs = range(0, size - 2, 2)
    return {(f"f{n + a}", f"f{n + 2 + b}"): 10**12 for n in rungs for a in (0, 1) for b in (0, 1)}


def ring(size):
    return {(f"f{n}", f"f{(n + 1) % size}"): 10**12 for n in range(size)}


@pytest.mark.parametrize(("shape", "size"), [(clique, 150), (ladder, 4000), (ring, 20_000)])
def test_tangled_graphs_stay_small_and_keep_their_costs(flame, shape, size):
    calls = {**shape(size), ("main", "f0"): 10**12}
    own = {f"f{n}": 10**6 + n for n in range(size)}
    info = flame("--to=info", stdin=callgrind(own, calls))
    assert f"{sum(own.values()):,}" in info
    nodes = int(re.search(r"Nodes: (.*)", info)[1].replace(",", ""))
    assert nodes < 300_000 + 35 * (len(calls) + 2 * size)  # each has a call from outside too


def test_callgrind_with_parts_events_and_recursion(flame, data):
    path = data / "callgrind" / "parts.out"
    assert flame(path, "--strict", "--to=folded").splitlines() == [
        "main 5",
        "main;Loom::weave 30",
        "main;Loom::weave;Loom::weave 20",
        "main;Loom::weave;Loom::weave;memcpy 30",
        "main;memcpy 15",
        "spin 9",
    ]
    assert flame(path, "--metric=sysTime", "--to=folded") == (
        "main;Loom::weave;Loom::weave;memcpy 7\n"
    )
    assert flame(path, "--label=thread=2", "--to=folded") == "spin 9\n"
    assert "sysTime (nanoseconds): 7" in flame(path, "--to=info")
    stored = flame(path, "--keep=all", "--to=json")
    assert set(re.findall(r'"start_line":(\d+)', stored)) == {"10", "20", "30"}
    assert "hunter2" not in stored


def test_xdebug_has_one_root_and_true_units(flame, data):
    path = data / "callgrind" / "xdebug.out"
    folded = flame(path, "--strict", "--to=folded")
    assert {line.split(";")[0].split(" ")[0] for line in folded.splitlines()} == {"{main}"}
    assert "{main};K->go;php::usleep 2096620\n" in folded
    assert "{main};K->go;php::str_repeat 102400\n" in flame(path, "--metric=memory", "--to=folded")
    appended = b"\n==== NEW PROFILING FILE ====\n".join([path.read_bytes()] * 2)
    assert "php::usleep 4193240\n" in flame("--strict", "--to=folded", stdin=appended)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("parts.out", "\ntotals: 9\n", "", "cut short"),
        ("xdebug.out", "summary: 232383 497568", "", "cut short"),
        ("parts.out", "0x2000 30 9", "0x2000 30 8", "expected costs of 9 in this part, found 8"),
        ("parts.out", "0x2000 30 9", "0x2000 30 nine", ":66: expected a position"),
        ("parts.out", "fn=(5) spin", "fn=(5)", "expected a name for (5)"),
        ("parts.out", "events: Ir Dr sysTime\nsummary", "summary", "above the first function"),
    ],
)
def test_damaged_callgrind_is_reported(flame, data, name, old, new, words):
    done = flame.run("--strict", stdin=(data / "callgrind" / name).read_text().replace(old, new))
    assert done.returncode == 1
    assert words in done.stderr.decode()


@pytest.mark.parametrize("name", ["python-3.9.prof", "python-3.14.prof"])
def test_cprofile_agrees_with_pstats(flame, data, name):
    path = data / "cprofile" / name
    own, total = weights(flame(path, "--strict", "--to=folded"))
    for (_, _, function), entry in pstats.Stats(str(path)).stats.items():
        assert own[function] == round(entry[2] * 1e9)
        if function not in ("even", "odd"):
            assert total[function] == pytest.approx(entry[3] * 1e9, abs=10)


def test_the_outer_calls_of_a_deep_recursion_keep_their_totals(flame):
    path = ["main", "visit", "module", "visit", "class", "visit", "method", "visit", "name"]
    seconds = {"name": 8, "method": 1, "class": 0.5, "module": 0.25}
    own, total = Counter(), Counter()
    for leaf, weight in seconds.items():
        stack = path[: path.index(leaf) + 1]
        own[tuple(stack[-2:])] += weight
        for call in set(zip(stack, stack[1:])):
            total[call] += weight
    stats = {}
    for name in dict.fromkeys(path):
        callers = {("a.py", 1, a): (1, 1, own[a, b], total[a, b]) for a, b in total if b == name}
        whole = max((figures[3] for figures in callers.values()), default=9.75)
        stats["a.py", 1, name] = (1, max(len(callers), 1), seconds.get(name, 0), whole, callers)
    found = weights(flame("--to=folded", stdin=marshal.dumps(stats)))[1]
    for name, expected in {"module": 9.75, "class": 9.5, "method": 9}.items():
        assert found[name] / 1e9 == pytest.approx(expected, rel=0.1)


def test_cprofile_in_other_spellings(flame):
    main, work = ("a.py", 1, "main"), ("é" * 300, 2**31, "work")
    stats = {main: (1, 1, 1, 4, {}), work: (2**40, 2**40, 3.0, 3.0, {main: (2**40, 2**40, 3, 3)})}
    sampled = {**stats, work: (3, 3, 3.0, 3.0, {main: 3}), ("__sampled__",): True}
    for each in (marshal.dumps(stats), marshal.dumps(stats, 2), marshal.dumps(sampled)):
        folded = flame("--strict", "--to=folded", stdin=each)
        assert folded == "main 1000000000\nmain;work 3000000000\n"


def test_damaged_cprofile_is_refused(flame, data):
    whole = (data / "cprofile" / "python-3.9.prof").read_bytes()
    assert b"cut short" in flame.run(stdin=whole[:-1]).stderr
    assert b"end of the file" in flame.run(stdin=whole * 2).stderr
    endless = marshal.dumps({("a.py", 1, "f"): (1, 1, float("nan"), 1, {})})
    assert b"expected a time" in flame.run(stdin=endless).stderr


@pytest.fixture(params=["callgrind/xdebug.out", "cprofile/python-3.14.prof"])
def inferred(data, request):
    return data / request.param


@pytest.mark.parametrize(
    "emitter", ["svg", "html", "term", "top", "tree", "callers", "source", "markdown", "info"]
)
def test_every_picture_and_report_tells_of_the_inference(flame, inferred, emitter):

    shown = r"(id=\"title\"[^>]*>|<h1>|^)[^<\n]*stacks(:| are) inferred"
    options = [f"--to={emitter}", *["--title=Mine"] * (emitter in ("svg", "html"))]
    for args in ([inferred], [inferred, "--reverse"], ["diff", inferred, inferred]):
        assert re.search(shown, flame(*args, *options), re.MULTILINE)
    assert "inferred" not in flame(*options, stdin="main 1\n")


def test_a_diff_tells_of_the_inference_on_either_side(flame, inferred, tmp_path):
    measured = tmp_path / "measured.json"
    plain = flame("--to=json", inferred).replace("inferred", "sampled")
    measured.write_text(plain)
    for sides in ((inferred, measured), (measured, inferred)):
        assert "stacks are inferred" in flame("diff", *sides, "--to=top")


def test_the_note_outlasts_a_merge_with_other_titles(flame, data):
    both = (data / "callgrind" / "xdebug.out", data / "cprofile" / "python-3.9.prof")
    assert "Flame Graph (stacks are inferred)<" in flame(*both, "--metric=time")


@pytest.mark.parametrize("stored", ["json", "pprof", "otlp-dev1", "html", "svg", "speedscope"])
def test_the_note_outlasts_storing(flame, inferred, stored):
    title = ["--title=Mine"] * (stored in ("svg", "html"))
    again = flame.run(inferred, f"--to={stored}", *title).stdout
    assert flame("--to=top", stdin=again).count("stacks are inferred") == 1
