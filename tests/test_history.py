import csv
import html
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import HOSTILE, ROOT, amounts, binary, cli, from_counts, multiclass, pdf_pages, saved

import reportgen

GOOD, POOR = from_counts(800, 200, 200, 800), from_counts(700, 300, 300, 700)


def stored(path, data=GOOD, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    reportgen.build(data, **options).save(path)
    return Path(path)


class Fields(dict):
    __getattr__ = dict.__getitem__


def history(*paths):
    cli("history", *paths, "-o", "history.json")
    return json.loads(Path("history.json").read_text(), object_hook=Fields)


def lead_of(*paths):
    """The colour of the box on page one, its first line, and all that it says."""
    cli("history", *paths, "-o", "history.html")
    tone, box = re.search(r'(?s)class="verdict (\w+)">(.*?)</div>', Path("history.html").read_text()).groups()
    headline, *others = (html.unescape(" ".join(part.split())) for part in box.split("</p>"))
    return SimpleNamespace(tone=tone, headline=headline, text=" ".join(others))


def test_releases_sort_as_versions_and_meet_the_one_before():
    found = history(stored("v1.10.json"), stored("v1.2.json"), stored("v1.9.json", POOR), stored("v1.11.json"))
    assert [(each.label, each.change) for each in found.releases] == [
        ("v1.2", None),
        ("v1.9", "worse"),
        ("v1.10", "better"),
        ("v1.11", "indistinguishable"),
    ]
    difference = found.releases[1].differences["accuracy"]
    reach = 1.96 * np.sqrt((0.8 * 0.2 + 0.7 * 0.3) / 2000)
    assert (difference.low, difference.high) == pytest.approx((-0.1 - reach, -0.1 + reach), abs=1e-3)


@pytest.mark.parametrize(
    ("paths", "labels", "ordered_by"),
    [
        (["2.0/report.json", "2.0rc1/report.json"], ["2.0rc1", "2.0"], "version"),
        (["7bc1d2e.json", "3f9a0c1.json"], ["7bc1d2e", "3f9a0c1"], "date"),
        (["31-01-2025.json", "01-02-2025.json"], ["31-01-2025", "01-02-2025"], "date"),
        (["linear.report.json", "forest.report.json"], ["linear", "forest"], "date"),
    ],
)
def test_names_that_are_no_versions_go_by_date(paths, labels, ordered_by, monkeypatch):
    for day, path in enumerate(paths):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86_400 * day))
        stored(path)
    found = history(*map(Path, reversed(paths)))
    assert [each.label for each in found.releases] == labels and found.ordered_by == ordered_by


def test_the_card_names_the_release():
    paths = stored("a.json", card={"version": "1.10"}), stored("b.json", card={"version": "1.9"})
    assert [each.label for each in history(*paths).releases] == ["1.9", "1.10"]


IDS, GROUPS = {"id": range(2000)}, {"g": ["a"] * 900 + ["b"] * 1100}


@pytest.mark.parametrize(
    ("before", "now", "options", "sign"),
    [
        (GOOD, from_counts(500, 300, 500, 800), {}, "2,000 to 2,100"),
        (GOOD, from_counts(600, 300, 500, 600), {"positive": "sick"}, "1,000 to 1,100"),
        (GOOD | IDS, POOR | {"id": range(1, 2001)}, {}, "other ids"),
        (GOOD | GROUPS, POOR | {"g": ["a", "b"] * 1000}, {"slice": "g"}, "900 to 1,000"),
        (GOOD | {"w": [1] * 2000}, POOR | {"w": [1, 2] * 1000}, {"weight": "w"}, "weights"),
    ],
)
def test_other_test_data_gets_no_verdict(before, now, options, sign):
    found = history(stored("v1.json", before, **options), stored("v2.json", now, **options))
    latest, lead = found.releases[-1], lead_of("v1.json", "v2.json")
    assert (latest.change, latest.test_data, latest.differences) == ("not-comparable", "changed", {})
    assert sign in lead.text and "other data" in lead.headline and lead.tone == "caution"


def test_another_positive_class_is_no_change_in_the_model_and_a_new_name_is_no_change_at_all():
    first = stored("v1.json", positive="sick")
    assert history(first, stored("v2.json", positive="healthy")).releases[1].change == "not-comparable"
    renamed = stored("v3.json", POOR, positive="sick", class_name="sick=ill")
    assert history(first, renamed).releases[1].change == "worse"


def test_a_paired_comparison_with_the_earlier_release_is_used():
    old, new = saved(binary(1500, separation=1.5), "v1.csv"), saved(binary(1500, separation=1.3), "v2.csv")
    first = stored("v1.json", old)
    assert history(first, stored("v2.json", new)).releases[1].change == "indistinguishable"
    latest = history(first, stored("v2.json", new, baseline=old)).releases[1]
    assert (latest.change, latest.paired, latest.test_data) == ("worse", True, "same")
    assert not history(first, stored("v2.json", new, baseline=old, threshold=0.2)).releases[1].paired


def test_findings_come_and_go_and_a_failure_leads():
    paths = stored("v1.json"), stored("v2.json", from_counts(0, 0, 1000, 1000)), stored("v3.json", gate="f1 > 0.9")
    found = history(*paths)
    assert "class-never-predicted" in set(found.releases[1].new_findings) & set(found.releases[2].gone_findings)
    lead = lead_of(*paths)
    assert lead.tone == "unsound" and "failed a gate: F1 is" in lead.headline and "better than 'v2'" in lead.text


def test_a_bad_release_does_not_make_the_next_look_fine():
    found = history(stored("v1.json"), stored("v2.json", POOR), stored("v3.json", POOR))
    assert found.releases[-1].behind == "v1" and lead_of("v1.json", "v2.json", "v3.json").tone == "caution"


def test_what_makes_no_timeline_is_refused():
    first = stored("v1.json")
    assert "v1.json is binary and v2.json is multiclass" in cli(
        "history", first, stored("v2.json", multiclass()), status=2
    )
    assert "not one model's report" in cli("history", first, saved(GOOD, "v3.csv"), status=2)
    for target, message in ((first, "is an input"), ("h.xml", "JUnit")):
        assert message in cli("history", first, "-o", target, status=2)


@pytest.mark.slow
def test_reports_of_earlier_releases_have_a_history():
    shutil.copy(ROOT / "tests/stored/0.1.0/five.json", "v1.json")
    old = reportgen.Report.load("v1.json")
    options = {name: old.provenance.options[name] for name in ("weight", "threshold", "positive")}
    found = history(Path("v1.json"), stored("v2.json", ROOT / "tests/stored/0.1.0/five.csv", **options))
    assert found.releases[1].test_data == "same" and found.releases[1].change == "indistinguishable"


@pytest.mark.slow
def test_every_format_from_json_and_pdf():
    stored("v1.pdf", card={"version": "1"})
    stored("v2.json", POOR, card={"version": f"2 {HOSTILE[0]}{HOSTILE[1]}"})
    stored("v3.json", from_counts(90, 10, 10, 90), card={"version": "3"})
    outputs = [word for kind in ("html", "pdf", "md", "json", "csv") for word in ("-o", f"h.{kind}")]
    assert "other test data" in cli("history", "v3.json", "v1.pdf", "v2.json", "v2.json", *outputs)
    changes = [None, "worse", "not-comparable"]
    assert [each["change"] for each in json.loads(Path("h.json").read_text())["releases"]] == changes
    assert [row["change"] or None for row in csv.DictReader(Path("h.csv").read_text().splitlines())] == changes
    for text in (Path("h.html").read_text(), Path("h.md").read_text()):
        assert "the rows went from 2,000 to 200" in text and HOSTILE[0] not in text
    assert "cannot be compared" in pdf_pages("h.pdf")[0]


def test_a_regression_without_ids_shows_that_its_test_data_changed():
    paths = [stored(f"v{place}.json", amounts(seed=seed, model=place)) for place, seed in enumerate((0, 0, 1))]
    assert [release.data_changes for release in history(*paths).releases] == [[], [], ["the true values differ"]]
