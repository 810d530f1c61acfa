"""The default forecaster: history, effects, candidates, network and constraints, in a row."""

from narrows.forecasting.pipeline._builder import PipelineBuilder
from narrows.forecasting.pipeline._describing import Describer, Origins
from narrows.forecasting.pipeline._effects import factors_and_amounts
from narrows.forecasting.pipeline._stages import Pipeline

__all__ = ["Describer", "Origins", "Pipeline", "PipelineBuilder", "factors_and_amounts"]
