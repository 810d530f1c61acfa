"""Checks the map's statements against the raw values, with none of its code."""

import calendar
import re

import numpy as np
import pandas as pd
from scipy import optimize, signal, stats

NUMBER = r"([-+]?[\d,]*\.?\d+(?:e[-+]?\d+)?%?)"
WHO = r"(others|usual|before|cluster \d+ has|expected from the other channels)"
SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
SECONDS |= {"month": 2_629_746, "year": 31_556_952}
#: A stated number may miss by this share of the difference that is stated, and of its own size.
TOLERANCE = 0.15, 0.06


def number(text):
    return float(text.rstrip("%").replace(",", "")) / (100 if text.endswith("%") else 1)


def step_in(y, unit):
    """The step of a series, in a unit such as "hours"."""
    if unit == "steps":
        return 1
    return (y.index[-1] - y.index[0]).total_seconds() / (len(y) - 1) / SECONDS[unit.rstrip("s")]


def trend(y, span, percent):
    """Of a line, or for a percentage of an exponential, with a level for each season."""
    steps = number(span.split()[1]) if "steps" in span else 1 / step_in(y, span.split()[1])
    table = pd.DataFrame({"y": y.to_numpy(), "t": np.arange(len(y)), "season": seasons(y)}).dropna()
    groups = table.groupby("season")
    table["t"] -= groups["t"].transform("mean")
    if not percent:
        return stats.linregress(table["t"], table["y"]).slope * steps
    season = groups.ngroup().to_numpy()
    t = table["t"].to_numpy()
    values = table["y"].to_numpy()

    def deviance(rate):
        curve = np.exp(rate * t / len(y))
        return -values @ np.log(curve / np.bincount(season, curve)[season])

    return np.expm1(optimize.minimize_scalar(deviance, bounds=(-40, 40)).x * steps / len(y))


def seasons(y):
    """The month, weekday or hour of each value, in the longest such cycle that repeats."""
    if isinstance(y.index, pd.DatetimeIndex):
        step = step_in(y, "days")
        for name, days, longest in [("month", 365, 92), ("day_of_week", 7, 1.4), ("hour", 1, 0.25)]:
            if step <= longest and step * len(y) >= 1.5 * days:
                return getattr(y.index, name).to_numpy()
    return 0


def part(y, when):
    """The values at some time, such as "on Mondays"."""
    if found := re.match(r"at steps? (\d+)(?: to (\d+))?(?: of each (\d+))?", when):
        steps = np.arange(len(y)) % int(found[3] or len(y))
        return y[(steps >= int(found[1])) & (steps <= int(found[2] or found[1]))]
    if found := re.match(r"(\d+)% to (\d+)%", when):
        # The percentages are rounded, and stand for one of up to 24 equal parts.
        ends = np.array(found.groups(), float) / 100
        parts = [(at, count) for count in range(1, 25) for at in range(count)]
        at, count = min(parts, key=lambda p: np.abs((p[0] + np.arange(2)) / p[1] - ends).max())
        return y.iloc[len(y) * at // count : len(y) * (at + 1) // count]
    name = when.split()[-1]
    if name == "weekends":
        return y[y.index.day_of_week > 4]
    if name in calendar.month_name:
        return y[y.index.month_name() == name]
    return y[y.index.hour == int(name[:2])] if ":" in name else y[y.index.day_name() == name[:-1]]


def periodogram(y):
    """Finely sampled, of the series less its trend."""
    values = y.interpolate().to_numpy()
    return signal.periodogram(values, 1, ("tukey", 0.2), 8 * len(values), "linear")


def band_variance(y, band):
    low, high, unit = re.search(rf"{NUMBER} to {NUMBER} (\w+)", band).groups()
    edges = np.array([number(low), number(high)])
    edges = edges * step_in(y, "seconds") if unit == "Hz" else step_in(y, unit) / edges
    frequencies, density = periodogram(y)
    return (
        density[(frequencies >= edges.min()) & (frequencies <= edges.max())].sum() * frequencies[1]
    )


def main_cycle(y, unit):
    frequencies, density = periodogram(y)
    peak = frequencies[density.argmax()]
    return peak / step_in(y, "seconds") if unit == "Hz" else step_in(y, unit) / peak


def beyond(y, sign):
    low, median, high = (sign * y).quantile([0.05, 0.5, 0.95], "nearest")
    return ((sign * y).max() - median) / (high - low) if high > low else np.nan


def swing(y):
    means = [y.iloc[len(y) * at // 6 : len(y) * (at + 1) // 6].mean() for at in range(6)]
    return (np.nanmax(means) - np.nanmin(means)) / y.mean()


def longest_run(y):
    return y.groupby((y != y.shift()).cumsum().to_numpy()).size().max()


def quantity(clause):
    """The function of one series that a clause speaks of, and the value that it states."""

    def found(pattern):
        nonlocal match
        return (match := re.match(pattern, clause))

    match = None
    both = re.search(rf"{NUMBER}(?: [a-z\d, ]+?)?, {WHO} ", clause)
    if found("(higher|lower) level"):
        return pd.Series.mean, both[1]
    if found(rf"{NUMBER} times the amplitude \("):
        return lambda y: y.std(ddof=0), both[1]
    if found(rf"{NUMBER} times the amplitude at (?:.*\((.+): |(.+) \()"):
        return lambda y: np.sqrt(band_variance(y, match[2] or match[3])), both[1]
    if found(rf"{NUMBER} of its variance at (.+) \("):
        return lambda y: band_variance(y, match[2]) / y.var(ddof=0), match[1]
    if found(rf"(?:flat: )?varies by {NUMBER}"):
        return lambda y: y.std(ddof=0) / y.mean(), match[1]
    if found(rf"{NUMBER} of values are missing"):
        return lambda y: y.isna().mean(), match[1]
    if found(rf"level shifts by {NUMBER}"):
        return swing, match[1]
    if found(rf"zero {NUMBER}"):
        return lambda y: (y.dropna() == 0).mean(), match[1]
    if found(rf"unchanged for {NUMBER} (\w+)"):
        return lambda y: longest_run(y) * step_in(y, match[2]), match[1]
    if found(rf"(spikes|dips) of {NUMBER}"):
        return lambda y: beyond(y, 1 if match[1] == "spikes" else -1), match[2]
    if found(rf"(grows|rises|shrinks|falls|little trend) \(?{NUMBER} (an? \w+|over \S+ steps)"):
        sign = "-" if match[1] in ("shrinks", "falls") else ""
        return lambda y: trend(y, match[3], "%" in match[2]), sign + match[2]
    if found("smoother|rougher"):
        return lambda y: ((y - y.mean()) * (y.shift() - y.mean())).mean() / y.var(ddof=0), both[1]
    if found(rf"{NUMBER} of its changes are rises"):
        return lambda y: (y.diff() > 0).sum() / (y.diff().abs() > 0).sum(), match[1]
    if found(rf"{NUMBER} (above|below) its mean (.+) \("):
        return (
            lambda y: (part(y, match[3]).mean() - y.mean()) / (y.mean() if "%" in match[1] else 1),
            ("-" if match[2] == "below" else "") + match[1],
        )
    if found(rf"main \w+ of {NUMBER} (\w+)"):
        return lambda y: main_cycle(y, match[2]), match[1]
    if found(r"(\w+) and (\w+) (hardly )?move"):
        return lambda table: table[match[1]].corr(table[match[2]]), both[1]
    raise ValueError(f"There is no check for {clause!r}.")


def fault(clause, ours, others):
    """What is wrong with a clause, or None.

    `ours` are the series that it describes, each a frame of channels by time. `others` holds those
    that it may compare them with, by what it calls them.
    """
    channel, _, rest = clause.partition(": ")
    if channel in ours[0]:
        clause = rest
    elif " move" not in clause:
        channel = ours[0].columns[0]

    def typical(function, tables):
        with np.errstate(all="ignore"):
            return pd.Series([function(t.get(channel, t)) for t in tables]).median()

    if clause.startswith("closed"):
        left = typical(lambda y: part(y.fillna(0), clause[7:]).mean() / y.mean(), ours)
        return None if left < 0.25 else f"{left:.2f} of the mean is left"
    function, stated = quantity(clause)
    who, stated_theirs = re.search(rf"{WHO} {NUMBER}\)$", clause).groups()
    stated = np.array([number(stated), number(stated_theirs)])
    compared = others.get(who)
    actual = np.array(
        [typical(function, ours), typical(function, compared) if compared else stated[1]]
    )
    slack = TOLERANCE[0] * np.ptp(stated) + TOLERANCE[1] * np.abs(stated)
    if np.sign(np.diff(actual)) != np.sign(np.diff(stated)):
        return f"false: {actual}"
    word = re.match("higher|lower|smoother|rougher", clause)
    if word and (word[0] in ("higher", "smoother")) != (actual[0] > actual[1]):
        return f"false: {actual}"
    ratio = re.match(rf"{NUMBER} times the amplitude", clause)
    if ratio and not np.isclose(number(ratio[1]), stated[0] / stated[1], rtol=0.15):
        return f"false: the ratio is {stated[0] / stated[1]}"
    return f"imprecise: {actual}" if (np.abs(actual - stated) > slack).any() else None


def tables_of(data):
    """Each series of a long frame, by id, as a frame of its channels by time."""
    groups = data.set_index("ds").groupby("unique_id", sort=False)
    return {name: table.drop(columns="unique_id") for name, table in groups}


def faults(model, fitted, new=None):
    """Each clause of a map's descriptions, and of its reasons for `new` data, with its `fault`."""
    tables = tables_of(fitted)
    labels = pd.Series(model.labels_, model.ids_)
    labels = labels[labels >= 0]

    def those(chosen):
        return [tables[name] for name in labels.index[chosen]]

    groups = {f"cluster {k} has": those(labels == k) for k in labels.unique()}
    groups["usual"] = those(labels >= 0)
    for cluster, text in enumerate(model.clusters_["description"]):
        others = groups | {"others": those(labels != cluster)}
        for clause in _clauses(text):
            yield clause, fault(clause, those(labels == cluster), others)
    if new is None:
        return
    located = model.locate(new).set_index("unique_id")
    for name, table in tables_of(new).items():
        others = groups | {"before": [tables.get(name)]}
        for clause in _clauses(located["reason"][name]):
            yield clause, fault(clause, [table], others)


def _clauses(text):
    claims_nothing = ("no s", "unlike", "all series")
    return [] if not text or text.startswith(claims_nothing) or "dead" in text else text.split("; ")
