import numpy as np
import pytest
from helpers import binary, read

from reportgen import ReportError

CODES = 30_010 + np.arange(400) % 20


def groups(name, cells=CODES, **options):
    model, reading = read(binary(len(cells)).assign(**{name: cells}), slice=name, **options)
    return model.rows.groups[0], reading.notes


@pytest.mark.parametrize(
    "name", ["hospital_id", "site", "ZIP", "zip5", "Store No.", "branchCode", "storeid", "id_region"]
)
def test_codes_get_a_group_each(name):
    assert (groups(name)[0] == CODES - 30_010).all()


@pytest.mark.parametrize("name", ["paid", "store_size", "num_stores", "time_on_site", "lines_of_code", "no_of_visits"])
def test_quantities_are_binned(name):
    assert (groups(name)[0] == (CODES - 30_010) // 5).all()


def test_a_number_of_bins_or_a_fraction_overrules_the_name():
    assert groups("hospital_id", slice_bins=4)[0].max() == groups("site", CODES + 0.5)[0].max() == 3


def test_only_a_reading_that_is_not_obvious_gets_a_note():
    assert groups("hospital_id")[1] == groups("age", CODES - 30_000)[1] == []
    assert "read as codes" in groups("site")[1][0] and "--slice-bins 0" in groups("krankenhaus")[1][0]


def test_too_many_codes_are_refused_with_a_way_forward():
    with pytest.raises(ReportError, match=r"2,001 groups.*--cluster zip.*--slice-bins 4"):
        groups("zip", np.arange(4002) // 2)
