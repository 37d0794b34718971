"""The scan finds a planted weakness, reports it from unseen rows, and spares sound models."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, cli, codes, read, saved
from simulations.groups import Scanned, scan_rate
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.analyses.scan.confirmation import misranked
from reportgen.analyses.scan.results import halves


def blind_to_phones(rows=6000):
    random = np.random.default_rng(3)
    frame = binary(rows, separation=2).assign(
        channel=random.choice(["web", "shop", "phone"], rows), age=random.integers(18, 80, rows)
    )
    is_blind = frame.channel == "phone"
    frame.loc[is_blind, "y_score"] = random.permutation(frame.y_score[is_blind])
    return frame


def test_each_class_is_misranked_in_one_minus_auc_of_its_pairs():
    frame, weights = binary(decimals=1), np.random.default_rng(0).random(400)
    truth, scores = frame.y_true.to_numpy(), frame.y_score.to_numpy()
    losses, expected = misranked(truth, scores, weights), 1 - roc_auc_score(truth, scores, sample_weight=weights)
    for side in (0, 1):
        assert np.average(losses[truth == side], weights=weights[truth == side]) == pytest.approx(expected)


def test_a_weak_group_is_measured_on_the_rows_that_the_search_did_not_see():
    frame = blind_to_phones()
    report = reportgen.build(frame, scan="all")
    (group,) = report.weak_groups
    unseen = frame.iloc[halves(read(frame)[0])[1]].query("channel == 'phone'")
    assert (group.label, group.rows) == ("channel=phone", len(unseen))
    assert group.metrics["roc_auc"].value == pytest.approx(roc_auc_score(unseen.y_true, unseen.y_score))
    assert "weak-group" in codes(report)


@pytest.mark.parametrize("kind", ["scores", "labels", "classes"])
def test_a_weakness_that_needs_two_columns_is_found(kind):
    label = Scanned(12_000, columns=6, kind=kind, blind=True).report(0).weak_groups[0].label
    assert {condition.partition(">")[0] for condition in label.split("+")} == {"x0", "x1"}


def test_a_cluster_is_wholly_in_one_half():
    frame = binary(600).assign(c=np.arange(600) % 50)
    searched, unseen = (set(frame.c[rows]) for rows in halves(read(frame, cluster="c")[0]))
    assert len(searched) == len(unseen) == 25 and not searched & unseen


def test_too_few_rows_are_refused():
    with pytest.raises(reportgen.ReportError, match="Each needs 100 rows"):
        reportgen.build(blind_to_phones(150), scan="all")


def test_it_is_in_the_csv_and_verifies():
    saved(blind_to_phones(), "p.csv")
    cli("build", "p.csv", "--scan", "all", "--fail-on", "warning", "-o", "r.json", "-o", "r.csv", status=1)
    assert "channel=phone" in set(pd.read_csv("r.csv").label)
    cli("verify", "r.json", "p.csv")


@pytest.mark.slow
def test_sound_models_seldom_raise_it():
    assert scan_rate(Scanned(columns=8), 80) <= 0.05
