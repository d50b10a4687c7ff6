"""Folders depend one way only, by the table in docs/architecture.md."""

import re

import pytest
from headers import ROOT, without_comments

FRONT = "lib/*.c"
ON_THE_PUBLIC_API = ("bindings", "lib/xml", "docs/examples")


def place_of(path):
    parts = path.relative_to(ROOT).parts
    return FRONT if parts[0] == "lib" and len(parts) == 2 else "/".join(parts[:2])


@pytest.fixture(scope="module")
def rows():
    """The row of each place under lib/, counted from the top."""
    table = re.findall(r"^\| (`lib/.*?) \|", (ROOT / "docs" / "architecture.md").read_text(), re.M)
    return {place: row for row, cell in enumerate(table) for place in re.findall(r"`(.+?)`", cell)}


@pytest.fixture(scope="module")
def sources():
    files = [path for top in ("lib", "bindings", "docs") for path in (ROOT / top).rglob("*.[ch]*")]
    suffixes = (".c", ".h", ".hpp")
    return {path: without_comments(path.read_text()) for path in files if path.suffix in suffixes}


def may_use(rows, user, used):
    if user.startswith(ON_THE_PUBLIC_API):
        return user == used
    return user == used or rows[user] < rows[used]


def test_the_table_has_every_folder(rows, sources):
    assert {place_of(path) for path in sources if path.is_relative_to(ROOT / "lib")} == set(rows)


def test_includes_point_down(rows, sources):
    uses = []
    for path, text in sources.items():
        for name in re.findall(r'^#include [<"](.+)[">]', text, re.MULTILINE):
            found = [(folder / name).resolve() for folder in (path.parent, ROOT / "lib")]
            uses += [(path, header) for header in found if header.is_file()][:1]
    assert len(uses) > 300
    assert [use for use in uses if not may_use(rows, *map(place_of, use))] == []


def test_calls_point_down(rows, sources):
    """This also sees a public function of a higher row, and a name that is declared in place."""
    definition = r"^(?!static|extern|typedef)\w[^(=;\n]*\b((?:flame|flm)_\w+)(?:\([^;{]*\)\n\{| =)"
    homes = {
        name: place_of(path)
        for path, text in sources.items()
        if path.is_relative_to(ROOT / "lib")
        for name in re.findall(definition, text, re.MULTILINE)
    }
    assert homes["flame_read"] == FRONT
    upward = []
    for path, text in sources.items():
        user = place_of(path)
        for name in homes.keys() & re.findall(r'"(?:\\.|[^"\n])*"|\w+', text):
            is_offered = name.startswith("flame_") and user.startswith(ON_THE_PUBLIC_API)
            if not is_offered and not may_use(rows, user, homes[name]):
                upward.append(f"{path.relative_to(ROOT)} uses {name} of {homes[name]}")
    assert upward == []
