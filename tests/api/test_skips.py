"""CI is not green on tests that never ran."""

import os
import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("def test_it():\n    pytest.skip('mounts cannot be made here')", 77),
        ("def test_it():\n    pytest.skip('go is not on the PATH')", 1),
        ("pytest.importorskip('no_such_module')", 1),
    ],
)
def test_only_a_listed_skip_passes(root, tmp_path, source, status):
    shutil.copy(root / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    env = {**os.environ, "FLAME_ALLOWED_SKIPS": str(root / "tests" / "allowed-skips.txt")}
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env)
    assert done.returncode == status
