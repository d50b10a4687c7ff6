"""`python -m libflame run` puts this folder on PYTHONPATH, so spawned Pythons run this."""

import contextlib
import importlib
import os
import sys

_folder = os.path.dirname(__file__)
_above_package = os.path.dirname(os.path.dirname(_folder))
sys.path[:] = [path for path in sys.path if path != _folder]

# This file hides the installation's own.
_ours = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ModuleNotFoundError:
    sys.modules[__name__] = _ours

sys.path.append(_above_package)
with contextlib.suppress(ImportError, SyntaxError):  # it is a Python that cannot load the package
    importlib.import_module("libflame._children").join()
sys.path.pop()
