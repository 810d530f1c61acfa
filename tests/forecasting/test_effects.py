"""The stage of effects by itself, on seeded random families whose true effects are known."""

import json
from dataclasses import asdict

import holidays
import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import Forecaster, InputError, NarrowsWarning
from narrows.data import Schema, to_panel
from narrows.forecasting.effects import EffectsModel, _holidays
from narrows.forecasting.effects._likelihood import Likelihood
from narrows.forecasting.effects._prior import _deviations, _posteriors, _Spreads

YEARS = range(2017, 2031)
SEASONS = {"D": 7, "h": 24, "W-SUN": 52, "MS": 12}


def frame(times, y, **columns):
    y = np.atleast_2d(y)
    index = pd.MultiIndex.from_product([range(len(y)), times], names=["unique_id", "ds"])
    columns = {k: np.broadcast_to(v, y.shape).ravel() for k, v in {"y": y, **columns}.items()}
    return index.to_frame(index=False).assign(**columns)


class Case:
    """Series (count, steps) whose last `h` steps are to come, with the model of the others."""

    def __init__(self, times, y, h, place=None, **columns):
        past = frame(times, y, **columns)
        self.h = h
        self.panel = to_panel(past[past.ds < times[-h]], Schema(future_cols=tuple(columns)))
        shape = np.atleast_2d(y).shape
        self.ahead = {k: np.broadcast_to(v, shape)[:, -h:] for k, v in columns.items()}
        self.level = np.median(np.atleast_2d(y)[:, -h:], axis=1, keepdims=True)
        self.model = EffectsModel.fit(self.panel, SEASONS[times.freqstr], place)

    def factors(self, model=None, **changes):
        """What the effects multiply the coming steps by, as (series, h)."""
        effects = (model or self.model).estimate(self.panel, self.h, self.ahead | changes)
        totals = effects.parts.sum(axis=1).reshape(len(self.panel), -1)[:, -self.h :]
        return np.exp(totals) if effects.ratio.all() else 1 + totals / self.level


def days(rng, years):
    """That many years from a random day, and one to come."""
    start = pd.Timestamp("2019-01-01") + pd.Timedelta(days=int(rng.integers(700)))
    return pd.date_range(start, periods=int(365 * years) + 365)


def sales(rng, times, factors=1.0, noise=0.03):
    week = np.where(times.day_of_week > 4, rng.choice([0.7, 1.0]), 1)
    return 10 ** rng.uniform(-1, 4) * week * factors * rng.normal(1, noise, len(times))


def is_holiday(times, country):
    return times.normalize().isin(
        pd.to_datetime(list(holidays.country_holidays(country, years=YEARS)))
    )


def spoiled(rng, y, kind, h):
    y = y.copy()
    past = len(y) - h
    if kind == "spikes":
        y[rng.choice(past, rng.integers(2, 5), replace=False)] *= rng.choice([8, 100, 10_000])
    elif kind == "shift":
        y[rng.integers(past // 4, past - 3) :] *= rng.choice([0.4, 3])
    elif kind == "stock-out":
        start = rng.integers(past // 6, past - past // 6)
        y[start : start + rng.integers(2, max(4, past // 40))] = 0
    return y


def draws(count):
    return [np.random.default_rng(seed) for seed in range(count)]


KINDS = ["nothing", "spikes", "shift", "stock-out"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tried", ["trading days", "days", "holidays", "covariates"])
def test_noise_and_accidents_have_no_effects(kind, tried):
    spreads = []
    for rng in draws(8):
        if tried in ("trading days", "covariates"):
            times = pd.date_range("2015", periods=rng.integers(55, 100), freq="MS")
            h = 12
        else:
            times = days(rng, rng.uniform(2.1, 3.2))
            h = 365
        y = spoiled(rng, 100 * rng.normal(1, 0.08, len(times)), kind, h)
        columns = {"promo": rng.random(len(times)) < 0.2, "heat": rng.normal(size=len(times))}
        place = "DE" if tried == "holidays" else None
        case = Case(times, y, h, place, **(columns if tried == "covariates" else {}))
        spreads.append(np.ptp(case.factors()))
    assert np.median(spreads) < 0.01
    assert sorted(spreads)[-2] < 0.12
    assert max(spreads) < 0.3


def test_a_constant_series_gives_its_company_no_effects():
    for rng in draws(10):
        y = rng.normal(100, 3, (8, 60))
        y[0] = 100
        assert Case(pd.date_range("2020", periods=60, freq="MS"), y, 12).model.names == []


def test_bulk_orders_are_not_trading_days():
    for rng in draws(20):
        y = rng.poisson(4, 60).astype(float)
        y[rng.choice(48, 4, replace=False)] = rng.integers(35, 46, 4)
        assert np.ptp(Case(pd.date_range("2021", periods=60, freq="MS"), y, 12).factors()) < 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_real_trading_days_survive_accidents(kind):
    for rng in draws(3):
        months = pd.date_range("2012", periods=rng.integers(90, 130), freq="MS")
        firsts = months.to_numpy().astype("M8[M]")
        working = np.busday_count(firsts, firsts + 1)
        share = working / months.days_in_month.to_numpy()
        y = spoiled(rng, 500 * share * rng.normal(1, 0.01, len(months)), kind, 12)
        assert np.corrcoef(Case(months, y, 12).factors()[0], share[-12:])[0, 1] > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_a_real_promotion_survives_accidents(kind):
    for rng in draws(4):
        times = pd.date_range("2022", periods=330)
        promo = rng.random(330) < 0.15
        lifts = np.where(promo, rng.choice([1.3, 2, 10]), 1)
        y = spoiled(rng, sales(rng, times, lifts), kind, 30)
        np.testing.assert_allclose(Case(times, y, 30, promo=promo).factors()[0], lifts[-30:], 0.08)


def forecast(times, y, h, **columns):
    """The forecast of the last `h` of `times` from the others."""
    df = frame(times, y, **columns)
    model = Forecaster(future_cols=list(columns), max_steps=0, n_jobs=1).fit(df[:-h], h=h)
    return model.predict(h, X_df=df[-h:].drop(columns="y") if columns else None, level=[80])


@pytest.mark.parametrize("between", [0, 0.3, 5])
@pytest.mark.parametrize("flagged", [False, True])
def test_orders_that_dwarf_the_days_between_keep_their_sizes(between, flagged):
    for rng in draws(3):
        times = pd.date_range("2022", periods=rng.integers(180, 1100))
        size = 10 ** rng.uniform(3, 5)
        if flagged:
            columns = {"due": (rng.random(len(times)) < 0.05) | (times == times[-9])}
            means = between + size * columns["due"]
        else:
            columns = {}
            means = between + size * (times.day == 15) + size / 2 * (times.day == 3)
        found = forecast(times, rng.poisson(means), 31, **columns)
        np.testing.assert_allclose(found["RIB"], means[-31:], rtol=0.1, atol=1.5)


def test_a_monthly_order_may_stop_and_a_lone_one_does_not_return():
    times = pd.date_range("2022", periods=730)
    stopped = np.where((times.day == 15) & (times < times[-160]), 500, 0)
    lone = np.where(times == times[-50], 500, 0)
    for y in (stopped, lone):
        assert not forecast(times, y, 31)["RIB"].any()


@pytest.mark.parametrize("roll", ["backward", "forward", None])
def test_a_payday_may_move_off_the_weekend(roll):
    times = pd.date_range("2022", periods=1000)
    for rng in draws(2):
        due = times[times.day == rng.integers(3, 27)].to_numpy("M8[D]")
        paid = times.isin(np.busday_offset(due, 0, roll=roll) if roll else due)
        y = np.where(paid, 5000, 100) * rng.normal(1, 0.04, len(times))
        found = forecast(times, y, 200)["RIB"]
        np.testing.assert_array_equal(found > 1000, paid[800:])


def test_a_promotion_of_a_slow_seller_is_no_event():
    for rng in draws(4):
        promo = rng.random(400) < 0.1
        y = rng.poisson(np.where(promo, 3, 0.3))
        case = Case(pd.date_range("2022", periods=400), y, 30, promo=promo)
        assert not case.model.estimate(case.panel, 30, case.ahead).events.is_event.any()


@pytest.mark.parametrize("share", [0.03, 0.3, 0.65])
@pytest.mark.slow
def test_it_does_not_matter_what_the_values_of_a_flag_are_called(share):
    for rng in draws(2):
        times = pd.date_range("2022", periods=228)
        closed = (rng.random(228) < share) | times.isin(times[[-30, -29, -20]])
        y = sales(rng, times, ~closed)
        codings = [closed, ~closed, np.where(closed, "a", "b"), np.where(closed, "b", "a")]
        found = [forecast(times, y, 28, state=coding)["RIB"] for coding in codings]
        np.testing.assert_allclose(found[1], found[0], rtol=1e-4)
        np.testing.assert_allclose(found[3], found[2], rtol=1e-4)
        for medians in found:
            assert abs(medians - y[-28:]).sum() < 0.08 * y[-28:].sum()


def test_a_flag_of_ones_and_blanks_keeps_its_effect():
    rng = np.random.default_rng(0)
    times = pd.date_range("2022", periods=200)
    lifts = np.where(rng.random(200) < 0.7, 2, 1)
    case = Case(times, sales(rng, times, lifts), 30, promo=np.where(lifts > 1, 1, np.nan))
    np.testing.assert_allclose(case.factors()[0], lifts[-30:], 0.08)


def test_a_stock_out_in_one_of_a_few_promotions_does_not_undo_them():
    for rng in draws(12):
        weeks = pd.date_range("2024", periods=rng.integers(43, 50), freq="W")
        promo = np.arange(len(weeks)) % 9 == 3
        lifts = np.where(promo, 3, 1)
        y = rng.normal(100, 6, len(weeks)) * lifts
        y[np.flatnonzero(promo[:-13])[-1]] = 0
        np.testing.assert_allclose(Case(weeks, y, 13, promo=promo).factors()[0], lifts[-13:], 0.2)


def test_a_history_may_end_in_a_yearly_shutdown():
    for rng in draws(6):
        last = pd.Timestamp("2026-01-01" if rng.random() < 0.5 else "2025-08-20")
        times = pd.date_range(end=last + pd.Timedelta(days=14), periods=rng.integers(750, 1500))
        dates = pd.date_range(end=last, periods=rng.integers(7, 22)).strftime("%m%d")
        y = sales(rng, times, ~times.strftime("%m%d").isin(dates))
        np.testing.assert_allclose(forecast(times, y, 14)["RIB"], y[-14:], rtol=0.15)


@pytest.mark.parametrize("kind", ["an end", "stock-outs", "a slow seller"])
def test_other_runs_of_zeros_are_no_shutdown(kind):
    for rng in draws(6):
        times = pd.date_range(end="2026-01-02", periods=rng.integers(750, 1100))
        y = rng.poisson(rng.uniform(0.1, 1.5) if kind == "a slow seller" else 100, len(times))
        if kind == "an end":
            y[-12:] = 0
        if kind == "stock-outs":
            for start in rng.choice(len(times), 5):
                y[start : start + rng.integers(5, 20)] = 0
        assert not Case(times, y, 1).model.calendar.shutdown


def test_the_days_beside_an_off_season_have_no_effect_of_their_own():
    for rng in draws(4):
        times = days(rng, 3.5)
        is_open = (times.day_of_week < 5) & ((times.month - rng.integers(12)) % 12 > 1)
        found = Case(times, sales(rng, times, is_open), 365).factors()[0]
        np.testing.assert_allclose(found[is_open[-365:]], 1, rtol=0.1)


def _holy_week(times):
    sundays = pd.date_range("2017", "2031", freq=pd.offsets.Easter())
    return np.any([times.isin(sundays - pd.Timedelta(days=k)) for k in range(1, 8)], axis=0)


def _black_friday(times):
    return (times.month == 11) & (times.day_of_week == 4) & (times.day >= 23) & (times.day <= 29)


def _last_working_day(times):
    return times.isin(pd.date_range("2018", "2030", freq="BME"))


RECURRING = {
    "payday": (lambda t: t.day == 25, 1.25, 1.0, None),
    "last working day": (_last_working_day, 1.5, 1.5, None),
    "first Mondays": (lambda t: (t.day_of_week == 0) & (t.day <= 7), 3, 1.2, None),
    "a quarter's close": (lambda t: (t.month % 3 == 0) & (t.day > t.days_in_month - 4), 2, 2, None),
    "a date": (lambda t: (t.month == 6) & (t.day == 17), 0.3, 2.1, None),
    "a second Sunday": (
        lambda t: (t.month == 5) & (t.day_of_week == 6) & ((t.day - 1) // 7 == 1),
        3,
        3.1,
        None,
    ),
    "Christmas, seen once": (lambda t: (t.month == 12) & (t.day == 25), 0.2, 1.0, None),
    "Black Friday, seen once": (_black_friday, 4, 1.0, None),
    "Black Friday in the US": (_black_friday, 4, 3.1, "US"),
    "Holy Week": (_holy_week, 1.6, 3.1, None),
    "Holy Week in Germany": (_holy_week, 1.6, 3.1, "DE"),
    "two days before the Fourth": (lambda t: (t.month == 7) & (t.day == 2), 2, 3.1, "US"),
}


@pytest.mark.parametrize("name", RECURRING)
def test_a_day_that_recurs_is_forecast_on_its_next_date_and_no_other(name):
    falls_on, factor, years, place = RECURRING[name]
    for rng in draws(4):
        times = days(rng, years)
        factors = np.where(falls_on(times), factor, 1)
        found = Case(times, sales(rng, times, factors), 365, place).factors()[0]
        np.testing.assert_allclose(found, factors[-365:], rtol=0.13)


@pytest.mark.parametrize("counted_from", ["end", "start"])
def test_a_run_of_days_in_a_quarter_is_counted_one_way(counted_from):
    for rng in draws(7):
        times = days(rng, 2)
        last = times.days_in_month if counted_from == "end" else 30
        is_in_run = (times.month % 3 == 0) & (times.day > last - 4) & (times.day <= last)
        factors = np.where(is_in_run, 2, 1)
        found = Case(times, sales(rng, times, factors), 365).factors()[0]
        np.testing.assert_allclose(found, factors[-365:], rtol=0.13)


@pytest.mark.parametrize("country", ["FR", "US", "BR", "TR"])
def test_unnamed_holidays_are_recognised_from_little_more_than_a_year(country):
    for rng in draws(2):
        times = days(rng, rng.uniform(1.2, 1.9))
        factors = np.where(is_holiday(times, country), rng.choice([0.3, 1.7]), 1)
        case = Case(times, sales(rng, times, factors), 365)
        assert np.mean(abs(case.factors()[0] / factors[-365:] - 1) > 0.15) < 2 / 365


@pytest.mark.slow
def test_odd_days_at_random_are_nobodys_holidays():
    for rng in draws(8):
        times = days(rng, rng.uniform(1, 3))
        factors = np.where(rng.random(len(times)) < 0.035, 0.3, 1)
        assert Case(times, sales(rng, times, factors), 365).model.calendar.holidays is None


@pytest.mark.parametrize("place", ["GB", None])
def test_holidays_do_not_echo_on_ordinary_days(place):
    for rng in draws(2):
        times = days(rng, 2.2)
        closed = is_holiday(times, "GB")
        df = frame(times, 100 * np.where(closed, 0.3, 1) * rng.normal(1, 0.03, len(times)))
        found = Forecaster(holidays=place, max_steps=0).fit(df[:-365]).predict(365).RIB
        np.testing.assert_allclose(found, np.where(closed, 30, 100)[-365:], atol=7)


def test_a_holiday_takes_the_shape_of_a_sunday_on_any_weekday():
    hours = pd.date_range("2024-03-01", "2024-10-03 23:00", freq="h")
    rests = (hours.day_of_week == 6) | is_holiday(hours, "DE")
    shape = np.where(rests & (hours.hour >= 7) & (hours.hour < 10), 0.5, 1)
    y = 100 * shape * np.random.default_rng(0).normal(1, 0.03, len(hours))
    np.testing.assert_allclose(Case(hours, y, 24, "DE").factors()[0], shape[-24:], atol=0.07)


@pytest.mark.parametrize("country", ["AE", "PK"])
def test_an_estimated_date_is_the_same_holiday(country):
    times = pd.date_range("2021", "2028-12-31")
    calendar = holidays.country_holidays(country, years=YEARS, language="en_US")
    eid = times.isin(pd.to_datetime(calendar.get_named("Fitr")))
    assert "estimated" in calendar[times[eid][-1]]
    y = sales(np.random.default_rng(0), times, np.where(eid, 0.2, 1))
    found = Case(times, y, 4 * 365, country).factors()[0]
    np.testing.assert_allclose(found, np.where(eid, 0.2, 1)[-4 * 365 :], atol=0.08)


@pytest.fixture
def christmas():
    """Sales that fall on Christmas Day, and on the day off in lieu that only the future has."""
    times = pd.date_range("2018-01-01", "2021-12-31")
    off = ((times.month == 12) & (times.day == 25)) | (times == "2021-12-24")
    factors = np.where(off, 0.25, 1)
    return Case(times, sales(np.random.default_rng(0), times, factors), 365, "US"), factors[-365:]


def test_a_day_off_in_lieu_counts_as_its_holiday(christmas):
    case, factors = christmas
    np.testing.assert_allclose(case.factors()[0], factors, atol=0.05)


@pytest.mark.parametrize("has_dates", [True, False], ids=["format 3", "format 2"])
@pytest.mark.parametrize("old", ["Christmas", "Christmas Day (estimated)", "Weihnachten"])
def test_a_renamed_holiday_keeps_its_effect(christmas, has_dates, old):
    case, factors = christmas
    fields = json.loads(json.dumps(asdict(case.model)).replace('"Christmas Day"', f'"{old}"'))
    assert old in fields["calendar"]["holiday_names"]
    if not has_dates:
        fields["calendar"]["holiday_dates"] = []
    found = case.factors(EffectsModel.from_json(fields))[0]
    np.testing.assert_allclose(found, factors, atol=0.05)


def test_the_machines_locale_changes_no_name(monkeypatch):
    names = []
    for language in ("en_US", "de", "uk"):
        monkeypatch.setenv("LANGUAGE", language)
        names.append(dict(_holidays._calendar_of("DE", [2024])))
    assert names[0] == names[1] == names[2]


@pytest.mark.parametrize("place", ["DE-Augsburg", "de-augsburg", "ES-Barcelona", "es-madrid"])
def test_a_region_may_be_spelled_as_a_word(place):
    own, national = (_holidays.holidays_between(p, 19_000, 19_365) for p in (place, place[:2]))
    assert own.keys() > national.keys()


def test_an_unknown_region_is_refused():
    with pytest.raises(InputError, match="DE-Atlantis"):
        _holidays.check_holidays("DE-Atlantis")


def test_a_year_without_holidays_is_named():
    last = holidays.country_holidays("DE").end_year
    df = frame(pd.date_range(end=f"{last}-12-20", periods=100), np.arange(100) % 7)
    model = Forecaster(holidays="DE", max_steps=0).fit(df)
    model.predict(11)
    with pytest.warns(NarrowsWarning, match=f"no days in {last + 1}"):
        model.predict(12)


@pytest.mark.parametrize("lift", [1, 1.3])
@pytest.mark.slow
def test_discounts_tell_what_a_rise_in_price_does(lift):
    for rng in draws(4):
        steps, freq = [(112, "W"), (300, "D")][rng.integers(2)]
        promo = rng.random((12, steps)) < 0.15
        promo[:, -8:] = False
        depth = np.where(promo, rng.choice([0.7, 0.8, 0.9], promo.shape), 1)
        price = depth * (rng.uniform(2, 30, (12, 1)) if rng.random() < 0.5 else 10)
        y = rng.poisson(100 * depth**-2.0 * np.where(promo, lift, 1))
        case = Case(pd.date_range("2022", periods=steps, freq=freq), y, 8, price=price, promo=promo)
        assert case.factors(price=1.1 * price[:, -8:]).mean() == pytest.approx(0.83, abs=0.03)


def test_a_price_that_has_hardly_moved_has_no_effect():
    for rng in draws(20):
        steps = rng.choice([48, 112])
        price = 10 + np.where(
            rng.random(steps) < rng.choice([0.05, 1]), rng.normal(0, 0.01, steps), 0
        )
        price[-8:] = 11
        times = pd.date_range("2022", periods=steps, freq="W")
        found = Case(times, rng.normal(100, 10, steps), 8, price=price).factors()
        np.testing.assert_allclose(found, 1, atol=0.01)


def test_a_number_that_moves_little_for_its_size_counts_if_the_data_insist():
    rng = np.random.default_rng(0)
    pressure = rng.normal(1013, 6, 200)
    factors = np.exp(0.02 * (pressure - 1013))
    times = pd.date_range("2022", periods=200)
    found = Case(times, sales(rng, times, factors), 20, pressure=pressure).factors()[0]
    np.testing.assert_allclose(found, factors[-20:], rtol=0.04)


def test_a_value_that_is_held_for_the_first_time_does_not_run_away():
    for rng in draws(4):
        times = pd.date_range("2022", periods=400)
        heat = rng.normal(0, 1, 400)
        factors = np.exp(2 * (pd.Series(heat).ewm(alpha=0.3).mean().to_numpy() - 0.4).clip(0))
        case = Case(times, sales(rng, times, factors), 30, heat=heat)
        assert case.factors(heat=np.full((1, 30), 3.0)).max() < 2 * factors.max()


def test_heat_that_builds_up_is_followed():
    for rng in draws(3):
        times = pd.date_range("2022", periods=700)
        heat = rng.normal(0, 8, 700)
        factors = np.exp(0.06 * pd.Series(heat).ewm(alpha=0.25).mean().abs().to_numpy())
        found = Case(times, sales(rng, times, factors, 0.02), 60, heat=heat).factors()[0]
        assert np.log(found / factors[-60:]).std() < 0.4 * np.log(factors).std()


@pytest.mark.parametrize("together", [1, 1.6])
def test_two_covariates_share_what_they_do_together(together):
    rng = np.random.default_rng(0)
    times = pd.date_range("2022", periods=400)
    leaflet, display = rng.random((2, 400)) < 0.35
    both = leaflet & display
    y = sales(rng, times, 1.2**leaflet * 1.5**display * together**both)
    case = Case(times, y, 40, leaflet=leaflet, display=display)
    parts = case.model.estimate(case.panel, 40, case.ahead).parts[-40:]
    expected = np.log([1.2, 1.5]) * np.column_stack([leaflet, display])
    expected += np.log(together) / 2 * both[:, None]
    np.testing.assert_allclose(parts, expected[-40:], atol=0.03)


@pytest.mark.parametrize("name", ["baseline", "RIB", "season 7", "holidays"])
def test_a_covariate_may_be_called_what_another_column_is(name, tmp_path):
    rng = np.random.default_rng(0)
    times = pd.date_range("2023-09-01", "2024-05-05")
    promo = rng.random(len(times)) < 0.3
    y = 100 + 30 * promo - 20 * (times.day_of_week > 4) - 50 * is_holiday(times, "DE")
    df = frame(times, y + rng.normal(0, 1, len(times)), promo=promo)

    def explained(called):
        renamed = df.rename(columns={"promo": called})
        model = Forecaster(future_cols=called, holidays="DE", max_steps=0).fit(renamed[:-10])
        model.save(tmp_path / "model")
        return narrows.load(tmp_path / "model").explain(10, X_df=renamed[-10:])

    expected = explained("promo").rename(columns={"promo": f"{name} (covariate)"})
    assert name in expected
    pd.testing.assert_frame_equal(explained(name), expected)


def test_pooling_agrees_with_one_regression_of_all_the_series():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 20, 4))
    y = rng.normal(size=(3, 20))
    spreads = _Spreads(*rng.uniform(0.1, 2, (2, 4)))
    likelihood = Likelihood(x.mT @ x, np.matvec(x.mT, y), np.ones(60), np.zeros(3))
    pooled, each = _posteriors(likelihood, spreads)

    # The unknowns are the mean, and then each series' difference from it.
    joint = np.vstack([np.kron(np.r_[1, np.eye(3)[i]], x[i]) for i in range(3)])
    variances = np.r_[spreads.mean, np.tile(spreads.own, 3)]
    covariance = np.linalg.inv(joint.T @ joint + np.diag(1 / variances))
    solved = (covariance @ joint.T @ y.ravel()).reshape(4, 4)
    np.testing.assert_allclose(pooled.coefficients[0], solved[0])
    np.testing.assert_allclose(pooled.covariances[0], covariance[:4, :4])
    np.testing.assert_allclose(each.coefficients, solved[0] + solved[1:])
    deviations = _deviations(pooled, each, spreads.own)
    np.testing.assert_allclose(deviations.covariances[0], covariance[4:8, 4:8])
