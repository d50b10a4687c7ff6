"""Keywords as the library's options."""

from __future__ import annotations

import ctypes
import numbers
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from . import _c, _context, _times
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
    if isinstance(value, datetime):
        return c_string(_times.spell(value))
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


def _range(given: object) -> object:
    is_pair = isinstance(given, (list, tuple)) and len(given) == 2
    return "..".join(map(_times.spell, given)) if is_pair else given  # type: ignore[call-overload]


def label_tests(*selections: Iterable[str] | Mapping[str, object] | None) -> list[str]:
    tests: list[str] = []
    for given in selections:
        if isinstance(given, Mapping):
            tests += _spell_labels(given)
        else:
            tests += [given] if isinstance(given, str) else given or []
    return tests


def _spell_labels(labels: Mapping[str, object]) -> Iterator[str]:
    for key, given in labels.items():
        wanted = _range(given) if key == "time" else given
        for value in wanted if isinstance(wanted, (list, tuple, set)) else [wanted]:
            if isinstance(value, re.Pattern):
                flags = (name for name in "imsx" if value.flags & getattr(re, name.upper()))
                yield f"{key}~(?{''.join(flags)}){value.pattern}"
            else:
                yield f"{key}={decode(_spell(key, value))}"


def pack(options: Mapping[str, object]) -> ctypes.Array[ctypes.c_char_p]:
    """Make a flame_opts. None stands for the default, and a list repeats its key.

    A mapping gives a KEY=VALUE for each item, and a pair of times gives FROM..TO.
    """
    words: list[bytes] = []
    for keyword, given in options.items():
        given = _range(given) if keyword == "time" else given
        given = label_tests(given) if isinstance(given, Mapping) else given
        if isinstance(given, (list, tuple)):
            _check_repeatable(keyword)
            values = list(given)
        else:
            values = [] if given is None else [given]
        for value in values:
            words += to_key(keyword), _spell(keyword, value)
    return (ctypes.c_char_p * (len(words) + 1))(*words)
