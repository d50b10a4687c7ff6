"""What today's versions of the producers print, each kind in an input of our own."""

import json

import pytest


def perf(*samples):
    return "".join(
        f"loom  77  9.{index:06}: {head}\n"
        + "".join("\t{:>16} {}\n".format(*frame.split(" ", 1)) for frame in frames)
        + "\n"
        for index, (head, *frames) in enumerate(samples)
    )


def java(*threads):
    return "Full thread dump OpenJDK 64-Bit Server VM (21):\n\n" + "\n".join(
        f'"{name}" #{index} prio=5 runnable\n   java.lang.Thread.State: RUNNABLE\n'
        + "".join(f"\tat {frame}(A.java:1)\n" for frame in frames)
        for index, (name, *frames) in enumerate(threads)
    )


def speedscope(*profiles):
    return json.dumps(
        {"shared": {"frames": [{"name": name} for name in "abc"]}, "profiles": profiles}
    )


def events(text):
    return {
        "unit": "seconds",
        "events": [
            {"type": word[0], "frame": int(word[1]), "at": float(word[3:])} for word in text.split()
        ],
    }


MAIN = "1200 main+0x2 (/bin/loom)"
KERNEL = "ffffffff81000010 sys_read+0x1 ([kernel.kallsyms])"
CASES = {
    "hybrid halves": (
        perf(("5 cpu_atom/cycles/u:", MAIN), ("7 cpu_core/cycles/u:", MAIN)),
        ["--metric", "cycles"],
        "loom;main 12",
    ),
    "hybrid halves by filter": (
        perf(("1 faults:", MAIN), ("5 cpu_atom/cycles/:", MAIN), ("7 cpu_core/cycles/:", MAIN)),
        ["--event-filter", "cycles"],
        "loom;main 12",
    ),
    "one hybrid half by filter": (
        perf(("5 cpu_atom/cycles/:", MAIN), ("7 cpu_core/cycles/:", MAIN)),
        ["--event-filter", "cpu_core/cycles/"],
        "loom;main 7",
    ),
    "event terms": (
        perf(("9 cpu-clock/freq=199/u:", MAIN)),
        ["--metric", "nanoseconds"],
        "loom;main 9",
    ),
    "terms after a name": (
        perf(("9 cpu/cycles,period=9/:", MAIN)),
        ["--metric", "cycles"],
        "loom;main 9",
    ),
    "dsoff": (
        perf(
            ("1 cycles:", "7f10 [unknown] (/lib/x.so+0x10)"),
            ("1 cycles:", "7f20 [unknown] (/lib/x.so+0x20)"),
        ),
        [],
        "loom;[x.so] 2",
    ),
    "deferred chains": (
        perf(
            ("2 cycles:", KERNEL, "a1 (cookie) ([unknown])"),
            ("3 cycles:", KERNEL, "a1 (cookie) ([unknown])"),
            ("4 cycles:", KERNEL, "b2 (cookie) ([unknown])"),
            ("DEFERRED CALLCHAIN [cookie: a1]", MAIN),
        ),
        [],
        "loom;main;sys_read 5\nloom;sys_read 4",
    ),
    "inlined frames": (
        perf(
            (
                "1 cycles:",
                "50 a+0x1 (inlined)",
                "50 b+0x1 (inlined)",
                "50 c+0x1 (/lib/x.so)",
                "60 d+0x1 (inlined)",
                MAIN,
            )
        ),
        ["--granularity", "module"],
        "loom;/bin/loom;d;/lib/x.so;/lib/x.so;/lib/x.so 1",
    ),
    "a pattern's group": (
        perf(("1 cycles:", r"10 RegExp:^(\d+)+0x6 (/tmp/perf-7.map)")),
        [],
        r"loom;RegExp:^(\d+) 1",
    ),
    "idle java threads": (
        java(
            ("Notification Thread",),
            ("io", "sun.nio.ch.Net.poll", "a.B.run"),
            ("busy", "my.Net.pollAll"),
        ),
        [],
        "busy;my.Net.pollAll 1",
    ),
    "a mounted virtual thread": (
        java()
        + '"carrier" #9 prio=5\n   Carrying virtual thread #8\n'
        + "\tat c.Top(A.java:1)\n\tat c.Root(A.java:1)\n"
        "   Mounted virtual thread #8\n\tat v.Top(A.java:1)\n\tat v.Root(A.java:1)\n",
        [],
        "carrier;c.Root;c.Top;v.Root;v.Top 1",
    ),
    "dump_to_file of JDK 21": (
        '7\n2026-01-05T10:00:00Z\n21\n\n#1 "main"\n      '
        "java.base/jdk.internal.misc.Unsafe.park(Native Method)\n\n"
        '#20 "v-1" virtual\n      app//a.B$$Lambda/0x1f.run(Unknown Source)\n'
        "      java.base/a.C.run(C.java:1)\n",
        [],
        "v;a.C.run;a.B$$Lambda/0x1f.run 1",
    ),
    "libbpf -v with a frame that has no name": (
        "^C    #0  0x00007f0000000010\n    #1  0x0000550000000020 main+0x2 (/bin/loom+0x20)\n"
        "    -      loom (7)\n        3\n",
        [],
        "loom;main;[unknown] 3",
    ),
    "bcc with addresses": (
        "    0x0000550000000020 main+0x2 [loom]\n    -      loom (7)\n        3\n",
        [],
        "loom;main 3",
    ),
    "bpftrace's inlined frames": (
        "@[\n    [inlined] a@/s/a.h:1\n    b+3@/s/b.c:2\n]: 2\n",
        [],
        "b;a 2",
    ),
    "bpftrace's build ids": (f"@[\n{'ab' * 20} 0x10\n]: 2\n", [], f"{'ab' * 20} 0x10 2"),
    "a map with decimals": ("@[\n    a+1\n]: 1.5\n@[\n    b+1\n]: 2\n", [], "a 1.5\nb 2"),
    "DTrace's keys": (
        "\n  loom\n              a`f+0x1\n                3\n",
        ["--ungroup"],
        "a`f 3",
    ),
    "eu-stack -m -a": (
        "TID 7:\n#0  0x10     a - /lib/x.so\n#1  0x20 - 1 - /bin/loom\n"
        "#2  0x30 - 1 main - /bin/loom\n",
        [],
        "main;??;a 1",
    ),
    "threads with unlike decimals": (
        speedscope(
            *(
                {"name": n, "unit": "seconds", "samples": [[0]], "weights": [w]}
                for n, w in (("x", 0.25), ("y", 1), ("z", 0.125))
            )
        ),
        [],
        "x;a 0.25\ny;a 1\nz;a 0.125",
    ),
    "closing from the root": (
        speedscope(events("O0@0 O1@1 O2@1 C0@3 C1@3 C2@3")),
        [],
        "a 1\na;b;c 2",
    ),
    "the noise of floats": (
        speedscope(events("O0@0.10000000000000009 C0@0.30000000000000004")),
        ["--strict"],
        "a 0.2",
    ),
    "clang's headers": (
        json.dumps(
            [
                {"ph": p, "cat": "Source", "name": "Source", "ts": t}
                for p, t in zip("bebe", (2, 3, 1, 5))
            ]
        ),
        ["--strict"],
        "Source 3\nSource;Source 1",
    ),
    "a table of samples": (
        json.dumps(
            {
                "stackFrames": {"x": {"name": "b", "parent": "y"}, "y": {"name": "a"}},
                "samples": [{"sf": "x", "ts": 1, "weight": 2}, {"sf": "y", "ts": 2}],
            }
        ),
        [],
        "a 1\na;b 2",
    ),
}


@pytest.mark.parametrize(("text", "flags", "expected"), CASES.values(), ids=CASES)
def test_it_reads_right(flame, text, flags, expected):
    assert flame("--to", "folded", *flags, stdin=text) == expected + "\n"
    windows = "\ufeff" + text.replace("\n", "\r\n")
    assert flame("--to", "folded", *flags, stdin=windows) == expected + "\n"


def test_the_kernel_mark_changes_no_kind(flame):
    text = perf(
        ("1 cycles:", "ffffffff81000010 [unknown] ([unknown])", "7f10 now+0x1 ([vdso])", KERNEL)
    )

    def kinds(*flags):
        node, found = json.loads(flame("--to", "json", *flags, stdin=text)), []
        while node["children"]:
            (node,) = node["children"]
            found.append(node["frame"]["kind"])
        return found

    assert kinds("--kernel") == kinds() == ["process", "kernel", "native", "kernel"]
    assert (
        flame("--kernel", "--to", "folded", stdin=text) == "loom;sys_read_[k];now_[k];[unknown] 1\n"
    )


def test_what_a_trace_passes_over_is_counted(flame):
    chunk = {"data": {"cpuProfile": {"samples": [8, 8, 8]}, "timeDeltas": [1, 1, 1]}}
    trace = [
        {"ph": "P", "name": "ProfileChunk", "id": 3, "args": chunk},
        {"ph": "X", "name": "a", "ts": 0, "dur": 2},
        *({"ph": phase, "name": "b", "ts": 1} for phase in "iCbe"),
    ]
    done = flame.run("--to", "folded", stdin=json.dumps(trace))
    assert done.stdout == b"a 2\n"
    assert b"3 samples are left over" in done.stderr
    assert b"passed over: 4" in done.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (speedscope(events("O0@0 O1@1 C0@2 C1@3")), "not the last one opened"),
        ('{"samples":[{"sf":1}],"stackFrames":{"1":{"parent":2}}}', "not defined"),
        ('{"samples":[{"sf":1}],"stackFrames":{"1":{"parent":2},"2":{"parent":1}}}', "cycle"),
    ],
)
def test_what_cannot_be_so_is_refused(flame, text, words):
    done = flame.run(stdin=text)
    assert done.returncode == 1
    assert words in done.stderr.decode()
