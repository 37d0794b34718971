import numpy as np
import pandas as pd
import pytest
from helpers import binary, read, saved

from reportgen import ReportError

RNG = np.random.default_rng(0)
FRAME = binary().assign(
    age=np.where(RNG.random(400) < 0.05, np.nan, RNG.integers(5, 105, 400)),
    seen=pd.Timestamp("2025-01-20") + pd.to_timedelta(RNG.integers(0, 60 * 4, 400) * 6, "h"),
    income=RNG.choice(["<=50K", ">50K", "a=b"], 400),
    rate=RNG.choice(np.float32([0.1, 0.2]), 400),
    **{"age>50": RNG.choice(["yes", "no"], 400), "size>": RNG.choice([1, 2], 400), "size": 3},
)


def kept(data, where, **options):
    model, reading = read(data, where=where, **options)
    assert reading.rows_filtered == 400 - len(model.rows)
    return model.rows.scores[0]


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["age>=40", "Age < 70"], "40 <= age < 70"),
        (["age>9", "age<=100"], "9 < age <= 100"),
        (["age!=41.0", "age!=42"], "age != 41 and age != 42"),
        (["age!="], "age == age"),
        (["age=41", "age=90", "age=12", "age>20"], "age in (41, 90)"),
        (["rate<=0.1"], "rate < 0.15"),
        (["seen>=2025-02-01", "seen<=2025-02-10"], "'2025-02-01' <= seen < '2025-02-11'"),
        (["seen<=2025-02"], "seen < '2025-03-01'"),
        (["seen>2025-02-10 06:00"], "seen > '2025-02-10 06:00'"),
        (["income=<=50K", "income=a=b"], "income != '>50K'"),
        (["income=>50K"], "income == '>50K'"),
        (["income!=<=50K"], "income != '<=50K'"),
        (["age>50=yes"], "`age>50` == 'yes'"),
        (["age>50!=yes"], "`age>50` == 'no'"),
        (["size>=2"], "`size>` == 2"),
    ],
)
def test_conditions_keep_the_rows_that_pandas_keeps(where, query):
    expected = FRAME.query(query).y_score.to_numpy()
    assert kept(FRAME, where) == pytest.approx(expected) == kept(saved(FRAME, "p.csv"), where)


def test_dates_compare_as_dates_however_they_are_written():
    frame = FRAME.assign(seen=FRAME.seen.dt.strftime("%d/%m/%Y %I:%M %p"))
    expected = FRAME.y_score[FRAME.seen >= "2025-02-03 12:00"].to_numpy()
    assert kept(frame, "seen>=2025-02-03T12:00") == pytest.approx(expected)


def test_a_range_may_be_on_a_column_of_the_truth_file():
    frame = FRAME.assign(id=range(400))
    truth = saved(frame[["id", "y_true", "age"]][::-1], "t.csv")
    assert kept(frame[["id", "y_score"]], "age<30", truth_file=truth) == pytest.approx(FRAME.y_score[FRAME.age < 30])


def test_leaving_out_one_model_does_not_pool_the_others():
    with pytest.raises(ReportError, match="stacks several"):
        read(binary().assign(model=["a", "b", "c", "c"] * 100), where="model!=c")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("age", "COL=VALUE"),
        ("agee>=3", "no column 'agee'.*Did you mean 'age'"),
        ("age>old", "'old' is neither"),
        ("income>3", "row 1, column 'income'.*not a number"),
        ("age>2025-01-01", "not a date"),
        ("age>200", "no rows that match"),
    ],
)
def test_refusals(where, message):
    with pytest.raises(ReportError, match=message):
        read(FRAME, where=where)
