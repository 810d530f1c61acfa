"""The user's events as regressors, and the values that are set aside for lying in one."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from narrows.data import InputError, NarrowsWarning, Panel
from narrows.forecasting._arrays import Mask
from narrows.forecasting.effects._calendar import DAY_OF_MONTH, DAY_OF_YEAR, HOLIDAYS, TRADING_DAYS
from narrows.forecasting.effects._terms import LIKELY, Term
from narrows.forecasting.events import Cover, EventTable, datings, ends_of
from narrows.io.options import listing

# Each series' regression takes time in the cube of this.
_MOST_ACTING = 100
# The next occurrence's effect may differ from the usual one by about this share of it.
_SPREAD = 0.25
# The names of other columns in the results.
_TAKEN = (
    HOLIDAYS,
    DAY_OF_MONTH,
    DAY_OF_YEAR,
    TRADING_DAYS,
    "baseline",
    "status",
    "unique_id",
    "ds",
)
_TAKEN_PATTERN = re.compile(r"RIB(-.*)?|season \d+")


@dataclass(frozen=True)
class EventTerms:
    """Which events have an effect.

    Attributes
    ----------
    acting, effects
        The places of those that recur and are not yet over, and their columns in `explain`.
    fitted
        Those that the fitted values have met. Each series' own past gives the others' effect.
    both_datings
        Whether the steps may be dated by their start or by their end, which the fit is to tell.
    """

    table: EventTable = EventTable()  # noqa: RUF009 (it is frozen)
    acting: tuple[int, ...] = ()
    effects: tuple[str, ...] = ()
    fitted: tuple[int, ...] = ()
    both_datings: bool = False

    @classmethod
    def of(cls, table: EventTable, panel: Panel) -> Self:
        if not table:
            return cls()
        planned = table.recurring(after=ends_of(panel).min())
        acting = tuple(sorted({*planned, *_running(table, table.recurring(), panel)}))
        if len(acting) > _MOST_ACTING:
            raise InputError(
                f"events= has {len(acting):,} events that recur and are planned again, and the "
                f"limit is {_MOST_ACTING}. Give those of one kind one name, and the series' ids."
            )
        schema = panel.schema
        taken = {*_TAKEN, schema.id_col, schema.time_col, *panel.covariates, *panel.id_parts}
        effects = tuple(
            f"{name} (event)" if name in taken or _TAKEN_PATTERN.fullmatch(name) else name
            for name in (table.names[event] for event in acting)
        )
        return cls(table, acting, effects, (), len(datings(panel)) > 1)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any] | None) -> Self:
        if fields is None:
            return cls()
        acting, effects, fitted = (tuple(fields[name]) for name in ("acting", "effects", "fitted"))
        return cls(
            EventTable.from_json(fields["table"]), acting, effects, fitted, fields["both_datings"]
        )

    def cover(self, panel: Panel, h: int, season: int) -> Cover:
        return Cover(self.table, self.acting, panel, h, season)

    def blanked(self, panel: Panel, season: int, which: Callable[[Cover], Mask]) -> Panel:
        """The panel without the values that `which`, a method of `Cover`, picks."""
        if not self.table:
            return panel
        is_lost = which(self.cover(panel, 0, season))
        return panel.with_values(np.where(is_lost[:, None], np.nan, panel.values))

    def witnesses_first(self, panel: Panel) -> Panel:
        """The panel, led by the series that have met an acting event: of each event in turn."""
        if not self.acting:
            return panel
        met = self.cover(panel, 0, 1).met().sort_values("series")
        met = met[met["event"].isin(self.acting)]
        turns = np.full(len(panel), len(panel))
        np.minimum.at(turns, met["series"].to_numpy(), met.groupby("event").cumcount().to_numpy())
        return panel.take(np.argsort(turns, kind="stable"))

    def fitted_on(self, panel: Panel) -> Self:
        if not self.acting:
            return self
        met = self.cover(panel, 0, 1).met()["event"]
        return replace(self, fitted=tuple(np.intersect1d(met, self.acting).tolist()))

    def terms(self, panel: Panel, h: int, season: int) -> list[Term]:
        """One for each of `effects`."""
        if not self.acting:
            return []
        cover = self.cover(panel, h, season)
        readings = (False, True) if self.both_datings else datings(panel)[:1]
        x = np.stack([cover.columns(dated_by_end) for dated_by_end in readings], axis=-1)
        return [
            Term(
                effect,
                "event",
                x[:, k],
                needed=LIKELY,
                variances=(_SPREAD * x[:, k]) ** 2,
                unfitted=event not in self.fitted,
            )
            for k, (event, effect) in enumerate(zip(self.acting, self.effects, strict=True))
        ]

    def warn_of_unknown_effects(self, panel: Panel, h: int) -> None:
        """Name the events of the next `h` steps whose end or whose effect is not known."""
        if not self.table:
            return
        if running := _running(self.table, self.acting, panel):
            warnings.warn(
                f"The forecast takes {listing([self.table.names[k] for k in running], 3)} in "
                "events= to last through the horizon: the end is blank, and the values are still "
                "raised. Give the end if it is known.",
                NarrowsWarning,
                stacklevel=5,
            )
        cover = self.cover(panel, h, 1)
        met = cover.met()["event"]
        known = [*self.fitted, *met[met.isin(self.acting)]]
        if len(unknown := np.setdiff1d(cover.coming()["event"], known)):
            warnings.warn(
                f"The forecast leaves out {listing([self.table.names[k] for k in unknown], 3)} in "
                "events=, and is that of ordinary times: the history has no earlier event of the "
                "same name to show its effect.",
                NarrowsWarning,
                stacklevel=5,
            )


def _running(table: EventTable, events: tuple[int, ...], panel: Panel) -> list[int]:
    """Those of `events` that have a blank end and go on."""
    if not (events and any(table.open_ended)):
        return []
    season = min(panel.step.seasons(), default=1)
    return Cover(table, events, panel, 0, season).running().tolist()
