"""Built-in data, as long frames."""

from narrows.datasets._sunspots import sunspots
from narrows.datasets._synthetic import cauchy, narma

__all__ = ["cauchy", "narma", "sunspots"]
