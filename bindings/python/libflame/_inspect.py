"""Copying what a tree holds into Python values, which then outlive any change to it."""

from __future__ import annotations

import ctypes
import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from types import MappingProxyType
from typing import Any

from . import _c, _errors, _options
from ._handle import Pointer
from ._library import lib
from ._model import Frame, Function, Kind, Labels, Metric, Node, Sample, Verdict, Weight
from ._text import bytes_of, decode

_ROOT = Frame("all")
_VERDICTS: dict[int, Verdict] = {
    _c.VERDICT_UNTESTED: "untested",
    _c.VERDICT_NOISE: "noise",
    _c.VERDICT_GREW: "grew",
    _c.VERDICT_SHRANK: "shrank",
}


def _weight(stored: int, decimals: int) -> Weight:
    # From text, since arithmetic would round to the precision of the caller's decimal context.
    return Decimal(f"{stored}e-{decimals}") if decimals else stored


def stat(tree: Pointer, which: int) -> int:
    return int(lib.flame_tree_stat(tree, which))


def _metric(tree: Pointer, index: int) -> Metric:
    raw = _c.flame_metric()
    _errors.check(lib.flame_tree_metric(tree, index, raw))
    baseline = bool(raw.flags & _c.METRIC_BASELINE)
    return Metric(decode(raw.name), decode(raw.unit), raw.decimals, baseline, raw.run)


def metrics(tree: Pointer) -> tuple[Metric, ...]:
    return tuple(_metric(tree, index) for index in range(stat(tree, _c.STAT_METRICS)))


def totals(tree: Pointer) -> dict[str, Weight]:
    return {
        metric.name: _weight(lib.flame_tree_total(tree, index), metric.decimals)
        for index, metric in enumerate(metrics(tree))
        if not metric.baseline and not metric.run
    }


def meta(tree: Pointer) -> dict[str, str]:
    entries = {}
    key, value = ctypes.c_char_p(), ctypes.c_char_p()
    for index in range(stat(tree, _c.STAT_META)):
        _errors.check(lib.flame_tree_meta(tree, index, key, value))
        entries[decode(key.value or b"")] = decode(value.value or b"")
    return entries


def warnings(tree: Pointer) -> tuple[str, ...]:
    found = (lib.flame_tree_warning(tree, index) for index in itertools.count())
    return tuple(map(decode, itertools.takewhile(bool, found)))


def raw_frame(tree: Pointer, frame_id: int) -> _c.flame_frame:
    raw = _c.flame_frame()
    _errors.check(lib.flame_tree_frame(tree, frame_id, raw))
    return raw


def frame_of(raw: _c.flame_frame) -> Frame:
    return Frame(
        name=decode(bytes_of(raw.name)),
        module=decode(bytes_of(raw.module)),
        file=decode(bytes_of(raw.file)),
        line=raw.line,
        column=raw.column,
        address=raw.address,
        build_id=decode(bytes_of(raw.build_id)),
        kind=Kind(raw.kind if raw.kind < len(Kind) else Kind.UNKNOWN),
        inlined=bool(raw.flags & _c.FRAME_INLINED),
        waker=bool(raw.flags & _c.FRAME_WAKER),
        marked=bool(raw.flags & _c.FRAME_MARKED),
    )


def _frames(tree: Pointer, ids: Iterable[int]) -> dict[int, Frame]:
    return {frame_id: frame_of(raw_frame(tree, frame_id)) for frame_id in set(ids) - {_c.NONE}}


class _Summary:
    """The entries of a view or a table, with the frames that they name."""

    def __init__(
        self,
        tree: Pointer,
        options: Mapping[str, object],
        calls: tuple[Any, ...],
        entry: type[_c.Sized],
        most: int | None = None,
    ) -> None:
        new, count_of, metric_of, copy, free = calls
        handle = Pointer()
        try:
            _errors.call(new, tree, _options.pack(options), handle)
            count = count_of(handle) if most is None else min(most, count_of(handle))
            self.entries = (entry * count)()
            if count:
                self.entries[0] = entry()
                _errors.check(copy(handle, 0, count, self.entries))
            metric = metric_of(handle)
            if calls is _TABLE_CALLS:
                self.whole = entry()
                _errors.check(lib.flame_table_total(handle, self.whole))
        finally:
            free(handle)
        self.metric = Metric("") if metric == _c.NONE else _metric(tree, metric)
        self.frames = _frames(tree, (item.frame for item in self.entries))

    def weight(self, stored: int) -> Weight:
        return _weight(stored, self.metric.decimals)


_VIEW_CALLS = (
    lib.flame_view_new,
    lib.flame_view_count,
    lib.flame_view_metric,
    lib.flame_view_rows,
    lib.flame_view_free,
)
_TABLE_CALLS = (
    lib.flame_table_new,
    lib.flame_table_count,
    lib.flame_table_metric,
    lib.flame_table_functions,
    lib.flame_table_free,
)


def nodes(tree: Pointer, options: Mapping[str, object]) -> Iterator[Node]:
    view = _Summary(tree, options, _VIEW_CALLS, _c.flame_row)
    return (
        Node(
            name=view.frames.get(row.frame, _ROOT).name,
            frame=view.frames.get(row.frame),
            depth=row.depth,
            parent=None if row.parent == _c.NONE else row.parent,
            self=view.weight(row.self),
            total=view.weight(row.total),
            base_self=view.weight(row.base_self),
            base_total=view.weight(row.base_total),
            x=view.weight(row.x),
            width=view.weight(row.width),
        )
        for row in view.entries
    )


def stacks(
    tree: Pointer, options: Mapping[str, object]
) -> Iterator[tuple[tuple[str, ...], Weight]]:
    view = _Summary(tree, options, _VIEW_CALLS, _c.flame_row)

    def walk() -> Iterator[tuple[tuple[str, ...], Weight]]:
        path: list[str] = []
        for row in view.entries:
            if row.depth:
                path[row.depth - 1 :] = [view.frames[row.frame].name]
            if row.self:
                yield tuple(path), view.weight(row.self)

    return walk()


def _column(tree: Pointer, column: int, metric: int = 0) -> list[int]:
    count = stat(tree, _c.STAT_NODES if column < _c.COLUMN_SAMPLE_NODE else _c.STAT_SAMPLES)
    cells = (ctypes.c_int64 * count)()
    if count:
        _errors.check(lib.flame_tree_column(tree, column, metric, 0, count, cells))
    return cells[:]


def _paths(tree: Pointer) -> Callable[[int], tuple[Frame, ...]]:
    parents, frame_ids = _column(tree, _c.COLUMN_PARENT), _column(tree, _c.COLUMN_FRAME)
    frames = _frames(tree, frame_ids)

    def path_to(node: int) -> tuple[Frame, ...]:
        path = []
        while node:
            path.append(frames[frame_ids[node]])
            node = parents[node]
        return tuple(reversed(path))

    return path_to


def samples(tree: Pointer) -> Iterator[tuple[tuple[Frame, ...], tuple[Weight, ...]]]:
    path_to, decimals = _paths(tree), [metric.decimals for metric in metrics(tree)]
    columns = [_column(tree, _c.COLUMN_SELF, index) for index in range(len(decimals))]
    return (
        (path_to(node), tuple(map(_weight, stored, decimals)))
        for node, stored in enumerate(zip(*columns))
        if any(stored)
    )


def labels_of(tree: Pointer, labels_id: int) -> Labels:
    count = ctypes.c_size_t()
    _errors.check(lib.flame_tree_labels(tree, labels_id, None, 0, count))
    raw = (_c.flame_label * (count.value + 1))(_c.flame_label())
    _errors.check(lib.flame_tree_labels(tree, labels_id, raw, count.value, count))
    found: dict[str, list[str | int]] = {}
    for label in raw[: count.value]:
        text = decode(bytes_of(label.value))
        value = int(text) if label.flags & _c.LABEL_NUMBER else text
        found.setdefault(decode(bytes_of(label.key)), []).append(value)
    return MappingProxyType({k: tuple(v) if len(v) > 1 else v[0] for k, v in found.items()})


def kept_samples(tree: Pointer) -> Iterator[Sample]:
    path_to = functools.cache(_paths(tree))
    decimals = [metric.decimals for metric in metrics(tree)]
    nodes, sets, times, durations = (
        _column(tree, column) for column in range(_c.COLUMN_SAMPLE_NODE, _c.COLUMN_SAMPLE_VALUE)
    )
    values = [_column(tree, _c.COLUMN_SAMPLE_VALUE, index) for index in range(len(decimals))]
    rests = [_column(tree, _c.COLUMN_SELF, index) for index in range(len(decimals))]
    labels = {0: MappingProxyType({}), **{found: labels_of(tree, found) for found in set(sets)}}

    def walk() -> Iterator[Sample]:
        for node, found, time, duration, *stored in zip(nodes, sets, times, durations, *values):
            for rest, value in zip(rests, stored):
                rest[node] -= value
            weights = tuple(map(_weight, stored, decimals))
            when = None if time == _c.NO_TIME else time
            yield Sample(path_to(node), weights, labels[found], when, duration)
        for node, left in enumerate(zip(*rests)):
            if any(left):
                yield Sample(path_to(node), tuple(map(_weight, left, decimals)), labels[0])

    return walk()


def label_totals(tree: Pointer) -> dict[str, dict[str | int, Weight]]:
    by_set: Counter[int] = Counter()
    weights = _column(tree, _c.COLUMN_SAMPLE_VALUE)
    for labels_id, weight in zip(_column(tree, _c.COLUMN_SAMPLE_LABELS), weights):
        by_set[labels_id] += weight
    found: dict[str, Counter[str | int]] = {}
    for labels_id, weight in by_set.items():
        for key, given in labels_of(tree, labels_id).items():
            for value in given if isinstance(given, tuple) else [given]:
                found.setdefault(key, Counter())[value] += weight
    decimals = _metric(tree, 0).decimals if found else 0
    return {
        key: {value: _weight(weight, decimals) for value, weight in sums.most_common()}
        for key, sums in sorted(found.items())
    }


def _function(table: _Summary, entry: _c.Sized, is_diff: bool) -> Function:
    frame = table.frames.get(entry.frame, _ROOT)
    record: Function = {
        "name": frame.name,
        "module": "" if entry.flags & _c.FUNCTION_SEVERAL_MODULES else frame.module,
        "file": "" if entry.flags & _c.FUNCTION_SEVERAL_FILES else frame.file,
        "self": table.weight(entry.self),
        "total": table.weight(entry.total),
    }
    if is_diff:
        tested = entry.verdict != _c.VERDICT_UNTESTED
        record["base_self"] = table.weight(entry.base_self)
        record["base_total"] = table.weight(entry.base_total)
        record["change"] = entry.change
        record["change_low"] = entry.change_low if tested else None
        record["change_high"] = entry.change_high if tested else None
        record["verdict"] = _VERDICTS[entry.verdict]
    return record


def functions(tree: Pointer, most: int | None, options: Mapping[str, object]) -> list[Function]:
    table = _Summary(tree, options, _TABLE_CALLS, _c.flame_function, most)
    is_diff = any(other.baseline and other.name == table.metric.name for other in metrics(tree))
    return [_function(table, entry, is_diff) for entry in table.entries]


def regressions(tree: Pointer, options: Mapping[str, object]) -> list[Function]:
    table = _Summary(tree, {**options, "check": True}, _TABLE_CALLS, _c.flame_function)
    grown = [entry for entry in table.entries if entry.verdict == _c.VERDICT_GREW]
    if not grown and table.whole.verdict == _c.VERDICT_GREW:
        grown = [table.whole]
    return [_function(table, entry, is_diff=True) for entry in grown]
