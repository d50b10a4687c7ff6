"""Keywords as the library's options."""

from __future__ import annotations

import ctypes
import numbers
import os
from collections.abc import Mapping

from . import _c, _context
from ._errors import OptionError
from ._text import c_string, decode


def to_key(keyword: str) -> bytes:
    return c_string(keyword.replace("_", "-"))


def to_keyword(key: bytes) -> str:
    return decode(key).replace("-", "_")


def _spell(keyword: str, value: object) -> bytes:
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, (str, bytes, os.PathLike)):
        return c_string(os.fspath(value))
    if isinstance(value, numbers.Number):
        return c_string(str(value))
    raise TypeError(f"{keyword} takes text, a number or a bool, not {type(value).__name__}")


def _check_repeatable(keyword: str) -> None:
    """Of several values for any other key, the library would take just the last."""
    types = {
        option.type
        for plugin in _context.plugins()
        for option in _context.options_of(plugin)
        if option.key == to_key(keyword)
    }
    if types and _c.OPTION_LIST not in types:
        raise OptionError(f"{keyword} takes one value, not a list")


def pack(options: Mapping[str, object]) -> ctypes.Array[ctypes.c_char_p]:
    """Make a flame_opts. None stands for the default, and a list repeats its key."""
    words: list[bytes] = []
    for keyword, given in options.items():
        if isinstance(given, (list, tuple)):
            _check_repeatable(keyword)
            values = list(given)
        else:
            values = [] if given is None else [given]
        for value in values:
            words += to_key(keyword), _spell(keyword, value)
    return (ctypes.c_char_p * (len(words) + 1))(*words)
