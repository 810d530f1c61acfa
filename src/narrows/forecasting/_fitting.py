"""From a panel and the user's settings to a fitted model."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from narrows.data import Panel, hash_ids
from narrows.forecasting import _examples
from narrows.forecasting._calibration import HeldOut
from narrows.forecasting._covariates import Coding, choose_cycles
from narrows.forecasting._distribution import DEFAULT_COPULA
from narrows.forecasting._inputs import Design, Source
from narrows.forecasting._model import LONGEST_REACH, Model
from narrows.forecasting._network import SCORES, Sizes
from narrows.forecasting._panels import observed
from narrows.forecasting._tape import Geometry

if TYPE_CHECKING:
    from narrows.forecasting import Forecaster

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
    settings: "Forecaster", panel: Panel, seasons: tuple[int, ...], h: int, seed: int
) -> tuple[Model, int]:
    """The model for a `sample`, and the gradient steps behind its network."""
    rng = np.random.default_rng(seed)
    model = _blank(settings, panel, _design(settings, panel, seasons, h), seed)
    source, steps = Source.of(model.design, panel), 0
    limits = _examples.split(panel, model.design.geometry.reach, panel.dated or settings.joint)
    early, held = _examples.Sampler(source, limits, rng), HeldOut(source, limits, rng)
    if early.values >= _FEWEST_TRAINED and len(held.truth) >= _FEWEST_HELD_OUT:
        model, steps = _train(settings, model, early, held, rng)
    return (model if model.share else _without_network(model, source, h, rng)), steps


def _without_network(model: Model, source: Source, h: int, rng: np.random.Generator) -> Model:
    """The simple forecast learns as it goes, so most of the past can calibrate it."""
    held = HeldOut(source, source.panel.lengths // 3, rng)
    if len(held.truth) >= _FEWEST_HELD_OUT:
        model = replace(held.calibrate(replace(model, weights={})), weights=model.weights)
    geometry = model.design.geometry._replace(reach=min(max(h, 24), LONGEST_REACH))
    return replace(model, design=replace(model.design, geometry=geometry), draws_latent=False)


def _train(
    settings: "Forecaster",
    model: Model,
    early: _examples.Sampler,
    held: HeldOut,
    rng: np.random.Generator,
) -> tuple[Model, int]:
    """Stop and calibrate by the held-out data, then learn from those too: they are the newest."""
    from narrows.forecasting._training import Trainer

    decay = np.clip(0.2 * (50_000 / early.values) ** 0.7, 0.2, 2.5 if settings.lags else 0.8)
    trainer = Trainer(model.sizes, settings.beta, decay, rng)
    everything = _examples.Sampler(early.source, early.source.panel.lengths, rng)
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


def _design(settings: "Forecaster", panel: Panel, seasons: tuple[int, ...], h: int) -> Design:
    season = seasons[0] if seasons else 1
    counts = observed(panel)
    # The length of the series in which the median value lies.
    typical = int(np.quantile(counts, 0.5, weights=counts + 1e-9, method="inverted_cdf"))
    reach = max(min(h, settings.max_lead or h, LONGEST_REACH, typical // 2), 1)
    long_season = seasons[1] if len(seasons) > 1 else 7 * season
    memory = max(14 * season, 256) if settings.lags else 1_024
    schema, columns = panel.schema, panel.covariates
    return Design(
        Geometry(season, long_season, memory, reach, bool(settings.lags)),
        window=int(settings.window),
        members=len(panel) if settings.joint else 1,
        least=max(min(season + 2, typical // 3), 6),
        cycles=choose_cycles(panel, season) if settings.lags else [],
        future=[Coding.of(name, columns[name]) for name in schema.futures],
        past=[Coding.of(name, columns[name]) for name in columns if name not in schema.futures],
        static=[Coding.of(name, panel.static[name]) for name in schema.statics],
    )


def _blank(settings: "Forecaster", panel: Panel, design: Design, seed: int) -> Model:
    """A model with no network and no calibration, which gives the simple forecast."""
    sizes = Sizes(
        **design.widths(),
        hidden=int(settings.hidden_size),
        latent=int(settings.latent_size),
        width=int(settings.decoder_size),
        gaussian=settings.output == "gaussian",
    )
    return Model(
        design,
        sizes,
        weights={},
        share=0.0,
        factors=np.ones(len(SCORES)),
        copula=DEFAULT_COPULA,
        loadings=np.zeros((design.members, 0)),
        draws_latent=bool(settings.latent_noise and not settings.calibrate),
        keys=hash_ids(panel.ids)[: len(panel) * bool(settings.joint)],
        seed=seed,
    )
