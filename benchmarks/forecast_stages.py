"""What each stage is worth: the pretrained forecaster's scores with that one stage left out.

The network is not trained again for it, so a loss here is an upper limit on a stage's worth.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from common import report
from families import FAMILIES, draw_from, faults
from families.forecasters import narrows_forecast
from forecast_protocol import TASKS, geometric_mean, load, run

import narrows
from narrows.forecasting.constraints import Bounds
from narrows.forecasting.effects import EffectsModel

# Log-odds that rule a candidate or an outcome out.
NEVER = -50


def with_builder(model, **settings):
    return replace(model, builder=replace(model.builder, **settings))


def without_history(model):
    """The values are read as they were recorded."""
    return with_builder(model, cleans=False, local_clock=False)


def without_effects(model):
    return with_builder(model, effects=EffectsModel(model.builder.season))


def without_candidates(model):
    """The median starts from the weighted smoothers alone."""
    is_centre = np.array(model.builder.columns.candidates) == "pool.weighted"
    bias = np.where(is_centre, 0, NEVER).astype(np.float32)
    mixture = {"mixture": 0 * model.weights["mixture"], "mixture_bias": bias}
    return replace(model, weights=model.weights | mixture)


def without_network(model):
    """A normal distribution around the weighted smoothers, about as wide as their past errors."""
    weights = without_candidates(model).weights
    heads = {name: 0 * weights[name] for name in ("head", "zero", "reversion")}
    heads["head_bias"] = np.float32([0] + [0.5] * 10)
    heads["zero_bias"] = heads["reversion_bias"] = np.float32([NEVER])
    return replace(model, weights=weights | heads)


def without_constraints(model):
    return with_builder(model, bounds=Bounds.of(None))


LEFT_OUT = {
    "nothing": lambda model: model,
    "history": without_history,
    "effects": without_effects,
    "candidates": without_candidates,
    "network": without_network,
    "constraints": without_constraints,
}


def ablated(alter, **options):
    """An untrained forecaster, whose model is altered after each fit."""

    class Ablated(narrows.Forecaster):
        def fit(self, df, h=None):
            super().fit(df, h)
            self.model_ = alter(self.model_)
            return self

    return Ablated(**options | {"max_steps": 0})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10, help="of each family")
    draws = [draw_from(f, k) for k in range(parser.parse_args().draws) for f in FAMILIES]
    rows = {}
    for stage, alter in LEFT_OUT.items():
        make = partial(ablated, alter)
        ratios = [run(load(name), task, make=make)["of Chronos-2"] for name, task in TASKS.items()]
        right = [not faults(draw, narrows_forecast(draw, make)) for draw in draws]
        rows[stage] = {"loss over Chronos-2's": geometric_mean(ratios), "right": np.mean(right)}
    report("forecast_stages", pd.DataFrame(rows).T.rename_axis("left out"))


if __name__ == "__main__":
    main()
