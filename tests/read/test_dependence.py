import numpy as np
import pytest
from helpers import binary, multiclass, multilabel, read, saved

from reportgen import ReportError, limits
from reportgen.read.pairs import pair_up

PATIENTS = np.random.default_rng(0).permutation(np.arange(400) // 10) * 7


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("forms", [["{}"], ["P{}"], ["{}", "{}.0", " {} "], ["é {}", "e\u0301 {}"]])
def test_clusters_are_numbered_without_gaps_however_they_are_written(forms):
    cells = [forms[row % len(forms)].format(patient) for row, patient in enumerate(PATIENTS)]
    model, reading = read(saved(binary().assign(who=cells), "p.csv"), cluster="who")
    assert set(model.clusters) == set(range(40)) and same_partition(model.clusters, PATIENTS)
    assert reading.columns["cluster"] == "'who'"


def test_clusters_follow_the_rows_that_are_left_across_parts():
    frame = binary().assign(who=PATIENTS, run=["a", "b"] * 200).astype({"y_true": object})
    frame.loc[:5, ["y_true", "who"]] = None
    saved(frame[:150], "p/part-0.csv")
    saved(frame[150:], "p/part-1.csv")
    model, _ = read("p", cluster="who", where="run=a")
    assert same_partition(model.clusters, PATIENTS[6::2]) and model.clusters.max() + 1 == len(set(PATIENTS[6::2]))


def test_clusters_may_stand_in_the_truth_file():
    frame = binary().assign(id=range(400), who=PATIENTS)
    truth = saved(frame[["id", "y_true", "who"]][::-1], "t.csv")
    model, _ = read(frame[["id", "y_score"]], truth_file=truth, cluster="who")
    assert same_partition(model.clusters, PATIENTS)


def test_a_shuffled_baseline_gets_the_models_clusters():
    frame = binary().assign(id=range(400), who=PATIENTS)
    model, baseline = (read(rows, cluster="who")[0] for rows in (frame, frame.sample(frac=1, random_state=0)))
    pair = pair_up(model, baseline, ("new", "old"))
    assert (pair.baseline.clusters == model.clusters).all() and (pair.baseline.rows.scores == model.rows.scores).all()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*PATIENTS[:-1], ""], "line 401, column 'who': the cluster is missing"),
        (["NA", *(f"P{patient}" for patient in PATIENTS[1:])], "line 2, column 'who': the cluster is missing"),
        (np.arange(400) % 9, "9 clusters.*--slice who"),
        (np.maximum(np.arange(400), 100), "'100' of 'who' holds 25.2% .*--slice who"),
    ],
)
def test_clusters_that_cannot_be_used_are_refused(cells, message):
    with pytest.raises(ReportError, match=message):
        read(saved(binary().assign(who=cells), "p.csv"), cluster="who")


def test_the_row_limit_names_the_option(monkeypatch):
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 399)
    with pytest.raises(ReportError, match=r"too large for --cluster.*399 rows"):
        read(binary().assign(who=PATIENTS), cluster="who")


def test_ids_may_repeat_within_a_cluster_but_not_across_them():
    frame = binary().assign(id=PATIENTS, who=PATIENTS)
    assert read(frame, cluster="who")[1].repeated_ids == 0
    frame.loc[0, "id"] = PATIENTS[PATIENTS[0] != PATIENTS][0]
    assert read(frame, cluster="who")[1].repeated_ids == 1


@pytest.mark.parametrize("options", [{}, {"id": "patient_id"}])
def test_subjects_that_repeat_are_counted_and_are_no_repeated_ids(options):
    reading = read(binary().assign(patient_id=PATIENTS), **options)[1]
    assert (reading.repeated_subjects.column, reading.repeated_subjects.subjects) == ("patient_id", 40)
    assert reading.repeated_ids == 0
    assert read(binary().assign(patient_id=PATIENTS), cluster="patient_id")[1].repeated_subjects is None


def test_subjects_are_judged_on_all_rows_also_past_the_row_limit(monkeypatch):
    frame = binary(12_000).assign(customer_id=[f"C{row % 6000}" for row in range(12_000)])
    assert read(frame)[1].repeated_subjects.subjects == 6000
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 10_000)
    monkeypatch.setattr("reportgen.read.dataset.check_size", lambda *_: None)
    assert read(frame)[1].repeated_subjects.subjects == 6000


def test_stray_duplicates_and_blanks_are_no_repeated_subjects():
    names = [f"P{max(row, 2)}" for row in range(400)]
    reading = read(binary().assign(patient_id=names), id="patient_id")[1]
    assert reading.repeated_subjects is None and reading.repeated_ids == 2
    assert read(binary().assign(patient_id=names[:200] + ["", "NA"] * 100))[1].repeated_subjects is None


@pytest.mark.parametrize(
    ("frame", "options", "assumed"),
    [
        (binary(), {}, True),
        (multilabel(), {}, True),
        (multiclass(classes=("ant", "bee")), {}, True),
        (binary(), {"threshold": 0.5}, False),
        (binary().assign(y_pred=lambda rows: (rows.y_score >= 0.5) * 1), {}, False),
        (multiclass(), {}, False),
    ],
)
def test_a_cut_that_nobody_chose_is_said_to_be_assumed(frame, options, assumed):
    reading = read(frame, **options)[1]
    assert reading.threshold_assumed == assumed == ("assumed" in reading.decisions[-1])
