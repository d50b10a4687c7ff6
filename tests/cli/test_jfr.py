"""Flight recordings of kinds that the JDK at hand cannot make, written event by event."""

import struct

import pytest

SECOND = 10**9
# A field's type is a place in this list; * marks a constant, and [ an array.
TYPES = [
    "long",
    "boolean",
    "java.lang.String",
    "java.lang.Thread osThreadId=0 javaName=2 javaThreadId=0",
    "java.lang.Class name=2",
    "jdk.types.Method type=*4 name=2",
    "jdk.types.FrameType description=2",
    "jdk.types.StackFrame method=*5 type=*6",
    "jdk.types.StackTrace truncated=1 frames=[7",
    "jdk.types.ThreadState name=2",
]
SAMPLE = "jdk.ExecutionSample startTime=0 sampledThread=*3 stackTrace=*8 state=*9"
OLD_BATCH = "profiler.WallClockSample startTime=0 sampledThread=*3 stackTrace=*8 samples=0"
BATCH = OLD_BATCH + " timeSpan=0"
SETTING = "jdk.ActiveSetting name=2 value=2"
SPAN_FIELDS = " startTime=0 duration=0 eventThread=*3 stackTrace=*8"
TRACE = "jdk.MethodTrace" + SPAN_FIELDS + " method=*5"
PLATFORM, VIRTUAL, OTHER_VIRTUAL = 1, 2, 3
MAIN, OUTER, INNER = 1, 2, 3  # methods, and the stacks that end in them
RUNNABLE, SLEEPING, DEFAULT = 1, 2, 3


def encode(*values):
    out = b""
    for value in values:
        if isinstance(value, str):
            out += b"\3" + encode(len(value)) + value.encode()
        elif isinstance(value, bytes):
            out += value
        else:
            out += (
                bytes([value]) if value < 128 else bytes([value & 127 | 128]) + encode(value >> 7)
            )
    return out


def record(*values):
    body = encode(*values)
    size = len(body) + 2
    return bytes([size & 127 | 128, size >> 7]) + body


def metadata(types):
    words = {}

    def element(tag, attributes, children=()):
        texts = (tag, *(word for pair in attributes.items() for word in pair))
        first, *pairs = (words.setdefault(word, len(words)) for word in texts)
        return encode(first, len(attributes), *pairs, len(children), *children)

    def field(name, kind):
        marks = {"*": {"constantPool": "true"}, "[": {"dimension": "1"}}.get(kind[0], {})
        return element("field", {"name": name, "class": str(20 + int(kind.lstrip("*["))), **marks})

    classes = [
        element("class", {"name": name, "id": str(20 + i)}, [field(*f.split("=")) for f in fields])
        for i, (name, *fields) in enumerate(map(str.split, types))
    ]
    root = element("root", {}, [element("metadata", {}, classes)])
    return record(0, 0, 0, 1, len(words), *words, root)


def chunk(*events, start=0, is_async=False):
    """Ten seconds. An event is its type and the values of its fields."""
    types = TYPES + list(dict.fromkeys(kind for kind, *_ in events))
    pools = {
        3: [(700, "main", 1), (0, "", 31), (0, "", 32)],
        4: [("App",)],
        5: [(1, "main"), (1, "outer"), (1, "inner")],
        6: [("Interpreted",), *[("Kernel",)] * is_async],
        8: [(0, 1, 1, 1), (0, 2, 2, 1, 1, 1), (0, 3, 3, 1, 2, 1, 1, 1)],
        9: [("STATE_RUNNABLE",), ("STATE_SLEEPING",), *[("STATE_DEFAULT",)] * is_async],
    }
    listed = (
        encode(20 + kind, len(items), *(encode(i + 1, *item) for i, item in enumerate(items)))
        for kind, items in pools.items()
    )
    body = metadata(types) + b"".join(record(20 + types.index(k), *v) for k, *v in events)
    body += record(1, 0, 0, 0, 1, len(pools), *listed)
    clock = ((1790000000 + start) * SECOND, 10 * SECOND, start * SECOND, SECOND)
    return b"FLR\0" + struct.pack(">HH7QI", 2, 0, 68 + len(body), 0, 68, *clock, 1) + body


def folded(flame, data, *args):
    return flame("--strict", "--to=folded", *args, stdin=data)


def test_samples_that_differ_only_in_time_keep_their_own(flame):
    threads, stacks = (PLATFORM, VIRTUAL), (MAIN, OUTER, INNER)
    events = [(SAMPLE, i * SECOND // 10, threads[i % 2], stacks[i % 3], 1) for i in range(60)]
    data = chunk(*events) + chunk((SAMPLE, 10 * SECOND, PLATFORM, MAIN, 1), start=10)
    assert folded(flame, data, "--time=3s..", "--label=thread=main") == (
        "App.main 6\nApp.main;App.outer 5\nApp.main;App.outer;App.inner 5\n"
    )


def test_samples_of_the_cpu_and_of_the_wall_clock_stay_apart(flame):
    states = [(OUTER, DEFAULT)] * 3 + [(OUTER, RUNNABLE)] * 2 + [(MAIN, SLEEPING)] * 5
    data = chunk(*((SAMPLE, 0, PLATFORM, *each) for each in states), is_async=True)
    assert folded(flame, data) == "App.main;App.outer 3\n"
    assert folded(flame, data, "--metric=wall") == "App.main 5\nApp.main;App.outer 2\n"


@pytest.mark.parametrize(
    "events",
    [
        [(BATCH, 0, PLATFORM, MAIN, 100, 99 * SECOND // 10)],
        [(OLD_BATCH, 0, PLATFORM, MAIN, 100), (SETTING, "wall", str(SECOND // 10))],
    ],
)
def test_a_batch_of_idle_samples_is_a_span(flame, events):
    data = chunk(*events, is_async=True)
    assert folded(flame, data, "--time=2s..5s") == "App.main 30\n"
    assert folded(flame, data) == "App.main 100\n"


@pytest.mark.parametrize("kept", [2, 40, 100, -1])
def test_a_cut_chunk_leaves_the_whole_ones(flame, kept):
    whole = chunk((SAMPLE, 0, PLATFORM, MAIN, RUNNABLE))
    data = whole * 2 + whole[:kept]
    done = flame.run("--to=folded", stdin=data)
    assert (done.returncode, done.stdout) == (0, b"App.main 2\n")
    assert b"cut short" in done.stderr
    assert flame.run("--strict", stdin=data).returncode == 1
    assert flame.run("--from=jfr", stdin=whole[:kept]).returncode == 1


def test_any_event_with_a_stack_has_a_count_and_a_time(flame):
    sleep, throw = "jdk.ThreadSleep" + SPAN_FIELDS, "jdk.JavaExceptionThrow" + SPAN_FIELDS
    data = chunk(
        (throw, 0, 0, PLATFORM, OUTER),
        (sleep, 0, 70, PLATFORM, MAIN),
        (sleep, 100, 30, PLATFORM, 0),
        ("jdk.ThreadEnd" + SPAN_FIELDS, 0, 0, PLATFORM, 0),
    )
    assert folded(flame, data) == "App.main 70\n[no stack] 30\n"
    assert folded(flame, data, "--metric=jdk.ThreadSleep") == "App.main 1\n[no stack] 1\n"
    assert folded(flame, data, "--metric=jdk.JavaExceptionThrow") == "App.main;App.outer 1\n"
    assert "ThreadEnd" not in flame("--to=info", stdin=data)


def test_a_program_s_event_does_not_join_a_metric_of_its_name(flame):
    data = chunk((SAMPLE, 0, PLATFORM, MAIN, RUNNABLE), ("samples" + SPAN_FIELDS, 0, 0, 1, OUTER))
    assert folded(flame, data) == "App.main 1\n"
    assert folded(flame, data, "--metric=[samples]") == "App.main;App.outer 1\n"


def test_a_traced_method_has_only_its_own_time_even_across_chunks(flame):
    data = chunk(
        (TRACE, 6 * SECOND, 2 * SECOND, PLATFORM, OUTER, INNER),
        (TRACE, 2 * SECOND, 3 * SECOND, PLATFORM, OUTER, INNER),
        (TRACE, 3 * SECOND, 1 * SECOND, VIRTUAL, OUTER, INNER),
    ) + chunk((TRACE, 1 * SECOND, 11 * SECOND, PLATFORM, MAIN, OUTER), start=10)
    expected = "App.main;App.outer {}\nApp.main;App.outer;App.inner {}\n"
    assert folded(flame, data) == expected.format(6 * SECOND, 6 * SECOND)
    assert folded(flame, data, "--time=..2s") == expected.format(SECOND, SECOND)


def test_virtual_threads_are_told_apart(flame):
    threads = (PLATFORM, VIRTUAL, VIRTUAL, OTHER_VIRTUAL)
    data = chunk(*((SAMPLE, 0, thread, MAIN, RUNNABLE) for thread in threads))
    assert folded(flame, data, "--group-by=tid") == "31;App.main 2\n32;App.main 1\n700;App.main 1\n"
    assert folded(flame, data, "--label=thread=VirtualThread[#32]") == "App.main 1\n"
    assert flame("--label=virtual=true", "--to=folded", stdin=data) == "App.main 3\n"
