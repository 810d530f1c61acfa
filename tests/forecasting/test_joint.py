"""All series as one vector."""

import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError


@pytest.fixture(scope="module")
def sensors(long):
    """s0 is noise, s1 repeats it a step later, and s2 and s3 share their shocks."""
    a, b, *own = np.random.default_rng(0).standard_normal((5, 3000))
    return long([a, np.roll(a, 1) + 0.1 * own[0], b + 0.3 * own[1], b + 0.3 * own[2]])


@pytest.fixture(scope="module")
def model(sensors):
    return Forecaster(1, joint=True, max_steps=700, random_state=0).fit(sensors, h=2)


def test_one_series_is_forecast_from_another(model, sensors):
    found = model.surprise(sensors[sensors.ds >= 2500]).query("ds > 2600")
    errors = (found.y - found.RIB).abs().groupby(found.unique_id).mean()
    assert errors["s1"] < 0.5 * errors["s0"]


def test_paths_share_the_shocks_that_the_series_share(model):
    correlation = np.corrcoef(model.simulate(1, 2000).RIB.to_numpy().reshape(4, -1))
    assert correlation[2, 3] > 0.75
    assert np.abs(correlation[:2, 2:]).max() < 0.2


def test_series_are_matched_by_id(model, sensors):
    backwards = model.predict(5, df=sensors[::-1], level=[80]).sort_values(["unique_id", "ds"])
    pd.testing.assert_frame_equal(backwards.reset_index(drop=True), model.predict(5, level=[80]))


def test_ragged_series_are_lined_up_in_time(model, sensors):
    absent = ((sensors.unique_id == "s2") & (sensors.ds > 2990)) | (
        (sensors.unique_id == "s0") & (sensors.ds < 2900)
    )
    blanked = sensors.assign(y=sensors.y.mask(absent))
    found = model.predict(2, df=sensors[~absent])
    pd.testing.assert_frame_equal(found, model.predict(2, df=blanked))
    assert set(found.ds) == {3000, 3001}


def test_other_series_are_refused(model, sensors):
    with pytest.raises(InputError, match="4 series"):
        model.predict(1, df=sensors[:6000])
    with pytest.raises(InputError, match="'new' is not among"):
        model.predict(1, df=sensors.replace({"unique_id": {"s3": "new"}}))


def test_series_far_apart_in_time_are_refused(sensors):
    with pytest.raises(InputError, match="'s0' starts at"):
        Forecaster(joint=True).fit(
            sensors.assign(ds=sensors.ds + 10**10 * (sensors.unique_id == "s0"))
        )


def test_it_survives_a_file(model, tmp_path):
    model.save(tmp_path / "m")
    pd.testing.assert_frame_equal(narrows.load(tmp_path / "m").simulate(3, 4), model.simulate(3, 4))
