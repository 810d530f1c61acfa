"""The forecaster that a command's flags ask for."""

from pathlib import Path
from typing import Any

from narrows.cli._options import FitFlags, ForecasterFlags, InputFlags
from narrows.cli.pipeline import open_model, time_arguments
from narrows.data import InputError
from narrows.forecasting import Forecaster
from narrows.io import ReadOptions, find_files
from narrows.io.events import read_events

#: The intervals, in percent, where no --level is given.
LEVELS = (80, 95)


def forecaster_of(
    reading: InputFlags,
    modelling: ForecasterFlags,
    fitting: FitFlags,
    saved: Path | None,
    by: list[str] | None = None,
) -> Forecaster:
    """The `saved` forecaster, or else one to be fitted."""
    if saved is not None:
        flags = {f"--{name.replace('_', '-')}": value for name, value in vars(modelling).items()}
        flags |= {"--paper": fitting.paper, "--by": by, "--events": None}
        return open_model(saved, "Forecaster", reading, flags)
    given: dict[str, Any] = {
        "season_length": modelling.season,
        "joint": modelling.joint,
        "hierarchy": [[name.strip() for name in names.split(",")] for names in by or ()],
        "holidays": modelling.holidays,
        "future_cols": modelling.future_col,
        "past_cols": modelling.past_col,
        "static_cols": modelling.static_col,
    }
    given = {name: value for name, value in given.items() if value}
    given["events"] = events_of(reading, modelling)
    if modelling.no_train:
        given["max_steps"] = 0
    if modelling.bounds is not None:
        given["bounds"] = _read_bounds(modelling.bounds)
    build = Forecaster.paper if fitting.paper else Forecaster
    return build(random_state=fitting.seed, **given, **time_arguments(reading))


def event_files(modelling: ForecasterFlags) -> list[Path]:
    return [] if modelling.events is None else find_files(modelling.events)


def events_of(reading: InputFlags, modelling: ForecasterFlags) -> Any:
    """What --events stands for: its file, or its table if flags say how that is read."""
    if modelling.events is None or (reading.dayfirst is None and reading.encoding is None):
        return modelling.events
    options = ReadOptions.of(
        dayfirst=reading.dayfirst, encoding=reading.encoding, timezone=reading.timezone
    )
    return read_events(modelling.events, options)


def _read_bounds(text: str) -> Any:
    """The option that the text of --bounds stands for."""
    words = {"none": None, "auto": "auto"}
    sides = [side.strip() for side in text.lower().split(",")]
    if len(sides) == 1 and sides[0] in words:
        return words[sides[0]]
    try:
        lower, upper = (words[side] if side in words else float(side) for side in sides)
    except ValueError:
        raise InputError(
            f"--bounds must be none, auto, or two sides such as 0,100 or none,auto, not {text!r}."
        ) from None
    return lower, upper
