"""Help, the man page, completions and docs/options.md, which all come from the option tables."""

import re
import shutil
import subprocess

import pytest

TOPICS = ["record", "diff", "read", "transforms", "write", "store"]


def run(program, *args):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *map(str, args)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def formats(flame):
    return set(re.findall(r"^  ([a-z][\w-]+) ", flame("help"), re.MULTILINE))


def flags_in(text):
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.MULTILINE))


@pytest.fixture(scope="module")
def flags(flame):
    return flags_in(flame("help", "all", *formats(flame)))


def test_the_reference_is_current(root, build):
    current = (build / "share" / "options.md").read_text()
    assert (root / "docs" / "options.md").read_text() == current, "run `make docs`"


def test_the_version_is_that_of_the_headers(flame, root):
    header = (root / "include" / "libflame" / "base.h").read_text()
    version = ".".join(re.findall(r"#define FLAME_VERSION_[A-Z]+ (\d+)", header))
    assert flame("--version") == f"flame {version}\n"


def test_help_lists_formats_and_their_options(flame):
    assert {"perf", "perf-data", "xctrace", "folded", "svg", "top"} <= formats(flame)
    assert "Not available" not in flame("help")
    assert {"--pid", "--event-filter"} <= flags_in(flame("help", "perf"))
    assert {"--title", "--sort", "--gzip"} <= flags_in(flame("help", "svg"))
    assert {"--check", "--strip-hex"} <= flags_in(flame("help", "diff"))
    assert "PATTERN=>TEXT" in flame("help", "rename")


def test_the_help_is_one_screen_and_every_flag_a_topic_away(flame, flags):
    screen = flame("--help")
    assert len(screen.splitlines()) < 24
    assert flags_in(screen) <= flags
    assert ", ".join(TOPICS) in screen
    assert flags_in(flame("help", *TOPICS)) == flags_in(flame("help", "all", "store"))
    assert flame("record", "--help") == flame("help", "record")


def test_help_fits_eighty_columns(flame):
    text = flame("--help") + flame("help") + flame("help", "all", *TOPICS, *formats(flame))
    assert [line for line in text.splitlines() if len(line) > 80] == []


def test_a_key_has_one_type_everywhere(build):
    types = {}
    reference = (build / "share" / "options.md").read_text()
    for key, values in re.findall(r"^\| `([\w-]+)` \| (\w+|`)", reference, re.MULTILINE):
        types.setdefault(key, set()).add(values)
    assert len(types) > 50
    # prune's "keep" is the value of its flag, and so never meets the tree's option of that name.
    # Nor does scale's "by" meet that of the filters.
    assert {key for key, kinds in types.items() if len(kinds) > 1} == {"keep", "by"}


@pytest.mark.parametrize("page", ["command-line.md", "migrating.md"])
def test_the_manual_names_only_flags_that_exist(root, flags, page):
    commands = re.findall(r"(?:^|`|\| )flame ([^`|\n]*)", (root / "docs" / page).read_text(), re.M)
    used = set(re.findall(r"--[a-z][\w-]+", " ".join(commands)))
    assert used
    assert used <= flags


def test_the_man_page_is_sound_and_has_every_flag(build, flags):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", build / "share" / "flame.1")
    assert flags <= flags_in(page)


def test_bash_completes_flags_and_values(build, flags):
    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(flame "$@"); COMP_CWORD=$#; '
        script += '_flame flame "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, build / "share" / "flame", *words).split()

    assert set(complete("--")) == flags
    assert complete("--to", "fo") == ["folded"]
    assert complete("--colors", "=", "wa") == ["wakeup"]
    assert complete("help", "xc") == ["xctrace"]
    assert complete("help", "transf") == ["transforms"]
    assert complete("dif") == ["diff"]


def test_fish_completes_flags_and_values(build, flags):
    def complete(line):
        script = f"source '{build}/share/flame.fish'; complete -C '{line}'"
        return {row.split("\t")[0] for row in run("fish", "-N", "-c", script).splitlines()}

    assert complete("flame --") == flags
    assert complete("flame --from dtr") == {"dtrace"}


def test_zsh_is_told_of_every_flag(build, flags):
    script = '_arguments() { print -rl -- "$@" }; source "$0"'
    specs = run("zsh", "-f", "-c", script, build / "share" / "_flame")
    assert set(re.findall(r"^\*(--[\w-]+)=?\[", specs, re.MULTILINE)) == flags
