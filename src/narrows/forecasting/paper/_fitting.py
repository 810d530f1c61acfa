"""From a panel and the user's settings to the poster's model. The poster gives no sizes."""

from dataclasses import replace

import numpy as np

from narrows.data import Panel, hash_ids
from narrows.forecasting import network
from narrows.forecasting._checks import LONGEST_LEAD
from narrows.forecasting._model import ForecastModel
from narrows.forecasting._settings import Settings
from narrows.forecasting.distribution import DEFAULT_COPULA, SCORES
from narrows.forecasting.features import observed
from narrows.forecasting.paper._builder import PaperBuilder
from narrows.forecasting.paper._training import draw_judged, train
from narrows.forecasting.paper._windows import Windows
from narrows.forecasting.training import (
    Architecture,
    Method,
    check_needs_no_training,
    choose_method,
)

# The network for one series. For a vector, each size grows by one with each further series.
_ONE_SERIES = Architecture(hidden_size=16, latent_size=4, decoder_size=32, window=48, beta=0.01)
# No size grows past this.
_LARGEST_GROWN = 64
# A step of many series costs as much as many steps of one, so the window shrinks, down to this.
_SHORTEST_WINDOW = 16
# The simple forecast is made directly for at least this many leads.
_FEWEST_SIMPLE_LEADS = 24


def fit(
    settings: Settings, panel: Panel, seasons: tuple[int, ...], h: int, seed: int
) -> tuple[ForecastModel, int]:
    """The model for a `training.sample`, and the gradient steps that it took on that."""
    rng = np.random.default_rng(seed)
    values = int(observed(panel).sum())
    method = choose_method(settings, values)
    members = len(panel) if settings.joint else 1
    architecture = _architecture(members).overridden_by(settings)
    season = seasons[0] if seasons else 1
    max_lead = min(settings.max_lead or h, _furthest_lead(panel))
    builder = PaperBuilder.of(panel, season, max_lead, architecture.window, members)
    model = _random_model(settings, architecture, builder, panel, seed, rng)
    if method is Method.FROM_NOTHING:
        windows = Windows.of(builder.read(panel))
        judged = draw_judged(windows, rng)
        if judged is not None:
            return train(model, windows, judged, settings, architecture.beta, values, rng)
    check_needs_no_training(settings, panel.schema)
    builder = replace(builder, max_lead=min(max(h, _FEWEST_SIMPLE_LEADS), LONGEST_LEAD))
    return replace(model, builder=builder, weights={}, share=0.0, draws_latent=False), 0


def _architecture(members: int) -> Architecture:
    def grown(size: int) -> int:
        return min(size + members - 1, _LARGEST_GROWN)

    return _ONE_SERIES._replace(
        hidden_size=grown(_ONE_SERIES.hidden_size),
        latent_size=grown(_ONE_SERIES.latent_size),
        decoder_size=grown(_ONE_SERIES.decoder_size),
        window=max(_ONE_SERIES.window // members, _SHORTEST_WINDOW),
    )


def _furthest_lead(panel: Panel) -> int:
    """The furthest lead that can be trained: half the series in which the median value lies."""
    counts = observed(panel)
    typical = int(np.median(counts.repeat(counts)))
    return min(max(typical // 2, 1), LONGEST_LEAD)


def _random_model(
    settings: Settings,
    architecture: Architecture,
    builder: PaperBuilder,
    panel: Panel,
    seed: int,
    rng: np.random.Generator,
) -> ForecastModel:
    sizes = network.Sizes.of(
        builder.columns,
        builder.members,
        hidden=architecture.hidden_size,
        latent=architecture.latent_size,
        width=architecture.decoder_size,
        gaussian=settings.output == "gaussian",
        copula=builder.max_lead > 1,
        member_heads=builder.members > 1,
    )
    return ForecastModel(
        builder,
        sizes,
        network.initial(sizes, rng),
        factors=np.ones(len(SCORES)),
        draws_latent=bool(settings.latent_noise and not settings.calibrate),
        keys=hash_ids(panel.ids) if settings.joint else np.zeros(0, np.uint64),
        seed=seed,
        share=1.0,
        copula=DEFAULT_COPULA,
        loadings=np.zeros((builder.members, 0)),
    )
