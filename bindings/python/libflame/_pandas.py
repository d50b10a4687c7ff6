"""Trees as pandas' data frames, and back. pandas is imported only here, and only when asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from ._model import Metric, Sample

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


def of_samples(tree: Tree) -> Any:
    import pandas

    samples: list[Any] = list(tree.kept_samples())
    stacks = [tuple(frame.name for frame in sample.stack) for sample in samples]
    columns: dict[str, Any] = {
        "stack": pandas.Series(stacks, dtype=object),
        "function": [stack[-1] if stack else "" for stack in stacks],
    }
    metrics = {}
    for index, metric in enumerate(tree.metrics):
        if not metric.run:
            name = _free_name("base_" * metric.baseline + metric.name, _OWN_COLUMNS)
            weights = [_plain(sample.weights[index]) for sample in samples]
            columns[name] = pandas.Series(weights, dtype="float64" if metric.decimals else "int64")
            metrics[name] = metric.name, metric.unit, 0, metric.baseline
    times = [sample.time for sample in samples if sample.time is not None]
    if times:
        every = pandas.Series([-(2**63) if s.time is None else s.time for s in samples])
        is_clock = min(times) >= _FIRST_CLOCK_TIME
        every = every.to_numpy().view("datetime64[ns]" if is_clock else "timedelta64[ns]")
        columns["time"] = pandas.to_datetime(every, utc=True) if is_clock else every
        columns["duration"] = pandas.to_timedelta([sample.duration for sample in samples])
    for key in tree.labels:
        values = pandas.Series([sample.labels.get(key) for sample in samples], dtype=object)
        columns[_free_name(key, [*columns, *_OWN_COLUMNS])] = values.astype("category")
    table = pandas.DataFrame(columns)
    table.attrs["metrics"] = metrics
    return table


def _stack(given: Any) -> Any:
    return given.split(";") if isinstance(given, str) else given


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
