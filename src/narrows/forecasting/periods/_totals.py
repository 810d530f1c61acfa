"""The forecast of each period: its values so far, and sums over sample paths for the rest."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from narrows.data import NarrowsWarning, Panel, spans
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting._model import Forecast
from narrows.forecasting.features import PanelFeatures, observed
from narrows.forecasting.periods._counted import counted, without_lost_rows
from narrows.forecasting.periods._per import Per
from narrows.forecasting.periods._spans import Spans
from narrows.forecasting.prediction import Request, add_into, explain, without_blanks

#: Quantiles come from this many paths, in antithetic pairs.
TOTAL_PATHS = 400


class PeriodWarning(NarrowsWarning):
    """Some totals are blank, or rest on estimates of past values."""


@dataclass(frozen=True)
class Totals:
    """The periods of a request's series, and then those of any hierarchy's totals.

    Attributes
    ----------
    actual, blanks : (periods,)
        The sum of the past values in each, and the count of those that are missing.
    estimated : (periods,)
        The sum of what the missing ones would have been. It is NaN where there can be no total:
        if the period began before the series' first row, or ends after the horizon.
    """

    request: Request
    per: Per
    spans: Spans
    actual: Floats
    blanks: Ints
    estimated: Floats

    @classmethod
    def of(cls, request: Request, per: Per) -> Self:
        panel, absent = counted(request.panel, request.h)
        if request.absent is None:
            request = replace(request, absent=absent)
        own = Spans.ahead(panel, per, request.h)
        _, missing = own.recorded(panel)
        panel = without_lost_rows(panel, request.model.builder)
        actual, blanks = own.recorded(panel)
        has_begun = observed(request.panel) > 0
        is_cut = (own.starts < -panel.lengths[own.series]) & has_begun[own.series]
        is_open = own.stops > request.h
        is_cut &= ~is_open
        is_estimated = (blanks > 0) & ~is_cut & ~is_open
        _warn(panel, own, is_cut, is_open, is_estimated, blanks > missing)
        estimated = np.where(is_cut | is_open, np.nan, 0)
        estimated[is_estimated] = _estimates(request, panel, own.take(is_estimated))
        if request.hierarchy is not None:
            own = own.repeated(len(panel) + len(request.hierarchy.ids))
        blanks = _with_sums(request, blanks.astype(float)).astype(np.int64)
        actual = _with_sums(request, actual)
        return cls(request, per, own, actual, blanks, _with_sums(request, estimated))

    def quantiles(self, probabilities: Floats) -> Floats:
        """Shape (probabilities, periods), with the mean after them."""
        request = self.request
        offsets = self.spans.offsets(len(request.panel))
        out = np.empty((len(probabilities) + 1, offsets[-1]))

        def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> Floats | None:
            counts = np.diff(offsets)[series]
            periods = spans(offsets[series], counts)
            own = self.spans.take(periods)._replace(series=np.arange(len(series)).repeat(counts))
            sums, means = self._sample(series, features, first, own, periods)
            out[:-1, periods] = _quantiles(sums, probabilities)
            out[-1, periods] = means
            return sums.reshape(TOTAL_PATHS, len(series), -1) if request.hierarchy else None

        chunks = request.in_chunks(work, TOTAL_PATHS)
        if request.hierarchy is None:
            list(chunks)
            return out
        members = request.hierarchy.sums.tocsc()
        totals = np.zeros((members.shape[0], TOTAL_PATHS, offsets[1]))
        for series, sums in chunks:
            assert sums is not None
            add_into(totals, members[:, series], sums)
        upper = _quantiles(totals.swapaxes(0, 1).reshape(TOTAL_PATHS, -1), probabilities)
        return np.vstack([np.hstack([out[:-1], upper]), _with_sums(request, out[-1])])

    def effects(self) -> dict[str, Floats]:
        """``baseline`` and each effect (periods,). With `actual`, they add up to the mean."""
        parts = explain(self.request, mean=True)
        del parts["RIB"]
        sums = {name: self.spans.sum_leads(part) for name, part in parts.items()}
        sums["baseline"] += self.estimated
        return {name: np.where(np.isnan(self.estimated), np.nan, v) for name, v in sums.items()}

    def _sample(
        self,
        series: Ints,
        features: PanelFeatures,
        first: Forecast | None,
        own: Spans,
        periods: Ints,
    ) -> tuple[Floats, Floats]:
        """One chunk's totals on each path (paths, periods), and their means (periods,).

        A blank is as unsure as a forecast. So its estimate strays as the first leads of another
        path do.
        """
        request = self.request
        blanks = self.blanks[periods]
        stand_ins = own._replace(starts=np.zeros_like(blanks), stops=blanks)
        both = Spans(*map(np.concatenate, zip(own, stand_ins, strict=True)))
        batches = []
        means = np.zeros((len(series), request.h))
        for paths in request.batches(series, features, first, TOTAL_PATHS, mirrored=True):
            batches.append(both.sum_leads(paths))
            means += paths.sum(axis=0) / TOTAL_PATHS
        if first is not None:  # Its means are exact.
            direct = first.marginals.mean().reshape(len(series), -1)
            means[:, : direct.shape[1]] = direct
        if request.absent is not None:
            means[request.absent[series]] = 0
        sums, others = np.hsplit(np.vstack(batches), 2)
        strays = (others - others.mean(axis=0)) * np.maximum(blanks / request.h, 1)
        estimates = self.estimated[periods] + np.roll(strays, TOTAL_PATHS // 2, axis=0)
        keeps_sign = (others >= 0).all(axis=0) & (self.estimated[periods] >= 0)
        estimates = np.where(keeps_sign, np.maximum(estimates, 0), estimates)
        actual = self.actual[periods]
        return actual + estimates + sums, actual + self.estimated[periods] + own.sum_leads(means)


def _quantiles(sums: Floats, probabilities: Floats) -> Floats:
    """Each is one of the `sums` (paths, periods), so that those of counts are whole."""
    return np.quantile(sums, probabilities, axis=0, method="inverted_cdf")


def _with_sums(request: Request, values: Floats) -> Floats:
    """The series' `values` (periods,), and after them those of any hierarchy's totals."""
    if request.hierarchy is None:
        return values
    return np.append(values, request.hierarchy.sums @ values.reshape(len(request.panel), -1))


def _estimates(request: Request, panel: Panel, begun: Spans) -> Floats:
    """For each period, the sum of its blanks as the values around them and the season give them."""
    builder = request.model.builder
    sums = np.zeros(len(begun.series))
    for k, (series, start) in enumerate(zip(begun.series, begun.starts, strict=True)):
        y = panel.values[panel.offsets[series] : panel.offsets[series + 1], 0]
        last = np.flatnonzero(~np.isnan(y))[-1]
        y = y[max(min(last - builder.lookback, len(y) + start), 0) :]
        sums[k] = without_blanks(y, builder.season)[start:][np.isnan(y[start:])].sum()
    return sums


def _warn(
    panel: Panel, own: Spans, is_cut: Mask, is_open: Mask, is_estimated: Mask, has_lost: Mask
) -> None:
    faults = {
        "is blank, since it ends after the horizon. Give a longer h=": is_open,
        "is blank, since that period began before the series' first row. Give the series from the "
        "period's start, with zeros if it is new. A model stores only the recent past": is_cut,
        "includes estimates of missing values, which the column blanks counts. If they stand for "
        "0, write that": is_estimated & ~has_lost,
        "includes estimates for an event with no rows, whose steps the column blanks counts. The "
        "column actual has what was recorded": is_estimated & has_lost,
    }
    for fault, marks in faults.items():
        if marks.any():
            name = panel.ids.tolist()[own.series[marks][0]]
            label = panel.timeline.clock.show(own.labels[marks][0])
            more = f" That goes for {marks.sum() - 1:,} more series." if marks.sum() > 1 else ""
            message = f"The total of series {name!r} for {label} {fault}.{more}"
            warnings.warn(message, PeriodWarning, stacklevel=4)
