"""The two synthetic collections of Gianniotis et al. (2015)."""

from itertools import product

import numpy as np
import pandas as pd

_BURN_IN = 200


def narma(n_per_class: int = 200, length: int = 800, random_state: int | None = 0) -> pd.DataFrame:
    """Generate NARMA series of orders 10, 20 and 30, which differ in how far back they look.

    Parameters
    ----------
    n_per_class
        Series of each order.
    length
        Steps in each series.
    random_state
        Seed of the exogenous inputs.

    Returns
    -------
    pandas.DataFrame
        Long frame with columns ``unique_id``, ``ds``, ``y`` and ``label``.
    """
    rng = np.random.default_rng(random_state)
    classes = {}
    for order in (10, 20, 30):
        series = np.full((n_per_class, length), np.nan)
        # About one NARMA-10 run in 200 diverges, and is drawn again.
        while (again := np.isnan(series).any(axis=1)).any():
            inputs = rng.uniform(0, 0.5, (_BURN_IN + length, again.sum()))
            series[again] = _run_narma(order, inputs)[_BURN_IN:].T
        classes[f"narma{order}"] = series
    return _long_frame(classes)


def cauchy(
    n_per_class: int = 100, length: int = 2000, random_state: int | None = 0
) -> pd.DataFrame:
    """Generate Gaussian processes whose correlation at lag h is ``(1 + |h|^a)^(-b/a)``.

    The four classes pair a roughness ``a`` of 0.65 or 1.95 with a memory ``b`` of 0.1 or 0.95.

    Parameters
    ----------
    n_per_class
        Series of each class.
    length
        Steps in each series.
    random_state
        Seed of the draws.

    Returns
    -------
    pandas.DataFrame
        Long frame with columns ``unique_id``, ``ds``, ``y`` and ``label``.
    """
    rng = np.random.default_rng(random_state)
    # Circulant embedding: the covariance, wrapped on a circle, is diagonal in the Fourier basis.
    size = 4 * length
    lags = np.minimum(np.arange(size), size - np.arange(size))
    classes = {}
    for a, b in product((0.65, 1.95), (0.1, 0.95)):
        spectrum = np.fft.rfft((1 + lags**a) ** (-b / a)).real.clip(min=0)
        noise = np.fft.rfft(rng.standard_normal((n_per_class, size)))
        classes[f"a{a}-b{b}"] = np.fft.irfft(noise * np.sqrt(spectrum))[:, :length]
    return _long_frame(classes)


def _run_narma(order: int, s: np.ndarray) -> np.ndarray:
    """Drive the system with inputs `s` of shape (steps, series); a diverged run turns NaN."""
    y = np.zeros_like(s)
    for t in range(order - 1, len(s) - 1):
        memory = y[t] * y[t - order + 1 : t + 1].sum(axis=0)
        drive = 1.5 * s[t - order + 1] * s[t]
        if order == 10:
            step = 0.3 * y[t] + 0.05 * memory + drive + 0.1
        elif order == 20:
            step = np.tanh(0.3 * y[t] + 0.05 * memory + drive + 0.01) + 0.2
        else:
            step = 0.2 * y[t] + 0.004 * memory + drive + 0.201
        y[t + 1] = np.where(step < 2, step, np.nan)
    return y


def _long_frame(classes: dict[str, np.ndarray]) -> pd.DataFrame:
    values = np.concatenate(list(classes.values()))
    count, length = values.shape
    each = count // len(classes)
    ids = pd.Index([f"{label}-{i:03d}" for label in classes for i in range(each)])
    return pd.DataFrame(
        {
            "unique_id": ids.repeat(length),
            "ds": np.tile(np.arange(length), count),
            "y": values.ravel(),
            "label": pd.Index(classes).repeat(each * length),
        }
    )
