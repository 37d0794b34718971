"""Clusters, abstentions, scorecard points and the like are shown where they apply, and nowhere else."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary

import reportgen
from reportgen.records import Estimate, MetricInfo


def words(page):
    without_code = re.sub(r"(?s)<(style|script)>.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"</?(b|a|code)\b[^>]*>", "", without_code)).split())


class Shown:
    def __init__(self, report):
        report.save("shown.html", "shown.md")
        self.page = words(Path("shown.html").read_text())
        self.page_one = self.page.partition('id="summary-end"')[0]
        markdown = Path("shown.md").read_text().partition("<details>")[0].replace("\\", "")
        self.summaries = [self.page_one, markdown, " ".join(str(report).split())]


@pytest.fixture(scope="module")
def plain():
    return reportgen.build(binary().assign(g=list("ab") * 200), threshold=0.4, slice="g")


def with_reading(report, **changes):
    return report.model_copy(update={"reading": report.reading.model_copy(update=changes)})


def test_a_plain_report_shows_none_of_it(plain):
    page = Shown(plain).page
    assert "of independent rows like these" in page and "In use: 0.4" in page and "is at least the threshold" in page
    assert not re.search(r"(?i)cluster|no answer|assumed|coverage|at or under|lowest score|too narrow", page)


def test_an_unused_prediction_is_named_in_every_summary(plain):
    sentence = "The column 'other' looks like a prediction."
    assert all(sentence in text for text in Shown(with_reading(plain, unused=[sentence])).summaries)


def test_clusters_are_counted_and_rows_are_not_called_independent(plain):
    shown = Shown(plain.model_copy(update={"clusters": 20, "independent_rows": 31.4}))
    assert all("400 rows in 20 clusters, worth about 31 independent rows" in text for text in shown.summaries)
    assert "of 20 clusters like these" in shown.page
    assert "independent rows like these" not in shown.page and "Fisher" not in shown.page


def test_a_cut_that_nobody_chose_is_called_assumed():
    page = Shown(reportgen.build(binary())).page
    assert "Assumed cut: 0.5" in page and "In use" not in page


def test_a_new_metric_needs_no_template(plain):
    info = MetricInfo(title="Novelty", meaning="New.", formula="1", family="other")

    def given(record, value):
        return record.model_copy(update={"metrics": record.metrics | {"novelty": Estimate(value=value)}})

    slices = [given(group, value) for group, value in zip(plain.slices, (0.111222, 0.333444), strict=True)]
    report = given(plain, 0.777888).model_copy(
        update={"slices": slices, "glossary": plain.glossary | {"novelty": info}}
    )
    rows = re.findall(r">Novelty</th>(.*?)</tr>", Shown(report).page)
    assert [re.findall(r"0\.\d+", row) for row in rows[:2]] == [["0.111", "0.333"], ["0.778"]]


def test_folds_warn_that_pooled_intervals_can_be_too_narrow():
    frame = {"y_true": [0, 1] * 20, "y_pred": [0, 1, 1, 1] * 10, "fold": [1] * 20 + [2] * 20}
    assert "pooled intervals can be too narrow" in Shown(reportgen.build(frame)).page


def test_abstentions_are_counted_and_the_words_add_up():
    answers = {"spam": {"spam": 20, "ham": 6, "unsure": 4}, "ham": {"spam": 7, "ham": 52, "unsure": 2, "": 9}}
    rows = [(truth, answer) for truth in answers for answer, times in answers[truth].items() for _ in range(times)]
    frame = dict(zip(("y_true", "y_pred"), map(list, zip(*rows, strict=True)), strict=True)) | {"g": list("ab") * 50}
    shown = Shown(reportgen.build(frame, positive="spam", abstain=["unknown", "missing"], slice="g", baseline=frame))
    assert all("85.0%" in text and "84.7%" in text and "no answer for 15%" in text for text in shown.summaries)
    assert "Of 30 'spam' rows, the model finds 20 and misses 10, 4 of them by giving no answer." in shown.page
    assert "Of 70 other rows, it wrongly flags 7 and gives no answer for 11." in shown.page
    assert "72 right, 13 wrong and 15 with no answer" in shown.page and ">no answer</text>" in shown.page
    assert re.findall(r">(\(empty\)|unsure)</th><td>(\d+)", shown.page) == [("(empty)", "9"), ("unsure", "6")]
    comparison, groups = (shown.page.partition(f'<h2 id="{name}"')[2] for name in ("comparison", "groups"))
    assert ">Coverage<" in comparison.partition("</table>")[0] and ">Coverage<" in groups.partition("</table>")[0]


def test_the_ratio_of_observed_to_expected_is_shown_overall_and_by_group(plain):
    page, ratio = Shown(plain).page, 120 / binary().y_score.sum()
    assert f"observed to expected '1' rows is {ratio:.3f}" in page
    assert plain.info("oe_ratio").title in page.partition('<h2 id="groups"')[2].partition("</table>")[0]


@pytest.mark.parametrize("threshold", [620, 100], ids=["among the points", "flags none"])
@pytest.mark.slow
def test_scorecard_points_are_worded_and_slid_the_right_way(threshold, open_page):
    frame = binary().assign(y_score=lambda f: (600 - 40 * np.log(f.y_score / (1 - f.y_score))).round())
    reportgen.build(frame, lower_is_positive=True, threshold=threshold).save("r.html")
    page, stops = open_page("r.html"), []
    text = page.locator("main").inner_text()
    assert "is at or under the threshold" in text and "lowest score first" in page.content()
    assert not re.search("highest score|Raising the|at least the threshold", page.content())
    for key in ("Shift", "Home", "ArrowRight", "PageUp", "End"):
        page.get_by_label("Try a threshold").press(key)
        cut, tp, fp = (float(page.locator(f"[data-shows={name}]").inner_text()) for name in ("threshold", "tp", "fp"))
        flagged = frame.y_true[frame.y_score <= cut]
        assert (tp, fp) == (flagged.sum(), len(flagged) - flagged.sum())
        stops.append(cut)
    assert stops[0] == threshold and stops[1:] == sorted(set(stops[1:]))


def test_groups_show_a_trade_off_a_calibration_gap_and_who_was_left_out():
    frames = [
        binary(1500, share, seed=seed).assign(g=name)
        for seed, (name, share) in enumerate({"rare": 0.1, "common": 0.4}.items())
    ]
    frames[0]["y_score"] /= 2
    report = reportgen.build(
        pd.concat([*frames, binary(4).assign(g="tiny")]), protected="g", favourable="1", threshold=0.3
    )
    groups = Shown(report).page.partition('<h2 id="groups"')[2]
    observed, expected = frames[0].y_true.sum(), frames[0].y_score.sum()
    assert re.search(
        rf"g=rare</th>.*?<td>{observed}</td> <td>{expected:.4g}</td> <td>{observed / expected:.3f}", groups
    )
    assert "but does better in" in groups and "too few rows: g=tiny." in groups and "No group does" not in groups


def test_bands_say_whose_quantiles_they_are():
    page = Shown(reportgen.build(binary(), reference=binary(seed=1), bands=4)).page
    assert "equal shares of the reference's rows" in page
