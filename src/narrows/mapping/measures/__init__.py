"""Plain measurements of series in the user's units, and the words for how they differ."""

from narrows.mapping.measures._block import IDLE
from narrows.mapping.measures._catalog import Catalog
from narrows.mapping.measures._compare import RULES, TAIL, Comparison, Usual, quantiles
from narrows.mapping.measures._measure import figure
from narrows.mapping.measures._measurements import Measurements, bins_reached, measure
from narrows.mapping.measures._names import cycle_words
from narrows.mapping.measures._plan import FEWEST_CYCLES, WHOLE_CYCLE, Plan
from narrows.mapping.measures._profiles import cluster_profiles, spectra, volume_shares

__all__ = [
    "FEWEST_CYCLES",
    "IDLE",
    "RULES",
    "TAIL",
    "WHOLE_CYCLE",
    "Catalog",
    "Comparison",
    "Measurements",
    "Plan",
    "Usual",
    "bins_reached",
    "cluster_profiles",
    "cycle_words",
    "figure",
    "measure",
    "quantiles",
    "spectra",
    "volume_shares",
]
