"""The frame tree."""

from __future__ import annotations

import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import IO, TYPE_CHECKING, Any, Literal, Union, overload

from . import (
    _arrow,
    _building,
    _c,
    _context,
    _emitting,
    _errors,
    _inspect,
    _options,
    _pandas,
    _pickling,
    _rewriting,
)
from ._callbacks import Call
from ._handle import Handle, Pointer, with_both
from ._library import lib
from ._model import Frame, Function, Labels, Metric, Node, Sample, Stack, Time, Weight, Weights
from ._text import c_string, decode

Match = Union[str, re.Pattern[str], Callable[[Frame], object]]
Rule = Union[str, re.Pattern[str], Callable[[Frame], Union[str, Frame]]]
Selection = Union[str, list[str], Mapping[str, object]]

_NATIVE_TRANSFORMS = "demangle", "inline", "symbolize"


def _owning_handle() -> Handle:
    """C fills the pointer in, so that no exception can come between making and owning."""
    return Handle("tree", free=lib.flame_tree_free)


class Tree:
    """Stacks merged by their common prefixes, with a weight for each metric.

    `metrics` are names or `Metric`s; a tree without any counts "samples". The options are those
    of trees: `order`, `max_bytes` and `keep`. Threads may share a tree, and then take turns.
    """

    def __init__(self, metrics: Iterable[str | Metric] = (), **options: object) -> None:
        self._attach(_owning_handle())
        opts = _options.pack(options)
        _errors.call(lib.flame_tree_new, _context.pointer, opts, self._handle.pointer)
        for metric in [metrics] if isinstance(metrics, (str, Metric)) else metrics:
            self.add_metric(metric)

    def _attach(self, handle: Handle) -> None:
        self._handle = handle
        self._memory = _building.Memory()

    # Building

    def add_metric(self, metric: str | Metric) -> None:
        """Add a column of weights, unless the tree has it already."""
        described = metric if isinstance(metric, Metric) else Metric(metric)
        self._handle.change(_building.add_metric, described)

    def add(
        self,
        stack: Stack,
        weight: Weights = 1,
        *,
        leaf_first: bool = False,
        labels: Labels | None = None,
        time: Time | None = None,
        duration: int = 0,
    ) -> None:
        """Add a stack of names or `Frame`s, root first, with a weight or one for each metric.

        Its labels and time, as in a `Sample`, are kept as far as the tree's option `keep` asks.
        """
        is_plain = labels is None and time is None
        sample = (stack, weight) if is_plain else Sample(stack, weight, labels, time, duration)
        self.add_many([sample], leaf_first=leaf_first)

    def add_many(
        self,
        stacks: Iterable[tuple[Stack, Weights] | Sample] | Mapping[Any, Weights],
        *,
        leaf_first: bool = False,
    ) -> None:
        """Add `Sample`s, pairs of stack and weight, or a mapping or Series: all of them or none."""
        items: Iterable[Any] = stacks.items() if isinstance(stacks, Mapping) else stacks
        if hasattr(stacks, "index") and getattr(getattr(stacks, "dtype", 0), "kind", "O") != "O":
            items = _pandas.pairs_of(stacks)
        self._handle.change(_building.add_stacks, self._memory, items, leaf_first)

    def set_meta(self, key: str, value: str | None) -> None:
        """Set an entry of the metadata, such as "title". None removes it."""
        text = None if value is None else c_string(value)
        _errors.check(self._handle.change(lib.flame_tree_set_meta, c_string(key), text))

    def clear(self) -> None:
        """Drop all stacks and metadata. The metrics stay."""

        def clear(tree: Pointer) -> None:
            self._memory.forget_ids()
            lib.flame_tree_clear(tree)

        self._handle.change(clear)

    # Looking

    @property
    def total(self) -> Weight:
        """The sum of the first metric: an int, or a Decimal if its weights have decimals."""
        return next(iter(self.totals.values()), 0)

    @property
    def totals(self) -> dict[str, Weight]:
        """The sum of each metric, by name; in a diff, of the after side."""
        return self._handle.read(_inspect.totals)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """Every column of weights, the default first."""
        return self._handle.read(_inspect.metrics)

    @property
    def meta(self) -> Mapping[str, str]:
        """The profile's metadata. Change it with `set_meta`."""
        return MappingProxyType(self._handle.read(_inspect.meta))

    @property
    def format(self) -> str | None:
        """The format that the tree was read from, "mixed", or None."""
        name = self._handle.read(lib.flame_tree_format)
        return None if name is None else decode(name)

    @property
    def time_ordered(self) -> bool:
        """Whether calls stay in the order of time, as a flame chart needs."""
        return bool(self._handle.read(_inspect.stat, _c.STAT_TIME_ORDERED))

    @property
    def stats(self) -> dict[str, int]:
        """The tree's `nodes`, `frames` and `bytes`, and the `folded_paths` past `max_bytes`."""
        figures = {
            "nodes": _c.STAT_NODES,
            "frames": _c.STAT_FRAMES,
            "bytes": _c.STAT_BYTES,
            "folded_paths": _c.STAT_FOLDED_PATHS,
        }
        return {name: self._handle.read(_inspect.stat, which) for name, which in figures.items()}

    @property
    def labels(self) -> dict[str, dict[str | int, Weight]]:
        """For each key of the labels kept, its values with their weights, heaviest first."""
        return self._handle.read(_inspect.label_totals)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the diff or transform that made this tree had to say."""
        return self._handle.read(_inspect.warnings)

    def nodes(self, **options: object) -> Iterator[Node]:
        """Walk the boxes of the graph, each before its children. Takes the options of views."""
        return self._handle.read(_inspect.nodes, options)

    def stacks(self, **options: object) -> Iterator[tuple[tuple[str, ...], Weight]]:
        """Walk the stacks as names, with one metric's weight. Takes the options of views."""
        return self._handle.read(_inspect.stacks, options)

    def samples(self) -> Iterator[tuple[tuple[Frame, ...], tuple[Weight, ...]]]:
        """Walk the stacks as they are stored: whole frames, and a weight for each of `metrics`."""
        return self._handle.read(_inspect.samples)

    def kept_samples(self) -> Iterator[Sample]:
        """Walk the samples with their labels and time, and then the weight that has neither."""
        return self._handle.read(_inspect.kept_samples)

    def to_pandas(self, rows: Literal["samples", "functions"] = "samples", **options: Any) -> Any:
        """A DataFrame with numeric weights: of `kept_samples`, or of `top` with its options."""
        if rows == "functions":
            return _pandas.of_functions(self, options)
        if rows != "samples" or options:
            raise _errors.OptionError('rows is "samples", which has no options, or "functions"')
        return self._handle.read(_pandas.of_samples)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The samples as they are now, for DuckDB, Polars, pyarrow and the like."""
        return self._handle.read(_arrow.stream_capsule)

    def top(self, rows: int | None = None, **options: object) -> list[Function]:
        """A record for each function, heaviest first; in a diff, by the largest change.

        `rows` keeps only the first so many, unless it is 0. Takes the options of tables.
        """
        if rows is not None and rows < 0:
            raise _errors.OptionError(f"rows must be at least 0, not {rows}")
        return self._handle.read(_inspect.functions, rows or None, options)

    def regressions(self, **options: object) -> list[Function]:
        """The records of `top` that grew significantly, in a diff of three or more runs a side.

        If none did but the total of a run did, the one record is that of the total, named "all".
        """
        return self._handle.read(_inspect.regressions, options)

    # Merging and transforming

    def copy(self) -> Tree:
        """Make an equal tree that shares nothing with this one."""
        result = unfilled_tree()
        out = result._handle.pointer
        self._handle.read(lambda tree: _errors.call(lib.flame_tree_copy, tree, out))
        return result

    def merge(self, other: Tree, **options: object) -> None:
        """Add every stack of another tree to this one. Takes the options of merging."""
        source = handle_of(other.copy() if other is self else other)
        opts = _options.pack(options)

        def merge(target: Pointer) -> None:
            source.read(lambda tree: _errors.call(lib.flame_tree_merge, target, tree, opts))

        with_both(self._handle, source, lambda: self._handle.change(merge))

    def __iadd__(self, other: Tree) -> Tree:
        if not isinstance(other, Tree):
            return NotImplemented
        self.merge(other)
        return self

    def __add__(self, other: Tree) -> Tree:
        return self.copy().__iadd__(other) if isinstance(other, Tree) else NotImplemented

    def __radd__(self, other: int) -> Tree:
        """Lets sum() start from its 0."""
        return self.copy() if isinstance(other, int) and other == 0 else NotImplemented

    def transform(self, name: str, /, **options: object) -> Tree:
        """Make a new tree by the transform of this name. Each is a method as well."""
        if _rewriting.is_pythons(options.get("pattern")):
            return _rewriting.filtered(self, name, **options)
        if name == "rename" and isinstance(options.get("rule"), str) and "to" in options:
            options["rule"] = f"{options['rule']}=>{options.pop('to')}"
        if name == "rename" and _rewriting.is_pythons(options.get("rule")):
            return _rewriting.renamed(self, **options)
        if name in _NATIVE_TRANSFORMS:
            _context.optional("native")
        result = unfilled_tree()
        arguments = c_string(name), _options.pack(options), result._handle.pointer
        call = Call().run if _context.python_formats(_c.TRANSFORM) else _errors.call
        self._handle.read(
            lambda tree: _context.using(call, lib.flame_tree_transform, tree, *arguments)
        )
        for warning in result.warnings:
            warnings.warn(_errors.ReadWarning(warning), stacklevel=3)
        return result

    def label(self, label: Selection | None = None, /, **labels: object) -> Tree:
        """Keep the samples that pass tests such as "tid!=7", or have labels such as `tid=7`.

        A list gives alternatives, and a compiled pattern is looked for. Returns a new tree.
        """
        return self.transform("label", label=_options.label_tests(label, labels))

    def set_label(self, label: Selection | None = None, /, **labels: str | int) -> Tree:
        """Give every sample these labels. Returns a new tree."""
        return self.transform("set-label", set_label=_options.label_tests(label, labels))

    def time(self, start: object = None, stop: object = None) -> Tree:
        """Keep a stretch of time: "4s..4.2s", or two bounds. Returns a new tree.

        A bound is a datetime, None, or seconds or a timedelta from the first sample. Negative ones
        count from the end.
        """
        is_range = isinstance(start, str) and ".." in start and stop is None
        return self.transform("time", time=start if is_range else (start, stop))

    def compare(self, after: Selection, before: Selection | None = None, **options: object) -> Tree:
        """The diff of some samples, such as `{"time": (4, 4.2)}`, with others or with the rest."""
        return _diff(self._handle, self._handle, {**options, "before": before, "after": after})

    if TYPE_CHECKING:  # the methods themselves are made from the library's list of transforms

        def base(self, pattern: Match, **options: object) -> Tree: ...
        def callers(self, pattern: Match, **options: object) -> Tree: ...
        def demangle(self, **options: object) -> Tree: ...
        def drop_label(self, drop_label: str | list[str], **options: object) -> Tree: ...
        def exclude(self, pattern: Match, **options: object) -> Tree: ...
        def focus(self, pattern: Match, **options: object) -> Tree: ...
        def fold_recursion(self, **options: object) -> Tree: ...
        def granularity(self, detail: str, **options: object) -> Tree: ...
        def group_by(self, group_by: str | list[str], **options: object) -> Tree: ...
        def hide(self, pattern: Match, **options: object) -> Tree: ...
        def inline(self, **options: object) -> Tree: ...
        def limit_depth(self, depth: int, **options: object) -> Tree: ...
        def prune(self, keep: str | int, **options: object) -> Tree: ...
        def rename(self, rule: Rule, **options: object) -> Tree: ...
        def reverse(self, **options: object) -> Tree: ...
        def scale(self, by: object, **options: object) -> Tree: ...
        def set_time(self, set_time: object, **options: object) -> Tree: ...
        def short_names(self, **options: object) -> Tree: ...
        def symbolize(self, **options: object) -> Tree: ...
        def ungroup(self, **options: object) -> Tree: ...

    # Writing

    @overload
    def emit(self, format: Literal["pprof"], **options: object) -> bytes: ...
    @overload
    def emit(self, format: str, **options: object) -> Any: ...
    def emit(self, format: str, **options: object) -> Any:
        """The tree in a format: str for text, and bytes for what is binary or gzipped."""
        return self._handle.read(_emitting.to_memory, format, options)

    def save(
        self,
        target: str | os.PathLike[str] | IO[bytes] | IO[str],
        format: str | None = None,
        **options: object,
    ) -> None:
        """Write to a path, atomically, or to an open file. The format goes by the suffix."""
        if isinstance(target, (str, bytes, os.PathLike)):
            self._handle.read(_emitting.to_path, os.fsencode(target), format, options)
        elif not hasattr(target, "write"):
            raise TypeError(f"cannot save to {type(target).__name__}: give a path or a file")
        elif isinstance(target, io.TextIOBase):
            target.write(self.emit(format or _emitting.format_for(target), **options))
        else:
            name = format or _emitting.format_for(target)
            _emitting.write_all(target, self._handle.read(_emitting.to_bytes, name, options))

    def show(self, height: int = 500, **options: object) -> _emitting.Picture:
        """What a notebook shows as the graph, with a height in pixels and the options of html."""
        return _emitting.Picture(self.emit("html", **options), height)

    def _repr_html_(self) -> str | None:
        return self.show()._repr_html_() if self._handle.pointer else None

    def __repr__(self) -> str:
        with self._handle.lock:
            if not self._handle.pointer:
                return "<libflame.Tree, closed>"
            totals = ", ".join(f"{name}={total}" for name, total in self.totals.items())
            return f"<libflame.Tree of {self.stats['nodes'] - 1} nodes: {totals or 'empty'}>"

    # Lifetime

    def close(self) -> None:
        """Free the tree now, not when it is collected. Any later use raises ValueError."""
        self._handle.close()
        self._memory.forget_ids()

    def __enter__(self) -> Tree:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> Tree:
        return self.copy()

    def __deepcopy__(self, _: object) -> Tree:
        return self.copy()

    def __getstate__(self) -> _pickling.State:
        return self._handle.read(_pickling.state_of)

    def __setstate__(self, state: _pickling.State) -> None:
        handle = _owning_handle()
        _pickling.restore(state, handle.pointer)
        self._attach(handle)

    def __sizeof__(self) -> int:
        """Dask goes by this when it decides what to move or spill."""
        with self._handle.lock:
            return object.__sizeof__(self) + (self.stats["bytes"] if self._handle.pointer else 0)


def tree_of(handle: Handle) -> Tree:
    tree = Tree.__new__(Tree)
    tree._attach(handle)
    return tree


def unfilled_tree() -> Tree:
    return tree_of(_owning_handle())


def handle_of(tree: Tree) -> Handle:
    if not isinstance(tree, Tree):
        raise TypeError(f"expected a Tree, not {type(tree).__name__}")
    return tree._handle


def _side(trees: Tree | Iterable[Tree]) -> Handle:
    if isinstance(trees, (str, bytes, os.PathLike)):
        raise TypeError("diff compares trees; read_diff compares files")
    if isinstance(trees, Tree):
        return trees._handle
    runs = Tree()
    for run in trees:
        runs.merge(run, as_run=True)
    return runs._handle


def diff(before: Tree | Iterable[Tree], after: Tree | Iterable[Tree], **options: object) -> Tree:
    """Compare two trees, or two lists of repeated runs. Takes the options of diffs."""
    return _diff(_side(before), _side(after), options)


def _diff(old: Handle, new: Handle, options: Mapping[str, object]) -> Tree:
    result = unfilled_tree()
    rest = _options.pack(options), result._handle.pointer

    def compare(base: Pointer) -> None:
        new.read(lambda tree: _errors.call(lib.flame_tree_diff, base, tree, *rest))

    with_both(old, new, lambda: old.read(compare))
    return result


def add_transform_method(name: str, help: str, options: list[_c.flame_option]) -> None:
    keywords = [_options.to_keyword(option.key) for option in options]
    positional = keywords[:1] if options and options[0].flags & _c.OPTION_REQUIRED else []

    def method(self: Tree, /, *values: object, **given: object) -> Tree:
        if len(values) > len(positional):
            raise TypeError(f"{method.__name__}() takes {len(positional)} positional argument(s)")
        return self.transform(name, **dict(zip(positional, values)), **given)

    method.__name__ = name.replace("-", "_")
    method.__qualname__ = f"Tree.{method.__name__}"
    helps = [f"{keyword}: {decode(option.help)}" for keyword, option in zip(keywords, options)]
    method.__doc__ = "\n".join([f"{help}. Returns a new tree.", "", *helps])
    if not hasattr(Tree, method.__name__):
        setattr(Tree, method.__name__, method)


for _plugin in _context.plugins():
    if _plugin.role == _c.TRANSFORM:
        add_transform_method(
            decode(_plugin.name), decode(_plugin.help), _context.options_of(_plugin)
        )
for _name in _NATIVE_TRANSFORMS:
    add_transform_method(_name, "Needs the native library, which is missing", [])
