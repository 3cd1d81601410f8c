"""Records as agencies hand them out: each layout gives the gauges that were written into it."""

import numpy as np
import pandas as pd
import pytest

from mlbn_nb import read_table
from mlbn_nb.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2001-08-01", periods=400, name="date")
FLOWS = pd.DataFrame(RNG.lognormal(3, 1, (400, 3)).round(2), DAYS, ["Moor", "Lake", "Town"])
LONG = FLOWS.reset_index().melt("date", var_name="station", value_name="flow")
FLAGS = RNG.choice([10, 90, 140], 400, p=[0.8, 0.1, 0.1])


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        """One text is a file. Three are a folder, with a file named for each gauge."""
        for name, text in zip(FLOWS, texts, strict=False):
            (tmp_path / f"{name}.csv").write_bytes(text.encode("cp1252"))
        return read_table(tmp_path if texts[1:] else tmp_path / "Moor.csv", **options)

    return read


def same(table, expected=FLOWS):
    assert sorted(table) == sorted(expected) and list(table.index) == list(expected.index)
    np.testing.assert_array_equal(table[list(expected)], expected)


def lines(name, row, head="", foot=""):
    rows = (
        row.format(t=t, q=q, f=f, n=name)
        for (t, q), f in zip(FLOWS[name].items(), FLAGS, strict=True)
    )
    return head.format(n=name) + "\n".join(rows) + "\n" + foot


ONE_GAUGE = {
    "plain": ("{t:%F},{q}", "date,flow\n"),
    "named in the header": ("{t:%F},{q}", "date,{n}\n"),
    "no header": ("{t:%F},{q}", ""),
    "no header, spaces": ("0101 {t:%Y %m %d}  {q:8.2f} A", ""),
    "calendar and flags": ("{t:%Y;%m;%d};{q};1;{f}", "YYYY;MM;DD;qobs;a;b\n"),
    "day first in three columns": ("{t:%d,%m,%Y},{q}", "T,M,J,Q\n"),
    "details above": ("{t:%F},{q}", "file,stamp,2020-01-01\nstation,id,99001\nstation,name,{n}\n"),
    "padded, with an area": ("{t:%F};--:--;{q:11.3f}", "# km²: 12\nYYYY-MM-DD;hh:mm; Value\n"),
    "zoned, with flags": (
        "{t:%F}T09:00:00.000+10:00,{q},{f},503",
        "#Name,{n}\n#Timestamp,Value,Quality,Type\n",
    ),
    "a small table above": (
        "{t:%F};{q};G",
        "Name;No;Area;From\n{n};2357;33930;1967-01-01\n\nDatum;Flow;Kvalitet\n",
    ),
    "two dates and an empty column": (
        "http://x/{n}-1,{t:%FT%T},{t:%F},{q},,Good",
        "measure,at,on,value,x,quality\n",
    ),
    "units in another encoding": ("{t:%d.%m.%Y};{q};geprüft", "Datum;Abfluss [m³/s];Prüfstatus\n"),
    "compact, with a number": ("2100|{t:%Y%m%d}0900|{q}|{f}", "id|when|q|code\n"),
}


@pytest.mark.parametrize("layout", ONE_GAUGE)
def test_a_folder_of_one_gauge_files(read, tmp_path, layout):
    (tmp_path / "README.txt").write_text("These are flows.\nThey are in cubic metres.")
    (tmp_path / "stations.csv").write_text("name,area\nMoor,1.5\nLake,2.5\nTown,unknown")
    table = read(*(lines(name, *ONE_GAUGE[layout]) for name in FLOWS))
    table.columns = table.columns.str.replace(r"http://x/|-1", "", regex=True)
    same(table.set_axis(table.index.normalize()))
    assert "README.txt" in table.attrs["summary"] and "stations.csv" in table.attrs["summary"]


def test_files_of_different_agencies_are_named_by_file(read):
    layouts = "calendar and flags", "details above", "zoned, with flags"
    same(read(*(lines(name, *ONE_GAUGE[x]) for name, x in zip(FLOWS, layouts, strict=True))))


def test_yearly_files_are_one_record(read):
    same(read(FLOWS[:150].to_csv(), FLOWS[140:].to_csv()))
    same(read(FLOWS[:150].to_csv() + FLOWS[150:].to_csv()))
    pieces = (LONG[:100], LONG[100:400], LONG[400:800])
    same(read(*(x.to_csv(index=False) for x in pieces)), FLOWS[["Moor", "Lake"]])


LONG_TABLES = {
    "by station": LONG,
    "by date": LONG.sort_values("date"),
    "shuffled": LONG.sample(frac=1, random_state=0),
    "with repeats": pd.concat([LONG, LONG[::5]]),
    "with what describes a station": LONG.assign(
        area=LONG.station.map(FLOWS.mean()), year=LONG.date.dt.year
    ),
    "with flags and row numbers": LONG.assign(flag=np.tile(FLAGS, 3), n=range(1200), unit="m3/s"),
    "with no reading first": LONG[["flow", "station", "date"]],
}


@pytest.mark.parametrize("layout", LONG_TABLES)
def test_a_long_table(read, layout):
    same(read(LONG_TABLES[layout].to_csv(index=False)))


def test_a_station_with_several_readings_needs_a_choice(read):
    text = LONG.assign(stage=LONG.flow**0.5).to_csv(index=False)
    with pytest.raises(ValueError, match=r"value='flow' or value='stage'$"):
        read(text)
    same(read(text, value="flow"))
    same(read(text, value="flow", columns=["Town", "Moor"]), FLOWS[["Town", "Moor"]])
    stacked = pd.concat([LONG.assign(kind="Q"), LONG.assign(kind="H", flow=LONG.flow**0.5)])
    with pytest.raises(ValueError, match=r"gauge=\['station', 'kind'\].*value='Q' or value='H'"):
        read(stacked.to_csv(index=False))
    same(read(stacked.to_csv(index=False), value="Q"))
    table = read(stacked.to_csv(index=False), gauge=["station", "kind"], columns="Moor Q")
    assert table["Moor Q"].tolist() == FLOWS.Moor.tolist()


def test_a_header_for_each_station(read):
    head = "# site\nagency\tsite\tday\t{n}_60\t{n}_60_cd\t{n}_65\n5s\t15s\t20d\t14n\t10s\t14n\n"
    text = "".join(lines(name, "X\t{n}\t{t:%F}\t{q}\tA\t{q}1", head) for name in FLOWS)
    with pytest.raises(ValueError, match="value='_60'"):
        read(text)
    same(read(text, value="_60"))


def test_events_in_a_long_table(read):
    text = (
        LONG.assign(date=np.tile(range(400), 3))
        .rename(columns={"date": "storm"})
        .to_csv(index=False)
    )
    same(read(text, time="storm"), FLOWS.reset_index(drop=True))


NOT_FLOWS = {
    "water year": DAYS.year + (DAYS.month > 9),
    "month": DAYS.month,
    "day of the year": DAYS.day_of_year,
    "day of the water year": (np.arange(400) + 304) % 365 + 1,
    "week": DAYS.isocalendar().week,
    "decimal year": 2001.58 + np.arange(400) / 365,
    "seconds since 1970": 996_624_000 + 86_400 * np.arange(400),
    "count down": np.arange(400, 0, -1),
    "flags": FLAGS,
    "rare flags": np.where(FLAGS == 90, 1, np.nan),
    "a constant": 51.5,
}


@pytest.mark.parametrize("kind", NOT_FLOWS)
def test_what_is_not_a_flow_is_left_out_by_name(read, kind):
    with pytest.warns(UserWarning, match="left out 'X'"):
        same(read(FLOWS.assign(X=NOT_FLOWS[kind]).to_csv()))


def test_coarse_sorted_and_negative_gauges_are_gauges(read):
    stage = np.cumsum(RNG.choice([-1, 0, 3], 400, p=[0.6, 0.2, 0.2])) + 200
    odd = FLOWS.assign(
        DD=FLOWS.Moor.round(), year=stage, dry=(FLOWS.Lake - 60).clip(0), tidal=FLOWS.Town - 5
    )
    same(read(odd.to_csv()), odd)
    ranked = FLOWS.round().sort_values("Town").reset_index(drop=True)
    same(read(ranked.to_csv(index=False)), ranked)


def test_doubt_is_refused_with_the_option(read):
    table = FLOWS.assign(X=RNG.integers(10, size=400))
    with pytest.raises(ValueError, match=r"\['X'\].*columns=\['Moor', 'Lake', 'Town'\]"):
        read(table.to_csv())
    same(read(table.to_csv(), columns=list(table)), table)
    with pytest.raises(ValueError, match="no gauges"):
        read(FLOWS.to_csv(), columns=["Moor", "Mill"])


def test_time_across_the_page_is_refused(read):
    days = pd.Series(RNG.lognormal(size=1461), pd.date_range("2001", "2004-12-31"))
    by_day = days.groupby([days.index.strftime("%Y-%m-01"), days.index.day]).sum().unstack()
    for table in (by_day.add_prefix("Q"), FLOWS.set_axis(DAYS.date).T):
        with pytest.raises(ValueError, match=r"give each time a row|no rows of readings"):
            read(table.to_csv())


@pytest.mark.parametrize("code", [9999, -999, -1, 9.97e36, -9999.9])
def test_a_code_is_named_and_never_a_reading(read, code):
    gaps = FLOWS.copy()
    gaps.iloc[[3, 50, 51, 200], 0] = np.nan
    with pytest.warns(UserWarning, match="for a missing value"):
        same(read(gaps.fillna(code).to_csv()), gaps)


def test_every_word_is_listed_at_once(read):
    texts = [
        lines(x, "{t:%F},{q}", "date,q\n", f"2003-01-01,{word}")
        for x, word in zip(FLOWS, ["Ice", "Eqp", "***"], strict=True)
    ]
    with pytest.raises(ValueError, match=r"missing=\['\*\*\*', 'Eqp', 'Ice'\]"):
        read(*texts)
    same(read(*texts, missing=["ice", "Eqp", "***"]).dropna())


def test_repeated_dates(read):
    same(read(pd.concat([FLOWS, FLOWS[:50]]).to_csv()))
    with pytest.raises(ValueError, match=r"'Moor' has different readings.*2001-08-03"):
        read(pd.concat([FLOWS, 2 * FLOWS[2:3]]).to_csv())


def test_the_local_clock(read):
    same(read(FLOWS.tz_localize("Australia/Sydney").to_csv()))
    hours = pd.date_range("2021-10-25", periods=400, freq="h", tz="Europe/Berlin")
    hourly = FLOWS.set_axis(hours)
    same(read(hourly.to_csv()), hourly)
    on_the_wall = hourly.tz_localize(None)
    same(read(on_the_wall.to_csv()), on_the_wall[~on_the_wall.index.duplicated()])
    assert read("at,a\n30.09.2021 24:00,1").index[0] == pd.Timestamp("2021-10-01")


@pytest.mark.parametrize(
    ("suffix", "kind"), [("parquet", "Parquet"), ("nc", "NetCDF"), ("rda", "R")]
)
def test_other_formats_are_named(tmp_path, suffix, kind):
    (file := tmp_path / f"flows.{suffix}").write_bytes(b"\x89\0")
    with pytest.raises(ValueError, match=f"is a {kind} "):
        read_table(file)


def test_the_summary(read, capsys):
    read(FLOWS.mask(FLOWS.index.day.to_numpy()[:, None] * np.ones(3) > 15).to_csv())
    assert capsys.readouterr().err == (
        "Read 400 rows at 3 gauges (Moor, Lake, Town), from 2001-08-01 to 2002-09-04, usually "
        "1 day apart, with 50% missing.\n"
    )


def test_the_command_offers_its_own_options(tmp_path, capfd):
    LONG.assign(stage=LONG.flow**0.5).to_csv(file := tmp_path / "long.csv", index=False)
    assert main(["learn", str(file)]) == 1
    assert "as in --value flow or --value stage" in capfd.readouterr().err


def test_the_willamette_three_ways(shared_data, tmp_path):
    wide = next((shared_data / "basins").glob("**/willamette.csv*"))
    table = pd.read_csv(wide, index_col=0)
    (folder := tmp_path / "gauges").mkdir()
    for name in table:
        table[name].dropna().rename("flow").to_csv(folder / f"{name}.csv")
    table.stack().dropna().rename_axis(["day", "site"]).rename("flow").sort_index().to_csv(
        tmp_path / "long.csv"
    )
    pictures = set()
    for source in (wide, folder, tmp_path / "long.csv"):
        assert not main(
            ["learn", str(source), "-o", str(tmp_path / "o"), "--picture", str(tmp_path / "p.png")]
        )
        pictures.add((tmp_path / "p.png").read_bytes())
    assert len(pictures) == 1


def test_the_date_of_a_revision_is_not_the_time(read):
    stamps = pd.date_range("2025", periods=1200, freq="7s")
    same(read(LONG.assign(modified=stamps).to_csv(index=False)))


def test_what_only_seems_wide_is_refused(read):
    own_hours = LONG.assign(date=LONG.date + pd.to_timedelta(np.repeat([7, 8, 9], 400), "h"))
    same(read(own_hours.to_csv(index=False)))
    with pytest.raises(ValueError, match="time='t'"):
        read(
            LONG.assign(date=np.tile(range(1600, 2000), 3))
            .rename(columns={"date": "t"})
            .to_csv(index=False)
        )
    pairs = [FLOWS.Moor[:300].reset_index(), FLOWS.Town[100:].reset_index()]
    with pytest.raises(ValueError, match="dates for each gauge"):
        read(pd.concat(pairs, axis=1).to_csv(index=False))


def test_rows_with_dates_written_otherwise_are_not_dropped(read):
    with pytest.raises(ValueError, match="row 302, column 'date'"):
        read(FLOWS[:300].to_csv() + FLOWS[300:].to_csv(header=False, date_format="%Y%m%d%H"))


def test_dates_that_are_easily_misread(read):
    months = pd.date_range("1964", periods=400, freq="MS")
    monthly = FLOWS.set_axis([months.month, months.day, months.year]).rename_axis(["a", "b", "c"])
    same(read(monthly.to_csv()), FLOWS.set_axis(months))
    short = FLOWS.set_axis(months).to_csv(date_format="%d-%b-%y")
    same(read(short, date_format="%d-%b-%y"), FLOWS.set_axis(months))
    same(read(FLOWS.tz_localize("Europe/Berlin").tz_convert("UTC").to_csv()))


def test_two_codes_are_found_and_a_flat_peak_is_kept(read):
    table = FLOWS.copy()
    table.iloc[[5, 90], 0], table.iloc[[7, 60, 99], 0] = 8888, 9999
    table.iloc[10:13, 1], table["Town"] = 2345.6, table["Town"].clip(9.99)
    same(read(table.to_csv()), table.mask(table > 8000))


def test_a_station_that_has_only_levels_does_not_join_the_flows(read):
    kinds = {"Moor": "101_00060", "Lake": "102_00060", "Town": "103_00065"}
    head = "agency\tsite\tday\t{}\n"
    text = "".join(lines(x, "X\t{n}\t{t:%F}\t{q}", head.format(kinds[x])) for x in FLOWS)
    with pytest.raises(ValueError, match="value='_00060' or value='_00065'"):
        read(text)
    same(read(text, value="_00060"), FLOWS[["Moor", "Lake"]])
    same(read(text.replace("00065", "00060")))
    headings = zip(FLOWS, ["flow", "flow", "level"], strict=True)
    files = [lines(x, "{t:%F},{q}", f"date,{heading}\n") for x, heading in headings]
    with pytest.raises(ValueError, match=r"Town.csv.*value='flow' or value='level'"):
        read(*files)
    same(read(*files, value="flow"), FLOWS[["Moor", "Lake"]])
    same(read(*files, value=["flow", "level"]))


def test_levels_and_shares_are_not_gauges(read):
    with pytest.raises(ValueError, match="value='flow' or value='stage'"):
        read(LONG[:400].assign(stage=LONG.flow**0.5).to_csv(index=False))
    for levels in (FLOWS.add_suffix("_level"), FLOWS.add_prefix("H ")):
        with pytest.raises(ValueError, match=r"columns=\['Moor', 'Lake', 'Town'\]"):
            read(FLOWS.join(levels**0.5).to_csv())
    complete = (80 + FLOWS.Moor).clip(upper=100)
    with pytest.raises(ValueError, match=r"\['X'\].*columns="):
        read(FLOWS.assign(X=complete).to_csv())


def test_stations_that_never_overlap_are_not_one_gauge(read):
    relay = pd.concat([LONG[:200], LONG[600:800]]).to_csv(index=False)
    assert read(relay).count().to_dict() == {"Moor": 200, "Lake": 200}
    same(
        read(
            LONG[:400]
            .assign(station=["old"] * 300 + ["new"] * 100)
            .set_axis(["date", "status", "Moor"], axis=1)
            .to_csv(index=False)
        ),
        FLOWS[["Moor"]],
    )


@pytest.mark.parametrize("code", [65535, -32768, 2147483647])
def test_the_limit_of_an_integer_is_a_code_even_once(read, code):
    gaps = FLOWS.copy()
    gaps.iloc[7, 0] = np.nan
    same(read(gaps.fillna(code).to_csv()), gaps)


def test_a_repeated_negative_reading_can_be_kept(read):
    tidal = FLOWS.copy()
    tidal.iloc[[3, 50, 51], 0] = -1
    same(read(tidal.to_csv(), allow_negative=True), tidal)


def test_a_zone_in_its_own_column(read):
    hours = pd.date_range("2021-11-01", periods=400, freq="h", tz="UTC")
    zones = "America/New_York", "America/Chicago", "America/Denver"
    files = (
        "at,zone,q\n"
        + "".join(f"{t:%F %R,%Z},{q}\n" for t, q in zip(hours.tz_convert(z), FLOWS[x], strict=True))
        for x, z in zip(FLOWS, zones, strict=True)
    )
    same(read(*files), FLOWS.set_axis(hours))


def test_compact_stamps_with_a_time(read):
    table = read(*(lines(x, "{t:%Y%m%d}/1200 {q}") for x in FLOWS))
    same(table, FLOWS.shift(12, "h"))


def test_one_stations_mean_and_range_are_not_three_gauges(read):
    ranged = FLOWS[["Moor"]].assign(Maximum=FLOWS.Moor * 1.2, Minimum=FLOWS.Moor / 2)
    with pytest.raises(ValueError, match=r"columns=\['Moor'\]"):
        read(ranged.to_csv())


def test_a_file_for_each_gauge_and_year(tmp_path):
    for name in FLOWS:
        for year, part in FLOWS[name].rename("flow").groupby(DAYS.year):
            part.to_csv(tmp_path / f"{name}_{year}.csv")
    same(read_table(tmp_path))


def test_a_files_name_may_occur_in_the_common_heading(tmp_path):
    numbered = FLOWS.set_axis(["1", "2", "3"], axis=1)
    for name in numbered:
        numbered[name].rename("Q_m3s").to_csv(tmp_path / f"{name}.csv")
    same(read_table(tmp_path), numbered)


@pytest.mark.parametrize(
    "other",
    [
        {"GH": 0.8 + 0.3 * FLOWS.Moor**0.45},
        {"Rainfall (mm)": FLOWS.Lake[::-1].to_numpy()},
        {"Total": FLOWS.sum(axis=1)},
    ],
)
def test_another_quantity_beside_the_flows_needs_a_choice(read, other):
    for flows in FLOWS, FLOWS[["Moor"]]:
        text = flows.assign(**other).round(2).to_csv()
        with pytest.raises(ValueError, match=r"other things.*columns=\['Moor'"):
            read(text)
        same(read(text, columns=list(flows)), flows)


def test_a_water_year_is_not_the_calendar_year(read):
    parts = [DAYS.year + (DAYS.month > 9), DAYS.month, DAYS.day]
    with pytest.raises(ValueError, match="'WY' goes on from December to January"):
        read(FLOWS.set_axis(parts).rename_axis(["WY", "month", "day"]).to_csv())


def test_gauges_may_be_called_as_months_are(read):
    months = FLOWS.set_axis(["Jan", "Mar", "May"], axis=1)
    same(read(months.to_csv()), months)


def test_an_end_mark_below_compact_dates(read):
    same(read(*(lines(x, "{t:%Y%m%d} {q} 1", "DATE FLOW QUAL\n", "ZZZZ") for x in FLOWS)))


def test_a_heading_that_is_in_every_files_name(tmp_path):
    for name in FLOWS:
        FLOWS[name].rename("flow").to_csv(tmp_path / f"{name}_flow.csv")
    same(read_table(tmp_path), FLOWS.add_suffix("_flow"))


def test_a_site_beside_undated_columns_labels_the_rows(read):
    table = read(FLOWS.set_axis(["a", "b"] * 200).rename_axis("site").to_csv())
    same(table, FLOWS.set_axis(["a", "b"] * 200))


def test_a_short_wide_file_for_each_week_is_no_list_of_stations(tmp_path):
    for k in range(0, 400, 8):
        FLOWS[k : k + 8].to_csv(tmp_path / f"week{k}.csv")
    same(read_table(tmp_path))


def test_a_dated_list_of_the_stations_is_left_out(read, tmp_path):
    (tmp_path / "sites.csv").write_text("since,area,depth\n1971-01-01,1.5,9.5\n1980-05-01,2.5,3.5")
    same(read(*(lines(x, "{t:%F},{q}", "date,flow\n") for x in FLOWS)))


def test_days_that_come_before_hours_are_kept(read):
    hours = FLOWS[50:].set_axis(pd.date_range("2003", periods=350, freq="h"))
    same(read(FLOWS[:50].to_csv() + hours.to_csv(header=False)), pd.concat([FLOWS[:50], hours]))


def test_a_note_in_a_short_table_does_not_drop_the_rows_above(read):
    with pytest.raises(ValueError, match="row 3, column 'date': 'note'"):
        read(FLOWS[:1].to_csv() + "note,,,\n" + FLOWS[1:5].to_csv(header=False))


def test_paired_headings_in_any_language_are_quantities(read):
    levels = FLOWS**0.5 * np.random.default_rng(0).lognormal(0, 0.1, FLOWS.shape)
    with pytest.raises(ValueError, match=r"columns=\['Moor Abfluss', 'Lake Abfluss', 'Town Abf"):
        read(FLOWS.add_suffix(" Abfluss").join(levels.add_suffix(" Pegel")).to_csv())


def test_a_few_dates_across_the_page_are_refused(read):
    across = FLOWS[:30].set_axis(DAYS[:3].date, axis=1).set_axis([f"S{k}x" for k in range(30)])
    with pytest.raises(ValueError, match="give each time a row"):
        read(across.to_csv(index_label="name"))


def test_rivers_on_staggered_clocks_are_not_one_gauge(read):
    hours = pd.date_range("2001", periods=400, freq="h")
    stamps = np.concatenate([hours + pd.Timedelta(minutes=15 * k) for k in range(3)])
    with pytest.raises(ValueError, match="gauge='river'"):
        read(LONG.assign(date=stamps).rename(columns={"station": "river"}).to_csv(index=False))
