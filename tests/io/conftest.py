import pandas as pd
import pytest

from narrows import read


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file in a temporary folder."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read_text(write):
    """Read text as if it were a file."""
    return lambda content, name="data.csv", **options: read(write(content, name), **options)


@pytest.fixture
def series():
    """Return each id's values, with None for a missing one."""

    def series(frame, column="y"):
        values = frame[column].astype(object).where(frame[column].notna(), None)
        return values.groupby(frame["unique_id"], sort=False, observed=True).agg(list).to_dict()

    return series


@pytest.fixture(scope="session")
def assert_same():
    """Compare frames exactly, whichever way this version of pandas stores their text."""

    def assert_same(left, right):
        pd.testing.assert_frame_equal(left, right, check_dtype=False, check_exact=True)

    return assert_same
