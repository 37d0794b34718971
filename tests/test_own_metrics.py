"""--metric: a plain function gets what every metric has, and no stored file can make reportgen run one."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import amounts, binary, cli, multiclass, multilabel, saved
from sklearn import metrics

import reportgen
from reportgen import ReportError, build
from reportgen.stats.metrics import METRICS

SOURCE = """
from pathlib import Path
import numpy as np
Path("loaded").touch()

def miss_loss(y_true, y_pred):
    return np.mean(np.abs(y_true - y_pred))
"""
MINE = ("--metric", "mine.py:miss_loss")


def miss_loss(y_true, y_pred, sample_weight=None):
    return np.average(y_true != y_pred, weights=sample_weight)


def answers(wrong=0.2, rows=600, seed=1):
    truth = np.random.default_rng(0).integers(0, 2, rows)
    predicted = truth ^ (np.random.default_rng(seed).random(rows) < wrong)
    return pd.DataFrame({"y_true": truth, "y_pred": predicted, "site": np.arange(rows) % 3})


def width(result):
    return result.high - result.low


def test_a_function_gets_an_interval_a_paired_test_groups_and_gates():
    old = answers(0.3)
    report = build(answers(), metric=[miss_loss], baseline=old, slice="site", gate="miss_loss.delta.high < 0")
    pairs = [(report.metrics, 0.25), (report.comparison.differences, 0.25), *((g.metrics, 0.35) for g in report.slices)]
    for figures, tolerance in pairs:
        assert figures["miss_loss"].value == pytest.approx(figures["error_rate"].value)
        assert width(figures["miss_loss"]) == pytest.approx(width(figures["error_rate"]), rel=tolerance)
    assert report.passed and report.headline[-1] == "miss_loss" and report.info("miss_loss").better == "lower"
    assert "miss_loss" not in METRICS and "miss_loss" not in build(old).metrics


def test_clusters_are_left_out_whole_and_pair_two_models():
    new, old = (pd.concat([answers(wrong, 200).assign(who=range(200))] * 5) for wrong in (0.2, 0.3))
    report = build(new, metric=miss_loss, cluster="who", baseline=old.drop(columns="who"), id="none")
    for figures in (report.metrics, report.comparison.differences):
        assert width(figures["miss_loss"]) == pytest.approx(width(figures["error_rate"]), rel=0.3)


def test_runs_and_periods_have_it():
    runs = pd.concat([answers(seed=seed).assign(seed=seed, month=lambda f: f.site + 1) for seed in (1, 2, 3)])
    report = build(runs, metric=miss_loss, repeat="seed")
    assert report.value("miss_loss") == pytest.approx(report.value("error_rate"))
    dated = answers().assign(day=lambda frame: frame.site.map(lambda month: f"2024-0{month + 1}-01"))
    for period in build(dated, metric=miss_loss, time="day").periods:
        assert period.metrics["miss_loss"].value == pytest.approx(period.metrics["error_rate"].value)


def test_scikit_learns_own_functions_work():
    frame = answers().replace({"y_true": {0: "legit", 1: "fraud"}, "y_pred": {0: "legit", 1: "fraud"}})
    frame["score"] = np.where(frame.y_pred == "fraud", 0.6, 0.1) + np.linspace(0, 0.3, len(frame))
    frame["w"] = 1 + frame.site
    report = build(frame, metric=[metrics.f1_score, "sklearn.metrics:roc_auc_score"], weight="w", positive="fraud")
    assert report.value("f1_score") == pytest.approx(report.value("f1"))
    assert report.value("roc_auc_score") == pytest.approx(report.value("roc_auc"))


def test_each_task_gives_the_arrays_that_scikit_learn_takes():
    def surest(y_true, y_pred, y_score):
        assert y_true.shape == y_pred.shape and y_score.shape == (len(y_true), 3)
        return np.mean((y_true == y_pred) if y_true.ndim == 1 else (y_true == y_pred).all(axis=1))

    for frame in (multiclass(100), multilabel(100)):
        report = build(frame, metric=surest)
        assert report.value("surest") == pytest.approx(report.value("accuracy"))
    truth = np.random.default_rng(0).normal(size=100)
    report = build(y_true=truth, y_pred=truth / 2, metric=metrics.mean_absolute_error)
    assert report.value("mean_absolute_error") == pytest.approx(report.value("mae"))


def failing(y_true, y_pred):
    raise KeyError("price")


def endless(y_true, y_pred):
    return float("inf")


def several(y_true, y_pred):
    return y_true


def of_scores(y_true, y_score):
    return 1


def recall(y_true, y_pred):
    return 1


@pytest.mark.parametrize(
    ("metric", "more", "words"),
    [
        (failing, {}, "'failing' raised KeyError: 'price'"),
        (endless, {}, "'endless' returned inf"),
        (several, {}, "'several' returned array"),
        (of_scores, {}, "'of_scores' takes scores"),
        (failing, {"weight": "site"}, "takes no sample_weight"),
        (recall, {}, "name of another figure"),
        (lambda y_true, y_pred: 1, {}, "has a name"),
        ("absent.py:f", {}, "Cannot load absent.py"),
        ("json:absent", {}, "has no function 'absent'"),
    ],
)
def test_a_faulty_function_is_named(metric, more, words):
    with pytest.raises(ReportError, match=words):
        build(answers(rows=60), metric=metric, **more)


def test_what_a_function_cannot_give_is_left_open():
    def picky(y_true, y_pred):
        assert len(y_true) > 300
        return np.median(y_true == y_pred)

    report = build(answers(), metric=picky, slice="site", baseline=answers(0.8))
    assert "'picky' raised AssertionError" in report.slices[0].metrics["picky"].undefined
    change = report.comparison.differences["picky"]
    assert (report.value("picky"), report.metrics["picky"].low) == (1, None)
    assert (change.value, change.low, change.p_value) == (1, None, None)


def test_a_function_that_looks_for_a_class_among_zeros_and_ones_is_refused():
    def caught(y_true, y_score):
        return y_score[y_true == "sick"].sum()

    frame = pd.DataFrame({"y_true": ["sick", "well"] * 20, "y_score": np.linspace(0, 1, 40)})
    with pytest.raises(ReportError, match="names a class"):
        build(frame, metric=caught, positive="sick")


def test_no_stored_report_loads_code():
    Path("mine.py").write_text(SOURCE)
    saved(answers(), "new.csv"), saved(answers(0.3), "old.csv")
    Path("conf").mkdir()
    Path("conf/s.toml").write_text('metric = ["../mine.py:miss_loss"]')
    cli("build", "old.csv", "--config", "conf/s.toml", "-o", "old.json")
    checks = ("--slice", "site", "--gate", "miss_loss <= 0.5", "--baseline", "old.csv")
    cli("build", "new.csv", *MINE, *checks, "-o", "new.json")
    Path("loaded").unlink()
    stored = json.loads(Path("new.json").read_text())
    assert stored["provenance"]["options"]["metric"] == ["mine.py:miss_loss"]

    cli("render", "new.json", "--config", "conf/s.toml", "-o", "new.md")
    cli("history", "old.json", "new.json", "-o", "history.md")
    cli("build", "new.csv", "--baseline", "old.json", "-o", "plain.json")
    verify = ("verify", "new.json", "new.csv", "--baseline", "old.csv")
    assert "the figures of miss_loss" in cli(*verify).partition("Not rechecked")[2]
    assert "Miss loss" in Path("new.md").read_text() and not Path("loaded").exists()

    assert "miss_loss," not in cli(*verify, *MINE)
    stored["metrics"]["miss_loss"]["high"] += 0.01
    Path("new.json").write_text(json.dumps(stored))
    assert "metrics/miss_loss/high" in cli(*verify, *MINE, status=1)
    stored["glossary"]["recall"]["own"], stored["metrics"]["recall"]["value"] = True, 0.99
    Path("new.json").write_text(json.dumps(stored))
    assert "metrics/recall/value" in cli(*verify, status=1)


def test_it_ranks_a_batch_which_follows_the_function():
    saved(answers(), "good.csv"), saved(answers(0.4), "poor.csv")
    for source, leader in ((SOURCE, "good"), (SOURCE.replace("return", "return -"), "poor")):
        Path("mine.py").write_text(source)
        cli("batch", "good.csv", "poor.csv", *MINE, "--rank-by", "miss_loss", "-o", "out")
        first, second = json.loads(Path("out/index.json").read_text())["models"]
        assert (first["label"], second["standing"]) == (leader, "behind")
    reports = {name: build(f"{name}.csv", metric=miss_loss) for name in ("poor", "good")}
    assert reportgen.compare(reports, rank_by="miss_loss").models[0].label == "good"


def test_it_works_on_dask(cluster):
    Path("parts").mkdir()
    saved(binary(), "parts/1.csv"), saved(binary(seed=1), "parts/2.csv")
    report = build("parts", metric=metrics.roc_auc_score, scheduler=cluster.scheduler_address)
    assert report.value("roc_auc_score") == pytest.approx(report.value("roc_auc"))


def test_the_verdict_calls_no_function_better_on_the_strength_of_its_name():
    draw = np.random.default_rng(0)
    truth = draw.lognormal(3, 0.5, 500)
    new, old = (pd.DataFrame({"y_true": truth, "y_pred": truth * draw.lognormal(0, sd, 500)}) for sd in (0.3, 0.1))
    said = " ".join(str(build(new, metric=[metrics.mean_poisson_deviance], baseline=old)).split())
    assert "Beyond chance, it is worse in" in said and "better in" not in said


def test_a_leaderboard_says_which_way_a_name_was_taken():
    def rmsle(y_true, y_pred):
        return np.sqrt(np.mean((np.log1p(y_true) - np.log1p(y_pred)) ** 2))

    def gap(y_true, y_pred):
        return np.mean(np.abs(y_true - y_pred))

    models = {"good": amounts(noise=0.2), "bad": amounts(noise=2)}
    assert reportgen.compare(models, metric=[rmsle], rank_by="rmsle").models[0].label == "good"
    assert "Higher is taken to be better" in reportgen.compare(models, metric=[gap], rank_by="gap").rank_reason
