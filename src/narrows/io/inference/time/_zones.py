"""Offsets from UTC in the text of times, and the zone that the user names."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from narrows.errors import InputError

#: The end of a time of day, as its one group, and the offset that follows it.
OFFSET = r"([0-9]:[0-9.]+) ?(?:Z|UTC|GMT|(?:UTC|GMT)?[-+][0-9]{2}(?::?[0-9]{2})?)$"
#: The same, before the short name of a zone, such as EST or CEST.
ZONE_NAME = r"([0-9]:[0-9.]+(?: ?[AaPp][Mm])?) [A-Z]{2,4}T$"


def with_named_zone(local: pd.DatetimeIndex, text: pd.Index, zone: str | None) -> pd.DatetimeIndex:
    """Put times that end in EST, EDT or the like in the `zone`, which has to call them so."""
    written = text.str.replace("^.* ", "", regex=True)
    fitting = np.asarray(local.isna())
    if zone:
        summer, winter = (
            local.tz_localize(zone, ambiguous=np.full(len(local), is_summer), nonexistent="NaT")
            for is_summer in (True, False)
        )
        local = summer.where(summer.strftime("%Z") == written, winter)
        fitting = fitting | (local.strftime("%Z") == written)
    if not fitting.all():
        raise InputError(
            f"{text[fitting.argmin()]!r} needs the full name of a zone that has such a time, as "
            "timezone='America/New_York' has EST and EDT. Or write its offset, such as -05:00."
        )
    return local


def with_zone(local: pd.DatetimeIndex, text: pd.Index) -> pd.DatetimeIndex:
    """Apply the offsets from UTC that the text carries, if it does."""
    zoned = text.str.contains(OFFSET.replace("(", "(?:", 1))
    if not zoned.any():
        return local
    suffixes = text.str.replace(r"^.*?[0-9]:[0-9:.]+ ?(?:UTC|GMT|Z)?", "", regex=True).where(zoned)
    zones = {
        suffix: pd.to_datetime(f"2000-01-01 00:00{suffix or 'Z'}", errors="coerce").tzinfo
        for suffix in suffixes[zoned].unique()
    }
    offsets = {suffix: zone.utcoffset(None) for suffix, zone in zones.items() if zone}
    shifts = pd.to_timedelta(suffixes.map(offsets))
    instants = (local - shifts).tz_localize("UTC")
    if instants.hasnans:
        return instants
    if shifts.nunique() == 1:
        return instants.tz_convert(next(iter(zones.values())))
    # One local time of day under changing offsets is a local calendar; anything else steps in UTC.
    daily = local.is_unique and (local - local.normalize()).nunique() == 1
    return local if daily else instants


def localize(times: pd.Series, ids: pd.Series, zone: str, is_blank: ArrayLike) -> pd.Series:
    """Put times in a zone. Of an hour that occurs twice, a series' earlier row is summer time.

    A row that `is_blank` may stand for the hour that clocks skip, and then gets no time.
    """
    if times.dtype.kind != "M":
        raise InputError("these times are not dates, so they have no zone. Leave timezone= out.")
    if times.dt.tz is not None:
        return times.dt.tz_convert(zone)
    summer = times.dt.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").notna()
    twice = pd.DataFrame({"id": ids.array, "time": times.array})[~summer.to_numpy()]
    backwards = len(times) > 1 and times.iloc[0] > times.iloc[-1]
    summer[~summer] = ~twice.duplicated(keep="last" if backwards else "first").to_numpy()
    local = times.dt.tz_localize(zone, ambiguous=summer.to_numpy(), nonexistent="NaT")
    absent = local.isna() & times.notna()
    # Where midnight is skipped, a day starts when it can.
    if absent.any() and (times.dropna() == times.dropna().dt.normalize()).all():
        return times.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    if (absent := absent & ~np.asarray(is_blank)).any():
        raise InputError(
            f"{times[absent].iloc[0]} does not exist in {zone}, where clocks go forward then. "
            "Blank that row's value, or give timezone='UTC' if the times follow no clock changes."
        )
    return local
