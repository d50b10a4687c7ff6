"""flame --explore, as a user sees it."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

PROFILE = "main;parse;lex 30\nmain;parse 10\nmain;render;blit 40\nmain;render;lex 20\n"
THREADS = """\
app 7/7 1.000: 1 cpu-clock:
\t1 main (/app)

pool 7/8 1.001: 3 cpu-clock:
\t2 work (/app)
\t1 main (/app)

"""
SMALL = pytest.mark.parametrize("size", [(80, 24)])


@pytest.fixture
def explore(terminal, tmp_path):
    def start(profile=PROFILE, flags="", before=""):
        (tmp_path / "profile").write_bytes(profile.encode(errors="surrogateescape"))
        terminal.run(f"{before} flame profile --explore {flags}")
        terminal.wait_for("? keys")
        return terminal

    return start


def line_of(screen, text):
    return next(line for line in screen.splitlines() if text in line)


def one_frame(**frame):
    sampled = {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [9]}
    schema = "https://www.speedscope.app/file-format-schema.json"
    return json.dumps({"$schema": schema, "shared": {"frames": [frame]}, "profiles": [sampled]})


def test_the_graph_fills_the_terminal(explore):
    terminal = explore()
    width, root = terminal.columns, terminal.lines - 4
    assert terminal.screen().startswith("samples: 100 in all\n")
    assert terminal.find(">all") == (root, 0)
    assert terminal.find("▏parse 40%") == (root - 2, 0)
    assert terminal.find("▏render 60%") == (root - 2, width * 4 // 10)
    assert terminal.find("▏lex 30%") == (root - 3, width // 10)
    terminal.press("i")
    terminal.wait_until(lambda screen: screen.splitlines()[1] == ">all")


def test_arrows_move_and_enter_zooms(explore):
    terminal = explore()
    terminal.press("Up", "Up")
    assert "60 (60.00%); self 0 (0.00%)" in terminal.wait_for_selection("render")
    terminal.press("Left", "Enter")
    terminal.wait_for(">parse", without="render")
    assert terminal.find("▏lex")[1] == terminal.columns // 4
    terminal.press("BSpace")
    terminal.wait_for("render")
    terminal.press("+", "+")
    terminal.wait_for(">parse", without="render")
    terminal.press("d", "d")
    terminal.wait_for("render")
    terminal.press("Escape")
    terminal.wait_until(lambda screen: screen.count("lex") == 2)


@pytest.mark.parametrize("kind", ["tmux-256color", "xterm"])
def test_the_mouse_selects_and_zooms(explore, kind):
    terminal = explore(before=f"TERM={kind}")
    line, column = terminal.find("blit")
    terminal.click(line, column)
    terminal.wait_for_selection("blit")
    terminal.click(line, column)
    terminal.wait_for("blit", without="parse")
    terminal.click(line, column, button=65)
    terminal.wait_for(">all")


def test_a_search_counts_and_steps_from_the_widest(explore):
    terminal = explore()
    terminal.press("/", "LEX")
    terminal.wait_for("50.00% in 2 matches")
    terminal.press("Enter")
    terminal.wait_for("30 (30.00%)")
    terminal.press("n")
    terminal.wait_for("20 (20.00%)")
    terminal.press("x")
    terminal.wait_for("0.00% in 0 matches")
    terminal.press("/", "(")
    terminal.wait_for("missing closing parenthesis")
    terminal.press("Escape")
    terminal.wait_for("? keys", without="match")


def test_a_match_that_is_too_narrow_and_too_deep_is_brought_into_view(explore):
    terminal = explore("wide 1000000\n" + "deep;" * 500 + "needle 1\n")
    terminal.press("/", "needle", "Enter")
    terminal.wait_for(">needle", without="wide")


def test_the_table_has_callers_and_callees(explore):
    terminal = explore()
    terminal.press("t")
    screen = terminal.wait_for("Called from")
    assert line_of(screen, ">").split() == [">", "50", "50.00%", "50", "50.00%", "lex"]
    assert re.search(r"30.00%  parse.*\n.*20.00%  render", screen)
    terminal.press("Right", "Down", "Enter")
    screen = terminal.wait_for_selection("render")
    assert re.search(r"60.00%  main .* 40.00%  blit\n.* 20.00%  lex", screen)
    terminal.press("s", "Home")
    terminal.wait_for_selection("main")
    terminal.press("End", "Enter")
    terminal.wait_for("in 1 match", "▏main")


def test_b_opens_the_table_at_the_selection(explore):
    terminal = explore()
    terminal.press("Up", "Up", "Left", "b")
    assert line_of(terminal.wait_for("Called from"), ">").endswith("parse")


def test_reversing_starts_at_the_leaves(explore):
    terminal = explore()
    terminal.press("r")
    assert terminal.find("▏lex 50%")[0] == terminal.lines - 5
    terminal.press("Up", "f")
    terminal.wait_for("50 in all", "reversed · focus lex")


def test_focus_and_hide_keep_the_place_and_are_undone(explore):
    terminal = explore()
    terminal.press("Up", "Up", "Left", "Up", "f")
    terminal.wait_for("50 in all", "focus lex", ">lex 60%", without="blit")
    terminal.press("Down", "h")
    terminal.wait_for("focus lex · hide parse", ">main", without="▏parse")
    terminal.press("u")
    terminal.wait_for("100 in all", ">parse 40%", without="focus")


@SMALL
@pytest.mark.parametrize("name", ["a.b", "f(char**)", "x\\E[", "\udce9t\udce9", "t\tab"])
def test_focus_takes_a_name_as_it_is(explore, name):
    terminal = explore(f"{name} 7\n{name}2 2\naxb 1\n")
    terminal.press("Up", "f")
    terminal.wait_for("samples: 7 in all")


def test_metrics_take_turns(explore):
    terminal = explore(THREADS)
    first = terminal.screen().splitlines()[0]
    terminal.press("m")
    second = terminal.wait_for("in all", without=first).splitlines()[0]
    assert {first, second} == {"cpu-clock: 4 ns in all", "samples: 2 in all"}
    terminal.press("m")
    terminal.wait_for(first)


def test_a_thread_is_chosen_and_replaced(explore):
    terminal = explore(THREADS, "--metric cpu-clock")
    terminal.press("L")
    assert re.search(r"75.00%  pool\n.*25.00%  app", terminal.wait_for("[thread]"))
    terminal.press("Enter")
    terminal.wait_for("3 ns in all", "thread=pool")
    terminal.press("L", "Down", "Enter")
    terminal.wait_for("1 ns in all", "thread=app", without="pool")
    terminal.press("u", "L", "Right", "g")
    terminal.wait_for("by tid", "▏8 75%")


@SMALL
def test_samples_without_the_label_can_be_chosen(terminal, flame, tmp_path):
    flame("--set-label=user=a b", "-o", tmp_path / "1.json", stdin="f 1\n")
    flame("-o", tmp_path / "2.json", stdin="g 5\n")
    terminal.run("flame 1.json 2.json --explore")
    terminal.wait_for("6 in all")
    terminal.press("L", "Enter")
    terminal.wait_for("5 in all", "user=[no user]")
    terminal.press("L", "Down", "Enter")
    terminal.wait_for("1 in all", "user=a b")


def test_lines_have_their_source(explore, tmp_path):
    (tmp_path / "app.js").write_text("function spin() {\n  while (busy);\n}\n")
    terminal = explore(one_frame(name="spin", file="app.js", line=2))
    terminal.press("/", "spin", "Enter", "o")
    assert line_of(terminal.wait_for("busy"), "busy").split()[:3] == ["9", "9", "2"]


def test_a_diff_has_its_colours_and_cues(terminal, tmp_path):
    (tmp_path / "before").write_text("up 10\ndown 30\ngone 20\n")
    (tmp_path / "after").write_text("up 30\ndown 10\nfresh 20\n")
    terminal.run("flame diff before after --explore")
    terminal.wait_for("60 before, 60 after", "▲ up +200%", "▼ down -67%", "+ fresh", "\u2212 gone")
    painted = terminal.screen("-e")

    def red_and_blue(caption):
        index = int(re.findall(r"48;5;(\d+)", painted[: painted.index(caption)])[-1]) - 16
        return index // 36, index % 6

    assert red_and_blue("▲ up") == (5, 0)
    assert red_and_blue("▼ down") == (1, 5)


def test_help_lists_the_keys(explore):
    terminal = explore()
    terminal.press("?")
    terminal.wait_for("Zoom to the selection", "this list; quit")
    terminal.press("q")
    terminal.wait_for("▏main")


def test_a_page_is_saved_with_the_filters_and_replaces_none(explore, flame, tmp_path):
    (tmp_path / "flame-1.html").write_text("mine")
    terminal = explore()
    terminal.press("Up", "Up", "f", "p")
    terminal.wait_for("Saved flame-2.html")
    assert (tmp_path / "flame-1.html").read_text() == "mine"
    saved = flame(tmp_path / "flame-2.html", "--to=folded")
    assert saved == "main;render;blit 40\nmain;render;lex 20\n"


def test_it_follows_a_resize(explore):
    terminal = explore()
    for columns, lines in [(120, 30), (3, 2), (50, 12)]:
        terminal.resize(columns, lines)
    terminal.wait_until(lambda screen: "▏render" in screen.splitlines()[6][20:27])


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_wide_characters_keep_to_their_boxes(explore, locale):
    terminal = explore(f"{'火' * 150} 1\n炎e\u0301 1\n", before=f"LC_ALL={locale}")
    left, right = line_of(terminal.screen(), "火").split("▏")[1:]
    assert len(left) + left.count("火") == terminal.columns // 2 - 1
    assert right == "炎e\u0301 50%"


def test_no_color_leaves_brackets(explore):
    terminal = explore(before="NO_COLOR=1")
    assert re.fullmatch(r"\[parse 40% +\]\[render 60% +\]", line_of(terminal.screen(), "parse"))
    assert not re.search(r"\033\[(\d+;)*[34][0-8]", terminal.screen("-e"))


@SMALL
def test_names_send_no_escape_codes(explore):
    name = "\033]2;taken\007\033[2J\u009b31m\u202eevil"
    terminal = explore(one_frame(name=name))
    for keys in (["/", "evil", "Enter"], ["f"], ["*"], ["t"]):
        terminal.press(*keys)
        assert "\u202e" not in terminal.wait_for("�]2;taken��[2J�31m�evil")
    assert "taken" not in terminal.ask("pane_title")


@SMALL
def test_an_empty_profile_takes_every_key(terminal, flame, tmp_path):
    flame("-q", "-o", tmp_path / "empty.json", stdin="f 0\n")
    terminal.run("flame empty.json --explore; echo status $?")
    terminal.wait_for("? keys")
    keys = ["Up", "Left", "Enter", "BSpace", *"+-adnN*bfhoLsrmu"]
    terminal.press(*keys, "t", *keys, "q")
    terminal.wait_for("status 0")


def test_keys_come_from_the_terminal_when_the_profile_is_piped(terminal):
    terminal.run("echo 'main;work 3' | flame --explore > out; echo status $? $(wc -c < out)")
    terminal.wait_for("▏work")
    terminal.press("Up")
    terminal.wait_for_selection("main")
    terminal.press("q")
    terminal.wait_for("status 0 0")


@SMALL
@pytest.mark.parametrize("ending", ["q", "TERM", "INT", "HUP", "QUIT", "SEGV", "ABRT", "USR1"])
def test_the_terminal_is_restored(terminal, ending):
    wrapper = "ulimit -c 0; echo f 1 | flame --explore; echo status $?; exec sleep 99"
    terminal.run(f"exec sh -c '{wrapper}'")
    terminal.wait_for("? keys")
    number = 0 if ending == "q" else getattr(signal, f"SIG{ending}")
    if number:
        os.kill(terminal.command_pid(), number)
    else:
        terminal.press("q")
    terminal.wait_for(f"status {number and 128 + number}")
    terminal.assert_restored()


def test_it_is_suspended_and_comes_back(explore):
    terminal = explore()
    terminal.press("C-z")
    terminal.wait_for("Stopped", without="▏main")
    assert terminal.ask("mouse_any_flag") == "0"
    terminal.run("fg")
    terminal.wait_for("▏main")
    terminal.press("Up")
    terminal.wait_for_selection("main")


def test_without_a_terminal_it_says_so_before_reading(flame):
    done = flame.run("--explore", "missing", start_new_session=True)
    assert done.returncode == 2
    assert b"there is no terminal" in done.stderr


@SMALL
def test_a_terminal_that_cannot_be_drawn_on_is_named(terminal):
    terminal.run("echo f 1 | TERM=dumb flame --explore")
    terminal.wait_for('a terminal of the type "dumb"')


@SMALL
def test_a_bad_metric_is_an_error_on_the_usual_screen(terminal):
    terminal.run("echo f 1 | flame --explore --metric joules; echo status $?")
    terminal.wait_for("fits none", "status 1")


@SMALL
def test_the_command_starts_without_ncurses(terminal, flame, tmp_path):
    needed = subprocess.check_output([shutil.which("objdump"), "-p", flame.path], text=True)
    assert "curses" not in needed
    (tmp_path / "libncursesw.so.6").write_text("broken")
    terminal.run("echo f 1 | LD_LIBRARY_PATH=. flame --explore")
    terminal.wait_for("the explorer takes ncurses")
