"""From a panel and the user's settings to a fitted model."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from narrows.data import Panel, hash_ids
from narrows.forecasting import network
from narrows.forecasting._checks import LONGEST_LEAD
from narrows.forecasting._model import ForecastModel
from narrows.forecasting._settings import Settings
from narrows.forecasting.distribution import DEFAULT_COPULA, SCORES
from narrows.forecasting.features import FeatureBuilder, observed, unpadded
from narrows.forecasting.network import Sizes, Weights
from narrows.forecasting.pipeline import PipelineBuilder
from narrows.forecasting.training import _schedule
from narrows.forecasting.training._adaptation import DecoderTrainer
from narrows.forecasting.training._method import (
    Architecture,
    Method,
    check_needs_no_training,
    choose_method,
)
from narrows.forecasting.training._sampler import draw_examples

if TYPE_CHECKING:
    from narrows.forecasting.training._descent import Trainer

# A fit reads at most this many rows.
_MOST_ROWS = 1_000_000
# It reads at most this many steps of any one series.
_MOST_STEPS = 200_000
# A joint fit needs every series, and reads at most this many rows of them all.
_MOST_JOINT_ROWS = 4_000_000
# However many series it has, it reads this many steps of each.
_FEWEST_JOINT_STEPS = 256
# AdamW's decay, where a whole network is trained.
_WEIGHT_DECAY = 0.3


def sample(panel: Panel, joint: bool) -> Panel:
    """The part of `panel` that a fit reads, in an order that depends on the ids alone."""
    order = np.argsort(hash_ids(panel.ids), kind="stable")
    if joint:
        steps = max(_MOST_JOINT_ROWS // len(panel), _FEWEST_JOINT_STEPS)
    else:
        if panel.schema.hierarchy is not None:
            panel = unpadded(panel)
        steps = _MOST_STEPS
        lengths = np.minimum(panel.lengths[order], steps)
        order = order[lengths.cumsum() - lengths < _MOST_ROWS]
    return panel.cut(order, panel.lengths[order] - steps, panel.lengths[order])


def fit(
    settings: Settings, panel: Panel, seasons: tuple[int, ...], h: int, seed: int
) -> tuple[ForecastModel, int]:
    """The model for a `sample`, and the gradient steps that it took on that."""
    rng = np.random.default_rng(seed)
    values = int(observed(panel).sum())
    method = choose_method(settings, values)
    architecture = Architecture(**network.pretrained().settings).overridden_by(settings)
    builder = PipelineBuilder.of(settings, panel, seasons, architecture.window)
    model = _random_model(settings, architecture, builder, panel, seed, rng)
    if method is not Method.FROM_NOTHING:
        model = _with_pretrained_weights(model)
    if method is Method.PRETRAINED:
        return model, 0

    cycles = np.median(panel.lengths) / max(builder.seasons)
    plan = _schedule.Plan.of(method, values, len(panel), cycles, settings.max_steps)
    furthest = min(settings.max_lead or h, LONGEST_LEAD)
    features = builder.read(panel)
    examples, held = draw_examples(features, furthest, plan.queries, settings.n_jobs, rng)
    if not _schedule.can_train(examples, held):
        check_needs_no_training(settings)
        return model, 0
    if settings.hierarchy is not None and not settings.joint and method is not Method.FROM_NOTHING:
        model = replace(model, totals_weights=model.weights)
    descent: _schedule.Descent
    if method is Method.ADAPTED:
        examples, descent = DecoderTrainer.of(model, examples)
    else:
        descent = trainer(
            model.weights, model.sizes, architecture.beta, _WEIGHT_DECAY, settings.latent_noise
        )
    return _schedule.train(model, descent, examples, held, plan, settings.calibrate, rng)


def trainer(
    weights: Weights, sizes: Sizes, beta: float, decay: float, noisy: bool, bias_rate: float = 1
) -> "Trainer":
    """Gradient descent on a whole network. JAX is imported only now."""
    from narrows.forecasting.training._descent import Trainer

    return Trainer(weights, sizes, beta, decay, noisy, bias_rate)


def _random_model(
    settings: Settings,
    architecture: Architecture,
    builder: FeatureBuilder,
    panel: Panel,
    seed: int,
    rng: np.random.Generator,
) -> ForecastModel:
    sizes = Sizes.of(
        builder.columns,
        builder.members,
        hidden=architecture.hidden_size,
        latent=architecture.latent_size,
        width=architecture.decoder_size,
        gaussian=settings.output == "gaussian",
        hurdle=True,
        copula=True,
        reversion=True,
        expands=True,
    )
    return ForecastModel(
        builder,
        sizes,
        network.initial(sizes, rng),
        factors=np.ones(len(SCORES)),
        draws_latent=False,
        keys=hash_ids(panel.ids) if settings.joint else np.zeros(0, np.uint64),
        seed=seed,
        share=1.0,
        copula=DEFAULT_COPULA,
        loadings=np.zeros((builder.members, 0)),
    )


def _with_pretrained_weights(model: ForecastModel) -> ForecastModel:
    pretrained = network.pretrained()
    columns = model.builder.columns
    weights = network.match_columns(pretrained.weights, pretrained.columns, columns, members=1)
    return replace(model, weights=weights)
