"""A fitted model: everything that a forecast needs but the data."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError
from narrows.forecasting import _network
from narrows.forecasting._checks import LARGEST_SIZE, LONGEST_HORIZON, check_choice, check_count
from narrows.forecasting._covariates import CYCLES, Coding
from narrows.forecasting._distribution import KERNELS, widen
from narrows.forecasting._inputs import Batch, Design, Origins, Queries, Source
from narrows.forecasting._network import SCORES, Sizes, Weights
from narrows.forecasting._simple import smooth
from narrows.forecasting._tape import Floats, Geometry, Singles
from narrows.store import Stored

LONGEST_REACH = 1_024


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

    def knots(self, source: Source, queries: Queries, noise: Singles | None = None) -> Floats:
        """The knots (queries, 11) of each forecast, before the floor at zero."""
        origins = source.locate(queries)
        usable = source.usable(origins)
        knots = np.zeros((len(usable), len(SCORES)))
        shares = usable * self.share
        if shares.any():
            batch = source.batch(queries, origins)
            knots += shares[:, None] * self.network(source, origins, batch, noise)
        if (rest := shares < 1).any():
            chosen = Origins(*(part[rest] for part in origins))
            knots[rest] += (1 - shares[rest, None]) * simple(source, chosen)
        return widen(knots, np.where(usable[:, None], self.factors, 1))

    def network(
        self, source: Source, origins: Origins, batch: Batch, noise: Singles | None = None
    ) -> Floats:
        """The network's own knots, in the data's units."""
        states = self._recur(batch.x, batch.seen, noise)[0]
        states = states.reshape(-1, states.shape[-1])[batch.slots]
        knots = _network.decode(self.weights, self.sizes, states, batch.members, batch.side)
        # Blanks at the end of a series can put a target beyond the leads that were trained.
        if (beyond := origins.leads / self.design.geometry.reach).max() > 1:
            knots = widen(knots, np.sqrt(np.maximum(beyond, 1))[:, None])
        centre, scale = source.units(origins)
        return centre[:, None] + scale[:, None] * knots

    def bits(self, source: Source, queries: Queries) -> Floats:
        """KL(enc ‖ prior) at the last step of each window, in bits."""
        if not self.weights:
            return np.zeros(len(queries.groups))
        x, seen = source.windows(queries)
        states, posteriors = self._recur(x, seen, None)
        nats = _network.divergence(self.weights, self.sizes, states[-1], posteriors[-1])
        return np.maximum(nats, 0) * seen[-1, :, 0] / np.log(2)

    def _recur(self, x: Singles, seen: Any, noise: Singles | None) -> tuple[Singles, Singles]:
        if noise is None:
            noise = np.zeros((len(x), 1, 1), np.float32)
        return _network.recur(self.weights, self.sizes, x, seen, noise)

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
