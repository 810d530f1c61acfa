"""What training and forecasting ask of a feature builder. They know nothing else about one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel
from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.distribution import Marginals
from narrows.forecasting.events import EventTable
from narrows.forecasting.network import Columns


class Queries(NamedTuple):
    """What to forecast. Series `group × members + member` is that member of a group.

    Attributes
    ----------
    groups, ends : (windows,)
        Each window's group of series, and its last position.
    backs, members, leads : (windows, queries), or broadcast to that
        How far before the window's end each forecast starts, of which member, and how far ahead.
    """

    groups: Ints
    ends: Ints
    backs: Any
    members: Any
    leads: Any

    def take(self, windows: NDArray[np.bool_]) -> Self:
        _, *each = np.broadcast_arrays(self.groups[:, None], self.backs, self.members, self.leads)
        return type(self)(self.groups[windows], self.ends[windows], *(a[windows] for a in each))

    def targets(self, members: int) -> tuple[Ints, Ints]:
        """The series and the position (windows, queries) of what is forecast."""
        series = self.groups[:, None] * members + self.members
        return np.broadcast_arrays(series, self.ends[:, None] - self.backs + self.leads)  # type: ignore[return-value]


class Inputs(NamedTuple):
    """What the network reads, and what its outputs stand for.

    Attributes
    ----------
    x, seen : (steps, windows, …)
        What the cell reads, and whether there was anything to read.
    side : (windows, queries, columns)
        What the decoder reads, in the order of `Columns.side`.
    centre, scale : (windows, queries)
        The network's 0, and the size of its 1. The scale is 0 where the network has no say.
    hurdle : (windows,)
        Whether the series has had zeros and nothing below, so that zero has a chance of its own.
    seasons : (windows, queries, 2)
        What the main and the long season add, as far as the features can tell.
    gap : (windows, queries)
        What doubtful newest values would add if they lasted; else 0. None if none is ever doubted.
    second
        The inputs of the `doubtful` windows if those values were errors; None if there are none.
    """

    x: Singles
    seen: NDArray[np.bool_]
    side: Singles
    centre: Floats
    scale: Floats
    hurdle: NDArray[np.bool_]
    seasons: Floats
    gap: Floats | None = None
    second: "Inputs | None" = None

    @classmethod
    def blank(cls, columns: Columns, steps: int, shape: tuple[int, ...]) -> Self:
        """The inputs of forecasts (windows, queries) in which the network has no say."""
        windows = shape[0]
        return cls(
            x=np.zeros((steps, windows, len(columns.encoder)), np.float32),
            seen=np.zeros((steps, windows, 1), bool),
            side=np.zeros((*shape, len(columns.side)), np.float32),
            centre=np.zeros(shape),
            scale=np.zeros(shape),
            hurdle=np.zeros(windows, bool),
            seasons=np.zeros((*shape, 2)),
            gap=np.zeros(shape),
        )

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        """The windows that have a second reading."""
        if self.gap is None:
            return np.zeros(len(self.scale), bool)
        return np.count_nonzero(self.gap, axis=1) > 0

    def take(self, windows: NDArray[np.bool_]) -> Self:
        """Some windows, without their second reading."""
        if windows.all():
            return self._replace(second=None)
        by_window = {name: getattr(self, name)[windows] for name in _BY_WINDOW}
        return type(self)(x=self.x[:, windows], seen=self.seen[:, windows], **by_window)

    def fill(self, windows: Ints, part: "Inputs") -> None:
        """Write `part` into some `windows`."""
        self.x[:, windows] = part.x
        self.seen[:, windows] = part.seen
        for name in _BY_WINDOW:
            getattr(self, name)[windows] = getattr(part, name)


# The fields of `Inputs` whose first axis is the windows.
_BY_WINDOW = ("side", "centre", "scale", "hurdle", "seasons", "gap")


@dataclass(frozen=True)
class FeatureBuilder(ABC):
    """A set of features with its settings. A model file holds the `name` and these fields.

    Attributes
    ----------
    season
        The main season, or 1 where there is none.
    max_lead
        The furthest lead that is forecast directly. Paths roll on past it.
    window
        Steps that the GRU runs over before each forecast.
    members
        Series that the cell reads as one vector.
    min_history
        The fewest values from which the network forecasts.
    """

    name: ClassVar[str]
    #: Whether values within an incident are judged by the forecast from before it began.
    follows_incidents: ClassVar[bool] = False

    season: int
    max_lead: int
    window: int
    members: int
    min_history: int

    @classmethod
    @abstractmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        """The builder with these saved fields, checked as far as compiled code relies on them."""

    @property
    @abstractmethod
    def columns(self) -> Columns:
        """The name of each feature. A name stands for the same numbers in every release."""

    @property
    @abstractmethod
    def lookback(self) -> int:
        """How much history a forecast reads."""

    @property
    def joint(self) -> bool:
        """Whether a forecast of one series reads the others."""
        return self.members > 1

    @property
    def seasons(self) -> tuple[int, ...]:
        """The main season, and any longer one."""
        return (self.season,)

    @property
    def component_names(self) -> list[str] | None:
        """The effects and seasons into which a forecast splits; None if it does not split."""
        return None

    def for_totals(self, panel: Panel) -> tuple[Self, Panel] | None:
        """A builder that can forecast sums of series, and `panel` as it is to be summed for that.

        None if there is no such builder.
        """
        return None

    def has_own_effects(self, panel: Panel) -> bool:
        """Whether the series have covariates or events, which their totals lack."""
        return bool(panel.covariates)

    @property
    def events(self) -> EventTable:
        """The named events that forecasts allow for."""
        return EventTable()

    def with_events(self, table: EventTable, panel: Panel) -> Self:
        """The builder with other events, whose effects are learned from `panel`."""
        raise InputError(
            "Only the default forecaster takes events=, and not paper() or a model of format 1. "
            "Fit one with Forecaster()."
        )

    def outside_events(self, panel: Panel) -> Panel:
        """The panel without the values that lie in a named event."""
        return panel

    def check_history(self, panel: Panel) -> None:
        """Refuse, or warn of, values that the fit was told cannot occur."""
        return

    def doubtful_steps(self, panel: Panel) -> Ints:
        """For each series, how many of its last steps a user should check; mostly 0."""
        return np.zeros(len(panel), np.int64)

    def check_future(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> None:
        """Warn of covariates `ahead`, and of coming years, whose effects cannot be known."""
        return

    @abstractmethod
    def read(self, panel: Panel, h: int = 0, ahead: Any = None) -> "PanelFeatures":
        """Read `panel`, with room for `h` more steps, whose covariates are in `ahead`."""

    def first_needed(self, panel: Panel, series: Ints) -> Ints:
        """The first position of each of `series` on which its forecast depends."""
        return last_position(panel, series, lambda y: ~np.isnan(y)) + 1 - self.lookback


class PanelFeatures(ABC):
    """The features of one panel, at any origin and lead."""

    builder: FeatureBuilder
    panel: Panel

    @abstractmethod
    def inputs(self, queries: Queries) -> Inputs: ...

    def truth(self, queries: Queries) -> Floats:
        """What the network should forecast (windows, queries); NaN where that is not known."""
        raise NotImplementedError

    @abstractmethod
    def marginals(
        self,
        queries: Queries,
        inputs: Inputs,
        knots: Floats,
        zero: Floats,
        share: float,
        factors: Floats,
    ) -> Marginals:
        """Forecasts in the data's units, from the network's `knots` and chances of `zero`.

        `share` is the network's part in them, and `factors` widen them.
        """

    def components(
        self, queries: Queries, inputs: Inputs, point: Callable[["PanelFeatures"], Floats]
    ) -> Floats:
        """What each of the builder's `component_names` adds (queries, names) to a point forecast.

        `point` gives that forecast under these features, or under others with the same `inputs`.
        """
        raise NotImplementedError

    def adjusted_values(self) -> Floats | None:
        """The panel's values (rows,) less their effects, if the features take those out."""
        return None

    def past_errors(self, count: int) -> Floats | None:
        """Standardised one-step errors (series, count), latest first, if the features know them."""
        return None

    def limit_copulas(self, copulas: Floats) -> Floats:
        """The network's correlations between leads, as far as each series' past bears them out."""
        return copulas

    def effect_factors(self, queries: Queries) -> Floats | float:
        """What the effects multiply each forecast (queries,) by."""
        return 1.0

    def without_effects(self) -> Self:
        """The features of forecasts that leave out the effects of covariates and the calendar."""
        return self

    def copies(self, count: int) -> Self:
        """The series `count` times over, so that paths can roll past `max_lead`."""
        raise NotImplementedError

    def extend(self, positions: Ints, values: Floats) -> None:
        """Take sampled values (series, steps) as seen, from `positions` on."""
        raise NotImplementedError


def last_position(panel: Panel, series: Ints, test: Any) -> Ints:
    """Where in each of `series` the last value that passes `test` lies; else its length."""
    starts = panel.offsets[series]
    stops = panel.offsets[series + 1]
    passing = starts.min() + np.flatnonzero(test(panel.values[starts.min() : stops.max(), 0]))
    rows = np.concatenate([[-1], passing])
    found = rows[np.searchsorted(rows, stops) - 1]
    return np.where(found >= starts, found, stops) - starts
