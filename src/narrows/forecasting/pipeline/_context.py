"""The decoder's inputs that only a user's data can give a meaning. They start with no weight."""

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting.features import Inputs, context
from narrows.forecasting.pipeline._settings import HARMONICS, PipelineSettings

# Static columns are magnified by this, so that they gain weight in a few steps.
_STATIC_GAIN = 6
# They are first held within this many standard deviations.
_LARGEST_STATIC = 5


def static_and_phases(
    settings: PipelineSettings, panel: Panel, series: Ints, positions: Ints
) -> list[NDArray]:
    """Blocks (windows, queries, columns), for the targets at `positions` of `series`."""
    blocks: list[NDArray] = []
    if settings.static:
        static = context.encode(settings.static, panel.static, len(panel))
        blocks.append(_STATIC_GAIN * static[series].clip(-_LARGEST_STATIC, _LARGEST_STATIC))
    if settings.cycles:
        waves = context.phases(
            panel, settings.cycles, settings.season, series.ravel(), positions.ravel()
        )
        blocks.append(waves.reshape(*series.shape, -1))
    if settings.wave_names:
        turns = (panel.ticks[series] + positions)[..., None] / settings.long_season * HARMONICS
        for wave in (np.sin, np.cos):
            blocks.append(np.where(panel.named, wave(2 * np.pi * turns), 0))
    return blocks


def with_context(inputs: Inputs, blocks: list[NDArray], settings: PipelineSettings) -> Inputs:
    """`inputs` of both readings, with the `blocks` in their places among the side inputs."""
    if not blocks:
        return inputs
    is_described = np.isin(settings.columns.side, settings.pretrained_columns)
    context = np.concatenate(blocks, axis=-1)

    def widened(reading: Inputs, own_context: NDArray) -> Inputs:
        side = np.empty((*reading.scale.shape, len(is_described)), np.float32)
        side[..., is_described] = reading.side
        side[..., ~is_described] = own_context
        return reading._replace(side=side)

    if inputs.second is not None:
        inputs = inputs._replace(second=widened(inputs.second, context[inputs.doubtful]))
    return widened(inputs, context)
