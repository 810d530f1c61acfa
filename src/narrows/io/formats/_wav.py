"""Sound, as samples against seconds."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import TEXT
from narrows.io.facts import Facts, LongFrame
from narrows.io.options import MAX_BYTES, EmptyError, check_size


def read_wav(path: Path, name: str) -> LongFrame:
    """Return a recording as one series. Whole-number samples are scaled to between -1 and 1."""
    from scipy.io import wavfile

    check_size(path.stat().st_size, MAX_BYTES, "bytes")
    with warnings.catch_warnings(action="error", category=wavfile.WavFileWarning):
        warnings.filterwarnings("ignore", "Chunk .* not understood")  # Such as a recorder's notes.
        try:
            rate, samples = wavfile.read(path)
        except wavfile.WavFileWarning as damage:
            raise InputError(f"it is cut short or damaged: {damage}") from None
    if not samples.size:
        raise EmptyError("it has no samples.")
    check_size(samples.size)
    values = samples.reshape(len(samples), -1).astype(np.float64)
    if samples.dtype.kind != "f":
        values /= 2.0 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind == "u":  # Unsigned samples have their silence halfway up.
        values -= 1
    channels = {f"y{at or ''}": channel for at, channel in enumerate(values.T)}
    ids = pd.array([name], TEXT).repeat(len(values))
    seconds = np.arange(len(values)) / rate
    frame = pd.DataFrame({"unique_id": ids, "ds": seconds} | channels, copy=False)
    return LongFrame(frame, Facts(layout="sound", time="seconds", channels=list(channels)))
