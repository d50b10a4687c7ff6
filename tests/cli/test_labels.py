"""Labels and time from the command line, against a naive model and for each reader."""

import json
import random
import re
from collections import Counter

import pytest

THREADS = [("kiln", 10, 10), ("pool 1", 10, 11), ("pool 2", 10, 12), ("loom", 20, 20)]
START_US = 50_000_000


def recording(seed, count=600):
    """Samples a little out of order, as perf script may print them."""
    draw = random.Random(seed)
    samples = []
    for index in range(count):
        comm, pid, tid = draw.choice(THREADS)
        samples.append(
            {
                "thread": comm,
                "pid": str(pid),
                "tid": str(tid),
                "cpu": str(draw.randrange(12)),
                "us": START_US + 1000 * index + draw.randrange(-1500, 1500),
                "stack": ["main", *draw.choices("abcd", k=draw.randrange(3))],
                "period": draw.randrange(1000, 9999),
            }
        )
    return samples


def perf_text(samples):
    return "".join(
        f"{s['thread']} {s['pid']:>5}/{s['tid']:<5} [{int(s['cpu']):03}] "
        f"{s['us'] // 10**6}.{s['us'] % 10**6:06}: {s['period']:10} cycles:\n"
        + "".join(f"\t{0x1000:16x} {name}+0x1 (/bin/kiln)\n" for name in reversed(s["stack"]))
        + "\n"
        for s in samples
    )


def weights(folded):
    return Counter({s: float(w) for s, w in (line.rsplit(" ", 1) for line in folded.splitlines())})


def model(samples, passes=lambda _: True, group=None):
    first = min(s["us"] for s in samples)
    stacks = Counter()
    for s in samples:
        if passes({**s, "ms": (s["us"] - first) / 1000}):
            roots = [*([s[group]] if group else []), s["thread"].replace(" ", "_")]
            stacks[";".join(roots + s["stack"])] += s["period"]
    return stacks


SELECTIONS = [
    (["--label", "tid=11"], lambda s: s["tid"] == "11", None),
    (["--label", "tid=11", "--label", "tid=20"], lambda s: s["tid"] in ("11", "20"), None),
    (
        ["--label", "pid=10", "--label", "cpu!=3"],
        lambda s: s["pid"] == "10" and s["cpu"] != "3",
        None,
    ),
    (["--label", "thread~^pool"], lambda s: s["thread"].startswith("pool"), None),
    (["--time", "100ms..0.25s"], lambda s: 100 <= s["ms"] < 250, None),
    (["--time", "..50ms", "--group-by", "cpu"], lambda s: s["ms"] < 50, "cpu"),
    (
        ["--time", "400ms..", "--label", "pid=20"],
        lambda s: s["ms"] >= 400 and s["pid"] == "20",
        None,
    ),
]


@pytest.mark.parametrize(("flags", "passes", "group"), SELECTIONS)
@pytest.mark.parametrize("seed", range(3))
def test_a_selection_is_that_of_a_naive_model(flame, tmp_path, seed, flags, passes, group):
    samples = recording(seed)
    expected, text = model(samples, passes, group), perf_text(samples)
    (tmp_path / "perf.txt").write_text(text)
    assert weights(flame("--to", "folded", *flags, stdin=text)) == expected
    for stored in ("perf.txt", "kept.json", "kept.pb.gz", "kept.html"):
        if stored != "perf.txt":
            flame("--keep", "all", "-o", tmp_path / stored, stdin=text)
        assert weights(flame("--to", "folded", *flags, tmp_path / stored)) == expected


def test_threads_do_not_change_what_is_kept(flame, tmp_path):
    (tmp_path / "perf.txt").write_text(perf_text(recording(1, 12_000)))
    args = [tmp_path / "perf.txt", "--keep", "all", "--to", "json", "--threads"]
    assert flame(*args, 3) == flame(*args, 1)


def test_a_diff_of_a_selection_with_the_rest(flame):
    samples = recording(4)
    rows = flame("diff", "--after=tid=12", "--keep-roots", "--to=folded", stdin=perf_text(samples))
    columns = [line.rsplit(" ", 2) for line in rows.splitlines()]
    for side, passes in ((1, lambda s: s["tid"] != "12"), (2, lambda s: s["tid"] == "12")):
        assert +Counter({row[0]: int(row[side]) for row in columns}) == model(samples, passes)


def test_a_thread_is_compared_with_all_others_whatever_their_names(flame):
    rows = flame("diff", "--after=tid=12", "--to=folded", stdin=perf_text(recording(4)))
    assert {row.split(";")[0] for row in rows.splitlines()} == {"pool_2"}


def test_a_selection_that_does_other_work_is_not_taken_for_another_program(flame):
    text = "".join(
        f"app {tid} 1.00000{tid}: 1 cycles:\n\t1 {name} (app)\n\n"
        for tid, name in ((1, "serve"), (2, "compact"))
    )
    said = flame.run("diff", "--after=tid=2", "--to=top", stdin=text).stderr
    assert b"may do different work" in said
    assert b"different programs" not in said


def test_the_command_keeps_what_its_output_can_hold(flame, tmp_path):
    text = perf_text(recording(5))
    for name in ("auto.pb.gz", "auto.html", "auto.json"):
        flame("-o", tmp_path / name, stdin=text)
        info = flame("--to", "info", tmp_path / name)
        assert re.search(r"thread: .*pool 1 \(\d+\.\d%\)", info)
        assert "Time: 0s.." in info


def test_speedscope_gets_a_profile_for_each_thread(flame):
    samples = recording(6)
    profiles = json.loads(flame("--to", "speedscope", stdin=perf_text(samples)))["profiles"]
    assert {profile["name"]: sum(profile["weights"]) for profile in profiles} == {
        f"{comm} ({tid})": sum(s["period"] for s in samples if s["tid"] == str(tid))
        for comm, _, tid in THREADS
    }
    bcc = "    f\n    -   kiln (41)\n        3\n\n    g\n    -   loom (42)\n        4\n"
    profiles = json.loads(flame("--to", "speedscope", stdin=bcc))["profiles"]
    assert [profile["name"] for profile in profiles] == ["kiln (41)", "loom (42)"]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--label", "pool=1"], 0, "the profile's labels: "),
        (["--label", "pid=99"], 0, 'the values of "pid": '),
        (["--time", "9s.."], 1, "the profile covers 0s..599."),
        (["--time", "2026-01-01T00:00:00Z.."], 1, "has no clock"),
        (["--time", "2s..1s"], 2, "does not end after it starts"),
    ],
)
def test_what_cannot_be_answered_says_what_there_is(flame, flags, status, words):
    done = flame.run("--to", "folded", *flags, stdin=perf_text(recording(7)))
    assert (done.returncode, done.stdout) == (status, b"")
    assert words in done.stderr.decode()


def test_weight_without_the_label_is_reported(flame, tmp_path):
    (tmp_path / "a.txt").write_text(perf_text(recording(8)))
    (tmp_path / "b.txt").write_text("kiln;main 5\n")
    flame(tmp_path, "--metric", "samples", "--keep", "all", "-o", tmp_path / "both.json")
    for flags, lack in ((["--label", "pid=10"], 'label "pid"'), (["--time", "..1s"], "time")):
        done = flame.run(tmp_path / "both.json", *flags, "--to", "folded")
        assert f"5 samples has no {lack}, and is left out" in done.stderr.decode()


@pytest.mark.parametrize(
    ("name", "key", "roots"),
    [
        ("trace-event/devtools.json", "thread", {"Main", "[no thread]"}),
        ("trace-event/devtools.json", "process", {"Renderer"}),
        ("speedscope/threads.json", "thread", {"one", "two"}),
        ("jstack/jdk17.txt", "state", {"RUNNABLE"}),
    ],
)
def test_readers_give_their_labels(flame, data, name, key, roots):
    grouped = weights(flame("--group-by", key, "--to", "folded", data / name))
    assert {stack.split(";")[0] for stack in grouped} == roots


@pytest.mark.parametrize(
    ("text", "test", "expected"),
    [
        (
            "    f\n    -   kiln (41)\n        3\n\n    g\n    -   loom (42)\n        4\n",
            "pid=42",
            "loom;g 4",
        ),
        ("@[\n    f+1\n, kiln, 7]: 3\n@[\n    g+1\n, loom, 8]: 4\n", "key2=8", "loom;8;g 4"),
        (
            "\n  kiln\n              a`f+0x1\n                3\n\n  loom\n              a`g+0x1\n"
            "                4\n",
            "key1=loom",
            "loom;a`g 4",
        ),
        (
            'Thread 2 (LWP 42 "b"):\n#0  g () at a.c:1\nThread 1 (LWP 41 "a"):\n#0  f () at a.c:2\n'
            "",
            "tid=42",
            "g 1",
        ),
    ],
)
def test_keys_are_labels(flame, text, test, expected):
    assert flame("--label", test, "--to", "folded", stdin=text) == expected + "\n"


XCTRACE = """<?xml version="1.0"?><trace-query-result><node><schema name="time-profile"/>
<row><sample-time id="1">1000</sample-time><thread id="2" fmt="Main Thread 0x1f (kiln, pid: 4)">
<process id="3" fmt="kiln (4)"/></thread><process ref="3"/><weight id="4">5</weight>
<backtrace id="5"><frame id="6" name="f" addr="0x1"/></backtrace></row>
<row><sample-time id="7">9000</sample-time><thread ref="2"/><process ref="3"/>
<weight id="8">7</weight>
<backtrace ref="5"/></row></node></trace-query-result>"""
SPAN = '[{"ph":"X","name":"f","pid":1,"tid":1,"ts":100,"dur":10}]'
EVENTED = {
    "shared": {"frames": [{"name": "f"}]},
    "profiles": [
        {
            "unit": "microseconds",
            "events": [{"type": t, "frame": 0, "at": at} for t, at in zip("OCOC", (0, 2, 6, 12))],
        }
    ],
}
V8 = {
    "nodes": [{"id": 1, "callFrame": {"functionName": "f"}}],
    "samples": [1, 1],
    "timeDeltas": [0, 6],
    "startTime": 50,
    "endTime": 62,
}


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (SPAN, [], "f 6"),
        (json.dumps(EVENTED), [], "f 4"),
        (json.dumps(V8), ["--metric", "time"], "f 6"),
        (XCTRACE, ["--label", "tid=31", "--label", "process=kiln"], "f 7"),
    ],
)
def test_spans_are_clipped_to_a_range(flame, text, flags, expected):
    assert flame("--time", "4us..10us", *flags, "--to", "folded", stdin=text) == expected + "\n"


def test_a_fleet_lines_up_by_the_clock(flame, tmp_path):
    dump = (
        '{}\nFull thread dump\n\n"main" #1 runnable\n'
        "   java.lang.Thread.State: RUNNABLE\n\tat {}(A.java:1)\n"
    )
    (tmp_path / "a").write_text(
        dump.format("2026-01-05 10:00:00", "a.early") + dump.format("2026-01-05 10:07:00", "a.late")
    )
    (tmp_path / "b").write_text(dump.format("2026-01-05 10:06:00", "b.late"))
    late = flame(
        tmp_path, "--time", "2026-01-05T11:05:00+01:00..", "--group-by", "input", "--to", "folded"
    )
    assert late == "a;main;a.late 1\nb;main;b.late 1\n"
