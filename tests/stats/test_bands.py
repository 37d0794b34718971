"""Bands and grades."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import HOSTILE, binary, codes, from_counts, multiclass, saved
from scipy import stats

import reportgen
from reportgen import ReportError
from reportgen.analyses.bands.results import quantile_edges
from reportgen.analyses.bands.tables import band_range

GRADES = {"D": (0.2, 500, 100), "A": (0.005, 2000, 10), "B": (0.02, 1500, 52), "C": (0.06, 1000, 60)}


def graded(**changes):
    parts = (
        pd.DataFrame({"grade": grade, "y_score": score, "y_true": (np.arange(rows) < events).astype(int)})
        for grade, (score, rows, events) in (GRADES | changes).items()
    )
    return pd.concat(parts, ignore_index=True)


def build(data, **options):
    return reportgen.build(data, threshold="none", **options)


def test_a_grade_has_its_counts_its_test_and_its_cumulative_shares():
    report = build(graded(), grade="grade")
    band, wilson = report.bands[1], stats.binomtest(52, 1500).proportion_ci(method="wilson")
    assert [each.label for each in report.bands] == list("ABCD") and not report.slices
    assert (band.rows, band.events, band.mean_score, band.expected_events) == pytest.approx((1500, 52, 0.02, 30))
    assert band.p_value == pytest.approx(stats.beta.cdf(0.02, 52.5, 1448.5))
    ratio = band.metrics["oe_ratio"]
    assert (ratio.low, ratio.value, ratio.high) == pytest.approx((wilson.low / 0.02, 52 / 30, wilson.high / 0.02))
    assert (band.cumulative_rows, band.cumulative_events) == pytest.approx((0.6, 212 / 222))
    rows = report.to_frame().query("scope == 'band' and label == 'B'").set_index("metric").value
    assert (rows["events"], rows["p_value"]) == (52, band.p_value)


def test_rows_without_a_grade_are_shown_last_and_put_nothing_out_of_order():
    report = build(graded(X=(0.5, 1000, 0)).replace({"grade": {"X": None}}), grade="grade")
    assert [(band.unknown, band.rows) for band in report.bands[3:]] == [(False, 500), (True, 1000)]
    assert report.bands[0].cumulative_rows == 1 and not report.band_inversions


def test_an_edge_belongs_to_the_riskier_band_and_an_empty_band_stays():
    report = build(graded(), bands="0.02,0.1,0.125")
    assert [band.rows for band in report.bands] == [2000, 2500, 0, 500]
    assert [band_range(band, report) for band in report.bands] == ["< 2%", "2% to < 10%", "10% to < 12.5%", "≥ 12.5%"]
    assert report.bands[2].metrics["oe_ratio"].undefined


def test_quantile_bands_are_even_and_never_split_a_tie():
    assert [band.rows for band in build(binary(1000), bands=10).bands] == [100] * 10
    assert [band.rows for band in build(graded(), bands=20).bands] == [2000, 1500, 1000, 500]
    mostly_zero = np.append(np.zeros(950), np.linspace(0.1, 0.9, 50))
    assert quantile_edges(mostly_zero, None, 4).tolist() == [0.1]


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_counts_as_that_many_rows(seed):
    frame, times = binary(300, seed=seed, decimals=2), np.random.default_rng(seed).integers(0, 4, 300)
    weighted = build(frame.assign(w=times), weight="w", bands=5).bands
    repeated = build(frame.loc[frame.index.repeat(times)], bands=5).bands
    for own, other in zip(weighted, repeated, strict=True):
        assert (own.edges, own.support, own.events) == (other.edges, other.rows, other.events)
        assert own.mean_score == pytest.approx(other.mean_score) and own.score_range == other.score_range


def test_the_unit_of_the_weights_changes_no_test():
    plain, scaled = build(graded(), grade="grade"), build(graded().assign(w=50), grade="grade", weight="w")
    assert [band.p_value for band in scaled.bands] == pytest.approx([band.p_value for band in plain.bands])


def test_quantiles_are_the_references():
    reference, riskier = binary(1000), binary(1000, prevalence=0.6, seed=1)
    riskier_bands = build(riskier, bands=4, reference=saved(reference, "development.csv")).bands
    assert [band.edges for band in riskier_bands] == [band.edges for band in build(reference, bands=4).bands]
    assert riskier_bands[-1].rows > 400


@pytest.mark.slow
def test_points_stay_in_their_own_units():
    frame = graded().assign(points=lambda each: each.grade.map({"A": 700, "B": 650, "C": 590, "D": 540}))
    report = build(frame[["y_true", "points"]], score="points", lower_is_positive=True, bands=[590, 680])
    assert [(band.edges, band.rows) for band in report.bands] == [
        ((680, None), 2000), ((590, 680), 1500), ((None, 590), 1500),
    ]  # fmt: skip
    assert [band_range(band, report) for band in report.bands] == ["> 680", "> 590 to 680", "≤ 590"]
    riskiest = report.bands[-1]
    assert riskiest.score_range == (540, 590) and riskiest.mean_score == pytest.approx(1720 / 3)
    assert riskiest.p_value is None and list(riskiest.metrics) == ["prevalence"]
    report.save("r.html")
    assert "no O:E to test" in Path("r.html").read_text()


def test_bands_are_out_of_order_only_beyond_chance():
    assert "bands-out-of-order" not in codes(build(graded(C=(0.06, 1000, 30)), grade="grade"))
    report = build(graded(C=(0.06, 1000, 10)), grade="grade")
    (finding,) = (each for each in report.findings if each.code == "bands-out-of-order")
    assert finding.severity == "warning" and "grade 'C' riskier than grade 'B'" in finding.message
    one_sided = stats.fisher_exact([[52, 1448], [10, 990]], alternative="greater").pvalue
    assert report.band_inversions[0].p_value == pytest.approx(6 * 2 * one_sided)


def test_a_slight_reversal_among_many_rows_is_a_note():
    report = build(graded(B=(0.2, 100_000, 21_000), C=(0.21, 100_000, 20_000), D=(0.5, 100, 50)), grade="grade")
    assert {each.code: each.severity for each in report.findings}["bands-out-of-order"] == "note"


def test_a_grades_name_stays_text():
    frame = binary().assign(grade=np.resize(HOSTILE, 400))
    build(frame, grade="grade").save("r.html", "r.csv")
    assert "<script>alert" not in Path("r.html").read_text() and ",'=1+1," in Path("r.csv").read_text()


@pytest.mark.parametrize(
    ("data", "bands", "why"),
    [
        (from_counts(5, 5, 5, 5), 10, "--bands needs scores"),
        (multiclass(), 10, "--bands needs one positive class"),
        (binary(), "5,10", "the scores are probabilities"),
        (binary(), 500, "the scores are probabilities"),
        (binary().assign(y_score=lambda frame: 500 + frame.y_score * 300), "0.1,0.2", "No edge of --bands divides"),
    ],
)
def test_bands_that_do_not_fit_are_refused(data, bands, why):
    with pytest.raises(ReportError, match=why):
        reportgen.build(data, bands=bands)


def test_gates_on_bands_and_on_net_benefit():
    gates = {
        "oe_ratio[grade=A] <= 1.1": True,
        "oe_ratio[band=*].low <= 1": False,
        "p_value[grade=C] >= 0.05": True,
        "prevalence[band=D] < 10%": False,
        "net_benefit[5%].low > 0": True,
        "over_treat_all[*].low > 0": True,
    }
    report = build(graded(), grade="grade", gate=list(gates))
    assert [gate.passed for gate in report.gates] == list(gates.values()) and "'B'" in report.gates[1].detail
    mistaken = {"oe_ratio[band=Z] < 1": "no band", "gini[band=A] > 0": "no figure", "net_benefit > 0": "name a risk"}
    for gate, why in mistaken.items():
        with pytest.raises(ReportError, match=why):
            build(graded(), grade="grade", gate=gate)


def test_the_terminal_and_the_comment_show_the_tables_that_were_asked_for():
    report = build(graded(), grade="grade", net_benefit=0.05)
    report.save("r.md")
    for text, rates in ((str(report), "2.00% 3.47%"), (Path("r.md").read_text(), "2.0% 3.5%")):
        words = " ".join(text.replace("|", " ").replace("\\", "").split())
        assert f"B 2% 1,500 52 {rates} 1.733" in words and "5% 17.9 (" in words
    assert "Treat all" not in str(build(graded()))
