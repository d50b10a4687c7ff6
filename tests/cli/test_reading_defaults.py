"""What the command tells the readers by itself never shows in the output."""

import pytest


@pytest.mark.parametrize(
    "args",
    [
        *(["--to", name] for name in ["folded", "top", "markdown", "callers", "tree"]),
        *(["--to", name] for name in ["svg", "json", "info"]),
        ["--to", "folded", "--granularity", "line"],
        ["--to", "folded", "--max-bytes", "16K"],
        ["--to", "folded", "--order", "time"],
    ],
    ids=" ".join,
)
def test_frames_keep_all_that_the_output_needs(flame, data, args):
    profile = data / "pprof" / "go-cpu.pb"
    assert flame(*args, profile) == flame(*args, "--names-only=false", profile)


@pytest.mark.parametrize("stored", ["json", "html", "pprof"])
def test_a_stored_time_order_holds_unless_another_is_asked_for(flame, tmp_path, stored):
    calls = "b 1\na 2\nb 4\n"
    path = tmp_path / "calls"
    flame("--order", "time", "--to", stored, "-o", path, stdin=calls)
    assert flame("--to", "folded", path) == calls
    assert flame("--to", "folded", "--order", "merged", path) == "a 2\nb 5\n"
