"""What a reader can do with a report's page and a leaderboard's."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from browser.pages import CLASSES, weighted_rows
from browser.probes import PHONE, SELECT_THE_TABLE
from helpers import ROOT, binary, pdf_pages, tool
from PIL import Image
from sklearn.metrics import roc_curve

import reportgen

pytestmark = pytest.mark.slow

RELEASE = ROOT / "tests" / "stored" / "0.2.0"


def shown(page, name):
    return page.locator(f"[data-shows={name}]").inner_text()


def aim_for(page, metric, typed):
    page.get_by_label("Metric to aim for").select_option(metric)
    page.get_by_label("Target", exact=True).fill(typed)
    return page.locator(".slider-target [role=status]").inner_text()


def figure_titled(page, title):
    return page.locator("figure").filter(has=page.get_by_text(title, exact=True))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_target_lands_on_the_best_of_all_thresholds(visit):
    page, frame = visit("many_rows"), weighted_rows()
    fpr, recall, scores = roc_curve(frame.y_true, frame.y_score, sample_weight=frame.weight, drop_intermediate=False)
    negatives, positives = frame.groupby("y_true").weight.sum()
    fpr, recall, scores = fpr[1:], recall[1:], scores[1:]
    precision = recall * positives / (recall * positives + fpr * negatives)
    merits = {
        ("recall", "80"): precision * (recall >= 0.8),
        ("recall", "99,95 %"): precision * (recall >= 0.9995),
        ("precision", "72.3"): recall * (precision >= 0.723),
        ("fpr", "0.25"): recall * (fpr <= 0.0025),
    }
    for (metric, typed), merit in merits.items():
        assert "searches every score" not in aim_for(page, metric, typed)
        assert np.sum(scores >= float(shown(page, "threshold"))) == merit.argmax() + 1
    assert "--min-recall 0.80123 searches every score" in aim_for(page, "recall", "80.123")
    assert "from 0 to 100" in aim_for(page, "recall", "120") and "type 80" in aim_for(page, "recall", "0.8")


def test_a_target_agrees_with_the_option_in_scorecard_points_and_uneven_weights(open_page):
    frame = binary(500, 0.2).assign(y_score=lambda f: (700 - 200 * f.y_score).round(1), w=lambda f: 1 + f.y_true / 3)
    targets = {"min_recall": 0.8, "min_precision": 0.7, "max_fpr": 0.05}
    options = {"lower_is_positive": True, "threshold": 600, "weight": "w"}
    reportgen.build(frame, output="r.html", **options)
    page, asked = open_page("r.html"), reportgen.build(frame, **options, **targets)
    for option, share in targets.items():
        page.get_by_label("Target", exact=True).fill(f"{share:.0%} {option[4:]}")
        assert float(shown(page, "threshold")) == asked.point(option.replace("_", "-")).short_threshold


def test_with_a_prevalence_a_target_is_for_precision_in_deployment(open_page):
    asked = reportgen.build(binary(), prevalence=0.02, min_precision=0.15, output="r.html").point("min-precision")
    page = open_page("r.html")
    assert "precision in deployment at least 15%" in aim_for(page, "precision", "15")
    assert float(shown(page, "threshold")) == asked.short_threshold
    assert shown(page, "deployed") == f"{asked.metrics['deployed_precision'].value:.1%}"


def test_a_report_of_an_earlier_release_claims_no_exact_target(open_page):
    reportgen.Report.load(ROOT / "tests" / "stored" / "0.1.0" / "leaderboard" / "models" / "forest.json").save("r.html")
    page = open_page("r.html")
    assert "of the thresholds on this page" in aim_for(page, "recall", "80")
    assert float(shown(page, "recall")[:-1]) >= 80


def test_the_slider_heads_its_section_and_moves_the_marks(visit):
    page = visit("rare_events", **PHONE)
    assert page.locator("#thresholds + * > :first-child").get_attribute("id") == "slider"
    assert page.get_by_label("Try a threshold").bounding_box()["height"] >= 44
    marks = page.locator(".slider-mark")
    before = [mark.get_attribute("d") for mark in marks.all()]
    aim_for(page, "recall", "90")
    assert len(before) == 4 and all(
        old != mark.get_attribute("d") for old, mark in zip(before, marks.all(), strict=True)
    )
    for title in ("ROC curve", "Precision-recall curve"):
        figure = figure_titled(page, title)
        key = figure.locator("[data-key]", has_text="Recall ≥ 90%").first.get_attribute("data-key")
        drawn = figure.locator(f"[data-series='{key}'] use")
        assert middle(figure.locator(".slider-mark")) == pytest.approx(middle(drawn), abs=1.5)


def test_the_slider_is_as_it_was_left_after_back(visit):
    page = visit("rare_events")
    start, slider = shown(page, "threshold"), page.get_by_label("Try a threshold")

    def view():
        marks = page.locator(".slider-mark").evaluate_all("marks => marks.map(mark => mark.getAttribute('d'))")
        return page.locator("#slider").inner_text(), page.locator("#target").input_value(), marks

    for move in (
        lambda: aim_for(page, "precision", "61"),
        lambda: slider.press("PageUp"),
    ):
        move()
        page.locator("nav").get_by_text("Methods").click()
        left, place = view(), int(slider.input_value())
        page.goto("about:blank")
        page.go_back()
        assert view() == left
        assert abs(int(slider.input_value()) - place) <= 1  # a target's own stop is dropped once it has been left
        assert shown(page, "threshold") != start
    page.get_by_role("button", name="Reset").click()
    assert shown(page, "threshold") == start


def test_a_curve_shows_true_values_to_the_pointer_and_the_keyboard(open_page):
    frame = binary(300)
    report = reportgen.build(frame, output="r.html")
    page = open_page("r.html")
    figure = figure_titled(page, "ROC curve")
    figure.locator("svg").scroll_into_view_if_needed()
    page.mouse.move(*middle(figure.locator("[data-series='2'] use")))
    assert f"Recall: {report.metrics['recall'].value:.1%}" in figure.get_by_role("status").inner_text()
    page.mouse.move(0, 0)
    assert figure.get_by_role("status").inner_text() == ""

    on_the_curve = 100 * np.column_stack(roc_curve(frame.y_true, frame.y_score, drop_intermediate=False)[:2])
    seen = set()
    for key in ("Home", "PageDown", "PageDown", "ArrowRight", "End"):
        figure.locator("svg").press(key)
        values = tuple(map(float, re.findall(r"([\d.]+)%", figure.get_by_role("status").inner_text())))
        assert np.abs(on_the_curve - values).max(axis=1).min() < 0.051
        seen.add(values)
    assert len(seen) == 5


def test_a_legend_picks_out_its_class(visit):
    figure = figure_titled(visit("classes"), "ROC curve")
    figure.locator("[data-key] text").nth(3).hover()
    assert figure.locator("[data-key]:not(.dimmed) text").text_content().startswith(CLASSES[3])
    stroke = "path => getComputedStyle(path).stroke + getComputedStyle(path).strokeDasharray.split(',').length"
    curve, key = (figure.locator(f"[data-{role}]:not(.dimmed) > path").first for role in ("series", "key"))
    assert curve.evaluate(stroke) == key.evaluate(stroke)
    assert figure.locator("[data-series].dimmed > path").count() == len(CLASSES) - 1


@pytest.mark.parametrize("kind", ["classes", "labels"])
def test_axes_are_zoomed_only_where_every_curve_is_strong(kind, visit):
    assert ("zoomed in" in figure_titled(visit(kind), "ROC curve").text_content()) == (kind == "classes")


def test_a_leaderboard_zooms_on_its_leaders_without_the_model_that_is_far_behind(visit):
    text = figure_titled(visit("leaderboard"), "Precision-recall curves").text_content()
    assert "zoomed in" in text and "knn_k=15" in text and "knn_k=11" not in text


@pytest.mark.parametrize(
    ("term", "meaning"), [("Prevalence", "share of all rows"), ("Adjusted p-value", "number of tests")]
)
def test_a_term_is_explained_in_one_tap_and_the_place_is_kept(term, meaning, visit):
    page = visit("rare_events", **PHONE)
    link = page.get_by_role("link", name=term).first
    link.tap()
    place = page.evaluate("scrollY")
    assert meaning in page.get_by_role("dialog").inner_text()
    page.get_by_role("button", name="Close").tap()
    assert page.get_by_role("dialog").count() == 0 and page.evaluate("scrollY") == place
    page.keyboard.press("Enter")
    assert page.get_by_role("dialog", name=term).is_visible()

    page = visit("rare_events", java_script_enabled=False)
    page.get_by_role("link", name=term).first.click()
    assert meaning in page.locator(":target").inner_text()


def test_a_binary_document_draws_each_curve_once(built):
    for kind in ("rare_events", "validation"):
        titles = re.findall(r"<figcaption><b>(ROC|Precision-recall)", built(kind).read_text())
        assert titles == ["ROC", "Precision-recall"]
    assert 'id="slider"' not in built("validation").read_text()


def test_a_printed_page_keeps_its_badge_and_scale(visit):
    page = visit("rare_events")
    page.pdf(path="page.pdf", page_ranges="1-2", print_background=False)
    subprocess.run([tool("pdftoppm"), "-r", "40", "-png", "page.pdf", "sheet"], check=True)
    pixels = np.vstack([np.asarray(Image.open(path).convert("RGB")) for path in Path().glob("sheet*.png")])
    failed_badge, range_on_the_scale = (0xB3, 0x26, 0x1E), (0xAA, 0xC8, 0xDF)
    for colour in (failed_badge, range_on_the_scale):
        assert (np.abs(pixels - colour).max(axis=2) <= 2).sum() > 20


def models(page):
    return [
        int(name.removeprefix("knn_k=")) for name in page.locator("#leaderboard tbody th a:visible").all_inner_texts()
    ]


def test_a_leaderboard_filters_by_value_severity_and_gates(visit):
    page = visit("leaderboard")
    filters = {"knn_k=1": [1], "K=": [15, 10, 1, 11], "warning": [11], "passed k=10": [10], "leader": [15]}
    warnings = page.locator("#leaderboard summary", has_text="warning").inner_text()
    filters |= {warnings: [11], "15 warnings": [], "no warnings": [15, 10, 1], "k=1, k=11": [1, 11]}
    for typed, expected in filters.items():
        page.get_by_label("Filter").fill(typed)
        assert models(page) == expected
    assert "3 of 4 pass every gate" in page.locator(".verdict").inner_text()
    page.get_by_label("Filter").fill("failed")
    page.locator("#leaderboard summary:visible").first.press("Enter")
    assert "The threshold of 0.5 was assumed" in page.locator("#leaderboard li:visible").first.inner_text()
    assert "assumed-threshold" not in page.locator("main").inner_text()


def test_a_leaderboard_sorts_best_first_and_keeps_its_view(visit):
    page = visit("leaderboard", **PHONE)
    heading = page.locator("#leaderboard").get_by_role("button", name="F1")
    heading.press("Enter")
    assert models(page)[-1] == 11
    heading.press("Space")
    page.get_by_label("Filter").fill("knn_k=1 ")
    page.get_by_label("Filter").fill("passed")
    left = models(page)
    assert left == [1, 10, 15]
    for way_back in (page.go_back, page.get_by_role("link", name="Leaderboard").click):
        page.get_by_role("link", name="knn_k=10").click()
        page.wait_for_url("**/models/*")
        way_back()
        page.wait_for_url("**/index.html")
        assert models(page) == left and page.get_by_label("Filter").input_value() == "passed"


def test_at_its_folders_address_a_leaderboard_keeps_its_view_and_gives_its_csv(browser, served, built):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(served)
        page.get_by_role("button", name="Prediction time").click()
        page.get_by_label("Filter").fill("k=1, k=10, k=15")
        assert models(page) == [10, 15, 1]
        page.get_by_role("link", name="knn_k=10").click()
        page.get_by_role("link", name="Leaderboard").click()
        page.wait_for_url("**/index.html")
        assert models(page) == [10, 15, 1]
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert download.value.path().read_bytes() == built("leaderboard").with_suffix(".csv").read_bytes()


def test_a_copied_table_has_each_figure_and_each_interval_in_a_cell(visit):
    page = visit("leaderboard")
    before = page.locator("#leaderboard").inner_text()
    figure, interval = page.locator("#leaderboard td:has(b)").first.inner_text().split("\n")
    page.evaluate(SELECT_THE_TABLE)
    page.keyboard.press("Control+C")
    page.locator("#pasted").press("Control+V")
    rows = [[cell.strip() for cell in line.split("\t")] for line in page.locator("#pasted").input_value().splitlines()]
    assert rows[0][2:4] == ["ROC AUC", "interval"] and rows[1][1:4] == ["knn_k=15", figure, interval]
    assert len(rows[0]) == len(rows[1]) and page.locator("#leaderboard").inner_text() == before


def test_the_look_up_explains_the_words_in_a_term_and_tab_goes_on_from_it(visit):
    page = visit("classes")
    link = page.get_by_role("link", name="F1, macro").first
    link.press("Tab")
    following = page.evaluate_handle("document.activeElement")
    link.press("Enter")
    text = page.get_by_role("dialog").inner_text()
    assert "each counts the same" in text and "FN those missed" in text
    page.keyboard.press("Tab")
    assert following.evaluate("element => element === document.activeElement")
    page = visit("validation")
    page.locator("a.term", has_text="Net benefit").first.click()
    assert "less the false alarms" in page.get_by_role("dialog").inner_text()


def test_a_phone_shows_each_rows_answer_and_little_of_the_slider(visit):
    for kind, heading in (("leaderboard", "Against the leader"), ("validation", "O:E"), ("rare_events", "Direction")):
        page = visit(kind, **PHONE)
        box = page.get_by_role("columnheader", name=heading).first.bounding_box()
        assert box["x"] + box["width"] <= PHONE["viewport"]["width"]
    figure_titled(page, "Metrics against the threshold").evaluate("figure => figure.scrollIntoView()")
    controls = page.locator(".slider-controls").bounding_box()
    assert controls["y"] == 0 and controls["height"] < PHONE["viewport"]["height"] / 5
    assert page.locator(".slider-target").bounding_box()["y"] < 0


def test_printing_includes_a_closed_fold_out(visit):
    page = visit("rare_events")
    page.pdf(path="page.pdf")
    after_summary = " ".join(pdf_pages("page.pdf")).partition("more metrics for these groups")[2]
    figure = page.locator("details td").first.text_content().split()[0]
    assert figure in after_summary[:300]


def test_a_history_leads_from_a_change_to_its_reasons(visit):
    page = visit("history")
    page.get_by_role("link", name="worse", exact=True).click()
    assert "Worse beyond chance" in page.locator(":target").inner_text()
    headings = [heading.lower() for heading in page.locator("table").first.locator("thead th").all_inner_texts()]
    cited = re.findall(r"(?:: |, | and )([\w ]+?) from ", page.locator(":target p").first.inner_text())
    assert cited and {name.lower() for name in cited} <= set(headings)


def test_a_leaderboard_in_a_notebook_sorts_and_filters(open_page):
    board = reportgen.compare({f"knn_k={k}": binary(separation=k / 4, model=k) for k in (4, 6, 8)})
    Path("notebook.html").write_text(board._repr_html_())
    frame = open_page("notebook.html").frames[1]
    names = frame.locator("#leaderboard tbody tr:not(.reference) th:visible")
    frame.get_by_role("button", name="Model").click()
    assert names.all_inner_texts() == ["knn_k=4", "knn_k=6", "knn_k=8"]
    frame.get_by_label("Filter").fill("k=6")
    assert names.all_inner_texts() == ["knn_k=6"]


def test_links_lead_from_a_matrix_to_a_report_and_back(visit):
    page = visit("matrix")
    page.get_by_role("row", name="linear").last.get_by_role("link").first.press("Enter")
    page.wait_for_url("**/datasets/development/models/linear.html")
    page.get_by_role("link", name="Leaderboard").press("Enter")
    page.get_by_role("link", name="All data sets").press("Enter")
    page.wait_for_url("**/site/index.html")
    page.get_by_role("link", name="Mean rank").press("Enter")
    assert "averaged" in page.get_by_role("dialog").inner_text()


def test_a_phone_shows_a_chart_of_one_axis_whole_with_the_same_values(visit):
    values = []
    for settings in ({}, PHONE):
        figure = figure_titled(visit("leaderboard", **settings), "How far apart the models are")
        chart = figure.locator("svg:visible")
        for key in ("End", "ArrowRight"):
            chart.press(key)
            values.append(figure.locator(".readout:not(:empty)").inner_text())
    assert values[:2] == values[2:] and "Paired difference" in values[1] and "knn_k=11" in values[1]
    assert chart.bounding_box()["width"] <= PHONE["viewport"]["width"]


def test_a_long_name_breaks_at_its_joint(visit):
    name = visit("rare_events", **PHONE).get_by_role("rowheader", name="channel=correspondence").first
    assert name.inner_html().strip() == "channel=<wbr>correspondence"


def test_in_a_notebook_the_page_answers_too(built, open_page):
    Path("notebook.html").write_text(reportgen.build(binary())._repr_html_())
    frame = open_page("notebook.html").frames[1]
    aim_for(frame, "recall", "90")
    assert float(shown(frame, "recall")[:-1]) >= 90
    frame.get_by_role("link", name="Trivial model").first.click()
    assert "commonest answer" in frame.get_by_role("dialog").inner_text()


@pytest.mark.parametrize("name", ["slider.html", "slider.js", "base.html", "screen.css"])
def test_the_slider_works_beside_a_template_copied_from_a_release(name, open_page):
    Path("own").mkdir()
    Path("own", name).write_text((RELEASE / "all-templates" / name).read_text())
    reportgen.build(binary(60), templates="own", output="r.html")
    page = open_page("r.html")
    page.get_by_label("Try a threshold").press("Home")
    assert shown(page, "recall") == "100.0%"
