"""From the state and the side inputs to a forecast, and the loss of that forecast."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting.distribution import MEDIAN, PROBABILITIES, SCORES, pinball
from narrows.forecasting.network._weights import Array, Sizes, Weights, dense, relu, squash

#: The candidates reach the decoder softly held within this many scales of the centre.
FURTHEST_CANDIDATE = 25
# This share of that is undone in their mean. All of it would let the mean grow without limit.
_UNDONE = 0.97
#: What the head's first output is multiplied by, to give the offset from the candidates.
OFFSET_GAIN = 0.3
#: What the softplus of the head's other outputs is multiplied by, to give the gaps between knots.
GAP_GAIN = 1.3
# The narrowest gap between knots, for each standard deviation that lies between them.
_LEAST_GAP = 1e-3
#: The weight of the loss on zeros, beside that on the knots.
ZERO_WEIGHT = 0.5
#: The same, of the loss on reversions.
REVERSION_WEIGHT = 1.0
#: The knots' probabilities, in the network's precision.
KNOT_PROBABILITIES = PROBABILITIES.astype(np.float32)


def _outward() -> Array:
    """Row j adds the gap between knots j and j + 1 to every knot beyond it from the median."""
    gap, knot = np.ogrid[: len(SCORES) - 1, : len(SCORES)]
    above = (gap >= MEDIAN) & (knot > gap)
    below = (gap < MEDIAN) & (knot <= gap)
    return (np.diff(SCORES)[:, None] * np.select([above, below], [1, -1])).astype(np.float32)


#: From gaps (queries, 10) to each knot's distance from the median (queries, 11).
OUTWARD = _outward()


class Decoded(NamedTuple):
    """A forecast in units of the scale, and the layers on the way to it.

    Attributes
    ----------
    knots : (queries, 11)
        Quantiles of the value, if it is not a hurdle's zero.
    zero : (queries,)
        The log-odds of that zero.
    reversion : (queries,)
        The log-odds that doubtful newest values will not have lasted. The knots and the zero
        describe the other case.
    inputs, first, hidden, head, logits : (queries, …)
        The side inputs as the layers read them, the two hidden layers, the raw offset and gaps,
        and the candidates' logits. `decoder_gradient` needs these.
    """

    knots: Array
    zero: Array
    reversion: Array
    inputs: Array
    first: Array
    hidden: Array
    head: Array
    logits: Array


class Outcomes(NamedTuple):
    """What happened. Each field is (queries,), and all but the first hold 0 or 1.

    Attributes
    ----------
    targets
        The value, in the network's units.
    hurdle, zero
        Whether a zero had a chance of its own, and whether the value was such a zero.
    doubted, reverted
        Whether the forecast had a second reading, and whether the value bore that one out. If it
        did, the other fields do not count.
    """

    targets: Array
    hurdle: Array
    zero: Array
    doubted: Array
    reverted: Array

    @property
    def on_knots(self) -> Array:
        """1 where it is the knots that the value is a draw from."""
        return (1 - self.zero) * (1 - self.reverted)


class Mixture(NamedTuple):
    """Shares (queries, candidates) that sum to 1, and the mean (queries, 1) that they give."""

    shares: Array
    mean: Array


def decode(weights: Weights, sizes: Sizes, states: Array, members: Array, side: Array) -> Decoded:
    """dec(z_t, h_{t-1}): a Gaussian, or free quantiles, for each query.

    Parameters
    ----------
    states : (queries, latent + hidden)
    members : (queries,)
        Which series of a vector each query is of. Not read where there is one.
    side : (queries, candidates + effects + context)
    """
    xp = side.__array_namespace__()
    inputs = squash(_from_reference(sizes, side))
    from_state = _from_state(weights, sizes, states, members)
    first = relu(from_state + dense(weights, "decoder_side", inputs))
    hidden = first + relu(dense(weights, "decoder", first))
    head = dense(weights, "head", hidden)
    if sizes.member_heads:
        own = (hidden[..., None] * weights["member_head"][members]).sum(axis=1)
        head = head + own + weights["member_head_bias"][members]
    logits = dense(weights, "mixture", hidden)

    median = head[:, :1]
    if sizes.candidates:
        _, robust = mixtures(side[:, : sizes.candidates], logits)
        median = median * OFFSET_GAIN + robust.mean * expansion(sizes, robust.mean)
    if sizes.effects:
        effects = side[:, sizes.effect_columns] * dense(weights, "effects", hidden)
        median = median + effects.sum(axis=1, keepdims=True)

    gaps = GAP_GAIN * xp.logaddexp(head[:, 1:], 0) + _LEAST_GAP
    # A Gaussian has one gap, σ_dec, for every pair of knots.
    outward = OUTWARD.sum(axis=0, keepdims=True) if sizes.gaussian else OUTWARD
    even_odds = xp.zeros_like(head[:, 0])
    zero = dense(weights, "zero", hidden)[:, 0] if sizes.hurdle else even_odds
    reversion = dense(weights, "reversion", hidden)[:, 0] if sizes.reversion else even_odds
    return Decoded(median + gaps @ outward, zero, reversion, inputs, first, hidden, head, logits)


def _from_state(weights: Weights, sizes: Sizes, states: Array, members: Array) -> Array:
    """The state's part in the first layer. An older vector's series scale and shift it."""
    shared = dense(weights, "decoder_state", states)
    if sizes.members == 1 or sizes.member_heads:
        return shared
    own = weights["member"][members]
    return shared * (1 + own[:, : sizes.width]) + own[:, sizes.width :]


def _from_reference(sizes: Sizes, side: Array) -> Array:
    """Measured from one of their number, the candidates' small differences survive squashing."""
    if sizes.reference is None:
        return side
    is_candidate = np.arange(side.shape[1]) < sizes.candidates
    return side.__array_namespace__().where(
        is_candidate, side - side[:, sizes.reference, None], side
    )


def expansion(sizes: Sizes, mean: Array) -> Array:
    """The factor that takes a mean of softly limited candidates back to its true distance."""
    if not sizes.expands:
        return 1
    return (1 - _UNDONE * (mean / FURTHEST_CANDIDATE) ** 2) ** -0.5


def mixtures(candidates: Array, logits: Array) -> tuple[Mixture, Mixture]:
    """The softmax mixture; and a robust one, with less weight on candidates far from its mean."""
    shares = _softmax(logits)
    plain = Mixture(shares, (shares * candidates).sum(axis=1, keepdims=True))
    shares = shares / (1 + abs(candidates - plain.mean))
    shares = shares / shares.sum(axis=1, keepdims=True)
    return plain, Mixture(shares, (shares * candidates).sum(axis=1, keepdims=True))


def loss(decoded: Decoded, outcomes: Outcomes, gaussian: bool) -> Array:
    """Each query's negative log density, or twice its mean pinball loss over the knots.

    The log losses of a zero and of a reversion are added, where those had a chance.
    """
    if gaussian:
        fit = _gaussian_loss(decoded.knots, outcomes.targets)
    else:
        fit = pinball(outcomes.targets[:, None] - decoded.knots, KNOT_PROBABILITIES).mean(axis=1)
    of_zero = outcomes.hurdle * _log_loss(decoded.zero, outcomes.zero)
    of_reversion = outcomes.doubted * _log_loss(decoded.reversion, outcomes.reverted)
    return fit * outcomes.on_knots + ZERO_WEIGHT * of_zero + REVERSION_WEIGHT * of_reversion


def _log_loss(log_odds: Array, happened: Array) -> Array:
    return log_odds.__array_namespace__().logaddexp(log_odds, 0) - happened * log_odds


def _gaussian_loss(knots: Array, targets: Array) -> Array:
    """−log N(y; μ_dec, σ²_dec), less its constant."""
    mean = knots[:, MEDIAN]
    deviation = (knots[:, -1] - mean) / float(SCORES[-1])
    return ((targets - mean) / deviation) ** 2 / 2 + knots.__array_namespace__().log(deviation)


def dependence(weights: Weights, states: Array) -> Array:
    """The weights (windows, kernels) of the correlations between a window's leads."""
    return _softmax(dense(weights, "dependence", states))


def _softmax(logits: Array) -> Array:
    shares = logits.__array_namespace__().exp(logits - logits.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
