"""Read the user's files, and say what was found in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narrows
from narrows.cli._options import Reading
from narrows.cli._terminal import say
from narrows.data import InputError, Panel, Schema, Step, to_panel


def step_option(text: str | None) -> str | float | None:
    """A step as typed: a number for numeric times, else a pandas frequency."""
    return None if text is None else float(text) if text.replace(".", "", 1).isdigit() else text


def time_arguments(reading: Reading) -> dict[str, Any]:
    """The estimator's arguments about time that were given as flags."""
    given = {name: step_option(getattr(reading, name)) for name in ("freq", "resample")}
    for name, value in given.items():
        if value is not None:
            Step.parse(value, name)
    return {name: value for name, value in given.items() if value is not None}


def open_model(path: Path, kind: str, reading: Reading, fitting_flags: dict[str, Any]) -> Any:
    """Load a model of the right kind; flags that would have shaped its fit are refused."""
    if given := [flag for flag, value in fitting_flags.items() if value]:
        raise InputError(f"{given[0]} applies to a new fit, so it cannot go with --model.")
    model = narrows.load(path)
    if type(model).__name__ != kind:
        raise InputError(f"{path} holds a {type(model).__name__}; this command needs a {kind}.")
    return model.set_params(**time_arguments(reading))


def read_options(reading: Reading, model: Any, keep: Sequence[str] = ()) -> dict[str, Any]:
    """The options of `narrows.read`. Columns that a saved model was told of are the defaults."""
    schema, options = Schema.of(model), dict(vars(reading))
    for name in ("files", "freq", "resample"):
        del options[name]
    for name in ("id_col", "time_col", "target_col"):
        if not options[name]:
            told = getattr(schema, name)
            options[name] = None if told == getattr(Schema, name) else told
    return {**options, "keep": [*keep, *schema.covariates, *schema.statics]}


def as_panel(frame: pd.DataFrame, model: Any, verb: str = "Read") -> Panel:
    """Convert what was read and describe it. The model takes the names of the frame's columns."""
    facts = frame.attrs["narrows"]
    if not (channels := facts["channels"]):
        raise InputError("No column holds values. Name one with target_col=.")
    target = channels[0] if len(channels) == 1 else channels
    model.set_params(id_col="unique_id", time_col="ds", target_col=target)
    panel = to_panel(frame, Schema.of(model), getattr(model, "step_", None))
    files = facts.get("files") or []
    source = f" from {files[0] if len(files) == 1 else f'{len(files):,} files'}" if files else ""
    say(f"{verb} {describe(panel)}{source}")
    roles = [f"{role}: {facts[role]}" for role in ("id", "time", "value") if facts.get(role)]
    say(f"  layout: {'; '.join([facts['layout'], *roles])}")
    return panel


def describe(panel: Panel) -> str:
    shortest, longest = panel.lengths.min(), panel.lengths.max()
    lengths = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
    channels = panel.values.shape[1]
    missing = int(np.isnan(panel.values).sum())
    details = [
        "folded" if panel.schema.fold else f"step {panel.step}",
        *([f"{channels} channels"] if channels > 1 else []),
        f"{missing:,} missing" if missing else "no gaps",
    ]
    return f"{len(panel):,} series of {lengths} steps ({', '.join(details)})"


def title_of(reading: Reading) -> str:
    first = Path(reading.files[0]).resolve()
    return first.name.partition(".")[0] if len(reading.files) == 1 else first.parent.name
