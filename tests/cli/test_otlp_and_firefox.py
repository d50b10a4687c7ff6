"""OTLP and the Firefox Profiler's format, in each of their forms."""

import copy
import json
import re
import struct

import pytest


def message(*fields):
    """Protobuf, of pairs of a number and a small integer, some bytes, or a list of such pairs."""
    encoded = b""
    for number, value in fields:
        data = message(*value) if isinstance(value, list) else value
        if isinstance(value, int):
            encoded += bytes([number << 3, value])
        else:
            length = [len(data)] if len(data) < 128 else [len(data) % 128 + 128, len(data) // 128]
            encoded += bytes([number << 3 | 2, *length]) + data
    return encoded


STRINGS = [(5, text) for text in (b"", b"cpu", b"count", b"main", b"zone", b"eu")]
DICTIONARY = [
    *((2, entry) for entry in ([], [(3, [(1, 1)])])),
    *((3, entry) for entry in ([], [(1, 3)])),
    *STRINGS,
    *((6, entry) for entry in ([], [(1, 4), (2, [(8, 5)])])),
    *((7, entry) for entry in ([], [(1, 1)])),
]


def otlp(*sample, extra=()):
    profile = [(1, [(1, 1), (2, 2)]), (2, list(sample)), *extra]
    resource = [(1, [(1, b"service.name"), (2, [(1, b"shop")])])]
    return message((1, [(1, resource), (2, [(2, profile)])]), (2, DICTIONARY))


NEW, OLD = otlp((1, 1), (2, b"\1"), (4, b"\7")), otlp((1, 1), (2, b"\7"), (3, b"\1"))
GROUPED = ("--group-by", "service.name", "--group-by", "zone", "--to", "folded")


@pytest.mark.parametrize(
    ("data", "weight"),
    [
        (NEW, 7),
        (OLD, 7),
        (b"".join(struct.pack(">I", len(each)) + each for each in (NEW, OLD)), 14),
    ],
)
def test_both_layouts_and_the_collector_s_frames(flame, data, weight):
    assert flame(*GROUPED, stdin=data) == f"shop;eu;main {weight}\n"


def test_json_documents_on_lines(flame, data):
    line = json.dumps(json.loads((data / "otlp" / "shop.json").read_text())) + "\n"
    assert flame(*GROUPED, stdin=line * 2) == "shop;eu;main;[libshop.so] 4\nshop;eu;main;pay 14\n"
    assert flame("--time", "..1s", "--to", "folded", stdin=line) == "main;pay 3\n"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (otlp((1, 1), (2, 1), extra=[(3, b"\1")]), "release 1.7"),
        (NEW + message((6, b"")), "release 1.6"),
        (NEW[: NEW.index(message((2, DICTIONARY)))], "release 1.5 or before"),
        (NEW + NEW, "second dictionary"),
        (otlp((1, 9), (4, b"\7")), "refers to stack 9, but the dictionary has 2"),
        (otlp((1, 1), (4, b"\7\7"), (5, bytes(8))), "unequal numbers"),
        (NEW[:-3], "cut short"),
        (b'{"resourceProfiles":[{"scopeProfiles":[{"profiles":[{"stringTable":[]}]}]}]}', "1.7"),
    ],
)
def test_otlp_that_cannot_be_read_is_refused_at_its_place(flame, data, words):
    done = flame.run(stdin=data)
    assert done.returncode == 1
    assert words in done.stderr.decode()
    assert b"byte " in done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "perf/kiln.txt",
        "pprof/go-cpu.pb",
        "speedscope/threads.json",
        "stored-1.0/diff.json",
        "jfr/orders.jfr",
    ],
)
def test_otlp_keeps_stacks_metrics_labels_and_time(flame, data, name):
    def stored(source):
        # OTLP's strings are UTF-8, so other bytes become the characters that they are shown as.
        text = re.sub(r'"name_hex":"\w*",', "", flame("--keep=all", "--to=json", stdin=source))
        document = json.loads(text)
        document["libflame"].pop("meta", None)
        return document

    original = (data / name).read_bytes()
    assert stored(flame.run("--to", "otlp-dev1", stdin=original).stdout) == stored(original)


@pytest.fixture
def firefox(data):
    return json.loads((data / "firefox" / "threads.json").read_text())


def in_version_70(profile):
    profile = copy.deepcopy(profile)
    (thread,) = profile["threads"]
    names = ("stringArray", "stackTable", "frameTable", "funcTable", "resourceTable")
    shared = profile["shared"] = {name: thread.pop(name) for name in names}
    prefixes = shared["stackTable"].pop("prefix")
    shared["stackTable"]["prefixOffset"] = [
        0 if p is None else i - p for i, p in enumerate(prefixes)
    ]
    shared["frameTable"]["lib"] = [-1, -1, 0]
    del shared["resourceTable"]["lib"]
    shared["sources"] = {"filename": [3]}
    shared["funcTable"]["source"] = [0, 0, None]
    del shared["funcTable"]["fileName"]
    times = thread["samples"].pop("time")
    thread["samples"]["timeDeltas"] = [b - a for a, b in zip([0, *times], times)]
    return profile


def test_firefox_profiles_read_alike_in_old_and_new_versions(flame, firefox):
    old, new = (json.dumps(each) for each in (firefox, in_version_70(firefox)))
    assert (
        flame("--to", "folded", stdin=old) == "[no stack] 1\nmain;draw 5\nmain;draw;[libgl.so] 1\n"
    )
    assert flame("--keep=all", "--to=json", stdin=old) == flame(
        "--keep=all", "--to=json", stdin=new
    )


@pytest.mark.parametrize(
    ("table", "column", "cells", "words"),
    [
        ("stackTable", "prefix", [1, 0, 1], "part of a cycle"),
        ("stackTable", "frame", [0, 1, 9], "refers to frame 9"),
        ("funcTable", "name", [0, 1, 99], "refers to string 99"),
        ("samples", "stack", [7], "refers to stack 7"),
        ("samples", "data", [[0, 1]], "no schema for its rows"),
    ],
)
def test_a_damaged_firefox_profile_is_refused(flame, firefox, table, column, cells, words):
    firefox["threads"][0][table][column] = cells
    done = flame.run(stdin=json.dumps(firefox))
    assert done.returncode == 1
    assert words in done.stderr.decode()


def test_jfr_that_is_joined_cut_or_unfinished(flame, data):
    whole = (data / "jfr" / "orders.jfr").read_bytes()
    once = flame("--to", "folded", stdin=whole)
    assert flame("--scale", "0.5", "--to", "folded", stdin=whole * 2) == once
    assert b"cut short" in flame.run(stdin=whole[:-9]).stderr
    unnamed = whole[:16] + bytes(16) + whole[32:]
    done = flame.run("--to", "folded", stdin=whole + unnamed)
    assert (done.stdout.decode(), b"never finished" in done.stderr) == (once, True)
    assert flame("--to", "folded", stdin=whole[:64] + b"\1" + whole[65:] + b"rest") == once
    assert b"format 0.9" in flame.run(stdin=b"FLR\0\0\0\0\x09" + whole[8:]).stderr
