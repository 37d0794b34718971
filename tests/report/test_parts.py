"""Plant a harm of each kind in each kind of part: the first line names it. And it mirrors when the models swap."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, from_counts, multiclass
from scipy.special import expit, logit
from scipy.stats import binomtest

import reportgen
from reportgen.records import Estimate
from reportgen.report.simultaneous import simultaneous

ROWS = 12_000
MONTHS = [f"2025-0{month}" for month in range(1, 7)]
# The option that makes the parts, their labels, and how the last of them is named.
PARTS = {
    "slice": (list("abcdef"), "'part=f'"),
    "protected": (list("abcdef"), "'part=f'"),
    "fold": (list("abcdef"), "fold 'f'"),
    "grade": (list("ABCDEF"), "grade 'F'"),
    "time": (MONTHS, "2025-06"),
}
MIRRORED = {"better": "worse", "worse": "better", "mixed": "mixed", "indistinguishable": "indistinguishable"}


def in_parts(labels, seed=0, model=0, separation=1.5):
    frame = binary(ROWS, 0.4, separation, seed, model)
    return frame.assign(part=np.resize(labels, ROWS))


def blind(frame, rows, seed=0):
    """The scores of these rows know nothing."""
    shuffled = frame.y_score.copy()
    shuffled[rows] = np.random.default_rng(seed).permutation(frame.y_score[rows])
    return frame.assign(y_score=shuffled)


def understated(frame, rows):
    return frame.assign(y_score=frame.y_score.where(~rows, expit(logit(frame.y_score) - 1.2)))


def first_lines(report):
    return f"{report.verdict.headline} {report.verdict.judgement}"


def as_runs(*frames):
    return pd.concat(frame.assign(seed=run, id=range(len(frame))) for run, frame in enumerate(frames))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("option", ["slice", "protected", "fold", "time"])
def test_a_part_that_is_no_better_than_chance_is_named(option, seed):
    labels, name = PARTS[option]
    frame = in_parts(labels, seed)
    report = reportgen.build(blind(frame, frame.part == labels[-1]), **{option: "part"})
    assert name in report.verdict.headline and "no better than chance" in report.verdict.headline
    assert report.verdict.level == ("unsound" if option == "time" else "caution")


@pytest.mark.parametrize("option", ["slice", "grade", "time"])
def test_a_part_that_is_off_its_risk_is_named(option):
    labels, name = PARTS[option]
    frame = in_parts(labels)
    report = reportgen.build(understated(frame, frame.part == labels[-1]), threshold="none", **{option: "part"})
    assert name in report.verdict.headline and "more '1' rows than predicted" in report.verdict.headline


@pytest.mark.parametrize("option", ["slice", "protected", "time"])
def test_a_part_that_is_worse_than_the_others_is_named(option):
    labels, name = PARTS[option]
    frame, weak = in_parts(labels, separation=2), in_parts(labels, separation=1)
    frame = frame.assign(y_score=frame.y_score.where(frame.part != labels[-1], weak.y_score))
    assert name in reportgen.build(frame, **{option: "part"}).verdict.headline


@pytest.mark.parametrize("option", ["slice", "protected", "grade", "time"])
def test_a_part_that_fell_under_a_better_model_is_named(option):
    labels, name = PARTS[option]
    old, new, weak = (in_parts(labels, separation=each) for each in (1.5, 2.2, 0.9))
    new = new.assign(y_score=new.y_score.where(new.part != labels[-1], weak.y_score))
    report = reportgen.build(new, baseline=old, threshold=0.5, **{option: "part"})
    assert report.comparison.verdict == "mixed" and "regression" in codes(report)
    assert "overall, but" in report.verdict.headline and name in report.verdict.headline


def test_a_band_that_is_off_its_risk_is_named():
    frame = binary(40_000, 0.1, 1.2)
    lowest = frame.y_score < frame.y_score.quantile(0.2)
    report = reportgen.build(understated(frame, lowest), threshold="none", bands=5)
    assert "in band 1" in report.verdict.headline


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda frame: blind(frame, frame.index >= 0), "no better than chance"),
        (lambda frame: blind(frame, frame.index % 2 == 0), "elsewhere"),
        (lambda frame: understated(frame, pd.Series(True, frame.index)), "than predicted"),
    ],
)
def test_a_run_that_failed_is_named(harm, words):
    runs = [binary(3000, 0.4, model=run) for run in range(4)]
    report = reportgen.build(as_runs(*runs[:3], harm(runs[3])), repeat="seed", threshold="none")
    assert "run '3'" in report.verdict.headline and words in report.verdict.headline


def labelled(recalls, rows=200, seed=0):
    truth = np.repeat(range(len(recalls)), rows)
    is_right = np.random.default_rng(seed).random(len(truth)) < np.repeat(recalls, rows)
    names = np.array([f"c{number}" for number in range(len(recalls))])
    return pd.DataFrame({"y_true": names[truth], "y_pred": names[np.where(is_right, truth, truth - 1)]})


def test_a_class_that_lags_or_falls_is_named():
    old, new = labelled([0.8] * 12), labelled([0.95] * 11 + [0.4], seed=1)
    assert "for 'c11', against" in reportgen.build(new).verdict.headline
    report = reportgen.build(new, baseline=old)
    assert report.comparison.verdict == "mixed" and "but recall for 'c11' fell from" in report.verdict.headline
    unpaired = reportgen.build(new, baseline=reportgen.build(old))
    assert [part.label for part in unpaired.comparison.parts_worse] == ["c11"]


def test_a_class_whose_scores_know_nothing_is_named():
    frame = multiclass(3000, separation=2)
    noise = np.random.default_rng(0).random(len(frame))
    report = reportgen.build(frame.assign(p_cat=noise, p_ant=frame.p_ant * 9, p_bee=frame.p_bee * 9))
    assert "no better than chance for 'cat'" in report.verdict.headline


def test_a_small_part_is_merely_unknown():
    frame = in_parts(["a"] * 399 + ["b"])
    assert "part-at-chance" not in codes(reportgen.build(blind(frame, frame.part == "b"), slice="part"))


@pytest.mark.parametrize(("column", "is_warned"), [("site", True), ("risk_grade", False)])
def test_a_score_that_knows_only_the_group(column, is_warned):
    random = np.random.default_rng(0)
    site = random.integers(40, size=8000)  # each too small to show it alone
    risk = expit((site - 20) / 12)
    frame = {"y_true": random.binomial(1, risk), "y_score": risk * random.uniform(0.99, 1, len(risk))}
    report = reportgen.build(frame | {column: [f"s{each}" for each in site]}, slice=column, threshold="none")
    assert (f"within each '{column}'" in report.verdict.headline) == is_warned


@pytest.mark.parametrize("seed", range(12))
def test_swapping_the_models_mirrors_the_verdict(seed):
    random = np.random.default_rng(seed)
    if seed % 3 == 0:
        first, second = (labelled(random.uniform(0.6, 0.95, 5), seed=seed + model) for model in (0, 100))
        options = {}
    else:
        share = random.choice([0.04, 0.4])
        first, second = (binary(3000, share, random.uniform(1, 2), seed, model) for model in (0, 1))
        second = second.assign(y_score=expit(logit(second.y_score) + random.choice([0, 2.5])))
        first, second = (frame.assign(g=list("abc") * 1000) for frame in (first, second))
        options = {"slice": "g"}
    ours, theirs = (reportgen.build(a, baseline=b, **options) for a, b in ((first, second), (second, first)))
    one, other = ours.comparison, theirs.comparison
    assert (MIRRORED[one.verdict], one.better, one.worse) == (other.verdict, other.worse, other.better)
    assert [part.label for part in one.parts_better] == [part.label for part in other.parts_worse]
    starts = {report.verdict.headline.split()[0] for report in (ours, theirs)}
    assert one.verdict == "mixed" or starts in ({"Better", "Worse"}, {"This"}, {"It"}, {"Much"})


def test_a_better_model_is_not_said_to_have_lost_its_recall():
    risks = binary(6000, 0.04, 1.3)
    report = reportgen.build(risks, baseline=risks.assign(y_score=expit(logit(risks.y_score) + 3)))
    opening = " ".join(str(report).partition("\n\n")[0].split())
    assert opening.startswith("Better than") and "their cut was assumed" in opening
    assert report.info("recall").show(report.value("recall")) not in opening


def test_a_gate_on_every_class_allows_for_their_number():
    gate = "recall[*].delta.high >= 0"
    alike = [reportgen.build(labelled([0.8] * 30, 60, seed), baseline=labelled([0.8] * 30, 60, seed + 50), gate=gate)
             for seed in range(6)]  # fmt: skip
    assert all(report.passed for report in alike)
    assert any(change.differences["recall"].high < 0 for report in alike for change in report.comparison.classes)
    fallen = reportgen.build(labelled([0.8] * 29 + [0.2], 60), baseline=labelled([0.8] * 30, 60, 1), gate=gate)
    assert fallen.verdict.headline.startswith("Failed a gate: recall of 'c29' fell from")


@pytest.mark.parametrize(("hits", "trials"), [(20, 20), (3, 40), (0, 9), (700, 1000)])
def test_simultaneous_limits_of_a_proportion_are_wilsons(hits, trials):
    alone, together = (binomtest(hits, trials).proportion_ci(level, "wilson") for level in (0.95, 1 - 0.05 / 30))
    info = reportgen.build(from_counts(5, 5, 5, 5)).info("recall")
    found = simultaneous(Estimate(value=hits / trials, low=alone.low, high=alone.high), info, 30, 0.95)
    assert (found.low, found.high) == pytest.approx(tuple(together))


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ("oe_ratio <= 1.1", "there were 25% more '1' rows than predicted, and the limit is 10%"),
        ("roc_auc.low >= 0.84", "but could be as low as 0.8"),
        ("brier < 0.01", "Brier score is 0.1"),
    ],
)
def test_a_failed_gate_is_said_in_plain_words(gate, words):
    frame = binary(1500).pipe(lambda f: f.assign(y_score=f.y_score * f.y_true.sum() / f.y_score.sum() / 1.25))
    headline = reportgen.build(frame, gate=gate, threshold="none").verdict.headline
    assert headline.startswith("Failed a gate: ") and words in headline


def test_no_all_clear_stands_above_an_interval_that_contradicts_it():
    frame = binary(600, 0.25).pipe(lambda f: f.assign(y_score=f.y_score * f.y_true.sum() / f.y_score.sum() / 1.17))
    report = reportgen.build(frame, threshold="none", limits={"calibration_error": 1})
    assert report.metrics["oe_ratio"].low > 1 and {finding.severity for finding in report.findings} == {"note"}
    assert report.verdict.level == "caution" and report.verdict.headline.endswith("which may be chance")


def test_findings_go_by_harm_and_acknowledged_ones_are_not_open():
    data = from_counts(30, 5, 40, 900)
    report = reportgen.build(data)
    assert [finding.code for finding in report.findings] == ["accuracy-misleading", "few-examples", "class-imbalance"]
    assert "it misses 40 of 70 'sick' rows" in report.verdict.headline
    assert "has only 70 rows" in reportgen.build(data, ignore="accuracy-misleading").verdict.headline
    verdict = reportgen.build(data, ignore=sorted(codes(report))).verdict
    assert verdict.level == "sound" and verdict.headline.endswith("no open warnings")


@pytest.mark.parametrize("option", ["slice", "protected", "grade"])
def test_a_part_that_is_worse_than_in_the_reference_is_named(option):
    labels, name = PARTS[option]
    then, now, strong = (in_parts(labels, *seeds, each) for *seeds, each in ((1, 0, 1.5), (2, 0, 1.5), (1, 0, 2.4)))
    then = then.assign(y_score=then.y_score.where(then.part != labels[-1], strong.y_score))
    report = reportgen.build(now, reference=then, threshold=0.5, **{option: "part"})
    assert name in report.verdict.headline and "on the reference" in report.verdict.headline
    assert [gap.label[-1] for gap in report.reference.parts_worse] == [labels[-1]]


def test_a_class_that_is_worse_than_in_the_reference_is_named():
    report = reportgen.build(labelled([0.8] * 12, 400), reference=labelled([0.8] * 11 + [0.98], 400, seed=1))
    assert "for 'c11', against 9" in report.verdict.headline and "performance-drift" in codes(report)


def test_a_grade_that_left_its_risk_since_the_reference_is_named():
    then, now = (in_parts(list("ABCDEF"), seed) for seed in (1, 2))
    report = reportgen.build(understated(now, now.part == "F"), reference=then, threshold="none", grade="part")
    assert [(gap.label, gap.metric) for gap in report.reference.parts_worse] == [("F", "oe_ratio")]
    everywhere = reportgen.build(understated(now, now.part != ""), reference=then, threshold="none", grade="part")
    assert "miscalibrated" in codes(everywhere) and "performance-drift" not in codes(everywhere)


@pytest.mark.parametrize(("products", "words"), [(1, "in 'product="), (40, "within each 'product'")])
def test_a_new_mix_hides_no_fall(products, words):
    def sample(easy_rows, loss, seed):
        kinds = {"easy": (easy_rows, 2.2 - loss), "hard": (12_000 - easy_rows, 1 - loss)}
        return pd.concat(
            binary(rows, 0.3, separation, seed).assign(product=[f"{kind}{row % products}" for row in range(rows)])
            for kind, (rows, separation) in kinds.items()
        )

    report = reportgen.build(sample(8000, 0.2, 1), reference=sample(4000, 0, 2), slice="product", threshold="none")
    assert report.reference.differences["roc_auc"].value > 0
    assert words in next(found for found in report.findings if found.code == "performance-drift").gist


@pytest.mark.parametrize("against", ["reference", "reference without truth", "time", "both"])
@pytest.mark.parametrize("threshold", [0.5, "none"])
def test_alerts_that_multiply_within_one_band_are_named(against, threshold):
    then, now = (binary(6000, 0.03, 1, seed).assign(part=np.resize(MONTHS, 6000)) for seed in (1, 2))
    is_raised = (now.y_score > now.y_score.quantile(0.93)) & ((now.part >= "2025-05") | ("reference" in against))
    options = {"reference": then[["y_score"]] if "without" in against else then} if against != "time" else {}
    options |= {} if "reference" in against else {"time": "part"}
    report = reportgen.build(now.assign(y_score=now.y_score.mask(is_raised, 0.6)), threshold=threshold, **options)
    gist = next(found for found in report.findings if found.code == "score-drift").gist
    assert report.value("psi") < 0.1 and gist.startswith("the share of rows") and " rose from " in gist
    assert gist.endswith("since 2025-05") == ("time" in options)
    assert "score-drift" not in codes(reportgen.build(now, threshold=threshold, **options))
