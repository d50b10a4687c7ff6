"""Input past a limit is refused, naming the limit, within 2 GB of address space."""

import gzip
import resource
import subprocess

import pytest

ADDRESS_SPACE = 2_000_000 * 1024


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))


def refusal(flame, *args, stdin):
    done = flame.run("--to", "folded", *args, stdin=stdin, preexec_fn=confine)
    assert (done.returncode, done.stdout) == (1, b""), done.stderr
    return done.stderr.decode()


def bomb(opening, filler):
    """A few megabytes that inflate to 3 GiB."""
    return gzip.compress(opening) + gzip.compress(filler * (2**22 // len(filler))) * 768


def test_an_endless_line(flame):
    with subprocess.Popen(["sh", "-c", "yes a | tr '\\n' b"], stdout=subprocess.PIPE) as endless:
        done = subprocess.run(
            [flame.path], stdin=endless.stdout, capture_output=True, preexec_fn=confine, timeout=120
        )
    assert done.returncode == 1
    assert b"--max-line" in done.stderr


def test_too_deep_a_stack(flame):
    assert "--max-depth" in refusal(flame, stdin="f;" * 200_000 + "f 1\n")


def test_a_million_nested_brackets(flame):
    text = '{"name":"a","value":1,"children":[],"more":' + "[" * 1_000_000
    assert "--max-depth" in refusal(flame, stdin=text)


@pytest.mark.parametrize(
    ("args", "opening", "filler"),
    [
        ([], b"main;work 1\n", b"a"),
        ([], b'{"value":1,"children":[],"name":"', b"a"),
        (["--from", "pprof"], b"\x0a\x04\x08\x01\x10\x01", b"\x32\x7e" + b"a" * 126),
    ],
    ids=["text", "json", "pprof"],
)
def test_a_gzip_bomb(flame, args, opening, filler):
    assert "--max-" in refusal(flame, *args, stdin=bomb(opening, filler))


def test_entities_that_expand_without_end(flame):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    text = f'<?xml version="1.0"?><!DOCTYPE svg [<!ENTITY e0 "flame">{entities}]>'
    text += '<svg xmlns="http://www.w3.org/2000/svg"><g><title>&e10;</title></g></svg>'
    assert "entit" in refusal(flame, stdin=text).lower()


def test_a_pattern_that_backtracks_without_end(flame):
    assert "--max-backtrack" in refusal(flame, "--focus", "^(a+)+$", stdin="a" * 60 + "b 1\n")
