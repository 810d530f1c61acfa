"""A feature's name stands for the same numbers for ever, and weights follow the names."""

import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster
from narrows.data import to_panel
from narrows.forecasting import network
from narrows.forecasting._saving import BUILDERS
from narrows.forecasting.features import Queries
from narrows.forecasting.features.context import Coding
from narrows.forecasting.format1 import Format1Builder
from narrows.forecasting.pipeline import PipelineBuilder

PINNED = Path(__file__).parent / "format1_features.json"
COVARIATES = {"future_cols": ["price", "day"], "past_cols": "rain", "static_cols": "kind"}


def planted():
    """Two daily series with blanks. They are drawn from no generator, whose stream could change."""
    t = np.arange(900)
    noise = np.sin(t**2 * 0.37)
    days = pd.date_range("2020-01-01", periods=len(t))
    y = np.where(t % 97 == 50, np.nan, 20 + 0.01 * t + 3 * np.sin(2 * np.pi * t / 7) + noise)
    one = pd.DataFrame({"ds": days, "y": y, "price": np.cos(0.9 * t), "rain": np.roll(noise, 3)})
    one["day"] = np.where(days.day_of_week < 5, "work", "rest")
    other = one.assign(unique_id="b", kind="y", y=y[::-1] - 25)
    return pd.concat([one.assign(unique_id="a", kind="x"), other])


def format1_builder(estimator, panel):
    """What the first release chose for a season of 7 and a horizon of 14."""

    def codings(names, columns):
        return [Coding.of(name, columns[name]) for name in names]

    lags, schema = estimator.lags, panel.schema
    return Format1Builder(
        season=7,
        max_lead=14 if lags else 1,
        window=12 if lags else 48,
        members=1,
        min_history=9,
        long_season=49,
        memory=256 if lags else 1_024,
        lags=lags,
        margin=64,
        cycles=["season", "week", "year"] * lags,
        future=codings(schema.futures, panel.covariates),
        past=codings(schema.covariates[len(schema.futures) :], panel.covariates),
        static=codings(schema.statics, panel.static),
    )


def named_values(estimator):
    """Each named feature, at a few origins and leads."""
    panel = to_panel(planted(), estimator.input_schema())
    builder = format1_builder(estimator, panel)
    features, columns = builder.read(panel), builder.columns
    leads = np.array([[1], [5], [9], [14], [3]])
    queries = Queries(np.array([0, 0, 0, 1, 1]), np.array([15, 147, 880, 500, 60]), 0, 0, leads)
    origins = features.locate(queries)
    tables = {
        "encoder": (columns.encoder, features.encoder_inputs(queries)[0][-1].T),
        "decoder": (columns.side, features.decoder_inputs(origins).T),
        "units": (["centre", "scale"], features.units(origins)),
        "fallback": (["median", "highest"], features.fallback(origins).T[[5, -1]]),
    }
    assert all(len(set(names)) == len(names) for names, _ in tables.values())
    return {
        f"{part} {name}": values
        for part, (names, table) in tables.items()
        for name, values in zip(names, table, strict=True)
    }


@pytest.mark.parametrize(
    ("name", "estimator"), [("default", Forecaster(**COVARIATES)), ("paper", Forecaster.paper())]
)
def test_format1_features_keep_their_names_order_and_values(name, estimator):
    """Saved models were trained on these numbers, so the pinned file is never made again."""
    pinned, found = json.loads(PINNED.read_text())[name], named_values(estimator)
    assert list(found) == list(pinned)
    for feature, values in pinned.items():
        np.testing.assert_allclose(found[feature], values, rtol=1e-4, atol=1e-4, err_msg=feature)


PARTS = ("encoder", "candidates", "effects", "context")


class WiderFeatures:
    """Today's features, with one more column at the front of each part."""

    def __init__(self, features):
        self.features = features

    def __getattr__(self, name):
        return getattr(self.features, name)

    def inputs(self, queries):
        inputs = self.features.inputs(queries)
        columns = self.builder.columns
        fronts = np.cumsum([0, len(columns.candidates), len(columns.effects)])
        return inputs._replace(
            x=np.insert(inputs.x, 0, 7, axis=-1), side=np.insert(inputs.side, fronts, 7, axis=-1)
        )


class WiderBuilder(PipelineBuilder):
    """The default builder of a later release."""

    @property
    def today(self):
        return PipelineBuilder(**{field.name: getattr(self, field.name) for field in fields(self)})

    @property
    def columns(self):
        old = self.today.columns
        return old._replace(**{part: [f"new {part}", *getattr(old, part)] for part in PARTS})

    def read(self, panel, h=0, ahead=None):
        return WiderFeatures(self.today.read(panel, h, ahead))


def test_a_saved_model_ignores_newer_features(fitted, tmp_path, monkeypatch):
    assert type(fitted.model_.builder) is PipelineBuilder
    fitted.save(tmp_path / "m")
    monkeypatch.setitem(BUILDERS, PipelineBuilder.name, WiderBuilder)
    loaded = narrows.load(tmp_path / "m")
    assert loaded.model_.sizes.candidates == fitted.model_.sizes.candidates + 1
    pd.testing.assert_frame_equal(*(m.predict(6, level=[80]) for m in (loaded, fitted)), rtol=1e-5)


@pytest.mark.slow
def test_format1_is_imported_only_by_loading_a_file_that_needs_it(poster, tmp_path):
    poster.save(tmp_path / "new")
    script = """
import sys, narrows
from narrows.forecasting import backtest
narrows.load(sys.argv[1]).predict(2)
backtest(narrows.Forecaster(max_steps=0), narrows.datasets.sunspots()[:99], h=2)
assert "narrows.forecasting.format1" not in sys.modules
narrows.load(sys.argv[2])
assert "narrows.forecasting.format1" in sys.modules
"""
    old = PINNED.parents[1] / "format1" / "forecaster.narrows"
    subprocess.run([sys.executable, "-c", script, tmp_path / "new", old], check=True)


def test_each_member_of_a_joint_model_keeps_its_own_weights():
    saved = network.Columns(["a", "b"], [], [], [], [])
    sizes = network.Sizes.of(saved, 2, hidden=3, latent=1, width=2, gaussian=False)
    weights = network.initial(sizes, np.random.default_rng(0))
    matched = network.match_columns(weights, saved, saved._replace(encoder=["b", "c", "a"]), 2)
    np.testing.assert_array_equal(matched["encoder_input"][[2, 0, 5, 3]], weights["encoder_input"])
    assert not matched["encoder_input"][[1, 4]].any()
