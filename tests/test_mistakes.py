"""The sample of mistakes, their pictures, and the file of rows."""

import base64
import io
import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import amounts, binary, cli, multiclass, multilabel, saved
from PIL import Image

import reportgen
from reportgen import Report, ReportError
from reportgen.analyses.mistakes import pictures


def labels(rows, classes, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)
    predicted = np.where(random.random(rows) < 0.5, truth, random.integers(classes, size=rows))
    return pd.DataFrame({"id": range(rows), "y_true": truth, "y_pred": predicted})


def with_text(frame):
    return frame.assign(id=range(len(frame)), text=[f"message {row}" for row in range(len(frame))])


def written(report, extension, **options):
    report.save(f"r.{extension}", **options)
    return Path(f"r.{extension}").read_text()


def test_a_few_hundred_mistakes_are_all_kept_and_the_surest_come_first():
    frame = with_text(multiclass(900))
    scores = frame.filter(like="p_")
    frame = frame.assign(said=scores.idxmax(axis=1).str[2:], sure=scores.max(axis=1))
    wrong = frame[frame.said != frame.y_true].sort_values("sure", ascending=False)
    sample = reportgen.build(frame.drop(columns=["said", "sure"]), show="text").mistake_sample
    assert [(row.cells[0], row.predicted) for row in sample.rows] == list(zip(wrong.text, wrong.said, strict=True))
    assert [row.figure for row in sample.rows] == pytest.approx(list(wrong.sure))
    expected = Counter(zip(wrong.y_true, wrong.said, strict=True))
    expected.update([(label, None) for label in wrong.y_true] + [(None, label) for label in wrong.said])
    assert {(kind.truth, kind.predicted): kind.rows for kind in sample.kinds} == expected


@pytest.mark.parametrize("frame", [binary(6000), labels(9000, 5), labels(9000, 300), multilabel(4000)])
def test_the_sample_is_bounded_and_the_same_however_the_file_is_cut(frame):
    frame = frame.assign(id=[row if row < 3000 else f"x{row}" for row in range(len(frame))])
    whole = reportgen.build(saved(frame, "whole.csv"))
    for part, start in enumerate(range(0, len(frame), 1500)):
        saved(frame[start : start + 1500], f"parts/part-{part}.csv")
    assert reportgen.build("parts").mistake_sample == whole.mistake_sample
    assert 300 < len(whole.mistake_sample.rows) <= 600 < whole.mistake_sample.wrong


def test_the_sample_favours_no_place_and_no_score_and_keeps_a_rare_kind_whole():
    frame = binary(40_000, prevalence=0.1).sort_values("y_score", ignore_index=True)
    sample = reportgen.build(frame, threshold=0.85).mistake_sample
    missed = frame.y_score[(frame.y_true == 1) & (frame.y_score < 0.85)]
    kept = np.array([1 - row.figure for row in sample.rows if row.truth == "1"])
    assert len(kept) == 200 and 0.4 < np.mean(kept < missed.median()) < 0.6
    assert 0 < len(sample.rows) - 200 == ((frame.y_true == 0) & (frame.y_score >= 0.85)).sum()


def test_planted_label_errors_lead_the_labels_to_check():
    frame = with_text(multiclass(600, separation=4))
    planted = frame.index[frame.y_true == "ant"][:5]
    frame.loc[planted, "y_true"] = "bee"
    report = reportgen.build(frame)
    assert {row.row for row in report.mistake_sample.leading[:5]} == set(map(str, planted))
    assert "Labels to check" in written(report, "html")


def test_broken_rows_are_quoted_only_with_show_and_no_cell_enters_without_it():
    model, baseline = with_text(binary()), with_text(binary(model=1))
    broken = ((baseline.y_score >= 0.5) == model.y_true) & ((model.y_score >= 0.5) != model.y_true)
    shown = reportgen.build(model, baseline=baseline, show="text")
    assert {row.cells[0] for row in shown.mistake_sample.broken} == set(model.text[broken])
    assert written(shown, "md").count("| message ") == 5 and "| Row |" not in written(shown, "md")
    plain = reportgen.build(model, baseline=baseline, rows="rows.csv")
    assert "message" not in Path("rows.csv").read_text()
    assert not any("message 1" in written(plain, extension) for extension in ("md", "json", "html", "csv", "xml"))


def test_each_runs_mistakes_have_its_own_lines_and_cells():
    runs = [binary(model=run).assign(id=range(400), seed=run).sample(frac=1, random_state=run) for run in range(3)]
    runs[0]["y_score"] = runs[0].y_score ** 3  # so that it is not the typical one
    frame = pd.concat(runs, ignore_index=True)
    frame["text"] = [f"{seed} {name} {line}" for line, (seed, name) in enumerate(frame[["seed", "id"]].values, 2)]
    report = reportgen.build(saved(frame, "p.csv"), repeat="seed", show="text")
    (typical,) = (run.label for run in report.repeats if run.typical)
    assert typical != "0"
    assert all(row.cells[0].startswith(f"{typical} {row.row} ") for row in report.mistakes + report.mistake_sample.rows)


def test_a_regression_lists_its_largest_errors_and_writes_every_one():
    frame = with_text(amounts())
    error = frame.y_pred - frame.y_true
    report = reportgen.build(frame, show="text", rows="rows.csv")
    worst = report.mistake_sample.leading[0]
    assert (worst.cells, worst.figure) == ([frame.text[error.abs().idxmax()]], error[error.abs().idxmax()])
    assert "Largest errors" in written(report, "html")
    rows = pd.read_csv("rows.csv")
    assert list(rows) == ["row", "truth", "predicted", "error", "text"]
    assert list(rows.error) == pytest.approx(list(error))


def test_graded_rows_show_those_that_failed_and_those_that_broke():
    now, before = (with_text(pd.DataFrame({"mark": [int(row % step > 0) for row in range(90)]})) for step in (3, 5))
    report = reportgen.build(now, correct="mark", baseline=before, show="text", rows="rows.csv")
    assert {row.cells[0] for row in report.mistake_sample.rows} == set(now.text[now.mark == 0])
    assert {row.cells[0] for row in report.mistake_sample.broken} == set(now.text[now.mark < before.mark])
    assert written(report, "md").count("| message ") == 5 and "Failed rows" in written(report, "html")
    assert list(pd.read_csv("rows.csv")) == ["row", "correct", "change", "text"]
    grades = reportgen.build(now.assign(mark=now.id / 89), correct="mark").mistake_sample
    assert [row.figure for row in grades.rows] == pytest.approx(list(now.id[:89] / 89))


def test_the_sample_and_the_rows_are_the_same_on_dask(cluster):
    for part in range(3):
        saved(with_text(binary(2000, seed=part)).drop(columns="id"), f"parts/part-{part}.csv")
    alone = reportgen.build("parts", show="text", rows="alone.csv")
    spread = reportgen.build("parts", show="text", rows="spread.csv", scheduler=cluster.scheduler_address)
    assert spread.mistake_sample == alone.mistake_sample
    assert Path("spread.csv").read_bytes() == Path("alone.csv").read_bytes()


def test_a_small_error_of_a_large_number_shows():
    frame = amounts()[["y_true", "y_pred"]] / 1e4 + 1e7
    sample = reportgen.build(frame, task="regression").mistake_sample
    worst = sample.leading[0]
    assert worst.truth != worst.predicted
    assert float(sample.figure_of(worst).replace("−", "-")) == pytest.approx(worst.figure, rel=0.01)


def test_the_section_comes_early_and_a_users_file_of_its_name_replaces_it():
    report = reportgen.build(binary())
    page = written(report, "html")
    assert page.index('id="errors"') < page.index('id="mistakes"') < page.index('id="ranking"')
    Path("own/sections").mkdir(parents=True)
    Path("own/sections/65-mistakes.html").write_text("<p>Ours: {{ report.mistakes | length }}</p>")
    page = written(report, "html", templates="own")
    assert "Ours: 10" in page and "mistakes-view" not in page


# Pictures


def pictured(paths):
    """A file in which exactly these rows are wrong."""
    frame = {"y_true": [0, 1] * 10 + [1] * len(paths), "y_pred": [0, 1] * 10 + [0] * len(paths)}
    return saved(frame | {"photo": ["unused.png"] * 20 + paths}, "data/p.csv")


def test_pictures_are_shrunk_stored_without_their_metadata_and_not_needed_again():
    source = pictured(["big.jpg", "deep.png"])
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "the photographer"  # turned, and by whom
    Image.new("RGB", (800, 400), "red").save("data/big.jpg", exif=exif)
    Image.fromarray(np.array([[1000, 2000, 3000]], np.uint16)).save("deep.png")
    report = reportgen.build(source, image="photo", output="stored.json")
    uris = [report.pictures.thumbnails[row.picture] for row in sorted(report.mistake_sample.rows, key=lambda r: r.row)]
    big, deep = (base64.b64decode(uri.partition(",")[2]) for uri in uris)
    assert Image.open(io.BytesIO(big)).size == (48, 96) and b"photographer" not in big
    assert np.asarray(Image.open(io.BytesIO(deep)))[0, :, 0] == pytest.approx([0, 127, 255], abs=1)
    assert "big.jpg" not in Path("stored.json").read_text()
    Path("data/big.jpg").unlink()
    assert uris[0] in written(Report.load("stored.json"), "html")
    said = cli("verify", "stored.json", source)
    assert "Verified" in said and "the pictures" in said


def test_a_picture_that_is_elsewhere_missing_damaged_or_huge_is_a_note(tmp_path_factory, monkeypatch):
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "private.png"
    Image.new("L", (4, 4)).save(elsewhere)
    outside = [str(elsewhere), os.path.relpath(elsewhere), "link.png"]
    source = pictured([*outside, "gone.png", "", "pipe.png", "cut.png", "huge.png", "good.png"])
    Path("data/link.png").symlink_to(elsewhere)
    os.mkfifo("data/pipe.png")
    Image.effect_noise((30, 30), 50).save("data/good.png")
    Path("data/cut.png").write_bytes(Path("data/good.png").read_bytes()[:200])
    Image.new("1", (40, 40)).save("data/huge.png")
    monkeypatch.setattr(pictures, "MOST_PIXELS", 1000)
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)  # as after a PDF
    report = reportgen.build(source, image="photo", output="stored.json")
    assert report.pictures.unread == {"outside": 3, "missing": 3, "damaged": 1, "too large": 1}
    assert "Left out 8 of 9 pictures" in str(report)
    assert "Verified" in cli("verify", "stored.json", source)


def test_a_stored_picture_must_be_one():
    stored = json.loads(reportgen.build(binary()).model_dump_json())
    Path("r.json").write_text(json.dumps(stored | {"pictures": {"thumbnails": {"a": "file:///picture.png"}}}))
    with pytest.raises(ReportError, match="thumbnails"):
        Report.load("r.json")


# The file of rows


@pytest.mark.parametrize(("name", "read"), [("rows.csv", pd.read_csv), ("rows.parquet", pd.read_parquet)])
def test_every_row_is_written_in_order(name, read):
    frame = with_text(multiclass())
    saved(frame[:150], "parts/part-0.csv"), saved(frame[150:], "parts/part-1.csv")
    reportgen.build("parts", show="text", rows=name)
    rows, scores = read(name), frame.filter(like="p_").rename(columns=lambda column: column[2:])
    assert list(rows) == ["row", "truth", "predicted", "confidence", "correct", "label_doubt", "text"]
    assert list(rows.text) == list(frame.text) and list(rows.row.astype(int)) == list(frame.id)
    assert list(rows.predicted) == list(scores.idxmax(axis=1))
    assert list(rows.correct) == list(rows.predicted == frame.y_true)
    assert list(rows.confidence) == pytest.approx(list(scores.max(axis=1)))
    doubts = [scores.loc[row].drop(label).max() - scores.loc[row, label] for row, label in frame.y_true.items()]
    assert list(rows.label_doubt) == pytest.approx(doubts)


def test_changes_are_marked_on_the_rows_that_a_baseline_shares():
    model, baseline = with_text(binary()), with_text(binary(model=1))
    reportgen.build(model, baseline=baseline[100:][::-1], common_rows=True, rows="rows.csv")
    now, before = ((each.y_score >= 0.5) == each.y_true for each in (model, baseline))
    expected = np.select([model.id < 100, now & ~before, before & ~now], ["", "fixed", "broken"], "")
    assert list(pd.read_csv("rows.csv").change.fillna("")) == list(expected)


@pytest.mark.parametrize(
    ("frame", "options", "columns"),
    [
        (labels(50, 3), {}, "row truth predicted correct"),
        (multilabel(), {}, "row truth predicted confidence correct label_doubt"),
        (binary(), {"threshold": "none"}, "row truth score label_doubt"),
        (labels(50, 3).assign(n=3), {"count": "n"}, "row truth predicted correct"),
        (labels(50, 3).assign(p=0.7), {"top_score": "p"}, "row truth predicted confidence correct"),
    ],
)
def test_a_column_that_does_not_apply_is_left_out(frame, options, columns):
    reportgen.build(frame, rows="rows.csv", **options)
    assert list(pd.read_csv("rows.csv")) == columns.split() and len(pd.read_csv("rows.csv")) == len(frame)


def test_the_csv_holds_no_formula_and_no_address_that_nobody_asked_for():
    texts = ["=1+1", " @x", "-3", "é\x1b"]
    frame = {"id": ["a@example.org", "b", "c", "d"], "y_true": ["=a", "b"] * 2, "y_pred": ["b"] * 4, "+row": texts}
    reportgen.build(saved(frame, "p.csv"), show="+row", rows="rows.csv")
    rows = pd.read_csv("rows.csv")
    assert list(rows["'+row"]) == ["'=1+1", "' @x", "-3", "é\\x1b"]
    assert (rows.truth[0], list(rows.row)) == ("'=a", ["line 2", "b", "c", "d"])


@pytest.mark.parametrize(
    ("source", "options", "said"),
    [
        ("data/p.csv", {"rows": "data/p.csv"}, "it is an input"),
        ("data", {"rows": "data/rows.parquet"}, "part of the input"),
        ("data", {"rows": "rows.txt"}, "writes .csv or .parquet"),
        ("data", {"rows": "rows.csv", "output": "rows.csv"}, "both name"),
        ("data", {"rows": "rows.csv", "gate": "recall[dog] > 0"}, "dog"),
    ],
)
def test_nothing_is_written_by_a_run_that_is_refused(source, options, said):
    saved(binary(), "data/p.csv"), Path("rows.csv").write_text("earlier")
    with pytest.raises(ReportError, match=said):
        reportgen.build(source, **options)
    assert Path("rows.csv").read_text() == "earlier"
    assert sorted(map(str, Path().rglob("*.*"))) == [
        "data/p.csv",
        "rows.csv",
    ]


@pytest.mark.parametrize("ink", [0, 255])
def test_strokes_on_nothing_can_be_seen(ink):
    Image.fromarray(np.array([[[ink, 255], [ink, 0]]], np.uint8)).save("drawn.png")
    address = pictures.pictures_of({"a": "drawn.png"}, None).thumbnails["a"]
    seen = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("L")
    assert seen.getextrema() == (0, 255)
