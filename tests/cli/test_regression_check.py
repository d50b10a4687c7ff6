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


def slower(factor):
    return {stack: weight * factor for stack, weight in PROGRAM.items()}


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("top", r"The total of a run grew significantly: \+\d\d.* That is a regression"),
        ("term", r"The total of a run grew significantly: \+\d\d.*\sThat is a regression"),
        ("markdown", r"^\*\*Regression:\*\* the total grew \(\+\d\d"),
        ("svg", r"Significant: <tspan[^>]*>the total</tspan> \+\d\d%"),
    ],
)
def test_a_total_that_grew_fails_though_no_function_is_to_blame(check, output, words):
    status, report, errors = check(slower(1.4), "--to", output)
    assert (status, grown(errors)) == (3, ["the total"])
    assert re.search(words, report)


@pytest.mark.parametrize(
    ("factor", "flags", "expected"),
    [(1.04, (), 0), (0.6, (), 0), (2, ("--normalize",), 0), (1.3, ("--absolute",), 3)],
    ids=["drift", "faster", "longer-recordings", "absolute"],
)
def test_which_totals_pass(check, factor, flags, expected):
    status, report, _ = check(slower(factor), "--to=markdown", *flags)
    assert status == expected
    assert report.startswith("**Regression" if expected else "**No regression.**")


def write_sides(folder, text_of):
    for side in ("old", "new"):
        (folder / side).mkdir()
        for run in range(3):
            (folder / side / str(run)).write_text(text_of(side, run))
    return folder / "old", folder / "new"


@pytest.mark.parametrize(("flags", "expected"), [((), 0), (("--absolute",), 3)])
def test_a_steady_drift_fails_only_an_absolute_check(flame, tmp_path, flags, expected):
    weights = {"old": 100_000, "new": 103_000}
    sides = write_sides(tmp_path, lambda side, run: f"main;f {weights[side] + run}\n")
    assert flame.run("diff", "--check", *sides, *flags).returncode == expected


@pytest.mark.parametrize(
    ("name", "joined"),
    [
        ("[perf-{pid}.map]", "[perf-PID.map]"),
        ("[jitted-{pid}-{run}.so]", "[jitted-PID.so]"),
        ("[JIT] tid {pid}", "[JIT] tid PID"),
        ("JS:*f /ci/{side}/app.js:5:18", "JS:*f .../app.js:5:18"),
        ("JS:*f file:///ci/job {pid}/app.mjs:5:18", "JS:*f .../app.mjs:5:18"),
        ("f ({side}/app.py:3)", "f (.../app.py:3)"),
        (r"f (C:\{side}\app.py:3)", "f (.../app.py:3)"),
        ("/ci/{side}/app.py:f:3", ".../app.py:f:3"),
    ],
)
def test_names_that_differ_by_a_pid_or_a_checkout_are_one_function(flame, tmp_path, name, joined):
    def text_of(side, run):
        pid, weight = (100 + run, 1000) if side == "old" else (2000 + run, 2000)
        return f"main;{name.format(side=side, run=run, pid=pid)} {weight}\nmain;g 30000\n"

    sides = write_sides(tmp_path, text_of)
    assert set(flame("diff", *sides, "--to=folded").splitlines()) == {
        f"main;{joined} 3000 6000",
        "main;g 90000 90000",
    }
    assert f"main;{joined} 1000 2000" in flame("diff", *(s / "0" for s in sides), "--to=folded")


def test_a_function_that_only_one_checkout_has_loses_that_folder_too(flame, tmp_path):
    sides = write_sides(tmp_path, lambda side, _: f"JS:*{side} /{side}/app.js:1:1 1\n")
    rows = flame("diff", *sides, "--keep-roots", "--to=folded").splitlines()
    assert set(rows) == {"JS:*old .../app.js:1:1 3 0", "JS:*new .../app.js:1:1 0 3"}


def test_files_of_one_name_in_one_checkout_stay_apart(flame, tmp_path):
    sides = write_sides(
        tmp_path,
        lambda side, _: (
            f"f (/{side}/a/index.js:1) 1\nf (/{side}/b/index.js:1) 2\n"
            f"f (/usr/lib/index.js:1) 3\n{side}/util.Sort 4\nGET /{side}/users 5\n"
        ),
    )
    assert set(flame("diff", *sides, "--to=folded").splitlines()) == {
        "f (.../a/index.js:1) 3 3",
        "f (.../b/index.js:1) 6 6",
        "f (/usr/lib/index.js:1) 9 9",
        "old/util.Sort 12 0",
        "new/util.Sort 0 12",
        "GET /old/users 15 0",
        "GET /new/users 0 15",
    }


@pytest.fixture
def hours(flame, tmp_path):
    """A file for each of four hours. The last is of another version."""
    (tmp_path / "hours").mkdir()
    for hour, weight in enumerate([40, 60, 80, 200]):
        flame(
            f"--set-time=2026-05-04T0{hour}:00:00Z",
            f"--set-label=version={1 + hour // 3}",
            "--keep=all",
            f"-o{tmp_path}/hours/{hour}.pb.gz",
            stdin=f"main;idle 100\nmain;compact {weight}\n",
        )
    return tmp_path / "hours"


def between(first, last):
    return f"time=2026-05-04T0{first}:00:00Z..2026-05-04T0{last}:00:00Z"


def weights_of_compact(report):
    return next(line.split()[:2] for line in report.splitlines() if line.endswith(" compact"))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--before", between(0, 1), "--after", between(3, 4)), ["40", "200"]),
        (("--before", between(0, 2), "--after", between(2, 4)), ["100", "280"]),
        (("--after", "version=2"), ["180", "200"]),
        (("--after", "version=2", "--as-runs"), ["60", "200"]),
        (("--after", "version=2", "--as-runs", "--keep=all"), ["60", "200"]),
    ],
)
def test_one_folder_that_is_selected_from_is_one_profile(flame, hours, flags, expected):
    report = flame("diff", hours, *flags, "--no-normalize", "--to=top")
    assert weights_of_compact(report) == expected


@pytest.mark.parametrize(
    ("flags", "heading"),
    [
        (("--label=version=1",), "160 before, 160 after, means of 3 and 3 runs"),
        (
            ("--before=version=2", "--after", between(1, 3)),
            "300 before, 170 after (-43%), means of 1 and 2 runs",
        ),
    ],
)
def test_a_run_that_a_selection_leaves_empty_is_no_run(flame, hours, flags, heading):
    assert heading in flame("diff", hours, hours, *flags, "--to=top")


def test_the_samples_of_the_other_runs_stay(flame, hours, tmp_path):
    flame(hours, "--as-runs", "--time", between(1, 3)[5:], "--keep=all", "-o", tmp_path / "a.json")
    rows = flame(tmp_path / "a.json", "--time", between(2, 3)[5:], "--to=folded")
    assert rows == "main;compact 80\nmain;idle 100\n"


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
