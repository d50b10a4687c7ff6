"""Exceptions and warnings, and how the library's statuses become them."""

from __future__ import annotations

from typing import Any

from . import _c
from ._library import lib


class _Located(Exception):
    line: int | None
    """The line of the input, counted from 1, if it is known."""
    offset: int | None
    """The byte of the decompressed input, counted from 1, if it is known."""

    def __init__(self, message: str, line: int | None = None, offset: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.offset = offset


class Error(_Located):
    """The base of libflame's own exceptions."""


class FormatError(Error, ValueError):
    """The input cannot be understood."""


class OptionError(Error, ValueError):
    """An unknown option, format or transform, or a bad value."""


class MismatchError(Error, ValueError):
    """The metrics at hand do not fit what was asked."""


class LimitError(Error):
    """A limit that an option sets was passed."""


class WeightOverflowError(Error, OverflowError):
    """Weights would no longer fit in 64 bits."""


class UnsupportedError(Error):
    """Known, but not available in this build."""


class ReadWarning(_Located, UserWarning):
    """Something in the input was skipped or repaired, or a selection could not be answered."""


_CLASSES = {
    _c.ERR_OPTION: OptionError,
    _c.ERR_FORMAT: FormatError,
    _c.ERR_OVERFLOW: WeightOverflowError,
    _c.ERR_LIMIT: LimitError,
    _c.ERR_MISMATCH: MismatchError,
    _c.ERR_UNSUPPORTED: UnsupportedError,
}


def details(error: _c.flame_error) -> tuple[str, int | None, int | None]:
    return error.message.decode(errors="replace"), error.line or None, error.offset or None


def exception(status: int, error: _c.flame_error | None = None) -> Exception:
    if error is None or not error.message:
        error = _c.flame_error(message=lib.flame_status_text(status))
    message, line, offset = details(error)
    if status == _c.ERR_MEMORY:
        return MemoryError(message)
    if status == _c.ERR_IO:
        return OSError(error.os_error, message)
    return _CLASSES.get(status, Error)(message, line, offset)


def check(status: int) -> None:
    if status != _c.OK:
        raise exception(status)


def call(function: Any, *arguments: object) -> None:
    """Call a function whose last parameter is a flame_error."""
    error = _c.flame_error()
    status = function(*arguments, error)
    if status != _c.OK:
        raise exception(status, error)
