"""Maps of surveys: through Python, the command, batches and Dask."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import narrows
from narrows import InputError, NarrowsWarning, SeriesMap
from narrows.data import Schema, to_panel
from narrows.data.uneven import FOLD_COLUMNS
from narrows.distributed import batches

NAMES = {"id_col": "object_id", "time_col": "mjd", "target_col": "mag"}
QUICK = {"fold": True, "n_steps": 200, "random_state": 0, "n_jobs": 1}


@pytest.fixture(scope="module")
def model(survey):
    return SeriesMap(**NAMES, **QUICK).fit(survey)


@pytest.fixture(scope="module")
def places(model, survey):
    return model.locate(survey)


def nested(survey):
    return survey.groupby("object_id", as_index=False).agg(list)


def agree(table, places):
    table = table.sort_values(table.columns[0])
    assert list(table.columns[1:]) == list(places.columns[1:])
    assert list(table.iloc[:, 0]) == list(places["object_id"])
    numbers = ["z1", "z2", *FOLD_COLUMNS]
    np.testing.assert_allclose(table[numbers], places[numbers], rtol=1e-3, atol=1e-3)


def test_an_object_is_one_point_and_locate_gives_its_period(places):
    assert list(places["object_id"]) == list(range(24))
    np.testing.assert_allclose(places["fold_period"], 0.5 + np.arange(24) / 200, rtol=1e-3)


def test_colours_count_also_where_a_band_is_missing(model, star):
    kinds = [(bands, color) for bands in ("gri", "gr", "ri", "gi") for color in (1, 4)]
    new = pd.concat(star(at, 0.56, seed=99, color=c, bands=b) for at, (b, c) in enumerate(kinds))
    new.columns = ["object_id", "mjd", "mag", "mag_err", "band"]
    distances = np.linalg.norm(model.transform(new)[:, None] - model.embedding_, axis=2)
    assert list(distances.argmin(axis=1) % 2) == [0, 1] * 4


def test_a_star_s_place_depends_on_neither_company_nor_threads_nor_saving(
    model, survey, places, tmp_path
):
    model.save(tmp_path / "map")
    again = narrows.load(tmp_path / "map").set_params(n_jobs=2)
    agree(again.locate(survey[survey["object_id"].isin([3, 4, 5])]), places[3:6])


def test_a_fitted_map_keeps_to_magnitudes_whatever_a_new_star_s_level(star):
    stars = pd.concat(star(at, 0.5 + at / 50, seed=at) for at in range(6))
    model = SeriesMap(**QUICK | {"n_steps": 0}).fit(stars)
    one = star(0, 0.5)
    np.testing.assert_allclose(
        model.encode(one.assign(y=one["y"] - one["y"].median() + 1)), model.encode(one), atol=1e-3
    )


def test_curves_that_differ_only_in_period_lie_apart(star):
    stars = pd.concat(star(at, (0.6, 9)[at % 2] * (1 + at / 200), seed=at) for at in range(16))
    model = SeriesMap(**QUICK).fit(stars.query("unique_id < 12"))
    new = model.transform(stars.query("unique_id >= 12"))
    distances = np.linalg.norm(new[:, None] - model.embedding_, axis=2)
    assert list(distances.argmin(axis=1) % 2) == [0, 1] * 2


@pytest.mark.slow
def test_bad_points_make_no_constant_star_novel(planted):
    kinds = {planted.outliers: 30, planted.binary: 2, planted.wanderer: 2}
    stars = pd.concat(planted.survey(kind, count, 150, span=200) for kind, count in kinds.items())
    model = SeriesMap(**QUICK | {"n_steps": 0}).fit(stars)
    assert set(np.argsort(model.novelty_)[-4:]) == {30, 31, 32, 33}


def test_files_and_nested_frames_give_the_same_points(model, survey, places, tmp_path):
    agree(model.locate(nested(survey)), places)
    for band, rows in survey.groupby("band"):
        rows.to_csv(tmp_path / f"{band}.csv", index=False)
    defaults = {name: getattr(Schema, name) for name in NAMES}
    table = SeriesMap(**defaults, **QUICK).fit(frame := narrows.read(tmp_path)).locate(frame)
    np.testing.assert_allclose(table["fold_period"], places["fold_period"])


def test_the_band_among_the_ids_makes_each_band_a_point(survey, tmp_path, folded):
    few, keys = survey[survey["object_id"] < 2], ["object_id", "band"]
    few.to_csv(tmp_path / "a.csv", index=False)
    expected = [f"{star}/{band}" for star in "01" for band in "gri"]
    assert list(folded(narrows.read(tmp_path / "a.csv", id_col=keys)).ids) == expected
    for frame in (few, nested(few)):
        assert list(folded(frame, **NAMES | {"id_col": keys}).ids) == expected


@pytest.mark.filterwarnings("ignore", category=NarrowsWarning)
def test_without_folding_bands_are_never_mixed(survey, tmp_path):
    survey[:60].to_csv(tmp_path / "a.csv", index=False)
    frame = narrows.read(tmp_path / "a.csv")
    for data in (frame, pd.DataFrame(frame.to_dict("list")), nested(survey[:60])):
        assert list(to_panel(data, Schema(resample=20)).ids) == ["0/g", "0/r", "0/i"]


def test_a_format_1_map_still_takes_each_band_for_a_point(survey, request):
    model = narrows.load(request.config.rootpath / "tests/format1/options/map-fold.narrows")
    table = model.locate(nested(survey[:60]))
    assert list(table["unique_id"]) == ["0/g", "0/r", "0/i"]
    assert "fold_significance" not in table
    assert len(model.set_params(n_steps=0).fit(nested(survey[:180])).embedding_) == 3


def test_options_for_light_curves_need_folding(survey):
    with pytest.raises(InputError, match=r"period_col= .* needs fold=True"):
        SeriesMap(period_col="period").fit(survey)


@pytest.mark.parametrize("layout", ["by band", "nested"])
def test_a_survey_streams(model, survey, places, tmp_path, monkeypatch, command, layout):
    monkeypatch.setattr(batches, "BATCH_VALUES", 400)
    rows = nested(survey) if layout == "nested" else survey.sort_values("band")
    rows.to_parquet(tmp_path / "in.parquet", row_group_size=len(rows) // 4)
    model.save(tmp_path / "map")
    command("map in.parquet --model map --stream -o out.parquet")
    agree(pd.read_parquet("out.parquet"), places)


@pytest.mark.parametrize("layout", ["by band", "nested"])
def test_a_survey_runs_on_dask(model, survey, places, tmp_path, layout):
    rows = nested(survey) if layout == "nested" else survey.sort_values("band")
    rows.to_parquet(tmp_path / "in.parquet", row_group_size=len(rows) // 3)
    frame = dd.read_parquet(tmp_path / "in.parquet", split_row_groups=True, dtype_backend="pyarrow")
    agree(narrows.distributed.locate(model, frame).compute(scheduler="sync"), places)


def test_the_command_takes_named_columns(survey, tmp_path, command):
    rows = survey[:180].rename(columns={"mag_err": "s", "band": "f"}).assign(period=0.25)
    rows.to_csv(tmp_path / "in.csv", index=False)
    result = command("map in.csv --fold --error-col s --band-col f --period-col period -o out.csv")
    assert "3 light curves (magnitudes in 'g', 'r', 'i', with errors)" in result.stderr
    assert list(pd.read_csv(tmp_path / "out.csv")["fold_period"]) == [0.25] * 3


def test_clusters_and_alerts_are_put_in_an_astronomer_s_words(star):
    kinds = {"quick": (0.57, 1), "slow": (9.3, -1)}
    stars = [
        star(f"{name} {at}", period * (1 + at / 100), seed=at, bands="g").assign(
            y=lambda frame, way=way: way * frame["y"], period=period * (1 + at / 100)
        )
        for name, (period, way) in kinds.items()
        for at in range(12)
    ]
    model = SeriesMap(n_clusters=2, period_col="period", magnitudes=True, **QUICK)
    table = model.fit(pd.concat(stars)).clusters_
    words = {row.typical[0].split()[0]: row.description for row in table.itertuples()}
    assert words["quick"].startswith("period of 0.6 days (others 9.8)")
    assert words["slow"].startswith("period of 9.8 days (others 0.6)")
    ours, theirs = re.search(r"brightens for (\d+)% .*? (\d+)%", words["quick"]).groups()
    assert int(ours) < 35 < 65 < int(theirs)
    loud = stars[0].assign(y=30 * stars[0]["y"], y_err=0.6)
    assert re.match(r"amplitude of \d\d mag \(usual 0\.", model.locate(loud)["reason"][0])
