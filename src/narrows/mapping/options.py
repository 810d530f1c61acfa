"""The map's options, checked once at the entrance."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from narrows.data import InputError
from narrows.options import JOBS, SEED, check_all, number, one_of, optional, several, whole

# The shortest series or window that has a readout.
MIN_STEPS = 16

PAPER = {
    "scale": "raw",
    "n_units": 200,
    "n_lags": 0,
    "coupling": None,
    "input_scale": None,
    "bias": 0.0,
    "washout": 200,
    "ridge": 1e-4,
    "shrinkage": 0.0,
    "horizons": (1,),
    "views": (),
    "resonators": False,
    "patterns": False,
    "timing": "ignore",
    "metric": "whitened",
    "hidden": (10,),
    "objective": "coupled",
    "neighbor_weight": 0.0,
    "jitter": 0.0,
}

_RULES = {
    "n_components": whole(1, 256),
    "window": optional(whole(MIN_STEPS, 10**9)),
    "stride": optional(whole(1, 10**9)),
    "scale": one_of("ignore", "compare", "raw"),
    "reservoir": one_of("cycle", "random"),
    "n_units": whole(1, 1_000),
    "n_lags": whole(0, 512),
    "coupling": optional(number(0, 2)),
    "input_scale": optional(number(0, 1e100)),
    "bias": number(0, 10),
    "washout": whole(0, 10**9),
    "ridge": number(1e-8, 1e8),
    "shrinkage": number(0, 1e6),
    "horizons": several(whole(1, 10**6), 1, 32),
    "views": several(one_of("ranks", "changes"), 0, 2),
    "resonators": one_of(True, False),
    "readouts": one_of(True, False),
    "patterns": one_of(True, False),
    "timing": one_of("auto", "ignore", "aligned"),
    "n_clusters": optional(whole(1, 1_000)),
    "metric": one_of("balanced", "whitened", "raw"),
    "hidden": several(whole(1, 2_048), 1, 8),
    "objective": one_of("log", "coupled", "l2", "detached"),
    "neighbor_weight": number(0, 1e6),
    "jitter": number(0, 10),
    "n_steps": whole(0, 10**7),
    "max_train": whole(2, 100_000),
    "magnitudes": optional(one_of(True, False)),
    "n_jobs": JOBS,
    "random_state": SEED,
}


class MapOptions(SimpleNamespace):
    """A checked copy of the constructor's arguments, which `set_params` cannot change later."""

    @property
    def standardize(self) -> bool:
        """Whether the reservoir reads each series in units of its own standard deviation."""
        return self.scale != "raw"

    @property
    def window_stride(self) -> int:
        """The steps from one window to the next, where there are windows."""
        return self.stride or self.window // 2

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "MapOptions":
        check_all(params, _RULES)
        self = cls(**params)
        if self.stride is not None and self.window is None:
            raise InputError("stride= is the distance between windows, and needs window=.")
        if not (self.readouts or self.resonators or self.patterns):
            raise InputError("readouts=False needs resonators or patterns to describe the series.")
        if self.scale == "raw" and (self.resonators or self.metric == "balanced"):
            raise InputError(
                "scale='raw' is for SeriesMap.paper(). To let level and scale count in the default "
                "map, use scale='compare'."
            )
        named = ("error_col", "band_col", "period_col", "magnitudes")
        given = [name for name in named if params[name] is not None]
        if given and not self.fold:
            raise InputError(f"{given[0]}= describes light curves, and needs fold=True.")
        return self
