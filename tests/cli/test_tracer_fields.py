"""What tracers print beside their frames, which must not become frames."""

import json

import pytest


def test_libbpf_frames_without_an_index(flame):
    lines = [
        "0xffffffff81a02c10 clear_page_erms+0x7",
        "0x000055aa00401320 glaze(int)+0x10 (/opt/kiln/kiln+0x1320)",
        "0x00007f0000001000 (/lib/libc.so.6+0x1000)",
        "0x00007f0000002000",
        "-                kiln (512)",
        "    5",
    ]
    text = "".join(f"    {line}\n" for line in lines)
    folded = "kiln;[unknown];[unknown];glaze;clear_page_erms 5\n"
    assert flame("--strict", "--to=folded", stdin=text) == folded


@pytest.mark.parametrize(
    ("key", "folded"),
    [
        ("{ .stack = STACK, .comm = app }", "app;main;leaf"),
        ("{ .comm = app, .pid = 7, .stack = STACK }", "app;7;main;leaf"),
        ("{ .who = { .comm = app }, .at = (STACK, 3) }", "app;3;main;leaf"),
        ("{ .kernel = , .user = STACK, .comm = app }", "app;main;leaf"),
        ("{ .stack = , .comm = app }", "app"),
    ],
)
def test_bpftrace_records(flame, key, folded):
    text = "@[" + key.replace("STACK", "\n        leaf+4\n        main+9\n") + "]: 5\n"
    assert flame("--strict", "--label=comm=app", "--to=folded", stdin=text) == folded + " 5\n"


HEADER = "app 12404 [001]  1537.664173:   1000 cpu-clock:u: "


@pytest.mark.parametrize(
    "fields", [f"{0:16x}", f"{0x1A2B3C000:16x} 4K", f"{0:16x} N/A 2M", " 4K", " N/A 1G"]
)
@pytest.mark.parametrize("module", [" (/usr/bin/app)", ""])
def test_perf_s_physical_address_and_page_sizes(flame, fields, module):
    chain = f"{HEADER}\n\t{0x292D:16x} hot{module}\n\t{0x40B9:16x} main{module}\n{fields}\n"
    assert flame("--strict", "--to=folded", stdin=chain * 2) == "app;main;hot 2000\n"
    flat = f"{HEADER} {0x292D:16x} hot{module}{fields}\n"
    assert flame("--strict", "--to=folded", stdin=flat * 2) == "app;hot 2000\n"


def test_only_llvm_s_own_totals_are_left_out_of_a_trace(flame):
    span = {"ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur": 90}
    events = [
        {**span, "name": "Total price"},
        {**span, "name": "Total Frontend", "tid": 2, "args": {"count": 1, "avg ms": 0}},
    ]
    assert flame("--strict", "--to=folded", stdin=json.dumps(events)) == "Total price 90\n"
