"""A fitted model: everything that a forecast needs but the data."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting import network
from narrows.forecasting._arrays import Floats, Singles
from narrows.forecasting.distribution import SCORES, widen
from narrows.forecasting.features import FeatureBuilder, Origins, PanelFeatures, Queries
from narrows.forecasting.network import Sizes, Weights

# Forecasts are decoded this many at a time, so that the layers stay in cache.
_DECODED = 1_024


class EncoderState(NamedTuple):
    """What `recur` gives for the last step of each window, and whether that step was seen."""

    states: Singles
    posteriors: Singles
    seen: NDArray[np.bool_]


@dataclass(frozen=True)
class ForecastModel:
    """A network, and what held-out data said of it.

    Attributes
    ----------
    weights
        Empty where no network is used.
    share
        The network's part in the forecast; the simple forecast has the rest.
    factors : (11,)
        How far each knot is moved out from the median.
    copula : (kernels,)
        The weights of the correlations between leads.
    loadings : (members, factors)
        How the errors of jointly modelled series move together.
    draws_latent
        Whether paths draw z_t. If not they take its mean, and `factors` stand for its spread.
    keys : (members,)
        The hashed ids of jointly modelled series, in rising order.
    """

    builder: FeatureBuilder
    sizes: Sizes
    weights: Weights
    share: float
    factors: Floats
    copula: Floats
    loadings: Floats
    draws_latent: bool
    keys: NDArray[np.uint64]
    seed: int

    def knots(
        self, features: PanelFeatures, queries: Queries, state: EncoderState | None = None
    ) -> Floats:
        """The knots (queries, 11) of forecasts from the ends of windows, before the floor at zero.

        `state` is the encoder's at those ends, if it is at hand.
        """
        origins = features.locate(queries)
        usable = features.usable(origins)
        knots = np.zeros((len(usable), len(SCORES)))
        shares = usable * self.share
        if shares.any():
            state = state or self.encode(*features.encoder_inputs(queries))
            side = features.decoder_inputs(origins)
            knots += shares[:, None] * self.decode(features, origins, state, side)
        if (rest := shares < 1).any():
            chosen = Origins(*(part[rest] for part in origins))
            knots[rest] += (1 - shares[rest, None]) * features.fallback(chosen)
        return widen(knots, np.where(usable[:, None], self.factors, 1))

    def encode(
        self, x: Singles, seen: NDArray[np.bool_], noise: Singles | None = None
    ) -> EncoderState:
        """Run the cell over windows: on the mean of z_t, unless given `noise`."""
        if noise is None:
            noise = np.zeros((len(x), 1, 1), np.float32)
        states, posteriors = network.recur(self.weights, self.sizes, x, seen, noise)
        return EncoderState(states[-1], posteriors[-1], seen[-1, :, 0])

    def decode(
        self, features: PanelFeatures, origins: Origins, state: EncoderState, side: Singles
    ) -> Floats:
        """The network's own knots, in the data's units."""
        states = state.states.repeat(len(side) // len(state.states), axis=0)
        members = origins.series % self.builder.members
        parts = (slice(at, at + _DECODED) for at in range(0, len(side), _DECODED))
        decode = partial(network.decode, self.weights, self.sizes)
        knots = np.concatenate([decode(states[part], members[part], side[part]) for part in parts])
        # Blanks at the end of a series can put a target beyond the leads that were trained.
        if (beyond := origins.leads / self.builder.max_lead).max() > 1:
            knots = widen(knots, np.sqrt(np.maximum(beyond, 1))[:, None])
        centre, scale = features.units(origins)
        return centre[:, None] + scale[:, None] * knots

    def bits(self, state: EncoderState) -> Floats:
        """KL(enc ‖ prior) at the last step of each window, in bits."""
        nats = network.divergence(self.weights, self.sizes, state.states, state.posteriors)
        return np.maximum(nats, 0) * state.seen / np.log(2)
