"""Recording Java, on the system's JDK and on those in build-jdks/."""

import os
import re
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import PROGRAMS, share, stacks

pytestmark = pytest.mark.usefixtures("can_sample")

SOURCES = PROGRAMS / "java"
OTHER_JDKS = sorted(Path(__file__).parents[2].glob("build-jdks/*/bin/java"))
every_jdk = pytest.mark.parametrize(
    "java", ["java", *OTHER_JDKS], ids=["system", *(each.parts[-3] for each in OTHER_JDKS)]
)
LIBRARY = ("-shared", "-fPIC", "-fno-optimize-sibling-calls")
CART = "com.shop.Cart"
CHECKOUT = f"{CART}.main;{CART}.checkout;"


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    if not shutil.which("javac"):
        pytest.skip("there is no JDK")
    folder = tmp_path_factory.mktemp("classes")
    sources = SOURCES.glob("*.java")
    subprocess.run(["javac", "--release", "8", "-nowarn", "-d", folder, *sources], check=True)
    return folder


@pytest.fixture(autouse=True)
def class_path(classes, monkeypatch):
    monkeypatch.setenv("CLASSPATH", str(classes))


@pytest.fixture(scope="session")
def library(program):
    return program("java/native.c", *LIBRARY)


def recorded(flame, *arguments, detail="function"):
    flame("record", "-o", "java.json", *arguments)
    return stacks(flame("java.json", "--to=folded", f"--granularity={detail}", "--group-by=thread"))


def having(found, part):
    return Counter({stack: weight for stack, weight in found.items() if part in stack})


def main_thread(found):
    """Threads of the JVM's own have other names. Its start is none of the program's time."""
    own = Counter({stack: weight for stack, weight in found.items() if stack.startswith("java;")})
    for start in ("create_vm", "JLI_Launch", "LoadMainClass", "_dl_"):
        own -= having(own, start)
    return own


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.kill()


def assert_split(found):
    own = main_thread(found)
    assert share(own, f"{CART}.main") > 0.9
    work = having(own, CHECKOUT)
    assert share(work, f"{CHECKOUT}{CART}.total;{CART}.mix") == pytest.approx(0.75, abs=0.07)
    assert share(work, f"{CHECKOUT}{CART}.tax;{CART}.mix") == pytest.approx(0.25, abs=0.07)


@every_jdk
def test_a_known_split_is_recovered_without_flags(flame, java):
    found = recorded(flame, "--", java, CART, 1000)
    assert_split(found)
    assert share(having(found, CHECKOUT), "start_thread;") > 0.99


@every_jdk
def test_a_running_jvm_is_attached_to(flame, java):
    with running(java, CART, "60000") as process:
        assert_split(recorded(flame, "--attach", process.pid, "--frequency=4000", "--duration=1s"))
        assert process.poll() is None


@every_jdk
@pytest.mark.parametrize("mode", ["-Xint", "-Xmixed"])
def test_frames_have_their_files_and_lines(flame, java, mode):
    lines = (SOURCES / "Cart.java").read_text().splitlines()
    expected = ""
    for name in ("main", "checkout", "total", "mix"):
        number = next(i for i, line in enumerate(lines, 1) if line.endswith(f"// {name}"))
        expected += rf"com\.shop\.Cart\.{name}[^;]*Cart\.java:{number}\b[^;]*;?"
    found = having(recorded(flame, "--", java, mode, CART, 500, detail="line"), "Cart.total")
    exact = sum(weight for stack, weight in found.items() if re.search(expected, stack))
    assert exact > 0.9 * found.total()


def test_interpreted_methods_are_told_apart(flame):
    assert_split(recorded(flame, "--", "java", "-Xint", CART, 1000))


def test_inlined_methods_can_be_left_out(flame):
    flags = ["-XX:CompileCommand=inline,*Cart::mix", "-XX:-TieredCompilation"]
    shown = recorded(flame, "--", "java", *flags, CART, 1000)
    hidden = recorded(flame, "--no-inline", "--", "java", *flags, CART, 1000)
    assert share(having(shown, CHECKOUT), "Cart.mix") > 0.9
    assert share(having(hidden, "Cart.main"), "Cart.mix") < 0.7


@every_jdk
def test_stacks_are_whole_in_prologues_adapters_and_stubs(flame, java):
    flags = ["-XX:CompileCommand=dontinline,Calls*::*", "-XX:CompileCommand=exclude,Calls::slow*"]
    found = recorded(flame, "--frequency=3000", "--", java, *flags, "Calls", 700)
    found = Counter({stack: found[stack] for stack in found if re.search(r"\bCalls", stack)})
    whole = 0
    for stack, weight in found.items():
        depths = "".join(re.findall(r"Calls[$\w]*\.[a-z]+(\d)", stack))
        is_rooted = "start_thread;" in stack and "Calls.main" in stack
        whole += weight * (is_rooted and "12345".startswith(depths))
    assert whole > 0.98 * found.total()
    assert share(found, "Calls.slow4;Calls.at5") > 0
    assert share(found, "Calls.copy4;[") > 0


@every_jdk
def test_one_stack_leads_from_java_to_c_and_back(flame, java, library):
    with running(java, "Native", library, "spin") as process:
        found = main_thread(recorded(flame, "--attach", process.pid, "--duration=1s"))
    assert share(found, "Native.main;Native.spin;Java_Native_spin;") > 0.95
    assert share(found, "Java_Native_spin;burn") > 0.1
    assert share(having(found, "Java_Native_spin;"), ";Native.calledBack") > 0.1


@every_jdk
def test_waiting_threads_have_their_methods(flame, java):
    with running(java, "Waits") as process:
        found = recorded(flame, "--attach", process.pid, "--off-cpu", "--duration=300ms")
    for name in ("sleeps", "parks", "waits"):
        assert share(having(found, f"{name};"), f"Waits$$Lambda.run;Waits.{name};") > 0.9
    assert share(main_thread(found), "Waits.main;Waits.reads;") > 0.9


@pytest.mark.parametrize("pointers", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_a_wait_in_c_has_its_java_callers(flame, program, pointers):
    library = program("java/native.c", *LIBRARY, pointers)
    with running("java", "Native", library, "nap") as process:
        found = recorded(flame, "--attach", process.pid, "--off-cpu", "--duration=300ms")
    assert share(main_thread(found), "Native.main;Native.nap;Java_Native_nap;syscall") > 0.9


@every_jdk
def test_unloaded_code_and_its_successor_keep_their_own_names(flame, java, classes):
    found = recorded(flame, "--", java, "Reload", classes)
    pairs = set(re.findall(r"Reload\.(even|odd);Reload\.run;Plugin(\d)", "\n".join(found)))
    assert {caller for caller, _ in pairs} == {"even", "odd"}
    assert all(caller == ("even", "odd")[int(number) % 2] for caller, number in pairs), pairs


@every_jdk
def test_ptrace_gives_the_same_split(flame, java):
    assert_split(recorded(flame, "--method=ptrace", "--frequency=3000", "--", java, CART, 1000))


def test_a_planted_slowdown_is_named_where_perf_is_refused(flame, program):
    def compare(before, after):
        commands = [f"java com.shop.Shop {rounds}" for rounds in (before, after)]
        diff = [program("without_perf.c"), flame.path, "diff", "--record", "--frequency=1500"]
        return subprocess.run([*diff, *commands], capture_output=True, text=True, check=False)

    slower = compare(1000, 6000)
    assert slower.returncode == 3, slower.stderr
    assert "regression: com.shop.Shop.discount grew" in slower.stderr
    same = compare(1000, 1000)
    assert same.returncode == 0, same.stdout


def test_a_jvm_that_another_started_is_read_by_itself(flame):
    assert_split(having(recorded(flame, "--", "java", "Parent", "java", CART, 1000), "shop.Cart"))


def test_garbage_in_the_jvm_ends_nothing_and_loses_no_sample(flame, library):
    found = having(recorded(flame, "--", "java", "Native", library, "scribble"), "scribbler;")
    assert share(found, "Java_Native_scribble") > 0.8
    assert share(found, "Native.descend") > 0


def test_another_kind_of_jvm_gets_a_note(flame, program, tmp_path):
    shutil.copy(program("java/other_jvm.c", "-shared", "-fPIC"), tmp_path / "libjvm.so")
    command = ["env", f"LD_PRELOAD={tmp_path}/libjvm.so", "true"]
    done = flame.run("record", "--to=folded", "--", *command)
    assert done.stderr.count(b"a JVM is not a HotSpot whose layout is known") == 1
    assert b";interpret;" in done.stdout


def test_the_jvm_gets_no_flags(flame):
    variables = {name: value for name, value in os.environ.items() if "JAVA_" not in name}
    assert "JAVA_" not in flame("record", "-o", "env.json", "--", "env", env=variables)
