"""The past origins from which the smoothers are tried."""

from narrows.forecasting._arrays import Ints, inlined, subroutine
from narrows.forecasting.candidates.kernels._bank import Bank

# The number of the latest origins, and of those that are spread over the history.
_RECENT = 16
_LASTING = 32
MOST_ORIGINS = _RECENT + _LASTING
# The latest origins are one step further apart for each so many steps of lead.
_LEAD_PER_GAP = 12
# The others are spread over the most of these: seasons, long seasons, leads and steps.
_SPAN_CYCLES = 10
_SPAN_LONG_CYCLES = 3
_SPAN_LEADS = 16
_SPAN_STEPS = 120
# Multiples of the golden ratio spread evenly, and keep to no phase of a season.
_GOLDEN = 0.618034
# With no season to wait for, this many first origins are left out, after this many steps.
_SETTLING = 2
_SHORT_SERIES = 6
# The first long cycle is left out once a series has this many, and a lead more.
_ENOUGH_LONG_CYCLES = 1.25

#: The number of origins whole cycles back.
SAME_PHASE = 8
# They go back this many long cycles, and then as many again from one main season earlier.
_LONG_CYCLES = 4


@subroutine
def past_origins(bank: Bank, first: int, t: int, lead: int, out: Ints) -> tuple[int, int, int]:
    """Fill `out` with origins whose targets were seen by t, the recent ones first.

    Returns how many are recent, how many there are, and the lead that the history allows.
    """
    earliest = _earliest(bank, t, lead)
    lead = max(min(lead, (t - earliest + 1) // 2), 1)
    latest = t - lead
    of_seasons = max(_SPAN_CYCLES * bank.season, _SPAN_LONG_CYCLES * bank.long_season)
    span = min(latest - earliest + 1, max(of_seasons, _SPAN_LEADS * lead, _SPAN_STEPS))
    count = recent = 0
    for i in range(MOST_ORIGINS):
        if i < _RECENT:
            # The gaps widen, so that these reach back about one season.
            back = i * (1 + lead // _LEAD_PER_GAP) + i * i * bank.season // _RECENT**2
        elif span <= _LASTING:
            back = i - _RECENT
        else:
            back = int(span * (_GOLDEN * (i - _RECENT + 1) % 1))
        if latest - back >= earliest and bank.seen[first + t - back]:
            out[count] = latest - back
            count += 1
            if i < _RECENT:
                recent += 1
    return recent, count, lead


@inlined
def _earliest(bank: Bank, t: int, lead: int) -> int:
    """The first origin worth trying: where the profiles come into use, if others follow it."""
    if bank.long_season > 1 and t >= _ENOUGH_LONG_CYCLES * bank.long_season + lead:
        return bank.long_season - 1
    if t > bank.season > 1:
        return bank.season - 1
    return _SETTLING if t > _SHORT_SERIES else 0


@inlined
def same_phase_origin(bank: Bank, t: int, lead: int, is_long: bool, i: int) -> int:
    """The i-th origin at the phase of t whose target is no later than t. It may be negative."""
    period = bank.long_season if is_long else bank.season
    nearest = t - ((lead - 1) // period + 1) * period
    if is_long:
        return nearest - i % _LONG_CYCLES * period - i // _LONG_CYCLES * bank.season
    return nearest - i * period
