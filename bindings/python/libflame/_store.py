"""Adding profiles to a store. `read` reads one."""

from __future__ import annotations

import os

from . import _context, _errors, _options
from ._handle import Handle, Pointer, with_both
from ._text import c_string
from ._tree import Tree, handle_of


class Store:
    """Weeks of profiles in one file, which is made if there is none. `read` reads it.

    `max_age`, as in "30d", and `max_size`, as in "10G", make each add drop the oldest data.
    Threads may share a store, and other processes may add to the file and read it meanwhile.
    """

    def __init__(self, path: str | os.PathLike[str], **options: object) -> None:
        self._library = _context.optional("store")
        self._process = os.getpid()
        process, free = self._process, self._library.flame_store_free

        def close(store: Pointer) -> None:
            if os.getpid() == process:  # a forked child would release its parent's locks
                free(store)

        self._handle = Handle("store", free=close)
        name, opts = c_string(os.fsencode(path)), _options.pack(options)
        out = self._handle.pointer
        _errors.call(self._library.flame_store_open, _context.pointer, name, opts, out)

    def add(self, tree: Tree) -> None:
        """Add a profile, whole or not at all. Read or make it with `keep="all"` for its labels."""
        if os.getpid() != self._process:
            raise RuntimeError("a store does not survive a fork; open it again in this process")
        profile = handle_of(tree)

        def add(store: Pointer) -> None:
            profile.read(lambda own: _errors.call(self._library.flame_store_add, store, own))

        with_both(self._handle, profile, lambda: self._handle.change(add))

    def close(self) -> None:
        """Close the file. What was added is on the disk already."""
        self._handle.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
