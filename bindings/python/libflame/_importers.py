"""Trees from the standard library's profilers, and from pandas."""

from __future__ import annotations

import marshal
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Optional

from . import _pandas
from ._model import Frame, Kind, Metric
from ._plugins import Input, register_reader
from ._tree import Tree

if TYPE_CHECKING:
    import cProfile
    import pstats
    import tracemalloc

_Function = tuple[str, int, str]  # file, line and name
_Shares = dict[Optional[_Function], int]  # by caller; None is the world outside the profile

# Time under this part of the whole follows just its likeliest caller, which bounds the work.
_FINEST_SPLIT = 20_000


def from_tracemalloc(snapshot: tracemalloc.Snapshot) -> Tree:
    """The live memory of a snapshot, as "inuse_space" in bytes and "inuse_objects".

    Frames are named by file and line, since tracemalloc does not know functions.
    """

    def frame_of(place: tracemalloc.Frame) -> Frame:
        name = f"{os.path.basename(place.filename)}:{place.lineno}"
        return Frame(name, file=place.filename, line=max(place.lineno, 0), kind=Kind.INTERPRETED)

    tree = Tree([Metric("inuse_space", "bytes"), "inuse_objects"])
    tree.add_many(
        (map(frame_of, statistic.traceback), (statistic.size, statistic.count))
        for statistic in snapshot.statistics("traceback")
    )
    return tree


def from_cprofile(source: cProfile.Profile | pstats.Stats | str | os.PathLike[str]) -> Tree:
    """A tree from a cProfile.Profile, pstats.Stats or a file of either, as "time" in nanoseconds.

    The stacks are inferred. cProfile records only who called whom, so each function's own time is
    shared out among its callers, and theirs, in proportion. A stack may never have occurred.
    """
    import pstats  # slow to import, and seldom needed

    stats: Any = source
    if not isinstance(source, pstats.Stats):
        stats = pstats.Stats(os.fspath(source) if isinstance(source, os.PathLike) else source)
    tree = Tree()
    _add_calls(stats.stats, tree)
    return tree


def _add_calls(stats: dict[_Function, Any], tree: Tree) -> None:
    frames = {function: _frame_of(function) for function in stats}
    paths = _CallGraph(stats).paths()
    tree.add_metric(Metric("time", "nanoseconds"))
    tree.set_meta("title", "cProfile (stacks are inferred)")
    tree.add_many(((map(frames.__getitem__, path), ns) for path, ns in paths), leaf_first=True)


def _read_cprofile(source: Input, tree: Tree) -> None:
    """Python's cProfile and pstats; the stacks are inferred"""
    try:
        _add_calls(marshal.loads(source.read()), tree)
    except (AttributeError, EOFError, LookupError, TypeError, ValueError) as error:
        source.fail(f"this is no whole file of cProfile's: {error}")


register_reader("cprofile", _read_cprofile)


def _frame_of(function: _Function) -> Frame:
    file, line, name = function
    if file == "~":
        return Frame(name, kind=Kind.NATIVE)
    return Frame(name, file=file, line=line, kind=Kind.INTERPRETED)


def _nanoseconds(seconds: float) -> int:
    return max(0, round(seconds * 1e9))


def _split(amount: int, shares: _Shares) -> Iterator[tuple[_Function | None, int]]:
    """Share an amount out so that the parts add up to it exactly."""
    rest = sum(shares.values())
    for caller, share in shares.items():
        if part := share and amount * share // rest:
            yield caller, part
        amount, rest = amount - part, rest - share


class _CallGraph:
    def __init__(self, stats: dict[_Function, Any]) -> None:
        self._own = {function: _nanoseconds(entry[2]) for function, entry in stats.items()}
        self._own_by_caller: dict[_Function, _Shares] = {}
        self._all_by_caller: dict[_Function, _Shares] = {}
        for function, (_, calls, own, cumulative, callers) in stats.items():
            edges = {caller: edge for caller, edge in callers.items() if caller in stats}
            if not all(isinstance(edge, tuple) for edge in edges.values()):
                raise ValueError("these statistics lack times by caller: record with cProfile")
            has_outside_calls = calls > sum(edge[0] for edge in edges.values())
            for table, whole, field in (
                (self._own_by_caller, own, 2),
                (self._all_by_caller, cumulative, 3),
            ):
                shares: _Shares = {key: _nanoseconds(edge[field]) for key, edge in edges.items()}
                if has_outside_calls:
                    others = sum(share for key, share in shares.items() if key != function)
                    shares[None] = max(1, _nanoseconds(whole) - others)
                table[function] = shares
        self._way_out = self._shortest_ways_out()

    def _shortest_ways_out(self) -> dict[_Function, _Function | None]:
        """For each function, the caller that is nearest to the outside."""
        callees: dict[_Function | None, list[_Function]] = {}
        for function, callers in self._all_by_caller.items():
            for caller in callers:
                callees.setdefault(caller, []).append(function)
        way_out: dict[_Function, _Function | None] = {}
        queue: list[_Function | None] = [None]
        for caller in queue:
            for function in callees.get(caller, ()):
                if function not in way_out:
                    way_out[function] = caller
                    queue.append(function)
        return way_out

    def paths(self) -> Iterator[tuple[list[_Function], int]]:
        """Stacks, leaf first, whose times add up to each function's own."""
        finest = sum(self._own.values()) // _FINEST_SPLIT
        work = [([function], own) for function, own in self._own.items() if own]
        while work:
            path, amount = work.pop()
            table = self._own_by_caller if len(path) == 1 else self._all_by_caller
            shares = {key: n for key, n in table[path[-1]].items() if n and key not in path}
            if not shares:  # recursion has used the callers up
                while caller := self._way_out.get(path[-1]):
                    path.append(caller)
                yield path, amount
                continue
            if amount <= finest:
                shares = {max(shares, key=shares.__getitem__): 1}
            for caller, part in _split(amount, shares):
                if caller is None:
                    yield path, part
                else:
                    work.append(([*path, caller], part))


def from_pandas(
    table: Any,
    *,
    stack: str = "stack",
    weights: str | list[str] | None = None,
    labels: str | list[str] | None = None,
    **options: object,
) -> Tree:
    """A tree from a DataFrame with a row for each sample, as `Tree.to_pandas` gives.

    A stack is a sequence of frames, or their names joined by ";". By default the numeric columns
    are the `weights` and those of text the `labels`. The columns "time" and "duration" are used if
    they are there. Takes the options of trees.
    """
    tree = Tree((), **{"keep": "all", **options})
    columns = ([given] if isinstance(given, str) else given for given in (weights, labels))
    _pandas.fill(tree, table, stack, *columns)
    return tree
