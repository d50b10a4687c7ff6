"""Strings on their way to C and back. Bytes that are not UTF-8 travel as surrogate escapes."""

from __future__ import annotations

import ctypes

from . import _c


def encode(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    if isinstance(text, bytes):
        return text
    raise TypeError(f"expected str or bytes, not {type(text).__name__}")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def c_string(text: str | bytes) -> bytes:
    """Encode text that C ends at the first NUL."""
    data = encode(text)
    if b"\0" in data:
        raise ValueError(f"embedded null character in {text[:80]!r}")
    return data


def to_str(text: str | bytes) -> _c.flame_str:
    data = encode(text)
    return _c.flame_str(ctypes.create_string_buffer(data), len(data))


def bytes_of(text: _c.flame_str) -> bytes:
    data: bytes = text.data[: text.len]
    return data
