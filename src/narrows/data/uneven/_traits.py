"""What a light curve's even series does not show: its period, amplitude and so on."""

import numpy as np
import pandas as pd

from narrows.data.uneven._harmonics import Curve, Floats, wandering
from narrows.data.uneven._period import Period

#: The traits that users see, as columns.
COLUMNS = [
    "fold_period",
    "fold_significance",
    "fold_power",
    "fold_amplitude",
    "fold_asymmetry",
    "fold_timescale",
]
TRAITS = [
    *COLUMNS,
    *("epoch", "cycle", "walk_timescale", "walk_share", "sinusoid", "alternation"),
    *("overtone_cos", "overtone_sin"),
]
# No amplitude counts as smaller than this, in magnitudes.
_LEAST_AMPLITUDE = 1e-6
# A star has a timescale if it wanders by this share of its variance.
_WANDERS = 0.3
# From this significance on, the period alone says how fast a star varies.
_SURE = 20.0


def strongest_harmonic(period: Period) -> int:
    return int(np.abs(period.harmonics).argmax()) + 1


def describe(curve: Curve, period: Period, amplitude: float) -> dict[str, float]:
    """The traits of a curve without its bad points. A frequency of 0 stands for no period."""
    low, middle, high = np.quantile(curve.y, [0.05, 0.5, 0.95])
    timescale, share = wandering(_trimmed(curve, curve.y))
    traits = {
        "fold_significance": period.significance,
        "fold_power": 0.0,
        "fold_amplitude": amplitude,
        "fold_asymmetry": (middle - low) / (high - low) - 0.5 if low < high else 0.0,
        "walk_timescale": timescale,
    }
    if not period.frequency:
        return traits | {
            "fold_timescale": timescale if share > _WANDERS else np.nan,
            "walk_share": share,
        }
    weights = 1 / curve.variance
    left = min(1, _variance(period.residuals, weights) / _variance(curve.y, weights))
    return traits | {
        "fold_period": np.nan if period.ambiguous else 1 / period.frequency,
        "fold_power": 1 - left,
        "walk_share": left * wandering(_trimmed(curve, period.residuals))[1],
        **_shape(period, 1 - left),
    }


def _trimmed(curve: Curve, y: Floats) -> Curve:
    return curve._replace(y=np.clip(y, *np.quantile(y, [0.01, 0.99])) + 1e-3 * y)


def _variance(y: Floats, weights: Floats) -> float:
    return np.average((y - np.average(y, weights=weights)) ** 2, weights=weights) + 1e-30


def _shape(period: Period, power: float) -> dict[str, float]:
    """The shape about its strongest harmonic, so that it hardly matters if the period is halved."""
    strongest = strongest_harmonic(period)
    harmonics = period.harmonics
    shares = np.abs(harmonics) ** 2 / np.sum(np.abs(harmonics) ** 2)
    main = harmonics[strongest - 1]
    # R₂₁ · exp(iφ₂₁), in the terms of Fourier decompositions of variable stars.
    overtone = harmonics[2 * strongest - 1 :][:1].sum() * abs(main) / main**2
    return {
        "cycle": 1 / (period.frequency * strongest),
        "sinusoid": power * shares.max(),
        "alternation": power * np.sqrt(max(0, 1 - shares[strongest - 1 :: strongest].sum())),
        "overtone_cos": power * overtone.real,
        "overtone_sin": power * overtone.imag,
    }


def trait_coordinates(traits: pd.DataFrame) -> pd.DataFrame:
    """The traits on fixed scales, on which shapes lie about 1 apart.

    Saved maps look these up by name, so a coordinate that is to change takes a new name.
    """
    known = traits.fillna(0.0)
    trust = np.clip(traits["fold_significance"] / _SURE, 0, 1).where(known["cycle"] > 0, 0)
    # A walk looks most like a sinusoid whose period is 2π times its timescale.
    wander = np.log(2 * np.pi * traits["walk_timescale"])
    cycle = np.log(traits["cycle"])
    pace = trust * cycle.fillna(0) + (1 - trust) * wander
    coordinates = {
        "pace": 0.6 * (pace - 2),
        # Periods under a day are sharp, and tell more than long ones.
        "short_pace": 1.2 * (np.arcsinh(cycle.fillna(wander) + 1) - 1),
        "amplitude": 1.1 * np.log((traits["fold_amplitude"] + _LEAST_AMPLITUDE) / 0.5),
        "asymmetry": 5.0 * traits["fold_asymmetry"],
        "walk": 3.5 * known["walk_share"],
        "sinusoid": 3.0 * (known["sinusoid"] - 0.5),
        "alternation": 5.5 * known["alternation"],
        "overtone_cos": 1.1 * np.arcsinh(8 * known["overtone_cos"]),
        "overtone_sin": 0.7 * np.arcsinh(8 * known["overtone_sin"]),
    }
    return pd.DataFrame(coordinates)
