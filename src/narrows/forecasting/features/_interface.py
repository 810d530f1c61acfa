"""What training and forecasting ask of a feature builder. They know nothing else about one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.network import Columns

#: Scaled values are clipped here, far past ordinary data, to keep single precision finite.
LARGEST = 1e6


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


class Origins(NamedTuple):
    """The queries in a row, each moved back over blanks to the last value seen."""

    series: Ints
    rows: Ints
    leads: Ints


class NetworkInputs(NamedTuple):
    """The network's inputs. `slots` says which state, of steps × windows, each query reads."""

    x: Singles
    seen: NDArray[np.bool_]
    slots: NDArray[np.int32]
    members: NDArray[np.int32]
    side: Singles


@dataclass(frozen=True)
class FeatureBuilder(ABC):
    """A set of features with its settings. A model file holds the `name` and these fields.

    Attributes
    ----------
    season
        The main season, or 1 where there is none.
    max_lead
        The furthest lead that is forecast directly.
    window
        Steps that the GRU runs over before each forecast.
    members
        Series in one window: 1, unless they are modelled jointly.
    min_history
        The fewest values from which the network forecasts.
    """

    name: ClassVar[str]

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

    @abstractmethod
    def read(self, panel: Panel, h: int = 0, ahead: Any = None) -> "PanelFeatures":
        """Read `panel`, with room for `h` more steps, whose covariates are in `ahead`."""


class PanelFeatures(ABC):
    """The features of one panel, at any origin and lead. None sees a value past its origin.

    The series lie end to end on numbered rows, with whatever gaps the builder leaves.
    """

    builder: FeatureBuilder
    panel: Panel

    @property
    @abstractmethod
    def starts(self) -> Ints:
        """The row of each series' position 0."""

    @property
    @abstractmethod
    def firsts(self) -> Ints:
        """The row of each series' first value that is not blank."""

    @abstractmethod
    def locate(self, queries: Queries) -> Origins:
        """The origin of each query."""

    @abstractmethod
    def usable(self, origins: Origins) -> NDArray[np.bool_]:
        """Whether each origin has the history that the network needs."""

    @abstractmethod
    def units(self, origins: Origins) -> tuple[Floats, Floats]:
        """The centre and the scale: what the network's 0 stands for, and the size of its 1."""

    @abstractmethod
    def floors(self, origins: Origins) -> Floats:
        """0 where the series had never been negative, and otherwise minus infinity."""

    @abstractmethod
    def truth(self, origins: Origins) -> Floats:
        """The values forecast, NaN where blank. They must lie within their series."""

    @abstractmethod
    def encoder_inputs(self, queries: Queries) -> tuple[Singles, NDArray[np.bool_]]:
        """x (steps, windows, members × inputs), and whether any member was seen at each step."""

    @abstractmethod
    def decoder_inputs(self, origins: Origins) -> Singles:
        """The side inputs (origins, columns), in the order of `Columns.side`."""

    @abstractmethod
    def fallback(self, origins: Origins) -> Floats:
        """The knots (origins, 11) of a simple forecast, which needs no network."""

    @abstractmethod
    def copies(self, count: int) -> Self:
        """The series `count` times over, so that each sample path can have its own future."""

    @abstractmethod
    def extend(self, positions: Ints, values: Floats) -> None:
        """Take sampled values (series, steps) as seen, from `positions` on."""

    def network_inputs(self, queries: Queries, origins: Origins) -> NetworkInputs:
        builder, windows = self.builder, len(queries.groups)
        x, seen = self.encoder_inputs(queries)
        backs = np.broadcast_to(queries.backs, (windows, len(origins.rows) // windows))
        slots = (builder.window - 1 - backs) * windows + np.arange(windows)[:, None]
        members = (origins.series % builder.members).astype(np.int32)
        side = self.decoder_inputs(origins)
        return NetworkInputs(x, seen, slots.ravel().astype(np.int32), members, side)
