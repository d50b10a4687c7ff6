"""Formats written in Python, and what callbacks raise."""

import gzip
import signal

import pytest

import libflame


class Mine(BaseException):
    pass


def pairs(source, tree, *, times=1, prefix=(), flip=False):
    """A name and a count on each line."""
    assert source.read(6) == b"PAIRS\n"
    for line in source:
        name, _, count = line.partition("=")
        tree.add([*prefix, name], int(count) * times, leaf_first=flip)


libflame.register_reader("pairs", pairs, probe=lambda head: head.startswith(b"PAIRS\n"))


def test_a_reader_gets_detection_gzip_and_options():
    text = gzip.compress(b"\xef\xbb\xbfPAIRS\na=1\r\nb=2")
    tree = libflame.read([text] * 3, times=2, prefix=["x", "y"], flip=True, threads=2)
    assert (tree.emit("folded"), tree.format) == ("a;y;x 6\nb;y;x 12\n", "pairs")
    assert libflame.input_formats()["pairs"] == "A name and a count on each line."
    with pytest.raises(libflame.OptionError, match="whole number"):
        libflame.read(text, times="many")


def test_a_reader_reports_places():
    def strict_lines(source, tree):
        for line in source:
            if line in ("fail", "warn"):
                getattr(source, line)("so")
            else:
                tree.add([line])

    libflame.register_reader("lines", strict_lines)
    with pytest.raises(libflame.FormatError, match=":2: so") as caught:
        libflame.read(b"a\nfail\n", "lines")
    assert caught.value.line == 2
    with pytest.warns(libflame.ReadWarning, match=":3: so"):
        assert libflame.read(b"a\nb\nwarn\nc", "lines").total == 3
    with pytest.raises(libflame.FormatError, match=":2: so"):
        libflame.read(b"a\nwarn\n", "lines", strict=True)


def test_a_reader_can_take_all_the_bytes():
    libflame.register_reader("size", lambda source, tree: tree.add(["n"], len(source.read())))
    assert libflame.read(bytes(range(256)) * 4000, "size").total == 1_024_000
    with pytest.raises(libflame.LimitError, match="max-input"):
        libflame.read(gzip.compress(b"x" * 1_024_000), "size", max_input="64K")


def test_an_emitter_gets_suffixes_gzip_and_options(tmp_path):
    def totals(tree, *, label, factor=1.0):
        yield f"{label}="
        yield b"%g" % (tree.total * factor)

    tree = libflame.read(b"a 3")
    libflame.register_emitter("totals", totals, suffixes=[".tot"])
    libflame.register_emitter("raw", lambda tree: b"\xff", binary=True)
    assert (tree.emit("totals", label="n", factor=0.5), tree.emit("raw")) == ("n=1.5", b"\xff")
    tree.save(tmp_path / "a.tot.gz", label="n")
    assert gzip.decompress((tmp_path / "a.tot.gz").read_bytes()) == b"n=3"
    with pytest.raises(libflame.OptionError, match="label"):
        tree.emit("totals")


@pytest.mark.parametrize("error", [Mine(), ValueError("mine"), KeyboardInterrupt()])
def test_what_a_callback_raises_comes_out_unchanged(error, tmp_path):
    def fail(*_):
        raise error

    class File:
        read = fail

    class LateFile:
        def read(self, size):
            self.read = fail
            return b"PAIRS\n" + b"a=1\n" * (size // 4 - 2)

    libflame.register_reader("failing", fail, probe=lambda head: head == b"PROBE" and fail())
    libflame.register_emitter("failing", fail)
    kept = tmp_path / "kept"
    kept.write_text("a 1")
    handler = signal.getsignal(signal.SIGINT)
    for attempt in (
        lambda: libflame.read(File()),
        lambda: libflame.read(LateFile()),
        lambda: libflame.read(kept, progress=fail),
        lambda: libflame.read([kept] * 9, "folded", progress=fail, threads=3),
        lambda: libflame.read(b"PROBE"),
        lambda: libflame.read(kept, "failing"),
        lambda: libflame.read(kept).save(kept, "failing"),
    ):
        with pytest.raises(type(error)) as caught:
            attempt()
        assert caught.value is error
    assert kept.read_text() == "a 1"
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_file_that_gives_too_much_is_refused():
    class Generous:
        def read(self, size):
            return b"x" * (size + 1)

    with pytest.raises(ValueError, match="gave"):
        libflame.read(Generous())


def test_what_was_lent_cannot_be_used_later():
    kept = []
    libflame.register_reader("keep", lambda *lent: (kept.extend(lent), lent[1].add(["a"])))
    libflame.register_emitter("keep", lambda tree: kept.extend([tree, tree.copy()]) or "")
    libflame.read(b"x", "keep").emit("keep")
    source, filled, shown, copied = kept
    for use in (source.read, lambda: filled.add(["b"]), shown.top):
        with pytest.raises(ValueError, match="lent"):
            use()
    assert copied.total == 1


def test_a_tree_cannot_be_changed_from_within_a_call_that_uses_it():
    tree = libflame.read(b"a 1")
    for meddle in (
        lambda _: tree.close(),
        lambda _: tree.clear(),
        lambda _: tree.add(["b"]),
        lambda lent: lent.add(["b"]),
        lambda _: libflame.register_emitter("nested", str),
    ):
        libflame.register_emitter("meddling", meddle)
        with pytest.raises(RuntimeError):
            tree.emit("meddling")
    with pytest.raises(RuntimeError):
        tree.add_many((["b"], tree.close()) for _ in range(2))
    assert tree.emit("folded") == "a 1\n"
