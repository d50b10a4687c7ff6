"""The one context that all trees share, and its plug-ins. It lives as long as the process."""

from __future__ import annotations

import ctypes
import itertools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from . import _c, _errors, _library
from ._library import lib
from ._text import c_string, decode

T = TypeVar("T")

# How long a call gives way to a waiting registration. For ever could be a deadlock.
_COURTESY_SECONDS = 0.05

pointer = ctypes.c_void_p()
_errors.check(lib.flame_context_new(_c.flame_alloc_fn(), None, pointer))

_lock = threading.RLock()
_idle = threading.Condition(_lock)
_users: dict[object, int] = {}  # the thread of each running call
_waiting: list[_c.flame_plugin] = []
_registered: list[_c.flame_plugin] = []  # the context borrows their strings and hooks


_optional: dict[str, ctypes.CDLL] = {}
why_missing: dict[str, str] = {}

for _name, _functions in _c.OPTIONAL_FUNCTIONS.items():
    try:
        _optional[_name] = _library.load(f"libflamegraph-{_name}", _functions)
        _errors.call(getattr(_optional[_name], f"flame_{_name}_register"), pointer)
    except ImportError as _error:
        why_missing[_name] = str(_error)


def optional(name: str) -> ctypes.CDLL:
    if name in why_missing:
        raise _errors.UnsupportedError(f"a library is missing: {why_missing[name]}")
    return _optional[name]


def _after_fork_in_child() -> None:
    global _lock, _idle
    _lock = threading.RLock()
    _idle = threading.Condition(_lock)
    _waiting.clear()
    for token, thread in list(_users.items()):
        if thread != threading.get_ident():
            del _users[token]


os.register_at_fork(after_in_child=_after_fork_in_child)


def using(work: Callable[..., T], *arguments: object) -> T:
    """Run something that looks plug-ins up, while none can be added."""
    token = object()
    try:
        with _lock:
            if _waiting:
                _idle.wait_for(lambda: not _waiting, _COURTESY_SECONDS)
            _users[token] = threading.get_ident()
        return work(*arguments)
    finally:
        with _lock:
            _users.pop(token, None)
            _idle.notify_all()


def register(plugin: _c.flame_plugin) -> None:
    """Add a plug-in, once the calls that are under way have ended."""
    with _lock:
        if threading.get_ident() in _users.values():
            raise RuntimeError("a format cannot be registered from within a callback")
        try:
            _waiting.append(plugin)
            _idle.wait_for(lambda: not _users)
            _registered.append(plugin)
            _errors.call(lib.flame_context_register, pointer, plugin)
        finally:
            _waiting.remove(plugin)
            _idle.notify_all()


def python_formats(role: int) -> list[_c.flame_plugin]:
    return [plugin for plugin in _registered if plugin.role == role]


def _listed(function: Any, owner: object) -> list[Any]:
    found = (function(owner, index) for index in itertools.count())
    return [item.contents for item in itertools.takewhile(bool, found)]


def plugins() -> list[_c.flame_plugin]:
    return using(_listed, lib.flame_plugin_at, pointer)


def options_of(plugin: _c.flame_plugin) -> list[_c.flame_option]:
    return _listed(lib.flame_plugin_option, plugin)


def find(role: int, name: str) -> _c.flame_plugin:
    found = ctypes.POINTER(_c.flame_plugin)()
    using(_errors.call, lib.flame_plugin_find, pointer, role, c_string(name), found)
    return found.contents


def _formats(role: int) -> dict[str, str]:
    return dict(sorted((decode(p.name), decode(p.help)) for p in plugins() if p.role == role))


def input_formats() -> dict[str, str]:
    """The name of each format that can be read, with a line about it."""
    return _formats(_c.READER)


def output_formats() -> dict[str, str]:
    """The name of each format that can be written, with a line about it."""
    return _formats(_c.EMITTER)
