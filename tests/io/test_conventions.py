"""Times in order come out in order, and each file keeps its own conventions."""

import json
import re
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from narrows import InputError, NarrowsWarning, read
from narrows.io import ReadOptions, read_files

DAYS = pd.date_range("2024-01-01", periods=40)
MONTHS = pd.date_range("2021-01-01", periods=36, freq="MS")
SEEDS = range(6)


def table(header, rows):
    return header + "\n" + "".join(f"{row}\n" for row in rows)


def numbered(header, cells):
    """A table whose values are the rows' positions."""
    return table(header, (f"{cell};{at}" for at, cell in enumerate(cells)))


def times_by_value(frame):
    return list(frame.sort_values("y", kind="stable")["ds"])


def book(path, rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(path)
    return path


def fiscal(seed):
    """Months from any one on, and the year in which the fiscal year of each starts."""
    rng = np.random.default_rng(seed)
    start = int(rng.integers(2, 13))
    months = pd.date_range(f"2019-{rng.integers(1, 13)}", periods=rng.integers(26, 50), freq="MS")
    return start, months, months.year - (months.month < start)


@pytest.mark.parametrize("seed", SEEDS)
def test_months_follow_december_into_the_second_of_two_years(read_text, seed):
    _, months, years = fiscal(seed)
    cells = [
        f"{y}/{y % 100 + 1};{m:%b};{at}"
        for at, (y, m) in enumerate(zip(years, months, strict=True))
    ]
    rows = [f"{shop};{cell}" for shop in "ab" for cell in cells[:: (-1) ** seed]]
    frame = read_text(table("shop;Year;Month;sales", rows))
    assert times_by_value(frame) == list(months.repeat(2))


def test_a_fiscal_year_runs_across_or_down(read_text):
    months = pd.date_range("2021-04", periods=36, freq="MS")
    grid = pd.DataFrame(
        np.arange(36).reshape(3, 12), ["2021/22", "2022/23", "2023/24"], months[:12].strftime("%b")
    )
    for text in (grid[::-1].to_csv(index_label="Year"), grid.T.to_csv(index_label="Month")):
        assert times_by_value(read_text(text)) == list(months)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fiscal_year_of_one_number_needs_to_be_told_its_end(read_text, seed):
    _, months, years = fiscal(seed)
    is_named_for_end = seed % 2
    cells = (f"{y + is_named_for_end};{m:%B}" for y, m in zip(years, months, strict=True))
    text = numbered("Fiscal year;Month;sales", cells)
    with pytest.raises(InputError, match="time_format=") as refusal:
        read_text(text)
    advice = re.findall(r"'((?:from|to)-\d+)'", str(refusal.value))[is_named_for_end]
    assert times_by_value(read_text(text, time_format=advice)) == list(months)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_year_may_repeat_above_each_of_its_months(read_text, seed):
    _, months, _ = fiscal(seed)
    header = ";" + ";".join(months.strftime("%Y")) + "\nitem;" + ";".join(months.strftime("%b"))
    values = ";".join(f"{at}.0" for at in range(len(months)))
    assert times_by_value(read_text(table(header, [f"a;{values}"]))) == list(months)


def test_a_fiscal_year_above_its_months_or_in_their_cells(read_text):
    _, months, years = fiscal(0)
    values = ";".join(f"{at}.0" for at in range(len(months)))
    spans = [f"{year}/{year % 100 + 1}" for year in years]
    header = ";" + ";".join(spans) + "\nitem;" + ";".join(months.strftime("%b"))
    assert times_by_value(read_text(table(header, [f"a;{values}"]))) == list(months)
    cells = (f"{month:%b} FY{year % 100}" for year, month in zip(years, months, strict=True))
    text = numbered("Month;v", cells)
    with pytest.raises(InputError, match="time_format=") as refusal:
        read_text(text)
    advice = re.findall(r"from-\d+", str(refusal.value))[0]
    assert times_by_value(read_text(text, time_format=advice)) == list(months)


@pytest.mark.parametrize(
    ("header", "labels"),
    [("Quarter", "Q1 Q2 Q3 Q4"), ("Period", "1 2 3 4"), ("Qtr", "Apr-Jun Jul-Sep Oct-Dec Jan-Mar")],
)
def test_quarters_count_from_the_start_of_a_stated_year(read_text, header, labels):
    cells = (f"FY{year};{label}" for year in (22, 23) for label in labels.split())
    frame = read_text(numbered(f"Year;{header};v", cells), time_format="to-3")
    assert list(frame["ds"]) == list(MONTHS[3:27:3])


def test_a_later_file_is_read_in_the_same_fiscal_year(write):
    later = write("Year;Month;sales\n2024/25;Jan;1\n2024/25;Feb;2\n")
    with pytest.raises(InputError, match="in which month"):
        read(later)
    cells = (f"2023/24;{month:%b}" for month in MONTHS[3:15])
    usual = read(write(numbered("Year;Month;sales", cells), "first.csv")).attrs["narrows"][
        "reading"
    ]
    assert read_files([later], ReadOptions(usual=usual)).frame["ds"][0] == pd.Timestamp("2025")


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_in_no_order_keep_their_times(read_text, seed):
    rng = np.random.default_rng(seed)
    hours = pd.date_range("2024-01-01", periods=rng.integers(24, 99), freq="h")
    for times, header, spelling in [
        (MONTHS, "Year;Month;v", "%Y;%b"),
        (hours, "Date;Time;v", "%F;%H:%M"),
    ]:
        times = times[rng.permutation(len(times))]
        assert times_by_value(read_text(numbered(header, times.strftime(spelling)))) == list(times)


def test_another_series_that_starts_earlier_is_no_new_year(read_text):
    rows = [f"{'ab'[at > 8]};2021;{month:%b};{at}" for at, month in enumerate(MONTHS[3:15])]
    assert set(read_text(table("shop;Year;Month;v", rows))["ds"]) == set(MONTHS[:12])


@pytest.mark.parametrize("seed", SEEDS)
def test_hours_run_on_past_midnight(read_text, seed):
    rng = np.random.default_rng(seed)
    step = pd.Timedelta(minutes=rng.choice([15, 30, 60]))
    day_starts = [step, pd.Timedelta(hours=6), pd.Timedelta(0)][seed % 3]
    times = pd.date_range(DAYS[20] + day_starts, periods=rng.integers(100, 200), freq=step)
    times = times[:: (-1) ** seed]
    dates = (times - day_starts).strftime("%d.%m.%Y")
    for header, mark in [("Date;Time;v", ";"), ("Time;v", " ")]:
        frame = read_text(numbered(header, dates + mark + times.strftime("%H:%M")))
        assert times_by_value(frame) == list(times)
    clock = read_text(numbered("Time;v", times.strftime("%H:%M:%S")))
    assert times_by_value(clock) == list(times - times.min().normalize())


@pytest.mark.parametrize(
    ("header", "times", "spelling"),
    [
        ("FISCPER", MONTHS[:12], "%Y0%m"),
        ("Periode", MONTHS, "0%m.%Y"),
        ("date", DAYS, "%Y%j"),
        *(
            (name, pd.date_range("2024-01-01", periods=count, freq="7D"), spelling)
            for name, count in [("Fiscal week", 12), ("KW", 11), ("when", 40)]
            for spelling in ("%G-%V", "%V/%G", "%V.%G", "%G%V")
        ),
        ("Month", MONTHS[:12], "%Y-%m"),
        ("Quarter", MONTHS[::3], "%Y-%m"),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_number_beside_a_year_is_in_the_unit_of_its_column(read_text, header, times, spelling):
    assert list(read_text(numbered(f"{header};v", times.strftime(spelling)))["ds"]) == list(times)


@pytest.mark.parametrize(
    ("spelling", "times"),
    [("yyyymmm", MONTHS[:12]), ("%Y%j", pd.date_range("2021-01-01", periods=12))],
)
def test_three_digits_may_be_a_month_or_a_day(read_text, spelling, times):
    text = numbered("date;v", range(2021001, 2021013))
    with pytest.raises(InputError, match=spelling):
        read_text(text)
    assert list(read_text(text, time_format=spelling)["ds"]) == list(times)


def test_a_pattern_of_weeks_needs_no_weekday(read_text):
    frame = read_text(numbered("when;v", ["01/2024", "02/2024"]), time_format="%V/%G")
    assert list(frame["ds"]) == list(DAYS[:8:7])


@pytest.mark.parametrize(
    ("header", "cell", "seconds"),
    [("Elapsed (mm:ss)", "75:10", 4510), ("t", "01:10.5", 70.5), ("t (hh:mm)", "01:10", 4200)],
)
def test_minutes_and_seconds(read_text, header, cell, seconds):
    frame = read_text(numbered(f"{header};v", ["00:00", "00:01", cell]))
    assert frame["ds"][2].total_seconds() == seconds


@pytest.mark.parametrize("count", [24, 48, 96, 288])
def test_periods_divide_a_day(read_text, count):
    text = numbered("Date;Period;v", (f"{d:%F};{p + 1}" for d in DAYS[:3] for p in range(count)))
    assert list(read_text(text)["ds"]) == list(pd.date_range(*DAYS[[0, 3]], 3 * count + 1)[:-1])


def test_periods_divide_a_year(read_text):
    def times(count):
        cells = (f"{2021 + at // count};P{at % count + 1:02}" for at in range(3 * count))
        return list(read_text(numbered("Year;Period;v", cells))["ds"])

    assert times(12) == list(MONTHS)
    assert times(4) == list(MONTHS[::3])
    assert times(13) == pytest.approx(2021 + np.arange(39) / 13, rel=1e-12)
    running = numbered("Year;Period;v", (f"{2021 + at // 4};{at + 1}" for at in range(12)))
    assert list(read_text(running)["ds"]) == list(range(1, 13))


def test_a_thirteenth_month_is_the_whole_year(read_text):
    cells = (f"{year};M{month:02}" for year in (2021, 2022, 2023) for month in range(1, 14))
    with pytest.warns(NarrowsWarning, match="M13"):
        assert list(read_text(numbered("year;period;v", cells))["ds"]) == list(MONTHS)


@pytest.mark.parametrize(
    "names",
    [
        "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    ],
)
def test_months_in_other_languages(read_text, names):
    names = names.split()
    months = [f"{names[month.month - 1]}-{month:%y}" for month in MONTHS]
    days = [f"{day.day}. {names[day.month - 1]} {day.year}" for day in DAYS]
    row = ";".join(map(str, range(12)))
    for text, times in [
        (numbered("wann;v", months), MONTHS),
        (numbered("Datum;v", days), DAYS),
        (table("shop;" + ";".join(months[:12]), [f"a;{row}"]), MONTHS[:12]),
        (table("Jahr;" + ";".join(names), [f"2021;{row}"]), MONTHS[:12]),
    ]:
        assert list(read_text(text)["ds"]) == list(times)


def test_a_few_words_like_months_stay_ids(read_text):
    ids = ["out 10", "set 11", "Market 12", "Decor 13"]
    frame = read_text(numbered("what;t;v", (f"{name};{t}" for name in ids for t in range(3))))
    assert list(frame["unique_id"].unique()) == ids


def test_people_are_no_months_and_unknown_months_no_numbers(read_text):
    names = ["Jan", "Marco", "Julio", "August"]
    frame = read_text(table("Year;" + ";".join(names), ["2020;1;2;3;4", "2021;1;2;3;4"]))
    assert list(frame["unique_id"].unique()) == names
    with pytest.raises(InputError, match="'sty 2021' is not a time"):
        read_text(numbered("Month;v", ["sty 2021", "lut 2021", "kwi 2021"]))


def test_clocks_as_programs_write_them(read_text):
    hours = pd.date_range("2024-11-02", periods=60, freq="h", tz="America/New_York")
    text = numbered("time;v", hours.strftime("%F %H:%M %Z"))
    for zone in (None, "UTC"):
        with pytest.raises(InputError, match="timezone='America/New_York'"):
            read_text(text, timezone=zone)
    assert list(read_text(text, timezone="America/New_York")["ds"]) == list(hours)
    for spelling in ("%a %b %d %Y %T GMT%z (Eastern Time)", "%F %T GMT-4"):
        assert list(read_text(numbered("t;v", hours[:9].strftime(spelling)))["ds"]) == list(
            hours[:9]
        )
    plain = hours[:20].tz_localize(None) + pd.Timedelta(days=20)
    spanish = plain.strftime("%d/%m/%Y %I:%M:%S %p").str.replace("AM", "a. m.")
    frame = read_text(numbered("Fecha;v", spanish.str.replace("PM", "p.\u00a0m.")))
    assert list(frame["ds"]) == list(plain)


def test_durations_as_values_are_hours(tmp_path, write, series):
    spans = [timedelta(hours=7.5), None, timedelta(hours=26.25), timedelta(hours=1)]
    paths = [
        book(tmp_path / "a.xlsx", [["Date", "Worked"], *zip(DAYS, spans, strict=False)]),
        write(
            "Date,Worked\n2024-01-01,7:30\n2024-01-02,\n2024-01-03,26:15\n2024-01-04,1:00\n",
            "a.csv",
        ),
    ]
    for path in paths:
        assert series(read(path, target_col="Worked")) == {"a": [7.5, None, 26.25, 1]}


@pytest.mark.parametrize("marks", [("", " CR"), (" Dr", " Cr"), (" D", " C"), ("", " cr")])
def test_credits_are_no_flags(read_text, marks):
    rows = (f"{at};12.50{marks[at == 3]}" for at in range(9))
    with pytest.raises(InputError, match="credits or debits"):
        read_text(table("t;amount", rows))


def test_a_semicolon_settles_no_comma_beside_american_dates(read_text):
    def text(spelling):
        return table("Date;v", (f"{day:{spelling}};36,{at + 100}" for at, day in enumerate(DAYS)))

    assert read_text(text("%d/%m/%Y"))["y"][0] == 36.1
    with pytest.raises(InputError, match="decimal="):
        read_text(text("%m/%d/%Y"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_file_reads_in_a_folder_as_it_does_alone(assert_same, write, tmp_path, seed):
    rng = np.random.default_rng(seed)
    forms = [(";", ",", "%d/%m/%Y", 2), (",", ".", "%m/%d/%Y", 3), (";", ",", "%d.%m.%Y", 3)]
    times = MONTHS if seed % 2 else DAYS
    for name, (separator, mark, spelling, digits) in zip(
        "abc", rng.permutation(np.array(forms[: 2 + seed // 4], object)), strict=False
    ):
        values = (f"{value:.{digits}f}".replace(".", mark) for value in rng.uniform(30, 90, 40))
        rows = map(separator.join, zip(times.strftime(spelling), values, strict=False))
        write(table(f"date{separator}v", rows), f"in/{name}.csv")
    book(tmp_path / "in/d.xlsx", [["date", "v"], *((time, 36.848) for time in times)])
    alone = [read(path) for path in sorted((tmp_path / "in").iterdir())]
    assert_same(read(tmp_path / "in"), pd.concat(alone, ignore_index=True))


def test_a_file_that_fits_both_orders_follows_only_files_of_its_step(write, tmp_path):
    write(numbered("date;v", DAYS.strftime("%d/%m/%Y")), "in/uk.csv")
    write(numbered("date;v", DAYS[:10].strftime("%d/%m/%Y")), "in/other.csv")
    assert read(tmp_path / "in")["ds"].max() == DAYS[-1]
    write(numbered("date;v", DAYS[:10].strftime("%m/%d/%Y")), "in/other.csv")
    with pytest.raises(InputError, match=r"'other' could have the day or the month first"):
        read(tmp_path / "in")


def test_each_file_has_its_own_encoding(write, tmp_path):
    for at, encoding in enumerate(["utf-8", "utf-8", "cp1252", "utf-8", "utf-16", "utf-8-sig"]):
        write(f"id,t,y\nZürich,{at},1\n".encode(encoding), f"in/{at}.csv")
    assert list(read(tmp_path / "in")["unique_id"]) == ["Zürich"] * 6


@pytest.mark.parametrize(
    ("text", "decimal", "value"), [("36.848", ",", 36848), ("36,848", ",", 36.848)]
)
def test_text_among_a_sheets_numbers_needs_its_mark(tmp_path, text, decimal, value):
    path = book(tmp_path / "a.xlsx", [["t", "v"], [0, text], [1, 22059], [2, 1.5], [3, 7]])
    with pytest.raises(InputError, match="decimal="):
        read(path)
    assert list(read(path, decimal=decimal)["y"]) == [value, 22059, 1.5, 7]


def test_formulas_need_their_results(tmp_path):
    def written(results, label=3):
        with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column(0, 0, ["t", 0, 1, 2, label])
            sheet.write_column(0, 1, ["v", 5, 6, 7])
            for row, result in results.items():
                sheet.write_formula(row, 1, "=B2-5", None, result)
        return path

    assert list(read(written({3: 0, 4: 8}))["y"]) == [5, 6, 0, 8]
    with pytest.warns(NarrowsWarning, match="never calculated"):
        assert list(read(written({4: 0}, "Total"))["y"]) == [5, 6, 7]
    other = book(tmp_path / "b.xlsx", [["t", "v"], [0, 5], [1, 6], [2, 7], [3, "=B2"]])
    for path in (written({4: 0}), other):
        with pytest.raises(InputError, match="'B5' were never calculated"):
            read(path)


@pytest.mark.parametrize("seed", SEEDS)
def test_dates_that_a_spreadsheet_half_converted(tmp_path, seed):
    rng = np.random.default_rng(seed)
    days = pd.date_range(DAYS[rng.integers(40)], periods=rng.integers(32, 400))
    spelling = ["%d/%m/%Y", "%m/%d/%Y"][seed % 2]

    def path(convert):
        cells = (convert(day) if day.day <= 12 else day.strftime(spelling) for day in days)
        return book(tmp_path / "a.xlsx", [["Date", "v"], *((cell, 1.5) for cell in cells)])

    assert list(read(path(lambda day: day))["ds"]) == list(days)
    with pytest.warns(NarrowsWarning, match="Swapped back"):
        assert list(read(path(lambda day: datetime(day.year, day.day, day.month)))["ds"]) == list(
            days
        )


def test_a_json_array_is_read_where_it_is_named(write, series, tmp_path):
    records = [{"date": f"{day:%F}", "value": at} for at, day in enumerate(DAYS[:3])]
    assert series(read(write(json.dumps(records, indent=1), "in/a.json"))) == {"a": [0, 1, 2]}
    write("t,y\n0,5\n", "in/b.csv")
    assert series(read(tmp_path / "in")) == {"b": [5]}


def test_many_columns_are_converted_as_a_few_are(read_text):
    grid = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 150)).round(2), DAYS[:5])
    grid.iloc[2, 7] = np.nan
    text = grid.add_prefix("s").to_csv(index_label="date", na_rep="NA")
    frame = read_text(text.replace("\n2024-01-03", "\n" + "," * 150 + "\n2024-01-03"))
    np.testing.assert_array_equal(frame["y"], grid.to_numpy().T.ravel())
    with pytest.raises(InputError, match="column 's7', data row 3"):
        read_text(text.replace("NA", "1O"))
