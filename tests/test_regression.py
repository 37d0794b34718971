"""Predicted numbers: their metrics, their reading, and all that they get from the engine."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import amounts, binary, cli, codes, saved, values
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

import reportgen
from reportgen import ReportError, limits
from reportgen.options import StatisticsOptions
from reportgen.rows import Problem, Rows
from reportgen.stats.evaluation import evaluate
from reportgen.stats.influence import ScoredRows, row_influences
from reportgen.stats.samples import sample_of
from reportgen.stats.tally import tally_rows

ROWS = np.arange(400)


def expected(truth, predicted, weights=None):
    both, by = (truth, predicted), {"sample_weight": weights}
    copies = np.ones(len(truth), int) if weights is None else weights
    repeated = [np.repeat(np.asarray(each), copies) for each in both]
    mae = metrics.mean_absolute_error(*both, **by)
    return {
        "mae": mae,
        "rmse": metrics.mean_squared_error(*both, **by) ** 0.5,
        "median_absolute_error": metrics.median_absolute_error(*repeated),
        "bias": np.average(predicted - truth, weights=weights),
        "r2": metrics.r2_score(*both, **by),
        "d2": metrics.d2_absolute_error_score(*repeated),
        "wape": mae / np.average(np.abs(truth), weights=weights),
        "mape": metrics.mean_absolute_percentage_error(*both, **by),
        "spearman": stats.spearmanr(*repeated).statistic,
    }


@pytest.mark.parametrize("decimals", [9, 0])
@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_are_those_of_scikit_learn_overall_and_by_group(decimals, weighted):
    frame = amounts().round(decimals).assign(g=np.array(list("abc"))[ROWS % 3], w=ROWS % 4)
    report = reportgen.build(frame, task="regression", slice="g", weight="w" if weighted else None)
    parts = [(report, frame), *((group, frame[frame.g == group.label[2:]]) for group in report.slices)]
    for found, rows in parts:
        wanted = expected(rows.y_true, rows.y_pred, rows.w.to_numpy() if weighted else None)
        assert values(found.metrics) == pytest.approx(wanted, rel=1e-10)


@pytest.mark.filterwarnings("ignore:An input array is constant")
def test_the_trivial_model_answers_the_median_or_the_mean():
    frame = amounts() ** 3
    report, truth = reportgen.build(frame), frame.y_true
    by_median, by_mean = (expected(truth, 0 * truth + constant) for constant in (truth.median(), truth.mean()))
    wanted = by_median | {name: by_mean[name] for name in ("rmse", "bias", "r2")} | {"spearman": 0}
    assert {name: found.trivial for name, found in report.metrics.items()} == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9)])
def test_units_change_nothing_else(factor, offset):
    plain, moved = (
        reportgen.build(amounts() * a + b, baseline=amounts(model=1, noise=0.9) * a + b)
        for a, b in ((1, 0), (factor, offset))
    )
    for name in ("mae", "rmse", "r2", "d2", "spearman", "bias"):
        unit = factor if plain.info(name).in_units else 1
        for end in ("value", "low", "high"):
            assert getattr(moved.metrics[name], end) / unit == pytest.approx(getattr(plain.metrics[name], end), 1e-5)
    assert (codes(moved), moved.comparison.better) == (codes(plain), plain.comparison.better)


def test_what_the_data_cannot_define_says_why():
    zero = reportgen.build(amounts().assign(y_true=lambda frame: frame.y_true * (ROWS > 0)))
    assert "true value is 0" in zero.metrics["mape"].undefined and zero.value("wape")
    truth = amounts().y_true.where(ROWS > 0, 1e-3)
    near_zero = reportgen.build(amounts().assign(y_true=truth), baseline=amounts(model=1).assign(y_true=truth))
    for mape in (near_zero.metrics["mape"], near_zero.comparison.differences["mape"]):
        assert mape.value and mape.high is None and mape.standard_error is None
    constant = reportgen.build(amounts().assign(y_true=0.1), task="regression")
    assert [name for name, found in constant.metrics.items() if found.undefined] == ["r2", "d2", "spearman"]
    assert "cannot judge" in constant.verdict.headline


@pytest.mark.parametrize(
    "frame",
    [
        amounts(1),
        amounts(2),
        amounts(40).assign(y_pred=50.5),
        amounts(40).assign(y_pred=lambda frame: frame.y_true),
        amounts(40) * 0,
    ],
    ids=["one row", "two rows", "constant", "perfect", "zeros"],
)
def test_degenerate_data_still_gets_its_documents(frame):
    report = reportgen.build(frame, task="regression", baseline=frame, output=["r.html", "r.md", "r.json"])
    assert reportgen.Report.load("r.json") == report and report.verdict.level != "sound"


def test_an_influence_is_the_derivative_by_a_rows_weight():
    frame, random = amounts(1000).round(), np.random.default_rng(0)
    weights, direction, step = random.uniform(0.5, 2, 1000), random.standard_normal(1000), 1e-5

    def evaluated(shift):
        rows = Rows(frame.y_true.to_numpy(), frame.y_pred.to_numpy(), weights=weights + shift * direction)
        return rows, evaluate(tally_rows(rows, Problem("regression", (), has_labels=False), StatisticsOptions()))

    (rows, middle), (_, above), (_, below) = map(evaluated, (0, step, -step))
    for (_, name), influence in row_influences(ScoredRows(middle.scores, sample_of(rows))):
        if name != "median_absolute_error":  # it moves in steps
            slope = (above.overall[name].value[0] - below.overall[name].value[0]) / (2 * step)
            assert influence @ direction == pytest.approx(slope, rel=1e-4), name


def test_the_tests_against_a_baseline_are_the_paired_ones():
    model, baseline = amounts(), amounts(model=1, noise=0.9)
    report = reportgen.build(model, baseline=baseline, gate="mae.delta.high < 0")
    errors = [(frame.y_pred - frame.y_true).abs() for frame in (model, baseline)]
    assert report.comparison.differences["mae"].p_value == pytest.approx(stats.ttest_rel(*errors).pvalue)
    assert report.passed and report.comparison.verdict == "better"
    bias = stats.ttest_1samp(model.y_pred - model.y_true, 0).confidence_interval()
    assert (report.metrics["bias"].low, report.metrics["bias"].high) == pytest.approx(bias)
    assert reportgen.build(baseline, baseline=report).comparison.paired is False
    with pytest.raises(ReportError, match="truth differs"):
        reportgen.build(model, baseline=amounts(seed=1))
    one_file = reportgen.build(model.assign(old_pred=baseline.y_pred), baseline_predicted="old_pred")
    assert one_file.comparison.differences == report.comparison.differences


def test_copies_in_a_cluster_add_nothing():
    once = reportgen.build(amounts())
    copied = reportgen.build(pd.concat([amounts().assign(c=ROWS)] * 4), cluster="c")
    for name, found in once.metrics.items():
        assert copied.metrics[name].high - copied.metrics[name].low == pytest.approx(found.high - found.low, rel=0.3)


def spoilt(frame, rows, noise=15):
    return frame.assign(y_pred=frame.y_pred + rows * noise * np.random.default_rng(9).standard_normal(len(frame)))


def test_a_group_a_period_and_a_reference_can_each_be_worse():
    rows = np.arange(1200)
    frame = amounts(1200).assign(g=np.array(list("abc"))[rows % 3], month=[f"2024-{1 + i // 100:02}" for i in rows])
    assert not codes(reportgen.build(frame, slice="g", time="month", reference=amounts(seed=1)))
    by_group = reportgen.build(spoilt(frame, frame.g == "b", 8), slice="g", baseline=frame)
    assert [(gap.group, gap.metric) for gap in by_group.slice_gaps] == [("g=b", "mae")]
    assert [part.label for part in by_group.comparison.parts_worse] == ["g=b"]
    late = reportgen.build(spoilt(frame, rows >= 900, 8), time="month", output=["late.html", "late.md"])
    assert "performance-drift" in codes(late) and late.over_time.drifts[0].first == "2024-10"
    assert "performance-drift" not in codes(reportgen.build(spoilt(frame, rows < 300, 8), time="month"))
    beside = reportgen.build(spoilt(frame, 1, 8), reference=amounts(seed=1), output="beside.html")
    assert codes(beside).issuperset({"performance-drift", "score-drift"})
    unlabelled = reportgen.build(frame, reference=amounts(seed=1)[["y_pred"]] + 9)
    assert codes(unlabelled) == {"score-drift"}
    only_low_ones_yet = frame.assign(y_true=frame.y_true.where((rows < 1100) | (frame.y_true < 45)))
    assert reportgen.build(only_low_ones_yet, time="month").periods[-1].immature


def test_a_group_in_which_it_knows_nothing_is_named():
    frame = amounts(2000).assign(g=np.array(list("abcd"))[np.arange(2000) % 4])
    frame.loc[frame.g == "d", "y_pred"] = amounts(500, seed=5).y_pred.to_numpy()
    assert [gap.label for gap in reportgen.build(frame, slice="g").parts_at_chance] == ["g=d"]


def in_months(frame):
    return frame.assign(month=[f"2024-{1 + 12 * row // len(frame):02}" for row in range(len(frame))])


def test_latest_periods_in_which_it_knows_nothing_are_critical():
    frame = in_months(amounts(2400))
    late = frame.month >= "2024-10"
    frame.loc[late, "y_pred"] = amounts(600, seed=5).y_pred.to_numpy()
    report = reportgen.build(frame, time="month", fail_on="critical")
    (gap,) = report.parts_at_chance
    assert not report.passed and (gap.kind, gap.label, gap.metric) == ("latest periods", "2024-10", "rmse")
    assert gap.value == pytest.approx(metrics.mean_squared_error(frame.y_true[late], frame.y_pred[late]) ** 0.5)
    assert gap.against == pytest.approx(frame.y_true.std(), rel=0.05)


@pytest.mark.parametrize(
    ("level", "noise"),
    [
        (lambda time: 50 + 20 * np.sin(2 * np.pi * time), 0.15),
        (lambda time: time + np.where(time > 11 / 12, 1000, 100), 0.4),
    ],
)
def test_no_constant_beats_a_slow_series_by_hindsight(level, noise):
    truth = level(np.linspace(0, 1, 2400))
    frame = pd.DataFrame({"y_true": truth, "y_pred": truth * np.random.default_rng(0).normal(1, noise, 2400)})
    report = reportgen.build(in_months(frame), time="month")
    assert min(period.metrics["r2"].value for period in report.periods) < 0 and not report.parts_at_chance


@pytest.mark.parametrize("every", ["month", "day"])
def test_a_bias_that_turns_over_time_is_heard(every):
    frame = amounts(3660).assign(day=pd.date_range("2024-01-01", periods=366).repeat(10))
    assert "steady-bias" not in codes(reportgen.build(frame, time="day", every=every))
    turning = frame.assign(y_pred=frame.y_pred + np.where(frame.day < "2024-07-01", 3, -3))
    report = reportgen.build(turning, time="day", every=every)
    assert "steady-bias" in codes(report) and "2024-" in report.verdict.headline


def test_copied_rows_are_told_from_rounded_ones():
    assert reportgen.build(pd.concat([amounts(100)] * 20)).copied_share == pytest.approx(0.95, abs=0.02)
    assert "repeated-rows" in codes(reportgen.build(pd.concat([(amounts() * 1000).round()] * 2), task="regression"))
    rows, close = amounts(20_000), amounts(20_000, noise=0.01)
    counts = close.assign(y_true=close.y_true.round(), y_pred=(close.y_pred - close.y_true + close.y_true.round()))
    mostly_zeros = rows.round(1).mul(rows.y_true > 58, axis=0)
    perfect = rows.assign(y_pred=rows.y_true)
    for frame in (rows.round(1), rows.round(2), close.round(1), counts.round(2), mostly_zeros, perfect.round(1)):
        assert reportgen.build(frame, task="regression").copied_share is None


def test_runs_are_averaged():
    runs = [amounts(model=run).assign(seed=run) for run in range(3)]
    report = reportgen.build(pd.concat(runs), repeat="seed", baseline=amounts(noise=2), output=["r.html", "r.md"])
    assert report.value("mae") == pytest.approx(np.mean([(run.y_pred - run.y_true).abs().mean() for run in runs]))
    assert report.comparison.verdict == "better"


def test_batches_histories_and_verify():
    for version, noise in (("v1", 1.5), ("v2", 0.3), ("v3", 0.9)):
        reportgen.build(saved(amounts(noise=noise), f"{version}.csv"), output=f"{version}.json")
    cli("verify", "v2.json", "v2.csv")
    cli("history", "v1.json", "v2.json", "v3.json", "-o", "h.json", "-o", "h.html")
    assert [each["change"] for each in json.loads(Path("h.json").read_text())["releases"]] == [None, "better", "worse"]
    cli("batch", "v1.csv", "v2.csv", "v3.csv", "--rank-by", "spearman", "-o", "site")
    assert [each["label"] for each in json.loads(Path("site/index.json").read_text())["models"]] == ["v2", "v3", "v1"]
    saved(amounts().rename(columns={"y_pred": "a"}).assign(b=amounts(noise=2).y_pred), "wide.csv")
    cli("batch", "wide.csv", "--each", "b", "--each", "a", "-o", "wide")
    assert [each["label"] for each in json.loads(Path("wide/index.json").read_text())["models"]] == ["a", "b"]


def test_parts_on_a_cluster_give_the_same_figures(cluster):
    frame = amounts().assign(g=list("ab") * 200)
    Path("parts").mkdir()
    for part in range(4):
        saved(frame[part == ROWS // 100], f"parts/part-{part}.csv")
    spread, whole = (
        reportgen.build("parts", slice="g", scheduler=cluster.scheduler_address),
        reportgen.build(frame, slice="g"),
    )
    assert values(spread.metrics) == pytest.approx(values(whole.metrics))
    assert values(spread.slices[0].metrics) == pytest.approx(values(whole.slices[0].metrics))


def test_past_the_limit_means_stay_exact_and_ranks_come_from_a_sample(monkeypatch):
    frame = amounts(20_000)
    Path("parts").mkdir()
    for part in range(2):
        frame[part::2].to_parquet(f"parts/part-{part}.parquet", index=False)
    exact = reportgen.build("parts")
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 10_000)
    monkeypatch.setattr("reportgen.stats.samples.SAMPLED_SCORES", 6_000)
    rough = reportgen.build("parts")
    assert "sample of 5,00" in rough.notes[0] or "sample of 4,99" in rough.notes[0]
    for name in ("mae", "rmse", "r2", "bias", "mape"):
        assert rough.value(name) == pytest.approx(exact.value(name))
    for name in ("spearman", "median_absolute_error", "d2"):
        found, full = rough.metrics[name], exact.metrics[name]
        assert found.low < full.value < found.high
        assert 1.5 < (found.high - found.low) / (full.high - full.low) < 2.6, name
    errors = rough.residuals
    assert (errors.target.lowest, errors.target.highest) == (frame.y_true.min(), frame.y_true.max())
    assert [each.rows for each in (errors.largest, *errors.extremes)] == pytest.approx([200, 1000, 1000], rel=0.02)


def test_python_takes_arrays_regressors_and_several_models():
    frame = amounts().round()
    features, truth = frame[["y_pred"]].set_axis(["x"], axis=1), frame.y_true.astype(int)
    model, dummy = LinearRegression().fit(features, truth), DummyRegressor().fit(features, truth)
    report = reportgen.evaluate(model, features, truth, baseline=dummy)
    assert report.value("r2") == pytest.approx(model.score(features, truth)) and report.comparison.verdict == "better"
    assert reportgen.build(y_true=truth, y_pred=model.predict(features)).metrics == report.metrics
    board = reportgen.compare({"weak": amounts(noise=2), "strong": amounts()})
    assert (board.rank_by, board.models[0].label, board.models[1].standing) == ("mae", "strong", "behind")


@pytest.mark.parametrize(
    "option",
    [{"threshold": 0.5}, {"positive": "1"}, {"score": "y_pred"}, {"bands": 5}, {"protected": "g"}, {"beta": 1}],
)
def test_an_option_for_classes_is_refused_by_name(option):
    with pytest.raises(ReportError, match=f"--{next(iter(option))} needs .* regression"):
        reportgen.build(amounts().assign(g="a"), **option)


def test_the_values_show_the_task():
    random, numbered = np.random.default_rng(0), ROWS % 40
    answers = np.where(random.random(400) < 0.6, numbered, random.integers(0, 40, 400))
    tasks = {
        "regression": [
            amounts().round(1),
            amounts().assign(y_true=lambda frame: frame.y_true.round()),
            (amounts() / 10).assign(y_true=lambda frame: frame.y_true.round()),  # stars, and their mean
            amounts() / 100,
            amounts().round(1).mul(ROWS % 5 < 2, axis=0),  # rain, with dry days foreseen
            amounts().assign(y_pred=amounts().y_true),
        ],
        "multiclass": [
            pd.DataFrame({"y_true": numbered, "y_pred": answers}),
            pd.DataFrame({"y_true": numbered + 0.1, "y_pred": answers + 0.1}),  # codes such as 250.1
            (amounts() / 10).round(),
        ],
        "binary": [
            binary().rename(columns={"y_score": "y_pred"}).assign(actual_spend=amounts().y_true),
            binary().set_axis(["churn", "pred"], axis=1).assign(income=amounts().y_true),
        ],
    }
    for task, frames in tasks.items():
        assert [reportgen.build(frame).task for frame in frames] == [task] * len(frames)
    in_halves = amounts().assign(y_pred=amounts().y_true + random.normal(0, 0.4, 400)).mul(2).round() / 2
    for frame in (amounts().round(), in_halves):
        with pytest.raises(ReportError, match="--task regression or --task classes"):
            reportgen.build(frame)
    with pytest.raises(ReportError, match="--task regression"):
        reportgen.build({"claims": ROWS % 4, "predicted_claims": random.random(400)})
    assert reportgen.build(amounts().round(), task="classes").task == "multiclass"
    with pytest.raises(ReportError, match="no unit or currency sign"):
        reportgen.build("$" + amounts().astype(str), task="regression")


def test_a_target_without_a_telling_name_is_asked_for():
    saved(amounts().set_axis(["mpg", ".pred"], axis=1).assign(hp=ROWS, manual=ROWS % 2), "p.csv")
    assert "reportgen build p.csv --truth mpg" in cli("build", "p.csv", status=2)
    assert "The task is regression" in cli("inspect", "p.csv", "--truth", "mpg")


def test_missing_and_bad_cells():
    frame = amounts()
    assert reportgen.build(frame.assign(y_true=frame.y_true.where(ROWS > 4))).rows == 395
    gap = frame.assign(y_pred=frame.y_pred.where(ROWS != 7))
    with pytest.raises(ReportError, match=r"line 9.*the prediction is missing"):
        reportgen.build(saved(gap, "p.csv"))
    assert reportgen.build(gap, drop_missing=True).reading.rows_dropped == {"no prediction": 1}
    for cell, words in (("inf", "holds inf"), ("total", "is not a number")):
        with pytest.raises(ReportError, match=words):
            reportgen.build(
                saved(frame.astype(str).assign(y_pred=frame.y_pred.astype(str).where(ROWS != 7, cell)), "p.csv")
            )


def test_a_truth_file_is_joined():
    frame = amounts().assign(Id=ROWS)
    submission, solution = (frame[["Id", name]].set_axis(["Id", "SalePrice"], axis=1) for name in ("y_pred", "y_true"))
    joined = reportgen.build(submission, truth_file=solution[::-1])
    assert values(joined.metrics) == pytest.approx(values(reportgen.build(frame).metrics))


def test_the_scan_finds_where_errors_are_large_and_passes_over_the_errors_themselves():
    frame = amounts(2000).assign(age=np.arange(2000) % 60 + 20)
    frame = spoilt(frame, frame.age >= 65)
    report = reportgen.build(frame.assign(gap=(frame.y_pred - frame.y_true) ** 2), scan="all", output="r.html")
    assert report.scan.columns == ["age"] and "weak-group" in codes(report)


@pytest.mark.parametrize("noise", [0.2, 0.7, 2])
def test_a_sound_model_gets_no_finding(noise):
    for seed in range(3):
        frame = amounts(3000, noise, seed).assign(g=list("abc") * 1000, day=pd.date_range("2015-01-01", periods=3000))
        report = reportgen.build(frame, slice="g", time="day")
        assert not report.findings and report.verdict.level == "sound"
        assert report.verdict.headline.startswith(f"It is off by {report.value('mae'):.2f} on average, against ")


def test_a_group_of_larger_values_may_have_larger_errors():
    frame = pd.concat([amounts().assign(g="small"), (amounts(seed=1) * 1.5).assign(g="large")])
    assert [(each.code, each.severity) for each in reportgen.build(frame, slice="g").findings] == [
        ("slice-gap", "note")
    ]


def test_opposite_biases_in_groups_do_not_cancel():
    frame = amounts(1000).assign(g=list("ab") * 500)
    report = reportgen.build(frame.assign(y_pred=frame.y_pred + np.where(frame.g == "a", 3, -3)), slice="g")
    (finding,) = report.findings
    assert finding.code == "steady-bias" and sorted(finding.parts) == ["g=a", "g=b"]


def test_the_previous_value_is_that_of_the_date_before_whatever_the_rows_order():
    walk = np.cumsum(np.random.default_rng(0).standard_normal(400))
    frame = pd.DataFrame({"y_true": walk, "y_pred": walk + amounts().y_true / 5 - 10})
    frame = frame.assign(day=pd.date_range("2024-01-01", periods=400)).sample(frac=1, random_state=0)
    report = reportgen.build(frame, time="day")
    assert report.residuals.previous_value.mae == pytest.approx(np.abs(np.diff(walk)).mean())
    assert "repeating the previous value" in report.verdict.headline
    assert reportgen.build(pd.concat([frame, frame]), time="day").residuals.previous_value is None


def test_the_record_of_the_errors_does_not_grow_with_the_rows():
    few, many = (reportgen.build(amounts(rows)).residuals for rows in (30_000, 300_000))
    assert len(many.model_dump_json()) < 1.5 * len(few.model_dump_json()) and many.rows_drawn < 101_000
    assert sum(many.density.shares) == pytest.approx(1) == sum(many.errors.shares)


@pytest.mark.parametrize(("marks", "decimal"), [(",.", "."), (".,", ","), ("\u00a0,", None)])
def test_amounts_with_thousands_separators(marks, decimal):
    frame = (amounts() * 20_000).round(2)
    spelt = frame.map(lambda value: f"{value:,.2f}".translate(str.maketrans(",.", marks)))
    if decimal:
        with pytest.raises(ReportError, match="--decimal"):
            reportgen.build(saved(spelt, "p.csv"))
    report = reportgen.build(saved(spelt, "p.csv"), decimal=decimal)
    assert report.value("mae") == pytest.approx((frame.y_true - frame.y_pred).abs().mean())


def test_a_last_row_of_sums_is_refused():
    frame = amounts(40).round(2)
    with pytest.raises(ReportError, match="line 42 looks like a row of totals"):
        reportgen.build(saved(pd.concat([frame, frame.sum().to_frame().T]), "p.csv"))


def test_a_point_between_semicolons_may_mark_thousands():
    frame = (amounts() * 20).round().astype(int)
    frame.map(lambda value: f"{value:,}".replace(",", ".")).to_csv("de.csv", sep=";", index=False)
    with pytest.raises(ReportError, match=r"line \d+, column 'y_true'.*--decimal ,"):
        reportgen.build("de.csv", task="regression")
    report = reportgen.build("de.csv", task="regression", decimal=",")
    assert report.value("mae") == pytest.approx((frame.y_true - frame.y_pred).abs().mean())
    amounts().to_csv("plain.csv", sep=";", index=False)
    assert reportgen.build("plain.csv").value("mae") == pytest.approx(reportgen.build(amounts()).value("mae"))


def test_a_forecast_that_repeats_earlier_values_is_not_taken_for_classes():
    demand = pd.Series(np.random.default_rng(0).integers(300, 900, 372))
    with pytest.raises(ReportError, match="--task regression"):
        reportgen.build({"actual": demand[7:].to_numpy(), "forecast": demand[:-7].to_numpy()})
    guesses = np.random.default_rng(0).integers(0, 200, (2, 1000))
    assert reportgen.build(y_true=guesses[0], y_pred=guesses[1]).task == "multiclass"


@pytest.mark.parametrize("beside", ["y_pred_std", "pred_upper", "forecast_lo_90", "pred_q10"])
def test_a_spread_or_a_bound_is_not_taken_for_the_prediction(beside):
    frame = amounts().assign(**{beside: lambda f: f.y_pred * 1.2})
    with pytest.raises(ReportError, match=r"For example: .* --predicted mean$"):
        reportgen.build(saved(frame.rename(columns={"y_pred": "mean"}), "p.csv"))
    report = reportgen.build(frame.rename(columns={"y_pred": "pred_q50"}))
    assert report.reading.columns["predicted"] == "'pred_q50'"


def test_an_earlier_value_is_not_taken_for_the_truth():
    frame = amounts().set_axis(["sales", "forecast"], axis=1).assign(actual_last_year=amounts(seed=1).y_true)
    with pytest.raises(ReportError, match=r"For example: .* --truth sales$"):
        reportgen.build(saved(frame, "p.csv"))


def test_amounts_without_a_named_prediction_are_not_asked_for_scores():
    with pytest.raises(ReportError, match="--predicted COL") as refusal:
        reportgen.build(saved(amounts().set_axis(["y", "AutoARIMA"], axis=1), "p.csv"))
    assert "--score" not in str(refusal.value)


def test_stacked_forecasts_without_ids_are_not_pooled():
    stacked = pd.concat([amounts(model=model).assign(quantile=share) for model, share in enumerate((0.1, 0.5, 0.9))])
    with pytest.raises(ReportError, match="--where quantile="):
        reportgen.build(stacked)
    folds = pd.concat([amounts(seed=seed).assign(part=seed) for seed in range(3)])
    assert reportgen.build(folds).rows == 1200


def test_a_target_that_is_mostly_zero_is_not_ranked_by_absolute_errors():
    rate = np.random.default_rng(0).gamma(1, 0.2, 2000)
    counts = np.random.default_rng(1).poisson(rate)
    models = {"zero": {"y_true": counts, "y_pred": 0 * rate}, "true": {"y_true": counts, "y_pred": rate}}
    board = reportgen.compare(models, task="regression")
    assert (board.rank_by, board.models[0].label) == ("rmse", "true")
