"""Nothing that a release offered has gone or changed. .ci/abi checks the compiled libraries."""

import re

import baselines
import pytest
from headers import read_headers


@pytest.mark.parametrize("name", ["headers.txt", "options.txt"])
def test_every_released_name_still_holds(build, name):
    baseline = (baselines.FOLDER / name).read_text().splitlines()
    assert len(baseline) > 100
    assert baselines.broken(baseline, baselines.current(build)[name]) == []


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("key default 1", "key default 1", True),
        ("key default 1", "key default 2", False),
        ("key range 4K..1G", "key range 1..", True),
        ("key range 4K..1G", "key range 4096..1024M", True),
        ("key range 4K..1G", "key range 8K..", False),
        ("key range 1..", "key range 0..100", False),
        ("key range 1..", "other range ..", False),
    ],
)
def test_additions_pass_and_breaks_fail(old, new, holds):
    assert baselines.broken([old], [new, "an addition"]) == ([] if holds else [old])


def test_the_symbol_maps_list_just_what_the_headers_declare(root):
    maps = {"xml.h": "libflame-xml.map", "native.h": "libflame-native.map"}
    maps["store.h"] = "libflame-store.map"
    declared = {name: set() for name in ("libflame.map", *maps.values())}
    for header in read_headers():
        names = declared[maps.get(header.name, "libflame.map")]
        names.update(each.function for each in header.declarations if each.function)
    for name, functions in declared.items():
        listed = re.findall(r"^ +(flame\S+);", (root / "pkgconfig" / name).read_text(), re.M)
        assert sorted(listed) == sorted(functions)
