"""The figures in all parts of the HTML viewer agree with each other, and with the library's."""

import json
import random
import re

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import Keys
from test_html_time import PROFILE, perf_text
from viewer_page import ViewerPage

FUNCTIONS = [f"fn_{letter}" for letter in "abcdef"]
THREADS = ["web", "store", "cron"]


def random_samples(dice):
    """Each thread and each second favours other functions, so that selections differ."""
    for ms in range(0, 3000, 5):
        thread = dice.randrange(len(THREADS))
        odds = [1 + (at + thread + ms // 1000) % 4 for at in range(len(FUNCTIONS))]
        stack = dice.choices(FUNCTIONS, odds, k=dice.randint(1, 6))
        yield THREADS[thread], 7 + thread, ms, ";".join(stack)


def random_mix(dice):
    """A state of the viewer, and the flags that select and transform alike."""
    tests, state, transforms = [], {}, []
    if dice.random() < 0.6:
        start = dice.randrange(0, 2000) * 10**6
        end = start + dice.randrange(300, 900) * 10**6
        state["time"] = f"{start}_{end}"
        tests.append(f"time={start}ns..{end}ns")
    if dice.random() < 0.5:
        labels = [f"thread={name}" for name in dice.sample(THREADS, dice.randint(1, 2))]
        state["label"] = "\n".join(labels)
        tests += labels
    for key in ("focus", "hide"):
        names = dice.sample(FUNCTIONS, dice.randint(0, 2))
        state[key] = "\n".join(names)
        transforms += [f"--{key}={name}" for name in names]
    if tests and dice.random() < 0.5:
        state["compare"] = "1"
        return state, ["diff", "-", *(f"--after={test}" for test in tests), *transforms]
    flags = [f"--{test}" if test.startswith("time") else f"--label={test}" for test in tests]
    return state, [*flags, *transforms]


def by_function(folded):
    """For each side, each function's self and total weight, and the whole."""
    sides = {}
    for line in folded.splitlines():
        stack, *counts = line.split(" ")
        frames = stack.split(";")
        for side, count in enumerate(map(int, reversed(counts))):
            sums = sides.setdefault(side, {"whole": 0})
            sums["whole"] += count
            for key in {("self", frames[-1]), *(("total", name) for name in frames)}:
                sums[key] = sums.get(key, 0) + count
    return sides


def number(text):
    return float(re.sub("[,%+]", "", text))


def test_random_selections_agree_with_the_library(flame, view):
    dice = random.Random(1)
    profile = perf_text(random_samples(dice))
    page = view("--metric=samples", profile=profile)
    compared = 0
    for _ in range(30):
        state, flags = random_mix(dice)
        page.go_to(view="functions", labels="1", **state)
        sides = by_function(flame(*flags, "--metric=samples", "--to=folded", stdin=profile))
        after = sides[0]
        assert number(page.text("#summary").split()[0]) == after["whole"], flags
        rows = {row[-1]: row for row in page.cells()}
        for name in FUNCTIONS:
            own, total = (after.get((kind, name), 0) for kind in ("self", "total"))
            if "compare" in state:
                scale = after["whole"] / sides[1]["whole"]
                before = [scale * sides[1].get((kind, name), 0) for kind in ("self", "total")]
                wanted = [own - before[0], total - before[1], own]
            else:
                wanted = [own, total]
            shown = [number(cell) for cell in rows[name][:-1]] if name in rows else [0] * 3
            assert shown[: len(wanted)] == pytest.approx(wanted, abs=0.51), (name, flags)
        compared += "compare" in state
        by_pid = page.texts("[title='pid=7'] small")[0]
        assert number(by_pid) == after["whole"], flags
    assert 5 < compared < 25


def test_a_normalized_diff_is_scaled_after_the_focus(view):
    profile = "m;f;a 10 30\nm;f;b 10 10\nm;other 100 10\n"
    page = view("--normalize", profile=profile, state="#view=functions&focus=f")
    assert {row[-1]: row[0] for row in page.cells()}["a"] == "+10"


def test_labels_and_the_timeline_follow_the_focus(view):
    page = view("--metric=samples", state="#focus=rehash&labels=1&lanes=thread")
    assert page.text("[title='thread=web']") == "web 100 100.00%"
    assert not page.has("[title='thread=store']")
    assert [text for text, _, _ in page.labels("strips")] == ["web"]
    for across, weight in [(0.3, "0"), (0.65, "samples")]:
        page.on_strips(page.actions(), across).perform()
        assert page.text("#time-hint").endswith(f" {weight}")


def pprof_with_tags(*samples):
    """One function, `work`, in a sample for each weight and its values of the label `tag`."""

    def field(tag, value):
        if isinstance(value, int):
            return bytes([tag << 3, value])
        return bytes([tag << 3 | 2, len(value)]) + value

    strings = ["", "samples", "count", "work", "tag", "a", "b"]
    message = field(1, field(1, 1) + field(2, 2))
    for weight, tags in samples:
        labels = b"".join(field(3, field(1, 4) + field(2, strings.index(tag))) for tag in tags)
        message += field(2, field(1, 1) + field(2, weight) + labels)
    message += field(4, field(1, 1) + field(4, field(1, 1))) + field(5, field(1, 1) + field(2, 3))
    return message + b"".join(field(6, text.encode()) for text in strings)


def test_a_key_keeps_all_of_its_values(flame, view):
    profile = pprof_with_tags((1, "a"), (2, "b"), (4, "ab"))
    page = view("--from=pprof", profile=profile, state="#labels=1")
    assert page.texts("#labels .value > :first-child") == ["b685.71%", "a571.43%"]
    page.go_to(label="tag=b")
    assert page.text("#summary") == "6 samples"
    page.go_to(group="tag")
    grouped = flame("--from=pprof", "--group-by=tag", "--to=folded", stdin=profile)
    assert page.rows()[1] == " ".join(sorted(re.findall("(.*);", grouped)))


def test_lines_take_the_weight_of_hidden_callees_and_say_what_they_cover(view):
    frames = [{"name": "work", "file": "w.py", "line": 2}, {"name": "helper"}]
    samples = {"samples": [[0], [0, 1]], "weights": [1, 9], "startValue": 0, "endValue": 10}
    profiles = [{"type": "sampled", "name": "main", "unit": "none", **samples}]
    profile = json.dumps({"shared": {"frames": frames}, "profiles": profiles})
    page = view(profile=profile, state="#hide=helper&source=shown")
    page.click("work")
    assert page.texts("#source .heaviest td")[:2] == ["10", "10"]
    assert "Under all its callers" in page.text("#source")


def test_a_reversed_graph_calls_self_weight_by_its_name(view):
    page = view(profile="main;work 3\nmain;work;leaf 7\n", state="#reversed=1")
    page.press(Keys.UP, Keys.UP)
    assert page.texts("#selected :is(.name, th, td)")[:3] == ["leaf", "Self", "7 samples"]
    page.press(Keys.UP)
    assert page.texts("#selected :is(.name, th, td)")[:3] == ["work", "Self of leaf", "7 samples"]


def test_threads_that_only_slept_do_not_head_the_table(view):
    page = view(profile="pool;[idle] 90\nmain;work 9\nmain 1\n", state="#view=functions")
    assert [row[-1] for row in page.cells()] == ["work", "main", "[idle]", "pool"]


@pytest.mark.parametrize(
    ("key", "words"), [("time-step-ns", "rounded to 1 ms"), ("time-spread", "its share of every")]
)
def test_an_inexact_range_says_so(flame, view, key, words):
    stored = json.loads(flame("--to=json", stdin=PROFILE))
    stored["libflame"]["meta"].append({"key": key, "value": "1000000"})
    page = view(profile=json.dumps(stored))
    assert "not exact" not in page.text("#summary")
    page.press("]")
    assert re.search(f"not exact: .*{words}", page.text("#summary"))


def test_what_is_saved_is_headed_with_its_own_total(flame, view, save):
    page = view(profile="m;a 10\nm;b 30\nm;c;x 20\nm;c;y 40\n", state="#range=0.3_0.5")
    text = save(page, "e").decode()
    assert "# samples: 50 samples.\n# Of a whole of 100 samples.\n" in text
    assert flame("--to=folded", stdin=text) == "m;b 30\nm;c;x 20\n"
    page.driver.execute_script("""window.written = [];
        const { prototype } = CanvasRenderingContext2D;
        const { fillText } = prototype;
        prototype.fillText = function (...all) {
            written.push(all[0]);
            fillText.apply(this, all);
        }""")
    save(page, "p")
    assert "samples: 50 samples" in page.driver.execute_script("return written")


def test_a_magnified_chart_saves_its_stretch_of_time_with_the_unit(flame, view, save):
    page = view("--flamechart", state="#range=0.55_0.65")
    text = save(page, "e").decode()
    assert ": 400 ms.\n" in text
    assert "time (nanoseconds" in flame("--to=info", stdin=text)
    assert "(bytes" in flame("--to=info", "--unit=bytes", stdin=text)
    assert flame("--to=folded", stdin=text).endswith("main;rehash 400000000\n")


def test_a_root_that_looks_like_a_comment_is_saved(flame, view, save):
    frames = [{"name": name} for name in ("# one", "#two", "$ three", "leaf")]
    samples = {"samples": [[0, 3], [1], [2]], "weights": [1, 2, 4], "startValue": 0, "endValue": 7}
    profiles = [{"type": "sampled", "name": "", "unit": "none", **samples}]
    profile = json.dumps({"shared": {"frames": frames}, "profiles": profiles})
    text = save(view("--ungroup", profile=profile), "e")
    assert flame("--to=folded", stdin=text) == flame("--ungroup", "--to=folded", stdin=profile)


@pytest.fixture
def runs(tmp_path):
    """Nine functions grow, on a machine that is faster by so much that the total shrinks."""
    for side, speed, slow in [("before", 1, 100), ("after", 0.8, 190)]:
        (tmp_path / side).mkdir()
        for run in range(5):
            weights = {f"steady{each}": 200 + run for each in range(20)}
            weights |= {f"slow{each}": slow + run for each in range(9)}
            text = "".join(f"m;{name} {round(speed * own)}\n" for name, own in weights.items())
            (tmp_path / side / f"{run}.folded").write_text(text)
    return "diff", tmp_path / "before", tmp_path / "after"


def test_a_diff_of_runs_tells_one_story(flame, show, save, runs):
    page = ViewerPage(show(flame(*runs, "--to=html"), "p.html"))
    assert page.text("#largest").endswith("and 5 more")
    measured, scaled = re.findall(r"[-+][\d.]+%", page.text("#summary"))
    assert number(measured) < 0 < number(scaled)
    assert page.rows()[-1] == "all"
    assert f"({measured})" in flame("--to=top", stdin=save(page, "e"))


def test_so_does_its_picture(flame, runs):
    picture = flame(*runs, "--width=700")
    assert re.search(r"\(-[\d.]+%\), means of 5 and 5 runs; \+[\d.]+% as scaled", picture)
    assert re.search(r'id="changes".*, and \d more<', picture)
    assert ">all</text>" in picture


def test_a_timeline_of_days_shows_dates(flame, view, tmp_path):
    store = tmp_path / "week.db"
    for day in range(1, 8):
        flame(f"--set-time=2026-03-0{day}T09:30:00Z", f"--store={store}", stdin="main;work 1\n")
    day = 86400 * 10**9
    page = view(profile=flame(store, "--to=json"), state=f"#time={day}_{2 * day}")
    dates = [text for text, _, _ in page.labels("axis") if "UTC" not in text]
    assert dates == [f"2026-03-0{day}" for day in range(2, 8)]
    assert "2026-03-02 09:30 to 2026-03-03 09:30 UTC" in page.text("body")
