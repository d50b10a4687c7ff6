"""The plain values that go into a tree and come out of it."""

import enum
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal, NamedTuple, Optional, TypedDict, Union

Weight = Union[int, Decimal]
Number = Union[int, float, Decimal]
Weights = Union[Number, Sequence[Number]]
Stack = Iterable[Union[str, bytes, "Frame"]]
Labels = Mapping[str, Union[str, int, tuple[Union[str, int], ...]]]
Time = Union[int, datetime]
Verdict = Literal["untested", "noise", "grew", "shrank"]


class Kind(enum.IntEnum):
    """What a frame stands for."""

    UNKNOWN = 0
    NATIVE = 1
    KERNEL = 2
    JIT = 3
    INTERPRETED = 4
    PROCESS = 5
    THREAD = 6
    LABEL = 7
    OTHER = 8
    LOST = 9


@dataclass(frozen=True)
class Frame:
    """A place in a program. Every field is part of its identity."""

    name: str
    module: str = ""
    file: str = ""
    line: int = 0
    column: int = 0
    address: int = 0
    build_id: str = ""
    kind: Kind = Kind.UNKNOWN
    inlined: bool = False
    waker: bool = False
    marked: bool = False


@dataclass(frozen=True)
class Metric:
    """One column of weights. `baseline` marks a diff's before side, and `run` a repeated run."""

    name: str
    unit: str = "count"
    decimals: int = 0
    baseline: bool = False
    run: int = 0


@dataclass(frozen=True)
class Node:
    """One box of the graph. `parent` is a position in the walk that gave this node."""

    name: str
    frame: Optional[Frame]
    depth: int
    parent: Optional[int]
    self: Weight
    total: Weight
    base_self: Weight
    base_total: Weight
    x: Weight
    width: Weight


class Sample(NamedTuple):
    """A stack with its weights, labels and time. Times are nanoseconds, from 1970 on a clock."""

    stack: Stack
    weights: Weights
    labels: Optional[Labels] = None
    time: Optional[Time] = None
    duration: int = 0


class _Weighed(TypedDict):
    name: str
    module: str
    file: str
    self: Weight
    total: Weight


class Function(_Weighed, total=False):
    """One record of `Tree.top`. Only a diff has the optional keys."""

    base_self: Weight
    base_total: Weight
    change: float
    change_low: Optional[float]
    change_high: Optional[float]
    verdict: Verdict
