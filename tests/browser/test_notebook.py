"""A notebook that nbconvert has run shows graphs that work, each on its own."""

import json
import os
import subprocess
import sys

import pytest

pytest.importorskip("selenium", reason="Selenium is not installed")
pytest.importorskip("nbconvert", reason="nbconvert is not installed")
pytest.importorskip("ipykernel", reason="ipykernel is not installed")

from viewer_page import ViewerPage

MARKUP = "\"'></iframe><b>&amp;"
CELLS = [
    "import libflame\nlibflame.read(b'main;parse;lex 30\\nmain;draw 50\\n')",
    f"tree = libflame.Tree()\ntree.add(['serve', {MARKUP!r}], 3)\ntree.show(300, title='Second')",
    "libflame.Tree()",
]
# nbconvert's own pages load scripts from the network. This one holds only the cells.
TEMPLATE = """{% extends "classic/base.html.j2" %}
{% block header %}<!DOCTYPE html><meta charset="utf-8"><title>Notebook</title>{% endblock %}
"""


@pytest.fixture
def page(root, build, tmp_path):
    cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    cells = [{**cell, "source": source} for source in CELLS]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "graphs.ipynb").write_text(json.dumps(notebook))
    (tmp_path / "cells.html.j2").write_text(TEMPLATE)
    flags = ["--execute", "--to", "html", "--template-file", "cells.html.j2"]
    patience = "--ExecutePreprocessor.startup_timeout=300"
    variables = {
        "PYTHONPATH": str(root / "bindings" / "python"),
        "FLAME_BUILD": str(build.resolve()),
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "JUPYTER_RUNTIME_DIR": str(tmp_path / "runtime"),
    }
    subprocess.run(
        [sys.executable, "-m", "nbconvert", *flags, patience, "graphs.ipynb"],
        cwd=tmp_path,
        env={**os.environ, **variables},
        check=True,
    )
    return tmp_path / "graphs.html"


def test_graphs_work_side_by_side(browser, page):
    def enter(index):
        browser.switch_to.default_content()
        frame = browser.find_elements("tag name", "iframe")[index]
        browser.execute_script("arguments[0].scrollIntoView()", frame)
        browser.switch_to.frame(frame)
        return ViewerPage(browser)

    browser.get(page.as_uri())
    assert len(browser.find_elements("tag name", "iframe")) == 3
    assert browser.find_elements("tag name", "b") == []

    first = enter(0)
    assert first.rows() == ["lex", "draw parse", "main", "all"]
    first.click("parse")
    first.wait_until(lambda: "draw" not in " ".join(first.rows()))
    assert enter(1).rows() == [MARKUP, "serve", "all"]
    assert enter(2).has("body.ready")
    assert enter(0).trail()[-1] == "parse"

    browser.switch_to.default_content()
    browser.execute_script("scrollTo(0, 0)")
    assert browser.save_screenshot(str(page.with_suffix(".png")))
