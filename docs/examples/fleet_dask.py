#!/usr/bin/env python3
"""Merge a fleet's profiles on a Dask cluster.

    fleet_dask.py profiles/ fleet.svg                       # on two local worker processes
    fleet_dask.py profiles/ fleet.svg --scheduler ADDRESS   # on a cluster that sees those files
    fleet_dask.py profiles/ shop.svg --label service=shop --group-by pod \\
        --time 2026-03-01T09:30:00Z..2026-03-01T09:35:00Z
    fleet_dask.py stores/ shop.svg --parquet tables/ --label service=shop

Each worker selects while it reads, so only the answer travels.
Trees pickle, and their sums are exact in any order, so this is an ordinary reduction.

With --parquet, which needs pyarrow, each host's store first becomes a table for each day, and
the answer comes from those. DuckDB, Spark or a warehouse can read them too.
"""

from __future__ import annotations

import argparse
import importlib
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, TypeVar

from distributed import Client, Nanny, Scheduler, SpecCluster

import libflame

T = TypeVar("T")

FAN_IN = 8
DAY = timedelta(days=1)
PLACE_COLUMNS = "stack", "function", "module", "file", "line", "time", "duration"


def groups(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def merge(trees: Sequence[libflame.Tree]) -> libflame.Tree:
    # Into a copy: Dask may run a task again, so its inputs must stay as they are.
    merged = trees[0].copy()
    for tree in trees[1:]:
        merged += tree
    return merged


def read(paths: Sequence[Path | bytes], query: dict[str, Any]) -> libflame.Tree:
    try:
        return libflame.read(paths, **query)
    except libflame.MismatchError as error:
        if "no sample" not in str(error):
            raise
        return libflame.Tree()  # these files are of another time


def export(store: Path, folder: Path) -> list[Path]:
    """A day at a time, with exact times. A tree is an Arrow stream, which is written in batches."""
    pyarrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    meta = libflame.read(store, max_bytes="1M").meta
    first = datetime.fromtimestamp(int(meta["start-ns"]) // 10**9, timezone.utc)
    end = first + timedelta(seconds=int(meta["duration-ns"]) // 10**9 + 2)
    day, tables = first.replace(hour=0, minute=0, second=0), []
    while day < end:
        time = f"{day.isoformat()}..{(day + DAY).isoformat()}"
        tree = read([store], {"time": time, "keep": "all", "step": "1ns"})
        if any(tree.totals.values()):
            tables.append(folder / f"{store.name}-{day:%Y-%m-%d}.parquet")
            batches = pyarrow.RecordBatchReader.from_stream(tree)
            with parquet.ParquetWriter(tables[-1], batches.schema, compression="zstd") as writer:
                for batch in batches:
                    writer.write_batch(batch)
        day += DAY
    return tables


def rows_to_read(schema: Any, query: dict[str, Any]) -> list[tuple[str, str, Any]] | None:
    """Parquet passes over rows that are sure to fail the query."""
    values: dict[str, list[str]] = {}
    tests = [test.partition("=") for test in query["label"] or ()]
    for key, _, value in tests:
        if key in schema.names and not any(other.startswith(f"{key}~") for other, _, _ in tests):
            values.setdefault(key, []).append(value)
    return [(key, "in", wanted) for key, wanted in values.items()] or None


def read_table(path: Path, query: dict[str, Any]) -> libflame.Tree:
    """The library makes the exact selection, which shares out a span that crosses a bound."""
    parquet = importlib.import_module("pyarrow.parquet")
    table = parquet.read_table(path, filters=rows_to_read(parquet.read_schema(path), query))
    if not table.num_rows:
        return libflame.Tree()
    units = {
        field.name: field.metadata[b"unit"].decode() for field in table.schema if field.metadata
    }
    keys = [name for name in table.column_names if name not in (*PLACE_COLUMNS, *units)]
    tree = libflame.Tree([libflame.Metric(*pair) for pair in units.items()], keep="all")
    for batch in table.to_batches(10000):
        times = (batch[name].cast("int64").to_pylist() for name in ("time", "duration"))
        tree.add_many(
            libflame.Sample(
                row["stack"],
                tuple(row[name] for name in units),
                {key: row[key] for key in keys if row[key] is not None},
                time,
                duration,
            )
            for row, time, duration in zip(
                batch.select(["stack", *units, *keys]).to_pylist(), *times
            )
        )
    return read([tree.emit("json").encode()], query)


def reduce_fleet(client: Client, parts: list[Any]) -> libflame.Tree:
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
    parser.add_argument("--parquet", type=Path, help="a folder for the stores as Parquet")
    parser.add_argument("--files-per-task", type=int, default=100)
    parser.add_argument("--label", action="append", help="as in service=shop")
    parser.add_argument("--time", help="FROM..TO, in RFC 3339")
    parser.add_argument("--group-by", action="append", help="a label's key")
    args = parser.parse_args()
    query = {"label": args.label, "time": args.time, "group_by": args.group_by}

    paths = sorted(path for path in args.folder.resolve().glob("[!.]*") if path.is_file())
    paths = [path for path in paths if not path.name.endswith(("-wal", "-shm"))]  # SQLite's own
    if not paths:
        parser.error(f"there are no files in {args.folder}")
    with ExitStack() as stack:
        cluster = args.scheduler or stack.enter_context(local_cluster())
        client = stack.enter_context(Client(cluster))
        if args.parquet:
            args.parquet.mkdir(exist_ok=True)
            exports = client.map(export, paths, folder=args.parquet.resolve(), pure=False)
            tables = [table for job in exports for table in job.result()]
            parts = client.map(read_table, tables, query=query, pure=False)
        else:
            parts = client.map(read, groups(paths, args.files_per_task), query=query, pure=False)
        tree = reduce_fleet(client, parts)
    if not tree.total:
        parser.exit(1, "no sample fits the query\n")
    tree.save(args.output)
    print(f"{len(paths)} profiles, {tree.metrics[0].name}: {tree.total}")


if __name__ == "__main__":
    main()
