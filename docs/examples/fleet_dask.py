#!/usr/bin/env python3
"""Merge a fleet's profiles on a Dask cluster.

    fleet_dask.py profiles/ fleet.svg                       # on two local worker processes
    fleet_dask.py profiles/ fleet.svg --scheduler ADDRESS   # on a cluster that sees those files
    fleet_dask.py profiles/ shop.svg --label service=shop --group-by pod \\
        --time 2026-03-01T09:30:00Z..2026-03-01T09:35:00Z

Each worker selects while it reads, so only the answer travels.
Trees pickle, and their sums are exact in any order, so this is an ordinary reduction.
"""

from __future__ import annotations

import argparse
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from distributed import Client, Nanny, Scheduler, SpecCluster

import libflame

T = TypeVar("T")

FAN_IN = 8


def groups(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def merge(trees: Sequence[libflame.Tree]) -> libflame.Tree:
    # Into a copy: Dask may run a task again, so its inputs must stay as they are.
    merged = trees[0].copy()
    for tree in trees[1:]:
        merged += tree
    return merged


def read(paths: Sequence[Path], query: dict[str, Any]) -> libflame.Tree:
    try:
        return libflame.read(paths, **query)
    except libflame.MismatchError as error:
        if "no sample" not in str(error):
            raise
        return libflame.Tree()  # these files are of another time


def reduce_fleet(
    client: Client, paths: Sequence[Path], files_per_task: int, query: dict[str, Any]
) -> libflame.Tree:
    parts = client.map(read, groups(paths, files_per_task), query=query, pure=False)
    while len(parts) > 1:
        parts = client.map(merge, groups(parts, FAN_IN))
    tree: libflame.Tree = parts[0].result()
    return tree


def local_cluster() -> SpecCluster:
    # Even without dashboards each node serves HTTP, and LocalCluster's workers do so to the world.
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Nanny, "options": {**private, "nthreads": 1, "silence_logs": logging.WARNING}}
    return SpecCluster(
        scheduler={"cls": Scheduler, "options": {**private, "port": 0}},
        workers={"first": worker, "second": worker},
        silence_logs=logging.WARNING,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Merge a fleet's profiles on a Dask cluster.")
    parser.add_argument("folder", type=Path, help="profiles, in any format")
    parser.add_argument("output", type=Path, help="the file to write, in the format of its suffix")
    parser.add_argument("--scheduler", help="a running cluster's address")
    parser.add_argument("--files-per-task", type=int, default=100)
    parser.add_argument("--label", action="append", help="as in service=shop")
    parser.add_argument("--time", help="FROM..TO, in RFC 3339")
    parser.add_argument("--group-by", action="append", help="a label's key")
    args = parser.parse_args()
    query = {"label": args.label, "time": args.time, "group_by": args.group_by}

    paths = sorted(path for path in args.folder.resolve().glob("[!.]*") if path.is_file())
    if not paths:
        parser.error(f"there are no files in {args.folder}")
    with ExitStack() as stack:
        cluster = args.scheduler or stack.enter_context(local_cluster())
        client = stack.enter_context(Client(cluster))
        tree = reduce_fleet(client, paths, args.files_per_task, query)
    if not tree.total:
        parser.exit(1, "no sample fits the query\n")
    tree.save(args.output)
    print(f"{len(paths)} profiles, {tree.metrics[0].name}: {tree.total}")


if __name__ == "__main__":
    main()
