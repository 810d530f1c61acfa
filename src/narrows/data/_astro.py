"""Light curves as astronomers hold them: nested frames, Astropy tables, and uneven times."""

import sys
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from narrows.data._errors import InputError
from narrows.data._ragged import Ints, offsets_of
from narrows.data._schema import Schema
from narrows.data.progress import track

Floats = NDArray[np.float64]

TRAITS = ["fold_period", "fold_power", "fold_amplitude", "fold_asymmetry"]
_FEWEST, _BINS, _REPEATS = 16, 64, 4
_HIGHEST_PER_DAY, _PER_PEAK, _MOST_FREQUENCIES = 24, 4, 2**20


def as_long(data: Any, schema: Schema | None = None) -> Any:
    """Return nested frames and light-curve objects as a long frame, and anything else unchanged.

    The frame's columns are named as ``schema`` names them.
    """
    schema = schema or Schema()
    curves = list(data) if _is_listed(data) else [data]
    if curves and all(map(_is_astropy_table, curves)):
        from narrows.data.files._read import from_tables

        return _named(from_tables(curves, **_options(schema)), schema)
    if (table := _nested_table(data, schema)) is None:
        return data
    from narrows.data.files import from_arrow

    long = _named(from_arrow(table, **_options(schema)), schema)
    return sys.modules["polars"].from_pandas(long) if _is_a(data, "polars", "DataFrame") else long


def _is_a(data: Any, module: str, name: str) -> bool:
    """Whether data is of a library's class, without importing the library to find out."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _is_astropy_table(data: Any) -> bool:
    return _is_a(data, "astropy.table", "Table")


def _is_listed(data: Any) -> bool:
    return isinstance(data, list | tuple) or _is_a(data, "lightkurve", "LightCurveCollection")


def _nested_table(data: Any, schema: Schema) -> pa.Table | None:
    """The data as an Arrow table, if its values lie in list or nested columns."""
    if isinstance(data, pd.DataFrame):
        cells = data.iloc[:100].items()
        nested = [name for name, column in cells if _holds_lists(column)]
        names = list(data.columns)
    elif _is_a(data, "polars", "DataFrame"):
        nested = [name for name, kind in data.schema.items() if kind.is_nested()]
        names = data.columns
    elif isinstance(data, pa.Table):
        nested = [field.name for field in data.schema if pa.types.is_nested(field.type)]
        names = data.column_names
    else:
        return None
    if not nested or all(name in names and name not in nested for name in schema.targets):
        return None
    if not isinstance(data, pd.DataFrame):
        return pa.table(data) if isinstance(data, pa.Table) else data.to_arrow()
    try:
        return pa.Table.from_pandas(pd.DataFrame(data), preserve_index=True)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"The frame's lists cannot be read: {error}") from None


def _holds_lists(column: pd.Series) -> bool:
    if column.dtype.kind not in "OV" or isinstance(column.dtype, pd.StringDtype):
        return False
    return any(map(pd.api.types.is_list_like, column.dropna().iloc[:1]))


def _options(schema: Schema) -> dict[str, Any]:
    """The options of `read` for the columns that the user has named."""
    roles = ("id_col", "time_col", "target_col")
    named = {r: getattr(schema, r) for r in roles if getattr(schema, r) != getattr(Schema, r)}
    return named | {"keep": schema.covariates + schema.statics}


def _named(long: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    found = ["unique_id", "ds", *long.attrs["narrows"]["channels"]]
    names = dict(zip(found, [schema.id_col, schema.time_col, *schema.targets], strict=True))
    return long.drop(columns=list(set(names.values()) - set(found)), errors="ignore").rename(
        columns=names
    )


def fold(times: Floats, values: Floats, offsets: Ints) -> tuple[Floats, Ints, pd.DataFrame]:
    """Fold each series on its Lomb–Scargle period, as the first channel shows it.

    Parameters
    ----------
    times : (rows,)
        In days, rising within each series.
    values : (rows, channels)

    Returns
    -------
    values, offsets
        The median value by phase over two periods, so that a binary's two eclipses stay apart,
        starting at its maximum and repeated. A series too short to fold keeps its few values.
    traits
        What the folded shape no longer shows, a row per series, with the columns `TRAITS`.
    """
    curves, traits = [], np.full((len(offsets) - 1, len(TRAITS)), np.nan)
    for series in track(range(len(traits)), "Folding"):
        rows = slice(*offsets[series : series + 2])
        seen = ~np.isnan(values[rows, 0])
        t, y = times[rows][seen], values[rows][seen]
        if len(np.unique(t)) < _FEWEST:
            curves.append(y[: _FEWEST - 1] if len(y) else values[rows][:1])
        elif np.ptp(y[:, 0]) == 0:
            curves.append(y[:, :1] * np.ones_like(y))
        else:
            period, power = _period(t - t[0], y[:, 0])
            curves.append(np.tile(_profile((t - t[0]) / (2 * period) % 1, y), (_REPEATS, 1)))
            traits[series] = period, power, *_extent(y[:, 0])
    lengths = np.array([len(curve) for curve in curves])
    return np.concatenate(curves), offsets_of(lengths), pd.DataFrame(traits, columns=TRAITS)


def trait_coordinates(traits: pd.DataFrame) -> Floats:
    """The columns `TRAITS` on fixed scales, on which shapes lie about 1 apart."""
    period, power, amplitude, asymmetry = traits[TRAITS].to_numpy(np.float64).T
    centred = [np.log(period / 10), power - 0.5, np.log(amplitude / 0.05), asymmetry]
    return np.column_stack(centred) * [1.4, 3.4, 1.2, 5.0]


def _period(t: Floats, y: Floats) -> tuple[float, float]:
    """The period of the highest peak, and the share of the variance that its sinusoid explains."""
    try:
        import nifty_ls
    except ImportError:
        raise InputError("fold=True needs nifty-ls, from the [astro] extra.") from None
    low, high = np.quantile(y, [0.005, 0.995])
    y = np.clip(y, low, high) if low < high else y
    y = (y - y.mean()) / np.ptp(y)
    interval = np.median(np.diff(np.unique(t)))
    # Even times cannot tell a frequency from its mirror image; uneven ones reach far higher.
    even = np.abs(np.exp(2j * np.pi * np.diff(t) / interval).mean()) > 0.995
    highest = 0.5 / interval if even else max(0.5 / interval, _HIGHEST_PER_DAY)
    spacing = 1 / (_PER_PEAK * t[-1])
    count = int(np.clip(highest / spacing - _PER_PEAK, 2, _MOST_FREQUENCIES))
    grid = spacing * np.arange(_PER_PEAK, _PER_PEAK + count)

    def power_at(frequencies: Floats) -> Floats:
        bounds = {"fmin": frequencies[0], "fmax": frequencies[-1], "Nf": len(frequencies)}
        with np.errstate(all="ignore"):
            found = nifty_ls.lombscargle(t, y, **bounds, nthreads=1, finufft_kwargs={"eps": 1e-4})
        return np.where(found.power < 1.01, found.power, 0)  # More is a degenerate fit.

    # Nightly visits echo every slow change at whole cycles per day, about as strongly.
    echo = (np.abs(grid - grid.round()) < 0.05) & (grid > 0.5) & ~even
    peak = grid[np.argmax(power_at(grid) * np.where(echo, 0.8, 1))]
    fine = peak + spacing * np.linspace(-1, 1, 41)
    power = power_at(fine)
    return 1 / fine[power.argmax()], min(power.max(), 1.0)


def _profile(phases: Floats, y: Floats) -> Floats:
    """The median of each channel in even bins of phase, with straight lines across empty ones."""
    medians = pd.DataFrame(y).groupby((phases * _BINS).astype(np.int64)).median()
    profile = np.full((_BINS, y.shape[1]), np.nan)
    for channel, column in medians.items():
        if len(known := column.dropna()):
            profile[:, channel] = np.interp(range(_BINS), known.index, known, period=_BINS)
    return np.roll(profile, -profile[:, 0].argmax(), axis=0)


def _extent(y: Floats) -> tuple[float, float]:
    """The central range as a share of the level, and how far the median lies from its middle."""
    low, middle, high = np.quantile(y, [0.05, 0.5, 0.95])
    low, high = (low, high) if low < high else (y.min(), y.max())
    return (high - low) / (high - low + abs(middle)), (middle - low) / (high - low) - 0.5
