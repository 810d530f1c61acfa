"""The gradient of the default decoder's loss, in NumPy. A test holds it against JAX's.

Adapting a decoder this way takes less time than JAX needs to start and compile.
"""

import numpy as np
from scipy.special import expit

from narrows.forecasting.network._decoder import (
    GAP_GAIN,
    KNOT_PROBABILITIES,
    OFFSET_GAIN,
    OUTWARD,
    REVERSION_WEIGHT,
    ZERO_WEIGHT,
    Outcomes,
    decode,
    expansion,
    mixtures,
)
from narrows.forecasting.network._weights import Array, Sizes, Weights


def decoder_gradient(
    weights: Weights,
    sizes: Sizes,
    states: Array,
    side: Array,
    outcomes: Outcomes,
    shares: Array,
) -> Weights:
    """The gradient of ``shares @ loss``, for the arguments of `decode` and `loss`.

    A name ``d_x`` is the derivative of that sum with respect to x.
    """
    decoded = decode(weights, sizes, states, None, side)
    above = decoded.knots > outcomes.targets[:, None]
    d_knots = (above - KNOT_PROBABILITIES) * (2 / len(KNOT_PROBABILITIES))
    d_knots *= (shares * outcomes.on_knots)[:, None]
    d_median = d_knots.sum(axis=1, keepdims=True)
    d_gaps = d_knots @ OUTWARD.T * GAP_GAIN * expit(decoded.head[:, 1:])
    d_zero = ZERO_WEIGHT * outcomes.hurdle * (expit(decoded.zero) - outcomes.zero)
    d_reversion = outcomes.doubted * (expit(decoded.reversion) - outcomes.reverted)
    d_outputs = {
        "head": np.hstack([OFFSET_GAIN * d_median, d_gaps]),
        "mixture": d_median * _mixture_slopes(sizes, side[:, : sizes.candidates], decoded.logits),
        "effects": d_median * side[:, sizes.effect_columns],
        "zero": (shares * d_zero)[:, None],
        "reversion": (REVERSION_WEIGHT * shares * d_reversion)[:, None],
    }
    output_weights = np.hstack([weights[name] for name in d_outputs])
    d_hidden = np.hstack(list(d_outputs.values())) @ output_weights.T
    d_second = np.where(decoded.hidden > decoded.first, d_hidden, 0)
    d_first = np.where(decoded.first > 0, d_hidden + d_second @ weights["decoder"].T, 0)

    layers = {name: (decoded.hidden, d_output) for name, d_output in d_outputs.items()}
    layers["decoder"] = (decoded.first, d_second)
    layers["decoder_side"] = (decoded.inputs, d_first)
    layers["decoder_state"] = (states, d_first)
    gradient = {}
    for name, (inputs, d_output) in layers.items():
        gradient[name] = inputs.T @ d_output
        gradient[f"{name}_bias"] = d_output.sum(axis=0)
    return gradient


def _mixture_slopes(sizes: Sizes, candidates: Array, logits: Array) -> Array:
    """The derivative (queries, candidates) of the expanded robust mean by each logit."""
    plain, robust = mixtures(candidates, logits)
    direct = robust.shares * (candidates - robust.mean)
    # A logit also moves the plain mean, and so how far every candidate lies from that.
    away = candidates - plain.mean
    by_plain_mean = (direct * np.sign(away) / (1 + abs(away))).sum(axis=1, keepdims=True)
    return (direct + by_plain_mean * plain.shares * away) * expansion(sizes, robust.mean) ** 3
