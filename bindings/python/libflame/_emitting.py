"""Writing a tree to memory, a path, a file object or a notebook."""

from __future__ import annotations

import ctypes
import html
import io
import os
from collections.abc import Mapping
from typing import IO, Any

from . import _c, _context, _errors, _options
from ._callbacks import Call
from ._handle import Pointer
from ._library import lib
from ._text import c_string, decode

_GZIP_MAGIC = b"\x1f\x8b"


def _run(function: Any, *arguments: object) -> None:
    def run() -> None:
        may_call_back = _context.python_formats(_c.EMITTER)
        (Call().run if may_call_back else _errors.call)(function, *arguments)

    _context.using(run)


def to_bytes(tree: Pointer, format: str, options: Mapping[str, object]) -> bytes:
    data, size = ctypes.POINTER(ctypes.c_char)(), ctypes.c_size_t()
    try:
        _run(lib.flame_emit_buffer, tree, c_string(format), _options.pack(options), data, size)
        return bytes(data[: size.value])
    finally:
        lib.flame_buffer_free(data)


def to_memory(tree: Pointer, format: str, options: Mapping[str, object]) -> str | bytes:
    data = to_bytes(tree, format, options)
    is_compressed = "gzip" in options and data.startswith(_GZIP_MAGIC)
    is_binary = _context.find(_c.EMITTER, format).flags & _c.PLUGIN_BINARY
    return data if is_compressed or is_binary else decode(data)


def to_path(tree: Pointer, path: bytes, format: str | None, options: Mapping[str, object]) -> None:
    name = None if format is None else c_string(format)
    _run(lib.flame_emit_file, tree, name, _options.pack(options), c_string(path))


def format_for(file: object) -> str:
    path = file if isinstance(file, str) else getattr(file, "name", None)
    if isinstance(path, (str, bytes)):
        name = c_string(os.fsencode(path))
        if format := _context.using(lib.flame_format_for_path, _context.pointer, name):
            return decode(format)
    if isinstance(file, str):
        raise _errors.OptionError(f"{file} has no suffix that tells a format, such as .html")
    raise _errors.OptionError('the file has no name that tells a format; pass one, such as "svg"')


def write_all(file: IO[Any], data: bytes) -> None:
    if not isinstance(file, io.RawIOBase):
        file.write(data)
        return
    rest = memoryview(data)
    while rest:
        written = file.write(rest)  # an unbuffered file may take just a part
        if written is None:
            raise BlockingIOError("the file is non-blocking, and full")
        rest = rest[written:]


class Picture:
    """The viewer as notebooks show it, in a frame that shares nothing with its neighbours."""

    def __init__(self, page: str, height: int) -> None:
        self._markup = (
            '<iframe title="Flame graph" sandbox="allow-scripts allow-downloads"'
            f' allow="clipboard-write" style="width: 100%; height: {height:d}px; border: 0"'
            f' srcdoc="{html.escape(page)}"></iframe>'
        )

    def _repr_html_(self) -> str:
        return self._markup
