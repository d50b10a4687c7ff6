"""perf.data of kinds that take other processors, kernels or luck to record."""

import gzip
import os
import re
import struct
import subprocess

import pytest
from recording import (
    BRANCHES,
    CODE,
    DEFERRED,
    KERNEL,
    RAW,
    READ,
    REGISTERS,
    STACK,
    USER,
    USUAL,
    Recording,
    record,
    words,
)

ADDRESSES = ("--addrs", "--to", "folded")


def recording(name="cycles", **settings):
    made = Recording()
    made.event(name, **settings)
    made.comm("app")
    made.mmap("/absent/app")
    return made


def at(*offsets):
    return ";".join(f"[app <{offset:x}>]" for offset in offsets)


@pytest.mark.parametrize("form", ["as_pipe", "as_file"])
def test_records_take_effect_in_the_order_of_time(flame, form):
    made = recording()
    made.sample([USER, CODE + 1], time=30, pid=8)
    made.sample([USER, CODE + 1], time=50, pid=8, period=2)
    made.sample([USER, CODE + 1], time=60, period=4)
    made.records.append(record(68, b""))
    made.fork(8, time=20)
    made.comm("tool", time=40, pid=8)
    made.mmap("/absent/tool", time=41, pid=8)
    data = getattr(made, form)()
    for saved in (data, gzip.compress(data)):
        assert flame("--pid", "--to", "folded", stdin=saved).splitlines() == [
            "app-7;[app] 4",
            "app-8;[app] 1",
            "tool-8;[tool] 2",
        ]


@pytest.mark.parametrize("processors", [2, 40])
def test_a_long_round_of_copied_stacks_is_put_in_order(flame, tmp_path, processors):
    """Megabytes of them, so that most are read a second time."""
    x86_registers, count = 0xFF01C0, 2000
    made = recording(fields=USUAL | REGISTERS | STACK, registers=x86_registers)
    copy = words(0, 4096) + bytes(4096) + words(0)
    for processor in range(processors):
        for turn in range(processor, count, processors):
            made.sample([USER, CODE + turn], time=10 + 2 * turn, period=turn + 1, rest=copy)
            if turn == count // 2 - 1:
                made.comm("renamed", time=11 + 2 * turn)
    (tmp_path / "perf.data").write_bytes(made.as_file())
    assert flame("perf.data", "--flamechart", *ADDRESSES).splitlines() == [
        f"{'app' if turn < count // 2 else 'renamed'};{at(turn)} {turn + 1}"
        for turn in range(count)
    ]


def test_halves_of_a_hybrid_event_add_up_and_other_events_are_metrics(flame):
    made = recording("cpu_atom/cycles/")
    for period, name in enumerate(("cpu_core/cycles/", "faults", "cycles:k"), start=2):
        made.sample([USER, CODE], time=period, period=period, event=made.event(name))
    made.sample([USER, CODE], time=1, period=10)
    for flags, total in [
        ([], 12),
        (["--metric", "samples"], 2),
        (["--metric", "faults"], 3),
        (["--metric", "cycles:k"], 4),
        (["--event-filter", "faults"], 3),
    ]:
        assert flame(*flags, "--to", "folded", stdin=made.as_pipe()) == f"app;[app] {total}\n"
    assert (
        b"it has cpu_atom/cycles/, " in flame.run("--event-filter=x", stdin=made.as_pipe()).stderr
    )


def test_a_leader_s_sample_weighs_each_counter_of_its_group(flame):
    made = recording(fields=USUAL | READ, read_format=4 | 8)
    made.event("instructions", fields=USUAL | READ, read_format=4 | 8)
    made.sample([USER, CODE + 1], time=1, counts=words(2, 100, 1, 30, 2))
    made.sample([USER, CODE + 2], time=2, counts=words(2, 250, 1, 70, 2))
    assert flame(*ADDRESSES, stdin=made.as_pipe()) == f"app;{at(1)} 100\napp;{at(2)} 150\n"
    assert flame(*ADDRESSES, "--metric=instructions", stdin=made.as_pipe()).endswith("] 40\n")


def test_the_processor_s_record_of_calls_is_the_stack(flame):
    made = recording(fields=USUAL | BRANCHES, branches=1 << 11)
    calls = words(2, CODE + 0x20, CODE + 0x30, 0, CODE + 0x10, CODE + 0x18, 0)
    made.sample([USER, CODE + 0x33, 0xBAD], time=1, rest=calls)
    assert flame(*ADDRESSES, stdin=made.as_pipe()) == f"app;{at(0x10, 0x20, 0x33)} 1\n"


def test_a_deferred_chain_completes_the_samples_that_wait_for_it(flame):
    made = recording()
    for time in (1, 2):
        made.sample([KERNEL, 0xFFFF << 48, DEFERRED, 99], time=time)
    made.add(22, words(99, 2, CODE + 2, CODE + 1), time=3)
    made.sample([KERNEL, 0xFFFF << 48, DEFERRED, 100], time=4)
    assert flame("--to", "folded", stdin=made.as_pipe()) == (
        "app;[app];[app];[unknown] 2\napp;[unknown] 1\n"
    )


def test_a_deferred_chain_goes_only_to_the_samples_with_its_cookie(flame):
    made = recording()
    made.sample([KERNEL, 0xFFFF << 48, DEFERRED, 98], time=1)
    made.sample([KERNEL, 0xFFFF << 48, DEFERRED, 99], time=2)
    made.add(22, words(99, 1, CODE + 1), time=3)
    assert flame("--to", "folded", stdin=made.as_pipe()) == (
        "app;[app];[unknown] 1\napp;[unknown] 1\n"
    )


@pytest.mark.parametrize("ids", [(7, 8), (8, 7)])
def test_an_off_cpu_sample_is_of_the_thread_in_its_raw_data(flame, ids):
    made = recording("offcpu-time", fields=USUAL | RAW)
    made.add(3, struct.pack("ii", 7, 8) + b"napper\0\0", time=1, tid=8)
    raw = struct.pack("ii", *ids) + words(700, 2, USER, CODE + 1, 0) + bytes(4)
    made.sample([], time=2, pid=99, rest=struct.pack("I", len(raw)) + raw)
    assert flame("--to", "folded", stdin=made.as_pipe()) == "napper;[app] 700\n"


def test_throttling_is_a_warning(flame):
    made = recording()
    made.sample([USER, CODE], time=10**6)
    for kind, time in ((5, 2 * 10**6), (6, 902 * 10**6)):
        made.add(kind, words(time, 1, 1), time=time)
    done = flame.run("--strict", "--no-files", "--to", "folded", stdin=made.as_pipe())
    assert done.returncode == 1
    assert b"throttled sampling for 900 ms" in done.stderr


def test_a_thread_does_not_wait_after_its_end(flame):
    made = recording("cpu-clock", flags=1 << 26)
    made.sample([USER, CODE], time=10)
    made.add(14, b"", time=20, misc=1 << 13)
    made.add(14, b"", time=25, misc=0)
    made.add(4, struct.pack("iiiiQ", 7, 1, 7, 1, 30), time=30)
    made.add(14, b"", time=31, misc=1 << 13)
    made.sample([USER, CODE], time=1000, pid=9)
    assert flame("--metric=off-cpu", "--to=folded", stdin=made.as_pipe()) == "app;[off-cpu] 5\n"


@pytest.mark.parametrize(("flags", "total"), [(0, 2), (1 << 10, 1300)])
def test_a_tracepoint_that_is_sampled_by_frequency_weighs_its_periods(flame, flags, total):
    made = recording("syscalls:sys_enter_read", flags=flags, kind=2)
    made.sample([USER, CODE], time=1, period=300)
    made.sample([USER, CODE], time=2, period=1000)
    assert flame("--to=folded", stdin=made.as_pipe()) == f"app;[app] {total}\n"


def test_lost_samples_are_told_of_but_weigh_nothing(flame):
    made = recording()
    made.sample([USER, CODE], time=1)
    made.add(2, words(1, 17), time=2)
    done = flame.run("--strict", "--no-files", "--to", "folded", stdin=made.as_pipe())
    assert (done.returncode, done.stdout) == (0, b"app;[app] 1\n")
    assert b"no room for 17 samples" in done.stderr


def test_a_recording_that_was_cut_or_never_finished_gives_what_it_has(flame):
    made = recording()
    for time in range(1, 11):
        made.sample([USER, CODE], time=time)
    whole = made.as_file()
    unfinished = whole[:48] + words(0) + whole[56:]
    for data, total in [(whole[:-5], 9), (made.as_pipe()[:-5], 9), (unfinished + bytes(64), 10)]:
        done = flame.run("--to", "folded", stdin=data)
        assert (done.returncode, done.stdout) == (0, f"app;[app] {total}\n".encode())
        assert b"cut short" in done.stderr


@pytest.mark.parametrize(
    "bad", [struct.pack("IHH", 9, 2, 3), record(9, words(1, 0, 7, 5, 1, 2**61))]
)
def test_damage_is_an_error_with_its_offset(flame, tmp_path, bad):
    made = recording()
    made.sample([USER, CODE], time=1)
    offset = len(made.as_file())
    made.records.append(bad)
    (tmp_path / "bad.data").write_bytes(made.as_file())
    done = flame.run("bad.data")
    assert (done.returncode, done.stdout) == (1, b"")
    assert f"bad.data: byte {offset + 1}: the recording is damaged".encode() in done.stderr


def test_what_cannot_be_decoded_goes_to_perf(flame):
    traced = recording()
    traced.records.append(record(70, words(1)))
    foreign = recording(fields=USUAL | REGISTERS | STACK, registers=0xFFFF)
    for data, reason in [
        (traced.as_pipe(), b"Intel PT"),
        (foreign.as_file(), b"x86-64 and aarch64"),
        (b"2ELIFREP" + bytes(200), b"byte order"),
    ]:
        said = flame.run(stdin=data, env={"PATH": "/absent"}).stderr
        assert reason in said
        assert b"install perf" in said


def test_only_regular_files_are_opened(flame, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    made = recording()
    for index, path in enumerate((tmp_path / "fifo", "/dev/null", tmp_path), start=1):
        made.mmap(path, start=CODE * 2 * index)
        made.sample([USER, CODE * 2 * index], time=index)
    assert len(flame("--to", "folded", stdin=made.as_pipe()).splitlines()) == 3


def test_a_file_is_used_only_if_it_is_the_recorded_build(flame, program, tmp_path):
    path = program("split.c", "-Wl,--build-id=0x" + "ab" * 20)
    offset = re.search(r"(\w+) t heavy", subprocess.check_output(["nm", path], text=True))[1]

    def read(recorded_path, build_id, *flags):
        made = recording()
        made.mmap(recorded_path, build_id=build_id)
        made.sample([USER, CODE + int(offset, 16)], time=1)
        return flame.run("--to", "folded", *flags, stdin=made.as_pipe())

    assert read(path, b"\xab" * 20).stdout == b"app;heavy 1\n"
    assert read(path, b"\xab" * 20, "--no-files").stdout == b"app;[split] 1\n"
    assert read("/split", b"\xab" * 20, "--symfs", path.parent).stdout == b"app;heavy 1\n"
    other = read(path, b"\xcd" * 20)
    assert other.stdout == b"app;[split] 1\n"
    assert b"split (another build, 100% of samples)" in other.stderr
    assert b"--symfs" in other.stderr


def test_the_kernel_s_symbols_follow_it_to_another_address(flame, tmp_path):
    base = 0xFFFFFFFF81000000
    made = recording()
    body = struct.pack("iiQQQ", -1, 0, base, 0x1000, base) + b"[kernel.kallsyms]_text\0\0"
    made.add(1, body, time=0, misc=1)
    made.sample([KERNEL, base + 0x110, base + 0x20], time=1)
    (tmp_path / "symbols").write_text(
        "ffffffff90000000 T _text\nffffffff90000010 T do_read\n"
        "ffffffff90000020 t __pfx_copy_page\nffffffff90000100 t copy_page\t[module]\n"
    )
    folded = flame("--kallsyms=symbols", "--kernel", "--to", "folded", stdin=made.as_pipe())
    assert folded == "app;do_read_[k];copy_page_[k] 1\n"


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN4shop6LedgerIiE3addERKil", "shop::Ledger<int>::add"),
        ("libshop.so`_ZN4shop6settleEl@plt", "libshop.so`shop::settle@plt"),
        ("_ZN5words8scramble17h0123456789abcdefE", "words::scramble"),
        ("_RNvCs1234_5words8scramble", "words::scramble"),
        ("_Zebra", "_Zebra"),
        ("_ZN4kiln13gr$uf6$$udf$e17h0123456789abcdefE", "kiln::größe"),
        ("_ZN4kiln19$u7aaf$$LT$a..b$GT$17h0123456789abcdefE", "kiln::窯<a::b>"),
        ("_D4oven4Tray4bakeMFmZv", "oven.Tray.bake"),
        ("_DYNAMIC", "_DYNAMIC"),
        ("camlKiln__bake$27_87", "Kiln.bake'_87"),
        ("caml_alloc", "caml_alloc"),
    ],
)
def test_demangling(flame, symbol, name):
    assert flame("--demangle", "--to", "folded", stdin=f"main;{symbol} 1\n") == f"main;{name} 1\n"
