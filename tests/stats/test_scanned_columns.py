"""--scan: which columns are searched, and in what form."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, read, saved

from reportgen import ReportError
from reportgen.analyses.scan.features import features_of
from reportgen.settings import Options, resolve


def features_in(data, **given):
    model, reading = read(data, **given)
    return features_of(model.names, resolve(Options, given)), reading


def with_features(rows=400):
    random = np.random.default_rng(1)
    return binary(rows).assign(
        age=random.integers(18, 90, rows),
        income=np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows)),
        utilisation=random.random(rows),
        channel=random.choice(["web", "phone", None], rows),
        is_new=random.integers(0, 2, rows),
        store_id=random.integers(100, 120, rows),
        opened=random.choice(pd.date_range("2025-01-01", "2025-06-30"), rows),
    )


@pytest.mark.parametrize("as_file", [True, False])
def test_numbers_are_floats_and_the_rest_categories(as_file):
    frame = with_features()
    found, _ = features_in(saved(frame, "p.csv") if as_file else frame, scan="all")
    features = {feature.name: feature for feature in found}
    assert list(features) == list(frame.columns[2:])
    assert [name for name in features if features[name].categories is None] == ["age", "income", "utilisation"]
    assert features["income"].values == pytest.approx(frame.income.to_numpy(), nan_ok=True)
    for name, expected in {"channel": frame.channel.fillna(""), "opened": frame.opened.dt.strftime("%Y-%m")}.items():
        assert [(*features[name].categories, "")[code] for code in features[name].values] == list(expected)


def test_all_leaves_out_what_is_no_feature():
    frame = with_features()
    truth, score = frame.y_true, frame.y_score
    leaks = {
        "status": truth.map({0: "paid", 1: "bad"}),
        "days_late": truth * 90 + np.arange(400) % 80,
        "closed_on": truth.map({1: "2025-05-01"}),
        "cell": truth.astype(str) + (score >= 0.5).astype(str),
        "gap": (truth - score).abs(),
        "points": (600 - 50 * np.log(score / (1 - score))).round(),
        "xgb": binary(model=1).y_score,
        "old_prediction": (binary(model=2).y_score > 0.4).astype(int),
    }
    others = {"row": range(400), "note": [f"call {row}" for row in range(400)], "w": 2.0, "fold": np.arange(400) % 5}
    found, reading = features_in(
        saved(frame.assign(**leaks, **others), "p.csv"), scan="all", weight="w", predicted="none"
    )
    assert [feature.name for feature in found] == list(frame.columns[2:])
    assert all(f"'{name}'" in " ".join(reading.notes) for name in leaks)
    assert features_in("p.csv", scan=["all", "xgb"], predicted="none")[0][-1].name == "xgb"


def test_features_follow_the_rows_that_are_kept():
    frame = with_features().astype({"age": object})
    frame.loc[:9, "y_true"], frame.loc[399, "age"] = None, "unknown"
    found, _ = features_in(saved(frame, "p.csv"), scan="age", where="is_new!=")
    assert np.array_equal(found[0].values, [*frame.age[10:399], np.nan], equal_nan=True)


def test_what_cannot_be_searched_is_refused():
    wide = pd.concat(
        [binary(50), pd.DataFrame(np.random.default_rng(0).normal(size=(50, 101))).add_prefix("x")], axis=1
    )
    for frame, scan, words in [
        (wide, "all", "over 100"),
        (binary(), "all", "no feature"),
        (binary(), "y_true", "truth"),
    ]:
        with pytest.raises(ReportError, match=words):
            read(frame, scan=scan)
