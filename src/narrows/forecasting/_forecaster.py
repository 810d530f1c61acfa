"""The estimator."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from narrows import persistence
from narrows.data import InputError, Panel, Schema, Step, future_covariates, to_panel
from narrows.data.update import refuse_stray_end
from narrows.estimator import Estimator, check_fitted
from narrows.forecasting import (
    _checks,
    _frames,
    _updating,
    features,
    incidents,
    paper,
    prediction,
    training,
)
from narrows.forecasting._compiling import compiling_ahead
from narrows.forecasting._identities import warn_of_identity
from narrows.forecasting._omitted_zeros import warn_of_omitted_zeros
from narrows.forecasting._saving import pack_model, unpack_model
from narrows.forecasting._settings import Settings
from narrows.forecasting.constraints import Bounds
from narrows.forecasting.effects import EventTerms, check_holidays
from narrows.forecasting.evaluation import cross_validation
from narrows.forecasting.events import Cover, event_frame, event_table
from narrows.forecasting.periods import Lagging, Per, Totals, check_covered
from narrows.options import check, one_of, whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from narrows.view import Page

Names = str | list[str] | None

_PAPER: dict[str, Any] = {
    "lags": False,
    "output": "gaussian",
    "max_lead": 1,
    "calibrate": False,
}


class Forecaster(Estimator):
    """Probabilistic forecasts of many series, from a pretrained recurrent information bottleneck.

    Parameters
    ----------
    season_length
        One or two season lengths in steps, or 1 for none. By default they are found.
    joint
        Forecast each series from the others too. With `lags` off, the cell reads them as a vector.
    future_cols, past_cols, static_cols
        Covariates known in advance, known up to the present, and constant within a series.
    holidays
        A country, or a country and a region, such as "AU-VIC", whose holidays have an effect.
    events
        A frame or a file with the columns event, start, end and perhaps the id. An event that
        recurs gets an effect. The values of any other are left out of the history.
    hierarchy
        Groupings by static columns, such as ``[["State"], ["State", "Industry"]]``. Their totals,
        and the grand total, are forecast too, and add up.
    bounds
        The lowest and the highest value that any series can take, such as ``(0, 100)``. A side may
        be None, for no bound, or "auto", to read it from each history. One word serves for both.
    max_steps
        The most gradient steps; held-out data may stop training sooner. With 0, the pretrained
        network is used as it is.
    beta
        The price of a nat through the bottleneck. If given, the cell is trained too.
    hidden_size, latent_size, decoder_size, window
        The sizes of h_t, z_t and the decoder's layers, and the steps that the GRU runs over. Any
        but the pretrained network's make a network that is trained from nothing.
    lags
        Give the decoder candidate forecasts and effects, which bypass the bottleneck.
    output
        "quantiles", trained by pinball loss, or "gaussian", trained by likelihood.
    max_lead
        The furthest lead trained; by default the `h` of `fit`. With `lags` off, paths roll past it.
    calibrate
        Size the intervals by held-out data.
    latent_noise
        False trains on the mean of z_t, which removes the bottleneck.
    id_col, time_col, target_col, freq, step, resample, agg, timezone
        Which columns hold what, and how time runs.
    n_jobs
        Threads for forecasting; None is every core. The result does not depend on it.

    Attributes
    ----------
    status_ : frame
        How each fitted series is forecast: "ok", "doubtful", "constant", "short", "empty" or
        "simple".
    seasons_, step_, h_
        The seasons used (the main one first), the time step, and the fitted horizon.
    history_
        The recent past of the fitted series, from which `predict` starts when given no `df`.
    n_steps_
        The gradient steps taken on these data; 0 if the pretrained network is used as it is.
    """

    def __init__(
        self,
        season_length: int | tuple[int, ...] | None = None,
        *,
        joint: bool = False,
        future_cols: Names = None,
        past_cols: Names = None,
        static_cols: Names = None,
        holidays: str | None = None,
        events: Any = None,
        hierarchy: Sequence[str | Sequence[str]] | None = None,
        bounds: Sequence[float | str | None] | str | None = "auto",
        beta: float | None = None,
        hidden_size: int | None = None,
        latent_size: int | None = None,
        decoder_size: int | None = None,
        window: int | None = None,
        max_steps: int = 3000,
        lags: bool = True,
        output: Literal["quantiles", "gaussian"] = "quantiles",
        max_lead: int | None = None,
        calibrate: bool = True,
        latent_noise: bool = True,
        id_col: str = "unique_id",
        time_col: str = "ds",
        target_col: str = "y",
        freq: str | float | None = None,
        step: str | float | None = None,
        resample: str | float | None = None,
        agg: str | None = None,
        timezone: str | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
    ) -> None:
        self.season_length = season_length
        self.joint = joint
        self.random_state = random_state
        self.future_cols = future_cols
        self.past_cols = past_cols
        self.static_cols = static_cols
        self.beta = beta
        self.window = window
        self.max_steps = max_steps
        self.hidden_size = hidden_size
        self.latent_size = latent_size
        self.decoder_size = decoder_size
        self.lags = lags
        self.output = output
        self.max_lead = max_lead
        self.calibrate = calibrate
        self.latent_noise = latent_noise
        self.id_col = id_col
        self.time_col = time_col
        self.target_col = target_col
        self.freq = freq
        self.step = step
        self.resample = resample
        self.n_jobs = n_jobs
        self.agg = agg
        self.timezone = timezone
        self.holidays = holidays
        self.hierarchy = hierarchy
        self.bounds = bounds
        self.events = events

    @classmethod
    def paper(cls, **options: Any) -> Self:
        """The model of Xu & Fekri (2018): the last value in, a Gaussian for the next one out."""
        return cls(**{**_PAPER, **options})

    def fit(self, df: Any, h: int | None = None) -> Self:
        """Train on a long frame or on arrays, for `h` steps ahead (by default, two seasons)."""
        settings = Settings.of(self.get_params())
        check_holidays(self.holidays)
        h = None if h is None else _checks.check_horizon("h", h)
        panel = self._read(df, None)
        if not features.observed(panel).any():
            raise InputError("Every value is blank, so there is nothing to fit.")
        refuse_stray_end(panel)
        Bounds.of(self.bounds).check(panel)
        if self.hierarchy is not None:
            prediction.Hierarchy.of(panel, panel.schema.groupings)
        settings = replace(settings, events=event_table(self.events, panel))
        sample = training.sample(panel, self.joint)
        if self.season_length is None:
            # Events that come at about even intervals would pass for a season.
            ordinary = EventTerms(settings.events).blanked(sample, 1, Cover.without_effect)
            seasons = features.find_seasons(ordinary) if self.lags else ()
        else:
            seasons = _checks.check_seasons(self.season_length)
        h = int(h or (min(max(2 * seasons[0], 12), 336) if seasons else 12))
        seed = int(np.random.default_rng(self.random_state).integers(1, 2**63))
        fit = training.fit if self.lags else paper.fit
        with compiling_ahead(self.n_jobs):
            self.model_, self.n_steps_ = fit(settings, sample, seasons, h, seed)
        self.seasons_ = seasons
        self.step_ = panel.step
        self.h_ = h
        self.bin_margins_ = _checks.usual_margins(panel)
        self.history_: Panel | None = self._kept(panel)
        self._versions = _updating.Versions()
        status = features.fallbacks(self.history_, self.model_.builder, self.model_.share > 0)
        features.warn_of(status, ("simple", "short", "empty"), "status_")
        warn_of_identity(panel)
        warn_of_omitted_zeros(panel)
        return self

    def update(
        self, new_rows: Any = None, accept: str | Sequence[str] | None = None, events: Any = None
    ) -> Self:
        """Add rows to the stored history: later ones, corrections, and those of new series.

        Nothing is trained. By default a blank does not replace a stored value. If the rows are
        refused, the model stays as it was.

        Parameters
        ----------
        new_rows
            A frame, or the paths of files, which are read as the history's were.
        accept
            What is right, though it looks like a mistake: "gaps" in time, new "ids" that resemble
            stored ones, values of another "scale" or from another "column", "corrections" that
            lower a sum of events, or "blanks" that are to erase stored values.
        events
            A table that replaces the model's, so it has to hold the past events too.
        """
        _updating.update(self, new_rows, accept, events)
        return self

    def predict(
        self,
        h: int | None = None,
        df: Any = None,
        X_df: Any = None,
        level: Any = None,
        point: Literal["median", "mean", "both"] = "median",
        per: str | int | None = None,
    ) -> Any:
        """Forecast `h` steps past the end of each series: of `df`, or else of those fitted.

        Parameters
        ----------
        X_df
            The `future_cols` for those steps.
        level
            Percentages, such as ``[80, 95]``, of central intervals.
        point
            What ``RIB`` is. With "both" it is the median, and ``RIB-mean`` ends the frame.
        per
            Give a total for each period that ends within `h` steps: a pandas frequency such as
            "W", "MS" or "YS-APR", or a count of steps.

        Returns
        -------
        frame
            The id, the time, ``RIB``, and ``RIB-lo-L`` and ``RIB-hi-L`` for each level. A period
            of the calendar may have begun. ``actual`` is then the sum of its values so far, and
            ``blanks`` counts the missing ones, which are estimated. The total includes both.
        """
        levels = _checks.check_levels(level)
        check("point", point, one_of("median", "mean", "both"))
        period = None if per is None else Per.of(per)
        request = self._request(h, df, X_df, 2 + 2 * len(levels))
        if period is None:
            return _frames.forecast_frame(request, levels, point)
        check_covered(request.panel, period, request.h)
        Lagging.of(request.panel).warn_of_ended()
        return _frames.periods_frame(Totals.of(request, period), levels, point)

    def simulate(
        self, h: int | None = None, n_paths: int = 200, df: Any = None, X_df: Any = None
    ) -> Any:
        """Sample futures, as a frame of the id, the time, ``sample_id`` and ``RIB``.

        The steps of a path depend on each other, so sums over it give intervals for totals.
        So do those of series that have erred together.
        """
        n_paths = int(check("n_paths", n_paths, whole(1)))
        return _frames.paths_frame(self._request(h, df, X_df, n_paths, "paths"), n_paths)

    def explain(
        self,
        h: int | None = None,
        df: Any = None,
        X_df: Any = None,
        point: Literal["median", "mean"] = "median",
    ) -> Any:
        """Split the forecast, ``RIB``, into ``baseline`` and a column for each effect.

        The effects are those of covariates, holidays, days of the month and year, and seasons, in
        the data's units. A total's ``RIB`` is that of `predict`, and its effects are its series'.
        """
        check("point", point, one_of("median", "mean"))
        request = self._request(h, df, X_df, 8)
        return _frames.future_frame(request, prediction.explain(request, point == "mean"))

    def anomalies(
        self,
        df: Any = None,
        sensitivity: float = 1.0,
        direction: Literal["both", "up", "down"] = "both",
        since: Any = None,
    ) -> Any:
        """List the incidents in `df`, or in the stored history, the worst first.

        Parameters
        ----------
        sensitivity
            With 2, a departure half as large is an incident.
        direction
            Which departures to list. Stuck and missing values are always listed.
        since
            List only incidents that end at or after this time, or within this duration of the
            last time. Earlier values still say what is usual.

        Returns
        -------
        frame
            The id, ``start`` and ``end``; the ``worst`` time, with its value, the expected value
            ``RIB`` and its 99% band; ``excess``, the sum of values less expected ones; ``size``,
            the root of the summed squares of the same in standard deviations; and ``kind``:
            "spike", "drop", "shift", "outage", "stuck" or "missing".
        """
        incidents.check_options(sensitivity, direction)
        panel = incidents.up_to_date(self._panel(df))
        since = incidents.first_time(panel, since)
        incidents.warn_of_short(panel)
        found = incidents.find_incidents(self.model_.builder, panel, self.n_jobs, sensitivity)
        return panel.native(incidents.incident_table(panel, found, direction, since))

    def surprise(self, df: Any = None) -> Any:
        """Judge each value after a series' first against its one-step forecast.

        A value within an incident is judged against the forecast from before that began.

        Returns
        -------
        frame
            The id, the time and the value; ``RIB``, the median forecast; ``tail``, the two-sided
            probability of a value at least as extreme; and ``bits``, KL(encoder ‖ prior).
        """
        panel = self._panel(df)
        found = prediction.surprise_columns(self.model_, panel, self.n_jobs)
        rows = np.flatnonzero(~np.isnan(found[0]))
        (series, positions) = panel.rows()
        columns = dict(zip(("RIB", "tail", "bits"), found[:, rows], strict=True))
        columns = {panel.schema.targets[0]: panel.values[rows, 0], **columns}
        return panel.frame(series[rows], columns, positions[rows])

    def status(self, df: Any = None) -> Any:
        """How each series of `df` would be forecast, in the form of `status_`."""
        panel = self._panel(df)
        return panel.frame(np.arange(len(panel)), {"status": self._statuses(panel)})

    def cross_validation(
        self,
        df: Any,
        h: int,
        n_windows: int = 1,
        step_size: int | None = None,
        level: Any = None,
        refit: bool = False,
        per: str | int | None = None,
    ) -> Any:
        """Forecast known values from `n_windows` cutoffs, with a clone fitted before the first.

        The frame is that of `predict`, with ``cutoff`` and the true value.
        """
        return cross_validation(self, df, h, n_windows, step_size, level, refit, per)

    def plot(
        self,
        h: int | None = None,
        df: Any = None,
        *,
        level: Any = (80, 95),
        X_df: Any = None,
        ids: Any = None,
        per: str | int | None = None,
    ) -> "Figure":
        """Draw the history and the forecast of the series `ids`, by default the first six."""
        from narrows.forecasting.explore import figure

        return figure(self, df, h, level, X_df, ids, per)

    def explore(
        self,
        h: int | None = None,
        df: Any = None,
        *,
        level: Any = (80, 95),
        X_df: Any = None,
        per: str | int | None = None,
    ) -> "Page":
        """A page of forecasts, paths and surprises, which `.save(path)` writes."""
        from narrows.forecasting.explore import forecast_view

        return forecast_view(self, df, h, level, X_df, per=per).page()

    def input_schema(self) -> Schema:
        """How this model reads data."""
        return Schema(
            id_col=self.id_col,
            time_col=self.time_col,
            target_col=self.target_col,
            freq=self.freq,
            step=self.step,
            resample=self.resample,
            agg=self.agg,
            timezone=self.timezone,
            future_cols=self.future_cols,
            past_cols=self.past_cols,
            static_cols=self.static_cols,
            hierarchy=self.hierarchy,
            n_jobs=self.n_jobs,
        )

    def save(self, path: str | PathLike[str], with_data: bool = True) -> None:
        """Write the model, and unless `with_data` is false, the ids and recent history.

        An updated model is refused if its file has changed since it was loaded or last saved.
        """
        check_fitted(self)
        _updating.save(self, path, with_data)

    def _packed(self, with_data: bool) -> tuple[dict[str, Any], dict[str, NDArray]]:
        meta, arrays = pack_model(self.model_)
        # The events are among the features' settings.
        meta["options"] = self.get_params() | {"events": None}
        meta |= {"history": None, "step": self.step_.to_json()}
        meta |= {"seasons": self.seasons_, "h": self.h_, "training_steps": self.n_steps_}
        meta["bin_margins"] = self.bin_margins_
        if with_data and self.history_ is not None:
            meta["history"], history = persistence.pack_panel(self.history_)
            arrays |= {f"history.{name}": array for name, array in history.items()}
        return meta, arrays

    @classmethod
    def _restore(cls, stored: persistence.Stored) -> Self:
        meta = stored.meta
        prefix = "history."
        self = cls(**meta["options"])
        self._versions = _updating.Versions(stored.digests)
        self.model_ = unpack_model(stored)
        self.step_ = Step.from_json(meta["step"])
        self.seasons_ = tuple(meta["seasons"])
        self.h_ = meta["h"]
        self.n_steps_ = meta["training_steps"]
        self.events = event_frame(self.model_.builder.events, self.id_col)
        self.bin_margins_ = meta["bin_margins"]
        self.history_ = None
        if meta["history"] is not None:
            arrays = {k.removeprefix(prefix): v for k, v in stored.arrays.items() if prefix in k}
            self.history_ = self._panel(persistence.unpack_panel(meta["history"], arrays))
        return self

    @property
    def status_(self) -> Any:
        check_fitted(self)
        return None if self.history_ is None else self.status()

    def _statuses(self, panel: Panel) -> NDArray[np.str_]:
        with compiling_ahead(self.n_jobs):  # A loaded model meets its first kernel here.
            return features.statuses(panel, self.model_.builder, self.model_.share > 0, self.n_jobs)

    def _read(self, df: Any, like: Step | None) -> Panel:
        schema = self.input_schema()
        return self._checked(replace(to_panel(df, schema, like), schema=schema), like is not None)

    def _checked(self, panel: Panel, fitted: bool = True) -> Panel:
        _checks.check_panel(panel)
        if self.joint and fitted:
            _checks.check_members(panel, self.model_.keys)
        return features.lined_up(panel) if self.joint or self.hierarchy is not None else panel

    def _kept(self, panel: Panel) -> Panel:
        return features.recent(panel, self.model_.builder, together=self.hierarchy is not None)

    def with_history(self, df: Any) -> Panel:
        """The series of `df`, each preceded by what the model has stored of its past."""
        return _updating.continued(self, df).panel

    def _panel(self, df: Any) -> Panel:
        """`df` as a panel that this model can read, or else the fitted series."""
        check_fitted(self)
        if df is not None:
            return self._read(df, self.step_)
        if self.history_ is None:
            raise InputError("This model was saved without its data. Give the series with df=.")
        return self.history_

    def _request(
        self, h: int | None, df: Any, X_df: Any, copies: int, unit: str = "columns"
    ) -> prediction.Request:
        check_fitted(self)
        h = _checks.check_horizon("h", self.h_ if h is None else h)
        panel = self._panel(df)
        builder = self.model_.builder
        _checks.check_size(len(panel), h, copies, unit)
        status = self._statuses(panel)
        if df is not None:
            builder.check_history(panel)
            features.warn_of(status, ("short", "empty"), "status(df)")
            warn_of_omitted_zeros(panel)
        features.warn_of_doubts(panel, builder, status)
        ahead = future_covariates(panel, X_df, panel.schema.futures, h)
        builder.check_future(panel, h, ahead)
        if ahead and self.history_ is not None:
            _checks.warn_of_other_ids(X_df, panel, self.history_)
        request = prediction.Request(self.model_, panel, h, ahead, self.n_jobs)
        if self.hierarchy is None:  # Under one, a series that has ended is named as such.
            features.warn_of_stale(panel)
            return request
        hierarchy = prediction.Hierarchy.of(panel, panel.schema.groupings)
        return prediction.reconciled(request, hierarchy)
