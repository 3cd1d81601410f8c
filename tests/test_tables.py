"""Tables as people save them: the same numbers as from a clean file, or a message."""

import csv
import gzip
import warnings
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlbn_nb.files.tables import read_table

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "date,Mühldorf,Bad Tölz\n2013-06-02,1234.5,0\n2013-06-13,,12.25\n2013-06-14,7,3\n"
DATES = pd.to_datetime(["2013-06-02", "2013-06-13", "2013-06-14"])
VALUES = [[1234.5, 0], [np.nan, 12.25], [7, 3]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEAD, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


def assert_clean(table):
    assert list(table) == ["Mühldorf", "Bad Tölz"]
    assert isinstance(table.index, pd.DatetimeIndex) and list(table.index) == list(DATES)
    np.testing.assert_array_equal(table.to_numpy(), VALUES)


def dated(spelling):
    return (
        HEAD
        + "\n"
        + "".join(
            day.strftime(spelling) + line[10:] + "\n"
            for day, line in zip(DATES, BODY.splitlines(), strict=True)
        )
    )


SAVED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "points between thousands": GERMAN.replace("1234", "1.234"),
    "spaces between thousands": GERMAN.replace("1234", "1\u202f234"),
    "commas between thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("12.25", '"12,25"'),
    "exponents": CLEAN.replace("1234.5", "1.2345E+03"),
    "spaces round cells": CLEAN.replace(",", " , "),
    "every cell quoted": "\n".join('"' + x.replace(",", '","') + '"' for x in CLEAN.splitlines()),
    "aligned with spaces": 'date "Mühldorf" "Bad Tölz"\n'
    + BODY.replace(",,", ",NA,").replace(",", "   "),
    "separate accents": CLEAN.replace("ü", "u\u0308").replace(" ", "\xa0"),
    "a name on two lines": CLEAN.replace("Bad Tölz", '"Bad\nTölz"'),
    "title": "Flows, daily\n\n" + CLEAN,
    "title with commas above semicolons": "Flows, daily, 2013;;\n" + GERMAN,
    "details of the export": "Exported,2024-01-01,\nRows,3,\n,,\n" + CLEAN,
    "comments": "# from the agency, in m3/s\n#\n" + CLEAN + "# end\n",
    "sep line": "sep=;\n" + GERMAN,
    "group names": "When,Flow,Flow\n" + CLEAN,
    "units": f"{HEAD}\n,m³/s,cfs\n{BODY}",
    "dashes for units": f"{HEAD}\n,-,-\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "index beside the date": "".join(
        f"{i},{x}\n" for i, x in zip(["", 0, 1, 2], CLEAN.splitlines(), strict=True)
    ),
    "unnamed dates": CLEAN.removeprefix("date"),
    "R's missing corner": CLEAN.removeprefix("date,"),
    "dates last": "".join(
        f"{x.partition(',')[2]},{x.partition(',')[0]}\n" for x in CLEAN.splitlines()
    ),
    "year, month, day": dated("%Y,%m,%d").replace("date", "Year,Month,Day"),
    "date and time": dated("%d.%m.%Y,00:00").replace("date", "Datum,Zeit"),
    **{
        spelling: dated(spelling)
        for spelling in ("%d/%m/%Y", "%m/%d/%Y 12:00 AM", "%Y/%m/%d", "%Y%m%d", "%d-%b-%Y")
    },
    **{
        f"missing as {word}": CLEAN.replace(",,", f",{word},")
        for word in ("NA", "n/a", "NaN", "null", "#N/A", "-", "?", ".", "Missing")
    },
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_table_however_it_is_saved(read, way):
    assert_clean(read(SAVED[way]))


REFUSED = [
    ("", "is empty"),
    ("a,b\n", "has no rows of readings"),
    ("a;b\n1.234;5\n7;8", r"row 2, column 'a': '1.234' may have a decimal mark.*decimal=','"),
    ("a\tb\n5\t1,234\n7\t8", r"row 2, column 'b': '1,234' may have a decimal mark"),
    ('a,b\n"1,234",5\n7,8', r"row 2, column 'a': '1,234' may have a decimal mark"),
    ("a;b\n1.234;5,5\n7000;8", r"row 2, column 'a': '1.234' may have a decimal mark"),
    ("a;b\n1,5;2,5\n3.5;4", r"row 3, column 'a': '3.5' is not .* written as the others"),
    ("a,b\n1,2\n\n3,-888", r"-888 is the one negative value of 'b'.*missing='-888'"),
    ("a,b\n1,ice\n3,4", r"row 2, column 'b': 'ice' is not a finite number"),
    ("a,b\n1,<0.5\n3,<0.5\n4,<1", r"row 2, column 'b': '<0.5' is not"),
    ("a,b,c\n1,5,12 cfs\n3,6,14 cfs", r"row 2, column 'c': '12 cfs' is not"),
    ("a,b\n1,2\n3,inf", r"row 3, column 'b': 'inf' is not"),
    ("a,b\n1,2\n3,1e999", r"row 3, column 'b': .* is not a finite"),
    ("a,b\n1,2\n3,10²", r"'10²' is not"),
    ("a,b\n1,2\n3,#DIV/0!", r"'#DIV/0!' is not"),
    ("a,b, a\n1,2,3", r"columns 1 and 3 are both called 'a'"),
    ("a,,c\n1,2,3", r"column 2 has values but no name"),
    (",b,c\n1.5,2,3\n0.5,2,3", r"column 1 has values but no name"),
    ("a,b\n1,5,2,5", r"row 2 has 4 cells, but the header has 2"),
    ("a,b,c\n1,2,3\n4,5", r"row 3 has 2 cells, but the header has 3"),
    ("913,243,827\n489,85,510", r"row 1: there is no row of names.*header=1"),
    ("Flows\n2013-06-02,4,5\n2013-06-03,6,7", r"row 2: there is no row of names"),
    ("first,4,5\nsecond,6,7", r"row 1: there is no row of names"),
    ('a,b\n"1,2\n3,4\n', r"row 2: a quotation mark is not closed"),
    ('n,a,b\n"x,1,2\n"y,3,4\nz,5,6', r"row .: a quotation mark is not closed"),
    ("a,b\n1,2\n3,4\0\0", r"not utf-8 text"),
    (f"{CLEAN}Area,123,456\n{BODY}", r"row 5, column 'date': 'Area' is not clearly one date"),
    ("a,b\n1 m,2 m\n\n3 m,4 m\n5,6", r"row 2, column 'a': '1 m' is not"),
    ("a,b\n1,2\n3,4\nabout 3,", r"row 4, column 'a': 'about 3' is not"),
    ("source,target\na,b\nb,c", r"no column of numbers"),
    ("a,b\n1,2\n3,1\n2,2\n5,1\n1,4\n12,10", r"last row is the total of the rows above"),
    (CLEAN.encode("cp1252"), r"not utf-8 text.*encoding='cp1252'"),
    (CLEAN.encode("utf-16"), r"not utf-8 text.*encoding='utf-16'"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_what_is_unclear_is_refused_with_its_place(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_options_settle_what_is_unclear(read):
    assert read("a;b\n1.234;5,678", decimal=",").to_numpy().tolist() == [[1234, 5.678]]
    assert read("a;b\n1.234;5,678", decimal=".").to_numpy().tolist() == [[1.234, 5678]]
    assert read("a,b\n-1,2", allow_negative=True)["a"][0] == -1
    assert list(read("913,243\n489,85", header=1)) == ["913", "243"]
    assert_clean(read(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_clean(read(CLEAN.replace(",,", ",-999.0,"), missing=-999))
    assert_clean(read(CLEAN.replace(",,", ",Ice,"), missing=["ice", 9999]))
    assert_clean(read(dated("%d/%m/%y"), date_format="%d/%m/%y"))
    assert read("date,a\n45292.5,1", date_format="excel").index[0] == datetime(2024, 1, 1, 12)


@pytest.mark.parametrize("options", [{"decimal": ";"}, {"encoding": "klingon"}, {"header": 9}])
def test_bad_options(read, options):
    with pytest.raises(ValueError, match=str(*options.values())):
        read(CLEAN, **options)


def test_one_number_that_shows_its_mark_settles_the_others(read):
    assert read("a;b\n1.234;0,5")["a"][0] == 1234
    assert read("a;b\n1.234;0.5")["a"][0] == 1.234
    assert read("a,b\n1.234,5")["a"][0] == 1.234


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("1,2,3", ["1", "2", "3"]),
        ("2,0,1", ["2", "0", "1"]),
        ("007,12,45", ["007", "12", "45"]),
        ("18001508,18003004,18004506", ["18001508", "18003004", "18004506"]),
        ("Passau,12,45", ["Passau", "12", "45"]),
        ("NA,nan,G3", ["NA", "nan", "G3"]),
        ("ID,No,Day", ["ID", "No", "Day"]),
        ("m,cm,km", ["m", "cm", "km"]),
        ("Total,Sum,Max", ["Total", "Sum", "Max"]),
        ("date,101,102", ["101", "102"]),
    ],
)
def test_odd_names_are_still_gauges(read, header, names):
    first = ["2013-06-02", "2013-06-03"] if "date" in header else ["9.5", "2.5"]
    table = read(f"Floods\n{header}\n{first[0]},8.5,7.5\n{first[1]},3.5,4.5")
    assert list(table) == names and len(table) == 2


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "id", "Event", "year", "Time (s)", "t"])
def test_row_numbers_are_not_a_gauge(read, name):
    table = read(f"{name},a,b\n" + "".join(f"{i},{i * i % 7},{i**3 % 11}\n" for i in range(1, 13)))
    assert list(table) == ["a", "b"] and list(table.index) == list(range(1, 13))


def test_labels_at_the_left_become_the_index(read):
    assert list(read("storm,a,b\nKyrill,1,2\nLothar,3,4").index) == ["Kyrill", "Lothar"]
    assert list(read("storm,a\nx,1\n\ny,2\n\nz,NA").index) == ["x", "y", "z"]
    assert list(read("year,event,a\n1960,1,5\n1960,2,4").index) == [(1960, 1), (1960, 2)]


def test_nothing_is_left_out_in_silence(read):
    assert list(read("a,b,c\n1,,NA\n2,,NA")) == ["a", "b", "c"]
    with pytest.warns(UserWarning, match="row 2: totals or notes"):
        assert_clean(read(f"{HEAD}\nArea,123,456\n{BODY}"))
    with pytest.warns(UserWarning, match="left out 'notes'"):
        assert list(read('a,b,notes\n1,2,"wet, and\ncold"\n3,4,dry')) == ["a", "b"]
    for foot in ("Total,1241.5,15.25", "Source: the agency"):
        with pytest.warns(UserWarning, match="row 5: totals or notes"):
            assert_clean(read(CLEAN + foot))


@pytest.mark.parametrize("day", ["01/02/2024", "31/01/68", "2024-02-30", "45292"])
def test_unclear_dates_stay_text(read, day):
    with pytest.warns(UserWarning, match=f"row 2, column 'date': '{day}'.*date_format="):
        assert list(read(f"date,a,b\n{day},1,2").index) == [day]


def test_an_hour_is_an_hour_when_the_clocks_change(read):
    table = read("t,a\n2024-03-31T01:00+01:00,1\n2024-03-31T03:00+02:00,2")
    assert list(table.index) == list(pd.date_range("2024-03-31", periods=2, freq="h", tz="UTC"))


def test_compressed(tmp_path):
    (tmp_path / "t.CSV.gz").write_bytes(packed := gzip.compress(CLEAN.encode()))
    assert_clean(read_table(tmp_path / "t.CSV.gz"))
    (tmp_path / "t.CSV.gz").write_bytes(packed[:-12])
    with pytest.raises(ValueError, match="damaged"):
        read_table(tmp_path / "t.CSV.gz")


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    file = tmp_path / "t.xlsx"
    rows = [[], ["Flows"], HEAD.split(",")]
    rows += [
        [day, *row]
        for day, row in zip(DATES, [[1234.5, 0], ["#N/A", 12.25], [7, "3"]], strict=True)
    ]
    assert_clean(read_table(workbook(file, notes=[["Read me"]], flows=rows)))
    with pytest.raises(ValueError, match=r"\['old', 'new'\]; choose.*sheet='old'"):
        read_table(workbook(file, old=[["a", "b"], [1, 2]], new=rows))
    assert_clean(read_table(file, sheet="new"))
    with pytest.raises(ValueError, match=r"row 7, column 'Bad Tölz': '#REF!'"):
        read_table(workbook(file, flows=[*rows, [DATES[0], 1, "#REF!"]]))
    with pytest.raises(ValueError, match="'2,345' may have a decimal mark"):
        read_table(workbook(file, flows=[["a", "b"], [1.234, "2,345"]]))
    assert read_table(file, decimal=",").to_numpy().tolist() == [[1.234, 2.345]]
    file.write_text(CLEAN, encoding="utf-8")
    with pytest.raises(ValueError, match="is no workbook"):
        read_table(file)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_pandas_writes_comes_back_exactly(read, quoting):
    values = np.random.default_rng(0).lognormal(0, 9, (3000, 30))
    table = pd.DataFrame(values, columns=[f'G{j}, "x"' for j in range(30)])
    pd.testing.assert_frame_equal(read(table.to_csv(quoting=quoting)), table, check_exact=True)


@pytest.mark.parametrize("river", ["danube", "upper-colorado", "middle-colorado"])
def test_real_rivers_agree_with_pandas(shared_data, river):
    file = shared_data / "rivers" / f"{river}.csv"
    dates = {} if river == "danube" else {"index_col": "date", "parse_dates": True}
    pd.testing.assert_frame_equal(read_table(file), pd.read_csv(file, **dates).astype(float))


RECORD = pd.DataFrame(
    np.random.default_rng(0).lognormal(3, 1, (60, 2)).round(2),
    pd.date_range("2013-06-01", periods=60),
    ["Inn", "Isar"],
)


def records(folder, head, row):
    """A file for each gauge of RECORD, with {t}, {x}, {name} and the row's number {i} filled in."""
    for name in RECORD:
        rows = (
            row.format(t=t, x=x, name=name, i=i * i % 3571)
            for i, (t, x) in enumerate(RECORD[name].items())
        )
        (folder / f"{name}.csv").write_text("\n".join([head, *rows]), encoding="utf-8")
    return folder


def assert_record(table):
    assert list(table) == list(RECORD) and list(table.index) == list(RECORD.index)
    np.testing.assert_array_equal(table, RECORD)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("", "{t:%Y %m %d} {x} A:e"),
        ("revised,time,flow", "2025-03-10 21:00:00.{i:04},{t:%Y-%m-%d},{x}"),
        ("series,location_id,time,flow", "x{name},{name},{t:%Y-%m-%d},{x}"),
        ("date,grade,flow,grade", "{t:%Y-%m-%d},,{x},"),
    ],
    ids=["a flag with a colon", "dates of revision", "two labels", "empty columns of one name"],
)
def test_columns_beside_the_readings(tmp_path, head, row):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "left out '")
        assert_record(read_table(records(tmp_path, head, row)))


def test_details_of_the_station_are_not_the_header(read):
    rows = "".join(f"{t:%Y-%m-%d},{x},,\n" for t, x in RECORD["Inn"].items())
    table = read("Name,Number,North,East\nInn,18004,47.9,12.1\n\nDate,Flow,,\n" + rows)
    assert table.to_dict("list") == {"Flow": RECORD["Inn"].tolist()}


@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%H:%M:%S %d/%m/%Y"])
def test_the_format_on_offer_reads_a_folder_with_plain_dates_too(tmp_path, spelling):
    records(tmp_path, "when,flow", f"{{t:{spelling}}},{{x}}")
    RECORD["Inn"].rename("flow").to_csv(tmp_path / "Inn.csv", index_label="when")
    with pytest.raises(ValueError, match=f"date_format='{spelling}'"):
        read_table(tmp_path)
    assert_record(read_table(tmp_path, date_format=spelling))


def test_the_option_on_offer_for_rows_of_two_quantities_reads_a_folder(tmp_path):
    row = "{name},1,{t:%Y-%m-%d},{x}\n{name},2,{t:%Y-%m-%d},0.{i}"
    with pytest.raises(ValueError, match=r"gauge=\['ID', 'PARAM'\]"):
        read_table(records(tmp_path, "ID,PARAM,Date,Value", row))
    table = read_table(tmp_path, gauge=["ID", "PARAM"], columns=["Inn 1", "Isar 1"])
    assert_record(table.set_axis(RECORD.columns, axis=1))


def test_gauges_read_by_hand_each_morning_are_not_one_gauge(read):
    long = RECORD.rename_axis(index="time", columns="river").stack().rename("flow").reset_index()
    long["time"] += pd.to_timedelta(np.random.default_rng(0).integers(25000, 36000, 120), "s")
    with pytest.raises(ValueError, match="gauge='river'"):
        read(long.to_csv(index=False))
    assert_record(read(long.to_csv(index=False), gauge="river"))


def test_a_station_typed_in_two_ways_is_pointed_out(read):
    text = RECORD.stack().rename_axis(["date", "site"]).rename("flow").to_csv()
    with pytest.warns(UserWarning, match="'INN' and 'Inn' are two gauges"):
        read(text.replace("Inn", "INN", 1))


def test_a_station_named_only_on_its_first_row_is_refused(read):
    blocks = (
        name + RECORD[name].to_csv(header=False).replace("2013-", ",2013-") for name in RECORD
    )
    with pytest.raises(ValueError, match="different readings at the same time"):
        read("river,date,flow\n" + "".join(blocks))


@pytest.mark.parametrize(
    ("spelling", "step"),
    [
        ("{name}_{a:%Y-%m}", "MS"),
        ("{a:%Y%m}-{name}", "MS"),
        ("{name}_{a:%Y%m%d}_{b:%Y%m%d}", "25D"),
        ("{name}_{water_year}", "YS-JUL"),
    ],
)
def test_files_for_each_period_make_one_gauge(tmp_path, spelling, step):
    for name in RECORD:
        for _, part in RECORD[name].groupby(pd.Grouper(freq=step)):
            a, b = part.index[[0, -1]]
            stem = spelling.format(name=name, a=a, b=b, water_year=b.year + (b.month > 6))
            part.rename("flow").to_csv(tmp_path / f"{stem}.csv", index_label="date")
    assert_record(read_table(tmp_path))


def test_a_station_number_may_be_a_year_of_its_record(tmp_path):
    for name, number in zip(RECORD, (2013, 2014), strict=True):
        RECORD[name].rename("flow").to_csv(tmp_path / f"Q_{number}.csv", index_label="date")
    assert_record(read_table(tmp_path).rename(columns={"Q_2013": "Inn", "Q_2014": "Isar"}))


def test_a_file_for_each_station_with_a_row_for_each_quantity(tmp_path):
    head, flow = "date,variable,value", "{t:%Y-%m-%d},flow,{x}"
    with pytest.raises(ValueError, match=r"choose one of \['flow', 'stage'\]"):
        read_table(records(tmp_path, head, flow + "\n{t:%Y-%m-%d},stage,0.{i}"))
    assert_record(read_table(tmp_path, value="flow"))
    rows = [flow.format(t=t, x=x) for t, x in RECORD["Inn"].items()]  # Inn has no stage
    (tmp_path / "Inn.csv").write_text("\n".join([head, *rows]))
    assert_record(read_table(tmp_path, value="flow"))


def test_a_long_table_with_two_columns_of_readings_offers_only_what_works(read):
    long = RECORD.stack().rename_axis(["date", "site"]).to_frame("cms").eval("cfs = 35.3 * cms")
    with pytest.raises(ValueError, match="value='cms'") as error:
        read(long.to_csv())
    assert "columns=" not in str(error.value)
    both = pd.concat({"flow": long, "stage": long**0.4}, names=["kind"]).to_csv()
    with pytest.raises(ValueError, match="value='flow'"):
        read(both, value="cms")
    with pytest.raises(ValueError, match=r"value=\['flow', 'cms'\]"):
        read(both, value="flow")
    assert_record(read(both, value=["flow", "cms"]))


@pytest.mark.parametrize("stations", [["Inn", "Isar"], ["2135", "2289"]])
@pytest.mark.parametrize("order", [["year", "station"], ["station", "year"]])
def test_undated_events_in_a_long_table(read, stations, order):
    peaks = pd.DataFrame(RECORD.to_numpy(), range(1950, 2010), stations)
    long = peaks.rename_axis(index="year", columns="station").unstack().reorder_levels(order)
    text = long.to_frame("peak").eval("volume = peak ** 1.1").to_csv()
    with pytest.raises(ValueError, match=r"time='year'.*columns=\['peak', 'volume'\]"):
        read(text)
    assert read(text, columns=["peak", "volume"]).shape == (120, 2)
    for options in {"time": "year"}, {"gauge": "station"}:
        assert read(text, value="peak", **options).to_dict() == peaks.to_dict()


@pytest.mark.parametrize("mark", [" ", ",", "\t"])
def test_what_numpy_writes(tmp_path, mark):
    np.savetxt(file := tmp_path / "t.txt", RECORD, delimiter=mark, header=mark.join(RECORD))
    pd.testing.assert_frame_equal(read_table(file), RECORD.reset_index(drop=True))
    np.savetxt(file, RECORD, delimiter=mark, header="Flows of two rivers")
    with pytest.raises(ValueError, match="no row of names"):
        read_table(file)
