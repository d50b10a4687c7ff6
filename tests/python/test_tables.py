"""Answers as tables: series, csv, the groups of top, pandas and Arrow."""

import csv
import os
import subprocess

import pytest

import libflame
from libflame import Frame, Metric, Store, Tree

SECOND = 10**9
MIDNIGHT = 1772323200 * SECOND
PARSE = Frame("parse", "app", "parse.c", 12)


@pytest.fixture
def tree():
    made = Tree(keep="all")
    made.add(["main", PARSE], 3, labels={"pod": "a"}, time=MIDNIGHT + 5 * SECOND)
    made.add(["main", "draw"], 1, labels={"pod": "b"}, time=MIDNIGHT + 6 * SECOND)
    made.add_many(
        [libflame.Sample(["main", PARSE], 4, {"pod": "b"}, MIDNIGHT + 25 * SECOND, 10 * SECOND)]
    )
    return made


def test_a_series_has_a_row_for_each_step_and_shares_spans_out(tree):
    tree.add(["main"], 2)
    assert tree.emit("series", step="10s").splitlines() == [
        "time,weight,share",
        "2026-03-01T00:00:00Z,4,0.400000",
        "2026-03-01T00:00:10Z,0,0.000000",
        "2026-03-01T00:00:20Z,2,0.200000",
        "2026-03-01T00:00:30Z,2,0.200000",
        ",2,0.200000",
    ]
    assert "2026-03-01T00:00:00Z,3,0.300000,0.750000\n" in tree.emit(
        "series", step="10s", function="^pa"
    )
    assert 30 < len(tree.emit("series").splitlines()) <= 103
    with pytest.raises(libflame.OptionError, match="step"):
        tree.emit("series", step="soon")
    with pytest.raises(libflame.LimitError, match=r"longer `?step"):
        tree.emit("series", step="1ns")


def test_a_series_without_a_clock_counts_seconds_and_has_a_row_for_each_group():
    tree = Tree(keep="all")
    tree.add(["f"], 1, labels={"pod": "=b"}, time=7 * SECOND)
    tree.add(["f"], 3, labels={"pod": "a"}, time=7 * SECOND + SECOND // 2)
    assert tree.group_by("pod").emit("series", step="500ms").splitlines() == [
        'time,"pod",weight,share,share_of_step',
        '0,"\'=b",1,0.250000,1.000000',
        '0,"a",0,0.000000,0.000000',
        '0.5,"\'=b",0,0.000000,0.000000',
        '0.5,"a",3,0.750000,1.000000',
    ]


def test_csv_lists_every_function_and_keeps_names_as_text(tree):
    for name in ('=cmd|"x"', " +1", "@a,b", "-[NSObject init]"):
        tree.add([name], 2)
    rows = {row.pop("function"): row for row in csv.DictReader(tree.emit("csv").splitlines())}
    assert set(rows) == {
        "main",
        "parse",
        "draw",
        '\'=cmd|"x"',
        "' +1",
        "'@a,b",
        "'-[NSObject init]",
    }
    assert list(rows["parse"].values()) == ["app", "parse.c", "7", "0.437500", "7", "0.437500"]


def test_groups_are_columns_of_top_and_csv(tree):
    grouped = tree.group_by("pod")
    lines = [line.split() for line in grouped.emit("top").splitlines()[2:]]
    assert lines == [
        ["Self", "Share", "a", "b", "Function"],
        ["7", "87.50%", "3", "4", "parse"],
        ["1", "12.50%", "0", "1", "draw"],
    ]
    first = next(csv.DictReader(grouped.emit("csv").splitlines()))
    assert (first["function"], first["a"], first["b"]) == ("parse", "3", "4")
    for pod in range(30):
        tree.add([PARSE], 1, labels={"pod": f"pod{pod}"})
    titles, parse = tree.group_by("pod").emit("top", columns=80).splitlines()[2:4]
    assert len(titles) <= 80
    assert titles.split()[-2] == "[other]"
    assert sum(map(int, parse.split()[2:-1])) == 37


def test_the_way_through_pandas_loses_nothing(tree):
    pytest.importorskip("pandas", reason="pandas is not installed")
    tree.add(["main", Frame("parse", "app", "parse.c", 13, inlined=True)], 5)
    tree.set_meta("title", "Shop")
    table = tree.to_pandas()
    assert table["stack"][0] == ("main", "parse")
    assert libflame.from_pandas(table).emit("json") == tree.emit("json")
    assert len(Tree().to_pandas()) == 0


@pytest.fixture(scope="session")
def with_arrow(root, environment):
    """Runs the Python that has DuckDB, Polars, pyarrow and Dask."""
    python = os.environ.get("FLAME_TABLES_PYTHON", root / "build-pythons/tables/bin/python")
    if not os.path.exists(python):
        pytest.skip("there is no Python with DuckDB: run .ci/run setup")

    def run(*arguments, cwd):
        return subprocess.check_output([python, *arguments], env=environment, cwd=cwd, text=True)

    return run


READERS = """
import duckdb, polars, pyarrow, libflame
from decimal import Decimal
tree = libflame.read("tree.json", keep="all")
sums = "SELECT pod, sum(samples) FROM tree WHERE 'parse' IN stack GROUP BY 1 ORDER BY 1"
assert duckdb.sql(sums).fetchall() == [("a", 3), ("b", 4)]
assert polars.DataFrame(tree)["samples"].sum() == 8
table = pyarrow.table(tree)
table.validate(full=True)
row = table.filter(table["pod"].to_pandas().eq("a").to_numpy()).to_pylist()[0]
assert (row["stack"], row["file"], row["line"]) == (["main", "parse"], "parse.c", 12)
assert row["time"].isoformat() == "2026-03-01T00:00:05+00:00"

odd = libflame.Tree([libflame.Metric("line", "seconds")], keep="all")
odd.add([b"\\xe9"], -1.5, labels={"Stack": ("x", 2)})
odd.add_many(([str(i)], 1) for i in range(70000))
unread, reader = odd.__arrow_c_stream__(), pyarrow.RecordBatchReader.from_stream(odd)
odd.close()
table = reader.read_all()
table.validate(full=True)
assert table.num_rows == 70001 and table.schema.field("line_").metadata == {b"unit": b"seconds"}
row = table.slice(0, 1).to_pylist()[0]
assert (row["function"], row["line_"], row["Stack_"]) == ("\\xe9", Decimal("-1.5"), "x,2")
assert pyarrow.table(libflame.Tree()).num_rows == 0
print("read")
"""


def test_duckdb_polars_and_pyarrow_read_a_tree(tree, with_arrow, tmp_path):
    tree.save(tmp_path / "tree.json")
    assert with_arrow("-c", READERS, cwd=tmp_path) == "read\n"


def test_a_fleets_stores_answer_from_parquet_with_the_same_totals(with_arrow, root, tmp_path):
    (tmp_path / "stores").mkdir()
    for host in range(3):
        with Store(tmp_path / "stores" / f"host{host}.db") as store:
            for minute in range(6):
                profile = Tree(["samples", Metric("cpu", "nanoseconds")], keep="all")
                for service in ("shop", "mail")[: host + 1]:
                    labels = {"service": service, **({"pod": f"pod{host}"} if host else {})}
                    when = MIDNIGHT + (60 * minute + 7) * SECOND
                    profile.add(["main", "a;b"], (10**minute, 7), labels=labels, time=when)
                store.add(profile)
    query = {"label": "service=shop", "time": "2026-03-01T00:02:00Z..2026-03-01T00:04:00Z"}
    flags = [f"--{key}={value}" for key, value in query.items()]
    script = root / "docs" / "examples" / "fleet_dask.py"
    with_arrow(
        script, "stores", "out.json", "--parquet=tables", "--group-by=pod", *flags, cwd=tmp_path
    )
    answer = libflame.read(tmp_path / "out.json")
    assert answer.totals == {"samples": 3300, "cpu": 42}
    expected = libflame.read(tmp_path / "stores", group_by="pod", **query)
    assert sorted(answer.stacks()) == sorted(expected.stacks())
    count = "SELECT sum(samples) FROM read_parquet('tables/*', union_by_name = true)"
    printed = with_arrow(
        "-c", f"import duckdb; print(duckdb.sql({count!r}).fetchone())", cwd=tmp_path
    )
    assert printed == f"({libflame.read(tmp_path / 'stores').total},)\n"
