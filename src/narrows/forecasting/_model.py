"""A fitted model: everything that a forecast needs but the data."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from narrows.forecasting import network
from narrows.forecasting._arrays import Floats, Singles
from narrows.forecasting.distribution import SCORES, Marginals, mixture
from narrows.forecasting.features import FeatureBuilder, Inputs, PanelFeatures, Queries
from narrows.forecasting.network import Sizes, Weights

# Forecasts are decoded this many at a time, so that the layers stay in cache.
_DECODED = 1_024
# Nothing is surer to be zero than this.
_SUREST = 1 - 1e-6


class EncoderState(NamedTuple):
    """What `recur` gives for the last step of each window, and whether that step was seen."""

    states: Singles
    posteriors: Singles
    seen: NDArray[np.bool_]


class Outputs(NamedTuple):
    """The decoder's knots (queries, 11), and its chances (queries,) of a zero and a reversion."""

    knots: Floats
    zero: Floats
    reversion: Floats

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.zeros((count, len(SCORES))), np.zeros(count), np.zeros(count))


class Forecast(NamedTuple):
    """Distributions, and what they came from. `state` is None where there is no network."""

    marginals: Marginals
    inputs: Inputs
    state: EncoderState | None


@dataclass(frozen=True)
class ForecastModel:
    """A network, and what held-out data said of it.

    Attributes
    ----------
    weights
        Empty where no network is used.
    factors : (11,)
        How far each knot is moved out from the median.
    draws_latent
        Whether paths draw z_t. If not they take its mean, and `factors` stand for its spread.
    keys : (members,)
        The hashed ids of jointly modelled series, in rising order.
    share
        The network's part in the forecast, beside the simple forecast of the format 1 features.
    copula : (kernels,)
        The weights of the correlations between leads, unless the network gives each series its own.
    loadings : (members, factors)
        How the errors of a joint model of format 1 move together.
    totals_weights
        The network that forecasts totals, where that is another: one that has been adapted to
        noisy series misreads their smooth sums.
    """

    builder: FeatureBuilder
    sizes: Sizes
    weights: Weights
    factors: Floats
    draws_latent: bool
    keys: NDArray[np.uint64]
    seed: int
    share: float
    copula: Floats
    loadings: Floats
    totals_weights: Weights = field(default_factory=dict)

    def for_totals(self) -> Self:
        """The model that forecasts sums of the series."""
        if not self.totals_weights:
            return self
        return replace(self, weights=self.totals_weights, factors=np.ones(len(SCORES)))

    def forecast(
        self, features: PanelFeatures, queries: Queries, noise: Singles | None = None
    ) -> Forecast:
        """Forecast from the ends of windows: on the mean of z_t, unless given `noise`."""
        inputs = features.inputs(queries)
        state = self.encode(inputs.x, inputs.seen, noise) if self.weights else None
        return Forecast(self.distributions(features, queries, inputs, state), inputs, state)

    def distributions(
        self, features: PanelFeatures, queries: Queries, inputs: Inputs, state: EncoderState | None
    ) -> Marginals:
        """Where the history has two readings, the result is a mixture of a forecast from each."""
        if state is None:
            outputs = Outputs.blank(inputs.scale.size)
        else:
            members = np.broadcast_to(queries.members, inputs.scale.shape)
            outputs = self.decode(state.states, members, inputs.side)
        first = features.marginals(
            queries, inputs, outputs.knots, outputs.zero, self.share, self.factors
        )
        if state is None or inputs.second is None or inputs.gap is None:
            return first
        second_state = self.encode(inputs.second.x, inputs.second.seen)
        second_queries = queries.take(inputs.doubtful)
        second = self.distributions(features, second_queries, inputs.second, second_state)
        doubtful = inputs.doubtful.repeat(inputs.scale.shape[1])
        chances = np.where(inputs.gap.ravel() == 0, 0, outputs.reversion)
        mixed = mixture(first.take(doubtful), second, chances[doubtful])
        first.knots[doubtful] = mixed.knots
        first.zero[doubtful] = mixed.zero
        return first

    def encode(
        self, x: Singles, seen: NDArray[np.bool_], noise: Singles | None = None
    ) -> EncoderState:
        if noise is None:
            noise = np.zeros((len(x), 1, 1), np.float32)
        states, posteriors = network.recur(self.weights, self.sizes, x, seen, noise)
        return EncoderState(states[-1], posteriors[-1], seen[-1, :, 0])

    def decode(self, states: Singles, members: NDArray, side: Singles) -> Outputs:
        """The outputs for each of (windows, queries), in a row."""
        windows = np.arange(len(side)).repeat(side.shape[1])
        members = members.ravel()
        side = side.reshape(len(windows), -1)
        outputs = Outputs.blank(len(windows))
        for at in range(0, len(side), _DECODED):
            part = slice(at, at + _DECODED)
            decoded = network.decode(
                self.weights, self.sizes, states[windows[part]], members[part], side[part]
            )
            outputs.knots[part] = decoded.knots
            outputs.zero[part] = np.minimum(expit(decoded.zero.astype(np.float64)), _SUREST)
            outputs.reversion[part] = expit(decoded.reversion)
        return outputs

    def copulas(self, state: EncoderState | None) -> Floats:
        """The weights (windows or 1, kernels) of the correlations between leads."""
        if state is None or not self.sizes.copula:
            return self.copula[None]
        return network.dependence(self.weights, state.states).astype(np.float64)

    def bits(self, state: EncoderState) -> Floats:
        """KL(enc ‖ prior) at the last step of each window, in bits."""
        nats = network.divergence(self.weights, self.sizes, state.states, state.posteriors)
        return np.maximum(nats, 0) * state.seen / np.log(2)
