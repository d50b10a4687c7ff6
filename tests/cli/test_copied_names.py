"""A name that was copied from a picture or a report chooses its stacks."""

import pytest

NAMES = ["[unknown]", "fmt.(*pp).free", "f(char**)", "Map::operator[](int)", "JS:^run", "read_[k]"]
PROFILE = "".join(f"main;{name} 1\n" for name in [*NAMES, "work"])


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_not_taken_for_a_pattern(flame, name):
    assert flame("--focus", name, "--to=folded", stdin=PROFILE) == f"main;{name} 1\n"
    assert flame("--base", name, "--to=folded", stdin=PROFILE) == f"{name} 1\n"
    assert flame("--exclude", name, "--to=folded", stdin=PROFILE).count("\n") == len(NAMES)
    assert flame("--callers", name, "--to=folded", stdin=PROFILE) == f"{name};main 1\n"
    hidden = flame("--hide", name, "--to=folded", stdin=PROFILE)
    assert hidden.startswith("main 1\n")
    assert hidden.count(";") == len(NAMES)


def test_other_text_is_still_a_pattern(flame):
    assert flame("--focus", "^[vw]", "--to=folded", stdin=PROFILE) == "main;work 1\n"
    done = flame.run("--focus", "g(char**)", "--to=folded", stdin=PROFILE)
    assert done.returncode != 0
    assert b"bad pattern" in done.stderr
