"""Finding and loading the shared libraries."""

from __future__ import annotations

import ctypes
import os
from typing import Any

from . import _c


def _find_prefix() -> str:
    """The folder above lib/ and bin/: an installed package's own, or a checkout's build."""
    package = os.path.dirname(os.path.realpath(__file__))
    if os.path.isdir(os.path.join(package, "lib")):
        return package
    checkout = os.path.normpath(os.path.join(package, "..", "..", ".."))
    return os.path.abspath(os.environ.get("FLAME_BUILD") or os.path.join(checkout, "build"))


PREFIX = _find_prefix()


def load(
    name: str, functions: dict[str, tuple[Any, ...]], loader: type[ctypes.CDLL] = ctypes.CDLL
) -> ctypes.CDLL:
    """Load a library, whose calls by default release the GIL, or raise ImportError."""
    path = os.path.join(PREFIX, "lib", f"{name}.so.{_c.ABI_VERSION}")
    if not os.path.exists(path):
        raise ImportError(f"{path} was not built: run make, or set FLAME_BUILD to a build folder")
    try:
        library = loader(path)
    except OSError as error:
        packages = {
            "libz.": "zlib1g",
            "libpcre2-8.": "libpcre2-8-0",
            "libxml2.": "libxml2",
            "libdw.": "libdw1",
            "libelf.": "libelf1",
            "libdeflate.": "libdeflate0",
            "liblzma.": "liblzma5",
            "libsqlite3.": "libsqlite3-0",
            "libzstd.": "libzstd1",
        }
        missing = [package for file, package in packages.items() if file in str(error)]
        remedy = f"; install {missing[0]} (Debian's name)" if missing else ""
        raise ImportError(f"cannot load {name}: {error}{remedy}") from None
    for symbol, (result, *parameters) in functions.items():
        function = getattr(library, symbol)
        function.restype, function.argtypes = result, parameters
    return library


lib = load("libflamegraph", _c.FUNCTIONS)


def version() -> str:
    number = lib.flame_version()
    return f"{number // 10000}.{number // 100 % 100}.{number % 100}"
