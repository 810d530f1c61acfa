"""Sound, as samples against seconds."""

import struct
import warnings
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import TEXT
from narrows.io.facts import Facts, LongFrame
from narrows.io.options import MAX_BYTES, EmptyError, check_size

# A program that writes to a pipe cannot go back to fill in sizes. It leaves 0, or a size from
# about 2 GiB up.
_PLACEHOLDER = 0x7FFF0000
_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}


def read_wav(path: Path, name: str) -> LongFrame:
    """Return a recording as one series. Whole-number samples are scaled to between -1 and 1."""
    from scipy.io import wavfile

    check_size(path.stat().st_size, MAX_BYTES, "bytes")
    # It warns of chunks that it skips, such as a recorder's notes.
    with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
        rate, samples = wavfile.read(_with_true_sizes(path.read_bytes()))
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


def _with_true_sizes(raw: bytes) -> BytesIO:
    """The file up to its last sample, with the sizes that its writer left open filled in."""
    order = _BYTE_ORDERS.get(raw[:4])
    chunks = _chunks(raw, order) if order else {}
    if not {b"fmt ", b"data"} <= chunks.keys():
        raise InputError("it is no WAV file, or is cut short before its first sample.")
    start = chunks[b"data"]
    (whole_size,) = struct.unpack_from(f"{order}I", raw, 4)
    (size,) = struct.unpack_from(f"{order}I", raw, start - 4)
    if b"ds64" in chunks:
        whole_size, size = struct.unpack_from("<QQ", raw, chunks[b"ds64"])
    (frame_bytes,) = struct.unpack_from(f"{order}H", raw, chunks[b"fmt "] + 12)
    left = len(raw) - start
    if (size == 0 and whole_size != len(raw) - 8) or size >= max(left, _PLACEHOLDER):
        size = left - left % max(frame_bytes, 1)
    if size > left:
        raise InputError(f"it is cut short: {left:,} of its {size:,} bytes of sound are there.")
    file = BytesIO(raw[: start + size])
    file.write(struct.pack(f"{order}4sI", b"RIFX" if order == ">" else b"RIFF", start + size - 8))
    file.seek(start - 4)
    file.write(struct.pack(f"{order}I", size))
    file.seek(0)
    return file


def _chunks(raw: bytes, order: str) -> dict[bytes, int]:
    """Where the content of each chunk starts, as far as that of the samples."""
    starts: dict[bytes, int] = {}
    at = len(b"RIFF....WAVE")
    while b"data" not in starts and at + 8 <= len(raw):
        name, size = struct.unpack_from(f"{order}4sI", raw, at)
        starts[name] = at + 8
        at += 8 + size + size % 2  # An odd size is padded.
    return starts
