"""From the state and the side inputs to a forecast, its loss, and the gradient of that loss."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from narrows.forecasting.distribution import MEDIAN, PROBABILITIES, SCORES, pinball
from narrows.forecasting.network._weights import Array, Sizes, Weights, dense, squash

# Row j adds the gap between knots j and j + 1 to every knot that lies beyond it from the median.
_GAP, _KNOT = np.ogrid[: len(SCORES) - 1, : len(SCORES)]
_OUTWARD = (np.diff(SCORES)[:, None] * ((_GAP < _KNOT) * 1 - (_GAP < MEDIAN))).astype(np.float32)
_PROBABILITIES = PROBABILITIES.astype(np.float32)
# What the head's outputs are multiplied by: the offset from the candidates, and the gaps.
_OFFSET_GAIN, _GAP_GAIN = 0.3, 1.3
# The weight of the loss on zeros, beside that on the knots.
_ZERO_WEIGHT = 0.5


class Decoded(NamedTuple):
    """A forecast in units of the scale, and the layers on the way to it.

    Attributes
    ----------
    knots : (queries, 11)
        Quantiles of the value, if it is not a hurdle's zero.
    zero : (queries,)
        The log-odds of that zero.
    """

    knots: Array
    zero: Array
    inputs: Array
    first: Array
    hidden: Array
    head: Array
    logits: Array


def decode(weights: Weights, sizes: Sizes, states: Array, members: Array, side: Array) -> Decoded:
    xp, n = side.__array_namespace__(), sizes.candidates
    from_state = dense(weights, "decoder_state", states)
    if sizes.members > 1:
        own = weights["member"][members]
        from_state = from_state * (1 + own[:, : sizes.width]) + own[:, sizes.width :]
    # Measured from one of their number, the candidates' small differences survive the squashing.
    inputs = side
    if sizes.reference is not None:
        inputs = side - side[:, sizes.reference, None] * (np.arange(side.shape[1]) < n)
    inputs = squash(inputs)
    first = xp.maximum(from_state + dense(weights, "decoder_side", inputs), 0)
    hidden = first + xp.maximum(dense(weights, "decoder", first), 0)
    head, logits = dense(weights, "head", hidden), dense(weights, "mixture", hidden)
    median = head[:, :1] * _OFFSET_GAIN + _average(side[:, :n], logits)[1][1] if n else head[:, :1]
    if sizes.effects:
        effects = side[:, n : n + sizes.effects] * dense(weights, "effects", hidden)
        median = median + effects.sum(axis=1, keepdims=True)
    gaps = _GAP_GAIN * xp.logaddexp(head[:, 1:], 0) + 1e-3
    knots = median + gaps @ (_OUTWARD.sum(axis=0, keepdims=True) if sizes.gaussian else _OUTWARD)
    zero = dense(weights, "zero", hidden)[:, 0] if sizes.hurdle else 0 * head[:, 0]
    return Decoded(knots, zero, inputs, first, hidden, head, logits)


def _average(candidates: Array, logits: Array) -> list[tuple[Array, Array]]:
    """Softmax shares and their mean; then both again, with less weight far from that mean."""
    xp = candidates.__array_namespace__()

    def mean(shares: Array) -> tuple[Array, Array]:
        shares = shares / shares.sum(axis=1, keepdims=True)
        return shares, (shares * candidates).sum(axis=1, keepdims=True)

    shares, plain = mean(xp.exp(logits - logits.max(axis=1, keepdims=True)))
    return [(shares, plain), mean(shares / (1 + abs(candidates - plain)))]


def loss(decoded: Decoded, targets: Array, hurdle: Array, zero: Array, gaussian: bool) -> Array:
    """Each query's negative log density, or twice its mean pinball loss over the knots.

    Where there is a `hurdle`, the log loss of `zero` is added, and a zero costs nothing else.
    """
    knots, xp = decoded.knots, decoded.knots.__array_namespace__()
    if gaussian:
        deviation = (knots[:, -1] - knots[:, MEDIAN]) / float(SCORES[-1])
        fit = ((targets - knots[:, MEDIAN]) / deviation) ** 2 / 2 + xp.log(deviation)
    else:
        fit = pinball(targets[:, None] - knots, _PROBABILITIES).mean(axis=1)
    missed = xp.logaddexp(decoded.zero, 0) - zero * decoded.zero
    return fit * (1 - zero) + _ZERO_WEIGHT * hurdle * missed


def decoder_gradient(
    weights: Weights,
    sizes: Sizes,
    states: Array,
    side: Array,
    targets: Array,
    hurdle: Array,
    zero: Array,
    shares: Array,
) -> Weights:
    """The gradient of ``shares @ loss`` for the default decoder, in NumPy.

    Adapting a decoder takes less time than JAX needs to start and compile.
    """
    found, n = decode(weights, sizes, states, None, side), sizes.candidates
    knots = ((found.knots > targets[:, None]) - _PROBABILITIES) * (2 / len(SCORES))
    knots *= (shares * (1 - zero))[:, None]
    median, candidates = knots.sum(axis=1, keepdims=True), side[:, :n]
    (plain_shares, plain), (robust_shares, robust) = _average(candidates, found.logits)
    pulls, away = robust_shares * (candidates - robust), candidates - plain
    through_plain = (pulls * np.sign(away) / (1 + abs(away))).sum(axis=1, keepdims=True)
    gaps = knots @ _OUTWARD.T * _GAP_GAIN * expit(found.head[:, 1:])
    outputs = {
        "head": np.hstack([_OFFSET_GAIN * median, gaps]),
        "mixture": median * (pulls + through_plain * plain_shares * away),
        "effects": median * side[:, n : n + sizes.effects],
        "zero": (_ZERO_WEIGHT * shares * hurdle * (expit(found.zero) - zero))[:, None],
    }
    hidden = np.hstack(list(outputs.values())) @ np.hstack([weights[name] for name in outputs]).T
    second = hidden * (found.hidden > found.first)
    first = (hidden + second @ weights["decoder"].T) * (found.first > 0)
    layers = {name: (found.hidden, output) for name, output in outputs.items()} | {
        "decoder": (found.first, second),
        "decoder_side": (found.inputs, first),
        "decoder_state": (states, first),
    }
    gradient = {name: inputs.T @ output for name, (inputs, output) in layers.items()}
    return gradient | {f"{name}_bias": output.sum(axis=0) for name, (_, output) in layers.items()}


def dependence(weights: Weights, states: Array) -> Array:
    """The weights (windows, kernels) of the correlations between a window's leads."""
    logits = dense(weights, "dependence", states)
    shares = states.__array_namespace__().exp(logits - logits.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
