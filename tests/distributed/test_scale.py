"""Partitions, batches and clusters give what one process gives."""

import copy
import os
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client, WorkerPlugin

import narrows
from narrows import InputError, NarrowsWarning
from narrows.distributed import batches, locate, predict, streaming
from narrows.distributed.job import Job
from narrows.distributed.workers import local_cluster, open_workers
from narrows.io import ReadOptions


@pytest.fixture
def folder(command, monkeypatch, series_map):
    """An empty input folder and a saved map, with batches small enough to cut series apart."""
    monkeypatch.setattr(batches, "BATCH_VALUES", 1_000)
    series_map.save("m.narrows")
    Path("in").mkdir()
    return Path("in")


@pytest.fixture
def expected(series_map, curves):
    with pytest.warns(NarrowsWarning):
        return series_map.locate(curves)


def write_parts(table, folder, count=4):
    for at, rows in enumerate(np.array_split(np.arange(len(table)), count)):
        table.iloc[rows].to_parquet(folder / f"{at}.parquet", index=False)


def write_by_file(curves, folder):
    for name, rows in curves.groupby("unique_id"):
        rows.drop(columns="unique_id").to_parquet(folder / f"{name}.parquet", index=False)


LAYOUTS = {
    "by series": write_parts,
    "by time": lambda curves, folder: write_parts(curves.sort_values("ds"), folder),
    "shuffled": lambda curves, folder: write_parts(curves.sample(frac=1, random_state=0), folder),
    "one group": lambda curves, folder: write_parts(curves, folder, 1),
    "categories": lambda curves, folder: write_parts(
        curves.astype({"unique_id": "category"}), folder
    ),
    "lists": lambda curves, folder: write_parts(
        curves.groupby(["unique_id", "label"], as_index=False).agg(list), folder
    ),
    "a file each": write_by_file,
    "hive": lambda curves, folder: curves.to_parquet(folder, partition_cols=["label"], index=False),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_streaming_puts_every_series_together(
    command, folder, curves, expected, assert_same, layout
):
    LAYOUTS[layout](curves, folder)
    result = command("map in --model m.narrows --stream --label label -o out.parquet -o out.csv")
    table = pd.read_parquet("out.parquet").astype({"unique_id": str, "label": int})
    assert_same(table, expected.assign(label=np.arange(61) % 2))
    assert list(narrows.read("out.csv")["unique_id"]) == list(table["unique_id"])
    assert result.stderr.count("Warning") == 1
    assert sorted(os.listdir()) == ["in", "m.narrows", "out.csv", "out.parquet"]  # noqa: PTH208


def regions():
    """Two products for a year, and from the second half a second region with them."""
    index = pd.MultiIndex.from_product(
        [["N", "S"], ["tea", "jam"], pd.date_range("2023", periods=360)]
    )
    table = index.to_frame(index=False, name=["part", "what", "date"])
    table["sales"] = np.random.default_rng(0).normal(50, 5, len(table))
    return table[(table["part"] == "N") | (table["date"].dt.month > 6)].sort_values("date")


def with_ids(table, kind, convert):
    ids = pa.array(map(convert, table.pop("part") + table.pop("what")), kind)
    return pa.table(table.reset_index(drop=True)).append_column("id", ids)


def by_month(table):
    months = pd.Period("1990-01") + table.pop("date").dt.day_of_year
    return table.assign(year=[m.year for m in months], month=[m.month for m in months])


ALIKE = {
    "a new region": (lambda table: table, ""),
    "a comma in a name": (lambda t: t.rename(columns={"sales": "Sales, EUR"}), ""),
    "year and month": (by_month, ""),
    "days that a later file settles": (
        lambda t: t.assign(date=t["date"].dt.strftime("%d/%m/%Y")).sort_values("date"),
        "",
    ),
    "string views": (lambda table: with_ids(table, pa.string_view(), str), ""),
    "uuids": (lambda table: with_ids(table, pa.uuid(), lambda s: s.encode() * 4), ""),
    "one series": (lambda t: t[t["part"] + t["what"] == "Ntea"][["date", "sales"]], ""),
    "events": (
        lambda t: t.sample(900, replace=True, random_state=0).sort_values("what"),
        "--agg sum --id-col part --id-col what",
    ),
}


@pytest.mark.parametrize("kind", ALIKE)
def test_batches_are_read_as_memory_is(command, folder, monkeypatch, assert_same, kind):
    monkeypatch.setattr(batches, "BATCH_VALUES", 150)
    convert, flags = ALIKE[kind]
    table = convert(regions())
    table = table if isinstance(table, pa.Table) else pa.table(table.reset_index(drop=True))
    for start in range(0, len(table), 100):
        pq.write_table(table[start : start + 100], folder / f"{start:04d}.parq")
    for name, how in (("memory", ""), ("batches", "--stream")):
        command(f"map in --model m.narrows {flags} {how} -o {name}.parquet")
    memory = pd.read_parquet("memory.parquet")
    assert len(memory) == (1 if kind == "one series" else 4)
    assert_same(pd.read_parquet("batches.parquet"), memory)


def test_summed_events_end_together_in_every_partition(forecaster, assert_same):
    events = regions().sample(300, replace=True, random_state=0)
    events = events.rename(columns={"date": "ds", "sales": "y"})
    events = events.assign(unique_id=events.pop("part") + events.pop("what"))
    model = copy.copy(forecaster).set_params(agg="sum", freq="D")
    expected = model.predict(2, df=events)
    assert expected["ds"].nunique() == 2
    assert_same(predict(model, dd.from_pandas(events, npartitions=9), 2).compute(), expected)


def test_a_full_disk_at_the_start_does_not_block_the_retry(command, folder, usable, monkeypatch):
    def full(*args):
        raise OSError(28, "No space left on device")

    write_parts(usable, folder)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", full)
        command("map in --model m.narrows --stream -o in/out.parquet", status=1)
    for _ in range(2):  # The second run finds the first one's result among its input.
        command("map in --model m.narrows --stream -o in/out.parquet")
        assert len(pd.read_parquet("in/out.parquet")) == 60


def test_large_input_streams_unasked_where_it_can(command, folder, usable, monkeypatch):
    monkeypatch.setattr("narrows.cli.pipeline._streaming.STREAM_ABOVE", 100)
    write_parts(usable, folder)
    usable.pivot(index="ds", columns="unique_id", values="y").to_parquet("wide.parquet")
    assert "Found 60 series" in command("map in --model m.narrows -o a.parquet").stderr
    assert "Read 60 series" in command("map wide.parquet --model m.narrows -o a.parquet").stderr


def test_streamed_forecasts(command, folder, usable, forecaster, assert_same):
    write_parts(usable, folder)
    forecaster.save("f.narrows")
    command("forecast in --model f.narrows --horizon 4 --level 80 --stream -o out.parquet")
    assert_same(pd.read_parquet("out.parquet"), forecaster.predict(4, level=[80], point="both"))


@pytest.mark.parametrize("how", ["", "--stream"])
def test_the_command_marks_fallback_forecasts(command, folder, curves, forecaster, how):
    blank = curves["unique_id"] == "060"
    write_parts(curves.assign(y=curves["y"].mask(blank)), folder)
    forecaster.save("f.narrows")
    said = command(f"forecast in --model f.narrows --horizon 4 -o out.parquet {how}").stderr
    table = pd.read_parquet("out.parquet")
    assert list(table[table["status"] == "empty"]["unique_id"]) == ["060"] * 4
    assert said.count("Warning") == 1


def test_the_sample_is_seeded_whole_and_drawn_from_everywhere(folder, curves, monkeypatch):
    monkeypatch.setattr(streaming, "SAMPLE_VALUES", 3_000)
    write_parts(curves.sort_values("ds"), folder)
    with open_workers(None) as workers:
        partitions = batches.divide(sorted(folder.iterdir()))
        stream = streaming.ParquetStream(
            partitions, batches.BatchReader.of(partitions, ReadOptions()), workers
        )
        first, again, other = (stream.sample(seed).frame["unique_id"] for seed in (0, 0, 1))
    assert first.equals(again)
    assert set(first) != set(other)
    assert 2_800 < len(first) <= 3_000
    assert first.isin(curves["unique_id"]).sum() == curves["unique_id"].isin(first).sum()
    assert first.astype(int).max() - first.astype(int).min() > 45


def test_an_interrupted_run_resumes_but_never_mixes(
    command, folder, curves, monkeypatch, assert_same
):
    write_parts(curves, folder, 8)
    done, run = [], Job.run

    def counted(job, long, most=4):
        if len(done) >= most:
            raise OSError("The disk is full.")
        done.append(set(long.frame["unique_id"]))
        return run(job, long)

    line = "map in --stream --save fitted.narrows -o out.parquet"
    monkeypatch.setattr(Job, "run", counted)
    command(line, status=1)
    assert not Path("out.parquet").exists()
    assert "another model" in command(f"{line} --seed 1", status=1).stderr
    assert "another input" in command(line.replace("in", "in/0.parquet", 1), status=1).stderr
    monkeypatch.setattr(Job, "run", lambda job, long: counted(job, long, most=99))
    monkeypatch.setattr(narrows.SeriesMap, "fit", lambda *a: pytest.fail("fitted again"))
    command(line)
    assert sum(map(len, done)) == 61
    with pytest.warns(NarrowsWarning):
        assert_same(pd.read_parquet("out.parquet"), narrows.load("fitted.narrows").locate(curves))


@pytest.mark.parametrize("indexed", [False, True])
def test_dask_frames_are_lazy_and_gather_their_series(series_map, usable, assert_same, indexed):
    frame = dd.from_pandas(usable.sample(frac=1, random_state=0, ignore_index=True), npartitions=40)
    lazy = locate(series_map, frame.set_index("unique_id", npartitions=3) if indexed else frame)
    assert isinstance(lazy, dd.DataFrame)
    table = lazy.compute()
    assert_same(table, series_map.locate(usable))
    assert [t.kind for t in lazy.dtypes] == [t.kind for t in table.dtypes]


DASK_FRAMES = {
    "dates as text": lambda table: table.astype({"ds": str}),
    "zoned": lambda table: table.assign(ds=table["ds"].dt.tz_localize("Asia/Tokyo")),
    "integer ids, times as index": lambda table: table.astype({"unique_id": int}).set_index("ds"),
    "unnamed index": lambda table: table.set_index("ds").rename_axis(None),
    "categories": lambda table: table.astype({"unique_id": "category"}),
}


@pytest.mark.parametrize("kind", DASK_FRAMES)
@pytest.mark.slow
def test_dask_results_have_the_types_they_declare(
    series_map, forecaster, usable, tmp_path, assert_same, kind
):
    few = usable[usable["unique_id"] < "003"].drop(columns="label")
    table = DASK_FRAMES[kind](few.assign(ds=pd.to_datetime(few["ds"], unit="D")))
    frame = dd.from_pandas(table, npartitions=8)  # After the shuffle most of these are empty.
    for lazy, expected, column in (
        (locate(series_map, frame), series_map.locate(table), "novelty"),
        (predict(forecaster, frame, 2, [80]), forecaster.predict(2, df=table, level=[80]), "RIB"),
    ):
        for partition in dask.compute(*lazy.to_delayed()):
            assert list(map(str, partition.dtypes)) == list(map(str, lazy.dtypes))
        assert lazy.nlargest(1, column).compute()[column].item() == pytest.approx(
            expected[column].max(), rel=1e-3
        )
        lazy.to_parquet(tmp_path / column, write_index=False)
        assert_same(pd.read_parquet(tmp_path / column), expected)


def test_dask_forecasts_take_their_covariates_by_id(usable, assert_same):
    usable = usable.assign(price=np.sin(np.arange(len(usable))))
    ahead = usable.groupby("unique_id").tail(4).drop(columns="y")
    past = usable.drop(ahead.index)
    model = narrows.Forecaster(future_cols="price", max_steps=50, random_state=0).fit(past, h=4)
    expected, frame = model.predict(4, X_df=ahead, level=[80]), dd.from_pandas(past, npartitions=3)
    for X_df in (ahead, dd.from_pandas(ahead, npartitions=2)):
        lazy = predict(model, frame, 4, level=[80], X_df=X_df)
        assert list(lazy.columns) == list(expected)
        assert_same(lazy.compute(), expected)


def test_joint_models_are_refused(command, folder, usable):
    write_parts(usable, folder)
    refusal = command("forecast in --horizon 2 --joint --scheduler local -o a.parquet", status=1)
    assert "all series at once" in refusal.stderr
    with pytest.raises(InputError, match="all series at once"):
        predict(narrows.Forecaster(joint=True), dd.from_pandas(usable, npartitions=2), 2)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_places_every_series_once(
    command, folder, curves, expected, assert_same
):
    marker = Path("died").resolve()

    class DiesOnce(WorkerPlugin):
        def transition(self, key, start, finish, **kwargs):
            if finish == "executing" and any(marker.parent.glob(".*.parts/*.done")):
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    write_parts(curves, folder, 8)
    with local_cluster(2) as cluster:
        with Client(cluster) as client:
            client.register_plugin(DiesOnce())
        command(f"map in --model m.narrows --scheduler {cluster.scheduler_address} -o out.parquet")
    assert marker.exists()
    assert_same(pd.read_parquet("out.parquet"), expected)
