"""libflame built as a part of another CMake project. Each test compiles it once, unoptimised."""

import json
import os
import re
import shutil

import pytest

CORE_SIZE_LIMIT = 1_925_000  # bytes of code and data, unoptimised: a tenth above its size in 1.2

USER = """
#include <libflame/flame.hpp>
#include <iostream>
#ifdef NATIVE
#include <libflame/native.hpp>
flame::symbolizer names;
#endif
// Draws standard input. The argument says whether to compress the result.
int main(int, char **argv)
{
    try {
        flame::read(std::cin).emit(std::cout, "svg", {{"gzip", argv[1]}});
    } catch (const flame::error &error) {
        std::cout << error.what();
    }
}
"""


@pytest.fixture
def checkout(root, tmp_path):
    """A copy without the tests and the examples, so that using either would fail."""
    copy = tmp_path / "libflame"
    for folder in ("include", "lib", "bindings/cpp", "pkgconfig"):
        shutil.copytree(root / folder, copy / folder)
    shutil.copy(root / "CMakeLists.txt", copy)
    return copy


@pytest.fixture
def build_parent(run, tmp_path):
    def build(commands, target):
        parent, out = tmp_path / "parent", tmp_path / "out"
        parent.mkdir()
        (parent / "user.cpp").write_text(USER)
        (parent / "own.c").write_text("int own;\n")
        (parent / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.18)
            project(parent C CXX)
            enable_testing()
            {commands}
            add_executable(user user.cpp own.c)
            target_link_libraries(user {target})
        """)
        run("cmake", "-S", parent, "-B", out, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        run("cmake", "--build", out, "--target", "user", "--parallel", os.cpu_count())
        assert_parent_is_untouched(run, out)
        return out

    return build


def assert_parent_is_untouched(run, out):
    entries = json.loads((out / "compile_commands.json").read_text())
    (command,) = (entry["command"] for entry in entries if entry["file"].endswith("parent/own.c"))
    flags = {word for word in command.split() if word[0] == "-" and not word.startswith("-I")}
    assert flags <= {"-o", "-c", *os.environ.get("CFLAGS", "").split()}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (out / "CMakeCache.txt").read_text()
    assert "Total Tests: 0" in run("ctest", "-N", cwd=out)
    run("cmake", "--install", out, "--prefix", out / "prefix")
    assert not (out / "prefix").exists()


def test_add_subdirectory(checkout, build_parent, run):
    commands = f"""
        add_subdirectory({checkout} libflame)
        set_source_files_properties(user.cpp PROPERTIES COMPILE_DEFINITIONS NATIVE)
    """
    out = build_parent(commands, "libflame::native_static")
    assert "<svg" in run(out / "user", "no", stdin="main;work 1\n")


def test_fetch_content_of_a_core_that_needs_only_libc(checkout, build_parent, run):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "A copy")
    commit = run(*git, "rev-parse", "HEAD").strip()
    commands = f"""
        set(FLAME_WITH_ZLIB OFF)
        set(FLAME_WITH_PCRE2 OFF)
        set(FLAME_WITH_XML OFF)
        set(FLAME_WITH_STORE OFF)
        set(FLAME_WITH_NATIVE OFF CACHE STRING "")
        include(FetchContent)
        FetchContent_Declare(libflame GIT_REPOSITORY {checkout.as_uri()} GIT_TAG {commit})
        FetchContent_MakeAvailable(libflame)
    """
    out = build_parent(commands, "libflame::flame")
    assert "<svg" in run(out / "user", "no", stdin="main;work 1\n")
    assert "FLAME_WITH_ZLIB" in run(out / "user", "yes", stdin="main;work 1\n")

    (core,) = out.rglob("libflamegraph.so")
    needed = re.findall(r"\(NEEDED\).*\[([a-z]+)", run("readelf", "-d", core))
    assert {"libc"} <= set(needed) <= {"libc", "libm", "libpthread", "ld"}
    assert int(run("size", core).splitlines()[1].split()[3]) < CORE_SIZE_LIMIT
