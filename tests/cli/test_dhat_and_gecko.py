"""DHAT's heap profiles, raw Gecko profiles, and Firefox's allocations."""

import json

import pytest


def test_dhat_has_a_metric_for_each_figure_that_adds_up(flame, data):
    path = data / "dhat" / "valgrind.json"
    for metric, expected in {
        "alloc_space": "main;fill_jars;malloc 50000\nmain;fill_sack;malloc 12000\n",
        "alloc_objects": "main;fill_jars;malloc 50\nmain;fill_sack;malloc 1\n",
        "peak_space": "main;fill_sack;malloc 12000\n",
        "inuse_objects": "main;fill_sack;malloc 1\n",
    }.items():
        assert flame(path, "--strict", f"--metric={metric}", "--to=folded") == expected
    assert "alloc_space (bytes, default)" in flame(path, "--to=info")


def test_dhat_for_rust(flame, data):
    path = data / "dhat" / "rust.json"
    allocate = "<alloc::alloc::Global as core::alloc::Allocator>::allocate"
    assert flame(path, "--strict", "--to=folded") == (
        f"__libc_start_main;{allocate} 64\npantry::main;pantry::fill;{allocate} 15000\n"
    )
    assert '"file":"pantry/src/main.rs","line":2,"column":24' in flame(path, "--to=json")


@pytest.mark.parametrize(
    ("mode", "metric"), [("copy", "copied (bytes"), ("rust-ad-hoc", "units (")]
)
def test_dhat_in_other_modes(flame, mode, metric):
    frames = ["[root]", "0x11A99E: ??? (in /usr/bin/ls)"]
    points = [{"tb": 7, "tbk": 2, "fs": [1]}]
    text = json.dumps({"dhatFileVersion": 2, "ftbl": frames, "pps": points, "mode": mode})
    assert flame("--to=folded", stdin=text) == "[ls] 7\n"
    assert metric in flame("--to=info", stdin=text)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("[1,4,5]", "[1,4,6]", "refers to frame 6"), (":2\n", ":3\n", "version 3")],
)
def test_damaged_dhat_is_refused(flame, data, old, new, words):
    done = flame.run(stdin=(data / "dhat" / "valgrind.json").read_text().replace(old, new))
    assert done.returncode == 1
    assert words in done.stderr.decode()


@pytest.mark.parametrize("sort_keys", [False, True])
def test_gecko_with_child_processes(flame, data, sort_keys):
    text = json.dumps(
        json.loads((data / "firefox" / "gecko.json").read_text()), sort_keys=sort_keys
    )

    def folded(*args):
        return flame("--strict", "--to=folded", *args, stdin=text).splitlines()

    child = ["Layout (reflow);draw 2"]
    assert folded() == ["(root);[libxul.so] 1", "(root);paint(int) 1", *child, "[no stack] 1"]
    assert folded("--label=process=Web Content") == child
    assert folded("--time=1s..") == child
    assert folded("--metric=cpu") == ["(root);paint(int) 900", "[no stack] 100"]
    assert folded("--metric=alloc_space") == ["(root);[libxul.so] 64", "(root);paint(int) 32"]
    assert folded("--metric=inuse_space") == ["(root);paint(int) 32"]
    assert folded("--metric=freed_space") == ["(root) 64"]
    assert folded("--metric=js_alloc_space") == ["Layout (reflow);draw 40"]
    stored = flame("--to=json", stdin=text)
    assert '"0x110"' in stored
    assert '"file":"https://example.com:8080/app.js","line":14' in stored


def test_gecko_takes_numbers_as_text_but_no_other_text(flame, data):
    path = data / "firefox" / "gecko.json"
    quoted = path.read_text().replace("[1, 1.5]", '["1", "1.5"]')
    assert flame("--to=folded", stdin=quoted) == flame("--to=folded", path)
    done = flame.run(stdin=path.read_text().replace("[1, 1.5]", '["n/a", 1.5]'))
    assert b'expected a number as "stack" in row 0' in done.stderr


def test_processed_allocations_are_the_default_only_without_samples(flame, data):
    profile = json.loads((data / "firefox" / "threads.json").read_text())
    before = flame("--to=folded", stdin=json.dumps(profile))
    (thread,) = profile["threads"]
    thread["nativeAllocations"] = {
        "weightType": "bytes",
        "stack": [1, 0, 0],
        "weight": [4096, 100, -4096],
        "memoryAddress": [16, 32, 16],
    }
    thread["jsAllocations"] = {"stack": [1], "weight": [24]}
    text = json.dumps(profile)
    assert flame("--to=folded", stdin=text) == before
    assert flame("--to=folded", "--metric=inuse_space", stdin=text) == "main 100\n"
    assert flame("--to=folded", "--metric=js_alloc_space", stdin=text) == "main;draw 24\n"
    del thread["samples"]
    assert flame("--to=folded", stdin=json.dumps(profile)) == "main 100\nmain;draw 4096\n"
