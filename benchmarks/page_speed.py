"""Open and hover a map of 100,000 series in headless Chromium, with no GPU.

    python benchmarks/page_speed.py [--reuse] [--peers bokeh jupyter-scatter]

--reuse keeps the page of an earlier run. --peers also shows the same points, without their series,
in those viewers. NARROWS_PEERS then needs bokeh, or jupyter-scatter, ipykernel and voila.
"""

import argparse
import io
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import OUT, PEERS, report
from matplotlib.image import imread
from playwright.sync_api import sync_playwright
from scipy.ndimage import binary_erosion
from scipy.signal import lfilter

import narrows
from narrows.mapping import build_view, place

COUNT = 100_000
STEPS = 500
VISITS = 3
HOVERS = 20
FOLDER = OUT / "page_speed"
PAGE = FOLDER / "map.html"
POINTS = FOLDER / "points.parquet"
FLAGS = [
    "--disable-gpu",
    "--enable-unsafe-swiftshader",  # WebGL in software, without which jupyter-scatter is blank.
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

BOKEH = """
import pandas as pd
from bokeh.io import save
from bokeh.models import HoverTool
from bokeh.plotting import figure
plot = figure(width=900, height=700)
plot.scatter("z1", "z2", source=pd.read_parquet("points.parquet"), size=3, line_color=None)
plot.add_tools(HoverTool(tooltips="@unique_id", limit=1))
save(plot, "bokeh.html", resources="inline", title="Bokeh")
"""
JUPYTER_SCATTER = """
import jscatter, pandas as pd
points = pd.read_parquet("points.parquet")
jscatter.Scatter(data=points, x="z1", y="z2", width=900, height=700, tooltip=True,
                 tooltip_properties=["unique_id"], tooltip_histograms=False).show()
"""

# Notes when the frame is out that first shows a new tooltip, and how long after the last move.
WATCH = """(selector) => {
  const find = (root) => root.querySelector(selector) ?? [...root.querySelectorAll("[class^=bk]")]
    .map((node) => node.shadowRoot && find(node.shadowRoot)).find(Boolean);
  let moved, shown;
  window.answers = [];
  addEventListener("pointermove", (event) => (moved = event.timeStamp), true);
  requestAnimationFrame(function look() {
    const text = find(document)?.textContent;
    if (text && text !== shown) setTimeout(() => answers.push([performance.now(), moved]));
    shown = text || shown;
    requestAnimationFrame(look);
  });
}"""
OFF_BUTTONS = "(all) => all.filter((at) => !document.elementFromPoint(...at).closest('button'))"


def build():
    """Map random AR(2) series, and write the page and its points."""
    rng = np.random.default_rng(0)
    radius = rng.uniform(0.3, 0.98, COUNT)
    angle = rng.uniform(0, np.pi, COUNT)
    series = rng.normal(size=(COUNT, STEPS))
    for y, r, a in zip(series, radius, angle, strict=True):
        y[:] = lfilter([1], [1, -2 * r * np.cos(a), r * r], y)
    model = narrows.SeriesMap(random_state=0).fit(series)
    FOLDER.mkdir(exist_ok=True)
    start = time.perf_counter()
    # What explore does, but keeping the neighbours.
    chart = build_view(model, place(model, series))
    details = chart.details()
    replace(chart, details=lambda: details).save(PAGE)
    print(f"explore and save: {time.perf_counter() - start:.1f} s")
    true = model.neighbors(series[:1000], k=6)["neighbor_id"].to_numpy().reshape(-1, 6, 1)
    shown = (true == details.neighbors[:1000, None]).any(axis=2)
    print(f"true neighbours shown: {shown.mean():.1%}")
    points = pd.DataFrame(model.embedding_, columns=["z1", "z2"])
    points.assign(unique_id=points.index.astype(str)).to_parquet(POINTS)


def open_tab(browser, url, tooltip):
    tab = browser.new_page(viewport={"width": 1366, "height": 800})
    tab.route("https://**", lambda route: route.abort())  # Voila asks for its icons.
    tab.add_init_script(f"({WATCH})({json.dumps(tooltip)})")
    tab.goto(url, wait_until="commit")
    return tab


def spots(browser, url, tooltip, ready):
    """Random places where points lie thickly, from a first visit that also warms the caches."""
    tab = open_tab(browser, url, tooltip)
    tab.wait_for_selector(ready, timeout=120_000)
    tab.wait_for_timeout(4000)
    dark = imread(io.BytesIO(tab.screenshot()))[120:720, 60:900, :3].min(axis=2) < 0.9
    inside = np.argwhere(binary_erosion(dark, iterations=3))[:, ::-1] + np.array([60, 120])
    places = np.random.default_rng(0).choice(inside, 500).tolist()
    places = tab.evaluate(OFF_BUTTONS, places)
    tab.close()
    return np.reshape(places[: VISITS * HOVERS], (VISITS, HOVERS, 2)).tolist()


def measure(browser, url, tooltip, ready):
    """Opening lasts from the request until a hover is first answered."""
    opening = []
    hovers = []
    for places in spots(browser, url, tooltip, ready):
        tab = open_tab(browser, url, tooltip)
        # The pointer rests a little longer each time, since some viewers answer only then.
        for attempt in range(60):
            x, y = places[-1 - attempt % 2]
            tab.mouse.move(x + 1, y)
            tab.wait_for_timeout(50 + 15 * attempt)
            if tab.evaluate("window.answers?.length"):
                break
        opening.append(tab.evaluate("answers[0][0]") / 1000)
        tab.wait_for_timeout(2000)
        for spot in places:
            tab.evaluate("answers.length = 0")
            tab.mouse.move(*spot)
            for _ in range(30):
                tab.wait_for_timeout(100)
                if answers := tab.evaluate("answers"):
                    hovers.append(answers[0][0] - answers[0][1])
                    break
        tab.close()
    return {
        "opens, s": np.median(opening),
        "hover median, ms": np.median(hovers),
        "hover worst, ms": np.max(hovers),
        "hovers answered": f"{len(hovers)} of {VISITS * HOVERS}",
    }


@contextmanager
def notebook_server(code):
    """Serve a notebook of one cell from this machine, with its kernel started in advance."""
    cell = {
        "cell_type": "code",
        "metadata": {},
        "source": code,
        "outputs": [],
        "execution_count": None,
    }
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = {"cells": [cell], "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (FOLDER / "peer.ipynb").write_text(json.dumps(notebook))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        f"--port={port}",
        "--Voila.ip=127.0.0.1",
        "--no-browser",
        "--preheat_kernel=True",
        f"--pool_size={VISITS + 1}",
    ]
    path = {"PATH": f"{Path(PEERS).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [PEERS, "-m", "voila", "peer.ipynb", *options]
    with subprocess.Popen(
        command, cwd=FOLDER, env=os.environ | path, stderr=subprocess.DEVNULL
    ) as server:
        try:
            time.sleep(12)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse", action="store_true")
    parser.add_argument("--peers", nargs="+", choices=["bokeh", "jupyter-scatter"], default=[])
    args = parser.parse_args()
    if not args.reuse:
        build()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        rows = {"narrows": measure(browser, PAGE.as_uri(), "#tip:has(canvas) b", "#cards .tile")}
        if "bokeh" in args.peers:
            subprocess.run([PEERS, "-c", BOKEH], cwd=FOLDER, check=True)
            url = (FOLDER / "bokeh.html").as_uri()
            rows["Bokeh"] = measure(browser, url, ".bk-tooltip-content", "canvas")
        if "jupyter-scatter" in args.peers:
            with notebook_server(JUPYTER_SCATTER) as url:
                rows["jupyter-scatter"] = measure(browser, url, ".value-text", "canvas")
        browser.close()
    report("page_speed", pd.DataFrame.from_dict(rows, orient="index").rename_axis("viewer"))
    side = [file.stat().st_size for file in (FOLDER / "map_files").iterdir()]
    print(f"\npage {PAGE.stat().st_size / 1e6:.1f} MB, side folder {sum(side) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
