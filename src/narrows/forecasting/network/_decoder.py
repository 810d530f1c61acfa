"""From the state and the side inputs to the knots of a forecast, and their loss."""

import numpy as np

from narrows.forecasting.distribution import MEDIAN, PROBABILITIES, SCORES, pinball
from narrows.forecasting.network._weights import Array, Sizes, Weights, dense, squash

# Row j adds the gap between knots j and j + 1 to every knot that lies beyond it from the median.
_GAP, _KNOT = np.ogrid[: len(SCORES) - 1, : len(SCORES)]
_OUTWARD = (np.diff(SCORES)[:, None] * ((_GAP < _KNOT) * 1 - (_GAP < MEDIAN))).astype(np.float32)


def decode(
    weights: Weights, sizes: Sizes, states: Array, members: Array, side: Array, kept: Array = 1
) -> Array:
    """The knots (queries, 11) of each query's distribution, in units of the scale.

    `kept` is the dropout mask on what the layers see of `side`; the candidates stay whole.
    """
    xp, n = side.__array_namespace__(), sizes.candidates
    from_state = dense(weights, "decoder_state", states)
    if sizes.members > 1:
        own = weights["member"][members]
        from_state = from_state * (1 + own[:, : sizes.width]) + own[:, sizes.width :]
    # Measured from one of their number, the candidates' small differences survive the squashing.
    relative = side
    if sizes.reference is not None:
        relative = side - side[:, sizes.reference, None] * (np.arange(side.shape[1]) < n)
    hidden = xp.maximum(from_state + dense(weights, "decoder_side", squash(relative) * kept), 0)
    hidden = hidden + xp.maximum(dense(weights, "decoder", hidden), 0)
    head = dense(weights, "head", hidden)
    median = head[:, :1] * (0.3 if n else 1)
    if n:
        median = median + _average(side[:, :n], dense(weights, "mixture", hidden))
    if sizes.effects:
        effects = side[:, n : n + sizes.effects] * dense(weights, "effects", hidden)
        median = median + effects.sum(axis=1, keepdims=True)
    gaps = 1.3 * xp.logaddexp(head[:, 1:], 0) + 1e-3
    return median + gaps @ (_OUTWARD.sum(axis=0, keepdims=True) if sizes.gaussian else _OUTWARD)


def loss(knots: Array, targets: Array, gaussian: bool) -> Array:
    """Each query's negative log density, or twice its mean pinball loss over the knots."""
    xp = knots.__array_namespace__()
    if gaussian:
        deviation = (knots[:, -1] - knots[:, MEDIAN]) / float(SCORES[-1])
        return ((targets - knots[:, MEDIAN]) / deviation) ** 2 / 2 + xp.log(deviation)
    return pinball(targets[:, None] - knots, PROBABILITIES.astype(np.float32)).mean(axis=1)


def _average(candidates: Array, logits: Array) -> Array:
    """A softmax-weighted mean, taken again with less weight on candidates far from the first."""
    xp = candidates.__array_namespace__()
    shares = xp.exp(logits - logits.max(axis=1, keepdims=True))

    def mean(shares: Array) -> Array:
        return (shares * candidates).sum(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)

    return mean(shares / (1 + abs(candidates - mean(shares))))
