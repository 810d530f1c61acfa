"""Made-up results whose every property is known, and a real browser to open them in."""

import io
import itertools
import os
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from playwright import sync_api

from narrows.data import Schema, to_panel
from narrows.view import (
    DecoderGrid,
    Forecasts,
    ForecastView,
    MapDetails,
    MapView,
    Scores,
    Surprises,
)

BROWSER = os.environ.get("NARROWS_BROWSER", "chromium")
FIREFOX = "firefox" in BROWSER
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-3d-apis",
    "--disable-software-rasterizer",
    # The browser's own interface is made of pages, each of which would cost as much as ours.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "SpareRendererForSitePerProcess,RenderDocument,BackForwardCache,PaintHolding,OptimizationHints",
]
#: Playwright's ways to change a page with no key or pointer, which pass where a user would fail.
STAND_INS = [
    "add_init_script",
    "add_script_tag",
    "blur",
    "clear",
    "dispatch_event",
    "eval_on_selector",
    "eval_on_selector_all",
    "evaluate",
    "evaluate_all",
    "evaluate_handle",
    "fill",
    "focus",
    "insert_text",
    "select_option",
    "select_text",
    "wait_for_function",
]
#: `Tab` keeps this one, only to read what a page shows.
_evaluate = sync_api.Locator.evaluate
AWKWARD = [
    "</script><b>x",
    "=1+1",
    "007",
    "7",
    "NA",
    "9007199254740993001",
    "9007199254740993002",
    "$x_$",
    "_a",
    'a,"b"\nc',
]


def panel_of(values, ids, times=None):
    steps = values.shape[1]
    ds = pd.Index(np.arange(steps) if times is None else times)
    frame = pd.DataFrame(
        {
            "unique_id": np.repeat(np.array(ids, object), steps),
            "ds": ds[np.tile(np.arange(steps), len(ids))],
            "y": values.ravel(),
        }
    )
    return to_panel(frame, Schema())


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def map_view():
    """20 noisy sines on the left and 20 spiky series on the right; one of each kind stands apart.

    The decoder gives a rising line on the left half of the map, and a falling one on the right.
    """
    rng = np.random.default_rng(0)
    sines = np.sin(np.arange(600) * 2 * np.pi / 12) + rng.normal(0, 0.1, (20, 600))
    values = np.r_[sines, rng.standard_t(2, (20, 600)), np.full((1, 600), 7.0)]
    ids = [*AWKWARD, *(f"s{i}" for i in range(10, 41))]
    z = np.repeat([[-3.0, 0], [3, 0], [np.nan, np.nan]], [20, 20, 1], axis=0)
    z += rng.uniform(-0.5, 0.5, z.shape)
    z[0], z[39] = (-3, 2), (3, -2)
    kinds = ["<i>lone</i>", *["_sine"] * 19, *["$spikes_$"] * 19, "last", None]
    axis = np.linspace(-4, 4, 8)
    series = np.broadcast_to(-np.sign(axis)[:, None, None] * np.arange(50.0), (8, 8, 1, 50))
    decoded = DecoderGrid(axis, axis, series, np.tile(np.exp(axis), (8, 1)))
    neighbors = (np.arange(41)[:, None] + [1, 2, 3]) % 40
    neighbors[40] = -1
    panel = panel_of(values, ids)
    return MapView(
        title="</title>$t_$",
        summary="41 series",
        ids=panel.ids,
        z=z,
        novelty=np.r_[np.linspace(0, 100, 40), np.nan],
        is_new=np.arange(41) == 39,
        columns=pd.DataFrame({"_kind $": kinds, "size": np.linspace(0, 1, 41)}),
        color="_kind $",
        panel=panel,
        status=np.array(["ok"] * 40 + ["constant"]),
        details=lambda: MapDetails(neighbors, decoded),
    )


@pytest.fixture(scope="session")
def forecast_view():
    """Series i is 100 i + its position, hourly in Berlin across a clock change; 3 has a shock."""
    times = pd.date_range("2021-10-29", periods=96, freq="h", tz="Europe/Berlin")
    line = 100.0 * np.arange(10)[:, None] + np.arange(108)
    panel, median = panel_of(line[:, :96], AWKWARD, times), line[:, 96:]
    widths = np.array([2.0, 4.0])[:, None]
    forecasts = Forecasts(
        np.arange(10),
        panel.lengths,
        [80, 95],
        median,
        median[:, None] - widths,
        median[:, None] + widths,
    )
    tail = np.where(np.arange(960) == 3 * 96 + 90, 1e-4, 0.5)
    surprises = Surprises(panel.values[:, 0] - 1, tail, np.full(960, 0.25))
    paths = median[:, None] + np.array([-3.0, 3.0])[:, None]
    return ForecastView("$t_$", "10 series", panel, forecasts, details=lambda: (paths, surprises))


@pytest.fixture(scope="session")
def backtest(forecast_view):
    """The same forecasts, made 12 steps early. Series i has MASE i, but series 0 has none."""
    columns = pd.MultiIndex.from_product([["RIB", "naive"], ["MASE", "coverage 80", "coverage 95"]])
    by_series = pd.DataFrame(
        [[i or np.nan, 0.8, 0.9, 2, 0.5, 0.6] for i in range(10)], None, columns
    )
    rows = [[k, 1 - k / 30, 1 - k / 30, 2, 0.5, 0.6] for k in range(1, 13)]
    scores = Scores(
        by_series.mean().unstack(), by_series, pd.DataFrame(rows, range(1, 13), columns)
    )
    forecasts = replace(
        forecast_view.forecasts,
        origin=forecast_view.forecasts.origin - 12,
        naive=forecast_view.forecasts.median - 10,
    )
    return replace(forecast_view, forecasts=forecasts, details=None, scores=scores)


@pytest.fixture
def real_input(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("Use keys and the pointer, as Tab.search and Tab.choose do.")

    for kind in ("Page", "Frame", "Locator", "ElementHandle", "Keyboard"):
        for name in STAND_INS:
            monkeypatch.setattr(getattr(sync_api, kind), name, refuse, raising=False)


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    path = shutil.which(BROWSER) or shutil.which(f"{BROWSER}-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{BROWSER} is not on PATH")
    sync_api.expect.set_options(timeout=30_000)
    with sync_api.sync_playwright() as playwright:
        if FIREFOX:  # This channel drives an ordinary Firefox, over WebDriver BiDi.
            prefs = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
            prefs["browser.download.alwaysOpenPanel"] = False
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=path, firefox_user_prefs=prefs
            )
        else:
            browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


class Tab:
    """A Playwright page, with what a user sees on its canvases."""

    def __init__(self, page, downloads):
        self.page, self.downloads = page, downloads
        self.complaints = []
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda e: self.complaints.append(f"{e.name}: {e} {e.stack}"))
        page.on("request", self._check)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def _check(self, request):
        if not request.url.startswith(("file:", "blob:")):
            self.complaints.append(f"request for {request.url}")

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def pixels(self, selector, color, tolerance=45):
        """Where on screen a canvas shows about this colour, as rows of (x, y)."""
        script = """async (canvas, [rgb, tolerance]) => {
            for (const _ of "12") await new Promise(requestAnimationFrame);
            const { width, height } = canvas, box = canvas.getBoundingClientRect(), found = [];
            const copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(0, 0, width, height), scale = box.width / width;
            for (let p = 0; p < data.length; p += 4) {
                if (data[p + 3] > 60 && rgb.every((c, k) => Math.abs(data[p + k] - c) < tolerance))
                    found.push(box.x + p / 4 % width * scale, box.y + (p / 4 / width | 0) * scale);
            }
            return found.join(" ");
        }"""
        found = _evaluate(
            self.locator(selector).first, script, [list(bytes.fromhex(color[1:])), tolerance]
        )
        return np.array(found.split(), float).reshape(-1, 2)

    def download(self, button):
        """Press a button, and return the path of the file that it saves."""
        if not FIREFOX:
            with self.expect_download() as download:
                self.get_by_text(button).click()
            download.value.save_as(path := self.downloads / download.value.suggested_filename)
            return path
        # Playwright is not told of Firefox's downloads, so they are watched for on disk.
        before = set(self.downloads.glob("*.csv"))
        self.get_by_text(button).click()
        for _ in range(300):
            self.wait_for_timeout(100)
            for path in set(self.downloads.glob("*.csv")) - before:
                if path.stat().st_size:
                    return path
        pytest.fail("Nothing was saved.")

    def words(self, selector):
        return " ".join(self.inner_text(selector).split())

    def brightness(self):
        return imread(io.BytesIO(self.screenshot()))[..., :3].mean()

    def clipped(self, selector):
        """The text of those elements that overflow, or that stick out of what holds them."""
        script = """(root, selector) => [...root.querySelectorAll(selector)].filter((node) =>
            [node, node.parentNode].some((n) =>
                n.scrollWidth > n.clientWidth + 1 || n.scrollHeight > n.clientHeight + 1)
        ).map((node) => node.textContent)"""
        return _evaluate(self.locator("html"), script, selector)

    def width(self):
        return _evaluate(self.locator("html"), "(root) => root.scrollWidth")

    def search(self, text):
        """Type over what the search box holds. A newline is the Enter key."""
        self.click("#search")
        self.keyboard.press("ControlOrMeta+a")
        self.keyboard.type(text)

    def choose(self, menu, option):
        self.click(menu)
        self.keyboard.type(option)
        self.keyboard.press("Enter")

    def drag(self, *points):
        self.mouse.move(*points[0])
        self.mouse.down()
        for point in points[1:]:
            self.mouse.move(*point, steps=2)
        self.mouse.up()


@pytest.fixture(scope="module")
def tab_of(browser, downloads):
    """One tab for a desktop and one for a phone, since a new one costs more than most tests."""

    @cache
    def tab_of(phone):
        size = {"width": 390, "height": 800} if phone else {"width": 1200, "height": 700}
        options = {"is_mobile": phone, "has_touch": phone, "timezone_id": "Asia/Tokyo"}
        return Tab(browser.new_page(viewport=size, **options), downloads)

    return tab_of


@pytest.fixture
def visit(tab_of, real_input, tmp_path):
    """Open a view, a page or a file in place of the last. A message or network request fails."""
    tabs, numbers = set(), itertools.count()

    def visit(source, phone=False, settle=True):
        if phone and FIREFOX:
            pytest.skip("Only Chromium can act as a phone.")
        path = source
        if hasattr(source, "save"):
            source.save(path := tmp_path / f"page {next(numbers)}.html")
        tabs.add(tab := tab_of(phone))
        tab.mouse.move(0, 0)
        tab.goto(path.as_uri())
        if settle:
            tab.settle()
        return tab

    yield visit
    complaints = [tab.complaints.pop() for tab in tabs for _ in tab.complaints[:]]
    assert complaints == []
