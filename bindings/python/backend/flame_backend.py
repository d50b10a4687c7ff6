"""A PEP 517 backend that builds libflame with CMake and needs no Python package.

CMAKE_ARGS adds arguments for CMake, which also honours CC, CFLAGS and CMAKE_BUILD_PARALLEL_LEVEL.
"""

from __future__ import annotations

import ast
import base64
import gzip
import hashlib
import io
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
PACKAGE = ROOT / "bindings" / "python" / "libflame"
SOURCES = ["CMakeLists.txt", "LICENSE", "pyproject.toml", "bindings", "include", "lib", "pkgconfig"]
CMAKE_FLAGS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON",
    "-DFLAME_INSTALL=OFF",
    "-DFLAME_WITH_ISAL=OFF",  # one library less to need at run time
]
TARGETS = ["flame_shared", "flame"]  # the command brings the optional ones
EARLIEST_ZIP_TIME = 315532800

Files = dict[str, bytes]


def _table(name: str) -> dict[str, Any]:
    """A table of pyproject.toml. Python 3.9 has no TOML parser, so its values are literals."""
    text = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    body = text.partition(f"\n[{name}]\n")[2].partition("\n[")[0]
    pairs = re.findall(r"^([\w-]+) = (\[.*?\]|\".*?\")$", body, re.MULTILINE | re.DOTALL)
    return {key: ast.literal_eval(value) for key, value in pairs}


def _version() -> str:
    header = (ROOT / "include" / "libflame" / "base.h").read_text(encoding="utf-8")
    return ".".join(re.findall(r"^#define FLAME_VERSION_[A-Z]+ (\d+)$", header, re.MULTILINE))


def _stem() -> str:
    return f"{_table('project')['name']}-{_version()}"


def _tag() -> str:
    return "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())


def _timestamp() -> int:
    return max(int(os.environ.get("SOURCE_DATE_EPOCH", 0)), EARLIEST_ZIP_TIME)


def _metadata() -> bytes:
    project = _table("project")
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {project['name']}",
        f"Version: {_version()}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Classifier: {classifier}" for classifier in project["classifiers"]),
        "Description-Content-Type: text/markdown",
        "",
        (ROOT / project["readme"]).read_text(encoding="utf-8"),
    ]
    return "\n".join(lines).encode()


def _dist_info() -> Files:
    wheel = f"Wheel-Version: 1.0\nGenerator: {__name__}\nRoot-Is-Purelib: false\nTag: {_tag()}\n"
    groups = {"console_scripts": "project.scripts", "pytest11": "project.entry-points.pytest11"}
    entries = "".join(
        f"[{group}]\n{name} = {entry}\n"
        for group, table in groups.items()
        for name, entry in _table(table).items()
    )
    files = {
        "METADATA": _metadata(),
        "WHEEL": wheel.encode(),
        "entry_points.txt": entries.encode(),
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
    }
    return {f"{_stem()}.dist-info/{name}": data for name, data in files.items()}


def _files_under(path: Path) -> Iterator[Path]:
    for found in sorted(path.rglob("*")) if path.is_dir() else [path]:
        parts = found.relative_to(ROOT).parts
        if found.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield found


def _require_tools() -> None:
    compiler = shlex.split(os.environ.get("CC", "")) or ["cc", "gcc", "clang"]
    tools = {"cmake": ["cmake"], "gcc": compiler, "make": ["make", "ninja"]}
    missing = [package for package, names in tools.items() if not any(map(shutil.which, names))]
    if missing:
        sys.exit(f"libflame is built from C: install {', '.join(missing)} (Debian's names).")


def _cmake(*arguments: str | Path) -> None:
    # CMake's own message names any library that is missing, and its package.
    if subprocess.run(["cmake", *arguments], check=False).returncode != 0:
        sys.exit("libflame could not be built; CMake's message is above.")


def _build_binaries() -> Files:
    _require_tools()
    flags = CMAKE_FLAGS + shlex.split(os.environ.get("CMAKE_ARGS", ""))
    if not shutil.which("make"):
        flags.insert(0, "-GNinja")
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
    # Beside the sources their relative paths are always the same, as a compiler cache needs.
    parent = ROOT if os.access(ROOT, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="build-", dir=parent) as folder:
        build = Path(folder)
        _cmake("-S", ROOT, "-B", build, "--no-warn-unused-cli", *flags)
        _cmake("--build", build, "--parallel", jobs, "--target", *TARGETS)
        major = _version().partition(".")[0]
        binaries = [build / "bin" / "flame", *sorted(build.glob(f"lib/*.so.{major}"))]
        return {f"{PACKAGE.name}/{path.relative_to(build)}": path.read_bytes() for path in binaries}


def _record(files: Files, own_name: str) -> bytes:
    def line(name: str, data: bytes) -> str:
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        return f"{name},sha256={digest},{len(data)}\n"

    return "".join([*map(line, files, files.values()), f"{own_name},,\n"]).encode()


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    for name, data in _dist_info().items():
        path = Path(metadata_directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return f"{_stem()}.dist-info"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    binaries = _build_binaries()
    modules = [*_files_under(PACKAGE), PACKAGE.parent / "pytest_libflame.py"]
    files = {str(path.relative_to(PACKAGE.parent)): path.read_bytes() for path in modules}
    files |= binaries | _dist_info()
    record = f"{_stem()}.dist-info/RECORD"
    files[record] = _record(files, record)

    wheel = f"{_stem()}-{_tag()}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, time.gmtime(_timestamp())[:6])
            entry.external_attr = (stat.S_IFREG | (0o755 if name in binaries else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    wanted = [*SOURCES, _table("project")["readme"]]
    paths = (path for name in wanted for path in _files_under(ROOT / name))
    files = {str(path.relative_to(ROOT)): path.read_bytes() for path in paths}
    files["PKG-INFO"] = _metadata()

    stem = _stem()
    sdist = f"{stem}.tar.gz"
    with (
        gzip.GzipFile(Path(sdist_directory, sdist), "wb", mtime=_timestamp()) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name, data in files.items():
            entry = tarfile.TarInfo(f"{stem}/{name}")
            entry.size, entry.mtime = len(data), _timestamp()
            archive.addfile(entry, io.BytesIO(data))
    return sdist
