"""Random panels in random layouts and spellings read back exactly, or are refused by name."""

import csv
import gzip
import re
import warnings

import numpy as np
import openpyxl
import pandas as pd

from narrows import InputError, NarrowsWarning, read

IDS = [
    ["North", "South", "East", "West"],
    ["007", "07", "0070", "001"],
    ["Target", "Store", "Total", "Online"],
    ["São Paulo", "Zürich", "Köln", "Málaga"],
    ["SKU-1", "SKU-22", "SKU-3", "SKU-40"],
    ["tea, green", "jam (jar)", "50% cocoa", 'pie "big"'],
    ["T", "P", "RH", "Q1"],
]
ID_NAMES = ["unique_id", "Store", "product", "Country Name", "what", "sensor_id", "Filiale"]
VALUE_NAMES = ["y", "Sales", "Value", "Sales, EUR", "load (MW)", "Umsatz", "Target"]
# For each step: names for the time, and ways to spell it, in one column or in several.
SPELLINGS = {
    "h": (
        ["time", "Timestamp", "Date", "when"],
        [
            *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"),
            *("%Y%m%d%H%M", "unix", "serial"),
            {"Date": "%Y-%m-%d", "Hour": "%H"},
            {"Date": "%d %b %Y", "Time": "%H:%M"},
        ],
    ),
    "D": (
        ["ds", "date", "Day", "Datum", "Booked on"],
        [
            *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"),
            *("%a %d %b %Y", "%Y/%m/%d", "%y-%m-%d", "%m/%d/%y", "unix", "serial"),
            {"year": "%Y", "month": "%m", "day": "%d"},
        ],
    ),
    "W-MON": (
        ["Week", "date", "Week starting"],
        ["%Y-%m-%d", "%G-W%V", "%G%V", "%d/%m/%Y", {"Year": "%G", "Week": "%V"}],
    ),
    "MS": (
        ["Month", "Period", "date"],
        [
            *("%Y-%m", "%b-%y", "%B %Y", "%Y%m", "%Y.%m", "%m/%Y", "%YM%m", "%d/%m/%Y"),
            {"Year": "%Y", "Month": "%b"},
            {"Month": "%m", "Year": "%Y"},
        ],
    ),
    "QS": (["Quarter", "Period"], ["%Y-Q{q}", "Q{q} %Y", "%Y.{q}", {"Year": "%Y", "Qtr": "Q{q}"}]),
    "YS": (["Year", "time"], ["%Y", "FY%Y", "%Y-01-01"]),
}


def spelled(time, spelling):
    if spelling == "unix":
        return str(int(time.timestamp()))
    if spelling == "serial":
        return f"{(time - pd.Timestamp('1899-12-30')) / pd.Timedelta(days=1):.11g}"
    return time.strftime(spelling.format(q=time.quarter))


class Export:
    """A panel, and the choices that some person or program made in saving it."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.form = self.pick(["csv", "csv", "csv", "csv.gz", "xlsx"])
        self.layout = self.pick(["long", "long", "wide", "rows"])
        freq = self.pick(list(SPELLINGS))
        names, spellings = SPELLINGS[freq]
        spelling = self.pick(spellings)
        if self.layout == "rows" and not (isinstance(spelling, str) and "%" in spelling):
            spelling = spellings[0]
        self.spelling = spelling if isinstance(spelling, dict) else {self.pick(names): spelling}
        start = pd.Timestamp("1985" if freq == "YS" else "2012") + pd.Timedelta(
            rng.integers(900), "D"
        )
        times = pd.date_range(start, periods=rng.integers(16, 45), freq=freq)
        ids = self.pick(IDS)[: rng.integers(2, 5)]
        self.digits, scale = self.pick([0, 1, 2, 4]), self.pick([8, 400, 1200, 90_000])
        values = scale * rng.normal(self.pick([0, 1, 1]), 0.3, (len(times), len(ids)))
        values[1:-1][rng.random((len(times) - 2, len(ids))) < self.pick([0, 0, 0.1, 0.7])] = np.nan
        self.panel = pd.DataFrame(values.round(self.digits), times, ids)
        self.separator = self.pick(",,;\t|")
        self.marks = self.pick([",.", ".,", " ,"] if self.separator in ";\t" else [",."])
        self.grouped, self.unit = self.maybe(0.3), self.pick(["{}"] * 6 + ["${}", "{}%", "{} kg"])
        # Nothing tells 12,345 beside semicolons, or 12.345 beside tabs, from a decimal number.
        self.grouped &= self.digits > 0 or self.separator + self.marks[0] not in (";,", "\t.")
        self.missing = self.pick(["", "", "NA", "..", "n/a", "-", "#N/A", ":"])

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def maybe(self, chance):
        return self.rng.random() < chance

    def cell(self, value):
        if np.isnan(value):
            return self.missing
        if self.form == "xlsx":
            return value
        text = f"{value:{',' * self.grouped}.{self.digits}f}"
        return self.unit.format(text.translate(str.maketrans(",.", self.marks)))

    def table(self):
        """The header, the rows, and a row of totals."""
        panel = self.panel[::-1] if self.maybe(0.2) else self.panel
        when = {time: [spelled(time, s) for s in self.spelling.values()] for time in panel.index}
        if self.layout == "rows":
            rows = [[name, *map(self.cell, values)] for name, values in panel.items()]
            return (
                [self.pick(ID_NAMES), *(cells[0] for cells in when.values())],
                rows,
                panel.sum(axis=1),
            )
        if self.layout == "wide":
            rows = [[*when[time], *map(self.cell, values)] for time, values in panel.iterrows()]
            return [*self.spelling, *panel], rows, panel.sum()
        pairs = [(name, time) for name in panel for time in panel.index]
        if self.maybe(0.3):
            pairs = list(map(pairs.__getitem__, self.rng.permutation(len(pairs))))
        rows = [[name, *when[time], self.cell(panel.loc[time, name])] for name, time in pairs]
        return (
            [self.pick(ID_NAMES), *self.spelling, self.pick(VALUE_NAMES)],
            rows,
            [panel.sum().sum()],
        )

    def save(self, folder):
        header, rows, totals = self.table()
        above = self.pick(
            [[], [], [["Report"], []], [["Exported", "2024-06-01"], ["By", "Ann"], []]]
        )
        below = self.pick([[], [], [[], ["Source: the office of statistics"]]])
        if self.maybe(0.15) and "Total" not in self.panel:
            below = [
                ["Total", *[""] * (len(header) - len(totals) - 1), *map(self.cell, totals)],
                *below,
            ]
        pieces = [rows]
        if (
            self.maybe(0.25)
            and self.layout != "rows"
            and not any(b[:1] == ["Total"] for b in below)
        ):
            pieces = [rows[: len(rows) // 3], rows[len(rows) // 3 :]]
        folder.mkdir()
        for at, piece in enumerate(pieces):
            self.write(folder / f"part {at}.{self.form}", [*above, header, *piece, *below])
        return folder

    def write(self, path, rows):
        if self.form == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
            return
        opener = gzip.open if self.form == "csv.gz" else open
        with opener(path, "wt", encoding=self.pick(["utf-8", "utf-8-sig"]), newline="") as file:
            quoting = self.pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            csv.writer(file, delimiter=self.separator, quoting=quoting).writerows(rows)


def outcome(seed, folder):
    """None if the export reads back exactly, or else the refusal."""
    export = Export(seed)
    try:
        with warnings.catch_warnings(action="ignore", category=NarrowsWarning):
            frame = read(export.save(folder / str(seed)))
    except InputError as error:
        return str(error)
    found, expected = frame.pivot(index="ds", columns="unique_id", values="y"), export.panel
    if found.index.dtype.kind == "i":
        assert next(iter(export.spelling.values())) in ("%Y", "FY%Y"), seed
        expected = expected.set_axis(expected.index.year)
    assert sorted(found) == sorted(expected), seed
    assert list(found.index) == list(expected.index), seed
    np.testing.assert_allclose(found[expected.columns], expected, rtol=1e-12, err_msg=str(seed))
    return None


def test_exports_read_back_exactly_or_are_refused_by_name(tmp_path):
    refusals = [refusal for seed in range(300) if (refusal := outcome(seed, tmp_path))]
    for refusal in refusals:
        assert re.search(r"\b(\w+_col|time_format|dayfirst|decimal|na_values|layout)=", refusal)
    assert len(refusals) < 30
