"""One object's period, and how far to trust it.

A periodogram proposes frequencies. A shape of several harmonics, shared by the bands, decides
among them and their multiples. The significance compares that shape with noise that may wander.
"""

from typing import NamedTuple

import numpy as np

from narrows.data.uneven._harmonics import (
    NO_SHAPE,
    Curve,
    Floats,
    Noise,
    best_noise,
    coefficients,
    design,
    evidence,
    noise_of,
)
from narrows.data.uneven._outliers import cleaned, clipped, ranked
from narrows.data.uneven._periodogram import Frequencies, candidates

#: A period counts from these odds on, as a power of ten.
SIGNIFICANT = 2.0
#: Periods within this share of each other are one.
SAME_PERIOD = 0.01

# The harmonics of a shape when every peak is tried,
_ROUGH_HARMONICS = 6
# and when the best few are.
_HARMONICS = 20
# Shapes run from sinusoids to narrow eclipses: the harmonic at which their power starts to fall.
_KNEES = (0.5, 1.5, 4.0, 12.0)
# The variances of a shape that are tried, in units of the noise's.
_STRENGTHS = (0.02, 0.3, 4.0, 50.0)
# This many peaks are tried with all harmonics,
_FINALISTS = 5
# and this many of those in noise of their own.
_LAST_FEW = 3
# How much cycles may differ from each other, as shares of the shape's variance.
_ALTERNATIONS = (0.001, 0.03, 1.0)
# The log evidence by which they must do so before the period is multiplied.
_MULTIPLE_COST = 6.0
# The log evidence that may be given up for a period that is divided.
_DIVISOR_GAIN = 3.0
# Eclipses come in pairs, so for them this much evidence will do.
_ECLIPSE_COST = 1.0
# Values with this skewness are taken for eclipses.
_ECLIPSE_SKEW = 1.5
# The cycles of a semiregular star differ at random, which over fewer than this looks like turns.
_ALTERNATING_CYCLES = 20
# A frequency this near a whole number of cycles a day may be a daily alias of a slow change.
_ALIAS_WIDTH = 0.01
# It then needs this much more significance,
_ALIAS_COST = 3.0
# if the star wanders on a timescale of over this many days.
_SLOW_DAYS = 2.0
# A period is ambiguous unless it is this many times as likely as any unrelated one.
_ODDS_OVER_RIVAL = 3.0
# Frequencies in these ratios describe one cycle, whose length is settled later.
_RELATED = np.array([1, 2, 3, 4, 1.5])


def _priors(harmonics: int, knees: tuple[float, ...]) -> Floats:
    shapes = 1 / (1 + (np.arange(1, harmonics + 1) / np.array(knees)[:, None]) ** 4)
    return np.vstack([shapes / shapes.sum(axis=1, keepdims=True) * s for s in _STRENGTHS])


_ROUGH = _priors(_ROUGH_HARMONICS, _KNEES[1:3])
_FINE = _priors(_HARMONICS, _KNEES)


class Period(NamedTuple):
    """The best frequency, significant or not.

    Attributes
    ----------
    significance
        The odds of this shape against noise, after allowing for the search, as a power of ten.
    harmonics : (harmonics,)
        The shape is the real part of ``Σₕ harmonics[h - 1] · exp(2πi · h · frequency · t)``.
    offsets : (bands,)
    residuals : (observations,)
    ambiguous
        Whether another frequency, such as a daily alias, fits about as well.
    """

    frequency: float
    significance: float
    harmonics: np.ndarray
    offsets: Floats
    residuals: Floats
    ambiguous: bool = False

    def without_shape(self, curve: Curve) -> "Period":
        """What stands for no period: a frequency of 0, with the significance that fell short."""
        return Period(0.0, self.significance, np.empty(0), 0 * self.offsets, curve.y)


class _Fit(NamedTuple):
    evidence: float
    frequency: float
    prior: Floats
    noise: Noise


def find_period(curve: Curve) -> Period:
    """Search a curve whose times are days from 0, and whose bands are centred on 0."""
    grid = Frequencies.of(curve.t)
    tame = clipped(curve)
    scores = ranked(curve)
    null = best_noise(scores)
    fit, ambiguous = _search(tame, candidates(tame, grid), grid, null)
    significance = _significance(scores, null, fit, grid)
    if significance < SIGNIFICANT and null.walk_variance:
        # A star's slow wandering, and its daily aliases, can hide a weaker period.
        quick = tame._replace(y=_innovations(tame, null), variance=null.weight**-2)
        other, has_rival = _search(tame, candidates(quick, grid), grid, null, first=null)
        if (odds := _significance(scores, null, other, grid)) > significance:
            fit = other
            ambiguous = has_rival
            significance = odds
    if significance >= SIGNIFICANT:
        eclipses = _eclipses(cleaned(curve, fit.frequency))
        fit = _whole_cycle(curve, _shortest_cycle(tame, fit, grid, eclipses), grid, eclipses)
    return _described(curve, fit, significance)._replace(ambiguous=ambiguous)


def given_period(curve: Curve, period: float) -> Period:
    """The shape at a period that the user knows, and its significance without a search."""
    scores = ranked(curve)
    clean = cleaned(curve, 1 / period)
    null = best_noise(scores)
    fit = _fit(clean, noise_of(clean, 1.0, 0.0), 1 / period, _FINE)
    fit = _with_own_noise(clean, fit)
    return _described(curve, fit, _log_odds(scores, null, fit) / np.log(10))


def shape_evidence(curve: Curve, frequency: float) -> float:
    """The log evidence for a shape at this frequency, over none, in white noise."""
    white = noise_of(curve, 1.0, 0.0)
    return _fit(curve, white, frequency, _FINE).evidence - evidence(curve, white, 0.0, NO_SHAPE)[0]


def walk_evidence(curve: Curve) -> float:
    """The log evidence for the best noise, which may wander, over white noise."""
    scores = ranked(curve)
    best, white = (
        evidence(scores, noise, 0.0, NO_SHAPE)[0]
        for noise in (best_noise(scores), noise_of(scores, 1.0, 0.0))
    )
    return best - white


def _innovations(curve: Curve, noise: Noise) -> Floats:
    """What the walk that was seen so far does not predict."""
    found = np.empty(len(curve.y))
    state = 0.0
    for i, (y, decay, gain) in enumerate(zip(curve.y, noise.decay, noise.gain, strict=True)):
        found[i] = y - decay * state
        state = decay * state + gain * found[i]
    return found


def _fit(curve: Curve, noise: Noise, frequency: float, priors: Floats) -> _Fit:
    priors = priors * (curve.typical + noise.walk_variance)
    found, at = evidence(curve, noise, frequency, priors)
    return _Fit(found, frequency, priors[at], noise)


def _climbed(curve: Curve, fit: _Fit, step: float, rounds: int) -> _Fit:
    """The highest evidence near a fit's frequency, by ever narrower parabolas."""

    def moved(steps: float) -> _Fit:
        frequency = fit.frequency + steps * step
        found = evidence(curve, fit.noise, frequency, fit.prior[None])[0]
        return _Fit(found, frequency, fit.prior, fit.noise)

    for _ in range(rounds):
        below = moved(-1)
        above = moved(1)
        rise = above.evidence - below.evidence
        bend = 2 * fit.evidence - below.evidence - above.evidence
        vertex = moved(rise / max(2 * bend, abs(rise) / 2, 1e-9))
        fit = max(fit, below, above, vertex, key=lambda fit: fit.evidence)
        step = step / 3
    return fit


def _score(fit: _Fit) -> float:
    """The evidence, with every octave of frequency as likely as any other."""
    return fit.evidence - np.log(fit.frequency)


def _search(
    curve: Curve, peaks: Floats, grid: Frequencies, null: Noise, first: Noise | None = None
) -> tuple[_Fit, bool]:
    """The best of some peaks, and whether it is ambiguous.

    They are tried roughly in white noise, and then the best few in earnest.
    """
    noise = first or noise_of(curve, 1.0, 0.0)
    rough = [
        _climbed(curve, _fit(curve, noise, frequency, _ROUGH), grid.spacing / 3, 1)
        for frequency in _distinct(peaks, grid.spacing / 2)
    ]
    rough.sort(key=_score, reverse=True)
    leaders = [fit.frequency for fit in rough[:_FINALISTS]]
    related = [leaders[0] * ratio for ratio in (2, 3, 1 / 2, 1 / 3)]
    noise = _with_own_noise(curve, _fit(curve, noise, leaders[0], _FINE)).noise
    finalists = [
        _climbed(curve, _fit(curve, noise, frequency, _FINE), grid.spacing / 8, 1)
        for frequency in _distinct(np.array(leaders + related), grid.spacing / 2)
        if frequency in leaders or grid.lowest <= frequency <= grid.highest
    ]
    # The noise so far is that which the first leader left, and favours it.
    finalists = [
        _climbed(curve, _with_own_noise(curve, fit), grid.spacing / 8, 1)
        for fit in sorted(finalists, key=_score)[-_LAST_FEW:]
    ]
    if null.walk_variance:
        finalists += [_fit(curve, null, fit.frequency, _ROUGH) for fit in finalists]
    best = max(finalists, key=_score)
    close = [fit for fit in finalists if fit.evidence > best.evidence - np.log(_ODDS_OVER_RIVAL)]
    return best, not all(_are_related(fit.frequency, best.frequency) for fit in close)


def _are_related(one: float, other: float) -> bool:
    ratio = max(one / other, other / one)
    return bool(np.any(np.abs(ratio / _RELATED - 1) < SAME_PERIOD))


def _distinct(frequencies: Floats, apart: float) -> Floats:
    """The frequencies, less those that are close to an earlier one."""
    close = np.abs(frequencies[:, None] - frequencies) < apart
    return frequencies[~np.tril(close, -1).any(axis=1)]


def _residuals(curve: Curve, fit: _Fit) -> tuple[Floats, Floats]:
    """The residuals and the coefficients of a fit."""
    found = coefficients(curve, fit.noise, fit.frequency, fit.prior)
    size = 2 * len(fit.prior)
    shape = design(curve.t, fit.frequency, len(fit.prior), 0) @ found[:size]
    return curve.y - shape - found[size:][curve.band], found


def _with_own_noise(curve: Curve, fit: _Fit) -> _Fit:
    noise = best_noise(curve._replace(y=_residuals(curve, fit)[0]))
    return _fit(curve, noise, fit.frequency, _FINE)


def _log_odds(scores: Curve, null: Noise, fit: _Fit) -> float:
    periodic = max(
        _fit(scores, noise, fit.frequency, _FINE).evidence for noise in (fit.noise, null)
    )
    return periodic - np.log(len(_KNEES)) - evidence(scores, null, 0.0, NO_SHAPE)[0]


def _significance(scores: Curve, null: Noise, fit: _Fit, grid: Frequencies) -> float:
    """The odds, with every octave of frequency as likely as any other before the search."""
    share = grid.spacing / (fit.frequency * np.log(grid.highest / grid.lowest))
    odds = (_log_odds(scores, null, fit) + np.log(min(share, 1))) / np.log(10)
    if null.timescale > _SLOW_DAYS and _is_daily_alias(scores.t, fit.frequency):
        return odds - _ALIAS_COST
    return odds


def _is_daily_alias(t: Floats, frequency: float) -> bool:
    """Whether nightly visits would make a slow change look like this frequency."""
    whole = np.rint(frequency)
    nightly = abs(np.exp(2j * np.pi * whole * t).mean()) > 0.5
    return bool(whole and nightly and abs(frequency - whole) < _ALIAS_WIDTH)


def _shortest_cycle(curve: Curve, fit: _Fit, grid: Frequencies, eclipses: bool) -> _Fit:
    """Divide the period wherever that fits about as well, or its parts seldom recur."""
    if not eclipses and fit.frequency * curve.t[-1] < _ALTERNATING_CYCLES:
        found = _residuals(curve, fit)[1][: 2 * len(fit.prior)]
        strongest = np.hypot(found[::2], found[1::2]).argmax() + 1
        fit = _fit(curve, fit.noise, min(fit.frequency * strongest, grid.highest), _FINE)
    for divisor in (2, 2, 3):
        if fit.frequency * divisor <= grid.highest:
            faster = _fit(curve, fit.noise, fit.frequency * divisor, _FINE)
            fit = faster if faster.evidence > fit.evidence - _DIVISOR_GAIN * divisor else fit
    return fit


def _whole_cycle(curve: Curve, fit: _Fit, grid: Frequencies, eclipses: bool) -> _Fit:
    """Multiply the period if its cycles differ in turn, as a binary's two eclipses do."""
    curve = cleaned(curve, fit.frequency)
    noise = noise_of(curve, fit.noise.timescale, fit.noise.walk_variance)
    fit = _with_own_noise(curve, _fit(curve, noise, fit.frequency, _FINE))
    fit = _climbed(curve, fit, grid.spacing / 8, 2)
    fits = [fit]
    cost = _ECLIPSE_COST if eclipses else _MULTIPLE_COST
    for multiple in (2, 3):
        frequency = fit.frequency / multiple
        if frequency >= (grid.lowest if eclipses else _ALTERNATING_CYCLES / curve.t[-1]):
            priors = np.tile(np.repeat(fit.prior, multiple), (len(_ALTERNATIONS), 1))
            new = np.arange(1, priors.shape[1] + 1) % multiple > 0
            priors[:, new] *= np.array(_ALTERNATIONS)[:, None]
            found, at = evidence(curve, fit.noise, frequency, priors)
            fits.append(_Fit(found - cost * multiple, frequency, priors[at], fit.noise))
    return max(fits, key=lambda fit: fit.evidence)


def _eclipses(curve: Curve) -> bool:
    y = curve.y - np.average(curve.y, weights=1 / curve.variance)
    second, third = (np.average(y**power, weights=1 / curve.variance) for power in (2, 3))
    return bool(abs(third) > _ECLIPSE_SKEW * second**1.5)


def _described(curve: Curve, fit: _Fit, significance: float) -> Period:
    clean = cleaned(curve, fit.frequency)
    noise = noise_of(clean, fit.noise.timescale, fit.noise.walk_variance)
    residuals, found = _residuals(clean, fit._replace(noise=noise))
    size = 2 * len(fit.prior)
    harmonics = found[:size:2] - 1j * found[1:size:2]
    return Period(fit.frequency, significance, harmonics, found[size:], residuals)
