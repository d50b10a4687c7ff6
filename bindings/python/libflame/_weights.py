"""Python's numbers as the integers that a tree stores."""

from __future__ import annotations

import ctypes
import itertools
import numbers
from array import array
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from . import _c, _errors, _inspect
from ._handle import Pointer
from ._library import lib
from ._text import decode


def _parse(weight: Any) -> tuple[int, int]:
    """A number's digits, and how many of them are decimals."""
    if isinstance(weight, (int, numbers.Integral)):
        return int(weight), 0
    if not isinstance(weight, (Decimal, numbers.Real)):
        raise TypeError(f"a weight is a number, not {type(weight).__name__}")
    text = str(weight if isinstance(weight, Decimal) else float(weight)).encode()
    digits, decimals = ctypes.c_int64(), ctypes.c_uint32()
    status = lib.flame_decimal_parse(text, len(text), digits, decimals)
    if status == _c.ERR_FORMAT:
        raise ValueError(f"a weight must be finite, not {decode(text)}")
    _errors.check(status)
    return digits.value, decimals.value


def _as_row(weights: Any, width: int) -> Iterable[Any]:
    if type(weights) is tuple and len(weights) == width:
        return weights
    is_many = isinstance(weights, Iterable) and not isinstance(weights, (str, bytes))
    row = list(weights) if is_many else [weights]
    if len(row) > width:
        raise _errors.MismatchError(f"{len(row)} weights were given for {width} metric(s)")
    return row + [0] * (width - len(row))


def _decimals(tree: Pointer, index: int) -> int:
    metric = _c.flame_metric()
    lib.flame_tree_metric(tree, index, metric)  # leaves 0 if the tree has no metric yet
    return int(metric.decimals)


def _make_room(tree: Pointer, index: int, column: list[tuple[int, int]], may_round: bool) -> None:
    decimals = max(own for _, own in column)
    if not decimals and not _decimals(tree, index):
        return
    if not _inspect.stat(tree, _c.STAT_METRICS):
        _errors.check(lib.flame_tree_add_metric(tree, _c.flame_metric(name=b"samples"), None))
    if may_round:
        coming = sum(abs(digits) / 10**own for digits, own in column)
        _errors.check(lib.flame_tree_fit_decimals(tree, index, decimals, coming))
    else:
        _errors.check(lib.flame_tree_raise_decimals(tree, index, decimals))


def _rescale(digits: int, own: int, held: int) -> int:
    scale: int = 10 ** abs(held - own)
    return digits * scale if held >= own else round(digits, held - own) // scale


def store(tree: Pointer, weights: list[Any], inexact: set[int]) -> tuple[array[int], int]:
    """The weights as the tree stores them, back to back, and how many each stack has.

    `inexact` are the metrics that have been given floats, and so may be rounded to fit.
    """
    width = max(1, _inspect.stat(tree, _c.STAT_METRICS))
    if not _decimals(tree, 0):
        with suppress(TypeError):  # unless they are all plain integers
            return array("q", weights), 1
    flat = [weight for given in weights for weight in _as_row(given, width)]
    if not any(_decimals(tree, index) for index in range(width)):
        with suppress(TypeError):
            return array("q", flat), width
    parsed = list(map(_parse, flat))
    # A metric and its companions share their decimals, so all change before any is used.
    for index in range(width):
        if not all(isinstance(given, (numbers.Integral, Decimal)) for given in flat[index::width]):
            inexact.add(index)
        _make_room(tree, index, parsed[index::width], index in inexact)
    held = itertools.cycle([_decimals(tree, index) for index in range(width)])
    return array("q", [_rescale(digits, own, next(held)) for digits, own in parsed]), width
