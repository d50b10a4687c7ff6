"""What `cmake --install` and `cpack` give to someone who links the library."""

import re
import shutil

import pytest

STRICT = ["-pedantic-errors", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
MINIMAL_STACKS = "main;parse 30\nmain;render;blit 70\n"


@pytest.fixture
def needed(run):
    return lambda binary: re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", binary))


@pytest.fixture
def sources(root, programs, tmp_path):
    shutil.copy(root / "docs" / "examples" / "minimal.c", tmp_path)
    shutil.copy(programs / "redraw.c", tmp_path)
    shutil.copy(programs / "count.c", tmp_path)
    return tmp_path


@pytest.fixture
def assert_counted(flame, run, data):
    recording = data / "perf-data" / "compressed.data"
    expected = flame(recording, "--metric=samples", "--hide=", "--to=folded")

    def check(*command):
        assert run(*command, recording) == expected

    return check


def assert_redrawn(run, folder):
    (folder / "graph.svg").write_text(run(folder / "minimal"))
    assert run(folder / "redraw", folder / "graph.svg") == MINIMAL_STACKS


def test_pkg_config_links_the_shared_libraries(installed, sources, run, needed):
    installed.compile(sources / "minimal.c", sources / "minimal")
    installed.compile(sources / "redraw.c", sources / "redraw", packages=["libflame-xml"])
    assert "libflamegraph.so.1" in needed(sources / "minimal")
    assert_redrawn(run, sources)


def test_pkg_config_links_the_static_libraries(installed, sources, run, needed):
    flags = installed.flags("--static", "--cflags", "--libs", "libflame")
    run("cc", "-static", sources / "minimal.c", "-o", sources / "minimal", *flags)
    assert needed(sources / "minimal") == []

    # Only ours are static here: Debian's libxml2 needs ICU, whose own file leaves out libstdc++.
    flags = installed.flags("--static", "--cflags", "--libs", "libflame-xml")
    flags = [re.sub(r"^-l(flamegraph.*)", r"-l:lib\1.a", flag) for flag in flags]
    run("cc", sources / "redraw.c", "-o", sources / "redraw", *flags)
    assert not [name for name in needed(sources / "redraw") if "flame" in name]
    assert_redrawn(run, sources)


@pytest.mark.parametrize("static", [[], ["--static"]])
def test_pkg_config_links_the_native_library(installed, sources, run, assert_counted, static):
    flags = installed.flags(*static, "--cflags", "--libs", "libflame-native")
    if static:
        flags = [re.sub(r"^-l(flamegraph.*)", r"-l:lib\1.a", flag) for flag in flags]
    run("cc", sources / "count.c", "-o", sources / "count", *flags, f"-Wl,-rpath,{installed.lib}")
    assert_counted(sources / "count")


@pytest.mark.parametrize("kind", ["", "_static"])
def test_find_package_links_them(installed, sources, run, needed, assert_counted, kind):
    (sources / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(user C)
        find_package(libflame 1.0 REQUIRED COMPONENTS xml native)
        add_executable(minimal minimal.c)
        target_link_libraries(minimal libflame::flame{kind})
        add_executable(redraw redraw.c)
        target_link_libraries(redraw libflame::xml{kind})
        add_executable(count count.c)
        target_link_libraries(count libflame::native{kind})
    """)
    run("cmake", "-S", sources, "-B", sources / "out", f"-DCMAKE_PREFIX_PATH={installed.prefix}")
    run("cmake", "--build", sources / "out")
    assert ("libflamegraph.so.1" in needed(sources / "out" / "redraw")) == (kind == "")
    assert_redrawn(run, sources / "out")
    assert_counted(sources / "out" / "count")


def test_package_files_name_neither_the_checkout_nor_the_first_prefix(installed, root):
    files = [*installed.lib.rglob("*.pc"), *installed.lib.rglob("*.cmake")]
    assert len(files) >= 5
    for file in files:
        assert f"{root}/" not in file.read_text()
        assert str(installed.prefix.parent) not in file.read_text()


@pytest.mark.parametrize(("language", "standard"), [("c", "c99"), ("c++", "c++11")])
def test_each_header_compiles_alone(installed, root, run, language, standard):
    include = installed.prefix / "include"
    headers = sorted(header.name for header in (include / "libflame").glob("*.h"))
    assert headers == sorted(header.name for header in (root / "include" / "libflame").iterdir())
    for header in headers:
        command = ["cc", "-x", language, f"-std={standard}", *STRICT, "-fsyntax-only"]
        run(*command, "-I", include, "-", stdin=f"#include <libflame/{header}>\n" * 2)


def test_the_cpp_header(installed, programs, run, tmp_path):
    program = tmp_path / "binding"
    flags = ["-std=c++11", *STRICT[1:]]
    installed.compile(
        programs / "binding.cpp", program, *flags, packages=["libflame-native", "check"]
    )
    assert "Failures: 0, Errors: 0" in run(program, cwd=tmp_path)


def defined_names(run, library, *flags):
    lines = run("nm", "--defined-only", "--extern-only", *flags, library).splitlines()
    fields = [line.split() for line in lines]
    return {found[2].split("@")[0] for found in fields if len(found) == 3 and found[1] != "A"}


def test_the_shared_libraries_export_just_what_the_headers_declare(installed, run):
    text = "".join(file.read_text() for file in installed.prefix.glob("include/libflame/*.h"))
    declared = set(re.findall(r"^FLAME_API [^(;]*\b(flame_\w+)\(", text, re.MULTILINE))
    core, xml, store, native = (
        defined_names(run, installed.lib / f"libflamegraph{part}.so", "--dynamic")
        for part in ("", "-xml", "-store", "-native")
    )
    assert xml == {"flame_xml_register"}
    assert store == {name for name in declared if name.startswith("flame_store_")}
    assert native == {
        name for name in declared if re.match("flame_(native|symboliz|sampler|recording)", name)
    }
    assert core == declared - xml - store - native


@pytest.mark.parametrize(
    "archive", [f"libflamegraph{part}.a" for part in ("", "-xml", "-store", "-native")]
)
def test_the_static_libraries_keep_to_two_prefixes(installed, run, archive):
    names = defined_names(run, installed.lib / archive)
    assert names
    assert [name for name in names if not name.startswith(("flame_", "flm_"))] == []


def test_the_core_has_no_writable_globals_and_does_not_load_libxml2(installed, run, needed):
    sections = run("size", "-A", installed.lib / "libflamegraph.a")
    sizes = re.findall(r"^\.t?(?:data|bss)(?!\.rel\.ro)\S* +(\d+)", sections, re.MULTILINE)
    assert set(sizes) == {"0"}
    assert not [name for name in needed(installed.lib / "libflamegraph.so") if "xml" in name]


def test_the_plug_in_example_reads_and_writes(example, run):
    plugin = example("plugin")
    arrows = "3 main > parse\r\n\n7 main > render\n"
    assert run(plugin, "folded", stdin=arrows) == "main;parse 3\nmain;render 7\n"
    outline = run(plugin, "outline", "indent", "4", stdin="main;a 1.5\nmain;b 2\n")
    assert outline == "main: 3.5\n    a: 1.5\n    b: 2\n"
    with pytest.raises(AssertionError, match="stdin:2: no count"):
        run(plugin, stdin="3 main > parse\nmain > render\n")


def test_the_unpacked_packages_draw_a_graph(build, run, assert_counted, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (deb,) = tmp_path.glob("*.deb")
    assert "libpcre2-8" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, tmp_path / "deb")
    (tarball,) = tmp_path.glob("*.tar.gz")
    (tmp_path / "tar").mkdir()
    run("tar", "-xf", tarball, "-C", tmp_path / "tar")

    for prefix in (tmp_path / "deb" / "usr", *(tmp_path / "tar").iterdir()):
        command = prefix / "bin" / "flame"
        svg = run(command, stdin=MINIMAL_STACKS)
        assert "<svg" in svg
        assert run(command, "--to", "folded", stdin=svg) == MINIMAL_STACKS
        assert_counted("env", "PATH=", command, "--metric=samples", "--hide=", "--to=folded")
        assert "peak: " in run(command, "record", "--heap", "--to=top", "--", "ls", "/")
        for name in ("flame.hpp", "libflamegraph.so.1", "libflame.pc", "flame.1*", "LICENSE"):
            assert list(prefix.rglob(name)), name
