"""Adding metrics, frames and stacks to a tree."""

from __future__ import annotations

import ctypes
import itertools
import numbers
import operator
from array import array
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from . import _c, _errors, _inspect
from ._handle import Pointer
from ._library import lib
from ._model import Frame, Kind, Metric, Stack, Weights
from ._text import c_string, decode, to_str

# A tree's ids for frames, as the bytes that C takes, so that one join makes a stack.
FrameIds = dict[object, bytes]

_MOST_REMEMBERED_FRAMES = 65536
_ID_BYTES = ctypes.sizeof(ctypes.c_uint32)


def _unsigned(field: str, value: int, bits: int) -> int:
    """ctypes would cut a number down to size without a word."""
    if not 0 <= operator.index(value) < 1 << bits:
        raise ValueError(f"{field} must be from 0 to 2**{bits} - 1, not {value}")
    return value


def add_metric(tree: Pointer, metric: Metric) -> None:
    raw = _c.flame_metric(
        name=c_string(metric.name),
        unit=c_string(metric.unit),
        decimals=_unsigned("decimals", metric.decimals, 32),
        flags=_c.METRIC_BASELINE if metric.baseline else 0,
        run=_unsigned("run", metric.run, 32),
    )
    status = lib.flame_tree_add_metric(tree, raw, None)
    if status != _c.OK:
        error = _errors.exception(status)
        raise type(error)(f"cannot add {metric} to {list(_inspect.metrics(tree))}: {error}")


def _raw_frame(frame: object) -> _c.flame_frame:
    if isinstance(frame, (str, bytes)):
        return _c.flame_frame(name=to_str(frame))
    if not isinstance(frame, Frame):
        raise TypeError(f"a frame is a str, bytes or Frame, not {type(frame).__name__}")
    return _c.flame_frame(
        name=to_str(frame.name),
        module=to_str(frame.module),
        file=to_str(frame.file),
        build_id=to_str(frame.build_id),
        address=_unsigned("address", frame.address, 64),
        line=_unsigned("line", frame.line, 32),
        column=_unsigned("column", frame.column, 32),
        kind=Kind(frame.kind),
        flags=(_c.FRAME_INLINED if frame.inlined else 0)
        | (_c.FRAME_WAKER if frame.waker else 0)
        | (_c.FRAME_MARKED if frame.marked else 0),
    )


def _id_of(tree: Pointer, ids: FrameIds, frame: object) -> bytes:
    if frame not in ids:
        frame_id = ctypes.c_uint32()
        _errors.check(lib.flame_tree_intern(tree, _raw_frame(frame), frame_id))
        ids[frame] = bytes(frame_id)
    return ids[frame]


def _listed(stack: Stack) -> list[object]:
    if isinstance(stack, (str, bytes)):
        raise TypeError(f"a stack is a list of frames, not one string: {stack[:80]!r}")
    return list(stack)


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


def _as_row(weights: Any, width: int) -> list[Any]:
    is_many = isinstance(weights, Iterable) and not isinstance(weights, (str, bytes))
    row = list(weights) if is_many else [weights]
    if len(row) > width:
        raise _errors.MismatchError(f"{len(row)} weights were given for {width} metric(s)")
    return row + [0] * (width - len(row))


def _make_room(tree: Pointer, index: int, decimals: int) -> None:
    if decimals:
        if not _inspect.stat(tree, _c.STAT_METRICS):
            add_metric(tree, Metric("samples"))
        _errors.check(lib.flame_tree_raise_decimals(tree, index, decimals))


def _decimals(tree: Pointer, index: int) -> int:
    metric = _c.flame_metric()
    lib.flame_tree_metric(tree, index, metric)  # leaves 0 if the tree has no metric yet
    return int(metric.decimals)


def _store(tree: Pointer, weights: list[Any]) -> tuple[array[int], int]:
    """The weights as the tree stores them, back to back, and how many each stack has."""
    if not _decimals(tree, 0):
        with suppress(TypeError):  # unless they are all plain integers
            return array("q", weights), 1
    width = max(1, _inspect.stat(tree, _c.STAT_METRICS))
    parsed = [_parse(weight) for given in weights for weight in _as_row(given, width)]
    # A metric and its companions share their decimals, so all grow before any is used.
    for index in range(width):
        _make_room(tree, index, max(decimals for _, decimals in parsed[index::width]))
    held = itertools.cycle([_decimals(tree, index) for index in range(width)])
    return array("q", [digits * 10 ** (next(held) - own) for digits, own in parsed]), width


def _start_of(kind: Any, buffer: bytearray | array[int]) -> Any:
    return kind.from_buffer(buffer) if buffer else None


def add_stacks(
    tree: Pointer, ids: FrameIds, stacks: Iterable[tuple[Stack, Weights]], leaf_first: bool
) -> None:
    if len(ids) > _MOST_REMEMBERED_FRAMES:
        ids.clear()
    getter, join, plain = operator.itemgetter, b"".join, (list, tuple)
    frames, depths, weights = bytearray(), array("I"), []
    for given, weight in stacks:
        stack: Any = given if type(given) in plain else _listed(given)
        try:
            packed = join(getter(*stack)(ids))  # no Python code runs for each frame
        except (KeyError, TypeError):  # a new frame, or too few for the getter to give a tuple
            packed = b""
        packed = packed or join([_id_of(tree, ids, frame) for frame in stack])
        frames += packed
        depths.append(len(packed) // _ID_BYTES)
        weights.append(weight)
    if not weights:
        return
    try:
        values, width = _store(tree, weights)
    except OverflowError:
        raise _errors.exception(_c.ERR_OVERFLOW) from None
    status = lib.flame_tree_add_batch(
        tree,
        _start_of(ctypes.c_uint32, frames),
        _start_of(ctypes.c_uint32, depths),
        len(depths),
        _c.LEAF_FIRST if leaf_first else 0,
        _start_of(ctypes.c_int64, values),
        width,
    )
    _errors.check(status)
