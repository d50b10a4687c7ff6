"""Filters and renames by Python's own callables and patterns, asked once about each frame."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _building, _c, _errors, _inspect
from ._callbacks import Call, interruptibly
from ._handle import Pointer
from ._library import lib
from ._model import Frame, Kind

if TYPE_CHECKING:
    from ._tree import Tree

# The library's filters take a pattern, so the frames that match are given a file that fits one.
_MARK = "\x01\x02"
_MARKED = r"^\x01\x02"


def _rewritten(tree: Tree, change: Callable[[Frame], Frame]) -> Tree:
    result = tree.copy()
    meta = result.meta
    result.clear()
    for key, value in meta.items():
        result.set_meta(key, value)

    def rewrite(source: Pointer) -> None:
        def on_frame(_user: None, into: int, old: int, new: Any, _room: int, count: Any) -> int:
            raw = _inspect.raw_frame(source, old)
            changed = _building.raw_frame(interruptibly(change, _inspect.frame_of(raw)))
            changed.start_line, count[0] = raw.start_line, 1
            _errors.check(lib.flame_tree_intern(into, changed, new))
            return _c.OK

        def run(_error: object) -> int:
            callback = _c.flame_rewrite_fn(call.guard(on_frame))
            return int(lib.flame_tree_rewrite(source, result._handle.pointer, callback, None))

        call = Call()
        call.run(run)

    tree._handle.read(rewrite)
    return result


def _part(by: object) -> str:
    if by not in (None, "name", "module", "file"):
        raise _errors.OptionError(f'by takes "name", "module" or "file", not {by!r}')
    return str(by or "name")


def filtered(tree: Tree, name: str, pattern: Any, by: object = None, **options: object) -> Tree:
    part = _part(by)

    def mark(frame: Frame) -> Frame:
        matches = pattern(frame) if callable(pattern) else pattern.search(getattr(frame, part))
        return dataclasses.replace(frame, file=_MARK + frame.file) if matches else frame

    chosen = _rewritten(tree, mark).transform(name, pattern=_MARKED, by="file", **options)
    return chosen.transform("rename", rule=f"{_MARKED}=>", by="file")


def renamed(tree: Tree, rule: Any, to: Any = None, by: object = None) -> Tree:
    part = _part(by)
    if isinstance(rule, re.Pattern) and to is None:
        raise TypeError('a compiled pattern needs its replacement: rename(pattern, to="...")')

    def rename(frame: Frame) -> Frame:
        if frame.kind in (Kind.OTHER, Kind.LOST):
            return frame
        new = rule(frame) if callable(rule) else rule.sub(to, getattr(frame, part))
        return new if isinstance(new, Frame) else dataclasses.replace(frame, **{part: new})

    return _rewritten(tree, rename)


def is_pythons(value: object) -> bool:
    return callable(value) or isinstance(value, re.Pattern)
