"""Both pages in a real notebook. NARROWS_JUPYTER names a Python that has narrows and notebook."""

import json
import os
import pickle
import re
import subprocess
import time

import pytest
from playwright.sync_api import expect

PYTHON = os.environ.get("NARROWS_JUPYTER")
CELL = "import pathlib, pickle; pickle.loads(pathlib.Path({!r}).read_bytes())"
OPTIONS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1"),
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]

pytestmark = pytest.mark.skipif(not PYTHON, reason="NARROWS_JUPYTER is not set")


@pytest.fixture
def notebook(tmp_path, map_view, forecast_view):
    """The address of a notebook with a cell for each page, on a server of this test's own."""
    cells = []
    for name, view in (("map", map_view), ("forecast", forecast_view)):
        (tmp_path / name).write_bytes(pickle.dumps(view.page()))
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells.append(cell | {"source": CELL.format(name)})
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    content = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "a.ipynb").write_text(json.dumps(content))
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA")}
    command, log = [PYTHON, "-m", "notebook", *OPTIONS], tmp_path / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders, stderr=file) as server,
    ):
        try:
            while not (found := re.search(r"http://127\S+token=\w+", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield found[0].replace("/tree", "/notebooks/a.ipynb")
        finally:
            server.terminate()


def test_pages_take_the_pointer_and_keys_in_their_cells(browser, real_input, notebook):
    tab = browser.new_page(viewport={"width": 1300, "height": 1900})
    tab.set_default_timeout(60_000)
    tab.goto(notebook)
    tab.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]", state="attached")
    points, fans = (tab.locator(".jp-OutputArea iframe").nth(k).content_frame for k in (0, 1))
    for cell, (page, name) in enumerate([(points, "s17"), (fans, "_a")]):
        tab.locator(".cm-content").nth(cell).click()
        tab.keyboard.press("Control+Enter")
        page.locator("body[aria-busy=false] #search").click()
        tab.keyboard.type(f"{name}\n")  # In the notebook itself, "a" would add a cell.
        expect(page.locator("h2")).to_have_text(name)
    expect(tab.locator(".jp-Cell")).to_have_count(2)
    points.locator("#side .overlay").first.click()
    tab.keyboard.press("End")
    expect(points.locator("#side .tip").first).to_contain_text("time 599")
    tab.close()
