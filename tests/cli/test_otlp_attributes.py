"""What OTLP's reader leaves out, and how its writer gives times, links and metadata."""

import json
import struct

import pytest

START = 1790000000 * 10**9
SECRETS = {
    "process.command_line": "florist --password=tulip",
    "process.environment_variable.HOME": "/home/poppy",
    "DB_PASSWORD": "daisy",
}


def document(resource, attributes, samples):
    """Each sample is a list of places in `attributes`, which holds pairs."""
    keys = list(dict.fromkeys(key for key, _ in attributes))
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in resource.items()]
    profile = {
        "samples": [
            {"stackIndex": 1, "values": [1], "attributeIndices": [i + 1 for i in each]}
            for each in samples
        ],
        "periodType": {"typeStrindex": 1},
        "period": 97,
    }
    table = [
        {"keyStrindex": 2 + keys.index(key), "value": {"stringValue": value}}
        for key, value in attributes
    ]
    scopes = [{"profiles": [profile]}]
    return json.dumps(
        {
            "resourceProfiles": [{"resource": {"attributes": pairs}, "scopeProfiles": scopes}],
            "dictionary": {
                "stringTable": ["", "main", *keys],
                "attributeTable": [{}, *table],
                "functionTable": [{}, {"nameStrindex": 1}],
                "locationTable": [{}, {"lines": [{"functionIndex": 1}]}],
                "stackTable": [{}, {"locationIndices": [1]}],
            },
        }
    )


PRIVATE = document(
    {"service.name": "florist", **SECRETS},
    [("url.full", "/pay?card=lily"), ("thread.name", "till")],
    [[0, 1], [0]],
)


def test_attributes_that_may_hold_secrets_are_left_out_and_named(flame):
    done = flame.run("--strict", "--keep=all", "--to=json", stdin=PRIVATE)
    assert done.returncode == 0
    for secret in (b"tulip", b"poppy", b"daisy", b"lily"):
        assert secret not in done.stdout + done.stderr
    for key in (*SECRETS, "url.full"):
        assert key.encode() in done.stderr
    assert b'"florist"' in done.stdout
    assert b'"till"' in done.stdout


def test_nothing_is_said_of_them_where_no_labels_are_kept(flame):
    for args in ([], ["--group-by=service.name"]):
        assert flame.run(*args, "--to=folded", stdin=PRIVATE).stderr == b""


def test_those_that_are_asked_for_are_kept_and_stored(flame):
    grouped = flame("--group-by=url.full", "--to=folded", stdin=PRIVATE)
    assert grouped == "/pay?card=lily;main 2\n"
    ours = flame.run("--keep-attribute=process.*", "--to=otlp-dev1", stdin=PRIVATE).stdout
    info = flame("--to=info", stdin=ours)
    assert [word in info for word in ("tulip", "poppy", "daisy")] == [True, True, False]


def test_memory_does_not_follow_resource_attributes_times_sets_of_labels(flame):
    count = 20000
    resource = {f"a{i}": "x" for i in range(2000)} | {"service.name": "shop"}
    text = document(resource, [("id", str(i)) for i in range(count)], [[i] for i in range(count)])
    asked = ("--label=a1999=x", "--max-tree=128M")
    done = flame.run(*asked, "--to=info", stdin=text)
    assert done.returncode == 0
    assert b"too many attributes" in done.stderr
    assert b"service.name: shop (100.0%)" in done.stdout
    assert flame(*asked, "--strict", "--to=folded", stdin=text) == f"main {count}\n"


def test_a_wide_resource_is_whole_if_its_samples_share_their_labels(flame):
    resource = {f"a{i}": "x" for i in range(2000)}
    text = document(resource, [("id", "1")], [[0]] * 20000)
    assert '"a1999"' in flame("--strict", "--keep=all", "--to=json", stdin=text)


def fields(data):
    """The values of a protobuf message, by number."""
    found, rest = {}, iter(data)

    def number(byte):
        return byte if byte < 128 else byte - 128 + (number(next(rest)) << 7)

    for byte in rest:
        tag = number(byte)
        size = 8 if tag & 7 == 1 else number(next(rest))
        value = size if tag & 7 == 0 else bytes(next(rest) for _ in range(size))
        found.setdefault(tag >> 3, []).append(value)
    return found


def profiles(data):
    return [fields(each) for each in fields(fields(fields(data)[1][0])[2][0])[2]]


def unix_times(data):
    packed = b""
    for profile in profiles(data):
        packed += b"".join(profile.get(3, []))
        packed += b"".join(b"".join(fields(each).get(5, [])) for each in profile[2])
    return [time for (time,) in struct.iter_unpack("<Q", packed)]


SINCE_BOOT = "".join(
    f"app 7 {time}.500000: 1 cycles:\n\t{0x40:16x} {name} (/app)\n\n"
    for time, name in ((100, "load"), (101, "draw"), (103, "load"))
)


@pytest.mark.parametrize("start", [None, START])
def test_time_since_boot_never_passes_for_unix_time(flame, start):
    tree = json.loads(flame("--keep=all", "--to=json", stdin=SINCE_BOOT))
    meta = {"start-ns": str(start), "title": "Zürich"} if start else {"title": "Zürich"}
    tree["libflame"]["meta"] = [{"key": key, "value": value} for key, value in meta.items()]
    ours = flame.run("--to=otlp-dev1", stdin=json.dumps(tree)).stdout
    assert set(unix_times(ours)) == ({start + s * 10**9 for s in (0, 1, 3)} if start else set())
    assert json.loads(flame("--keep=all", "--to=json", stdin=ours)) == tree


def test_the_period_and_links_to_spans_are_kept(flame):
    trace, span = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
    text = document({}, [("trace_id", trace), ("span_id", span)], [[0, 1], [0]])
    ours = flame.run("--to=otlp-dev1", stdin=text).stdout
    links = [fields(each) for each in fields(fields(ours)[2][0])[4]]
    assert links == [{}, {1: [bytes.fromhex(trace)], 2: [bytes.fromhex(span)]}]
    assert profiles(ours)[0][6] == [97]
    stored = [flame("--keep=all", "--to=json", stdin=each) for each in (ours, text)]
    assert stored[0] == stored[1]
