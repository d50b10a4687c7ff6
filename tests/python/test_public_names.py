"""Holds the public names and their parameters against public_names.txt.

Lines may be added to that file, and never changed or removed. Run as a script, as
`make baselines` does, this adds the present ones.
"""

import ast
import dataclasses
import enum
import inspect
from pathlib import Path

import libflame
from libflame import _c, _context, _tree

BASELINE = Path(__file__).with_name("public_names.txt")
NOT_PROMISED = {"__init__", "__sizeof__"}


def signatures(name, function):
    """With its last optional keywords left out one by one: callers from before them still work."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    while True:
        yield name + str(inspect.Signature(bare))
        optional = [p for p in bare if p.kind is p.KEYWORD_ONLY and p.default is not p.empty]
        if not optional:
            return
        bare.remove(optional[-1])


def today(name, function):
    return [next(signatures(name, function))]


def members(name, cls, spell):
    if issubclass(cls, enum.Enum):
        return [f"{name}.{member.name} = {member.value}" for member in cls]
    if issubclass(cls, dict):
        return [f"{name}[{key!r}]" for key in cls.__annotations__]
    if issubclass(cls, Exception):
        public = [base.__name__ for base in cls.__mro__[1:-2] if base.__name__[0] != "_"]
        return [f"{name} is {base}" for base in public] + [f"{name}.line", f"{name}.offset"]
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        return today(name, cls)
    found = today(name, cls) if cls is libflame.Tree else [name]
    for key, value in vars(cls).items():
        if key in NOT_PROMISED or (key.startswith("_") and not key.endswith("_")):
            continue
        if inspect.isfunction(value):
            found += spell(f"{name}.{key}", value)
        elif isinstance(value, property):
            found.append(f"{name}.{key}")
    return found


def public_names(spell=today):
    lines = []
    for name in libflame.__all__:
        value = getattr(libflame, name)
        lines += members(name, value, spell) if inspect.isclass(value) else spell(name, value)
    return sorted(lines)


def test_no_name_is_gone_or_changed():
    assert sorted(set(BASELINE.read_text().splitlines()) - set(public_names(signatures))) == []


def test_every_name_is_in_the_baseline():
    assert sorted(set(public_names()) - set(BASELINE.read_text().splitlines())) == []


def test_every_transform_is_declared_for_type_checkers():
    module = ast.parse(Path(_tree.__file__).read_text())
    [block] = (
        node
        for node in ast.walk(module)
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    )
    declared = {method.name: [arg.arg for arg in method.args.args[1:]] for method in block.body}
    assert declared == {
        plugin.name.decode().replace("-", "_"): [
            option.key.decode().replace("-", "_")
            for option in _context.options_of(plugin)
            if option.flags & _c.OPTION_REQUIRED
        ]
        for plugin in _context.plugins()
        if plugin.role == _c.TRANSFORM and plugin.name not in (b"label", b"set-label", b"time")
    }


if __name__ == "__main__":
    BASELINE.write_text(
        "\n".join(sorted({*BASELINE.read_text().splitlines(), *public_names()})) + "\n"
    )
