"""Reading profiles from paths, bytes and files."""

from __future__ import annotations

import ctypes
import os
import stat
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, Protocol, Union

from . import _c, _context, _errors, _options
from ._callbacks import Call, gets_signals, interruptibly
from ._library import lib
from ._text import c_string, decode
from ._tree import Tree, handle_of, unfilled_tree


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


Source = Union[str, "os.PathLike[str]", bytes, bytearray, memoryview, Readable]
Progress = Callable[[int, int], object]


def read(
    source: Source | Iterable[Source],
    format: str | None = None,
    *,
    progress: Progress | None = None,
    **options: object,
) -> Tree:
    """Read a profile from a path, bytes or a binary file; or merge a folder or a list of them.

    The format is told from the content unless it is given. `progress(done, total)` hears of the
    bytes read, with a total of 0 if that is unknown. Takes the options of reading, of trees and of
    the format.
    """
    is_one = isinstance(source, (str, bytes, bytearray, memoryview)) or hasattr(source, "read")
    sources = list(source) if isinstance(source, Iterable) and not is_one else [source]
    if not sources:
        raise ValueError("there is nothing to read: the list of sources is empty")
    with _Reading(progress) as reading:
        described = (_c.flame_source * len(sources))(*map(reading.describe, sources))
        return reading.run(lib.flame_read_many, (described, len(sources)), format, options)


def read_diff(
    before: Source,
    after: Source,
    format: str | None = None,
    *,
    progress: Progress | None = None,
    **options: object,
) -> Tree:
    """Read two profiles into their diff. The files of a folder count as repeated runs.

    Takes the options of `read` and of diffs.
    """
    with _Reading(progress) as reading:
        sides = reading.describe(before), reading.describe(after)
        return reading.run(lib.flame_read_diff, sides, format, options)


def _may_block(path: bytes) -> bool:
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False  # the library says what is wrong
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def _may_run_python(format: str | None) -> bool:
    readers = _context.python_formats(_c.READER)
    return any(r.probe if format is None else decode(r.name) == format for r in readers)


class _Reading(ExitStack):
    """The callbacks of one read, and the files that it opened."""

    def __init__(self, progress: Progress | None) -> None:
        super().__init__()
        call = self._call = Call()
        found: list[_errors.ReadWarning] = []
        self._warnings = found

        def on_warning(_user: None, warning: Any) -> int:
            found.append(_errors.ReadWarning(*_errors.details(warning.contents)))
            return _c.OK

        def on_progress(_user: None, done: int, total: int) -> int:
            if progress is not None:
                interruptibly(progress, done, total)
            return _c.OK

        self._callbacks: dict[str, object] = {"warn": _c.flame_warn_fn(call.guard(on_warning))}
        # Even with nobody to tell, coming back to Python is what lets Ctrl-C in.
        if progress is not None or gets_signals():
            self._callbacks["progress"] = _c.flame_progress_fn(call.guard(on_progress))

    def describe(self, source: object) -> _c.flame_source:
        return _c.flame_source(**self._origin(source), **self._callbacks)

    def _origin(self, source: object) -> dict[str, object]:
        if isinstance(source, (str, os.PathLike)):
            path = c_string(os.fsencode(source))
            if b"\n" in path and not os.path.exists(path):
                raise ValueError("a str is taken as a path: pass a profile's text as bytes")
            if not _may_block(path):
                return {"path": path}
            # The library would go on waiting for a silent pipe after Ctrl-C.
            source = self.enter_context(open(path, "rb", buffering=0))  # noqa: SIM115
        if isinstance(source, (bytes, bytearray, memoryview)):
            data = bytes(source)  # a copy, if another thread could change it
            return {"name": b"<bytes>", "data": data, "len": len(data)}
        if not hasattr(source, "read"):
            raise TypeError(f"cannot read {type(source).__name__}: give a path, bytes or a file")
        name = getattr(source, "name", None)
        return {
            "name": os.fsencode(name) if name and isinstance(name, (str, bytes)) else b"<file>",
            "read": _c.flame_read_fn(self._call.guard(_block_reader(source))),
        }

    def run(
        self,
        function: Any,
        sources: tuple[object, ...],
        format: str | None,
        options: dict[str, object],
    ) -> Tree:
        tree = unfilled_tree()

        def run(format: str | None) -> None:
            name = None if format is None else c_string(format)
            # A hook finds its call by the thread that it runs on.
            opts = _options.pack({**options, "threads": 1} if _may_run_python(format) else options)
            out = handle_of(tree).pointer
            self._call.run(function, _context.pointer, *sources, name, opts, out)

        try:
            _context.using(run, format)
        except (_errors.FormatError, _errors.OptionError) as error:
            for library in _context.why_missing:
                if f"libflamegraph-{library}" in str(error):
                    _context.optional(library)
            raise
        for warning in self._warnings:
            warnings.warn(warning, stacklevel=3)
        return tree


def _block_reader(file: Any) -> Callable[..., int]:
    def read_block(_user: None, buffer: int, capacity: int, got: Any) -> int:
        block = interruptibly(file.read, capacity)
        if not isinstance(block, (bytes, bytearray, memoryview)):
            kind = type(block).__name__
            raise TypeError(f'read() gave {kind}, not bytes: open the file with "rb", blocking')
        data = bytes(memoryview(block))
        if len(data) > capacity:
            raise ValueError(f"read({capacity}) gave {len(data)} bytes")
        ctypes.memmove(buffer, data, len(data))
        got[0] = len(data)
        return _c.OK

    return read_block
