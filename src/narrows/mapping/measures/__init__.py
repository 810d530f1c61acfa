"""Plain measurements of series in the user's units, and the words for how they differ."""

from narrows.mapping.measures._catalog import Catalog
from narrows.mapping.measures._compare import RULES, TAIL, Comparison, Usual, quantiles
from narrows.mapping.measures._measure import figure
from narrows.mapping.measures._measurements import Measurements, measure
from narrows.mapping.measures._names import cycle_words
from narrows.mapping.measures._plan import FEWEST_CYCLES, Plan
from narrows.mapping.measures._profiles import cluster_profiles, spectra, volume_shares

__all__ = [
    "FEWEST_CYCLES",
    "RULES",
    "TAIL",
    "Catalog",
    "Comparison",
    "Measurements",
    "Plan",
    "Usual",
    "cluster_profiles",
    "cycle_words",
    "figure",
    "measure",
    "quantiles",
    "spectra",
    "volume_shares",
]
