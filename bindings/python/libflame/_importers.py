"""Trees from the standard library's profilers, and from pandas."""

from __future__ import annotations

import marshal
import os
from typing import TYPE_CHECKING, Any

from . import _pandas
from ._model import Frame, Kind, Metric
from ._reading import read
from ._tree import Tree

if TYPE_CHECKING:
    import cProfile
    import pstats
    import tracemalloc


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
    return read(marshal.dumps(stats.stats), "cprofile")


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
