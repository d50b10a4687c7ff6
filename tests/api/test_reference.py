"""docs/c-api.md is current, and the code in it and in docs/contributing.md works."""

import os
import re
import subprocess

import reference
from headers import read_headers

COMPILE = [os.environ.get("CC", "cc"), "-std=c11", "-Wall", "-Wextra", "-Werror"]


def blocks(text, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.current_page(), "run `make docs`"


def test_every_header_and_declaration_is_described(root):
    headers = read_headers()
    files = (root / "include" / "libflame").iterdir()
    assert {header.name for header in headers} == {file.name for file in files}
    declarations = [each for header in headers for each in header.declarations]
    assert [each.code for each in declarations if not each.comment] == []


def test_the_guide_prints_what_it_says(root, build, flame, tmp_path):
    guide = reference.PAGE.read_text().split(reference.MARKER)[0]
    (tmp_path / "guide.c").write_text(blocks(guide, "c"))
    library = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-lflamegraph"]
    command = [*COMPILE, f"-I{root}/include", "guide.c", "-o", "guide", *library]
    subprocess.run(command, cwd=tmp_path, check=True)
    done = subprocess.run([tmp_path / "guide"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, blocks(guide, "text"), "")
    assert "main;parse 30 50\n" in flame("--to", "folded", tmp_path / "diff.svg")


def test_the_example_of_a_new_format_compiles(root, tmp_path):
    source = tmp_path / "format.c"
    source.write_text(blocks((root / "docs" / "contributing.md").read_text(), "c"))
    folders = [f"-I{root}/include", f"-I{root}/lib"]
    subprocess.run([*COMPILE, "-D_GNU_SOURCE", "-fsyntax-only", *folders, source], check=True)
    assert "const flame_plugin flm_" in source.read_text()
