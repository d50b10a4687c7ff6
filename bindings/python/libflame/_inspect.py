"""Copying what a tree holds into Python values, which then outlive any change to it."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from . import _c, _errors, _options
from ._handle import Pointer
from ._library import lib
from ._model import Frame, Function, Kind, Metric, Node, Verdict, Weight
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


def _frame(tree: Pointer, frame_id: int) -> Frame:
    raw = _c.flame_frame()
    _errors.check(lib.flame_tree_frame(tree, frame_id, raw))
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
    return {frame_id: _frame(tree, frame_id) for frame_id in set(ids) - {_c.NONE}}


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


def _column(tree: Pointer, column: int, metric: int = 0) -> ctypes.Array[ctypes.c_int64]:
    cells = (ctypes.c_int64 * stat(tree, _c.STAT_NODES))()
    _errors.check(lib.flame_tree_column(tree, column, metric, 0, len(cells), cells))
    return cells


def samples(tree: Pointer) -> Iterator[tuple[tuple[Frame, ...], tuple[Weight, ...]]]:
    parents, frame_ids = _column(tree, _c.COLUMN_PARENT), _column(tree, _c.COLUMN_FRAME)
    frames = _frames(tree, frame_ids)
    decimals = [metric.decimals for metric in metrics(tree)]
    columns = [_column(tree, _c.COLUMN_SELF, index) for index in range(len(decimals))]

    def path_to(node: int) -> tuple[Frame, ...]:
        path = []
        while node:
            path.append(frames[frame_ids[node]])
            node = parents[node]
        return tuple(reversed(path))

    return (
        (path_to(node), tuple(map(_weight, stored, decimals)))
        for node, stored in enumerate(zip(*columns))
        if any(stored)
    )


def _function(table: _Summary, entry: _c.Sized, is_diff: bool) -> Function:
    frame = table.frames.get(entry.frame, _ROOT)
    record: Function = {
        "name": frame.name,
        "module": frame.module,
        "file": frame.file,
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
