"""Adding metrics, frames and stacks to a tree."""

from __future__ import annotations

import ctypes
import numbers
import operator
from array import array
from collections.abc import Iterable
from typing import Any

from . import _c, _errors, _inspect, _times, _weights
from ._handle import Pointer
from ._library import lib
from ._model import Frame, Kind, Labels, Metric, Sample, Stack
from ._text import c_string, to_str

# A tree's ids for frames, as the bytes that C takes, so that one join makes a stack.
FrameIds = dict[object, bytes]

_MOST_REMEMBERED = 65536
_ID_BYTES = ctypes.sizeof(ctypes.c_uint32)


class Memory:
    """What a tree has been given before. It holds until the tree is cleared."""

    def __init__(self) -> None:
        self.frames: FrameIds = {}
        self.labels: dict[tuple[object, ...], int] = {}
        self.inexact_metrics: set[int] = set()

    def forget_ids(self) -> None:
        self.frames.clear()
        self.labels.clear()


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


def raw_frame(frame: object) -> _c.flame_frame:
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
        _errors.check(lib.flame_tree_intern(tree, raw_frame(frame), frame_id))
        ids[frame] = bytes(frame_id)
    return ids[frame]


def _listed(stack: Stack) -> list[object]:
    if isinstance(stack, (str, bytes)):
        raise TypeError(f"a stack is a list of frames, not one string: {stack[:80]!r}")
    return list(stack)


def _start_of(kind: Any, buffer: bytearray | array[int]) -> Any:
    return kind.from_buffer(buffer) if buffer else None


def _raw_label(key: str, value: object) -> _c.flame_label:
    if isinstance(value, (str, bytes)):
        return _c.flame_label(key=to_str(key), value=to_str(value))
    if not isinstance(value, numbers.Integral) or not -(2**63) <= int(value) < 2**63:
        raise TypeError(f"the label {key} takes a str or an int of 64 bits, not {value!r}")
    return _c.flame_label(key=to_str(key), value=to_str(str(int(value))), flags=_c.LABEL_NUMBER)


def _labels_id(tree: Pointer, memory: Memory, labels: Labels) -> int:
    pairs = tuple(labels.items())
    if pairs not in memory.labels:
        raw = [
            _raw_label(key, value)
            for key, given in pairs
            for value in (given if isinstance(given, tuple) else [given])
        ]
        found, packed = ctypes.c_uint32(), (_c.flame_label * len(raw))(*raw)
        _errors.check(lib.flame_tree_intern_labels(tree, packed, len(raw), found))
        memory.labels[pairs] = found.value
    return memory.labels[pairs]


def _raw_samples(
    frames: bytearray, depths: array[int], flags: int
) -> ctypes.Array[_c.flame_sample]:
    samples = (_c.flame_sample * len(depths))()
    start = ctypes.addressof(_start_of(ctypes.c_uint32, frames)) if frames else 0
    stride, pointer = ctypes.sizeof(_c.flame_sample), ctypes.POINTER(ctypes.c_uint32)
    for sample, depth in zip(samples, depths):
        sample.size, sample.depth, sample.flags = stride, depth, flags
        sample.frames = ctypes.cast(start, pointer)
        start += depth * _ID_BYTES
    return samples


def add_stacks(tree: Pointer, memory: Memory, stacks: Iterable[Any], leaf_first: bool) -> None:
    if len(memory.frames) + len(memory.labels) > _MOST_REMEMBERED:
        memory.forget_ids()
    getter, join, plain, ids = operator.itemgetter, b"".join, (list, tuple), memory.frames
    frames, depths, weights = bytearray(), array("I"), list[Any]()
    described: dict[int, Sample] = {}
    for item in stacks:
        if type(item) is Sample:
            described[len(weights)], item = item, item[:2]
        given, weight = item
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

    flags = _c.LEAF_FIRST if leaf_first else 0
    samples: Any = described and _raw_samples(frames, depths, flags)
    for index, sample in described.items():
        _describe(samples[index], sample, _labels_id(tree, memory, sample.labels or {}))
    try:
        values, width = _weights.store(tree, weights, memory.inexact_metrics)
    except OverflowError:
        raise _errors.exception(_c.ERR_OVERFLOW) from None
    stored = _start_of(ctypes.c_int64, values), width
    if samples:
        _errors.check(lib.flame_tree_add_samples(tree, samples, len(samples), *stored))
    else:
        packed_stacks = _start_of(ctypes.c_uint32, frames), _start_of(ctypes.c_uint32, depths)
        _errors.check(lib.flame_tree_add_batch(tree, *packed_stacks, len(depths), flags, *stored))


def _describe(raw: _c.flame_sample, sample: Sample, labels: int) -> None:
    raw.labels = labels
    raw.duration = _unsigned("duration", sample.duration, 63)
    if sample.time is not None:
        raw.time = _times.nanoseconds(sample.time)
        raw.flags |= _c.SAMPLE_TIMED
