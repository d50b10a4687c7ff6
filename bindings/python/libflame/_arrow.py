"""Arrow's PyCapsule interface, by which DuckDB, Polars and pyarrow read a tree."""

from __future__ import annotations

import ctypes
from typing import Any

from . import _errors
from ._handle import Pointer
from ._library import lib

_Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_CAPSULE_NAME = b"arrow_array_stream"


class _Stream(ctypes.Structure):
    _fields_ = (
        ("get_schema", ctypes.c_void_p),
        ("get_next", ctypes.c_void_p),
        ("get_last_error", ctypes.c_void_p),
        ("release", _Callback),
        ("private_data", ctypes.c_void_p),
    )


class _Owner:
    """Releases a stream that no consumer has moved out."""

    def __init__(self) -> None:
        self.stream = _Stream()

    def __del__(self) -> None:
        if self.stream.release:
            self.stream.release(ctypes.addressof(self.stream))


def _python_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_capsule = _python_function(
    "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, _Callback
)
_owners: dict[int, _Owner] = {}  # by the address of their capsule


def _forget(capsule: int, owners: dict[int, _Owner] = _owners) -> None:
    owners.pop(capsule, None)


_destructor = _Callback(_forget)

# A capsule may outlive this module, as the interpreter ends.
for _kept in (_destructor, _CAPSULE_NAME):
    _python_function("Py_IncRef", None, ctypes.py_object)(_kept)


def stream_capsule(tree: Pointer) -> object:
    owner = _Owner()
    address = ctypes.addressof(owner.stream)
    _errors.call(lib.flame_tree_arrow_stream, tree, address)
    capsule = _new_capsule(address, _CAPSULE_NAME, _destructor)
    _owners[id(capsule)] = owner
    return capsule
