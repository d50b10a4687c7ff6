"""Names come from the file that is mapped, whatever happens to its path or its bytes."""

import os
import resource
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import share, stacks
from naming import WHOLE, record, shell, unprivileged
from recording import CODE, USER, Recording

pytestmark = pytest.mark.usefixtures("can_sample")
LIBRARY = ("oven.c", "-g", "-shared", "-fPIC")
BUILD_IDS = ["-Wl,--build-id", "-Wl,--build-id=none"]


def two_builds(program, build_id):
    return [program("oven.c", "-g", build_id, f"-DBAKE={name}") for name in ("bake", "burn")]


def is_sampling(pid):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # it has been closed since
            if "perf_event" in os.readlink(link):
                return True
    return False


def attach(user, flame, command, before=lambda: None, during=lambda: None):
    """Records a program that prints a line, and awaits one before it works."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*user, *command], **pipes) as program:
        program.stdout.readline()
        before()
        words = [*user, flame, "record", f"--attach={program.pid}", "--to=folded"]
        with subprocess.Popen(words, **pipes) as recorder:
            try:
                while recorder.poll() is None and not is_sampling(recorder.pid):
                    time.sleep(0.01)
                time.sleep(0.2)
                during()
            finally:  # the recorder ends only with the program
                program.communicate("\n")
            return stacks(recorder.communicate()[0])


@pytest.mark.parametrize("build_id", BUILD_IDS)
@pytest.mark.parametrize("when", ["before", "during"])
@pytest.mark.parametrize("is_root", [True, False])
def test_a_deploy_leaves_the_running_build_its_names(build, program, is_root, when, build_id):
    with unprivileged(build) as (folder, user, flame):
        app = shutil.copy(program("oven.c", "-g", build_id), folder / "app")
        new = shutil.copy(program("oven.c", "-g", build_id, "-DBAKE=burn"), folder / "new")
        deploy = {when: lambda: os.rename(new, app)}
        found = attach([] if is_root else user, flame, [app, "400", "0", "wait"], **deploy)
    assert share(found, WHOLE) > 0.9


@pytest.mark.parametrize("build_id", BUILD_IDS)
@pytest.mark.parametrize("how", ["unlinked", "memfd", "remapped"])
def test_a_library_keeps_its_names_without_its_path(flame, program, how, build_id):
    shutil.copy(program(*LIBRARY, build_id), "oven.so")
    found, _ = record(flame, "--", program("loader.c"), how, "./oven.so")
    assert share(found, "main;") > 0.9
    assert share(found, ";shift;tray;bake;knead") > 0.9


def test_so_it_does_if_its_process_ends_while_other_symbols_are_read(flame, program):
    shutil.copy(program(*LIBRARY), "oven.so")
    slow = {"LD_PRELOAD": program("slow_disk.c", "-shared", "-fPIC")}
    script = f"{program('oven.c')} 300; {program('loader.c')} unlinked ./oven.so"
    found, _ = record(flame, "--", "sh", "-c", script, env=os.environ | slow)
    assert share(found, ";shift;tray;bake;knead") == pytest.approx(4 / 7, abs=0.1)


@pytest.mark.parametrize(
    ("how", "calls"),
    [
        ("unlinked", "shift;bake"),  # only memory is left to a mere user, and it has no DWARF
        ("memfd", "shift;tray;bake;knead"),
        ("remapped", "shift;tray;bake;knead"),
        ("orphaned", "shift;tray;bake;knead"),
    ],
)
def test_so_it_does_for_a_mere_user_who_attaches_later(build, program, how, calls):
    with unprivileged(build) as (folder, user, flame):
        loader = shutil.copy(program("loader.c"), folder)
        library = shutil.copy(program(*LIBRARY), folder / "oven.so")
        found = attach(user, flame, [loader, how, library, "wait"])
    assert share(found, f";{calls}") > 0.9


@pytest.mark.parametrize("build_id", BUILD_IDS)
def test_builds_that_are_copied_over_each_other_keep_their_own_names(flame, program, build_id):
    first, second = two_builds(program, build_id)
    script = f"cp {first} app; ./app 300; cp {second} app; ./app 100; sleep 0.3"
    found, _ = record(flame, "--", "sh", "-c", script)
    assert share(found, ";bake") == pytest.approx(0.75, abs=0.1)
    assert share(found, ";burn") == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize("build_id", BUILD_IDS)
def test_a_build_that_is_gone_before_it_is_read_gets_no_other_s_names(flame, program, build_id):
    first, second = two_builds(program, build_id)
    script = f"cp {first} app; kill -STOP $PPID; ./app 30; cp {second} app; kill -CONT $PPID"
    found, notes = record(flame, "--", "sh", "-c", script)
    assert share(found, "[app]") > 0.5
    assert share(found, "burn") == 0
    assert "app (replaced or deleted" in notes


@pytest.mark.parametrize("flags", ["", "-gsplit-dwarf"])
def test_truncating_what_was_sampled_loses_nothing(flame, flags):
    shell(f"cc -O2 -g {flags} $OVEN -o app; head -c 1000000 /dev/zero >> app; cp app copy")
    script = "./app 300; for f in app *.dwo; do : > $f; done; cp copy app; ./app 0 100; sleep 0.3"
    found, _ = record(flame, "--", "sh", "-c", script)
    assert share(found, WHOLE) == pytest.approx(0.75, abs=0.1)
    assert share(found, "main;cool") == pytest.approx(0.25, abs=0.1)


def test_many_large_modules_need_few_descriptors(flame, tmp_path):
    shell("cc -O2 -g $OVEN -o app; truncate -s 1M app")
    symbols = subprocess.check_output(["nm", "app"], text=True).split()
    made = Recording()
    made.event("cycles")
    made.comm("app")
    for index in range(1, 301):
        os.link("app", f"app{index}")
        made.mmap(tmp_path / f"app{index}", start=CODE * index)
        made.sample([USER, CODE * index + int(symbols[symbols.index("bake") - 2], 16)], time=index)
    (tmp_path / "many.data").write_bytes(made.as_file())
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))  # noqa: E731
    command = [flame.path, "many.data", "--granularity=line", "--to=folded"]
    found = stacks(subprocess.check_output(command, preexec_fn=limit, text=True))
    assert share(found, ";bake (oven.c:") * found.total() == 300
