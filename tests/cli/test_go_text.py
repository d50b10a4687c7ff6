"""Go's text as logs pass it on, and cut short."""

import json

import pytest

DUMP = """panic: no dough

goroutine 1 [running]:
main.main()
\t/src/post/main.go:22 +0x84

goroutine 5 [select]:
main.van()
\t/src/post/van.go:9 +0x18
created by main.main in goroutine 1
\t/src/post/main.go:17 +0x2a

goroutine 6 [chan receive]:
main.queue(0xc000020060)
\t/src/post/sort.go:14 +0x65
main.clerk()
\t/src/post/sort.go:40 +0x31
created by main.main in goroutine 1
\t/src/post/main.go:18 +0x3a
"""
PROFILE = """goroutine profile: total 3
1 @ 0x4a1a45 0x46c0a1
#\t0x4a1a44\tmain.main+0x84\t/src/post/main.go:22

1 @ 0x43b2ce 0x4a1519 0x46c0a1
#\t0x4a1518\tmain.van+0x18\t/src/post/van.go:9

1 @ 0x43b2ce 0x4a1125 0x4a1311 0x46c0a1
#\t0x4a1124\tmain.queue+0x24\t/src/post/sort.go:14
#\t0x4a1310\tmain.clerk+0x30\t/src/post/sort.go:40

"""
FOLDED = "main.clerk;main.queue 1\nmain.main 1\nmain.van 1\n"
LOGS = {
    "journal": lambda i, line: f"Mar {9 + i // 7:2} 10:11:{i:02} host post[77]: {line}",
    "journal-iso": lambda i, line: f"2026-03-03T10:11:{i:02}+01:00 host post[77]: {line}",
    "rsyslog": lambda i, line: f"Mar  3 10:11:{i:02} host post: " + line.replace("\t", "#011", 1),
    "kubectl": lambda i, line: f"[pod/post-7d9/app] 2026-03-03T10:11:12.{i * 97}Z {line}",
    "cri": lambda i, line: f"2026-03-03T10:11:12.{i:09}Z stderr F {line}",
    "compose": lambda i, line: f"post-1  | {line}",
    "docker": lambda i, line: json.dumps(
        {"log": line + "\n", "stream": "stderr"}, separators=(",", ":")
    ),
    "log.Print": lambda i, line: ("2026/03/03 10:11:12 " if line[:9] == "goroutine" else "") + line,
}


def logged(text, log):
    return "".join(LOGS[log](i, line) + "\n" for i, line in enumerate(text.splitlines()))


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("text", [DUMP, PROFILE], ids=["dump", "profile"])
def test_a_log_s_prefix_changes_nothing(flame, text, log):
    stored = flame("--strict", "--to=json", stdin=text)
    assert flame("--strict", "--to=json", stdin=logged(text, log)) == stored


def test_lines_of_other_programs_are_passed_over(flame):
    lines = logged(DUMP, "compose").splitlines(keepends=True)
    mixed = "".join(line + "db-1  | checkpoint (done)\n" for line in lines)
    assert flame("--strict", "--to=folded", stdin=mixed) == FOLDED
    done = flame.run("--to=folded", stdin=mixed + "web-1  | \t/src/web.go:3 +0x1d\n")
    assert b"another program" in done.stderr


@pytest.mark.parametrize(
    ("text", "ahead_of"),
    [
        (DUMP, "tine 6"),
        (DUMP, "6 [chan"),
        (DUMP, "main.queue"),
        (DUMP, "0xc0000"),
        (DUMP, "\t/src/post/sort.go:14"),
        (DUMP, "4 +0x65"),
        (DUMP, "main.clerk"),
        (DUMP, "erk()"),
        (DUMP, "\t/src/post/main.go:18"),
        (DUMP, "8 +0x3a"),
        (PROFILE, "1 @ 0x43b2ce 0x4a1125"),
        (PROFILE, "125 0x4a1311"),
        (PROFILE, "#\t0x4a1124"),
        (PROFILE, "#\t0x4a1310"),
        (PROFILE, "erk+0x30"),
    ],
    ids=lambda value: value[:12],
)
def test_a_cut_is_reported(flame, text, ahead_of):
    cut = text[: text.index(ahead_of)]
    done = flame.run("--to=folded", stdin=cut)
    assert done.returncode == 0
    assert b"main.main 1\n" in done.stdout
    assert b"main.van 1\n" in done.stdout
    assert b"cut short" in done.stderr
    assert flame.run("--strict", stdin=cut).returncode == 1


def test_a_heap_profile_that_lacks_a_record_is_reported(flame, data):
    text = (data / "go" / "heap.txt").read_text()
    flame("--strict", stdin=text)
    larger = text.replace("profile: 1: 64 [3: 192]", "profile: 1: 64 [4: 256]")
    assert b"cut short" in flame.run(stdin=larger[: larger.index("\n\n") + 2]).stderr


@pytest.mark.parametrize("text", [DUMP.rstrip(), DUMP + "exit status 2", PROFILE.rstrip()])
def test_a_missing_line_end_is_no_cut(flame, text):
    assert flame("--strict", "--to=folded", stdin=text) == FOLDED


def test_escapes_in_labels_are_undone(flame):
    label = r'labels:{"t\u00f6wn": "Z\u00fcrich \U0001f35e \"a\\b\"\t\xc3\xa9"}'
    text = f"goroutine 1 [running {label}]:\nmain.bake()\n\t/src/m.go:17 +0x1d\n"
    wanted = '--label=töwn=Zürich 🍞 "a\\b"\té'
    assert flame("--strict", wanted, "--to=folded", stdin=text) == "main.bake 1\n"
