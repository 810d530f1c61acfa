"""A saved model looks its features up by name, so a name must keep its values for ever."""

import json
from pathlib import Path

import numpy as np
import pytest

import narrows
from narrows import InputError, SeriesMap, persistence
from narrows.data import to_panel
from narrows.mapping._points import Points

#: Add the values of a new feature to this file, and never change those that are there.
PINNED = Path(__file__).with_name("features.json")


def named_values():
    """Every feature of one made-up series, which has two channels and a gap."""
    t = np.arange(240)
    block = np.array(
        [[np.sin(t * t / k) + np.sin(t / k), k * np.cos(t * k) ** 3] for k in (3, 5, 7)]
    )
    block[0, :, 100:104] = np.nan
    options = {"n_units": 3, "horizons": (1, 4), "scale": "compare"}
    model = SeriesMap(n_steps=0, random_state=0, **options).fit(block)
    extractor = model.map_.model.extractor
    batch = Points.of(to_panel(block), extractor.options, ()).spans.batch(standardize=True)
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
