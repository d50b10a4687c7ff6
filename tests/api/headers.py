"""Splits the public headers into declarations. It relies on their being formatted."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# In the order in which a newcomer needs them.
HEADERS = (
    *("flame", "base", "tree", "samples", "read", "ops", "emit", "view"),
    *("table", "canvas", "arrow", "recorder", "plugin", "native", "store", "xml"),
)

_ITEM = re.compile(
    r"""
    (?: ^/\*\* (?P<comment> (?:[^*]|\*(?!/))* ) \*/ \n )?
    ^(?P<code>
        (?: \#define\ FLAME_(?!API|BEGIN|END) (?:.*\\\n)* .*\n )+
      | (?: typedef\ struct\ \w+ | enum ) \ \{\n (?:.*\n)*? \}.*\n
      | (?: typedef | FLAME_API ) \ [^;]*;\n
    )""",
    re.MULTILINE | re.VERBOSE,
)
_FRAMEWORK = re.compile(r"#(if|else|endif|include|define (LIBFLAME|FLAME_(API|BEGIN|END)))|FLAME_")


@dataclass(frozen=True)
class Declaration:
    comment: str
    code: str

    @property
    def function(self) -> str | None:
        found = re.match(r"FLAME_API [^(]*\b(\w+)\(", self.code)
        return found[1] if found else None


@dataclass(frozen=True)
class Header:
    name: str
    comment: str
    declarations: list[Declaration]


def _prose(comment: str | None) -> str:
    return re.sub(r"^ \* ?", "", comment or "", flags=re.MULTILINE).strip()


def without_comments(code: str) -> str:
    return re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL)


def read_header(name: str) -> Header:
    opening, text = (ROOT / "include" / "libflame" / f"{name}.h").read_text().split("*/\n", 1)
    for line in _ITEM.sub("", text).splitlines():
        if line and not _FRAMEWORK.match(line):
            raise ValueError(f"{name}.h: cannot tell what this declares: {line}")
    found = [
        Declaration(_prose(item["comment"]), item["code"].rstrip()) for item in _ITEM.finditer(text)
    ]
    return Header(f"{name}.h", _prose(opening[len("/**") :]), found)


def read_headers() -> list[Header]:
    return [read_header(name) for name in HEADERS]
