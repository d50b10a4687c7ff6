"""Converting with default options keeps all that the output can hold, and tells of the rest."""

import itertools
import json
import random
from collections import Counter

import pytest

STORED = ["json", "pprof", "html", "otlp-dev1"]
NOON = 1_790_856_000 * 10**9  # 2026-10-01T12:00:00Z
NAMES = ["main", "work", "größe", "a b", 'say("<&>")', "[libc.so.6]"]
LABELS = [
    [{"key": "input", "value": "north.perf"}, {"key": "input", "value": "south.perf"}],
    [{"key": "size", "value": str(size), "unit": "bytes", "number": True} for size in (0, 512)],
    [{"key": "tag", "value": text} for text in ("", "x", "é\n")],
    [{"key": "thread", "value": text} for text in ("kiln", "pool 1")],
    [{"key": "tid", "value": text} for text in ("7", "8")],
]


def random_frame(draw):
    frame = {}
    if draw.random() < 0.7:
        module = draw.choice(["/opt/kiln", "/lib/libc.so.6"])
        frame |= {"module": module, "build_id": module.encode().hex()}
        frame |= {"address": hex(draw.randrange(1, 4096))}
    if draw.random() < 0.5:
        frame |= {"file": draw.choice(["a.c", "b.c"]), "line": draw.randrange(1, 99)}
    return frame


def random_profile(seed):
    """Our JSON, with instants, spans, samples without a time, and weight in no sample."""
    draw = random.Random(seed)
    sets = [[]] + [[draw.choice(key) for key in LABELS if draw.random() < 0.7] for _ in range(8)]
    samples = []
    numbers = itertools.count()

    def grow(name, depth):
        number = next(numbers)
        own = [draw.choice([0, 0, 5]), 0]
        for _ in range(draw.randrange(1, 4)):
            time = draw.randrange(30 * 10**9) if draw.random() < 0.8 else None
            duration = draw.choice([0, draw.randrange(10**9)]) if time else 0
            weights = [draw.randrange(1, 10**6), draw.randrange(4)]
            samples.append([number, draw.randrange(len(sets)), time, duration, *weights])
            own = [a + b for a, b in zip(own, weights, strict=True)]
        node = {"name": name, "self": own, "frame": random_frame(draw) if depth else {}}
        callees = draw.sample(NAMES, draw.randrange(1, 4)) if depth < 3 else []
        return node | {"children": [grow(callee, depth + 1) for callee in callees]}

    root = grow("all", 0)
    meta = {"start-ns": NOON, "duration-ns": 31 * 10**9, "program": "/opt/kiln"}
    meta |= {"period": 1000, "period-type": "cpu", "period-unit": "nanoseconds"}
    header = {
        "format": 1,
        "metrics": [{"name": "cpu", "unit": "nanoseconds"}, {"name": "calls", "unit": "count"}],
        "meta": [{"key": key, "value": str(value)} for key, value in meta.items()],
        "labels": sets,
        "time_origin": str(NOON),
        "samples": samples,
    }
    return {"libflame": header} | root


def content(profile):
    """All that a profile in our JSON says, whatever its order and numbering."""
    header = profile["libflame"]
    stacks, weights = [], Counter()

    def walk(node, stack):
        stacks.append(stack)
        for metric, weight in enumerate(node.get("self", [])):
            weights[stack, metric, (), None, 0] += weight
        for child in node["children"]:
            walk(child, (*stack, (child["name"], *sorted(child.get("frame", {}).items()))))

    walk(profile, ())
    for node, number, time, duration, *values in header.get("samples", []):
        labels = tuple(tuple(sorted(label.items())) for label in header["labels"][number])
        when = None if time is None else int(header["time_origin"]) + time
        for metric, weight in enumerate(values):
            weights[stacks[node], metric, labels, when, duration] += weight
            weights[stacks[node], metric, (), None, 0] -= weight
    return {
        "metrics": header["metrics"],
        "meta": {entry["key"]: entry["value"] for entry in header["meta"]},
        "weights": {key: weight for key, weight in weights.items() if weight},
    }


def converted(flame, data, *formats):
    for name in formats:
        done = flame.run("--to", name, stdin=data)
        assert (done.returncode, done.stderr) == (0, b"")
        data = done.stdout
    return data


def answer(flame, data, *question):
    """The total, or None if there is no answer, and what was said."""
    done = flame.run(*question, "--to", "folded", stdin=data)
    total = sum(int(line.split()[-1]) for line in done.stdout.splitlines())
    return None if done.returncode else total, done.stderr.decode()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("first", "second"), list(itertools.product(STORED, repeat=2)))
def test_every_pair_of_stored_formats_loses_nothing(flame, first, second, seed):
    profile = random_profile(seed)
    again = converted(flame, json.dumps(profile), first, second, "json")
    expected, found = content(profile), content(json.loads(again))
    assert found == expected


@pytest.mark.parametrize("lossy", ["speedscope", "folded", "svg"])
@pytest.mark.parametrize("stored", STORED)
def test_what_a_format_cannot_hold_is_never_answered_in_silence(flame, stored, lossy):
    original = json.dumps(random_profile(1))
    data = converted(flame, original, lossy, stored)
    for question in (["--time", "5s..20s"], ["--label", "tag=x"], ["--label", "tid=7"]):
        total, said = answer(flame, data, *question)
        assert total == answer(flame, original, *question)[0] or "no " in said


def whole_profile(flame):
    """A pprof profile that tells when it was taken, and has no time for each sample."""
    return flame.run("--keep=none", "--to=pprof", stdin=json.dumps(random_profile(2))).stdout


@pytest.mark.parametrize("formats", [[], ["json"], ["pprof"], ["html"]])
def test_a_part_of_a_profile_without_times_of_samples_is_called_inexact(flame, formats):
    data = converted(flame, whole_profile(flame), *formats)
    assert "with no time for each sample\nMetadata" in flame("--to=info", stdin=data)
    whole, _ = answer(flame, data)
    minute = "2026-10-01T12:00:00Z..2026-10-01T12:01:00Z"
    assert answer(flame, data, "--time", minute) == (whole, "")
    for question in (["--time", "5s..20s"], ["diff", "-", "--after", "time=5s..20s"]):
        assert "not exact" in answer(flame, data, *question)[1]


def test_a_page_whose_times_were_rounded_says_so_when_it_is_read(flame):
    original = json.dumps(random_profile(3))
    page = flame.run("--to=html", "--exact-times=5", stdin=original).stdout
    assert "rounded to steps of 100us" in answer(flame, page, "--time", "5s..20s")[1]


def test_a_stretch_of_time_has_its_own_start_and_duration(flame):
    stretch = "2026-10-01T12:00:05Z..2026-10-01T12:00:07Z"
    part = flame("--time", stretch, "--to=json", stdin=json.dumps(random_profile(0)))
    meta = content(json.loads(part))["meta"]
    assert (int(meta["start-ns"]), int(meta["duration-ns"])) == (NOON + 5 * 10**9, 2 * 10**9)


@pytest.mark.parametrize("stored", STORED)
def test_a_stored_input_label_is_not_overwritten(flame, tmp_path, stored):
    for name, weight in (("north", 30), ("south", 12), ("west", 1)):
        (tmp_path / name).write_text(f"pump {weight}\n")
    flame("north", "south", "--label-input", "--to", stored, "-o", "both", cwd=tmp_path)
    groups = flame("both", "west", "--group-by=input", "--to=folded", cwd=tmp_path)
    assert groups == "north;pump 30\nsouth;pump 12\nwest;pump 1\n"
    assert flame("both", "--label=input=south", "--to=folded", cwd=tmp_path) == "pump 12\n"
