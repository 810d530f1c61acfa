"""All that the map knows of folded light curves: the traits that join their encodings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel
from narrows.data.uneven import FOLD_COLUMNS, Colors, format1, trait_coordinates
from narrows.mapping.options import MapOptions

# Half a magnitude of colour, such as parts a hot star from a solar one, counts as much as a shape.
_PER_MAGNITUDE = 2.0


@dataclass(frozen=True)
class Traits:
    """The names of the columns that follow the features in an encoding, and how to compute them.

    Attributes
    ----------
    magnitudes
        Whether the fitted curves were in magnitudes; None for other data.
    """

    names: tuple[str, ...] = ()
    magnitudes: bool | None = None
    colors: Colors | None = None

    @classmethod
    def fit(cls, panel: Panel, options: MapOptions) -> "Traits":
        curves = panel.curves
        if curves is None:
            return cls()
        if options.metric != "balanced":
            return cls(magnitudes=curves.magnitudes)
        colors = Colors.fit(curves.levels)
        names = (*trait_coordinates(curves.traits[:0]), *(f"color/{b}" for b in colors.bands))
        return cls(names, curves.magnitudes, colors)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def columns(self, panel: Panel) -> NDArray:
        """The traits on fixed scales, (series, traits)."""
        if not self.names:
            return np.empty((len(panel), 0))
        if not panel.schema.fold:
            raise InputError("The map was fitted with fold=True, and cannot do without it.")
        curves = panel.curves
        if self.colors is None or curves is None:
            return format1.trait_coordinates(panel.static)
        colors = _PER_MAGNITUDE * self.colors(curves.levels)
        own = trait_coordinates(curves.traits)[list(self.names[: len(self) - colors.shape[1]])]
        return np.hstack([own, colors])

    def pack(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        meta = {"traits": self.names, "magnitudes": self.magnitudes}
        if self.colors is None:
            return meta, {}
        return meta, {"colors.mean": self.colors.mean, "colors.covariance": self.colors.covariance}

    @classmethod
    def unpack(cls, meta: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> "Traits":
        names: Sequence[str] = meta["traits"]
        colors = None
        if "colors.mean" in arrays:
            bands = tuple(n.removeprefix("color/") for n in names if n.startswith("color/"))
            colors = Colors(bands, arrays["colors.mean"], arrays["colors.covariance"])
            if len(bands) != len(colors.mean):
                raise InputError("its colours do not fit its bands")
        return cls(tuple(names), meta["magnitudes"], colors)


def period_columns(panel: Panel, series: NDArray) -> dict[str, NDArray]:
    """What `locate` says of folded curves."""
    if not panel.schema.fold:
        return {}
    names = format1.TRAITS if panel.curves is None else FOLD_COLUMNS
    return {name: panel.static[name].to_numpy()[series] for name in names}
