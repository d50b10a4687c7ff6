"""Every later release must open tests/data/stored-1.* whole. Never rewrite those files: they are
what each release wrote for the tree below."""

import pickle

import pytest

import libflame
from libflame import Frame, Metric, Tree

RELEASES = ["stored-1.1", "stored-1.2"]
START = 1_772_357_400 * 10**9


def original():
    tree = Tree([Metric("cpu", "nanoseconds"), Metric("alloc", "bytes")], keep="all")
    main = Frame("main", module="/opt/shop", file="main.c", line=7)
    web = {"thread": "web", "tid": 7, "path": "/pay?<café>"}
    tree.add([main, "serve"], (10**7, 512), labels=web, time=START)
    tree.add([main, "serve"], (10**7, 0), labels=web, time=START + 10**7 + 1)
    tree.add(
        [main, "flush"], (3 * 10**7, -64), labels={"tid": 8}, time=START + 5, duration=3 * 10**7
    )
    tree.add([main], (1, 1), labels={"tid": 8})
    tree.add([main, "serve"], (2, 0))
    return tree


def samples(tree):
    return sorted(repr(sample) for sample in tree.kept_samples())


@pytest.mark.parametrize("name", ["shop.json", "shop.html.gz", "shop.pb.gz", "shop.otlp"])
@pytest.mark.parametrize("release", RELEASES)
def test_a_file_gives_every_sample_with_its_labels_and_time(data, release, name):
    stored = libflame.read(data / release / name, keep="all", strict=True)
    assert (stored.metrics, samples(stored)) == (original().metrics, samples(original()))


def test_a_pickle_does_too(data):
    """1.2 writes the same bytes as 1.1."""
    stored = pickle.loads((data / "pickle" / "v1-samples.pickle").read_bytes())
    assert (stored.metrics, samples(stored)) == (original().metrics, samples(original()))


@pytest.mark.parametrize("release", RELEASES)
def test_a_chart_of_the_samples_that_have_a_time_gives_their_stacks(data, release):
    stored = libflame.read(data / release / "shop.svg")
    assert stored.emit("folded") == "main;flush 30000000\nmain;serve 20000000\n"
