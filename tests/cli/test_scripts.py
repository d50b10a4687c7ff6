"""The links through which the command stands in for FlameGraph's scripts."""

import re

import pytest

PROFILE = "main;parse 30\nmain;draw 20\n"
THREADS = (
    '"pool-worker-12" #9 prio=5 os_prio=0 tid=0x00007f01 nid=0x2a runnable [0x00007f02]\n'
    "   java.lang.Thread.State: RUNNABLE\n"
    "\tat org.shop.Cart$Line.total(Cart.java:8)\n"
    "\tat java.lang.Thread.run(Thread.java:748)\n\n"
)


@pytest.fixture
def link(flame, build):
    return lambda name: type(flame)(build / "libexec" / "flame" / name)


@pytest.fixture
def sides(tmp_path):
    (tmp_path / "before").write_text("a;b 10\na;c0x1f 20\n")
    (tmp_path / "after").write_text("a;b 30\na;c0x2e 30\n")
    return tmp_path / "before", tmp_path / "after"


def test_every_link_has_help_and_is_documented(build, root, link):
    names = [path.name for path in (build / "libexec" / "flame").iterdir()]
    assert "flamegraph.pl" in names
    for name in names:
        assert link(name)("--help").startswith(f"Usage: {name} ")
        assert f"`{name}`" in (root / "docs" / "migrating.md").read_text()


@pytest.mark.parametrize(
    "args",
    [
        ["--colors=io"],
        ["--color=io"],
        ["--col", "io"],
        ["-colors", "io"],
        ["-COLOR=io"],
        ["+colors=io"],
        ["-", "--colors=mem", "--colors=io"],
        ["--colors=io", "--title", ""],
    ],
)
def test_flags_are_read_as_getopt_long_reads_them(flame, link, args):
    expected = flame("--colors", "io", "--diff-color=self", "--width-from=after", stdin=PROFILE)
    assert link("flamegraph.pl")(*args, stdin=PROFILE) == expected


def test_every_flag_of_flamegraph_pl_is_taken(link, tmp_path):
    (tmp_path / "attrs").write_text("main\tid=top\n")
    flags = """--title=T --subtitle=S --notes=N --encoding=UTF-8 --width=900 --height=20
        --minwidth=1% --fonttype=Arial --fontsize=9.5 --fontwidth=0.6 --countname=ticks
        --nametype=Frame: --colors=java --bgcolors=grey --hash --random --cp --reverse --inverted
        --flamechart --negate --total=100 --factor=2 --nameattr=attrs"""
    done = link("flamegraph.pl").run(*flags.split(), stdin=PROFILE, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"<title>parse (60 ticks, 30.00%)</title>" in done.stdout
    assert "parse->rgb(" in (tmp_path / "palette.map").read_text()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--co=io"], "ambiguous"),
        (["--to", "folded", "--x"], "unknown option x"),
        (["--focus=a"], "unknown option focus"),
        (["--hash=1"], "takes no value"),
        (["--title"], "needs a value"),
    ],
)
def test_bad_flags_are_refused_in_the_name_of_the_script(link, args, words):
    done = link("flamegraph.pl").run(*args, stdin=PROFILE)
    assert (done.returncode, done.stdout) == (2, b"")
    assert re.fullmatch(f"flamegraph.pl: .*{words}.*\n", done.stderr.decode())


def test_a_file_may_be_named_like_a_verb(link, tmp_path):
    (tmp_path / "help").write_text("a;a;b 1\n")
    assert link("stackcollapse-recursive.pl")("help", cwd=tmp_path) == "a;b 1\n"


def test_difffolded(link, sides):
    difffolded = link("difffolded.pl")
    assert difffolded(*sides) == "a;b 10 30\na;c0x1f 20 0\na;c0x2e 0 30\n"
    assert difffolded("-s", *sides) == "a;b 10 30\na;c0x... 20 30\n"
    assert difffolded("-ns", *sides) == "a;b 20 30\na;c0x... 40 30\n"


@pytest.mark.parametrize(
    ("args", "stack"),
    [
        ([], "pool-worker;java.lang.Thread.run;org.shop.Cart$Line.total"),
        (["--include-tid"], "pool-worker-12;java.lang.Thread.run;org.shop.Cart$Line.total"),
        (["--noinclude-tname"], "java.lang.Thread.run;org.shop.Cart$Line.total"),
        (["--no-include-tn", "--short"], "j.l.Thread.run;o.s.Cart$Line.total"),
    ],
)
def test_jstack_flags(link, args, stack):
    assert link("stackcollapse-jstack.pl")(*args, stdin=THREADS) == f"{stack} 1\n"


@pytest.mark.parametrize(
    ("name", "folder", "flags"),
    [
        ("stackcollapse.pl", "dtrace", []),
        ("stackcollapse-perf.pl", "perf", []),
        ("stackcollapse-pmc.pl", "pmcstat", []),
        ("stackcollapse-bpftrace.pl", "bpftrace", ["--includeoffset"]),
        ("stackcollapse-stap.pl", "stap", []),
        ("stackcollapse-gdb.pl", "gdb", []),
        ("stackcollapse-jstack.pl", "jstack", []),
        ("stackcollapse-sample.awk", "sample", []),
        ("stackcollapse-sample.pl", "sample", []),
        ("stackcollapse-vtune.pl", "vtune", []),
        ("stackcollapse-vsprof.pl", "vsprof", []),
    ],
)
def test_collapsers_read_their_format(flame, link, data, name, folder, flags):
    path = min(path for path in (data / folder).iterdir() if path.suffix in (".txt", ".csv"))
    assert link(name)(path) == flame("--to", "folded", *flags, path)


def test_the_trace_collapser_reads_its_format(link):
    events = '[{"ph": "X", "name": "load", "pid": 1, "tid": 1, "ts": 0, "dur": 5}]'
    assert "load " in link("stackcollapse-chrome-tracing.py")(stdin=events)


# The expected lines are what FlameGraph's scripts print for the same inputs.
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ["a;b 10 30", "a;c0x1f 20 0", "a;c0x2e 0 30"]),
        (["-n"], ["a;b 20 30", "a;c0x1f 40 0", "a;c0x2e 0 30"]),
        (["-s"], ["a;b 10 30", "a;c0x... 20 30"]),
        (["-ns"], ["a;b 20 30", "a;c0x... 40 30"]),
    ],
)
def test_difffolded_agrees_with_the_original(link, sides, flags, expected):
    assert link("difffolded.pl")(*flags, *sides).splitlines() == expected


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--include-tid", "pool-worker-12;java.lang.Thread.run;org.shop.Cart$Line.total 1\n"),
        ("--no-include-tname", "java.lang.Thread.run;org.shop.Cart$Line.total 1\n"),
        ("--shorten-pkgs", "pool-worker;j.l.Thread.run;o.s.Cart$Line.total 1\n"),
    ],
)
def test_jstack_agrees_with_the_original(link, flag, expected):
    assert link("stackcollapse-jstack.pl")(flag, stdin=THREADS) == expected
