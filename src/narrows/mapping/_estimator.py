"""The map as a scikit-learn transformer."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from narrows import persistence
from narrows.data import InputError, Schema, Step
from narrows.estimator import check_fitted
from narrows.mapping._transformer import Transformer, aligned, as_panel, output_index, wide_columns
from narrows.mapping.decoding import BURN_IN
from narrows.mapping.fitted import FittedMap, pack, plain_readouts, unpack
from narrows.mapping.fitting import fit_map
from narrows.mapping.options import PAPER, MapOptions
from narrows.mapping.points import Placement, PointIndex, Points
from narrows.options import SEED, check, whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from narrows.mapping.explore import Labelling
    from narrows.view import ClusterView, MapView, Page

#: The most simulated values, or rows of neighbours, that one call gives.
MAX_CELLS = 200_000_000
# The options that say how data is read.
_INPUT_OPTIONS = (
    *("id_col", "time_col", "target_col", "freq", "step", "resample", "agg", "timezone"),
    *("fold", "error_col", "band_col", "period_col", "magnitudes", "n_jobs"),
)

Seed = int | np.random.RandomState | np.random.Generator | None


class SeriesMap(Transformer):
    """Map time series so that those which behave alike lie together.

    A fixed reservoir turns each series into readouts that predict it. An autoencoder squeezes
    those into a few coordinates, and is judged by how well the decoded readout still predicts.

    Parameters
    ----------
    n_components
        Coordinates on the map.
    n_clusters
        How many clusters to form; None finds the count.
    timing
        "auto" also compares dated series on their daily, weekly or yearly profile, and aligned ones
        on their shape, where the data show such a thing. "aligned" always compares shapes, and
        "ignore" only dynamics.
    window, stride
        Map windows of this many steps, `stride` apart (half a window unless given).
    scale
        "ignore" each series' level and scale, or "compare" them too. The paper reads "raw" values.
    reservoir, n_units, coupling, input_scale, bias, washout
        A "cycle" or "random" reservoir, and its weights: a and b of the paper, cross-validated
        where None, and the largest bias. The first `washout` states are left out.
    horizons, ridge, shrinkage
        The readouts predict this far ahead. They are pulled toward zero by `ridge` (λ), and toward
        the pooled readout by `shrinkage`.
    n_lags
        The decoded readout also sees up to this many past values, which sharpens its spectrum.
    readouts, views, resonators, patterns
        The features: readouts of the values, and of their "changes" or "ranks"; a bank of
        resonators; and counts of ordinal patterns.
    metric
        Compare series by "balanced" blocks of features, or by "whitened" or "raw" readouts.
    hidden, objective, neighbor_weight, jitter, n_steps
        The autoencoder's hidden layers. Its loss: equation 6 ("coupled"), the "log" of that, or
        equation 5 ("l2"), plus this much of t-SNE's; if "detached", the first shapes only the
        decoder. The noise on its inputs, and its updates.
    max_train
        Train on at most this many series. The rest are placed, and count as fitted.
    id_col, time_col, target_col, freq, step, resample, agg, timezone, fold
        How to read the data. Several target columns are channels.
    error_col, band_col, period_col, magnitudes
        With `fold`: the columns of errors and bands, if their names do not say; a column of known
        periods in days; and whether the values are magnitudes or fluxes, if neither their name nor
        their size says.
    n_jobs
        Threads; None is every core. The result does not depend on it.
    random_state
        A seed, a NumPy `RandomState` or `Generator`, or None.

    Examples
    --------
    >>> from narrows.datasets import narma
    >>> SeriesMap(random_state=0).fit_transform(narma()).shape
    (600, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_clusters: int | None = None,
        timing: str = "auto",
        window: int | None = None,
        stride: int | None = None,
        scale: str = "ignore",
        reservoir: str = "cycle",
        n_units: int = 16,
        coupling: float | None = 0.8,
        input_scale: float | None = 0.5,
        bias: float = 0.5,
        washout: int = 0,
        n_lags: int = 64,
        horizons: Sequence[int] = (1, 2, 4, 8, 16),
        ridge: float = 0.01,
        shrinkage: float = 0.3,
        views: Sequence[str] = ("changes",),
        readouts: bool = True,
        resonators: bool = True,
        patterns: bool = True,
        metric: str = "balanced",
        hidden: Sequence[int] = (64, 64, 64, 64),
        objective: str = "log",
        neighbor_weight: float = 3.0,
        jitter: float = 1.0,
        n_steps: int = 1_000,
        max_train: int = 2_000,
        id_col: str = "unique_id",
        time_col: str = "ds",
        target_col: str | Sequence[str] = "y",
        freq: str | float | None = None,
        step: str | float | None = None,
        resample: str | float | None = None,
        agg: str | None = None,
        timezone: str | None = None,
        fold: bool = False,
        error_col: str | None = None,
        band_col: str | None = None,
        period_col: str | None = None,
        magnitudes: bool | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The method of Gianniotis et al. (2015), with any `options` changed."""
        return cls(**{**PAPER, **options})

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a map of the series in `X`. `y` is ignored.

        `X` is a long frame, a list of series, or an array or frame with a row for each series.
        """
        options = MapOptions.of(self.get_params())
        schema = self._stated_schema()
        fitted = fit_map(as_panel(X, schema), options)
        self.map_ = replace(fitted, columns=wide_columns(X, schema))
        return self

    def transform(self, X: Any) -> NDArray:
        """Coordinates (series, n_components), in order of first appearance; NaN if unusable."""
        points = self._points(X)
        z = self._fitted.place(points, self._jobs, encodings=False, judged=False).z
        return self._coordinates(z, X, points.source.ids[points.series])

    def fit_transform(self, X: Any, y: Any = None) -> NDArray:
        """`fit` and then `transform`, in one pass over the data."""
        self.fit(X)
        return self._coordinates(self.embedding_.copy(), X, self.ids_)

    def locate(self, X: Any) -> Any:
        """A frame of id, coordinates, novelty, status, cluster, severity and reason.

        Novelty is the percentage of healthy series that lie closer to the fitted ones than this
        one does, in the full representation. Severity also weighs amplitude and level, and has no
        upper bound. About 1% of healthy series pass 1, and for those that do, `reason` says what
        differs. Windows also have start and end, and folded light curves their period, its
        significance, and their amplitude.
        """
        return self._fitted.place(self._points(X), self._jobs, encodings=False, judged=True).frame()

    def set_labels(self, labels: Any) -> Self:
        """Keep labels for some fitted series, for `classify`, `suggest` and the model's file.

        `labels` is a mapping or Series by id, or a table of ids and labels. They replace any that
        were set before, and None removes those.
        """
        self.map_ = self._fitted.with_labels(labels, self.input_schema().id_col)
        return self

    def classify(self, X: Any, labels: Any = None) -> Any:
        """A frame of id, label and confidence. A series that is like no class gets neither.

        `labels` are those of `set_labels` unless given: as there, or as the name of a column of `X`
        with blanks. Their ids may be those of `X` or of fitted series. `confidence` is the chance
        that the label is right, if the series belongs to one of the classes.
        """
        points = self._points(X)
        placed = self._fitted.place(points, self._jobs, encodings=True, judged=True)
        columns = self._fitted.spreader(placed, labels).columns(placed)
        return points.source.frame(points.series, points.bounds() | columns)

    def suggest(self, n: int = 10) -> pd.Index:
        """The ids of the `n` fitted series that are most worth labelling next, best first.

        They are typical series at first, and after `set_labels` those whose label is in doubt.
        """
        return self._fitted.suggest(n)

    def encode(self, X: Any) -> NDArray:
        """The full representation, (series, features), in which `neighbors` measures distance."""
        points = self._points(X)
        if self._fitted.format1 and self._fitted.model.scaler is None:
            return plain_readouts(self._fitted.model.extractor, points, self._jobs)
        return self._fitted.place(points, self._jobs, encodings=True, judged=False).encodings

    def neighbors(self, X: Any, k: int = 10, among: Any = None) -> Any:
        """A frame of each series' `k` nearest in the full representation, by rank.

        They are sought among the fitted series, or in the data `among`. A series is not its own
        neighbour, and windows that overlap are not each other's.
        """
        check("k", k, whole(1, MAX_CELLS))
        if among is None:
            index = self._fitted.stored
        else:
            others = self._fitted.place(
                self._points(among), self._jobs, encodings=True, judged=False
            )
            index = PointIndex.of_placed(others)
        points = self._points(X)
        _limit(len(points) * min(k, len(index.ids)), "neighbours", "series or a smaller k")
        placed = self._fitted.place(points, self._jobs, encodings=True, judged=False)
        return index.neighbors(placed, k, self._jobs)

    def inverse_transform(
        self, z: ArrayLike, length: int = 1_000, random_state: Seed = None
    ) -> NDArray:
        """Simulate a series from the model decoded at each place in `z`.

        The result is (places, length), or (places, channels, length). Like the series that the
        reservoir reads, it is standardised unless ``scale="raw"``.
        """
        check("length", length, whole(1, MAX_CELLS))
        check("random_state", random_state, SEED)
        places = self._places(z)
        model = self._fitted.model
        channels = model.extractor.n_channels
        steps = BURN_IN + max(length, BURN_IN)
        _limit(len(places) * channels * steps, "values", "places or steps")
        rng = np.random.default_rng(random_state)
        series = model.decoder.simulate(model.extractor, places, length, rng)
        return series[:, 0] if channels == 1 else series

    def magnification(self, z: ArrayLike) -> NDArray:
        """How much model space, measured as in equation 6, a unit of map holds at each place.

        Where it is high, a short step on the map is a large change in behaviour.
        """
        model = self._fitted.model
        return model.decoder.magnification(model.extractor, self._places(z))

    def plot(
        self,
        data: Any = None,
        *,
        color: Any = None,
        ax: "Axes | None" = None,
        examples: int | None = None,
    ) -> "Axes":
        """Draw the fitted points, or else the series in `data`, with examples drawn in place.

        `color` is a column of `data`, "cluster", "novelty", "severity", an array in order, or a
        mapping by id.
        `examples` is the most series to draw; by default 12, or 4 in narrow axes.
        """
        placed = None if data is None else place(self, data)
        return build_view(self, placed, color).plot(ax, examples)

    def plot_clusters(self) -> "Figure":
        """Draw each cluster's typical profile and spread, its size and share of the volume."""
        import matplotlib.pyplot as plt

        view = build_cluster_view(self)
        figure = plt.figure(layout="constrained")
        view.draw(figure)
        return figure

    def explore(
        self, data: Any, *, color: Any = None, forecaster: Any = None, horizon: int | None = None
    ) -> "Page":
        """An interactive page of `data`, which `save` writes and a notebook shows.

        Given a fitted `forecaster`, pinned series show their forecast.
        """
        return build_view(self, place(self, data), color, forecaster, horizon).page()

    def input_schema(self) -> Schema:
        """How this map reads data: as its options say, and as its fit settled."""
        stated = self._stated_schema()
        if "map_" not in vars(self):
            return stated
        return replace(
            stated, magnitudes_=self.magnitudes_, format1_=self.format1_, rates_=self.rates_
        )

    def _stated_schema(self) -> Schema:
        return Schema(**{name: getattr(self, name) for name in _INPUT_OPTIONS}, rates_="match")

    def save(self, path: str | PathLike[str], with_data: bool = True) -> None:
        """Write a model file. It holds the fitted series' ids and encodings if `with_data`.

        Without them the model places and decodes as before, but has no novelty, severity,
        clusters or labels.
        """
        fitted = self._fitted if with_data else self._fitted.without_data()
        # The options for reading data take effect at once, and the others at the next fit.
        changed = {name: getattr(self, name) for name in _INPUT_OPTIONS}
        persistence.write(path, "SeriesMap", *pack(fitted, vars(fitted.options) | changed))

    @classmethod
    def _restore(cls, stored: persistence.Stored) -> Self:
        params = stored.meta["options"]
        self = cls(**params | {k: tuple(params[k]) for k in ("horizons", "views", "hidden")})
        self.map_ = unpack(stored, MapOptions.of(self.get_params()))
        return self

    @property
    def embedding_(self) -> NDArray:
        """The coordinates of the fitted series or windows."""
        return self._fitted.stored.z

    @property
    def ids_(self) -> pd.Index:
        """The id of each row of `embedding_`."""
        return self._fitted.stored.ids

    @property
    def novelty_(self) -> NDArray:
        """The novelty of each row of `embedding_`."""
        return self._fitted.own_novelty

    @property
    def labels_(self) -> NDArray:
        """The cluster of each row of `embedding_`, from 0 for the largest; -1 if not placed."""
        return self._fitted.clusters.labels

    @property
    def clusters_(self) -> pd.DataFrame:
        """A row for each cluster: size, typical members, share of the volume, and description."""
        return self._fitted.cluster_table()

    @property
    def quality_(self) -> float:
        """Trustworthiness: 1 if neighbours on the map are true neighbours, 0.5 by chance."""
        return self._fitted.quality

    @property
    def timing_(self) -> tuple[str, ...]:
        """What counts beside dynamics: "shape", profiles by "day", "week" or "year", or nothing."""
        return self._fitted.model.extractor.timing

    @property
    def step_(self) -> Step:
        """The time step of the fitted data."""
        return self.map_.step

    @property
    def magnitudes_(self) -> bool | None:
        """Whether the fitted light curves were taken for magnitudes; None without `fold`."""
        return self.map_.model.traits.magnitudes

    @property
    def rates_(self) -> str:
        """How recordings at other sample rates are read, as `narrows.data.Schema` takes it."""
        return self.map_.rates

    @property
    def format1_(self) -> bool:
        """Whether the map comes from a format 1 file, and so folds as that release did."""
        return self.map_.format1

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        count = self._fitted.options.n_components
        return np.array([f"z{i + 1}" for i in range(count)], dtype=object)

    @property
    def _fitted(self) -> FittedMap:
        check_fitted(self)
        return self.map_

    @property
    def _jobs(self) -> int | None:
        return vars(self)["n_jobs"]

    def _points(self, data: Any) -> Points:
        schema = self.input_schema()
        data = aligned(data, schema, self._fitted.columns)
        return self._fitted.points(as_panel(data, schema, like=self.step_))

    def _coordinates(self, z: NDArray, data: Any, ids: pd.Index) -> Any:
        index = output_index(data, self.input_schema(), ids)
        return self._output(z, self.get_feature_names_out(), index)

    def _places(self, z: ArrayLike) -> NDArray:
        places = np.atleast_2d(z)
        count = self._fitted.options.n_components
        if places.dtype.kind not in "iuf" or places.shape[1:] != (count,):
            raise InputError(
                f"z must be numbers shaped (places, {count}), not {places.dtype} {places.shape}."
            )
        if not np.isfinite(places).all():
            raise InputError("z has places that are not finite. Leave out the unusable series.")
        return places.astype(np.float64)


def place(
    model: SeriesMap, data: Any, just_fitted: bool = False, encodings: bool = True
) -> Placement:
    """All that a map says of `data`, from one pass over it, or none if it was `just_fitted`.

    The command gets both its table and its pictures from this.
    """
    fitted = model._fitted
    points = model._points(data)
    if just_fitted:
        return fitted.recall(points)
    return fitted.place(points, model._jobs, encodings=encodings, judged=True)


def fitted_map(model: SeriesMap) -> FittedMap:
    """For the command and for Dask, which label series that they have placed themselves."""
    return model._fitted


def build_view(
    model: SeriesMap,
    placed: Placement | None,
    color: Any = None,
    forecaster: Any = None,
    horizon: int | None = None,
    title: str = "",
    labelling: "Labelling | None" = None,
) -> "MapView":
    """What a figure or page draws: the placed series, then any other fitted ones.

    `labelling` takes the place of any labels that the model keeps.
    """
    from narrows.mapping.explore import map_view

    fitted = model._fitted
    return map_view(fitted, placed, color, forecaster, horizon, title, model._jobs, labelling)


def build_cluster_view(model: SeriesMap, placed: Placement | None = None) -> "ClusterView":
    """The figure of the fitted clusters, or of the `placed` series by their clusters."""
    from narrows.mapping.explore import cluster_view

    return cluster_view(model._fitted, placed, model._jobs)


def _limit(count: int, what: str, fewer: str) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"That is {count:,} {what}, and the limit is {MAX_CELLS:,}. Ask for fewer {fewer}."
        )
