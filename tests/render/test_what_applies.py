"""Clusters, abstentions, scorecard points and the like are shown where they apply, and nowhere else."""

import html
import re

import pytest
from helpers import binary

import reportgen
from reportgen.render.formats import Renderer
from reportgen.report.records import Estimate, MetricInfo


def words(page):
    without_code = re.sub(r"(?s)<(style|script)>.*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"</?(b|a|code)\b[^>]*>", "", without_code)).split())


class Shown:
    def __init__(self, report):
        renderer = Renderer(report, None)
        self.page = words(renderer.html())
        self.page_one = self.page.partition('id="summary-end"')[0]
        markdown = renderer.markdown().partition("<details>")[0].replace("\\", "")
        self.summaries = [self.page_one, markdown, " ".join(renderer.summary().split())]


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
    rows = re.findall(r'<th scope="row">Novelty</th>(.*?)</tr>', Shown(report).page)
    assert [re.findall(r"0\.\d+", row) for row in rows[:2]] == [["0.111", "0.333"], ["0.778"]]


def test_folds_warn_that_pooled_intervals_can_be_too_narrow():
    frame = {"y_true": [0, 1] * 20, "y_pred": [0, 1, 1, 1] * 10, "fold": [1] * 20 + [2] * 20}
    assert "pooled intervals can be too narrow" in Shown(reportgen.build(frame)).page
