"""A fitted model: everything that a forecast needs but the data."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError
from narrows.forecasting import _network
from narrows.forecasting._checks import LARGEST_SIZE, LONGEST_HORIZON, check_choice, check_count
from narrows.forecasting._covariates import CYCLES, Coding
from narrows.forecasting._distribution import KERNELS, widen
from narrows.forecasting._inputs import Design, Origins, Queries, Source
from narrows.forecasting._network import SCORES, Sizes, Weights
from narrows.forecasting._simple import smooth
from narrows.forecasting._tape import Floats, Geometry, Singles
from narrows.persistence import Stored

LONGEST_REACH = 1_024
# Forecasts are decoded this many at a time, so that the layers stay in cache.
_DECODED = 1_024


class Recall(NamedTuple):
    """What `recur` gives for the last step of each window, and whether that step was seen."""

    states: Singles
    posteriors: Singles
    seen: NDArray[np.bool_]


@dataclass(frozen=True)
class Model:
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

    design: Design
    sizes: Sizes
    weights: Weights
    share: float
    factors: Floats
    copula: Floats
    loadings: Floats
    draws_latent: bool
    keys: NDArray[np.uint64]
    seed: int

    def knots(self, source: Source, queries: Queries, recall: Recall | None = None) -> Floats:
        """The knots (queries, 11) of forecasts from the ends of windows, before the floor at zero.

        `recall` is the state at those ends, if it is at hand.
        """
        origins = source.locate(queries)
        usable = source.usable(origins)
        knots = np.zeros((len(usable), len(SCORES)))
        shares = usable * self.share
        if shares.any():
            recall = recall or self.recall(*source.windows(queries))
            knots += shares[:, None] * self.network(source, origins, recall, source.side(origins))
        if (rest := shares < 1).any():
            chosen = Origins(*(part[rest] for part in origins))
            knots[rest] += (1 - shares[rest, None]) * simple(source, chosen)
        return widen(knots, np.where(usable[:, None], self.factors, 1))

    def recall(self, x: Singles, seen: NDArray[np.bool_], noise: Singles | None = None) -> Recall:
        """Run the cell over windows: on the mean of z_t, unless given `noise`."""
        if noise is None:
            noise = np.zeros((len(x), 1, 1), np.float32)
        states, posteriors = _network.recur(self.weights, self.sizes, x, seen, noise)
        return Recall(states[-1], posteriors[-1], seen[-1, :, 0])

    def network(self, source: Source, origins: Origins, recall: Recall, side: Singles) -> Floats:
        """The network's own knots, in the data's units."""
        states = recall.states.repeat(len(side) // len(recall.states), axis=0)
        members = origins.series % self.design.members
        parts = (slice(at, at + _DECODED) for at in range(0, len(side), _DECODED))
        decode = partial(_network.decode, self.weights, self.sizes)
        knots = np.concatenate([decode(states[part], members[part], side[part]) for part in parts])
        # Blanks at the end of a series can put a target beyond the leads that were trained.
        if (beyond := origins.leads / self.design.geometry.reach).max() > 1:
            knots = widen(knots, np.sqrt(np.maximum(beyond, 1))[:, None])
        centre, scale = source.units(origins)
        return centre[:, None] + scale[:, None] * knots

    def bits(self, recall: Recall) -> Floats:
        """KL(enc ‖ prior) at the last step of each window, in bits."""
        nats = _network.divergence(self.weights, self.sizes, recall.states, recall.posteriors)
        return np.maximum(nats, 0) * recall.seen / np.log(2)

    def pack(self) -> tuple[dict[str, Any], dict[str, NDArray]]:
        arrays = {name: getattr(self, name) for name in ("factors", "copula", "loadings", "keys")}
        meta = {name: getattr(self, name) for name in ("share", "draws_latent", "seed")}
        design = {**asdict(self.design), "geometry": self.design.geometry._asdict()}
        weights = {f"weights.{name}": array for name, array in self.weights.items()}
        return {**meta, "design": design, "sizes": self.sizes._asdict()}, arrays | weights

    @classmethod
    def unpack(cls, meta: dict[str, Any], stored: Stored) -> "Model":
        design, sizes, share = _design(meta["design"]), Sizes(**meta["sizes"]), meta["share"]
        check_choice("The network's share", share, (0, 0.5, 1))
        if sizes._replace(**design.widths()) != sizes:
            raise InputError("its network does not fit its inputs")
        shapes = _network.shapes(sizes) if share or "weights.head" in stored.arrays else {}
        keys = stored.array("keys", (design.members if design.members > 1 else None,), np.uint64)
        return cls(
            design,
            sizes,
            {name: stored.array(f"weights.{name}", shapes[name], np.float32) for name in shapes},
            share,
            stored.array("factors", SCORES.shape, np.float64),
            stored.array("copula", (KERNELS,), np.float64),
            stored.array("loadings", (design.members, None), np.float64),
            bool(meta["draws_latent"]),
            keys,
            check_count("The seed", meta["seed"], 2**63),
        )


def simple(source: Source, origins: Origins) -> Floats:
    """The knots of the simple forecast."""
    tape, geometry = source.tape, source.design.geometry
    moments = smooth(tape.tracks, tape.firsts[origins.series], *origins[1:], geometry)
    return moments[:, :1] + moments[:, 1:] * SCORES


def _design(meta: dict[str, Any]) -> Design:
    """Sizes that no array vouches for are bounded here, since compiled code trusts them."""
    geometry = Geometry(**meta["geometry"])
    for name in ("season", "long_season", "memory"):
        check_count(name, getattr(geometry, name), 20 * LONGEST_HORIZON)
    check_count("reach", geometry.reach, LONGEST_REACH)
    check_choice("lags", geometry.lags, (True, False))
    for cycle in meta["cycles"]:
        check_choice("A cycle", cycle, ("season", *CYCLES))
    return Design(
        geometry,
        check_count("window", meta["window"], LARGEST_SIZE),
        check_count("members", meta["members"]),
        check_count("least", meta["least"]),
        meta["cycles"],
        *([Coding(**coding) for coding in meta[part]] for part in ("future", "past", "static")),
    )
