"""Reading and writing, with their errors and warnings."""

import gzip
import io
import os
import pickle
import shutil
import threading

import pytest

import libflame

TEXT = b"main;a 1\nmain;b 2\n"
FLAWED = b"main;a 1\nmain;b\nmain;c 2\n"


class Trickle(io.RawIOBase):
    """Moves three bytes at a time."""

    def __init__(self, data=b""):
        self.data = data

    def read(self, size):
        part, self.data = self.data[:3], self.data[3:]
        return part

    def write(self, data):
        self.data += bytes(data[:3])
        return len(data[:3])


def test_every_kind_of_source(tmp_path):
    path = tmp_path / "caf\udce9.gz"
    path.write_bytes(gzip.compress(TEXT))
    with path.open("rb") as file:
        sources = [path, str(path), tmp_path, file, Trickle(TEXT), bytearray(TEXT)]
        for source in [*sources, TEXT, memoryview(TEXT), io.BytesIO(TEXT)]:
            assert libflame.read(source).emit("folded") == TEXT.decode()
    assert libflame.read(iter([path, TEXT, io.BytesIO(TEXT)]), threads=2).total == 9


def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[TEXT])
    writer.start()
    assert libflame.read(tmp_path / "pipe").total == 3
    writer.join()


@pytest.mark.parametrize("name", ["pprof/go-cpu.pb", "svg/exact.svg"])
def test_pictures_equal_the_commands(flame, data, tmp_path, name):
    libflame.read(data / name).save(tmp_path / "a.svg", title="T", color_by="module", inverted=True)
    expected = flame(data / name, "--title", "T", "--color-by", "module", "--inverted")
    assert (tmp_path / "a.svg").read_text() == expected


def test_text_is_str_and_the_rest_is_bytes():
    tree = libflame.read(TEXT)
    for name in ("folded", "html", "json", "pprof", "svg", "top"):
        assert name in libflame.output_formats()
        assert isinstance(tree.emit(name), bytes if name == "pprof" else str)
    assert gzip.decompress(tree.emit("folded", gzip=True)) == TEXT
    assert tree.emit("folded", gzip=False) == TEXT.decode()
    assert {"perf", "svg"} <= set(libflame.input_formats())


def test_every_kind_of_target(tmp_path):
    tree = libflame.read(TEXT)
    binary, text, slow = io.BytesIO(), io.StringIO(), Trickle()
    for target in (binary, text, slow):
        tree.save(target, "folded")
    assert binary.getvalue() == text.getvalue().encode() == slow.data == TEXT
    for name, opener in (("a.folded", open), ("b.folded.gz", gzip.open)):
        with opener(tmp_path / name, "wb") as file:
            tree.save(file)
        with opener(tmp_path / name, "rb") as file:
            assert file.read() == TEXT
    with pytest.raises(libflame.OptionError, match="format"):
        tree.save(binary)
    with pytest.raises(FileNotFoundError):
        tree.save(tmp_path / "missing" / "a.svg")


def test_errors_name_their_place():
    with pytest.raises(libflame.FormatError, match="<bytes>:2") as caught:
        libflame.read(FLAWED, strict=True)
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), again.line, str(again)) == (libflame.FormatError, 2, str(caught.value))
    with pytest.raises(libflame.FormatError) as caught:
        libflame.read(b'{"name":\n "a", ]', "json")
    assert (caught.value.line, caught.value.offset) == (2, 16)


@pytest.mark.parametrize(
    ("source", "options", "error", "words"),
    [
        ("missing.txt", {}, FileNotFoundError, "missing.txt"),
        ("a\0b", {}, ValueError, "null"),
        ("a;b 1\n", {}, ValueError, "as bytes"),
        (b"", {}, libflame.FormatError, "empty"),
        ([], {}, ValueError, "empty"),
        (5, {}, TypeError, "int"),
        (io.StringIO("a 1"), {}, TypeError, '"rb"'),
        (TEXT, {"format": "foldde"}, libflame.OptionError, "folded"),
        (TEXT, {"max_depth": 1}, libflame.LimitError, "max-depth"),
    ],
)
def test_bad_sources(source, options, error, words):
    with pytest.raises(error, match=words):
        libflame.read(source, **options)


def test_warnings_point_at_the_caller():
    with pytest.warns(libflame.ReadWarning) as caught:
        assert libflame.read(FLAWED).total == 3
    assert [(w.message.line, w.filename) for w in caught] == [(2, __file__)]


def test_progress_reaches_the_size(tmp_path):
    (tmp_path / "a").write_bytes(TEXT * 50_000)
    heard = []
    libflame.read(tmp_path / "a", progress=lambda *figures: heard.append(figures))
    assert len(heard) > 1
    assert heard[-1] == (len(TEXT) * 50_000,) * 2


def test_without_libxml2_only_xml_is_lost(python, build, data, tmp_path):
    (tmp_path / "lib").mkdir()
    shutil.copy(build / "lib" / "libflamegraph.so.1", tmp_path / "lib")
    companion = (build / "lib" / "libflamegraph-xml.so.1").read_bytes()
    assert b"libxml2.so." in companion
    needing_another = companion.replace(b"libxml2.so.", b"libxml2.no.")
    (tmp_path / "lib" / "libflamegraph-xml.so.1").write_bytes(needing_another)
    script = """
        import sys, libflame
        assert "<svg" in libflame.read(b"a 1").emit("svg")
        for format in (None, "svg"):
            try:
                libflame.read(sys.argv[1], format)
            except libflame.UnsupportedError as error:
                print(error)
    """
    printed = python(script, data / "svg" / "exact.svg", FLAME_BUILD=str(tmp_path))
    assert printed.count("install libxml2") == 2
