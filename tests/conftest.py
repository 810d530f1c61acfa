import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

os.environ.setdefault("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets. Tests that need it skip without it, except in CI."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("NARROWS_DATA", default)).resolve()
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no data in {folder}")
    return folder
