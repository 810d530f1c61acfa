"""From a panel and the user's settings to a fitted model."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from narrows.data import InputError, Panel, hash_ids
from narrows.forecasting import network
from narrows.forecasting._checks import LONGEST_LEAD
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import DEFAULT_COPULA, SCORES
from narrows.forecasting.features import FeatureBuilder, observed
from narrows.forecasting.format1 import Format1Builder
from narrows.forecasting.network import Sizes, Weights
from narrows.forecasting.pipeline import PipelineBuilder
from narrows.forecasting.training import _schedule
from narrows.forecasting.training._adaptation import DecoderTrainer
from narrows.forecasting.training._sampler import draw_examples

# A fit reads at most this many rows, and this many of any one series.
_MOST_ROWS, _MOST_STEPS = 1_000_000, 200_000
# The values that it takes to adapt the pretrained network, and to train the poster's.
_FEWEST_ADAPTED, _FEWEST_TRAINED = 500, 80
#: The poster's network for one series, and its β. For a vector, each size grows by one a member.
_POSTER = {"hidden_size": 16, "latent_size": 4, "decoder_size": 32, "window": 48, "beta": 0.01}
_LARGEST_GROWN, _VECTOR_WINDOW, _WEIGHT_DECAY = 128, 8, 0.3


def sample(panel: Panel, joint: bool) -> Panel:
    """The part of `panel` that a fit reads, in an order that depends on the ids alone."""
    order = np.argsort(hash_ids(panel.ids), kind="stable")
    steps = max(4 * _MOST_ROWS // len(panel), 256) if joint else _MOST_STEPS
    if not joint:
        lengths = np.minimum(panel.lengths[order], steps)
        order = order[lengths.cumsum() - lengths < _MOST_ROWS]
    return panel.cut(order, panel.lengths[order] - steps, panel.lengths[order])


def fit(
    settings: SimpleNamespace, panel: Panel, seasons: tuple[int, ...], h: int, seed: int
) -> tuple[ForecastModel, int]:
    """The model for a `sample`, and the gradient steps that it took on that."""
    rng, pretrained = np.random.default_rng(seed), network.pretrained()
    defaults = (
        pretrained.settings if settings.lags else _poster(len(panel) if settings.joint else 1)
    )
    given = {k: getattr(settings, k) for k in defaults if getattr(settings, k) is not None}
    settings = SimpleNamespace(**vars(settings) | defaults | given)
    builder: FeatureBuilder = (
        PipelineBuilder.of(settings, panel, seasons)
        if settings.lags
        else Format1Builder.of(settings, panel, h)
    )
    model = _untrained(settings, panel, builder, seed, rng)
    resized = [k for k in defaults if k != "beta" and defaults[k] != getattr(settings, k)]
    if starts_trained := settings.lags and settings.output == "quantiles" and not resized:
        weights = network.match_columns(pretrained.weights, pretrained.columns, builder.columns, 1)
        model = replace(model, weights=weights)
    elif not settings.max_steps:
        raise InputError(
            "max_steps=0 forecasts with the pretrained network, whose sizes, lags and output are "
            "fixed. Leave those at their defaults, or let it train."
        )
    values = int(observed(panel).sum())
    # A decoder that is adapted to noisy series misreads their smooth totals.
    kept = values < _FEWEST_ADAPTED or (settings.hierarchy is not None and not settings.joint)
    if not settings.max_steps or (starts_trained and kept):
        return model, 0
    if values < _FEWEST_TRAINED and not settings.lags:
        builder = replace(builder, max_lead=min(max(h, 24), LONGEST_LEAD))
        return replace(model, builder=builder, weights={}, share=0.0, draws_latent=False), 0
    plan = _schedule.Plan.of(values, len(panel), settings.max_steps, starts_trained)
    furthest = min(h, settings.max_lead or h, builder.max_lead, LONGEST_LEAD)
    examples, held = draw_examples(
        builder.read(panel), furthest, plan.queries, settings.n_jobs, rng
    )
    if starts_trained and settings.latent_noise and settings.beta == defaults["beta"]:
        examples, descent = DecoderTrainer.of(model, examples)
    else:
        descent = trainer(
            model.weights, model.sizes, settings.beta, _WEIGHT_DECAY, settings.latent_noise
        )
    return _schedule.train(model, descent, examples, held, plan, settings.calibrate, rng)


def trainer(weights: Weights, sizes: Sizes, beta: float, decay: float, noisy: bool) -> Any:
    """Gradient descent on a whole network. JAX is imported only now."""
    from narrows.forecasting.training._descent import Trainer

    return Trainer(weights, sizes, beta, decay, noisy)


def _poster(members: int) -> dict:
    sizes = ("hidden_size", "latent_size", "decoder_size")
    grown = {k: min(_POSTER[k] + members - 1, _LARGEST_GROWN) for k in sizes}
    # A step of many series costs as much as many steps of one.
    return _POSTER | grown | {"window": max(_POSTER["window"] // members, _VECTOR_WINDOW)}


def _untrained(
    settings: SimpleNamespace,
    panel: Panel,
    builder: FeatureBuilder,
    seed: int,
    rng: np.random.Generator,
) -> ForecastModel:
    sizes = Sizes.of(
        builder.columns,
        builder.members,
        hidden=int(settings.hidden_size),
        latent=int(settings.latent_size),
        width=int(settings.decoder_size),
        gaussian=settings.output == "gaussian",
        hurdle=builder.max_lead > 1,
    )
    return ForecastModel(
        builder,
        sizes,
        network.initial(sizes, rng),
        factors=np.ones(len(SCORES)),
        draws_latent=bool(settings.latent_noise and not settings.calibrate and not settings.lags),
        keys=hash_ids(panel.ids)[: len(panel) * bool(settings.joint)],
        seed=seed,
        share=1.0,
        copula=DEFAULT_COPULA,
        loadings=np.zeros((builder.members, 0)),
    )
