"""The regression check on real recordings."""


def test_two_sets_of_runs_of_one_build_pass(flame, shared):
    report = flame("diff", "--check", shared / "runs/base", shared / "runs/base-again")
    assert "No function's self share changed significantly." in report


def test_the_planted_changes_are_found_and_nothing_else(flame, shared):
    done = flame.run("diff", "--check", shared / "runs/base", shared / "runs/changed")
    assert done.returncode == 3
    rows = [line.split()[-2:] for line in done.stdout.decode().splitlines()[4:]]
    assert rows == [["new", "audit_log"], ["gone", "legacy_validate"], ["+21%", "checksum"]]
    assert [line.split()[2] for line in done.stderr.splitlines()] == [b"audit_log", b"checksum"]
