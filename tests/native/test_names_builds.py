"""Names, inlined calls and lines for the ways in which programs are built and shipped."""

import json
import os
import platform
import re
import shutil
import subprocess

import pytest
from conftest import PROGRAMS, installed, share
from naming import WHOLE, folded, hot_line, record, shell

pytestmark = pytest.mark.usefixtures("can_sample")

SPLIT_OFF = "objcopy --only-keep-debug app app.debug; strip app"
TWINS = "cc -O2 -g $OVEN -o app; cp app twin"
BUILDS = {
    "split": "cc -O2 -g -gsplit-dwarf $OVEN -o app",
    "split, version 4": "cc -O2 -gdwarf-4 -gsplit-dwarf $OVEN -o app",
    "split by clang": "clang -O2 -g -gsplit-dwarf -c $OVEN; clang oven.o -o app",
    "split and moved": "mkdir b; (cd b; cc -O2 -g -gsplit-dwarf $OVEN -o app); mv b/* .; rmdir b",
    "compressed": "cc -O2 -g -gz $OVEN -o app",
    "optimized at the link": "cc -O2 -g -flto -fno-ipa-cp $OVEN -o app",
    "zstd": "cc -O2 -g -Wl,--compress-debug-sections=zstd $OVEN -o app",
    "dwz": f"{TWINS}; dwz -m $PWD/common app twin",
    "dwz 5": f"{TWINS}; dwz -5 -m $PWD/common app twin",
    "dwz, relative to the debug file": f"""{TWINS}; mkdir -p .debug/shared
        dwz -m .debug/shared/common -M shared/common app twin; {SPLIT_OFF}
        objcopy --add-gnu-debuglink=app.debug app; mv app.debug .debug""",
    "two code segments": """cc -O2 -g -fuse-ld=lld -Wl,--section-start=.far=0x800000 $OVEN -o app \
        '-DPLACED=__attribute__((section(".far")))'""",
}
# Past this size a file is read page by page.
PAD = "head -c 1000000 /dev/zero >> app"
GARBLE_INFO = """at=$(objdump -h app | awk '$2 == ".debug_info" { print $6 }')
    printf garbled | dd of=app bs=1 seek=$((0x$at + 24)) conv=notrunc status=none"""


@pytest.mark.parametrize("how", BUILDS)
def test_inlined_calls_and_lines(flame, how):
    shell(f"{BUILDS[how]}; {PAD}")
    flame("record", "--", "./app")
    assert share(folded(flame, "flame.html")[0], WHOLE) > 0.9
    by_line, _ = folded(flame, "flame.html", "--granularity=line")
    assert share(by_line, f";knead (oven.c:{hot_line('oven.c')})") > 0.9


def elfutils_version():
    return int(subprocess.check_output(["pkg-config", "--modversion", "libdw"]).split(b".")[1])


@pytest.mark.parametrize(
    ("script", "since", "cause"),
    [
        ("cc -O2 -gdwarf-4 -gsplit-dwarf $OVEN -o app; dwp -e app; rm *.dwo", 191, ".dwp files"),
        (f"{BUILDS['zstd']}; {GARBLE_INFO}", None, "a compressed section is damaged"),
        (f"{BUILDS['split']}; rm *.dwo", None, "no .dwo file"),
        (f"{BUILDS['split']}; for f in *.dwo; do rm $f; mkfifo $f; done", None, "no .dwo file"),
        (f"{BUILDS['dwz']}; rm common", None, "supplement from dwz"),
    ],
)
def test_what_cannot_be_read_has_its_cause_named(flame, script, since, cause):
    shell(script)
    found, notes = record(flame, "--", "./app")
    if since and elfutils_version() >= since:
        assert share(found, WHOLE) > 0.9
    else:
        assert share(found, "main;shift;bake") > 0.9
        assert cause in notes


def test_mini_debug_info_adds_to_the_exported_names(flame):
    shell("""cc -O2 -Wl,--export-dynamic-symbol=shift $OVEN -o app
        objcopy --only-keep-debug app full; objcopy -S -K main -K bake full mini; rm full
        xz mini; strip app; objcopy --add-section .gnu_debugdata=mini.xz app""")
    assert share(record(flame, "--", "./app")[0], "main;shift;bake") > 0.9


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold", "lld -no-pie", "bfd -static"])
def test_a_debug_file_alone_names_the_functions_that_ran(flame, perf_record, linker):
    shell(f"cc -O2 -g -Wl,--build-id=sha1 -fuse-ld={linker} $OVEN -o app")
    path = perf_record("-N", "./app", "150", "50", event="cpu-clock:u")
    whole, _ = folded(flame, path)
    shell(f"{SPLIT_OFF}; mkdir -p store/deep; mv app.debug store/deep/anything; rm app")
    found, _ = folded(flame, path, "--debug-dir=store")
    assert share(found, ";bake") > 0.6
    assert [found["app;bake"], found["app;cool"]] == [whole["app;bake"], whole["app;cool"]]


@pytest.mark.parametrize("flags", ["", "-static"])
def test_stripped_functions_are_apart_and_can_be_named_later(flame, flags):
    shell(f"cc -O2 -g -Wl,--build-id {flags} $OVEN -o app; {SPLIT_OFF}; mkdir store")
    symbols = subprocess.check_output(["nm", "app.debug"], text=True)
    start = {name: int(at, 16) for at, name in re.findall(r"(\w+) T (\w+)", symbols)}
    notes = flame.run(
        "record", "--also=p.pb.gz", "-o", "p.html", "--", "./app", "300", "100"
    ).stderr
    assert b"--debuginfod" in notes
    shutil.copy("app", "store/the-stripped-one")
    os.rename("app.debug", "store/whatever")
    for stored in ("p.html", "p.pb.gz"):
        found, _ = folded(flame, stored)
        assert share(found, f"[app+{start['bake']:#x}]") == pytest.approx(0.75, abs=0.08)
        assert share(found, f"[app+{start['cool']:#x}]") == pytest.approx(0.25, abs=0.08)
        named, _ = folded(flame, stored, "--symbolize", "--debug-dir=store")
        assert share(named, WHOLE) == pytest.approx(0.75, abs=0.08)


def test_perf_data_keeps_the_names_of_perf(flame, perf_record):
    shell("cc -O2 -s $OVEN -o app")
    path = perf_record("-N", "./app")
    assert share(folded(flame, path)[0], "app;[app]") > 0.9
    assert "build_id" not in json.dumps(json.loads(flame(path, "--to=json"))).replace("-", "_")


def test_the_note_gives_the_share_of_unnamed_code_itself(flame, program):
    found, notes = record(flame, "--", program("printer.c", "-s"))
    own = sum(n for stack, n in found.items() if re.search(r";\[printer[^;]*$", stack))
    said = re.search(r"printer \(stripped, (?:(\d+)%|callers)", notes)
    assert share(found, ";[printer+0x") > 0.9
    assert int(said[1] or 0) == pytest.approx(100 * own / found.total(), abs=1)


@pytest.mark.parametrize("flags", [(), ("--no-inline",)])
def test_of_aliases_the_programmer_s_name_is_shown(flame, program, flags):
    found, _ = record(flame, *flags, "--", program("printer.c"))
    called = {stack.split(";main;")[1].split(";")[0] for stack in found if ";main;" in stack}
    assert called >= {"snprintf", "malloc", "free"}
    assert not any("__GI_" in stack or "@@" in stack for stack in found)


def test_inlined_functions_of_internal_linkage_keep_their_scope(flame, program):
    found, _ = record(flame, "--", program("scopes.cpp", "-g"))
    assert {
        stack.split(";kitchen::cook;")[1].split(";")[0] for stack in found if ";spin" in stack
    } == {
        "oven::warm",
        "(anonymous namespace)::Fridge::warm",
        "kitchen::cook::{lambda#1}::operator()",
        "kitchen::cook::{lambda#2}::operator()",
    }


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-ldflags=-s -w", "-buildmode=pie"]])
def test_go_has_whole_stacks_however_it_is_linked(flame, build, flags):
    variables = {"GOCACHE": build / "go-cache", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    command = [installed("go"), "build", *flags, "-o", "app", PROGRAMS / "ledger.go"]
    subprocess.run(command, check=True, env=variables | os.environ)
    notes = flame.run("record", "--", "./app").stderr
    found, _ = folded(flame, "flame.html")
    for calls in ("main.stamp;time.Now", "main.trace;runtime.Callers", "main.total;main.mix"):
        below_main = share(found, f"runtime.goexit;runtime.main;main.main;{calls}")
        assert below_main == pytest.approx(1 / 3, abs=0.08)
    by_line, _ = folded(flame, "flame.html", "--granularity=line")
    assert share(by_line, f"main.mix (ledger.go:{hot_line('ledger.go')})") > 0.25
    assert b"unwinding stops" not in notes


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this is no x86-64 machine")
@pytest.mark.parametrize("flags", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_a_32_bit_program_has_its_callers(flame, flags):
    shell(f"cc -m32 -O2 -g {flags} $OVEN -o app")
    found, _ = record(flame, "--", "./app")
    assert share(found, WHOLE) > 0.9
    assert share(found, "app;_start;") > 0.9


def test_frame_pointers_lead_out_of_a_frame_that_is_larger_than_the_copy(flame):
    shell("cc -O2 -g -fno-omit-frame-pointer -DFRAME_BYTES=100000 $OVEN -o app")
    found, notes = record(flame, "--", "./app")
    assert share(found, WHOLE) > 0.9
    assert "build with frame pointers" not in notes


@pytest.mark.parametrize(
    ("pointers", "copied", "remedy"),
    [
        ("omit", "8K", "give --stack-bytes 60K, or build with frame pointers"),
        ("omit", "60K", "build with frame pointers"),
        ("no-omit", "60K", "raise kernel.perf_event_max_stack"),
    ],
)
def test_advice_on_cut_stacks_names_only_what_is_lacking(flame, program, pointers, copied, remedy):
    deep = [program("split.c", f"-f{pointers}-frame-pointer"), "100", "deep", "5000"]
    _, notes = record(flame, f"--stack-bytes={copied}", "--", *deep)
    assert f"too little of them; {remedy}\n" in notes


def test_code_that_cannot_be_unwound_is_named(flame):
    shell("cc -O2 -fno-asynchronous-unwind-tables -fomit-frame-pointer $OVEN -o app")
    assert "in app, which has neither call-frame information" in record(flame, "--", "./app")[1]
