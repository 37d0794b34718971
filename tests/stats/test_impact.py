"""Adverse impact, against counts made by hand and SciPy."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, cli, codes, multiclass, saved
from scipy.stats import fisher_exact
from simulations.groups import Applicants, impact_rates

import reportgen


def decisions(**groups):
    """Each group's (selected, rows)."""
    rows = [(name, int(row < selected)) for name, (selected, count) in groups.items() for row in range(count)]
    return pd.DataFrame(rows, columns=["g", "y_pred"])


def audit(frame, **options):
    return reportgen.build(frame, **{"truth": "none", "protected": "g"} | options)


def by_label(report):
    return {group.label: group for table in report.adverse_impact for group in table.groups}


def finding(report):
    return next(each for each in report.findings if each.code == "adverse-impact")


def test_each_group_is_set_against_the_most_selected():
    report = audit(decisions(a=(120, 200), b=(90, 300), c=(55, 100)))
    groups = by_label(report)
    assert [group.ratio for group in groups.values()] == pytest.approx([1, 0.3 / 0.6, 0.55 / 0.6])
    assert (groups["g=b"].rows, groups["g=b"].selected) == (300, 90)
    one_tail = fisher_exact([[90, 210], [120, 80]], alternative="less").pvalue
    # Three pairs could have been the widest gap.
    assert groups["g=b"].p_value == pytest.approx(3 * 2 * one_tail, abs=0, rel=1e-6)
    assert finding(report).severity == "warning" and report.verdict.level == "caution"


def test_a_gap_that_chance_could_explain_is_a_note_and_never_green():
    report = audit(decisions(a=(12, 40), b=(8, 40)))
    assert finding(report).severity == "note" and "may be chance" in report.verdict.headline
    assert report.verdict.level == "caution"


def test_exactly_four_fifths_passes():
    report = audit(decisions(a=(350, 1000), b=(280, 1000)), gate="impact_ratio >= 0.8")
    assert report.passed and "adverse-impact" not in codes(report)


@pytest.mark.parametrize("selected", ["all", "none"])
def test_unknown_small_and_rare_groups_are_counted_and_decide_nothing(selected):
    sizes = {"Unknown": 500, "small": 20, "rare": 60}
    others = {name: (rows if selected == "all" else 0, rows) for name, rows in sizes.items()}
    report = audit(decisions(a=(1000, 2000), b=(950, 2000), **others), gate="impact_ratio >= 0.8")
    exempt = {label: group.exempt for label, group in by_label(report).items() if group.exempt}
    assert exempt == {"g=Unknown": "unknown", "g=small": "small", "g=rare": "rare"}
    assert report.adverse_impact[0].highest == "g=a" and report.passed and "adverse-impact" not in codes(report)


def test_an_intersection_shows_what_its_columns_hide():
    frame = decisions(ax=(100, 200), ay=(50, 200), bx=(50, 200), by=(100, 200))
    frame = frame.assign(g=frame.g.str[0], h=frame.g.str[1])
    assert "adverse-impact" not in codes(audit(frame, protected=["g", "h"]))
    assert by_label(audit(frame, protected="g+h"))["g=a+h=y"].ratio == pytest.approx(0.5)


def test_rejected_applicants_count_though_they_have_no_truth():
    frame = decisions(a=(200, 400), b=(80, 400))
    frame["y_true"] = pd.array(np.where(frame.y_pred == 1, np.arange(800) % 2, np.nan), "Int64")
    group = by_label(reportgen.build(frame, protected="g"))["g=b"]
    assert (group.rows, group.unlabelled, group.ratio) == (400, 320, pytest.approx(0.4))


def test_weights_count_as_repeated_rows_in_the_ratio():
    frame = decisions(a=(120, 200), b=(90, 300)).assign(w=np.arange(500) % 3 + 1)
    repeated = audit(frame.loc[frame.index.repeat(frame.w)])
    assert by_label(audit(frame, weight="w"))["g=b"].ratio == pytest.approx(by_label(repeated)["g=b"].ratio)


def test_copies_within_a_cluster_do_not_narrow_the_interval():
    frame = decisions(a=(120, 200), b=(90, 300)).assign(c=range(500))
    once, copied = (audit(each, cluster="c") for each in (frame, pd.concat([frame] * 5)))
    once, copied = (by_label(report)["g=b"].metrics["impact_ratio"] for report in (once, copied))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high), abs=0.01)


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [(multiclass(), {}, "--positive"), (binary(), {"threshold": "none"}, "--threshold")],
)
def test_data_without_one_decision_is_refused(frame, options, words):
    with pytest.raises(reportgen.ReportError, match=words):
        reportgen.build(frame.assign(g=np.arange(400) % 2), protected="g", **options)


def test_it_is_gated_written_in_every_format_and_verified():
    saved(decisions(a=(120, 200), b=(90, 300)), "p.csv")
    outputs = [word for kind in ("html", "md", "csv", "xml", "json") for word in ("-o", f"r.{kind}")]
    cli("build", "p.csv", "--truth", "none", "--protected", "g", "--gate", "impact_ratio>=0.8", *outputs, status=1)
    table = pd.read_csv("r.csv").query("metric == 'impact_ratio'")
    assert set(table.value) == {1, 0.5}
    cli("verify", "r.json", "p.csv")


@pytest.mark.slow
def test_equal_groups_seldom_raise_it():
    alarms, covered = impact_rates(Applicants(400, groups=4), 200)
    assert alarms <= 0.05 and covered >= 0.93
