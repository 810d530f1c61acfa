"""The map as a scikit-learn transformer."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from narrows import persistence
from narrows.data import InputError, Schema, Step, to_panel
from narrows.mapping._atlas import Atlas
from narrows.mapping._batch import OK
from narrows.mapping._mapper import Mapper
from narrows.mapping._options import PAPER, Options
from narrows.mapping._points import Placed, Points
from narrows.mapping._saving import pack_atlas, pack_model, unpack_atlas, unpack_model
from narrows.mapping._simulation import BURN_IN
from narrows.options import SEED, check, whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from narrows.view import Page

MAX_CELLS = 200_000_000


class SeriesMap(TransformerMixin, BaseEstimator):
    """Map time series so that those which behave alike lie together.

    A fixed reservoir turns each series into readouts that predict it. An autoencoder squeezes
    those into a few coordinates, and is judged by how well the decoded readout still predicts.

    Parameters
    ----------
    n_components
        Coordinates on the map.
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
    views, resonators
        Also read the series' "ranks" and "changes", and listen with a bank of resonators.
    metric
        Compare series by "balanced" blocks of features, or by "whitened" or "raw" readouts.
    hidden, objective, neighbor_weight, jitter, n_steps
        The autoencoder's hidden layers. Its loss: equation 6 ("coupled"), the "log" of that, or
        equation 5 ("l2"), plus this much of t-SNE's. The noise on its inputs, and its updates.
    max_train
        Train on at most this many series. The rest are placed, and count as fitted.
    id_col, time_col, target_col, freq, step, resample, fold
        How to read the data. Several target columns are channels.
    n_jobs
        Threads; None is every core. The result does not depend on it.
    random_state
        A seed, or None.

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
        views: Sequence[str] = ("ranks", "changes"),
        resonators: bool = True,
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
        fold: bool = False,
        n_jobs: int | None = None,
        random_state: int | None = None,
    ) -> None:
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The method of Gianniotis et al. (2015), with any `options` changed."""
        return cls(**{**PAPER, **options})

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a map of the series in `X`: a long frame, an array or a list. `y` is ignored."""
        options = Options.of(self.get_params())
        self.mapper_ = Mapper.fit(to_panel(X, Schema.of(options)), options)
        return self

    def transform(self, X: Any) -> NDArray:
        """Coordinates (series, n_components), in order of first appearance; NaN if unusable."""
        return self._fitted.place(self._points(X), self._jobs, codes=False, novelty=False).z

    def fit_transform(self, X: Any, y: Any = None) -> NDArray:
        """`fit` and then `transform`, in one pass over the data."""
        return self.fit(X).embedding_.copy()

    def locate(self, X: Any) -> Any:
        """A frame of id, coordinates, novelty and status; windows also have start and end.

        Novelty is the percentage of fitted series that lie closer to their neighbours than this
        one does, in the full representation. Above 99, it is unlike nearly all of them.
        """
        return self._fitted.place(self._points(X), self._jobs, codes=False, novelty=True).frame()

    def encode(self, X: Any) -> NDArray:
        """What enters the autoencoder, (series, features); for `paper`, the readouts."""
        if self._fitted.model.balance is None:
            return self._fitted.readouts(self._points(X), self._jobs)
        return self._fitted.place(self._points(X), self._jobs, codes=True, novelty=False).codes

    def neighbors(self, X: Any, k: int = 10, among: Any = None) -> Any:
        """A frame of each series' `k` nearest in the full representation, by rank.

        They are sought among the fitted series, or in the data `among`. A series is not its own
        neighbour, and windows that overlap are not each other's.
        """
        check("k", k, whole(1, MAX_CELLS))
        if among is None:
            atlas = self._atlas
        else:
            others = self._fitted.place(self._points(among), self._jobs, codes=True, novelty=False)
            atlas = Atlas.of(others.points, others.z, others.codes, others.points.usable)
        points = self._points(X)
        _limit(len(points) * min(k, len(atlas.ids)), "neighbours", "series or a smaller k")
        placed = self._fitted.place(points, self._jobs, codes=True, novelty=False)
        return atlas.neighbors(placed, k, self._jobs)

    def inverse_transform(
        self, z: ArrayLike, length: int = 1_000, random_state: int | None = None
    ) -> NDArray:
        """Simulate a series from the model decoded at each place in `z`.

        The result is (places, length), or (places, channels, length). Like the series that the
        reservoir reads, it is standardised unless ``scale="raw"``.
        """
        check("length", length, whole(1, MAX_CELLS))
        check("random_state", random_state, SEED)
        places, model = self._places(z), self._fitted.model
        channels = len(model.describer.units)
        _limit(
            len(places) * channels * (BURN_IN + max(length, BURN_IN)), "values", "places or steps"
        )
        series = model.simulate(places, length, np.random.default_rng(random_state))
        return series[:, 0] if channels == 1 else series

    def magnification(self, z: ArrayLike) -> NDArray:
        """How much model space, measured as in equation 6, a unit of map holds at each place.

        Where it is high, a short step on the map is a large change in behaviour.
        """
        return self._fitted.model.magnification(self._places(z))

    def plot(self, data: Any = None, *, color: Any = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the fitted points, or else the series in `data`, with examples drawn in place.

        `color` is a column of `data`, "novelty", an array in order, or a mapping by id.
        """
        from narrows.mapping._explore import survey

        return survey(self, None if data is None else self._place(data), color).plot(ax)

    def explore(
        self, data: Any, *, color: Any = None, forecaster: Any = None, horizon: int | None = None
    ) -> "Page":
        """An interactive page of `data`, which `save` writes and a notebook shows.

        Given a fitted `forecaster`, pinned series show their forecast.
        """
        from narrows.mapping._explore import survey

        return survey(self, self._place(data), color, forecaster, horizon).page()

    def save(self, path: str | PathLike[str], with_data: bool = True) -> None:
        """Write a model file. It holds the fitted series' ids and encodings if `with_data`.

        Without them the model places and decodes as before, but its novelty is NaN.
        """
        mapper = self._fitted
        arrays = pack_model(mapper.model)
        if with_data and mapper.atlas is not None:
            arrays |= pack_atlas(mapper.atlas)
        meta = {"params": vars(mapper.options), "step": self.step_.to_json()}
        persistence.write(path, "SeriesMap", meta | {"quality": mapper.quality}, arrays)

    @classmethod
    def _restore(cls, stored: persistence.Stored) -> Self:
        params = stored.meta["params"]
        self = cls(**params | {k: tuple(params[k]) for k in ("horizons", "views", "hidden")})
        options = Options.of(self.get_params())
        model = unpack_model(stored, options)
        atlas = unpack_atlas(stored, options, model.n_features) if "ids" in stored.arrays else None
        step = Step.from_json(stored.meta["step"])
        self.mapper_ = Mapper(model, atlas, step, float(stored.meta["quality"]))
        return self

    @property
    def embedding_(self) -> NDArray:
        """The coordinates of the fitted series or windows."""
        return self._atlas.z

    @property
    def ids_(self) -> pd.Index:
        """The id of each row of `embedding_`."""
        return self._atlas.ids

    @property
    def novelty_(self) -> NDArray:
        """The novelty of each row of `embedding_`."""
        return self._atlas.own_novelty

    @property
    def quality_(self) -> float:
        """Trustworthiness: 1 if neighbours on the map are true neighbours, 0.5 by chance."""
        return self._fitted.quality

    @property
    def step_(self) -> Step:
        """The time step of the fitted data."""
        return self._fitted.step

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        count = self._fitted.options.n_components
        return np.array([f"z{i + 1}" for i in range(count)], dtype=object)

    @property
    def _fitted(self) -> Mapper:
        check_is_fitted(self)
        return self.mapper_

    @property
    def _atlas(self) -> Atlas:
        if self._fitted.atlas is None:
            raise WithoutDataError(
                "This model was saved with with_data=False, so it holds no fitted series. Give "
                "the series to work on, as in neighbors(X, among=data) or plot(data)."
            )
        return self._fitted.atlas

    @property
    def _jobs(self) -> int | None:
        return vars(self)["n_jobs"]

    def _points(self, data: Any) -> Points:
        return self._fitted.points(to_panel(data, Schema.of(self), like=self.step_))

    def _place(self, data: Any, just_fitted: bool = False) -> Placed:
        """Places, codes, novelty and status from one pass, or none if `data` was `just_fitted`."""
        points = self._points(data)
        if just_fitted:
            atlas, twins = self._atlas, np.where(points.verdicts == OK, np.arange(len(points)), -1)
            return Placed(points, atlas.z, atlas.codes, atlas.own_novelty, twins)
        return self._fitted.place(points, self._jobs, codes=True, novelty=True)

    def _places(self, z: ArrayLike) -> NDArray:
        places, count = np.atleast_2d(z), self._fitted.options.n_components
        if places.dtype.kind not in "iuf" or places.shape[1:] != (count,):
            raise InputError(
                f"z must be numbers shaped (places, {count}), not {places.dtype} {places.shape}."
            )
        if not np.isfinite(places).all():
            raise InputError("z has places that are not finite. Leave out the unusable series.")
        return places.astype(np.float64)


class WithoutDataError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "embedding_")` answers."""


def _limit(count: int, what: str, fewer: str) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"That is {count:,} {what}, and the limit is {MAX_CELLS:,}. Ask for fewer {fewer}."
        )
