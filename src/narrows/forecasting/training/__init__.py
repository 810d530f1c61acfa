"""From a panel and the user's settings to a fitted model, and the parts that `paper` shares."""

from narrows.forecasting.training._examples import Examples, draw_leads
from narrows.forecasting.training._fitting import fit, sample, trainer
from narrows.forecasting.training._held_out import Verdict, calibration_factors, held_part, judge
from narrows.forecasting.training._method import (
    Architecture,
    Method,
    check_needs_no_training,
    choose_method,
)
from narrows.forecasting.training._sampler import held_out
from narrows.forecasting.training._schedule import Descent

__all__ = [
    "Architecture",
    "Descent",
    "Examples",
    "Method",
    "Verdict",
    "calibration_factors",
    "check_needs_no_training",
    "choose_method",
    "draw_leads",
    "fit",
    "held_out",
    "held_part",
    "judge",
    "sample",
    "trainer",
]
