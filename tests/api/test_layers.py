"""Folders depend one way only, by the table in docs/architecture.md."""

import re

import pytest
from headers import ROOT, without_comments

READ, DISPATCH = "lib/read", "lib/dispatch"
ANY_FORMAT = "lib/formats/NAME"
SHARED_BY_FORMATS = ("lib/formats/text",)
OPTIONAL = ("lib/xml", "lib/native", "lib/store")
COMMON = ("lib/names", "lib/units", "lib/plugin", "lib/primitives")
ON_THE_PUBLIC_API = ("bindings", "docs/examples", *COMMON, *OPTIONAL)
THE_LIST = ROOT / DISPATCH / "builtins.c"


def place_of(path):
    """Each format is a place of its own, be it a folder or one file."""
    parts = path.relative_to(ROOT).parts
    return "/".join(parts[: 3 if parts[1] == "formats" else 2])


def row_name(place):
    is_format = place.startswith("lib/formats/") and place not in SHARED_BY_FORMATS
    return ANY_FORMAT if is_format else place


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
    if user.startswith(ON_THE_PUBLIC_API) and user not in COMMON:
        return user == used or (user in OPTIONAL and used in COMMON)
    return user == used or rows[row_name(user)] < rows[row_name(used)]


def test_the_table_has_every_folder(rows, sources):
    places = {place_of(path) for path in sources if path.is_relative_to(ROOT / "lib")}
    assert set(map(row_name, places)) == set(rows)


def test_one_format_may_not_use_another(rows):
    svg, folded, gdb = (
        place_of(ROOT / "lib/formats" / name) for name in ("svg/page.c", "folded/line.h", "gdb.c")
    )
    assert may_use(rows, svg, svg)
    assert may_use(rows, gdb, "lib/formats/text")
    assert not may_use(rows, svg, folded)
    assert not may_use(rows, gdb, folded)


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
    assert homes["flame_read"] == READ
    upward = []
    for path, text in sources.items():
        user = place_of(path)
        for name in homes.keys() & re.findall(r'"(?:\\.|[^"\n])*"|\w+', text):
            is_plugin = row_name(user) == ANY_FORMAT
            is_offered = name.startswith("flame_") and (
                is_plugin or user.startswith(ON_THE_PUBLIC_API)
            )
            if not is_offered and not may_use(rows, user, homes[name]):
                upward.append(f"{path.relative_to(ROOT)} uses {name} of {homes[name]}")
    assert upward == []


def formats_named_in(text, build):
    """By a header, by the symbol of a plug-in, or by its name as a string."""
    listed = (build / "share" / "names.txt").read_text()
    names = set(re.findall(r"^(?:reader|emitter) (\S+)$", listed, re.MULTILINE))
    assert {"pprof", "svg"} <= names
    symbols = set(re.findall(r"X\((flm_(?:read|emit)_(?!options)\w+)\)", THE_LIST.read_text()))
    words = set(re.findall(r'"((?:\\.|[^"\n])*)"', text)) - {"tree"}  # also a table of options
    headers = {word for word in words if word.startswith("formats/")}
    return headers | (words & names) | (symbols & set(re.findall(r"\w+", text)))


@pytest.mark.parametrize(
    "text", ['#include "formats/pprof/file.h"', "x == &flm_read_pprof", 'strcmp(name, "pprof")']
)
def test_naming_a_format_is_seen(build, text):
    assert formats_named_in(text, build)


def test_reading_dispatch_and_the_plan_of_the_command_name_no_format(sources, build):
    planning = [ROOT / "bindings/cli" / name for name in ("plan.c", "run.c", "optional.c")]
    front = [path for path in sources if place_of(path) in (READ, DISPATCH) and path != THE_LIST]
    assert len(front) > 5
    for path in front + planning:
        assert formats_named_in(sources[path], build) == set(), path
