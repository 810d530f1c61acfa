"""The names of the network's inputs, by which saved weights are matched to features."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError

# A candidate with this logit has no weight in the mixture.
_EXCLUDED = -1e9


class Columns(NamedTuple):
    """The name of each input, in order.

    Attributes
    ----------
    encoder
        What the cell reads of each series at each step.
    candidates, effects, context, calendar
        The decoder's side inputs: forecasts to be averaged, amounts to be added, whatever helps to
        weigh those, and the phases of the target's time.
    reference
        The candidate from which the decoder measures the others, if any.
    """

    encoder: list[str]
    candidates: list[str]
    effects: list[str]
    context: list[str]
    calendar: list[str]
    reference: str | None = None

    @property
    def side(self) -> list[str]:
        return [*self.candidates, *self.effects, *self.context, *self.calendar]


def match_columns(
    weights: dict[str, NDArray], saved: Columns, wanted: Columns, members: int
) -> dict[str, NDArray]:
    """Weights that read `wanted` and forecast as `weights` did from `saved`.

    A feature that is only in `wanted` gets zero weights, and no share if it is a candidate.
    """
    if saved == wanted:
        return weights
    if saved.reference != wanted.reference:
        raise InputError(f"it measures its candidates from {saved.reference!r}")
    hidden = weights["encoder_input"].shape[1]
    by_member = weights["encoder_input"].reshape(members, -1, hidden)
    candidates = (saved.candidates, wanted.candidates)
    effects = (saved.effects, wanted.effects)
    return weights | {
        "encoder_input": _arrange(by_member, 1, saved.encoder, wanted.encoder).reshape(-1, hidden),
        "decoder_side": _arrange(weights["decoder_side"], 0, saved.side, wanted.side),
        "mixture": _arrange(weights["mixture"], 1, *candidates),
        "mixture_bias": _arrange(weights["mixture_bias"], 0, *candidates, fill=_EXCLUDED),
        "effects": _arrange(weights["effects"], 1, *effects),
        "effects_bias": _arrange(weights["effects_bias"], 0, *effects),
    }


def weights_of_inputs(columns: Columns, names: set[str]) -> dict[str, Any]:
    """For each of the decoder's arrays, an index of the weights that belong to these inputs."""
    side = [place for place, name in enumerate(columns.side) if name in names]
    effects = [place for place, name in enumerate(columns.effects) if name in names]
    return {"decoder_side": side, "effects": np.s_[:, effects], "effects_bias": effects}


def _arrange(
    array: NDArray, axis: int, saved: list[str], wanted: list[str], *, fill: float = 0
) -> NDArray:
    """`array`, whose `axis` runs over the names `saved`, with that axis running over `wanted`."""
    if unknown := sorted(set(saved) - set(wanted)):
        raise InputError(f"it reads a feature {unknown[0]!r} that this version does not build")
    places = {name: i for i, name in enumerate(saved)}
    padded = np.insert(array, len(saved), fill, axis)
    return padded.take([places.get(name, len(saved)) for name in wanted], axis)
