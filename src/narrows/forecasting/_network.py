"""The recurrent information bottleneck, as pure functions of a dictionary of weights.

    z_t ~ enc(x_t, h_{t-1})        y_{t+lead} ~ dec(z_t, h_{t-1}, what is known of the target)
    h_t = GRU(z_t, h_{t-1})        and each step pays β · KL(enc ‖ prior(h_{t-1}))

The functions take JAX arrays in training and NumPy arrays afterwards, so a fitted model forecasts
with no compiling, in any thread or forked process.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

Array = Any
Weights = dict[str, Array]

# A distribution is its quantiles at these probabilities, joined by lines in the normal score.
PROBABILITIES = np.array([0.005, 0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975, 0.995])
SCORES = ndtri(PROBABILITIES)
MEDIAN = len(SCORES) // 2

# Row j adds the gap between knots j and j + 1 to every knot that lies beyond it from the median.
_GAP, _KNOT = np.ogrid[: len(SCORES) - 1, : len(SCORES)]
_OUTWARD = (np.diff(SCORES)[:, None] * ((_GAP < _KNOT) * 1 - (_GAP < MEDIAN))).astype(np.float32)

# The candidate from which the decoder measures the others: a mean of cycles, at the present level.
_REFERENCE = 21


class Sizes(NamedTuple):
    """The shape of a network.

    Attributes
    ----------
    inputs
        Numbers a step for each series.
    members
        Series in the vector x_t: 1, unless they are modelled jointly.
    candidates, effects, context
        The decoder's side inputs: forecasts to be averaged, amounts to be added, and the rest.
    """

    inputs: int
    members: int
    candidates: int
    effects: int
    context: int
    hidden: int
    latent: int
    width: int
    gaussian: bool


def shapes(sizes: Sizes) -> dict[str, tuple[int, ...]]:
    """The shape of every weight."""
    hidden, latent, width = sizes.hidden, sizes.latent, sizes.width
    layers = {
        "encoder_input": (sizes.inputs * sizes.members, hidden),
        "recurrent": (hidden, 3 * hidden),
        "encoder": (hidden, 2 * latent),
        "prior_input": (hidden, hidden),
        "prior": (hidden, 2 * latent),
        "gru_input": (latent, 3 * hidden),
        "gru_candidate": (hidden, hidden),
        "decoder_state": (latent + hidden, width),
        "decoder_side": (sizes.candidates + sizes.effects + sizes.context, width),
        "decoder": (width, width),
        "mixture": (width, sizes.candidates),
        "effects": (width, sizes.effects),
        "head": (width, 2 if sizes.gaussian else len(SCORES)),
    }
    own = {"member": (sizes.members, 2 * width)} if sizes.members > 1 else {}
    return {**layers, **{f"{name}_bias": shape[1:] for name, shape in layers.items()}, **own}


def initial(sizes: Sizes, rng: np.random.Generator) -> Weights:
    """Random weights, under which the forecast is the mean of the candidates."""
    weights = {}
    for name, shape in shapes(sizes).items():
        gain = 0.05 if name in ("mixture", "effects", "head", "prior", "member") else 1.0
        random = gain * rng.standard_normal(shape) / np.sqrt(max(shape[0], 1))
        weights[name] = (random * (len(shape) > 1)).astype(np.float32)
    weights["encoder_bias"][sizes.latent :] = -2
    return weights


def loop(step: Callable, carry: Any, inputs: tuple[Array, ...]) -> tuple[Any, Any]:
    """What `jax.lax.scan` does, for NumPy."""
    outputs = []
    for row in zip(*inputs, strict=True):
        carry, output = step(carry, row)
        outputs.append(output)
    return carry, tuple(np.stack(part) for part in zip(*outputs, strict=True))


def recur(
    weights: Weights, sizes: Sizes, x: Array, seen: Array, noise: Array, scan: Callable = loop
) -> tuple[Array, Array]:
    """Run the cell over windows. A step that was not `seen` leaves the state as it was.

    Parameters
    ----------
    x : (steps, windows, members × inputs)
    seen : (steps, windows, 1)
    noise : (steps, windows, latent)
        Standard normal draws for z_t, or zeros for its mean.

    Returns
    -------
    states : (steps, windows, latent + hidden)
        (z_t, h_{t-1}), which the decoder reads.
    posteriors : (steps, windows, 2 × latent)
        The mean and the log standard deviation of z_t.
    """
    xp, n, k = x.__array_namespace__(), sizes.hidden, sizes.latent

    # Windows run along the last axis here, so that every slice of a layer is contiguous.
    def layer(name: str, inputs: Array) -> Array:
        return weights[name].T @ inputs + weights[f"{name}_bias"][:, None]

    def step(carry: tuple[Array, Array], inputs: tuple[Array, ...]) -> tuple[Any, Any]:
        (h, state), (drive, present, draw) = carry, inputs
        memory = layer("recurrent", h)
        posterior = layer("encoder", xp.maximum(drive + memory[:n], 0))
        z = posterior[:k] + xp.exp(xp.minimum(posterior[k:], 3)) * draw
        pushed = layer("gru_input", z)
        gates = 0.5 + 0.5 * xp.tanh((pushed[n:] + memory[n:]) * 0.5)
        candidate = xp.tanh(pushed[:n] + layer("gru_candidate", gates[:n] * h))
        state = xp.where(present, xp.concat([z, h]), state)
        h = h + (1 - gates[n:]) * present * (candidate - h)
        return (h, state), (state, posterior)

    x = _squash(x) if sizes.candidates else x
    drives = layer("encoder_input", x.mT * sizes.members**-0.25)
    start = tuple(xp.zeros((size, x.shape[1]), dtype=x.dtype) for size in (n, k + n))
    states, posteriors = scan(step, start, (drives, seen.mT, noise.mT))[1]
    return states.mT, posteriors.mT


def divergence(weights: Weights, sizes: Sizes, states: Array, posteriors: Array) -> Array:
    """KL(enc ‖ prior) of each step, in nats, from what `recur` returns."""
    xp, k = states.__array_namespace__(), sizes.latent
    prior = _layer(weights, "prior", xp.maximum(_layer(weights, "prior_input", states[..., k:]), 0))
    log_ratio = xp.minimum(posteriors[..., k:], 3) - prior[..., k:]
    distance = (posteriors[..., :k] - prior[..., :k]) * xp.exp(-prior[..., k:])
    return ((xp.exp(2 * log_ratio) + distance**2 - 1) / 2 - log_ratio).sum(axis=-1)


def decode(
    weights: Weights, sizes: Sizes, states: Array, members: Array, side: Array, kept: Array = 1
) -> Array:
    """The knots (queries, 11) of each query's distribution, in units of the scale.

    `kept` is the dropout mask on what the layers see of `side`; the candidates stay whole.
    """
    xp, n = side.__array_namespace__(), sizes.candidates
    recalled = _layer(weights, "decoder_state", states)
    if sizes.members > 1:
        own = weights["member"][members]
        recalled = recalled * (1 + own[:, : sizes.width]) + own[:, sizes.width :]
    # Measured from one of their number, the candidates' small differences survive the squashing.
    relative = (
        side - side[:, _REFERENCE, None] * (np.arange(side.shape[1]) < n)
        if n > _REFERENCE
        else side
    )
    hidden = xp.maximum(recalled + _layer(weights, "decoder_side", _squash(relative) * kept), 0)
    hidden = hidden + xp.maximum(_layer(weights, "decoder", hidden), 0)
    head = _layer(weights, "head", hidden)
    median = head[:, :1] * (0.3 if n else 1)
    if n:
        median = median + _average(side[:, :n], _layer(weights, "mixture", hidden))
    if sizes.effects:
        effects = side[:, n : n + sizes.effects] * _layer(weights, "effects", hidden)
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


def pinball(errors: Array, probabilities: Array) -> Array:
    return abs(errors) + (2 * probabilities - 1) * errors


def _average(candidates: Array, logits: Array) -> Array:
    """A softmax-weighted mean, taken again with less weight on candidates far from the first."""
    xp = candidates.__array_namespace__()
    shares = xp.exp(logits - logits.max(axis=1, keepdims=True))

    def mean(shares: Array) -> Array:
        return (shares * candidates).sum(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)

    return mean(shares / (1 + abs(candidates - mean(shares))))


def _layer(weights: Weights, name: str, inputs: Array) -> Array:
    return inputs @ weights[name] + weights[f"{name}_bias"]


def _squash(values: Array) -> Array:
    """Linear near zero and a square root far from it, so that outliers do not swamp a layer."""
    return values / values.__array_namespace__().sqrt(1 + abs(values) / 2)
