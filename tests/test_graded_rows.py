"""--correct, and the logs of tools that grade a language model's answers. All logs here are synthetic."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, codes, saved
from scipy.stats import binomtest

import reportgen
from reportgen import ReportError, build


def marks(share=0.75, rows=300, seed=1):
    ok = np.random.default_rng(seed).random(rows) < share
    return pd.DataFrame({"id": range(rows), "topic": np.array(["a", "b"])[np.arange(rows) % 2], "ok": ok})


def written(name, value):
    Path(name).write_text("\n".join(map(json.dumps, value)) if name.endswith("l") else json.dumps(value, indent=2))
    return name


def finding(report, code):
    return next(found for found in report.findings if found.code == code)


def test_marks_get_wilsons_interval_and_mcnemars_test():
    new, old = marks(), marks(0.6, seed=2)
    report = build(new, correct="ok", baseline=old[::-1], slice="topic", gate="accuracy.low > 0.6")
    result, limits = report.metrics["accuracy"], binomtest(new.ok.sum(), 300).proportion_ci(method="wilson")
    assert (result.value, result.low, result.high) == pytest.approx((new.ok.mean(), *limits))
    fixed, broken = (new.ok & ~old.ok).sum(), (old.ok & ~new.ok).sum()
    comparison = report.comparison
    assert (comparison.changes.fixed, comparison.changes.broken) == (fixed, broken)
    assert comparison.differences["accuracy"].p_value == pytest.approx(binomtest(fixed, fixed + broken).pvalue)
    assert (report.task, report.headline, comparison.verdict, report.passed) == ("graded", ["accuracy"], "better", True)
    assert [group.metrics["accuracy"].value for group in report.slices] == list(new.groupby("topic").ok.mean())


@pytest.mark.parametrize("words", [("1", "0"), ("True", "FALSE"), ("pass", "Fail"), (" yes", "no"), ("C", "I")])
def test_marks_as_people_write_them(words):
    frame = marks()
    path = saved(frame.assign(ok=np.where(frame.ok, *words)), "p.csv")
    assert build(path, correct="ok").value("accuracy") == frame.ok.mean()


def test_grades_between_have_a_mean_which_also_meets_plain_marks():
    frame = marks().assign(grade=lambda f: f.ok * np.linspace(0.2, 1, 300), w=lambda f: 1 + f.id % 3)
    report = build(frame, correct="grade", weight="w")
    assert report.metrics.keys() == {"mean_grade"}
    assert report.value("mean_grade") == pytest.approx(np.average(frame.grade, weights=frame.w))
    comparison = build(frame, correct="ok", baseline_predicted="grade").comparison
    assert (comparison.tested, comparison.verdict) == (["mean_grade"], "better")
    board = reportgen.compare({"plain": frame, "graded": frame.assign(ok=frame.grade)}, correct="ok")
    assert (board.rank_by, board.models[1].standing) == ("mean_grade", "behind")


def test_marks_and_repeated_questions_are_pointed_out():
    with pytest.raises(ReportError, match="--correct ok"):
        build(marks().drop(columns="topic"))
    twice = pd.concat([marks(), marks(seed=2)]).rename(columns={"id": "question_id"})
    assert "--cluster question_id" in finding(build(twice, correct="ok"), "dependent-rows").advice


def test_marks_alone_earn_no_all_clear():
    assert build(marks(0.25), correct="ok").verdict.level == "caution"
    assert build(marks(), correct="ok", gate="accuracy > 0.5").verdict.level == "sound"


def test_a_fall_shows_in_periods_groups_and_against_a_reference():
    early, late = marks().assign(day="2024-01-01", site="x"), marks(0.4).assign(day="2024-02-01", site="y")
    both = pd.concat([early, late.assign(id=late.id + 300)])
    assert {"performance-drift", "slice-gap"} <= codes(build(both, correct="ok", time="day", slice="site"))
    assert "performance-drift" in codes(build(both, correct="ok", reference_where="site=x"))
    runs = pd.concat([marks(seed=seed).assign(seed=seed) for seed in range(3)])
    assert build(runs, correct="ok", repeat="seed").value("accuracy") == pytest.approx(runs.ok.mean())


@pytest.mark.parametrize(
    "option", [{"truth": "topic"}, {"threshold": 0.5}, {"ordered": True}, {"score": "id"}, {"protected": "topic"}]
)
def test_what_has_no_meaning_for_marks_is_refused(option):
    with pytest.raises(ReportError, match=f"--{next(iter(option))}"):
        build(marks(), correct="ok", **option)


@pytest.mark.parametrize(("mark", "words"), [("7", "from 0 to 1"), ("", "the mark is missing"), ("maybe", "'maybe'")])
def test_a_cell_that_is_no_mark_is_named(mark, words):
    with pytest.raises(ReportError, match=f"line 3.*{words}"):
        build(saved({"id": [1, 2], "ok": ["1", mark]}, "p.csv"), correct="ok")


def harness(filters=("none",), **more):
    return [
        {"doc_id": n, "doc": {"topic": "ab"[n % 2]}, "target": n % 2, "resps": [["0"]], "filtered_resps": ["0"]}
        | {"filter": name, "perplexity": -1.5, "acc": float(n % (2 + place) > 0), **more}
        for place, name in enumerate(filters)
        for n in range(60)
    ]


def test_the_harness_is_read_by_its_own_mark():
    report = build(written("s.jsonl", harness()), slice="doc.topic")
    assert (report.value("accuracy"), report.reading.layout) == (0.5, "lm-evaluation-harness")
    with pytest.raises(ReportError, match="--correct acc"):
        build(written("s.jsonl", harness(acc_norm=1.0)))
    assert build("s.jsonl", correct="acc_norm").value("accuracy") == 1
    with pytest.raises(ReportError, match="--where filter="):
        build(written("s.jsonl", harness(["strict", "loose"])))
    assert build("s.jsonl", where="filter=loose").value("accuracy") == pytest.approx(2 / 3)


def inspect_log(grades, status="success", planned=None, **config):
    """`grades` has a string for each question, with a letter for each epoch: E is an error."""
    samples = [
        {"id": f"q{n}", "epoch": epoch, "input": [{"role": "user", "content": "?"}], "metadata": {"odd": n % 2}}
        | ({"error": {"message": "x"}, "scores": {}} if grade == "E" else {"scores": {"match": {"value": grade}}})
        for n, letters in enumerate(grades)
        for epoch, grade in enumerate(letters, 1)
    ]
    dataset = {"sample_ids": [f"q{n}" for n in range(planned or len(grades))]}
    return {"status": status, "eval": {"dataset": dataset, "config": config}, "plan": {}, "samples": samples}


def test_inspects_epochs_are_clusters_and_its_figure_is_ours():
    log = written("a.json", inspect_log(["CC", "II", "CC", "CI"] * 10))
    report = build(log, slice="metadata.odd")
    assert (report.value("accuracy"), report.rows, report.clusters) == (5 / 8, 80, 40)
    assert report.independent_rows < 60 and "repeated-ids" not in codes(report)

    # Each question's epochs are averaged first, and one without any mark is left out.
    lossy = written("b.json", inspect_log(["CE", "II", "EE", "CP"] * 10))
    report = build(lossy)
    assert report.value("mean_grade") == pytest.approx((1 + 0 + 0.75) / 3)
    assert "30 are left out" in finding(report, "errored-samples").message
    assert report.reading.errored.ids[:2] == ["q0/epoch-2", "q2"]
    for model, baseline in ((lossy, log), (log, lossy)):
        assert build(model, baseline=baseline, common_rows=True).comparison.common_rows.rows == 50


def test_epochs_that_are_picked_or_kept_as_the_reference_count_on_their_own():
    log = written("a.json", inspect_log(["CE", "II"] * 20))
    for picked in ("epoch=1", "Epoch = 1"):
        report = build(log, where=picked)
        assert (report.value("accuracy"), report.clusters) == (0.5, None)
    assert "errored-samples" not in codes(build(log, reference_where="metadata.odd=0"))


def test_a_misspelt_column_is_answered_with_the_files_own():
    with pytest.raises(ReportError, match=r"'topic' and 'ok'\.$"):
        build(marks(), correct="ok", slice="zzz")


def test_inspects_other_reducers_scorers_and_unfinished_logs():
    log = inspect_log(["CI", "II"] * 5, epochs_reducer=["max"])
    best = [{"sample_id": f"q{n}", "value": "CI"[n % 2]} for n in range(10)]
    report = build(written("a.json", log | {"reductions": [{"scorer": "match", "reducer": "max", "samples": best}]}))
    assert (report.value("accuracy"), report.rows) == (0.5, 10)

    log = inspect_log("CCI", "cancelled", planned=10)
    assert "7 of 10 samples" in finding(build(written("a.json", log)), "errored-samples").title
    for sample in log["samples"]:
        sample["scores"]["judge"] = {"value": {"style": 0.5}}
    with pytest.raises(ReportError, match="several marks"):
        build(written("a.json", log))
    assert build("a.json", correct="judge.style").value("mean_grade") == 0.5


def promptfoo(providers=("small",), repeat=1):
    """Each test errs, fails or passes in turn, but all pass with the second provider."""
    results = []
    for index in range(30 * repeat):
        for place, provider in enumerate(providers):
            reason = 0 if place else (2, 1, 0)[index // repeat % 3]
            results.append(
                {"testIdx": index, "promptIdx": place, "provider": {"id": provider, "label": ""}}
                | {"prompt": {"label": "Answer {{n}}"}, "vars": {"n": index // repeat}, "failureReason": reason}
                | {"success": not reason, "score": 0.4 if reason else 1, "error": "no" if reason else None}
            )
    return results


def test_promptfoo_counts_its_errors_as_not_passed():
    for path in (
        written("r.json", {"results": {"version": 3, "results": promptfoo()}}),
        written("r.jsonl", promptfoo()),
    ):
        report = build(path)
        assert (report.value("accuracy"), report.rows) == (1 / 3, 30)
        assert "10 are counted with the tool's mark" in finding(report, "errored-samples").message
        assert report.reading.errored.ids[:2] == ["0", "3"]
    assert build("r.json", correct="score").value("mean_grade") == pytest.approx(0.6)
    assert build(written("r.jsonl", promptfoo(repeat=3))).clusters == 30


def test_several_providers_are_a_question_or_a_batch():
    written("r.json", {"results": {"results": promptfoo(["small", "large"])}})
    with pytest.raises(ReportError, match="--model-column model"):
        build("r.json")
    assert "errored-samples" not in codes(build("r.json", where="provider=large"))
    cli("batch", "r.json", "--model-column", "model", "-o", "out")
    models = json.loads(Path("out/index.json").read_text())["models"]
    assert [(each["label"], each["standing"]) for each in models] == [("large", "leader"), ("small", "behind")]


def test_a_log_is_inspected_verified_and_kept_in_a_history():
    for name, grades in (("v1", ["CI", "II"]), ("v2", ["CC", "CI"])):
        build(written(f"{name}.json", inspect_log(grades * 20)), output=f"{name}.report.json")
    assert "scores.match" in cli("inspect", "v1.json")
    assert "Verified" in cli("verify", "v1.report.json", "v1.json")
    assert "better" in cli("history", "v1.report.json", "v2.report.json", "-o", "h.html").lower()


def test_a_wide_file_of_marks_is_a_batch():
    saved(marks().assign(old=marks(0.5).ok), "wide.csv")
    assert "old" in cli("batch", "wide.csv", "--correct", "ok", "--each", "ok", "--each", "old", "-o", "out")


def test_marks_are_counted_on_dask(cluster):
    frames = [marks(seed=seed).drop(columns="id") for seed in (1, 2)]
    for number, frame in enumerate(frames):
        saved(frame, f"parts/{number}.csv")
    report = build("parts", correct="ok", scheduler=cluster.scheduler_address)
    assert report.value("accuracy") == pytest.approx(pd.concat(frames).ok.mean())


def test_a_baseline_speaks_only_for_a_model_that_beats_it():
    marks = pd.DataFrame({"none": np.zeros(400), "old": np.zeros(400), "most": np.arange(400) % 10 > 0})
    as_bad = build(marks, correct="none", baseline_predicted="old", fail_on="critical")
    assert as_bad.verdict.level == "caution" and as_bad.verdict.summary.endswith("give a gate.")
    assert build(marks, correct="most", baseline_predicted="old").verdict.level == "sound"


def test_a_logs_ids_are_kept_as_private_as_any_others():
    log = inspect_log("CIE" * 20)
    for sample in log["samples"][3:]:
        sample["id"] += "@example.org"
    build(written("a.json", log), output=["r.html", "r.md", "r.json"])
    page, comment, stored = (Path(name).read_text() for name in ("r.html", "r.md", "r.json"))
    assert "example.org" not in page + comment + stored
    assert "&#39;q2&#39;, &#39;row 6&#39;" in page and "q2" not in comment
    assert "example.org" in build("a.json", id="id").model_dump_json()


def test_logs_of_other_questions_are_not_paired_by_position():
    def asking(topic):
        return [row | {"doc_hash": f"{topic} {row['doc_id']}"} for row in harness()]

    paths = [written(f"{name}.jsonl", asking(name[0])) for name in ("a1", "a2", "b")]
    assert build(paths[0], baseline=paths[1]).comparison.identical
    with pytest.raises(ReportError, match="other questions under 60 ids"):
        build(paths[0], baseline=paths[2])
    assert build(paths[0], baseline=paths[2], id="doc_id").comparison.paired
    board = reportgen.compare({path: path for path in paths})
    assert [entry.label for entry in board.models if entry.unranked] == ["b.jsonl"]

    results = promptfoo()
    moved = [result | {"testIdx": (result["testIdx"] + 1) % 30} for result in results]
    with pytest.raises(ReportError, match="other questions"):
        build(written("new.jsonl", moved), baseline=written("old.jsonl", results))
    assert build("new.jsonl", baseline="old.jsonl", id="vars.n").comparison.identical


def test_an_error_rate_is_no_mark():
    assert build(written("s.jsonl", harness(wer=0.2))).value("accuracy") == 0.5
    with pytest.raises(ReportError, match="no mark"):
        build(written("s.jsonl", harness(wer=0.2, acc=None)))
