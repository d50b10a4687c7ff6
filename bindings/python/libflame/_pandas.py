"""Trees as pandas' data frames, and back. pandas is imported only here, and only when asked."""

from __future__ import annotations

import ctypes
import functools
import importlib
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from . import _c, _errors, _inspect
from ._handle import Pointer
from ._library import lib
from ._model import Frame, Metric, Sample

if TYPE_CHECKING:
    from ._tree import Tree

_FIRST_CLOCK_TIME = 978307200 * 10**9  # as samples.h has it
_OWN_COLUMNS = "stack", "function", "time", "duration"


def _plain(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else value


def _free_name(name: str, taken: Iterable[str]) -> str:
    while name in taken:
        name += "_"
    return name


def of_functions(tree: Tree, options: dict[str, Any]) -> Any:
    import pandas

    rows = [{key: _plain(value) for key, value in row.items()} for row in tree.top(**options)]
    table = pandas.DataFrame(rows, columns=None if rows else ["name", "self", "total"])
    return table.astype({key: float for key in ("change_low", "change_high") if key in table})


class _Name(str):
    """A frame's name that remembers the rest of the frame, for the way back."""

    frame: Frame


def _name_of(frame: Frame) -> _Name:
    name = _Name(frame.name)
    name.frame = frame
    return name


def _column(tree: Pointer, column: int, metric: int = 0) -> Any:
    numpy = importlib.import_module("numpy")
    is_of_nodes = column < _c.COLUMN_SAMPLE_NODE
    cells = numpy.empty(
        _inspect.stat(tree, _c.STAT_NODES if is_of_nodes else _c.STAT_SAMPLES), "i8"
    )
    if len(cells):
        start = cells.ctypes.data_as(ctypes.POINTER(ctypes.c_int64))
        _errors.check(lib.flame_tree_column(tree, column, metric, 0, len(cells), start))
    return cells


class _Rows:
    """The columns of `kept_samples` as arrays: the samples, and then the weight that is in none."""

    def __init__(self, tree: Pointer) -> None:
        numpy = importlib.import_module("numpy")
        self.metrics = _inspect.metrics(tree)
        nodes = _column(tree, _c.COLUMN_SAMPLE_NODE)
        values = [_column(tree, _c.COLUMN_SAMPLE_VALUE, i) for i in range(len(self.metrics))]
        rests = [_column(tree, _c.COLUMN_SELF, i) for i in range(len(self.metrics))]
        for rest, kept in zip(rests, values):
            numpy.subtract.at(rest, nodes, kept)
        others = numpy.flatnonzero(numpy.any(rests, axis=0))

        def padded(column: int, filler: int) -> Any:
            return numpy.concatenate([_column(tree, column), numpy.full(len(others), filler, "i8")])

        self.nodes = numpy.concatenate([nodes, others])
        self.weights = [numpy.concatenate([v, rest[others]]) for v, rest in zip(values, rests)]
        self.sets = padded(_c.COLUMN_SAMPLE_LABELS, 0)
        self.times = padded(_c.COLUMN_SAMPLE_TIME, _c.NO_TIME)
        self.durations = padded(_c.COLUMN_SAMPLE_DURATION, 0)


def _stacks_of(tree: Pointer, nodes: list[int]) -> Iterator[tuple[_Name, ...]]:
    """`nodes` ascend, so that a stack can go on from one that is known."""
    parents = _column(tree, _c.COLUMN_PARENT).tolist()
    frames = _column(tree, _c.COLUMN_FRAME).tolist()
    name_of = functools.cache(lambda id: _name_of(_inspect.frame_of(_inspect.raw_frame(tree, id))))
    known: dict[int, tuple[_Name, ...]] = {0: ()}
    for node in nodes:
        path, above = [], node
        while above not in known:
            path.append(name_of(frames[above]))
            above = parents[above]
        known[node] = known[above] + tuple(reversed(path))
        yield known[node]


def _label_columns(tree: Pointer, sets: Any) -> Iterator[tuple[str, Any]]:
    import pandas

    position, ids = pandas.factorize(sets)
    found = [_inspect.labels_of(tree, set_id) for set_id in ids.tolist()]
    for key in sorted({key for labels in found for key in labels}):
        values = pandas.Series([labels.get(key) for labels in found], dtype=object)
        yield key, values.astype("category").array.take(position)


def of_samples(tree: Pointer) -> Any:
    """Rows of one stack or one set of labels share its objects, which are made once."""
    import pandas

    rows = _Rows(tree)
    position, nodes = pandas.factorize(rows.nodes, sort=True)
    stacks = pandas.Series(list(_stacks_of(tree, nodes.tolist())), dtype=object)
    functions = pandas.Series([str(stack[-1]) if stack else "" for stack in stacks], dtype=object)
    columns: dict[str, Any] = {
        "stack": stacks.to_numpy()[position],
        "function": functions.to_numpy()[position],
    }
    metrics = {}
    for metric, weights in zip(rows.metrics, rows.weights):
        if not metric.run:
            name = _free_name("base_" * metric.baseline + metric.name, _OWN_COLUMNS)
            columns[name] = weights / 10**metric.decimals if metric.decimals else weights
            metrics[name] = metric.name, metric.unit, 0, metric.baseline
    times = rows.times[rows.times != _c.NO_TIME]
    if len(times):
        is_clock = times.min() >= _FIRST_CLOCK_TIME
        every = rows.times.view("datetime64[ns]" if is_clock else "timedelta64[ns]")
        columns["time"] = pandas.DatetimeIndex(every).tz_localize("UTC") if is_clock else every
        columns["duration"] = rows.durations.view("timedelta64[ns]")
    for key, values in _label_columns(tree, rows.sets):
        columns[_free_name(key, [*columns, *_OWN_COLUMNS])] = values
    table = pandas.DataFrame(columns, copy=False)
    table.attrs.update(metrics=metrics, meta=_inspect.meta(tree))
    return table


def _stack(given: Any) -> Any:
    if isinstance(given, str):
        return given.split(";")
    return [getattr(name, "frame", name) for name in given]


def pairs_of(series: Any) -> Iterator[tuple[Any, Any]]:
    """A Series of weights, whose index holds the stacks."""
    return zip(map(_stack, series.index), series.tolist())


def _nanoseconds(table: Any, name: str) -> list[Any]:
    if name not in table:
        return [None] * len(table)
    return [
        None if is_missing else getattr(value, "value", value)
        for value, is_missing in zip(table[name].tolist(), table[name].isna())
    ]


def fill(
    tree: Tree, table: Any, stack: str, weights: list[str] | None, labels: list[str] | None
) -> None:
    if stack not in table:
        raise KeyError(f"there is no column {stack!r} of stacks, but {list(table.columns)}")
    rest = [name for name in table.columns if name not in (stack, *_OWN_COLUMNS, *(labels or ()))]
    if weights is None:
        weights = [name for name in rest if table[name].dtype.kind in "iuf"]
    if labels is None:
        labels = [name for name in rest if name not in weights and table[name].dtype.kind == "O"]
    for name in weights:
        tree.add_metric(Metric(*table.attrs.get("metrics", {}).get(name, [str(name)])))
    for key, value in table.attrs.get("meta", {}).items():
        tree.set_meta(key, value)
    rows = zip(*(table[name].fillna(0).tolist() for name in weights)) if weights else None
    cells = [list(zip(table[name].tolist(), table[name].notna())) for name in labels]
    times, durations = _nanoseconds(table, "time"), _nanoseconds(table, "duration")
    tree.add_many(
        Sample(
            _stack(frames),
            next(rows) if rows else 1,
            {str(key): column[row][0] for key, column in zip(labels, cells) if column[row][1]},
            times[row],
            durations[row] or 0,
        )
        for row, frames in enumerate(table[stack])
    )
