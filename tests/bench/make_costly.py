"""Usage: make_costly.py DIR. Writes small inputs that are built to cost much memory or time."""

import gzip
import sys
from pathlib import Path


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def number(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def message(field: int, body: bytes) -> bytes:
    return varint(field << 3 | 2) + varint(len(body)) + body


def pprof(
    stacks: list[list[int]], locations: list[list[tuple[int, int]]], names: list[str]
) -> bytes:
    """Locations are lists of (function, line); all ids count from 1."""
    parts = [message(1, number(1, 1) + number(2, 2))]
    parts += [message(2, message(1, b"".join(map(varint, ids))) + number(2, 1)) for ids in stacks]
    for index, lines in enumerate(locations, 1):
        calls = b"".join(
            message(4, number(1, function) + number(2, line)) for function, line in lines
        )
        parts.append(message(4, number(1, index) + calls))
    parts += [
        message(5, number(1, index + 1) + number(2, index + 3)) for index in range(len(names))
    ]
    parts += [message(6, text.encode()) for text in ["", "cpu", "count", *names]]
    return b"".join(parts)


def xctrace(size: int) -> bytes:
    frames = "".join(f'<frame id="{i + 3}" name="f{i}" addr="0x1"/>' for i in range(size))
    again = '<row><weight ref="1"/><backtrace ref="2"/></row>' * size
    return (
        '<?xml version="1.0"?><trace-query-result><node><schema name="time-profile"/><row>'
        f'<weight id="1">1000</weight><backtrace '
        f'id="2">{frames}</backtrace></row>{again}</node></trace-query-result>'
    ).encode()


def write_runs(folder: Path, count: int) -> int:
    """Many runs, each with a few stacks of its own. Returns their total."""
    folder.mkdir(exist_ok=True)
    total = 0
    for run in range(count):
        rows = [(f"f{i}", 5 + run * i % 7) for i in range(20)]
        rows += [(f"jit-{folder.name}-{run}-{i}", 1) for i in range(5)]
        (folder / f"{run}.folded").write_text("".join(f"main;{name} {n}\n" for name, n in rows))
        total += sum(n for _, n in rows)
    return total


def main() -> None:
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    many, deep = 4_000_000, 80_000
    inputs = {
        # Each of these four inflates to what takes over 100 MB to hold.
        "memory-speedscope": b'{"shared":{"frames":[{"name":"f"}]},'
        b'"profiles":[{"type":"sampled","name":"t","unit":"none",'
        + b'"samples":['
        + b"[0]," * (2 * many)
        + b'[0]],"weights":['
        + b"1," * (2 * many)
        + b"1]}]}",
        "memory-d3": b'{"name":"root","value":0,"children":['
        + b'{"name":"a","value":1},' * many
        + b'{"name":"a","value":1}]}',
        "memory-trace": b'{"traceEvents":['
        + b'{"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":0},' * many
        + b"{}]}",
        "memory-cpuprofile": b'{"nodes":['
        b'{"id":1,"callFrame":{"functionName":"(root)"},"children":[2]},'
        + b'{"id":2,"callFrame":{"functionName":"f"}}],"samples":['
        + b"2," * (8 * many)
        + b"2]}",
        # One deep stack, referred to many times.
        "time-pprof-inlined": pprof(
            [[1, 2 + i % 2] for i in range(deep)],
            [[(1, 1)] * deep, [(2, 1)], [(3, 1)]],
            ["f", "a", "b"],
        ),
        "time-xctrace": xctrace(deep),
        # One long name on many lines.
        "name-pprof": pprof(
            [[i + 1] for i in range(15_000)], [[(1, i + 1)] for i in range(15_000)], ["x" * 300_000]
        ),
    }
    for name, data in inputs.items():
        (out / f"{name}.gz").write_bytes(gzip.compress(data, 1))
    for side in ("runs-before", "runs-after"):
        write_runs(out / side, 2000)


if __name__ == "__main__":
    main()
