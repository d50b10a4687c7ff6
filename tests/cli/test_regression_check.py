"""The regression check: on real recordings, made-up runs, and against a second implementation."""

import random
import re

import pytest

PROGRAM = {
    "main;load;read_file": 900,
    "main;load;parse": 1100,
    "main;load;parse;memcpy": 300,
    "main;work;score": 1500,
    "main;work;score;std::sort<Row*>": 400,
    "main;work;rank": 700,
    "main;checksum": 900,
    "main;save;encode": 1200,
    "main;save;write_file": 600,
    "main;log": 400,
}


def write_runs(folder, stacks, seed, count=5, root="app", period=1):
    rng = random.Random(seed)
    folder.mkdir()
    for number in range(count):
        load = rng.uniform(0.97, 1.03)
        lines = (
            f"{root};{stack} {period * round(rng.gauss(weight * load, weight**0.5))}\n"
            for stack, weight in stacks.items()
        )
        (folder / f"{number}.folded").write_text("".join(lines))
    return folder


@pytest.fixture
def check(flame, tmp_path):
    """Compares PROGRAM with other stacks, and gives the exit status, the report and the errors."""

    def run(stacks, *flags, **options):
        sides = (
            write_runs(tmp_path / "a", PROGRAM, 1),
            write_runs(tmp_path / "b", stacks, 2, **options),
        )
        done = flame.run("diff", "--check", *sides, *flags)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


def grown(errors):
    return re.findall("regression: (.*) grew by", errors)


def renamed(old, new):
    return {re.sub(old, new, stack): weight for stack, weight in PROGRAM.items()}


def test_time_in_a_library_is_charged_to_the_function_that_calls_it(check):
    status, report, errors = check({**PROGRAM, "main;load;parse;memcpy": 900})
    assert (status, grown(errors)) == (3, ["parse"])
    assert re.search(
        r"- parse grew in memcpy \(9\d% of the change\); called mostly from load", report
    )


@pytest.mark.parametrize(
    ("callee", "blamed"),
    [
        ("regexp.(*Regexp).doOnePass", "parse"),
        ("encoding/json.checkValid", "parse"),
        ("alloc::vec::Vec<T>::push", "parse"),
        ("java.util.HashMap.get", "parse"),
        ("shop.example/sort.Orders", "shop.example/sort.Orders"),
        ("net.shop.Cart.add", "net.shop.Cart.add"),
    ],
)
def test_each_languages_own_library_is_told_from_the_users_code(check, callee, blamed):
    assert grown(check({**PROGRAM, f"main;load;parse;{callee}": 700})[2]) == [blamed]


def test_the_markdown_opens_with_the_verdict_and_says_what_could_be_seen(check):
    _, report, _ = check({**PROGRAM, "main;checksum": 1300}, "--to=markdown")
    assert re.fullmatch(r"\*\*Regression:\*\* `checksum` \(\+4\d%\)\.", report.splitlines()[0])
    assert re.search(r"could show a change as small as \d\.\d points", report)


@pytest.mark.parametrize(
    "stacks",
    [
        renamed("score", "rate"),
        renamed("checksum", "digest"),
        renamed("load|parse|save|encode", r"v2_\g<0>"),
        renamed("work;rank", "work"),
        renamed("save;encode", "work;encode"),
        {**PROGRAM, "main;work;score": 500, "main;save;encode": 700},
    ],
    ids=["renamed", "renamed-leaf", "many-renamed", "inlined", "called-elsewhere", "faster"],
)
def test_code_that_moved_or_got_faster_passes(check, stacks):
    status, report, _ = check(stacks, "--to=markdown")
    assert status == 0
    assert report.startswith("**No regression.**")


def test_a_renamed_function_is_reported_as_moved(check):
    assert re.search(r"- rate \(.*\) only moved", check(renamed("score", "rate"))[1])


def test_a_slowdown_is_found_beside_a_renaming(check):
    assert grown(check({**renamed("score", "rate"), "main;log": 700})[2]) == ["log"]


@pytest.mark.parametrize(("flags", "expected"), [((), 0), (("--absolute",), 3)])
def test_a_total_that_grew_is_reported_and_fails_only_an_absolute_check(check, flags, expected):
    status, report, _ = check({stack: weight * 1.3 for stack, weight in PROGRAM.items()}, *flags)
    assert status == expected
    assert "The total of a run grew significantly" in report


def test_programs_that_differ_only_in_their_name_are_compared_as_one(check):
    status, report, errors = check(PROGRAM, root="app-new")
    assert status == 0
    assert "No function's self share changed significantly." in report
    assert 'The roots "app" and "app-new" are compared as one program.' in errors


def test_sides_with_nothing_in_common_get_a_hint(flame, tmp_path):
    (tmp_path / "after").write_text("start;0x1f 5\nstart;0x2e 3\n")
    done = flame.run("diff", "--to=top", "-", tmp_path / "after", stdin="main;a 4\nmain;b 4\n")
    assert b"The two sides share almost no stacks" in done.stderr


def test_every_output_gives_the_same_totals(flame, tmp_path):
    for side, factor in (("a", 1), ("b", 2)):
        (tmp_path / side).mkdir()
        for run in range(3):
            text = f"main;f {factor * 300 + run}\nmain;g {factor * 42}\n"
            flame("--unit=ms", "-o", tmp_path / side / f"{run}.json", stdin=text)
    for output in ("top", "markdown", "svg"):
        text = flame("diff", tmp_path / "a", tmp_path / "b", "--to", output)
        assert "343 ms before, 685 ms after (+100%), means of 3 and 3 runs" in text


@pytest.mark.parametrize("seed", range(6))
def test_the_figures_are_those_of_an_independent_implementation(flame, tmp_path, seed):
    pytest.importorskip("scipy", reason="SciPy is not installed")
    from check_model import changes

    rng = random.Random(seed)
    weights = [rng.randint(150, 1500) for _ in range(14)]
    slopes = [rng.uniform(0.5, 1.5) for _ in weights]
    sides = []
    for side, factors in enumerate(({}, {0: 1.7, 1: 1.8, 2: 0.4})):
        (tmp_path / str(side)).mkdir()
        sides.append([])
        for run in range(4 + seed % 3 + side):
            load = rng.uniform(0.85, 1.15)
            means = [
                w * load**s * factors.get(i, 1)
                for i, (w, s) in enumerate(zip(weights, slopes, strict=True))
            ]
            sides[-1].append([round(rng.gauss(mean, 1.3 * mean**0.5)) for mean in means])
            text = "".join(f"f{i} {count}\n" for i, count in enumerate(sides[-1][-1]))
            (tmp_path / str(side) / f"{run}.folded").write_text(text)
    change, margin = changes(*sides)
    report = flame("diff", tmp_path / "0", tmp_path / "1", "--to=top")
    rows = re.findall(r"(\S+) +(\S+) to (\S+) +\S+  f(\d+)$", report, re.MULTILINE)
    assert len(rows) >= 3
    for *figures, name in rows:
        middle, half = 100 * change[int(name)], 100 * margin[int(name)]
        expected = [middle, middle - half, middle + half]
        assert list(map(float, figures)) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("runs", [6, 7])
def test_with_equal_totals_rounding_does_not_decide_the_interval(flame, tmp_path, runs):
    widths = []
    for total in range(20_000, 20_020):
        for side, slow in (("a", 1000), ("b", 2200)):
            (tmp_path / side).mkdir(exist_ok=True)
            for run, noisy in enumerate([3000, 3900, 2300, 3300, 2500, 3100, 2900][:runs]):
                text = f"slow {slow}\nnoisy {noisy}\nrest {total - slow - noisy}\n"
                (tmp_path / side / str(run)).write_text(text)
        errors = flame.run("diff", "--check", tmp_path / "a", tmp_path / "b").stderr.decode()
        low, high = re.search(r"slow grew .* interval (\S+) to (\S+)\)", errors).groups()
        widths.append(float(high) - float(low))
    assert widths == pytest.approx([min(widths)] * len(widths), rel=0.01)


def test_two_sets_of_runs_of_one_build_pass(flame, shared):
    report = flame("diff", "--check", shared / "runs/base", shared / "runs/base-again")
    assert "No function's self share changed significantly." in report


def test_the_planted_changes_are_found_and_nothing_else(flame, shared):
    done = flame.run("diff", "--check", shared / "runs/base", shared / "runs/changed")
    assert done.returncode == 3
    rows = [line.split()[-2:] for line in done.stdout.decode().split("\n\n")[1].splitlines()[1:]]
    assert rows == [["new", "audit_log"], ["gone", "legacy_validate"], ["+24%", "checksum"]]
    assert grown(done.stderr.decode()) == ["audit_log", "checksum"]


def test_a_copy_by_value_is_blamed_on_the_function_that_makes_it(flame, shared):
    sides = [shared / "upcoming/runs" / side for side in ("base", "changed")]
    assert grown(flame.run("diff", "--check", *sides).stderr.decode()) == ["logs::aggregate"]
    assert flame.run("diff", "--check", *reversed(sides)).returncode == 0
