"""--repeat and --common-rows: several models' rows brought into one order."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import binary, codes, read, saved

import reportgen
from reportgen import ReportError
from reportgen.read.dataset import open_dataset
from reportgen.read.pairs import pair_up
from reportgen.read.sources import open_input
from reportgen.read.table.ids import places_in
from reportgen.settings import Options, resolve

ROWS = 60


def run(seed, rows=ROWS):
    frame = binary(ROWS, model=seed).assign(visit_id=[f"v{row}" for row in range(ROWS)], seed=seed)
    return frame.assign(ward=np.arange(ROWS) % 12, w=1 + np.arange(ROWS) % 3, site=["a", "b"] * (ROWS // 2))[:rows]


def stacked(seeds=(2, 10, 1)):
    return pd.concat(map(run, seeds), ignore_index=True)


def runs_of(data, purpose="model", **given):
    options = resolve(Options, given)
    with ExitStack() as cleanup:
        source = open_input(data, options, cleanup).source
        truth = open_input(options.truth_file, options, cleanup).source if options.truth_file else None
        dataset = open_dataset(source, truth, options, purpose=purpose)
        return dataset.runs(), dataset.reading


def test_shuffled_runs_come_out_in_one_order():
    runs, reading = runs_of(
        stacked().sample(frac=1, random_state=0), repeat="seed", cluster="ward", weight="w", slice="site"
    )
    assert list(runs) == ["1", "2", "10"]
    ids = runs["1"].names.ids.to_pylist()
    for label, model in runs.items():
        expected = run(int(label)).set_index("visit_id").loc[ids]
        assert np.array_equal(model.rows.scores[0], expected.y_score)
        assert np.array_equal(model.rows.weights, expected.w)
        assert np.array_equal(model.rows.groups, [expected.site == "b"])
        assert np.array_equal(model.clusters, pd.factorize(expected.ward)[0])
    assert (reading.rows_read, reading.rows_of_other_runs, reading.repeated_ids) == (180, 120, 0)


def test_the_other_runs_rows_are_not_said_to_be_left_out():
    reportgen.build(stacked(), repeat="seed", output="r.html")
    assert "180 read, 0 left out, 60 evaluated in each run" in " ".join(Path("r.html").read_text().split())


@pytest.mark.parametrize("id_columns", [["visit_id"], []])
def test_runs_are_joined_to_a_truth_file(id_columns):
    truth = saved(run(0)[[*id_columns, "y_true"]], "truth.csv")
    interleaved = stacked().sort_values("visit_id", key=lambda ids: ids.str[1:].astype(int), kind="stable")
    runs, reading = runs_of(interleaved[[*id_columns, "seed", "y_score"]], repeat="seed", truth_file=truth)
    for label, model in runs.items():
        assert np.array_equal(model.rows.truth, run(0).y_true)
        assert np.array_equal(model.rows.scores[0], run(int(label)).y_score)
    assert reading.repeated_ids == 0


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["s1.csv", "s2.csv"], ["s1", "s2"]),
        (["lr0.1/test.csv", "lr0.2/test.csv"], ["lr0.1", "lr0.2"]),
        (["a/part-0.csv", "a/part-1.csv", "b/part-0.csv", "b/part-1.csv"], ["a", "b"]),
    ],
)
def test_each_file_is_a_run(paths, labels):
    for index, path in enumerate(paths):
        saved(run(index).drop(columns=["seed", "visit_id"]), f"runs/{path}")
    runs, _ = runs_of("runs", repeat="file")
    assert list(runs) == labels
    assert runs[labels[1]].rows.scores[0][-ROWS:] == pytest.approx(run(len(paths) - 1).y_score.to_numpy())


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.concat([run(1), run(2, 58)]), "2 ids only in .*run '1'"),
        (pd.concat([run(1), run(2, 58)]).drop(columns="visit_id"), "has 60 rows and its run '2' 58"),
        (pd.concat([run(1), run(2)[::-1]]).drop(columns="visit_id"), "truth differs"),
        (run(1), "two runs or more"),
        (pd.concat([run(1), run(2).assign(seed=None)]), "every row needs its run"),
    ],
)
def test_runs_on_other_rows_are_refused(frame, words):
    with pytest.raises(ReportError, match=words):
        runs_of(saved(frame, "p.csv"), repeat="seed")


def test_a_baseline_may_be_one_run():
    assert len(runs_of(binary(), "baseline", repeat="seed")[0]) == 1


def test_pooled_runs_and_data_sets_are_pointed_out():
    report = reportgen.build(stacked().rename(columns={"visit_id": "id"}))
    assert "repeated-ids" in codes(report)
    assert any("--repeat seed" in finding.advice for finding in report.findings)
    assert "--repeat seed" in read(stacked().drop(columns="visit_id"))[1].decisions[0]
    assert "--repeat" not in " ".join(read(binary().assign(run=np.arange(400) % 7))[1].decisions)
    mixed = binary().assign(dataset=["news", "tweets"] * 200)
    assert "--slice dataset" in read(mixed)[1].decisions[0]
    assert "pooled" not in " ".join(read(mixed, slice="dataset")[1].decisions)


def test_common_rows_are_paired_and_the_rest_counted():
    model, _ = read(run(1)[13:], cluster="ward", slice="site")
    baseline, _ = read(run(2, 55)[::-1])
    with pytest.raises(ReportError, match="--common-rows"):
        pair_up(model, baseline, ("new", "old"))
    pair = pair_up(model, baseline, ("new", "old"), common_rows=True)
    assert pair.left_out == (5, 13)
    assert np.array_equal(pair.model.rows.scores[0], run(1).y_score[13:55])
    assert np.array_equal(pair.baseline.rows.scores[0], run(2).y_score[13:55])
    assert len(pair.model.rows.groups[0]) == len(pair.baseline.clusters) == 42
    assert pair.model.names.name(0) == "v13"


@pytest.mark.parametrize(
    ("ids", "words"), [([f"x{row}" for row in range(ROWS)], "no id in common"), (["v1", "v2"] * 30, "repeats 'v1'")]
)
def test_common_rows_need_ids_that_match(ids, words):
    baseline, _ = read(run(2).assign(visit_id=ids), id="visit_id")
    with pytest.raises(ReportError, match=words):
        pair_up(read(run(1))[0], baseline, ("new", "old"), common_rows=True)


def test_a_baselines_column_is_taken_for_nothing_else():
    frame, options = binary().assign(proba=binary(model=1).y_score), resolve(Options, {})
    reading = open_dataset(open_input(frame, options, ExitStack()).source, None, options, set_aside=["y_score"]).reading
    assert (reading.columns["scores"], reading.unused) == ("'proba'", [])


@pytest.mark.parametrize("ids", [np.arange(ROWS), [f"v{row}" for row in range(ROWS)]])
def test_the_digest_of_ids_ignores_order_and_format(ids):
    frame = binary(ROWS).assign(id=ids)
    digest = read(frame)[1].ids_digest
    assert digest == read(saved(frame[::-1], "p.csv"))[1].ids_digest
    assert digest not in (None, read(frame[1:])[1].ids_digest)


def test_many_ids_are_looked_up_in_shares(monkeypatch):
    random = np.random.default_rng(0)
    own, theirs = ([None, *random.integers(-300, 300, 500).tolist()] for _ in range(2))
    monkeypatch.setattr("reportgen.read.table.ids._HASHED_AT_ONCE", 0)
    expected = [theirs.index(each) if each in theirs[1:] else -1 for each in own]
    assert places_in(pa.array(own), pa.array(theirs)).tolist() == expected
