"""Where a guess would give a believable wrong number, reading asks; and an ordinary file that looks alike is read."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
from helpers import amounts, binary, codes, multiclass, saved

import reportgen
from reportgen import ReportError

RANDOM = np.random.default_rng(5)
BASE = binary(300)
TRUTH, SCORE = BASE.y_true, BASE.y_score
CALLED = (SCORE > 0.5).astype(int)
WORDS = np.array(["ham", "spam"])


def refusal(data, **options):
    with pytest.raises(ReportError) as raised:
        reportgen.build(saved(data, "p.csv"), **options)
    return str(raised.value)


def stacked(name, values, rows=300, **columns):
    return pd.concat([binary(rows, model=k).assign(**{name: value}, **columns) for k, value in enumerate(values)])


def test_a_copy_of_the_truth_is_neither_chosen_nor_suggested():
    frame = {"doc.answer": WORDS[TRUTH], "target": WORDS[TRUTH], "doc.label": WORDS[TRUTH], "said": WORDS[CALLED]}
    message = refusal(frame)
    assert "--predicted said" in message and "--predicted doc" not in message
    assert reportgen.build({"target": TRUTH, "output": CALLED, "answer": TRUTH}).value("accuracy") < 1
    assert reportgen.build({"target": TRUTH, "my_prediction": TRUTH}).value("accuracy") == 1


def test_a_copy_in_other_letters_or_with_a_gap_is_still_a_copy():
    with_a_gap = pd.Series(WORDS[TRUTH]).where(TRUTH.index != 7)
    for copy in (np.char.upper(WORDS[TRUTH]), with_a_gap):
        assert "--predicted answer" not in refusal({"target": WORDS[TRUTH], "answer": copy})
        assert "--abstain" not in refusal({"target": WORDS[TRUTH], "answer": copy})


def test_of_two_names_for_the_truth_neither_is_taken_for_the_prediction():
    assert "--predicted" in refusal({"expected": WORDS[TRUTH], "actual": WORDS[CALLED]})


def test_a_column_is_suggested_only_on_evidence():
    noise = np.arange(300) // 7 % 2
    message = refusal({"y_true": TRUTH, "epoch": noise, "arm": noise[::-1]})
    assert message.endswith("--predicted COL") and "'epoch'" in message and "--predicted epoch" not in message
    message = refusal({"event_id": np.arange(300) // 30, "site": np.arange(300) % 3, "y_score": SCORE})
    assert message.endswith("--truth COL") and "--truth event_id" not in message


@pytest.mark.parametrize("options", [{}, {"class_name": ["0=no", "1=yes"]}])
def test_the_prediction_in_words_is_not_made_the_truth(options):
    message = refusal({"pred": CALLED, "label": np.array(["no", "yes"])[CALLED]}, **options)
    assert "--truth COL" in message and "--class-name" not in message and "--truth label" not in message


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("epoch", stacked("epoch", [1, 2, 3])),
        ("lr", stacked("lr", [0.1, 0.01]).sort_index(kind="stable")),
        ("arm", stacked("arm", "ab", id=range(300)).sample(frac=1, random_state=0)),
        ("filter", stacked("filter", ["strict", "loose"], doc_id=range(300)).sample(frac=1, random_state=0)),
        ("arm", stacked("arm", "ab", user_id=range(300))),
        ("arm", stacked("arm", "ab", rows=30_000)),
        ("arm", stacked("arm", "ab", picture=[f"{row}.png" for row in range(300)]).sample(frac=1, random_state=0)),
    ],
)
def test_models_stacked_under_any_name_stop_the_report(name, frame):
    assert f"--where {name}=" in refusal(frame)
    one = f"{name}={frame[name].iloc[0]}"
    assert reportgen.build("p.csv", where=one).rows == len(frame) / frame[name].nunique()
    assert reportgen.build("p.csv", pool=True).rows == len(frame)


def test_a_second_stack_is_found_within_the_first():
    frame = pd.concat([stacked("epoch", [1, 2]).assign(arm=arm) for arm in "ab"])
    assert "--where epoch=1" in refusal(frame, where="arm=a")
    assert "stacks several models" in refusal(frame)


@pytest.mark.parametrize(
    "frame",
    [
        stacked("visit", [1, 2], patient_id=range(300)),
        stacked("scan", [1, 2], patient_id=range(300)),
        stacked("fold", [1, 2]),
        BASE.sort_values("y_true").assign(part=np.arange(300) % 3),
        BASE.assign(y_true=np.arange(300) % 2, part=np.arange(300) // 100),
        BASE.assign(count=RANDOM.integers(0, 9, 300)),
        pd.DataFrame({"y_true": TRUTH, "y_pred": CALLED, "count": RANDOM.integers(0, 9, 300)}),
        pd.DataFrame({"label_0": 1 - TRUTH, "label_1": TRUTH, "pred": CALLED}),
        BASE.assign(y_score=SCORE * 2 - 1),
    ],
)
def test_an_ordinary_file_that_looks_alike_is_read(frame):
    assert reportgen.build(frame).rows == len(frame)


def test_tags_for_each_token_are_no_label_sets():
    tags = [RANDOM.choice(["O", "B-PER", "I-PER"], 4 + row % 5).tolist() for row in range(30)]
    with pytest.raises(ReportError, match="each token"):
        reportgen.build({"labels": tags, "predictions": tags})
    sets = [sorted(set(row)) for row in tags]
    assert reportgen.build({"labels": sets, "predictions": sets}).task == "multilabel"


def test_several_opinions_of_one_label_are_a_question():
    frame = {"label_a": TRUTH, "label_b": TRUTH.where(TRUTH.index % 9 > 0, 1), "pred": CALLED}
    assert "--truth label_a or --truth label_b" in refusal(frame)
    assert reportgen.build("p.csv", truth="label_a").task == "binary"
    assert "--truth" in refusal({**frame, "pred": SCORE})


@pytest.mark.parametrize("by", [["y_true", "y_pred"], ["site", "y_pred", "y_true"], ["y_score", "y_true"]])
def test_a_table_of_counts_is_a_question(by):
    rows = BASE.assign(y_pred=CALLED, site=np.arange(300) % 3, y_score=SCORE.round(1))
    assert "--count freq" in refusal(rows.groupby(by).size().reset_index(name="freq"))
    assert reportgen.build("p.csv", count="freq").rows == 300
    assert reportgen.build("p.csv", count="none").rows < 300


def test_counts_under_any_name_shares_and_a_matrix_are_questions():
    cells = BASE.assign(y_pred=CALLED)[["y_true", "y_pred"]]
    assert "--count Anzahl" in refusal(cells.value_counts().reset_index(name="Anzahl"))
    assert "--count 0" in refusal(cells.value_counts().reset_index(name="0"))
    assert "table of shares" in refusal(cells.value_counts(normalize=True).reset_index())
    assert "confusion matrix" in refusal(pd.crosstab(TRUTH, CALLED).reset_index())


def test_a_code_among_percentages_is_a_question():
    assert "also -999" in refusal(BASE.assign(y_score=(100 * SCORE).where(SCORE.index != 250, -999)))
    points = BASE.assign(y_score=(1000 * SCORE).round().where(SCORE.index != 250, 999))
    assert reportgen.build(points).rows == 300


@pytest.mark.parametrize("code", [-999, -1, 9999])
def test_a_code_among_probabilities_is_a_question(code):
    assert f"also {code}" in refusal(BASE.assign(y_score=SCORE.where(SCORE.index != 250, code))).replace(",", "")
    assert not reportgen.build("p.csv", logits=False).reading.probabilities


def test_columns_behind_the_predicted_label_are_named():
    frame = multiclass().rename(columns={"p_ant": "u", "p_bee": "v", "p_cat": "w"})
    frame["y_pred"] = np.array(["ant", "bee", "cat"])[frame[["u", "v", "w"]].to_numpy().argmax(axis=1)]
    frame[["u", "v", "w"]] = np.log(frame[["u", "v", "w"]])
    assert "'u', 'v' and 'w'" in reportgen.build(frame).reading.unused[0]
    (said,) = reportgen.build(
        {"noise": RANDOM.random(300), "orca": SCORE, "pred": CALLED, "y_true": TRUTH}
    ).reading.unused
    assert "--score orca" in said


DAYS = pd.Series(pd.date_range("2024-01-01", "2024-12-31", periods=300).normalize())
MONTHS = [f"2024-{month:02}" for month in range(1, 13)]


@pytest.mark.parametrize("stray", ["2014-03-01", "2023-03-01", "2042-03-01"])
def test_a_stray_date_is_named_and_stretches_nothing(stray):
    report = reportgen.build(BASE.assign(day=DAYS.astype(str).where(DAYS.index != 70, stray)), time="day")
    assert [period.label for period in report.periods] == MONTHS
    assert report.over_time.undated == 1 and stray in " ".join(report.reading.notes)


@pytest.mark.parametrize("stray", ["1970-01-01", "2014-01-15", "2042-03-01"])
def test_many_far_dates_are_a_question(stray):
    assert stray in refusal(BASE.assign(day=DAYS.astype(str).where(DAYS.index >= 25, stray)), time="day")
    assert sum(period.rows for period in reportgen.build("p.csv", time="day", every="year").periods) == 300


@pytest.mark.parametrize("form", ["%Y%m%d%H", "%Y%m%d%H%M%S"])
def test_digits_of_a_date_and_a_time_are_no_unix_time(form):
    report = reportgen.build(saved(BASE.assign(day=DAYS.dt.strftime(form)), "p.csv"), time="day")
    assert [period.label for period in report.periods] == MONTHS


@pytest.mark.parametrize("form", ["%y/%m/%d", "%d/%m/%y", "%y-%m-%d", "%y%m%d", "%d.%m.%y"])
def test_two_digit_years_are_read_where_the_dates_settle_them(form):
    report = reportgen.build(saved(BASE.assign(day=DAYS.dt.strftime(form)), "p.csv"), time="day")
    assert [period.label for period in report.periods] == MONTHS


def test_two_digit_years_that_could_be_days_are_a_question():
    assert "--date-format %y/%m/%d" in refusal(BASE.assign(day=["24/11/02", "24/12/02"] * 150), time="day")


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_pandas_periods_keep_their_names(save):
    path = "p." + save.__name__[3:]
    save(BASE.assign(day=DAYS.dt.to_period("M")), path)
    assert [period.label for period in reportgen.build(path, time="day").periods] == MONTHS


def test_damaged_columnar_files_are_refused():
    table = pa.table({"y_true": WORDS[TRUTH], "y_pred": WORDS[CALLED], "y_score": SCORE})
    pyarrow.parquet.write_table(table, "p.parquet", compression="none", write_page_checksum=True)
    pyarrow.feather.write_feather(table, "p.feather", compression="uncompressed")
    offsets = np.frombuffer(table["y_true"].chunk(0).buffers()[1], np.int32)
    for path, part in (("p.parquet", SCORE[9:10].to_numpy()), ("p.feather", offsets[50:70])):
        data = bytearray(Path(path).read_bytes())
        data[data.index(part.tobytes()) + 3] ^= 64
        Path(path).write_bytes(data)
        with pytest.raises(ReportError, match="Cannot read"):
            reportgen.build(path)


@pytest.mark.parametrize(
    "option",
    [
        {"logits": True},
        {"lower_is_positive": True},
        {"top_k": 3},
        {"partial_fpr": 0.2},
        {"slice_bins": 3},
        {"date_format": "%Y"},
        {"sheet": "a"},
    ],
    ids=str,
)
def test_an_option_that_cannot_apply_is_noted(option):
    (said,) = reportgen.build(saved({"y_true": TRUTH, "y_pred": CALLED}, "p.csv"), **option).reading.unused
    assert said.startswith(f"--{next(iter(option)).replace('_', '-')} has no effect")


@pytest.mark.parametrize(
    "form",
    [
        *("pat{}@example.org", "pat{}%40example.org", "Dear team, my order {} is late"),
        *("https://example.org/{}.png?sig=x", "/home/pat/{}.png", r"C:\Users\pat\{}.png"),
    ],
)
def test_detected_ids_that_may_be_personal_give_way_to_lines(form):
    ids = [form.format(row) for row in range(300)]
    new, old = (saved(binary(300, model=k).assign(id=ids), f"{k}.csv") for k in (0, 1))
    report = reportgen.build(new, baseline=old)
    changes = report.comparison.changes
    names = [*changes.fixed_examples, *changes.broken_examples, *(mistake.row for mistake in report.mistakes)]
    assert names and all(name.startswith("line ") for name in names)
    assert reportgen.build(new, id="id").mistakes[0].row in ids


@pytest.mark.parametrize("show", [[], ["id"]])
def test_a_comment_holds_ids_only_if_they_are_shown(show):
    new, old = (binary(300, model=k).assign(id=[f"case{row}" for row in range(300)]) for k in (0, 1))
    report = reportgen.build(new, baseline=old, id="id", show=show)
    report.save("c.md")
    assert any(name in Path("c.md").read_text() for name in new.id) == bool(show)


def test_a_risk_factor_of_0_and_1_is_scanned():
    frame = binary(3000)
    frame["smoker"] = (RANDOM.random(3000) < 0.2 + 0.3 * frame.y_true).astype(int)
    report = reportgen.build(saved(frame.assign(copy=frame.y_true), "p.csv"), scan="all")
    (note,) = (note for note in report.reading.notes if "left out" in note)
    assert "'copy'" in note and "smoker" not in note


def test_copies_are_told_from_ties():
    def fires(frame, **options):
        return "repeated-rows" in codes(reportgen.build(frame, **options))

    rows, large = binary(600), binary(40_000)
    assert fires(pd.concat([rows, rows[rows.y_true == 1]])) and fires(pd.concat([multiclass()] * 2))
    assert reportgen.build(pd.concat([large] * 3)).copied_share == pytest.approx(2 / 3, abs=0.01)
    assert not fires(pd.concat([rows.assign(g=range(600))] * 2), cluster="g")
    assert not any(fires(binary(size, decimals=decimals)) for size in (200, 30_000) for decimals in (1, 2, 3, 4))
    whole = amounts().assign(y_true=lambda frame: (200 + 30 * (frame.y_true - frame.y_true.mean())).round())
    whole["y_pred"] = whole.y_true + RANDOM.normal(0, 15, len(whole))
    assert fires(pd.concat([whole] * 2)) and not fires(whole)
    assert not fires(rows.assign(n=3), count="n")
    assert not fires({"y_true": TRUTH, "y_pred": CALLED})


def test_shared_ids_are_told_from_row_numbers():
    every = binary(900).assign(id=[f"c{row}" for row in range(900)])
    assert reportgen.build(every[:300], reference=every[200:]).rows_in_reference == 100
    numbered = [binary(300, seed=seed).assign(id=range(300)) for seed in (1, 2)]
    assert "shared-rows" not in codes(reportgen.build(numbered[0], reference=numbered[1]))


def test_shared_rows_without_ids_are_told_from_ties():
    every = binary(900)
    assert reportgen.build(every[:300], reference=every[200:]).rows_in_reference == 100
    for decimals in (2, 3, 4, 5):
        small, large = binary(300, decimals=decimals), binary(20_000, seed=1, decimals=decimals)
        assert not reportgen.build(small, reference=large).rows_in_reference
        assert not reportgen.build(large[:10_000], reference=large[10_000:]).rows_in_reference
