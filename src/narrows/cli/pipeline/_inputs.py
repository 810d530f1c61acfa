"""Read the user's files, and say what was found in them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import narrows
from narrows.cli._options import InputFlags
from narrows.cli._terminal import say, with_flags
from narrows.data import InputError, Panel, Step, to_panel
from narrows.data.time import CALENDAR_KINDS
from narrows.data.update import usual_options
from narrows.io import Facts, LongFrame, ReadOptions, common_name, find_files, read_files
from narrows.io.names import BAND, error_of, matching
from narrows.io.options import listing


def step_option(text: str | None) -> str | float | None:
    """A step as typed: a number for numeric times, else a pandas frequency."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def time_arguments(reading: InputFlags) -> dict[str, Any]:
    """The estimator's arguments about time that were given as flags."""
    given = {name: step_option(getattr(reading, name)) for name in ("freq", "resample")}
    for name, value in given.items():
        if value is not None:
            Step.parse(value, name)
    given |= {"agg": reading.agg, "timezone": reading.timezone}
    return {name: value for name, value in given.items() if value is not None}


def open_model(path: Path, kind: str, reading: InputFlags, fitting_flags: dict[str, Any]) -> Any:
    """Load a model of the right kind; flags that would have shaped its fit are refused."""
    if given := [flag for flag, value in fitting_flags.items() if value]:
        raise InputError(f"{given[0]} applies to a new fit, so it cannot go with --model.")
    model = narrows.load(path)
    if type(model).__name__ != kind:
        raise InputError(f"{path} holds a {type(model).__name__}; this command needs a {kind}.")
    return model.set_params(**time_arguments(reading))


def read_options(reading: InputFlags, model: Any, keep: Sequence[str] = ()) -> dict[str, Any]:
    """The fields of `ReadOptions`. Where there is no flag, files are read as the model's were."""
    options = usual_options(model.input_schema(), getattr(model, "history_", None))
    for name, flag in vars(reading).items():
        if name not in ("files", "freq", "resample", "keep"):
            options[name] = options.get(name) if flag in (None, []) else flag
    return {**options, "keep": [*keep, *options["keep"], *(reading.keep or ())]}


def read_side_file(path: str | Path, options: dict[str, Any]) -> pd.DataFrame:
    """Read a table that goes with the data and holds no values, such as labels or covariates."""
    own: dict[str, Any] = {"target_col": [], "layout": None, "sheet": None, "agg": None}
    try:
        return read_files(find_files(path), ReadOptions.of(**options | own)).for_user()
    except InputError as error:
        # The flags say how the data is read. Advice to give one holds only if it gets this far.
        advised = set(re.findall(r"\b(\w+)=", str(error))) & vars(ReadOptions()).keys()
        if advised <= options.keys() - own.keys():
            raise
        cause = str(error).partition(". ")[0]
        raise InputError(
            f"{cause}. Save that table alone, as CSV in UTF-8, with one header row and a column "
            "'unique_id' for the ids."
        ) from None


def adopt_columns(facts: Facts, model: Any) -> None:
    """Say which column was taken for what, and give the model the names that `read` gives them."""
    if not facts.channels:
        raise InputError("No column holds values. Name one with target_col=.")
    sources = {"id": facts.id, "time": facts.time, "value": facts.value, "band": facts.band}
    roles = "".join(f"; {role}: {source}" for role, source in sources.items() if source)
    say(f"Layout: {facts.layout}{roles}")
    unused = facts.unused
    if model.input_schema().fold:  # Folding finds its own columns.
        found = error_of(facts.value or "", unused) + matching(unused, BAND)
        unused = [name for name in unused if name not in found]
    if unused:
        say(f"Not used: {listing(unused)}")
    for note in facts.notes:
        say(with_flags(note))
    target = facts.channels[0] if len(facts.channels) == 1 else facts.channels
    model.set_params(id_col="unique_id", time_col="ds", target_col=target)


def as_panel(long: LongFrame, model: Any, verb: str, all_times: Any = None) -> Panel:
    fitted_step = getattr(model, "step_", None)
    panel = to_panel(long, model.input_schema(), fitted_step, all_times)
    say(f"{verb} {describe(panel)}")
    if _has_averaged_counts(long, panel):
        say(f"Took the mean of the values in each step of {panel.step}. For totals, give --agg sum")
    return panel


def _has_averaged_counts(long: LongFrame, panel: Panel) -> bool:
    """Whether whole numbers were gathered into days or longer bins, with no word on how."""
    schema = panel.schema
    if schema.resample is None or schema.agg or panel.step.kind not in CALENDAR_KINDS:
        return False
    values = long.frame[long.facts.channels[0]].dropna()
    is_gathered = len(values) > np.count_nonzero(~np.isnan(panel.values[:, 0]))
    return bool(is_gathered and (values >= 0).all() and (values % 1 == 0).all())


def read_long(
    files: list[Path], reading: InputFlags, model: Any, keep: Sequence[str] = ()
) -> LongFrame:
    long = read_files(files, ReadOptions.of(**read_options(reading, model, keep)))
    adopt_columns(long.facts, model)
    return long


def read_panel(
    files: list[Path], reading: InputFlags, model: Any, keep: Sequence[str] = ()
) -> Panel:
    return panel_of_files(read_long(files, reading, model, keep), model)


def panel_of_files(long: LongFrame, model: Any) -> Panel:
    count = len(long.facts.files)
    return as_panel(long, model, "Read" if count == 1 else f"Read {count:,} files:")


def describe(panel: Panel) -> str:
    if (curves := panel.curves) is not None:
        bands = f" in {listing(curves.bands)}" if len(curves.bands) > 1 else ""
        errors = "with" if (curves.errors > 0).any() else "without"
        return (
            f"{len(panel):,} light curves ({'magnitudes' if curves.magnitudes else 'fluxes'}"
            f"{bands}, {errors} errors), {curves.traits['fold_period'].count():,} with a period"
        )
    shortest = panel.lengths.min()
    longest = panel.lengths.max()
    lengths = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
    channels = panel.values.shape[1]
    missing = int(np.isnan(panel.values).sum())
    details = [
        "folded" if panel.schema.fold else f"step {panel.step}",
        *([f"{channels} channels"] if channels > 1 else []),
        f"{missing:,} missing" if missing else "no gaps",
    ]
    return f"{len(panel):,} series of {lengths} steps ({', '.join(details)})"


def title_of(reading: InputFlags) -> str:
    paths = [Path(file).resolve() for file in reading.files]
    return common_name([path if path.exists() else path.parent for path in paths])
