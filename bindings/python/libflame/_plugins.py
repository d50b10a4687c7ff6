"""Readers, emitters and transforms that are written in Python."""

from __future__ import annotations

import ctypes
import inspect
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from typing import Any, NoReturn

from . import _c, _context, _options
from ._callbacks import guard_hook, interruptibly
from ._handle import Handle, Pointer
from ._library import lib
from ._text import bytes_of, c_string, decode, encode
from ._tree import Tree, add_transform_method, handle_of, tree_of

_SIZE_MAX = ctypes.c_size_t(-1).value
_BEST_BID = 100
_OPTION_TYPES = {
    bool: _c.OPTION_BOOL,
    int: _c.OPTION_INT,
    float: _c.OPTION_REAL,
    tuple: _c.OPTION_LIST,
    list: _c.OPTION_LIST,
}


class _Stopped(BaseException):
    """Unwinds a hook whose input has failed. The library knows the cause."""


class Input:
    """What a reader reads, with gzip, UTF-16 and byte order marks undone."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._status = _c.OK

    def read(self, size: int = -1) -> bytes:
        """The next `size` bytes, or all the rest. Fewer come only at the end."""

        def take(stream: Pointer) -> bytes:
            wanted = _SIZE_MAX if size < 0 else min(size, _SIZE_MAX)
            found = _c.flame_str()
            self._check(lib.flame_input_peek(stream, wanted, found))
            found.len = min(found.len, wanted)
            data = bytes_of(found)
            lib.flame_input_skip(stream, len(data))
            return data

        return self._handle.change(take)

    def __iter__(self) -> Iterator[str]:
        """The lines, as text without line ends. Messages then name the current one."""

        def take(stream: Pointer) -> str | None:
            line = _c.flame_str()
            self._check(lib.flame_input_line(stream, line))
            return decode(bytes_of(line)) if line.data else None

        while (line := self._handle.change(take)) is not None:
            yield line

    def warn(self, message: str) -> None:
        """Report something skipped or repaired at this place. With `strict` it ends the read."""
        self._check(self._handle.change(lib.flame_input_warn, encode(message)))

    def fail(self, message: str) -> NoReturn:
        """End the read with a FormatError that names this place."""
        self._status = self._handle.change(lib.flame_input_fail, _c.ERR_FORMAT, encode(message))
        raise _Stopped

    def _check(self, status: int) -> None:
        if status != _c.OK:
            self._status = status
            raise _Stopped


def register_reader(
    name: str,
    function: Callable[..., object],
    *,
    probe: Callable[[bytes], int] | None = None,
) -> None:
    """Add an input format. `function(input, tree)` fills an empty `Tree` from an `Input`.

    Its keyword-only parameters become options. `probe(head)` bids from 0 to 100 on the first
    bytes of any input whose format was not given, and True is 100.
    """
    options = _options_of(function)

    def on_read(_user: None, args: int, stream: int, into: int, _error: object) -> int:
        lent_input, lent_tree = Handle("input", address=stream), Handle("tree", address=into)
        source = Input(lent_input)
        with closing(lent_input), closing(lent_tree), suppress(_Stopped):
            interruptibly(function, source, tree_of(lent_tree), **_given(args, options))
        return source._status

    def on_probe(_user: None, head: int, size: int) -> int:
        bid = interruptibly(probe or bool, ctypes.string_at(head, size))
        return _BEST_BID if bid is True else max(0, min(operator.index(bid or 0), _BEST_BID))

    hooks: dict[str, object] = {"read": _c.hook(guard_hook(on_read))}
    if probe is not None:
        hooks["probe"] = _c.probe_hook(guard_hook(on_probe))
    _register(_c.READER, name, function, options, **hooks)


def register_emitter(
    name: str,
    function: Callable[..., str | bytes | Iterable[str | bytes]],
    *,
    suffixes: Iterable[str] = (),
    binary: bool = False,
) -> None:
    """Add an output format. `function(tree)` returns text or bytes, or yields them in pieces.

    Its keyword-only parameters become options. `Tree.save` chooses it for the `suffixes`, and
    `Tree.emit` gives bytes if it is `binary`.
    """
    options = _options_of(function)

    def write(tree: Handle, output: int, given: dict[str, object]) -> int:
        result = function(tree_of(tree), **given)
        for piece in [result] if isinstance(result, (str, bytes)) else result:
            data = encode(piece)
            if status := lib.flame_output_write(output, data, len(data)):
                return int(status)
        return _c.OK

    def on_emit(_user: None, args: int, tree: int, output: int, _error: object) -> int:
        with closing(Handle("tree", address=tree, read_only=True)) as lent:
            return interruptibly(write, lent, output, _given(args, options))

    endings = [suffixes] if isinstance(suffixes, str) else suffixes
    _register(
        _c.EMITTER,
        name,
        function,
        options,
        suffixes=c_string("|".join(ending.lstrip(".").lower() for ending in endings)) or None,
        flags=_c.PLUGIN_BINARY if binary else 0,
        emit=_c.hook(guard_hook(on_emit)),
    )


def register_transform(name: str, function: Callable[..., Tree]) -> None:
    """Add a transform, which becomes a method of `Tree`. `function(tree)` returns a new tree.

    Its keyword-only parameters become options. The result must keep the tree's metrics.
    """
    options = _options_of(function)

    def on_transform(_user: None, args: int, tree: int, into: int, error: object) -> int:
        with closing(Handle("tree", address=tree, read_only=True)) as lent:
            result = handle_of(interruptibly(function, tree_of(lent), **_given(args, options)))
            lib.flame_tree_clear(into)  # the result has the metadata that it wants
            return int(result.read(lambda made: lib.flame_tree_merge(into, made, None, error)))

    _register(_c.TRANSFORM, name, function, options, transform=_c.hook(guard_hook(on_transform)))
    add_transform_method(name, _summary(function).rstrip("."), options)


def _summary(function: object) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def _register(
    role: int, name: str, function: object, options: list[_c.flame_option], **fields: object
) -> None:
    plugin = _c.flame_plugin(
        name=c_string(name),
        help=c_string(_summary(function)),
        role=role,
        options=(_c.flame_option * len(options))(*options),
        option_count=len(options),
        **fields,
    )
    _context.register(plugin)


def _options_of(function: Callable[..., object]) -> list[_c.flame_option]:
    """Each keyword-only parameter, typed by its default. The defaults stay with Python."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # a built-in that does not tell
        return []
    return [
        _c.flame_option(
            key=_options.to_key(parameter.name),
            help=b"",
            type=_OPTION_TYPES.get(type(parameter.default), _c.OPTION_STRING),
            flags=_c.OPTION_REQUIRED if parameter.default is parameter.empty else 0,
        )
        for parameter in parameters.values()
        if parameter.kind is parameter.KEYWORD_ONLY
    ]


def _value(args: int, option: _c.flame_option) -> Any:
    if option.type == _c.OPTION_BOOL:
        return bool(lib.flame_args_int(args, option.key))
    if option.type == _c.OPTION_INT:
        return lib.flame_args_int(args, option.key)
    if option.type == _c.OPTION_REAL:
        return lib.flame_args_real(args, option.key)
    found = (lib.flame_args_string(args, option.key, nth) for nth in itertools.count())
    texts = tuple(map(decode, itertools.takewhile(lambda text: text is not None, found)))
    return texts if option.type == _c.OPTION_LIST else texts[0]


def _given(args: int, options: list[_c.flame_option]) -> dict[str, object]:
    return {
        _options.to_keyword(option.key): _value(args, option)
        for option in options
        if lib.flame_args_string(args, option.key, 0) is not None
    }
