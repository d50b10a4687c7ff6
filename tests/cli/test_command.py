"""The command line: flags, inputs, outputs and exit statuses."""

import gzip
import os
import re
import resource
import shutil
import subprocess

import pytest

PROFILE = "main;parse;lex 3\nmain;parse 1\nmain;draw 2\n"
SORTED = "main;draw 2\nmain;parse 1\nmain;parse;lex 3\n"


@pytest.fixture
def profile(tmp_path):
    path = tmp_path / "cpu.folded"
    path.write_text(PROFILE)
    return path


def refusal(flame, *args, status=2, **options):
    done = flame.run(*args, **options)
    assert (done.returncode, done.stdout) == (status, b""), done.stderr
    return done.stderr.decode()


def test_draws_svg_from_standard_input_by_default(flame):
    assert "<title>lex (3 samples, 50.00%)</title>" in flame(stdin=PROFILE)


def test_flags_stand_anywhere_in_either_spelling(flame, profile):
    assert flame("--to", "folded", profile) == SORTED
    assert flame(profile, "--to=folded") == SORTED
    assert flame("--to=svg", profile, "-qo-", "--to", "folded") == SORTED


def test_a_value_may_start_with_a_dash(flame):
    assert ">--help<" in flame("--title", "--help", stdin=PROFILE)


def test_a_switch_can_be_turned_off_again(flame):
    plain = flame(stdin=PROFILE)
    assert flame("--inverted", stdin=PROFILE) != plain
    assert flame("--inverted", "--no-inverted", stdin=PROFILE) == plain
    assert flame("--inverted=false", stdin=PROFILE) == plain


def test_two_dashes_end_the_flags_and_the_verbs(flame, tmp_path):
    for name in ("diff", "--title"):
        (tmp_path / name).write_text("a 1\n")
    assert flame("--to", "folded", "--", "diff", "--title", cwd=tmp_path) == "a 2\n"


def test_files_folders_gzip_and_standard_input_add_up(flame, tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "one").write_text("a 1\n")
    (tmp_path / "two.gz").write_bytes(gzip.compress(b"a 10\n"))
    inputs = [tmp_path / "runs", "-", tmp_path / "two.gz"]
    assert flame("--to", "folded", *inputs, stdin="a 100\n") == "a 111\n"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--titel", "x"], "did you mean --title?"),
        (["--focsu=x"], "did you mean --focus?"),
        (["-title", "x"], "did you mean --title?"),
        (["-z"], "unknown option -z"),
        (["--?title=x"], "unknown option"),
        (["--to", "flded"], "did you mean folded?"),
        (["--from", "prf"], "did you mean perf?"),
        (["--title"], "--title needs a value"),
        (["--reverse=yes"], "--reverse takes no value"),
        (["--no-hash=1"], "--no-hash takes no value"),
        (["--quiet=maybe"], "true or false"),
        (["-o", ""], "needs the name of a file"),
        (["-", "-"], "only once"),
        (["diff", "one"], "BEFORE and AFTER"),
        (["help", "nothing"], "no help on"),
    ],
)
def test_bad_usage_is_explained(flame, args, words):
    assert words in refusal(flame, *args, stdin=PROFILE)


@pytest.mark.parametrize(
    "args",
    [
        ["--width", "wide"],
        ["--minwidth", "thin"],
        ["--bgcolors", "plaid"],
        ["--threads", "0"],
        ["--pid=perhaps"],
        ["--focus", "("],
        ["--focus", "a", "--rename", "no arrow"],
        ["--prune", "some"],
        ["--to", "callers", "--function", "("],
    ],
)
def test_options_are_checked_before_anything_is_read(flame, args):
    assert "missing.folded" not in refusal(flame, "missing.folded", *args)


def test_a_place_that_cannot_be_written_is_found_before_anything_is_read(flame, tmp_path):
    for output in (tmp_path, tmp_path / "absent" / "cpu.svg"):
        assert f"cannot write {output}" in refusal(flame, "missing", "-o", output, status=1)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--hash", "--hash has no effect on folded output"),
        ("--context", "--context has no effect without --inline"),
        ("--strip-hex", "--strip-hex has no effect outside flame diff"),
        ("--pid", "--pid does not apply to folded input: stdin"),
    ],
)
def test_a_flag_that_is_not_in_use_gives_a_warning(flame, flag, words):
    done = flame.run("--to", "folded", flag, stdin=PROFILE)
    assert (done.returncode, done.stdout.decode()) == (0, SORTED)
    assert done.stderr.decode() == f"flame: warning: {words}\n"
    assert flame.run("--to", "folded", flag, "-q", stdin=PROFILE).stderr == b""
    assert words in refusal(flame, "--to", "folded", flag, "--strict", "-q", stdin=PROFILE)


def test_a_bad_line_is_a_warning_or_under_strict_an_error(flame):
    text = "a 1\nb 2\noops\nc 3\n"
    assert flame.run(stdin=text).stderr.startswith(b"flame: warning: stdin:3: ")
    assert refusal(flame, "--strict", stdin=text, status=1).startswith("flame: stdin:3: ")


def test_messages_carry_no_control_characters(flame):
    for args in (["--\x1b[2J"], ["-\x1b[2J"], ["help", "\x1b[2J"], ["-o", "/\x1b[2J/x"]):
        message = flame.run(*args).stderr
        assert message
        assert b"\x1b" not in message


def test_transforms_apply_in_the_order_given(flame):
    def folded(*args):
        return flame("--to", "folded", *args, stdin=PROFILE)

    assert folded("--limit-depth", "1", "--reverse") == "main 6\n"
    assert folded("--reverse", "--limit-depth", "1") == "draw 2\nlex 3\nparse 1\n"
    assert folded("--rename", "lex|draw=>x", "--rename", "x=>y", "--base", "y") == "y 5\n"


def test_an_option_belongs_to_the_transform_that_it_follows(flame):
    low, high = "--max-reversed=1", "--max-reversed=100"
    assert flame.run(low, "--reverse", stdin=PROFILE).returncode == 1
    assert flame.run("--reverse", low, "--reverse", high, stdin=PROFILE).returncode == 1
    assert flame.run(low, "--reverse", high, "--reverse", high, stdin=PROFILE).returncode == 0


def test_reverse_is_done_once_although_svg_has_that_key_too(flame):
    drawn = flame("--reverse", stdin="a;b 1\n")
    assert flame("--to", "folded", stdin=drawn) == "b;a 1\n"


@pytest.mark.parametrize("args", [["--flamechart"], ["--sort", "time"]])
def test_a_flame_chart_implies_time_order(flame, args):
    drawn = flame(*args, stdin="b 1\na 1\nb 1\n")
    assert re.findall(r"<title>([ab]) ", drawn) == ["b", "a", "b"]


def test_a_chart_of_many_busy_threads_stays_small_unless_asked(flame):
    stack = "\t1 inner{0} (/a)\n\t1 outer{0} (/a)\n\t1 main (/a)\n\n"
    text = "".join(
        f"app 1/{tid} {1 + step / 1000:.6f}: 1000000 cpu-clock:\n{stack.format(step % 2)}"
        for step in range(1000)
        for tid in range(1, 31)
    )
    drawn = flame("--flamechart", stdin=text)
    assert re.findall(r"<title>(main|inner|outer)", drawn) == 30 * ["main"]
    assert "60,000 narrow frames were left out. A minwidth of 0.1 draws more" in drawn
    assert flame("--flamechart", "--minwidth=0.1", stdin=text).count("<title>inner") == 30_000


def test_the_suffix_of_the_output_chooses_the_format(flame, profile, tmp_path):
    flame(profile, "-o", tmp_path / "out.folded.gz")
    assert gzip.decompress((tmp_path / "out.folded.gz").read_bytes()).decode() == SORTED
    flame(profile, "-o", tmp_path / "out.svg", "--to", "folded")
    assert (tmp_path / "out.svg").read_text() == SORTED


def test_an_unknown_suffix_gives_svg_with_a_warning(flame, profile, tmp_path):
    assert b"names no format" in flame.run(profile, "-o", tmp_path / "out.png").stderr
    assert "<svg" in (tmp_path / "out.png").read_text()
    assert flame.run(profile, "-o", tmp_path / "out").stderr == b""


def test_a_failed_run_leaves_the_output_as_it_was(flame, profile, tmp_path):
    def allow_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    output = tmp_path / "out.svg"
    output.write_text("old")
    refusal(flame, "-o", output, stdin="no count", status=1)
    assert "out.svg" in refusal(
        flame, profile, "-o", output, status=1, preexec_fn=allow_small_files
    )
    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [profile, output]


@pytest.mark.parametrize("args", [["-"], ["--help"], ["help"], ["--version"]])
def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(flame, args):
    def run(sink):
        command = [flame.path, *args]
        return subprocess.run(command, input=PROFILE.encode(), stdout=sink, stderr=subprocess.PIPE)

    with open("/dev/full", "wb") as full:
        done = run(full)
    assert done.returncode == 1
    assert b"No space left" in done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    done = run(writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_inputs_that_cannot_be_read_are_named(flame, tmp_path):
    assert "absent" in refusal(flame, tmp_path / "absent", status=1)
    folder = os.open(tmp_path, os.O_RDONLY)
    done = subprocess.run([flame.path], stdin=folder, capture_output=True)
    os.close(folder)
    assert (done.returncode, done.stderr) == (1, b"flame: stdin: cannot read: Is a directory\n")


def write_runs(folder, slow, count=5):
    folder.mkdir()
    for run in range(count):
        (folder / str(run)).write_text(f"main;work\x1b {slow + run}\nmain;rest {5000 - run}\n")
    return folder


def test_diff_compares_two_inputs(flame, profile):
    text = flame("diff", "--to", "folded", profile, "-", stdin="main;draw 5\n")
    assert text == "main;draw 2 5\nmain;parse 1 0\nmain;parse;lex 3 0\n"


def test_check_names_what_grew_and_writes_a_report(flame, tmp_path):
    base, slow = write_runs(tmp_path / "base", 1000), write_runs(tmp_path / "slow", 2000)
    done = flame.run("diff", "--check", base, slow)
    assert done.returncode == 3
    # By 1,000 of the 6,000 before.
    assert re.fullmatch(
        r"flame: regression: work[^\x1b]* grew by 16\.[56].*\n", done.stderr.decode()
    )
    assert done.stdout.decode() == flame("diff", "--to", "top", base, slow)

    assert flame.run("diff", "--check", base, slow, "-o", tmp_path / "diff.svg").returncode == 3
    assert "<svg" in (tmp_path / "diff.svg").read_text()
    assert flame.run("diff", "--check", "--min-change", "20", base, slow).returncode == 0
    assert flame.run("diff", "--check", base, base).returncode == 0


def test_check_refuses_too_few_runs(flame, profile, tmp_path):
    runs = write_runs(tmp_path / "runs", 1000, count=2)
    assert "at least 3 runs" in refusal(flame, "diff", "--check", runs, runs)
    assert "needs a diff" in refusal(flame, "--check", profile)


def test_libxml2_is_loaded_only_for_xml(flame):
    def loads_libxml2(text):
        done = flame.run("--to", "folded", stdin=text, env={**os.environ, "LD_DEBUG": "files"})
        assert done.stdout.decode() == SORTED
        return b"libxml2" in done.stderr

    assert not loads_libxml2(PROFILE)
    assert loads_libxml2(gzip.compress(flame(stdin=PROFILE).encode()))


def test_all_else_works_without_the_optional_libraries(flame, tmp_path):
    alone = type(flame)(shutil.copy(flame.path, tmp_path))
    drawn = alone(stdin=PROFILE)
    if alone.run("--to", "folded", stdin=drawn).returncode == 0:
        pytest.skip("libflame is installed on this machine")
    assert alone("help", "xctrace") == flame("help", "xctrace")
    assert "libflamegraph-xml.so.1" in refusal(alone, stdin=drawn, status=1)
    assert alone("--to", "folded", stdin="<svg>;a 1\n") == "<svg>;a 1\n"
