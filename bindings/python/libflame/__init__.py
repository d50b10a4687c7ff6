"""Build, read, merge, compare and draw flame graphs.

    tree = libflame.read("cpu.pb.gz")
    tree.focus("parse").save("cpu.svg", title="CPU")

Keywords are the library's option keys, with underscores for hyphens.
"""

from ._context import input_formats, output_formats
from ._errors import (
    Error,
    FormatError,
    LimitError,
    MismatchError,
    OptionError,
    ReadWarning,
    UnsupportedError,
    WeightOverflowError,
)
from ._importers import from_cprofile, from_pandas, from_tracemalloc
from ._labelling import labels
from ._launchers import load_ipython_extension
from ._library import version as _version
from ._model import Frame, Function, Kind, Metric, Node, Sample
from ._plugins import Input, register_emitter, register_reader, register_transform
from ._reading import read, read_diff
from ._recording import record
from ._sampler import Profiler, profile
from ._store import Store
from ._tree import Tree, diff

__version__ = _version()

__all__ = [
    "Error",
    "FormatError",
    "Frame",
    "Function",
    "Input",
    "Kind",
    "LimitError",
    "Metric",
    "MismatchError",
    "Node",
    "OptionError",
    "Profiler",
    "ReadWarning",
    "Sample",
    "Store",
    "Tree",
    "UnsupportedError",
    "WeightOverflowError",
    "diff",
    "from_cprofile",
    "from_pandas",
    "from_tracemalloc",
    "input_formats",
    "labels",
    "load_ipython_extension",
    "output_formats",
    "profile",
    "read",
    "read_diff",
    "record",
    "register_emitter",
    "register_reader",
    "register_transform",
]

# Tracebacks and pickles then hold the public names, and the modules behind them are free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
