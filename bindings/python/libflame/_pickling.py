"""What a pickle holds: a version, and then the tree.

In version 1 that is libflame's JSON, gzipped. No reader takes a tree without metrics, so such a
tree is a pair of its order and its metadata. A third item, if there is one, says what the
tree keeps of samples.
"""

from __future__ import annotations

from typing import Union

from . import _c, _context, _emitting, _errors, _inspect, _options
from ._callbacks import Call
from ._handle import Pointer
from ._library import lib
from ._text import c_string

State = tuple[int, Union[bytes, tuple[str, dict[str, str]]], str]

_VERSION = 1
# Whatever tree could be pickled must open again, however far past the limits of reading.
_NO_LIMITS = {
    "max_depth": 2**31 - 1,
    "max_name": "1G",
    "max_line": "1024T",
    "max_input": "1024T",
    "max_tree": "1024T",
}


def state_of(tree: Pointer) -> State:
    keep = ("none", "labels", "time", "all")[_inspect.stat(tree, _c.STAT_KEEPS)]
    if not _inspect.stat(tree, _c.STAT_METRICS):
        order = "time" if _inspect.stat(tree, _c.STAT_TIME_ORDERED) else "merged"
        return _VERSION, (order, _inspect.meta(tree)), keep
    return _VERSION, _emitting.to_bytes(tree, "json", {"gzip": True}), keep


def restore(state: State, out: Pointer) -> None:
    version, payload, keep = (*state, "none")[:3]
    if version != _VERSION:
        raise _errors.UnsupportedError(f"a pickle of version {version} needs a later libflame")
    if not isinstance(payload, bytes):
        order, meta = payload
        opts = _options.pack({"order": order, "keep": keep})
        _errors.call(lib.flame_tree_new, _context.pointer, opts, out)
        for key, value in meta.items():
            _errors.check(lib.flame_tree_set_meta(out, c_string(key), c_string(value)))
        return
    source = _c.flame_source(name=b"the pickle", data=payload, len=len(payload))
    arguments = _context.pointer, source, b"json", _options.pack({**_NO_LIMITS, "keep": keep}), out
    _context.using(Call().run, lib.flame_read, *arguments)
