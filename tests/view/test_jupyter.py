"""A page in a real notebook. NARROWS_JUPYTER names a Python that has narrows and notebook."""

import json
import os
import pickle
import re
import subprocess

import pytest
from playwright.sync_api import expect

PYTHON = os.environ.get("NARROWS_JUPYTER")
CELL = "import pathlib, pickle; pickle.loads(pathlib.Path('page').read_bytes())"


@pytest.fixture
def notebook(tmp_path, map_view):
    """The address of a notebook of one cell, on a server of this test's own."""
    (tmp_path / "page").write_bytes(pickle.dumps(map_view.page()))
    cell = {"cell_type": "code", "metadata": {}, "source": CELL, "outputs": []}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    content = {"cells": [cell | {"execution_count": None}], "metadata": kernel}
    (tmp_path / "a.ipynb").write_text(json.dumps(content | {"nbformat": 4, "nbformat_minor": 4}))
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA")}
    command = [PYTHON, "-m", "notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | folders, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            found = (re.search(r"http://127\S+token=\w+", line) for line in server.stderr)
            yield next(filter(None, found))[0].replace("/tree", "/notebooks/a.ipynb")
        finally:
            server.terminate()
            server.communicate()


@pytest.mark.skipif(not PYTHON, reason="NARROWS_JUPYTER is not set")
def test_a_page_works_in_a_notebook_cell(browser, real_input, notebook):
    tab = browser.new_page(viewport={"width": 1300, "height": 1100})
    tab.set_default_timeout(180_000)
    tab.goto(notebook)
    tab.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]", state="attached")
    tab.click(".cm-content")
    tab.keyboard.press("Control+Enter")
    page = tab.locator(".jp-OutputArea iframe").content_frame
    page.locator("#search").click()
    tab.keyboard.type("s17\n")
    expect(page.locator("#side h2")).to_have_text("s17")
    page.locator("#side .overlay").first.click()
    tab.keyboard.press("End")
    expect(page.locator("#side .tip").first).to_contain_text("time 599")
    tab.close()
