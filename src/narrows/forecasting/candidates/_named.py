"""The decoder's inputs by name, before they are scaled."""

from dataclasses import dataclass, field
from typing import Self

from numpy.typing import NDArray

#: Each array is (origins, leads), or (origins,) where the lead makes no difference.
Named = dict[str, NDArray]


@dataclass(frozen=True)
class NamedInputs:
    """Inputs grouped by how they are scaled. One that could not be had is NaN.

    Attributes
    ----------
    forecasts
        The candidates, which the decoder averages.
    sizes
        Sizes of errors, which are set against the usual error.
    values
        Other values on the series' own scale, which are measured from the centre.
    changes
        Differences between values.
    plain
        Numbers with no unit, already near 1 in size.
    """

    forecasts: Named = field(default_factory=dict)
    sizes: Named = field(default_factory=dict)
    values: Named = field(default_factory=dict)
    changes: Named = field(default_factory=dict)
    plain: Named = field(default_factory=dict)

    @property
    def groups(self) -> dict[str, Named]:
        """Each group by its name, in the order in which the decoder reads them."""
        return dict(vars(self))

    def __or__(self, other: Self) -> Self:
        """These inputs and then `other`'s, group by group."""
        pairs = zip(self.groups.values(), other.groups.values(), strict=True)
        return type(self)(*(own | others for own, others in pairs))
