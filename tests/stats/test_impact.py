"""Adverse impact, against counts made by hand and SciPy."""

import re
from pathlib import Path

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
    others["rare"] = (max(others["rare"][0], 20), 60)  # under the limit, but not clearly
    report = audit(decisions(a=(1000, 2000), b=(950, 2000), **others), gate="impact_ratio >= 0.8", favourable=1)
    exempt = {label: group.exempt for label, group in by_label(report).items() if group.exempt}
    assert exempt == {"g=Unknown": "unknown", "g=small": "small", "g=rare": "rare"}
    assert report.adverse_impact[0].highest == "g=a" and report.passed
    said = [(each.severity, each.parts) for each in report.findings if each.code == "adverse-impact"]
    assert said == ([] if selected == "all" else [("note", ["g=small"])])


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
    [(multiclass(), {}, "--favourable"), (binary(), {"threshold": "none"}, "--threshold")],
)
def test_data_without_one_decision_is_refused(frame, options, words):
    with pytest.raises(reportgen.ReportError, match=words):
        reportgen.build(frame.assign(g=np.arange(400) % 2), protected="g", **options)


def test_it_is_gated_written_in_every_format_and_verified():
    saved(decisions(a=(120, 200), b=(90, 300)), "p.csv")
    outputs = [word for kind in ("html", "md", "csv", "xml", "json") for word in ("-o", f"r.{kind}")]
    cli("build", "p.csv", "--truth", "none", "--protected", "g", "--gate", "impact_ratio>=0.8", *outputs, status=1)
    table = pd.read_csv("r.csv").query("metric == 'impact_ratio' and not scope.str.startswith('other_reading')")
    assert set(table.value) == {1, 0.5}
    cli("verify", "r.json", "p.csv")


@pytest.mark.slow
def test_equal_groups_seldom_raise_it():
    alarms, covered = impact_rates(Applicants(400, groups=4), 200)
    assert alarms <= 0.05 and covered >= 0.93


def by_race(**groups):
    """From each group's rows that got 1, and those that got 0."""
    rows = [
        (name, got) for name, counts in groups.items() for got, n in zip((1, 0), counts, strict=True) for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["race", "y_pred"])


REJECTED = by_race(A=(600, 400), B=(720, 280))


def test_the_favourable_outcome_sets_the_direction_and_changes_no_other_figure():
    frame = REJECTED.assign(y_true=REJECTED.index % 2)
    good, bad = (reportgen.build(frame, protected="race", favourable=label) for label in (0, 1))
    assert [[group.ratio for group in each.adverse_impact[0].groups] for each in (good, bad)] == [
        pytest.approx([1, 0.7]),
        pytest.approx([600 / 720, 1]),
    ]
    assert good.metrics == bad.metrics and good.other_reading is None
    assert ["adverse-impact" in {finding.code for finding in each.findings} for each in (good, bad)] == [True, False]


@pytest.mark.parametrize("names", [{0: "hire", 1: "reject"}, {0: "0", 1: "1"}])
def test_decisions_alone_need_only_the_favourable_one(names):
    frame = REJECTED.assign(y_pred=REJECTED.y_pred.map(names))
    report = reportgen.build(frame, truth="none", protected="race", favourable=names[0])
    assert report.verdict.headline == f"'race=B' gets '{names[0]}' at 0.700 times the highest rate"


def test_one_of_several_decisions_can_be_the_favourable_one():
    frame = REJECTED.assign(y_pred=np.where(REJECTED.y_pred, np.resize(["wait", "no"], len(REJECTED)), "yes"))
    report = reportgen.build(frame.assign(y_true=frame.y_pred[::-1].to_numpy()), protected="race", favourable="yes")
    assert report.task == "multiclass" and report.adverse_impact[0].lowest.ratio == pytest.approx(0.7)


def test_an_unstated_direction_gives_both_readings_and_no_all_clear():
    report = reportgen.build(REJECTED, truth="none", protected="race", fold="none", id="none")
    assert not {"fold", "id"} & report.reading.columns.keys()
    assert report.adverse_impact[0].lowest.ratio == pytest.approx(600 / 720) and report.verdict.level == "caution"
    report.save("r.md", "r.html")
    for text in (str(report), Path("r.md").read_text(), Path("r.html").read_text()):
        assert "0.700" in text and "0.833" in text and "--favourable" in text
    with pytest.raises(reportgen.ReportError, match=r"passes if '1' .* fails if '0'.*--favourable"):
        reportgen.build(REJECTED, truth="none", protected="race", gate="impact_ratio >= 0.8")
    assert reportgen.build(REJECTED, truth="none", protected="race", gate="impact_ratio >= 0.6").passed


@pytest.mark.parametrize(("hired", "passed"), [(0, False), (14, True)])
def test_a_rare_group_is_exempt_only_while_the_gap_is_in_doubt(hired, passed):
    frame = by_race(A=(2000, 3000), C=(hired, 50 - hired))
    assert (
        reportgen.build(frame, truth="none", positive=1, protected="race", gate="impact_ratio >= 0.8").passed == passed
    )


@pytest.mark.parametrize("has_truth", [True, False])
def test_a_group_of_a_few_people_shows_its_size_alone(has_truth):
    def documents(outcome):
        frame = by_race(A=(300, 300), B=(300, 300), C=(9 * outcome, 9 - 9 * outcome))
        frame = frame.assign(y_true=frame.y_pred.where(frame.race != "C", 1))
        given = {"baseline": frame.assign(y_pred=frame.y_true), "slice_gate": "recall > 0.5"}
        report = reportgen.build(frame, protected="race", favourable=1, **(given if has_truth else {"truth": "none"}))
        report.save("r.json", "r.csv", "r.md", "r.html")
        lines = [line for name in ("r.csv", "r.md") for line in Path(name).read_text().splitlines()]
        named = [line for line in (*lines, *str(report).splitlines()) if "race=C" in line]
        stored = re.findall(r'"(?:label|group)":"race=C".*?\}\}', Path("r.json").read_text())
        return report.passed, named, stored, re.findall(r">C</th>.*?</tr>", Path("r.html").read_text(), re.DOTALL)

    assert documents(0) == documents(1) and all(documents(1))


@pytest.mark.parametrize(
    "options", [{"slice": "g+site"}, {"limits": {"small_group": 0, "gap_group": 0}}, {"reference": "p.csv"}]
)
def test_no_record_gives_the_outcomes_of_a_few_people(options):
    def naming_them(value):
        if isinstance(value, list):
            return [found for item in value for found in naming_them(item)]
        if not isinstance(value, dict):
            return [value] if "g=few" in str(value) else []
        is_of_them = any(isinstance(item, str) and item.startswith("g=few") for item in value.values())
        return [value] if is_of_them else naming_them(list(value.values()))

    def records(truth, score):
        frame = binary(2000).assign(g=["few"] * 6 + ["a", "b"] * 997, site=["x"] * 1000 + ["y"] * 1000)
        frame.loc[:5, ["y_true", "y_score"]] = truth, score
        return naming_them(reportgen.build(saved(frame, "p.csv"), protected="g", **options).model_dump())

    assert records(1, 0.01) == records(0, 0.99) != []


def test_no_all_clear_stands_above_a_small_group_of_which_nobody_was_selected():
    report = audit(decisions(a=(500, 1000), b=(500, 1000), c=(0, 29)), favourable="1", gate="impact_ratio >= 0.8")
    assert report.passed and report.verdict.level == "caution" and "'g=c'" in report.verdict.headline
    assert audit(decisions(a=(500, 1000), b=(500, 1000), c=(9, 29)), favourable="1").verdict.level == "sound"
