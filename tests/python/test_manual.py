"""Runs the examples of docs/python.md, in order and in one namespace, and the one for Dask."""

import gzip
import subprocess
import sys

import pytest

import libflame

RUNNER = r"""
    import doctest, pathlib, re, sys
    text = pathlib.Path(sys.argv[1]).read_text(encoding="utf-8")
    names, runner = {}, doctest.DocTestRunner()
    blocks = re.findall(r"^```(python|pycon)\n(.*?)^```", text, re.M | re.S)
    for kind, code in blocks:
        if kind == "python":
            exec(code, names)
        else:
            example = doctest.DocTestParser().get_doctest(code, names, "python.md", None, 0)
            assert not runner.run(example, clear_globs=False).failed
            names = example.globs
    print(len(blocks))
"""


def test_the_examples_run(python, root, data, tmp_path):
    manual = root / "docs" / "python.md"
    (tmp_path / "cpu.pb.gz").write_bytes(gzip.compress((data / "pprof" / "go-cpu.pb").read_bytes()))
    assert int(python(RUNNER, manual)) == manual.read_text(encoding="utf-8").count("```py")
    for name in ("cpu.svg", "diff.svg", "wall.html", "memory.svg", "calls.svg"):
        assert libflame.read(tmp_path / name).total > 0


def test_a_fleet_is_reduced_on_two_worker_processes(root, environment, tmp_path):
    pytest.importorskip("distributed", reason="Dask's distributed is not installed")
    fleet = tmp_path / "fleet"
    fleet.mkdir()
    for host in range(40):
        text = f"main;serve {host}.5\nmain;host{host % 7};work {host + 1}\n"
        libflame.read(text.encode()).save(fleet / f"{host}.pb.gz")
    script = root / "docs" / "examples" / "fleet_dask.py"
    printed = subprocess.check_output(
        [sys.executable, script, fleet, "all.folded", "--files-per-task", "3"],
        env=environment,
        cwd=tmp_path,
        text=True,
        timeout=600,
    )
    assert printed == "40 profiles, samples: 1620.0\n"
    assert (tmp_path / "all.folded").read_text() == libflame.read(fleet).emit("folded")


def test_a_fleet_answers_a_query_by_label_and_time(root, environment, tmp_path):
    pytest.importorskip("distributed", reason="Dask's distributed is not installed")
    for minute in range(6):
        for pod in range(4):
            tree = libflame.Tree(keep="all")
            labels = {"service": ["shop", "mail"][pod % 2], "pod": f"pod{pod}"}
            tree.add(["main"], 10**minute, labels=labels, time=(1772357400 + 60 * minute) * 10**9)
            tree.save(tmp_path / f"{minute}-{pod}.pb.gz")
    script = root / "docs" / "examples" / "fleet_dask.py"
    query = ["--label=service=shop", "--time=2026-03-01T09:32:00Z..2026-03-01T09:34:00Z"]
    command = [sys.executable, script, ".", "out.folded", "--files-per-task=3", "--group-by=pod"]
    subprocess.run([*command, *query], env=environment, cwd=tmp_path, timeout=600, check=True)
    assert (tmp_path / "out.folded").read_text() == "pod0;main 1100\npod2;main 1100\n"


def test_the_local_cluster_listens_on_loopback_alone(root, environment, tmp_path):
    pytest.importorskip("distributed", reason="Dask's distributed is not installed")
    script = (
        "import sys, psutil; sys.path.insert(0, sys.argv[1]); import fleet_dask\n"
        "with fleet_dask.local_cluster() as cluster:\n"
        "    family = [psutil.Process(), *psutil.Process().children(recursive=True)]\n"
        "    sockets = [(p.pid, s) for p in family for s in p.connections()]\n"
        "    listening = [(pid, s.laddr.ip) for pid, s in sockets if s.status == 'LISTEN']\n"
        "    print(len(dict(listening)), *{address for _, address in listening})\n"
    )
    command = [sys.executable, "-c", script, root / "docs" / "examples"]
    printed = subprocess.check_output(command, env=environment, cwd=tmp_path, timeout=600)
    assert printed == b"3 127.0.0.1\n"  # the scheduler's process, and two workers
