"""From a panel and the user's settings to a fitted model."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np

from narrows.data import Panel, hash_ids
from narrows.forecasting._checks import LONGEST_LEAD
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import DEFAULT_COPULA, SCORES
from narrows.forecasting.features import FeatureBuilder, Format1Builder, PanelFeatures
from narrows.forecasting.network import Sizes
from narrows.forecasting.training import _examples
from narrows.forecasting.training._calibration import HeldOut

# A fit reads at most this many rows, and this many of any one series.
_MOST_ROWS, _MOST_STEPS = 4_000_000, 200_000
# A network needs this many values to train on, and any calibration this many held out.
_FEWEST_TRAINED, _FEWEST_HELD_OUT = 80, 8


def sample(panel: Panel, joint: bool) -> Panel:
    """The part of `panel` that a fit reads, in an order that depends on the ids alone."""
    order = np.argsort(hash_ids(panel.ids), kind="stable")
    rows = _MOST_ROWS // (1 + len(panel.covariates))
    steps = max(rows // len(panel), 256) if joint else _MOST_STEPS
    if not joint:
        lengths = np.minimum(panel.lengths[order], steps)
        order = order[lengths.cumsum() - lengths < rows]
    return panel.cut(order, panel.lengths[order] - steps, panel.lengths[order])


def fit(
    settings: SimpleNamespace, panel: Panel, seasons: tuple[int, ...], h: int, seed: int
) -> tuple[ForecastModel, int]:
    """The model for a `sample`, and the gradient steps behind its network."""
    rng = np.random.default_rng(seed)
    model = _blank(settings, panel, Format1Builder.of(settings, panel, seasons, h), seed)
    features, steps = model.builder.read(panel), 0
    limits = _examples.split(panel, model.builder.max_lead, panel.shares_times or settings.joint)
    early, held = _examples.Sampler(features, limits, rng), HeldOut(features, limits, rng)
    if early.values >= _FEWEST_TRAINED and len(held.truth) >= _FEWEST_HELD_OUT:
        model, steps = _train(settings, model, early, held, rng)
    return (model if model.share else _without_network(model, features, h, rng)), steps


def _without_network(
    model: ForecastModel, features: PanelFeatures, h: int, rng: np.random.Generator
) -> ForecastModel:
    """The simple forecast learns as it goes, so most of the past can calibrate it."""
    held = HeldOut(features, features.panel.lengths // 3, rng)
    if len(held.truth) >= _FEWEST_HELD_OUT:
        model = replace(held.calibrate(replace(model, weights={})), weights=model.weights)
    builder = replace(model.builder, max_lead=min(max(h, 24), LONGEST_LEAD))
    return replace(model, builder=builder, draws_latent=False)


def _train(
    settings: SimpleNamespace,
    model: ForecastModel,
    early: _examples.Sampler,
    held: HeldOut,
    rng: np.random.Generator,
) -> tuple[ForecastModel, int]:
    """Stop and calibrate by the held-out data, then learn from those too: they are the newest."""
    from narrows.forecasting.training._descent import Trainer

    decay = np.clip(0.2 * (50_000 / early.values) ** 0.7, 0.2, 2.5 if settings.lags else 0.8)
    trainer = Trainer(model.sizes, settings.beta, decay, rng)
    everything = _examples.Sampler(early.features, early.features.panel.lengths, rng)
    first, second = (
        partial(sampler.draw, model.sizes.latent, settings.latent_noise)
        for sampler in (early, everything)
    )
    # Few values bear few steps; but without candidates to start from there is more to learn.
    most = min(settings.max_steps, int((12 if settings.lags else 20) * np.sqrt(early.values)))
    steps = trainer.search(
        first,
        lambda weights: held.loss(held.network(replace(model, weights=weights))),
        (most + 1) // 2,
    )
    fitted = replace(model, weights=trainer.weights, share=1.0)
    fitted = held.calibrate(fitted) if settings.calibrate else fitted
    more = min(max(steps, most // 4), most - steps)
    trainer.finish(second, more)
    finished = replace(fitted, weights=trainer.weights)
    return held.undo_narrowing(fitted, finished) if settings.calibrate else finished, steps + more


def _blank(
    settings: SimpleNamespace, panel: Panel, builder: FeatureBuilder, seed: int
) -> ForecastModel:
    """A model with no network and no calibration, which gives the simple forecast."""
    sizes = Sizes.of(
        builder.columns,
        builder.members,
        hidden=int(settings.hidden_size),
        latent=int(settings.latent_size),
        width=int(settings.decoder_size),
        gaussian=settings.output == "gaussian",
    )
    return ForecastModel(
        builder,
        sizes,
        weights={},
        share=0.0,
        factors=np.ones(len(SCORES)),
        copula=DEFAULT_COPULA,
        loadings=np.zeros((builder.members, 0)),
        draws_latent=bool(settings.latent_noise and not settings.calibrate),
        keys=hash_ids(panel.ids)[: len(panel) * bool(settings.joint)],
        seed=seed,
    )
