"""A command's table is the same in memory and in batches."""

import numpy as np
import pandas as pd
import pytest

from narrows.distributed import batches

DAYS = pd.date_range("2024-01-01", periods=60)


@pytest.mark.parametrize("part", ["store", "status"])
@pytest.mark.parametrize("has_empty_series", [False, True])
def test_a_forecast_has_one_table(command, monkeypatch, part, has_empty_series):
    monkeypatch.setattr(batches, "BATCH_VALUES", 100)
    keys = pd.MultiIndex.from_product([["open", "new"], ["a", "b"], DAYS])
    sales = keys.to_frame(index=False, name=[part, "item", "date"])
    sales["sales"] = np.random.default_rng(0).normal(100, 5, len(sales))
    if has_empty_series:
        sales.loc[: len(DAYS) - 1, "sales"] = np.nan
    sales.to_parquet("sales.parquet", row_group_size=90)
    line = f"forecast sales.parquet --id-col {part} --id-col item --horizon 3 --no-train"
    command(f"{line} -o memory.parquet")
    command(f"{line} -o batches.parquet --stream")
    in_memory, in_batches = (
        pd.read_parquet(f"{name}.parquet").sort_values(["unique_id", "ds"], ignore_index=True)
        for name in ("memory", "batches")
    )
    pd.testing.assert_frame_equal(in_batches, in_memory, check_dtype=False, rtol=1e-5)
    if has_empty_series:
        assert in_memory.groupby("status")["unique_id"].nunique().to_dict() == {"empty": 1, "ok": 3}
    else:
        assert set(in_memory[part]) == {"open", "new"}
        assert in_memory.columns[-1] == "RIB-mean"
