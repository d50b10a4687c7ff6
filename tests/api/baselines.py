"""The public names as lines of text. A later release may add lines, but must keep each one.

Usage: baselines.py BUILD, which rewrites the baselines.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from headers import ROOT, read_headers, without_comments

FOLDER = ROOT / "pkgconfig" / "baselines"


def _unnamed(prototype: str) -> str:
    """The names of parameters are free to change."""
    return re.sub(r"(?: |(?<=\*)(?<!\(\*))\w+(?=[,)])", "", prototype)


def _declared(code: str) -> Iterator[str]:
    """What a program's source relies on, of which abidiff sees only a part."""
    code = without_comments(code).replace("\\\n", "")
    struct = re.match(r"typedef struct (\w+) \{(.*)\}", code, re.DOTALL)
    if struct:
        for place, member in enumerate(struct[2].split(";")[:-1]):
            is_hook = "(" in member
            yield f"struct {struct[1]} {place}: {_unnamed(member) if is_hook else member}"
    elif code.startswith("enum"):
        for constant in code[code.index("{") + 1 : code.index("}")].split(","):
            if "=" not in constant:
                raise ValueError(f"{constant.strip()} needs an explicit value")
            yield f"enum {constant}"
    elif code.startswith("#define"):
        for line in code.splitlines():
            is_version = re.match(r"#define FLAME_VERSION_(MINOR|PATCH)", line)
            yield is_version[0] if is_version else line
    else:
        yield _unnamed(code)


def header_lines() -> list[str]:
    return [
        f"{header.name}: " + " ".join(line.split())
        for header in read_headers()
        for declaration in header.declarations
        for line in _declared(declaration.code)
    ]


def current(build: Path) -> dict[str, list[str]]:
    """The lines of today's product, by the name of their baseline."""
    options = (build / "share" / "names.txt").read_text().splitlines()
    return {"headers.txt": header_lines(), "options.txt": options}


def _bound(text: str, unbounded: float) -> float:
    number = text.rstrip("KMGT")
    scale = 1024 ** " KMGT".index(text[len(number) :] or " ")
    return float(number) * scale if number else unbounded


def _range(line: str) -> tuple[str, float, float] | None:
    found = re.fullmatch(r"(.*) range (\S*)\.\.(\S*)", line)
    return (found[1], _bound(found[2], -math.inf), _bound(found[3], math.inf)) if found else None


def broken(baseline: list[str], lines: list[str]) -> list[str]:
    """The lines of a baseline that no longer hold. A range of values may widen."""
    ranges = [each for each in map(_range, lines) if each]

    def has_widened(line: str) -> bool:
        old = _range(line)
        return bool(
            old
            and any(key == old[0] and low <= old[1] and old[2] <= high for key, low, high in ranges)
        )

    def holds(line: str) -> bool:
        # Every reader takes the options of reading in general.
        inherited = re.sub(r"^reader \S+ ", "core read ", line)
        return line in lines or inherited in lines or has_widened(line)

    return [line for line in baseline if not holds(line)]


if __name__ == "__main__":
    for name, lines in current(Path(sys.argv[1])).items():
        (FOLDER / name).write_text("".join(f"{line}\n" for line in sorted(set(lines))))
