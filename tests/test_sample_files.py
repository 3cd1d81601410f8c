"""The sample files in the shared data, which hold the gauges of base.csv in many layouts."""

import numpy as np
import pandas as pd
import pytest

from mlbn_nb import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SAME = "compact_date wateryear numeric_quality_codes zoned_daily"
SAME += " long_numeric_station long_one_value"
GAUGES = {"hour_24.csv": 3, "gauge_named_dd.csv": 3, "reverse_flow.csv": 3, "sentinel_9999.csv": 3}
GAUGES |= {"independent_columns.csv": 4, "lamah.csv": 1, "nrfa.csv": 1, "grdc_new.txt": 1}


@pytest.mark.parametrize("name", [*(f"{x}.csv" for x in SAME.split()), "usgs_many_sites.rdb"])
def test_the_same_readings_as_the_clean_file(shared_data, name):
    clean = pd.read_csv(shared_data / "files" / "base.csv", index_col=0, parse_dates=True)
    table = read_table(shared_data / "files" / name)
    assert list(table.index) == list(clean.index)
    np.testing.assert_array_equal(table, clean)


@pytest.mark.parametrize("name", GAUGES)
def test_the_number_of_gauges_and_no_code(shared_data, name):
    table = read_table(shared_data / "files" / name)
    assert table.shape[1] == GAUGES[name] and table.abs().max(axis=None) < 999


@pytest.mark.parametrize(
    ("name", "message"),
    [("duplicate_dates.csv", "2001-01-01"), ("long_flow_and_stage.csv", "value='Flow'")],
)
def test_what_is_in_doubt_is_refused(shared_data, name, message):
    with pytest.raises(ValueError, match=message):
        read_table(shared_data / "files" / name)
