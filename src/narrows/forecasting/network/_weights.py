"""The shape of a network, its first weights, and the layers that they make."""

from typing import Any, NamedTuple, Self

import numpy as np

from narrows.forecasting.distribution import KERNELS, SCORES
from narrows.forecasting.network._columns import Columns

Array = Any
Weights = dict[str, Array]

# The layers that start near zero, so that the first forecasts are plain ones.
_OUTPUTS = (
    "mixture",
    "effects",
    "head",
    "zero",
    "reversion",
    "dependence",
    "prior",
    "member",
    "member_head",
)
# The size of their first weights, beside that of the other layers'.
_OUTPUT_GAIN = 0.05
# The log of z_t's first standard deviation. It is small, so that the decoder learns to read z_t.
_FIRST_LOG_DEVIATION = -2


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
    hidden, latent, width
        The sizes of h_t, of z_t, and of the decoder's layers.
    gaussian
        Whether the decoder gives a Gaussian, and not free quantiles.
    reference
        Which candidate the decoder measures the others from, if any.
    hurdle
        Whether it also gives the chance of a zero.
    copula
        Whether the cell's state also gives the dependence between leads.
    member_heads
        Whether each series of a vector has its own output layer. In files of formats 1 and 2, it
        scales and shifts the decoder's first layer instead.
    reversion
        Whether the decoder also gives the chance that doubtful newest values will not last.
    expands
        Whether it undoes the limit on the candidates' distance, so as to reach a far one.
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
    reference: int | None = None
    hurdle: bool = False
    copula: bool = False
    member_heads: bool = False
    reversion: bool = False
    expands: bool = False

    @classmethod
    def of(cls, columns: Columns, members: int, **layers: Any) -> Self:
        """The network that reads `columns`. `layers` are the fields from `hidden` on."""
        candidates = columns.candidates
        return cls(
            inputs=len(columns.encoder),
            members=members,
            candidates=len(candidates),
            effects=len(columns.effects),
            context=len(columns.context) + len(columns.calendar),
            reference=candidates.index(columns.reference) if columns.reference else None,
            **layers,
        )

    @property
    def effect_columns(self) -> slice:
        """Where the effects lie among the side inputs."""
        return slice(self.candidates, self.candidates + self.effects)


def shapes(sizes: Sizes) -> dict[str, tuple[int, ...]]:
    """The shape of every weight."""
    hidden = sizes.hidden
    latent = sizes.latent
    width = sizes.width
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
    if sizes.hurdle:
        layers["zero"] = (width, 1)
    if sizes.reversion:
        layers["reversion"] = (width, 1)
    if sizes.copula:
        layers["dependence"] = (latent + hidden, KERNELS)
    biases = {f"{name}_bias": shape[1:] for name, shape in layers.items()}
    own: dict[str, tuple[int, ...]] = {}
    if sizes.member_heads:
        own["member_head"] = (sizes.members, *layers["head"])
        own["member_head_bias"] = (sizes.members, *biases["head_bias"])
    elif sizes.members > 1:
        own["member"] = (sizes.members, 2 * width)
    return {**layers, **biases, **own}


def initial(sizes: Sizes, rng: np.random.Generator) -> Weights:
    """Random weights, under which the forecast is the mean of the candidates."""
    weights = {}
    for name, shape in shapes(sizes).items():
        gain = _OUTPUT_GAIN if name in _OUTPUTS else 1.0
        fan_in = max(shape[0], 1)
        weights[name] = (gain * rng.standard_normal(shape) / np.sqrt(fan_in)).astype(np.float32)
        if name.endswith("_bias"):
            weights[name][:] = 0
    weights["encoder_bias"][sizes.latent :] = _FIRST_LOG_DEVIATION
    return weights


def dense(weights: Weights, name: str, inputs: Array) -> Array:
    return inputs @ weights[name] + weights[f"{name}_bias"]


def relu(values: Array) -> Array:
    return values.__array_namespace__().maximum(values, 0)


def squash(values: Array) -> Array:
    """Linear near zero and a square root far from it, so that outliers do not swamp a layer."""
    return values / values.__array_namespace__().sqrt(1 + abs(values) / 2)
