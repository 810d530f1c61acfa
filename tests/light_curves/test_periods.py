"""Folding finds planted periods, and finds none where there is none."""

import numpy as np
import pandas as pd
import pytest

from narrows import InputError
from narrows.data.uneven import FOLD_COLUMNS, trait_coordinates


def right(panel):
    return ((panel.static["fold_period"] / panel.static["period"] - 1).abs() < 0.01).mean()


@pytest.mark.parametrize("period", [0.071, 0.43, 0.57, 5.3, 41])
def test_bands_share_a_period_though_no_visit_has_two(star, folded, period):
    panel = folded(star(period=period))
    found = panel.static.iloc[0]
    assert found["fold_period"] == pytest.approx(period, rel=0.03 * period / 200)
    assert found["fold_significance"] > 10
    assert found["fold_power"] > 0.9
    assert found["fold_amplitude"] == pytest.approx(0.9 * 0.73, rel=0.15)
    levels = panel.curves.levels.iloc[0]
    assert list(levels.index) == ["g", "r", "i"]
    assert list(levels - levels["r"]) == pytest.approx([0.4, 0, -0.2], abs=0.04)


def wrong(panel):
    return panel.static["fold_period"].notna().mean() - right(panel)


def test_transits_get_their_own_period_or_none(planted, folded):
    panel = folded(planted.survey(planted.transit, 8, 1_300, 2, 27, planted.cadence))
    assert right(panel) >= 0.75
    assert wrong(panel) == 0


def test_dips_at_random_times_have_no_period(planted, folded):
    panel = folded(planted.survey(planted.dipper, 5, 1_300, 2, 27, planted.cadence))
    assert panel.static["fold_period"].isna().all()


@pytest.mark.parametrize("kind", ["unlike_bands", "opposed_bands"])
def test_bands_need_not_share_a_shape(planted, folded, kind):
    panel = folded(planted.survey(getattr(planted, kind), 8, 120, 2, 200))
    assert right(panel) >= 0.75
    assert wrong(panel) == 0


def test_bad_points_that_meet_in_phase_in_one_band_do_not_triple_a_period(folded):
    rng = np.random.default_rng(3)
    periods = rng.uniform(0.5, 1.5, (10, 1))
    t = rng.uniform(0, 60, (10, 80))
    t[:, [2]] = t[:, [0]] % 10 + 27 * periods
    t[:, [0]] %= 10
    y = 15 + np.sin(2 * np.pi * t / periods) + rng.normal(0, 0.03, t.shape)
    y[:, :3] += 5
    stars = pd.DataFrame({"unique_id": np.arange(10).repeat(80), "ds": t.ravel(), "y": y.ravel()})
    found = folded(stars.assign(band=["g", "r"] * 400, y_err=0.03)).static["fold_period"]
    np.testing.assert_allclose(found, periods.ravel(), 0.01)


def test_bands_that_wander_apart_have_no_period(planted, folded):
    panel = folded(planted.survey(planted.wandering_bands, 9, 150, span=300))
    assert panel.static["fold_period"].isna().all()


@pytest.mark.parametrize("hours", [0.01, 3])
def test_a_period_that_cannot_be_told_from_its_daily_alias_is_blank(folded, hours):
    rng = np.random.default_rng(0)
    t = np.sort(rng.choice(200, (6, 60)) + rng.uniform(-hours, hours, (6, 60)) / 24).ravel()
    y = np.sin(2 * np.pi * t / 0.57) + rng.normal(0, 0.2, len(t))
    found = folded(pd.DataFrame({"unique_id": np.arange(6).repeat(60), "ds": t, "y": y})).static
    assert (found["fold_significance"] > 2).all()
    assert not ((found["fold_period"] / 0.57 - 1).abs() > 0.01).any()
    assert found["fold_period"].notna().all() == (hours > 1)


@pytest.mark.slow
def test_detached_binaries_get_their_orbit(planted, folded):
    assert right(folded(planted.survey(planted.binary, 12, 250, span=300))) > 0.9


def test_weak_sinusoids_among_bad_points_are_not_doubled(planted, folded):
    assert right(folded(planted.survey(planted.sinusoid, 12, 200, span=240))) > 0.9


def test_a_period_is_found_under_a_slow_drift(planted, folded):
    t = planted.nights(rng := np.random.default_rng(0), 300, 1_000)
    y = np.cumsum(rng.normal(size=300) * np.diff(t, prepend=t[0]) ** 0.5) / 50
    y += 0.05 * np.sin(2 * np.pi * t / 0.37) + rng.normal(0, 0.01, 300)
    found = folded(pd.DataFrame({"ds": t, "y": y})).static
    assert found["fold_period"][0] == pytest.approx(0.37, rel=1e-3)


@pytest.mark.parametrize(("kind", "visits"), [("outliers", 25), ("outliers", 90), ("wanderer", 90)])
def test_stars_with_no_period_get_none_and_are_not_folded(planted, folded, kind, visits):
    panel = folded(planted.survey(getattr(planted, kind), 30, visits, span=200))
    assert panel.static["fold_period"].isna().all()
    assert (panel.static["fold_significance"] < 2).all()
    assert (panel.lengths <= visits).all()
    assert (panel.static["fold_timescale"].notna().mean() > 0.7) == (kind == "wanderer")


@pytest.mark.slow
def test_a_bad_night_in_every_band_is_no_period(planted, folded):
    visits = planted.survey(planted.outliers, 15, 30, span=200)
    rng = np.random.default_rng(0)
    bands = [
        visits.assign(band=b, ds=visits["ds"] + b / 1000, y=visits["y"] + rng.normal(0, 0.01, 450))
        for b in range(5)
    ]
    assert folded(pd.concat(bands)).static["fold_period"].isna().all()


def test_errors_weigh_the_points(star, folded):
    frame = star(visits=90)
    poor = np.arange(90) % 5 < 3
    frame.loc[poor, "y"] += np.random.default_rng(0).normal(0, 3, poor.sum())
    frame.loc[poor, "y_err"] = 3
    found = folded(frame).static.iloc[0]
    assert found["fold_period"] == pytest.approx(0.57, rel=1e-3)
    assert found["fold_amplitude"] == pytest.approx(0.9 * 0.73, rel=0.3)
    assert folded(frame.drop(columns="y_err")).static["fold_period"].isna().all()


@pytest.mark.parametrize("error", [0, -99, np.nan, np.inf, 1e-12, 1e200])
def test_a_few_senseless_errors_do_no_harm(star, folded, error):
    frame = star()
    frame.loc[::11, "y_err"] = error
    assert folded(frame).static["fold_period"][0] == pytest.approx(0.57, rel=1e-3)


def test_even_times_give_no_mirror_period(folded):
    t = np.arange(500.0)
    found = folded(pd.DataFrame({"ds": t, "y": np.sin(2 * np.pi * t / 7)})).static
    assert found["fold_period"][0] == pytest.approx(7, rel=1e-3)


def test_users_periods_are_taken_only_when_named_and_blanks_are_sought(star, folded):
    frame = pd.concat([star("a").assign(period=1.14), star("b").assign(period=np.nan)])
    assert list(folded(frame, period_col="period").static["fold_period"]) == pytest.approx(
        [1.14, 0.57], rel=1e-3
    )
    assert folded(frame).static["fold_period"][0] == pytest.approx(0.57, rel=1e-3)
    wrong = folded(star().assign(p=0.777), period_col="p").static.iloc[0]
    assert (wrong["fold_period"], wrong["fold_significance"] < 2) == (pytest.approx(0.777), True)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"p": -1.0}, {"period_col": "p"}, "'star' has the period -1"),
        ({"p": "soon"}, {"period_col": "p"}, "has the period soon"),
        ({}, {"period_col": "y_err2"}, "one value for each object"),
        ({}, {"band_col": "filt"}, "no column 'filt', which band_col= names"),
        ({"filter": "g"}, {}, "could be the band"),
        ({"y_err": "small"}, {}, "not all are numbers"),
        ({"ds": np.arange(60) ** 1.5 * 1e4}, {}, r"are days.*'time \(s\)'"),
    ],
)
def test_bad_columns_are_named(star, folded, columns, options, message):
    with pytest.raises(InputError, match=message):
        folded(star().assign(**columns), **options)


def same(one, other):
    for part in (lambda p: p.static[FOLD_COLUMNS], lambda p: p.values):
        np.testing.assert_allclose(part(one), part(other), rtol=1e-4, atol=1e-4)
    colors = [np.diff(panel.curves.levels) for panel in (one, other)]
    np.testing.assert_allclose(*colors, atol=1e-5)


@pytest.mark.parametrize("shift", [-17, -30, 10])
def test_the_zero_point_of_magnitudes_does_not_matter(star, folded, shift):
    same(folded(star()), folded(star().eval("y = y + @shift")))


@pytest.mark.parametrize("unit", [1e-160, 1, 1e160])
def test_the_unit_of_flux_does_not_matter_and_amplitudes_are_in_magnitudes(star, folded, unit):
    def in_flux(unit):
        flux = unit * 10 ** (-0.4 * star()["y"])
        frame = star().assign(flux=flux, flux_err=0.02 * flux).drop(columns=["y", "y_err"])
        return folded(frame, target_col="flux")

    same(in_flux(unit), in_flux(1e9))
    for name in ("fold_period", "fold_amplitude"):
        assert in_flux(unit).static[name][0] == pytest.approx(folded(star()).static[name][0], 0.08)


def test_times_may_be_dates_or_say_their_unit_and_rows_may_come_in_any_order(star, folded):
    frame, days = star(), folded(star())
    dates = pd.Timestamp("1858-11-17") + pd.to_timedelta(frame["ds"], unit="D")
    same(days, folded(frame.assign(ds=dates).sample(frac=1, random_state=0)))
    for name, per_day in (("time (s)", 86_400), ("t_min", 1_440), ("hours", 24)):
        same(days, folded(frame.assign(**{name: frame["ds"] * per_day}), time_col=name))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("y", lambda y: y, True),
        ("y", lambda y: y - 17, True),
        ("y", lambda y: y / 17, False),
        ("y", lambda y: y * 100, False),
        ("y", lambda y: y * 1e-15, False),
        ("psfFlux", lambda y: y, False),
        ("magpsf", lambda y: y * 100, True),
    ],
)
def test_magnitudes_are_told_from_fluxes(star, folded, name, values, expected):
    frame = star()[["ds"]].assign(**{name: values(star()["y"])})
    assert folded(frame, target_col=name).curves.magnitudes is expected
    assert folded(frame, target_col=name, magnitudes=not expected).curves.magnitudes is not expected


def test_odd_curves_stop_nothing(planted, folded):
    t = planted.nights(np.random.default_rng(0), 60, 100)
    wave, band = np.sin(t), np.arange(60) % 2
    curves = {
        "gappy": (t, np.where(t % 7 < 1, np.nan, wave), 0),
        "spike": (t, t == t[5], 0),
        "two values": (t, wave > 0, 0),
        "one flat band": (t, wave * band, band),
        "a band seen once": (t, wave, t == t[5]),
        "twice each": (t.repeat(2), wave.repeat(2), 0),
        "within a minute": (t / 1e5, wave, 0),
        "short": (t[:3], wave[:3], 0),
        "one time": (0 * t, wave, 0),
        "blank": (t, wave * np.nan, 0),
        "flat bands": (t, band, band),
        "a band each": (t, wave, np.arange(60)),
    }
    frames = [
        pd.DataFrame({"unique_id": name, "ds": t, "y": 1.0 * y, "band": 1 * band})
        for name, (t, y, band) in curves.items()
    ]
    panel = folded(pd.concat(frames))
    assert list(panel.ids) == list(curves)
    usable = np.isfinite(trait_coordinates(panel.curves.traits)).all(axis=1)
    assert list(usable) == [True] * 7 + [False] * 5
    assert panel.static["fold_period"][0] == pytest.approx(2 * np.pi, rel=1e-3)


def test_channels_share_the_first_one_s_period(planted, folded):
    t = planted.nights(np.random.default_rng(0), 200, 200)
    frame = pd.DataFrame({"ds": t, "mag": np.sin(t), "speed": -2 * np.sin(t), "none": np.nan})
    values = folded(frame, target_col=["mag", "speed", "none"]).values
    assert np.corrcoef(values[:, :2].T)[0, 1] == pytest.approx(-1)
    assert np.isnan(values[:, 2]).all()
