"""A saved model looks its features up by name, so a name must keep its values for ever."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata

import narrows
from narrows import InputError, SeriesMap, persistence
from narrows.data import to_panel
from narrows.mapping.features._patterns import PATTERN_LAGS, PATTERNS, ordinal_patterns
from narrows.mapping.series import Spans

#: Add the values of a new feature to this file, and never change those that are there.
PINNED = Path(__file__).with_name("features.json")


def named_values():
    """Every feature of one made-up series, which has two channels and a gap."""
    t = np.arange(240)
    block = np.array(
        [[np.sin(t * t / k) + np.sin(t / k), k * np.cos(t * k) ** 3] for k in (3, 5, 7)]
    )
    block[0, :, 100:104] = np.nan
    options = {"n_units": 3, "horizons": (1, 4), "scale": "compare", "views": ("ranks", "changes")}
    model = SeriesMap(n_steps=0, random_state=0, timing="ignore", **options).fit(block)
    extractor = model.map_.model.extractor
    extractor = replace(extractor, columns=tuple(extractor.known_columns))
    days = 19_000.3 + 1.7 * np.tile(t, 3)
    batch = model.map_.points(to_panel(block)).spans.batch(standardize=True)._replace(days=days)
    return dict(zip(extractor.columns, extractor.features(batch)[0], strict=True))


def test_each_named_feature_keeps_its_values():
    assert named_values() == pytest.approx(json.loads(PINNED.read_text()), abs=2e-4)


def test_a_model_reads_the_features_that_it_names(quick, ringing, tmp_path):
    """As if it were from before burstiness and most loudnesses, and had another order."""
    model = quick(metric="whitened").fit(ringing(9))
    model.save(path := tmp_path / "m", with_data=False)
    stored = persistence.read(path)
    names, layer = stored.meta["features"], stored.arrays["encoder.layer0"]
    kept = [names.index("loudness/0/7"), *range(names.index("loudness/0/0"))]
    meta = stored.meta | {"features": [names[i] for i in kept]}
    arrays = stored.arrays | {"encoder.layer0": layer[[*kept, -1]]}
    persistence.write(path, stored.kind, meta, arrays)
    model.map_.model.encoder[0][np.setdiff1d(range(len(names)), kept)] = 0
    older, new = narrows.load(path), ringing(3, seed=1)
    np.testing.assert_allclose(older.transform(new), model.transform(new), atol=1e-9)

    meta["features"][0] = "colour/0/0"
    persistence.write(path, stored.kind, meta, arrays)
    with pytest.raises(InputError, match="unknown feature, 'colour/0/0'"):
        narrows.load(path)


def test_ordinal_patterns_against_a_count_by_hand():
    y = np.random.default_rng(0).integers(4, size=90).astype(float)
    y[40] = np.nan
    batch = Spans.whole(y[:, None]).batch(standardize=True)
    found = ordinal_patterns(batch.y[0], batch.weights[0], batch.offsets).reshape(5, -1) ** 2
    for lag, shares in zip(PATTERN_LAGS, found, strict=True):
        triples = [y[t : t + 2 * lag + 1 : lag] for t in range(90 - 2 * lag)]
        ranks = [tuple(rankdata(x, "dense") - 1) for x in triples if np.isfinite(x).all()]
        np.testing.assert_allclose(shares, [ranks.count(p) / len(ranks) for p in PATTERNS])
